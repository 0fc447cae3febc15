"""The book's answer to its title, in sentences that follow the published intervals."""

from collections.abc import Mapping

import pandas as pd

from stylelib._runtime.wording import listed
from stylelib.claims._claim import Findings, Tables
from stylelib.measures import bootstrap_mrr, chance_mrr, interval

_HIDDEN, _ALONE, _FLAT = "content words hidden", "only content words left", "query's typography flattened"
# For each of the report card's tables, its conditions in words.
_CHANGES = {
    "axes": {"style": _HIDDEN, "content": _ALONE},
    "ladder": {"all typography": _FLAT},
    "paraphrased": {"paraphrased": "query paraphrased"},
}
_LEANS = ("leans to content", "leans clearly neither way", "leans to style")
_HOLDS = {
    (True, True): "both style and content",
    (True, False): "style, but not clearly content",
    (False, True): "content, but not clearly style",
    (False, False): "neither style nor content clearly",
}


def kept_above_chance(audit: Tables) -> pd.DataFrame:
    """From a report card's tables, draws of the share of its MRR above chance that each encoder keeps.

    There is a column for each `change` to the text and each `encoder`, but for random vectors.
    """
    chance = chance_mrr(audit["corpus"]["authors"].item())
    kept: dict[str, pd.DataFrame] = {}
    for table, changes in _CHANGES.items():
        above = bootstrap_mrr(audit[table].query("encoder != 'Random'"), ["condition", "encoder"]) - chance
        kept |= {words: above[condition] / above["plain"] for condition, words in changes.items()}
    return pd.concat(kept, axis=1, names=["change", "encoder"])


def answer_findings(study: Mapping[str, Tables]) -> Findings:
    """Style or content, and how surely, from the tables of `audit`, `paraphrase` and `rewriting`."""
    uar = kept_above_chance(study["audit"]).xs("UAR", axis=1, level="encoder")
    style, content, flat = interval(uar[_HIDDEN]), interval(uar[_ALONE]), interval(1 - uar[_FLAT])
    lead = interval(100 * (uar[_HIDDEN] - uar[_ALONE]))
    bibles = study["rewriting"]["cosines"].query("encoder == 'UAR' and text == 'as written'")
    stel = study["audit"]["stel"].query("encoder == 'UAR' and condition == 'STEL-or-Content'")
    part = flat.side(0.5, ("only partly", "in good part", "heavily"))
    return {
        "Our answer.": f"Our small UAR captures {_HOLDS[style.low > 0, content.low > 0]}, and on Reddit "
        f"comments it {lead.side(0, _LEANS)}: of its score above chance, it keeps {style.value:.0%} when the "
        f"content words are hidden, and {content.value:.0%} when only they are left. It relies {part} on "
        f"typography: flattening the capitals, punctuation, contractions and spacing of the text to be "
        f"attributed takes {flat.value:.0%} of that score.",
        "How sure that is.": f"The gap between the first two shares is {lead.value:.0f} points, with a 95% "
        f"interval from {lead.low:.0f} to {lead.high:.0f}, for one trained model and "
        f"{study['audit']['corpus']['authors'].item()} writers on one site. The gap may be all typography, "
        "since leaving only the content words also drops capitals and punctuation. Typography's part depends "
        "on the kind of text: in the paraphrasing experiment, which has a simpler UAR, flattening lowers the "
        f"score by {_flattening(study['paraphrase'])}.",
        "Where content and style compete.": "Two tests offer UAR a text with the same content and one with "
        f"the same style. It takes the style in {stel['value'].mean():.0%} of the sentences of the benchmark "
        f"STEL-or-Content, and in {bibles.eval('style > content').mean():.0%} of the passages from "
        "translations of the Bible. Both favour content, since texts with the same content share many words.",
    }


def _flattening(paraphrase: Tables) -> str:
    searches = pd.concat([paraphrase["ranks"], paraphrase["ladder"]])
    searches = searches.query("encoder == 'UAR' and version in ['Orig', 'all typography']")
    mrr = bootstrap_mrr(searches, "version", within="domain")
    lost = {name: interval(1 - mrr[name, "all typography"] / mrr[name, "Orig"]) for name, _ in mrr}
    return listed(f"{share.value:.0%} on {domain}" for domain, share in lost.items())
