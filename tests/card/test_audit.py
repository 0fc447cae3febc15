"""The report card, tried on encoders whose place on it is known."""

import json
import random
import re
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from IPython import InteractiveShell
from IPython.utils.capture import capture_output
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from traitlets.config import Config

import stylelib
from stylelib import load_encoder
from stylelib.cli import main
from stylelib.corpora import audit_sample, load_corpus, split_sentences
from stylelib.measures import chance_mrr
from stylelib.runs.parameters import FOLDER
from stylelib.text import Window

EXAMPLE = "Honestly, I'm gonna skip the noisy market... we've already bought figs in Lisbon :)"
KNOWN = """
import re
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, HashingVectorizer

def bag(texts, keep):
    print(texts[0])
    tokens = lambda text: re.findall(r"\\w+|[^\\w\\s]", text.replace("<mask>", " "))
    return HashingVectorizer(n_features=2048, analyzer=lambda text: keep(tokens(text))).transform(texts)

def is_content(token):
    return token.isalpha() and len(token) > 2 and token.lower() not in ENGLISH_STOP_WORDS

def is_form(token):
    return not token.isalnum() or token.lower() in ENGLISH_STOP_WORDS

def form(texts):
    return bag(texts, lambda tokens: [token for token in tokens if is_form(token)])

def matter(texts):
    return bag(texts, lambda tokens: [token.lower() for token in tokens if is_content(token)])

def broken(texts):
    return [[float("nan")]] * len(texts)
"""


@pytest.fixture(scope="module")
def folder(home):
    (home / "known.py").write_text(KNOWN)
    # Only `form` can tell these styles apart, and only `matter` these topics. Neither sees a mask.
    labelled = {
        "styles": {"calm": "It is so, and {}.", "loud": "Is it?! Is it {}?!"},
        "topics": {"fruit": "It is the figs of {}.", "birds": "It is the wrens of {}."},
    }
    for name, forms in labelled.items():
        rows = [("a", label, form.format("<mask>" * n)) for label, form in forms.items() for n in range(16)]
        pd.DataFrame(rows, columns=["author", "topic", "text"]).to_csv(home / f"{name}.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        yield home


def audit(out, *arguments):
    labelled = ["-p", "style_corpus", "styles.csv", "-p", "topic_corpus", "topics.csv"]
    assert main(["audit", "--profile", "smoke", "--out", str(out), *labelled, *map(str, arguments)]) == 0
    report = json.loads((out / "report.json").read_text())
    return report, BeautifulSoup((out / "report.html").read_text(), "html.parser")


@pytest.fixture
def edits(folder, monkeypatch):
    """Audits run in this process, which has its imports done. What is put here overrules the parameters."""
    edits = {}
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))

    def execute(source, output, parameters, tables):
        notebook = nbformat.read(source, as_version=4)
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            with capture_output() as captured:
                shell.run_cell(cell.source, store_history=True).raise_error()
            cell.outputs = [nbformat.v4.new_output("display_data", shown.data) for shown in captured.outputs]
            if cell.id == "parameters":
                shell.push(parameters | edits | {FOLDER: str(tables)})
        nbformat.write(notebook, output)

    monkeypatch.setattr("stylelib.card._command.execute", execute)
    yield edits
    InteractiveShell.clear_instance()


def without_stop_word(word):
    return "" if word[0].lower() in ENGLISH_STOP_WORDS else word[0]


