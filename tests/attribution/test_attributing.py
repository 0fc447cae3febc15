"""`attribute_texts` and its command."""

import re
import textwrap

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.feature_extraction.text import HashingVectorizer
from writers import corpus, essay, excerpts

from stylelib import StylelibError, attribute_texts, load_encoder
from stylelib.attribution import BAR, Lineup, Writer
from stylelib.attribution.methods import encoded_passages
from stylelib.cli import main
from stylelib.corpora.overlap import sketch
from stylelib.runs import load_published

words = HashingVectorizer(n_features=2048).transform
THREE = dict.fromkeys(["Ash", "Elm", "Oak"], 10)
OTHERS = {f"other {n}": 6 for n in range(10)}
STRANGERS = [essay(f"stranger {n}", 0) for n in range(60)]


@pytest.mark.parametrize("encoder", [None, words])
def test_a_row_a_text_in_order_with_the_baselines_beside(encoder):
    texts = pd.Series([essay("Oak", "a"), " ", essay("Ash", "b"), essay("Oak", "a")], index=list("zyxw"))
    found = attribute_texts(texts, corpus(THREE), encoder=encoder)
    assert found.index.tolist() == list("zyxw") and found["words"].tolist() == [300, 0, 300, 300]
    for column in ("nearest", "4-grams", "Delta"):
        assert found[column].fillna("").tolist() == ["Oak", "", "Ash", "Oak"]


@pytest.mark.parametrize("background", [None, OTHERS | THREE])
def test_strangers_are_turned_away_and_candidates_named(background):
    truth = [name for name in THREE for _ in range(10)]
    texts = [essay(name, f"new {n}") for n, name in enumerate(truth)]
    german = "Wir gehen heute zum Markt und kaufen Feigen. " * 30
    found = attribute_texts(
        [*texts, german, *STRANGERS], corpus(THREE), background=background and corpus(background)
    )
    assert (found["author"][:30] == truth).mean() >= 0.5 and found["nearest"].notna().all()
    assert pd.isna(found["author"][30]) and found["author"][31:].notna().mean() <= 0.1


def test_a_background_of_another_kind_lets_no_stranger_through():
    unlike = corpus(OTHERS).assign(text=lambda rows: rows["text"].str.upper().str[::-1])
    assert attribute_texts(STRANGERS, corpus(THREE), background=unlike)["author"].notna().mean() <= 0.1


def test_twenty_works_are_no_advantage_over_two():
    def won(name):
        known = corpus({name: 22}).assign(author=["large"] * 20 + ["small"] * 2)
        return attribute_texts([essay(name, f"new {n}") for n in range(20)], known)["nearest"] == "large"

    assert 0.35 < np.mean([won(f"writer {n}") for n in range(8)]) < 0.65


def test_the_stated_accuracy_is_that_of_other_works_as_long():
    truth = [name for name in OTHERS for _ in range(30)]
    for length in (25, 200):
        texts = [essay(name, f"new {n}", length) for n, name in enumerate(truth)]
        found = attribute_texts(texts, corpus(dict.fromkeys(OTHERS, 10)))
        assert found["accuracy"].mean() == pytest.approx((found["nearest"] == truth).mean(), abs=0.1)


def test_a_held_out_work_has_no_part_in_the_fit():
    shelves = [[essay(name, n) for n in range(5)] for name in THREE]
    trials, scores = Lineup([Writer("", works) for works in shelves]).held_out([1024])
    first = trials.query("fold == 0")
    out = dict(zip(first["writer"], first["work"], strict=True))
    rest = [Writer("", np.delete(works, out[row]).tolist()) for row, works in enumerate(shelves)]
    pieces = [shelves[row][work][:1024] for row, work in out.items()]
    np.testing.assert_allclose(scores[first.index], Lineup(rest).scores(pieces), atol=1e-4)


@pytest.mark.parametrize(
    ("known", "reason"), [(excerpts(THREE), "same names"), (corpus(dict.fromkeys(THREE, 2)), "Ash's make 2")]
)
def test_no_accuracy_is_stated_where_the_known_works_cannot_give_one(known, reason):
    [row] = attribute_texts([essay("Ash", "a")], known).itertuples()
    assert np.isnan(row.accuracy) and reason in row.answer


