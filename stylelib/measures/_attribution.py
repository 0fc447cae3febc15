"""Authorship attribution from stylistic features alone (Terreau et al., Table 2)."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stylelib.cache import progress
from stylelib.encoders import ahead
from stylelib.errors import StylelibError
from stylelib.measures._probe_inputs import as_labels, as_matrix, by_label, check_rows

_FOLDS = 5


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
    if len(distinct) < 2:
        raise StylelibError("Attribution chooses among authors: give texts by at least 2.")
    if (alone := distinct[np.bincount(labels) < 2]).size:
        raise StylelibError(
            f"Author {alone.tolist()[0]!r} has one text, so nothing to train on when it is tested: "
            "drop that author or cut the text in two."
        )

    folds, by_work = assign_folds(labels, pd.factorize(titles)[0], seed)
    ranks = np.zeros(len(values), dtype=int)
    for fold in progress(np.unique(folds), "attribution", unit=" folds"):
        test = folds == fold
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1_000))
        with warnings.catch_warnings():
            # With one text an author, scikit-learn suspects that the labels are really a quantity.
            warnings.filterwarnings("ignore", "The number of unique classes")
            model.fit(values[~test], labels[~test])
        ranks[test] = label_ranks(model, values[test], labels[test], len(distinct))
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


def label_ranks(model: Any, rows: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """Where a fitted classifier ranks each row's label among `classes`, from 1.

    As in scikit-learn's `coverage_error`, a tie takes its worst rank. A class never trained on comes last.
    """
    decisions = model.decision_function(rows)
    scores = np.full((len(rows), classes), np.finfo(float).min / 2)
    scores[:, model.classes_] = decisions if decisions.ndim == 2 else np.column_stack([-decisions, decisions])
    return ahead(scores - scores[np.arange(len(rows)), labels, None], tied=1).sum(axis=1).astype(int)
