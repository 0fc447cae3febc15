"""`verify`, its calibration and its measures."""

from math import log2, log10

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from writers import corpus, essay, excerpts

from stylelib import StylelibError, verify
from stylelib.attribution import likelihood_ratios
from stylelib.cli import main
from stylelib.measures import verification_scores

NAMES = ["Ash", "Elm", "Oak", "Yew", "Fir", "Box"]
KNOWN = corpus(dict.fromkeys(NAMES, 10))


def test_the_measures_are_worked_out_by_hand():
    ratios, same = [1, 0, -1, -2, 0], [True, True, True, False, False]
    cost = (log2(1.1) + 1 + log2(11)) / 6 + (log2(1.01) + 1) / 4
    # Two answers are right, and two of the five pairs have none.
    assert verification_scores(ratios, same).tolist() == pytest.approx([4.5 / 6, (2 + 2 * 2 / 5) / 5, cost])
    assert verification_scores(ratios, same, undecided=1)["c@1"] == pytest.approx((1 + 4 / 5) / 5)
    assert verification_scores([0, 0], [True, False]).tolist() == [0.5, 0, 1]
    rng = np.random.default_rng(0)
    ratios, same = rng.integers(-3, 4, 200), rng.random(200) < 0.3
    assert verification_scores(ratios, same)["AUC"] == pytest.approx(roc_auc_score(same, ratios))


def test_the_ratios_are_those_of_two_normal_curves_within_the_bound():
    same = np.arange(50_000) < 10_000
    known = np.random.default_rng(0).normal(2 * same)
    scores = np.array([-1.0, 1, 2.5, 40])
    true = (2 * scores - 2) * log10(np.e)
    assert likelihood_ratios(scores, known, same, 9999) == pytest.approx([*true[:3], 4], abs=0.05)
    assert not likelihood_ratios(scores, -known, same, 9999).any()


def test_the_stated_cost_is_that_on_new_texts_of_each_length():
    writers = ["Ash"] * 50 + NAMES[1:] * 20
    costs = []
    for length in (40, 250):
        texts = [essay(name, f"new {n}", length) for n, name in enumerate(writers)]
        found = verify(texts, KNOWN, author="Ash")
        costs.append(verification_scores(found["LLR"], pd.Series(writers) == "Ash")["Cllr"])
        assert found["Cllr"].mean() == pytest.approx(costs[-1], abs=0.15)
        assert (found["LLR"].abs() <= np.log10(found["works"] + 1) + 1e-9).all()
    assert costs[1] < costs[0] / 2 < 0.5


@pytest.mark.parametrize(
    ("known", "author", "message"),
    [
        (corpus(dict.fromkeys(NAMES, 2)), "Ash", "It takes 20 works"),
        (corpus({"Ash": 30, "Elm": 3}), "Ash", "gives 33 and 3"),
        (excerpts(NAMES), "Ash", "same names"),
        (KNOWN, "Asp", "no author 'Asp'"),
    ],
)
def test_too_little_to_calibrate_on_is_refused(known, author, message):
    with pytest.raises(StylelibError, match=message):
        verify([essay("Ash", "a", 200)], known, author=author)


def test_the_command_leads_with_each_answer(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    KNOWN.to_csv("known.csv", index=False)
    pd.DataFrame({"text": [essay("Oak", "a"), " ", essay("Elm", "a")], "id": 1}).to_csv(
        "asked.csv", index=False
    )
    assert main(["verify", "asked.csv", "--corpus", "known.csv", "--author", "Oak", "--out", "out.csv"]) == 0
    first, blank, last = capsys.readouterr().out.splitlines()[:3]
    assert "support that Oak wrote" in first and "blank" in blank and "support that another" in last
    assert np.sign(pd.read_csv("out.csv")["LLR"].dropna()).tolist() == [1, -1]


def test_a_text_longer_than_most_works_is_scored_in_pieces_and_more_works_never_refuse():
    texts = [essay("Ash", "a", 1300), essay("Elm", "a", 1300), essay("Ash", "b", 100)]
    for size in (10, 22, 40):
        known = corpus(dict.fromkeys(NAMES[:3], size))
        found = verify(texts, known, author="Ash")
        assert np.sign(found["LLR"][:2]).tolist() == [1, -1] and (found["works"] >= 20).all()
        assert found["LLR"][2] == pytest.approx(verify(texts[2:], known, author="Ash")["LLR"].item())


def test_junk_is_no_evidence():
    found = verify(["a", essay("Ash", "a"), "the the the " * 300], KNOWN, author="Ash")
    assert (
        found["LLR"].isna().tolist() == found["answer"].str.contains("different words").tolist() == [1, 0, 1]
    )
