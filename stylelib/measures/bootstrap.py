"""Estimates with 95% intervals from the bootstrap, and paired arithmetic on its draws."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stylelib.corpora.corpus import LEAST_ITEMS
from stylelib.errors import StylelibError, number, unknown

REPLICATES = 2000
_WEIGHTS_AT_ONCE = 2**22  # All replicates of 121,000 queries would take 2 GB.


class Estimate(NamedTuple):
    """A value and its 95% interval. It formats like a number: f"{estimate:.2f}" is "0.41 [0.35, 0.47]"."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        value, low, high = (number(part, spec or ".3f") for part in self)
        if not math.isfinite(self.value):
            return "undefined"
        return f"{value} [{low}, {high}]" if math.isfinite(self.low + self.high) else f"{value} [no interval]"

    def __str__(self) -> str:
        # What pandas writes in `to_latex`. LaTeX does not know the true minus sign.
        return f"{self}".replace("−", "-")

    def side(self, of: float = 0, words: tuple[str, str, str] = ("below", "unclear", "above")) -> str:
        """The first of `words` if the interval is all below `of`, the last if above, else the second."""
        return words[0] if self.high < of else words[2] if self.low > of else words[1]


def interval(draws: pd.Series) -> Estimate:
    """The percentile interval of a series of the observed value and then its replicates."""
    values = draws.to_numpy(float)
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return Estimate(float(values[0]), float(low), float(high))


def intervals(figures: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The labels of the first draws' columns, and a column of estimates for each of `figures`."""
    labels = next(iter(figures.values())).columns
    columns = {
        name: [interval(draws[label]) if label in draws else None for label in labels]
        for name, draws in figures.items()
    }
    return labels.to_frame(index=False).assign(**columns)


def _as_list(columns: str | list[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else columns


def _weights(size: int, seed: int) -> Iterator[np.ndarray]:
    """Each item's weight in the observed mean (row 0) and in each replicate, some rows at a time."""
    yield np.full((1, size), 1 / size)
    rng, rows = np.random.default_rng(seed), max(1, _WEIGHTS_AT_ONCE // size)
    for done in range(0, REPLICATES, rows):
        yield rng.multinomial(size, np.full(size, 1 / size), min(rows, REPLICATES - done)) / size


@lru_cache(maxsize=8)
def _drawn(size: int, seed: int) -> list[np.ndarray]:
    return list(_weights(size, seed))


def _means(tables: list[np.ndarray]) -> list[np.ndarray]:
    """Each table's column means, observed and in each replicate of its rows."""
    size = len(tables[0])
    # A chapter asks for the same weights many times, so all but the largest are remembered.
    blocks = _weights(size, 0) if size * REPLICATES > _WEIGHTS_AT_ONCE else _drawn(size, 0)
    parts = [[weights @ table for table in tables] for weights in blocks]
    return [np.vstack(own) for own in zip(*parts, strict=True)]


def bootstrap_mean(
    table: pd.DataFrame, value: str, by: str | list[str], *, over: str, within: str | list[str] | None = None
) -> pd.DataFrame:
    """Draws of the mean of `value`, with a column for each group of `by`, for `interval` to summarise.

    The items of `over` are resampled, and so are seeds if there is a `seed` column. All groups get the same
    resample, so the difference or ratio of two columns is paired. A group that lacks some of the items is
    resampled by itself. With under 10 items the replicates are NaN, and there is no interval. Each group of
    `within`, such as a domain, has items of its own.
    """
    if within:
        groups = table.groupby(within, sort=False)
        found = {key: bootstrap_mean(rows, value, by, over=over) for key, rows in groups}
        return pd.concat(found, axis=1, names=_as_list(within))
    table = table if "seed" in table else table.assign(seed=0)
    if absent := {value, over, *_as_list(by)} - set(table.columns):
        raise unknown("column", min(absent), table.columns)
    if table.duplicated(list({over, "seed", *_as_list(by)})).any():
        raise StylelibError(
            f"A group of {by!r} has two rows for one {over}: add the columns that tell them apart, such as "
            "the run or the domain, to `by` or `within`."
        )
    items, seeds = table[over].unique(), table["seed"].unique()
    parts, draws = list(table.groupby(by, sort=False)), {}
    grids = [rows.pivot(index=over, columns="seed", values=value) for _, rows in parts]
    means = _means([grid.reindex(items).to_numpy(float) for grid in grids])
    for (group, rows), grid, by_seed in zip(parts, grids, means, strict=True):
        # A group may lack some of the seeds: an untrained encoder has one, and a sweep's runs can differ.
        places = pd.Index(seeds).get_indexer(grid.columns).argsort().argsort()
        # The seeds' weights do not depend on the items, so a model is redrawn alike on every test set.
        draws[group] = (by_seed * np.vstack(_drawn(len(places), 1))[:, places]).sum(1)
        if len(grid) < len(items):
            draws[group] = bootstrap_mean(rows, value, by, over=over).iloc[:, 0]
    result = pd.DataFrame(draws).rename_axis(columns=_as_list(by))
    if len(items) < LEAST_ITEMS:
        result.iloc[1:] = np.nan
    return result


def bootstrap_columns(table: pd.DataFrame) -> pd.DataFrame:
    """`bootstrap_mean` for a row an item and a column a group, and far quicker for hundreds of groups."""
    return pd.DataFrame(_means([table.to_numpy(float)])[0], columns=table.columns)


def bootstrap_mrr(
    table: pd.DataFrame, by: str | list[str], *, within: str | list[str] | None = None
) -> pd.DataFrame:
    """`bootstrap_mean` of the reciprocal ranks of the queries."""
    scores = table.assign(reciprocal=1 / table["rank"])
    return bootstrap_mean(scores, "reciprocal", by, over="query", within=within)


def bootstrap_authors(
    table: pd.DataFrame, value: str, by: str | list[str], *, within: str | list[str] | None = None
) -> pd.DataFrame:
    """`bootstrap_mean` over each `author`'s own mean of `value`, so that one with many rows counts once."""
    means = table.groupby([*_as_list(within or []), *_as_list(by), "author"], sort=False)[value].mean()
    return bootstrap_mean(means.reset_index(), value, by, over="author", within=within)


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
    known = pd.MultiIndex.from_frame(labels).to_flat_index()
    places = known.get_indexer(pd.MultiIndex.from_frame(labels.assign(**reference)).to_flat_index())
    if (places < 0).all():
        raise StylelibError(f"No column of the draws has {reference}: name a reference that was measured.")
    others = (places >= 0) & (places != range(len(places)))
    return draws.loc[:, others], draws.to_numpy()[:, places[others]]
