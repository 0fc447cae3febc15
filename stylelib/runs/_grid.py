"""An experiment's grid: one trial for every combination of its conditions."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any

import pandas as pd

from stylelib.errors import StylelibError
from stylelib.runs._cluster import spread


def grid(trial: Callable[..., Any], /, scheduler: str = "", **axes: Iterable[Any]) -> Any:
    """The tables of `trial` for every combination of the `axes`, stacked, with a column for each axis.

    `trial` takes a value of each axis, by name. The column holds that value, or its key if the axis is a
    mapping, or its `name` if it has one, as a domain does. A trial that returns several tables gives as many,
    and one that returns None is left out.
    """
    points = list(product(*map(_labelled, axes.values())))
    if not points:
        raise StylelibError(f"The grid is empty: give each of {', '.join(axes)} at least one value.")
    jobs = [tuple(value for _, value in point) for point in points]
    names = list(axes)
    results = spread(lambda *values: trial(**dict(zip(names, values, strict=True))), jobs, scheduler)

    def stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
        keys = [tuple(label for label, _ in point) for point in points]
        found = {key: table for key, table in zip(keys, tables, strict=True) if table is not None}
        return pd.concat(found, names=names).reset_index(names).reset_index(drop=True)

    return tuple(map(stack, zip(*results, strict=True))) if isinstance(results[0], tuple) else stack(results)


def _labelled(axis: Iterable[Any]) -> list[tuple[Any, Any]]:
    if isinstance(axis, Mapping):
        return list(axis.items())
    return [(getattr(value, "name", value), value) for value in axis]
