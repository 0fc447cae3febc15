"""The whole of UAR as a module that gradients pass through."""

from collections.abc import Callable
from contextlib import nullcontext
from itertools import chain
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from stylelib.devices import can_mix_precisions
from stylelib.encoders._backbone import Backbone, pool_uneven
from stylelib.encoders._training.head import Head
from stylelib.encoders._training.recipes import RECIPES, Settings
from stylelib.errors import StylelibError


class Network(torch.nn.Module):
    """Episodes to vectors. `autocast` sets the precision of the backbone; the rest stays in float32."""

    def __init__(
        self, backbone: Backbone, head: Head, settings: Settings, autocast: Callable[[], Any]
    ) -> None:
        super().__init__()
        self._backbone, self._settings, self._autocast = backbone, settings, autocast
        self.transformer, self.head = backbone.model, head
        _unfreeze(self.transformer, settings.trained_layers)
        self.train()

    def train(self, mode: bool = True) -> "Network":
        self.transformer.train(mode and self._settings.trained_layers != 0)
        if not RECIPES[self._settings.recipe].attention_dropout:
            for name, part in self.transformer.named_modules():
                if name.endswith("attention.self"):
                    part.eval()
        return self

    def trained(self) -> dict[str, torch.Tensor]:
        return {name: value for name, value in self.named_parameters() if value.requires_grad}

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
        with self._autocast() if can_mix_precisions(self.transformer) else nullcontext():
            states = self.transformer(input_ids=ids, attention_mask=seen.long())[0]
        return (states.float() * seen[..., None]).sum(dim=1) / lengths

    def result(self) -> dict[str, Any]:
        """The linear layer, and the backbone's weights that were trained."""
        parameters = self.transformer.named_parameters()
        return self.head.result() | {name: value for name, value in parameters if value.requires_grad}


def _unfreeze(model: Any, trained_layers: int | None) -> None:
    depth = model.config.num_hidden_layers
    trained_layers = depth if trained_layers is None else trained_layers
    if trained_layers > depth:
        raise StylelibError(
            f"UAR keeps {depth} layers, so it cannot train {trained_layers}: keep more or train fewer."
        )
    stack = next(part for part in model.modules() if isinstance(part, torch.nn.ModuleList))
    model.requires_grad_(trained_layers == depth)
    for layer in stack[len(stack) - trained_layers :]:
        layer.requires_grad_(True)
