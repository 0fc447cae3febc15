"""The search for an author's other texts: ranks and their scores (Wang et al., §A.2)."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils import gen_even_slices
from threadpoolctl import ThreadpoolController

from stylelib.encoders import load_encoder
from stylelib.encoders.encoder import ahead
from stylelib.errors import StylelibError
from stylelib.measures.arguments import as_matrix, as_vectors, by_label

# Rows at once: enough for a quick product, and few enough to count its scores in the processor's cache.
_BLOCK, _SPARSE_BLOCK = 1024, 32
# float32 can round equal scores apart, so float64 decides every score that comes this near.
_MARGIN = 1e-5
_BLAS = ThreadpoolController().select(user_api="blas")


def ranks(queries: ArrayLike, targets: ArrayLike) -> np.ndarray:
    """The rank, from 1, of target `i` by cosine with query `i`. Tied targets share their mean rank.

    The rows may be sparse.
    In two DataFrames, a query's own target is the row with its label, and columns are matched likewise.
    """
    rows: Any = by_label(targets, "targets", queries=queries)
    if isinstance(queries, pd.DataFrame) and isinstance(rows, pd.DataFrame):
        rows = by_label(rows.T, "targets.T", **{"queries.T": queries.T}).T
    left, right = as_vectors(queries, "queries"), as_vectors(rows, "targets")
    if left.shape[1] != right.shape[1] or left.shape[0] > right.shape[0]:
        raise StylelibError(
            f"Queries of shape {left.shape} do not fit targets of shape {right.shape}: give vectors of "
            "one length, and a target for every query."
        )
    if not (size := left.shape[0]):
        return np.empty(0)
    if sparse.issparse(left) or sparse.issparse(right):
        left, right = (normalize(sparse.csr_array(side, dtype=float)) for side in (left, right))
        return _in_blocks(partial(_sparse_ranks, left, right), size, _SPARSE_BLOCK)
    return _in_blocks(partial(_dense_ranks, _unit_rows(left), _unit_rows(right)), size, _BLOCK)


def _in_blocks(work: Callable[[slice], np.ndarray], rows: int, most: int) -> np.ndarray:
    """`work` of equal blocks of at most `most` rows, each on one of the cores that BLAS may use."""
    cores = min((pool["num_threads"] for pool in _BLAS.info()), default=1)
    blocks = gen_even_slices(rows, cores * (1 + rows // (cores * most)))
    with _BLAS.limit(limits=1):
        return np.concatenate(Parallel(cores, require="sharedmem")(map(delayed(work), blocks)))


def _unit_rows(matrix: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))
    return np.divide(matrix, np.where(lengths > 0, lengths, 1)[:, None], out=np.empty(matrix.shape, "f4"))


def _dense_ranks(queries: np.ndarray, targets: np.ndarray, rows: slice) -> np.ndarray:
    """A rank is a count of better targets, so nothing is sorted. Nearly all the time is the product's."""
    batch, own = queries[rows], np.einsum("ij,ij->i", queries[rows], targets[rows], dtype=np.float64)
    low, high = ((own + margin).astype(np.float32)[:, None] for margin in (-_MARGIN, _MARGIN))
    result = np.full(len(batch), 0.5)
    for first in range(0, len(targets), _BLOCK):
        block = targets[first : first + _BLOCK]
        scores = batch @ block.T
        above = scores > high
        result += above.view(np.uint8).sum(axis=1, dtype=np.uint16)
        near = np.flatnonzero((scores >= low) ^ above)
        # In pieces, because under a constant encoder every score is near.
        for start in range(0, len(near), _BLOCK):
            row, column = np.divmod(near[start : start + _BLOCK], len(block))
            gaps = np.einsum("ij,ij->i", batch[row], block[column], dtype=np.float64) - own[row]
            result += np.bincount(row, ahead(gaps), len(batch))
    return result


def _sparse_ranks(queries: Any, targets: Any, rows: slice) -> np.ndarray:
    scores = targets @ queries[rows].T.toarray(order="C")
    return 0.5 + ahead(scores - scores[rows].diagonal()).sum(axis=0)


def distance_ranks(distances: np.ndarray, owners: np.ndarray | None = None) -> np.ndarray:
    """`ranks` for any metric. Query `i` looks for target `i`, or for target `owners[i]`."""
    distances, rows = as_matrix(distances, "distances"), np.arange(len(distances))
    own = distances[rows, rows if owners is None else owners]
    return 0.5 + ahead(own[:, None] - distances).sum(axis=1)


def search(encoder: Any, queries: Iterable[Sequence[str]], targets: Iterable[Sequence[str]]) -> pd.DataFrame:
    """The `rank` of its own target for each `query`. `encoder` is one, or whatever `load_encoder` takes."""
    encoder, targets = load_encoder(encoder), by_label(targets, "targets", queries=queries)
    if encoder.by_cosine:
        return rank_table(*encoder.encode_both(queries, targets))
    found = distance_ranks(encoder.distances(queries, targets))
    return pd.DataFrame({"query": np.arange(len(found)), "rank": found})


def rank_table(queries: ArrayLike, targets: ArrayLike) -> pd.DataFrame:
    """`ranks` as tidy rows of `query` and `rank`."""
    found = ranks(queries, targets)
    return pd.DataFrame({"query": np.arange(len(found)), "rank": found})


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
