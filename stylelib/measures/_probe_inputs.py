"""Checks on what the measures take: tables of numbers, labels, and a way to cut them into folds."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from stylelib.errors import POSITION, StylelibError

Split = tuple[np.ndarray, np.ndarray]


def detached(values: Any) -> Any:
    """A tensor, or a list of them, as NumPy can read it, whatever its gradient, device and precision."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return list(map(detached, values))
    return values.detach().cpu().double().numpy() if hasattr(type(values), "detach") else values


def as_numbers(values: Any, name: str) -> np.ndarray:
    """`values` as float64, in any shape."""
    try:
        return np.asarray(detached(values), dtype=np.float64)
    except (TypeError, ValueError):
        raise StylelibError(
            f"`{name}` is not a table of numbers: give rows of equal length, with no text columns."
        ) from None


def as_matrix(values: Any, name: str) -> np.ndarray:
    """`values` as finite float64 rows."""
    matrix = as_numbers(values, name)
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise StylelibError(
            f"`{name}` has shape {matrix.shape}: give a table with rows and at least one column."
        )
    if (bad := np.flatnonzero(~np.isfinite(matrix).all(axis=1))).size:
        raise StylelibError(f"Row {bad[0]} of `{name}` holds NaN or infinity: drop that row or fill it in.")
    return matrix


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
    known = set(have)
    absent = [label for label in wanted if label not in known]
    if not absent and have.is_unique and wanted.is_unique:
        first = have.get_indexer(wanted)
        return values.iloc[np.append(first, np.setdiff1d(np.arange(len(have)), first))]
    # Row numbers are no labels: pandas' own from 0, or those of two separate parts of one table.
    numbered = any(index.equals(pd.RangeIndex(len(index))) for index in (have, wanted))
    if numbered or (len(absent) == len(wanted) and have.dtype.kind == wanted.dtype.kind == "i"):
        return values
    cause = f"{absent[0]!r} is only in `{other}`" if absent else "some are repeated"
    raise StylelibError(
        f"The rows of `{name}` and `{other}` cannot be matched by their labels ({cause}): give both the same "
        "labels, or pass .to_numpy() to match them by position."
    )


def check_rows(**tables: Any) -> None:
    """Refuse tables that cannot belong together row by row."""
    rows = {name: np.shape(table)[0] for name, table in tables.items()}
    if len(set(rows.values())) > 1:
        sizes = ", ".join(f"`{name}` has {count}" for name, count in rows.items())
        raise StylelibError(f"The numbers of rows differ ({sizes}): give the same rows, in the same order.")


def splits(folds: Any, embeddings: np.ndarray, seed: int, labels: np.ndarray | None = None) -> list[Split]:
    """Training and test rows of each fold. `folds` is a number of shuffled folds, or a splitter."""
    from sklearn.model_selection import KFold  # Pages that only read tables do without it.

    if isinstance(folds, Integral) and int(folds) >= 2:
        if len(embeddings) < int(folds):
            raise StylelibError(
                f"{len(embeddings)} authors are too few for {folds} folds: add authors or lower `folds`."
            )
        folds = KFold(folds, shuffle=True, random_state=seed)
    if isinstance(folds, str | bytes) or not hasattr(folds, "split"):
        raise StylelibError(f"`folds` is {folds!r}: give a whole number from 2, or a scikit-learn splitter.")
    try:
        result = [(np.asarray(train), np.asarray(test)) for train, test in folds.split(embeddings, labels)]
    except (TypeError, ValueError) as error:
        raise StylelibError(
            f"{type(folds).__name__} cannot split {len(embeddings)} authors ({str(error).rstrip('.')}): "
            "give a number of folds, or a splitter that suits them."
        ) from None
    if not result or not all(train.size and test.size for train, test in result):
        raise StylelibError(
            "`folds` leaves no training or no test authors: give a splitter that leaves both."
        )
    return result
