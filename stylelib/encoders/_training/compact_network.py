"""The compact UAR while it trains: its text tokenised once, no padding, and sparse updates of its tokens."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from stylelib.devices import equal_length_batches
from stylelib.encoders._backbone import Backbone, pool, pool_uneven
from stylelib.encoders._training.compact_model import HEADS
from stylelib.encoders._training.head import RandomHead
from stylelib.encoders._training.recipes import RECIPES, contrastive_loss

_DROPOUT = 0.1


class CompactNetwork(torch.nn.Module):
    def __init__(self, backbone: Backbone, head: RandomHead) -> None:
        super().__init__()
        self._backbone, self.transformer, self.head = backbone, backbone.model, head
        self.standardise = torch.nn.BatchNorm1d(self.transformer.config.hidden_size, affine=False)

    def trained(self) -> dict[str, torch.Tensor]:
        weights = {name: value for name, value in self.named_parameters() if value.requires_grad}
        return weights | dict(self.standardise.named_buffers("standardise"))

    def forward(self, episodes: list[list[str]]) -> torch.Tensor:
        documents = self.documents(list(map(np.array, self._backbone.token_ids(list(chain(*episodes))))))
        return self.head(self.standardise(pool_uneven(documents, list(map(len, episodes)))))

    def documents(self, rows: Sequence[np.ndarray]) -> torch.Tensor:
        """The transformer's mean hidden state for each row of token ids, by a quicker route than its own."""
        embeddings, encoder = self.transformer.embeddings, self.transformer.encoder
        batches = list(equal_length_batches([len(row) for row in rows]))
        order = list(chain(*batches))
        ids = torch.from_numpy(np.concatenate([rows[row] for row in order])).to(self.transformer.device)
        # Until the first attention a token's vectors depend on nothing else, so each is computed just once.
        distinct, places = ids.long().unique(return_inverse=True)
        tokens = embeddings.LayerNorm(
            functional.embedding(distinct, embeddings.word_embeddings.weight, sparse=True)
        )
        if encoder.layer:
            sizes = [len(batch) * len(rows[batch[0]]) for batch in batches]
            parts = [
                part.index_select(0, places).split(sizes) for part in _projected(encoder.layer[0], tokens)
            ]
            bias = encoder.compute_position_bias(tokens.new_empty(1, max(map(len, rows)), 1))
            means = torch.cat(
                [
                    _through(
                        encoder.layer, [part.view(len(batch), -1, part.shape[1]) for part in own], bias
                    ).mean(dim=1)
                    for batch, *own in zip(batches, *parts, strict=True)
                ]
            )
        else:
            starts = torch.tensor([0, *(len(rows[row]) for row in order[:-1])]).cumsum(0).to(ids.device)
            means = functional.embedding_bag(places, tokens, starts, mode="mean")
        return means[torch.tensor(order).argsort()]

    def loss(self, documents: torch.Tensor, deals: np.ndarray, short: int, seed: int) -> torch.Tensor:
        """The mean loss of several ways to deal each author's documents into two episodes.

        The last deal gives one episode only `short` documents, and the others are even.
        """
        hands = documents.view(-1, deals.shape[1], documents.shape[1])
        cuts = [deals.shape[1] // 2] * (len(deals) - 1) + [short]
        sides = [side for deal, cut in zip(deals, cuts, strict=True) for side in (deal[:cut], deal[cut:])]
        pooled = self.standardise(torch.cat([pool(hands[:, side]) for side in sides]))
        kept = torch.rand(pooled.shape, generator=torch.Generator().manual_seed(seed)) >= _DROPOUT
        vectors = self.head(pooled * kept.to(pooled.device) / (1 - _DROPOUT))
        temperature = RECIPES["compact"].temperature
        losses = [contrastive_loss(part, temperature) for part in vectors.chunk(len(deals))]
        return torch.stack(losses).mean()

    def result(self) -> dict[str, Any]:
        """The linear layer, with the standardising folded into it, and the backbone's weights."""
        norm, layer = self.standardise, self.head.layer
        weight = layer.weight / (norm.running_var + norm.eps).sqrt()
        linear = {"weight": weight, "bias": layer.bias - weight @ norm.running_mean}
        return self.head.result() | linear | dict(self.transformer.named_parameters())


def _projected(layer: Any, hidden: torch.Tensor) -> list[torch.Tensor]:
    """The hidden states, and the layer's scaled queries, keys and values of them."""
    own = layer.attention.attn
    return [hidden, own.q(hidden) / own.attention_head_size**0.5, own.k(hidden), own.v(hidden)]


def _through(layers: Any, first: list[torch.Tensor], bias: torch.Tensor) -> torch.Tensor:
    """The last hidden states of documents of one length, given what `_projected` gives the first layer."""
    hidden = first[0]
    length = hidden.shape[1]
    for number, layer in enumerate(layers):
        parts = _projected(layer, hidden) if number else first
        query, key, value = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts[1:])
        attended = torch.softmax(query @ key.mT + bias[..., :length, :length], dim=-1) @ value
        hidden = layer.attention.LayerNorm(
            hidden + layer.attention.attn.o(attended.transpose(1, 2).flatten(2))
        )
        hidden = layer.output(layer.intermediate(hidden), hidden)
    return hidden
