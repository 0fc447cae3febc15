"""A paper's claim as a check, and the one rule by which every claim is judged."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import Any

import numpy as np
import pandas as pd
import yaml

from stylelib.errors import number, unknown
from stylelib.files import DATA
from stylelib.measures import Estimate, interval

Tables = Mapping[str, pd.DataFrame]
Draws = dict[str, pd.Series]  # For each part of a claim, its observed figure and then its replicates.

ALIKE = 0.1  # Two figures are much the same if they are within a tenth.
_CONTRARY = {"holds": "does not hold", "does not hold": "holds", "inconclusive": "does not hold"}


@cache
def _tables() -> dict[str, Any]:
    return yaml.safe_load((DATA / "papers.yml").read_bytes())


def reported(name: str) -> pd.DataFrame:
    """A table or figure of one of the papers, by its name in `data/papers.yml`."""
    tables = _tables()
    if name not in tables:
        raise unknown("table of the papers", name, tables)
    return pd.DataFrame(tables[name]["rows"], columns=tables[name]["columns"])


def mean(parts: pd.DataFrame) -> pd.Series:
    """Every part counts alike. If one has no interval, neither has the mean."""
    return parts.mean(axis=1, skipna=False)


def mean_in_step(parts: pd.DataFrame) -> pd.Series:
    """The mean of parts that share their text but were redrawn apart.

    Their errors are taken to move wholly together, which gives the widest interval that they could have.
    """
    return mean(pd.DataFrame(np.vstack([parts.iloc[:1], np.sort(parts.iloc[1:], axis=0)])))


def least(parts: pd.DataFrame) -> pd.Series:
    """For a claim that every single part is large enough."""
    return parts.min(axis=1, skipna=False)


@dataclass(frozen=True)
class Claim:
    """It says that a figure, pooled over parts such as the domains, lies between `low` and `high`."""

    text: str
    source: str
    figure: str
    notebook: str
    ours: Callable[[Tables], Draws]  # From that notebook's tables.
    theirs: Callable[[], Mapping[str, float]] | str  # Or in words, where the paper prints no figure.
    needs: str  # What a run lacks if `ours` finds no part.
    low: float = -inf
    high: float = inf
    spec: str = ".0%"
    pool: Callable[[pd.DataFrame], pd.Series] = mean
    counted: bool = True  # False for a check of our stand-ins, or a figure that the paper does not use.

    @property
    def rule(self) -> str:
        spec = self.spec.lstrip("+")
        low, high = (format(end, spec if end else ".0f").replace("-", "−") for end in (self.low, self.high))
        if self.high == inf:
            return f"above {low}"
        return f"below {high}" if self.low == -inf else f"between {low} and {high}"

    @property
    def judged_on(self) -> str:
        return "weakest" if self.pool is least else "pooled"

    def shown(self, figure: Estimate) -> str:
        """With one more digit if it rounds onto a margin, where it would seem to contradict its verdict."""
        margins = {number(end, self.spec) for end in (self.low, self.high)}
        finer = re.sub(r"\d", lambda digit: str(int(digit[0]) + 1), self.spec)
        return format(figure, finer if margins & {number(end, self.spec) for end in figure} else self.spec)

    def their_pooled(self) -> float | None:
        """The paper's own figures, pooled as ours are."""
        return None if isinstance(self.theirs, str) else self.pool(pd.DataFrame([self.theirs()])).item()

    def judge(self, figure: Estimate | None) -> str:
        """A figure with no interval is neither inside nor outside, since NaN compares as false."""
        if figure is None:
            return "untested"
        if figure.high < self.low or figure.low > self.high:
            return "does not hold"
        return "holds" if self.low < figure.low and figure.high < self.high else "inconclusive"


def all_claims() -> dict[str, Claim]:
    """Both papers' claims, by key."""
    from stylelib.claims import terreau, wang  # They are made of this module's Claim.

    return wang.CLAIMS | terreau.CLAIMS


def verdicts(results: Mapping[str, Tables]) -> pd.DataFrame:
    """A row for each claim, by key. `results` holds the tables of each notebook that was run.

    The columns are `claim`, `verdict`, `parts` (estimates by label), what an untested claim `needs`, the
    `pooled` estimate that is judged, the `exceptions` (parts that clearly go the other way, or against an
    inconclusive claim), and whether the claim is `counted` among the papers' own.
    """
    rows = {}
    for key, claim in all_claims().items():
        if claim.notebook in results:
            draws = claim.ours(results[claim.notebook])
            needs = "" if draws else claim.needs
        else:
            draws, needs = {}, f"a run of {claim.notebook}"
        pooled = interval(claim.pool(pd.DataFrame(draws))) if draws else None
        verdict, parts = claim.judge(pooled), {label: interval(part) for label, part in draws.items()}
        exceptions = [label for label, part in parts.items() if claim.judge(part) == _CONTRARY[verdict]]
        rows[key] = claim.text, verdict, parts, needs, pooled, exceptions, claim.counted
    columns = ["claim", "verdict", "parts", "needs", "pooled", "exceptions", "counted"]
    return pd.DataFrame(rows.values(), list(rows), columns)


def tally(judged: pd.DataFrame) -> pd.DataFrame:
    """From `verdicts`, how many counted claims have each verdict: for "Wang", for "Terreau" and in "all"."""
    counted, claims = judged.loc[judged["counted"], "verdict"], all_claims()
    papers = counted.index.map(lambda key: re.split("[ ,]", claims[key].source)[0])
    counts = pd.crosstab(papers, counted, rownames=["paper"], margins=True, margins_name="all")
    return counts.reindex(columns=[*_CONTRARY, "untested", "all"], fill_value=0)
