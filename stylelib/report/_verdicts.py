"""The table of verdicts."""

from collections.abc import Mapping

import pandas as pd

from stylelib._runtime.wording import number
from stylelib.claims import CLAIMS, Claim, Parts
from stylelib.report._tables import show_table

_MARKS = {"holds": "✓", "does not hold": "✗", "inconclusive": "?"}


def _lines(figures: Parts | Mapping[str, float], spec: str) -> str:
    return "\n".join(
        f"{label}: {number(value, spec) if isinstance(value, float) else format(value, spec)}"
        for label, value in figures.items()
    )


def _row(claim: Claim, found: pd.Series) -> dict[str, str]:
    marked = {f"{_MARKS[claim.judge([part])]} {label}": part for label, part in found["parts"].items()}
    return {
        "claim": f"{claim.text}\n{claim.source}. {claim.figure} should be {claim.rule}.",
        "verdict": found["verdict"],
        "measured": _lines(marked, claim.spec) or f"needs {found['needs']}".replace("`", ""),
        "the paper's": claim.theirs if isinstance(claim.theirs, str) else _lines(claim.theirs(), claim.spec),
    }


def show_verdicts(
    judged: pd.DataFrame, caption: str, beside: pd.DataFrame | None = None, *, folded: bool = False
) -> None:
    """What `verdicts` returns, with the rules, the papers' figures, and the verdicts of a run `beside`."""
    table = pd.DataFrame(_row(CLAIMS[key], found) for key, found in judged.iterrows())
    if beside is not None:
        table = table.rename(columns={"verdict": "published", "measured": "published figures"})
        table.insert(1, "your run", beside["verdict"][judged.index].to_numpy())
    marks = "A part is marked ✓ if it holds, ✗ if it does not, and ? if it is unclear, before any rounding."
    show_table(table, f"{caption} {marks}", folded=folded)
    figures = [
        {"claim": found["claim"], "part": label, "figure": part, "verdict": CLAIMS[key].judge([part])}
        for key, found in judged.iterrows()
        for label, part in found["parts"].items()
    ]
    if figures:
        show_table(pd.DataFrame(figures), "Each part on its own, to three decimals.", folded=True)
