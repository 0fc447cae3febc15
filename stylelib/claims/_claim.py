"""A paper's claim as a check, and the one rule by which every claim is judged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf

import numpy as np
import pandas as pd

from stylelib.measures import Estimate

Tables = Mapping[str, pd.DataFrame]
Draws = dict[str, pd.Series]  # For each part of a claim, its observed figure and then its replicates.
Findings = dict[str, str]  # Paragraphs by their lead, as `say` takes them.

ALIKE = 0.1  # Two figures are much the same if they are within a tenth.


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
    notebooks: tuple[str, ...]
    ours: Callable[..., Draws]  # From the tables of each of `notebooks`.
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
