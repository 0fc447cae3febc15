"""How well an embedding predicts what its author writes about (Terreau et al., Table 4)."""

from collections.abc import Iterable
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import SVC

from stylelib import cache
from stylelib.errors import StylelibError, as_texts
from stylelib.measures._attribution import label_ranks
from stylelib.measures._probe_inputs import as_labels, as_matrix, by_label, check_rows, splits


def lda_topics(texts: Iterable[str], *, topics: int = 10, seed: int = 0) -> np.ndarray:
    """The leading topic of each text, numbered from 0, by latent Dirichlet allocation on content words."""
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
    if not isinstance(topics, Integral) or topics < 2:
        raise StylelibError(f"`topics` is {topics!r}: give a whole number from 2.")
    if len(texts) < topics:
        raise StylelibError(
            f"{len(texts)} texts are too few for {topics} topics: add texts or lower `topics`."
        )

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


def predict_topics(embeddings: Any, labels: Any, *, folds: Any = 10, seed: int = 0) -> pd.DataFrame:
    """The rank that a cross-validated RBF support vector machine gives to each author's true topic.

    Args:
        embeddings: A row per author. A DataFrame's rows are matched to a Series of `labels` by index.
        labels: Each author's topic.
        folds: A number of folds, or a scikit-learn splitter that tests every author once.
        seed: Shuffles the authors when `folds` is a number.

    Returns:
        A row per author: `topic` and `rank`. Accuracy is the share of ranks that are 1, and coverage error
        is their mean. A topic with no author in training comes last.
    """
    vectors = as_matrix(by_label(embeddings, "embeddings", labels=labels), "embeddings")
    topics = as_labels(labels, "labels")
    check_rows(embeddings=vectors, labels=topics)
    codes, distinct = pd.factorize(topics, sort=True)
    if len(distinct) < 2:
        raise StylelibError("There is nothing to predict with fewer than 2 topics: give more varied authors.")
    parts = splits(folds, vectors, seed, codes)
    if not np.array_equal(np.sort(np.concatenate([test for _, test in parts])), np.arange(len(codes))):
        raise StylelibError(
            "`folds` must test every author exactly once: give a number, or a splitter like KFold."
        )

    ranks = np.zeros(len(codes), dtype=int)
    for train, test in parts:
        seen = np.unique(codes[train])
        if len(seen) == 1:
            ranks[test] = np.where(codes[test] == seen[0], 1, len(distinct))
            continue
        # SVC takes its kernel's width from the variance of all entries, which a shared offset would inflate.
        centre = vectors[train].mean(axis=0)
        model = SVC().fit(vectors[train] - centre, codes[train])
        ranks[test] = label_ranks(model, vectors[test] - centre, codes[test], len(distinct))
    return pd.DataFrame({"topic": topics, "rank": ranks})
