"""The card's `TESTS`. Each gives tidy tables from a `Trial`, or why it cannot run."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from stylelib import corpora, measures, text
from stylelib.attribution.attributing import held_out_works
from stylelib.card.answer import ACROSS
from stylelib.card.trial import Tables, Trial, stack
from stylelib.corpora.corpus import LEAST_ITEMS, MIN_AUTHORS
from stylelib.corpora.language import tell_language
from stylelib.corpora.samples import stel_tasks
from stylelib.encoders.baselines import VectorFile
from stylelib.encoders.encoder import ahead
from stylelib.errors import StylelibError
from stylelib.files import shortened
from stylelib.measures.bootstrap import bootstrap_columns
from stylelib.measures.verifying import stel, verification
from stylelib.text import each_document
from stylelib.text.features import neutral_features
from stylelib.text.ingredients import INGREDIENTS, versions, without_typography
from stylelib.text.paraphrasing import DISTILLED

_AUTHORS_FOR_AUC = 40
_GROUP = 4  # Documents a side, in matching styles and topics.


def _reason(why: str) -> pd.DataFrame:
    return pd.DataFrame({"reason": [why]})


def _retrieval(trial: Trial) -> Tables:
    """Search and verify with 1 to 16 documents a side; or, with too few authors, attribute held-out works."""
    sample, seed = trial.sample, trial.options.random_state
    if why := sample.lacks(LEAST_ITEMS):
        works = pd.DataFrame()
        if len(sample.names) > 1:
            works = held_out_works(sample.everyone, sample.names, trial.readers, sample.unnamed)
        return {"ranks": _reason(why)} | ({"attribution": works} if len(works) else {})
    ranks, eer, pairs = {}, {}, {}
    for count in (count for count in (1, 2, 4, 8, 16) if count <= sample.documents):
        sides = [one[:count] for one in trial.queries], [one[-count:] for one in trial.targets]
        for label, encoder in trial.encoders.items():
            if not isinstance(encoder, VectorFile):
                found = encoder.distances(*sides)
            elif count == sample.documents and (stored := encoder.stored_distances(sample.names)) is not None:
                found = stored[sample.owners]  # An author's one whole query stands for each of theirs.
            else:
                continue
            ranks[count, label] = trial.ranked(found)
            eer[count, label], pairs[count, label] = verification(found, owners=sample.owners, seed=seed)
    parts = {"ranks": ranks, "eer": eer, "pairs": pairs}
    tables = {name: stack(part, "condition", "encoder") for name, part in parts.items()}
    return tables | ({"pairs": _reason(why)} if (why := sample.lacks(_AUTHORS_FOR_AUC)) else {})


def _masking(trial: Trial) -> Tables:
    """The search with the content words masked."""
    trial.edits["masked"] = trial.content_words.masked

    def conditions(mask_token: str) -> dict[str, Any]:
        hide = partial(trial.content_words.masked, mask_token=mask_token)
        masked = [each_document(side, hide) for side in (trial.sample.queries, trial.sample.targets)]
        return {"plain": (trial.queries, trial.targets), "masked": masked}

    return {"masked": trial.search_masked(conditions)}


def _axes(trial: Trial) -> Tables:
    """The search in each of the eight versions, of queries and targets alike."""
    made: Callable[..., Any] = partial(versions, **trial.content_words.options)
    for kept in INGREDIENTS:
        trial.edits[f"{kept} alone"] = partial(lambda kept, texts: made([texts])[kept][0], kept)

    def conditions(mask_token: str) -> dict[str, Any]:
        queries, targets = (
            made(side, stand_in=mask_token) for side in (trial.sample.queries, trial.sample.targets)
        )
        return {label: (queries[label], targets[label]) for label in queries}

    return {"versions": trial.search_masked(conditions)}


def _topics(trial: Trial) -> Tables | str:
    """Queries on other topics than their targets, or else from other works, and the same documents mixed."""
    each = min(ACROSS, trial.sample.documents)
    for column in ("topic", "work"):
        first, second = map(trial.cut, trial.sample.across(column, each))
        if len(first) >= LEAST_ITEMS:
            both = [query + target for query, target in zip(first, second, strict=True)]
            mixed = [texts[::2] for texts in both], [texts[1::2] for texts in both]
            conditions = {f"{column}s mixed": mixed, f"different {column}s": (first, second)}
            return {"across": trial.search(conditions)}
    lack = f"Fewer than {LEAST_ITEMS} authors have {each} documents on some named topics or works"
    return f"{lack}, and {each} on others."


def _same_topic(trial: Trial) -> Tables | str:
    """Whether a document is nearer to its author's on another topic than to another's on the same one."""
    triples = trial.sample.triples(trial.options.random_state)
    if triples["item"].nunique() < LEAST_ITEMS:
        return f"Fewer than {LEAST_ITEMS} authors have two named topics, and share one with another author."
    anchors, own, others = (
        [[one] for one in trial.window.cut(triples[side])] for side in triples.columns[1:]
    )
    found = {}
    for label, encoder in trial.readers.items():
        near, far = map(np.diagonal, np.hsplit(encoder.distances(anchors, own + others), 2))
        right = triples.assign(value=ahead(far - near))
        found["same topic", label] = right.groupby("item", as_index=False)["value"].mean()
    return {"triples": stack(found, "condition", "encoder")}


def _paraphrase(trial: Trial) -> Tables | str:
    """The search with the queries reworded, and how much of their meaning and wording is left."""
    model = trial.options.paraphraser
    if not trial.english and (model == DISTILLED or model.startswith("google/flan-t5")):
        return trial.not_english(f"the paraphraser {model}")

    def reworded(texts: list[str]) -> list[str]:
        sentences = [corpora.split_sentences(one) or [one] for one in texts]
        rewritten = each_document(sentences, partial(text.paraphrase, model=model))
        return trial.window.cut(map(" ".join, rewritten))

    trial.edits["paraphrased"] = reworded
    new = each_document(trial.short, reworded)
    # Paraphrasing also evens out typography. With that gone from both sides, only the wording differs.
    flat = partial(each_document, edit=without_typography)
    conditions = {"plain": (trial.short, trial.targets), "paraphrased": (new, trial.targets)}
    conditions |= {
        f"{name}, no typography": (flat(one), flat(two)) for name, (one, two) in conditions.items()
    }
    sides = [[query[0] for query in queries[: len(trial.targets)]] for queries in (new, trial.short)]
    quality = pd.DataFrame({"edit distance": measures.edit_distance(*sides)})
    if trial.english:
        quality.insert(0, "BERTScore", measures.bertscore(*sides, model=trial.options.bertscore_model))
    return {"paraphrased": trial.search(conditions), "quality": quality}


def _styles(trial: Trial) -> Tables | str:
    """Verify whether two groups of another corpus's documents have one broad style, or one topic."""
    options, seed, rates = trial.options, trial.options.random_state, {}
    most = options.discrimination_documents // (2 * _GROUP) * (2 * _GROUP)
    for task, name in {"style": options.style_corpus, "topic": options.topic_corpus}.items():
        corpora.load_corpus(name)  # One that cannot be read stops the audit, where one too small does not.
        try:
            table = corpora.labelled_documents(name, most=most, least=max(16, most), random_state=seed)
        except StylelibError:
            return f"{shortened(name)} lacks two labels with {max(16, most)} documents each."
        if (tell_language(table["text"]) == "en") != trial.english:
            return f"{shortened(name)} is not in the corpus's language: set style_corpus and topic_corpus."
        table = table.sort_values("label", kind="stable")
        groups = np.array(trial.window.cut(table["text"]), object).reshape(-1, 2, _GROUP)
        labels = table["label"][:: 2 * _GROUP]
        for label, encoder in trial.readers.items():
            distances = encoder.distances(groups[:, 0].tolist(), groups[:, 1].tolist())
            rates[task, label] = verification(distances, labels, seed=seed).eer.assign(
                labels=labels.nunique()
            )
    return {"discrimination": stack(rates, "condition", "encoder")}


