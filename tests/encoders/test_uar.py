"""UAR's forward pass and saved form, and the public LUAR checkpoints."""

import json
import shutil

import numpy as np
import pytest
import tiny_models
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer
from transformers import AutoModel, RobertaConfig, RobertaModel

from stylelib import StylelibError, load_encoder
from stylelib.claims import reported
from stylelib.encoders import UAR, train_uar

pytestmark = [pytest.mark.usefixtures("float32"), pytest.mark.filterwarnings("ignore:The encoder")]

DOCUMENTS = [
    "",
    "Hi",
    "🙂🙂",
    "A short one.",
    "Another short one!",
    "word " * 3000,
    "We <mask> it, didn't we?",
]
EPISODES = [["Hi", "We <mask> it, didn't we?", "", "a long one, " * 40], ["🙂 Alone."]]


@pytest.fixture(scope="module")
def uar(brown, tiny_backbone):
    return train_uar(brown.training, backbone=tiny_backbone, recipe="whitened", backbone_layers=2, steps=3)


@pytest.fixture(scope="module")
def luar(tmp_path_factory):
    return tiny_models.luar(tmp_path_factory.mktemp("luar"))


@pytest.fixture
def copy(luar, tmp_path):
    return shutil.copytree(luar, tmp_path / "luar")


def by_hand(folder, episode):
    """LUAR in NumPy alone, RoBERTa included, on documents padded to 32 tokens as its authors feed them."""
    stored = load_file(f"{folder}/model.safetensors")
    weights = {name.removeprefix("transformer."): value.double().numpy() for name, value in stored.items()}
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.enable_truncation(32)
    tokenizer.enable_padding(pad_id=1, length=32)
    ids = np.array([encoding.ids for encoding in tokenizer.encode_batch(episode)])
    seen = ids != 1

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": seen.cumsum(1) * seen + 1, "token_type": 0}
    x = norm(
        sum(weights[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items()), "embeddings"
    )
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (
            linear(x, f"{layer}.attention.self.{part}").reshape(-1, 32, 2, 64)
            for part in ("query", "key", "value")
        )
        scores = np.where(seen[:, None, None], np.einsum("dihw,djhw->dhij", q, k) / 8, -np.inf)
        mixed = np.einsum("dhij,djhw->dihw", softmax(scores, axis=-1), v).reshape(x.shape)
        x = norm(x + linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = linear(x, f"{layer}.intermediate.dense")
        x = norm(
            x + linear(inner * (1 + erf(inner / 2**0.5)) / 2, f"{layer}.output.dense"), f"{layer}.output"
        )
    documents = (x * seen[..., None]).sum(1) / seen.sum(1, keepdims=True)
    vector = linear((softmax(documents @ documents.T / 128**0.5, axis=1) @ documents).max(0), "linear")
    return vector / np.linalg.norm(vector)


@pytest.mark.slow
def test_a_checkpoint_gives_luars_vectors_without_its_code(luar, tmp_path, monkeypatch):
    monkeypatch.delenv("STYLELIB_PRECISION")
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    expected = [by_hand(luar, episode) for episode in EPISODES]
    encoder = load_encoder(luar)
    assert isinstance(encoder, UAR)
    encoder.save(tmp_path)
    for found in (encoder, load_encoder(tmp_path), load_encoder(luar, trust_remote_code=True)):
        np.testing.assert_allclose(found.encode(EPISODES), expected, atol=1e-6)


def test_an_older_bin_file_gives_the_same(luar, copy):
    weights = load_file(copy / "model.safetensors")
    weights["transformer.embeddings.position_ids"] = torch.arange(514)[None]
    torch.save(weights, copy / "pytorch_model.bin")
    (copy / "model.safetensors").unlink()
    np.testing.assert_allclose(
        load_encoder(copy).encode(EPISODES[:1])[0], by_hand(luar, EPISODES[0]), atol=1e-6
    )


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("linear.weight", None, "Missing key"),
        ("transformer.encoder.layer.1.output.dense.bias", None, "Missing key"),
        ("linear.weight", torch.zeros(512, 7), "size mismatch"),
        ("linear.bias", torch.full([512], torch.nan), "not numbers"),
        ("attention.weight", torch.zeros(1), "Unexpected key"),
    ],
)
def test_wrong_weights_are_refused(luar, copy, name, value, message):
    weights = load_file(f"{luar}/model.safetensors") | {name: value}
    save_file(
        {name: value for name, value in weights.items() if value is not None}, copy / "model.safetensors"
    )
    with pytest.raises(StylelibError, match=message):
        load_encoder(copy)


