"""Training that passes every batch through the backbone, with Accelerate. Each process runs all of this."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState, is_initialized
from torch.nn import functional

from stylelib.cache import progress
from stylelib.corpora import StoredAuthors
from stylelib.devices import device, load_model, precision
from stylelib.encoders._backbone import Backbone
from stylelib.encoders._ties import ahead
from stylelib.encoders._training.gradients import backpropagate, gathered, own_chunks, share_gradients
from stylelib.encoders._training.head import RANDOM_STATE, Head, as_arrays
from stylelib.encoders._training.network import Network
from stylelib.encoders._training.recipes import (
    BACKBONE_RATE,
    RECIPES,
    Settings,
    contrastive_loss,
)
from stylelib.encoders._training.resuming import Checkpoints, History
from stylelib.encoders._training.sampling import Batch
from stylelib.encoders._uar import DIMENSIONS
from stylelib.errors import StylelibError
from stylelib.models import Checkpoint

_VALIDATION_EPOCHS = 5
_RECALL_AT = 8


@dataclass(frozen=True)
class Job:
    """What to train. It is small, as the text stays on disk."""

    authors: StoredAuthors
    validation: tuple[StoredAuthors, StoredAuthors] | None
    checkpoint: Checkpoint
    tokens: int
    settings: Settings


@contextmanager
def _accelerator(mixed: str) -> Iterator[Accelerator]:
    with RANDOM_STATE:
        ours = not is_initialized()
        on_cpus = torch.distributed.is_initialized() and device().type == "cpu"
        accelerator = Accelerator(cpu=on_cpus, mixed_precision=mixed)
        try:
            with torch.random.fork_rng([accelerator.device] if device().type == "cuda" else []):
                yield accelerator
        finally:
            if ours:
                # Otherwise Accelerate holds the whole process to this precision.
                AcceleratorState._reset_state(reset_partial_state=True)


class Training:
    @staticmethod
    def mixed_precision() -> str:
        """Accelerate's name for `precision()`, except that a GPU without bfloat16 trains in float16."""
        if precision() == torch.bfloat16:
            return "bf16"
        return "fp16" if device().type == "cuda" and not os.environ.get("STYLELIB_PRECISION") else "no"

    @classmethod
    def fine_tune(cls, job: Job, head: Head, path: Path, seconds: float) -> dict[str, np.ndarray]:
        """Train from `head`, or from the checkpoint at `path`, which is renewed every so many `seconds`."""
        with _accelerator(cls.mixed_precision()) as accelerator:
            try:
                return cls(job, head, accelerator).run(path, seconds)
            except torch.OutOfMemoryError:
                raise StylelibError(
                    "The device ran out of memory while training: set chunk_documents, or lower it."
                ) from None

    def __init__(self, job: Job, head: Head, accelerator: Accelerator) -> None:
        self._job, self._accelerator = job, accelerator
        self._settings, self._recipe = job.settings, RECIPES[job.settings.recipe]
        self._prepare(head)

    def _prepare(self, head: Any) -> None:
        job, accelerator = self._job, self._accelerator
        load = partial(load_model, job.checkpoint, layers=job.settings.layers)
        backbone = Backbone(job.checkpoint, None, job.tokens, load)
        self._network: Any = Network(backbone, head, job.settings, accelerator.autocast)
        self._network.to(accelerator.device)
        groups = [
            {"params": list(head.parameters()), "lr": self._recipe.rate},
            {"params": [weight for weight in backbone.model.parameters() if weight.requires_grad]},
        ]
        self._optimisers: list[Any] = [
            accelerator.prepare(torch.optim.AdamW(groups, lr=BACKBONE_RATE, fused=True))
        ]

    def run(self, path: Path, seconds: float) -> dict[str, np.ndarray]:
        settings, leads = self._settings, self._accelerator.is_main_process
        checkpoints = Checkpoints(
            path, seconds, self._network.trained(), self._optimisers, self._accelerator.scaler
        )
        history = checkpoints.restore()
        done = len(history.losses)
        period = _VALIDATION_EPOCHS * (len(self._job.authors) // settings.batch_authors)
        batches = settings.batches(self._job.authors.counts, done)
        bar = progress(batches, "UAR training", initial=done, total=settings.steps, disable=not leads)
        for step, batch in enumerate(bar, done + 1):
            seeds = np.random.SeedSequence([settings.seed, step]).generate_state(settings.chunks)
            history.losses.append(self._gradient(step, batch, seeds.tolist()))
            for optimiser in self._optimisers:
                optimiser.step()
                optimiser.zero_grad()
            if self._job.validation and (step % period == 0 or step == settings.steps):
                self._validate(step, history, *self._job.validation)
            if leads:
                checkpoints.save_if_due(history)
        notes = {"losses": history.losses, "validation": history.validation}
        return as_arrays((history.best or self._result(settings.steps)) | notes)

    def _gradient(self, step: int, batch: Batch, seeds: list[int]) -> float:
        rows, starts, length = batch
        authors = list(self._job.authors.take(rows))
        episodes = [
            author[start : start + length]
            for side in starts
            for author, start in zip(authors, side, strict=True)
        ]
        loss_of = partial(contrastive_loss, temperature=self._recipe.temperature)
        loss = backpropagate(self._network, episodes, loss_of, seeds, self._accelerator)
        share_gradients(self._network, self._accelerator)
        return loss

    def _validate(self, step: int, history: History, queries: StoredAuthors, targets: StoredAuthors) -> None:
        self._network.eval()
        found = recall(self._encode(queries), self._encode(targets), _RECALL_AT)
        self._network.train()
        if all(found > earlier for _, earlier in history.validation):
            history.best = self._result(step)
        history.validation.append((step, found))

    @torch.no_grad()
    def _encode(self, episodes: StoredAuthors) -> torch.Tensor:
        # No larger than training's chunks, which the device is known to hold.
        size = math.ceil(2 * self._settings.batch_authors / self._settings.chunks)
        chunks = own_chunks(len(episodes), math.ceil(len(episodes) / size), self._accelerator)
        parts = [(rows, self._network(list(episodes.take(rows)))) for rows in chunks.values()]
        return functional.normalize(gathered(parts, (len(episodes), DIMENSIONS), self._accelerator), dim=1)

    def _result(self, step: int) -> dict[str, Any]:
        result = self._network.result() | {"kept_step": step}
        return {name: torch.as_tensor(value).detach().to("cpu", copy=True) for name, value in result.items()}


def recall(queries: torch.Tensor, targets: torch.Tensor, k: int) -> float:
    """The share of unit `queries` whose own target ranks `k` or better. Ties share their mean rank."""
    hits = 0
    for top in range(0, len(queries), 256):
        scores = queries[top : top + 256] @ targets.T
        own = scores.diagonal(top)[:, None]
        ranks = 0.5 + ahead(scores - own).sum(dim=1)
        hits += int(((ranks <= k) & own[:, 0].isfinite()).sum())
    return hits / len(queries)
