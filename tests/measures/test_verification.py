import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_curve

from stylelib import probe, ranks
from stylelib.measures import distance_ranks, probe_errors, stel, verification
from stylelib.measures._discrimination import delong_error


def noisy(size, seed=0):
    rng = np.random.default_rng(seed)
    targets = rng.normal(size=(size, 8))
    return targets + rng.normal(size=targets.shape), targets


def test_ranks_from_distances():
    assert distance_ranks(np.array([[1, 2, 0], [3, 3, 3], [0, 1, 1.0]])).tolist() == [2, 2, 2.5]
    np.testing.assert_array_equal(distance_ranks(cdist(*noisy(50), "cosine")), ranks(*noisy(50)))


@pytest.mark.parametrize("labels", [None, np.repeat(list("cab"), 20)])
def test_the_eer_is_where_scikit_learns_curve_crosses(labels):
    distances = cdist(*noisy(60), "cosine")
    same = np.eye(60, dtype=bool) if labels is None else labels[:, None] == labels
    false, true, _ = roc_curve(same.ravel(), -distances.ravel())
    assert verification(distances, labels).eer["value"][0] == pytest.approx(
        np.interp(1, false + true, false), abs=1e-6
    )


def test_the_eers_bootstrap_spreads_as_new_authors_would():
    runs = [verification(cdist(*noisy(40, seed), "cosine")).eer["value"] for seed in range(40)]
    assert np.mean([run[1:].std() for run in runs]) == pytest.approx(
        np.std([run[0] for run in runs]), rel=0.3
    )


def test_independent_pairs_share_no_episode():
    pairs = verification(np.arange(81.0).reshape(9, 9)).pairs
    rows, columns = np.divmod(-pairs["score"], 9)
    assert sorted(rows) == sorted(columns) == list(range(9))
    assert pairs["same"].tolist() == (rows == columns).tolist() == [True] * 4 + [False] * 5


def test_delongs_paired_error_is_that_of_the_definition():
    rng = np.random.default_rng(0)
    same = np.arange(50) < 22
    first = (rng.normal(size=50) + same).round(1)
    second = (first + rng.normal(size=50)).round(1)
    wins = [(np.sign(scores[same, None] - scores[~same]) + 1) / 2 for scores in (first, second)]
    covariance = sum(np.cov([win.mean(axis) for win in wins]) / size for axis, size in ((1, 22), (0, 28)))
    assert delong_error(first, second, same) ** 2 == pytest.approx(np.array([1, -1]) @ covariance @ [1, -1])


def test_stel():
    # A text is "style,content", and the distance is that between two such points.
    columns = ["anchor_1", "anchor_2", "alternative_1", "alternative_2", "correct"]
    tasks = pd.DataFrame(
        [
            ("0,0", "1,0", "0,5", "1,5", 1),  # Style shows, but content outweighs it.
            ("0,0", "9,0", "9,5", "0,5", 2),  # Style outweighs content.
            ("0,0", "0,0", "0,5", "0,5", 1),  # Style does not show.
            ("0,0", "1,0", "0,5", "1,5", 2),  # Style misleads.
        ],
        columns=columns,
    )
    scores = stel(
        tasks, lambda *sides: cdist(*([list(map(int, text.split(","))) for [text] in side] for side in sides))
    )
    assert scores.to_dict("list") == {"STEL": [1, 1, 0.5, 0], "STEL-or-Content": [0, 1, 0, 0]}


def test_each_authors_errors_average_to_the_probes():
    vectors, values = noisy(30)
    features = pd.DataFrame(values).assign(constant=1.0)
    errors = probe_errors(vectors, features, folds=5)
    np.testing.assert_allclose(errors.mean(), probe(vectors, features, folds=5)["mse"])
    outlier = features.copy()
    outlier.iloc[7, 0] = 100
    assert probe_errors(vectors, outlier, folds=5)[0].idxmax() == 7
