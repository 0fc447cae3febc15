"""The Universal Authorship Representation (Rivera-Soto et al., 2021), and its saved forms."""

import json
import math
import os
import re
import shutil
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from stylelib import cache, devices, files
from stylelib.corpora.overlap import sketch
from stylelib.encoders.encoder import Encoder, Episodes, as_matrix, unit
from stylelib.errors import StylelibError
from stylelib.models import Checkpoint, opening, read_json

FORMAT_VERSION = 1
RECORD, _WEIGHTS, _SKETCH = "uar.json", "model.safetensors", "sketch.npy"
DIMENSIONS = 512

_EPISODES = 8192
_TOKENISED = 400_000  # Documents, of about 400 bytes each.

_LUAR_TOKENS = 32  # What LUAR read of each document in training.
_HEAD_WIDTH = 64  # In every RoBERTa. The weights do not show it.
# The pooler is never used, and older versions of transformers saved two buffers of indexes.
_UNUSED = re.compile(r"transformer\.(pooler\.|embeddings\.(position|token_type)_ids$)")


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
    for batch in devices.equal_length_batches(lengths):
        pooled[batch] = pool(torch.stack([episodes[row] for row in batch]))
    return pooled


@lru_cache(maxsize=1)
def _tokenised(checkpoint: Checkpoint, tokens: int) -> dict[str, Any]:
    """Token ids by text. A grid's UARs all read the same text, and tokenising is a third of their work."""
    return {}


@dataclass(eq=False)
class Backbone:
    """A transformer's first layers. `identity` stands for its weights, which `load` gives when needed."""

    checkpoint: Checkpoint
    identity: Any
    tokens: int
    load: Callable[[], Any]
    exact: bool = False  # Whether it keeps to float32 where the hardware has bfloat16.

    @cached_property
    def model(self) -> Any:
        return self.load()

    @property
    def tokenizer(self) -> Any:
        return devices.load_tokenizer(self.checkpoint)

    def key(self) -> list[Any]:
        return [self.identity, self.tokens, devices.arithmetic(self.exact), Path(__file__)]

    def token_ids(self, texts: list[str]) -> list[list[int]]:
        if self.tokens > (most := self.tokenizer.model_max_length):
            raise StylelibError(f"{self.checkpoint.name} reads {most} tokens at most: lower `tokens`.")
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

    @torch.inference_mode()  # That mode is a thread's own, so each batch sets it.
    def _means(self, ids: list[list[int]], batch: list[int]) -> np.ndarray:
        with devices.autocast(self.model, devices.precision(exact=self.exact)):
            states = self.model(input_ids=torch.tensor([ids[row] for row in batch], device=devices.device()))
        return states[0].float().mean(dim=1).cpu().numpy()

    def documents(self, texts: list[str]) -> torch.Tensor:
        """Each document's mean hidden state, start and end tokens included, on the processor."""

        def compute(new: list[str]) -> list[bytes]:
            ids = self.token_ids(new)
            means = devices.by_length(partial(self._means, ids), list(map(len, ids)))
            return [row.tobytes() for row in means]

        rows = cache.per_text("UAR documents", self.key(), texts, compute, chunk=4096)
        return torch.from_numpy(as_matrix(rows))

    def episodes(self, episodes: list[list[str]]) -> torch.Tensor:
        """Each episode's pooled vector. It goes by blocks, as a test set's documents can take 10 GB."""
        blocks = (episodes[start : start + _EPISODES] for start in range(0, len(episodes), _EPISODES))
        return torch.cat(
            [pool_uneven(self.documents(list(chain(*one))), list(map(len, one))) for one in blocks]
        )


