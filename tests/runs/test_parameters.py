import json

import pandas as pd
import papermill
import pytest
import yaml

from stylelib import StylelibError
from stylelib.cli import main
from stylelib.files import ROOT
from stylelib.runs import load_measurements, start_run
from stylelib.runs._execution import _plan
from stylelib.runs._parameters import EXPERIMENTS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["masking", "-p", "seed", "2"], "did you mean 'seeds'"),
        (["masking", "-p", "paraphraser", "x"], "Unknown parameter 'paraphraser'"),
        (["-p", "seeds", "two"], "seeds cannot be 'two': give an integer"),
        (["-p", "seeds", "true"], "seeds cannot be True"),
        (["-p", "seeds", "0"], "greater than or equal to 1"),
        (["-p", "group_sizes", "[]"], "group_sizes is empty"),
        (["-p", "folds", "1"], "greater than or equal to 2"),
        (["-p", "recipe", "papr"], "did you mean 'paper'"),
        (["-p", "schemas", "[pertle-light]"], "did you mean 'pertle-lite'"),
        (["-p", "schemas", "[pertle-lite, pertle-lite]"], "twice"),
        (["-p", "schemas", "[ADJ+ADVV]"], "did you mean 'ADV'"),
        (["-p", "baselines", "[SBERT, 3]"], "give an encoder's name"),
        (["-p", "run_name", "../up"], "cannot name a folder"),
        (["-p", "domains", "{a: {corpos: brown}}"], "did you mean 'corpus'"),
        (["-p", "corpora", "{a: {corpus: brown, author: 5}}"], "did you mean 'authors'"),
        (["-p", "profile", "../up"], "cannot name a folder"),
        (["-p", "topic_corpus", "absent.csv"], "no corpus at 'absent.csv'"),
        (["shortcut", "-p", "shortcut_models", "{frozen: {depth: 1}}"], "another label"),
        (["shortcut", "-p", "shortcut_models", "{deep: {dpeth: 1}}"], "did you mean 'depth'"),
        (["shortcut", "-p", "shortcut_models", "{a: {depth: 1}}"], "give 'a' `recipe: compact`"),
        (["shortcut", "-p", "shortcut_models", "{a: {recipe: compact, backbone_layers: 4}}"], "a `depth`"),
        (["shortcut", "-p", "shortcut_models", "{a: {trained_layers: 3}}"], "as many `backbone_layers`"),
        (["--jobs", "0"], "give --jobs 1 or more"),
        (["maskng"], "did you mean 'masking'"),
        (["--profile", "smok"], "did you mean 'smoke'"),
    ],
)
def test_a_mistake_stops_the_command_before_any_work(home, capsys, arguments, message):
    assert main(["run", *arguments]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (home / "_build").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seedz: 2", "did you mean 'seeds'"),
        ("format_version: 2", "upgrade stylelib"),
        ("a: [", "not YAML"),
        ("- a", "name: value"),
    ],
)
def test_a_mistake_in_a_profile(home, capsys, tmp_path, text, message):
    (tmp_path / "mine.yml").write_text(text)
    assert main(["run", "--profile", str(tmp_path / "mine.yml")]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("benchmark_scale", "1e-2", 0.01),
        ("random_state", "010", 10),
        ("random_state", "09", 9),
        ("random_state", "1e3", 1000),
        ("random_state", "1_000", 1000),
        ("group_sizes", "[1, 010]", [1, 10]),
        ("run_name", "1e-2", "1e-2"),
    ],
)
def test_numbers_are_read_as_they_are_meant(home, tmp_path, name, text, value):
    (tmp_path / "mine.yml").write_text(f"{name}: {text}")
    notebook = "benchmarks" if name == "benchmark_scale" else "generalisation"
    for profile, overrides in [("starter", [(name, text)]), (str(tmp_path / "mine.yml"), [])]:
        [planned] = _plan([notebook], profile, overrides).values()
        assert repr(planned[name]) == repr(value)


@pytest.mark.slow
def test_plain_papermill_stops_at_a_misspelt_parameter(home, tmp_path):
    with pytest.raises(papermill.PapermillExecutionError, match="did you mean 'seeds'"):
        papermill.execute_notebook(home / "notebooks" / "masking.ipynb", tmp_path / "out.ipynb", {"seed": 2})


def kernel(*cells):
    """The namespace that running `cells` leaves, history included."""
    namespace = {"In": list(cells)}
    exec("from stylelib.runs import Count\n" + "\n".join(cells), namespace)
    return namespace


CELL = 'profile: str = "starter"\nseeds: Count = 3'


@pytest.mark.parametrize(
    ("injected", "message"),
    [
        ("seeds = 2.5", "give an integer"),
        ("folds = 3", "Unknown parameter 'folds'"),
        ("format_version = 2", "upgrade stylelib"),
        ("profile = 'smoke'", "loads nothing"),
    ],
)
def test_the_notebook_checks_what_papermill_injected(home, injected, message):
    with pytest.raises(StylelibError, match=message):
        start_run("masking", kernel(CELL, f"# Parameters\n{injected}"))


