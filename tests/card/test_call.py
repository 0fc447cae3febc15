"""`stylelib.audit`, on live encoders and DataFrames."""

import json
import random
import re
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import spacy
import torch
from bs4 import BeautifulSoup
from sklearn.feature_extraction.text import HashingVectorizer

import stylelib
from stylelib import StylelibError
from stylelib.card._options import Options
from stylelib.corpora import load_corpus
from stylelib.files import ROOT
from stylelib.runs.parameters import declared

pytestmark = pytest.mark.slow
words = HashingVectorizer(n_features=512).transform
ARTICLES = ["der", "die", "das", "und", "ist", "nicht", "mit", "auf"]


def noise(texts):
    return [np.random.default_rng(list(text.encode())).normal(size=8) for text in texts]


@pytest.fixture(scope="module")
def posts():
    return load_corpus("brown-imaginative").groupby("author").head(8)[: 24 * 8][["author", "text"]]


@pytest.fixture(scope="module")
def german():
    """Made-up writers, each with a noun of their own and a habit of marks."""
    rng = random.Random(0)
    rows = [
        (
            f"a{author}",
            f"{' '.join(rng.choices(ARTICLES, k=4))} Ding{chr(97 + author)}{'!' * (author % 5)} {n}.",
        )
        for author in range(22)
        for n in range(4)
    ]
    return pd.DataFrame(rows, columns=["author", "text"])


def value(card, test, encoder, condition, measure="MRR"):
    rows = card.results.set_index(["test", "measure", "condition", "encoder"])["value"]
    return rows[test, measure, condition, encoder]


def test_a_card_has_the_asked_tests_and_saves_what_it_shows(posts, tmp_path, monkeypatch):
    monkeypatch.setattr("papermill.execute_notebook", None)
    signed = posts.assign(text=posts["text"].str[:40] + " " + posts["author"])
    card = stylelib.audit({"<b>bag</b>": words, "noise": noise}, signed, tests=["retrieval", "masking"])
    assert set(card.results["test"]) == {"amount of text", "masking"}
    assert card.left_out["test"].tolist() == ["AUC"]

    assert card.save(tmp_path / "report") == tmp_path / "report" / "report.html"
    report = json.loads((tmp_path / "report" / "report.json").read_text())
    for name in ("results", "comparisons"):
        pd.testing.assert_frame_equal(pd.DataFrame(report[name]), getattr(card, name), check_dtype=False)
    assert report["record"]["parameters"]["audited"] == {"<b>bag</b>": "transform", "noise": "noise"}
    assert list(report["record"]["corpora"]) == ["a DataFrame"]

    page = BeautifulSoup((tmp_path / "report" / "report.html").read_text(), "html.parser")
    # Only the saved page numbers its tables and figures.
    unnumbered, count = re.subn(r"(Table|Figure) \d+\. ", "", page.main.text.strip())
    assert BeautifulSoup(card._repr_html_(), "html.parser").text.strip() == unnumbered
    assert count == len(page.select("figure"))
    assert page.h2.text == "Head to head" and "Without the wording" not in page.text
    assert "<b>bag</b>" in page.text and not page.select("b")
    assert "noise is no better than random at finding these authors." in page.text
    assert "bag</b> is no better than random at" not in page.text
    assert "shows in 24 of the 24 queries" in page.text
    assert "only means the order of the files" in page.text
    assert "<b>bag</b>" in next(line for line in repr(card).splitlines() if line.startswith("retrieval"))
    card.save(tmp_path / "report")
    (tmp_path / "report" / "report.json").write_text("Sales in March")
    with pytest.raises(StylelibError, match="not a file that stylelib wrote"):
        card.save(tmp_path / "report")


def test_retrieval_is_the_mrr_of_the_earliest_against_the_latest(posts):
    card = stylelib.audit(words, posts, tests=["retrieval"], tokens=256)
    encoder, texts = stylelib.load_encoder(words), posts.groupby("author")["text"].agg(list)
    ranks = stylelib.ranks(encoder.encode(own[:4] for own in texts), encoder.encode(own[4:] for own in texts))
    assert value(card, "amount of text", "transform", "4") == pytest.approx(np.mean(1 / ranks))
    assert card.tables["corpus"]["share read"].item() == 1


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.dropout = torch.nn.Parameter(torch.eye(512)), torch.nn.Dropout(0.9)
        self.frozen = torch.nn.Dropout().eval()

    def encode(self, texts):
        return self.dropout(torch.tensor(words(texts).toarray(), dtype=torch.float32) @ self.weight)


