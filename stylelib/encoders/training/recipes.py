"""The three ways to train UAR: their batches, their linear layers and the loss that they share."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from stylelib.corpora.corpus import EPISODE_LENGTH
from stylelib.corpora.stored import StoredAuthors
from stylelib.devices import dot_products
from stylelib.encoders.settings import UARSettings
from stylelib.encoders.uar import DIMENSIONS
from stylelib.errors import StylelibError
from stylelib.models import Checkpoint

BACKBONE_RATE = 2e-5
RUN_LENGTH = 8
_SHORT_LENGTHS = (1, 2, 4)
_RIDGE = 0.2
_NO_VARIANCE = 1e-3  # After whitening, which leaves every variance under 1.
_RANDOM_STATE = threading.RLock()  # torch has one for all threads, and a Dask worker may have several.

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


@dataclass(frozen=True)
class Recipe:
    batches: Callable[[np.ndarray, int, np.random.Generator], Iterator[Batch]]
    temperature: float
    rate: float  # The linear layer's, and under `compact` that of all but the token vectors.
    least_documents: int
    longest_episode: int
    steps: Callable[[int], int]  # Its usual length, given the n steps that take every author once.


RECIPES = {
    "compact": Recipe(dealt_batches, 0.07, 1e-3, 2 * RUN_LENGTH, RUN_LENGTH, lambda n: min(225, 40 * n)),
    "whitened": Recipe(disjoint_batches, 0.05, 3e-4, 2 * RUN_LENGTH, RUN_LENGTH, lambda _: 300),
    "paper": Recipe(paper_batches, 0.01, BACKBONE_RATE, 1, EPISODE_LENGTH, lambda n: 20 * n),
}


@dataclass(frozen=True)
class Job:
    """What to train. It is small, as the text stays on disk."""

    settings: UARSettings
    checkpoint: Checkpoint
    authors: StoredAuthors
    validation: tuple[StoredAuthors, StoredAuthors] | None
    seed: int
    steps: int
    chunks: int  # The parts in which a batch passes through the backbone.

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.settings.recipe]

    def batches(self, first: int = 0) -> Iterator[Batch]:
        """The batches from step `first` on. Earlier ones are drawn again, so no random state needs saving."""
        size, rng = self.settings.batch_authors, np.random.default_rng(self.seed)
        return islice(self.recipe.batches(self.authors.counts, size, rng), first, self.steps)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """A block with a random state of its own, on the processor and on `device`."""
    gpus = [device] if device and device.type != "cpu" else []
    with _RANDOM_STATE, torch.random.fork_rng(gpus, device_type=gpus[0].type if gpus else "cuda"):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            getattr(torch, gpu.type).manual_seed(seed)
        yield


def schedule(step: int, steps: int) -> float:
    """The compact recipe's share of its rates: ten steps of warm-up, and decay over the second half."""
    return min(step / 10, 1, 2 * (steps + 1 - step) / steps)


def contrastive_loss(vectors: torch.Tensor, temperature: float) -> torch.Tensor:
    """Khosla et al.'s loss, where rows i and i + n of the 2n are one author's two episodes."""
    vectors = functional.normalize(vectors, dim=1)
    scores = (dot_products(vectors, vectors) / temperature).fill_diagonal_(-torch.inf)
    partners = torch.arange(len(vectors), device=vectors.device).roll(len(vectors) // 2)
    return functional.cross_entropy(scores, partners)


class RandomHead(torch.nn.Module):
    """The paper's: one layer, from a random start."""

    def __init__(self, width: int, seed: int) -> None:
        super().__init__()
        with seeded(seed):
            self.layer = torch.nn.Linear(width, DIMENSIONS)

    def forward(self, pooled: torch.Tensor) -> torch.Tensor:
        return dot_products(pooled, self.layer.weight) + self.layer.bias

    def result(self) -> dict[str, Any]:
        return {"weight": self.layer.weight, "bias": self.layer.bias, "completed_directions": 0}


class WhitenedHead(torch.nn.Module):
    """A fixed whitening, then a layer that starts from the identity. In the result they are one layer."""

    def __init__(self, runs: list[torch.Tensor]) -> None:
        super().__init__()
        weight, bias, self._completed = whitening(runs, DIMENSIONS)
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)
        self.mixing = torch.nn.Parameter(torch.eye(DIMENSIONS))

    def forward(self, pooled: torch.Tensor) -> torch.Tensor:
        return dot_products(dot_products(pooled, self.weight) + self.bias, self.mixing)

    def result(self) -> dict[str, Any]:
        weight, bias = self.mixing @ self.weight, self.mixing @ self.bias
        return {"weight": weight, "bias": bias, "completed_directions": self._completed}


Head = RandomHead | WhitenedHead


def whitening(runs: list[torch.Tensor], dimensions: int) -> tuple[torch.Tensor, torch.Tensor, int]:
    """A linear map that evens out what varies within an author and keeps what varies between authors.

    `runs` holds each author's pooled episodes. Returns the weight, the bias, and how many directions had to
    come from the total variance because n authors span only n - 1.
    """
    means = torch.stack([run.double().mean(dim=0) for run in runs])
    counts = torch.tensor([len(run) for run in runs])
    centre = counts.double() @ means / counts.sum()
    residuals = torch.cat([run - mean.float() for run, mean in zip(runs, means, strict=True)])
    within = dot_products(residuals.T, residuals.T).double() / len(residuals)
    if within.trace() <= 1e-10 * centre.square().sum():
        raise StylelibError("Each training author's documents all look alike: give more varied text.")
    values, vectors = torch.linalg.eigh(within)
    whiten = vectors / (values + _RIDGE * values.mean()).sqrt()

    between = (means - centre) @ whiten
    _, spread, directions = torch.linalg.svd(between - between.mean(dim=0))
    wanted = min(dimensions, len(centre))
    spanned = min(wanted, len(runs) - 1, int((spread > 1e-8 * spread[0]).sum()))
    # Off the authors' span the total variance is all within authors, so that alone ranks what remains.
    rest = directions[spanned:]
    variances, leading = torch.linalg.eigh(rest @ whiten.T @ within @ whiten @ rest.T)
    remaining = leading.flip(1).T @ rest
    # On very little text many directions have no variance, and rounding would choose among those.
    if flat := int((variances < _NO_VARIANCE).sum()):
        remaining[-flat:] = _fixed_basis(remaining[-flat:], vectors)
    kept = torch.cat([directions[:spanned], remaining[: wanted - spanned]])

    # A backbone narrower than the output leaves the last rows at zero.
    weight = torch.zeros(dimensions, len(centre), dtype=torch.float64)
    weight[:wanted] = kept @ whiten.T
    return weight.float(), -(weight @ centre).float(), wanted - spanned


def _fixed_basis(rows: torch.Tensor, axes: torch.Tensor) -> torch.Tensor:
    """A basis that depends only on the space that `rows` span. Their coordinates are along `axes`."""
    fixed = torch.randn(len(axes), len(rows), dtype=rows.dtype, generator=torch.Generator().manual_seed(0))
    rotation, triangle = torch.linalg.qr(rows @ axes.T @ fixed)
    return (rotation * triangle.diagonal().sign()).T @ rows
