"""The eight versions of a text, written out separately, and Shapley values with known answers."""

import numpy as np
import pandas as pd
import pytest

from stylelib.text import shapley, shares, versions
from stylelib.text.ingredients import VERSIONS, cut_up, joined, without_typography

TEXT = "We DON’T sell the Figs...  in Lisbon :D"


def made(text, *arguments):
    return {label: one for label, [[one]] in versions([[text]], *arguments).items()}


def test_the_eight_versions():
    assert made(TEXT, "_") == {
        "all three": TEXT,
        "typography and function words": "We DON’T _ the _...  in _ :D",
        "typography and content words": "_ _’_ sell _ Figs...  _ Lisbon :D",
        "function words and content words": "we do not sell the figs in lisbon",
        "typography": "_ _’_ _ _ _...  _ _ :D",
        "function words": "we do not _ the _ in _",
        "content words": "_ _ _ sell _ figs _ lisbon",
        "none": "_ _ _ _ _ _ _ _",
    }


def test_a_stand_in_of_letters_keeps_the_capitals_and_an_empty_one_deletes():
    assert made(TEXT, "thing")["typography"] == "Thing THING’Thing thing thing Thing...  thing Thing :D"
    deleted = made(TEXT, "")
    assert (deleted["content words"], deleted["none"]) == ("sell figs lisbon", "")
    assert deleted["typography and function words"] == "We DON’T the...  in :D"


@pytest.mark.parametrize(
    "typed", ["I can't, I'm OUT!!", "i cant im out", "I cannot . I’m\nout 🙂", "I can not; I am out"]
)
def test_no_habit_of_typing_survives_without_typography(typed):
    assert without_typography([typed]) == ["i can not i am out"]


def test_chinese_gains_no_spaces_and_episodes_keep_their_shape():
    assert without_typography(["天气很好，我们去。"]) == ["天气很好我们去"]
    found = versions([["Figs.", ""], ["Ripe figs!"]])["typography"]
    assert found == [["<mask>.", ""], ["<mask> <mask>!"]]


def test_the_random_control_masks_as_many_words_but_others():
    text = "The old sailor has sold his green boat to a baker from the north, and she will paint it."
    real, random = (made(text, "_", one)["function words"] for one in ("pertle-grande", "random-grande"))
    assert real != random and real.count("_") == random.count("_") == 8


def test_shapley_gives_each_its_own_and_splits_what_needs_two():
    def score(kept):
        return 5 + 2 * ("typography" in kept) + 6 * ({"function words", "content words"} <= kept)

    parts = shapley({label: score(kept) for label, kept in VERSIONS.items()})
    assert parts == pytest.approx({"typography": 2, "function words": 3, "content words": 3})


def test_shares_add_up_in_every_draw_unless_there_is_no_score_to_share():
    rng = np.random.default_rng(0)
    columns = {
        (encoder, label): gain * len(kept) + rng.normal(0, 0.01, 200)
        for encoder, gain in {"good": 1, "useless": 0}.items()
        for label, kept in VERSIONS.items()
    }
    found = shares(pd.DataFrame(columns).rename_axis(columns=["encoder", "version"]))
    good = found.xs("good", axis=1, level="encoder")
    assert good.sum(axis=1).tolist() == pytest.approx([1] * 200)
    assert good.iloc[0].tolist() == pytest.approx([1 / 3] * 3, abs=0.02)
    assert found.xs("useless", axis=1, level="encoder").isna().all(axis=None)


@pytest.mark.parametrize(
    ("text", "gone", "left"),
    [
        ("a good, well-made (old) boat.", "good", "a, well-made (old) boat."),
        ("a good, well-made (old) boat.", ",-()", "a good well made old boat."),
        ("a good, well-made (old) boat.", "a boat", "good, well-made (old)."),
        ("one\n\ntwo  three", "\n\n  ", "one two three"),
        ("天气很好，我们去。", "，", "天气很好我们去。"),
    ],
)
def test_a_removal_joins_no_words_and_leaves_no_gap(text, gone, left):
    parts = [None if piece != " " and piece in gone else piece for piece, _ in cut_up(text)]
    assert joined(parts) == left