def test_a_model_in_training_is_read_afresh_and_left_in_training(posts):
    def mrr(encoder):
        return value(stylelib.audit({"it": encoder}, posts, tests=["retrieval"]), "amount of text", "it", "4")

    model = Model()
    loaded = stylelib.load_encoder(model)
    assert mrr(loaded) == (before := mrr(words))  # So dropout was off.
    assert model.training and model.dropout.training and not model.frozen.training
    model.weight.data[4:] = 0
    assert mrr(loaded) == mrr(model) < before - 0.1


def test_the_axes_do_not_depend_on_the_edited_queries(posts):
    cards = [
        stylelib.audit(words, posts, tests=["axes"], edited_documents=n, edited_queries=9 * n) for n in (1, 4)
    ]
    pd.testing.assert_frame_equal(cards[0].results, cards[1].results)
    assert value(cards[0], "axes", "transform", "content") > 0.3


def test_the_token_limit_fits_the_documents_and_the_shortest_reader(posts, tiny_backbone):
    def tokens(corpus, encoder=words, **options):
        return stylelib.audit(encoder, corpus, tests=["stel"], **options).tables["corpus"]["tokens"].item()

    long = posts.assign(text=[f"{n} " + "it is so " * 30 for n in range(len(posts))])
    assert (tokens(posts), tokens(long), tokens(long, tokens=16)) == (32, 128, 16)
    short_reader = stylelib.load_encoder(tiny_backbone)
    short_reader._model.max_seq_length = 48
    assert tokens(long, short_reader) == 48


def test_an_encoder_that_never_repeats_itself_is_said_to_be_random_in_print(posts):
    rng = np.random.default_rng(0)
    encoders = {"dice": lambda texts: rng.normal(size=(len(texts), 8)), "bag": words}
    printed = repr(stylelib.audit(encoders, posts, tests=["retrieval"]))
    assert "dice is no better than random" in printed
    assert "dice gives a text another vector" in printed and "bag gives" not in printed


def test_five_authors_are_told_apart_by_their_works(posts):
    card = stylelib.audit(words, posts[: 5 * 8], tests=["retrieval"])
    assert value(card, "attribution", "character 4-grams", "held-out works", "accuracy") > 0.4
    assert card.left_out["reason"].item() == "It needs 10 authors, and the corpus has 5."
    assert "Attribution takes their place." in card._repr_html_()


def test_another_language_is_masked_by_tertle_and_probed(german, tiny_backbone):
    card = stylelib.audit(
        words, german, tests=["axes", "features", "paraphrase"], chinese_backbone=tiny_backbone
    )
    assert set(card.results["test"]) == {"axes", "features"}
    families = {"letters", "structural", "punctuation", "indexes"}  # All use the same digits.
    assert set(card.tables["features"]["family"]) == families
    assert "It looks like German." in card.left_out["reason"].item()
    assert "TertLE stands in" in card._repr_html_()


def test_another_language_is_masked_by_the_tagger_given(german, tiny_backbone, tmp_path):
    for language in ("de", "fr"):
        nlp = spacy.blank(language)
        nlp.add_pipe("attribute_ruler").add([[{"TEXT": {"REGEX": "^Ding"}}]], {"POS": "NOUN"})
        nlp.to_disk(tmp_path / language)
    options = {"tests": ["axes"], "chinese_backbone": tiny_backbone}
    card = stylelib.audit(words, german, tagger=str(tmp_path / "de"), **options)
    assert value(card, "axes", "transform", "content") == pytest.approx(1)
    assert value(card, "axes", "transform", "style", "MRR above chance") < 0.15
    assert "TertLE" not in card._repr_html_()
    with pytest.raises(StylelibError, match=r"looks like German, and .* tags French"):
        stylelib.audit(words, german, tagger=str(tmp_path / "fr"), **options)


@pytest.mark.parametrize(
    ("encoders", "options", "message"),
    [
        (words, {"tests": ["retreival"]}, "did you mean 'retrieval'"),
        (words, {"tests": "masking"}, "put it in a list"),
        (words, {"audit_author": 5}, "did you mean 'audit_authors'"),
        (words, {"tokens": -1}, "tokens cannot be -1"),
        ([], {}, "no encoder to audit"),
        ({"Random": words}, {}, "uses the label 'Random' itself"),
        ([3], {}, "cannot be called"),
    ],
)
def test_a_mistake_is_named(posts, encoders, options, message):
    with pytest.raises(StylelibError, match=message):
        stylelib.audit(encoders, posts, **options)


def test_the_options_are_the_chapters_parameters():
    parameters, options = declared(ROOT / "notebooks" / "audit.ipynb"), asdict(Options())
    assert {name: parameters[name].default for name in options} == options
