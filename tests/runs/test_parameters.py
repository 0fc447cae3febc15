import json

import kernel
import pandas as pd
import papermill
import pytest
import yaml

from stylelib import StylelibError
from stylelib.cli import main
from stylelib.encoders import UARSettings
from stylelib.files import ROOT
from stylelib.runs import load_measurements, load_published, start_run
from stylelib.runs.parameters import EXPERIMENTS, in_force

EARLIER = ROOT / "tests" / "runs" / "earlier_profiles"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["masking", "-p", "seed", "2"], "did you mean 'seeds'"),
        (["masking", "-p", "paraphraser", "x"], "Unknown parameter 'paraphraser'"),
        (["-p", "seeds", "two"], "seeds cannot be 'two': it should be a valid integer"),
        (["-p", "seeds", "true"], "seeds cannot be True"),
        (["-p", "seeds", "0"], "greater than or equal to 1"),
        (["-p", "group_sizes", "[]"], "at least 1 item"),
        (["-p", "folds", "1"], "greater than or equal to 2"),
        (["-p", "recipe", "papr"], "'paper'"),
        (["-p", "schemas", "[pertle-light]"], "did you mean 'pertle-lite'"),
        (["-p", "schemas", "[pertle-lite, pertle-lite]"], "twice"),
        (["-p", "schemas", "[ADJ+ADVV]"], "did you mean 'ADV'"),
        (["-p", "baselines", "[SBERT, 3]"], "give an encoder's name"),
        (["-p", "run_name", "../up"], "cannot name a folder"),
        (["-p", "domains", "{a: {corpos: brown}}"], "domains['a']['corpos'] is unknown"),
        (["-p", "corpora", "{a: {corpus: brown, author: 5}}"], "['author'] is unknown"),
        (["-p", "profile", "../up"], "cannot name a folder"),
        (["-p", "topic_corpus", "absent.csv"], "no corpus at 'absent.csv'"),
        (["shortcut", "-p", "shortcut_models", "{frozen: {depth: 1}}"], "another label"),
        (["shortcut", "-p", "shortcut_models", "{a: {depth: 1}}"], "recipe of 'a' 'depth'"),
        (["shortcut", "-p", "shortcut_models", "{a: {recipe: compact, width: 0}}"], "width cannot be 0"),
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
        ("domains", "{a: {corpus: 2024, train: 1e2}}", {"a": {"corpus": "2024", "train": 100}}),
        ("group_sizes", "[1, 010]", [1, 10]),
        ("run_name", "1e-2", "1e-2"),
    ],
)
def test_numbers_are_read_as_they_are_meant(home, tmp_path, name, text, value):
    (tmp_path / "mine.yml").write_text(f"{name}: {text}")
    notebook = "benchmarks" if name == "benchmark_scale" else "generalisation"
    for profile, overrides in [("starter", [(name, text)]), (str(tmp_path / "mine.yml"), [])]:
        assert repr(in_force(notebook, profile, overrides)[name]) == repr(value)


def history(*cells):
    """The namespace that running `cells` leaves, history included."""
    namespace = {"In": list(cells)}
    exec("from stylelib.runs import Count\n" + "\n".join(cells), namespace)
    return namespace


CELL = 'profile: str = "starter"\nseeds: Count = 3'


@pytest.mark.parametrize(
    ("injected", "message"),
    [
        ("seeds = 2.5", "a valid integer"),
        ("seed = 2", "did you mean 'seeds'"),
        ("folds = 3", "Unknown parameter 'folds'"),
        ("format_version = 2", "upgrade stylelib"),
        ("profile = 'smoke'", "loads nothing"),
    ],
)
def test_the_notebook_checks_what_papermill_injected(home, injected, message):
    with pytest.raises(StylelibError, match=message):
        start_run("masking", history(CELL, f"# Parameters\n{injected}"))


def test_other_parameters_get_their_own_folder_and_tables_come_back_whole(home):
    table = pd.DataFrame({"name": ["NA", "=1", "007"], "value": [0.1, None, 3]})
    for seeds in (3, 4):
        run = start_run("masking", history(CELL, f"# Parameters\nseeds = {seeds}"))
        run["small"] = table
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
        start_run("tertle", history(cell, f"# Parameters\n{injected}")).finish()
        folders += (home / "data" / "results").glob("*/tertle")
    assert len(set(folders)) == 1
    record = load_measurements(folders[0]).record
    assert (record["changed"], record["parameters"]["processes"]) == (["seeds"], 2)


PROFILE = "# Parameters\nprofile = 'mine'\nprofile_values = {'seeds': 5, 'folds': 4}\n"


@pytest.mark.parametrize(("more", "seeds"), [("", 5), ("seeds = 6", 6)])
def test_a_profiles_values_apply_unless_given_by_themselves(home, more, seeds):
    namespace = history(CELL + "\nprofile_values: dict = {}", PROFILE + more)
    assert start_run("masking", namespace).parameters == {"profile": "mine", "seeds": seeds}
    assert namespace["seeds"] == seeds and "folds" not in namespace


def test_a_misspelt_name_among_a_profiles_values(home):
    with pytest.raises(StylelibError, match="did you mean 'folds'"):
        start_run("masking", history(CELL + "\nprofile_values: dict = {}", PROFILE.replace("folds", "fold")))


