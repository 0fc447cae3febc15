"""The Universal Authorship Representation (Rivera-Soto et al., 2021), and its saved form."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from stylelib import cache
from stylelib._checkpoints import Checkpoint
from stylelib._errors import StylelibError
from stylelib._transformers import device, loading, without_pooler
from stylelib.encoders._backbone import Backbone
from stylelib.encoders._episodes import as_episodes, unit

FORMAT_VERSION = 1
RECORD = "uar.json"
DIMENSIONS = 512


class UAR:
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

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `load_encoder` opens with no download. It must be new or empty."""
        folder = Path(folder).expanduser().resolve()
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise StylelibError(f"{folder} already holds something: delete it, or save to a new folder.")
        model = self._backbone.model
        # The names are those of LUAR's own checkpoints.
        weights = {f"transformer.{name}": value for name, value in model.state_dict().items()}
        weights |= {"linear.weight": self._weight, "linear.bias": self._bias}
        record = {
            "format_version": FORMAT_VERSION,
            "tokens": self._backbone.tokens,
            "training": self.training,
        }
        with cache.atomic(folder) as scratch:
            model.config.save_pretrained(scratch)
            self._backbone.tokenizer.save_pretrained(scratch)
            save_file(
                {name: value.cpu().contiguous() for name, value in weights.items()},
                scratch / "model.safetensors",
            )
            (scratch / RECORD).write_text(json.dumps(record, indent=1))


def load_uar(checkpoint: Checkpoint) -> UAR:
    from transformers import AutoConfig, AutoModel

    with loading(checkpoint):
        record = json.loads((checkpoint.folder / RECORD).read_text())
        if record["format_version"] > FORMAT_VERSION:
            raise StylelibError(
                f"The UAR in {checkpoint.name} has format {record['format_version']}, and this stylelib "
                f"reads up to {FORMAT_VERSION}: upgrade stylelib."
            )
        weights = load_file(checkpoint.folder / "model.safetensors")
        weight, bias = weights.pop("linear.weight"), weights.pop("linear.bias")
        config = AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
        model = without_pooler(AutoModel.from_config(config, trust_remote_code=False)).float()
        model.load_state_dict({name.removeprefix("transformer."): value for name, value in weights.items()})
        backbone = Backbone(
            checkpoint, checkpoint.revision, record["tokens"], lambda: model.to(device()).eval()
        )
        return UAR(backbone, weight, bias, record["training"])
