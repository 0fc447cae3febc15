"""The classic baseline for attribution, which gives the neural encoders' scores a scale."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from stylelib.encoders._episodes import as_episodes

_FEATURES = 50_000


def _four_grams(episode: list[str]) -> list[str]:
    return [text[start : start + 4] for text in episode for start in range(max(1, len(text) - 3))]


class CharacterNgrams:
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