def test_another_way_of_pooling_is_refused(copy):
    (copy / "config.json").write_text('{"model_type": "LUAR", "use_memory_efficient_attention": true}')
    with pytest.raises(StylelibError, match="pools by another function"):
        load_encoder(copy)


def test_the_size_leaves_out_only_the_token_vectors(uar, tiny_backbone):
    model = AutoModel.from_pretrained(tiny_backbone, add_pooling_layer=False)
    above = sum(weight.numel() for name, weight in model.named_parameters() if "word_embeddings" not in name)
    assert uar.size() == above + 32 * 512 + 512


def test_the_papers_size_is_that_of_its_architecture():
    # DistilRoBERTa's shape, under a linear layer of 512 dimensions.
    shape = RobertaConfig(num_hidden_layers=6, max_position_embeddings=514, type_vocab_size=1)
    with torch.device("meta"):
        model = RobertaModel(shape, add_pooling_layer=False)
    above = model.num_parameters() - model.get_input_embeddings().weight.numel()
    assert reported("wang-model")["weights"].item() == above + 768 * 512 + 512


episodes = st.lists(st.sampled_from(DOCUMENTS), min_size=1, max_size=16)


@pytest.mark.slow
@given(episodes, st.lists(episodes, max_size=3), st.randoms(use_true_random=False))
def test_a_vector_depends_on_neither_its_batch_nor_the_order(uar, episode, others, random):
    vectors = uar.encode([*others, random.sample(episode, len(episode))])
    assert vectors.shape == (len(others) + 1, 512)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(vectors[-1], uar.encode([episode])[0], atol=1e-4)


@pytest.mark.parametrize("recipe", ["compact", "whitened"])
def test_a_saved_model_gives_the_same_vectors(brown, tiny_backbone, tmp_path, recipe):
    numbers = {"tokens": np.int64(12), "steps": np.int32(2), "seed": np.int64(1)}  # As a sweep gives them.
    uar = train_uar(brown.training[:6], backbone=tiny_backbone, recipe=recipe, **numbers)
    uar.save(tmp_path)
    loaded = load_encoder(tmp_path)
    np.testing.assert_allclose(loaded.encode(brown.queries[:3]), uar.encode(brown.queries[:3]), atol=1e-6)
    assert loaded.training == uar.training
    assert tiny_backbone not in (tmp_path / "uar.json").read_text()


def test_format_1_opens(tiny_backbone, tmp_path):
    # Written without `save`, so that this stays format 1 when `save` moves on.
    folder = shutil.copytree(tiny_backbone, tmp_path / "uar")
    stored = load_file(folder / "model.safetensors")
    weights = {f"transformer.{name}": value for name, value in stored.items() if "pooler" not in name}
    weights |= {"linear.weight": torch.eye(512, 32), "linear.bias": torch.zeros(512)}
    save_file(weights, folder / "model.safetensors")
    record = {"format_version": 1, "tokens": 32, "training": {"layers": 2, "author_marks": ["ab12"]}}
    (folder / "uar.json").write_text(json.dumps(record))
    loaded = load_encoder(folder)
    assert (loaded.name, loaded.training) == ("uar", record["training"])
    # With one document and an identity layer, UAR is the backbone's mean vector.
    np.testing.assert_allclose(
        loaded.encode([["Hi there"]])[:, :32], load_encoder(tiny_backbone).encode([["Hi there"]]), atol=1e-5
    )


def test_saving_overwrites_nothing_and_loading_checks_what_it_finds(uar, tmp_path):
    uar.save(tmp_path)
    with pytest.raises(StylelibError, match="already holds something"):
        uar.save(tmp_path)
    (tmp_path / "model.safetensors").write_bytes((tmp_path / "model.safetensors").read_bytes()[:-9])
    with pytest.raises(StylelibError, match="Cannot load the model"):
        load_encoder(tmp_path)
    (tmp_path / "uar.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(StylelibError, match="upgrade stylelib"):
        load_encoder(tmp_path)


def test_bad_episodes(uar):
    assert uar.encode([]).shape == (0, 512)
    with pytest.raises(StylelibError, match="not one str"):
        uar.encode(["one text"])
    with pytest.raises(StylelibError, match="Episode 1 has no documents"):
        uar.encode([["a"], []])
