import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits

from stylelib import StylelibError, ranks
from stylelib.encoders import CharacterNgrams
from stylelib.measures import chance_mrr, retrieval, search


def test_ranks_by_hand():
    targets = [[1, 0], [0, 5], [0, 1], [-1, 0]]
    # The second ties with the third for first place; the third is behind one and ties with one.
    assert ranks([[3, 1], [0, 1], [1, 0]], targets).tolist() == [1, 1.5, 2.5]


def by_sorting(queries, targets):
    return np.diag(rankdata(cdist(queries, targets, "cosine"), axis=1)).tolist()


@given(st.integers(0, 10_000), st.integers(1, 30))
def test_ranks_are_scipys_when_targets_repeat(seed, count):
    rng = np.random.default_rng(seed)
    queries, targets = rng.normal(size=(count, 7)), rng.normal(size=(10, 7))[rng.integers(10, size=40)]
    assert ranks(queries, targets).tolist() == by_sorting(queries, targets)


def test_ranks_across_blocks_are_those_of_sorting():
    rng = np.random.default_rng(0)
    targets = rng.normal(size=(2500, 64)).astype(np.float32)
    queries = targets[:1100] + 3 * rng.normal(size=(1100, 64)).astype(np.float32)
    assert ranks(queries, targets).tolist() == by_sorting(queries, targets)


def test_no_queries_have_no_ranks():
    assert ranks(np.empty((0, 2)), np.eye(2)).shape == (0,)


def test_sparse_rows_rank_as_their_dense_forms_do():
    rng = np.random.default_rng(0)
    queries, targets = (rng.random((size, 12)) * (rng.random((size, 12)) < 0.2) for size in (70, 90))
    expected = ranks(queries, targets).tolist()
    assert 45.5 in expected  # A row of zeros ties with every target.
    assert ranks(sparse.csr_matrix(queries), sparse.csr_matrix(targets)).tolist() == expected
    assert ranks(queries, sparse.coo_array(targets)).tolist() == expected


@pytest.mark.parametrize("row", [np.zeros(512), np.random.default_rng(0).normal(size=512)])
def test_a_constant_encoder_scores_near_chance(row):
    found = ranks(np.tile(row, (301, 1)), np.tile(row, (301, 1)))
    assert set(found) == {151}
    assert (1 / found).mean() == pytest.approx(chance_mrr(301), abs=0.02)


def test_a_search_takes_an_encoder_or_a_function():
    queries, targets = [["aaaa"], ["cccc", "cccc"]], [["aaaa"], ["bbbb"], ["cccc"], ["dddd"]]
    for encoder in (CharacterNgrams(targets), lambda texts: [[c in text for c in "abcd"] for text in texts]):
        # The second is behind one target, and ties with two.
        assert search(encoder, queries, targets).to_dict("list") == {"query": [0, 1], "rank": [1, 3]}


def test_mrr_and_recall_by_hand():
    table = pd.DataFrame({"encoder": "a", "rank": [1, 2, 8, 9]})
    assert retrieval(table, ["encoder"], [1, 8]).loc["a"].tolist() == pytest.approx(
        [(1 + 1 / 2 + 1 / 8 + 1 / 9) / 4, 0.25, 0.75]
    )
    assert chance_mrr(3) == pytest.approx(11 / 18)


@pytest.mark.parametrize(
    ("queries", "message"),
    [
        ([[np.nan, 1]], "NaN"),
        ([1, 2], "shape"),
        ([[1, 2, 3]], "do not fit"),
        ([[1, 2]] * 3, "do not fit"),
        ([["a", "b"]], "numbers"),
    ],
)
def test_mistakes(queries, message):
    with pytest.raises(StylelibError, match=message):
        ranks(queries, np.eye(2))


@pytest.mark.parametrize("cores", [1, 3])
def test_near_ties_across_blocks_and_threads(cores):
    rng = np.random.default_rng(0)
    # Many of these cosines are within a millionth of another, and each occurs about 50 times.
    steps = rng.integers(50, size=2500)
    targets = np.c_[np.full(2500, 1024), steps, np.zeros(2500)]
    with threadpool_limits(cores):
        assert ranks(np.tile([1, 0, 0], (2100, 1)), targets).tolist() == rankdata(steps)[:2100].tolist()
