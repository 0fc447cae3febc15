"""The papers' claims, judged on a run's measurements."""

from collections.abc import Mapping

import pandas as pd

from stylelib._runtime.wording import listed
from stylelib.claims import _masking_rules, _regression_rules, _style_rules
from stylelib.claims._claim import Findings, Tables

CLAIMS = _masking_rules.CLAIMS | _style_rules.CLAIMS | _regression_rules.CLAIMS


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


def _tally(judged: pd.DataFrame) -> str:
    counts = judged["verdict"].value_counts()
    words = {"holds": ("holds", "hold"), "does not hold": ("does not hold", "do not hold")}
    words |= {verdict: (f"is {verdict}", f"are {verdict}") for verdict in ("inconclusive", "untested")}
    found = (f"{counts[key]} {said[int(counts[key] > 1)]}" for key, said in words.items() if key in counts)
    return f"Of {len(judged)} claims in the published study, {listed(found)}."


def verdict_findings(judged: pd.DataFrame) -> Findings:
    """The tally of the published study's `verdicts`, and how another reading of one claim would fare."""
    words, least = ("below", "not clearly above", "above"), CLAIMS["grande"].low
    parts = judged.loc["grande-more", "parts"].items()
    sides = listed(f"{kept.side(least, words)} {least:.0%} on {domain}" for domain, kept in parts)
    return {
        "In all.": _tally(judged),
        "Another reading of “not dramatic”.": "The rule sets Grande against the unmasked model, whose drop "
        "the paper calls “surprisingly small”. Its words “not dramatically” set Grande against Lite, which "
        f"is the easier test. That share is {sides}.",
    }
