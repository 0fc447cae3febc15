"""`%measure`, and what goes with the published tables."""

import kernel
import pytest

from stylelib.cli import main
from stylelib.runs import load_published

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
    assert "Write `%measure`" in errors(cell("%measure when controls\nran = True"))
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
