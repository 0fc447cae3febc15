"""A paper's claim as a check, the rule by which every claim is judged, and the tally."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from typing import Any

import numpy as np
import pandas as pd
import yaml

from stylelib.errors import number, unknown
from stylelib.files import DATA
from stylelib.measures import Estimate, bootstrap_mrr, interval

Tables = Mapping[str, pd.DataFrame]
Draws = dict[str, pd.Series]  # For each part of a claim, its observed figure and then its replicates.

ACROSS = " → "  # In a part's label, between the domains of its training and of its test.
ALIKE = 0.1  # Two figures are much the same if they are within a tenth.
_CONTRARY = {"holds": "does not hold", "does not hold": "holds", "inconclusive": "does not hold"}
# The claims that the rules lacked as they were first written.
_ADDED_LATER = ["pseudowords-lite", "tertle-grande-more", "tertle-grande", "paraphrase-hurts", "growing-mrr"]
_ADDED_LATER += ["growing-hurts", "sbert-tags", "sbert-structure", "punctuation", "function-words"]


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
    evidence: str  # The anchor of the chapter's table that has the measurements behind the figure.
    ours: Callable[[Tables], Draws]  # From that notebook's tables.
    theirs: Callable[[], Mapping[str, float]] | str  # Or in words, where the paper prints no figure.
    needs: str  # What a run lacks if `ours` finds no part.
    low: float = -inf
    high: float = inf
    spec: str = ".0%"
    pool: Callable[[pd.DataFrame], pd.Series] = mean
    counted: bool = True  # False for a check of our stand-ins, or a figure that the paper does not use.
    unfit: Callable[[Tables], Mapping[str, str]] = lambda _: {}  # The parts that can decide nothing, and why.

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
        """With more digits while an end rounds onto a margin, and so would seem to contradict the verdict."""
        spec, ends = self.spec, [(end, margin) for end in figure[1:] for margin in (self.low, self.high)]
        while any(abs(a - b) > 1e-9 and number(a, spec) == number(b, spec) for a, b in ends):
            spec = re.sub(r"\d+", lambda digits: str(int(digits[0]) + 1), spec)
        return format(figure, spec)

    def pooled(self, draws: Draws) -> Estimate | None:
        return interval(self.pool(pd.DataFrame(draws))) if draws else None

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


def within_domains(parts: Mapping[str, Any]) -> dict[str, Any]:
    """The parts that train and test on one domain."""
    return {label: part for label, part in parts.items() if ACROSS not in label}


def all_claims() -> dict[str, Claim]:
    """Both papers' claims, by key."""
    from stylelib.claims import terreau, wang  # They are made of this module's Claim.

    return wang.CLAIMS | terreau.CLAIMS


def verdicts(results: Mapping[str, Tables]) -> pd.DataFrame:
    """A row for each claim, by key. `results` holds the tables of each notebook that was run.

    The columns are `claim`, `verdict`, `parts` (estimates by label), what an untested claim `needs`, the
    `pooled` estimate that is judged, the same `within` domains where some parts cross them, the `exceptions`
    (parts that clearly go the other way, or against an inconclusive claim), and whether the claim is
    `counted` among the papers' own. Parts whose baseline has not learned are set `aside`, each with its
    reason, and `with aside` is the verdict if they count.
    """
    # Many claims ask the same question of their baselines, which takes several bootstraps.
    unfit = cache(lambda find, notebook: find(results[notebook]))
    rows = {key: _judged(claim, results.get(claim.notebook), unfit) for key, claim in all_claims().items()}
    return pd.DataFrame(rows.values(), list(rows))


def _judged(claim: Claim, tables: Tables | None, find_unfit: Callable[..., Any]) -> dict[str, Any]:
    every = {} if tables is None else claim.ours(tables)
    unfit = find_unfit(claim.unfit, claim.notebook) if every else {}
    draws = {label: part for label, part in every.items() if label not in unfit}
    needs = "baselines that have learned" if every else claim.needs
    pooled, parts = claim.pooled(draws), {label: interval(part) for label, part in every.items()}
    verdict, within = claim.judge(pooled), within_domains(draws)
    return {
        "claim": claim.text,
        "verdict": verdict,
        "parts": parts,
        "needs": f"a run of {claim.notebook}" if tables is None else "" if draws else needs,
        "pooled": pooled,
        "within": claim.pooled(within) if len(within) < len(draws) else None,
        "exceptions": [label for label in draws if claim.judge(parts[label]) == _CONTRARY[verdict]],
        "counted": claim.counted,
        "aside": {label: unfit[label] for label in every if label in unfit},
        "with aside": claim.judge(claim.pooled(every)),
    }


def tally(judged: pd.DataFrame) -> pd.DataFrame:
    """From `verdicts`, how many counted claims have each verdict: for "Wang", for "Terreau" and in "all"."""
    counted, claims = judged.loc[judged["counted"], "verdict"], all_claims()
    papers = counted.index.map(lambda key: re.split("[ ,]", claims[key].source)[0])
    counts = pd.crosstab(papers, counted, rownames=["paper"], margins=True, margins_name="all")
    return counts.reindex(columns=[*_CONTRARY, "untested", "all"], fill_value=0)


def first_verdicts(study: Mapping[str, Tables], judged: pd.DataFrame) -> pd.Series:
    """The verdict on each of the first claims, from the five experiments' tables and their `verdicts`.

    It shows how far the tally depends on its rules. Under those first written, a claim held only if every
    one of its parts did, and failed if any one did.
    """
    grid = pd.concat([study["masking"]["ranks"], study["tertle"]["ranks"].query("schema != 'unmasked'")])
    grid = grid[grid["train"].isin(study["masking"]["ranks"]["train"])].query("train == test")
    mrr = bootstrap_mrr(grid, "schema", within="test").swaplevel(axis=1)

    def ratios(schema: str, base: str) -> list[Estimate]:
        return [interval(draws) for _, draws in (mrr[schema] / mrr[base]).items()]

    parts = {key: list(found.values()) for key, found in judged["parts"].drop(_ADDED_LATER).items()}
    parts |= {key: list(within_domains(judged["parts"][key]).values()) for key in ("lite", "grande-more")}
    parts["grande"], parts["pseudowords"], parts["tertle"] = ratios("pertle-grande", "unmasked"), [], []
    for level in ("lite", "grande"):
        parts["pseudowords"] += ratios(f"pertle-{level}-pseudowords", f"pertle-{level}")
        parts["tertle"] += ratios(f"tertle-{level}", f"pertle-{level}")
    claims = all_claims()
    claims["tertle"] = replace(claims["tertle"], low=1 - ALIKE, high=1 + ALIKE)
    claims["growing-share"] = replace(claims["growing-share"], low=0, high=inf)
    worst_first = ["does not hold", "inconclusive", "holds"]
    each = {key: map(claims[str(key)].judge, found) for key, found in parts.items()}
    return pd.Series({key: min(own, key=worst_first.index, default="untested") for key, own in each.items()})
