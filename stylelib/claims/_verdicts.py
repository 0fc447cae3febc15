"""The papers' claims, judged on a run's measurements."""

from collections.abc import Mapping

import pandas as pd

from stylelib._runtime.wording import listed
from stylelib.claims import _masking_rules, _regression_rules, _style_rules
from stylelib.claims._claim import Tables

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
