import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import coverage_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stylelib.errors import StylelibError
from stylelib.measures._attribution import assign_folds, attribute


@pytest.mark.parametrize("count", [2, 8])
def test_agrees_with_scikit_learn(count):
    random = np.random.default_rng(0)
    authors = np.repeat(np.arange(count), 12)
    features = (1.2 * np.eye(count)[authors] + random.normal(size=(len(authors), count))) * 1e-3
    result = attribute(features, [f"author {author}" for author in authors])

    folds = PredefinedSplit(assign_folds(authors, np.full(len(authors), -1), 0)[0])
    model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    scores = cross_val_predict(model, features, authors, cv=folds, method="predict_proba")
    assert result["rank"].mean() == pytest.approx(coverage_error(np.eye(count)[authors], scores))
    assert (result["rank"] == 1).tolist() == (scores.argmax(axis=1) == authors).tolist()
    assert 1 < result["rank"].mean() < (count + 1) / 2


def test_features_that_only_mark_the_work_do_not_find_its_author():
    works = np.repeat(np.arange(20), 5)
    authors = pd.Series(works // 2, index=np.arange(100)[::-1])
    features = np.eye(20)[works]
    by_work = attribute(features, authors, works % 2)
    assert (by_work["held_out"] == "work").all()
    assert (by_work["rank"] == 1).mean() < 0.3
    for unusable in (None, [None] * 100, authors):
        by_text = attribute(features, authors, unusable)
        assert (by_text["held_out"] == "text").all()
        assert (by_text["rank"] == 1).mean() > 0.9


def test_an_author_with_few_texts_is_not_swamped():
    authors = np.repeat([0, 1], [200, 20])
    features = np.random.default_rng(0).normal(size=(220, 1)) + authors[:, None]
    hits = attribute(features, authors).eval("rank == 1").groupby(authors).mean()
    # Two normals one deviation apart are told apart 69% of the time.
    assert hits.between(0.5, 0.85).all()


def test_ties_take_the_worst_rank():
    assert (attribute(np.ones((15, 2)), np.repeat(list("abc"), 5))["rank"] == 3).all()


@given(
    st.lists(st.lists(st.integers(-1, 6), min_size=2, max_size=9), min_size=2, max_size=5), st.integers(0, 9)
)
def test_folds_keep_works_whole_and_every_author_in_training(shelves, seed):
    authors = np.repeat(np.arange(len(shelves)), [len(shelf) for shelf in shelves])
    works = np.concatenate(shelves)
    folds, _ = assign_folds(authors, works, seed)
    for author, shelf in enumerate(shelves):
        own = authors == author
        assert len(set(folds[own])) > 1
        if len(set(shelf)) > 1:
            assert all(len(set(folds[own & (works == work)])) == 1 for work in set(shelf) - {-1})


@pytest.mark.parametrize(
    ("authors", "message"),
    [
        (list("aaab"), "Author 'b' has one text"),
        (list("aaaa"), "at least 2"),
        (list("aab"), "rows differ"),
        (["a", "a", None, "b"], "Item 2 of `authors`"),
        ("aabb", "not a list of labels"),
    ],
)
def test_mistakes(authors, message):
    with pytest.raises(StylelibError, match=message):
        attribute(np.eye(4), authors)
