"""The search for an author's other texts, and its scores (Wang et al., §A.2)."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stylelib.encoders import load_encoder
from stylelib.measures._probe_inputs import by_label
from stylelib.measures._verification import distance_ranks


def search(encoder: Any, queries: Iterable[Sequence[str]], targets: Iterable[Sequence[str]]) -> pd.DataFrame:
    """The `rank` of its own target for each `query`. `encoder` is one, or whatever `load_encoder` takes."""
    encoder, targets = load_encoder(encoder), by_label(targets, "targets", queries=queries)
    if encoder.by_cosine:
        return rank_table(*encoder.encode_both(queries, targets))
    found = distance_ranks(encoder.distances(queries, targets))
    return pd.DataFrame({"query": np.arange(len(found)), "rank": found})


def rank_table(queries: ArrayLike, targets: ArrayLike, **labels: object) -> pd.DataFrame:
    """`ranks` as tidy rows: a column for each of `labels`, then `query` and `rank`."""
    from stylelib.measures._ranking import ranks  # It loads torch, which reading ranks does without.

    found = ranks(queries, targets)
    return pd.DataFrame({**labels, "query": np.arange(len(found)), "rank": found})


def retrieval(table: pd.DataFrame, by: list[str], ks: Iterable[int] = ()) -> pd.DataFrame:
    """MRR and recall at each of `ks` for each group of a table of ranks."""
    scores = {"MRR": 1 / table["rank"]} | {f"R@{k}": table["rank"] <= k for k in ks}
    return table[by].assign(**scores).groupby(by, sort=False).mean()


def chance_mrr(targets: int) -> float:
    """The MRR of ranking `targets` targets at random."""
    return float(np.mean(1 / np.arange(1, targets + 1)))


def score_format(ranks: pd.DataFrame) -> str:
    """The format of an MRR. With thousands of queries, two decimals would hide its whole interval."""
    return ".3f" if ranks["query"].nunique() > 2000 else ".2f"
