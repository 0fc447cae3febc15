"""The committed study: its tables, what the README says of them, and the book made from them alone."""

import os
import re
import subprocess

import browser
import kernel
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

from stylelib._runtime.paths import ROOT
from stylelib.claims import verdicts
from stylelib.runs import _parameters, load_published
from stylelib.runs._parameters import EXPERIMENTS, HOW_TO_RUN
from stylelib.runs._profiles import load_profile

STUDY = ROOT / "data" / "results" / "study"
CHAPTERS = sorted(path.name for path in STUDY.iterdir())


@pytest.fixture(scope="module")
def site(home):
    """The book, built with nowhere to find a corpus or a model."""
    empty = dict.fromkeys(["STYLELIB_CACHE", "HF_HOME", "NLTK_DATA"], str(home / "empty"))
    command = [*kernel.COMMAND, "book", "--published"]
    subprocess.run(command, env=os.environ | empty | {"HF_HUB_OFFLINE": "1"}, check=True)
    assert [path for path in (home / "empty").rglob("*") if path.is_file()] == []
    return home / "_build" / "html"


@pytest.mark.slow
@pytest.mark.parametrize("name", CHAPTERS)
def test_a_published_chapter_says_what_it_is_and_what_made_it(site, name):
    article = BeautifulSoup((site / "notebooks" / f"{name}.html").read_text(), "html.parser").article
    assert "Published results." in article.text
    assert load_published(name).record["hardware"]["processor"] in article.text
    assert not any(re.search(r"\bnan\b", output.text) for output in article.select(".stylelib"))
    assert not article.select(".output.stream")


@pytest.mark.slow
@pytest.mark.skipif(not browser.CHROMIUM, reason="needs chromium on the PATH")
def test_the_published_book_works_offline_on_a_phone(site, tmp_path):
    assert (
        browser.faults([site / "book" / "introduction.html", *site.glob("notebooks/*.html")], tmp_path) == []
    )


@pytest.mark.parametrize(
    "name", [*EXPERIMENTS, "settings", "shortcut", "distilling", "training", "audit", "attribution"]
)
def test_the_tables_were_made_with_the_profile_that_the_manual_names(name):
    declared = _parameters.declared(ROOT / "notebooks" / f"{name}.ipynb")
    profile = load_profile(
        "study" if name in ("settings", "training", "audit", "attribution") else "study-frozen"
    )
    usual = {key: found.default for key, found in declared.items()} | profile | {"profile": "study"}
    used = load_published(name).record["parameters"]
    assert [key for key in used.keys() - set(HOW_TO_RUN) if used[key] != usual[key]] == []


def test_the_tables_are_small_and_hold_only_labels_and_numbers():
    assert sum(path.stat().st_size for path in STUDY.rglob("*") if path.is_file()) < 15e6
    for name in EXPERIMENTS:
        for title, table in load_published(name).tables.items():
            # Only the names of the features are many. Documents or their authors would be too.
            words = table.select_dtypes(exclude=["number", "bool"]).drop(columns="name", errors="ignore")
            assert (words.nunique() <= 10).all(), (name, title)


def test_the_lock_file_has_the_studys_versions():
    lines = yaml.safe_load((ROOT / "environment.lock.yml").read_text())["dependencies"]
    locked = dict(line.split("=")[:2] for line in lines if isinstance(line, str))
    locked |= {"torch": locked["pytorch"]}
    for name in EXPERIMENTS:
        used = pd.Series(load_published(name).record["libraries"]).drop("stylelib")
        assert used.to_dict() == {library: locked[library] for library in used.index}


def test_the_readmes_verdicts_are_the_studys():
    judged = verdicts({name: load_published(name).tables for name in EXPERIMENTS}).set_index("claim")
    readme = (ROOT / "README.md").read_text()
    rows = re.findall(
        r"^\| (.+?) \| \**(holds|does not hold|inconclusive|untested)\** \|", readme, re.MULTILINE
    )
    assert len(rows) >= 8
    assert dict(rows) == {claim: judged.loc[claim, "verdict"] for claim, _ in rows}
    counts = judged["verdict"].value_counts()
    assert f"Of {len(judged)} claims, {counts['holds']} hold, {counts['does not hold']} do not" in readme