def test_numpys_numbers_are_parameters_too(home):
    cell = CELL.replace("3", "np.int64(4)") + "\nshares: dict[str, list[float]] = {'a': [np.float32(0.5)]}"
    parameters = start_run("masking", kernel("import numpy as np", cell)).parameters
    assert json.dumps(parameters) == '{"profile": "starter", "seeds": 4, "shares": {"a": [0.5]}}'


def test_other_parameters_get_their_own_folder_and_tables_come_back_whole(home):
    table = pd.DataFrame({"name": ["NA", "=1", "007"], "value": [0.1, None, 3]})
    for seeds in (3, 4):
        run = start_run("masking", kernel(CELL, f"# Parameters\nseeds = {seeds}"))
        run.keep("small", table)
        run.finish()
    usual, other = sorted((home / "data" / "results").iterdir())
    assert (usual.name, other.name[:8]) == ("starter", "starter-")
    record, tables = load_measurements(other / "masking")
    assert (record["format_version"], record["parameters"]["seeds"]) == (1, 4)
    pd.testing.assert_frame_equal(tables["small"], table)

    (usual / "masking" / "record.json").write_text(json.dumps(record | {"format_version": 2}))
    with pytest.raises(StylelibError, match="upgrade stylelib"):
        load_measurements(usual / "masking")


def test_how_a_run_is_shared_out_does_not_move_its_results(home):
    cell = CELL + "\nprocesses: Count = 1\nchunk_documents: int = 0"
    folders = []
    for injected in ("seeds = 7", "seeds = 7\nprocesses = 2\nchunk_documents = 64"):
        start_run("tertle", kernel(cell, f"# Parameters\n{injected}")).finish()
        folders += (home / "data" / "results").glob("*/tertle")
    assert len(set(folders)) == 1
    record = load_measurements(folders[0]).record
    assert (record["changed"], record["parameters"]["processes"]) == (["seeds"], 2)


PROFILE = "# Parameters\nprofile = 'mine'\nprofile_values = {'seeds': 5, 'folds': 4}\n"


@pytest.mark.parametrize(("more", "seeds"), [("", 5), ("seeds = 6", 6)])
def test_a_profiles_values_apply_unless_given_by_themselves(home, more, seeds):
    namespace = kernel(CELL + "\nprofile_values: dict = {}", PROFILE + more)
    assert start_run("masking", namespace).parameters == {"profile": "mine", "seeds": seeds}
    assert namespace["seeds"] == seeds and "folds" not in namespace


def test_a_misspelt_name_among_a_profiles_values(home):
    with pytest.raises(StylelibError, match="did you mean 'folds'"):
        start_run("masking", kernel(CELL + "\nprofile_values: dict = {}", PROFILE.replace("folds", "fold")))


@pytest.mark.parametrize("profile", ["smoke", "starter", "study", "study-frozen", "paper"])
def test_papermill_knows_every_name_in_a_shipped_profile(profile, tmp_path, caplog):
    caplog.set_level("WARNING", "papermill")
    values = yaml.safe_load((ROOT / "notebooks" / "profiles" / f"{profile}.yml").read_text())
    for name in (*EXPERIMENTS, "audit"):
        source = ROOT / "notebooks" / f"{name}.ipynb"
        papermill.execute_notebook(source, tmp_path / "out.ipynb", values | {"stray": 1}, prepare_only=True)
    assert {record.message for record in caplog.records if "unknown" in record.message} == {
        "Passed unknown parameter: stray"
    }


@pytest.mark.parametrize(
    ("profile", "given", "recipe"),
    [
        ("starter", {}, "compact"),
        ("study", {}, "compact"),
        ("smoke", {}, "whitened"),
        ("paper", {"training_steps": 9}, "paper"),
        ("starter", {"trained_layers": 1}, "whitened"),
        ("study", {"training_steps": 9}, "whitened"),
        ("starter", {"training_steps": 9, "recipe": "compact"}, "compact"),
        ("starter", {"training_steps": 9, "depth": 1}, "compact"),
        ("smoke", {"width": 64}, "compact"),
    ],
)
def test_a_recipes_own_parameters_choose_it_in_the_command_and_in_papermill(home, profile, given, recipe):
    [planned] = _plan(["masking"], profile, [(name, str(value)) for name, value in given.items()]).values()
    file = yaml.safe_load((ROOT / "notebooks" / "profiles" / f"{profile}.yml").read_text())
    cell = (
        'profile: str = "starter"\nprofile_values: dict = {}\nrecipe: str = "compact"\nwidth: int = 128\n'
        "depth: int = 0\ntrained_layers: int = 0\ntraining_steps: int = 0"
    )
    for injected in (planned, file | given):
        lines = "\n".join(f"{name} = {value!r}" for name, value in injected.items())
        assert start_run("masking", kernel(cell, f"# Parameters\n{lines}")).parameters["recipe"] == recipe
