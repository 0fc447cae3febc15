"""The public LUAR checkpoints as our UAR, without the code that comes with them."""

import re
from typing import Any

import torch
from safetensors.torch import load_file

from stylelib.devices import loading
from stylelib.encoders._uar import UAR, assemble
from stylelib.errors import StylelibError
from stylelib.models import Checkpoint, explained, read_json, require_whole

_TOKENS = 32  # What LUAR read of each document in training.
_HEAD_WIDTH = 64  # In every RoBERTa. The weights do not show it.
# The pooler is never used, and older versions of transformers saved two buffers of indexes.
_UNUSED = re.compile(r"transformer\.(pooler\.|embeddings\.(position|token_type)_ids$)")


def is_luar(checkpoint: Checkpoint) -> bool:
    with explained(checkpoint.name):
        return read_json(checkpoint).get("model_type") == "LUAR"


def load_luar(checkpoint: Checkpoint) -> UAR:
    settings = read_json(checkpoint)
    if settings.get("use_memory_efficient_attention"):
        raise StylelibError(
            f"The model {checkpoint.name!r} sets use_memory_efficient_attention, under which LUAR pools an "
            "episode by another function than UAR's: use a checkpoint without it, such as LUAR-MUD."
        )
    require_whole(checkpoint.name, checkpoint.folder)
    with loading(checkpoint):
        if (file := checkpoint.folder / "model.safetensors").exists():
            stored = load_file(file)
        else:
            stored = torch.load(
                checkpoint.folder / "pytorch_model.bin", map_location="cpu", weights_only=True
            )
        weights = {name: value for name, value in stored.items() if not _UNUSED.match(name)}
        config = _backbone_config(weights, settings)
        return assemble(checkpoint, config, weights, _TOKENS, {"checkpoint": checkpoint.name})


def _backbone_config(weights: dict[str, torch.Tensor], settings: dict[str, Any]) -> Any:
    """LUAR's config.json says nothing of its RoBERTa, so the sizes come from the weights."""
    from transformers import RobertaConfig

    def shape(name: str) -> torch.Size:
        if name not in weights:
            raise ValueError(f"it lacks LUAR's weight {name}")
        return weights[name].shape

    vocabulary, width = shape("transformer.embeddings.word_embeddings.weight")
    found = (re.match(r"transformer\.encoder\.layer\.(\d+)\.", name) for name in weights)
    inner = shape("transformer.encoder.layer.0.intermediate.dense.weight")[0]
    layers = 1 + max(int(match[1]) for match in found if match)
    # LUAR's backbones are DistilRoBERTa and RoBERTa-base. Any other depth means that layers were lost.
    if width == 768 and layers not in (6, 12):
        raise ValueError(f"it has {layers} layers, where LUAR has 6 or 12")
    if (outputs := shape("linear.weight")[0]) != settings.get("embedding_size", outputs):
        raise ValueError(f"its weights give {outputs} dimensions, unlike its embedding_size")
    if width % _HEAD_WIDTH and "num_attention_heads" not in settings:
        raise ValueError(f"no RoBERTa is {width} wide, and its config.json gives no num_attention_heads")
    return RobertaConfig(
        vocab_size=vocabulary,
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=settings.get("num_attention_heads", width // _HEAD_WIDTH),
        intermediate_size=inner,
        max_position_embeddings=shape("transformer.embeddings.position_embeddings.weight")[0],
        type_vocab_size=shape("transformer.embeddings.token_type_embeddings.weight")[0],
        layer_norm_eps=1e-5,
    )
