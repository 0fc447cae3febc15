"""Each recipe's parts against a plain computation of the same."""

import math
from functools import partial
from itertools import chain, islice

import numpy as np
import pytest
import torch
from scipy import linalg

from stylelib import ranks
from stylelib.encoders import UARSettings
from stylelib.encoders.training import recipes
from stylelib.encoders.training.loop import Training, recall
from stylelib.encoders.training.recipes import Job, RandomHead, contrastive_loss, deals, seeded, whitening
from stylelib.models import locate

pytestmark = pytest.mark.usefixtures("float32")


@pytest.fixture
def start(tiny_backbone, tmp_path):
    def training(recipe="compact", **settings):
        own = {"width": 16} if recipe == "compact" else {"backbone_layers": None, "trained_layers": None}
        job = Job(UARSettings(recipe, **own, **settings), locate(tiny_backbone), None, None, 0, 1, 1)
        return Training(job, RandomHead(own.get("width", 32), 0), tmp_path / "checkpoint")

    return training


def test_the_loss_by_hand():
    # Each row has cosine 1 with its partner and 0 with the other two.
    vectors = torch.tensor([[2.0, 0], [0, 1], [1, 0], [0, 3]])
    assert contrastive_loss(vectors, 0.5).item() == pytest.approx(-math.log(math.e**2 / (math.e**2 + 2)))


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


def test_rounding_does_not_choose_the_directions_of_a_tiny_corpus():
    generator = torch.Generator().manual_seed(0)
    runs = torch.randn(5, 6, 100, generator=generator)
    nudged = runs * (1 + 1e-7 * torch.randn(runs.shape, generator=generator))
    first, second = (whitening(list(found), 60)[0] for found in (runs, nudged))
    torch.testing.assert_close(first.T @ first, second.T @ second, atol=1e-3, rtol=0)


def batches(recipe, counts, number):
    return list(islice(recipes.RECIPES[recipe].batches(counts, 2, np.random.default_rng(0)), number))


def test_whitened_episodes_are_disjoint_and_inside_the_history():
    for authors, (first, second), length in batches("whitened", counts := np.array([16, 17, 40]), 200):
        assert len(set(authors)) == 2
        assert (np.diff([0 * first, first, second - length, counts[authors] - 2 * length], axis=0) >= 0).all()


def test_the_papers_episodes_have_its_lengths():
    drawn = batches("paper", counts := np.array([16, 30]), 4000)
    lengths = np.array([length for *_, length in drawn])
    # 1 + ceil(15x) with x ~ Beta(3, 1) is 16 with probability 1 - (14/15)³.
    assert (lengths == 16).mean() == pytest.approx(1 - (14 / 15) ** 3, abs=0.02)
    assert lengths.mean() == pytest.approx(12.73, abs=0.15)
    assert all((starts + length <= counts[authors]).all() for authors, starts, length in drawn)
    assert max(length for *_, length in batches("paper", np.array([3, 30]), 50)) == 3


def test_hands_hold_distinct_documents_and_episodes_go_down_to_one():
    drawn = batches("compact", counts := np.array([16, 17, 40, 23]), 30)
    for authors, hands, _ in drawn:
        assert hands.shape == (2, 16) and (np.diff(hands) > 0).all() and all(hands[:, -1] < counts[authors])
    assert {short for *_, short in drawn} == {1, 2, 4}


def test_the_rates_warm_up_hold_and_decay():
    assert [recipes.schedule(step, 100) for step in (1, 10, 51, 76, 100)] == [0.1, 1, 1, 0.5, 0.02]


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_unpadded_sparse_gradients_are_the_padded_dense_ones_and_reach_every_weight(start, brown, depth):
    model, texts = start(depth=depth).network, ["Yes", "No!", *list(chain(*brown.queries[:3]))[2:]]
    padded = model._backbone.tokenizer(
        texts, padding=True, truncation=True, max_length=32, return_tensors="pt"
    )
    seen = padded["attention_mask"]
    assert not seen.all()
    states = model.transformer(padded["input_ids"], attention_mask=seen)[0]
    plain = (states * seen[..., None]).sum(1) / seen.sum(1, keepdim=True)
    quick = model.documents(list(map(np.array, model._backbone.token_ids(texts))))
    torch.testing.assert_close(quick, plain, atol=1e-5, rtol=1e-4)

    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    expected, found = (
        torch.autograd.grad(model.loss(vectors, deals(0), 1, 0), list(trained.values()))
        for vectors in (plain, quick)
    )
    assert found[0].is_sparse and not expected[0].is_sparse
    for name, ours, theirs in zip(trained, found, expected, strict=True):
        assert ours.to_dense().any(), name
        torch.testing.assert_close(ours.to_dense(), theirs, atol=2e-4, rtol=1e-2)
    # These two are MPNet's, and take no part in this model.
    idle = {name.split(".")[2] for name, weight in model.named_parameters() if name not in trained}
    assert idle == {"position_embeddings"} | (set() if depth else {"relative_attention_bias"})


