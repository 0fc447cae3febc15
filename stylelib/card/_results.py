"""An audit's results: each figure with its interval, and paired tests between the encoders."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from stylelib.claims import Findings
from stylelib.measures import (
    Estimate,
    Outcome,
    bootstrap_mean,
    delong,
    delong_error,
    holm_table,
    interval,
    t_test,
)
from stylelib.report import listed, say, show_table

_LEVEL = 0.05
_KEYS = ["test", "measure", "condition"]
_UNCLEAR = "cannot be told apart"

Key = tuple[str, str, str]  # The test, the measure and the condition.
# The standard error of the difference between two encoders, and its degrees of freedom.
Error = Callable[[str, str], tuple[float, float]]


class Card:
    """Collects what an audit finds. `kinds` says of each label whether it is a "baseline".

    Every table given has the columns `condition` and `encoder`. Every one returned has those too, and the
    measure's estimates. A figure that is entered again replaces the earlier one.
    """

    def __init__(self, kinds: Mapping[str, str]) -> None:
        self._kinds = dict(kinds)
        self._results: dict[Key, dict[Any, Estimate]] = {}
        self._wins: dict[Key, set[tuple[str, str]]] = {}
        self._comparisons: dict[Key, pd.DataFrame] = {}
        self._left_out: dict[str, str] = {}

    def has(self, test: str, table: pd.DataFrame) -> bool:
        """Whether `table` holds measurements. If it holds a `reason` in their place, note that."""
        if "reason" in table:
            self._left_out[test] = table["reason"].item()
        else:
            self._left_out.pop(test, None)
        return "reason" not in table

    def show_left_out(self, *tests: str) -> None:
        say({f"Left out: {test}.": self._left_out[test] for test in tests if test in self._left_out})

    def t_tests(self, test: str, measure: str, table: pd.DataFrame) -> pd.DataFrame:
        """The mean `value` over each `item`, such as a query, with bootstrap intervals and paired t tests."""

        def estimate(rows: pd.DataFrame) -> tuple[dict[Any, Estimate], Error]:
            draws = bootstrap_mean(rows, "value", "encoder", over="item")
            values = rows.pivot(index="item", columns="encoder", values="value").astype(float)
            estimates = {name: interval(column) for name, column in draws.items()}
            return estimates, lambda one, other: ((values[one] - values[other]).sem(), len(values) - 1)

        return self._enter(test, measure, table, estimate)

    def bootstrap_tests(self, test: str, measure: str, table: pd.DataFrame) -> pd.DataFrame:
        """A `value` for each paired `replicate` of a bootstrap, of which the first is the observed one."""

        def estimate(rows: pd.DataFrame) -> tuple[dict[Any, Estimate], Error]:
            draws = rows.pivot(index="replicate", columns="encoder", values="value")
            estimates = {name: interval(draws[name]) for name in rows["encoder"].unique()}
            return estimates, lambda one, other: ((draws[one] - draws[other])[1:].std(), np.inf)

        return self._enter(test, measure, table, estimate)

    def delong_tests(self, test: str, table: pd.DataFrame) -> pd.DataFrame:
        """The AUC of each independent `pair`'s `score` against whether it is the `same`, by DeLong."""

        def estimate(rows: pd.DataFrame) -> tuple[dict[Any, Estimate], Error]:
            wide = rows.pivot(index=["pair", "same"], columns="encoder", values="score")
            same = wide.index.get_level_values("same").to_numpy(bool)
            scores = {name: wide[name].to_numpy() for name in rows["encoder"].unique()}
            estimates = {name: delong(own[same], own[~same])[0] for name, own in scores.items()}
            return estimates, lambda one, other: (delong_error(scores[one], scores[other], same), np.inf)

        return self._enter(test, "AUC", table, estimate)

    def _enter(self, test: str, measure: str, table: pd.DataFrame, estimate: Callable) -> pd.DataFrame:
        found = []
        for condition, rows in table.groupby("condition", sort=False):
            key, (estimates, error) = (test, measure, str(condition)), estimate(rows)
            self._results[key] = estimates
            self._compare(key, estimates, error)
            found += [(condition, *item) for item in estimates.items()]
        return pd.DataFrame(found, columns=["condition", "encoder", measure])

    def _compare(self, key: Key, estimates: dict[Any, Estimate], error: Error) -> None:
        order = sorted(estimates, key=lambda name: self._kinds[name] == "baseline")
        self._wins[key] = set()
        # Pairs of baselines are a family of their own, which only settles who wins a row.
        for of_baselines in (False, True):
            outcomes: dict[tuple[str, ...], Outcome] = {
                (*key, one, other): t_test(estimates[one].value - estimates[other].value, *error(one, other))
                for one, other in combinations(order, 2)
                if (self._kinds[one] == "baseline") == of_baselines
            }
            if not outcomes:
                continue
            table = holm_table(outcomes, [*_KEYS, "encoder", "against"]).rename(
                columns={"effect": "difference"}
            )
            better = [(gap.value < 0) == self.lower_is_better(key) for gap in table["difference"]]
            cases = [table["p"].isna(), table["Holm p"] >= _LEVEL, better]
            table["verdict"] = np.select(cases, ["undefined", _UNCLEAR, "better"], "worse")
            for one, other, verdict in table[["encoder", "against", "verdict"]].to_numpy():
                self._wins[key] |= {"better": {(one, other)}, "worse": {(other, one)}}.get(verdict, set())
            if not of_baselines:
                self._comparisons[key] = table

    @staticmethod
    def lower_is_better(key: Key) -> bool:
        return key[1] in ("EER", "MSE")

    def estimates(self, key: Key) -> dict[Any, Estimate]:
        return self._results.get(key, {})

    def measures(self, test: str) -> list[str]:
        return list(dict.fromkeys(key[1] for key in self._results if key[0] == test))

    def figures(self, test: str, measure: str) -> pd.DataFrame:
        """What was entered of one measure, with each condition as text."""
        keys = (key for key in self._results if key[:2] == (test, measure))
        rows = [(key[2], *item) for key in keys for item in self._results[key].items()]
        return pd.DataFrame(rows, columns=["condition", "encoder", measure])

    def beats_random(self, key: Key, name: str) -> bool:
        """Without Holm's correction, which would make the answer depend on what else is audited."""
        [row] = self._comparisons[key].query("encoder == @name and against == 'Random'").itertuples()
        return row.p < _LEVEL and (row.difference.value < 0) == self.lower_is_better(key)

    def winner(self, key: Key, among: list[str]) -> str | None:
        """The one that clearly beats all the others, if any does."""
        wins = self._wins[key]
        return next((one for one in among if all((one, other) in wins for other in {*among} - {one})), None)

    def _compared(self) -> pd.DataFrame:
        columns = [*_KEYS, "encoder", "against", "difference", "p", "Holm p", "verdict"]
        return pd.concat(self._comparisons.values() or [pd.DataFrame(columns=columns)])[columns]

    def findings(self, test: str, measure: str, condition: object, *, lead: str) -> Findings:
        """Which encoders differ on one measure, and which cannot be told apart."""
        table = self._compared()
        table = table[(table[_KEYS] == [test, measure, str(condition)]).all(axis=1)]
        words = {"better": "beats", "worse": "loses to", _UNCLEAR: f"{_UNCLEAR} from"}
        sentences = []
        for name, rows in table.groupby("encoder", sort=False):
            clauses = [
                f"{verb} {self._rivals(list(rivals))}"
                for verdict, verb in words.items()
                if len(rivals := rows.loc[rows["verdict"] == verdict, "against"])
            ]
            if clauses:
                sentences.append(f"{name} {'; it '.join(clauses)}.")
        return {lead: " ".join(sentences)} if sentences else {}

    def _rivals(self, names: list[str]) -> str:
        baselines = [name for name, kind in self._kinds.items() if kind == "baseline"]
        if set(baselines) <= set(names):
            names = [name for name in names if name not in baselines] + ["the baselines"]
        return listed(names)

    def show_tests(self, *tests: str) -> None:
        """The paired tests behind a section, folded away."""
        table = self._compared()
        if len(table := table[table["test"].isin(tests)]):
            show_table(
                table.drop(columns="test"),
                "Paired tests between encoders.",
                {"difference": "+.3f", "p": "p", "Holm p": "p"},
                folded=True,
            )

    def tables(self) -> dict[str, pd.DataFrame]:
        """All `results`, all `comparisons`, and the tests `left_out`, in plain numbers and text."""
        compared = self._compared()
        parts = pd.DataFrame(compared.pop("difference").tolist(), columns=["difference", "low", "high"])
        rows = [(*key, name, *own) for key, found in self._results.items() for name, own in found.items()]
        return {
            "results": pd.DataFrame(rows, columns=[*_KEYS, "encoder", *Estimate._fields]),
            "comparisons": compared.reset_index(drop=True).join(parts),
            "left_out": pd.DataFrame(list(self._left_out.items()), columns=["test", "reason"]),
        }
