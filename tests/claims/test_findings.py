"""The chapters' conclusions, on made-up numbers. Each sentence must turn when its numbers do."""

import numpy as np
import pandas as pd
import pytest

from stylelib import claims
from stylelib.measures import Estimate, anova, holm_table


def draws(values, *names):
    """A value is exact, or is (observed, low, high) and has that interval."""
    spread = {label: np.repeat(np.broadcast_to(value, 3), [1, 20, 20]) for label, value in values.items()}
    return pd.DataFrame(spread).rename_axis(columns=list(names))


def ranked(rank, **labels):
    return pd.DataFrame({**labels, "query": range(10), "rank": rank})


def near(value, half=0.05):
    return Estimate(value, value - half, value + half)


def grid_findings(unmasked=0.5, lite=0.8, across=(0.5, 1, 1)):
    rows = [
        ("posts", "posts", "unmasked", near(unmasked), None),
        ("posts", "posts", "pertle-lite", near(unmasked * lite), near(lite)),
        ("posts", "posts", "ADJ+ADV", near(0.3), near(0.6)),
        ("posts", "books", "unmasked", near(0.5), None),
        *[("posts", "books", f"schema {row}", near(0.5), near(kept)) for row, kept in enumerate(across)],
    ]
    tables = {
        "domains": pd.DataFrame({"domain": ["books", "posts"], "targets": [2, 10]}),
        "ranks": ranked(1),
        "baselines": pd.concat(
            [ranked(2, test="books", encoder="mine"), ranked(4, test="posts", encoder="mine")]
        ),
    }
    theirs = pd.DataFrame(
        [("a", "a", 0.5, 0.45, 0.1), ("b", "b", 0.2, 0.14, 0.1), ("a", "b", 0.5, 0.05, 0.1)],
        columns=["train", "test", "unmasked", "pertle-lite", "pertle-grande"],
    )
    scores = pd.DataFrame(rows, columns=["train", "test", "schema", "MRR", "kept"])
    return claims.grid_findings(scores, tables, theirs)


def test_the_grid_is_set_against_chance_the_baselines_and_the_paper():
    # Chance among ten targets is 0.293, which the interval of ADJ+ADV includes.
    short, within, across = grid_findings().values()
    assert "better than chance in 1 of 2 cases" in short
    assert "from 60% to 80% of its unmasked score, where the paper's models keep from 70% to 90%" in short
    assert within == (
        "Unmasked, UAR scores 0.50 [0.45, 0.55], against 0.25 for mine and 0.29 by chance. Masking lowers "
        "the score under PertLE Lite (80% kept) and ADJ+ADV (60% kept)."
    )
    assert "lowers the score in 1, makes no clear difference in 2 and raises the score in 0" in across


@pytest.mark.parametrize(("lite", "effect"), [(0.98, "makes no clear difference"), (1.2, "raises the score")])
def test_a_schemas_effect_follows_its_interval(lite, effect):
    findings = grid_findings(lite=lite, across=[lite])
    assert f"Masking {effect} under PertLE Lite ({lite:.0%} kept)." in findings["Within posts."]
    assert f"{effect} in 1" in findings["Across domains."]


def test_nothing_is_concluded_from_a_uar_at_chance():
    [(lead, text)] = grid_findings(unmasked=0.3, across=[]).items()
    assert lead == "Within posts."
    assert text.endswith("not clearly above chance, so the share kept under masking means nothing.")


def test_the_schema_matters_by_the_corrected_p():
    tests = pd.DataFrame({"p": [0.001, 0.008, 0.5], "Holm p": [0.003, 0.016, 0.5]})
    assert "matters in 1 of 3 pairs" in claims.schema_findings(tests)[""]
    assert "need not mean no effect" in claims.schema_findings(tests.assign(**{"Holm p": 0.08}))[""]
    undefined = holm_table({"posts": anova({"a": [1], "b": [2]})}, ["domain"])
    assert claims.schema_findings(undefined) == {"": "No test is defined here: needs two seeds."}


