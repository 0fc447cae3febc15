import numpy as np
import pandas as pd

from stylelib.card import Card, axes_findings, edit_findings, radar_findings, sample_findings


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
    assert list(found) == ["even leans clearly neither way.", "deaf.", "wordy leans to content.", ""]
    assert "not clearly above chance" in found["deaf."]
    assert "masked it keeps 0.10, or 20%" in found["wordy leans to content."]
    assert "lacks v.csv" in found[""]


def test_only_a_clear_loss_names_a_habit():
    scores = {"fussy": (0.5, 0.3, 0.5, 0.2), "easy": (0.5, 0.5, 0.5, 0.4), "deaf": (0, 0, 0, 0)}
    edits = ["plain", "case", "punctuation", "all typography"]
    above = draws({(edit, name): own[edits.index(edit)] for name, own in scores.items() for edit in edits})
    found = edit_findings(above, pd.Series(dict.fromkeys(scores, "encoder")), ["case", "punctuation"])
    assert list(found) == ["fussy.", "easy."]
    assert "costs it 60%" in found["fussy."] and found["fussy."].endswith("clearly relies on case.")
    assert found["easy."].endswith("No one edit clearly hurts it.")


def test_encoders_are_not_ranked_if_none_beats_guessing_the_features():
    def found(error):
        card = Card({"good": "encoder", "floor": "baseline"})
        errors = pd.DataFrame({"good": [error] * 10, "floor": 2.0}).reset_index(names="item")
        errors = errors.melt("item", var_name="encoder").assign(condition="all families")
        return radar_findings(card.t_tests("features", "MSE", errors), card)

    assert found(0.9) == {"Over all families,": "good beats the baselines."}
    assert "their order means nothing" in found(1.1)[""]


def test_cautions_come_only_with_their_cause():
    size = {"authors": 0, "corpus": "posts.csv", "tokenizer": "roberta"}
    assert sample_findings(size, pd.Series({"model": "encoder"}), 0) == {}
    found = sample_findings(size | {"corpus": "brown"}, pd.Series({"v.csv": "file"}), 1200)
    assert list(found) == ["UAR", "A caution.", "v.csv is a file of vectors."]
    assert "1,200 other authors" in found["UAR"]