def test_one_work_each_names_nobody_until_there_is_a_background():
    known, texts = corpus(dict.fromkeys(THREE, 1), length=2000), [essay("Elm", "a", 1500)]
    [row] = attribute_texts(texts, known).itertuples()
    assert row.nearest == "Elm" and pd.isna(row.author) and "background" in row.answer
    background = corpus(dict.fromkeys(OTHERS, 1), length=2000)
    assert attribute_texts(texts, known, background=background)["author"].item() == "Elm"


@pytest.mark.parametrize(("name", "around"), [("Elm", 0), ("Elm", 4000), ("unknown", 0)])
def test_a_known_copy_of_the_text_is_left_out(name, around):
    text, known = essay("Ash", "a"), corpus(THREE)
    copy = pd.DataFrame(
        {"author": [name], "text": f"{essay('Elm', 'b', around)} {textwrap.fill(text).upper()}"}
    )
    pd.testing.assert_frame_equal(
        attribute_texts([text], pd.concat([known, copy])), attribute_texts([text], known)
    )


@pytest.mark.parametrize("encoder", [None, words])
def test_passages_weigh_by_their_length(encoder):
    lines = [
        f"{essay('Ash', f'a{n}', 60)}\n\n" + "\n\n".join(essay("Elm", f"b{n}", 6).split()) for n in range(10)
    ]
    assert attribute_texts(["\n\n".join(lines)], corpus(THREE), encoder=encoder)["nearest"].item() == "Ash"


def test_a_book_is_read_whole_however_it_is_wrapped():
    book = f"{essay('Elm', 'a', 6000)} it’s {essay('Ash', 'a', 34_999)}"
    found = attribute_texts([book, textwrap.fill(book.replace("’", "'"))], corpus(THREE))
    assert found["words"].tolist() == [41_000] * 2 and found["nearest"].tolist() == ["Ash"] * 2
    assert found["score"][0] == found["score"][1]


def test_a_tie_names_nobody():
    known = pd.DataFrame({"author": list("AABB"), "text": ["a, b", "cccc", "d, e", "ffff"]})
    found = attribute_texts(["g, h"], known, encoder=lambda texts: [[text.count(","), 1] for text in texts])
    assert found[["author", "nearest"]].isna().all(axis=None) and "tie" in found["answer"].item()


def test_the_shipped_weights_are_those_that_the_chapter_fitted():
    pd.testing.assert_frame_equal(BAR, load_published("attribution").tables["bar"].set_index("setting"))


@pytest.mark.slow
def test_passages_lose_nothing_and_fit_the_encoder(tiny_backbone):
    encoder = load_encoder(tiny_backbone).afresh()
    text = essay("Ash", 0) + " 今天天气很好，我们去公园。" * 30
    found = encoded_passages(text, [encoder])
    assert "".join("".join(found).split()) == "".join(text.split()) and all(map(encoder.reads_whole, found))


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("one text", {}, "put it in a list"),
        ([__file__], {}, "names a file"),
        ([], {}, "empty"),
        ([""], {}, "is blank"),
        (["a text"], {"corpus": corpus({"Ash": 2})}, "has one author"),
        (["a text"], {"corpus": corpus({"Ash": 2}), "background": corpus(OTHERS)}, "`verify`"),
        (["a text"], {"background": corpus(THREE)}, "only the candidates"),
        ([essay("Elm", 0)], {"corpus": corpus({"Ash": 2, "Elm": 1})}, "once copies are left out"),
    ],
)
def test_a_mistake_is_named(texts, options, message):
    with pytest.raises(StylelibError, match=message):
        attribute_texts(texts, **{"corpus": corpus(THREE)} | options)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus(THREE).replace({"Elm": "=Elm<i>"}).to_csv("known.csv", index=False)
    return lambda *words: main(["attribute", *words, "--corpus", "known.csv"])