class UAR(Encoder):
    """Get one from `train_uar` or `load_encoder`. `training` says how it was trained."""

    name = "UAR"
    training: dict[str, Any]
    _authors: Sequence[Sequence[str]] = ()

    def __init__(
        self, backbone: Backbone, weight: torch.Tensor, bias: torch.Tensor, training: dict[str, Any]
    ) -> None:
        self._backbone, self._weight, self._bias = backbone, weight, bias
        self.training, self.token_limit = training, backbone.tokens

    @property
    def tokenizer(self) -> Any:  # type: ignore[override]
        return self._backbone.tokenizer

    @property
    def mask_token(self) -> str:  # type: ignore[override]
        return self.tokenizer.mask_token or "<mask>"

    def encode(self, episodes: Episodes) -> np.ndarray:
        """A row of unit length for each episode."""
        if not (checked := self._checked(episodes)):
            return np.empty((0, len(self._bias)), np.float32)
        pooled = self._backbone.episodes(checked)
        return unit(torch.nn.functional.linear(pooled, self._weight, self._bias).float().numpy())

    def remember(self, authors: Sequence[Sequence[str]]) -> None:
        """Make its `sketch` of these authors' documents. After training on masked text, give the plain."""
        self._authors = authors
        vars(self).pop("sketch", None)

    @cached_property
    def sketch(self) -> np.ndarray | None:  # type: ignore[override]
        # Made only when asked for, since a chapter trains dozens of UARs and saves none.
        return sketch(self._authors) if self._authors else None

    def size(self) -> int:
        """How many weights it has above its token vectors, which are only looked up."""
        model = self._backbone.model
        weights = [*model.parameters(), self._weight, self._bias]
        return sum(weight.numel() for weight in weights) - model.get_input_embeddings().weight.numel()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `load_encoder` opens with no download. It must be new or empty."""
        folder = require_room(folder)
        model = self._backbone.model
        # The names are those of LUAR's own checkpoints.
        weights = {f"transformer.{name}": value for name, value in model.state_dict().items()}
        weights |= {"linear.weight": self._weight, "linear.bias": self._bias}
        record = {"format_version": FORMAT_VERSION, "tokens": self.token_limit, "training": self.training}
        with files.atomic(folder) as scratch:
            model.config.save_pretrained(scratch)
            self._backbone.tokenizer.save_pretrained(scratch)
            save_file({name: value.cpu().contiguous() for name, value in weights.items()}, scratch / _WEIGHTS)
            (scratch / RECORD).write_text(json.dumps(record, indent=1, default=np.generic.item))
            if self.sketch is not None:
                np.save(scratch / _SKETCH, self.sketch)
            # safetensors writes for the owner alone, whatever the umask.
            shutil.copymode(scratch / RECORD, scratch / _WEIGHTS)


def require_room(place: str | os.PathLike[str]) -> Path:
    """The folder at `place`, if a model can be saved there without replacing anything."""
    folder = Path(place).expanduser().resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise StylelibError(f"{folder} already holds something: delete it, or save to a new folder.")
    files.require_room(folder, [RECORD], "model")  # Whether it can be written.
    return folder


def load_uar(checkpoint: Checkpoint) -> UAR:
    from transformers import AutoConfig

    with devices.loading(checkpoint):
        record = json.loads((checkpoint.folder / RECORD).read_text())
        if record["format_version"] > FORMAT_VERSION:
            raise StylelibError(f"The UAR in {checkpoint.name} has a later format: upgrade stylelib.")
        config = AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
        weights = load_file(checkpoint.folder / _WEIGHTS)
        uar = _assemble(checkpoint, config, weights, record["tokens"], record["training"])
        if (path := checkpoint.folder / _SKETCH).exists():
            uar.sketch = np.load(path)
        return uar


def _assemble(
    checkpoint: Checkpoint, config: Any, weights: dict[str, Any], tokens: int, training: dict[str, Any]
) -> UAR:
    """A UAR from weights under LUAR's names. Every one must be there, and fit."""
    from transformers import AutoModel

    network = torch.nn.Module()
    network.transformer = AutoModel.from_config(config, trust_remote_code=False).float()
    network.transformer.pooler = None
    network.linear = torch.nn.Linear(config.hidden_size, len(weights["linear.bias"]))
    network.load_state_dict(weights)
    if not all(value.isfinite().all() for value in weights.values()):
        raise ValueError("it has weights that are not numbers")
    devices.require_fit(devices.load_tokenizer(checkpoint), config.vocab_size)
    model, published = network.transformer.to(devices.device()).eval(), "checkpoint" in training
    backbone = Backbone(checkpoint, checkpoint.revision, tokens, lambda: model, exact=published)
    return UAR(backbone, network.linear.weight.detach(), network.linear.bias.detach(), training)


def load_luar(checkpoint: Checkpoint) -> UAR:
    """A public LUAR checkpoint as our UAR, without the code that comes with it."""
    from transformers import RobertaConfig

    settings = read_json(checkpoint)
    with devices.loading(checkpoint):
        if settings.get("use_memory_efficient_attention"):
            raise ValueError("under its use_memory_efficient_attention, LUAR pools by another function")
        file, older = checkpoint.folder / _WEIGHTS, checkpoint.folder / "pytorch_model.bin"
        stored = load_file(file) if file.exists() else torch.load(older, "cpu", weights_only=True)
        weights = {name: value for name, value in stored.items() if not _UNUSED.match(name)}
        # LUAR's config.json says nothing of its RoBERTa, so the sizes come from the weights.
        vocabulary, width = weights["transformer.embeddings.word_embeddings.weight"].shape
        config = RobertaConfig(
            vocab_size=vocabulary,
            hidden_size=width,
            num_hidden_layers=sum(name.endswith("intermediate.dense.bias") for name in weights),
            num_attention_heads=settings.get("num_attention_heads", width // _HEAD_WIDTH),
            intermediate_size=len(weights["transformer.encoder.layer.0.intermediate.dense.bias"]),
            max_position_embeddings=len(weights["transformer.embeddings.position_embeddings.weight"]),
            type_vocab_size=len(weights["transformer.embeddings.token_type_embeddings.weight"]),
            layer_norm_eps=1e-5,
        )
        # LUAR's backbones are DistilRoBERTa and RoBERTa-base, so any other depth means that layers were lost.
        if width == 768 and config.num_hidden_layers not in (6, 12):
            raise ValueError(f"it has {config.num_hidden_layers} layers, where LUAR has 6 or 12")
        training = {"checkpoint": files.shortened(checkpoint.name)}
        return _assemble(checkpoint, config, weights, _LUAR_TOKENS, training)
