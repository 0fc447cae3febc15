"""The papers' claims, judged on a run's measurements."""

from collections.abc import Mapping

import pandas as pd

from stylelib.report import _masking_claims, _regression_claims, _style_claims
from stylelib.report._claim import Claim, Parts, Tables
from stylelib.report._display import listed, show_table

CLAIMS = _masking_claims.CLAIMS | _style_claims.CLAIMS | _regression_claims.CLAIMS
_MARKS = {"holds": "✓", "does not hold": "✗", "inconclusive": "?"}


def verdicts(results: Mapping[str, Tables]) -> pd.DataFrame:
    """A row for each claim, by key: `claim`, `verdict`, `parts` (estimates by label), and what it `needs`.

    `results` holds the tables of each notebook that was run. Only an untested claim needs anything.
    """
    rows = {}
    for key, claim in CLAIMS.items():
        absent = [name for name in claim.notebooks if name not in results]
        parts = {} if absent else claim.ours(*(results[name] for name in claim.notebooks))
        needs = f"a run of {listed(absent)}" if absent else "" if parts else claim.needs
        rows[key] = claim.text, claim.judge(parts.values()), parts, needs
    return pd.DataFrame(rows.values(), list(rows), ["claim", "verdict", "parts", "needs"])


def _lines(figures: Parts | Mapping[str, float], spec: str) -> str:
    return "\n".join(f"{label}: {format(value, spec).replace('-', '−')}" for label, value in figures.items())


def _row(claim: Claim, found: pd.Series) -> dict[str, str]:
    marked = {f"{_MARKS[claim.judge([part])]} {label}": part for label, part in found["parts"].items()}
    return {
        "claim": f"{claim.text}\n{claim.source}. {claim.figure} should be {claim.rule}.",
        "verdict": found["verdict"],
        "measured": _lines(marked, claim.spec) or f"needs {found['needs']}".replace("`", ""),
        "the paper's": claim.theirs if isinstance(claim.theirs, str) else _lines(claim.theirs(), claim.spec),
    }


def show_verdicts(judged: pd.DataFrame, caption: str, beside: pd.DataFrame | None = None) -> None:
    """What `verdicts` returns, with the rules, the papers' figures, and the verdicts of a run `beside`."""
    table = pd.DataFrame(_row(CLAIMS[key], found) for key, found in judged.iterrows())
    if beside is not None:
        table = table.rename(columns={"verdict": "published", "measured": "published figures"})
        table.insert(1, "your run", beside["verdict"][judged.index].to_numpy())
    marks = "A part is marked ✓ if it holds, ✗ if it does not, and ? if it is unclear, before any rounding."
    show_table(table, f"{caption} {marks}")
    figures = [
        {"claim": found["claim"], "part": label, "figure": part, "verdict": CLAIMS[key].judge([part])}
        for key, found in judged.iterrows()
        for label, part in found["parts"].items()
    ]
    if figures:
        show_table(pd.DataFrame(figures), "Each part on its own, to three decimals.", folded=True)
