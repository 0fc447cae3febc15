"""Terreau et al.'s claims: about attribution, the probe of the features, and topics."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from stylelib.claims.claim import ALIKE, Claim, Draws, Tables, least, mean_in_step, reported
from stylelib.errors import listed
from stylelib.measures import bootstrap_authors, bootstrap_mean, interval

_AUTHOR_EMBEDDINGS = ["Content-Info", "Ngram Doc2Vec"]

Comparison = Callable[[pd.DataFrame], pd.Series]  # From a column of errors for each embedding.


def _accuracies(tables: Tables) -> dict[tuple[str, int], pd.Series]:
    """Draws of the accuracy, with each author counted once, by corpus and number of authors."""
    if "attribution" not in tables:
        return {}
    texts = tables["attribution"].assign(hit=lambda rows: rows["rank"] == 1)
    return {
        (corpus, size): bootstrap_authors(rows, "hit", "corpus")[corpus]
        for (corpus, size), rows in texts.groupby(["corpus", "authors"], sort=False)
    }


def _above_chance(tables: Tables) -> Draws:
    largest = {corpus: (size, draws) for (corpus, size), draws in _accuracies(tables).items()}
    return {f"{corpus}, of {size}": draws - 1 / size for corpus, (size, draws) in largest.items()}


def _their_above_chance() -> dict[str, float]:
    size, accuracy = reported("terreau-table-2")[["authors", "accuracy"]].iloc[-1]
    return {f"Gutenberg, of {size:.0f}": accuracy - 1 / size}


def _as_reported(tables: Tables) -> Draws:
    theirs, first = reported("terreau-table-2").set_index("authors")["accuracy"], _first(tables)
    return {
        f"{corpus}, of {size}": draws / theirs[size]
        for (corpus, size), draws in _accuracies(tables).items()
        if corpus == first and size in theirs
    }


def _first(tables: Tables) -> str:
    """The corpus in the place of the paper's Gutenberg, the only one in its Tables 2 and 4."""
    return tables["corpora"]["corpus"].iloc[0]


def _lead(encoder: str, mse: pd.DataFrame) -> pd.Series:
    return mse[encoder] - mse[_AUTHOR_EMBEDDINGS].min(axis=1)


def _trigrams_lead(mse: pd.DataFrame) -> pd.Series:
    return mse["Ngram Doc2Vec"] - mse["Content-Info"]


def _spread(mse: pd.DataFrame) -> pd.Series:
    errors = mse[[*_AUTHOR_EMBEDDINGS, "SBERT"]]
    return errors.max(axis=1) / errors.min(axis=1)


def _compared(compare: Comparison, families: list[str], encoder: str, tables: Tables) -> Draws:
    """For each corpus that `encoder` ran on, a comparison of the errors over `families`, or over all."""
    if "author-errors" not in tables:
        return {}
    errors = tables["author-errors"].dropna()
    errors = errors[errors["family"].isin(families)] if families else errors
    return {
        str(corpus): compare(bootstrap_authors(rows, "mse", "encoder"))
        for corpus, rows in errors.groupby("corpus", sort=False)
        if encoder in set(rows["encoder"])
    }


def _their_compared(compare: Comparison, families: list[str]) -> dict[str, float]:
    mse = reported("terreau-tables-5-7").set_index(["corpus", "encoder"])
    return compare(mse[families or mse.columns].mean(axis=1).unstack()).to_dict()


def _on_topic(corpus: str, tables: Tables) -> pd.DataFrame:
    rows = tables["topics"][tables["topics"]["corpus"] == corpus]
    return bootstrap_mean(rows.assign(hit=rows["rank"] == 1), "hit", "encoder", over="author")


