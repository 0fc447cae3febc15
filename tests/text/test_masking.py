import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from stylelib import StylelibError, mask
from stylelib.corpora import split_sentences
from stylelib.text import Schema, Window, labelled_schemas, masked_share, schema_name, token_shares
from stylelib.text.typography import word_spans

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


@pytest.mark.parametrize("schema", ["unmasked", "pertle-grande-pseudowords", "tertle-lite", "random-lite"])
def test_odd_texts_give_a_row_each(schema):
    masked = mask(["", " ", "the", "🙂🙂"], schema)
    assert len(masked) == 4
    assert masked[:2] == ["", " "]
    assert mask([], schema) == []


@pytest.mark.parametrize(("text", "kinds"), [("the cat sat on log mat", 2), ("the cat sat on log cat", 1)])
def test_tertle_masks_what_scikit_learn_scores_highest(text, kinds):
    training = ["the cat sat on the mat", "the dog sat", "the cat ran", "on the log", "the dog ran on"]
    tfidf = TfidfVectorizer().fit(training)
    top = tfidf.get_feature_names_out()[np.argsort(-tfidf.transform([text]).toarray()[0])[:kinds]]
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


# Ten tokens, of which nine are words.
SOLD = "We have  quietly sold the old boat to London."
LONG = Schema("long", lambda tokens: [token for token in tokens if len(token.text) > 5])


@pytest.mark.parametrize("schema", [{"ADJ", "ADV"}, ["ADV", "ADJ", "ADV"], ("ADJ", "ADV"), "ADV+ADJ"])
def test_parts_of_speech_are_a_schema_however_they_are_written(schema):
    assert mask([SOLD], schema, mask_token="_") == ["We have  _ sold the _ boat to London."]
    assert list(labelled_schemas([schema])) == ["ADJ+ADV"]


def test_a_function_gets_each_documents_tokens_in_place():
    seen = []
    mask(["We  agreed.", ""], Schema("none", lambda tokens: seen.append(tokens) or []))
    assert seen == [[("We", "PRON", 0, 2), ("agreed", "VERB", 4, 10), (".", "PUNCT", 10, 11)], []]


def test_a_function_may_yield_its_tokens_in_any_order_and_twice():
    ends = Schema("ends", lambda tokens: (tokens[place] for place in (-2, 0, -2)))
    assert mask([SOLD], ends, mask_token="_") == ["_ have  quietly sold the old boat to _."]


def test_a_function_sees_only_the_window():
    last = Schema("last", lambda tokens: tokens[-1:])
    window = Window("FacebookAI/roberta-base", 6)
    assert mask(["The dog is in the old house."], last, window=window) == ["The dog is <mask>"]


def test_tags_are_stored_but_a_functions_choice_is_not(monkeypatch):
    texts = ["A quiet heron waited."]
    mask(texts, "pertle-lite")
    monkeypatch.delattr("stylelib.text.tagging.load_pipeline")
    assert mask(texts, {"ADJ"}, mask_token="_") == ["A _ heron waited."]
    assert mask(texts, LONG, mask_token="_") == ["A quiet heron _."]
    assert mask(texts, Schema("long", lambda tokens: tokens[:1]), mask_token="_") == ["_ quiet heron waited."]


def test_shares_of_own_schemas():
    shares = token_shares([SOLD], schemas=["unmasked", {"ADJ", "ADV", "DET"}, LONG, "function-grande"])
    assert shares == {
        "unmasked": 0,
        "ADJ+ADV+DET": 3 / 10,
        "long": 2 / 10,
        "function-grande": 4 / 10,
        "proper nouns": 1 / 2,
    }
    assert masked_share([SOLD], LONG) == 2 / 9
    assert token_shares([], schemas=[LONG]) == {"long": 0, "proper nouns": 0}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"ADJ", "ADVERB"}, "Unknown part of speech 'ADVERB': did you mean"),
        ({"adj"}, "did you mean 'ADJ'"),
        ("ADJ+", "Unknown part of speech ''"),
        (set(), "is no schema"),
        (None, "is no schema"),
        (LONG.pick, r'Schema\("label", function\)'),
        (Schema("words", lambda tokens: [token.text for token in tokens]), "'words' returned a str"),
        (Schema("flags", lambda tokens: [True for _ in tokens]), "returned a bool"),
        (Schema("nothing", lambda tokens: None), "returned a NoneType"),
        (Schema("moved", lambda tokens: [tokens[0]._replace(end=5)]), "not one of the document's tokens"),
    ],
)
def test_a_faulty_schema_is_refused(schema, message):
    with pytest.raises(StylelibError, match=message):
        mask([SOLD], schema)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Schema(LONG.pick, "long"), "a label and then a function"),
        (lambda: Schema(" ", LONG.pick), "a label and then a function"),
        (lambda: Schema("pertle-lite", LONG.pick), "is taken"),
        (lambda: Schema("proper nouns", LONG.pick), "is taken"),
        (lambda: labelled_schemas([{"ADJ", "ADV"}, "ADV+ADJ"]), "listed twice"),
        (lambda: labelled_schemas(LONG), "put it in a list"),
        (lambda: token_shares([SOLD], schemas="pertle-lite"), "put it in a list"),
        (lambda: token_shares([SOLD], schemas=["tertle-lite"]), "ask `masked_share`"),
        (lambda: mask([SOLD], LONG, share=0.5), "long masks by part of speech"),
    ],
)
def test_misused_schemas(call, message):
    with pytest.raises(StylelibError, match=message):
        call()


def test_a_very_long_text_is_masked_to_its_end():
    [masked] = mask(["The dog is in the house. " * 1000], "pertle-lite", mask_token="_")
    assert masked == "The _ is in the _. " * 1000


def test_schemas_have_the_papers_names():
    schemas = ["pertle-xtra-lite", "random-grande", "polite words", {"ADV", "ADJ"}, LONG]
    names = ["PertLE Xtra-Lite", "random words, as Grande", "polite words", "ADJ+ADV", "long"]
    assert list(map(schema_name, schemas)) == names


def test_a_sentence_that_the_window_cuts_is_tagged_whole(brown):
    texts = [text for episode in brown.queries[:8] for text in episode if len(text) < 200]
    texts = [text for text in texts if len(split_sentences(text)) == 1]
    seen = []
    record = Schema("tags", lambda tokens: seen.append([token.pos for token in tokens]) or [])
    mask(texts, record)
    mask(texts, record, window=Window("FacebookAI/roberta-base", 6))
    whole, cut = seen[: len(texts)], seen[len(texts) :]
    assert len(texts) > 30 and cut == [tags[: len(few)] for tags, few in zip(whole, cut, strict=True)]
