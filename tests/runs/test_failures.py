"""What a failure leaves behind, tried on a book of one two-cell chapter."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from stylelib.cli import main
from stylelib.runs import _book

pytestmark = pytest.mark.slow
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}


def write(home, code="print(6 * 7)", prose=""):
    parameters = new_code_cell('profile: str = "starter"', metadata={"tags": ["parameters"]})
    cells = [new_markdown_cell(f"# A chapter\n\n{prose}"), parameters, new_code_cell(code, id="second")]
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), home / "notebooks" / "short.ipynb")


@pytest.fixture(scope="module")
def page(home):
    for path in [*home.glob("notebooks/*.ipynb"), *home.glob("book/*.md")]:
        path.unlink()
    shutil.rmtree(home / "book" / "manual")
    (home / "_toc.yml").write_text("format: jb-book\nroot: notebooks/short\n")
    (home / "empty.yml").touch()
    write(home)
    assert book(home) == 0
    return home / "_build" / "html" / "notebooks" / "short.html"


def book(home):
    return main(["book", "--profile", str(home / "empty.yml")])


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        ("from stylelib import ranks; ranks([1], [1])", 2, "give a matrix"),
        ("import os; os._exit(9)", 1, "kernel died"),
    ],
)
def test_a_failed_notebook_names_its_cell_and_leaves_the_book(page, home, capsys, code, status, message):
    rendered = page.read_text()
    write(home, code)
    assert book(home) == status
    line = capsys.readouterr().err.splitlines()[-1]
    assert "short stopped in cell 'second'" in line and message in line
    assert page.read_text() == rendered and "42" in rendered
    copies = home / "_build" / "notebooks" / "empty"
    assert code in (copies / "short.failed.ipynb").read_text()
    assert "6 * 7" in (copies / "short.ipynb").read_text()


def test_a_warning_fails_the_build_and_leaves_the_book(page, home, capsys):
    write(home, prose="[Lost](nowhere.md)")
    assert book(home) == 1
    assert "nowhere.md" in capsys.readouterr().err
    assert "Lost" not in page.read_text()


def test_a_published_page_is_made_again_only_when_its_notebook_or_tables_change(home, tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr(_book, "execute", lambda _, copy, __, kernel: made.append(copy.touch()))
    monkeypatch.setattr(_book, "DATA", tmp_path)
    (table := tmp_path / "results" / "study" / "short" / "ranks.parquet").parent.mkdir(parents=True)
    counts = []
    for file, content in [
        (source := tmp_path / "short.ipynb", "1"),
        (source, "1"),
        (table, ""),
        (source, "22"),
    ]:
        file.write_text(content)
        _book._show_published(source, tmp_path / "copy.ipynb", None)
        counts.append(len(made))
    assert counts == [1, 1, 2, 3]
