"""The committed study: its tables, what the README says of them, and the book made from them alone."""

import os
import re
import subprocess

import browser
import downloads
import kernel
import nbformat
import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup

from stylelib.claims import all_claims, first_verdicts, tally, verdicts
from stylelib.files import ROOT
from stylelib.measures import bootstrap_mrr
from stylelib.runs import load_published, parameters
from stylelib.runs.parameters import EXPERIMENTS, HOW_TO_RUN, load_profile
from stylelib.text import shares

STUDY = ROOT / "data" / "results" / "study"
CHAPTERS = sorted(path.name for path in STUDY.iterdir())
WORKFLOW = {"GITHUB_SERVER_URL": "https://github.com", "GITHUB_REPOSITORY": "owner/stylelib"}


@pytest.fixture(scope="module")
def site(home):
    """The book, built with nowhere to find a corpus or a model."""
    empty = dict.fromkeys(["STYLELIB_CACHE", "HF_HOME", "NLTK_DATA"], str(home / "empty"))
    command = [*kernel.COMMAND, "book", "--published"]
    subprocess.run(command, env=os.environ | empty | {"HF_HUB_OFFLINE": "1"} | WORKFLOW, check=True)
    assert [path for path in (home / "empty").rglob("*") if path.is_file()] == []
    return home / "_build" / "html"


@pytest.fixture(scope="module")
def pages(site):
    paths = [*site.glob("notebooks/*.html"), *site.glob("book/**/*.html")]
    return {path: BeautifulSoup(path.read_text(), "html.parser") for path in paths}


@pytest.mark.slow
@pytest.mark.parametrize("name", CHAPTERS)
def test_a_published_chapter_says_what_it_is_and_what_made_it(site, pages, name):
    article = pages[site / "notebooks" / f"{name}.html"].article
    assert "Published results." in article.text
    assert load_published(name).record["hardware"]["processor"] in article.text
    assert not any(re.search(r"\bnan\b", output.text) for output in article.select(".stylelib"))
    assert not article.select(".output.stream")
    unmarked = [
        caption.text for caption in article.select("figcaption") if "published study" not in caption.text
    ]
    assert [caption for caption in unmarked if "et al.'s own" not in caption] == []


@pytest.mark.slow
@pytest.mark.skipif(not browser.CHROMIUM, reason="needs chromium on the PATH")
def test_every_page_works_offline_at_both_widths(site, pages, tmp_path):
    assert browser.faults([site / "search.html", *pages], tmp_path) == []


@pytest.mark.slow
@pytest.mark.skipif(not browser.CHROMIUM, reason="needs chromium on the PATH")
@pytest.mark.parametrize(
    ("word", "place"),
    [
        ("Kendall", "paraphrase.html#kendall-s"),
        ("Weibo", "tertle.html#on-weibo"),
        ("DeLong", "generalisation"),
        ("t+test", "paraphrase.html#paired-t-tests"),
    ],
)
def test_a_search_lands_on_the_section_and_previews_prose(site, served, tmp_path, word, place):
    (served[0] / "book").symlink_to(site)
    results = BeautifulSoup(browser.search(f"{served[1]}/book", word, tmp_path), "html.parser").select(
        ".search li"
    )
    assert place in results[0].a["href"]
    assert all(len(mark.text) > 1 for result in results for mark in result.select(".highlighted"))
    assert all("#" in result.a["href"] for result in results)
    previews = [preview.text for result in results for preview in result.select(".context")]
    assert len(previews) > 2 and not any("import " in preview for preview in previews)


@pytest.mark.slow
def test_every_link_leads_to_its_anchor(pages):
    anchors = {path: {part["id"] for part in page.select("[id]")} | {""} for path, page in pages.items()}
    links = [
        ((path.parent / (file or path.name)).resolve(), anchor)
        for path, page in pages.items()
        for file, _, anchor in (link["href"].partition("#") for link in page.article.select("a[href]"))
        if ":" not in file and "_downloads" not in file
    ]
    assert [(path.name, anchor) for path, anchor in links if anchor not in anchors[path]] == []
    assert ("masking.html", "table-one-way-anova-seeds") in [(path.name, anchor) for path, anchor in links]


@pytest.mark.slow
def test_each_verdict_is_stated_in_its_chapter_and_links_to_a_table_there(site, pages):
    def rows(name):
        found = pages[site / "notebooks" / f"{name}.html"].select("td:first-child > div > a")
        assert not any(link.find_parent("details") for link in found)
        return {link.text: (link["href"], link.find_parent("tr").text) for link in found}

    together = rows("verdicts")
    for claim in (claim for key, claim in all_claims().items() if key != "use"):
        assert rows(claim.notebook)[claim.text] == together[claim.text]
        assert together[claim.text][0].startswith(f"{claim.notebook}.html#table-")


@pytest.mark.slow
@pytest.mark.skipif(not browser.CHROMIUM, reason="needs chromium on the PATH")
def test_a_folded_table_opens_for_a_link_and_for_print(site, tmp_path):
    address = (site / "notebooks" / "masking.html").as_uri() + "#table-whole-grid-kept-share"
    linked, printed, folds = browser.open_folds(address, tmp_path)
    assert linked == ["table-whole-grid-kept-share"] and len(printed) == folds > 3


