"""The distilled stand-in for STRAP: its name, and what it is made from. Importing this loads no torch."""

import pandas as pd

from stylelib.corpora import reference_pairs

DISTILLED = "flan-t5-small-distilled-from-strap"
DISTILLED_BASE = "google/flan-t5-small"
DISTILLED_PAIRS = "strap-pairs"
_HELD_OUT = 600


def distillation_pairs() -> pd.DataFrame:
    """STRAP's published pairs, shuffled: `text`, `paraphrase`, and whether it is `held out` of training."""
    pairs = reference_pairs({DISTILLED_PAIRS: 10**6})[["text", "paraphrase"]]
    # A sentence that occurs twice could fall on both sides.
    pairs = pairs.drop_duplicates("text", ignore_index=True)
    return pairs.assign(**{"held out": pairs.index < _HELD_OUT})
