"""What the regression chapter finds, in sentences that follow its intervals.

Draws are those of `bootstrap_authors`, with a column for each `corpus` and `encoder`.
"""

import pandas as pd

from stylelib.claims._claim import Findings
from stylelib.claims._papers import reported
from stylelib.claims._regression_rules import AUTHOR_EMBEDDINGS, better_author_embedding
from stylelib.errors import listed
from stylelib.measures import change_from, interval


def regression_findings(
    attributed: pd.DataFrame, families: pd.DataFrame, mse: pd.DataFrame, topic: pd.DataFrame
) -> Findings:
    """The paper's finding, and then each corpus's on attribution, style and topic.

    `attributed` has estimates of the `accuracy` by `corpus` and number of `authors`, and `families` the
    `mean` MSE by `corpus`, `encoder` and `family`. `mse` and `topic` are draws of the MSE and the accuracy.
    """
    findings = {"In the paper.": _in_paper()}
    for corpus, rows in families.groupby("corpus", sort=False):
        if len(tried := attributed[attributed["corpus"] == corpus]):
            findings[f"{corpus}: attribution."] = _attribution(tried.set_index("authors")["accuracy"])
        findings[f"{corpus}: style."] = f"{_order(mse[corpus])} {_wins(rows)}"
        findings[f"{corpus}: topic."] = _topic(topic[corpus])
    return findings


def _in_paper() -> str:
    paper = reported("terreau-tables-5-7").set_index(["encoder", "corpus"])
    rivals = paper.loc[AUTHOR_EMBEDDINGS].groupby("corpus", sort=False).min()
    use, sbert = (listed((paper.loc[encoder] < rivals).sum(axis=1)) for encoder in ("USE", "SBERT"))
    return (
        f"Of the {paper.shape[1]} families, USE beats both author embeddings on {use} for "
        f"{listed(rivals.index)}, and SBERT on {sbert}."
    )


def _attribution(accuracy: pd.Series) -> str:
    most = accuracy.index.max()
    level = accuracy[most].side(1 / most, ("below", "not clearly above", "above"))
    return (
        f"Among {most} authors the features alone are right {accuracy[most]:.0%} of the time, {level} the "
        f"{1 / most:.0%} of chance."
    )


def _order(mse: pd.DataFrame) -> str:
    ranked = pd.Series({encoder: interval(draws).value for encoder, draws in mse.items()}).sort_values()
    order = listed(f"{encoder} {value:.2f}" for encoder, value in ranked.items())
    first, second = ranked.index[:2]
    lead = interval(mse[second] - mse[first])
    gap = f"leads {second} by" if lead.low > 0 else f"cannot be told apart from {second}, as its lead is"
    failed = [name for name, gain in change_from(mse, encoder="Random").items() if interval(gain).high >= 0]
    caveat = f" Random vectors are not clearly worse than {listed(failed)}." if failed else ""
    return f"Averaged over the families, the MSEs are {order}. {first} {gap} {lead:.3f}.{caveat}"


def _wins(families: pd.DataFrame) -> str:
    means = families.pivot(index="family", columns="encoder", values="mean").dropna()
    # Beating a rival means nothing unless an embedding also beats knowing nothing.
    held = means.where(means.lt(means["Random"].clip(upper=1), axis=0))
    if held.isna().all(axis=None):
        return "None beats both random vectors and a plain guess anywhere, so their order means nothing."
    pretrained = [name for name in families["encoder"].unique() if name not in [*AUTHOR_EMBEDDINGS, "Random"]]
    wins = listed(f"{name} on {(held[name] < better_author_embedding(means)).sum()}" for name in pretrained)
    return (
        f"Of the {len(means)} families, the pretrained encoders beat both author embeddings, random vectors "
        f"and a plain guess as follows: {wins}. The best-held family is "
        f"{str(held.min(axis=1).idxmin()).replace('_', ' ')}."
    )


def _topic(accuracy: pd.DataFrame) -> str:
    rival = max(accuracy.columns.drop("Content-Info"), key=lambda name: interval(accuracy[name]).value)
    gap = interval(accuracy["Content-Info"] - accuracy[rival])
    verdict = gap.side(0, ("worse than", "not clearly different from", "better than"))
    finding = (
        f"The paper finds Content-Info best on topic. Here its accuracy is {verdict} that of the best of the "
        f"others ({rival}): a difference of {gap:+.2f}."
    )
    if any(interval(gain).low > 0 for _, gain in change_from(accuracy, encoder="commonest topic").items()):
        return finding
    return f"{finding} But no embedding clearly beats guessing the commonest topic, so that means little."


def feature_findings(errors: pd.DataFrame) -> Findings:
    """Which features UAR holds, from its `mse` by `corpus`, `family` and `name`."""
    findings = {}
    for corpus, rows in errors.groupby("corpus", sort=False):
        varying = rows.dropna().sort_values("mse")
        best = varying.head(5)[["name", "family", "mse"]].to_numpy()
        named = listed(f"“{name}” ({family.replace('_', ' ')}, {mse:.2f})" for name, family, mse in best)
        findings[f"{corpus}."] = (
            f"UAR explains over half the variance of {(varying['mse'] < 0.5).sum()} of the {len(varying)} "
            f"features that vary, and under a tenth for {(varying['mse'] > 0.9).sum()}. It holds these best: "
            f"{named}."
        )
    return findings


def probe_control_findings(mse: pd.DataFrame) -> Findings:
    """What the controls show, from draws of the MSE by `corpus`, `condition` and `encoder`."""
    return {f"{corpus}.": _controls(mse[corpus]) for corpus in mse.columns.unique("corpus")}


def _controls(mse: pd.DataFrame) -> str:
    gain = {name: interval(1 - mse[name]["UAR"] / mse[name]["Random"]) for name in mse.columns.unique(0)}
    changes = change_from(mse["whole text"], encoder="UAR")
    shifts = listed(f"{interval(changes[f'UAR, {name}']):+.3f} under {name}" for name in ("Lite", "Grande"))
    halves = (
        f"From half of the texts it is {gain['same texts']:.0%}, and from the other half "
        f"{gain['other texts']:.0%}."
        if "other texts" in gain
        else "Too few authors have two texts to compare halves."
    )
    return (
        f"UAR's error is {gain['whole text']:.0%} below that of random vectors, and "
        f"{gain['without topic']:.0%} once topic is taken out. {halves} Masking in training changes its MSE "
        f"by {shifts}."
    )
