import json
import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylelib import StylelibError
from stylelib.corpora.starter import nltk_folder
from stylelib.text import style_features, tagging
from stylelib.text.features import neutral_features
from stylelib.text.tagging import DEFAULT_TAGGER, pipeline_folder

# 54 characters, 2 sentences, 12 words (10 distinct: "the" and "cat" occur twice) and 3 marks.
CATS = "A cat saw the cat, the 42 elephants ran. I don't mind!"
NEWS = (
    'Barack Obama paid $300 in Paris on Monday. "It was cheap," he said.\n\nMicrosoft hired two French cooks.'
)


def features(text):
    return style_features([text]).iloc[0]


def test_columns_are_the_papers_301():
    table = style_features([])
    assert table.shape == (0, 301)
    assert table.columns.is_unique
    assert table.columns.names == ["family", "name"]
    sizes = Counter(table.columns.get_level_values("family"))
    assert " ".join(sizes) == "letters numbers structural punctuation function_words tag ner indexes"
    assert list(sizes.values()) == [26, 10, 9, 16, 172, 43, 18, 7]
    assert table.columns.equals(style_features([CATS]).columns)


def nonzero(row):
    return row[row != 0].to_dict()


def test_letters_and_numbers_are_shares_of_their_kind():
    row = features("A bad Dad, 1001 7.")
    assert nonzero(row["letters"]) == pytest.approx({"a": 3 / 7, "b": 1 / 7, "d": 3 / 7})
    assert nonzero(row["numbers"]) == pytest.approx({"0": 2 / 5, "1": 2 / 5, "7": 1 / 5})


def test_structural():
    assert features(CATS)["structural"].to_dict() == pytest.approx(
        {
            "word length": 40 / 12,
            "short words": 9 / 12,
            "digits": 2 / 54,
            "upper case": 2 / 54,
            "sentence length": 15 / 2,
            "hapax legomena": 8 / 12,
            "dis legomena": 2 / 10,
            "syllables per word": 14 / 12,
            "word frequency class": (4 * 1 + 8 * 2) / 12,
        }
    )


def test_indexes():
    # Only "42" is unfamiliar; "elephants" has three syllables.
    assert features(CATS)["indexes"].to_dict() == pytest.approx(
        {
            "Yule's K": 1e4 * (8 * 1 + 2 * 4 - 12) / 144,
            "Shannon entropy": 8 / 12 * math.log2(12) + 4 / 12 * math.log2(6),
            "Simpson's index": 1 - 4 / 132,
            "Flesch reading ease": 206.835 - 1.015 * 6 - 84.6 * 14 / 12,
            "Flesch-Kincaid grade": 0.39 * 6 + 11.8 * 14 / 12 - 15.59,
            "Dale-Chall": 0.1579 * 100 / 12 + 0.0496 * 6 + 3.6365,
            "Gunning fog": 0.4 * (6 + 100 / 12),
        }
    )
    assert features("The cat ran.")["indexes", "Dale-Chall"] == pytest.approx(0.0496 * 3)


def test_syllables_come_from_the_first_pronunciation_or_the_vowels():
    expected = {"Idea": 3, "every": 3, "café": 2, "Re\u0301sume\u0301": 3, "naïve": 2, "fiancée": 3}
    expected |= {"blorfaze": 2, "zzxq": 1, "vaped": 1, "vapes": 1, "upvoted": 3, "blorfazes": 3, "snurfle": 2}
    assert {word: features(word)["structural", "syllables per word"] for word in expected} == expected


def test_regular_inflections_of_familiar_words_are_familiar():
    easy = ["dogs", "jumped", "boxes", "babies", "carried", "baking", "stopped", "biggest", "lying", "dog’s"]
    hard = ["fated", "figment", "figments"]
    scores = style_features(easy + hard)["indexes", "Dale-Chall"]
    assert scores.tolist() == pytest.approx([0.0496] * len(easy) + [15.79 + 0.0496 + 3.6365] * len(hard))


def test_marks_are_counted_per_character_and_none_is_cleaned_away():
    text = '“_No_,” he said: (it’s "well-known"); isn\'t it?! Yes...'
    expected = dict.fromkeys(":,!?;()-", 1) | {"'": 2, "_": 2, ".": 3, '"': 4}
    row = features(text)["punctuation"]
    assert (row[list(expected)] * len(text)).to_dict() == pytest.approx(expected)