@pytest.mark.parametrize(
    ("other", "mismatch", "cost", "grande"),
    [
        (0.3, "+0.10 [+0.10, +0.10], so some of the loss was mismatch", "more (−0.10", "lower than Lite"),
        ((0.45, 0.3, 0.5), "no clear change", "neither clearly more nor less (+0.05", "much as Lite"),
        (0.5, "was still making use of the words", "less (+0.10", "higher than Lite"),
    ],
)
def test_the_controls(other, mismatch, cost, grande):
    scores = {"unmasked": 0.8, "pertle-lite": 0.4, "pertle-grande": other, "random-lite": other}
    scores |= {"function-lite": 0.1, "random-grande": 0.9, "function-grande": 0.1}
    mrr = {(name, name): score for name, score in scores.items()}
    mrr |= {("pertle-lite", "unmasked"): other, ("pertle-grande", "unmasked"): 0.1}
    findings = claims.control_findings(draws(mrr, "trained", "tested"), "posts")
    assert mismatch in findings["Lite, on posts."]
    assert "UAR keeps 50% [50%, 50%]" in findings["Lite, on posts."]
    assert f"random words cost {cost}" in findings["Lite, on posts."]
    assert "function words cost more (−0.30" in findings["Lite, on posts."]
    assert "random words cost less" in findings["Grande, on posts."]
    assert f"Grande scores {grande}" in findings["Grande against Lite."]


def paraphrase_finding(uar=0.4, sbert=None, **test):
    """From the MRRs after paraphrasing. Before it, UAR has 0.8 and SBERT 0.4."""
    mrr = {("posts", "UAR", "Orig"): 0.8, ("posts", "UAR", "Para"): uar}
    where = "books" if sbert is None else "posts"
    mrr |= {(where, "SBERT", "Orig"): 0.4, (where, "SBERT", "Para"): sbert or 0.4}
    taus = pd.DataFrame([{"domain": "posts", "τ": near(0)} | test])
    return claims.paraphrase_findings(draws(mrr, "domain", "encoder", "version"), taus)["In posts."]


@pytest.mark.parametrize(
    ("uar", "sbert", "start", "verdict"),
    [
        (0.4, 0.3, "hurts UAR: it loses 50%", "+25% [+25%, +25%], so UAR loses the larger share"),
        (0.4, 0.1, "hurts UAR", "SBERT loses the larger share, against the paper"),
        (0.4, (0.25, 0.1, 0.3), "hurts UAR", "cannot show which"),
        ((0.7, 0.6, 0.9), 0.6, "has no clear effect on UAR", "its own loss is not established"),
        (1, 0.3, "helps UAR: it loses −25%", "and SBERT 25%"),
        (0.4, None, "hurts UAR", "of its MRR. No link"),
    ],
)
def test_who_loses_more_to_paraphrasing(uar, sbert, start, verdict):
    text = paraphrase_finding(uar, sbert)
    assert text.startswith(f"Paraphrasing {start}")
    assert verdict in text


@pytest.mark.parametrize(
    ("test", "link"),
    [
        ({"τ": near(-0.2), "undefined": ""}, "Worse paraphrases fall further"),
        ({"τ": near(0.2)}, "Better paraphrases fall further (τ = +0.20 [+0.15, +0.25])"),
        ({"τ": near(np.nan), "undefined": "needs five queries"}, "τ is undefined: needs five queries."),
    ],
)
def test_the_link_with_meaning_follows_tau(test, link):
    assert link in paraphrase_finding(**test)


@pytest.mark.parametrize(
    ("flat", "cost", "words"),
    [
        (0.6, "25%", "less than"),
        ((0.6, 0.2, 0.6), "25%", "not clearly different from"),
        (0.2, "75%", "more than"),
    ],
)
def test_typography_against_paraphrasing(flat, cost, words):
    edits = {"Orig": 0.8, "all typography": flat, "paraphrase": 0.4}
    mrr = draws({("posts", "UAR", edit): score for edit, score in edits.items()}, "domain", "encoder", "edit")
    text = claims.ladder_findings(mrr)["In posts."]
    assert f"costs UAR {cost}" in text
    assert f"which is {words} the 50% [50%, 50%] that paraphrasing costs" in text


def growing(ranks):
    rows = (
        ranked(rank, authors=authors, version=version)
        for authors, pair in ranks.items()
        for version, rank in zip(["Orig", "Para"], pair, strict=True)
    )
    return claims.growing_findings({"growing": pd.concat(rows)})


