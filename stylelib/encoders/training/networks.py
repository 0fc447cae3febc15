"""The whole of UAR as a module that gradients pass through: the compact one, and one on pretrained layers."""

from collections.abc import Sequence
from functools import cache as remembered
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from stylelib import cache
from stylelib.devices import autocast, equal_length_batches, load_model
from stylelib.encoders.settings import HEADS
from stylelib.encoders.training import recipes
from stylelib.encoders.training.recipes import Batch, Head, Job, contrastive_loss
from stylelib.encoders.uar import Backbone, pool, pool_uneven
from stylelib.errors import StylelibError
from stylelib.models import Checkpoint

_TOKEN_RATE, _DROPOUT = 0.03, 0.1
# Each head starts by favouring one of the nearest tokens: MPNet's buckets for 1 and 2 before, and after.
_NEIGHBOURS, _FAVOUR = [1, 2, 17, 18], 4.0
# The documents' attention to one another depends on their vectors' scale, which starts at this.
_DOCUMENT_SCALE = 0.8


def starting_model(job: Job) -> Any:
    """The backbone before training."""
    if job.settings.recipe != "compact":
        return load_model(job.checkpoint, layers=job.settings.backbone_layers)
    # MPNet is the architecture because its attention has a bias for each distance between two tokens.
    from transformers import MPNetConfig, MPNetModel

    width, depth = job.settings.width, job.settings.depth
    table = _token_vectors(job.checkpoint, width)
    config = MPNetConfig(
        vocab_size=2,  # The table follows, and a random one of its size would take longer than the rest.
        hidden_size=width,
        num_hidden_layers=depth,
        num_attention_heads=HEADS,
        intermediate_size=2 * width,
        max_position_embeddings=job.settings.tokens + 2,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    with recipes.seeded(job.seed):
        model = MPNetModel(config, add_pooling_layer=False)
    model.set_input_embeddings(torch.nn.Embedding.from_pretrained(table.clone(), freeze=False))
    model.config.vocab_size = len(table)
    bias = model.encoder.relative_attention_bias.weight
    last_norm = [part for part in model.modules() if isinstance(part, torch.nn.LayerNorm)][-1]
    with torch.no_grad():
        bias[_NEIGHBOURS, range(HEADS)] = _FAVOUR
        last_norm.weight.fill_(_DOCUMENT_SCALE)
        # The bias alone tells the order of the tokens, so MPNet's position vectors are switched off.
        model.embeddings.position_embeddings.requires_grad_(False).weight.zero_()
    bias.requires_grad_(bool(depth))
    return model


@lru_cache(maxsize=2)
def _token_vectors(source: Checkpoint, width: int) -> torch.Tensor:
    """The source's token vectors on their leading principal components, scaled to unit deviation."""

    def project() -> dict[str, np.ndarray]:
        table = load_model(source, layers=1).get_input_embeddings().weight.detach().cpu().numpy()
        table = table - table.mean(axis=0)
        directions = np.linalg.eigh((table.T @ table).astype(float))[1][:, ::-1]
        # A source narrower than `width` repeats its directions.
        leading = table @ directions.take(range(width), axis=1, mode="wrap").astype(np.float32)
        return {"table": leading / leading.std()}

    key = [source.revision, width, Path(__file__)]
    return torch.from_numpy(cache.arrays("UAR token vectors", key, project)["table"])


class Network(torch.nn.Module):
    """Episodes to vectors, through pretrained layers that compute in `dtype`. The rest stays in float32."""

    def __init__(self, job: Job, head: Head, dtype: torch.dtype) -> None:
        super().__init__()
        self._job, self._dtype = job, dtype
        self._backbone = Backbone(job.checkpoint, None, job.settings.tokens, partial(starting_model, job))
        self.transformer, self.head = self._backbone.model, head
        self._prepare()
        self.train()

    def _prepare(self) -> None:
        depth, trained = self.transformer.config.num_hidden_layers, self._job.settings.trained_layers
        if (trained := depth if trained is None else trained) > depth:
            raise StylelibError(f"UAR keeps {depth} layers, so it cannot train {trained}: train fewer.")
        stack = next(part for part in self.transformer.modules() if isinstance(part, torch.nn.ModuleList))
        self.transformer.requires_grad_(trained == depth)
        stack[len(stack) - trained :].requires_grad_(True)

    def train(self, mode: bool = True) -> "Network":
        super().train(mode).transformer.train(mode and self._job.settings.trained_layers != 0)
        # LUAR swaps its backbone's attention for a leaner one, which has no dropout.
        for name, part in self.transformer.named_modules():
            if name.endswith("attention.self") and self._job.settings.recipe == "paper":
                part.eval()
        return self

    def trained(self) -> dict[str, torch.Tensor]:
        """All that training changes."""
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

    def optimisers(self) -> list[Any]:
        groups = [
            {"params": list(self.head.parameters()), "lr": self._job.recipe.rate},
            {"params": [weight for weight in self.transformer.parameters() if weight.requires_grad]},
        ]
        return [torch.optim.AdamW(groups, lr=recipes.BACKBONE_RATE, fused=True)]

    def objective(self, batch: Batch, seed: int) -> tuple[Any, list[Any], Any]:
        """A function from items to vectors, the batch's items, and the loss of all their vectors."""
        rows, starts, length = batch
        authors = list(self._job.authors.take(rows))
        episodes = [own[at : at + length] for side in starts for own, at in zip(authors, side, strict=True)]
        return self, episodes, partial(contrastive_loss, temperature=self._job.recipe.temperature)

    def forward(self, episodes: list[list[str]]) -> torch.Tensor:
        rows = [torch.tensor(row) for row in self._backbone.token_ids(list(chain(*episodes)))]
        # A pass for each length, as in `Backbone`, would leave a GPU idle, and each pass makes a gradient for
        # the whole vocabulary. So a GPU pads all rows alike, and a processor pads within four bands.
        bands = 4 if self.transformer.device.type == "cpu" else 1
        band = (torch.tensor([len(row) for row in rows]) - 1) * bands // self._backbone.tokens
        means = [self._means([rows[row] for row in torch.where(band == one)[0]]) for one in band.unique()]
        documents = torch.cat(means)[band.argsort(stable=True).argsort()]
        return self.head(pool_uneven(documents, list(map(len, episodes))))

    def _means(self, rows: list[torch.Tensor]) -> torch.Tensor:
        padding = self._backbone.tokenizer.pad_token_id or 0
        ids = pad_sequence(rows, batch_first=True, padding_value=padding).to(self.transformer.device)
        lengths = torch.tensor([len(row) for row in rows], device=ids.device)[:, None]
        seen = torch.arange(ids.shape[1], device=ids.device) < lengths
        with autocast(self.transformer, self._dtype):
            states = self.transformer(input_ids=ids, attention_mask=seen.long())[0]
        return (states.float() * seen[..., None]).sum(dim=1) / lengths

    def result(self) -> dict[str, Any]:
        """The linear layer, and the backbone's weights that were trained."""
        parameters = self.transformer.named_parameters()
        return self.head.result() | {name: value for name, value in parameters if value.requires_grad}


class CompactNetwork(Network):
    """The compact UAR, with its text tokenised once, no padding, and sparse updates of its tokens."""

    def _prepare(self) -> None:
        self.standardise = torch.nn.BatchNorm1d(self._job.settings.width, affine=False)
        self._ids = remembered(self._tokenise)

    def _tokenise(self, author: int) -> list[np.ndarray]:
        return [np.array(ids, np.int32) for ids in self._backbone.token_ids(self._job.authors[author])]

    def trained(self) -> dict[str, torch.Tensor]:
        return super().trained() | dict(self.standardise.named_buffers("standardise"))

    def optimisers(self) -> list[Any]:
        table = self.transformer.get_input_embeddings().weight
        rest = [weight for weight in self.parameters() if weight is not table]
        return [
            torch.optim.SparseAdam([table], _TOKEN_RATE),
            torch.optim.AdamW(rest, self._job.recipe.rate, fused=True),
        ]

    def objective(self, batch: Batch, seed: int) -> tuple[Any, list[Any], Any]:
        authors, hands, short = batch
        rows = [self._ids(row)[at] for row, hand in zip(authors.tolist(), hands, strict=True) for at in hand]
        return self.documents, rows, partial(self.loss, deals=recipes.deals(seed), short=short, seed=seed)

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
        looked_up = functional.embedding(distinct, embeddings.word_embeddings.weight, sparse=True)
        tokens = embeddings.LayerNorm(looked_up)
        if encoder.layer:
            sizes = [len(batch) * len(rows[batch[0]]) for batch in batches]
            parts = [one.index_select(0, places).split(sizes) for one in _projected(encoder.layer[0], tokens)]
            bias = encoder.compute_position_bias(tokens.new_empty(1, max(map(len, rows)), 1))
            shaped = (
                [part.view(len(batch), -1, part.shape[1]) for part in own]
                for batch, *own in zip(batches, *parts, strict=True)
            )
            means = torch.cat([_through(encoder.layer, own, bias).mean(dim=1) for own in shaped])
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
        losses = [contrastive_loss(part, self._job.recipe.temperature) for part in vectors.chunk(len(deals))]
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
        attended = layer.attention.attn.o(attended.transpose(1, 2).flatten(2))
        hidden = layer.attention.LayerNorm(hidden + attended)
        hidden = layer.output(layer.intermediate(hidden), hidden)
    return hidden
