"""Terreau et al.'s tests: predicting stylistic features and topics from vectors, and authors from features.

The probe solves many support vector regressions on the same inputs together. Its model is scikit-learn's
default `SVR()` on centred inputs. For a target y and kernel matrix K, the dual is

    minimise  a'Ka / 2 - y'a + epsilon |a|_1   subject to  sum(a) = 0  and  |a_i| <= C.

ADMM (Boyd et al., 2011) alternates between the quadratic part, which is one matrix product for all targets,
and the rest, which is a soft threshold and a clip. There, a row is a target and a column is an author.
"""

import logging
import warnings
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import blas, lapack
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from stylelib import cache
from stylelib.cache import progress
from stylelib.encoders.encoder import ahead
from stylelib.errors import StylelibError, as_texts
from stylelib.measures.arguments import as_labels, as_matrix, by_label, check_rows

_C = 1.0
_EPSILON = 0.1
_RELAXATION = 1.7
_TOLERANCE = 1e-5  # on the duality gap per author
_CHECK_EVERY = 10
_MOST_ITERATIONS = 2_000
_FOLDS = 5  # of attribution
_Split = tuple[np.ndarray, np.ndarray]


def probe(embeddings: Any, features: Any, *, folds: Any = 10, seed: int = 0) -> pd.DataFrame:
    """The cross-validated error of an RBF support vector regression from the embeddings to each feature.

    In each fold, the embeddings are centred on the training authors' mean and divided by one number, their
    root mean square distance from it, so shifting, rotating or rescaling all of them changes no error.
    Features are standardised over all authors, so predicting the mean scores about 1. Nothing is sampled or
    approximated: n training authors take 8n² bytes, and time grows with n³.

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
    mse = np.mean([errors.mean(0) for _, errors in _fold_errors(embeddings, features, folds, seed)], axis=0)
    columns = features.columns if isinstance(features, pd.DataFrame) else pd.RangeIndex(len(mse))
    family = columns.get_level_values(0) if columns.nlevels > 1 else "features"
    return pd.DataFrame({"family": family, "name": columns.get_level_values(-1), "mse": mse})


def probe_errors(embeddings: Any, features: pd.DataFrame, *, folds: int = 10, seed: int = 0) -> pd.DataFrame:
    """`probe`'s squared error for each author and feature, in the shape of `features`."""
    result = np.empty(features.shape)
    for test, errors in _fold_errors(embeddings, features, folds, seed):
        result[test] = errors
    return pd.DataFrame(result, features.index, features.columns)


def _fold_errors(embeddings: Any, features: Any, folds: Any, seed: int) -> Iterator[_Split]:
    """Each fold's test rows, and their squared errors."""
    vectors = as_matrix(by_label(embeddings, "embeddings", features=features), "embeddings")
    values = as_matrix(features, "features")
    check_rows(embeddings=vectors, features=values)
    # Averaging equal values over different numbers of texts leaves rounding error, which is not variation.
    varies = np.ptp(values, axis=0) > 1e-12 * np.abs(values).max(axis=0)
    targets = values[:, varies]
    targets = (targets - targets.mean(axis=0)) / targets.std(axis=0)
    for train, test in progress(_splits(folds, vectors, seed), "probe", unit=" folds"):
        errors = np.full((len(test), len(varies)), np.nan)
        if varies.any():
            predicted = _svr(vectors[train], targets[train], vectors[test])
            errors[:, varies] = np.square(predicted - targets[test])
        yield test, errors


def _splits(folds: Any, rows: np.ndarray, seed: int) -> list[_Split]:
    """Training and test rows of each fold. `folds` is a number of shuffled folds, or a splitter."""
    if hasattr(folds, "get_n_splits"):
        return list(folds.split(rows))
    if folds not in range(2, len(rows) + 1):
        raise StylelibError(f"`folds` is {folds!r}: give a number from 2 to the {len(rows)} authors.")
    return list(KFold(folds, shuffle=True, random_state=seed).split(rows))


def _svr(train: np.ndarray, targets: np.ndarray, test: np.ndarray) -> np.ndarray:
    """What an SVR fitted to `train` and each column of `targets` predicts for `test`: (test, targets)."""
    # SVR() takes its kernel's width from the variance of all entries, which a shared offset would inflate.
    centre = train.mean(axis=0)
    radius = np.sqrt(train.var(axis=0).sum()) if np.ptp(train, axis=0).any() else 1.0
    train, test = (train - centre) / radius, (test - centre) / radius

    # Since the coefficients sum to zero, centring the kernel moves only the intercepts.
    kernel, test_kernel = _kernel(train, train), _kernel(test, train)
    means = kernel.mean(axis=1)
    for matrix in (kernel, test_kernel):
        matrix -= means
        matrix -= matrix.mean(axis=1, keepdims=True)

    y = np.ascontiguousarray(targets.T, dtype=np.float32)
    coefficients, unsolved = _admm(kernel, y)
    intercepts = _intercepts(y - coefficients @ kernel)
    predictions = (coefficients @ test_kernel.T + intercepts).T.astype(np.float64)

    if unsolved.size:
        logging.getLogger(__name__).warning("ADMM did not converge: SVR() fits %d features.", unsolved.size)
        kernel = kernel.astype(np.float64)
        for column in unsolved:
            model = SVR(kernel="precomputed", C=_C, epsilon=_EPSILON).fit(kernel, targets[:, column])
            predictions[:, column] = model.predict(test_kernel)
    return predictions


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """exp(-squared distance) - 1, which stays precise in float32 when the vectors are close together."""
    left, right = left.astype(np.float32), right.astype(np.float32)
    kernel = (2 * left) @ right.T
    kernel -= np.square(left).sum(axis=1, keepdims=True)
    kernel -= np.square(right).sum(axis=1)
    return np.expm1(np.minimum(kernel, 0, out=kernel), out=kernel)


