import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from stylelib import load_encoder
from stylelib.encoders import CharacterNgrams
from stylelib.models import locate

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-5), ("bfloat16", 1e-2)])
def test_an_episode_is_the_mean_of_sentence_transformers_vectors(brown, monkeypatch, precision, tolerance):
    monkeypatch.setenv("STYLELIB_PRECISION", precision)
    episodes = [brown.queries[0], brown.queries[1][:3], [""], ["🙂", " word " * 5000], ["same", "same"]]
    model = SentenceTransformer(str(locate(MODEL).folder))
    means = np.array([model.encode(episode).mean(axis=0) for episode in episodes])
    expected = means / np.linalg.norm(means, axis=1, keepdims=True)
    np.testing.assert_allclose(load_encoder(MODEL).encode(episodes), expected, atol=tolerance)


def test_a_plain_transformer_is_mean_pooled(tiny_backbone, float32):
    texts = ["One text.", "And a longer second text."]
    expected = SentenceTransformer(tiny_backbone).encode(texts, normalize_embeddings=True)
    encoder = load_encoder(tiny_backbone)
    np.testing.assert_allclose(encoder.encode([[text] for text in texts]), expected, atol=1e-5)
    assert encoder.encode([]).shape == (0, 32)


def test_four_grams_keep_case_and_do_not_cross_documents():
    encoder = CharacterNgrams([["abcd", "ABCD"], ["wxyz"]])
    both, lower, joined = encoder.encode([["abcd", "ABCD"], ["abcd"], ["ab", "cd"]])
    assert both @ lower == pytest.approx(0.5**0.5)
    assert not joined.any()
