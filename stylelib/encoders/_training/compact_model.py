"""The compact UAR's backbone before training: a narrow MPNet that has only its token vectors from another."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stylelib import cache
from stylelib.devices import load_model
from stylelib.encoders._training.head import RANDOM_STATE
from stylelib.encoders._training.recipes import Settings
from stylelib.models import Checkpoint

HEADS = 4
# Each head starts by favouring one of the nearest tokens: MPNet's buckets for 1 and 2 before, and after.
_NEIGHBOURS, _FAVOUR = [1, 2, 17, 18], 4.0
# The documents' attention to one another depends on their vectors' scale, which starts at this.
_DOCUMENT_SCALE = 0.8


def starting_model(source: Checkpoint, settings: Settings, tokens: int) -> Any:
    """MPNet is the architecture because its attention has a bias for each distance between two tokens."""
    from transformers import MPNetConfig, MPNetModel

    width, depth = settings.width, settings.layers
    table = _token_vectors(source, width)
    config = MPNetConfig(
        vocab_size=2,  # The table follows, and a random one of its size would take longer than the rest.
        hidden_size=width,
        num_hidden_layers=depth,
        num_attention_heads=HEADS,
        intermediate_size=2 * width,
        max_position_embeddings=tokens + 2,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    with RANDOM_STATE, torch.random.fork_rng([]):
        torch.default_generator.manual_seed(settings.seed)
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

    return torch.from_numpy(
        cache.arrays("UAR token vectors", [source.revision, width, Path(__file__)], project)["table"]
    )
