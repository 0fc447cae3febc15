"""Terreau et al.'s two embeddings that learn a vector for each author, on a repeatable Doc2Vec."""

import io
import math
import random
import string
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache
from stylelib.encoders.encoder import Episodes, as_episodes
from stylelib.errors import Count, Natural, StylelibError, check_parameter
from stylelib.text.typography import WORD_RULES, words

Tagged = Iterable[tuple[int, Sequence[str]]]

_HIDDEN = 50
_BATCH = 256  # Documents, each paired with its author and with one other.
_RATE = 3e-3
_BOUNDARIES = frozenset(f" {string.punctuation}“”")
_LONGEST = 10_000  # gensim ignores a document's tokens beyond this.


def content_info(
    documents: Episodes, *, dimensions: int = 512, epochs: int = 15, seed: int = 0, steps: int = 0
) -> np.ndarray:
    """A vector for each author, trained with a network that tells whether an author wrote a document.

    This is the Content-Info half of Author2Vec (Ganguly et al., 2016).

    Args:
        documents: For each author, a list of texts.
        dimensions: The length of a vector.
        epochs: Passes over the texts, first by Doc2Vec and then by the network.
        seed: Fixes the starting weights, the order of the texts and the sampling.
        steps: The fewest steps that the network takes, each on 256 texts. Few texts make few steps a pass.
    """
    authors = _checked(documents, dimensions, epochs, seed)
    counts = np.array([len(texts) for texts in authors])
    passes = max(epochs, math.ceil(steps / math.ceil(counts.sum() / _BATCH)))

    def train() -> dict[str, np.ndarray]:
        split = enumerate(list(map(sys.intern, words(text))) for texts in authors for text in texts)
        # At this rate, 15 epochs tell authors apart as well as 40 do at half of it.
        vectors = doc2vec(split, dimensions, epochs, seed, rate=0.1, sample=1e-4)
        return {"authors": train_authors(vectors, counts, passes, seed)}

    code = [Path(__file__), WORD_RULES, version("gensim"), version("torch")]
    key = [authors, dimensions, epochs, passes, seed, code]
    return cache.arrays("content_info", key, train)["authors"]


def train_authors(vectors: np.ndarray, counts: np.ndarray, epochs: int, seed: int) -> np.ndarray:
    """The authors' trained vectors, from document vectors in runs of `counts` by author."""
    import torch
    from torch import nn

    vectors = vectors - vectors.mean(axis=0)
    means = np.add.reduceat(vectors, counts.cumsum() - counts) / counts[:, None]
    writers = torch.from_numpy(np.repeat(np.arange(len(counts)), counts))

    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        authors, documents = (
            nn.Embedding.from_pretrained(torch.tensor(table, dtype=torch.float32), freeze=False, sparse=True)
            for table in (means, vectors)
        )
        shared = nn.Sequential(nn.Linear(vectors.shape[1], _HIDDEN), nn.Tanh())
        judge = nn.Sequential(nn.Linear(2 * _HIDDEN, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, 2))
        optimisers = [
            torch.optim.SparseAdam([authors.weight, documents.weight], lr=_RATE),
            torch.optim.Adam([*shared.parameters(), *judge.parameters()], lr=_RATE),
        ]
        for _ in cache.progress(range(epochs), "Content-Info", unit=" epochs"):
            for batch in torch.randperm(len(writers)).split(_BATCH):
                others = (writers[batch] + torch.randint(1, len(counts), batch.shape)) % len(counts)
                a = shared(authors(torch.cat([others, writers[batch]])))
                d = shared(documents(batch)).repeat(2, 1)
                wrote = torch.arange(2).repeat_interleave(len(batch))
                loss = nn.functional.cross_entropy(judge(torch.cat([a * d, (a - d).abs()], dim=1)), wrote)
                loss.backward()
                for optimiser in optimisers:
                    optimiser.step()
                    optimiser.zero_grad()
    return authors.weight.detach().numpy()


def ngram_doc2vec(
    documents: Episodes, *, dimensions: int = 300, epochs: int = 10, seed: int = 0
) -> np.ndarray:
    """A vector for each author, trained to predict their typed trigrams (Maharjan et al., 2019).

    The arguments are as for `content_info`.
    """
    authors = _checked(documents, dimensions, epochs, seed)

    def train() -> dict[str, np.ndarray]:
        tagged = ((author, typed_trigrams(text)) for author, texts in enumerate(authors) for text in texts)
        # Twice the original rate, with which 10 epochs tell authors apart as well as 30 do.
        return {"authors": doc2vec(tagged, dimensions, epochs, seed, rate=0.05, sample=1e-5)}

    key = [authors, dimensions, epochs, seed, Path(__file__), version("gensim")]
    return cache.arrays("ngram_doc2vec", key, train)["authors"]


def typed_trigrams(text: str) -> list[str]:
    """Every run of three characters. Those that start a word, end one or are one carry that as a label."""
    padded = f" {' '.join(text.split())} "
    # Interned, so that a corpus costs a pointer a character and not a string.
    return [sys.intern(_typed(padded[start : start + 5])) for start in range(len(padded) - 4)]


def _typed(window: str) -> str:
    trigram = window[1:4]
    if not trigram.isalnum():
        return trigram
    if window[0] in _BOUNDARIES:
        return f"word:{trigram}" if window[4] in _BOUNDARIES else f"prefix:{trigram}"
    return f"suffix:{trigram}" if window[4] in _BOUNDARIES else trigram


def _checked(documents: Episodes, dimensions: int, epochs: int, seed: int) -> list[list[str]]:
    """`documents` as a list of texts for each author, once they and the settings are found usable."""
    check_parameter("dimensions", dimensions, Count)
    check_parameter("epochs", epochs, Count)
    check_parameter("seed", seed, Natural)
    if len(authors := as_episodes(documents)) < 2:
        raise StylelibError("An author embedding learns to tell authors apart: give at least 2 authors.")
    return authors


def doc2vec(documents: Tagged, dimensions: int, epochs: int, seed: int, rate: float, sample: float) -> Any:
    """A DBOW vector for each tag, from (tag, tokens) pairs whose tags count up from 0.

    The learning rate falls from `rate` to 0.001. `sample` is the threshold for thinning out frequent tokens.
    """
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    pieces = [
        TaggedDocument(tokens[start : start + _LONGEST], [tag])
        for tag, tokens in documents
        for start in range(0, max(1, len(tokens)), _LONGEST)
    ]
    # One worker, because threads that race to update the vectors give a different result each time.
    fixed = {"workers": 1, "dm": 0, "negative": 5, "min_count": 2, "min_alpha": 0.001}
    model = Doc2Vec(vector_size=dimensions, sample=sample, alpha=rate, seed=seed, **fixed)
    model.build_vocab(pieces)
    if not len(model.wv):
        raise StylelibError("Nothing occurs twice in these texts, so Doc2Vec cannot learn: give more text.")

    order = random.Random(seed)
    passes = [piece for _ in range(epochs) for piece in order.sample(pieces, len(pieces))]
    # gensim 4.4 mistakes a dot product of exactly -1 for an error, and prints that. Training is unharmed.
    with cache.progress(passes, "Doc2Vec", unit=" texts") as bar, redirect_stderr(io.StringIO()):
        model.train(bar, total_words=epochs * model.corpus_total_words, epochs=1)
    return model.dv.vectors
