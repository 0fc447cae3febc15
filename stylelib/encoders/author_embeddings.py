"""Terreau et al.'s two embeddings that learn a vector for each author, on a repeatable Doc2Vec."""

import io
import math
import random
import string
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache
from stylelib.cache import progress
from stylelib.encoders.encoder import Episodes, as_episodes
from stylelib.errors import StylelibError
from stylelib.text import WORD_RULES, words

_HIDDEN = 50
_BATCH = 256  # Documents, each paired with its author and with one other.
_RATE = 3e-3
_BOUNDARIES = frozenset(f" {string.punctuation}“”")
_LONGEST = 10_000  # gensim ignores a document's tokens beyond this.
_TURN, _SAID = threading.Lock(), io.StringIO()
_STREAMS: list[Any] = []  # The real stderr, once for each training that is under way.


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
        split = (list(map(sys.intern, words(text))) for texts in authors for text in texts)
        # At this rate, 15 epochs tell authors apart as well as 40 do at half of it.
        vectors = doc2vec(
            enumerate(split), dimensions=dimensions, epochs=epochs, rate=0.1, sample=1e-4, seed=seed
        )
        return train_authors(vectors, counts, passes, seed)

    code = [Path(__file__), WORD_RULES, version("gensim"), version("torch")]
    key = [authors, dimensions, epochs, passes, seed, code]
    return cache.arrays("content_info", key, train)["authors"]


def train_authors(vectors: np.ndarray, counts: np.ndarray, epochs: int, seed: int) -> dict[str, np.ndarray]:
    """The trained `authors` and each epoch's `loss`, from document vectors in runs of `counts` by author."""
    import torch
    from torch import nn

    vectors = vectors - vectors.mean(axis=0)
    means = np.add.reduceat(vectors, counts.cumsum() - counts) / counts[:, None]
    writers = torch.from_numpy(np.repeat(np.arange(len(counts)), counts))

    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(int(seed))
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
        losses = np.zeros(epochs)
        for epoch in progress(range(epochs), "Content-Info", unit=" epochs"):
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
                losses[epoch] += loss.item() * len(batch) / len(writers)
    return {"authors": authors.weight.detach().numpy(), "loss": losses}


def ngram_doc2vec(
    documents: Episodes, *, dimensions: int = 300, epochs: int = 10, seed: int = 0
) -> np.ndarray:
    """A vector for each author, trained to predict their typed trigrams (Maharjan et al., 2019).

    Args:
        documents: For each author, a list of texts.
        dimensions: The length of a vector.
        epochs: Passes over the texts.
        seed: Fixes the starting vectors, the order of the texts and the sampling.
    """
    authors = _checked(documents, dimensions, epochs, seed)

    def train() -> dict[str, np.ndarray]:
        tagged = ((author, typed_trigrams(text)) for author, texts in enumerate(authors) for text in texts)
        # Twice the original rate, with which 10 epochs tell authors apart as well as 30 do.
        vectors = doc2vec(tagged, dimensions=dimensions, epochs=epochs, rate=0.05, sample=1e-5, seed=seed)
        return {"authors": vectors}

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
    for name, value, least in (("dimensions", dimensions, 1), ("epochs", epochs, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise StylelibError(f"`{name}` is {value!r}: give a whole number from {least}.")
    if len(authors := as_episodes(documents)) < 2:
        raise StylelibError("An author embedding learns to tell authors apart: give at least 2 authors.")
    return authors


def doc2vec(
    documents: Iterable[tuple[int, Sequence[str]]],
    *,
    dimensions: int,
    epochs: int,
    rate: float,
    sample: float,
    seed: int,
) -> np.ndarray:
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
    model = Doc2Vec(
        dm=0,
        vector_size=dimensions,
        negative=5,
        min_count=2,
        sample=sample,
        alpha=rate,
        min_alpha=0.001,
        workers=1,
        seed=seed,
    )
    model.build_vocab(pieces)
    if not len(model.wv):
        raise StylelibError(
            "Nothing occurs twice in these documents, so Doc2Vec cannot learn: give more text."
        )

    order = random.Random(int(seed))
    passes = [piece for _ in range(epochs) for piece in order.sample(pieces, len(pieces))]
    with progress(passes, "Doc2Vec", unit=" texts") as bar, _without_false_alarms():
        model.train(bar, total_words=epochs * model.corpus_total_words, epochs=1)
    return model.dv.vectors


@contextmanager
def _without_false_alarms() -> Iterator[None]:
    """gensim 4.4 mistakes a dot product of exactly -1 for an error, and prints that. Training is unharmed.

    Two threads may train at once and end in either order, so only the last gives stderr back.
    """
    with _TURN:
        _STREAMS.append(_STREAMS[0] if _STREAMS else sys.stderr)
        if len(_STREAMS) == 1:
            sys.stderr = _SAID
    try:
        yield
    finally:
        with _TURN:
            stream = _STREAMS.pop()
            if not _STREAMS:
                sys.stderr = stream
                stream.writelines(
                    line for line in _SAID.getvalue().splitlines(True) if "our_dot_" not in line
                )
                _SAID.seek(0)
                _SAID.truncate()
