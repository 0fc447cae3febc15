"""The book: bringing its chapters up to date, rendering it, and laying out a copy for the user to edit."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import nbformat
import yaml
from joblib import cpu_count
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from stylelib.errors import RunFailed, StylelibError
from stylelib.files import ROOT, atomic, check_disk, home, make_room, project, shortened, write_files, writing
from stylelib.report.display import STYLE_SHEET, Numbering
from stylelib.runs.execute import changed, execute, executed_path, noted, request, run_notebooks, side_by_side
from stylelib.runs.parameters import EXPERIMENTS, check_values, declared, load_profile, notebooks

_EDITABLE = ("notebooks", "book", "_config.yml", "_toc.yml")
_QUOTED = re.compile(r"""(["'])(.*?)\1""")
_JUPYTER_BOOK = (sys.executable, "-c", "from jupyter_book.cli.main import main; main()")


def build_book(profile: str, published: bool) -> str:
    """Render the published study, or the profile's latest runs, after running any that are stale."""
    contents = yaml.safe_dump(yaml.safe_load((project() / "_toc.yml").read_bytes()))  # Without comments.
    listed = re.findall(r"notebooks/(.+?)(?:\.ipynb)?$", contents, re.MULTILINE)
    chapters = {stem: path for stem, path in notebooks().items() if stem in listed}
    verdicts = chapters.pop("verdicts", None)
    check_values(values := load_profile("study" if published else profile), {})
    if values.get("run_name"):
        raise StylelibError("A run with a `run_name` stays out of the book: take that out of the profile.")
    name = values["profile"]
    copies, shown = {}, []
    for stem, path in chapters.items():
        copies[stem] = copy = executed_path(name, stem)
        has_tables = stem == "introduction" or "published" in declared(path)
        if published and not has_tables:
            raise StylelibError(f"{stem} has no parameter `published`: take it out of _toc.yml.")
        if not published and not (cause := changed(path, copy, profile)):
            continue
        if not published and copy.exists():
            print(f"The last run of {stem} is out of date, because {cause} has changed.", file=sys.stderr)
        # Beyond the five experiments, a chapter with published tables is run only by name.
        if published or (has_tables and stem not in EXPERIMENTS):
            copies[stem] = copy = executed_path(".published", stem)
            if changed(path, copy, None):
                shown.append(partial(execute, path, copy, {"published": True}, request(path, None)))
        else:
            pairs = [pair for pair in noted(copy).get("overrides", {}).items() if pair[0] in declared(path)]
            run_notebooks([stem], profile, pairs)
    if verdicts:
        own = {stem: found for stem, copy in copies.items() if (found := noted(copy).get("results"))}
        copies["verdicts"] = executed_path(name, "verdicts")
        shown.insert(0, partial(execute, verdicts, copies["verdicts"], {"profile": name, "results": own}, {}))
    side_by_side(shown, cpu_count())  # These only read tables and draw, which takes one core each.
    print("Rendering the book", file=sys.stderr)
    return f"The book is at {_render(copies)}"


def _render(copies: Mapping[str, Path]) -> Path:
    (site := home() / "_build" / "html").parent.mkdir(parents=True, exist_ok=True)
    # A fresh copy of the sources leaves Sphinx nothing stale, and a failure leaves the last book alone.
    with writing(site.parent), tempfile.TemporaryDirectory(dir=site.parent, prefix=".source-") as folder:
        source, built = Path(folder), Path(folder, "_build", "html")
        _gather(source, copies)
        command = [*_JUPYTER_BOOK, "build", folder, "-W", "--keep-going", "--quiet"]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            check_disk(done.stderr, site.parent)
            report = done.stderr.partition("Traceback")[0].replace(f"{folder}/", "").strip() or done.stderr
            raise RunFailed(f"The book did not build, so the last one stays. Jupyter Book said:\n{report}")
        # A reader who downloads a chapter wants its cells as they ran, and not as they were folded.
        for offered in built.glob("_sources/notebooks/*.ipynb"):
            nbformat.write(_for_readers(copies[offered.stem]), offered)
        paths = filter(Path.is_file, built.rglob("*"))
        files = {path.relative_to(built).as_posix(): path.read_bytes() for path in paths}
    make_room(site, files, "book")
    write_files(site, files, "book", whole=True)
    return site / "index.html"


def _gather(source: Path, copies: Mapping[str, Path]) -> None:
    for name in ("book", "_toc.yml"):
        _copy(project() / name, source / name)
    (static := source / "book" / "_static").mkdir(exist_ok=True)
    with (static / "book.css").open("ab") as rules:
        rules.write(STYLE_SHEET.read_bytes())
    settings = yaml.safe_load((project() / "_config.yml").read_bytes())
    if name := os.environ.get("GITHUB_REPOSITORY", ""):  # GitHub's workflows say what to link to.
        theme = settings["sphinx"]["config"].setdefault("html_theme_options", {})
        url = f"{os.environ.get('GITHUB_SERVER_URL', 'https://github.com')}/{name}"
        link = {"repository_url": url, "repository_provider": "github", "use_repository_button": True}
        theme.update(link | theme)
    (source / "_config.yml").write_text(yaml.safe_dump(settings, sort_keys=False))
    (source / "notebooks").mkdir()
    for stem, copy in copies.items():
        nbformat.write(_page(copy), source / "notebooks" / f"{stem}.ipynb")


def _for_readers(copy: Path) -> NotebookNode:
    """An executed notebook with its tables numbered, and without the paths of the machine that ran it."""
    notebook, number = nbformat.read(copy, as_version=4), Numbering(copy.stem)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    for part in [notebook, *notebook.cells, *outputs]:
        for notes in ("papermill", "stylelib", "execution"):
            part.get("metadata", {}).pop(notes, None)
    for data in (output.data for output in outputs if "text/html" in output.get("data", {})):
        data["text/html"] = number(data["text/html"])
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        if {"parameters", "injected-parameters"} & {*cell.metadata.get("tags", [])}:
            cell.source = _QUOTED.sub(lambda text: text[1] + shortened(text[2]) + text[1], cell.source)
    return notebook


def _page(copy: Path) -> NotebookNode:
    """All code is folded, papermill's too. Cells that show nothing share the next one's fold."""
    notebook = _for_readers(copy)
    cells: list[NotebookNode] = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # Sphinx turns a link to a notebook into one to its page, but not in a cell's output.
            for data in (output.data for output in cell.outputs if "text/html" in output.get("data", {})):
                data["text/html"] = re.sub(r'(<a href="[\w-]+)\.ipynb\b', r"\1.html", data["text/html"])
            tags = {"hide-input", *cell.metadata.get("tags", [])}
            if cells and cells[-1].cell_type == "code" and not cells[-1].outputs:
                silent = cells.pop()
                cell.source = f"{silent.source}\n\n\n{cell.source}"
                tags |= {"parameters"} & set(silent.metadata.tags)
            cell.metadata.tags = sorted(tags)
            if "parameters" in tags:
                prompts = {f"code_prompt_{verb.lower()}": verb for verb in ("Show", "Hide")}
                cell.metadata.mystnb = {key: f"{verb} set-up and parameters" for key, verb in prompts.items()}
        cells.append(cell)
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    imports = re.findall(r"^from (stylelib[\w.]*) import (\([^)]*\)|.*)", code, re.MULTILINE)
    if functions := {name: module for module, names in imports for name in re.findall(r"\b[a-z]\w*", names)}:
        links = ", ".join(f"{{py:obj}}`~{functions[name]}.{name}`" for name in sorted(functions))
        cells.append(new_markdown_cell(f"```{{dropdown}} The functions on this page\n{links}\n```"))
    notebook.cells = cells
    return notebook


def lay_out(folder: Path) -> str:
    """Copy the notebooks and the book into `folder`, which may hold other things. Nothing is replaced."""
    folder = folder.expanduser()
    if taken := [name for name in _EDITABLE if os.path.lexists(folder / name)]:
        raise StylelibError(f"{folder} already has {', '.join(taken)}: name a new folder, or move that away.")
    # All or none, since half a copy would be in the way of the next attempt.
    with ExitStack() as whole:
        for name in _EDITABLE:
            _copy(ROOT / name, whole.enter_context(atomic(folder / name)))
    return f"The notebooks and the book are in {folder}. Commands run from there use that copy."


def _copy(source: Path, target: Path) -> None:
    # Not copytree, which would carry over the read-only modes of a shared installation.
    if source.is_file():
        shutil.copyfile(source, target)
        return
    target.mkdir()
    for child in source.glob("[!.]*"):
        _copy(child, target / child.name)
