import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, coverage_error
from sklearn.model_selection import KFold, LeaveOneOut, PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from stylelib import StylelibError
from stylelib.measures import lda_topics, predict_topics, probe, probe_errors, probing, without_topic
from stylelib.measures.probing import assign_folds, attribute

N = 120
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(N, 24))
FEATURES = pd.DataFrame(
    {
        ("signal", "linear"): 50 + 10 * X[:, 0],
        ("signal", "curved"): np.sin(2 * X[:, 1]) + X[:, 0],
        ("noise", "normal"): RANDOM.normal(size=N),
        ("noise", "heavy tails"): RANDOM.standard_cauchy(size=N),
        ("noise", "one author"): np.eye(N)[3],
        ("noise", "two values"): np.arange(N) % 2,
        ("noise", "tiny"): 1e-9 * RANDOM.poisson(0.1, size=N),
    }
)
EMBEDDINGS = {
    "plain": X,
    "wide": np.hstack([X, RANDOM.normal(size=(N, 300))]).astype(np.float32),
    "two dimensions": X[:, :2],
    "off centre": 0.05 * X + RANDOM.normal(size=24),
    "huge": 1e30 * X,
    "duplicates": X[np.arange(N) % 9],
    "one outlier": np.vstack([X[1:], 1e3 * X[:1]]),
    "equal rows": np.tile(X[0], (N, 1)),
    "zeros": np.zeros((N, 4)),
}


def oracle(embeddings, features, splitter):
    targets = (features - features.mean()) / features.std(ddof=0)
    model = make_pipeline(StandardScaler(with_std=False), SVR())
    return [
        -cross_val_score(model, embeddings, target, cv=splitter, scoring="neg_mean_squared_error").mean()
        for _, target in targets.items()
    ]


@pytest.mark.parametrize("kind", EMBEDDINGS)
def test_agrees_with_scikit_learn(kind, caplog):
    result = probe(EMBEDDINGS[kind], FEATURES, folds=5, seed=3)
    expected = oracle(EMBEDDINGS[kind], FEATURES, KFold(5, shuffle=True, random_state=3))
    np.testing.assert_allclose(result["mse"], expected, atol=0.002)
    assert "did not converge" not in caplog.text


def test_shifting_rotating_or_rescaling_the_embeddings_changes_no_error():
    rotation = np.linalg.qr(X[:24])[0]
    for moved in (X + 40 * X[0], X @ rotation, 1e-3 * X):
        np.testing.assert_allclose(probe(moved, FEATURES)["mse"], probe(X, FEATURES)["mse"], atol=0.001)


@pytest.mark.parametrize(("authors", "splitter"), [(N, KFold(7)), (2, LeaveOneOut())])
def test_takes_a_splitter(authors, splitter):
    features = FEATURES.iloc[:authors, :3]
    result = probe(X[:authors], features, folds=splitter)
    np.testing.assert_allclose(result["mse"], oracle(X[:authors], features, splitter), atol=0.002)


def test_scikit_learn_takes_over_when_admm_does_not_converge(monkeypatch, caplog):
    monkeypatch.setattr(probing, "_MOST_ITERATIONS", 10)
    result = probe(X[:, :2], FEATURES, folds=KFold(3))
    np.testing.assert_allclose(result["mse"], oracle(X[:, :2], FEATURES, KFold(3)), atol=0.002)
    assert "did not converge" in caplog.text


def test_a_row_per_feature_in_order_and_nan_for_a_constant():
    features = FEATURES.copy()
    features.insert(1, ("flat", "zero"), 0.0)
    features.insert(2, ("flat", "rounding"), np.where(np.arange(N) % 2, 0.3, 0.1 + 0.2))
    result = probe(X, features)
    assert list(result.columns) == ["family", "name", "mse"]
    assert list(zip(result["family"], result["name"], strict=True)) == list(features.columns)
    assert result["mse"].isna().tolist() == (result["family"] == "flat").tolist()
    assert result["mse"][0] < 0.3
    assert probe(X, features["flat"])["mse"].isna().all()


def test_plain_columns_make_one_family():
    assert probe(X, FEATURES["signal"]).iloc[1, :2].tolist() == ["features", "curved"]
    assert probe(X, FEATURES.to_numpy())["name"].tolist() == list(range(7))


@pytest.mark.parametrize(
    ("embeddings", "features", "folds", "message"),
    [
        (X[1:], FEATURES, 10, "`embeddings` has 119, `features` has 120"),
        (X[:4], FEATURES[:4], 10, "to the 4 authors"),
        (np.where(X[5, 2] == X, np.nan, X), FEATURES, 10, "Row 5 of `embeddings`"),
        (X, FEATURES.replace(1.0, np.inf), 10, "Row 1 of `features`"),
        (X, FEATURES.assign(author="Ann"), 10, "not a table of numbers"),
        (X[:, 0], FEATURES, 10, "has shape"),
        (X, FEATURES, 1, "`folds` is 1"),
        (X, FEATURES, "10", "`folds` is '10'"),
    ],
)
def test_mistakes(embeddings, features, folds, message):
    with pytest.raises(StylelibError, match=message):
        probe(embeddings, features, folds=folds)


@pytest.mark.parametrize("count", [2, 8])
def test_attribution_agrees_with_scikit_learn(count):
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
        (list("aaaa"), "fewer than 2 authors"),
        (list("aab"), "rows differ"),
        (["a", "a", None, "b"], "Item 2 of `authors`"),
        ("aabb", "not a list of labels"),
    ],
)
def test_authors_that_cannot_be_attributed(authors, message):
    with pytest.raises(StylelibError, match=message):
        attribute(np.eye(4), authors)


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
    monkeypatch.delattr(probing, "LatentDirichletAllocation")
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
        (lambda: lda_topics(["ship"] * 3), "`topics` is 10"),
        (lambda: lda_topics(["the"] * 12), "No content word"),
        (lambda: lda_topics(["ship"] * 12, topics=1), "`topics` is 1"),
        (lambda: predict_topics(np.eye(12), [0] * 12), "fewer than 2 topics"),
        (lambda: predict_topics(np.eye(12), [0, 1]), "rows differ"),
    ],
)
def test_topics_that_cannot_be_found(call, message):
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


def test_each_authors_errors_average_to_the_probes():
    vectors, values = X[:30], X[:30, :4] ** 2
    features = pd.DataFrame(values).assign(constant=1.0)
    errors = probe_errors(vectors, features, folds=5)
    np.testing.assert_allclose(errors.mean(), probe(vectors, features, folds=5)["mse"])
    outlier = features.copy()
    outlier.iloc[7, 0] = 100
    assert probe_errors(vectors, outlier, folds=5)[0].idxmax() == 7
