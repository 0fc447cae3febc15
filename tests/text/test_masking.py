import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from stylelib import StylelibError, mask
from stylelib.text import Window, masked_share, token_shares
from stylelib.text._schemas import _NAMES
from stylelib.text._words import word_spans

SENTENCE = "We have  quietly sold the old boat to London,\tbut I'm not gonna cry."


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ("unmasked", SENTENCE),
        ("pertle-xtra-lite", "We have  quietly sold the old boat to _,\tbut I'm not gonna cry."),
        ("pertle-lite", "We have  quietly sold the old _ to _,\tbut I'm not gonna cry."),
        ("pertle-grande", "We have  _ _ the _ _ to _,\tbut I'm not _na _."),
        ("pertle-lite-pseudowords", "We have  quietly sold the old blick to Zorb,\tbut I'm not gonna cry."),
    ],
)
def test_each_level_masks_its_classes(schema, expected):
    assert mask([SENTENCE], schema, mask_token="_") == [expected]


def test_wanna_and_gonna_keep_their_particle():
    assert mask(["I wanna sleep.", "We're gonna win."], "pertle-grande") == [
        "I <mask>na <mask>.",
        "We're <mask>na <mask>.",
    ]


def test_shares_by_hand():
    # 18 tokens, of which I'm and gonna are two each and two are marks; 14 words.
    shares = token_shares([SENTENCE])
    assert (shares["pertle-grande"], shares["pertle-lite"], shares["proper nouns"]) == (7 / 18, 2 / 18, 1 / 2)
    assert masked_share([SENTENCE], "pertle-grande") == 7 / 14
    assert masked_share([SENTENCE], "pertle-grande", marks=True) == 7 / 16
    assert masked_share(["我们喜欢北京……👍🏽👍🏽！"], "tertle-lite", share=1, marks=True) == 3 / 6


def test_the_controls_mask_other_words_in_the_same_number():
    assert mask([SENTENCE], "function-grande", mask_token="_") == [
        "_ _  quietly sold _ old boat _ London,\t_ __ _ gon_ cry."
    ]
    texts = [f"The dog is in the old house{'.' * dots}" for dots in range(1, 40)]
    for schema, count, masked in [
        ("function-lite", 2, {"The", "is", "in", "the"}),
        ("random-lite", 2, {"The", "dog", "is", "in", "the", "old", "house"}),
        ("random-grande", 3, {"The", "dog", "is", "in", "the", "old", "house"}),
    ]:
        results = mask(texts, schema, mask_token="_")
        assert [(text.count("_"), text.count(".")) for text in results] == [(count, n) for n in range(1, 40)]
        words = set(re.findall(r"\w+", texts[0]))
        assert set().union(*(words - set(re.findall(r"\w+", text)) for text in results)) == masked
        assert mask(texts[::-1], schema, mask_token="_") == results[::-1]


pieces = st.sampled_from(
    ["dog", "runs", "Paris", "don't", "é", "🙂", " ", "  ", "\n", "\r\n", ".", "“", "$", "<b>", "\\1"]
)


@given(st.lists(pieces, max_size=15).map("".join), st.sampled_from(["pertle-grande", "tertle-grande"]))
def test_masking_keeps_every_other_character(text, schema):
    [masked] = mask([text], schema, mask_token="\0")
    assert re.fullmatch(r"\S+".join(map(re.escape, masked.split("\0"))), text)


@pytest.mark.parametrize("schema", _NAMES)
def test_odd_texts_give_a_row_each(schema):
    masked = mask(["", " ", "the", "🙂🙂"], schema)
    assert len(masked) == 4
    assert masked[:2] == ["", " "]
    assert mask([], schema) == []


def test_a_very_long_text_is_masked_to_its_end():
    assert mask(["The dog is in the house. " * 1000], "pertle-lite", mask_token="_") == [
        "The _ is in the _. " * 1000
    ]


def test_tertle_masks_what_scikit_learn_scores_highest():
    training = ["the cat sat on the mat", "the dog sat", "the cat ran", "on the log", "the dog ran on"]
    text = "the cat sat on log mat"
    tfidf = TfidfVectorizer().fit(training)
    top = tfidf.get_feature_names_out()[np.argsort(-tfidf.transform([text]).toarray()[0])[:2]]
    expected = " ".join("_" if word in top else word for word in text.split())
    assert mask([text], "tertle-lite", share=2 / 6, training=training, mask_token="_") == [expected]


@pytest.mark.parametrize("level", ["lite", "grande"])
def test_tertle_masks_pertles_share(brown, level):
    texts = [text for episode in brown.queries for text in episode]
    words = sum(len(word_spans(text)) for text in texts)
    masked = "".join(mask(texts, f"tertle-{level}")).count("<mask>") / words
    assert masked == pytest.approx(masked_share(texts, f"pertle-{level}"), abs=0.01)


def test_tied_words_are_masked_wherever_they_stand():
    texts = [f"x{number} y{number}" for number in range(200)]
    masked = mask(texts, "tertle-lite", share=0.5, training=["other"])
    assert 70 < sum(text.startswith("<mask>") for text in masked) < 130


def test_chinese_is_masked_by_word():
    training = ["我们喜欢学习", "我们喜欢音乐", "我们喜欢北京"]
    assert mask(["我们喜欢图书馆。"], "tertle-lite", share=1 / 3, training=training) == ["我们喜欢<mask>。"]
    with pytest.raises(StylelibError, match="Chinese"):
        mask(training, "pertle-lite")


def test_a_window_shows_the_same_stretch_masked_or_not():
    window = Window("FacebookAI/roberta-base", 7)
    text = "The dog is in the old house. It barks."
    assert window.cut([text, "Short. "]) == ["The dog is in the", "Short. "]
    assert window.reach([text]) == ["The dog is in the old house."]
    assert window.pieces([text, ""]) == [["The dog is in the", "old house. It bar", "ks."], [""]]
    assert mask([text], "pertle-lite", window=window) == ["The <mask> is in the"]


def test_cutting_a_text_into_windows_takes_linear_work(monkeypatch):
    window, read = Window("FacebookAI/roberta-base", 7), []
    find = window._find
    monkeypatch.setattr(window, "_find", lambda texts: read.extend(map(len, texts)) or find(texts))
    assert window.pieces(["The dog is in it " * 100]) == [["The dog is in it"] * 100]
    assert len(read) == 100 and max(read) < 500


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], "pertle-grand"), "did you mean 'pertle-grande'"),
        (("a text", "pertle-lite"), "put it in a list"),
        ((["a", None], "pertle-lite"), "Item 1"),
    ],
)
def test_mistakes(arguments, message):
    with pytest.raises(StylelibError, match=message):
        mask(*arguments)
