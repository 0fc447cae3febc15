"""What a command keeps, replaces and runs again, tried on a book of one small chapter."""

import json
import shutil

import kernel
import nbformat
import pytest
from damage import no_room
from nbformat.v4 import new_code_cell, new_notebook

from stylelib import StylelibError
from stylelib.cli import main
from stylelib.files import ROOT, replace_site
from stylelib.runs import load_measurements
from stylelib.runs._book import _run_stale

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python", "language": "python"}}
PARAMETERS = """profile: str = "starter"
profile_values: dict = {}
corpus: str = "posts.csv"
factor: int = 1"""
START = """import pandas as pd
from stylelib.corpora import load_corpus
from stylelib.runs import start_run
run = start_run("short", globals())"""
COUNT = 'run["count"] = pd.DataFrame({"value": [factor * len(load_corpus(corpus))]})'
RUN = ["run", "short", "--profile", "mine.yml"]


def write(home, *code):
    cells = [new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]})]
    cells += map(new_code_cell, [START, "%measure if factor > 2\nextra = 1", *code, "run.finish()"])
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), home / "notebooks" / "short.ipynb")


def posts(path, count):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("author,text\n" + "".join(f"ann,Post {number} is here.\n" for number in range(count)))


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "mine.yml").write_text("factor: 1")
    posts(tmp_path / "posts.csv", 2)
    write(tmp_path, COUNT)
    monkeypatch.setenv("STYLELIB_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stylelib.provenance.commit", lambda: None)
    monkeypatch.setattr("stylelib.provenance.libraries", dict)
    with kernel.in_process():
        yield tmp_path


def counts(home):
    folders = home.glob("data/results/*/short")
    return {folder.parent.name: load_measurements(folder).tables["count"]["value"][0] for folder in folders}


def code(home, name):
    return load_measurements(home / "data" / "results" / name / "short").record["code"]


@pytest.fixture
def refresh(home, capsys):
    """Do what `stylelib book` does before it renders, and give what it said."""

    def refresh():
        capsys.readouterr()
        assert _run_stale({"short": home / "notebooks" / "short.ipynb"}, "mine.yml", "mine") == []
        return capsys.readouterr().err

    return refresh


def test_an_edited_notebook_keeps_the_measurements_that_it_changes(home, capsys):
    assert main(RUN) == 0
    original = code(home, "mine")
    write(home, COUNT.replace("factor", "100"))
    assert main(RUN) == 0
    assert counts(home) == {"mine": 200, f"mine-code-{original}": 2}
    assert f"mine-code-{original}" in (home / "_build/notebooks/mine/short.ipynb").read_text()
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
    (folder / "record.json").write_text(json.dumps(record))
    (folder / "plots").mkdir()
    for name in ("notes.txt", "mine.parquet", "plots/a.png"):
        (folder / name).write_text(name)
    assert main(RUN) == 0
    left = {str(path.relative_to(folder)) for path in folder.rglob("*.*")}
    assert left == {"notes.txt", "mine.parquet", "plots/a.png", "count.parquet", "record.json"}
    assert (folder / "plots/a.png").read_text() == "plots/a.png"
    assert load_measurements(home / "data/results/mine-code-unknown/short").record == record


@pytest.mark.parametrize(
    "name",
    [
        "data/results/mine/short/count.parquet",
        "data/results/mine/short/record.json",
        "_build/notebooks/mine/short.ipynb",
        "_build/notebooks/mine/short.failed.ipynb",
    ],
)
def test_a_run_stops_at_a_users_file_in_the_place_of_its_own(home, capsys, name):
    (home / name).parent.mkdir(parents=True)
    (home / name).write_text("{}")
    assert main(RUN) == 2
    assert f"{name} is not a file that stylelib wrote" in capsys.readouterr().err
    assert (home / name).read_text() == "{}"


