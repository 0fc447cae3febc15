import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stylelib import StylelibError
from stylelib.measures import (
    Estimate,
    bootstrap_mean,
    bootstrap_mrr,
    change_from,
    interval,
    intervals,
    share_of,
)

# The observed value and two replicates. The domains list their schemas in different orders.
DRAWS = pd.DataFrame(
    {
        ("posts", "unmasked"): [4, 2, 8],
        ("posts", "lite"): [2, 2, 2],
        ("books", "lite"): [3, 6, 9],
        ("books", "unmasked"): [1, 2, 3],
        ("mail", "lite"): [7, 7, 7],
    }
).rename_axis(columns=["domain", "schema"])


def ranked(found, **labels):
    return pd.DataFrame({**labels, "query": range(len(found)), "rank": found})


def test_a_column_meets_the_reference_with_its_other_labels():
    assert share_of(DRAWS, schema="unmasked").to_dict("list") == {
        ("posts", "lite"): [0.5, 1, 0.25],
        ("books", "lite"): [3, 3, 3],
    }
    assert change_from(DRAWS, domain="books").to_dict("list") == {
        ("posts", "unmasked"): [3, 0, 5],
        ("posts", "lite"): [-1, -4, -7],
        ("mail", "lite"): [4, 1, -2],
    }


def test_a_reference_may_give_every_label():
    changes = change_from(DRAWS, domain="mail", schema="lite")
    assert changes.iloc[0].tolist() == [-3, -5, -4, -6]
    assert share_of(DRAWS["books"], schema="lite").to_dict("list") == {"unmasked": [1 / 3] * 3}


@pytest.mark.parametrize("reference", [{"scheme": "lite"}, {"schema": "grande"}])
def test_a_reference_that_was_not_measured(reference):
    with pytest.raises(StylelibError, match="No column of the draws has"):
        share_of(DRAWS, **reference)


def test_intervals_are_matched_by_label_and_missing_where_there_are_no_draws():
    table = intervals({"MRR": DRAWS, "kept": share_of(DRAWS, schema="unmasked").iloc[:, ::-1]})
    assert list(table) == ["domain", "schema", "MRR", "kept"]
    assert list(zip(table["domain"], table["schema"], strict=True)) == list(DRAWS)
    # 2.5% and 97.5% of the way from one replicate to the other.
    assert table["MRR"][0] == pytest.approx((4, 2.15, 7.85))
    assert table["kept"].tolist() == [None, pytest.approx((0.5, 0.26875, 0.98125)), (3, 3, 3), None, None]


@pytest.mark.parametrize(("within", "by"), [("domain", "encoder"), (["domain", "run"], ["encoder"])])
def test_each_group_of_within_has_queries_of_its_own(within, by):
    rng = np.random.default_rng(0)
    found = {"posts": rng.integers(1, 9, 30), "books": rng.integers(1, 9, 12)}
    table = pd.concat(
        ranked(factor * ranks, domain=domain, run="first", encoder=encoder)
        for domain, ranks in found.items()
        for encoder, factor in [("a", 1), ("b", 2)]
    )
    draws = bootstrap_mrr(table, by, within=within)
    scores = intervals({"MRR": draws, "kept": share_of(draws, encoder="a")}).set_index(["domain", "encoder"])
    assert list(scores.index) == [("posts", "a"), ("posts", "b"), ("books", "a"), ("books", "b")]
    for domain, ranks in found.items():
        [alone] = intervals({"MRR": bootstrap_mrr(ranked(ranks, encoder="a"), by)})["MRR"]
        assert scores["MRR"][domain, "a"] == alone
        assert alone.low < alone.value == pytest.approx((1 / ranks).mean())
        assert scores["kept"][domain, "b"] == pytest.approx((0.5, 0.5, 0.5))


def test_rows_that_no_label_tells_apart_are_refused():
    table = pd.concat(ranked([1] * 10, encoder="a", domain=domain) for domain in ("posts", "books"))
    with pytest.raises(StylelibError, match="two rows for one query"):
        bootstrap_mrr(table, "encoder")


def test_groups_with_different_seeds_each_average_their_own():
    values = {"three": {0: 1, 1: 2, 2: 6}, "two": {2: 1, 0: 3}, "others": {7: 4, 8: 6}, "none": {np.nan: 5}}
    table = pd.concat(
        pd.DataFrame({"run": run, "seed": seed, "author": range(10), "score": value})
        for run, seeds in values.items()
        for seed, value in seeds.items()
    )
    draws = bootstrap_mean(table, "score", "run", over="author")
    assert draws.iloc[0].to_dict() == pytest.approx({"three": 3, "two": 2, "others": 5, "none": 5})
    assert interval(draws["two"]) == pytest.approx((2, 1, 3))
    assert interval(draws["none"]) == pytest.approx((5, 5, 5))


def test_seeds_are_paired_by_number_and_not_by_order():
    table = pd.concat(
        ranked([rank] * 10, encoder=encoder, seed=seed)
        for encoder, seed, rank in [("a", 1, 4), ("a", 0, 1), ("b", 0, 2), ("b", 1, 8)]
    )
    assert interval(share_of(bootstrap_mrr(table, "encoder"), encoder="a")["b"]) == pytest.approx([0.5] * 3)


def table(ranks_by_seed, name):
    rows = [(name, seed, *row) for seed, found in enumerate(ranks_by_seed) for row in enumerate(found)]
    return pd.DataFrame(rows, columns=["encoder", "seed", "query", "rank"])


def test_the_bootstrap_is_scipys_and_is_paired():
    found = np.random.default_rng(0).integers(1, 9, 200)
    draws = bootstrap_mrr(pd.concat([table([found] * 3, "a"), table([2 * found], "b")]), "encoder")
    theirs = stats.bootstrap([1 / found], np.mean, method="percentile", random_state=0).confidence_interval
    assert interval(draws["a"]) == pytest.approx(((1 / found).mean(), *theirs), abs=0.004)
    assert interval(draws["b"] / draws["a"]) == pytest.approx((0.5, 0.5, 0.5))


def test_the_bootstrap_counts_variation_between_seeds():
    assert interval(bootstrap_mrr(table([[1] * 10, [2] * 10], "a"), "encoder")["a"]) == pytest.approx(
        (0.75, 0.5, 1)
    )


def test_too_few_queries_give_no_interval_and_take_no_side():
    estimate = interval(bootstrap_mrr(table([[2] * 9], "a"), "encoder")["a"])
    assert (f"{estimate:.1f}", estimate.side(0)) == ("0.5 [no interval]", "unclear")


def test_an_estimate_formats_and_takes_sides():
    estimate = Estimate(0.1, -0.05, 0.25)
    assert f"{estimate:.0%}" == "10% [−5%, 25%]"
    assert [estimate.side(of) for of in (-0.1, 0, 0.3)] == ["above", "unclear", "below"]


def test_a_table_of_intervals_becomes_latex():
    latex = intervals({"change": change_from(DRAWS["posts"], schema="unmasked")}).to_latex(index=False)
    assert r"lite & -2.000 [-5.850, -0.150] \\" in latex


def test_a_group_that_lacks_some_items_is_resampled_by_itself():
    few = ranked(range(1, 13), encoder="few")
    draws = bootstrap_mrr(pd.concat([ranked([2] * 20, encoder="all"), few]), "encoder")
    assert draws["few"].equals(bootstrap_mrr(few, "encoder")["few"])


def test_replicates_that_are_drawn_in_blocks_all_differ():
    table = ranked(1 + np.random.default_rng(0).random(2500), encoder="a")
    assert bootstrap_mrr(table, "encoder")["a"].nunique() == 2001
