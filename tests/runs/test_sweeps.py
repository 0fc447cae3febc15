"""Grids, named runs, and their tables side by side."""

import pandas as pd
import pytest

from stylelib import StylelibError
from stylelib.cli import main
from stylelib.corpora import Domain
from stylelib.measures import bootstrap_mrr, change_from, intervals
from stylelib.report import dot_plot
from stylelib.runs import grid, load_published, stack_runs, start_run

CELL = """profile: str = "starter"
run_name: str = ""
seeds: int = 3
tokens: int = 32
processes: int = 1
schemas: list = ["pertle-lite"]"""


def finish(ranks, **parameters):
    injected = "# Parameters\n" + "".join(f"{name} = {value!r}\n" for name, value in parameters.items())
    exec(CELL + "\n" + injected, namespace := {"In": [CELL, injected]})
    run = start_run("masking", namespace)
    run["ranks"] = pd.DataFrame(
        {"seed": seed, "query": query, "rank": rank} for seed, rank in enumerate(ranks) for query in range(10)
    )
    run["shares"] = pd.DataFrame({"seeds": ["the table's own"]})
    run.finish()


@pytest.fixture(scope="module")
def sweep(home):
    finish([1, 2], run_name="two", seeds=2)
    finish([1, 4, 4], run_name="three", schemas=[{"ADV", "ADJ"}], processes=2)


def test_stacked_tables_have_a_column_for_each_parameter_that_differs(sweep):
    ranks = stack_runs("masking", "ranks")
    assert list(ranks) == ["seed", "query", "rank", "run", "seeds", "schemas"]
    assert ranks.groupby(["run", "seeds", "schemas"]).size().to_dict() == {
        ("three", 3, "[[ADJ, ADV]]"): 30,
        ("two", 2, "[pertle-lite]"): 20,
    }
    assert list(stack_runs("masking", "ranks", ["two"])) == ["seed", "query", "rank", "run"]


def test_runs_with_different_numbers_of_seeds_keep_their_own_scores(sweep):
    draws = bootstrap_mrr(stack_runs("masking", "ranks"), "seeds")
    assert draws.iloc[0].to_dict() == pytest.approx({2: 0.75, 3: 0.5})
    assert set(draws[2].round(9)) == {0.5, 0.75, 1}


def test_a_parameter_does_not_replace_a_column_of_its_name(sweep):
    shares = stack_runs("masking", "shares", ["two", "three"])
    assert list(shares["seeds"]) == ["the table's own"] * 2
    assert list(shares["seeds (parameter)"]) == [2, 3]


def test_the_published_run_is_stacked_by_name(sweep):
    sizes = stack_runs("masking", "ranks", ["study", "two"]).groupby("profile").size()
    assert sizes.to_dict() == {"starter": 20, "study": len(load_published("masking").tables["ranks"])}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["masking", "rank"], "did you mean 'ranks'"),
        (["masking", "ranks", ["tow"]], "did you mean 'two'"),
        (["masking", "ranks", "two"], "put it in a list"),
        (["maskng", "ranks"], "There are runs of masking"),
    ],
)
def test_a_wrong_name(sweep, arguments, message):
    with pytest.raises(StylelibError, match=message):
        stack_runs(*arguments)


def test_the_list_gives_what_differs(sweep, capsys):
    assert main(["runs"]) == 0
    title, three, two = capsys.readouterr().out.splitlines()
    assert (title, three.split()[0], two.split()[0]) == ("masking", "three", "two")
    assert three.endswith("UTC  seeds=3  schemas=[[ADJ, ADV]]")
    assert two.endswith("UTC  seeds=2  schemas=[pertle-lite]")


@pytest.mark.parametrize(
    ("name", "message"),
    [("two", "made with seeds = 2, and would be lost"), ("Study", "a profile's results"), ("../x", "folder")],
)
def test_a_name_replaces_no_other_run(sweep, name, message):
    with pytest.raises(StylelibError, match=message):
        finish([9], run_name=name)
    finish([1, 2], run_name="two", seeds=2)  # The same run may be repeated.
    assert set(stack_runs("masking", "ranks")["rank"]) == {1, 2, 4}


def test_a_grid_labels_each_trials_rows():
    def trial(base, power):
        return None if (base, power) == (3, 1) else pd.DataFrame({"value": [base**power]})

    assert grid(trial, base={"two": 2, "three": 3}, power=[1, 2]).to_dict("split", index=False) == {
        "columns": ["base", "power", "value"],
        "data": [["two", 1, 2], ["two", 2, 4], ["three", 2, 9]],
    }
    with pytest.raises(StylelibError, match="The grid is empty"):
        grid(trial, base=[], power=[1])


def test_a_trial_may_give_several_tables(brown):
    def trial(domain: Domain):
        return pd.DataFrame({"queries": [len(domain.queries)]}), pd.DataFrame({"side": ["a", "b"]})

    first, second = grid(trial, domain=[brown])
    assert first.to_dict("records") == [{"domain": "imaginative", "queries": 40}]
    assert list(second["domain"]) == ["imaginative"] * 2


def test_a_run_with_fewer_queries_has_its_own_score_and_the_gain_can_be_plotted(sweep):
    ranks = stack_runs("masking", "ranks").assign(test="posts")
    more = ranks.query("seeds == 3").assign(query=lambda rows: rows["query"] + 10, rank=1)
    mrr = bootstrap_mrr(pd.concat([ranks, more]), "seeds", within="test")
    scores = intervals({"MRR": mrr, "gain": change_from(mrr, seeds=2)})
    assert [score.value for score in scores["MRR"]] == pytest.approx([0.75, 0.75])
    figure = dot_plot(scores, x="MRR", y="test", hue="seeds", panel="test")
    assert [text.get_text() for text in figure.legends[0].texts] == ["seeds = 3", "seeds = 2"]
    [axis] = dot_plot(scores, x="gain", y="test", hue="seeds", panel="test").axes
    assert axis.lines[1].get_xdata() == pytest.approx([0])
    with pytest.raises(StylelibError, match="Unknown column 'tokens'"):
        bootstrap_mrr(ranks, "tokens")
