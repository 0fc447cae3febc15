import json
import shutil

import numpy as np
import pytest
import tiny_models
import torch
from safetensors.torch import load_file, save_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

from stylelib import StylelibError, load_encoder
from stylelib.encoders import UAR

pytestmark = pytest.mark.usefixtures("float32")

EPISODES = [["Hi", "We <mask> it, didn't we?", "", "a long one, " * 40], ["🙂 Alone."]]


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
def test_a_checkpoint_gives_luars_vectors_without_its_code(luar, tmp_path):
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
        ("linear.weight", None, "lacks LUAR's weight linear.weight"),
        ("transformer.encoder.layer.1.output.dense.bias", None, "lacks 1 of its weights"),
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


@pytest.mark.parametrize("setting", [{"use_memory_efficient_attention": True}, {"embedding_size": 256}])
def test_another_architecture_is_refused(copy, setting):
    (copy / "config.json").write_text(json.dumps(json.loads((copy / "config.json").read_text()) | setting))
    with pytest.raises(StylelibError, match=next(iter(setting))):
        load_encoder(copy)
