"""What a command keeps, replaces and runs again, tried on a book of one small chapter."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import kernel
import nbformat
import papermill
import pytest
from damage import no_room
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from stylelib.cli import main
from stylelib.files import LEDGER, ROOT
from stylelib.runs import load_measurements

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
PARAMETERS = """profile: str = "starter"
profile_values: dict = {}
run_name: str = ""
corpus: str = "posts.csv"
factor: int = 1"""
START = """import pandas as pd
from stylelib.corpora import load_corpus
from stylelib.runs import start_run
run = start_run("short", globals())"""
COUNT = 'run["count"] = pd.DataFrame({"value": [factor * len(load_corpus(corpus))]})'
RUN = ["run", "short", "--profile", "mine.yml"]
BOOK = ["book", "--profile", "mine.yml"]


def write(home, *code, name="short", prose=""):
    cells = [
        new_markdown_cell(f"# A chapter\n\n{prose}"),
        new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
    ]
    cells += map(new_code_cell, [START, "%measure if factor > 2\nextra = 1", *code, "run.finish()"])
    cells[-2].id = "last"
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), home / "notebooks" / f"{name}.ipynb")


def posts(path, count):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("author,text\n" + "".join(f"ann,Post {number} is here.\n" for number in range(count)))


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: notebooks/short\n")
    (tmp_path / "mine.yml").write_text("factor: 1")
    posts(tmp_path / "posts.csv", 2)
    write(tmp_path, COUNT)
    monkeypatch.setenv("STYLELIB_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def home(project, monkeypatch):
    monkeypatch.setattr("stylelib.provenance.commit", lambda: None)
    monkeypatch.setattr("stylelib.provenance.libraries", dict)
    with kernel.in_process():
        yield project


def counts(home):
    folders = home.glob("data/results/*/short")
    found = {folder.parent.name: load_measurements(folder).tables["count"]["value"][0] for folder in folders}
    return {"earlier" if "earlier" in name else name: count for name, count in found.items()}


def code(home, name):
    return load_measurements(home / "data" / "results" / name / "short").record["code"]


@pytest.fixture
def refresh(home, capsys, monkeypatch):
    """Do what `stylelib book` does before it renders, and give what it said."""
    monkeypatch.setattr("stylelib.runs.book._render", dict)

    def refresh():
        capsys.readouterr()
        assert main(BOOK) == 0
        return capsys.readouterr().err.removesuffix("Rendering the book\n")

    return refresh


def test_an_edited_notebook_keeps_the_measurements_that_it_changes(home, capsys):
    assert main(RUN) == 0
    original = code(home, "mine")
    write(home, COUNT.replace("factor", "100"))
    assert main(RUN) == 0
    assert counts(home) == {"mine": 200, "earlier": 2}
    assert "mine-earlier-" in (home / "_build/notebooks/mine/short.ipynb").read_text()
    edited = code(home, "mine")
    assert main(["runs"]) == 0
    assert [line.split()[-1] for line in capsys.readouterr().out.splitlines()[1:]] == [
        f"code={edited}",
        f"code={original}",
    ]


def test_the_code_is_the_same_under_other_parameters_and_equal_tables_are_kept_once(home):
    assert main(RUN) == main([*RUN, "-p", "factor", "3"]) == 0
    [same] = {code(home, name) for name in counts(home)}
    write(home, COUNT, "analysis = run['count'].mean()")
    assert main(RUN) == 0
    assert sorted(counts(home).values()) == [2, 6] and code(home, "mine") != same


def test_a_rerun_keeps_the_users_files_and_the_releases_tables(home):
    folder = shutil.copytree(ROOT / "data/results/study/tertle", home / "data/results/mine/short")
    record = json.loads((folder / "record.json").read_text())
    record.pop("code", None)
    (folder / LEDGER).unlink(missing_ok=True)
    (folder / "record.json").write_text(json.dumps(record))
    (folder / "plots").mkdir()
    for name in ("notes.txt", "mine.parquet", "plots/a.png"):
        (folder / name).write_text(name)
    assert main(RUN) == 0
    left = {str(path.relative_to(folder)) for path in folder.rglob("[!.]*.*")}
    assert left == {"notes.txt", "mine.parquet", "plots/a.png", "count.parquet", "record.json"}
    assert (folder / "plots/a.png").read_text() == "plots/a.png"
    [aside] = home.glob("data/results/mine-earlier-*/short")
    assert load_measurements(aside).record == record


def test_a_named_run_is_kept_when_its_corpus_changes(home):
    named = [*RUN, "-p", "run_name", "first"]
    assert main(named) == main(named) == 0 and counts(home) == {"first": 2}
    posts(home / "posts.csv", 5)
    assert main(named) == 0 and counts(home) == {"first": 5, "earlier": 2}


def test_an_edited_table_is_kept(home):
    assert main(RUN) == 0
    table = load_measurements(folder := home / "data/results/mine/short").tables["count"]
    table.assign(value=77).to_parquet(folder / "count.parquet")
    assert main(RUN) == 0 and counts(home) == {"mine": 2, "earlier": 77}


def test_an_earlier_profile_of_a_shipped_name_runs_both_ways(home):
    (home / "notebooks" / "profiles").mkdir()
    (home / "notebooks" / "profiles" / "smoke.yml").write_text("factor: 5\ncorpus: absent.csv")
    (home / "old.yml").write_text("format_version: 1\nprofile: smoke\nfactor: 3")
    values = {"format_version": 1, "profile": "smoke", "factor": 3}
    papermill.execute_notebook("notebooks/short.ipynb", None, values, progress_bar=False)
    assert main(["run", "short", "--profile", "old.yml"]) == 0
    assert list(counts(home).values()) == [6]


@pytest.mark.parametrize("file", ["count.parquet", "record.json"])
def test_a_run_stops_at_a_users_file_in_the_place_of_its_own(home, capsys, file):
    name = f"data/results/mine/short/{file}"
    (home / name).parent.mkdir(parents=True)
    (home / name).write_text("{}")
    assert main(RUN) == 2
    assert f"{name} would be lost" in capsys.readouterr().err
    assert (home / name).read_text() == "{}"


def test_init_on_a_full_disk_names_the_folder_and_leaves_nothing(tmp_path, capsys):
    with no_room():
        status = main(["init", str(tmp_path)])
    [line] = capsys.readouterr().err.splitlines()
    assert status == 2 and f"Cannot write to {tmp_path} " in line and not any(tmp_path.iterdir())
    assert [main(["init", str(tmp_path)]) for _ in range(2)] == [0, 2]  # A copy is never replaced.


def test_a_full_disk_within_a_notebook_gets_one_sentence_and_leaves_the_last_run(home, capsys):
    assert main(RUN) == 0
    write(home, COUNT, 'run["long"] = pd.DataFrame({"value": range(10**5)}).sample(frac=1)')
    with no_room(10**5):
        status = main(RUN)
    assert status == 2 and f"Cannot write to {home}/data/results/mine/short " in capsys.readouterr().err
    assert counts(home) == {"mine": 2}


def test_the_book_follows_a_changed_profile(home, refresh):
    assert "Running short" in refresh()
    (home / "mine.yml").write_text("# The same.\nfactor: 1")
    assert refresh() == ""
    (home / "mine.yml").write_text("factor: 2")
    assert "because its profile has changed" in refresh()
    assert counts(home) == {"mine": 4, "earlier": 2} and refresh() == ""


@pytest.mark.parametrize(("corpus", "file"), [("own.csv", "own.csv"), ("own", "own/part/a.csv")])
def test_the_book_follows_a_changed_corpus_with_the_parameters_of_its_run(home, refresh, corpus, file):
    posts(home / file, 3)
    assert main([*RUN, "-p", "corpus", corpus, "-p", "factor", "10"]) == 0
    assert refresh() == ""
    posts(home / file, 4)
    assert f"because {corpus} has changed" in refresh()
    assert sorted(counts(home).values()) == [30, 40]
    (home / corpus).rename(home / "moved")
    assert refresh() == f"short shows its last run, as {corpus} is no longer there.\n"


def test_an_earlier_releases_copy_is_kept_and_run_again_with_its_parameters(home, refresh):
    assert main([*RUN, "-p", "factor", "10"]) == 0
    copy = nbformat.read(path := home / "_build/notebooks/mine/short.ipynb", as_version=4)
    copy.metadata.stylelib = {"overrides": {"factor": "10"}, "profile": "a fingerprint"}
    nbformat.write(copy, path)
    path.with_name(LEDGER).unlink()
    assert "Running short" in refresh() and refresh() == ""
    assert any(home.glob("_build/notebooks/mine-earlier-*/short.ipynb")) and list(counts(home).values()) == [
        20
    ]


def test_a_published_page_is_made_again_only_when_its_notebook_or_tables_change(home, refresh, monkeypatch):
    monkeypatch.setattr("stylelib.runs.execute.DATA", home)
    (home / "notebooks" / "profiles").mkdir()
    (home / "notebooks" / "profiles" / "study.yml").touch()
    (table := home / "results" / "study" / "short" / "ranks.parquet").parent.mkdir(parents=True)
    for letter, change in [("a", None), ("a", None), ("a", table.touch), ("b", None)]:
        cells = [new_code_cell("published: bool = False", metadata={"tags": ["parameters"]})]
        cells.append(new_code_cell(f"with open('made', 'a') as file: file.write('{letter}')"))
        nbformat.write(new_notebook(cells=cells, metadata=KERNEL), home / "notebooks" / "short.ipynb")
        if change:
            change()
        refresh()
    assert (home / "made").read_text() == "aab"


def test_the_book_shows_no_page_beside_the_tables_of_other_code(home, refresh):
    write(home, COUNT.replace("factor", "100"))
    shutil.move(home / "notebooks" / "short.ipynb", home / "trial.ipynb")
    write(home, COUNT)
    refresh()
    assert main(["run", "trial.ipynb", "--profile", "mine.yml"]) == 0
    assert "its stored run has changed" in refresh()
    assert counts(home)["mine"] == 2


@pytest.mark.slow
def test_a_book_holds_no_path_keeps_the_users_files_and_survives_a_warning(home, capsys):
    for name in ("_config.yml", "book/references.bib"):
        (home / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, home / name)
    (site := home / "_build" / "html" / "_static").mkdir(parents=True)
    for name, text in {"index.html": "old", "CNAME": "mine"}.items():
        (site.parent / name).write_text(text)
    posts(corpus := home / "private folder" / "own.csv", 3)
    write(home, COUNT, 'run["names"] = pd.DataFrame({"corpus": [corpus]})\nrun["names"]')
    path = home / "notebooks" / "short.ipynb"
    path.write_text(path.read_text().replace("posts.csv", str(home / "posts.csv")))
    assert main([*RUN, "-p", "corpus", str(corpus)]) == main(BOOK) == 0

    [folder] = home.glob("data/results/*/short")
    record, tables = load_measurements(folder)
    assert [record["parameters"]["corpus"], *record["corpora"], *tables["names"]["corpus"]] == ["own.csv"] * 3
    files = [*filter(Path.is_file, site.parent.rglob("*")), folder / "record.json"]
    assert [path for path in files if str(home).encode() in path.read_bytes()] == []
    assert "own.csv" in (rendered := (page := site.parent / "notebooks" / "short.html").read_text())
    assert (site.parent / "CNAME").read_text() == "mine"
    assert [path.read_text() for path in home.glob("_build/html-earlier-*/index.html")] == ["old"]

    write(home, COUNT, prose="[Lost](nowhere.md)")
    assert main(BOOK) == 1
    assert "nowhere.md" in capsys.readouterr().err and page.read_text() == rendered


def plain(home, name, code):
    cells = [new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}), new_code_cell(code, id="second")]
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), home / "notebooks" / f"{name}.ipynb")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        ("from stylelib import StylelibError\nraise StylelibError('Give more.')", 2, "': Give more."),
        ("%measure when", 1, "`%measure` not found"),
        ("import os; os._exit(9)", 1, "kernel died"),
    ],
)
def test_a_failure_names_its_cell_and_leaves_the_last_copy(project, capsys, code, status, message):
    plain(project, "short", "print(6 * 7)")
    with kernel.in_process():
        assert main(RUN) == 0
    plain(project, "short", code)
    assert main(RUN) == status
    line = capsys.readouterr().err.splitlines()[-1]
    assert "short stopped in cell 'second'" in line and message in line
    copies = project / "_build" / "notebooks" / "mine"
    assert kernel.code_cells(copies / "short.failed.ipynb")[-1].source == code
    assert "6 * 7" in (copies / "short.ipynb").read_text()


SHARING = """import os, sys
print(os.getpid(), os.environ["OMP_NUM_THREADS"], "left" in globals(), len(In), end="")
print("tagging", file=sys.stderr)
left = 1"""


@pytest.mark.slow
def test_two_kernels_share_the_cores_start_each_notebook_empty_and_bear_a_long_tmpdir(
    project, monkeypatch, capsys
):
    (long := project / ("long" * 30)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    monkeypatch.setattr(
        os, "environ", {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    )
    monkeypatch.setattr("stylelib.runs.execute.cpu_count", lambda: 8)
    for name in "abc":
        plain(project, name, SHARING)
    assert main(["run", *"abc", "--profile", "mine.yml", "--jobs", "2"]) == 0
    outputs = [kernel.code_cells(path)[-1].outputs for path in project.glob("_build/notebooks/mine/*.ipynb")]
    printed = ["".join(one.text for one in found if one.name == "stdout").split() for found in outputs]
    assert len({words[0] for words in printed}) == 2
    assert [words[1:] for words in printed] == [["4", "False", "4"]] * 3
    assert [line for line in capsys.readouterr().err.splitlines() if "tagging" in line] == ["tagging"] * 3
