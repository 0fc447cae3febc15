"""`explain`, on encoders whose reasons are known, and on a real one."""

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.feature_extraction.text import HashingVectorizer
from writers import corpus, essay

from stylelib import StylelibError, attribute_texts, explain, load_encoder
from stylelib.corpora import load_corpus

TEXT = "Well, the Figs are ripe, and we sold the <b>boat</b> for $5!"
MATCH = "So, the figs, Ann, are here."


def counting(*marks):
    return lambda texts: [[text.lower().count(mark) for mark in marks] for text in texts]


@pytest.mark.parametrize("encoder", [counting(","), lambda texts: [[text.count(","), 1] for text in texts]])
def test_an_encoder_that_counts_commas_is_explained_by_commas(encoder):
    found = explain(TEXT, MATCH, encoder=encoder)
    assert "".join(found.tokens["text"]) == TEXT
    assert found.tokens.loc[found.tokens["effect"].abs() > 1e-6, "text"].tolist() == [",", ","]
    gap = found.totals["score"] - found.totals["blank"]
    assert gap > 0.5 and found.division.tolist() == pytest.approx([0, 0, gap], abs=1e-6)
    assert found.totals["top"] == pytest.approx(gap) and found.totals["random"] < gap / 2


def test_the_division_is_shapleys_worked_out_by_hand():
    # With k of its three things, the text's cosine is the root of k / 3.
    found = explain("the figs,", "the figs,", encoder=counting("the", "figs", ","))
    assert found.division.tolist() == pytest.approx([1 / 3] * 3)
    assert found.top["effect"].tolist() == pytest.approx([1 - (2 / 3) ** 0.5] * 3)
    # Alone, "figs" scores 1 and "the" 0, and together they score the root of a half.
    found = explain("the figs", "figs", encoder=counting("the", "figs"))
    assert found.division.tolist() == pytest.approx([(1 + 0.5**0.5) / 2, (0.5**0.5 - 1) / 2, 0], abs=1e-6)


def test_a_capital_needs_typography_and_a_word_to_stand_on():
    # Typography scores 1 with either kind of word, so it makes the difference in four orders of six.
    found = explain(TEXT, MATCH, encoder=lambda texts: [[sum(map(str.isupper, text))] for text in texts])
    assert found.division.tolist() == pytest.approx([1 / 6, 1 / 6, 2 / 3])


def test_against_takes_off_what_the_other_text_shares():
    found = explain(
        "figs and wrens", "figs and plums", against="wrens and owls", encoder=counting("figs", "and", "wrens")
    )
    effects = found.top.set_index("text")["effect"]
    assert effects.to_dict() == pytest.approx({"figs": 0.5, "and": 0, "wrens": -0.5}, abs=1e-6)


def test_against_is_the_mean_cosine_with_its_passages():
    found = explain("a b", "a", against=["a"] * 16 + ["b"] * 16, encoder=counting("a", "b"))
    assert found.totals["score"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("encoder", [None, HashingVectorizer(n_features=512).transform])
def test_an_attribution_is_explained_by_its_own_margin_and_answer(encoder):
    options = {"corpus": corpus({"Ash": 6, "Elm": 6}), "background": corpus({"Oak": 6}), "encoder": encoder}
    [row] = attribute_texts([text := essay("Elm", "a", 600)], **options).itertuples()
    found = explain(text, **options)
    assert found.totals["score"] == pytest.approx(row.margin, abs=1e-5) and "Elm over Ash" in found.note
    assert repr(found).startswith(row.answer) and found.totals["top"] > found.totals["random"]
    assert f"The margin is {row.margin:.3f}" in repr(found) and "the score" not in found._repr_html_().lower()


@pytest.mark.parametrize(("blank", "random", "change"), [(0.3, -0.01, "rises"), (0.1, 0.01, "falls")])
def test_the_page_says_which_way_each_figure_points(blank, random, change):
    found = explain("a b", "a", encoder=counting("a", "b"))
    found.totals.update({"score": 0.2, "blank": blank, "random": random})
    page = found._repr_html_()
    assert f"it {change} by 0.010" in page and ("A blank text does better" in page) == (blank > 0.2)


def test_a_tie_has_no_winner():
    known = pd.DataFrame({"author": ["Abel"] * 2 + ["Boris"] * 2, "text": ["a, b", "cccc", "d, e", "ffff"]})
    found = explain("g, h", corpus=known, encoder=lambda texts: [[text.count(","), 1] for text in texts])
    assert "tie" in found.answer and "Abel" not in repr(found)


@pytest.mark.slow
def test_a_real_encoders_top_words_cost_more_than_random_ones():
    encoder = load_encoder("sentence-transformers/all-MiniLM-L6-v2")
    for _, texts in list(load_corpus("brown-informative").groupby("author")["text"])[:5]:
        text, match = texts.tolist()[1:3], texts.tolist()[3:7]
        found = explain(text, match, encoder=encoder)
        assert found.totals["top"] > max(0, 2 * found.totals["random"])
        assert found.division.idxmax() == "content words"


def test_the_page_shades_the_text_and_keeps_it_text(tmp_path):
    path = explain(TEXT, MATCH, encoder=counting(",")).save(tmp_path / "why.html")
    page = BeautifulSoup(path.read_text(), "html.parser")
    assert TEXT in page.text and not page.select("b")
    assert [mark.text for mark in page.select("mark")] == [",", ","]


def test_without_a_tagger_for_the_language_tertle_is_named():
    text = "Ich gehe heute nicht zum Markt, aber er ist auf dem Weg und hat die Feigen."
    assert "TertLE" in explain(text, "Er ist auf dem Weg, und sie auch.", encoder=counting(",")).note


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give either"),
        ({"match": "a", "corpus": "brown"}, "Give either"),
        ({"match": __file__}, "names a file"),
        ({"match": pd.DataFrame()}, "as `corpus=`"),
        ({"match": " "}, "`match` is blank"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(StylelibError, match=message):
        explain(TEXT, encoder=counting(","), **arguments)
