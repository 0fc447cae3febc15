import numpy as np
import pandas as pd
import pytest

from stylelib.card import Card
from stylelib.card._sections.axes import axes_findings
from stylelib.card._sections.features import radar_findings
from stylelib.card._sections.wording import edit_findings


def draws(scores):
    """Draws about each score, by condition and encoder."""
    rng = np.random.default_rng(0)
    columns = {key: [score, *rng.normal(score, 0.01, 400)] for key, score in scores.items()}
    return pd.DataFrame(columns).rename_axis(columns=["condition", "encoder"])


def test_an_encoder_leans_only_where_its_interval_says_so():
    scores = {"even": (0.5, 0.25, 0.25), "deaf": (0, 0, 0), "wordy": (0.5, 0.1, 0.4)}
    axes = ["plain", "style", "content"]
    above = draws({(axis, name): own[axes.index(axis)] for name, own in scores.items() for axis in axes})
    shares = (above / 0.5).drop(columns="deaf", level="encoder")
    found = axes_findings(above, shares, pd.Series(dict.fromkeys(scores, "encoder") | {"v.csv": "file"}))
    assert list(found) == ["even has no clear leaning.", "deaf.", "wordy leans to content.", ""]
    assert "not clearly above chance" in found["deaf."]
    assert "masked it keeps 0.10, or 20%" in found["wordy leans to content."]
    assert "lacks v.csv" in found[""]


def test_only_a_clear_loss_names_a_habit():
    scores = {"fussy": (0.5, 0.3, 0.5, 0.2), "easy": (0.5, 0.5, 0.5, 0.4), "deaf": (0, 0, 0, 0)}
    edits = ["plain", "case", "punctuation", "all typography"]
    above = draws({(edit, name): own[edits.index(edit)] for name, own in scores.items() for edit in edits})
    found = edit_findings(above, pd.Series(dict.fromkeys(scores, "encoder")))
    assert list(found) == ["fussy.", "easy."]
    assert "typography costs 60%" in found["fussy."] and found["fussy."].endswith(
        "clearly relies on case (40%)."
    )
    assert found["easy."].endswith("No one habit clearly matters to it.")


def test_encoders_are_not_ranked_if_none_beats_guessing_the_features():
    def found(error):
        card = Card({"good": "encoder", "floor": "baseline"})
        errors = pd.DataFrame({"good": [error] * 10, "floor": 2.0}).reset_index(names="item")
        errors = errors.melt("item", var_name="encoder").assign(condition="all families")
        card.t_tests("features", "MSE", errors)
        return radar_findings(card)

    assert found(0.9) == {"Over all families,": "good beats the baselines."}
    assert "their order means nothing" in found(1.1)[""]


@pytest.mark.parametrize(
    ("means", "winner", "best_of_ours"),
    [
        ([9, 5, 1, 0], "a", "a"),
        ([9, 9, 1, 0], None, None),
        ([5, 1, 9, 0], "c", "a"),
        ([1, 1, 9, 9], None, None),
    ],
)
def test_a_winner_beats_every_other_column(means, winner, best_of_ours):
    card = Card({"a": "encoder", "b": "encoder", "c": "baseline", "d": "baseline"})
    values = pd.DataFrame(np.random.default_rng(0).normal(means, 1, (30, 4)), columns=list("abcd"))
    table = values.reset_index(names="item").melt("item", var_name="encoder").assign(condition="all")
    card.t_tests("test", "MRR", table)
    card.t_tests("test", "MSE", table.assign(value=-table["value"]))
    for key in [("test", "MRR", "all"), ("test", "MSE", "all")]:
        assert (card.winner(key, list("abcd")), card.winner(key, list("ab"))) == (winner, best_of_ours)
    assert not set(card.tables()["comparisons"]["encoder"]) & {"c", "d"}


def test_beating_random_does_not_depend_on_what_else_is_audited():
    names = [*"abcde", "Random"]
    card = Card(dict.fromkeys(names, "encoder") | {"Random": "baseline"})
    values = pd.DataFrame(0.0, index=range(30), columns=names).assign(a=[1.45, -0.55] * 15)  # t = 2.4
    card.t_tests(
        "test", "MRR", values.reset_index(names="item").melt("item", var_name="encoder").assign(condition="")
    )
    assert set(card.tables()["comparisons"]["verdict"]) == {"cannot be told apart"}
    assert [card.beats_random(("test", "MRR", ""), name) for name in "ab"] == [True, False]