def _admm(kernel: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dual coefficients of each row of `y`, and the rows that did not converge."""
    n = len(kernel)
    solution = np.zeros_like(y)
    active = np.arange(len(y))
    spread = float(kernel.trace())
    if spread < 1e-4:
        # The embeddings are all alike, so no coefficients can move a prediction.
        return solution, active[:0]
    # The penalty sets only the speed. This one suits sparse, random and clustered embeddings.
    rho = max(spread / n, 1e-2) ** 0.5

    # The quadratic step is (K / rho + I)^-1 on vectors that sum to zero. Inverting in place saves memory.
    step = (kernel / rho).T
    step[np.diag_indices(n)] += 1
    step, _ = lapack.spotrf(step, overwrite_a=True, clean=False)
    step, _ = lapack.spotri(step, overwrite_c=True)
    step -= 1 / n

    z, u = np.zeros_like(y), np.zeros_like(y)
    threshold = _EPSILON / rho
    for _ in range(_MOST_ITERATIONS // _CHECK_EVERY):
        pull = (y - y.mean(axis=1, keepdims=True)) / rho
        for _ in range(_CHECK_EVERY):
            u += blas.ssymm(_RELAXATION, step, (pull + z - u).T).T + (1 - _RELAXATION) * z
            z = np.clip(u - np.clip(u, -threshold, threshold), -_C, _C)
            u -= z
        solution[active] = z
        going = ~(_gap(kernel, y, z) <= _TOLERANCE)
        active, y, z, u = active[going], y[going], z[going], u[going]
        if not active.size:
            break
    return solution, active


def _gap(kernel: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The duality gap per author, plus the coefficients' mean. Both are 0 at the optimum."""
    errors = y - z @ kernel
    errors -= _intercepts(errors)
    gaps = _C * np.maximum(np.abs(errors) - _EPSILON, 0) + _EPSILON * np.abs(z) - z * errors
    return gaps.mean(axis=1) + np.abs(z.mean(axis=1))


def _intercepts(residuals: np.ndarray) -> np.ndarray:
    """The intercept with the least epsilon-insensitive loss. Of several, the middle one, as in libsvm."""
    n = residuals.shape[1]
    edges = np.sort(np.hstack([residuals - _EPSILON, residuals + _EPSILON]))
    return edges[:, n - 1 : n + 1].mean(axis=1, keepdims=True)


def attribute(features: Any, authors: Any, works: Any = None, *, seed: int = 0) -> pd.DataFrame:
    """The rank that a cross-validated logistic regression gives to the true author of each text.

    An author with several works is tested on works left out of training; any other, on texts left out.
    Every author weighs the same in training, however many texts they have.

    Args:
        features: A row per text.
        authors: Each text's author. Every author needs at least two texts.
        works: Each text's work, or null. A text of no known work is held out on its own.
        seed: Shuffles the folds.

    Returns:
        A row per text: `author`, `rank`, and `held_out` ("work" or "text"). Accuracy is the share of ranks
        that are 1, and coverage error is their mean.
    """
    features = by_label(features, "features", authors=authors)
    works = by_label(works, "works", authors=authors)
    values, names = as_matrix(features, "features"), as_labels(authors, "authors")
    titles = np.full(len(values), None) if works is None else as_labels(works, "works", nulls=True)
    check_rows(features=values, authors=names, works=titles)
    labels, distinct = pd.factorize(names)
    if (alone := distinct[np.bincount(labels) < 2]).size:
        raise StylelibError(f"Author {alone.tolist()[0]!r} has one text, and needs two: drop or divide it.")
    folds, by_work = assign_folds(labels, pd.factorize(titles)[0], seed)
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1_000))
    ranks = _label_ranks(model, values, labels, list(PredefinedSplit(folds).split()), "authors")
    return pd.DataFrame({"author": names, "rank": ranks, "held_out": np.where(by_work, "work", "text")})