def _unlearned(tables: Tables) -> dict[str, str]:
    """The corpora where an author embedding clearly beats random vectors on neither features nor topics.

    To hold the topics and no features is a result, and not a failure to learn.
    """
    found = {}
    for corpus, rows in tables["author-errors"].groupby("corpus") if "author-errors" in tables else ():
        scores = [-bootstrap_authors(rows, "mse", "encoder"), _on_topic(str(corpus), tables)]
        if failed := [
            name
            for name in _AUTHOR_EMBEDDINGS
            if not any(interval(score[name] - score["Random"]).low > 0 for score in scores)
        ]:
            found[str(corpus)] = f"{listed(failed)} did no better than random vectors"
    return found


def _unlearned_on_topic(tables: Tables) -> dict[str, str]:
    why = _unlearned(tables).get(_first(tables))
    return dict.fromkeys(_their_topic(), why) if why else {}


def _topic(tables: Tables) -> Draws:
    accuracy = _on_topic(_first(tables), tables)
    return {
        rival: accuracy["Content-Info"] - accuracy[rival] for rival in _their_topic() if rival in accuracy
    }


def _their_topic() -> dict[str, float]:
    accuracy = reported("terreau-table-4").set_index("encoder")["accuracy"]
    return (accuracy["Content-Info"] - accuracy.drop("Content-Info")).to_dict()


def _probe_claim(
    text: str, figure: str, compare: Comparison, families: list[str], encoder: str = "SBERT", **margin: Any
) -> Claim:
    ours, theirs = partial(_compared, compare, families, encoder), partial(_their_compared, compare, families)
    needs = "each author's errors, which a new run of `regression` stores"
    needs = "USE's weights, under the label USE in `encoders`" if encoder == "USE" else needs
    evidence = "table-mean-mse-family-corpus" if families else "table-mse-over-all-eight"
    margin["unfit"] = _unlearned
    return Claim(text, "Terreau §4.3", figure, "regression", evidence, ours, theirs, needs, **margin)


def _lead_claim(encoder: str, what: str, families: list[str]) -> Claim:
    text = f"{encoder} holds {what} better than both author embeddings"
    figure = f"{encoder}'s mean squared error minus the better author embedding's"
    return _probe_claim(text, figure, partial(_lead, encoder), families, encoder, high=0, spec="+.2f")


CLAIMS = {
    "attribution": Claim(
        "The features alone attribute authors",
        "Terreau, Table 2",
        "Accuracy minus chance among the most authors tried",
        "regression",
        "table-attribution-from-features-alone",
        _above_chance,
        _their_above_chance,
        "authors with two texts each",
        low=0,
        spec="+.0%",
    ),
    "attribution-level": Claim(
        "The features attribute about as well as reported",
        "Terreau, Table 2",
        "Accuracy as a share of the paper's on Gutenberg",
        "regression",
        "table-attribution-from-features-alone",
        _as_reported,
        "100%, by definition",
        "10, 50 or 100 among `attribution_authors`",
        low=1 - ALIKE,
        pool=mean_in_step,
    ),
    "sbert": _lead_claim("SBERT", "the features", []),
    "use": _lead_claim("USE", "the features", []),
    "sbert-tags": _lead_claim("SBERT", "tags and entities", ["tag", "ner"]),
    "sbert-structure": _lead_claim("SBERT", "structure and readability", ["structural", "indexes"]),
    "punctuation": _probe_claim(
        "Ngram Doc2Vec holds punctuation better than Content-Info",
        "The first's mean squared error minus the second's",
        _trigrams_lead,
        ["punctuation"],
        high=0,
        spec="+.2f",
    ),
    "function-words": _probe_claim(
        "SBERT and both author embeddings hold function words equally well",
        "The largest of their mean squared errors as a share of the smallest",
        _spread,
        ["function_words"],
        high=1 + ALIKE,
    ),
    "content-info": Claim(
        "Content-Info is best on topic",
        "Terreau, Table 4",
        "Its accuracy on the first corpus minus the best rival's",
        "regression",
        "table-predicting-each-author-topic",
        _topic,
        _their_topic,
        "",
        low=0,
        spec="+.2f",
        pool=least,
        unfit=_unlearned_on_topic,
    ),
}
