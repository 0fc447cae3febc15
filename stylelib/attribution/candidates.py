"""The candidates' known works as passages, and each candidate as one vector."""

import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from stylelib.corpora import EPISODE_LENGTH, LONG_WORK, Authors, Corpus, Work, as_work
from stylelib.encoders import Encoder, ahead, load_encoders, unit
from stylelib.errors import StylelibError

# In characters. An explanation rereads a passage once for each of its words, so passages are short.
_PASSAGE, _MOST = 300, 30_000
_BREAKS = [
    re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?…][\"'”’»)]*\s+|[。！？]+", r"[,;:]\s+", r"\s+")
]
_LEAST_WORKS = 8  # Short documents are bundled, but into no fewer than this.
_PARTS = 4  # Of an only work, so that some of it can be held out.
_TRIALS = 500
_LEAST_AGREEMENT = 0.01


def load_reader(encoder: Any, trust_remote_code: bool) -> list[Encoder]:
    """The encoder, then 4-grams and Delta."""
    first, *rest = load_encoders([encoder], trust_remote_code=trust_remote_code, taken=()).values()
    if first.kind != "encoder":
        raise StylelibError("A file of vectors cannot read a new text: give a model or a function.")
    return [first, *rest[:2]]


def is_path(text: Any) -> bool:
    """Whether a file's name was given in place of its text. A bare word is taken for a word."""
    named = isinstance(text, str) and re.search(r"\w[./\\]\w|\w/$", text) and os.path.exists(text)  # noqa: PTH110
    return isinstance(text, os.PathLike) or bool(named)


def passages(work: Work, readers: Sequence[Encoder]) -> list[str]:
    """About 30,000 characters at most, from all through the work, in pieces within every reader's limit."""
    short = _halved(_evenly(work.documents, 4 * _MOST), lambda text: len(text) <= _PASSAGE)
    return _halved(_evenly(short, _MOST), lambda text: all(one.reads_whole(text) for one in readers))


def read(documents: Iterable[str], readers: Sequence[Encoder]) -> list[str]:
    """The passages of one writer's documents, each of which is read as a known work would be."""
    return [passage for text in documents for passage in passages(as_work([text]), readers)]