@pytest.mark.parametrize("profile", ["smoke", "starter", "study", "study-frozen", "paper"])
def test_papermill_knows_every_name_in_a_shipped_profile(profile, tmp_path, caplog):
    caplog.set_level("WARNING", "papermill")
    values = yaml.safe_load((ROOT / "notebooks" / "profiles" / f"{profile}.yml").read_text())
    source = ROOT / "notebooks" / "masking.ipynb"
    papermill.execute_notebook(source, tmp_path / "out.ipynb", values | {"stray": 1}, prepare_only=True)
    assert {record.message for record in caplog.records if "unknown" in record.message} == {
        "Passed unknown parameter: stray"
    }


@pytest.mark.parametrize(
    ("text", "recipe"),
    [
        ("format_version: 1\ntraining_steps: 9", "compact"),
        ("format_version: 1\ntrained_layers: 1", "whitened"),
        ("profile_values: {backbone_layers: 2}", "whitened"),
        ("profile_values: {chinese_layers: 2}", "whitened"),
        ("profile_values: {backbone_layers: 2, recipe: paper}", "paper"),
        ("profile_values: {backbone_layers: 1, width: 64}", "compact"),
    ],
)
def test_only_a_profile_that_asks_for_pretrained_layers_implies_a_recipe(home, tmp_path, text, recipe):
    (tmp_path / "old.yml").write_text(text)
    assert in_force("masking", str(tmp_path / "old.yml"), [])["recipe"] == recipe
    assert under_papermill(home, "masking", yaml.safe_load(text))["recipe"] == recipe


def under_papermill(home, name, values):
    """The parameters with which the real notebook's run starts, under plain papermill."""
    source = home / "notebooks" / f"{name}.ipynb"
    cells = papermill.execute_notebook(source, None, values, prepare_only=True).cells
    cells = [cell.source for cell in cells if cell.cell_type == "code"]
    start = next(place for place, cell in enumerate(cells) if "start_run(" in cell)
    return start_run(name, history(*cells[:start])).parameters


@pytest.mark.parametrize("path", sorted(EARLIER.glob("*.yml")), ids=lambda path: path.stem)
def test_a_profile_of_an_earlier_release_starts_every_experiment(home, path):
    for name in EXPERIMENTS:
        planned = in_force(name, str(path), [])
        started = under_papermill(home, name, yaml.safe_load(path.read_text()))
        assert started == {key: planned[key] for key in started}
        assert UARSettings.of(started).recipe == ("paper" if "paper" in path.stem else "compact")


PARAMETERS = """profile: str = "starter"
published: bool = {}
tokens: int = 32
controls: bool = False
recall_at: list[int] = [1, 8]"""
START = "from stylelib.runs import start_run\nrun = start_run('masking', globals())"


@pytest.fixture
def cell(home):
    with kernel.shell() as run:
        yield run


def errors(outputs):
    return " ".join(output.evalue for output in outputs if output.output_type == "error")


def test_marked_cells_run_only_when_measuring_and_follow_a_change_of_mode(cell):
    for published, expected in [(False, [1, 3, 4]), (True, [4]), (False, [1, 3, 4])]:
        cells = [PARAMETERS.format(published), START, "ran = []", "%measure\nran += [1]"]
        cells += ["%measure if controls\nran += [2]", "%measure if tokens > 8\nran += [3]", "ran += [4]"]
        assert [errors(cell(source)) for source in cells] == [""] * 7
        assert cell.namespace["ran"] == expected


def test_a_parameter_changed_after_the_start_stops_the_measuring_but_not_the_analysis(cell):
    for source in (PARAMETERS.format(False), START, "recall_at = [2]"):
        cell(source)
    assert errors(cell("%measure\nfirst = 1")) == ""
    cell("tokens = 64")
    assert "tokens has changed since the run started" in errors(cell("%measure\nsecond = 2"))
    assert "second" not in cell.namespace


def test_a_malformed_mark_runs_nothing(cell):
    for source in (PARAMETERS.format(True), START):
        cell(source)
    assert "`%measure` not found" in errors(cell("%measure when controls\nran = True"))
    assert "ran" not in cell.namespace


def test_a_measuring_parameter_edited_in_the_cell_is_refused_with_published(cell):
    cell(PARAMETERS.format(True).replace("32", "64"))
    assert "made with tokens = 32" in errors(cell(START))


def test_a_measuring_parameter_from_the_command_is_refused_with_published(home, capsys):
    with kernel.in_process():
        assert main(["run", "masking", "-p", "published", "true", "-p", "schemas", "[ADJ]"]) == 2
    assert "The published tables were made with schemas" in capsys.readouterr().err


@pytest.mark.slow
def test_an_analysis_parameter_takes_effect_on_the_published_tables(home):
    with kernel.in_process():
        assert main(["run", "tertle", "-p", "published", "true", "-p", "recall_at", "[3]"]) == 0
    shown = kernel.shown(home / "_build" / "notebooks" / "starter" / "tertle.ipynb")
    ranks = load_published("tertle").tables["baselines"].query("test == 'Reddit' and encoder == 'SBERT'")
    assert "R@3" in shown and "R@8" not in shown
    rows = [line for line in shown.splitlines() if "SBERT" in line and "Reddit" in line]
    assert any(f"{(ranks['rank'] <= 3).mean():.2f}" in row for row in rows)


def test_a_schema_defined_anew_under_its_label_stops_the_measuring(cell):
    define = "from stylelib.text import Schema\nschemas: list = [Schema('mine', lambda tokens: tokens[:{}])]"
    for source in (f"{PARAMETERS.format(False)}\n{define.format(1)}", START):
        cell(source)
    assert errors(cell("%measure\npass")) == ""
    cell(define.format(2))
    assert "schemas has changed" in errors(cell("%measure\npass"))
