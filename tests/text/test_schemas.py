"""A reader's own schemas: sets of parts of speech, and functions that pick tokens."""

import pytest

from stylelib import StylelibError, mask
from stylelib.text import Schema, Window, _tagging, labelled_schemas, masked_share, schema_name, token_shares

# Ten tokens, of which nine are words.
SENTENCE = "We have  quietly sold the old boat to London."
LONG = Schema("long", lambda tokens: [token for token in tokens if len(token.text) > 5])


@pytest.mark.parametrize("schema", [{"ADJ", "ADV"}, ["ADV", "ADJ", "ADV"], ("ADJ", "ADV"), "ADV+ADJ"])
def test_parts_of_speech_are_a_schema_however_they_are_written(schema):
    assert mask([SENTENCE], schema, mask_token="_") == ["We have  _ sold the _ boat to London."]
    assert list(labelled_schemas([schema])) == ["ADJ+ADV"]


def test_one_part_of_speech_is_a_schema():
    assert mask([SENTENCE, ""], "PUNCT", mask_token="_") == [f"{SENTENCE[:-1]}_", ""]


def test_a_function_gets_each_documents_tokens_in_place():
    seen = []
    mask(["We  agreed.", ""], Schema("none", lambda tokens: seen.append(tokens) or []))
    assert seen == [[("We", "PRON", 0, 2), ("agreed", "VERB", 4, 10), (".", "PUNCT", 10, 11)], []]


def test_a_function_may_yield_its_tokens_in_any_order_and_twice():
    ends = Schema("ends", lambda tokens: (tokens[place] for place in (-2, 0, -2)))
    assert mask([SENTENCE], ends, mask_token="_") == ["_ have  quietly sold the old boat to _."]


def test_a_function_sees_only_the_window():
    last = Schema("last", lambda tokens: tokens[-1:])
    window = Window("FacebookAI/roberta-base", 6)
    assert mask(["The dog is in the old house."], last, window=window) == ["The dog is <mask>"]


def test_tags_are_stored_but_a_functions_choice_is_not(monkeypatch):
    texts = ["A quiet heron waited."]
    mask(texts, "pertle-lite")
    monkeypatch.delattr(_tagging, "_tag")
    assert mask(texts, {"ADJ"}, mask_token="_") == ["A _ heron waited."]
    assert mask(texts, LONG, mask_token="_") == ["A quiet heron _."]
    assert mask(texts, Schema("long", lambda tokens: tokens[:1]), mask_token="_") == ["_ quiet heron waited."]


def test_shares_by_hand():
    shares = token_shares([SENTENCE], schemas=["unmasked", {"ADJ", "ADV", "DET"}, LONG, "function-grande"])
    assert shares == {
        "unmasked": 0,
        "ADJ+ADV+DET": 3 / 10,
        "long": 2 / 10,
        "function-grande": 4 / 10,
        "proper nouns": 1 / 2,
    }
    assert masked_share([SENTENCE], LONG) == 2 / 9
    assert token_shares([], schemas=[LONG]) == {"long": 0, "proper nouns": 0}


def test_labels_keep_their_order():
    assert list(labelled_schemas([LONG, "pertle-lite", {"VERB", "AUX"}]).items()) == [
        ("long", LONG),
        ("pertle-lite", "pertle-lite"),
        ("AUX+VERB", "AUX+VERB"),
    ]


@pytest.mark.parametrize(
    ("schema", "name"),
    [
        ("pertle-xtra-lite", "PertLE Xtra-Lite"),
        ("pertle-grande-pseudowords", "PertLE Grande with pseudowords"),
        ("tertle-lite", "TertLE Lite"),
        ("random-grande", "random words, as Grande"),
        ("function-lite", "function words, as Lite"),
        ("polite words", "polite words"),
        ({"ADV", "ADJ"}, "ADJ+ADV"),
        (LONG, "long"),
        (8, 8),
    ],
)
def test_names_on_the_page(schema, name):
    assert schema_name(schema) == name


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
        mask([SENTENCE], schema)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Schema(LONG.pick, "long"), "a label and then a function"),
        (lambda: Schema(" ", LONG.pick), "a label and then a function"),
        (lambda: Schema("pertle-lite", LONG.pick), "is taken"),
        (lambda: Schema("proper nouns", LONG.pick), "is taken"),
        (lambda: labelled_schemas([{"ADJ", "ADV"}, "ADV+ADJ"]), "listed twice"),
        (lambda: labelled_schemas(LONG), "put it in a list"),
        (lambda: token_shares([SENTENCE], schemas="pertle-lite"), "put it in a list"),
        (lambda: token_shares([SENTENCE], schemas=["tertle-lite"]), "ask `masked_share`"),
        (lambda: mask([SENTENCE], LONG, share=0.5), "long masks by part of speech"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(StylelibError, match=message):
        call()
