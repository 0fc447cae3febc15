"""The classic baselines for attribution, which give the neural encoders' scores a scale."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from stylelib import cache
from stylelib.encoders._episodes import Encoder, as_episodes, unit
from stylelib.text import words

_FEATURES = 50_000
_DELTA_WORDS = 150  # As Burrows (2002) has it.


def _four_grams(episode: list[str]) -> list[str]:
    return [text[start : start + 4] for text in episode for start in range(max(1, len(text) - 3))]


class CharacterNgrams(Encoder):
    """TF-IDF of the commonest character 4-grams of `episodes`, case and spacing kept.

    An episode with none of them has a row of zeros, which ties with every target. A dense row takes 200 kB,
    so for many thousands of episodes ask for `sparse` ones, which `ranks` also takes.
    """

    def __init__(self, episodes: Iterable[Sequence[str]], *, sparse: bool = False) -> None:
        self._sparse = sparse
        self._tfidf = TfidfVectorizer(
            analyzer=_four_grams, sublinear_tf=True, max_features=_FEATURES, dtype=np.float32
        )
        self._tfidf.fit(as_episodes(episodes))

    def encode(self, episodes: Iterable[Sequence[str]]) -> Any:
        rows = self._tfidf.transform(as_episodes(episodes))
        return rows if self._sparse else rows.toarray()


# Delta is fitted anew to every version of the same documents.
_words_of = lru_cache(maxsize=20_000)(words)


def _words(episode: list[str]) -> Counter[str]:
    return Counter(chain.from_iterable(map(_words_of, episode)))


class BurrowsDelta(Encoder):
    """The z-scores of the commonest words of `episodes`. Delta is the mean absolute gap between rows."""

    def __init__(self, episodes: Iterable[Sequence[str]]) -> None:
        checked = as_episodes(episodes)
        totals = _words([text for episode in checked for text in episode])
        self._words = sorted(totals, key=lambda word: (-totals[word], word))[:_DELTA_WORDS] or [""]
        rates = self._rates(checked)
        self._mean, deviation = rates.mean(axis=0), rates.std(axis=0)
        # A word that everyone uses alike tells nobody apart.
        self._deviation = np.where(deviation > 1e-12, deviation, np.inf)

    def _rates(self, episodes: list[list[str]]) -> np.ndarray:
        return np.array(
            [
                [counts[word] / max(1, counts.total()) for word in self._words]
                for counts in map(_words, episodes)
            ]
        )

    def encode(self, episodes: Iterable[Sequence[str]]) -> np.ndarray:
        return (self._rates(as_episodes(episodes)) - self._mean) / self._deviation


class RandomVectors(Encoder):
    """A random direction for each episode, fixed by its text."""

    def encode(self, episodes: Iterable[Sequence[str]]) -> np.ndarray:
        seeds = (int(cache.digest(episode), 16) for episode in as_episodes(episodes))
        return unit(np.array([np.random.default_rng(seed).standard_normal(512) for seed in seeds]))
