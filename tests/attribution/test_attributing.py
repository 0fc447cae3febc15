"""`attribute_texts` and its command."""

import random

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.feature_extraction.text import HashingVectorizer
from stylelib.attribution.candidates import load_reader, read

from stylelib import StylelibError, attribute_texts
from stylelib.cli import main

words = HashingVectorizer(n_features=2048).transform
COMMON = "the of and to in it is that was for on as with by at".split()  # noqa: SIM905
OWN = {"Ash": ["upon", "whilst"], "Elm": ["among", "while"], "Oak": ["amid", "thus"]}


def essay(author, seed, length=300, vocabulary=0):
    rng = random.Random(f"{author}{seed}")
    pool = COMMON + 2 * OWN[author] + [f"w{n}x" for n in rng.sample(range(10**4), vocabulary)]
    return " ".join(rng.choices(pool, k=length)) + "."


def corpus(sizes, **options):
    rows = [(author, essay(author, n, **options)) for author, size in sizes.items() for n in range(size)]
    return pd.DataFrame(rows, columns=["author", "text"])


def test_a_row_a_text_in_order_with_the_baselines_beside():
    texts = pd.Series([essay("Oak", "a"), " ", essay("Ash", "b"), essay("Oak", "a")], index=list("zyxw"))
    found = attribute_texts(texts, corpus(dict.fromkeys(OWN, 6)), encoder=words)
    assert found.index.tolist() == list("zyxw") and found["words"].tolist() == [300, 0, 300, 300]
    for column in ("author", "4-grams", "Delta"):
        assert found[column].fillna("").tolist() == ["Oak", "", "Ash", "Oak"]
    assert found["unlike"].tolist() == [False, True, False, False]
    assert found.loc["z", ["reliability", "trials"]].tolist() == [1, 18]


def test_the_margin_is_worked_out_by_hand():
    def counts(texts):
        return [[text.count("a"), text.count("b")] for text in texts]

    known = pd.DataFrame({"author": list("AABB"), "text": ["a", "aaabbbb", "b", "bb"]})
    [row] = attribute_texts(["aaaabbb"], known, encoder=counts).itertuples()
    # A's works agree by 0.6 and B's by 1, so with one more pair at their mean, by 0.7 and by 0.9.
    assert row.author == "A"
    assert row.margin == pytest.approx((0.8 * 0.8 + 0.6 * 0.4) / 0.7**0.5 - 0.6 / 0.9**0.5, abs=1e-6)


def test_the_author_with_most_works_does_not_win_every_text():
    texts = [essay("Elm", f"new{n}", vocabulary=150) for n in range(10)]
    found = attribute_texts(texts, corpus({"Ash": 40, "Elm": 4}, vocabulary=150), encoder=words)
    assert (found["author"] == "Elm").mean() > 0.7


def test_reliability_is_of_held_out_works_as_short_as_the_text():
    known = corpus({"Ash": 8, "Elm": 8})
    assert (
        attribute_texts([essay("Ash", "a"), "of the"], known, encoder=words)["reliability"].diff().iloc[1]
        < -0.2
    )
    # With the labels mixed, a work that stayed in its author's mean would still be found.
    mixed = corpus({"Ash": 16}, vocabulary=100).assign(author=["A", "B"] * 8)
    found = attribute_texts([essay("Ash", "a", vocabulary=100)], mixed, encoder=words)
    assert found[["reliability", "4-grams reliability", "Delta reliability"]].max(axis=None) < 0.8


def test_only_a_stranger_is_flagged_whatever_its_length():
    texts = [essay("Ash", f"new{length}", length) for length in (20, 100, 600)]
    texts += ["Wir gehen heute zum Markt und kaufen Feigen. " * count for count in (3, 40)]
    found = attribute_texts(texts, corpus({"Ash": 8, "Elm": 8}), encoder=words)
    assert found["unlike"].tolist() == [False] * 3 + [True] * 2


def test_a_tie_names_nobody():
    def commas(texts):
        return [[text.count(","), 1] for text in texts]

    known = pd.DataFrame({"author": list("AABB"), "text": ["a, b", "c", "d, e", "f"]})
    [row] = attribute_texts(["g, h"], known, encoder=commas).itertuples()
    assert pd.isna(row.author) and row.margin == 0


def test_a_baseline_that_counts_nothing_names_nobody():
    found = attribute_texts(["Feigen"], corpus({"Ash": 4, "Elm": 4}), encoder=words)
    assert found[["4-grams", "Delta"]].isna().all(axis=None)


