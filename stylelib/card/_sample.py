"""The text of an audit: a sample of a corpus's authors."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from stylelib._runtime.errors import StylelibError
from stylelib.corpora import (
    EPISODE_LENGTH,
    LEAST_ITEMS,
    MIN_AUTHORS,
    MIN_DOCUMENTS,
    Authors,
    DomainSpec,
    both_ends,
    chosen,
    foreign_language,
    labelled_documents,
    load_corpus,
    tell_language,
)

Episodes = list[list[str]]


@dataclass(frozen=True)
class AuditSample:
    """Query `i` and target `i` are the first and last documents of author `names[i]`."""

    corpus: str
    language: str  # "en", "zh" or "other".
    documents: int  # In each episode.
    corpus_authors: int
    notes: list[str]
    names: list[str] = field(repr=False)
    queries: Episodes = field(repr=False)
    targets: Episodes = field(repr=False)
    _authors: Authors = field(repr=False)

    def lacks(self, *, authors: int = 0, english: str = "") -> str:
        """Why a test cannot run, if it needs so many `authors`, or has a part that reads only `english`."""
        if len(self.names) < authors:
            return f"It needs {authors} authors with two or more documents each, and has {len(self.names)}."
        if english and self.language != "en":
            other = foreign_language(text for query in self.queries for text in query)
            remedy = f" It looks like {other}." if other else " If it is, set corpus_language to en."
            return f"The corpus does not look English, the language of {english}.{remedy}"
        return ""

    def labelled(self, corpus: str, documents: int, random_state: int) -> tuple[pd.DataFrame, str]:
        """So many `documents` of each label of another corpus, label by label, and any reason against it."""
        load_corpus(corpus)  # One that cannot be read stops the audit, where one that is too small does not.
        least = max(16, documents)
        try:
            table = labelled_documents(corpus, most=documents, least=least, random_state=random_state)
        except StylelibError:
            return pd.DataFrame(), f"{corpus} lacks two labels with {least} documents each."
        table = table.sort_values("label", kind="stable")
        if (tell_language(table["text"]) == "en") != (self.language == "en"):
            return table, f"{corpus} is not in the corpus's language: set style_corpus and topic_corpus."
        return table, ""

    def others(self, count: int) -> Episodes:
        """The documents of `count` authors who are not in the sample, to train on."""
        audited = set(self.names)
        rest = [
            name
            for name, size in self._authors.counts.items()
            if name not in audited and size >= EPISODE_LENGTH
        ]
        rest.sort(key=lambda name: self._authors.counts[name] < MIN_DOCUMENTS)
        if not 2 <= count <= len(rest):
            raise StylelibError(
                f"Beside those audited, the corpus has {len(rest)} authors with {EPISODE_LENGTH} documents, "
                f"so no UAR can be trained on {count}: ask for 2 or more but no more than that."
            )
        return [both_ends(self._authors.texts(name), MIN_DOCUMENTS) for name in rest[:count]]

    def across(self, column: str, documents: int) -> tuple[Episodes, Episodes]:
        """Queries and targets that share no "topic", or no "work", of the authors who have enough of each."""
        queries, targets = [], []
        for name in self.names:
            rows = self._authors.documents(name).dropna(subset=column)
            counts = rows[column].value_counts(sort=False).reindex(rows[column].unique())
            # The earliest topics go to the query until it is full.
            early = rows[column].isin(counts.index[counts.cumsum() - counts < documents])
            if min(early.sum(), (~early).sum()) >= documents:
                queries.append(rows.loc[early, "text"].tolist()[:documents])
                targets.append(rows.loc[~early, "text"].tolist()[-documents:])
        return queries, targets


def audit_sample(
    domains: Mapping[str, DomainSpec],
    *,
    corpus: str = "",
    hints: Mapping[str, Any] | None = None,
    authors: int = 200,
    among: Iterable[Collection[str]] = (),
    trained_on: Collection[str] = (),
    written_in: str = "",
    random_state: int = 0,
) -> AuditSample:
    """At most `authors` authors of `corpus`, or else of the first of `domains`. There may be none.

    They are in every set of `among`, and not marked in `trained_on` if enough are left without those.
    Episodes have 16 documents, or 8, 4, 2 or 1 if too few authors have so many.
    """
    spec = next(iter(chosen(domains, corpus, hints).values()))
    everyone = Authors(spec["corpus"], spec.get("hints", {}), random_state)
    counts = everyone.counts
    names, notes = list(counts), []
    for known in among:
        if not (names := [name for name in names if name in known]):
            raise StylelibError(
                "No author of the corpus is in every file of vectors: key the vectors by the authors' names "
                "exactly as the corpus spells them."
            )
    if absent := len(counts) - len(names):
        notes.append(f"{absent:,} of the corpus's authors are not in a file of vectors, and are passed over.")

    names = [name for name in names if counts[name] > 1]
    unseen = [name for name in names if not trained_on or everyone.mark(name) not in trained_on]
    if (seen := len(names) - len(unseen)) and len(unseen) >= LEAST_ITEMS:
        notes.append(
            f"{seen:,} of the corpus's authors are passed over, because a UAR here was trained on them."
        )
        names = unseen

    enough = min(MIN_AUTHORS, max(min(LEAST_ITEMS, len(names)), math.ceil(0.75 * len(names))))
    length = EPISODE_LENGTH
    while sum(counts[name] >= 2 * length for name in names) < enough:
        length //= 2
    names = [name for name in names if counts[name] >= 2 * length][:authors]
    if seen := len(set(names) - set(unseen)):
        notes.append(
            f"A UAR here was trained on {seen:,} of the audited authors, and too few are left without them. "
            "Its scores are therefore too high: audit it on other authors."
        )
    texts = [everyone.texts(name) for name in names]
    return AuditSample(
        corpus=Path(spec["corpus"]).expanduser().resolve().name,
        language=written_in or everyone.language(),
        documents=length if names else 0,
        corpus_authors=len(counts),
        notes=notes,
        names=names,
        queries=[documents[:length] for documents in texts],
        targets=[documents[-length:] for documents in texts],
        _authors=everyone,
    )