@pytest.mark.slow
def test_the_command_leads_with_each_answer(command, tmp_path, capsys):
    (tmp_path / "letters").mkdir()
    (tmp_path / "letters" / "b.txt").write_text(essay("Elm", "b", 600), encoding="utf-16")
    (tmp_path / "letters" / "a.txt").write_text(STRANGERS[0])
    pd.DataFrame({"id": [1], "Body": [""]}).to_csv("more.csv", sep=";", index=False)
    assert command("letters", "more.csv", "--out", "found.csv", "--explain", "why.html") == 0

    found = pd.read_csv("found.csv", index_col="source").fillna("")["author"]
    assert found.to_dict() == {"letters/a.txt": "", "letters/b.txt": "'=Elm<i>", "more.csv, text 1": ""}
    page = BeautifulSoup((tmp_path / "why.html").read_text(), "html.parser")
    for lines in (capsys.readouterr().out.splitlines(), [part.text for part in page.select("p")]):
        assert "Nobody is named" in lines[0] and "=Elm<i>" in lines[1] and "blank" in lines[2]
    assert len(page.select("h2")) == 2 and not page.select("i")
    # What the user adds to the table is not lost.
    (tmp_path / "found.csv").write_text((tmp_path / "found.csv").read_text() + "mine")
    assert command("letters", "--out", "found.csv") == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.txt", "absent.txt"),
        ("known.csv --out known.csv", "known.csv would be lost"),
        ("known.csv --explain why.txt", "end it in .html"),
    ],
)
def test_a_mistake_in_the_command_gets_one_sentence(command, capsys, words, message):
    assert command(*words.split()) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_background_that_needs_hints_is_not_sent_to_those_of_the_corpus(command, tmp_path, capsys):
    (tmp_path / "odd.csv").write_text("who,text\nAsh,A line.\n")
    assert command("known.csv", "--background", "odd.csv") == 2
    assert "Hints do not reach a background" in capsys.readouterr().err


def test_an_encoder_that_was_trained_on_the_candidates_gets_no_accuracy():
    known, encoder = corpus(THREE), load_encoder(words)
    assert attribute_texts([essay("Ash", "a")], known, encoder=encoder)["accuracy"].notna().all()
    encoder.sketch, encoder.training = sketch([known["text"][:10].tolist()]), {"authors": 1}
    [row] = attribute_texts([essay("Ash", "a")], known, encoder=encoder).itertuples()
    assert np.isnan(row.accuracy) and "trained on 1 of" in row.answer


@pytest.mark.parametrize(
    ("sizes", "background", "named"),
    [
        ((4, 4, 4, 4), None, True),
        ((3, 20, 20), None, False),
        ((20, 20), None, True),
        ((10, 10), None, False),
        ((3, 3), OTHERS, True),
        ((2, 10), OTHERS, False),
    ],
)
def test_a_name_takes_enough_known_works(sizes, background, named):
    known = corpus({f"writer {n}": size for n, size in enumerate(sizes)})
    texts = [essay("writer 0", f"new {n}") for n in range(10)]
    found = attribute_texts(texts, known, background=background and corpus(background))
    found = found[found["nearest"] == "writer 0"]
    assert len(found) >= 5 and found["author"].notna().any() == named
    assert (found["answer"].str.contains("4 works by each") != named).all()


def test_junk_has_no_author():
    known = corpus(THREE)
    commonest = pd.Series(essay("Ash", "a", 3000).split()).value_counts().index
    junk = ["a", "!!!", "the the the " * 300, *commonest[:10], " ".join(commonest[:8]).center(40) * 40]
    found = attribute_texts([essay("Ash", "a", 600), *junk], known)
    assert found["author"].dropna().to_dict() == {0: "Ash"} and found["accuracy"][1:].isna().all()
    assert found["answer"][1:].str.contains("different words").all()


def test_as_many_works_as_the_answer_asks_for_give_an_accuracy():
    text = [essay("Ash", "a", 250)]
    answer = attribute_texts(text, corpus({"Ash": 40, "Elm": 3, "Oak": 1}))["answer"].item()
    asked = int(re.search(r"about (\d+) works .* Oak's make 0", answer)[1])
    assert asked < 30 and attribute_texts(text, corpus(dict.fromkeys(THREE, asked)))["accuracy"].notna().all()


def test_a_known_copy_is_reported_and_texts_in_question_that_are_alike_are_not(capsys):
    known, text = corpus(THREE), essay("Ash", "a")
    attribute_texts([text, text.upper()], known)
    assert not capsys.readouterr().err
    attribute_texts([essay("Elm", 0)], known)
    [line] = capsys.readouterr().err.splitlines()
    assert "known copy" in line and "Elm" in line
