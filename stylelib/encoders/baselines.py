"""Encoders with no model: the classic baselines, which give scores a scale, and files of vectors."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer

from stylelib import cache
from stylelib.corpora.vectors import read_vectors
from stylelib.encoders.encoder import Encoder, Episodes, as_episodes, unit
from stylelib.text.typography import words

_FEATURES = 50_000
_DELTA_WORDS = 150  # As Burrows (2002) has it.
_UNFITTED = "has no vocabulary yet", "call encoder.fitted(targets) first, or give it to `search`"


def _four_grams(episode: list[str]) -> list[str]:
    return [text[start : start + 4] for text in episode for start in range(max(1, len(text) - 3))]


class CharacterNgrams(Encoder):
    """TF-IDF of the commonest character 4-grams of `episodes`, or else of the targets that it searches.

    Case and spacing are kept. An episode with none of them has a row of zeros, which ties with every target.
    A dense row takes 200 kB, so for many thousands of episodes ask for `sparse` ones.
    """

    name, kind = "character 4-grams", "baseline"

    def __init__(self, episodes: Episodes | None = None, *, sparse: bool = False) -> None:
        tfidf = TfidfVectorizer(
            analyzer=_four_grams, sublinear_tf=True, max_features=_FEATURES, dtype=np.float32
        )
        self._sparse, self._tfidf = sparse, None if episodes is None else tfidf.fit(as_episodes(episodes))

    def fitted(self, targets: Episodes) -> Encoder:
        return self if self._tfidf else CharacterNgrams(targets, sparse=True)

    def encode(self, episodes: Episodes) -> Any:
        if not self._tfidf:
            raise self._error(*_UNFITTED)
        rows = self._tfidf.transform(as_episodes(episodes))
        return rows if self._sparse else rows.toarray()


# Delta is fitted anew to every version of the same documents.
_words_of = lru_cache(maxsize=20_000)(words)


def _words(episode: list[str]) -> Counter[str]:
    return Counter(chain.from_iterable(map(_words_of, episode)))


class BurrowsDelta(Encoder):
    """The z-scores of the targets' commonest words. Delta is the mean absolute gap between two rows."""

    name, kind, by_cosine = "Burrows's Delta", "baseline", False
    _words: Sequence[str] = ()
    _mean: np.ndarray
    _deviation: np.ndarray

    def fitted(self, targets: Episodes) -> Encoder:
        delta, checked = BurrowsDelta(), as_episodes(targets)
        totals = _words(list(chain(*checked)))
        delta._words = sorted(totals, key=lambda word: (-totals[word], word))[:_DELTA_WORDS] or [""]
        rates = delta._rates(checked)
        # A word that everyone uses alike tells nobody apart.
        delta._mean, delta._deviation = rates.mean(0), np.where(rates.std(0) > 1e-12, rates.std(0), np.inf)
        return delta

    def _rates(self, episodes: list[list[str]]) -> np.ndarray:
        counted = ((counts, max(1, counts.total())) for counts in map(_words, episodes))
        return np.array([[counts[word] / total for word in self._words] for counts, total in counted])

    def encode(self, episodes: Episodes) -> np.ndarray:
        if not self._words:
            raise self._error(*_UNFITTED)
        return (self._rates(as_episodes(episodes)) - self._mean) / self._deviation

    def compare(self, queries: Any, targets: Any) -> np.ndarray:
        return cdist(queries, targets, "cityblock") / queries.shape[1]


class RandomVectors(Encoder):
    """A random direction for each episode, fixed by its text."""

    name, kind = "Random", "baseline"

    def encode(self, episodes: Episodes) -> np.ndarray:
        seeds = (int(cache.digest(episode), 16) for episode in as_episodes(episodes))
        return unit(np.array([np.random.default_rng(seed).standard_normal(512) for seed in seeds]))


class VectorFile(Encoder):
    """Vectors that were made elsewhere. `by_author` has one row for each, or a query's and a target's."""

    kind = "file"

    def __init__(self, path: str) -> None:
        self.by_author = read_vectors(path)

    def encode(self, episodes: Episodes) -> np.ndarray:
        raise self._error("is a file of vectors, which cannot read a new text", "give a model or a function")

    def stored_distances(self, authors: Sequence[str]) -> np.ndarray | None:
        """From each author's query to each one's target. None unless the file has both."""
        vectors = np.array([self.by_author[author] for author in authors])
        return self.compare(vectors[:, 0], vectors[:, 1]) if vectors.shape[1] > 1 else None

    def examine(self, texts: Sequence[str]) -> dict[str, Any]:
        return {"dimensions": next(iter(self.by_author.values())).shape[1]}
