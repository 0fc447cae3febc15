"""Each candidate as one vector, and how often a held-out work finds its author's."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from stylelib.card._attribution.candidates import Candidates
from stylelib.card._attribution.passages import embed
from stylelib.card._encoders import AuditedEncoder
from stylelib.encoders import ahead

_TRIALS = 500
_LEAST_AGREEMENT = 0.01


class Profiles:
    """`vectors` has the mean of each candidate's works. A baseline is fitted to all the known works."""

    def __init__(self, candidates: Candidates, reader: AuditedEncoder) -> None:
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
        return self._reader.metric(vectors, profiles)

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
