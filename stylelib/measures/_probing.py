"""Terreau et al.'s probe: how well an embedding predicts each stylistic feature."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from stylelib.cache import progress
from stylelib.measures._intervals import _as_list, bootstrap_mean
from stylelib.measures._probe_inputs import as_matrix, by_label, check_rows, splits
from stylelib.measures._svr import svr_predictions


def probe(embeddings: Any, features: Any, *, folds: Any = 10, seed: int = 0) -> pd.DataFrame:
    """The cross-validated error of an RBF support vector regression from the embeddings to each feature.

    In each fold, the embeddings are centred on the training authors' mean and divided by one number, their
    root mean square distance from it, so shifting, rotating or rescaling all of them changes no error.
    Features are standardised over all authors, so predicting the mean scores about 1.

    Args:
        embeddings: A row per author. A DataFrame's rows are matched to those of `features` by label.
        features: A row per author, with (family, name) columns like those of `style_features`. Plain
            columns make one family, "features".
        folds: A number of folds, or a scikit-learn splitter.
        seed: Shuffles the authors when `folds` is a number.

    Returns:
        A row per feature, in order: `family`, `name`, and `mse`, the unweighted mean over folds.
        A constant feature has nothing to predict, and its `mse` is NaN.
    """
    mse = np.mean(
        [errors.mean(axis=0) for _, errors in _fold_errors(embeddings, features, folds, seed)], axis=0
    )
    columns = features.columns if isinstance(features, pd.DataFrame) else pd.RangeIndex(len(mse))
    family = columns.get_level_values(0) if columns.nlevels > 1 else "features"
    return pd.DataFrame({"family": family, "name": columns.get_level_values(-1), "mse": mse})


def probe_errors(embeddings: Any, features: pd.DataFrame, *, folds: int = 10, seed: int = 0) -> pd.DataFrame:
    """`probe`'s squared error for each author and feature, in the shape of `features`."""
    result = np.empty(features.shape)
    for test, errors in _fold_errors(embeddings, features, folds, seed):
        result[test] = errors
    return pd.DataFrame(result, features.index, features.columns)


def bootstrap_authors(
    table: pd.DataFrame, value: str, by: str | list[str], *, within: str | list[str] | None = None
) -> pd.DataFrame:
    """`bootstrap_mean` over each `author`'s own mean of `value`, so that one with many rows counts once."""
    means = table.groupby([*_as_list(within or []), *_as_list(by), "author"], sort=False)[value].mean()
    return bootstrap_mean(means.reset_index(), value, by, over="author", within=within)


def _fold_errors(
    embeddings: Any, features: Any, folds: Any, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each fold's test rows, and their squared errors."""
    vectors = as_matrix(by_label(embeddings, "embeddings", features=features), "embeddings")
    values = as_matrix(features, "features")
    check_rows(embeddings=vectors, features=values)
    parts = splits(folds, vectors, seed)
    # Averaging equal values over different numbers of texts leaves rounding error, which is not variation.
    varies = np.ptp(values, axis=0) > 1e-12 * np.abs(values).max(axis=0)
    targets = values[:, varies]
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)
    for train, test in progress(parts, "probe", unit=" folds"):
        errors = np.full((len(test), len(varies)), np.nan)
        if varies.any():
            predicted = svr_predictions(vectors[train], targets[train], vectors[test])
            errors[:, varies] = np.square(predicted - targets[test])
        yield test, errors