def _stel(trial: Trial) -> Tables | str:
    if not trial.english:
        return trial.not_english("STEL's tasks")
    if (tasks := stel_tasks()) is None:
        return "Its tasks are not on this machine: run “stylelib data fetch stel”."
    items = {"item": range(len(tasks)), "component": tasks["component"]}
    answers = {
        label: stel(tasks, encoder.distances).assign(**items).melt(list(items), var_name="condition")
        for label, encoder in trial.readers.items()
    }
    return {"stel": stack(answers, "encoder")}


def _features(trial: Trial) -> Tables | str:
    """Terreau et al.'s probe, on each author's first query and target together."""
    options, tagger, families, features = trial.options, trial.options.feature_tagger, {}, {}
    if why := trial.sample.lacks(options.folds):
        return why
    episodes = [query + target for query, target in zip(trial.queries, trial.targets, strict=False)]
    texts = list(map("\n\n".join, episodes))
    counted = text.style_features(texts, tagger=tagger) if trial.english else neutral_features(texts)
    for label, encoder in trial.encoders.items():
        if isinstance(encoder, VectorFile):
            vectors = np.array([encoder.by_author[name].mean(axis=0) for name in trial.sample.names])
        else:
            vectors = encoder.vectors(episodes)
        errors = measures.probe_errors(vectors, counted, folds=options.folds, seed=options.random_state)
        means = (errors := errors.dropna(axis=1)).T.groupby(level="family", sort=False).mean().T
        means = means.assign(**{"all families": means.mean(axis=1), "item": range(len(means))})
        families[label] = means.melt("item", var_name="condition")
        draws = bootstrap_columns(errors)
        rows = [(*name, *measures.interval(column)) for name, column in draws.items()]
        features[label] = pd.DataFrame(rows, columns=["family", "feature", "value", "low", "high"])
    return {"families": stack(families, "encoder"), "features": stack(features, "encoder")}


# For each test: its function, its main table, and the authors that it needs.
TESTS: dict[str, tuple[Callable[[Trial], Tables | str], str, int]] = {
    "retrieval": (_retrieval, "ranks", 0),
    "masking": (_masking, "masked", LEAST_ITEMS),
    "axes": (_axes, "versions", LEAST_ITEMS),
    "topics": (_topics, "across", LEAST_ITEMS),
    "same-topic": (_same_topic, "triples", LEAST_ITEMS),
    "paraphrase": (_paraphrase, "paraphrased", LEAST_ITEMS),
    "styles": (_styles, "discrimination", 0),
    "stel": (_stel, "stel", 0),
    "features": (_features, "families", MIN_AUTHORS),
}


def take(test: str, trial: Trial) -> Tables:
    """The test's tables. If it cannot run, its main one holds only the reason."""
    measure, table, authors = TESTS[test]
    found = trial.sample.lacks(authors) or measure(trial)
    return {table: _reason(found)} if isinstance(found, str) else found
