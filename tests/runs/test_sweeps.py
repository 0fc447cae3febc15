"""Grids, named runs, and their tables side by side."""

import os
import socket
import sys

import dask
import distributed  # noqa: F401 (its default settings must be in place before one is changed)
import pandas as pd
import pytest

from stylelib import StylelibError
from stylelib.cli import main
from stylelib.corpora import Domain
from stylelib.measures import bootstrap_mrr, change_from, intervals
from stylelib.report import dot_plot
from stylelib.runs import grid, load_published, spread, stack_runs, start_run
from stylelib.runs.results import compare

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
        (["maskng", "ranks"], "no run of 'maskng'"),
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
    [("two", "made with seeds = 2"), ("Study", "a profile's results"), ("../x", "folder")],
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


def test_without_a_scheduler_jobs_run_here_and_need_no_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert spread(lambda a, b: (a - b, os.getpid()), [(5, 2), (1, 1)]) == [(3, os.getpid()), (0, os.getpid())]
    with pytest.raises(StylelibError, match=r"needs Dask: run `pip install"):
        spread(abs, [(1,)], "tcp://127.0.0.1:0")


@pytest.fixture
def nobody():
    """The address of a port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{held.getsockname()[1]}"


def test_a_scheduler_that_does_not_answer_stops_the_notebook_at_its_start(home, nobody):
    cell = f'profile: str = "starter"\nscheduler: str = "{nobody}"'
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}),
        pytest.raises(StylelibError, match=f"No Dask scheduler answers at '{nobody}'"),
    ):
        start_run("masking", {"In": [cell], "profile": "starter", "scheduler": nobody})


@pytest.mark.parametrize("address", ["tpc://127.0.0.1:0", "tcp://127.0.0.1:port"])
def test_a_malformed_address(address):
    with pytest.raises(StylelibError, match="tcp://HOST:PORT"):
        spread(abs, [(1,)], address)


PUBLISHED = pd.DataFrame({"schema": ["a", "a", "b", "b"], "query": [0, 1, 0, 1], "rank": [1.0, 2, 4, 4]})


@pytest.mark.parametrize(
    ("fresh", "sentence"),
    [
        (PUBLISHED[::-1], "0 of 4 rows differ."),
        (PUBLISHED[2:], "0 of 2 rows differ."),
        (PUBLISHED.assign(rank=[1, 2, 2, 4]), "1 of 4 rows differ, and an MRR by at most 0.12."),
        (PUBLISHED.assign(schema=[*"aacc"]), "0 of 2 rows differ; 2 more have no published row."),
        (PUBLISHED.assign(schema="c"), "none of the 4 rows has a published one to compare with."),
    ],
)
def test_ranks_are_matched_by_their_labels(fresh, sentence):
    assert compare(fresh, PUBLISHED) == sentence


def test_rows_without_labels_are_matched_in_order():
    published = pd.DataFrame({"x": [0.5, None, 1.0], "y": [1.0, 2.0, 3.0]})
    assert (
        compare(published.assign(y=[1, 2, 3.25]), published) == "1 of 3 rows differ, by at most 0.25 (in y)."
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["maskin"], "did you mean 'masking'"),
        (["masking", "-p", "published", "true"], "would recompute nothing"),
        (["masking", "-p", "seed", "1"], "did you mean 'seeds'"),
    ],
)
def test_a_mistake_stops_recomputing_before_any_work(home, capsys, arguments, message):
    assert main(["recompute", *arguments]) == 2
    assert message in capsys.readouterr().err
