"""Content-Info and the trigram Doc2Vec."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from stylelib.corpora.starter import nltk_folder
from stylelib.encoders import content_info, ngram_doc2vec
from stylelib.encoders.author_embeddings import doc2vec, train_authors, typed_trigrams
from stylelib.errors import StylelibError

both = pytest.mark.parametrize("embed", [content_info, ngram_doc2vec])


@cache
def halves():
    """Twenty of Brown's samples as forty authors: first their first halves, then their second halves."""
    files = sorted(nltk_folder("brown").glob("c[a-r][0-9][0-9]"))[::25]
    samples = [[token.rsplit("/", 1)[0] for token in file.read_text().split()] for file in files]
    return [
        [" ".join(words[start : start + 500]) for start in (half, half + 500)]
        for half in (0, 1_000)
        for words in samples
    ]


@both
def test_an_authors_two_halves_find_each_other(embed):
    vectors = embed(halves(), dimensions=64)
    assert vectors.shape == (40, 64)
    assert vectors.dtype == np.float32
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (vectors[:20] @ vectors[20:].T).argmax(axis=1)
    assert (nearest == np.arange(20)).mean() > 0.7  # chance is 0.05


AGAIN = """
import json, os, sys, numpy
from stylelib.encoders import content_info, ngram_doc2vec
documents = json.load(sys.stdin)
for name, imported in [("stored", set()), ("fresh", {"gensim", "torch"})]:
    vectors = [embed(documents, epochs=2, seed=1) for embed in (content_info, ngram_doc2vec)]
    numpy.save(name, numpy.hstack(vectors))
    assert {"gensim", "torch"} & set(sys.modules) == imported
    os.environ["STYLELIB_CACHE"] = "cache"
"""


@pytest.mark.slow
def test_the_same_seed_gives_the_same_vectors_in_another_process(tmp_path):
    documents = halves()[:6]
    expected = np.hstack([embed(documents, epochs=2, seed=1) for embed in (content_info, ngram_doc2vec)])
    other = np.hstack([embed(documents, epochs=2, seed=2) for embed in (content_info, ngram_doc2vec)])
    assert not np.isclose(expected, other).all(axis=0).any()
    subprocess.run(
        [sys.executable, "-c", AGAIN], input=json.dumps(documents), text=True, cwd=tmp_path, check=True
    )
    for name in ("stored.npy", "fresh.npy"):
        np.testing.assert_array_equal(np.load(tmp_path / name), expected)


def test_the_network_moves_the_authors_and_leaves_torchs_seed_alone():
    import torch

    state, vectors = torch.get_rng_state(), np.random.default_rng(0).normal(size=(30, 32))
    before, after = (train_authors(vectors, np.ones(30, int), epochs, seed=0) for epochs in (0, 20))
    np.testing.assert_allclose(before, vectors - vectors.mean(axis=0), atol=1e-6)
    assert abs(after - before).mean() > 0.01 and torch.equal(state, torch.get_rng_state())


def test_the_network_takes_at_least_the_steps_asked_for(monkeypatch):
    passes = []

    def train(vectors, counts, epochs, seed):
        passes.append(epochs)
        return vectors[:2]

    monkeypatch.setattr("stylelib.encoders.author_embeddings.train_authors", train)
    # 300 texts make two steps a pass.
    for steps in (5, 21):
        content_info([["one two one"] * 150] * 2, dimensions=4, epochs=3, steps=steps)
    assert passes == [3, 11]


def test_typed_trigrams():
    assert typed_trigrams(" The\n  horse, “cat” ") == [
        *["word:The", "he ", "e h", " ho", "prefix:hor", "ors", "suffix:rse", "se,"],
        *["e, ", ", “", " “c", "“ca", "word:cat", "at”"],
    ]
    assert typed_trigrams("ab") == []


def test_tokens_beyond_gensims_limit_are_learnt():
    start = [f"common{i % 50}" for i in range(10_000)]
    endings = [[f"{kind}{i % 50}" for i in range(5_000)] for kind in "aba"]
    documents = enumerate(start + ending for ending in endings)
    vectors = doc2vec(documents, dimensions=16, epochs=5, rate=0.025, sample=0, seed=0)
    assert np.linalg.norm(vectors[0] - vectors[2]) < 0.5 * np.linalg.norm(vectors[0] - vectors[1])


@both
def test_odd_texts_give_a_finite_row_each(embed):
    vectors = embed([["the cat and the cat"], ["word"], ["😀😀", "a"], [""]], dimensions=8, epochs=2)
    assert vectors.shape == (4, 8)
    assert np.isfinite(vectors).all()


@both
@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        (["a text", "another"], {}, "not one str"),
        ([["a text"]], {}, "at least 2 authors"),
        ([["a text"], []], {}, "Episode 1"),
        ([[""], ["a"]], {}, "Nothing occurs twice"),
        ([["a"], ["a"]], {"epochs": 0}, "epochs cannot be 0"),
    ],
)
def test_mistakes(embed, documents, options, message):
    with pytest.raises(StylelibError, match=message):
        embed(documents, **options)
