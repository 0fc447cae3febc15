"""The compact recipe: its quick paths against the plain ones, and all that the other recipes do."""

from itertools import chain

import numpy as np
import pytest
import tiny_models
import torch
from stylelib.encoders._backbone import Backbone
from stylelib.encoders._training import launching
from stylelib.encoders._training.compact_model import starting_model
from stylelib.encoders._training.compact_network import CompactNetwork
from stylelib.encoders._training.head import RandomHead
from stylelib.encoders._training.recipes import Settings, schedule
from stylelib.encoders._training.resuming import Checkpoints
from stylelib.encoders._training.sampling import deals, dealt_batches

from stylelib import StylelibError, load_encoder, ranks
from stylelib.encoders import UARSettings, train_uar
from stylelib.models import locate

pytestmark = pytest.mark.usefixtures("float32")


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return tiny_models.roberta(tmp_path_factory.mktemp("models") / "roberta")


@pytest.fixture
def options(backbone, brown, tmp_path, monkeypatch):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "cache"))
    sizes = {"width": 16, "depth": 1, "tokens": 12, "batch_authors": 3, "steps": 12}
    return {"authors": list(brown.training[:7]), "backbone": backbone, "recipe": "compact", **sizes}


def network(backbone, depth):
    settings = Settings(depth, None, "compact", 1, 3, 0, 1, width=16)
    live = Backbone(locate(backbone), None, 32, lambda: starting_model(locate(backbone), settings, 32))
    return CompactNetwork(live, RandomHead(16, 0))


def weights(uar):
    return torch.cat(
        [part.detach().ravel() for part in (uar._weight, uar._bias, *uar._backbone.model.parameters())]
    )


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_unpadded_sparse_gradients_are_the_padded_dense_ones_and_reach_every_weight(backbone, brown, depth):
    model, texts = network(backbone, depth), ["Yes", "No!", *list(chain(*brown.queries[:3]))[2:]]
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


def test_each_head_starts_turned_to_another_neighbour(backbone):
    bias = network(backbone, 1).transformer.encoder.compute_position_bias(torch.empty(1, 9, 1))
    assert (bias[0, :, 4].argmax(1) - 4).tolist() == [-1, -2, 1, 2]


def test_token_vectors_start_as_the_backbones_principal_components(backbone):
    from sklearn.decomposition import PCA
    from transformers import AutoModel

    expected = PCA(16, svd_solver="full").fit_transform(
        AutoModel.from_pretrained(backbone).get_input_embeddings().weight.detach().double().numpy()
    )
    found = network(backbone, 0).transformer.get_input_embeddings().weight.detach().numpy()
    np.testing.assert_allclose(abs(found), abs(expected / expected.std()), atol=0.02)


def test_the_result_folds_the_standardising_into_the_linear_layer(backbone):
    model, pooled = network(backbone, 0), torch.randn(9, 16, generator=torch.Generator().manual_seed(0))
    model.standardise(3 * pooled + 2)
    result = model.eval().result()
    torch.testing.assert_close(
        pooled @ result["weight"].T + result["bias"], model.head(model.standardise(pooled))
    )


def test_hands_hold_distinct_documents_and_episodes_go_down_to_one():
    counts = np.array([16, 17, 40, 23])
    batches = [
        batch for batch, _ in zip(dealt_batches(counts, 2, np.random.default_rng(0)), range(30), strict=False)
    ]
    for authors, hands, _ in batches:
        assert (
            hands.shape == (2, 16) and (np.diff(hands) > 0).all() and (hands[:, -1] < counts[authors]).all()
        )
    assert {short for *_, short in batches} == {1, 2, 4}


def test_the_rates_warm_up_hold_and_decay():
    assert [schedule(step, 100) for step in (1, 10, 51, 76, 100)] == [0.1, 1, 1, 0.5, 0.02]


