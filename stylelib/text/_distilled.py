"""The distilled stand-in for STRAP: its name, and what it is made from. Importing this loads no torch."""

import pandas as pd

from stylelib import cache, provenance
from stylelib.corpora import reference_pairs
from stylelib.models import Checkpoint, locate, read_json

DISTILLED = "flan-t5-small-distilled-from-strap"
DISTILLED_BASE = "google/flan-t5-small"
DISTILLED_PAIRS = "strap-pairs"
COPY_PENALTY = (3, 3.25)
"""A run's length, and what a token's logit loses for copying such a run. `distilling` chooses them."""
_HELD_OUT = 600


def distillation_pairs() -> pd.DataFrame:
    """STRAP's published pairs, shuffled: `text`, `paraphrase`, and whether it is `held out` of training."""
    pairs = reference_pairs({DISTILLED_PAIRS: 10**6})[["text", "paraphrase"]]
    # A sentence that occurs twice could fall on both sides.
    pairs = pairs.drop_duplicates("text", ignore_index=True)
    return pairs.assign(**{"held out": pairs.index < _HELD_OUT})


def distillation_steps() -> pd.DataFrame:
    """The `loss` and `core-seconds` of each step of the stand-in's training, which runs if need be."""
    return pd.DataFrame(read_json(distilled(), "steps.json"))


def distilled() -> Checkpoint:
    """The stand-in, trained on first use."""
    from stylelib.text._distilling import distil

    pairs = distillation_pairs().query("not `held out`")[["text", "paraphrase"]]
    folder = distil(locate(DISTILLED_BASE), pairs.to_numpy().tolist())
    # Training on a GPU is not bit-for-bit repeatable, so the weights themselves name the revision.
    provenance.models[DISTILLED] = revision = cache.digest(folder / "model.safetensors")
    return Checkpoint(DISTILLED, folder, revision)
