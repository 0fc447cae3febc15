"""Which documents make a training batch. Each author gives two episodes, which are runs of documents."""

import math
from collections.abc import Iterator

import numpy as np

from stylelib.corpora import EPISODE_LENGTH

RUN_LENGTH = 8
_SHORT_LENGTHS = (1, 2, 4)

# The authors, the start of each one's two episodes as (2, authors), and the episodes' length.
Batch = tuple[np.ndarray, np.ndarray, int]


def _authors(total: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Epoch after epoch, each shuffled, without its incomplete last batch."""
    while True:
        yield from rng.permutation(total)[: total - total % size].reshape(-1, size)


def disjoint_batches(counts: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Two runs of 8 with no document in common. Overlap would let the model match documents, not authors."""
    for authors in _authors(len(counts), size, rng):
        starts = np.sort(rng.integers(counts[authors] - 2 * RUN_LENGTH + 1, size=(2, size)), axis=0)
        starts[1] += RUN_LENGTH
        yield authors, starts, RUN_LENGTH


def paper_batches(counts: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """LUAR's sampling: two runs of 16 that may overlap, all cropped to one random length at one offset."""
    for authors in _authors(len(counts), size, rng):
        starts = rng.integers(np.maximum(counts[authors] - EPISODE_LENGTH, 0) + 1, size=(2, size))
        length = 1 + math.ceil((EPISODE_LENGTH - 1) * rng.beta(3, 1))
        shortest = int(counts[authors].min())
        offset = rng.integers(EPISODE_LENGTH - length + 1) if shortest >= EPISODE_LENGTH else 0
        yield authors, starts + offset, min(length, shortest)


def dealt_batches(counts: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Any 16 documents of each author, as (authors, 16) in order of time, and a short episode's length."""
    for authors in _authors(len(counts), size, rng):
        hands = [rng.choice(count, EPISODE_LENGTH, replace=False) for count in counts[authors]]
        yield authors, np.sort(hands, axis=1), int(rng.choice(_SHORT_LENGTHS))


def deals(seed: int) -> np.ndarray:
    """Orders in which 16 documents are dealt into two episodes: that of time, and two at random."""
    rng = np.random.default_rng(seed)
    return np.array([np.arange(EPISODE_LENGTH), *(rng.permutation(EPISODE_LENGTH) for _ in range(2))])