def _evenly(texts: list[str], characters: int) -> list[str]:
    count = math.ceil(len(texts) * min(1, characters / max(1, sum(map(len, texts)))))
    return [texts[(2 * part + 1) * len(texts) // (2 * count)] for part in range(count)]


def _halved(texts: Iterable[str], fits: Callable[[str], bool]) -> list[str]:
    """Each text, cut at the strongest break near its middle until the pieces fit."""
    pieces = []
    for text in filter(None, map(str.strip, texts)):
        if len(text) == 1 or fits(text):
            pieces.append(text)
            continue
        found = (pattern.search(text, len(text) // 4, len(text) * 3 // 4) for pattern in _BREAKS)
        middle = next((match.end() for match in found if match), len(text) // 2)
        pieces += _halved([text[:middle], text[middle:]], fits)
    return pieces


def embed(encoder: Any, texts: Sequence[list[str]]) -> np.ndarray:
    """A row of unit length for each list of passages."""
    return unit(mean_episodes(encoder, texts))


def mean_episodes(encoder: Any, texts: Sequence[list[str]]) -> np.ndarray:
    """For each list of passages, the mean vector of its episodes, none of which is longer than UAR's."""
    counts = [math.ceil(len(text) / EPISODE_LENGTH) for text in texts]
    episodes = [
        text[part * len(text) // count : (part + 1) * len(text) // count]
        for text, count in zip(texts, counts, strict=True)
        for part in range(count)
    ]
    return np.add.reduceat(encoder.encode(episodes), np.cumsum([0, *counts[:-1]])) / np.array(counts)[:, None]


class Candidates:
    """`works[i]` holds the passages of a work by `names[authors[i]]`."""

    def __init__(
        self, everyone: Authors, names: Sequence[str], readers: Sequence[Encoder], edit: Callable = list
    ) -> None:
        if len(names) < 2:
            raise StylelibError(
                "The corpus has one author, and attribution chooses among two or more: add other candidates' "
                "works, or see with `stylelib data inspect` how it is read."
            )
        edited = (
            [Work(edit(work.documents), work.running) for work in everyone.shelf(name)] for name in names
        )
        shelves = [_bundled([passages(work, readers) for work in shelf]) for shelf in edited]
        self.notes = []
        if single := sum(len(shelf) == 1 for shelf in shelves):
            self.notes.append(
                f"{single:,} of the {len(names):,} candidates have a single work. Parts of it are held out, "
                "and as those share its subject, the reliability is too high."
            )
        if seen := len({name for one in readers for name in everyone.known_to(one, names)}):
            self.notes.append(
                f"The UAR was trained on {seen:,} of the candidates, so its reliability is too high."
            )
        shelves = [shelf if len(shelf) > 1 else _parts(shelf[0]) for shelf in shelves]
        self.names = list(names)
        self.works = [work for shelf in shelves for work in shelf]
        self.authors = np.repeat(np.arange(len(names)), list(map(len, shelves)))


def _bundled(works: list[list[str]]) -> list[list[str]]:
    """Posts are too short to stand for an author, so neighbours are bundled to the length of a work."""
    if len(works) <= _LEAST_WORKS:
        return works
    least = min(LONG_WORK, sum(len(passage) for work in works for passage in work) / _LEAST_WORKS)
    bundles: list[list[str]] = []
    for work in works:
        if not bundles or sum(map(len, bundles[-1])) >= least:
            bundles.append([])
        bundles[-1] += work
    return bundles


def _parts(work: list[str]) -> list[list[str]]:
    return [part.tolist() for part in np.array_split(np.array(work, object), min(_PARTS, len(work)))]


class Profiles:
    """`vectors` has the mean of each candidate's works. A baseline is fitted to all the known works."""

    def __init__(self, candidates: Candidates, reader: Encoder) -> None:
        self._candidates, self._reader = candidates, reader
        self._encoder = reader.fitted(candidates.works)
        self._works = self._embed(candidates.works)
        authors = candidates.authors
        self._sums = (
            sparse.csr_matrix((np.ones(len(authors)), (authors, np.arange(len(authors))))) @ self._works
        )
        self._counts, self._squares = np.bincount(authors), np.bincount(authors, row_norms(self._works) ** 2)
        pairs = (self._counts * (self._counts - 1))[self._counts > 1]
        products = (row_norms(self._sums) ** 2 - self._squares)[self._counts > 1]
        self._usual = float(np.mean(products / pairs)) if len(pairs) else 1.0
        self.vectors = self._profiles(self._sums, self._counts, self._squares)

    def _embed(self, texts: Sequence[list[str]]) -> Any:
        vectors = (
            self._encoder.encode(texts) if self._reader.kind == "baseline" else embed(self._encoder, texts)
        )
        return vectors.astype(np.float64)

    def _profiles(self, sums: Any, counts: np.ndarray, squares: np.ndarray) -> Any:
        """For cosines, a mean is divided by the length that it would have with endless works.

        Its own length counts each work's noise, so the author with the most works would win every text. The
        mean cosine between two different works does not. One made-up pair, at the candidates' usual cosine,
        steadies that where works are few.
        """
        lengths = np.ones(len(counts))
        if self._reader.by_cosine:
            agreement = (row_norms(sums) ** 2 - squares + 2 * self._usual) / (counts * (counts - 1) + 2)
            lengths = np.sqrt(np.maximum(agreement, _LEAST_AGREEMENT))
        return sparse.diags(1 / (counts * lengths)) @ sums

    def _distances(self, vectors: Any, profiles: Any) -> np.ndarray:
        if self._reader.by_cosine:
            return 1 - safe_sparse_dot(vectors, profiles.T, dense_output=True)
        return self._reader.compare(vectors, profiles)

    def distances(self, texts: Sequence[list[str]]) -> np.ndarray:
        """From each text, as its passages, to each candidate."""
        return self._distances(self._embed(texts), self.vectors)

    def distances_of_nothing(self) -> np.ndarray | float:
        """Those of a text in which a baseline finds nothing that it counts. An encoder is not asked."""
        return self.distances([[""]])[0] if self._reader.kind == "baseline" else math.nan

    def held_out(self, characters: float = math.inf) -> pd.DataFrame:
        """A row for each trial, in which a known work is taken from its `author` and cut to `characters`.

        It has its `distance` from that author, and how `right` the choice was: 1, 0, or a share.
        """
        authors, each = self._candidates.authors, max(2, _TRIALS // len(self._counts))
        shelves = [np.flatnonzero(authors == author) for author in np.flatnonzero(self._counts > 1)]
        if not (rows := [row for shelf in shelves for row in shelf[:: math.ceil(len(shelf) / each)]]):
            return pd.DataFrame({"author": [], "right": [], "distance": []})
        own, works = authors[rows], self._works[rows]
        rest = self._profiles(
            self._sums[own] - works, self._counts[own] - 1, self._squares[own] - row_norms(works) ** 2
        )
        vectors = self._embed([_opening(self._candidates.works[row], characters) for row in rows])
        distances, at = self._distances(vectors, self.vectors), (np.arange(len(rows)), own)
        distances[at] = self._distances(vectors, rest).diagonal()
        nearest = ahead(distances.min(axis=1, keepdims=True) - distances, tied=1)
        return pd.DataFrame(
            {"author": own, "right": nearest[at] / nearest.sum(axis=1), "distance": distances[at]}
        )


def _opening(work: list[str], characters: float) -> list[str]:
    starts = accumulate(map(len, work), initial=0)
    return [
        passage[: int(min(len(passage), characters - start))]
        for start, passage in zip(starts, work, strict=False)
        if start < characters
    ]


def load_candidates(corpus: Corpus, hints: Mapping[str, Any] | None, readers: list[Encoder]) -> Candidates:
    everyone = Authors(corpus, hints or {}, 0)
    candidates = Candidates(everyone, sorted(everyone.counts), readers)
    known = [passage for work in candidates.works for passage in work]
    readers[0].examine(known)
    for note in candidates.notes:
        print(f"Note: {note}", file=sys.stderr)
    return candidates


def held_out_works(
    everyone: Authors, names: Sequence[str], readers: Mapping[str, Encoder], edit: Callable = list
) -> pd.DataFrame:
    """For each `encoder` and held-out work (`item`): its `author`, how `right` the choice was, `notes`."""
    candidates = Candidates(everyone, names, list(readers.values()), edit)
    trials = {label: Profiles(candidates, one).held_out() for label, one in readers.items()}
    table = pd.concat(trials, names=["encoder", "item"]).drop(columns="distance").reset_index()
    return table.assign(notes=" ".join(candidates.notes))
