import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylelib import StylelibError
from stylelib.text import flatten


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


def test_an_unknown_edit():
    with pytest.raises(StylelibError, match="did you mean 'punctuation'"):
        flatten(["a"], "punct")
