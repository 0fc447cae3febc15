"""What the two masking chapters find, in sentences that follow their intervals.

`scores` has a row for each `train`, `test` and `schema`, with estimates of the `MRR` and the share `kept`.
"""

import pandas as pd

from stylelib.claims._claim import Findings, Tables
from stylelib.errors import listed
from stylelib.measures import chance_mrr, interval, retrieval, score_format
from stylelib.text import schema_name

_EFFECTS = ("lowers the score", "makes no clear difference", "raises the score")
_MISMATCH = (
    "so the model trained on masks was still making use of the words in the test",
    "which is no clear change, so the mismatch does not explain the loss",
    "so some of the loss was mismatch",
)
_FURTHER_WORDS = (
    "lower than Lite, so the further words were of use",
    "much as Lite does",
    "higher than Lite, so for this UAR the further words were more hindrance than help",
)


def kept_in_paper(theirs: pd.DataFrame) -> pd.DataFrame:
    """From the paper's grid, each schema's share of the unmasked MRR within each domain."""
    within = theirs[theirs["train"] == theirs["test"]].set_index("train").drop(columns="test")
    return within.div(within["unmasked"], axis=0).drop(columns="unmasked")


def topic_findings(mrr: pd.DataFrame, shared: float, domain: str) -> Findings:
    """What a topic gives away, from draws of the MRR by `encoder` and `rivals`.

    `shared` is the share of queries whose main topic is also their target's.
    """
    lost = {
        encoder: interval(1 - mrr[encoder, "same topic"] / mrr[encoder, "as many at random"])
        for encoder in mrr.columns.unique("encoder").drop("topics alone")
    }
    return {
        f"Topic, on {domain}.": f"The main topic of {shared:.0%} of the queries is also their target's. "
        f"Knowing the topics alone gives an MRR of {interval(mrr['topics alone', 'all']):.3f}, where UAR has "
        f"{interval(mrr['UAR', 'all']):.2f}. Having rivals of the same topic, and not as many at random, "
        f"takes {listed(f'{share:.0%} of the MRR of {encoder}' for encoder, share in lost.items())}."
    }


def grid_findings(scores: pd.DataFrame, tables: Tables, theirs: pd.DataFrame) -> Findings:
    """What masking costs within and across domains, and how that sits with the paper's grid `theirs`."""
    chance = tables["domains"].set_index("domain")["targets"].map(chance_mrr)
    within, spec = scores.query("train == test"), score_format(tables["ranks"])
    within = within.assign(works=[row.MRR.low > chance[row.test] for row in within.itertuples()])
    plain = within.query("schema == 'unmasked'").set_index("test")
    findings = {}
    if len(masked := within[within["test"].map(plain["works"])].dropna()):
        ours, paper = [kept.value for kept in masked["kept"]], kept_in_paper(theirs)
        paper = paper[[schema for schema in paper if schema in set(masked["schema"])] or paper.columns]
        findings["In short."] = (
            "Trained on masked text, UAR recognises its own domain's authors better than chance in "
            f"{masked['works'].sum()} of {len(masked)} cases. It keeps from {min(ours):.0%} to "
            f"{max(ours):.0%} of its unmasked score, where the paper's models keep from "
            f"{paper.min(axis=None):.0%} to {paper.max(axis=None):.0%}."
        )
    untrained = retrieval(tables["baselines"], ["test", "encoder"])["MRR"]
    for domain, rows in within.groupby("test", sort=False):
        scale = [f"{mrr:{spec}} for {name}" for name, mrr in untrained.get(domain, {}).items()]
        scale.append(f"{chance[domain]:{spec}} by chance")
        effects = "That is not clearly above chance, so the share kept under masking means nothing."
        findings[f"Within {domain}."] = (
            f"Unmasked, UAR scores {plain['MRR'][domain]:{spec}}, against {listed(scale)}. "
            + (_effects(rows.dropna()) if plain["works"][domain] else effects)
        )
    if found := [kept.side(1, _EFFECTS) for kept in scores.query("train != test")["kept"].dropna()]:
        findings["Across domains."] = (
            f"Of {len(found)} combinations of training domain, schema and another test domain, masking "
            f"{listed(f'{word} in {found.count(word)}' for word in _EFFECTS)}. These intervals are not "
            "corrected for their number, so about one in twenty would show a change where there is none."
        )
    return findings


def _effects(scores: pd.DataFrame) -> str:
    sides: dict[str, list[str]] = {}
    for schema, kept in zip(scores["schema"], scores["kept"], strict=True):
        sides.setdefault(kept.side(1, _EFFECTS), []).append(f"{schema_name(schema)} ({kept.value:.0%} kept)")
    return " ".join(f"Masking {side} under {listed(schemas)}." for side, schemas in sides.items())


def schema_findings(tests: pd.DataFrame, theirs: pd.DataFrame | None = None) -> Findings:
    """In how many pairs of domains the schema matters, by a `holm_table` with a test for each.

    `theirs` says for each of the paper's pairs whether its test was `significant`.
    """
    paper = {}
    if theirs is not None:
        others = theirs[~theirs["significant"]].itertuples()
        exceptions = listed(f"trained on {row.train} and tested on {row.test}" for row in others)
        paper["In the paper."] = (
            f"Its ANOVA, with no correction, is significant at 0.01 in {theirs['significant'].sum()} of "
            f"{len(theirs)} pairs, all but that {exceptions}. It calls the changes “relatively minor”."
        )
    if tests["p"].isna().all():
        return {"": f"No test is defined here: {listed(tests['undefined'].unique())}."} | paper
    count = (tests["Holm p"] < 0.01).sum()
    return {
        "": f"At the paper's level of 0.01, after Holm's correction, the schema matters in {count} of "
        f"{len(tests)} pairs of domains."
        + ("" if count else " That need not mean no effect: with few seeds a test may never reach it.")
    } | paper


def control_findings(mrr: pd.DataFrame, domain: str) -> Findings:
    """What the controls show, from draws of the MRR by the schemas `trained` and `tested` under."""
    if mrr.iloc[1:].isna().all(axis=None):
        return {"": f"There are too few test authors in {domain} for the controls to show anything."}
    findings = {}
    for level in ("lite", "grande"):
        schema = f"pertle-{level}"
        both = mrr[schema, schema]
        gain, others = interval(both - mrr[schema, "unmasked"]), []
        for kind in ("random", "function"):
            gap = interval(mrr[f"{kind}-{level}", f"{kind}-{level}"] - both)
            cost = gap.side(0, ("more", "neither clearly more nor less", "less"))
            others.append(f"{kind} words cost {cost} ({gap:+.2f} in MRR)")
        findings[f"{level.title()}, on {domain}."] = (
            f"Masking the test as well changes the MRR by {gain:+.2f}, {gain.side(0, _MISMATCH)}. With "
            f"content hidden throughout, UAR keeps {interval(both / mrr['unmasked', 'unmasked']):.0%} of its "
            f"score. Masked throughout instead, {others[0]}, and {others[1]}."
        )
    gap = interval(mrr["pertle-grande", "pertle-grande"] - mrr["pertle-lite", "pertle-lite"])
    findings["Grande against Lite."] = (
        f"Masked in both, Grande scores {gap.side(0, _FURTHER_WORDS)} ({gap:+.2f} in MRR)."
    )
    return findings
