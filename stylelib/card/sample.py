"""The text of an audit: a sample of a corpus's authors, each with a target and one query or several."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylelib.corpora.catalogue import Authors
from stylelib.corpora.corpus import EPISODE_LENGTH, LEAST_ITEMS, MIN_AUTHORS, MIN_DOCUMENTS, both_ends
from stylelib.corpora.passages import LONG_WORK, Work, spread
from stylelib.corpora.read import Corpus
from stylelib.errors import StylelibError, listed

Episodes = list[list[str]]
Sides = tuple[list[Work], list[Work]]  # The works of the queries, and those of the target, latest first.

# Passages of long works share what 200 authors' posts come to, so that any card costs about the same.
_CHARACTERS, _LONGEST_PASSAGE = 200 * MIN_DOCUMENTS * 128, 1024
# An author's queries share one target, so more of them would hardly narrow an interval.
_MOST_QUERIES = 8
_TRIPLES = 4  # Of each author.


class Sample:
    """Target `i` is from the later works of `names[i]`, and query `j` from the earlier ones of `owners[j]`.

    Everyone's first query comes first, in the order of `names`, then their second ones, and so on. Episodes
    have 16 `documents`, or 8, 4, 2 or 1 if too few authors have so many.

    Args:
        corpus: A path, a DataFrame, or the name of one of the project's corpora.
        hints: How to read it.
        authors: The most to take. Where there are far fewer, each gives several queries, up to this many.
        among: Sets of names. Only authors who are in all of them are taken.
        trained: Encoders, whose training authors are passed over.
        characters: The length of a passage from a long work. 0 takes as much as the cost allows.
        random_state: Picks the authors.
    """

    def __init__(
        self,
        corpus: Corpus,
        hints: Mapping[str, Any],
        *,
        authors: int = 200,
        among: Iterable[Collection[str]] = (),
        trained: Iterable[Any] = (),
        characters: int = 0,
        random_state: int = 0,
    ) -> None:
        self.corpus = "a DataFrame" if isinstance(corpus, pd.DataFrame) else Path(corpus).resolve().name
        self.everyone = Authors(corpus, hints, random_state)
        self.notes = [self.everyone.note] if self.everyone.note else []  # What was left out, and why.
        self._absent: list[str] = []  # Why the corpus's other authors are not here.
        self._shelf = cache(self.everyone.shelf)

        eligible = self._eligible(among, trained)
        length, sides = self._fitting(eligible, authors)
        self.names, self.documents = list(sides), length if sides else 0
        self.same_work = sum(not _in_other_works(self._shelf(name), length) for name in sides)
        self.works = [min(length, len(early)) for early, _ in sides.values()]  # In each first query.
        if len(sides) == authors < len(eligible):
            self._absent = [f"audit_authors is {authors}"]
        elif short := len(eligible) - len(sides):
            works = " in different works" if self.everyone.has_works and not self.same_work else ""
            self._absent.append(f"{short:,} lack the text for two episodes of {length} documents{works}")

        most = min(_MOST_QUERIES, authors // max(1, len(sides)))
        counts = [min(most, _size(early) // length) for early, _ in sides.values()]
        episodes = max(1, sum(counts) + len(sides))
        self._passage = characters or min(_LONGEST_PASSAGE, _CHARACTERS // (length * episodes))
        drawn = [
            spread(early, count * length, self._passage)
            for (early, _), count in zip(sides.values(), counts, strict=True)
        ]
        turns = [(owner, turn) for turn in range(most) for owner, count in enumerate(counts) if turn < count]
        self.owners = np.array([owner for owner, _ in turns], int)
        queries = [drawn[owner][turn * length :][:length] for owner, turn in turns]
        targets = [spread(late, length, self._passage)[::-1] for _, late in sides.values()]

        # A byline gives its author away. It goes from everyone's text, or its absence would mark that author.
        own = [_spellings(name, self.everyone.texts(name)) for name in self.names]
        self._names = _any_of(spelling for spellings in own for spelling in spellings)
        self.named = {
            side: sum(any(map(_any_of(own[owner]).search, texts)) for owner, texts in pairs)
            for side, pairs in (
                ("queries", zip(self.owners, queries, strict=True)),
                ("targets", enumerate(targets)),
            )
        }
        self.queries, self.targets = list(map(self.unnamed, queries)), list(map(self.unnamed, targets))
        if signed := sum(map(bool, own)):
            self.notes.append(f"{signed:,} of the authors' names are in their own text, so read as “X”.")

    def unnamed(self, texts: list[str]) -> list[str]:
        """The texts with "X" for the name of any author whose own text holds it."""
        return [self._names.sub("X", text) for text in texts]

    def _eligible(self, among: Iterable[Collection[str]], trained: Iterable[Any]) -> list[str]:
        def keep(kept: list[str], why: str, noted: bool = True) -> list[str]:
            if dropped := len(names) - len(kept):
                self._absent.append(f"{dropped:,} {why}")
                self.notes += [f"{dropped:,} of the corpus's authors {why}, and are passed over."] * noted
            return kept

        names = list(self.everyone.counts)
        for known in among:
            if not (names := keep([name for name in names if name in known], "are not in a file of vectors")):
                raise StylelibError(
                    "No author of the corpus is in every file of vectors: key the vectors by the authors' "
                    "names exactly as the corpus spells them."
                )
        several = [name for name in names if self.everyone.counts[name] > 1 or self._has(name, 2)]
        names = keep(several, "have a single document", noted=False)
        seen = {name for encoder in trained for name in self.everyone.known_to(encoder, names)}
        unseen = [name for name in names if name not in seen]
        if len(unseen) < min(2, len(names)):
            raise StylelibError(
                f"An encoder was trained on {len(names) - len(unseen):,} of these {len(names):,} authors, so "
                "its scores would be too high: audit it on other authors, or hold some out of its training."
            )
        return keep(unseen, "were in an encoder's training")

    def _has(self, name: str, documents: int) -> bool:
        """Looks at the works only if one may be long, since a dump has very many authors of one post."""
        if self.everyone.counts[name] < documents and sum(map(len, self.everyone.texts(name))) <= LONG_WORK:
            return False
        return _size(self._shelf(name)) >= documents

    def _fitting(self, names: list[str], authors: int) -> tuple[int, dict[str, Sides]]:
        """The longest episodes that enough authors can fill. A few in different works beat many in one."""
        few = min(LEAST_ITEMS, len(names))
        many = MIN_AUTHORS if len(names) >= MIN_AUTHORS else max(few, math.ceil(0.75 * len(names)))
        for split, enough in ((_in_other_works, many), (_in_other_works, few), (_in_any_works, many)):
            for length in (16, 8, 4, 2, 1):
                able = (name for name in names if self._has(name, 2 * length))
                tried = ((name, sides) for name in able if (sides := split(self._shelf(name), length)))
                if len(found := list(islice(tried, max(authors, enough)))) >= enough:
                    return length, dict(found[:authors])
        return 1, dict(found[:authors])

    def lacks(self, authors: int) -> str:
        """Why a test that needs so many authors cannot run, or nothing if it can."""
        if len(self.names) >= authors:
            return ""
        total = len(self.everyone.counts)
        why = f", but the sample has {len(self.names)}, because {listed(self._absent)}" * (total >= authors)
        return f"It needs {authors} authors, and the corpus has {total}{why}."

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

    def across(self, column: str, length: int) -> tuple[Episodes, Episodes]:
        """Queries and targets that share no "topic", or no "work", of the authors who have enough of each.

        A work's documents stand together, so that dealing them alternately puts it on both sides.
        """
        if column == "topic":
            found: Iterable[Sides | None] = [self._by_topic(name, length) for name in self.names]
        else:
            found = [
                _in_other_works(self._shelf(name), length) for name in self.names if self.everyone.has_works
            ]
        pairs = [
            [self.unnamed(spread(side, length, self._passage, together=True)) for side in sides]
            for sides in found
            if sides and min(map(_size, sides)) >= length
        ]
        return [query for query, _ in pairs], [target[::-1] for _, target in pairs]

    def triples(self, seed: int) -> pd.DataFrame:
        """For each author, a few documents, each with their `own` on another topic and `another`'s on its."""
        table = pd.concat(self.everyone.documents(name).assign(item=n) for n, name in enumerate(self.names))
        table = table.dropna(subset="topic").sample(frac=1, random_state=seed)
        # One document of each author on a topic, so that nobody is everyone's rival.
        table = table.drop_duplicates(["item", "topic"])
        rival = table.groupby("topic")["text"].transform(np.roll, 1)
        table = table.assign(another=rival.where(table.duplicated("topic", keep=False)))
        rows: list[list[Any]] = []
        for item, own in table.groupby("item"):
            for anchor in own.dropna(subset="another").head(_TRIPLES).itertuples():
                apart = own[(own["topic"] != anchor.topic) & (own["work"] != anchor.work).fillna(True)]
                for text in apart["text"].sample(min(1, len(apart)), random_state=seed + len(rows)):
                    rows.append([item, *self.unnamed([anchor.text, text, anchor.another])])
        return pd.DataFrame(rows, columns=["item", "text", "own", "another"])

    def _by_topic(self, name: str, length: int) -> Sides:
        """The earliest topics go to the query, until it has a work for each document, or half the works."""
        table = self.everyone.documents(name)
        topics = table.loc[table["work"].isna() | ~table["work"].duplicated(), "topic"].dropna()
        counts = topics.value_counts(sort=False).reindex(topics.unique())
        early = table["topic"].isin(counts.index[counts.cumsum() - counts < min(length, len(topics) / 2)])
        late = table["topic"].notna() & ~early
        return self.everyone.shelf(name, early), self.everyone.shelf(name, late)[::-1]


def _size(works: list[Work]) -> int:
    return sum(len(work.documents) for work in works)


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


def _spellings(author: str, texts: list[str]) -> list[str]:
    """Which of the author's whole name, and their surname with a capital or in capitals, the texts hold."""
    forms = [author] if len(author) > 2 and not author.isdigit() else []
    # A name with a digit is an account's, and has no surname.
    parts = re.findall(r"[^\W\d_]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", author.partition(",")[0]))
    if parts and not re.search(r"\d", author):
        forms += [parts[-1].capitalize(), parts[-1].upper()]
    return [form for form in forms if any(form in text and _any_of([form]).search(text) for text in texts)]


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    """Matches the longest of the words that stands alone, and nothing if there are none."""
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![A-Za-z0-9])(?:{choices})(?![A-Za-z0-9])")
