"""The papers' statistical tests. Each gives an effect size too, or the reason why it is undefined."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, stats

from stylelib.measures.arguments import as_numbers, by_label, check_rows
from stylelib.measures.bootstrap import Estimate

_NOT_FINITE = "a value is NaN or infinite"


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
    if not np.isfinite(np.concatenate(groups)).all():
        return _NOT_FINITE
    return "no variation between seeds" if all(np.ptp(group) < 1e-12 for group in groups) else ""


def samples(table: pd.DataFrame, value: str, *, between: str, within: list[str]) -> dict[Any, dict[Any, Any]]:
    """For each group of `within`, the samples that a test compares: the `value`s under each `between`."""
    return {
        key: {label: values.to_numpy() for label, values in rows.groupby(between, sort=False)[value]}
        for key, rows in table.groupby(within, sort=False)
    }


def anova(groups: Mapping[str, ArrayLike]) -> Outcome:
    """One-way ANOVA. The effect is η², with the interval of its population value from the noncentral F."""
    arrays = [as_numbers(groups[name], "groups") for name in groups]
    if reason := _why_not(arrays):
        return _undefined(reason)
    f, p = stats.f_oneway(*arrays)
    total = sum(map(len, arrays))
    between, within = len(arrays) - 1, total - len(arrays)

    def limit(tail: float) -> float:
        def excess(eta: float) -> float:
            return stats.ncf.cdf(f, between, within, total * eta / (1 - eta)) - tail

        if excess(0) <= 0:
            return 0.0
        return 1.0 if not excess(1 - 1e-5) < 0 else optimize.brentq(excess, 0, 1 - 1e-5)

    return Outcome(f, p, Estimate(between * f / (between * f + within), limit(0.975), limit(0.025)))


def tukey(groups: Mapping[str, ArrayLike]) -> dict[tuple[str, str], Outcome]:
    """Tukey's test of each pair. The statistic and the effect are the second's mean less the first's."""
    names, arrays = list(groups), [as_numbers(groups[name], "groups") for name in groups]
    pairs = list(combinations(range(len(names)), 2))
    if reason := _why_not(arrays):
        return {(names[i], names[j]): _undefined(reason) for i, j in pairs}
    result = stats.tukey_hsd(*arrays)
    low, high = result.confidence_interval()
    effects = {(i, j): Estimate(result.statistic[j, i], low[j, i], high[j, i]) for i, j in pairs}
    return {(names[i], names[j]): Outcome(d.value, result.pvalue[j, i], d) for (i, j), d in effects.items()}


def _paired(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    x, y = as_numbers(first, "first"), as_numbers(by_label(second, "second", first=first), "second")
    check_rows(first=x, second=y)
    return x, y


def paired_t(first: ArrayLike, second: ArrayLike) -> Outcome:
    """The paired t test. The effect is the mean of `first` less `second`."""
    differences = np.subtract(*_paired(first, second))
    if not np.isfinite(differences).all():
        return _undefined(_NOT_FINITE)
    if len(differences) < 2 or np.ptp(differences) < 1e-12:
        return _undefined("the differences do not vary")
    return t_test(differences.mean(), stats.sem(differences), len(differences) - 1)


def t_test(difference: float, error: float, freedom: float) -> Outcome:
    """A paired difference against 0, given its standard error and degrees of freedom."""
    if not np.isfinite(difference + error):
        return Outcome(nan, nan, Estimate(difference, nan, nan))
    # With no error at all, the two are either the same on every item or differ alike on every one.
    statistic = difference / max(error, 1e-12) if abs(difference) > 1e-12 else 0.0
    half = stats.t.ppf(0.975, freedom) * error
    effect = Estimate(difference, difference - half, difference + half)
    return Outcome(statistic, 2 * stats.t.sf(abs(statistic), freedom), effect)


def kendall(first: ArrayLike, second: ArrayLike) -> Outcome:
    """Kendall's τ-b, with Fieller, Hartley and Pearson's (1957) interval."""
    x, y = _paired(first, second)
    if np.isnan([x, y]).any():
        return _undefined("a value is NaN")
    if len(x) < 5:
        return _undefined("needs five queries")
    if not np.ptp(x) or not np.ptp(y):
        return _undefined("one of the two is constant")
    tau, p = stats.kendalltau(x, y)
    centre = np.arctanh(np.clip(tau, -1 + 1e-12, 1 - 1e-12))
    half = stats.norm.ppf(0.975) * np.sqrt(0.437 / (len(x) - 4))
    return Outcome(tau, p, Estimate(tau, np.tanh(centre - half), np.tanh(centre + half)))


def _rows(outcomes: Mapping[Any, Any]) -> Iterator[tuple[Any, ...]]:
    for key, outcome in outcomes.items():
        labels = key if isinstance(key, tuple) else (key,)
        if isinstance(outcome, Mapping):
            yield from ((*labels, *row) for row in _rows(outcome))
        elif isinstance(outcome, Outcome):
            yield *labels, *outcome
        else:
            reason = "the test gives no p" if np.isnan(outcome.pvalue) else ""
            yield *labels, float(outcome.statistic), float(outcome.pvalue), None, reason


def holm_table(outcomes: Mapping[Any, Any], names: list[str]) -> pd.DataFrame:
    """A family of tests as rows labelled by `names`, with Holm's correction over those that are defined.

    An outcome is what one of our tests or SciPy's returns, or a mapping of further ones, such as `tukey`'s.
    If some are not defined, the column `undefined` says why. SciPy's have no `effect`.
    """
    table = pd.DataFrame(list(_rows(outcomes)), columns=[*names, *Outcome._fields])
    p = table["p"].astype(float).dropna().sort_values()
    table.insert(len(names) + 2, "Holm p", (p * np.arange(len(p), 0, -1)).cummax().clip(upper=1))
    if len(table) and table["effect"].isna().all():
        del table["effect"]
    return table.drop(columns="undefined") if len(p) == len(table) else table
