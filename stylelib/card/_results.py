"""An audit's results: each figure with its interval, and paired tests between the encoders."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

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
_LOWER_IS_BETTER = ("EER", "MSE")
_KEYS = ["test", "measure", "condition"]
_UNCLEAR = "cannot be told apart"

# The standard error of the difference between two encoders, and its degrees of freedom.
Error = Callable[[str, str], tuple[float, float]]


class Card:
    """Collects what an audit finds. `kinds` says of each label whether it is a "baseline".

    Every table given has the columns `condition` and `encoder`. Every one returned has those too, and the
    measure's estimates.
    """

    def __init__(self, kinds: Mapping[str, str]) -> None:
        self._kinds = dict(kinds)
        self._results: list[dict[str, Any]] = []
        self._comparisons: list[pd.DataFrame] = []
        self._left_out: list[dict[str, str]] = []

    def has(self, test: str, table: pd.DataFrame) -> bool:
        """Whether `table` holds measurements. If it holds a `reason` in their place, say that."""
        if "reason" in table:
            self._left_out.append({"test": test, "reason": table["reason"].item()})
            say(table["reason"].item(), lead=f"Left out: {test}.")
        return "reason" not in table

    def means(self, test: str, measure: str, table: pd.DataFrame) -> pd.DataFrame:
        """The mean `value` over each `item`, such as a query. The tests are paired t tests."""
        found = []
        for condition, rows in table.groupby("condition", sort=False):
            draws = bootstrap_mean(rows, "value", "encoder", over="item")
            values = rows.pivot(index="item", columns="encoder", values="value").astype(float)

            def error(first: str, second: str, values: pd.DataFrame = values) -> tuple[float, float]:
                return (values[first] - values[second]).sem(), len(values) - 1

            estimates = {name: interval(column) for name, column in draws.items()}
            found.append(self._add(test, measure, condition, estimates, error))
        return pd.concat(found, ignore_index=True)

    def draws(self, test: str, measure: str, table: pd.DataFrame) -> pd.DataFrame:
        """A `value` for each paired `replicate` of a bootstrap, of which the first is the observed one."""
        found = []
        for condition, rows in table.groupby("condition", sort=False):
            draws = rows.pivot(index="replicate", columns="encoder", values="value")

            def error(first: str, second: str, draws: pd.DataFrame = draws) -> tuple[float, float]:
                return (draws[first] - draws[second])[1:].std(), np.inf

            estimates = {name: interval(draws[name]) for name in rows["encoder"].unique()}
            found.append(self._add(test, measure, condition, estimates, error))
        return pd.concat(found, ignore_index=True)

    def areas(self, test: str, table: pd.DataFrame) -> pd.DataFrame:
        """The AUC of each independent `pair`'s `score` against whether it is the `same`, by DeLong."""
        found = []
        for condition, rows in table.groupby("condition", sort=False):
            scores = {name: own["score"].to_numpy() for name, own in rows.groupby("encoder", sort=False)}
            same = rows.drop_duplicates("pair")["same"].to_numpy()

            def error(first: str, second: str, scores: Any = scores, same: Any = same) -> tuple[float, float]:
                return delong_error(scores[first], scores[second], same), np.inf

            estimates = {name: delong(own[same], own[~same])[0] for name, own in scores.items()}
            found.append(self._add(test, "AUC", condition, estimates, error))
        return pd.concat(found, ignore_index=True)

    def _add(
        self, test: str, measure: str, condition: Any, estimates: dict[Any, Estimate], error: Error
    ) -> pd.DataFrame:
        keys = {"test": test, "measure": measure, "condition": str(condition)}
        self._results += [keys | {"encoder": name, **found._asdict()} for name, found in estimates.items()]
        order = sorted(estimates, key=lambda name: self._kinds[name] == "baseline")
        outcomes: dict[tuple[str, ...], Outcome] = {
            (first, second): t_test(estimates[first].value - estimates[second].value, *error(first, second))
            for first, second in combinations(order, 2)
            if self._kinds[first] != "baseline"
        }
        if outcomes:
            table = holm_table(outcomes, ["encoder", "against"])
            better = [(gap.value < 0) == (measure in _LOWER_IS_BETTER) for gap in table["effect"]]
            table["verdict"] = np.select(
                [table["p"].isna(), table["Holm p"] >= _LEVEL, better],
                ["undefined", _UNCLEAR, "better"],
                "worse",
            )
            self._comparisons.append(table.assign(**keys).rename(columns={"effect": "difference"}))
        return pd.DataFrame(
            {"condition": condition, "encoder": list(estimates), measure: list(estimates.values())}
        )

    def _compared(self) -> pd.DataFrame:
        columns = [*_KEYS, "encoder", "against", "difference", "p", "Holm p", "verdict"]
        return pd.concat(self._comparisons)[columns] if self._comparisons else pd.DataFrame(columns=columns)

    def compare(self, test: str, measure: str, condition: object, *, lead: str) -> None:
        """Say which encoders differ on one measure, and which cannot be told apart."""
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
        if sentences:
            say(" ".join(sentences), lead=lead)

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
        return {
            "results": pd.DataFrame(self._results, columns=[*_KEYS, "encoder", *Estimate._fields]),
            "comparisons": compared.reset_index(drop=True).join(parts),
            "left_out": pd.DataFrame(self._left_out, columns=["test", "reason"]),
        }
