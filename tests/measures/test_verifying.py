import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse, special, stats
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score, roc_curve

from stylelib import StylelibError, ranks
from stylelib.measures import discrimination
from stylelib.measures.ranking import distance_ranks
from stylelib.measures.verifying import (
    _groups,
    _independent_pairs,
    _pairs,
    delong,
    delong_error,
    equal_error_rates,
    stel,
    verification,
)


@pytest.mark.parametrize(
    ("scores", "expected"), [([4, 3, 2, 1], 0), ([4, 2, 3, 1], 0.5), ([1, 2, 3, 4], 1), ([1, 1, 1, 1], 0.5)]
)
def test_eer_by_hand(scores, expected):
    assert equal_error_rates(np.array(scores), np.array([True, True, False, False]), np.ones((1, 4))) == [
        expected
    ]


def test_weighted_eer_is_where_scikit_learns_curve_crosses():
    rng = np.random.default_rng(0)
    same = rng.random(300) < 0.3
    scores, weights = (rng.normal(size=300) + same).round(1), rng.integers(0, 4, (3, 300))
    for row, ours in zip(weights, equal_error_rates(scores, same, weights), strict=True):
        curve = roc_curve(same, scores, sample_weight=row)[:2]
        assert ours == pytest.approx(
            optimize.brentq(lambda x, curve=curve: 1 - x - np.interp(x, *curve), 0, 1)
        )


def test_delong_against_its_definition():
    rng = np.random.default_rng(0)
    matching, other = rng.normal(1, size=30).round(1), rng.normal(size=45).round(1)
    wins = (matching[:, None] > other) + 0.5 * (matching[:, None] == other)
    auc = roc_auc_score([1] * 30 + [0] * 45, np.r_[matching, other])
    half = (
        1.959964 * np.sqrt(wins.mean(1).var(ddof=1) / 30 + wins.mean(0).var(ddof=1) / 45) / (auc * (1 - auc))
    )
    assert delong(matching, other)[0] == pytest.approx(
        (auc, *special.expit(special.logit(auc) + np.r_[-half, half]))
    )
    assert "too few" in delong(matching[:5], other)[1]
    assert "no variance" in delong(matching + 100, other)[1]


def test_no_pair_shares_a_document_and_delongs_pairs_share_none_with_each_other():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200)
    groups = _groups(labels, 4, rng)
    kinds = labels[groups[:, 0]]
    assert (labels[groups] == kinds[:, None]).all()
    assert all(len(set(pair.ravel())) == 8 for pair in groups[_pairs(kinds, rng)])
    used = groups[_independent_pairs(kinds, rng)]
    assert len(np.unique(used)) == used.size > 180


def test_gaussian_labels_give_the_error_rate_of_theory():
    # Two orthogonal unit means under noise σ: a dot product is 1 or 0, with variance 2σ²/k + dσ⁴/k².
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1], 2000)
    noise = 0.4 * rng.normal(size=(4000, 50))
    result = discrimination({"signal": np.eye(50)[labels] + noise, "noise": noise}, labels, [1, 4])
    observed = result.eer.query("replicate == 0").set_index(["encoder", "size"])["eer"]
    for size in (1, 4):
        spread = np.sqrt(2 * 0.16 / size + 50 * 0.16**2 / size**2)
        assert observed["signal", size] == pytest.approx(stats.norm.cdf(-0.5 / spread), abs=0.02)
        assert observed["noise", size] == pytest.approx(0.5, abs=0.02)
        auc = result.auc.set_index(["encoder", "size"]).loc["signal", size]
        assert auc["low"] < stats.norm.cdf(1 / spread / np.sqrt(2)) < auc["high"]


@pytest.mark.slow
def test_the_band_is_as_wide_as_the_variation_between_corpora():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], 30)
    runs = [
        discrimination({"e": np.eye(3)[labels] + 0.6 * rng.normal(size=(90, 3))}, labels, [1]).eer["eer"]
        for _ in range(40)
    ]
    assert np.mean([run[1:].std() for run in runs]) == pytest.approx(
        np.std([run[0] for run in runs]), rel=0.3
    )


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csr_array, sparse.coo_matrix])
def test_sparse_rows_score_as_their_dense_forms_do(kind):
    # Whole numbers and groups of 1 and 2, so that both break no tie by rounding.
    labels = np.arange(60) % 3
    vectors = np.random.default_rng(0).poisson(0.3 + np.eye(12)[labels]).astype(float)
    results = (discrimination({"e": rows}, labels, [1, 2]) for rows in (vectors, kind(vectors)))
    for dense, found in zip(*results, strict=True):
        pd.testing.assert_frame_equal(found, dense)


def test_groups_too_large_for_the_labels():
    with pytest.raises(StylelibError, match="Groups of 3 need two labels with 6"):
        discrimination({"e": np.eye(10)}, [0] * 5 + [1] * 5, [3])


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


def test_an_author_may_have_several_queries_and_is_redrawn_with_them_all():
    distances, owners = cdist(*noisy(30), "cosine"), np.tile(np.arange(30), 3)
    assert distance_ranks(distances[owners], owners).tolist() == 3 * distance_ranks(distances).tolist()
    # Copies of a query add no evidence.
    once, thrice = verification(distances), verification(distances[owners], owners=owners)
    assert thrice.eer["value"][0] == pytest.approx(once.eer["value"][0], abs=1e-6)
    assert thrice.eer["value"].std() == pytest.approx(once.eer["value"].std(), rel=0.2)
