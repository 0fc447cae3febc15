"""The rules as they were first written, by which the tally's dependence on its rules is measured."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf

import pandas as pd

from stylelib.claims.claim import ALIKE, Tables, all_claims, within_domains
from stylelib.measures import Estimate, bootstrap_mrr, interval

_ADDED_LATER = ["pseudowords-lite", "tertle-grande-more", "tertle-grande", "paraphrase-hurts", "growing-mrr"]
_ADDED_LATER += ["growing-hurts", "sbert-tags", "sbert-structure", "punctuation", "function-words"]


def first_verdicts(study: Mapping[str, Tables], judged: pd.DataFrame) -> pd.Series:
    """The verdict on each of the first claims, from the five experiments' tables and their `verdicts`.

    A claim then held only if every one of its parts did, and failed if any one did.
    """
    grid = pd.concat([study["masking"]["ranks"], study["tertle"]["ranks"].query("schema != 'unmasked'")])
    grid = grid[grid["train"].isin(study["masking"]["ranks"]["train"])].query("train == test")
    mrr = bootstrap_mrr(grid, "schema", within="test").swaplevel(axis=1)

    def ratios(schema: str, base: str) -> list[Estimate]:
        return [interval(draws) for _, draws in (mrr[schema] / mrr[base]).items()]

    parts = {key: list(found.values()) for key, found in judged["parts"].drop(_ADDED_LATER).items()}
    parts |= {key: list(within_domains(judged["parts"][key]).values()) for key in ("lite", "grande-more")}
    parts["grande"], parts["pseudowords"], parts["tertle"] = ratios("pertle-grande", "unmasked"), [], []
    for level in ("lite", "grande"):
        parts["pseudowords"] += ratios(f"pertle-{level}-pseudowords", f"pertle-{level}")
        parts["tertle"] += ratios(f"tertle-{level}", f"pertle-{level}")
    claims = all_claims()
    claims["tertle"] = replace(claims["tertle"], low=1 - ALIKE, high=1 + ALIKE)
    claims["growing-share"] = replace(claims["growing-share"], low=0, high=inf)
    worst_first = ["does not hold", "inconclusive", "holds"]
    each = {key: map(claims[str(key)].judge, found) for key, found in parts.items()}
    return pd.Series({key: min(own, key=worst_first.index, default="untested") for key, own in each.items()})