@pytest.mark.parametrize("name", ["report.html", "report.json", "audit.failed.ipynb"])
def test_an_audit_stops_before_any_work_at_a_users_file(tmp_path, capsys, name):
    (tmp_path / name).write_text("Sales in March")
    assert main(["audit", "--encoder", "absent:encoder", "--out", str(tmp_path)]) == 2
    assert f"{name} is not a file that stylelib wrote" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Sales in March"]


def lay(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_new_book_replaces_only_the_last_ones_files(tmp_path):
    released = {"index.html": "first", "_static/book.css": ".stylelib {}"}
    site = lay(tmp_path / "html", released | {"CNAME": "mine"})
    replace_site(site, lay(tmp_path / "second", released | {"index.html": "second", "pages/old.html": ""}))
    lay(site, {"pages/copy.html": "mine"})
    replace_site(site, lay(tmp_path / "third", {"index.html": "third"}))
    found = {str(path.relative_to(site)): path.read_text() for path in site.rglob("[!.]*") if path.is_file()}
    assert found == {"index.html": "third", "CNAME": "mine", "pages/copy.html": "mine"}


def test_another_projects_site_is_left_alone(tmp_path):
    site = lay(tmp_path / "html", {"index.html": "theirs"})
    with pytest.raises(StylelibError, match=r"index\.html is not a file that stylelib wrote"):
        replace_site(site, lay(tmp_path / "built", {"index.html": "ours"}))
    assert [path.read_text() for path in site.iterdir()] == ["theirs"]


def test_init_on_a_full_disk_names_the_folder_and_leaves_nothing(tmp_path, capsys):
    with no_room():
        status = main(["init", str(tmp_path)])
    [line] = capsys.readouterr().err.splitlines()
    assert status == 2 and f"Cannot write to {tmp_path} " in line and not any(tmp_path.iterdir())


def test_a_full_disk_within_a_notebook_gets_one_sentence_and_leaves_the_last_run(home, capsys):
    assert main(RUN) == 0
    write(home, COUNT, 'run["long"] = pd.DataFrame({"value": range(10**5)}).sample(frac=1)')
    with no_room(10**5):
        status = main(RUN)
    assert status == 2 and f"Cannot write to {home}/data/results/mine " in capsys.readouterr().err
    assert counts(home) == {"mine": 2}


def test_the_book_follows_a_changed_profile(home, refresh):
    assert "Running short" in refresh()
    (home / "mine.yml").write_text("# The same.\nfactor: 1")
    assert refresh() == ""
    (home / "mine.yml").write_text("factor: 2")
    assert "because its profile has changed" in refresh()
    assert counts(home) == {"mine": 4} and refresh() == ""


@pytest.mark.parametrize(("corpus", "file"), [("own.csv", "own.csv"), ("own", "own/part/a.csv")])
def test_the_book_follows_a_changed_corpus_with_the_parameters_of_its_run(home, refresh, corpus, file):
    posts(home / file, 3)
    assert main([*RUN, "-p", "corpus", corpus, "-p", "factor", "10"]) == 0
    assert refresh() == ""
    posts(home / file, 4)
    assert f"because {corpus} has changed" in refresh()
    assert list(counts(home).values()) == [40]
    (home / corpus).rename(home / "moved")
    assert refresh() == f"short may be out of date, as it read {corpus}, which is no longer there.\n"


def test_the_book_says_when_it_cannot_tell_and_remakes_a_damaged_copy(home, refresh):
    refresh()
    copy = nbformat.read(path := home / "_build/notebooks/mine/short.ipynb", as_version=4)
    del copy.metadata["stylelib"]
    nbformat.write(copy, path)
    assert refresh().startswith("short may be out of date")
    path.write_bytes(path.read_bytes()[:-99])
    assert "Running short" in refresh()


def test_the_book_shows_no_page_beside_the_tables_of_other_code(home, refresh):
    write(home, COUNT.replace("factor", "100"))
    shutil.move(home / "notebooks" / "short.ipynb", home / "trial.ipynb")
    write(home, COUNT)
    refresh()
    assert main(["run", "trial.ipynb", "--profile", "mine.yml"]) == 0
    assert "other code has replaced its measurements" in refresh()
    assert counts(home)["mine"] == 2