def test_each_head_starts_turned_to_another_neighbour(start):
    bias = start(depth=1).network.transformer.encoder.compute_position_bias(torch.empty(1, 9, 1))
    assert (bias[0, :, 4].argmax(1) - 4).tolist() == [-1, -2, 1, 2]


def test_token_vectors_start_as_the_backbones_principal_components(start, tiny_backbone):
    from sklearn.decomposition import PCA
    from transformers import AutoModel

    expected = PCA(16, svd_solver="full").fit_transform(
        AutoModel.from_pretrained(tiny_backbone).get_input_embeddings().weight.detach().double().numpy()
    )
    found = start().network.transformer.get_input_embeddings().weight.detach().numpy()
    np.testing.assert_allclose(abs(found), abs(expected / expected.std()), atol=0.02)


def test_the_result_folds_the_standardising_into_the_linear_layer(start):
    model, pooled = start().network, torch.randn(9, 16, generator=torch.Generator().manual_seed(0))
    model.standardise(3 * pooled + 2)
    result = model.eval().result()
    torch.testing.assert_close(
        pooled @ result["weight"].T + result["bias"], model.head(model.standardise(pooled))
    )


def gradient(model):
    found = torch.cat([weight.grad.ravel() for weight in model.trained().values()])
    model.zero_grad()
    return found


@pytest.mark.parametrize("dropout", [False, True])
def test_cached_gradients_are_the_plain_ones(start, brown, dropout):
    episodes = [episode[:3] for episode in brown.queries[:4] + brown.targets[:4]]
    training, loss_of = start("whitened"), partial(contrastive_loss, temperature=0.05)
    model, sizes = training.network.train(dropout), []

    def chunk(seed, first):
        with seeded(seed):
            return model(episodes[first : first + 3])

    assert torch.equal(chunk(5, 0), chunk(6, 0)) != dropout
    plain = loss_of(torch.cat([chunk(5, 0), chunk(6, 3), chunk(7, 6)]) if dropout else model(episodes))
    plain.backward()
    expected = gradient(model)
    model.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    assert training.backpropagate(model, episodes, loss_of, [5, 6, 7]) == pytest.approx(
        plain.item(), rel=1e-5
    )
    assert max(sizes) == 3 and (gradient(model) - expected).norm() < 1e-4 * expected.norm()


def test_training_sees_the_vectors_that_encoding_gives(start, brown):
    model = start("whitened").network.eval()
    episodes = [["Hi.", *brown.queries[0][:2]], ["Yes"], brown.queries[1]]
    with torch.no_grad():
        expected = model.head(model._backbone.episodes(episodes))
        np.testing.assert_allclose(model(episodes), expected, atol=1e-5)


def test_the_papers_recipe_has_dropout_but_not_in_attention(start):
    layer = start("paper").network.transformer.encoder.layer[0]
    assert (layer.attention.self.training, layer.output.dropout.training) == (False, True)


def test_recall_counts_ties_and_further_targets_as_ranks_does():
    rng = np.random.default_rng(0)
    targets = np.eye(40, dtype="f4")[rng.integers(40, size=600)]
    queries = np.where(rng.random((300, 1)) < 0.7, targets[:300], targets[300:])
    found = recall(torch.tensor(queries), torch.tensor(targets), 8)
    assert 0 < found == pytest.approx((ranks(queries, targets) <= 8).mean())
