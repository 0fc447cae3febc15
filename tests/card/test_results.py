import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from stylelib.report import Card

KINDS = {"good": "encoder", "twin": "encoder", "floor": "baseline", "cellar": "baseline"}


def scores():
    rng = np.random.default_rng(0)
    shared = rng.normal(size=60)
    shifts = dict(zip(KINDS, [1, 1, 0, -1], strict=True))
    return pd.DataFrame({name: shared + shift + rng.normal(size=60) for name, shift in shifts.items()})


def tidy(values):
    return values.reset_index(names="item").melt("item", var_name="encoder").assign(condition="plain")


def test_means_are_compared_by_paired_t_tests_with_holms_correction(capsys):
    card, values = Card(KINDS), scores()
    card.means("search", "MRR", tidy(values))
    tables = card.tables()
    assert tables["results"]["value"].tolist() == pytest.approx(values.mean().tolist())
    compared = tables["comparisons"]
    assert len(compared) == 5  # No baseline is set against another.
    for row in compared.itertuples():
        expected = stats.ttest_rel(values[row.encoder], values[row.against])
        assert (row.p, row.low, row.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert compared["Holm p"].min() == pytest.approx(5 * compared["p"].min())
    card.compare("search", "MRR", "plain", lead="Here,")
    assert "good beats the baselines; it cannot be told apart from twin." in capsys.readouterr().out


@pytest.mark.parametrize(("measure", "verdict"), [("accuracy", "better"), ("MSE", "worse")])
def test_scores_that_never_vary(measure, verdict):
    card = Card(KINDS)
    card.means("test", measure, tidy(pd.DataFrame({"good": [1.0] * 20, "twin": 1.0, "floor": 0.5})))
    assert card.tables()["comparisons"]["verdict"].tolist() == ["cannot be told apart", verdict, verdict]


def test_an_auc_has_no_interval_or_test_on_few_pairs():
    for size, defined in ((60, True), (30, False)):
        card, values, same = Card(KINDS), scores()[:size], np.arange(size) % 2 == 0
        card.areas(
            "test",
            tidy(values).rename(columns={"item": "pair", "value": "score"}).assign(same=np.tile(same, 4)),
        )
        results, comparisons, _ = card.tables().values()
        assert results["value"].tolist() == pytest.approx(
            [roc_auc_score(same, values[name]) for name in KINDS]
        )
        assert results["low"].notna().all() == (comparisons["verdict"] != "undefined").all() == defined
