"""The form of the committed notebooks, read without running them."""

import re
import statistics

import nbformat
import papermill
import pytest
from kernel import code_cells

from stylelib.errors import check_parameter
from stylelib.files import ROOT
from stylelib.runs import commands
from stylelib.runs.parameters import declared

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
OWN_DEFAULTS = {"baselines", "paraphraser", "bertscore_model", "sbert", "regression_sbert"}
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def sources(path):
    """The code, but for the parameters, which papermill needs in one cell."""
    return [cell.source for cell in code_cells(path) if "parameters" not in cell.metadata.get("tags", [])]


@each_notebook
def test_it_is_committed_clean_and_papermill_sees_its_parameters(path):
    notebook = nbformat.read(path, as_version=4)
    assert notebook.metadata.kernelspec.name == "python3"
    assert not any(cell.get("outputs") for cell in notebook.cells)
    assert set(papermill.inspect_notebook(path)) == set(declared(path))


def test_cells_are_short():
    cells = [source for path in NOTEBOOKS for source in sources(path) if "\nfrom stylelib" not in source]
    assert statistics.median(len(source.splitlines()) for source in cells) <= 8
    assert [source for source in cells if len(source.splitlines()) > 25] == []


@each_notebook
def test_no_cell_branches_on_the_mode(path):
    assert not re.findall(r"\b(?:if|not|and|or) published\b", "\n".join(sources(path)))


def test_a_parameter_means_the_same_in_every_notebook_and_in_train():
    seen = {}
    for cell in [*map(declared, NOTEBOOKS), commands.PARAMETERS]:
        for name, parameter in cell.items():
            check_parameter(name, parameter.default, parameter.annotation)
            if (name, parameter.default) != ("tokens", 0):  # The card's fits itself to the corpus.
                assert (
                    seen.setdefault(name, parameter).default == parameter.default or name in OWN_DEFAULTS
                ), name
    assert seen["width"].default == 128
