"""Rendering the executed notebooks and the prose pages with Jupyter Book."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import nbformat
import yaml

from stylelib.errors import RunFailed
from stylelib.files import check_disk, home, project, replace_site, writing
from stylelib.report import STYLE_SHEET, Numbering
from stylelib.runs._reference import reference

_JUPYTER_BOOK = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
_IMPORT = re.compile(r"^from (stylelib[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def render(copies: Mapping[str, Path]) -> Path:
    """Build the book around these executed `copies` of its notebooks, and give its first page."""
    site = home() / "_build" / "html"
    site.parent.mkdir(parents=True, exist_ok=True)
    # A fresh copy of the sources leaves Sphinx nothing stale, and a failure leaves the last book alone.
    with (
        writing(site.parent),
        tempfile.TemporaryDirectory(dir=site.parent, prefix=".source-") as folder,
    ):
        source, built = Path(folder), Path(folder, "_build", "html")
        _gather(source, copies)
        command = [*_JUPYTER_BOOK, "build", folder, "--warningiserror", "--keep-going", "--quiet"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            check_disk(done.stderr, site.parent)
            report = done.stderr.partition("Traceback")[0].replace(f"{folder}/", "").strip() or done.stderr
            raise RunFailed(f"The book did not build, so the last one stays. Jupyter Book said:\n{report}")
        # A reader who downloads a chapter wants the notebook as it runs, and not as it was folded.
        for offered in built.glob("_sources/notebooks/*.ipynb"):
            shutil.copyfile(project() / "notebooks" / offered.name, offered)
        replace_site(site, built)
    return site / "index.html"


def _gather(source: Path, copies: Mapping[str, Path]) -> None:
    shutil.copytree(project() / "book", source / "book", copy_function=shutil.copyfile)
    shutil.copy(project() / "_toc.yml", source)
    (source / "_config.yml").write_bytes(_configuration())
    (static := source / "book" / "_static").mkdir(exist_ok=True)
    with (static / "book.css").open("ab") as rules:
        rules.write(STYLE_SHEET.read_bytes())
    (source / "reference.txt").write_text(reference(), encoding="utf-8")
    (source / "notebooks").mkdir()
    for stem, copy in copies.items():
        nbformat.write(_page(copy), source / "notebooks" / f"{stem}.ipynb")


def _configuration() -> bytes:
    """The book's own, with a link to the repository where GitHub's workflows say which it is."""
    written = (project() / "_config.yml").read_bytes()
    if not (name := os.environ.get("GITHUB_REPOSITORY")):
        return written
    settings = theme = yaml.safe_load(written)
    for key in ("sphinx", "config", "html_theme_options"):
        theme = theme.setdefault(key, {})
    theme.setdefault("repository_url", f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{name}")
    theme.setdefault("repository_provider", "github")
    theme.setdefault("use_repository_button", True)
    return yaml.safe_dump(settings, sort_keys=False).encode()


def _page(executed: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(executed, as_version=4)
    number = Numbering(executed.stem)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if "text/html" in output.get("data", {}):
            output.data["text/html"] = number(output.data["text/html"])
    notebook.cells = _folded(notebook.cells) + _functions(notebook.cells)
    return notebook


def _functions(cells: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """A last cell that links what the code imports to its reference."""
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    names = {
        name: module
        for module, listed in _IMPORT.findall(code)
        for name in re.findall(r"\b[^\W\d]\w*", listed)
    }
    links = ", ".join(f"{{py:obj}}`~{names[name]}.{name}`" for name in sorted(names, key=str.lower))
    source = f"```{{dropdown}} What this page's code uses from stylelib\n{links}\n```"
    return [nbformat.v4.new_markdown_cell(source)] if names else []


def _folded(written: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """Fold all code, a reader's and papermill's too. Cells that show nothing share the next one's fold."""
    cells: list[nbformat.NotebookNode] = []
    for cell in written:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            tags = {"hide-input", *cell.metadata.get("tags", [])}
            if cells and cells[-1].cell_type == "code" and not cells[-1].outputs:
                silent = cells.pop()
                cell.source = f"{silent.source}\n\n\n{cell.source}"
                tags |= {"parameters"} & set(silent.metadata.tags)
            cell.metadata.tags = sorted(tags)
            if "parameters" in tags:
                cell.metadata.mystnb = {
                    f"code_prompt_{verb}": f"{verb.title()} set-up and parameters"
                    for verb in ("show", "hide")
                }
        cells.append(cell)
    return cells