@pytest.mark.slow
def test_tables_and_figures_are_numbered_in_the_text_and_their_files_named_once(pages):
    names = [link["download"] for page in pages.values() for link in page.select("figcaption a[download]")]
    assert len(set(names)) == len(names) > 200
    for page in pages.values():
        for kind, word in [("table", "Table"), ("plot", "Figure")]:
            for number, figure in enumerate(page.select(f".{kind}-figure"), 1):
                assert figure.figcaption.text.startswith(f"{word} {number}. ")
                assert (
                    figure["id"].startswith(word.lower())
                    and figure.figcaption.a["href"] == f"#{figure['id']}"
                )
        assert not re.findall(
            r".{20}[−-]0(?:\.0+)?(?![\d.])", " ".join(part.text for part in page.select(".stylelib"))
        )


@pytest.mark.slow
def test_every_download_has_what_its_table_shows(pages):
    figures = [figure for page in pages.values() for figure in page.select(".table-figure")]
    assert len(figures) > 80
    for figure in figures:
        assert downloads.missing_from_csv(figure) == [], figure["id"]
        # Two figures in one cell would be text to a spreadsheet.
        assert not re.search(r'(?m)(^|,)"?-?[\d.]+%? [(\[]', downloads.of_kind(figure, ".csv").decode())
        rows = re.findall(
            r"(.*) \\\\$", downloads.of_kind(figure, ".tex").decode().rpartition("\\midrule")[2], re.M
        )
        shown = [re.findall(r"\d+", row.get_text(" ")) for row in figure.select("tbody tr")]
        assert [re.findall(r"(?<!char)(?<!char3)\d+", row) for row in rows] == shown, figure["id"]


@pytest.mark.slow
@pytest.mark.skipif(not downloads.PDFLATEX, reason="needs pdflatex on the PATH")
def test_every_table_and_figure_goes_into_a_latex_paper(pages, tmp_path):
    named = {name: content for page in pages.values() for name, content in downloads.files(page).items()}
    log = downloads.compiled(named, tmp_path)
    assert "Float too large" not in log
    # A word may reach into its cell's margins, but no further.
    assert [points for points in re.findall(r"Overfull \\hbox \((\d+)", log) if int(points) > 6] == []


@pytest.mark.slow
def test_a_chapter_offers_its_notebook_its_functions_and_the_repository(site, pages):
    for path in (ROOT / "notebooks").glob("*.ipynb"):
        page = pages[site / "notebooks" / f"{path.stem}.html"]
        offered = site / "notebooks" / page.select_one(".btn-download-source-button")["href"]
        cells = nbformat.read(offered, as_version=4).cells
        [injected] = [cell for cell in cells if "injected-parameters" in cell.metadata.get("tags", [])]
        assert "published = True" in injected.source or path.stem == "verdicts"
        sources = [cell.source for cell in nbformat.read(path, as_version=4).cells]
        assert [cell.source for cell in cells if cell is not injected] == sources
        outputs = "".join(output.data["text/html"] for cell in cells for output in cell.get("outputs", []))
        shown = BeautifulSoup(outputs, "html.parser").select(".stylelib")
        assert shown and [part.text for part in shown] == [part.text for part in page.select(".stylelib")]
        assert page.select('a[href="https://github.com/owner/stylelib"]')
        names = page.article.select("code.xref")
        assert names and [name.text for name in names if name.parent.name != "a"] == []


@pytest.mark.slow
def test_the_reference_explains_every_name(site, pages):
    entries = pages[site / "book" / "manual" / "api.html"].select("dl.py")
    assert len(entries) > 100 and [entry.dt["id"] for entry in entries if not entry.dd.text.strip()] == []


@pytest.mark.parametrize(
    ("name", "profile", "earlier"),
    [
        *((name, "study", set()) for name in [*EXPERIMENTS, "epochs", "wider", "rewriting", "audit"]),
        *((name, "study", set()) for name in ["signature", "attribution", "verification", "style"]),
        ("shortcut", "study", {"seeds"}),
        ("distilling", "study-frozen", set()),
        ("settings", "study", {"domains", "sbert"}),
        ("training", "study", {"domains", "width"}),
    ],
)
def test_the_tables_were_made_with_the_profile_that_the_manual_names(name, profile, earlier):
    declared = parameters.declared(ROOT / "notebooks" / f"{name}.ipynb")
    usual = (
        {key: found.default for key, found in declared.items()} | load_profile(profile) | {"profile": "study"}
    )
    used = load_published(name).record["parameters"]
    assert {key for key in used.keys() - set(HOW_TO_RUN) if used[key] != usual[key]} == earlier


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_record_names_a_commit_that_was_not_edited(name):
    assert re.fullmatch("[0-9a-f]{12}", load_published(name).record["commit"])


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


def test_the_readmes_headline_figures_are_those_of_the_tables():
    study = {name: load_published(name).tables for name in EXPERIMENTS}
    readme = " ".join((ROOT / "README.md").read_text().split())
    ranks = load_published("signature").tables["ranks"].query("encoder == 'UAR'")
    parts = shares(bootstrap_mrr(ranks, "version", within="domain")).iloc[0]
    by_domain = parts.groupby("ingredient", sort=False)
    assert re.search(".{1,100}?".join(f"{own.min():.0%} to {own.max():.0%}" for _, own in by_domain), readme)
    counts = tally(judged := verdicts(study)).loc["all"]
    assert any(
        {str(counts["all"]), str(counts["holds"])} <= set(re.findall(r"\d+", sentence))
        for sentence in readme.split(". ")
    )
    first = first_verdicts(study, judged)
    assert f"{(first == 'holds').sum()} of {len(first)} hold" in readme
