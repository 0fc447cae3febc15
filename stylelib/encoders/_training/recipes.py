"""The three ways to train UAR, and the loss that they share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch.nn import functional

from stylelib.corpora import EPISODE_LENGTH
from stylelib.devices import dot_products
from stylelib.encoders._training.sampling import (
    RUN_LENGTH,
    Batch,
    dealt_batches,
    disjoint_batches,
    paper_batches,
)

BACKBONE_RATE = 2e-5
TOKEN_RATE = 0.03


@dataclass(frozen=True)
class Recipe:
    whiten: bool
    batches: Callable[[np.ndarray, int, np.random.Generator], Iterator[Batch]]
    temperature: float
    rate: float  # The linear layer's, and under `compact` that of all but the token vectors.
    least_documents: int
    longest_episode: int
    attention_dropout: bool


RECIPES = {
    "whitened": Recipe(True, disjoint_batches, 0.05, 3e-4, 2 * RUN_LENGTH, RUN_LENGTH, True),
    # LUAR swaps its backbone's attention for a leaner one, which has no dropout.
    "paper": Recipe(False, paper_batches, 0.01, BACKBONE_RATE, 1, EPISODE_LENGTH, False),
    "compact": Recipe(False, dealt_batches, 0.07, 1e-3, EPISODE_LENGTH, RUN_LENGTH, False),
}


@dataclass(frozen=True)
class Settings:
    """All that decides a training's result, beside its text and its backbone."""

    layers: int | None
    trained_layers: int | None
    recipe: str
    steps: int
    batch_authors: int
    seed: int
    chunks: int  # The parts in which a batch passes through the backbone.
    width: int = 0  # The compact recipe's, whose depth is `layers`.

    def batches(self, counts: np.ndarray, first: int = 0) -> Iterator[Batch]:
        """The batches from step `first` on. Earlier ones are drawn again, so no random state needs saving."""
        batches = RECIPES[self.recipe].batches(counts, self.batch_authors, np.random.default_rng(self.seed))
        return islice(batches, first, self.steps)


def usual_steps(recipe: str, epoch: int) -> int:
    """A recipe's length, where `epoch` steps take every author once."""
    return {"whitened": 300, "paper": 20 * epoch, "compact": min(225, 40 * epoch)}[recipe]


def schedule(step: int, steps: int) -> float:
    """The compact recipe's share of its rates: ten steps of warm-up, and decay over the second half."""
    return min(step / 10, 1, 2 * (steps + 1 - step) / steps)


def contrastive_loss(vectors: torch.Tensor, temperature: float) -> torch.Tensor:
    """Khosla et al.'s loss, where rows i and i + n of the 2n are one author's two episodes."""
    vectors = functional.normalize(vectors, dim=1)
    scores = (dot_products(vectors, vectors) / temperature).fill_diagonal_(-torch.inf)
    partners = torch.arange(len(vectors), device=vectors.device).roll(len(vectors) // 2)
    return functional.cross_entropy(scores, partners)
