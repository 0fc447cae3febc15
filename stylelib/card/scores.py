"""An audit's figures, from its tables alone: each with its interval, and paired tests between encoders."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from stylelib.measures import Estimate, bootstrap_mean, chance_mrr, holm_table, interval
from stylelib.measures.significance import t_test
from stylelib.measures.verifying import delong, delong_error
from stylelib.text.ingredients import shares

Key = tuple[str, str, str]  # The test, the measure and the condition.
# Each encoder's estimate, and the standard error and degrees of freedom of the difference between two.
Estimated = tuple[dict[Any, Estimate], Callable[[str, str], tuple[float, float]]]

UNCLEAR, LOWER_IS_BETTER = "cannot be told apart", ("EER", "MSE")
_KEYS, _LEVEL = ["test", "measure", "condition"], 0.05
# What the card calls a test that it left out, by the table that holds the reason.
LEFT_OUT = {
    "versions": "the three shares",
    "ranks": "retrieval and verification",
    "pairs": "AUC",
    "masked": "masking",
    "across": "different topics",
    "triples": "the same topic",
    "paraphrased": "paraphrasing",
    "discrimination": "style against topic",
    "stel": "STEL",
    "families": "the 301 features",
}


def _means(rows: pd.DataFrame) -> Estimated:
    """The mean `value` over each `item`, with a bootstrap's interval and a paired t test."""
    draws = bootstrap_mean(rows, "value", "encoder", over="item")
    values = rows.pivot(index="item", columns="encoder", values="value").astype(float)
    estimates = {name: interval(column) for name, column in draws.items()}
    return estimates, lambda one, other: ((values[one] - values[other]).sem(), len(values) - 1)


def _replicates(rows: pd.DataFrame) -> Estimated:
    """A `value` for each paired `replicate` of a bootstrap, of which the first is the observed one."""
    draws = rows.pivot(index="replicate", columns="encoder", values="value")
    estimates = {name: interval(draws[name]) for name in rows["encoder"].unique()}
    return estimates, lambda one, other: ((draws[one] - draws[other])[1:].std(), np.inf)


def _areas(rows: pd.DataFrame) -> Estimated:
    """The AUC of each independent `pair`'s `score` against whether it is the `same`, by DeLong."""
    wide = rows.pivot(index=["pair", "same"], columns="encoder", values="score")
    same = wide.index.get_level_values("same").to_numpy(bool)
    scores = {name: wide[name].to_numpy() for name in rows["encoder"].unique()}
    estimates = {name: delong(own[same], own[~same])[0] for name, own in scores.items()}
    return estimates, lambda one, other: (delong_error(scores[one], scores[other], same), np.inf)


def _by_author(ranks: pd.DataFrame, recall_at: int = 0) -> pd.DataFrame:
    """Each author's MRR or recall. Their queries share a writer and a target, so they count as one item."""
    values = ranks["rank"] <= recall_at if recall_at else 1 / ranks["rank"]
    scored = ranks.assign(item=ranks["query"], value=values)
    return scored.groupby(["condition", "encoder", "item"], sort=False, as_index=False)["value"].mean()


