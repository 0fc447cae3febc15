"""UAR's linear layer while it trains."""

import threading
from typing import Any

import numpy as np
import torch

from stylelib.devices import dot_products
from stylelib.encoders._backbone import pool
from stylelib.encoders._training.sampling import RUN_LENGTH
from stylelib.encoders._training.whitening import whitening
from stylelib.encoders._uar import DIMENSIONS

# torch has one random state for all threads, and a Dask worker may have several.
RANDOM_STATE = threading.RLock()


def as_arrays(result: dict[str, Any]) -> dict[str, np.ndarray]:
    """A training's tensors and numbers as the cache holds them."""
    return {
        name: value.detach().cpu().numpy() if torch.is_tensor(value) else np.asarray(value)
        for name, value in result.items()
    }


def pooled_runs(vectors: torch.Tensor, counts: list[int]) -> list[torch.Tensor]:
    """For each author, every run of 8 of their documents' `vectors`, pooled."""
    return [pool(author.unfold(0, RUN_LENGTH, 1).mT) for author in vectors.split(counts)]


class RandomHead(torch.nn.Module):
    """The paper's: one layer, from a random start."""

    def __init__(self, width: int, seed: int) -> None:
        super().__init__()
        with RANDOM_STATE, torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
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

    def whiten(self, pooled: torch.Tensor) -> torch.Tensor:
        return dot_products(pooled, self.weight) + self.bias

    def mix(self, whitened: torch.Tensor) -> torch.Tensor:
        return dot_products(whitened, self.mixing)

    def forward(self, pooled: torch.Tensor) -> torch.Tensor:
        return self.mix(self.whiten(pooled))

    def result(self) -> dict[str, Any]:
        weight, bias = self.mixing @ self.weight, self.mixing @ self.bias
        return {"weight": weight, "bias": bias, "completed_directions": self._completed}


Head = RandomHead | WhitenedHead
