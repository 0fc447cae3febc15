"""The manual's commands, run as written by the installed wheel, in a copy whose defaults are `smoke`'s."""

import re
import shlex
import subprocess

import nbformat
import pytest
import yaml
import zstandard

from stylelib._runtime.paths import ROOT
from stylelib.cli import _parser
from stylelib.corpora import load_corpus
from stylelib.runs._execution import _plan

PAGES = sorted((ROOT / "book" / "manual").glob("*.md"))


def blocks(page):
    """What each block needs that a test lacks, its language and its code."""
    pattern = r"^(?:<!-- needs: ([^\n]*) -->\n)?```(bash|python|yaml)\n(.*?)^```"
    return re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def folder(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    subprocess.run(["stylelib", "init", folder], env=installed, check=True)
    small = yaml.safe_load((folder / "notebooks" / "profiles" / "smoke.yml").read_text())
    del small["profile"]
    for path in (folder / "notebooks").glob("*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        [cell] = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
        for name, value in small.items():
            cell.source = re.sub(
                rf"^({name}: .*? = )(\{{\n(?s:.*?)^\}}|.*)",
                rf"\g<1>{value!r}",
                cell.source,
                flags=re.MULTILINE,
            )
        nbformat.write(notebook, path)
    # The whole book has a test of its own.
    (folder / "_toc.yml").write_text("format: jb-book\nroot: notebooks/masking\n")
    with (folder / "_config.yml").open("a") as config:
        config.write("    suppress_warnings: [myst.xref_missing]\n")

    posts = load_corpus("brown-imaginative").groupby("author").head(32)[: 40 * 32]
    posts = posts[["author", "text"]].rename(columns={"text": "body"})
    posts.to_csv(folder / "posts.csv", index=False)
    dump = posts.to_json(orient="records", lines=True).encode()
    (folder / "RC_2015-01.zst").write_bytes(zstandard.compress(dump))
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if not all(needs for needs, *_ in blocks(page))],
    ids=lambda page: page.stem,
)
def test_a_pages_commands_run(page, folder, installed, monkeypatch):
    monkeypatch.chdir(folder)
    namespace = {}
    for needs, language, code in blocks(page):
        if needs:
            continue
        if named := re.match(r"# (\w+\.\w+)\n", code):
            (folder / named[1]).write_text(code)
        elif language == "bash":
            done = subprocess.run(["bash", "-ec", code], env=installed, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr[-2000:]
        else:
            exec(code, namespace)


def test_commands_that_cannot_run_here_are_well_formed():
    lines = [
        line
        for page in [*PAGES, ROOT / "README.md"]
        for _, language, code in blocks(page)
        if language == "bash"
        for line in code.replace("\\\n", " ").splitlines()
    ]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith(("stylelib ", "make "))]
    assert len(commands) > 15
    for program, *words in commands:
        if program == "make":
            subprocess.run(["make", "--dry-run", *words], cwd=ROOT, check=True, capture_output=True)
            continue
        arguments = _parser().parse_args(words)
        if words[0] == "run" and not arguments.profile.endswith(".yml"):
            _plan(arguments.notebooks, arguments.profile, arguments.parameter)
