"""The papers' statistical tests. Each gives an effect size too, or the reason why it is undefined."""

import gc
from collections.abc import Mapping
from itertools import combinations
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, stats
from statsmodels.stats.multitest import multipletests

from stylelib.measures._intervals import Estimate


class Outcome(NamedTuple):
    """A test's result. `undefined` is empty, or says why the rest is NaN."""

    statistic: float
    p: float
    effect: Estimate
    undefined: str = ""


def _undefined(reason: str) -> Outcome:
    return Outcome(nan, nan, Estimate(nan, nan, nan), reason)


def _why_not(groups: list[np.ndarray]) -> str:
    if len(groups) < 2:
        return "only one condition"
    if min(map(len, groups)) < 2:
        return "needs two seeds"
    return "no variation between seeds" if all(np.ptp(group) < 1e-12 for group in groups) else ""


def anova(groups: Mapping[str, ArrayLike]) -> Outcome:
    """One-way ANOVA. The effect is η², with the interval of its population value from the noncentral F."""
    samples = [np.asarray(group, float) for group in groups.values()]
    if reason := _why_not(samples):
        return _undefined(reason)
    f, p = stats.f_oneway(*samples)
    total = sum(map(len, samples))
    between, within = len(samples) - 1, total - len(samples)

    def limit(tail: float) -> float:
        def excess(eta: float) -> float:
            return stats.ncf.cdf(f, between, within, total * eta / (1 - eta)) - tail

        if excess(0) <= 0:
            return 0.0
        return 1.0 if not excess(1 - 1e-5) < 0 else optimize.brentq(excess, 0, 1 - 1e-5)

    return Outcome(f, p, Estimate(between * f / (between * f + within), limit(0.975), limit(0.025)))


def tukey(groups: Mapping[str, ArrayLike]) -> dict[tuple[str, str], Outcome]:
    """Tukey's test of each pair. The statistic and the effect are the second's mean less the first's."""
    names, samples = list(groups), [np.asarray(group, float) for group in groups.values()]
    pairs = list(combinations(range(len(names)), 2))
    if reason := _why_not(samples):
        return {(names[i], names[j]): _undefined(reason) for i, j in pairs}
    result = stats.tukey_hsd(*samples)
    low, high = result.confidence_interval()
    return {
        (names[i], names[j]): Outcome(
            result.statistic[j, i],
            result.pvalue[j, i],
            Estimate(result.statistic[j, i], low[j, i], high[j, i]),
        )
        for i, j in pairs
    }


def paired_t(first: ArrayLike, second: ArrayLike) -> Outcome:
    """The paired t test. The effect is the mean of `first` less `second`."""
    differences = np.asarray(first, float) - np.asarray(second, float)
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return _undefined("the differences do not vary")
    result = stats.ttest_1samp(differences, 0)
    return Outcome(
        result.statistic, result.pvalue, Estimate(differences.mean(), *result.confidence_interval())
    )


def kendall(first: ArrayLike, second: ArrayLike) -> Outcome:
    """Kendall's τ-b, with Fieller, Hartley and Pearson's (1957) interval."""
    x, y = np.asarray(first, float), np.asarray(second, float)
    if len(x) < 5:
        return _undefined("needs five queries")
    if not np.ptp(x) or not np.ptp(y):
        return _undefined("one of the two is constant")
    tau, p = stats.kendalltau(x, y)
    centre, half = (
        np.arctanh(np.clip(tau, -1 + 1e-12, 1 - 1e-12)),
        stats.norm.ppf(0.975) * np.sqrt(0.437 / (len(x) - 4)),
    )
    return Outcome(tau, p, Estimate(tau, np.tanh(centre - half), np.tanh(centre + half)))


def holm_table(outcomes: Mapping[tuple[str, ...], Outcome], names: list[str]) -> pd.DataFrame:
    """A family of tests as rows labelled by `names`, with Holm's correction over those that are defined.

    If some are not, the column `undefined` says why.
    """
    rows = [(*labels, *outcome) for labels, outcome in outcomes.items()]
    table = pd.DataFrame(rows, columns=[*names, *Outcome._fields])
    table.insert(len(names) + 2, "Holm p", nan)
    if (defined := table["p"].notna()).any():
        # statsmodels collects garbage on every call, which takes 0.2 s once torch is loaded.
        gc.freeze()
        try:
            table.loc[defined, "Holm p"] = multipletests(table.loc[defined, "p"], method="holm")[1]
        finally:
            gc.unfreeze()
    return table.drop(columns="undefined") if defined.all() else table
