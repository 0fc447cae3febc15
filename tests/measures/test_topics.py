import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, coverage_error
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from stylelib.errors import StylelibError
from stylelib.measures import _topics
from stylelib.measures._topics import lda_topics, predict_topics, without_topic

SUBJECTS = [
    ["ship", "sail", "harbour", "tide"],
    ["flour", "oven", "yeast", "crust"],
    ["goal", "match", "coach"],
]


def test_lda_finds_planted_topics_and_keeps_them(monkeypatch):
    random = np.random.default_rng(0)
    planted = np.arange(30) % 3
    texts = [" the ".join(random.choice(SUBJECTS[topic], 40)) for topic in planted] + ["", "😀"]
    found = lda_topics(texts, topics=3)
    assert found.shape == (32,)
    assert adjusted_rand_score(planted, found[:30]) == 1
    monkeypatch.delattr(_topics, "LatentDirichletAllocation")
    np.testing.assert_array_equal(lda_topics(texts, topics=3), found)


def test_ranks_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    labels = np.arange(80) % 4
    embeddings = np.eye(4)[labels] * 1.5 + random.normal(size=(80, 4)) + [0, 20, 40, 60]
    model = make_pipeline(StandardScaler(with_std=False), SVC())
    folds = KFold(10, shuffle=True, random_state=2)
    scores = cross_val_predict(model, embeddings, labels, cv=folds, method="decision_function")
    ranks = predict_topics(embeddings, labels, seed=2)["rank"]
    assert ranks.mean() == pytest.approx(coverage_error(np.eye(4)[labels], scores))
    assert (ranks == 1).tolist() == (scores.argmax(axis=1) == labels).tolist()


@pytest.mark.parametrize("sizes", [[19, 1], [10, 10, 1], [10, 10, 2, 1]])
def test_a_topic_with_one_author_comes_last(sizes):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    result = predict_topics(np.eye(4)[labels], labels + 5)
    assert result["topic"].tolist() == (labels + 5).tolist()
    assert result["rank"].iloc[-1] == len(sizes)
    assert (result["rank"][:10] == 1).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lda_topics(["ship"] * 3), "3 texts are too few for 10 topics"),
        (lambda: lda_topics(["the"] * 12), "No content word"),
        (lambda: lda_topics(["ship"] * 12, topics=1), "`topics` is 1"),
        (lambda: predict_topics(np.eye(12), [0] * 12), "fewer than 2 topics"),
        (lambda: predict_topics(np.eye(12), [0, 1]), "rows differ"),
        (lambda: predict_topics(np.eye(12), [0, 1] * 6, folds=ShuffleSplit(2)), "exactly once"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(StylelibError, match=message):
        call()


def test_without_topic_leaves_what_varies_within_topics():
    random = np.random.default_rng(0)
    planted, habit = np.arange(30) % 3, np.tile([1, 1, 1, -1, -1, -1], 5)
    texts = [" the ".join(random.choice(SUBJECTS[topic], 40)) for topic in planted]
    features = pd.DataFrame({"mixed": 10 * planted + habit, "topical": planted**2, "constant": 0.1})
    left = without_topic(features, texts, topics=3)
    np.testing.assert_allclose(left["mixed"], habit, atol=0.02)
    np.testing.assert_allclose(left["topical"], 0, atol=0.02)
    assert not left["constant"].any()
