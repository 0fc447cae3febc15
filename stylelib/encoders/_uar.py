"""The Universal Authorship Representation (Rivera-Soto et al., 2021), and its saved form."""

import json
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from stylelib.devices import (
    device,
    load_tokenizer,
    loading,
    require_fit,
    require_weights,
    without_pooler,
)
from stylelib.encoders._backbone import Backbone
from stylelib.encoders._episodes import Encoder, as_episodes, unit
from stylelib.errors import StylelibError
from stylelib.files import atomic
from stylelib.models import Checkpoint

FORMAT_VERSION = 1
RECORD = "uar.json"
DIMENSIONS = 512


class UAR(Encoder):
    """Get one from `train_uar` or `load_encoder`. `training` says how it was trained."""

    def __init__(
        self, backbone: Backbone, weight: torch.Tensor, bias: torch.Tensor, training: dict[str, Any]
    ) -> None:
        self._backbone, self._weight, self._bias = backbone, weight, bias
        self.training = training

    def encode(self, episodes: Iterable[Sequence[str]]) -> np.ndarray:
        """A row of unit length for each episode."""
        if not (checked := as_episodes(episodes)):
            return np.empty((0, len(self._bias)), np.float32)
        return unit(
            torch.nn.functional.linear(self._backbone.episodes(checked), self._weight, self._bias).numpy()
        )

    def size(self) -> int:
        """How many weights it has above its token vectors, which are only looked up."""
        model = self._backbone.model
        weights = [*model.parameters(), self._weight, self._bias]
        return sum(weight.numel() for weight in weights) - model.get_input_embeddings().weight.numel()

    def _reading(self) -> tuple[Any, int]:
        return self._backbone.tokenizer, self._backbone.tokens

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `load_encoder` opens with no download. It must be new or empty."""
        folder = require_room(folder)
        model = self._backbone.model
        # The names are those of LUAR's own checkpoints.
        weights = {f"transformer.{name}": value for name, value in model.state_dict().items()}
        weights |= {"linear.weight": self._weight, "linear.bias": self._bias}
        record = {
            "format_version": FORMAT_VERSION,
            "tokens": self._backbone.tokens,
            "training": self.training,
        }
        with atomic(folder) as scratch:
            model.config.save_pretrained(scratch)
            self._backbone.tokenizer.save_pretrained(scratch)
            save_file(
                {name: value.cpu().contiguous() for name, value in weights.items()},
                scratch / "model.safetensors",
            )
            (scratch / RECORD).write_text(json.dumps(record, indent=1, default=np.generic.item))
            # safetensors writes for the owner alone, whatever the umask.
            shutil.copymode(scratch / RECORD, scratch / "model.safetensors")


def require_room(place: str | os.PathLike[str]) -> Path:
    """The folder at `place`, if a model can be saved there without replacing anything."""
    folder = Path(place).expanduser().resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise StylelibError(f"{folder} already holds something: delete it, or save to a new folder.")
    nearest = next(parent for parent in folder.parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise StylelibError(f"Cannot make a folder in {nearest}: save somewhere else.")
    return folder


def load_uar(checkpoint: Checkpoint) -> UAR:
    from transformers import AutoConfig

    with loading(checkpoint):
        record = json.loads((checkpoint.folder / RECORD).read_text())
        if record["format_version"] > FORMAT_VERSION:
            raise StylelibError(
                f"The UAR in {checkpoint.name} has format {record['format_version']}, and this stylelib "
                f"reads up to {FORMAT_VERSION}: upgrade stylelib."
            )
        config = AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
        weights = load_file(checkpoint.folder / "model.safetensors")
        return assemble(checkpoint, config, weights, record["tokens"], record["training"])


def assemble(
    checkpoint: Checkpoint,
    config: Any,
    weights: dict[str, torch.Tensor],
    tokens: int,
    training: dict[str, Any],
) -> UAR:
    """A UAR from weights under LUAR's names. Every one must be there, and fit."""
    from transformers import AutoModel

    network = torch.nn.Module()
    network.transformer = without_pooler(AutoModel.from_config(config, trust_remote_code=False)).float()
    network.linear = torch.nn.Linear(config.hidden_size, len(weights.get("linear.bias", [0])))
    require_weights(checkpoint.name, network.state_dict().keys() - weights.keys())
    network.load_state_dict(weights)
    if not all(value.isfinite().all() for value in weights.values()):
        raise StylelibError(f"The model {checkpoint.name!r} has weights that are not numbers: get it again.")
    require_fit(checkpoint, load_tokenizer(checkpoint), config.vocab_size)
    model = network.transformer
    backbone = Backbone(checkpoint, checkpoint.revision, tokens, lambda: model.to(device()).eval())
    return UAR(backbone, network.linear.weight.detach(), network.linear.bias.detach(), training)
