"""Scores from a matrix of distances, for encoders and baselines alike: retrieval, verification and STEL."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stylelib.encoders import ahead
from stylelib.errors import StylelibError
from stylelib.measures._discrimination import _resamples, equal_error_rates
from stylelib.measures._probe_inputs import as_labels, as_matrix, as_numbers, by_label, check_rows

_PAIRS = 20_000  # Of each kind, at most.
# Texts that an encoder cannot tell apart may still differ by float32's rounding.
_TIE = 1e-6


def _as_distances(values: Any) -> np.ndarray:
    """A row for each query, with its own target on the diagonal. Another may be infinitely far."""
    if isinstance(values, pd.DataFrame):
        values = by_label(values.T, "distances.columns", distances=values).T
    matrix = as_numbers(values, "distances")
    if matrix.ndim != 2 or len(matrix) > matrix.shape[1]:
        raise StylelibError(
            f"`distances` has shape {matrix.shape}: give a row for each query, and a column for its target."
        )
    if (bad := np.flatnonzero(np.isnan(matrix).any(axis=1) | np.isinf(matrix.diagonal()))).size:
        raise StylelibError(f"Row {bad[0]} of `distances` holds NaN or infinity: check that query's vector.")
    return matrix


def distance_ranks(distances: np.ndarray) -> np.ndarray:
    """The rank, from 1, of target `i` for query `i`. Tied targets share their mean rank."""
    distances = _as_distances(distances)
    return 0.5 + ahead(distances.diagonal()[:, None] - distances).sum(axis=1)


class Verification(NamedTuple):
    """`eer` has the observed value as replicate 0. `pairs` share no episode, as DeLong's interval needs."""

    eer: pd.DataFrame
    pairs: pd.DataFrame


def verification(distances: np.ndarray, labels: ArrayLike | None = None, *, seed: int = 0) -> Verification:
    """How well a square matrix tells matching pairs from others.

    Query `i` and target `i` have `labels[i]`. Without labels, each `i` is an author. The bootstrap redraws
    them together, and one seed gives every encoder the same pairs and draws.
    """
    labels, distances = by_label(labels, "labels", distances=distances), _as_distances(distances)
    rng, size = np.random.default_rng(seed), len(distances)
    codes = np.arange(size) if labels is None else pd.factorize(as_labels(labels, "labels"))[0]
    check_rows(distances=distances, labels=codes)
    same = codes[:, None] == codes
    chosen = [rng.permutation(np.flatnonzero(kind))[:_PAIRS] for kind in (same, ~same)]
    rows, columns = np.divmod(np.concatenate(chosen), size)
    draws = _resamples(np.zeros(size, int) if labels is None else codes, rng)
    weights = np.take(draws, rows, axis=1) * np.where(rows == columns, 1, np.take(draws, columns, axis=1))
    scores = -distances.round(12)
    rates = equal_error_rates(scores[rows, columns], same[rows, columns], weights)

    # Half of the queries meet their own target, and the rest pass theirs round a circle.
    order = rng.permutation(size)
    own, rest = order[: size // 2], order[size // 2 :]
    rows, columns = np.append(own, rest), np.append(own, np.roll(rest, 1))
    return Verification(
        pd.DataFrame({"replicate": np.arange(len(rates)), "value": rates}),
        pd.DataFrame({"pair": np.arange(size), "same": same[rows, columns], "score": scores[rows, columns]}),
    )


def stel(
    tasks: pd.DataFrame, distances: Callable[[Sequence[list[str]], Sequence[list[str]]], np.ndarray]
) -> pd.DataFrame:
    """Each task's score under "STEL" and "STEL-or-Content": 1 if right, 0 if wrong and 0.5 for a tie."""
    first = tasks["correct"] == 1
    right = tasks["alternative_1"].where(first, tasks["alternative_2"])
    wrong = tasks["alternative_2"].where(first, tasks["alternative_1"])
    anchors, others = (
        [[text] for column in columns for text in column]
        for columns in ([tasks["anchor_1"], tasks["anchor_2"]], [right, wrong, tasks["anchor_2"]])
    )
    size = len(tasks)
    matrix = as_matrix(distances(anchors, others), "distances")
    d = matrix.reshape(2, size, 3, size).diagonal(axis1=1, axis2=3)  # [anchor, other, task]
    margins = {
        "STEL": d[0, 1] ** 2 + d[1, 0] ** 2 - d[0, 0] ** 2 - d[1, 1] ** 2,
        "STEL-or-Content": d[0, 2] - d[0, 0],
    }
    return pd.DataFrame({name: np.where(abs(gap) <= _TIE, 0.5, gap > 0) for name, gap in margins.items()})
