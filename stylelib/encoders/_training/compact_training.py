"""The compact recipe's steps, on the loop that the other recipes use."""

from functools import cache, partial
from typing import Any

import numpy as np
import torch

from stylelib.encoders._backbone import Backbone
from stylelib.encoders._training.compact_model import starting_model
from stylelib.encoders._training.compact_network import CompactNetwork
from stylelib.encoders._training.fine_tuning import Training
from stylelib.encoders._training.gradients import backpropagate, share_gradients
from stylelib.encoders._training.recipes import TOKEN_RATE, schedule
from stylelib.encoders._training.sampling import Batch, deals


class CompactTraining(Training):
    @staticmethod
    def mixed_precision() -> str:
        # So narrow a model gains no speed from bfloat16.
        return "no"

    def _prepare(self, head: Any) -> None:
        job, settings = self._job, self._settings
        load = partial(starting_model, job.checkpoint, settings, job.tokens)
        backbone = Backbone(job.checkpoint, None, job.tokens, load)
        self._network = CompactNetwork(backbone, head).to(self._accelerator.device)
        self._token_ids = cache(
            lambda author: [np.array(ids, np.int32) for ids in backbone.token_ids(job.authors[author])]
        )
        table = backbone.model.get_input_embeddings().weight
        rest = [weight for weight in self._network.parameters() if weight is not table]
        self._optimisers = [torch.optim.SparseAdam([table]), torch.optim.AdamW(rest, fused=True)]

    def _gradient(self, step: int, batch: Batch, seeds: list[int]) -> float:
        for optimiser, rate in zip(self._optimisers, (TOKEN_RATE, self._recipe.rate), strict=True):
            optimiser.param_groups[0]["lr"] = rate * schedule(step, self._settings.steps)
        authors, hands, short = batch
        documents = map(self._token_ids, authors.tolist())
        rows = [own[place] for own, hand in zip(documents, hands, strict=True) for place in hand]
        loss_of = partial(self._network.loss, deals=deals(seeds[0]), short=short, seed=seeds[0])
        loss = backpropagate(self._network.documents, rows, loss_of, seeds, self._accelerator)
        # The head is part of the loss, so every process already has its whole gradient.
        share_gradients(self._network.transformer, self._accelerator)
        return loss
