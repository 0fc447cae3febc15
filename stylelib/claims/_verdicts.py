"""The papers' claims, judged on a run's measurements."""

import re
from collections.abc import Mapping

import pandas as pd

from stylelib.claims import _masking_rules, _regression_rules, _style_rules
from stylelib.claims._claim import Claim, Findings, Tables
from stylelib.errors import listed, number
from stylelib.measures import Estimate, interval

CLAIMS = _masking_rules.CLAIMS | _style_rules.CLAIMS | _regression_rules.CLAIMS

_CONTRARY = {"holds": "does not hold", "does not hold": "holds", "inconclusive": "does not hold"}


def verdicts(results: Mapping[str, Tables]) -> pd.DataFrame:
    """A row for each claim, by key. `results` holds the tables of each notebook that was run.

    The columns are `claim`, `verdict`, `parts` (estimates by label), what an untested claim `needs`, the
    `pooled` estimate that is judged, the `exceptions` (parts that clearly go the other way, or against an
    inconclusive claim), and whether the claim is `counted` among the papers' own.
    """
    rows = {}
    for key, claim in CLAIMS.items():
        absent = [name for name in claim.notebooks if name not in results]
        draws = {} if absent else claim.ours(*(results[name] for name in claim.notebooks))
        needs = f"a run of {listed(absent)}" if absent else "" if draws else claim.needs
        pooled = interval(claim.pool(pd.DataFrame(draws))) if draws else None
        verdict, parts = claim.judge(pooled), {label: interval(part) for label, part in draws.items()}
        exceptions = [label for label, part in parts.items() if claim.judge(part) == _CONTRARY[verdict]]
        rows[key] = claim.text, verdict, parts, needs, pooled, exceptions, claim.counted
    columns = ["claim", "verdict", "parts", "needs", "pooled", "exceptions", "counted"]
    return pd.DataFrame(rows.values(), list(rows), columns)


def _tally(judged: pd.DataFrame) -> str:
    counts = judged["verdict"].value_counts()
    words = {"holds": ("holds", "hold"), "does not hold": ("does not hold", "do not hold")}
    words |= {verdict: (f"is {verdict}", f"are {verdict}") for verdict in ("inconclusive", "untested")}
    found = (f"{counts[key]} {said[int(counts[key] > 1)]}" for key, said in words.items() if key in counts)
    papers = [re.split("[ ,]", CLAIMS[key].source)[0] for key in judged.index]
    held = (judged["verdict"] == "holds").groupby(papers, sort=False)
    each = listed(f"{own.sum()} of {paper} et al.'s {len(own)}" for paper, own in held)
    return f"Of {len(judged)} claims in the published study, {listed(found)}. Those that hold are {each}."


def _against_rule(claim: Claim, pooled: Estimate) -> str:
    spec = claim.spec
    if {number(end, spec) for end in pooled} & {number(end, spec) for end in (claim.low, claim.high)}:
        # Rounded onto the margin, it would seem to contradict its verdict.
        spec = re.sub(r"\d", lambda digits: str(int(digits[0]) + 1), spec)
    return f"“{claim.text}.” {claim.figure} is {pooled:{spec}}, and should be {claim.rule}."


def _exceptions(key: str, found: pd.Series) -> str:
    claim = CLAIMS[key]
    parts = listed(f"{label} ({found['parts'][label]:{claim.spec}})" for label in found["exceptions"])
    way = "holds" if found["verdict"] == "does not hold" else "fails"
    return f"“{claim.text}” clearly {way} on {parts}."


def verdict_findings(judged: pd.DataFrame) -> Findings:
    """The tally of the published study's `verdicts`, the claims that do not hold, and the exceptions."""
    counted = judged[judged["counted"]]
    findings = {"In all.": _tally(counted)}
    for lead, verdict in [("What does not hold.", "does not hold"), ("What is still open.", "inconclusive")]:
        rows = counted[counted["verdict"] == verdict]
        findings[lead] = " ".join(map(_against_rule, [CLAIMS[key] for key in rows.index], rows["pooled"]))
    excepted = (_exceptions(str(key), found) for key, found in counted.iterrows() if found["exceptions"])
    findings["Clear exceptions."] = " ".join(excepted)
    return {lead: text for lead, text in findings.items() if text}
