"""Sentence encoders as author encoders: an episode is the mean of its documents' unit vectors."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from stylelib import cache
from stylelib.encoders._episodes import as_episodes, as_matrix, unit
from stylelib.errors import StylelibError


def averaged(
    episodes: Iterable[Sequence[str]], step: str, key: Any, embed: Callable[[list[str]], list[bytes]]
) -> np.ndarray:
    """A row of unit length for each episode. `embed` gets the documents that the cache lacks."""
    if not (checked := as_episodes(episodes)):
        return averaged([[""]], step, key, embed)[:0]
    texts = [text for episode in checked for text in episode]
    vectors = as_matrix(cache.per_text(step, key, texts, embed, chunk=4096))
    return unit(np.add.reduceat(vectors, np.cumsum([0, *map(len, checked[:-1])])))


def as_rows(vectors: np.ndarray, model: str) -> list[bytes]:
    """Documents' vectors as the cache holds them."""
    if not np.isfinite(vectors).all():
        raise StylelibError(f"The model {model!r} gives NaN: check its weights.")
    return [vector.tobytes() for vector in unit(vectors)]