def test_function_words_match_in_any_case_and_with_either_apostrophe():
    row = features("The dog DON’T know, and we'll see the cat's 1,000.5 I don't")["function_words"]
    counts = {"the": 2, "don't": 2, "and": 1, "we": 1, "ll": 1, "all function words": 7}
    assert nonzero(row) == pytest.approx({word: count / 12 for word, count in counts.items()})


def test_tags_and_entities_agree_with_the_full_pipeline():
    import spacy

    doc = spacy.load(pipeline_folder(DEFAULT_TAGGER))(NEWS)
    tags = Counter(token.tag_ for token in doc)
    row = features(NEWS) * 3
    assert row["tag"].to_dict() == pytest.approx({tag: tags[tag] for tag in row["tag"].index})
    assert nonzero(row["ner"]) == pytest.approx(Counter(entity.label_ for entity in doc.ents))
    assert row["ner", "PERSON"] == pytest.approx(1)
    tagged_marks = ["white space", "opening quote", "closing quote", "$"]
    assert row["punctuation"][tagged_marks].tolist() == pytest.approx([1, 1, 1, 1])


def test_odd_texts_give_a_finite_row_each():
    texts = ["", " \n", "word", "😀😀🎉", "你好。", "!?" * 3_000, "\x00", "word"]
    table = style_features(texts)
    assert table.shape == (len(texts), 301)
    assert np.isfinite(table).all(axis=None)
    assert not table.iloc[0].any()
    assert table.iloc[2].equals(table.iloc[-1])


def test_a_text_beyond_spacys_limit_is_used_whole():
    row = style_features([("He ran." + " " * 10_000) * 101 + "Zoe sang."], workers=1).iloc[0]
    assert row["letters", "z"] == pytest.approx(1 / 512)
    assert row["tag", "VBD"] == pytest.approx(1, abs=0.02)


@given(st.text("ab. ", max_size=60), st.none() | st.lists(st.integers(0, 60)))
def test_pieces_are_short_and_keep_every_character(text, starts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tagging, "_PIECE", 7)
        pieces = [piece for _, piece in tagging.pieces(text, starts)]
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= 7


@settings(max_examples=8)
@given(st.lists(st.text(max_size=40), min_size=8, max_size=8, unique=True))
def test_any_text_gives_finite_features(texts):
    assert np.isfinite(style_features(texts)).all(axis=None)


UNGUARDED = """
import json, os, sys, numpy
from stylelib import style_features
texts = json.load(sys.stdin)
numpy.save("stored.npy", style_features(texts, workers=1))
os.environ["STYLELIB_CACHE"] = "cache"
numpy.save("fresh.npy", style_features(texts, tagger=sys.argv[1], workers=2))
# The first table came from the cache, and the second from the workers.
assert "spacy" not in sys.modules
"""


@pytest.mark.slow
def test_two_workers_agree_with_one_from_a_script_with_no_main_guard(tmp_path):
    book = (nltk_folder("gutenberg") / "carroll-alice.txt").read_text(encoding="latin-1")
    texts = [book[start : start + 5_000] for start in range(0, 45_000, 5_000)]  # Two tasks.
    expected = style_features(texts, workers=1)
    (tmp_path / "script.py").write_text(UNGUARDED)
    command = [sys.executable, "script.py", pipeline_folder(DEFAULT_TAGGER)]
    subprocess.run(command, input=json.dumps(texts), text=True, cwd=tmp_path, check=True)
    for name in ("stored.npy", "fresh.npy"):
        np.testing.assert_array_equal(np.load(tmp_path / name), expected)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("one text", {}, "put it in a list"),
        (["text", None], {}, "Item 1"),
        (["text"], {"workers": 0}, "workers"),
        (["text"], {"tagger": "no such tagger"}, "Cannot find"),
    ],
)
def test_mistakes(texts, options, message):
    with pytest.raises(StylelibError, match=message):
        style_features(texts, **options)


def test_a_pipeline_without_english_tags_is_refused(tmp_path):
    import spacy

    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(StylelibError, match="lacks English Penn Treebank tags"):
        style_features(["text"], tagger=str(tmp_path))


def test_the_neutral_features_are_some_of_the_301_and_read_any_language():
    text = "We sold 2 boats, didn't we? Yes; we did."
    neutral, whole = neutral_features([text]), style_features([text])
    assert neutral.iloc[0].tolist() == whole[neutral.columns].iloc[0].tolist()
    assert neutral.shape[1] == 26 + 10 + 8 + 12 + 3
    chinese = neutral_features(["今天天气很好，我们去公园。"]).iloc[0]
    assert (
        chinese["structural", "word length"] < 3
        and chinese["punctuation", ","] == chinese["punctuation", "."] > 0
    )
