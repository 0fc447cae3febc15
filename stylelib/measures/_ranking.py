"""Where each query's own target stands among all targets (Wang et al., §A.2)."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy import sparse

from stylelib.devices import dot_products, map_batches
from stylelib.encoders import ahead
from stylelib.errors import StylelibError
from stylelib.measures._probe_inputs import by_label, detached

# Scores held at once: few enough to be counted while still in the processor's cache.
_QUERIES, _TARGETS = 512, 2048
_SPARSE_QUERIES = 32


def _unit_rows(vectors: ArrayLike, name: str) -> np.ndarray:
    try:
        matrix = np.asarray(detached(vectors))
        matrix = matrix if matrix.dtype == np.float32 else matrix.astype(np.float64)
    except (TypeError, ValueError):
        raise StylelibError(f"`{name}` is not a matrix of numbers: give a row for each episode.") from None
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise StylelibError(f"`{name}` has shape {matrix.shape}: give a matrix with a row for each episode.")
    if not np.isfinite(matrix).all():
        raise StylelibError(f"`{name}` holds NaN or infinity: check the encoder that made it.")
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))
    rows = np.empty(matrix.shape, np.float32)
    return np.divide(matrix, np.where(lengths > 0, lengths, 1)[:, None], out=rows, casting="same_kind")


def _sparse_unit_rows(vectors: Any, name: str) -> Any:
    matrix = sparse.csr_array(vectors if sparse.issparse(vectors) else _unit_rows(vectors, name), dtype=float)
    if not np.isfinite(matrix.data).all():
        raise StylelibError(f"`{name}` holds NaN or infinity: check the encoder that made it.")
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ matrix


def _reordered(first: pd.Index, second: pd.Index) -> bool:
    return first.is_unique and second.is_unique and set(first) == set(second)


def ranks(queries: ArrayLike, targets: ArrayLike) -> np.ndarray:
    """The rank, from 1, of target `i` by cosine with query `i`. Tied targets share their mean rank.

    The rows may be sparse.
    In two DataFrames, a query's own target is the row with its label, and columns are matched likewise.
    """
    rows: Any = by_label(targets, "targets", queries=queries)
    if isinstance(queries, pd.DataFrame) and isinstance(rows, pd.DataFrame):
        rows = rows[queries.columns] if _reordered(rows.columns, queries.columns) else rows
    targets = rows
    unit_rows = _sparse_unit_rows if sparse.issparse(queries) or sparse.issparse(targets) else _unit_rows
    queries, targets = unit_rows(queries, "queries"), unit_rows(targets, "targets")
    if queries.shape[1] != targets.shape[1] or queries.shape[0] > targets.shape[0]:
        raise StylelibError(
            f"Queries of shape {queries.shape} do not fit targets of shape {targets.shape}: give vectors of "
            "one length, and a target for every query."
        )
    if sparse.issparse(queries):
        return _sparse_ranks(queries, targets)
    # A rank is a count of better targets, so nothing is sorted.
    own = np.einsum("ij,ij->i", queries, targets[: len(queries)], dtype=np.float64)

    def rank(rows: slice) -> np.ndarray:
        blocks = (targets[left : left + _TARGETS] for left in range(0, len(targets), _TARGETS))
        return 0.5 + np.sum([_count(queries[rows], block, own[rows]) for block in blocks], axis=0)

    # NumPy counts on one core, so each core takes its own queries.
    batches = [slice(top, top + _QUERIES) for top in range(0, len(queries), _QUERIES)]
    return np.concatenate([np.empty(0), *map_batches(rank, batches)])


def _sparse_ranks(queries: Any, targets: Any) -> np.ndarray:
    result = np.empty(queries.shape[0])

    def count(top: int) -> None:
        rows = slice(top, top + _SPARSE_QUERIES)
        gaps = targets @ queries[rows].T.toarray(order="C")
        gaps -= gaps[rows].diagonal().copy()
        result[rows] = 0.5 + ahead(gaps).sum(axis=0)

    # SciPy's sparse product uses one core, but lets other threads run.
    with ThreadPoolExecutor(torch.get_num_threads()) as threads:
        list(threads.map(count, range(0, len(result), _SPARSE_QUERIES)))
    return result


def _count(queries: np.ndarray, targets: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For each query, the targets that score above `own`, plus half of those that tie with it."""
    # float32 can round equal scores apart, so float64 decides every score that comes this near.
    margin = 1e-5
    scores = dot_products(torch.from_numpy(queries), torch.from_numpy(targets)).numpy()
    above = scores > (own + margin).astype(np.float32)[:, None]
    near = (scores >= (own - margin).astype(np.float32)[:, None]) ^ above
    counts = above.view(np.uint8).sum(axis=1, dtype=np.uint16).astype(np.float64)
    pairs = np.flatnonzero(near)
    # In pieces, because under a constant encoder every score is near.
    for start in range(0, len(pairs), _QUERIES):
        rows, columns = np.divmod(pairs[start : start + _QUERIES], len(targets))
        gaps = np.einsum("ij,ij->i", queries[rows], targets[columns], dtype=np.float64) - own[rows]
        counts += np.bincount(rows, ahead(gaps), len(queries))
    return counts
