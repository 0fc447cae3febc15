"""The decision rules for Terreau et al.'s claims."""

from functools import partial

import pandas as pd

from stylelib.claims._claim import Claim, Parts, Tables
from stylelib.claims._papers import reported
from stylelib.measures import bootstrap_authors, interval

AUTHOR_EMBEDDINGS = ["Content-Info", "Ngram Doc2Vec"]


def better_author_embedding(mse: pd.DataFrame) -> pd.Series:
    """The error that a pretrained encoder must beat, from a column of errors for each embedding."""
    return mse[AUTHOR_EMBEDDINGS].min(axis=1)


def _accuracies(tables: Tables) -> dict[tuple[str, int], pd.Series]:
    """Draws of the accuracy, with each author counted once, by corpus and number of authors."""
    if "attribution" not in tables:
        return {}
    texts = tables["attribution"].assign(hit=lambda rows: rows["rank"] == 1)
    return {
        (corpus, size): bootstrap_authors(rows, "hit", "corpus")[corpus]
        for (corpus, size), rows in texts.groupby(["corpus", "authors"], sort=False)
    }


def _above_chance(tables: Tables) -> Parts:
    largest = {corpus: (size, draws) for (corpus, size), draws in _accuracies(tables).items()}
    return {f"{corpus}, of {size}": interval(draws - 1 / size) for corpus, (size, draws) in largest.items()}


def _their_above_chance() -> dict[str, float]:
    size, accuracy = reported("terreau-table-2")[["authors", "accuracy"]].iloc[-1]
    return {f"Gutenberg, of {size:.0f}": accuracy - 1 / size}


def _as_reported(tables: Tables) -> Parts:
    theirs, first = reported("terreau-table-2").set_index("authors")["accuracy"], _first(tables)
    return {
        f"{corpus}, of {size}": interval(draws / theirs[size])
        for (corpus, size), draws in _accuracies(tables).items()
        if corpus == first and size in theirs
    }


def _first(tables: Tables) -> str:
    """The corpus in the place of the paper's Gutenberg, the only one in its Tables 2 and 4."""
    return tables["corpora"]["corpus"].iloc[0]


def _beats(encoder: str, tables: Tables) -> Parts:
    if "author-errors" not in tables:
        return {}
    parts = {}
    for corpus, rows in tables["author-errors"].groupby("corpus", sort=False):
        if encoder in (mse := bootstrap_authors(rows, "mse", "encoder")):
            parts[str(corpus)] = interval(mse[encoder] - better_author_embedding(mse))
    return parts


def _their_beats(encoder: str) -> dict[str, float]:
    mse = reported("terreau-tables-5-7").set_index(["corpus", "encoder"]).mean(axis=1).unstack()
    return (mse[encoder] - better_author_embedding(mse)).to_dict()


def _topic(tables: Tables) -> Parts:
    rows = tables["topics"][tables["topics"]["corpus"] == _first(tables)]
    accuracy = bootstrap_authors(rows.assign(hit=rows["rank"] == 1), "hit", "encoder")
    return {
        rival: interval(accuracy["Content-Info"] - accuracy[rival])
        for rival in _their_topic()
        if rival in accuracy
    }


def _their_topic() -> dict[str, float]:
    accuracy = reported("terreau-table-4").set_index("encoder")["accuracy"]
    return (accuracy["Content-Info"] - accuracy.drop("Content-Info")).to_dict()


def _encoder_claim(encoder: str, needs: str) -> Claim:
    return Claim(
        f"{encoder} holds the features better than both author embeddings",
        "Terreau §4.3",
        "Its mean squared error minus the better author embedding's",
        ("regression",),
        partial(_beats, encoder),
        partial(_their_beats, encoder),
        needs,
        high=0,
        spec="+.2f",
    )


CLAIMS = {
    "attribution": Claim(
        "The features alone attribute authors",
        "Terreau, Table 2",
        "Accuracy minus chance, among the most authors tried,",
        ("regression",),
        _above_chance,
        _their_above_chance,
        "authors with two texts each",
        low=0,
        spec="+.0%",
    ),
    "attribution-level": Claim(
        "They do so about as well as reported",
        "Terreau, Table 2",
        "Accuracy as a share of the paper's on Gutenberg",
        ("regression",),
        _as_reported,
        "100%, by definition",
        "10, 50 or 100 among `attribution_authors`",
        low=0.9,
    ),
    "sbert": _encoder_claim("SBERT", "each author's errors, which a new run of `regression` stores"),
    "use": _encoder_claim("USE", "USE's weights, under the label USE in `encoders`"),
    "content-info": Claim(
        "Content-Info is best on topic",
        "Terreau, Table 4",
        "Its accuracy on the run's first corpus minus each rival's",
        ("regression",),
        _topic,
        _their_topic,
        "",
        low=0,
        spec="+.2f",
    ),
}
