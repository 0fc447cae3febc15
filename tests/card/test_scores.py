"""A card's figures and verdicts, from made-up tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from stylelib.card import ReportCard
from stylelib.text.ingredients import VERSIONS

BASELINES = ["character 4-grams", "Random"]


def tidy(values, item, value="value", condition="STEL"):
    table = values.reset_index(names=item).melt(item, var_name="encoder", value_name=value)
    return table.assign(condition=condition)


def card_of(authors=60, **tables):
    names = next(iter(tables.values()))["encoder"].unique()
    size = {"authors": authors, "documents": 16, "edited documents": 8, "same work": 0, "notes": ""}
    kinds = pd.DataFrame(
        {"encoder": names, "kind": np.where(np.isin(names, BASELINES), "baseline", "encoder")}
    )
    return ReportCard({"corpus": pd.DataFrame([size]), "encoders": kinds, **tables}, {"recall_at": [1]})


def scores(shifts=(1, 1, 0, -1), items=60):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(items, 1)) + rng.normal(size=(items, 4))
    return pd.DataFrame(values - values.mean(0) + shifts, columns=["good", "twin", *BASELINES])


def ranks(**conditions):
    """From each condition's ranks of `good`. Both baselines rank the authors' targets 1, 2, 3 and so on."""
    tables = (
        tidy(
            pd.DataFrame({"good": own} | dict.fromkeys(BASELINES, range(1, len(own) + 1))),
            "query",
            "rank",
            name,
        )
        for name, own in conditions.items()
    )
    return pd.concat(tables)


def test_means_are_compared_by_paired_t_tests_with_holms_correction():
    table = tidy(values := scores(), "item")
    # Encoders are paired by item, and not by row.
    card = card_of(stel=pd.concat([table[:60], table[60:120][::-1], table[120:]]))
    assert card.results["value"].tolist() == pytest.approx(values.mean().tolist())
    assert len(card.comparisons) == 5  # No baseline is set against another.
    for row in card.comparisons.itertuples():
        expected = stats.ttest_rel(values[row.encoder], values[row.against])
        assert (row.p, row.low, row.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert card.comparisons["Holm p"].min() == pytest.approx(5 * card.comparisons["p"].min())


def test_an_authors_queries_count_as_one_item():
    once = ranks(plain=np.random.default_rng(0).integers(1, 5, 20))
    one, eight = card_of(20, masked=once), card_of(20, masked=pd.concat([once] * 8))
    pd.testing.assert_frame_equal(one.results, eight.results)
    pd.testing.assert_frame_equal(one.comparisons, eight.comparisons)


@pytest.mark.parametrize(("table", "verdict"), [("stel", "better"), ("families", "worse")])
def test_scores_that_never_vary(table, verdict):
    card = card_of(**{table: tidy(pd.DataFrame({"good": [1.0] * 20, "twin": 1.0, "Random": 0.5}), "item")})
    assert card.comparisons["verdict"].tolist() == ["cannot be told apart", verdict, verdict]


@pytest.mark.parametrize(("size", "defined"), [(60, True), (30, False)])
def test_an_auc_has_no_interval_or_test_on_few_pairs(size, defined):
    values, same = scores()[:size], np.arange(size) % 2 == 0
    card = card_of(pairs=tidy(values, "pair", "score").assign(same=np.tile(same, 4)))
    assert card.results["value"].tolist() == pytest.approx(
        [roc_auc_score(same, values[one]) for one in values]
    )
    assert card.results["low"].notna().all() == (card.comparisons["verdict"] != "undefined").all() == defined


def test_bootstrap_draws_are_compared_by_the_spread_of_their_difference():
    for row in card_of(discrimination=tidy(values := scores(), "replicate")).comparisons.itertuples():
        observed, *drawn = values[row.encoder] - values[row.against]
        assert row.difference == pytest.approx(observed)
        assert row.p == pytest.approx(2 * stats.norm.sf(abs(observed) / np.std(drawn, ddof=1)))


@pytest.mark.parametrize(
    ("shifts", "winner"),
    [
        ([9, 5, 1, 0], "good"),
        ([9, 9, 1, 0], "–"),
        ([5, 1, 9, 0], "character 4-grams; of those audited, good"),
        ([5, 1, 9, 9], "none; of those audited, good"),
    ],
)
def test_a_winner_beats_every_other_column(shifts, winner):
    errors = tidy(-scores(shifts), "item", condition="all families")
    rows = repr(card_of(stel=tidy(scores(shifts), "item"), families=errors)).splitlines()[-2:]
    assert [
        " ".join(row.split()[:-4]).partition(arrow)[2] for row, arrow in zip(rows, "↑↓", strict=True)
    ] == [f" {winner}"] * 2
    # Nobody wins where no error is below that of guessing the average.
    assert "↓            –" in repr(card_of(families=errors.assign(value=errors["value"] + 20)))


@pytest.mark.parametrize(
    ("plain", "style", "content", "answer"),
    [
        ([1] * 40, [1, 2] * 20, [5, 9] * 20, "good leans to style."),
        ([1] * 40, [5, 9] * 20, [1, 2] * 20, "good leans to content."),
        ([1] * 40, [1, 9] * 20, [9, 1] * 20, "With 40 authors the card cannot tell whether good leans"),
        ([40] * 40, [1] * 40, [9] * 40, "good does worse than random"),
        # An MRR of 0.57 against 0.27 is a large lead, but eleven authors cannot show it.
        (
            [9] * 3 + [1] * 5 + [9, 1, 9],
            [1] * 11,
            [9] * 11,
            "good cannot be told from random with 11 authors.",
        ),
    ],
)
def test_the_answer_claims_no_more_than_its_intervals(plain, style, content, answer):
    def rank(kept):
        both = {(True, True): plain, (True, False): style, (False, True): content}
        return both.get(("typography" in kept, "content words" in kept), [len(plain)] * len(plain))

    tables = ranks(**{label: rank(kept) for label, kept in VERSIONS.items()})
    assert repr(card_of(len(plain), versions=tables)).startswith(answer)


def test_stored_tables_of_two_axes_and_a_ladder_still_give_their_scores():
    card = card_of(40, axes=ranks(plain=[1] * 40, style=[2] * 40), ladder=ranks(case=[4] * 40))
    found = card.results.query("encoder == 'good'").set_index("condition")["value"]
    assert found.to_dict() == pytest.approx({"plain": 1, "style": 0.5, "case": 0.25})


def test_beating_random_does_not_depend_on_what_else_is_audited():
    values = pd.DataFrame(2.0, index=range(30), columns=[*"abcde", *BASELINES])
    values["a"] = 1 / (0.5 + np.array([0.29, -0.11] * 15))  # t = 2.4
    card = card_of(30, masked=tidy(values, "query", "rank", "plain"))
    assert set(card.comparisons["verdict"]) == {"cannot be told apart"}
    assert "a cannot be told from random" not in repr(card) and "b cannot be told from random" in repr(card)
