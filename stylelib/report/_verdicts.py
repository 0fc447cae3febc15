"""The table of verdicts."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from stylelib.claims import CLAIMS, Claim
from stylelib.errors import number
from stylelib.report._tables import show_table

_MARKS = {"holds": "✓", "does not hold": "✗", "inconclusive": "?"}


def _lines(figures: Mapping[str, Any], spec: str) -> str:
    return "\n".join(
        f"{label}: {number(value, spec) if isinstance(value, float) else format(value, spec)}"
        for label, value in figures.items()
    )


def _row(claim: Claim, found: pd.Series) -> dict[str, str]:
    ours = {f"{_MARKS[claim.judge(part)]} {label}": part for label, part in _figures(claim, found).items()}
    theirs = claim.theirs
    if not isinstance(theirs, str):
        theirs = _lines(_with_pooled(claim, theirs(), claim.their_pooled()), claim.spec)
    return {
        "claim": f"{claim.text}\n{claim.source}. {claim.figure} should be {claim.rule}.",
        "verdict": found["verdict"],
        "measured": _lines(ours, claim.spec) or f"needs {found['needs']}".replace("`", ""),
        "the paper's": theirs,
    }


def _with_pooled(claim: Claim, parts: Mapping[str, Any], pooled: Any) -> Mapping[str, Any]:
    return {claim.judged_on: pooled, **parts} if len(parts) > 1 else parts


def _figures(claim: Claim, found: pd.Series) -> Mapping[str, Any]:
    return _with_pooled(claim, found["parts"], found["pooled"])


def show_verdicts(
    judged: pd.DataFrame, caption: str, beside: pd.DataFrame | None = None, *, folded: bool = False
) -> None:
    """What `verdicts` returns, with the rules, the papers' figures, and the verdicts of a run `beside`."""
    table = pd.DataFrame(_row(CLAIMS[key], found) for key, found in judged.iterrows())
    if beside is not None:
        table = table.rename(columns={"verdict": "published", "measured": "published figures"})
        table.insert(1, "your run", beside["verdict"][judged.index].to_numpy())
    marks = "A figure is marked ✓ if it holds, ✗ if it does not, and ? if it is unclear, before any rounding."
    show_table(table, f"{caption} {marks}", folded=folded)
    figures = [
        {"claim": found["claim"], "part": label, "figure": part, "verdict": CLAIMS[key].judge(part)}
        for key, found in judged.iterrows()
        for label, part in _figures(CLAIMS[key], found).items()
    ]
    if figures:
        show_table(pd.DataFrame(figures), "Each figure on its own, to three decimals.", folded=True)
