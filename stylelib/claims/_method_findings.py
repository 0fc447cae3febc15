"""What the checks of this book's own UAR find."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from stylelib.claims._claim import Findings
from stylelib.encoders import labelled_baselines
from stylelib.errors import listed
from stylelib.measures import change_from, interval, share_of
from stylelib.text import schema_name


def settings_findings(mrr: pd.DataFrame, baselines: Iterable[Any]) -> Findings:
    """The best candidate and its lead, from draws of the MRR of the candidates and the `baselines`."""
    rivals = list(labelled_baselines(baselines))
    best = mrr.drop(columns=rivals).iloc[0].idxmax()
    sides: dict[str, list[str]] = {}
    for name in rivals:
        lead = interval(mrr[best] - mrr[name])
        verb = lead.side(0, ("trails", "differs, but not clearly, from", "leads"))
        sides.setdefault(verb, []).append(f"{name} by {lead:+.2f}")
    leads = "".join(f"It {verb} {listed(gaps)}. " for verb, gaps in sides.items())
    return {
        "The choice.": f"Over all queries the best UAR is that of {best}. {leads}Being the best of "
        "several flatters it a little."
    }


def epochs_findings(mse: pd.DataFrame, tolerance: float) -> Findings:
    """Where each error levels off, from draws of the MSE by `setting` and its rising `value`."""
    findings = {}
    for setting in mse.columns.unique("setting"):
        errors = mse[setting].iloc[0]
        enough = errors.index[errors <= errors.min() + tolerance][0]
        findings[f"{setting}."] = (
            f"The error is still falling at {enough:,}, the most that was tried."
            if enough == errors.index[-1]
            else f"The fewest within {tolerance} of the lowest error is {enough:,}. Going on to "
            f"{errors.index[-1]:,} changes the error by "
            f"{interval(mse[setting, errors.index[-1]] - mse[setting, enough]):+.3f}."
        )
    return findings


def shortcut_findings(mrr: pd.DataFrame, judged: pd.DataFrame, against: str = "frozen") -> Findings:
    """How each model differs from one, from draws by backbone and schema, and each one's verdicts."""
    gains = change_from(mrr, backbone=against)
    shifts = change_from(share_of(mrr, schema="unmasked"), backbone=against)
    other = "the frozen backbone" if against == "frozen" else f"“{against}”"
    findings = {}
    for way in judged.columns.drop(against):
        changed = [f"“{claim}”" for claim in judged.index[judged[way] != judged[against]]]
        outcome = f"The verdict changes on {listed(changed)}." if changed else "No verdict changes."
        points = (100 * shifts[way]).items()
        kept = (f"{interval(draws):+.0f} points under {schema_name(name)}" for name, draws in points)
        findings[f"{way[:1].upper()}{way[1:]}."] = (
            f"{outcome} Against {other}, the unmasked MRR moves by "
            f"{interval(gains[way, 'unmasked']):+.2f}, and the share kept by {listed(kept)}."
        )
    return findings


def training_findings(mrr: pd.DataFrame, minutes: pd.Series) -> Findings:
    """The compact recipe against its plain loop and the frozen one, from draws of the MRR and their costs."""
    ours = "compact, one layer"
    words = ("lower", "not clearly different", "higher")
    findings = {}
    for lead, other in [
        ("a plain loop", "the same, plain loop"),
        ("no layer", "compact, no layer"),
        ("the frozen backbone", "whitened, frozen"),
    ]:
        gap, ratio = interval(mrr[ours] - mrr[other]), minutes[other] / minutes[ours]
        speed = f"is {ratio:.1f} times as fast" if ratio >= 1 else f"takes {1 / ratio:.1f} times as long"
        score = f"{gap.side(0, words)} ({gap:+.3f})"
        findings[f"Against {lead}."] = (
            f"The compact UAR of one layer {speed} to train, and its MRR is {score}."
        )
    return findings