def test_a_candidate_with_only_empty_texts_is_named(capsys):
    empty = pd.DataFrame({"author": ["Ash", "Oak"], "text": None})
    attribute_texts(["of the"], pd.concat([corpus({"Ash": 2, "Elm": 2}), empty]), encoder=words)
    assert capsys.readouterr().err == "Left out 1 author(s) whose texts are all empty, such as 'Oak'.\n"


def test_one_work_each_is_enough_and_is_warned_of(capsys):
    found = attribute_texts([essay("Elm", "a")], corpus({"Ash": 1, "Elm": 1}), encoder=words)
    assert found["author"].item() == "Elm" and found["trials"].item() == 8
    assert "2 of the 2 candidates have a single work" in capsys.readouterr().err
    tiny = pd.DataFrame({"author": ["A", "B"], "text": ["figs", "wrens"]})
    [row] = attribute_texts(["wrens"], tiny, encoder=words).itertuples()
    assert (row.author, row.trials, np.isnan(row.reliability)) == ("B", 0, True)


@pytest.mark.slow
def test_passages_lose_nothing_and_fit_the_encoder(tiny_backbone):
    reader, *_ = readers = load_reader(tiny_backbone, False)
    reader.encoder._model.max_seq_length = 16
    text = essay("Ash", 0) + " 今天天气很好，我们去公园。" * 3
    found = read([text], readers)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert max(map(len, reader.encoder._model.tokenizer(found)["input_ids"])) <= 16


@pytest.mark.parametrize(
    ("texts", "sizes", "message"),
    [
        ("one text", {"Ash": 2, "Elm": 2}, "put it in a list"),
        ([__file__], {"Ash": 2, "Elm": 2}, "names a file"),
        ([], {"Ash": 2, "Elm": 2}, "is empty"),
        ([""], {"Ash": 2, "Elm": 2}, "is blank"),
        (["a text"], {"Ash": 2}, "has one author"),
    ],
)
def test_a_mistake_is_named(texts, sizes, message):
    with pytest.raises(StylelibError, match=message):
        attribute_texts(texts, corpus(sizes), encoder=words)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = (
        "from sklearn.feature_extraction.text import *\nwords = HashingVectorizer(n_features=2048).transform"
    )
    (tmp_path / "bag.py").write_text(source)
    corpus({"Ash": 4, "Elm": 4}).replace({"Elm": "=Elm<i>"}).to_csv("known.csv", index=False)
    return lambda *words: main(["attribute", *words, "--corpus", "known.csv", "--encoder", "bag.py:words"])


@pytest.mark.slow
def test_the_command_reads_files_folders_and_tables(command, tmp_path, capsys):
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters" / "b.txt").write_text(essay("Elm", "b"), encoding="utf-16")
    (tmp_path / "letters" / "a.txt").write_text(essay("Ash", "a"))
    pd.DataFrame({"id": [1, 2], "Body": ["", essay("Elm", "c")]}).to_csv("more.csv", sep=";", index=False)
    assert command("letters", "more.csv", "--out", "found.csv", "--explain", "why.html") == 0

    found = pd.read_csv("found.csv").fillna("")
    assert found["source"].tolist() == [
        "letters/a.txt",
        "letters/b.txt",
        "more.csv, text 1",
        "more.csv, text 2",
    ]
    assert found["author"].tolist() == ["Ash", "'=Elm<i>", "", "'=Elm<i>"]
    assert "=Elm<i>" in capsys.readouterr().out.splitlines()[2]
    page = BeautifulSoup((tmp_path / "why.html").read_text(), "html.parser")
    assert len(page.select("h2")) == 3 and not page.select("i")
    assert page.select_one("td").text in OWN["Ash"]
    (tmp_path / "column.csv").write_text('text,\n"upon it, whilst",\n')
    assert command("column.csv", "--out", "found.csv") == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.txt", "no file or folder absent.txt"),
        ("bag.py", "neither a text file nor a table"),
        ("numbers.csv", "one column of texts"),
        ("known.csv --out known.csv", "not a file that stylelib wrote"),
        ("known.csv --explain why.txt", "end its name in .html"),
    ],
)
def test_a_mistake_in_the_command_gets_one_sentence(command, tmp_path, capsys, words, message):
    (tmp_path / "numbers.csv").write_text("id,size\n1,2\n")
    assert command(*words.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
