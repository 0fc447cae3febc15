import random
import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylelib import mask, style_features
from stylelib.encoders.baselines import BurrowsDelta
from stylelib.text import Schema, flatten, masked_share, tagging
from stylelib.text.tagging import DEFAULT_TAGGER
from stylelib.text.typography import plain, words

KEYBOARD = """"I'm sure we don't sell figs," she said -- it's a well-known rule... They've left Ann's café."""
TYPINGS = [
    {"'": "’", '"I': "“I", '" ': "” "},
    {"'": "ʼ", '"I': "„I", '" ': "“ "},
    {"'": "´", '"I': "«I", '" ': "» "},
    {"'": "`", '"I': "``I", '" ': "'' "},
    {" -- ": "—", "l-k": "l‑k", "...": "…"},
    {" -- ": " – ", "...": ". . .", ",": "，"},
    {" -- ": " - ", "we d": "we\u00a0d", "she ": "she  "},
    {"sell": "se\u00adll", "figs": "ﬁgs", "rule": "ru\u200ble", "é": "e\u0301", '"I': '\ufeff"I'},
]


def typed(text, typing):
    for old, new in typing.items():
        text = text.replace(old, new)
    return text


def grande(text):
    return mask([text], "pertle-grande", mask_token="_")[0]


@pytest.mark.parametrize("typing", TYPINGS)
def test_masks_fall_alike_and_the_rest_stays_as_typed(typing):
    expected = """"I'm _ we don't _ _," she _ -- it's a _-_ _... They've _ _'s _."""
    assert grande(typed(KEYBOARD, typing)) == typed(
        expected, typing | {"_-_": "_‑_"} if "l-k" in typing else typing
    )


@pytest.mark.parametrize("typing", TYPINGS)
def test_features_of_words_and_tags_are_alike(typing):
    table = style_features([KEYBOARD, typed(KEYBOARD, typing)])
    for family in ("tag", "ner", "function_words", "letters", "indexes"):
        assert table[family].iloc[0].equals(table[family].iloc[1])
    assert table["structural", "word length"].tolist() == pytest.approx([67 / 17] * 2)


@pytest.mark.parametrize("schema", ["random-lite", "function-lite", "tertle-grande"])
def test_draws_fall_alike(schema):
    texts = [f"{KEYBOARD} {number}" for number in range(10)]
    options = {"share": 0.4, "training": texts} if "tertle" in schema else {}
    curly = mask([typed(text, TYPINGS[0]) for text in texts], schema, **options)
    straight = str.maketrans("’“”", '\'""')
    assert [text.translate(straight) for text in curly] == mask(texts, schema, **options)


def test_features_of_typography_still_see_it():
    marks = style_features(["So -- we left...", "So—we\u00a0left…\n"])["punctuation"]
    assert marks[["-", ".", "white space"]].to_numpy().tolist() == [[2 / 16, 3 / 16, 0], [0, 0, 2]]


@pytest.mark.parametrize(
    "mark",
    [" 😂😂", "🥲", " ❤️", " 👩🏽‍🚀", " 🇵🇹", " 1️⃣", " :D", " xD", " <3", " ^_^", " ★★", "~~", "!?*", " %"],
)
def test_marks_and_emoji_are_never_content(mark):
    assert grande(f"We sold the boat{mark}") == f"We _ the _{mark}"
    row = style_features([f"We sold the boat{mark}"]).iloc[0]
    assert row["tag"].filter(regex="^(NN|JJ|RB)").sum() == row["tag", "VBD"]
    assert not row["ner"].any()


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/figs.html",
        "HTTP://EXAMPLE.ORG/a_(b)?c=1&d=%20#e",
        "www.example.de",
        "example.co.uk",
        "example.ly/3xD-a",
        "ann.o-neil+figs@mail.example.pt",
    ],
)
def test_an_address_is_always_content(address):
    texts = [f"Look: {address}", f"Is it ({address}), or {address}?", f"[it]({address})"]
    expected = ["Look: _", "Is it (_), or _?", "[it](_)"]
    assert mask(texts, "pertle-xtra-lite", mask_token="_") == expected
    assert mask([f"it or or {address}."], "tertle-lite", share=1 / 4, mask_token="_") == ["it or or _."]
    row = style_features([f"It is at {address}."]).iloc[0]
    assert (row["tag", "ADD"], row["ner"].sum()) == (1, 0)


def test_no_word_is_half_masked():
    assert grande("They will wed in June.") == "They will _ in _."
    assert grande("She lost her id.") == "She _ her _."
    assert grande("Im sure theyve gone.") == "Im _ theyve _."
    rules = tagging.load_pipeline(DEFAULT_TAGGER, entities=False).tokenizer.rules
    split = [word for word, parts in rules.items() if parts[1:] and word.isalpha()]
    halved = mask(split, Schema("first", lambda tokens: tokens[:1]), mask_token="")
    assert {rest.lower() for rest in halved} == {"", "na", "ta"}


