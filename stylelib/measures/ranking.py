"""The search for an author's other texts: ranks and their scores (Wang et al., §A.2)."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from stylelib.encoders import ahead, load_encoder
from stylelib.errors import StylelibError
from stylelib.measures.arguments import as_labels, as_numbers, as_vectors, by_label

# Rows at once: enough for a quick product, and few enough to count its scores in the processor's cache.
_BLOCK, _SPARSE_BLOCK = 1024, 32
# float32 can round equal scores apart, so float64 decides every score that comes this near.
_MARGIN = 1e-5


def ranks(queries: ArrayLike, targets: ArrayLike) -> np.ndarray:
    """The rank, from 1, of target `i` by cosine with query `i`. Tied targets share their mean rank.

    The rows may be sparse.
    In two DataFrames, a query's own target is the row with its label, and columns are matched likewise.
    """
    rows: Any = by_label(targets, "targets", queries=queries)
    if isinstance(queries, pd.DataFrame) and isinstance(rows, pd.DataFrame):
        reordered = rows.columns.is_unique and Counter(rows.columns) == Counter(queries.columns)
        rows = rows[queries.columns] if reordered else rows
    left, right = as_vectors(queries, "queries"), as_vectors(rows, "targets")
    if left.shape[1] != right.shape[1] or left.shape[0] > right.shape[0]:
        raise StylelibError(
            f"Queries of shape {left.shape} do not fit targets of shape {right.shape}: give vectors of "
            "one length, and a target for every query."
        )
    if sparse.issparse(left) or sparse.issparse(right):
        return _sparse_ranks(_sparse_unit_rows(left), _sparse_unit_rows(right))
    return _dense_ranks(_unit_rows(left), _unit_rows(right))


def _in_blocks(work: Callable[[slice], object], rows: int, most: int) -> None:
    """Do `work` on equal blocks of at most `most` rows, each on one core."""
    import torch  # Pages that only read ranks do without it.

    cores = torch.get_num_threads()
    size = math.ceil(rows / (cores * math.ceil(rows / (cores * most)))) if rows else 1
    try:
        with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as threads:
            list(threads.map(work, (slice(top, min(top + size, rows)) for top in range(0, rows, size))))
    finally:
        torch.set_num_threads(cores)


def _unit_rows(matrix: np.ndarray) -> np.ndarray:
    result = np.empty(matrix.shape, np.float32)

    def divide(rows: slice) -> None:
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix[rows], matrix[rows], dtype=np.float64))
        np.divide(matrix[rows], np.where(lengths > 0, lengths, 1)[:, None], out=result[rows])

    _in_blocks(divide, len(matrix), _BLOCK)
    return result


def _dense_ranks(queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A rank is a count of better targets, so nothing is sorted. Nearly all the time is the product's."""
    import torch

    from stylelib.devices import dot_products

    result = np.full(len(queries), 0.5)

    def count(rows: slice) -> None:
        batch, own = queries[rows], np.einsum("ij,ij->i", queries[rows], targets[rows], dtype=np.float64)
        low, high = ((own + margin).astype(np.float32)[:, None] for margin in (-_MARGIN, _MARGIN))
        for first in range(0, len(targets), _BLOCK):
            block = targets[first : first + _BLOCK]
            scores = dot_products(torch.from_numpy(batch), torch.from_numpy(block)).numpy()
            above = scores > high
            result[rows] += above.view(np.uint8).sum(axis=1, dtype=np.uint16)
            near = np.flatnonzero((scores >= low) ^ above)
            # In pieces, because under a constant encoder every score is near.
            for start in range(0, len(near), _BLOCK):
                row, column = np.divmod(near[start : start + _BLOCK], len(block))
                gaps = np.einsum("ij,ij->i", batch[row], block[column], dtype=np.float64) - own[row]
                result[rows] += np.bincount(row, ahead(gaps), len(batch))

    _in_blocks(count, len(queries), _BLOCK)
    return result


def _sparse_unit_rows(vectors: Any) -> Any:
    matrix = sparse.csr_array(vectors if sparse.issparse(vectors) else _unit_rows(vectors), dtype=float)
    lengths = np.sqrt((matrix * matrix).sum(axis=1))
    return sparse.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ matrix


def _sparse_ranks(queries: Any, targets: Any) -> np.ndarray:
    result = np.empty(queries.shape[0])

    def count(rows: slice) -> None:
        gaps = targets @ queries[rows].T.toarray(order="C")
        gaps -= gaps[rows].diagonal().copy()
        result[rows] = 0.5 + ahead(gaps).sum(axis=0)

    _in_blocks(count, len(result), _SPARSE_BLOCK)
    return result


def as_distances(values: Any, owners: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
    """A row for each query, and the column of each row's own target. Another may be infinitely far."""
    if isinstance(values, pd.DataFrame) and owners is None:
        values = by_label(values.T, "distances.columns", distances=values).T
    matrix = as_numbers(values, "distances")
    own = np.arange(len(matrix)) if owners is None else as_labels(owners, "owners")
    if matrix.ndim != 2 or len(own) != len(matrix) or not np.isin(own, range(matrix.shape[1])).all():
        raise StylelibError(f"`distances` has shape {matrix.shape}: give each query a row and a target.")
    if (bad := np.flatnonzero(np.isnan(matrix).any(1) | np.isinf(matrix[range(len(own)), own]))).size:
        raise StylelibError(f"Row {bad[0]} of `distances` holds NaN or infinity: check that query's vector.")
    return matrix, own


def distance_ranks(distances: np.ndarray, owners: ArrayLike | None = None) -> np.ndarray:
    """`ranks` for any metric. Query `i` looks for target `i`, or for target `owners[i]`."""
    distances, own = as_distances(distances, owners)
    return 0.5 + ahead(np.take_along_axis(distances, own[:, None], 1) - distances).sum(axis=1)


def search(encoder: Any, queries: Iterable[Sequence[str]], targets: Iterable[Sequence[str]]) -> pd.DataFrame:
    """The `rank` of its own target for each `query`. `encoder` is one, or whatever `load_encoder` takes."""
    encoder, targets = load_encoder(encoder), by_label(targets, "targets", queries=queries)
    if encoder.by_cosine:
        return rank_table(*encoder.encode_both(queries, targets))
    found = distance_ranks(encoder.distances(queries, targets))
    return pd.DataFrame({"query": np.arange(len(found)), "rank": found})


def rank_table(queries: ArrayLike, targets: ArrayLike, **labels: object) -> pd.DataFrame:
    """`ranks` as tidy rows: a column for each of `labels`, then `query` and `rank`."""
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