class Scores:
    """Holds the `estimates` of each figure by encoder, and works them out from an audit's `tables`."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], parameters: Mapping[str, Any]) -> None:
        self.parameters = parameters
        [self.size] = tables["corpus"].to_dict("records")
        self.kinds = tables["encoders"].set_index("encoder")["kind"]
        self.chance = chance_mrr(max(1, self.size["authors"]))
        self.tables = {name: table for name, table in tables.items() if list(table) != ["reason"]}
        self.reasons = {
            name: tables[name]["reason"].item() for name in LEFT_OUT if name in tables.keys() - self.tables
        }
        self.estimates: dict[Key, dict[Any, Estimate]] = {}
        self._pairs: dict[Key, pd.DataFrame] = {}
        self._enter_all(self.tables)

    def _enter_all(self, tables: dict[str, pd.DataFrame]) -> None:
        if "versions" in tables:
            by_author = _by_author(tables["versions"])
            self._enter("axes", "MRR", by_author)
            by_author = by_author.rename(columns={"condition": "version"})
            self.shares = shares(bootstrap_mean(by_author, "value", ["encoder", "version"], over="item"))
            tidy = self.shares.dropna(axis=1).melt(ignore_index=False).reset_index(names="replicate")
            self._enter("axes", "share", tidy.rename(columns={"ingredient": "condition"}), _replicates)
        if "axes" in tables:  # Stored tables may have this one and "ladder".
            self._enter("axes", "MRR", _by_author(tables["axes"]))
        if "ranks" in tables:
            self._enter("amount of text", "MRR", _by_author(tables["ranks"]))
            for k in self.parameters["recall_at"]:
                self._enter("amount of text", f"R@{k}", _by_author(tables["ranks"], recall_at=k))
            self._enter("amount of text", "EER", tables["eer"], _replicates)
        if "pairs" in tables:
            self._enter("amount of text", "AUC", tables["pairs"], _areas)
        if "attribution" in tables:
            works = tables["attribution"].rename(columns={"right": "value"})
            self._enter("attribution", "accuracy", works.assign(condition="held-out works"))
        if "masked" in tables:  # Stored tables may have a further condition, which no figure needs.
            masked = tables["masked"].query("condition in ['plain', 'masked']")
            self._enter("masking", "MRR", _by_author(masked))
        if "across" in tables:
            self._enter("different topics", "MRR", _by_author(tables["across"]))
        if "triples" in tables:
            self._enter("same topic", "accuracy", tables["triples"])
        for edits in ("ladder", "paraphrased"):  # Their plain queries are the same.
            if edits in tables:
                self._enter("edited queries", "MRR", _by_author(tables[edits]))
        if "discrimination" in tables:
            self._enter("style against topic", "EER", tables["discrimination"], _replicates)
        if "stel" in tables:
            self._enter("STEL", "accuracy", tables["stel"])
        if "families" in tables:
            self._enter("features", "MSE", tables["families"])

    def _enter(self, test: str, measure: str, table: pd.DataFrame, estimate: Callable = _means) -> None:
        for condition, rows in table.groupby("condition", sort=False):
            key, (found, error) = (test, measure, str(condition)), estimate(rows)
            # Pairs of baselines are a family of their own, which only settles who wins a row.
            families: dict[bool, dict] = defaultdict(dict)
            for one, other in combinations(sorted(found, key=self.is_baseline), 2):
                outcome = t_test(found[one].value - found[other].value, *error(one, other))
                families[self.is_baseline(one)][*key, one, other] = outcome
            self.estimates[key] = found
            if families:
                tested = (holm_table(own, [*_KEYS, "encoder", "against"]) for own in families.values())
                pairs = pd.concat(tested).rename(columns={"effect": "difference"})
                self._pairs[key] = pairs.assign(verdict=_verdicts(pairs, "Holm p"))

    def is_baseline(self, name: str) -> bool:
        return self.kinds[name] == "baseline"

    def above_chance(self, ranks: pd.DataFrame) -> pd.DataFrame:
        """Paired draws of the MRR above chance, for each condition and encoder."""
        return bootstrap_mean(_by_author(ranks), "value", ["condition", "encoder"], over="item") - self.chance

    def figures(self, test: str, measure: str) -> pd.DataFrame:
        """The estimates of one measure, by `condition` and `encoder`."""
        keys = (key for key in self.estimates if key[:2] == (test, measure))
        rows = [(key[2], *item) for key in keys for item in self.estimates[key].items()]
        return pd.DataFrame(rows, columns=["condition", "encoder", measure])

    def against_random(self, key: Key, name: str) -> str:
        """The verdict without Holm's correction, which would make it depend on what else is audited."""
        return _verdicts(self._pairs[key].query("encoder == @name and against == 'Random'"), "p")[0]

    def winner(self, key: Key, among: list[str]) -> str | None:
        """The one that clearly beats all the others, if any does."""
        pairs = self._pairs[key][["encoder", "against", "verdict"]].to_numpy()
        wins = {(one, other) for one, other, verdict in pairs if verdict == "better"}
        wins |= {(other, one) for one, other, verdict in pairs if verdict == "worse"}
        return next((one for one in among if all((one, other) in wins for other in {*among} - {one})), None)

    def compared(self) -> pd.DataFrame:
        """The paired tests of each audited encoder, with the `difference` as an estimate."""
        columns = [*_KEYS, "encoder", "against", "difference", "p", "Holm p", "verdict"]
        pairs = pd.concat(self._pairs.values() or [pd.DataFrame(columns=columns)])[columns]
        return pairs[pairs["encoder"].map(self.kinds) != "baseline"].reset_index(drop=True)

    def plain_tables(self) -> dict[str, pd.DataFrame]:
        """All `results`, all `comparisons`, and the tests `left_out`, in plain numbers and text."""
        compared = self.compared()
        parts = pd.DataFrame(compared.pop("difference").tolist(), columns=["difference", "low", "high"])
        rows = [(*key, name, *own) for key, found in self.estimates.items() for name, own in found.items()]
        absent = [(LEFT_OUT[name], reason) for name, reason in self.reasons.items()]
        return {
            "results": pd.DataFrame(rows, columns=[*_KEYS, "encoder", *Estimate._fields]),
            "comparisons": compared.join(parts),
            "left_out": pd.DataFrame(absent, columns=["test", "reason"]),
        }


def _verdicts(pairs: pd.DataFrame, p: str) -> list[str]:
    better = pairs["difference"].map(lambda gap: gap.value < 0) == pairs["measure"].isin(LOWER_IS_BETTER)
    share = pairs["measure"] == "share"  # More of one is neither better nor worse.
    cases = [pairs[p].isna(), pairs[p] >= _LEVEL, share & better, share, better]
    return np.select(cases, ["undefined", UNCLEAR, "higher", "lower", "better"], "worse").tolist()
