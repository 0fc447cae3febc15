"""The text of an audit: a sample of a corpus's authors, each with a query and a target."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import pandas as pd

from stylelib.corpora import (
    EPISODE_LENGTH,
    LEAST_ITEMS,
    LONG_WORK,
    MIN_AUTHORS,
    MIN_DOCUMENTS,
    Authors,
    Corpus,
    Work,
    both_ends,
    foreign_language,
    labelled_documents,
    load_corpus,
    spread,
    tell_language,
)
from stylelib.errors import StylelibError, listed

Episodes = list[list[str]]
Sides = tuple[list[Work], list[Work]]  # The works of a query, and those of its target, latest first.

# Passages of long works share what 200 authors' posts come to, so that any card costs about the same.
_CHARACTERS, _LONGEST_PASSAGE = 200 * MIN_DOCUMENTS * 128, 1024


@dataclass(frozen=True)
class AuditSample:
    """Query `i` and target `i` are from the earlier and the later works of author `names[i]`."""

    corpus: str
    language: str  # "en", "zh" or "other".
    documents: int  # In each episode.
    corpus_authors: int
    notes: list[str]
    names: list[str] = field(repr=False)
    queries: Episodes = field(repr=False)
    targets: Episodes = field(repr=False)
    works: list[int] = field(repr=False)  # How many each query is from.
    apart: list[bool] = field(repr=False)  # Whether it shares none with its target.
    everyone: Authors = field(repr=False)
    _passage: int = field(repr=False)
    _absent: list[str] = field(repr=False)  # Why the corpus's other authors are not here.

    def lacks(self, *, authors: int = 0, english: str = "") -> str:
        """Why a test cannot run, if it needs so many `authors`, or has a part that reads only `english`."""
        reasons = []
        if english and self.language != "en":
            other = foreign_language(text for query in self.queries for text in query)
            remedy = f" It looks like {other}." if other else " If it is, set corpus_language to en."
            reasons.append(f"The corpus does not look English, the language of {english}.{remedy}")
        if len(self.names) < authors:
            cause = f"the corpus has {self.corpus_authors}"
            if self.corpus_authors >= authors:
                cause += f", but the sample has {len(self.names)}, because {listed(self._absent)}"
            reasons.append(f"It needs {authors} authors, and {cause}.")
        return " ".join(reasons)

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
        audited, counts = set(self.names), self.everyone.counts
        rest = [name for name, size in counts.items() if name not in audited and size >= EPISODE_LENGTH]
        rest.sort(key=lambda name: counts[name] < MIN_DOCUMENTS)
        if not 2 <= count <= len(rest):
            raise StylelibError(
                f"Beside those audited, the corpus has {len(rest)} authors with {EPISODE_LENGTH} documents, "
                f"so no UAR can be trained on {count}: ask for 2 or more but no more than that."
            )
        return [both_ends(self.everyone.texts(name), MIN_DOCUMENTS) for name in rest[:count]]

    def across(self, column: str, documents: int) -> tuple[Episodes, Episodes]:
        """Queries and targets that share no "topic", or no "work", of the authors who have enough of each.

        A work's documents stand together, so that dealing them alternately puts it on both sides.
        """
        if column == "work":
            shelves = map(self.everyone.shelf, self.names if self.everyone.has_works else [])
            sides = [_in_other_works(shelf, documents) for shelf in shelves]
        else:
            sides = [self._by_topic(name, documents) for name in self.names]
        pairs = [_episodes(both, documents, self._passage, together=True) for both in sides if both]
        pairs = [pair for pair in pairs if min(map(len, pair)) == documents]
        return [query for query, _ in pairs], [target for _, target in pairs]

    def _by_topic(self, name: str, documents: int) -> Sides:
        """The earliest topics go to the query, until it has a work for each document, or half the works."""
        table = self.everyone.documents(name)
        topics = table.loc[table["work"].isna() | ~table["work"].duplicated(), "topic"].dropna()
        counts = topics.value_counts(sort=False).reindex(topics.unique())
        early = table["topic"].isin(counts.index[counts.cumsum() - counts < min(documents, len(topics) / 2)])
        return self.everyone.shelf(name, early), self.everyone.shelf(name, table["topic"].notna() & ~early)[
            ::-1
        ]


def draw_sample(
    corpus: Corpus,
    hints: Mapping[str, Any],
    *,
    authors: int = 200,
    among: Iterable[Collection[str]] = (),
    trained_on: Collection[str] = (),
    written_in: str = "",
    random_state: int = 0,
    characters: int = 0,
) -> AuditSample:
    """At most `authors` authors, with passages of so many `characters`, or as many as the cost allows.

    They are in every set of `among`, and not marked in `trained_on` if enough are left without those.
    Episodes have 16 documents, or 8, 4, 2 or 1 if too few authors have so many.
    """
    everyone = Authors(corpus, hints, random_state)
    counts, shelf = everyone.counts, cache(everyone.shelf)
    known, notes, absent = list(counts), [], []
    for vectors in among:
        if not (known := [name for name in known if name in vectors]):
            raise StylelibError(
                "No author of the corpus is in every file of vectors: key the vectors by the authors' names "
                "exactly as the corpus spells them."
            )
    if lacking := len(counts) - len(known):
        notes.append(
            f"{lacking:,} of the corpus's authors are not in a file of vectors, and are passed over."
        )
        absent.append(f"{lacking:,} are not in a file of vectors")

    def has(name: str, documents: int) -> bool:
        """Looks at the works only if one may be long, since a dump has very many authors of one post."""
        if counts[name] < documents and sum(map(len, everyone.texts(name))) <= LONG_WORK:
            return False
        return sum(len(work.documents) for work in shelf(name)) >= documents

    names = [name for name in known if counts[name] > 1 or has(name, 2)]
    if single := len(known) - len(names):
        absent.append(f"{single:,} have a single document")
    unseen = [name for name in names if not trained_on or everyone.mark(name) not in trained_on]
    if (seen := len(names) - len(unseen)) and len(unseen) >= LEAST_ITEMS:
        notes.append(
            f"{seen:,} of the corpus's authors are passed over, because a UAR here was trained on them."
        )
        absent.append(f"a UAR here was trained on {seen:,}")
        names = unseen

    length, sides = _fitting(names, authors, has, shelf)
    apart = [_in_other_works(shelf(name), length) is not None for name in sides]
    if len(sides) == authors < len(names):
        absent = [f"audit_authors is {authors}"]
    elif short := len(names) - len(sides):
        works = " in different works" if everyone.has_works and all(apart) else ""
        absent.append(f"{short:,} lack the text for a query and a target of {length} documents{works}")
    if seen := len(sides.keys() - set(unseen)):
        notes.append(
            f"A UAR here was trained on {seen:,} of the audited authors, and too few are left without them. "
            "Its scores are therefore too high: audit it on other authors."
        )
    characters = characters or min(_LONGEST_PASSAGE, _CHARACTERS // max(1, 2 * length * len(sides)))
    pairs = [_episodes(both, length, characters) for both in sides.values()]
    return AuditSample(
        corpus="a DataFrame"
        if isinstance(corpus, pd.DataFrame)
        else Path(corpus).expanduser().resolve().name,
        language=written_in or everyone.language(),
        documents=length if sides else 0,
        corpus_authors=len(counts),
        notes=notes,
        names=list(sides),
        queries=[query for query, _ in pairs],
        targets=[target for _, target in pairs],
        works=[min(length, len(first)) for first, _ in sides.values()],
        apart=apart,
        everyone=everyone,
        _passage=characters,
        _absent=absent,
    )


def _fitting(
    names: list[str], authors: int, has: Callable[[str, int], bool], shelf: Callable[[str], list[Work]]
) -> tuple[int, dict[str, Sides]]:
    """The longest episodes that enough authors can fill, from different works if they can."""
    enough = max(min(LEAST_ITEMS, len(names)), math.ceil(0.75 * len(names)))
    enough = MIN_AUTHORS if len(names) >= MIN_AUTHORS else enough
    for split in (_in_other_works, _in_any_works):
        for length in (16, 8, 4, 2, 1):
            tried = ((name, split(shelf(name), length)) for name in names if has(name, 2 * length))
            found = list(islice(((name, sides) for name, sides in tried if sides), max(authors, enough)))
            if len(found) >= enough:
                return length, dict(found[:authors])
    return 1, dict(found[:authors])


def _in_other_works(works: list[Work], length: int) -> Sides | None:
    """The earlier and the later works, parted as near the middle as fills both episodes."""
    before = [0, *accumulate(len(work.documents) for work in works)]
    places = [place for place, count in enumerate(before) if length <= count <= before[-1] - length]
    if not places:
        return None
    place = min(places, key=lambda place: abs(place - len(works) / 2 - 0.25))
    return works[:place], works[place:][::-1]


def _in_any_works(works: list[Work], length: int) -> Sides:
    if sides := _in_other_works(works, length):
        return sides
    documents = [document for work in works for document in work.documents]
    running, half = all(work.running for work in works), len(documents) // 2
    return [Work(documents[:half], running)], [Work(documents[half if running else -length :], running)]


def _episodes(
    sides: Sides, length: int, characters: int, together: bool = False
) -> tuple[list[str], list[str]]:
    query, target = (spread(side, length, characters, together=together) for side in sides)
    return query, target[::-1]
