"""The form of the committed notebooks, read without running them."""

import re
import statistics
import subprocess
import sys
from pkgutil import resolve_name

import nbformat
import papermill
import pytest
from kernel import code_cells
from stylelib._released import ALIASES

from stylelib.files import ROOT
from stylelib.runs import _parameters, _train

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
OWN_DEFAULTS = {"baselines", "paraphraser", "bertscore_model", "sbert"}
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def sources(path):
    """The code, but for the parameters, which papermill needs in one cell."""
    return [cell.source for cell in code_cells(path) if "parameters" not in cell.metadata.get("tags", [])]


@each_notebook
def test_it_is_committed_clean_and_papermill_sees_its_parameters(path):
    notebook = nbformat.read(path, as_version=4)
    assert notebook.metadata.kernelspec.name == "python3"
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert set(papermill.inspect_notebook(path)) == set(_parameters.declared(path))


@each_notebook
def test_its_cells_are_short(path):
    lengths = [len(source.splitlines()) for source in sources(path)]
    assert statistics.median(lengths) <= 8 and max(lengths) <= 25


@each_notebook
def test_no_cell_branches_on_the_mode(path):
    assert not re.findall(r"\b(?:if|not|and|or) published\b", "\n".join(sources(path)))


@each_notebook
def test_it_imports_only_public_names_that_are_no_aliases(path):
    found = re.findall(r"^from (stylelib\S*) import (\([^)]*\)|.*)", "\n".join(sources(path)), re.MULTILINE)
    assert found
    for module, names in found:
        public = set(resolve_name(module).__all__) - set(ALIASES.get(module, ()))
        assert set(re.findall(r"\w+", names)) <= public


def test_ruff_reads_the_measuring_cells(tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / "masking.ipynb", as_version=4)
    next(cell for cell in notebook.cells if cell.source.startswith("%measure if")).source += "\nmisspelt()"
    nbformat.write(notebook, tmp_path / "masking.ipynb")
    command = [sys.executable, "-m", "ruff", "check", "--select", "F821", tmp_path / "masking.ipynb"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    assert "Undefined name `misspelt`" in report and "Found 1 error" in report


def test_a_parameter_means_the_same_in_every_notebook_and_in_train():
    seen = {}
    for declared in [*map(_parameters.declared, NOTEBOOKS), _train._PARAMETERS]:
        for name, parameter in declared.items():
            _parameters.check_parameter(name, parameter.default, parameter.annotation)
            if (name, parameter.default) == ("tokens", 0):  # The card's, which fits itself to the corpus.
                continue
            first = seen.setdefault(name, parameter)
            assert first.annotation == parameter.annotation, name
            assert first.default == parameter.default or name in OWN_DEFAULTS, name
    manual = (ROOT / "book" / "manual" / "parameters.md").read_text()
    assert [name for name in seen if f"`{name}`" not in manual] == []