def assign_folds(authors: np.ndarray, works: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each text's fold, and whether its whole work is in that fold. A work of -1 is unknown.

    Each author's works are dealt round the folds, so that no fold takes all of an author out of training,
    which scikit-learn's StratifiedGroupKFold does not promise.
    """
    generator = np.random.default_rng(seed)
    folds = np.zeros(len(authors), dtype=int)
    by_work = np.zeros(len(authors), dtype=bool)
    dealt = 0
    for author in np.unique(authors):
        rows = np.flatnonzero(authors == author)
        known = works[rows] >= 0
        units = pd.factorize(np.where(known, works[rows], -1 - rows))[0]
        if units.max():
            by_work[rows] = known
        else:
            units = np.arange(len(rows))
        folds[rows] = (dealt + generator.permutation(units.max() + 1)[units]) % _FOLDS
        dealt += units.max() + 1
    return folds, by_work


def _label_ranks(
    model: Any, rows: np.ndarray, labels: np.ndarray, splits: list[_Split], kind: str
) -> np.ndarray:
    """Where a classifier ranks each row's label, from 1, when that row is left out of its training.

    As in scikit-learn's `coverage_error`, a tie takes its worst rank. A class never trained on comes last.
    """
    if not labels.any():
        raise StylelibError(f"There is nothing to predict with fewer than 2 {kind}: give more varied texts.")
    scores = np.full((len(rows), labels.max() + 1), np.finfo(float).min / 2)
    for train, test in progress(splits, f"predicting {kind}", unit=" folds"):
        seen, decisions = np.unique(labels[train]), np.zeros(1)
        if len(seen) > 1:
            with warnings.catch_warnings():
                # With one text an author, scikit-learn suspects that the labels are really a quantity.
                warnings.filterwarnings("ignore", "The number of unique classes")
                decisions = model.fit(rows[train], labels[train]).decision_function(rows[test])
        scores[np.ix_(test, seen)] = np.column_stack([-decisions, decisions]) if len(seen) == 2 else decisions
    return ahead(scores - scores[np.arange(len(rows)), labels, None], tied=1).sum(axis=1).astype(int)


def lda_topics(texts: Iterable[str], *, topics: int = 10, seed: int = 0) -> np.ndarray:
    """The leading topic of each text, from 0, by latent Dirichlet allocation on 5,000 content words."""
    return _mixtures(texts, topics, seed).argmax(axis=1)


def without_topic(
    features: pd.DataFrame, texts: Iterable[str], *, topics: int = 10, seed: int = 0
) -> pd.DataFrame:
    """What least squares leaves of each feature, given each text's shares of `lda_topics`' topics."""
    values = as_matrix(features, "features")
    mixtures = _mixtures(by_label(texts, "texts", features=features), topics, seed)
    check_rows(features=values, texts=mixtures)
    # The shares add up to 1, so they include an intercept.
    left = values - mixtures @ np.linalg.lstsq(mixtures, values, rcond=None)[0]
    # Of a constant feature only rounding error is left, which the probe would take for variation.
    left[:, np.ptp(left, axis=0) <= 1e-9 * np.abs(values).max(axis=0)] = 0
    return pd.DataFrame(left, features.index, features.columns)


def _mixtures(texts: Iterable[str], topics: int, seed: int) -> np.ndarray:
    texts = as_texts(texts)
    if topics not in range(2, len(texts) + 1):
        raise StylelibError(f"`topics` is {topics!r}: give a whole number from 2 to the {len(texts)} texts.")

    def fit() -> dict[str, np.ndarray]:
        words = CountVectorizer(
            token_pattern=r"[^\W\d_]{3,}", stop_words="english", min_df=2, max_df=0.5, max_features=5_000
        )
        try:
            counts = words.fit_transform(texts)
        except ValueError:
            raise StylelibError(
                "No content word is in at least two of these texts and at most half of them, so they have no "
                "topics to find: give more texts, or longer ones."
            ) from None
        model = LatentDirichletAllocation(topics, max_iter=30, random_state=seed)
        return {"mixtures": model.fit_transform(counts)}

    key = [texts, topics, seed, Path(__file__), version("scikit-learn")]
    return cache.arrays("topics", key, fit)["mixtures"]


def predict_topics(embeddings: Any, labels: Any, *, folds: int = 10, seed: int = 0) -> pd.DataFrame:
    """The rank that a cross-validated RBF support vector machine gives to each author's true topic.

    Args:
        embeddings: A row per author. A DataFrame's rows are matched to a Series of `labels` by index.
        labels: Each author's topic.
        folds: The number of folds.
        seed: Shuffles the authors.

    Returns:
        A row per author: `topic` and `rank`. Accuracy is the share of ranks that are 1, and coverage error
        is their mean. A topic with no author in training comes last.
    """
    vectors = as_matrix(by_label(embeddings, "embeddings", labels=labels), "embeddings")
    topics = as_labels(labels, "labels")
    check_rows(embeddings=vectors, labels=topics)
    # SVC takes its kernel's width from the variance of all entries, which a shared offset would inflate.
    model, codes = make_pipeline(StandardScaler(with_std=False), SVC()), pd.factorize(topics, sort=True)[0]
    ranks = _label_ranks(model, vectors, codes, _splits(int(folds), vectors, seed), "topics")
    return pd.DataFrame({"topic": topics, "rank": ranks})