@pytest.mark.parametrize(
    ("largest", "drop", "share"),
    [
        ((1, 2), "grows (+0.30", "shrinks (−30%"),
        ((10, 100), "shrinks (−0.11", "grows (+10%"),
        ((4, 20), "does not clearly change", "does not clearly change"),
    ],
)
def test_the_drop_and_the_share_lost_are_told_apart_as_uar_grows(largest, drop, share):
    text = growing({1000: largest, 10: (4, 20), 100: (1, 1)})["With more authors."]
    assert text.startswith(f"From 10 to 1,000 authors, Δ {drop}")
    assert f"and the share lost {share}" in text
    assert "stays between 89% and 90%" in text


def test_one_uar_has_no_trend():
    assert growing({10: (4, 20)}) == {}


def task_findings(rates):
    """From each encoder's EER for groups of 1 and of 4, which is the same on both tasks."""
    eer = pd.concat(
        pd.DataFrame({"task": task, "encoder": name, "size": size, "replicate": range(3), "eer": rate})
        for task in ("style", "topic")
        for name, both in rates.items()
        for size, rate in zip([1, 4], both, strict=True)
    )
    return claims.task_findings({"eer": eer})


@pytest.mark.parametrize(
    ("rates", "winner", "style", "topic", "trend"),
    [
        ((0.2, 0.2), "UAR 100 is better for groups of 1 and 4", "agrees", "goes against", "better"),
        ((0.4, 0.4), "SBERT is better for groups of 1 and 4", "goes against", "agrees", "worse"),
        ((0.3, 0.2), "the two cannot be told apart for groups of 1; UAR", "agrees", "goes against", "not"),
        ((0.3, 0.3), "the two cannot be told apart for groups of 1 and 4", "neither", "neither", "not"),
        ((0.5, 0.2), "SBERT is better for groups of 1; UAR 100", "goes against", "agrees", "worse"),
    ],
)
def test_the_paper_expects_uar_to_win_on_style_and_lose_on_topic(rates, winner, style, topic, trend):
    findings = task_findings({"UAR 100": rates, "UAR 20": (0.3, 0.3), "SBERT": (0.3, 0.3)})
    assert findings["On style:"].startswith(winner)
    assert f"This {style}" in findings["On style:"]
    assert f"This {topic}" in findings["On topic:"]
    assert f"against UAR 20, UAR 100 is {trend}" in findings["With more authors."]


def test_one_uar_without_sbert_has_nothing_to_be_compared_with():
    assert task_findings({"UAR 100": (0.2, 0.2), "mine": (0.3, 0.3)}) == {}


@pytest.mark.parametrize(
    ("sbert", "words"),
    [
        (0.3, "It leads SBERT by +0.20 [+0.20, +0.20] and mine by +0.40"),
        (0.9, "It trails SBERT by −0.40 [−0.40, −0.40]. It leads mine by +0.40"),
        ((0.45, 0.4, 0.6), "It differs, but not clearly, from SBERT by +0.05"),
    ],
)
def test_the_best_setting_is_a_uar_and_leads_only_if_it_is_ahead(sbert, words):
    mrr = draws({"100 steps": (0.4, 0.3, 0.9), "300 steps": 0.5, "SBERT": sbert, "mine": 0.1}, "encoder")
    assert (
        f"is that of 300 steps. {words}"
        in claims.settings_findings(mrr, ["SBERT", {"mine": len}])["The choice."]
    )
    assert "300 steps. Being" in claims.settings_findings(mrr.iloc[:, :2], [])["The choice."]


def test_training_the_backbone_is_set_against_freezing_it():
    scores = {"frozen": (0.5, 0.4), "short": (0.4, 0.36), "long": (0.8, 0.4)}
    mrr = {
        (way, schema): score
        for way, both in scores.items()
        for schema, score in zip(["unmasked", "pertle-lite"], both, strict=True)
    }
    judged = pd.DataFrame(
        {"short": "holds", "frozen": "holds", "long": ["holds", "inconclusive"]}, ["A", "B"]
    )
    assert claims.shortcut_findings(draws(mrr, "backbone", "schema"), judged) == {
        "Short.": "No verdict changes. Against the frozen backbone, the unmasked MRR moves by −0.10 [−0.10, "
        "−0.10], and the share kept by +10 [+10, +10] points under PertLE Lite.",
        "Long.": "The verdict changes on “B”. Against the frozen backbone, the unmasked MRR moves by +0.30 "
        "[+0.30, +0.30], and the share kept by −30 [−30, −30] points under PertLE Lite.",
    }
    others = claims.shortcut_findings(draws(mrr, "backbone", "schema"), judged, against="long")
    assert list(others) == ["Short.", "Frozen."]
    assert "Against “long”, the unmasked MRR moves by −0.40" in others["Short."]


