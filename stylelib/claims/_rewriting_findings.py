"""What the chapter on translations and disguises finds, in sentences that follow its intervals."""

import pandas as pd

from stylelib.claims._claim import Findings
from stylelib.errors import listed
from stylelib.measures import interval

_FOLLOWS = ("mostly follows the content", "follows neither clearly more", "mostly follows the style")
_TELLS = ("below", "not clearly above", "above")


def translation_findings(prefers: pd.DataFrame, tells: pd.DataFrame) -> Findings:
    """From draws, by `text` and `encoder`, of how often each `prefers` style and `tells` the translation."""
    findings = {}
    for name, draws in prefers["as written"].items():
        written, flat = interval(draws), interval(prefers["flattened", name])
        told = interval(tells["flattened", name])
        findings[f"{name}."] = (
            f"It {written.side(0.5, _FOLLOWS)}: it prefers style in {written:.0%} of the comparisons, and in "
            f"{flat:.0%} once typography is flattened. Flattened, it tells the translation in {told:.0%}, "
            f"which is {told.side(0.5, _TELLS)} chance."
        )
    return findings


def disguise_findings(above: pd.DataFrame) -> Findings:
    """From draws of the MRR `above` chance, by `encoder` and `essay`."""
    findings = {}
    for name in above.columns.unique("encoder"):
        plain, disguised = above[name]["ordinary"], above[name].drop(columns="ordinary")
        if not interval(plain).low > 0:
            findings[f"{name}."] = (
                "It is not clearly above chance on ordinary text, so it has nothing to lose."
            )
            continue
        found = [essay for essay, draws in disguised.items() if interval(draws).low > 0]
        shares = listed(f"{interval(draws / plain):.0%} under {essay}" for essay, draws in disguised.items())
        rest = f"clearly above chance under {listed(found)}" if found else "no longer clearly above chance"
        findings[f"{name}."] = f"Of its score above chance it keeps {shares}. In disguise it is {rest}."
    return findings
