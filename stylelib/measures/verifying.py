"""Telling whether two texts match: verification, STEL, and discrimination (Wang et al., §7 and §A.4)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, special, stats
from sklearn.metrics import roc_curve

from stylelib.errors import StylelibError
from stylelib.measures.arguments import as_labels, as_matrix, as_numbers, as_vectors, by_label, check_rows
from stylelib.measures.bootstrap import Estimate

_PAIRS = 10_000  # Of each kind, matching and not.
_REPLICATES = 400
_DELONG_PAIRS = 20  # Of each kind. With fewer, the normal approximation is poor.
_ROC_GRID = np.linspace(0, 1, 101) ** 2  # False positive rates, denser where the curve bends.
# Texts that an encoder cannot tell apart may still differ by float32's rounding.
_TIE = 1e-6


class Discrimination(NamedTuple):
    """Tidy tables by `encoder` and `size`. In `eer`, replicate 0 is the observed value."""

    eer: pd.DataFrame
    auc: pd.DataFrame
    roc: pd.DataFrame


class Verification(NamedTuple):
    """`eer` has the observed value as replicate 0. `pairs` share no episode, as DeLong's interval needs."""

    eer: pd.DataFrame
    pairs: pd.DataFrame


def equal_error_rates(scores: np.ndarray, same: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Where the ROC curve crosses the equal-error line, for each row of weights on the pairs."""
    order = np.argsort(-scores, kind="stable")
    # Tied scores pass a threshold together.
    steps = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    matching = same[order]
    rates = []
    for row in weights:
        row = row[order]
        hits, total = np.cumsum(row * matching)[steps], np.cumsum(row)[steps]
        alarms = total - hits
        if not hits[-1] or not alarms[-1]:
            rates.append(nan)
            continue
        false_positive, true_positive = np.append(0, alarms / alarms[-1]), np.append(0, hits / hits[-1])
        rates.append(np.interp(1, false_positive + true_positive, false_positive))
    return np.array(rates)


def _placements(matching: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of the other kind's scores that each score beats."""
    joint = stats.rankdata(np.concatenate([matching, other]))
    return (
        (joint[: len(matching)] - stats.rankdata(matching)) / len(other),
        (joint[len(matching) :] - stats.rankdata(other)) / len(matching),
    )


def delong_error(first: np.ndarray, second: np.ndarray, same: np.ndarray) -> float:
    """DeLong's standard error of the difference between two encoders' AUCs on the same independent pairs."""
    if min(same.sum(), (~same).sum()) < _DELONG_PAIRS:
        return nan
    both = (_placements(scores[same], scores[~same]) for scores in (first, second))
    return float(np.sqrt(sum((a - b).var(ddof=1) / len(a) for a, b in zip(*both, strict=True))))


def delong(matching: np.ndarray, other: np.ndarray) -> tuple[Estimate, str]:
    """The AUC of independent scores with DeLong's interval on the logit scale, or why it has none."""
    beats, beaten = _placements(matching, other) if len(matching) and len(other) else np.full((2, 1), nan)
    auc = float(beats.mean())
    if min(len(matching), len(other)) < _DELONG_PAIRS:
        return Estimate(auc, nan, nan), "too few independent pairs"
    error = np.sqrt(beats.var(ddof=1) / len(matching) + beaten.var(ddof=1) / len(other))
    if not error:
        return Estimate(auc, nan, nan), "no variance, as when the pairs separate perfectly"
    half = stats.norm.ppf(0.975) * error / (auc * (1 - auc))
    return Estimate(auc, *special.expit(special.logit(auc) + np.array([-half, half]))), ""


def verification_scores(ratios: ArrayLike, same: ArrayLike, *, undecided: float = 0.0) -> pd.Series:
    """The `AUC`, `c@1` and `Cllr` of log-likelihood ratios to base 10, given which pairs are the `same`.

    c@1 (Peñas and Rodrigo 2011) is accuracy that credits an unanswered pair with the accuracy over all. A
    ratio within `undecided` of 0 is no answer. Cllr (Brümmer and du Preez 2006) is the ratios' cost in bits,
    with both kinds of pair counting alike: 0 is perfect, and 1 is what saying nothing costs.
    """
    truth = as_labels(by_label(same, "same", ratios=ratios), "same")
    ratios = as_numbers(ratios, "ratios")
    check_rows(ratios=ratios, same=truth)
    if set(truth) != {True, False} or np.isnan(ratios).any():
        raise StylelibError("Every pair needs a ratio, and `same` must hold both True and False.")
    truth, answered = truth.astype(bool), abs(ratios) > undecided
    costs = np.logaddexp2(0, np.where(truth, -ratios, ratios) * np.log2(10))
    return pd.Series(
        {
            "AUC": _placements(ratios[truth], ratios[~truth])[0].mean(),
            "c@1": (answered & ((ratios > 0) == truth)).mean() * (2 - answered.mean()),
            "Cllr": (costs[truth].mean() + costs[~truth].mean()) / 2,
        }
    )


def _groups(labels: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """(groups, size) document positions, label by label. No document is in two groups."""
    found = (rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels))
    return np.concatenate([rows[: len(rows) - len(rows) % size].reshape(-1, size) for rows in found])


def _pairs(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(pairs, 2) positions of two different groups: a sample of the matching pairs and of the others."""
    first, second = rng.integers(len(labels), size=(2, 4 * _PAIRS))
    starts, counts = np.searchsorted(labels, labels[first]), np.bincount(labels)[labels[first]]
    partner = starts + rng.integers(counts)
    kinds = (np.c_[first, partner][first != partner], np.c_[first, second][labels[first] != labels[second]])
    return np.concatenate([rng.permutation(np.unique(np.sort(pairs), axis=0))[:_PAIRS] for pairs in kinds])


def _independent_pairs(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pairs in which no group appears twice. Half of each label's groups are paired with one another."""
    matching, rest = [], []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        half = len(rows) // 4 * 2
        matching.append(rows[:half].reshape(-1, 2))
        rest.append(rows[half:])
    left = rng.permutation(np.concatenate(rest))
    return np.concatenate([*matching, left[: len(left) // 2 * 2].reshape(-1, 2)])


def _resamples(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How often each group is drawn within its label: once in row 0, at random in the rest."""
    counts = [count for count in np.bincount(labels) if count]
    draws = np.hstack([rng.multinomial(count, np.full(count, 1 / count), _REPLICATES) for count in counts])
    places = np.argsort(labels, kind="stable").argsort()
    return np.vstack([np.ones(len(labels)), draws[:, places]]).astype(np.float32)


def _scores(vectors: Any, groups: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The dot product of the mean vectors of each pair's two groups."""
    if not sparse.issparse(vectors):
        return np.einsum("ij,ij->i", *vectors[groups].mean(axis=1)[pairs.T])
    means = sum(vectors[rows] for rows in groups.T) / groups.shape[1]
    return (means[pairs[:, 0]] * means[pairs[:, 1]]).sum(axis=1)


def discrimination(
    vectors: Mapping[str, np.ndarray], labels: ArrayLike, sizes: Iterable[int], *, seed: int = 0
) -> Discrimination:
    """EER, AUC and ROC curves of the dot product of two groups' mean vectors, by encoder and group size.

    `vectors` holds each encoder's vector of each document. All encoders meet the same pairs and resamples.
    Pairs share documents, so the bootstrap redraws the documents, group by group, and not the pairs.
    """
    codes = pd.factorize(as_labels(labels, "labels"), sort=True)[0]
    vectors = {name: as_vectors(by_label(rows, name, labels=labels), name) for name, rows in vectors.items()}
    check_rows(**{f"vectors[{name!r}]": rows for name, rows in vectors.items()}, labels=codes)
    eer, auc, roc = [], [], []
    for size in sizes:
        rng = np.random.default_rng([seed, size])
        groups = _groups(codes, size, rng)
        kinds = codes[groups[:, 0]]
        if (np.bincount(kinds) >= 2).sum() < 2:
            raise StylelibError(f"Groups of {size} need two labels with {2 * size} texts: use smaller ones.")
        pairs, independent = _pairs(kinds, rng), _independent_pairs(kinds, rng)
        same, matched = (kinds[found[:, 0]] == kinds[found[:, 1]] for found in (pairs, independent))
        draws = _resamples(kinds, rng)
        weights = np.take(draws, pairs[:, 0], axis=1) * np.take(draws, pairs[:, 1], axis=1)
        for encoder, matrix in vectors.items():
            scores, free = (_scores(matrix, groups, found) for found in (pairs, independent))
            row = {"encoder": encoder, "size": size}
            rates = equal_error_rates(scores, same, weights)
            eer.append(pd.DataFrame({**row, "replicate": np.arange(len(rates)), "eer": rates}).dropna())
            area, reason = delong(free[matched], free[~matched])
            auc.append({**row, **area._asdict(), "pairs": len(independent), "undefined": reason})
            curve = np.interp(_ROC_GRID, *roc_curve(same, scores)[:2])
            roc.append(pd.DataFrame({**row, "false positive rate": _ROC_GRID, "true positive rate": curve}))
    errors, curves = (pd.concat(tables, ignore_index=True) for tables in (eer, roc))
    return Discrimination(errors, pd.DataFrame(auc), curves)


def verification(
    distances: np.ndarray, labels: Any = None, *, owners: np.ndarray | None = None, seed: int = 0
) -> Verification:
    """How well a matrix of distances tells matching pairs from others.

    Query `i` and target `i` have `labels[i]`. Without labels, each `i` is an author. Further queries may
    follow those, if `owners` gives every row's target. The bootstrap redraws a target with all its queries,
    and one seed gives every encoder the same pairs and draws.
    """
    distances = as_matrix(distances, "distances")
    owner = np.arange(len(distances)) if owners is None else owners
    rng, size = np.random.default_rng(seed), min(distances.shape)
    codes = np.arange(size) if labels is None else pd.factorize(as_labels(labels, "labels"))[0]
    same = codes[owner][:, None] == codes
    chosen = [rng.permutation(np.flatnonzero(kind))[: 2 * _PAIRS] for kind in (same, ~same)]
    rows, columns = np.divmod(np.concatenate(chosen), size)
    draws = _resamples(np.zeros(size, int) if labels is None else codes, rng)
    weights = draws.take(owner[rows], 1) * np.where(owner[rows] == columns, 1, draws.take(columns, 1))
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
