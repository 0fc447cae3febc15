"""A paper's claim as a check, and the one rule by which every claim is judged."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import inf

import pandas as pd

from stylelib.measures import Estimate

Tables = Mapping[str, pd.DataFrame]
Parts = dict[str, Estimate]
Findings = dict[str, str]  # Paragraphs by their lead, as `say` takes them.


@dataclass(frozen=True)
class Claim:
    """It says that each of its parts, such as a figure for each domain, lies between `low` and `high`."""

    text: str
    source: str
    figure: str
    notebooks: tuple[str, ...]
    ours: Callable[..., Parts]  # From the tables of each of `notebooks`.
    theirs: Callable[[], Mapping[str, float]] | str  # Or in words, where the paper prints no figure.
    needs: str  # What a run lacks if `ours` finds no part.
    low: float = -inf
    high: float = inf
    spec: str = ".0%"

    @property
    def rule(self) -> str:
        spec = self.spec.lstrip("+")
        low, high = (format(end, spec if end else ".0f").replace("-", "−") for end in (self.low, self.high))
        if self.high == inf:
            return f"above {low}"
        return f"below {high}" if self.low == -inf else f"between {low} and {high}"

    def judge(self, parts: Iterable[Estimate]) -> str:
        """A part with no interval is neither inside nor outside, since NaN compares as false."""
        if not (parts := list(parts)):
            return "untested"
        if any(part.high < self.low or part.low > self.high for part in parts):
            return "does not hold"
        inside = all(self.low < part.low and part.high < self.high for part in parts)
        return "holds" if inside else "inconclusive"
