"""The book's answer to its title, in sentences that follow the published intervals."""

from collections.abc import Mapping

import pandas as pd

from stylelib.claims._claim import Findings, Tables
from stylelib.errors import listed, number
from stylelib.measures import bootstrap_mrr, chance_mrr, interval, share_of

_HIDDEN, _ALONE, _FLAT = "content words hidden", "only content words left", "query's typography flattened"
_GRANDE, _PARAPHRASED = "trained without content words", "query paraphrased"
# For each of the report card's tables, its conditions in words.
_CHANGES = {
    "axes": {"style": _HIDDEN, "content": _ALONE},
    "ladder": {"all typography": _FLAT},
    "paraphrased": {"paraphrased": _PARAPHRASED},
}
# The experiments' schemas and versions of the query, in words.
_SCHEMAS = {"pertle-lite": "trained without nouns", "pertle-grande": _GRANDE}
_VERSIONS = {"Para": _PARAPHRASED, "all typography": _FLAT}
LEANINGS = ("leans to content", "has no clear leaning", "leans to style")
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


def kept_by_uar(study: Mapping[str, Tables]) -> pd.DataFrame:
    """From the tables of `masking` and `paraphrase`, draws of the share of its MRR that UAR keeps.

    There is a column for each `change` to the text and each `domain`, on which UAR is trained and tested.
    """
    grid = study["masking"]["ranks"].query("train == test")
    grid = grid[grid["schema"].isin(["unmasked", *_SCHEMAS])]
    masked = share_of(bootstrap_mrr(grid, "schema", within="test"), schema="unmasked")
    edited = _kept_of_query(study["paraphrase"], "UAR")
    kept = {words: masked.xs(schema, axis=1, level="schema") for schema, words in _SCHEMAS.items()}
    kept |= {words: edited.xs(version, axis=1, level="version") for version, words in _VERSIONS.items()}
    return pd.concat(kept, axis=1, names=["change", "domain"])


def _kept_of_query(paraphrase: Tables, encoder: str) -> pd.DataFrame:
    searches = pd.concat([paraphrase["ranks"], paraphrase["ladder"]])
    searches = searches[(searches["encoder"] == encoder) & searches["version"].isin(["Orig", *_VERSIONS])]
    return share_of(bootstrap_mrr(searches, "version", within="domain"), version="Orig")


def answer_findings(study: Mapping[str, Tables]) -> Findings:
    """Style or content, and how surely, from the tables of `masking`, `paraphrase`, `audit` and `rewriting`.

    Without those of `masking`, the answer is the report card's alone.
    """
    bibles = study["rewriting"]["cosines"].query("encoder == 'UAR' and text == 'as written'")
    stel = study["audit"]["stel"].query("encoder == 'UAR' and condition == 'STEL-or-Content'")
    findings = _card(study["audit"])
    if "masking" in study:
        second = {"A second test.": " ".join(findings.values())}
        findings = _experiments(study) | second | _disguised(study["rewriting"]["ranks"])
    return findings | {
        "Where content and style compete.": "Two tests offer UAR a text with the same content and one with "
        f"the same style. It takes the style in {stel['value'].mean():.0%} of the sentences of the benchmark "
        f"STEL-or-Content, and in {bibles.eval('style > content').mean():.0%} of the passages from "
        "translations of the Bible. Both favour content, since texts with the same content share many words.",
    }


def _experiments(study: Mapping[str, Tables]) -> Findings:
    kept = kept_by_uar(study)
    masked, paraphrased, flat = (kept[change].mean(axis=1) for change in (_GRANDE, _PARAPHRASED, _FLAT))
    grande, reworded, left = interval(masked), interval(paraphrased), interval(flat)
    by_sbert = _kept_of_query(study["paraphrase"], "SBERT").iloc[0].groupby("version").mean()
    flattened = listed(f"{interval(draws).value:.0%} on {domain}" for domain, draws in kept[_FLAT].items())
    writers = study["masking"]["domains"]["test authors"].sum()
    queries = study["paraphrase"]["ranks"].groupby("domain")["query"].nunique().sum()
    return {
        "Our answer.": f"Our small UAR captures {_HOLDS[reworded.high < 1, grande.high < 1]}, and by Wang "
        f"et al.'s two tests it {interval(masked - paraphrased).side(0, LEANINGS)}: it keeps "
        f"{grande.value:.0%} of its score when it is trained with all content words hidden, and "
        f"{reworded.value:.0%} when the text to be attributed is paraphrased. It relies "
        f"{left.side(0.5, ('heavily', 'in good part', 'only partly'))} on typography: with that text's "
        f"capitals, punctuation, contractions and spacing flattened, it keeps {left.value:.0%}.",
        "How sure that is.": f"The first two shares have 95% intervals of {grande.low:.0%} to "
        f"{grande.high:.0%} and {reworded.low:.0%} to {reworded.high:.0%}. They are means over "
        f"{len(kept[_FLAT].columns)} kinds of text, with {writers:,} test authors for the first and "
        f"{queries:,} for the second. One test changes the training and the other the search, so the gap "
        "between them is only a rough measure. Paraphrasing also changes more than style: SBERT, a model of "
        f"meaning, keeps {by_sbert['Para']:.0%} under it. Flattening leaves the author's other texts as "
        "they were, so part of its cost is that mismatch. Under it SBERT keeps "
        f"{by_sbert['all typography']:.0%}, and UAR {flattened}.",
    }


def _disguised(ranks: pd.DataFrame) -> Findings:
    writers = ranks["query"].nunique()
    above = bootstrap_mrr(ranks.query("encoder == 'UAR'"), "essay") - chance_mrr(writers)
    kept = interval(above.drop(columns="ordinary").mean(axis=1) / above["ordinary"])
    return {
        "In disguise.": f"When {writers} writers hide their style on purpose, UAR keeps {kept:.0%} of its "
        "score above chance. Their topic changes too, so this does not tell style from content."
    }


def _card(audit: Tables) -> Findings:
    uar = kept_above_chance(audit).xs("UAR", axis=1, level="encoder")
    lead = interval(100 * (uar[_HIDDEN] - uar[_ALONE]))
    return {
        "Our answer.": f"On the report card of one UAR, tested on {audit['corpus']['authors'].item()} "
        f"Reddit writers, it {lead.side(0, LEANINGS)}: of its score above chance, it keeps "
        f"{interval(uar[_HIDDEN]).value:.0%} when content words are hidden from the search, and "
        f"{interval(uar[_ALONE]).value:.0%} when only they are left.",
        "How sure that is.": f"The gap has a 95% interval of {number(lead.low, '.0f')} to "
        f"{number(lead.high, '.0f')} points. Any lead for style may be all typography, since leaving only "
        "the content words also drops capitals and punctuation.",
    }
