"""Arithmetic on a bootstrap's draws. Columns are matched by their labels, so every result is paired."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from stylelib.errors import StylelibError, unknown
from stylelib.measures._intervals import interval


def share_of(draws: pd.DataFrame, **reference: Any) -> pd.DataFrame:
    """The other columns as shares of their reference, as in `share_of(mrr, schema="unmasked")`."""
    others, base = _beside(draws, reference)
    return others / base


def change_from(draws: pd.DataFrame, **reference: Any) -> pd.DataFrame:
    """The other columns less their reference, as in `change_from(mrr, version="Orig")`."""
    others, base = _beside(draws, reference)
    return others - base


def _beside(draws: pd.DataFrame, reference: Mapping[str, Any]) -> tuple[pd.DataFrame, Any]:
    labels = draws.columns.to_frame(index=False)
    if stray := reference.keys() - set(labels):
        raise unknown("label of the draws", min(stray), map(str, labels))
    places = pd.MultiIndex.from_frame(labels).get_indexer(
        pd.MultiIndex.from_frame(labels.assign(**reference))
    )
    if (places < 0).all():
        raise StylelibError(f"No column of the draws has {reference}: name a reference that was measured.")
    others = (places >= 0) & (places != range(len(places)))
    return draws.loc[:, others], draws.to_numpy()[:, places[others]]


def intervals(figures: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The labels of the first draws' columns, and a column of estimates for each of `figures`."""
    labels = next(iter(figures.values())).columns
    columns = {
        name: [interval(draws[label]) if label in draws else None for label in labels]
        for name, draws in figures.items()
    }
    return labels.to_frame(index=False).assign(**columns)
