import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from stylelib import report
from stylelib.card import Card

KINDS = {"good": "encoder", "twin": "encoder", "floor": "baseline", "cellar": "baseline"}


def scores():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=60)
    shifts = dict(zip(KINDS, [1, 1, 0, -1], strict=True))
    return pd.DataFrame({name: shared + shift + rng.normal(size=60) for name, shift in shifts.items()})


def tidy(values):
    return values.reset_index(names="item").melt("item", var_name="encoder").assign(condition="plain")


def pairs(values):
    table = tidy(values).rename(columns={"item": "pair", "value": "score"})
    return table.assign(same=table["pair"] % 2 == 0)


def replicates(values):
    return tidy(values).rename(columns={"item": "replicate"})


def test_means_are_compared_by_paired_t_tests_with_holms_correction():
    card, values = Card(KINDS), scores()
    card.t_tests("search", "MRR", tidy(values))
    tables = card.tables()
    assert tables["results"]["value"].tolist() == pytest.approx(values.mean().tolist())
    compared = tables["comparisons"]
    assert len(compared) == 5  # No baseline is set against another.
    for row in compared.itertuples():
        expected = stats.ttest_rel(values[row.encoder], values[row.against])
        assert (row.p, row.low, row.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert compared["Holm p"].min() == pytest.approx(5 * compared["p"].min())
    found = card.findings("search", "MRR", "plain", lead="Here,")
    assert "good beats the baselines; it cannot be told apart from twin." in found["Here,"]
    assert card.findings("search", "MRR", "masked", lead="Here,") == {}


@pytest.mark.parametrize(("measure", "verdict"), [("accuracy", "better"), ("MSE", "worse")])
def test_scores_that_never_vary(measure, verdict):
    card = Card(KINDS)
    card.t_tests("test", measure, tidy(pd.DataFrame({"good": [1.0] * 20, "twin": 1.0, "floor": 0.5})))
    assert card.tables()["comparisons"]["verdict"].tolist() == ["cannot be told apart", verdict, verdict]


def test_an_auc_has_no_interval_or_test_on_few_pairs():
    for size, defined in ((60, True), (30, False)):
        card, values, same = Card(KINDS), scores()[:size], np.arange(size) % 2 == 0
        card.delong_tests("test", pairs(values))
        results, comparisons, _ = card.tables().values()
        assert results["value"].tolist() == pytest.approx(
            [roc_auc_score(same, values[name]) for name in KINDS]
        )
        assert results["low"].notna().all() == (comparisons["verdict"] != "undefined").all() == defined


def test_bootstrap_draws_are_compared_by_the_spread_of_their_difference():
    card, values = Card(KINDS), scores()
    card.bootstrap_tests("test", "EER", replicates(values))
    for row in card.tables()["comparisons"].itertuples():
        observed, *drawn = values[row.encoder] - values[row.against]
        assert row.difference == pytest.approx(observed)
        assert row.p == pytest.approx(2 * stats.norm.sf(abs(observed) / np.std(drawn, ddof=1)))


def fill(card, values, arrange=lambda table: table):
    card.has("STEL", pd.DataFrame({"reason": ["It has no tasks."]}))
    card.t_tests("search", "MRR", arrange(tidy(values)))
    card.bootstrap_tests("search", "EER", arrange(replicates(values)))
    card.delong_tests("search", arrange(pairs(values)))
    return card.tables()


def assert_same(tables, expected):
    for name in ("results", "comparisons", "left_out"):
        pd.testing.assert_frame_equal(tables[name], expected[name])


def test_a_figure_entered_again_replaces_the_first():
    card = Card(KINDS)
    fill(card, -scores())
    assert_same(fill(card, scores()), fill(Card(KINDS), scores()))
    assert card.has("STEL", tidy(scores()))
    assert card.tables()["left_out"].empty


def test_encoders_are_paired_by_item_and_not_by_row():
    def reverse_twin(table):
        parts = table.groupby("encoder", sort=False)
        return pd.concat(rows[::-1] if name == "twin" else rows for name, rows in parts)

    assert_same(fill(Card(KINDS), scores(), reverse_twin), fill(Card(KINDS), scores()))


def test_the_released_card_keeps_its_names(capsys):
    card = report.Card(KINDS)
    card.has("STEL", pd.DataFrame({"reason": ["It has no tasks."]}))
    card.means("search", "MRR", tidy(scores()))
    card.draws("search", "EER", replicates(scores()))
    card.areas("search", pairs(scores()))
    assert_same(card.tables(), fill(Card(KINDS), scores()))
    card.compare("search", "MRR", "plain", lead="Here,")
    assert "Here, good beats the baselines" in capsys.readouterr().out
