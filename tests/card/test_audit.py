"""The report card, tried on encoders whose place on it is known."""

import json
import random
import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spacy
import torch
from bs4 import BeautifulSoup
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, HashingVectorizer

import stylelib
from stylelib import StylelibError
from stylelib.card import AuditOptions
from stylelib.cli import main
from stylelib.corpora import load_corpus, split_sentences
from stylelib.measures import chance_mrr
from stylelib.runs.parameters import in_force
from stylelib.text import Window

EXAMPLE = "Honestly, I'm gonna skip the noisy market... we've already bought figs in Lisbon :)"
KNOWN = """
import re
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, HashingVectorizer

def bag(texts, keep):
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
words = HashingVectorizer(n_features=512).transform
slow = pytest.mark.slow


def noise(texts):
    return [np.random.default_rng(list(text.encode())).normal(size=8) for text in texts]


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


@pytest.fixture(scope="module")
def posts():
    return load_corpus("brown-imaginative").groupby("author").head(8)[: 24 * 8][["author", "text"]]


@pytest.fixture(scope="module")
def german():
    """Made-up writers, each with a noun of their own and a habit of marks."""
    rng, small = random.Random(0), ["der", "die", "das", "und", "ist", "nicht", "mit", "auf"]
    rows = [
        (f"<b>{own}</b>", f"{' '.join(rng.choices(small, k=4))} Ding{chr(97 + own)}{'!' * (own % 5)} {n}.")
        for own in range(22)
        for n in range(4)
    ]
    return pd.DataFrame(rows, columns=["author", "text"])


def saved(out):
    page = BeautifulSoup((out / "report.html").read_text(), "html.parser")
    return json.loads((out / "report.json").read_text()), page


def command(out, *arguments):
    """Every file goes by its whole path, which the card must not show."""
    sets = [
        word for one in ("style", "topic") for word in ("-p", f"{one}_corpus", Path(f"{one}s.csv").resolve())
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("papermill.execute_notebook", None)
        assert main(["audit", "--profile", "smoke", *map(str, ["--out", out, *sets, *arguments])]) == 0
    return saved(out)


def values(results, test, measure="MRR"):
    table = pd.DataFrame(results).query("test == @test and measure == @measure")
    return table.set_index(["encoder", "condition"])["value"].sort_index()


@pytest.fixture(scope="module")
def card(folder):
    """Chat, where habits of typing are strong. Each run of a user's posts stands for a work."""
    corpus = load_corpus("nps-chat")
    place = corpus.groupby("author").cumcount()
    names = {"author": "w" + corpus["author"], "work": corpus["author"] + (place // 12).astype(str)}
    corpus.assign(**names).to_csv(folder / "posts.csv", index=False)
    # A paraphrase here is a sentence's other words, without the commonest.
    texts = Window("FacebookAI/roberta-base", 32).cut([*corpus["text"], EXAMPLE])
    sentences = sorted({sentence for text in texts for sentence in split_sentences(text) or [text]})
    common = re.compile(rf"(?i)\b({'|'.join(ENGLISH_STOP_WORDS)})\b")
    rows = [(text, common.sub("", text).strip() or text) for text in sentences]
    pd.DataFrame(rows, columns=["text", "paraphrase"]).to_parquet(folder / "paraphrases.parquet")
    encoders = ["--encoder", "known:form", "--encoder", "known:matter"]
    sizes = ["-p", "audit_authors", 60, "-p", "edited_queries", 60, "-p", "edited_documents", 16]
    paraphraser = ["-p", "paraphraser", folder / "paraphrases.parquet"]
    return command(folder / "report", *encoders, "--corpus", folder / "posts.csv", *sizes, *paraphraser)


@slow
def test_form_lands_on_the_style_side_and_matter_on_the_other(card):
    report, page = card
    shares = values(report["results"], "axes", "share")["known:form"]
    assert shares["typography"] > 0.4 > 0.2 > shares["content words"] and shares.sum() == pytest.approx(1)
    assert "known:form leans to style." in page.text.partition("Head to head")[0]
    # Chat has too few content words to find anyone by. Brown's authors have one work each.
    brown = stylelib.audit("known:matter", "brown-informative", tests=["axes"], audit_authors=30)
    assert values(brown.results, "axes", "share")["known:matter", "content words"] > 0.7
    assert "known:matter leans to content within a work." in repr(brown)
    assert repr(brown).startswith("This corpus cannot show whether an encoder knows a writer.")


@slow
def test_random_vectors_are_at_chance_everywhere(card):
    authors = card[0]["corpus"]["authors"]
    means = pd.DataFrame(card[0]["results"]).query("encoder == 'Random'").groupby("measure")["value"].mean()
    assert means["MRR"] == pytest.approx(chance_mrr(authors), abs=0.03)
    assert means[["EER", "AUC", "R@8", "MSE"]].tolist() == pytest.approx(
        [0.5, 0.5, 8 / authors, 1.05], abs=0.08
    )
    assert "share" not in means


@slow
def test_form_minds_typography_and_matches_styles_and_matter_matches_topics(card):
    edits, errors = (
        values(card[0]["results"], "edited queries"),
        values(card[0]["results"], "features", "MSE"),
    )
    assert edits["known:form", "plain, no typography"] < 0.7 * edits["known:form", "plain"]
    assert edits["known:form", "paraphrased"] < edits["known:form", "plain"]
    assert errors["known:form", "punctuation"] < errors["known:matter", "punctuation"]
    assert re.search(r"known:form\. Of its score above chance, paraphrasing costs .* was typed", card[1].text)
    eer = values(card[0]["results"], "style against topic", "EER")
    assert eer["known:form", "style"] == eer["known:matter", "topic"] == 0
    assert eer["known:form", "topic"] == eer["known:matter", "style"] == 0.5


@slow
def test_every_test_runs_or_gives_its_reason(card):
    report, page = card
    assert report["format_version"] == 1 and report["record"]["parameters"]["profile"] == "smoke"
    for table in ("results", "comparisons"):
        assert {row["test"] for row in report[table]} == {
            *("axes", "amount of text", "masking", "different topics", "edited queries"),
            *("style against topic", "features"),
        }
    topic, left = report["left_out"]
    assert topic["test"] == "the same topic" and "two named topics" in topic["reason"]
    assert "stylelib data fetch stel" in left["reason"] and left["reason"] in page.text
    assert report["corpus"]["truncated"] > 0


@slow
def test_the_page_stands_alone_and_holds_no_text_names_or_paths(card, folder):
    report, page = card
    addresses = {tag.get("src", tag.get("href")) for tag in page.select("[src], [href]")}
    anchors = {f"#{figure['id']}" for figure in page.select("figure")}
    assert {address for address in addresses if not address.startswith("data:")} == anchors
    assert not page.select("script") and not re.search(r"\bnan\b", page.text)
    both, corpus = page.text + json.dumps(report), load_corpus("nps-chat")
    assert not [name for name in set(corpus["author"]) if name in both]
    assert not [text for text in corpus["text"] if len(text) > 25 and text[:25] in both]
    assert folder.name not in both


@slow
def test_a_faulty_encoder_leaves_the_last_report(card, folder, capsys):
    before = {path: path.read_bytes() for path in (folder / "report").iterdir()}
    assert main(["audit", "--encoder", "known:broken", "--corpus", "styles.csv"]) == 2
    assert "'known:broken' returned NaN" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in (folder / "report").iterdir()} == before


@slow
def test_a_small_german_corpus_takes_the_tests_that_it_can(folder, german, tiny_backbone, tmp_path):
    german.to_csv(folder / "klein.csv", index=False)
    names = german["author"].unique()
    (folder / "own.json").write_text(
        json.dumps({one: [(1.0 * (names == one)).tolist()] * 2 for one in names})
    )
    encoders = [f"{tiny_backbone}?pooling=max&prompt=a/b: ", "own.json", "character 4-grams"]
    arguments = ["--corpus", "klein.csv", "--quote", "-p", "chinese_backbone", tiny_backbone]
    report, page = command(tmp_path, *arguments, *(word for one in encoders for word in ("--encoder", one)))

    tests = {"amount of text", "axes", "masking", "features"}
    assert {row["test"] for row in report["results"]} == tests
    reasons = {row["test"]: row["reason"] for row in report["left_out"]}
    assert "It looks like German." in reasons["paraphrasing"] and "needs 40 authors" in reasons["AUC"]
    assert "not in the corpus's language" in reasons["style against topic"]
    assert {row["family"] for row in report["features"]} == {
        "letters",
        "structural",
        "punctuation",
        "indexes",
    }
    assert values(report["results"], "amount of text")["own.json", "2"] == 1
    assert [row["encoder"] for row in report["encoders"]] == [
        *(Path(tiny_backbone).name, "character 4-grams", "Burrows's Delta", "Random", "own.json")
    ]
    assert (report["encoders"][0]["pooling"], report["encoders"][0]["prompt"]) == ("max", "a/b: ")
    assert "character 4-grams leans to" in page.text.partition("Head to head")[0]
    assert "The baseline “style” is left out, as it reads only English." in page.text
    assert "TertLE stands in" in page.text and "<b>" in page.text and not page.select("b")
    assert str(Path(tiny_backbone).parent) not in page.text + json.dumps(report)


@slow
def test_another_language_is_masked_by_the_tagger_given(german, tiny_backbone, tmp_path):
    for language in ("de", "fr"):
        nlp = spacy.blank(language)
        nlp.add_pipe("attribute_ruler").add([[{"TEXT": {"REGEX": "^Ding"}}]], {"POS": "NOUN"})
        nlp.to_disk(tmp_path / language)
    options = {"tests": ["axes"], "chinese_backbone": tiny_backbone}
    card = stylelib.audit(words, german, tagger=str(tmp_path / "de"), **options)
    by_version = values(card.results, "axes")["HashingVectorizer"]
    assert by_version["content words"] > 0.9 > 0.35 > by_version["typography and function words"]
    assert str(tmp_path) not in card.tables["corpus"].to_csv()
    with pytest.raises(StylelibError, match=r"looks like German, and .* tags French"):
        stylelib.audit(words, german, tagger=str(tmp_path / "fr"), **options)


@slow
def test_with_the_topic_held_fixed_a_reader_of_marks_finds_the_author_and_one_of_words_the_topic():
    fruits = ["figs", "plums", "pears", "limes", "dates", "grapes"]
    rows = [
        (f"writer{own}", fruit, f"The {fruit} {own * 7 + place}{'!' * own}.")
        for own in range(12)
        for place, fruit in enumerate(fruits)
    ]
    encoders = {
        "marks": lambda texts: [[text.count("!") == n for n in range(12)] for text in texts],
        "words": lambda texts: [[fruit in text for fruit in fruits] for text in texts],
        "neither": lambda texts: [[1, "!" * 11 in text] for text in texts],
    }
    corpus = pd.DataFrame(rows, columns=["author", "product", "text"])
    found = values(stylelib.audit(encoders, corpus, tests=["same-topic"]).results, "same topic", "accuracy")
    assert (found["marks", "same topic"], found["words", "same topic"]) == pytest.approx((1, 0))
    assert 0.5 < found["neither", "same topic"] < 0.7  # It ties, unless the last writer is one of the two.


@slow
def test_stel_runs_where_the_corpus_has_one_author(monkeypatch):
    def marks(texts):
        return [[text.count("!"), text.count(".")] for text in texts]

    class Words:
        def encode(self, texts):
            return [["figs" in text, "wrens" in text] for text in texts]

    texts = {"anchor_1": "figs!", "anchor_2": "figs.", "alternative_1": "wrens.", "alternative_2": "wrens!"}
    tasks = pd.DataFrame([texts | {"correct": 2, "component": "marks"}] * 3)
    monkeypatch.setattr("stylelib.card.tests.stel_tasks", lambda: tasks)
    corpus = pd.DataFrame({"author": "a", "text": texts})
    card = stylelib.audit([marks, Words()], corpus, tests=["retrieval", "stel"], corpus_language="en")
    accuracy = values(card.results, "STEL", "accuracy")
    assert accuracy["marks"].to_dict() == {"STEL": 1, "STEL-or-Content": 1}
    assert accuracy["Words"].to_dict() == {"STEL": 0.5, "STEL-or-Content": 0}
    assert "On STEL-or-Content, marks beats Words" in BeautifulSoup(card._repr_html_(), "html.parser").text


@slow
def test_a_card_has_the_asked_tests_and_saves_what_it_shows(posts, tmp_path):
    marked = posts.assign(text=posts["text"].str[:40] + " q" + posts["author"])
    card = stylelib.audit({"<b>bag</b>": words, "noise": noise}, marked, tests=["retrieval", "masking"])
    assert set(card.results["test"]) == {"amount of text", "masking"}
    assert card.left_out["test"].tolist() == ["AUC"]
    assert card.save(tmp_path) == tmp_path / "report.html"
    report, page = saved(tmp_path)
    for name in ("results", "comparisons"):
        pd.testing.assert_frame_equal(pd.DataFrame(report[name]), getattr(card, name), check_dtype=False)
    assert report["record"]["parameters"]["audited"] == {"<b>bag</b>": "transform", "noise": "noise"}
    assert "<b>bag</b>" in page.text and not page.select("b") and "Without the wording" not in page.text
    assert "noise cannot be told from random with 24 authors." in page.text
    assert "bag</b> cannot be told from random with" not in page.text
    (tmp_path / "report.json").write_text("Sales in March")
    with pytest.raises(StylelibError, match="would be lost"):
        card.save(tmp_path)


@slow
def test_retrieval_is_each_authors_mean_over_their_queries():
    texts = load_corpus("brown-imaginative").groupby("author")["text"].agg(list)
    texts = texts[texts.map(len) >= 64][:12].map(lambda own: [text[:60] for text in dict.fromkeys(own)][:64])
    texts.iloc[0] = texts.iloc[0][:40]  # Enough for one query, where the others have two.
    card = stylelib.audit(words, texts.explode().reset_index(), tests=["retrieval"], tokens=64)
    encoder = stylelib.load_encoder(words)
    targets = encoder.encode(own[-16:] for own in texts)
    first, second = (
        1 / stylelib.ranks(encoder.encode(own[at:][:16] for own in texts), targets) for at in (0, 16)
    )
    expected = np.mean([first[0], *((first + second) / 2)[1:]])
    assert values(card.results, "amount of text")["HashingVectorizer", "16"] == pytest.approx(expected)
    assert "They give 23 queries" in card._repr_html_()


@slow
@pytest.mark.parametrize(
    ("authors", "test", "measure"), [(24, "amount of text", "MRR"), (4, "attribution", "accuracy")]
)
def test_signing_ones_name_does_not_lift_a_score(posts, authors, test, measure):
    """One writer under many names. Each is in another place in each text, so no line repeats."""
    names = [f"{letter}ttleby" for letter in "ABCDEFGHIJKLMNOPQRSTUVWX"[:authors]]
    texts = posts["text"].sample(frac=1, random_state=0).str[:60]
    rows = [
        (name, f"{text[:30]} {name} {name} {text[30:]}")
        for name, text in zip(names * 48, texts, strict=False)
    ]
    card = stylelib.audit(words, pd.DataFrame(rows, columns=["author", "text"]), tests=["retrieval"])
    assert values(card.results, test, measure).max() < 0.5
    assert f"{authors} of the authors' names" in repr(card)


@slow
def test_with_four_authors_it_attributes_works_and_gives_no_leaning(posts):
    card = stylelib.audit(words, posts[: 4 * 8], tests=["retrieval", "axes"])
    assert values(card.results, "attribution", "accuracy")["character 4-grams", "held-out works"] > 0.4
    assert set(card.left_out["reason"]) == {"It needs 10 authors, and the corpus has 4."}
    assert "chance is 0.25" in repr(card) and "MRR of" not in card._repr_html_()
    assert not re.search(r"Vectorizer leans to (style|content)\.", repr(card))


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.dropout = torch.nn.Parameter(torch.eye(512)), torch.nn.Dropout(0.9)
        self.frozen = torch.nn.Dropout().eval()

    def encode(self, texts):
        return self.dropout(torch.tensor(words(texts).toarray(), dtype=torch.float32) @ self.weight)


@slow
def test_a_model_in_training_is_read_afresh_and_left_in_training(posts):
    def mrr(encoder):
        card = stylelib.audit({"it": encoder}, posts, tests=["masking"])
        return values(card.results, "masking")["it", "plain"]

    model = Model()
    loaded = stylelib.load_encoder(model)
    assert mrr(loaded) == (before := mrr(words))  # So dropout was off.
    assert model.training and model.dropout.training and not model.frozen.training
    model.weight.data[4:] = 0
    assert mrr(loaded) == mrr(model.encode) < before - 0.1


@slow
def test_the_token_limit_fits_the_documents_and_the_shortest_reader(posts, tiny_backbone):
    from sentence_transformers import SentenceTransformer

    def tokens(corpus, encoder=words, **options):
        return stylelib.audit(encoder, corpus, tests=["stel"], **options).tables["corpus"]["tokens"].item()

    long = posts.assign(
        text=[
            f"{n} " + " ".join(random.Random(n).choices(["it", "is", "so", "the"], k=90))
            for n in range(len(posts))
        ]
    )
    assert (tokens(posts), tokens(long), tokens(long, tokens=16)) == (32, 128, 16)
    live = SentenceTransformer(tiny_backbone)
    live.max_seq_length = 48
    assert tokens(long, live) == tokens(long, live.encode) == 48


@pytest.mark.parametrize(
    ("encoders", "options", "message"),
    [
        (words, {"tests": ["retreival"]}, "did you mean 'retrieval'"),
        (words, {"tests": "masking"}, "put it in a list"),
        (words, {"audit_author": 5}, "did you mean 'audit_authors'"),
        (words, {"tokens": -1}, "tokens cannot be -1"),
        ([], {}, "no encoder to audit"),
        (lambda texts: np.random.default_rng().normal(size=(len(texts), 8)), {}, "another vector"),
    ],
)
def test_a_mistake_is_named(posts, encoders, options, message):
    with pytest.raises(StylelibError, match=message):
        stylelib.audit(encoders, posts, **options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit --encoder a --encoder a", "twice"),
        ("audit --encoder known:form --corpus absent.csv", "absent.csv"),
        ("audit --encoder a --out known.py/report", "another folder"),
        ("audit --encoder a -p edited_querys 5", "did you mean 'edited_queries'"),
        ("audit --encoder a --corpus one.csv -p corpus two.csv", "set corpus: leave one out"),
        ("audit --encoder a -p published true", "always measures"),
    ],
)
def test_a_mistake_in_the_command_gets_one_sentence(folder, capsys, line, message):
    assert main(line.split()) == 2
    [error] = capsys.readouterr().err.splitlines()
    assert message in error


def test_the_options_are_the_chapters_parameters():
    assert asdict(AuditOptions()).items() <= in_force("audit", "starter", [], {}).items()
