import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from scipy.special import softmax
from transformers import AutoModel, AutoTokenizer, RobertaConfig, RobertaModel

from stylelib import StylelibError, load_encoder
from stylelib.claims import reported
from stylelib.encoders import train_uar

DOCUMENTS = [
    "",
    "Hi",
    "🙂🙂",
    "A short one.",
    "Another short one!",
    "word " * 3000,
    "We <mask> it, didn't we?",
]


@pytest.fixture(scope="module")
def uar(brown, tiny_backbone):
    return train_uar(brown.training, backbone=tiny_backbone, layers=2, steps=3)


def test_the_forward_pass_is_luars(uar, tiny_backbone, tmp_path, float32):
    uar.save(tmp_path / "uar")
    weights = load_file(tmp_path / "uar" / "model.safetensors")
    model, tokenizer = AutoModel.from_pretrained(tiny_backbone), AutoTokenizer.from_pretrained(tiny_backbone)
    inputs = tokenizer(DOCUMENTS, padding="max_length", truncation=True, max_length=32, return_tensors="pt")
    with torch.no_grad():
        states = model(**inputs).last_hidden_state.numpy()
    seen = inputs["attention_mask"].numpy()[..., None]
    x = (states * seen).sum(1) / seen.sum(1)
    vector = (
        weights["linear.weight"] @ (softmax(x @ x.T / np.sqrt(32), axis=1) @ x).max(0)
        + weights["linear.bias"]
    )
    np.testing.assert_allclose(uar.encode([DOCUMENTS])[0], vector / np.linalg.norm(vector), atol=1e-4)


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


def test_documents_do_not_depend_on_their_batch_even_without_the_cache(uar, brown, float32):
    texts = brown.queries[0]
    with torch.no_grad():
        alone = torch.cat([uar._backbone.forward([text]) for text in texts])
        np.testing.assert_allclose(uar._backbone.forward(texts), alone, atol=1e-5)


@pytest.mark.parametrize("trained_layers", [0, 1])
def test_a_saved_model_gives_the_same_vectors(brown, tiny_backbone, tmp_path, trained_layers):
    numbers = {"tokens": np.int64(12), "steps": np.int32(2), "seed": np.int64(1)}  # As a sweep gives them.
    uar = train_uar(brown.training[:6], backbone=tiny_backbone, trained_layers=trained_layers, **numbers)
    uar.save(tmp_path)
    loaded = load_encoder(tmp_path)
    np.testing.assert_allclose(loaded.encode(brown.queries[:3]), uar.encode(brown.queries[:3]), atol=1e-6)
    assert loaded.training == uar.training


def test_format_1_opens(tiny_backbone, tmp_path, float32):
    # Written without `save`, so that this stays format 1 when `save` moves on.
    folder = shutil.copytree(tiny_backbone, tmp_path / "uar")
    stored = load_file(folder / "model.safetensors")
    weights = {f"transformer.{name}": value for name, value in stored.items() if "pooler" not in name}
    weights |= {"linear.weight": np.eye(512, 32, dtype="f4"), "linear.bias": np.zeros(512, "f4")}
    save_file(weights, folder / "model.safetensors")
    (folder / "uar.json").write_text('{"format_version": 1, "tokens": 32, "training": {"seed": 7}}')
    loaded = load_encoder(folder)
    assert loaded.training == {"seed": 7}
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
    with pytest.raises(StylelibError, match="not a string"):
        uar.encode(["one text"])
    with pytest.raises(StylelibError, match="Episode 1 has no documents"):
        uar.encode([["a"], []])
