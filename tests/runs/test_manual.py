"""The manual's examples, run as written in a copy of the project whose defaults are `smoke`'s."""

import re
import shlex
import shutil
import subprocess
import sys

import kernel
import nbformat
import pandas as pd
import pytest
import tiny_models
import zstandard

from stylelib.cli import _parser, main
from stylelib.corpora import load_corpus
from stylelib.files import ROOT
from stylelib.runs.parameters import load_profile, plan

PAGES = sorted((ROOT / "book" / "manual").glob("*.md"))
EXPERIMENT = ROOT / "book" / "manual" / "your-experiment.md"
ATTRIBUTION = ROOT / "book" / "manual" / "attribution.md"


def blocks(page):
    """What each block needs that a test lacks, the edit that it is, its language and its code."""
    pattern = r"^(?:<!-- (?:needs: ([^\n]*)|in ([^\n]*)) -->\n)?```(bash|python|yaml)\n(.*?)^```"
    return re.findall(pattern, page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def folder(installed, tmp_path_factory, tiny_backbone):
    folder = tmp_path_factory.mktemp("reader")
    subprocess.run(["stylelib", "init", folder], env=installed, check=True)
    small = load_profile("smoke") | {"profile": "starter", "controls": False, "schemas": ["pertle-lite"]}
    small |= {"backbone": tiny_backbone, "domains": {"Brown": small["domains"]["informative"] | {"test": 10}}}
    small["paraphraser"] = tiny_models.t5(tmp_path_factory.mktemp("t5"))
    small["bertscore_model"] = tiny_models.roberta(
        tmp_path_factory.mktemp("bert") / "roberta-base", layers=10
    )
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

    # A folder hides the hub's model of its name, which would take most of the time.
    tiny_models.sentence_transformer(folder / "sentence-transformers" / "all-MiniLM-L6-v2")

    posts = load_corpus("brown-imaginative").groupby("author").head(32)[: 40 * 32]
    posts = posts[["author", "text"]].rename(columns={"text": "body"})
    posts.to_csv(folder / "posts.csv", index=False)
    dump = posts.to_json(orient="records", lines=True).encode()
    (folder / "RC_2015-01.zst").write_bytes(zstandard.compress(dump))
    return folder


def edit(folder, place, code):
    """Put `code` in a notebook: `before`, `within` or `as` one of its cells."""
    name, how, identifier = place.replace(":", "").split()
    notebook = nbformat.read(path := folder / "notebooks" / f"{name}.ipynb", as_version=4)
    [(row, cell)] = ((row, cell) for row, cell in enumerate(notebook.cells) if cell.id == identifier)
    if how == "before":
        notebook.cells.insert(row, nbformat.v4.new_code_cell(code))
    elif how == "within":
        cell.source = re.sub(f"^{code.split()[0]} .*", code.strip(), cell.source, flags=re.MULTILINE)
    else:
        cell.source = code
    nbformat.write(notebook, path)


def plain_commands(code):
    """A block's `stylelib` commands, if it needs no shell. Each process would spend seconds on imports."""
    lines = [shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines()]
    plain = all(words[0] == "stylelib" for words in lines if words) and not set(code) & set("$|>*;&")
    return [words[1:] for words in lines if words] if plain else []


def follow(page, folder, installed):
    """Do all that a page shows, and give the names that its Python leaves."""
    namespace = {}
    for needs, place, language, code in blocks(page):
        if needs:
            continue
        if place:
            edit(folder, place, code)
        elif named := re.match(r"# (\w+\.\w+)\n", code):
            (folder / named[1]).write_text(code)
        elif language == "bash" and (commands := plain_commands(code)):
            with kernel.in_process():
                assert [main(words) for words in commands] == [0] * len(commands), code
        elif language == "bash":
            done = subprocess.run(["bash", "-ec", code], env=installed, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr[-2000:]
        else:
            exec(code, namespace)
    return namespace


@pytest.fixture
def copy(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    monkeypatch.delenv("STYLELIB_HOME", raising=False)
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    return tmp_path / "copy"


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page not in (EXPERIMENT, ATTRIBUTION) and not all(needs for needs, *_ in blocks(page))
    ],
    ids=lambda page: page.stem,
)
def test_a_pages_commands_run(page, copy, installed):
    if page.stem == "api":  # It reads little, and gets the real model.
        shutil.rmtree(copy / "sentence-transformers")
    follow(page, copy, installed)


@pytest.mark.slow
def test_ones_own_experiment_shows_in_the_chapter_and_its_sweep_compares(copy, installed):
    scores = follow(EXPERIMENT, copy, installed)["scores"]
    assert sorted(zip(scores["schema"], scores["tokens"], scores["gain"].notna(), strict=True)) == [
        (schema, tokens, tokens == 32) for schema in ("ADJ+ADV", "unmasked") for tokens in (16, 32)
    ]
    shown = kernel.shown(copy / "_build" / "notebooks" / "starter" / "masking.ipynb")
    assert all(word in shown for word in ("Kruskal-Wallis", "ADJ+ADV", "long words", "punctuation"))


@pytest.mark.slow
def test_the_examples_of_attribution_give_the_right_answers(copy, installed):
    names = follow(ATTRIBUTION, copy, installed)
    assert names["found"]["author"].fillna("").to_dict() == {"Carter": "", "Clinton": "Clinton"}
    assert names["evidence"]["LLR"]["Carter"] < -0.3 < 0.3 < names["evidence"]["LLR"]["Clinton"]
    assert "Clinton over" in names["why"].note
    assert (
        pd.read_csv("found.csv")["author"].item() == "Clinton"
        and pd.read_csv("evidence.csv")["LLR"].item() > 0.3
    )


def test_commands_that_cannot_run_here_are_well_formed():
    lines = [
        line
        for page in [*PAGES, ROOT / "README.md"]
        for *_, language, code in blocks(page)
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
            plan(arguments.names, arguments.profile, arguments.overrides)
