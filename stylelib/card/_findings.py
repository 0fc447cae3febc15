"""What a card finds, in sentences that follow their intervals.

`above` holds draws of the MRR above chance, by `condition` and `encoder`. `kinds` gives each encoder's kind.
"""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from stylelib.card._results import Card
from stylelib.claims import Findings
from stylelib.measures import chance_mrr, interval
from stylelib.report import listed

_LEANINGS = ("leans to content", "leans clearly neither way", "leans to style")


def sample_findings(size: Mapping[str, Any], kinds: pd.Series, uar_authors: int) -> Findings:
    """What was read, and by what. `size` is the row of the table `corpus`."""
    findings = {}
    if size["authors"]:
        findings[""] = (
            f"The sample is {size['authors']:,} of the {size['corpus authors']:,} authors of "
            f"{size['corpus']}, so an MRR of {chance_mrr(size['authors']):.3f} is chance. The length of "
            f"queries and targets is {size['documents']}, counted in documents. Where queries are edited, "
            f"it is {size['edited documents']}, and only {size['edited queries']:,} are used."
        )
        findings["Truncation."] = (
            f"So that all encoders read the same text, documents are cut at {size['tokens']} tokens of "
            f"{size['tokenizer']}. That shortens {size['truncated']:,} of the {size['texts']:,}. The "
            "parameter “tokens” moves the cut."
        )
    if uar_authors:
        findings["UAR"] = (
            f"is Wang et al.'s kind of authorship model, made small: one frozen layer of {size['tokenizer']}"
            f", with a head trained here on {uar_authors:,} other authors of the corpus."
        )
    if size["corpus"] in ("brown", "brown-informative", "brown-imaginative"):
        findings["A caution."] = (
            "The Brown corpus has no author labels. Each of its samples stands for an author, who then keeps "
            "to one subject, so content is a far better clue than it is among real writers."
        )
    for name in kinds.index[kinds == "file"]:
        findings[f"{name} is a file of vectors."] = (
            "It cannot read new text, so it is only in the radar and, if it has two vectors an author, in "
            "the first search. Its vectors may come from more text than the others saw."
        )
    return findings


def axes_findings(above: pd.DataFrame, shares: pd.DataFrame, kinds: pd.Series) -> Findings:
    """Which way each encoder leans. `shares` has draws only for those that are clearly above chance."""
    findings = {}
    for name in kinds.index[kinds == "encoder"]:
        if ("style", name) not in shares:
            findings[f"{name}."] = (
                "On the short queries of this figure it is not clearly above chance, so its place there "
                "says little. It may do better with more text, as below."
            )
            continue
        plain, style, content = (interval(above[axis, name]).value for axis in ("plain", "style", "content"))
        side = interval(above["style", name] - above["content", name]).side(0, _LEANINGS)
        findings[f"{name} {side}."] = (
            f"On plain text it scores {plain:.2f} above chance. With content words masked it keeps "
            f"{style:.2f}, or {interval(shares['style', name]):.0%}. Paraphrased and flattened, it keeps "
            f"{content:.2f}, or {interval(shares['content', name]):.0%}."
        ).replace(" -", " −")
    if files := list(kinds.index[kinds == "file"]):
        findings[""] = f"A file of vectors cannot read edited text, so the figure lacks {listed(files)}."
    return findings


def edit_findings(above: pd.DataFrame, kinds: pd.Series, habits: Collection[str]) -> Findings:
    """What the edits cost each encoder that is clearly above chance, and which `habits` it relies on."""
    findings = {}
    for name in kinds.index[kinds == "encoder"]:
        own = above.xs(name, axis=1, level="encoder")
        if interval(own["plain"]).low > 0:
            lost = {edit: interval(1 - draws / own["plain"]) for edit, draws in own.items()}
            reworded = f", and paraphrasing {lost['paraphrased']:.0%}" if "paraphrased" in lost else ""
            alone = "No one edit clearly hurts it"
            if costly := [edit for edit in lost if edit in habits and lost[edit].low > 0]:
                alone = f"Taken alone, it clearly relies on {listed(costly)}"
            findings[f"{name}."] = (
                f"Flattening all typography costs it {lost['all typography']:.0%} of its score above chance"
                f"{reworded}. {alone}."
            )
    return findings


def quality_findings(quality: pd.DataFrame, paraphraser: str) -> Findings:
    """How far the paraphrases stray, from draws of their mean `BERTScore` and `edit distance`."""
    return {
        "": f"The paraphrases are by {paraphraser}. On each query's first document their BERTScore is "
        f"{interval(quality['BERTScore']):.2f}, where 1 is a copy and 0 an unrelated text, and they change "
        f"{interval(quality['edit distance']):.0%} of the characters."
    }


def radar_findings(by_family: pd.DataFrame, card: Card) -> Findings:
    """Which encoders hold the features best, if any holds them at all."""
    if any(mse.value < 1 for mse in by_family.query("condition == 'all families'")["MSE"]):
        return card.findings("features", "MSE", "all families", lead="Over all families,")
    return {
        "": "Over all families no encoder does better than guessing the average, so their order means "
        "nothing."
    }
