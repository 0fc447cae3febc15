"""The whole product on `smoke` with tiny models, from its wheel: papermill's runs, then a strict build.

Each notebook's cells are run a second time as it ends, and must show the same. The chapters that need
input of their own measure in test_chapters.py, and here show their published tables.
"""

import re
import subprocess
from importlib import import_module
from inspect import isfunction

import browser
import kernel
import nbformat
import pandas as pd
import pytest
import tiny_models
import yaml
from bs4 import BeautifulSoup
from stand_ins import CAUTIONS

from stylelib.cli import main
from stylelib.corpora import load_corpus
from stylelib.runs import load_measurements
from stylelib.runs.parameters import EXPERIMENTS, load_profile
from stylelib.runs.results import store

pytestmark = pytest.mark.slow
HOSTILE = "<i id=x>$a$ {ref}`b`"
MEASURED = [
    *EXPERIMENTS,
    "signature",
    "shortcut",
    "settings",
    "epochs",
    "wider",
    "attribution",
    "verification",
    "audit",
]


def disputed_papers(path):
    speeches = load_corpus("presidents").groupby("author").head(40)[:120]
    papers = speeches.assign(work=speeches["author"] + (speeches.index // 10).astype(str))
    last = papers[-10:].assign(author="disputed", work="No. 1", text=lambda rows: " ".join(rows["text"]))
    pd.concat([papers[:-10], last[:1]]).to_csv(path, index=False)
    return str(path)


@pytest.fixture(scope="module")
def site(home, installed, tiny_backbone):
    # Nearly all the time would be the large models', which have tests of their own.
    profile = load_profile("smoke") | {"shortcut_backbone": tiny_backbone, "width": 16}
    tiny_models.sentence_transformer(home / profile["sbert"])  # A folder hides the hub's model of its name.
    profile["paraphraser"] = tiny_models.t5(home / "t5")
    profile["bertscore_model"] = tiny_models.roberta(home / "roberta-base", layers=10)
    profile["domains"] = {
        HOSTILE if label == "imaginative" else label: spec for label, spec in profile["domains"].items()
    }
    profile["domains"]["informative"]["validation"] = 11
    # Two corpora are given by their whole paths, which must show nowhere.
    load_corpus("nps-chat").to_parquet(home / "chat.parquet")
    profile["domains"]["chat"]["corpus"] = str(home / "chat.parquet")
    profile["federalist_corpus"] = disputed_papers(home / "papers.csv")
    (home / "notebooks" / "profiles" / "smoke.yml").write_text(yaml.safe_dump(profile, sort_keys=False))
    for words in (["run", *MEASURED], ["book"]):
        command = [*kernel.COMMAND, *words, "--profile", "smoke", "--again"]
        subprocess.run(command, cwd=home, env=installed, check=True)
    return home / "_build" / "html"


@pytest.fixture(autouse=True)
def _no_kernels():
    with kernel.in_process():
        yield


def measured(home, notebook, folder="smoke"):
    return load_measurements(home / "data" / "results" / folder / notebook)


def page(path):
    return BeautifulSoup(path.read_text(), "html.parser")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_chapter_has_captioned_results_folded_code_and_no_warnings(site, home, name):
    article = page(site / "notebooks" / f"{name}.html").article
    assert article.select(".plot-figure img[alt]") and article.select(".table-figure a[download]")
    assert all(code.find_parent("details") for code in article.select(".cell_input"))
    assert not any(re.search(r"\bnan\b", output.text) for output in article.select(".stylelib"))
    cells = nbformat.read(home / "_build" / "notebooks" / "smoke" / f"{name}.ipynb", as_version=4).cells
    assert "Warning" not in "".join(
        output.get("text", "") for cell in cells for output in cell.get("outputs", [])
    )


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_chapter_names_its_stand_ins(site, home, name):
    shown = kernel.shown(home / "_build" / "notebooks" / "smoke" / f"{name}.ipynb")
    assert [caution for caution in CAUTIONS[name] if caution not in shown] == []


def test_a_users_text_stays_text_on_the_page(site):
    article = page(site / "notebooks" / "masking.html").article
    assert HOSTILE in article.text and not article.select("#x")


def test_no_page_record_or_table_has_a_path_of_this_machine(site, home):
    files = [path for path in site.rglob("*") if path.is_file()] + [*home.glob("data/results/*/*/*.json")]
    assert [path for path in files if str(home).encode() in path.read_bytes()] == []
    for name in MEASURED:
        assert not any(str(home) in table.to_csv() for table in measured(home, name).tables.values())
    assert "chat.parquet" in measured(home, "masking").record["corpora"]


def test_a_downloaded_chapter_has_the_parameters_and_results_of_its_page(site):
    offered = site / "_sources" / "notebooks" / "masking.ipynb"
    code = "\n".join(cell.source for cell in kernel.code_cells(offered))
    assert 'profile = "smoke"' in code and '"chat.parquet"' in code
    assert HOSTILE in kernel.shown(offered)


def test_the_reference_has_every_function(site):
    """autodoc passes over a name that fails to load, and says nothing."""
    entries = {term["id"] for term in page(site / "book" / "manual" / "api.html").select("dl.py > dt[id]")}
    for package in ("", ".corpora", ".text", ".encoders", ".measures", ".report", ".card", ".runs"):
        module = import_module(f"stylelib{package}")
        described = [
            name for name in module.__all__ if isfunction(item := getattr(module, name)) and item.__doc__
        ]
        assert {f"{module.__name__}.{name}" for name in described} <= entries


def test_every_link_inside_the_book_leads_somewhere(site):
    assert (site / "index.html").exists()
    for path in [*site.glob("notebooks/*.html"), *site.glob("book/**/*.html")]:
        targets = {link["href"].partition("#")[0] for link in page(path).article.select("a[href]")}
        assert [
            target for target in targets if ":" not in target and not (path.parent / target).exists()
        ] == []


@pytest.mark.skipif(not browser.CHROMIUM, reason="needs chromium on the PATH")
def test_a_runs_pages_work_offline_at_both_widths(site, tmp_path):
    # test_published.py looks at every page. These two have what only a run of one's own adds.
    pages = [site / "notebooks" / f"{name}.html" for name in ("verdicts", "masking")]
    assert browser.faults(pages, tmp_path) == []


@pytest.mark.skipif(not browser.CHROMIUM, reason="needs chromium on the PATH")
def test_the_browser_sees_a_pages_faults(tmp_path, served):
    bad = '<img src="absent.png" alt="A"><p style="width: 900px">Wide</p><script>missing()</script>'
    wide = f"<table><tr><td>row</td><td>{'x' * 300}</td></tr></table>"
    bad += f'<div style="overflow: auto">{wide}</div><figcaption style="color: #888">Pale</figcaption>'
    bad += '<figure class="plot-figure"><img width="700" style="width: 50px; display: block"></figure>'
    (tmp_path / "bad.html").write_text(bad + f'<script src="{served[1]}/far.js"></script>')
    found = " ".join(browser.faults([tmp_path / "bad.html"], tmp_path))
    expected = ["absent.png", "overflows", "missing is not defined", "far.js", "1280: undefined is cut off"]
    expected += ["does not show that it scrolls", "loses its row labels", "weak contrast", "stays small"]
    assert [fault for fault in expected if fault not in found] == []


def test_the_grid_is_whole_and_the_record_says_what_made_it(site, home):
    record, tables = measured(home, "masking")
    assert len(tables["ranks"]) == 2 * 3 * 2 * (8 + 6 + 6)  # Training domains, schemas, seeds, queries.
    assert set(record["corpora"]) == {"brown-informative", "brown-imaginative", "chat.parquet"}
    assert {"FacebookAI/roberta-base", "en_core_web_sm"} <= set(record["models"])


def test_the_best_half_of_each_query_is_kept(site, home):
    for _, documents in measured(home, "paraphrase").tables["quality"].groupby(["domain", "query"]):
        kept, dropped = (documents.loc[documents["kept"] == side, "BERTScore"] for side in (True, False))
        assert (len(kept), len(dropped)) == (8, 8)
        assert kept.min() >= dropped.max()


def test_the_cross_starts_from_the_chapters_own_search_and_has_a_floor(site, home):
    tables, keys = measured(home, "paraphrase").tables, ["domain", "seed", "version", "query"]
    cells = tables["crossed"].pivot(index=keys, columns=["encoder", "typography"], values="rank")
    searched = tables["ranks"].query("encoder == 'UAR'").set_index(keys)["rank"]
    assert cells["UAR", "as typed"].tolist() == searched[cells.index].tolist()
    assert len(cells.T.drop_duplicates()) == 4


def test_every_embedding_reads_the_same_small_sample(site, home):
    tables = measured(home, "wider").tables
    [(authors, words)] = tables["corpora"][["authors", "words"]].to_numpy()
    assert authors == 16 and 300 < words / authors < 450  # Two passages each.
    # The profile names one model twice.
    errors = tables["author-errors"].groupby("encoder")["mse"].mean()
    assert errors["SBERT"] == errors["the stand-in"] and errors.nunique() == 4


def test_measurements_hold_no_text_or_names(site, home):
    brown = load_corpus("brown")
    private = set(brown["author"]) | {text for text in brown["text"] if len(text) > 20}
    for name in EXPERIMENTS:
        for table in measured(home, name).tables.values():
            assert not set(table.to_numpy().ravel()) & private


def test_a_runs_verdicts_stand_beside_the_published_ones(site):
    assert "your run" in page(site / "notebooks" / "verdicts.html").article.text


def test_recomputing_finds_a_changed_table_and_leaves_it_alone(site, home, tmp_path, monkeypatch, capsys):
    record, tables = measured(home, "generalisation")
    tables["eer"].loc[0, "eer"] += 0.25
    record["parameters"]["domains"].pop("chat")  # It is unused, and the record has only its file's name.
    record["libraries"]["numpy"] = "0.1"
    store(folder := tmp_path / "results" / "study" / "generalisation", record, tables)
    monkeypatch.setattr("stylelib.runs.results.DATA", tmp_path)
    monkeypatch.chdir(home)
    assert main(["recompute", "generalisation"]) == 0
    report = capsys.readouterr().out
    assert f"eer: 1 of {len(tables['eer']):,} rows differ, by at most 0.25 (in eer)." in report
    assert f"auc: 0 of {len(tables['auc'])} rows differ." in report and "and was 0.1." in report
    pd.testing.assert_frame_equal(load_measurements(folder).tables["eer"], tables["eer"])
    assert measured(home, "generalisation").record["finished"] == record["finished"]


def test_the_shortcut_trains_each_of_its_models(site, home):
    ranks = measured(home, "shortcut").tables["ranks"]
    models = ["frozen", "token vectors alone", "trained, 2 steps"]
    assert ranks.groupby("backbone").size().to_dict() == dict.fromkeys(models, 2 * 3 * 8)


def test_the_attribution_chapter_divides_each_score_and_drops_a_candidate(site, home):
    tables = measured(home, "attribution").tables
    totals = tables["totals"]
    parts = totals[["content words", "function words", "typography"]].sum(axis=1)
    assert parts.tolist() == pytest.approx((totals["score"] - totals["blank"]).tolist(), abs=1e-5)
    assert "Madison" not in tables["federalist"].query("case == 'without him'")["nearest"].tolist()
    assert not tables["decisions"].query("stranger")["right"].any()


def test_settings_are_compared_on_validation_authors(site, home):
    assert list(measured(home, "settings").tables["ranks"].groupby("encoder").size()) == [11] * 4


def test_epochs_are_chosen_on_authors_whom_the_regression_does_not_test(site, home):
    # With only so many samples left, any overlap would leave enough of them.
    left = load_corpus("brown")["author"].nunique() - 16
    given = ["run", "epochs", "--profile", "smoke", "-p", "validation_authors"]
    assert main([*given, f"{{Brown: {left + 1}}}"]) == 2
    assert list(measured(home, "epochs").tables["errors"].groupby(["setting", "value"]).size()) == [12] * 6


@pytest.mark.parametrize("name", ["benchmarks", "attribution-speed", "distilling", "rewriting", "training"])
def test_a_chapter_shows_its_published_tables_until_it_is_run(site, name):
    assert "Published results." in page(site / "notebooks" / f"{name}.html").article.text