@given(st.text("ab.-'’…—ﬁ\u0301\u00ad😂 \n@:/", max_size=30))
def test_tokens_lie_in_order_and_cover_every_letter(text):
    [tokens] = tagging.tag([text], DEFAULT_TAGGER)
    edges = [edge for start, end, _ in tokens for edge in (start, end)]
    assert edges == sorted(edges)
    covered = "".join(text[start:end] for start, end, _ in tokens)
    assert list(filter(str.isalpha, covered)) == list(filter(str.isalpha, text))


@pytest.mark.parametrize(
    "text", ["किताबें पसंद", "كَتَبَ الوَلَدُ", "שָׁלוֹם עוֹלָם", "می\u200cخواهم بروم", "Vie\u0323\u0302t com\u00admittee"]
)
def test_a_word_keeps_its_combining_marks(text):
    assert mask([f"{text}, ___ ❤️"], "tertle-lite", share=1, mask_token="#") == ["# #, ___ ❤️"]
    assert words(text) == unicodedata.normalize("NFC", text).replace("\u00ad", "").lower().split()


def test_chinese_is_cut_into_words_and_other_scripts_in_it_are_not():
    assert words("我们喜欢cafe\u0301和किताबें，见http://example.org/a图书馆") == [
        *["我们", "喜欢", "café", "和", "किताबें", "见", "http://example.org/a", "图书馆"]
    ]


def test_shares_and_delta_count_those_words():
    assert (
        masked_share(["We like किताबें and com\u00admit\u00adtees"], Schema("first", lambda t: t[:1])) == 1 / 5
    )
    # Two words, each with the rates 1 and 0. Their consonants are the same.
    episodes = [["किताब don’t"], ["कातिब don't"]]
    assert np.sort(BurrowsDelta().fitted(episodes).encode(episodes)).tolist() == [[-1, 0, 1]] * 2


@pytest.mark.parametrize(
    "measure", [lambda text: mask([text], "pertle-lite"), lambda text: style_features([text])]
)
def test_the_tokenisers_work_is_linear_in_a_run_of_marks(measure, monkeypatch):
    read = []
    for nlp in (tagging.load_pipeline(DEFAULT_TAGGER, entities=entities) for entities in (False, True)):
        search = nlp.tokenizer.suffix_search
        monkeypatch.setattr(
            nlp.tokenizer, "suffix_search", lambda rest, search=search: read.append(len(rest)) or search(rest)
        )
    work = []
    for length in (400, 1600):
        measure("".join(random.Random(length).choices("!?*", k=length)))
        work.append(sum(read) - sum(work))
    assert 0 < work[1] < 6 * work[0]


def test_ordinary_text_reaches_the_tagger_as_it_is():
    text = "Mr. O'Neil (U.S.) paid $3.50, e.g. for a well-worn hat... \"Why?\"\nI don't know.\n\nAt 10:30."
    assert plain(text).text == text


@pytest.mark.parametrize(
    ("typed", "masked"),
    [
        ("@JohnSmith you are wrong", "@_ you are _"),
        ("it was good.it was late", "it was _.it was _"),
        ("It was ~~bad~~ good.", "It was ~~_~~ _."),
    ],
)
def test_marks_stuck_to_a_word_do_not_hide_it_from_the_tagger(typed, masked):
    assert mask([typed], "pertle-grande", mask_token="_") == [masked]


def test_an_emoji_is_one_mark_however_many_characters_make_it():
    table = style_features([f"I like it {emoji}" for emoji in ("😂", "❤️", "👍🏽", "👨‍👩‍👧")])
    assert list(table["structural", "sentence length"]) == [4] * 4


@pytest.mark.parametrize(
    ("edit", "text", "expected"),
    [
        ("case", "I'm SO Élan!", "i'm so élan!"),
        ("punctuation", '"Well...yes," he said - twice (ok?).', "Well yes he said twice ok"),
        ("punctuation", "It’s a well-worn 3.5 at 10:30, 🙂", "It's a well-worn 3.5 at 10:30 🙂"),
        ("punctuation", "你好，世界。", "你好 世界"),
        (
            "contractions",
            "I'm sure it’s Ann's; we DON'T, can't, won't",
            "I am sure it is Ann's; we DO NOT, cannot, will not",
        ),
        (
            "contractions",
            "She's been, he'd better, I'd go. Let's! It ain't",
            "She has been, he had better, I would go. Let us! It ain't",
        ),
        ("spacing and emoji", " Yes  ,\nfine 👍🏽 :) 👩‍🚀 12 #1 <3", "Yes, fine 12 #1"),
        ("all typography", "WOW!!  I'm done :D 🎉", "wow i am done"),
        ("all typography", "?!", ""),
    ],
)
def test_an_edit(edit, text, expected):
    assert flatten([text], edit) == [expected]


@given(
    st.text('abcXYZé .,!?"()\n🙂', max_size=60),
    st.sampled_from(["case", "punctuation", "spacing and emoji", "all typography"]),
)
def test_the_words_stay(text, edit):
    assert re.findall(r"\w+", flatten([text], edit)[0].lower()) == re.findall(r"\w+", text.lower())
