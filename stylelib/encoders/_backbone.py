"""UAR up to its linear layer: documents to vectors, and an episode's vectors to one."""

import math
from array import array
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from stylelib import cache
from stylelib.devices import (
    arithmetic,
    autocast,
    device,
    equal_length_batches,
    load_model,
    load_tokenizer,
    map_batches,
    opening,
)
from stylelib.encoders._episodes import as_matrix
from stylelib.errors import StylelibError
from stylelib.models import Checkpoint

_REMEMBERED = 16
_EPISODES = 8192
_TOKENISED = 400_000  # Documents, of about 400 bytes each.


def pool(documents: torch.Tensor) -> torch.Tensor:
    """(episodes, documents, d) to (episodes, d): attention without parameters, then the maximum.

    The episodes are of one length. Filling a short one with blanks would change its vector.
    """
    weights = torch.softmax(documents @ documents.mT / math.sqrt(documents.shape[-1]), dim=-1)
    return (weights @ documents).amax(dim=1)


def pool_uneven(documents: torch.Tensor, lengths: list[int]) -> torch.Tensor:
    """`pool` for episodes of any lengths, whose documents follow one another."""
    episodes = documents.split(lengths)
    pooled = documents.new_empty(len(episodes), documents.shape[1])
    for batch in equal_length_batches(lengths):
        pooled[batch] = pool(torch.stack([episodes[row] for row in batch]))
    return pooled


@lru_cache(maxsize=1)
def _tokenised(checkpoint: Checkpoint, tokens: int) -> dict[str, Any]:
    """Token ids by text. A grid's UARs all read the same text, and tokenising is a third of their work."""
    return {}


class Backbone:
    """A transformer's first layers. `identity` stands for its weights, which load only when needed."""

    def __init__(self, checkpoint: Checkpoint, identity: Any, tokens: int, load: Callable[[], Any]) -> None:
        self.checkpoint, self.identity, self.tokens, self._load = checkpoint, identity, tokens, load
        self._pooled: dict[str, torch.Tensor] = {}

    @cached_property
    def model(self) -> Any:
        return self._load()

    @property
    def tokenizer(self) -> Any:
        return load_tokenizer(self.checkpoint)

    def key(self) -> list[Any]:
        return [self.identity, self.tokens, arithmetic(), Path(__file__)]

    def token_ids(self, texts: list[str]) -> list[list[int]]:
        if self.tokens > self.tokenizer.model_max_length:
            raise StylelibError(
                f"The model {self.checkpoint.name!r} reads {self.tokenizer.model_max_length} tokens at most: "
                f"ask for no more than that, not {self.tokens}."
            )
        openings = [opening(text, self.tokens) for text in texts]
        known = _tokenised(self.checkpoint, self.tokens)
        found: dict[str, Any] = {text: known.get(text) for text in openings}
        if new := [text for text, ids in found.items() if ids is None]:
            rows = self.tokenizer(new, truncation=True, max_length=self.tokens)["input_ids"]
            found |= {text: array("i", ids) for text, ids in zip(new, rows, strict=True)}
            if len(known) > _TOKENISED:
                known.clear()
            known |= found
        return [found[text].tolist() for text in openings]

    def _means(self, ids: list[list[int]]) -> torch.Tensor:
        with autocast(self.model):
            return self.model(input_ids=torch.tensor(ids, device=device()))[0].float().mean(dim=1)

    def _batched(self, texts: list[str], run: Callable[[list[Any]], list[torch.Tensor]]) -> torch.Tensor:
        ids = self.token_ids(texts)
        batches = list(equal_length_batches([len(row) for row in ids]))
        means = run([[ids[row] for row in batch] for batch in batches])
        return torch.cat(means)[torch.tensor(list(chain(*batches))).argsort()]

    def forward(self, texts: list[str]) -> torch.Tensor:
        """Each document's mean hidden state, start and end tokens included."""
        return self._batched(texts, lambda batches: list(map(self._means, batches)))

    def documents(self, texts: list[str]) -> torch.Tensor:
        """`forward` through the cache, on the processor."""

        def compute(new: list[str]) -> list[bytes]:
            # Inference mode is a thread's own, so each batch sets it.
            means = self._batched(new, partial(map_batches, torch.inference_mode()(self._means)))
            return [row.tobytes() for row in means.cpu().numpy()]

        return torch.from_numpy(
            as_matrix(cache.per_text("UAR documents", self.key(), texts, compute, chunk=4096))
        )

    def episodes(self, episodes: list[list[str]]) -> torch.Tensor:
        """Each episode's pooled vector. The latest are remembered, as many heads meet the same queries."""
        key = cache.digest(self.key(), episodes)
        if key not in self._pooled:
            # A test set's document vectors can take ten gigabytes, so they are pooled as they come.
            blocks = (episodes[start : start + _EPISODES] for start in range(0, len(episodes), _EPISODES))
            pooled = torch.cat(
                [pool_uneven(self.documents(list(chain(*block))), list(map(len, block))) for block in blocks]
            )
            self._pooled = dict([*self._pooled.items(), (key, pooled)][-_REMEMBERED:])
        return self._pooled[key]


@lru_cache(maxsize=2)
def pretrained(checkpoint: Checkpoint, layers: int | None, tokens: int) -> Backbone:
    """The frozen backbone, which all UARs that train only their head share."""
    return Backbone(
        checkpoint, [checkpoint.revision, layers], tokens, lambda: load_model(checkpoint, layers=layers)
    )
