import math
from itertools import islice

import numpy as np
import pytest
import torch
from scipy import linalg
from stylelib.encoders._training.recipes import contrastive_loss
from stylelib.encoders._training.sampling import disjoint_batches, paper_batches
from stylelib.encoders._training.whitening import whitening

from stylelib import StylelibError, ranks
from stylelib.encoders import train_uar


def mrr(encoder, queries, targets):
    return (1 / ranks(encoder.encode(queries), encoder.encode(targets))).mean()


def test_the_loss_by_hand():
    # Each row has cosine 1 with its partner and 0 with the other two.
    vectors = torch.tensor([[2.0, 0], [0, 1], [1, 0], [0, 3]])
    assert contrastive_loss(vectors, 0.5).item() == pytest.approx(-math.log(math.e**2 / (math.e**2 + 2)))


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["whitened", "paper"])
def test_training_lowers_the_loss_and_beats_its_start(brown, recipe):
    start, trained = (train_uar(brown.training, recipe=recipe, steps=steps) for steps in (0, 300))
    losses = trained.training["losses"]
    assert np.mean(losses[-30:]) < 0.8 * np.mean(losses[:5])
    if recipe == "whitened":
        # Whitening is most of this recipe's training, so its start is the random layer too.
        start = train_uar(brown.training, recipe="paper", steps=0)
    assert mrr(trained, brown.queries, brown.targets) > mrr(start, brown.queries, brown.targets)


@pytest.mark.parametrize("recipe", ["whitened", "paper"])
@pytest.mark.parametrize(
    ("trained_layers", "expected"), [(0, []), (1, ["layer.1"]), (2, ["embeddings", "layer.0", "layer.1"])]
)
def test_only_the_layers_asked_for_change(brown, tiny_backbone, recipe, trained_layers, expected):
    before, after = (
        train_uar(
            brown.training[:4],
            backbone=tiny_backbone,
            layers=None,
            recipe=recipe,
            steps=2,
            trained_layers=count,
        )._backbone.model.state_dict()
        for count in (0, trained_layers)
    )
    changed = " ".join(name for name in before if not torch.equal(before[name], after[name]))
    assert [part for part in ("embeddings", "layer.0", "layer.1") if part in changed] == expected


def test_a_seed_fixes_the_model(brown, tiny_backbone, tmp_path, monkeypatch):
    def vectors(seed, cache):
        monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / cache))
        uar = train_uar(brown.training[:5], backbone=tiny_backbone, trained_layers=1, steps=3, seed=seed)
        return uar.encode(brown.queries[:2])

    np.testing.assert_array_equal(vectors(0, "a"), vectors(0, "b"))
    assert not np.array_equal(vectors(0, "a"), vectors(1, "a"))


def test_whitening_is_regularised_linear_discriminant_analysis():
    rng = np.random.default_rng(0)
    runs = rng.normal(size=(4, 1, 8)) * 3 + rng.normal(size=(4, 50, 8)) @ rng.normal(size=(8, 8))
    weight, bias, completed = whitening(list(torch.tensor(runs, dtype=torch.float32)), 5)
    weight = weight.double().numpy()
    within = np.mean([np.cov(run.T, bias=True) for run in runs], axis=0)
    ridged = within + 0.2 * np.trace(within) / 8 * np.eye(8)
    _, directions = linalg.eigh(np.cov(runs.mean(1).T), ridged)
    np.testing.assert_allclose(np.abs(weight[:3]), np.abs(directions.T[::-1][:3]), atol=1e-4)
    np.testing.assert_allclose(weight @ ridged @ weight.T, np.eye(5), atol=1e-4)
    np.testing.assert_allclose(weight @ runs.mean((0, 1)) + bias.numpy(), 0, atol=1e-4)

    # Four authors span three directions. The other two are those of most variance among the five left.
    left, total = directions[:, :5], np.cov(runs.reshape(-1, 8).T, bias=True)
    assert completed == 2
    np.testing.assert_allclose(
        np.diag(weight @ total @ weight.T)[3:], linalg.eigvalsh(left.T @ total @ left)[:-3:-1], rtol=1e-3
    )


def test_whitened_episodes_are_disjoint_and_inside_the_history():
    counts = np.array([16, 17, 40])
    for authors, (first, second), length in islice(
        disjoint_batches(counts, 2, np.random.default_rng(0)), 200
    ):
        assert len(set(authors)) == 2
        assert (
            (first >= 0).all()
            and (first + length <= second).all()
            and (second + length <= counts[authors]).all()
        )


def test_the_papers_episodes_have_its_lengths():
    batches = list(islice(paper_batches(np.array([16, 30]), 2, np.random.default_rng(0)), 4000))
    lengths = np.array([length for *_, length in batches])
    # 1 + ceil(15x) with x ~ Beta(3, 1) is 16 with probability 1 - (14/15)³.
    assert (lengths == 16).mean() == pytest.approx(1 - (14 / 15) ** 3, abs=0.02)
    assert lengths.mean() == pytest.approx(12.73, abs=0.15)
    assert all((starts + length <= np.array([16, 30])[authors]).all() for authors, starts, length in batches)
    assert (
        max(
            length for *_, length in islice(paper_batches(np.array([3, 30]), 2, np.random.default_rng(0)), 50)
        )
        == 3
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": 3}, "has 2 layers"),
        ({"trained_layers": 2}, "keeps 1 layers"),
        ({"recipe": "whiten"}, "did you mean 'whitened'"),
        ({"tokens": 600}, "512 tokens at most"),
    ],
)
def test_impossible_settings(brown, tiny_backbone, options, message):
    with pytest.raises(StylelibError, match=message):
        train_uar(brown.training[:3], backbone=tiny_backbone, **options)


def test_too_little_or_too_uniform_text(tiny_backbone):
    with pytest.raises(StylelibError, match="16 or more documents"):
        train_uar([["a"] * 15] * 2, backbone=tiny_backbone)
    with pytest.raises(StylelibError, match="look alike"):
        train_uar([["a"] * 16, ["b"] * 16], backbone=tiny_backbone)


def test_rounding_does_not_choose_the_directions_of_a_tiny_corpus():
    generator = torch.Generator().manual_seed(0)
    runs = torch.randn(5, 6, 100, generator=generator)
    nudged = runs * (1 + 1e-7 * torch.randn(runs.shape, generator=generator))
    first, second = (whitening(list(found), 60)[0] for found in (runs, nudged))
    torch.testing.assert_close(first.T @ first, second.T @ second, atol=1e-3, rtol=0)
