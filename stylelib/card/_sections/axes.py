"""Style against content: what an encoder keeps without the content words, and with those alone."""

import pandas as pd

from stylelib.card._results import Card
from stylelib.card._sections.measured import Measured, enter_mrr, wide
from stylelib.card._trial import Tables, Trial, left_out
from stylelib.claims import LEANINGS, Findings
from stylelib.corpora import LEAST_ITEMS
from stylelib.measures import bootstrap_mrr, interval
from stylelib.report import cross_plot, listed, say, show_figure, show_table
from stylelib.text import each_document

TABLES = ("axes",)
_SCORE, _SHARE = "MRR above chance", "share of plain"


def measure_axes(trial: Trial) -> Tables:
    if reason := trial.sample.lacks(authors=LEAST_ITEMS):
        return left_out(reason, "axes")
    masked = trial.masked_ranks.query("condition in ['plain', 'masked']")
    trial.edits["content words alone"] = alone = trial.content_words.alone
    sides = each_document(trial.sample.queries, alone), each_document(trial.sample.targets, alone)
    ranks = [masked.replace({"condition": {"masked": "style"}}), trial.search({"content": sides})]
    return {"axes": pd.concat(ranks, ignore_index=True)}


def _draws(measured: Measured) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A share of a score that may be nothing would be noise, so only those clearly above chance get one."""
    above = bootstrap_mrr(measured.tables["axes"], ["condition", "encoder"]) - measured.chance
    working = [name for name, draws in above["plain"].items() if interval(draws).low > 0]
    shares = {axis: above[axis][working] / above["plain"][working] for axis in ("style", "content")}
    return above, pd.concat(shares, axis=1, names=["condition", "encoder"])


def score(measured: Measured, card: Card) -> None:
    if measured.usable("axes", "the two axes", card):
        enter_mrr(card, "axes", measured.tables["axes"].query("condition == 'content'"))
        for measure, draws in zip((_SCORE, _SHARE), _draws(measured), strict=True):
            card.bootstrap_tests(
                "axes", measure, draws.melt(ignore_index=False).reset_index(names="replicate")
            )


def axes_findings(above: pd.DataFrame, shares: pd.DataFrame, kinds: pd.Series) -> Findings:
    """Which way each encoder leans, from draws of its MRR `above` chance, and of the `shares` of that."""
    findings = {}
    for name in kinds.index[kinds == "encoder"]:
        if ("style", name) not in shares:
            findings[f"{name}."] = "It is not clearly above chance on plain text, so its place says little."
            continue
        plain, style, content = (interval(above[axis, name]).value for axis in ("plain", "style", "content"))
        side = interval(above["style", name] - above["content", name]).side(0, LEANINGS)
        findings[f"{name} {side}."] = (
            f"On plain text it scores {plain:.2f} above chance. With content words masked it keeps "
            f"{style:.2f}, or {interval(shares['style', name]):.0%}. With content words alone it keeps "
            f"{content:.2f}, or {interval(shares['content', name]):.0%}."
        ).replace(" -", " −")
    if files := list(kinds.index[kinds == "file"]):
        findings[""] = f"A file of vectors cannot read edited text, so the figure lacks {listed(files)}."
    return findings


def show(measured: Measured, card: Card) -> None:
    card.show_left_out("the two axes")
    if not measured.ran("axes"):
        return
    say(measured.size["content words"])
    scores, kept = (wide(card.figures("axes", measure), measure) for measure in (_SCORE, _SHARE))
    points = pd.concat({_SCORE: scores, "The same, as a share of plain": kept}, names=["title"])
    show_figure(
        cross_plot(points.reset_index(), x="content", y="style", hue="encoder", panel="title"),
        f"How well each encoder finds an author among {measured.size['authors']:,}, from whole queries and "
        "targets. Above the dashed line it keeps more by style than by content. Bars are 95% intervals.",
        alt="Each encoder as a point with error bars, content across and style up, about a diagonal line.",
    )
    say(axes_findings(*_draws(measured), measured.kinds))
    say(card.findings("axes", _SCORE, "style", lead="On style,"))
    say(card.findings("axes", _SCORE, "content", lead="On content,"))
    show_table(
        scores[["plain", "style", "content"]].join(kept.add_suffix(" share")),
        "The two axes. Shares are given only where the plain score is clearly above chance.",
        dict.fromkeys(scores, ".2f") | {"style share": ".0%", "content share": ".0%"},
        folded=True,
    )
    card.show_tests("axes")