def test_the_tally_counts_only_the_papers_claims_and_names_failures_and_exceptions():
    judged = pd.DataFrame(
        [
            ("holds", {"posts": near(0.8), "books": near(1.2)}, near(1), ["posts"], True),
            ("does not hold", {"posts": near(0.6)}, near(0.6), [], True),
            ("untested", {}, None, [], True),
            ("does not hold", {"posts": near(0.5)}, near(0.5), [], False),
        ],
        ["lite", "grande", "use", "mrpc-form"],
        ["verdict", "parts", "pooled", "exceptions", "counted"],
    )
    tally, failures, exceptions = claims.verdict_findings(judged).values()
    assert tally == (
        "Of 3 claims in the published study, 1 holds, 1 does not hold and 1 is untested. Those that hold are "
        "1 of Wang et al.'s 2 and 0 of Terreau et al.'s 1."
    )
    assert failures.startswith("“Grande is not dramatically") and failures.endswith("should be above 70%.")
    assert exceptions == f"“Masking nouns (Lite) costs little” clearly fails on posts ({near(0.8):.0%})."


def test_a_figure_that_rounds_onto_its_margin_gets_another_digit():
    row = {"verdict": "does not hold", "exceptions": [], "counted": True}
    judged = pd.DataFrame([row | {"pooled": Estimate(0.65, 0.6, 0.697)}], ["grande"])
    assert "65.0% [60.0%, 69.7%], and should" in claims.verdict_findings(judged)["What does not hold."]


def test_the_paraphrases_are_set_against_mrpcs():
    quality = pd.DataFrame({"domain": "posts", "query": range(20), "kept": True})
    references = pd.DataFrame({"source": ["MRPC+"] * 20, "BERTScore": 0.8, "edit distance": 0.4})
    quality = quality.assign(**{"BERTScore": 0.4, "edit distance": 0.6})
    [text] = claims.mrpc_findings(quality, references).values()
    assert "keep clearly less of the meaning" in text and "BERTScore is 50% [50%, 50%]" in text
    assert "edit distance is 150% [150%, 150%]" in text
    assert claims.mrpc_findings(quality, references.assign(source="STRAP")) == {}


def test_the_topics_part_is_the_loss_against_as_many_random_rivals():
    scores = {("UAR", "all"): 0.4, ("UAR", "same topic"): 0.45, ("UAR", "as many at random"): 0.6}
    mrr = draws(scores | {("topics alone", "all"): 0.025}, "encoder", "rivals")
    [text] = claims.topic_findings(mrr, 0.9, "posts").values()
    assert "of 90% of the queries" in text and "an MRR of 0.025" in text and "takes 25% " in text


def test_a_training_is_long_enough_only_if_a_longer_one_was_tried():
    errors = {
        ("level", 5): 0.9,
        ("level", 10): 0.805,
        ("level", 20): 0.8,
        ("falling", 5): 0.9,
        ("falling", 10): 0.8,
    }
    level, falling = claims.epochs_findings(draws(errors, "setting", "value"), 0.01).values()
    assert "lowest error is 10. Going on to 20 changes the error by −0.005" in level
    assert falling == "The error is still falling at 10, the most that was tried."


def test_controls_without_intervals_conclude_nothing():
    mrr = pd.DataFrame({("pertle-lite", "unmasked"): [0.4, float("nan")]})
    assert list(claims.control_findings(mrr, "posts").values()) == [
        "There are too few test authors in posts for the controls to show anything."
    ]


def test_the_compact_recipe_is_set_against_each_rival():
    scores = {"compact, one layer": 0.4, "the same, plain loop": (0.4, 0.3, 0.5), "compact, no layer": 0.5}
    mrr = draws(scores | {"whitened, frozen": 0.3}, "model")
    plain, bare, frozen = claims.training_findings(mrr, pd.Series([2, 5, 0.5, 2], mrr.columns)).values()
    assert "is 2.5 times as fast to train, and its MRR is not clearly different" in plain
    assert "takes 4.0 times as long to train, and its MRR is lower (−0.100" in bare
    assert "higher (+0.100" in frozen
