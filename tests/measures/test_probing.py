import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from stylelib.errors import StylelibError
from stylelib.measures import _svr
from stylelib.measures._probing import probe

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


@pytest.mark.parametrize(
    ("authors", "splitter"), [(N, KFold(7)), (N, ShuffleSplit(2, random_state=0)), (2, LeaveOneOut())]
)
def test_takes_a_splitter(authors, splitter):
    features = FEATURES.iloc[:authors, :3]
    result = probe(X[:authors], features, folds=splitter)
    np.testing.assert_allclose(result["mse"], oracle(X[:authors], features, splitter), atol=0.002)


def test_scikit_learn_takes_over_when_admm_does_not_converge(monkeypatch, caplog):
    monkeypatch.setattr(_svr, "_MOST_ITERATIONS", 10)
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


def test_the_seed_fixes_the_folds():
    assert probe(X, FEATURES, seed=1).equals(probe(X, FEATURES, seed=1))
    assert not probe(X, FEATURES, seed=1).equals(probe(X, FEATURES, seed=2))


@pytest.mark.parametrize(
    ("embeddings", "features", "folds", "message"),
    [
        (X[1:], FEATURES, 10, "`embeddings` has 119, `features` has 120"),
        (X[:4], FEATURES[:4], 10, "4 authors are too few for 10 folds"),
        (np.where(X[5, 2] == X, np.nan, X), FEATURES, 10, "Row 5 of `embeddings`"),
        (X, FEATURES.replace(1.0, np.inf), 10, "Row 1 of `features`"),
        (X, FEATURES.assign(author="Ann"), 10, "not a table of numbers"),
        (X[:, 0], FEATURES, 10, "has shape"),
        (X, FEATURES, 1, "`folds` is 1"),
        (X, FEATURES, "10", "`folds` is '10'"),
        (X, FEATURES, GroupKFold(), "GroupKFold cannot split"),
    ],
)
def test_mistakes(embeddings, features, folds, message):
    with pytest.raises(StylelibError, match=message):
        probe(embeddings, features, folds=folds)
