"""Checks on what the measures take: tables of numbers and labels, matched row by row."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from stylelib.errors import POSITION, StylelibError


def as_numbers(values: Any, name: str) -> np.ndarray:
    """`values` as float64, in any shape. A tensor may have any gradient, device and precision."""
    if hasattr(type(values), "detach"):
        values = values.detach().cpu().double().numpy()
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, RuntimeError):
        raise StylelibError(f"`{name}` is not a table of numbers: give one array, with no text.") from None


def as_vectors(values: Any, name: str) -> Any:
    """`values` as finite rows. Sparse ones and those in float32 stay so, since they may be large."""
    if sparse.issparse(values):
        matrix = sparse.csr_array(values)
    else:
        single = isinstance(values, np.ndarray) and values.dtype == np.float32
        matrix = np.asarray(values) if single else as_numbers(values, name)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise StylelibError(f"`{name}` has shape {matrix.shape}: give a table of rows and columns.")
    finite = np.isfinite(matrix.sum(axis=1)) if sparse.issparse(matrix) else np.isfinite(matrix).all(axis=1)
    if (bad := np.flatnonzero(~finite)).size:
        raise StylelibError(f"Row {bad[0]} of `{name}` holds NaN or infinity: drop that row or fill it in.")
    return matrix


def as_matrix(values: Any, name: str) -> np.ndarray:
    """`values` as finite float64 rows."""
    return as_vectors(as_numbers(values, name), name)


def as_labels(values: Any, name: str, *, nulls: bool = False) -> np.ndarray:
    """`values` as an array of one label a row."""
    if not pd.api.types.is_list_like(values, allow_sets=False) or getattr(values, "ndim", 1) != 1:
        raise StylelibError(f"`{name}` is not a list of labels: give one label for each row.")
    labels = pd.Series(values).to_numpy()
    if not nulls and (missing := np.flatnonzero(pd.isna(labels))).size:
        raise StylelibError(f"Item {missing[0]} of `{name}` is missing: drop that row or fill it in.")
    return labels


def by_label(values: Any, name: str, **like: Any) -> Any:
    """`values` with the rows of the one table `like` first and in its order, if both are pandas objects."""
    [(other, reference)] = like.items()
    if not all(isinstance(table, pd.Series | pd.DataFrame) for table in (values, reference)):
        return values
    have, wanted = values.index, reference.index
    renumbered = any(index.name == POSITION and index.is_monotonic_increasing for index in (have, wanted))
    if have[: len(wanted)].equals(wanted) or (renumbered and have.name != wanted.name):
        return values
    shared = wanted.to_flat_index().isin(have.to_flat_index())
    if shared.all() and have.is_unique and wanted.is_unique:
        return values.loc[wanted.append(have.difference(wanted, sort=False))]
    # Row numbers are no labels: pandas' own from 0, or those of two separate parts of one table.
    numbered = any(index.equals(pd.RangeIndex(len(index))) for index in (have, wanted))
    if numbered or (not shared.any() and have.dtype.kind == wanted.dtype.kind == "i"):
        return values
    raise StylelibError(
        f"The row labels of `{name}` and `{other}` differ or repeat: give both the same labels, once each, "
        "or pass .to_numpy() to match the rows by position."
    )


def check_rows(**tables: Any) -> None:
    """Refuse tables that cannot belong together row by row."""
    rows = {name: np.shape(table)[0] for name, table in tables.items()}
    if len(set(rows.values())) > 1:
        sizes = ", ".join(f"`{name}` has {count}" for name, count in rows.items())
        raise StylelibError(f"The numbers of rows differ ({sizes}): give the same rows, in the same order.")