@pytest.fixture(scope="module")
def card(folder):
    """Chat, where habits of typing are strong. Each run of a user's posts stands for a work."""
    corpus = load_corpus("nps-chat")
    place = corpus.groupby("author").cumcount()
    corpus.assign(work=corpus["author"] + (place // 12).astype(str)).to_csv(folder / "posts.csv", index=False)
    # A paraphrase here is a sentence's other words, without the commonest.
    texts = Window("FacebookAI/roberta-base", 32).cut([*corpus["text"], EXAMPLE])
    sentences = {sentence for text in texts for sentence in split_sentences(text) or [text]}
    rows = [(text, re.sub(r"\w+", without_stop_word, text).strip() or text) for text in sorted(sentences)]
    pd.DataFrame(rows, columns=["text", "paraphrase"]).to_parquet(folder / "paraphrases.parquet")
    encoders = ["--encoder", "known:form", "--encoder", "known:matter"]
    sizes = ["-p", "audit_authors", 60, "-p", "edited_queries", 60, "-p", "edited_documents", 16]
    paraphraser = ["-p", "paraphraser", "paraphrases.parquet"]
    return audit(folder / "report", *encoders, "--corpus", folder / "posts.csv", *sizes, *paraphraser)


def results(report, test, measure):
    table = pd.DataFrame(report["results"]).query("test == @test and measure == @measure")
    return table.set_index(["encoder", "condition"]).sort_index()


@pytest.mark.slow
def test_form_lands_on_the_style_side_and_matter_on_the_other(card):
    report, page = card
    shares = results(report, "axes", "share of plain")["value"]
    assert shares["known:form", "style"] > 0.7 > shares["known:form", "content"]
    assert "known:form leans to style." in page.text
    # Chat has too few content words to find anyone by.
    brown = stylelib.audit("known:matter", "brown-informative", tests=["axes"], audit_authors=30)
    shares = results({"results": brown.results}, "axes", "share of plain")["value"]
    assert shares["known:matter", "content"] > 0.7 > 0.3 > shares["known:matter", "style"]
    assert "known:matter leans to content." in brown._repr_html_()


@pytest.mark.slow
def test_random_vectors_are_at_chance_everywhere(card):
    table = pd.DataFrame(card[0]["results"]).query("encoder == 'Random'")
    authors = card[0]["corpus"]["authors"]
    chance = {
        "MRR": chance_mrr(authors),
        "MRR above chance": 0,
        "EER": 0.5,
        "AUC": 0.5,
        "R@8": 8 / authors,
        "MSE": 1.05,
    }
    means = table.groupby("measure")["value"].mean()
    assert means[["MRR", "MRR above chance"]].tolist() == pytest.approx([chance["MRR"], 0], abs=0.03)
    assert means[list(chance)].tolist() == pytest.approx(list(chance.values()), abs=0.08)
    assert "share of plain" not in means


@pytest.mark.slow
def test_only_form_minds_typography_and_holds_punctuation(card):
    edits, errors = (
        results(card[0], "edited queries", "MRR")["value"],
        results(card[0], "features", "MSE")["value"],
    )
    assert edits["known:form", "all typography"] < 0.7 * edits["known:form", "plain"]
    assert edits["known:matter", "case"] == edits["known:matter", "plain"]
    assert edits["known:form", "paraphrased"] < edits["known:form", "plain"]
    assert errors["known:form", "punctuation"] < errors["known:matter", "punctuation"]
    assert edits["known:form", "punctuation"] < 0.8 * edits["known:form", "plain"]
    assert re.search(r"known:form\. Of its score .* typography costs [5-9]\d%", card[1].text)


@pytest.mark.slow
def test_form_matches_styles_and_matter_topics(card):
    eer = results(card[0], "style against topic", "EER")["value"]
    assert eer["known:form", "style"] == eer["known:matter", "topic"] == 0
    assert eer["known:form", "topic"] == eer["known:matter", "style"] == 0.5


@pytest.mark.slow
def test_every_test_runs_or_gives_its_reason(card):
    report, page = card
    tests = {
        "axes",
        "amount of text",
        "masking",
        "different topics",
        "edited queries",
        "style against topic",
        "features",
    }
    assert (
        {row["test"] for row in report["results"]} == {row["test"] for row in report["comparisons"]} == tests
    )
    [left] = report["left_out"]
    assert "stylelib data fetch stel" in left["reason"] and left["reason"] in page.text
    assert (
        f"which shortens {report['corpus']['truncated']:,} of the {report['corpus']['texts']:,}" in page.text
    )
    assert report["corpus"]["truncated"] > 0


@pytest.mark.slow
def test_the_page_stands_alone_and_holds_no_text_names_or_paths(card, folder):
    report, page = card
    addresses = {tag.get("src", tag.get("href")) for tag in page.select("[src], [href]")}
    anchors = {f"#{figure['id']}" for figure in page.select("figure")}
    assert {address for address in addresses if not address.startswith("data:")} == anchors
    assert not page.select("script") and page.select_one("figure th:nth-child(3)").text == "clear winner"
    both = page.text + json.dumps(report)
    corpus = load_corpus("nps-chat")
    assert not [name for name in set(corpus["author"]) if name in both]
    assert not [text for text in corpus["text"] if len(text) > 25 and text[:25] in both]
    assert str(folder) not in both
    assert not re.search(r"\bnan\b", page.text)


@pytest.mark.slow
def test_a_faulty_encoder_leaves_the_last_report(card, folder, capsys):
    before = {path: path.read_bytes() for path in (folder / "report").iterdir()}
    assert main(["audit", "--profile", "smoke", "--encoder", "known:absent"]) == 2
    error = capsys.readouterr().err
    assert "Cannot load the encoder 'known:absent'" in error and "stopped in cell" not in error
    assert {path: path.read_bytes() for path in (folder / "report").iterdir()} == before


@pytest.mark.slow
def test_an_encoder_that_returns_nan_stops_the_audit(edits, folder, capsys):
    assert main(["audit", "--encoder", "known:broken", "--corpus", "styles.csv", "--out", "none"]) == 2
    assert "'known:broken' returned NaN" in capsys.readouterr().err
    assert not (folder / "none").exists()


@pytest.mark.slow
def test_the_card_gives_a_models_pooling_and_prompt(edits, tiny_backbone, tmp_path):
    texts = ["Feigen!", "Feigen.", "Kein Boot.", "Ein Boot!"]
    pd.DataFrame({"author": "a", "text": texts}).to_csv(corpus := tmp_path / "a.csv", index=False)
    edits |= {"corpus_language": "de", "chinese_backbone": tiny_backbone}
    encoders = ["--encoder", f"{tiny_backbone}?pooling=max&prompt=a/b: ", "--encoder", "known:form"]
    report, page = audit(tmp_path, *encoders, "--corpus", corpus)

    found = [(row["encoder"], row["pooling"], row["prompt"]) for row in report["encoders"][:2]]
    assert found == [(Path(tiny_backbone).name, "max", "a/b: "), ("known:form", None, None)]
    assert report["format_version"] == 1
    assert {"max", "a/b:"} <= {cell.text.strip() for cell in page.select("td")}


@pytest.mark.slow
def test_live_encoders_take_stel_where_the_corpus_has_one_author(edits, tmp_path, monkeypatch):
    def marks(texts):
        return [[text.count("!"), text.count(".")] for text in texts]

    class Words:
        def encode(self, texts):
            return [["figs" in text, "wrens" in text] for text in texts]

    sentences = {
        "anchor_1": "figs!",
        "anchor_2": "figs.",
        "alternative_1": "wrens.",
        "alternative_2": "wrens!",
    }
    tasks = pd.DataFrame([sentences | {"correct": 2, "component": "marks"}] * 3)
    monkeypatch.setattr("stylelib.card._sections.general.stel_tasks", lambda: tasks)
    pd.DataFrame({"author": "a", "text": sentences}).to_csv(corpus := tmp_path / "a.csv", index=False)
    edits |= {"audited": [marks, Words()], "corpus_language": "en"}
    report, page = audit(tmp_path, "--encoder", "known:form", "--corpus", corpus)

    assert {row["test"] for row in report["results"]} == {"style against topic", "STEL"}
    accuracy = results(report, "STEL", "accuracy")["value"]
    assert accuracy["marks"].to_dict() == {"STEL": 1, "STEL-or-Content": 1}
    assert accuracy["Words"].to_dict() == {"STEL": 0.5, "STEL-or-Content": 0}
    assert report["record"]["parameters"]["audited"] == ["marks", "Words"]
    assert "On STEL-or-Content, marks beats Words" in page.text


@pytest.mark.slow
def test_a_small_german_corpus_takes_the_tests_that_it_can(edits, folder, tmp_path):
    words = ["ich", "wir", "gehen", "heute", "nicht", "gern", "zum", "Markt", "aber", "Feigen"]
    rng, names = random.Random(0), [f"<b>Nr. {number}</b>" for number in range(12)]
    rows = [(name, " ".join(rng.choices(words, k=9)) + rng.choice(".!?")) for name in names for _ in range(5)]
    pd.DataFrame(rows, columns=["author", "text"]).to_csv(folder / "klein.csv", index=False)
    own = {name: [[float(other == name) for other in names]] * 2 for name in names}
    (folder / "own.json").write_text(json.dumps(own))
    report, page = audit(
        tmp_path, "--encoder", "known:form", "--encoder", "own.json", "--corpus", "klein.csv", "--quote"
    )

    assert {row["test"] for row in report["results"]} == {
        "amount of text",
        "axes",
        "masking",
        "edited queries",
    }
    reasons = {row["test"]: row["reason"] for row in report["left_out"]}
    assert "TertLE stands in" in page.text
    assert "does not look English" in reasons["paraphrasing"]
    assert "needs 40 authors" in reasons["AUC"]
    assert "needs 20 authors, and the corpus has 12" in reasons["the 301 features"]
    assert "not in the corpus's language" in reasons["style against topic"]
    assert report["features"] == []
    assert results(report, "amount of text", "MRR").loc[("own.json", "2"), "value"] == 1
    assert "<b>Nr. " in page.text and not page.select("b")


@pytest.mark.slow
def test_train_holds_out_the_authors_that_an_audit_takes(folder, tiny_backbone, capsys):
    command = [
        "train",
        "--corpus",
        "brown-imaginative",
        "--out",
        "uar",
        "--schema",
        "tertle-lite",
        "--share",
        "0.2",
    ]
    command += ["--profile", "smoke", "-p", "backbone", tiny_backbone]
    assert main(command) == 0
    assert "Trained on 88 authors (tertle-lite)" in capsys.readouterr().out
    marks = load_encoder("uar").training["author_marks"]
    first, clean = (audit_sample({}, corpus="brown-imaginative", trained_on=seen) for seen in ((), marks))
    assert clean.names == first.names[:38]
    assert main(command) == 2
    assert "already holds something" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("audit --encoder a --encoder a", "twice"),
        ("audit --encoder a --corpus absent.csv", "no corpus at"),
        ("audit --encoder a --out known.py/report", "another --out"),
        ("audit --encoder a -p edited_querys 5", "did you mean 'edited_queries'"),
        ("train --corpus brown --out new --schema lite", "Unknown masking schema"),
        ("train --corpus brown --out new --held-out 30", "under 1"),
        ("train --corpus brown --out new -p seeds 2", "Unknown parameter 'seeds'"),
        ("train --corpus brown --out known.py/new", "save somewhere else"),
        pytest.param(
            "train --corpus nltk-reuters --out new", "Training needs 2 authors", marks=pytest.mark.slow
        ),
        ("init .", "already has notebooks"),
    ],
)
def test_a_mistake_gets_one_sentence(folder, capsys, command, message):
    assert main(command.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
