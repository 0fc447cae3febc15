import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multicomp import pairwise_tukeyhsd

from stylelib.measures import (
    Estimate,
    anova,
    holm_table,
    kendall,
    paired_t,
    samples,
    tukey,
)
from stylelib.measures.significance import Outcome

GROUPS = {"a": [1, 2, 3], "b": [2, 3, 4], "c": [6, 7, 8]}


def test_anova_by_hand():
    # Sums of squares: 42 between, on 2 degrees of freedom, and 6 within, on 6.
    f, p, eta, _ = anova(GROUPS)
    assert (f, p, eta.value) == pytest.approx((21, stats.f.sf(21, 2, 6), 42 / 48))
    tails = [stats.ncf.cdf(21, 2, 6, 9 * limit / (1 - limit)) for limit in (eta.low, eta.high)]
    assert tails == pytest.approx([0.975, 0.025])


def test_tukey_is_statsmodels():
    theirs = pairwise_tukeyhsd(np.ravel(list(GROUPS.values())), np.repeat(list(GROUPS), 3))
    ours = tukey(GROUPS)
    assert list(ours) == [("a", "b"), ("a", "c"), ("b", "c")]
    np.testing.assert_allclose([outcome.p for outcome in ours.values()], theirs.pvalues, atol=1e-4)
    np.testing.assert_allclose(
        [outcome.effect for outcome in ours.values()], np.c_[theirs.meandiffs, theirs.confint], atol=1e-3
    )


def test_paired_t_is_scipys():
    first, second = [3, 5, 4, 9], [1, 4, 4, 2]
    theirs = stats.ttest_rel(first, second)
    t, p, effect, _ = paired_t(first, second)
    assert (t, p, *effect) == pytest.approx(
        (theirs.statistic, theirs.pvalue, 2.5, *theirs.confidence_interval())
    )


def test_kendall_by_hand_and_its_interval_covers():
    assert kendall([1, 2, 3, 4, 5], [2, 1, 3, 5, 4]).statistic == pytest.approx((8 - 2) / 10)
    rng = np.random.default_rng(0)
    # Normal variables with correlation 0.5 have τ = (2/π) asin(0.5) = 1/3.
    samples = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], size=(400, 40))
    assert 0.92 < np.mean([kendall(*sample.T).effect.side(1 / 3) == "unclear" for sample in samples]) < 0.99


@pytest.mark.parametrize(
    ("outcome", "reason"),
    [
        (anova({"a": [1], "b": [2]}), "needs two seeds"),
        (anova({"a": [1, 1], "b": [2, 2]}), "no variation between seeds"),
        (anova({"a": [1, 2]}), "only one condition"),
        (tukey({"a": [1], "b": [2]})["a", "b"], "needs two seeds"),
        (paired_t([1, 2], [1, 2]), "the differences do not vary"),
        (kendall([1] * 5, range(5)), "one of the two is constant"),
    ],
)
def test_an_undefined_statistic_says_why(outcome, reason):
    assert outcome.undefined == reason
    assert f"{outcome.effect}" == "undefined"


def test_holm_by_hand_leaves_out_undefined_tests():
    outcomes = {(str(p),): Outcome(0, p, Estimate(0, 0, 0)) for p in (0.04, 0.01, np.nan, 0.03)}
    np.testing.assert_allclose(holm_table(outcomes, ["test"])["Holm p"], [0.06, 0.03, np.nan, 0.06])


def test_samples_are_grouped_by_label_in_the_order_met():
    rows = [("y", "b", 1), ("x", "a", 2), ("y", "a", 3), ("y", "b", 4)]
    scores = pd.DataFrame(rows, columns=["domain", "schema", "MRR"])
    found = samples(scores, "MRR", between="schema", within=["domain"])
    assert [(*key, label, *values) for key in found for label, values in found[key].items()] == [
        ("y", "b", 1, 4),
        ("y", "a", 3),
        ("x", "a", 2),
    ]


def test_holm_takes_scipys_results():
    outcomes = {"three": stats.kruskal(*GROUPS.values()), "two": stats.kruskal(GROUPS["a"], GROUPS["c"])}
    found = holm_table(outcomes, ["groups"])
    assert list(found) == ["groups", "statistic", "p", "Holm p"]
    # The rank sums are 6 and 15, so H = 12 / 42 * (36 + 225) / 3 - 21.
    assert found.iloc[1, :3].tolist() == pytest.approx(["two", 27 / 7, stats.chi2.sf(27 / 7, 1)])
    assert found["Holm p"].tolist() == pytest.approx([2 * outcomes["three"].pvalue] * 2)


def test_holm_corrects_over_all_the_tests_of_nested_mappings():
    sure, vague = (Outcome(1, p, Estimate(1, 0, 2)) for p in (0.01, 0.2))
    outcomes = {
        ("x", 1): {("a", "b"): sure, ("a", "c"): vague},
        ("y", 2): {"a": {"b": stats.binomtest(4, 4), "c": stats.ttest_ind([1, np.nan], [1, 2])}},
    }
    found = holm_table(outcomes, ["domain", "run", "from", "to"]).set_index(["domain", "run", "from", "to"])
    assert list(found.index) == [
        ("x", 1, "a", "b"),
        ("x", 1, "a", "c"),
        ("y", 2, "a", "b"),
        ("y", 2, "a", "c"),
    ]
    np.testing.assert_allclose(found["Holm p"], [3 * 0.01, 2 * 0.125, 2 * 0.125, np.nan])
    assert found["effect"].tolist() == [(1, 0, 2), (1, 0, 2), None, None]
    assert found["undefined"].tolist() == ["", "", "", "the test gives no p"]