@pytest.mark.parametrize("depth", [0, 1])
def test_it_learns_and_is_saved_and_loaded_whole(options, brown, tmp_path, depth):
    options |= {"authors": brown.training, "depth": depth, "width": 32, "batch_authors": 20, "tokens": 32}
    sides = [author[:8] for author in brown.training], [author[-8:] for author in brown.training]
    before, after = (train_uar(**options | {"steps": steps}) for steps in (0, 40))
    scores = [(1 / ranks(*map(uar.encode, sides))).mean() for uar in (before, after)]
    assert scores[1] > scores[0] + 0.15
    after.save(tmp_path / "saved")
    loaded = load_encoder(tmp_path / "saved")
    assert (loaded.training["layers"], loaded.training["width"], loaded.mask_token) == (depth, 32, "<mask>")
    episodes = [["One."], brown.queries[0]]
    np.testing.assert_allclose(loaded.encode(episodes), after.encode(episodes), atol=1e-6)


def test_an_interrupted_training_resumes_to_the_same_weights(options, brown, tmp_path, monkeypatch):
    options |= {"validation": (brown.queries[:20], brown.targets), "steps": 24}
    unbroken = train_uar(**options)
    assert [step for step, _ in unbroken.training["validation"]] == [10, 20, 24]
    plain = train_uar(**options | {"validation": None})

    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "other"))
    monkeypatch.setattr(launching, "_CHECKPOINT_SECONDS", 0)
    save, steps = Checkpoints.save_if_due, []

    def save_and_stop(self, history):
        save(self, history)
        steps.append(len(history.losses))
        if steps[-1] == 13:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoints, "save_if_due", save_and_stop)
    for expected, given in [(unbroken, options), (plain, options | {"validation": None})]:
        steps.clear()
        with pytest.raises(KeyboardInterrupt):
            train_uar(**given)
        resumed = train_uar(**given)
        assert steps == list(range(1, 25))
        assert resumed.training == expected.training and torch.equal(weights(resumed), weights(expected))


@pytest.mark.parametrize(
    "sharing", [{"chunk_documents": 16}, pytest.param({"processes": 2}, marks=pytest.mark.slow)]
)
def test_chunks_and_processes_give_the_whole_batchs_losses(options, sharing):
    whole, shared = train_uar(**options), train_uar(**options | sharing)
    assert shared.training["chunks"] > 1
    assert shared.training["losses"] == pytest.approx(whole.training["losses"], rel=2e-3)


def test_a_document_is_tokenised_once(options, monkeypatch):
    texts, usual = [], Backbone.token_ids
    monkeypatch.setattr(Backbone, "token_ids", lambda self, new: texts.extend(new) or usual(self, new))
    train_uar(**options)
    assert sorted(texts) == sorted(chain(*options["authors"]))


def test_it_reads_chinese(options, tmp_path):
    habits = ["我们今天", "喜欢学习", "音乐北京", "天气朋友"]
    authors = [[habit * (1 + row % 3) + "。" * (row // 3) for row in range(16)] for habit in habits]
    uar = train_uar(**options | {"authors": authors, "backbone": tiny_models.chinese_bert(tmp_path / "bert")})
    assert uar.mask_token == "[MASK]"
    found = ranks(uar.encode([[habit] for habit in habits]), uar.encode([own[8:] for own in authors]))
    assert list(found) == [1] * 4


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"trained_layers": 1}, "leave out `trained_layers`"),
        ({"recipe": "whitened"}, "no `width` or `depth`"),
        ({"width": 10}, "multiple of 4"),
        ({"depth": -1}, "0 or more"),
    ],
)
def test_impossible_settings(options, mistake, message):
    with pytest.raises(StylelibError, match=message):
        train_uar(**options | mistake)


def test_settings_say_which_uar_they_make():
    assert (
        "narrowed to 64 dimensions, with 2 new layers"
        in UARSettings(recipe="compact", width=64, depth=2).describe()
    )
    assert "keeps 1 of the layers of FacebookAI/roberta-base and trains none" in UARSettings().describe()
