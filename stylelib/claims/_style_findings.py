"""What the chapters on paraphrasing and on new tasks find, in sentences that follow their intervals."""

import pandas as pd

from stylelib.claims._claim import Draws, Findings, Tables
from stylelib.claims._papers import reported
from stylelib.claims._style_rules import CLAIMS, absolute, error_gaps, growing_uars, growth, relative
from stylelib.errors import listed
from stylelib.measures import interval

_LARGER_SHARE = (
    "SBERT loses the larger share, against the paper",
    "these queries cannot show which loses the larger share",
    "UAR loses the larger share, as in the paper",
)
_AGREEMENT = {
    "holds": "agrees with",
    "does not hold": "goes against",
    "inconclusive": "neither confirms nor contradicts",
}
_LINK = (
    "Worse paraphrases fall further, so lost meaning may explain part of the drop",
    "No link between BERTScore and the fall is detected",
    "Better paraphrases fall further",
)


def mrpc_findings(quality: pd.DataFrame, references: pd.DataFrame) -> Findings:
    """How the kept paraphrases compare with MRPC+, if that is among the `references`."""
    tables = {"quality": quality, "references": references}
    rules = [CLAIMS["mrpc-meaning"], CLAIMS["mrpc-form"]]
    if not all(parts := [rule.ours(tables) for rule in rules]):
        return {}
    meaning, form = (interval(rule.pool(pd.DataFrame(own))) for rule, own in zip(rules, parts, strict=True))
    much = meaning.side(rules[0].low, ("clearly less", "perhaps less", "about as much"))
    return {
        "Against people's paraphrases.": f"Those chosen keep {much} of the meaning. As a share of that of "
        f"MRPC+, their BERTScore is {meaning:.0%} and their edit distance is {form:.0%}, where we ask for "
        f"at least {rules[0].low:.0%}."
    }


def paraphrase_findings(mrr: pd.DataFrame, taus: pd.DataFrame) -> Findings:
    """From draws of the MRR by domain, encoder and version, and a table of each domain's `τ`."""
    findings = {}
    for test in taus.to_dict("records"):
        own = mrr[test["domain"]]
        drop, lost = interval(absolute(own["UAR"])), relative(own["UAR"])
        effect = drop.side(0, ("helps UAR", "has no clear effect on UAR", "hurts UAR"))
        text = f"Paraphrasing {effect}: it loses {interval(lost):.0%} of its MRR"
        if "SBERT" in own:
            gap = interval(lost - relative(own["SBERT"]))
            verdict = gap.side(0, _LARGER_SHARE)
            if gap.low > 0 and not drop.low > 0:
                verdict = "UAR fares worse than SBERT, though its own loss is not established"
            text += f", and SBERT {interval(relative(own['SBERT'])):.0%}. "
            text += f"The difference is {gap:+.0%}, so {verdict}"
        link = f"{test['τ'].side(0, _LINK)} (τ = {test['τ']:+.2f})"
        if reason := test.get("undefined"):
            link = f"τ is undefined: {reason}"
        findings[f"In {test['domain']}."] = f"{text}. {link}."
    return findings


def ladder_findings(mrr: pd.DataFrame) -> Findings:
    """Typography against paraphrasing, from draws of the MRR by domain, encoder and edit."""
    findings = {}
    for domain in mrr.columns.unique("domain"):
        uar = mrr[domain]["UAR"]
        flat, para = (1 - uar[edit] / uar["Orig"] for edit in ("all typography", "paraphrase"))
        gap = interval(flat - para).side(0, ("less than", "not clearly different from", "more than"))
        findings[f"In {domain}."] = (
            f"Flattening all typography costs UAR {interval(flat):.0%} of its MRR, which is {gap} the "
            f"{interval(para):.0%} that paraphrasing costs."
        )
    return findings


def growing_findings(tables: Tables) -> Findings:
    """How the drop changes from the smallest UAR to the largest, if there are two."""
    words, theirs = ("shrinks", "does not clearly change", "grows"), relative(reported("wang-table-2"))
    if not (drops := growth(absolute, tables)):
        return {}
    [span] = drops
    drop, share = interval(drops[span]), interval(growth(relative, tables)[span])
    return {
        "With more authors.": f"From {span} authors, Δ {drop.side(0, words)} ({drop:+.2f}) and the share "
        f"lost {share.side(0, words)} ({share:+.0%}). In the paper Δ grows while the share "
        f"lost stays between {theirs.min():.0%} and {theirs.max():.0%}: its larger models lose more mostly "
        "because they had more to lose."
    }


def task_findings(tables: Tables) -> Findings:
    """The largest UAR against SBERT on each task, and against the smallest UAR on style."""
    uars, findings = growing_uars(tables["eer"]), {}
    winners = (f"{uars[-1]} is better", "the two cannot be told apart", "SBERT is better")
    for task in ("style", "topic"):
        if gaps := error_gaps(task, "SBERT", tables):
            pooled = interval(CLAIMS[task].pool(pd.DataFrame(gaps)))
            verdict = _AGREEMENT[CLAIMS[task].judge(pooled)]
            findings[f"On {task}:"] = (
                f"{_by_size(gaps, winners)}. Over all sizes, UAR's error less SBERT's is {pooled:+.3f}. This "
                f"{verdict} the paper."
            )
    if trend := error_gaps("style", "smallest", tables):
        findings["With more authors."] = (
            "The paper finds that training on more authors makes UAR worse at broad styles, as it learns "
            f"finer distinctions. Here, against {uars[0]}, {uars[-1]} is "
            f"{_by_size(trend, ('better', 'not clearly different', 'worse'))}."
        )
    return findings


def _by_size(gaps: Draws, words: tuple[str, str, str]) -> str:
    sizes: dict[str, list[str]] = {}
    for label, gap in gaps.items():
        sizes.setdefault(interval(gap).side(0, words), []).append(label.removeprefix("groups of "))
    return "; ".join(f"{side} for groups of {listed(found)}" for side, found in sizes.items())
