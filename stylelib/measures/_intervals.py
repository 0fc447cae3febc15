"""Estimates with 95% intervals from the bootstrap."""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from stylelib.corpora import LEAST_ITEMS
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

    def side(self, of: float = 0, words: tuple[str, str, str] = ("below", "unclear", "above")) -> str:
        """The first of `words` if the interval is all below `of`, the last if above, else the second."""
        return words[0] if self.high < of else words[2] if self.low > of else words[1]


def interval(draws: pd.Series) -> Estimate:
    """The percentile interval of a series of the observed value and then its replicates."""
    values = draws.to_numpy(float)
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return Estimate(float(values[0]), float(low), float(high))


def _as_list(columns: str | list[str]) -> list[str]:
    return [columns] if isinstance(columns, str) else columns


def _weights(size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each item's weight in the observed mean (row 0) and in each replicate, some rows at a time."""
    yield np.full((1, size), 1 / size)
    rows = max(1, _WEIGHTS_AT_ONCE // size)
    for done in range(0, REPLICATES, rows):
        yield rng.multinomial(size, np.full(size, 1 / size), min(rows, REPLICATES - done)) / size


@lru_cache(maxsize=8)
def _drawn(size: int, seed: int) -> list[np.ndarray]:
    return list(_weights(size, np.random.default_rng(seed)))


def _item_weights(size: int) -> Iterable[np.ndarray]:
    """A chapter asks for the same weights many times, so all but the largest are remembered."""
    return (
        _weights(size, np.random.default_rng(0)) if size * REPLICATES > _WEIGHTS_AT_ONCE else _drawn(size, 0)
    )


def bootstrap_mean(
    table: pd.DataFrame, value: str, by: str | list[str], *, over: str, within: str | list[str] | None = None
) -> pd.DataFrame:
    """Draws of the mean of `value`, with a column for each group of `by`, for `interval` to summarise.

    The items of `over` are resampled, and so are seeds if there is a `seed` column. All groups get the same
    resample, so the difference or ratio of two columns is paired. A group that lacks some of the items is
    resampled by itself. With under 10 items the replicates are NaN, and there is no interval. Each group of
    `within`, such as a domain, has items of its own.
    """
    if strays := {value, over, *_as_list(by), *_as_list(within or [])} - set(table):
        raise unknown("column", min(strays), map(str, table))
    if within:
        groups = table.groupby(within, sort=False)
        found = {key: bootstrap_mean(rows, value, by, over=over) for key, rows in groups}
        return pd.concat(found, axis=1, names=_as_list(within))
    table = table if "seed" in table else table.assign(seed=0)
    if table.duplicated(list({over, "seed", *_as_list(by)})).any():
        raise StylelibError(
            f"A group of {by!r} has two rows for one {over}: add the columns that tell them apart, such as "
            "the run or the domain, to `by` or `within`."
        )
    items, seeds = table[over].unique(), table["seed"].unique()
    grids = {
        group: rows.pivot(index=over, columns="seed", values=value).reindex(items)
        for group, rows in table.groupby(by, sort=False)
    }
    blocks = [
        [weights @ grid.to_numpy(float) for grid in grids.values()] for weights in _item_weights(len(items))
    ]
    draws = {}
    for (group, grid), parts in zip(grids.items(), zip(*blocks, strict=True), strict=True):
        # A group may lack some of the seeds: an untrained encoder has one, and a sweep's runs can differ.
        places = pd.Index(seeds).get_indexer(grid.columns).argsort().argsort()
        # The seeds' weights do not depend on the items, so a model is redrawn alike on every test set.
        draws[group] = (np.vstack(parts) * np.vstack(_drawn(len(places), 1))[:, places]).sum(1)
    for group, rows in table.groupby(by, sort=False):
        if rows[over].nunique() < len(items):
            draws[group] = bootstrap_mean(rows, value, by, over=over).iloc[:, 0]
    result = pd.DataFrame(draws).rename_axis(columns=_as_list(by))
    if len(items) < LEAST_ITEMS:
        result.iloc[1:] = np.nan
    return result


def bootstrap_columns(table: pd.DataFrame) -> pd.DataFrame:
    """`bootstrap_mean` for a row an item and a column a group, and far quicker for hundreds of groups."""
    blocks = [weights @ table.to_numpy(float) for weights in _item_weights(len(table))]
    return pd.DataFrame(np.vstack(blocks), columns=table.columns)


def bootstrap_mrr(
    table: pd.DataFrame, by: str | list[str], *, within: str | list[str] | None = None
) -> pd.DataFrame:
    """`bootstrap_mean` of the reciprocal ranks of the queries."""
    scores = table.assign(reciprocal=1 / table["rank"])
    return bootstrap_mean(scores, "reciprocal", by, over="query", within=within)
