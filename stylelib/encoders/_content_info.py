"""The Content-Info half of Author2Vec (Ganguly et al., 2016)."""

import math
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import numpy as np

from stylelib import cache
from stylelib.cache import progress
from stylelib.encoders._doc2vec import checked_documents, doc2vec, doc2vec_version
from stylelib.text import WORD_RULES, words

_HIDDEN = 50
_BATCH = 256  # documents, each paired with its author and with one other
_RATE = 3e-3


def content_info(
    documents: Iterable[Iterable[str]],
    *,
    dimensions: int = 512,
    epochs: int = 15,
    seed: int = 0,
    steps: int = 0,
) -> np.ndarray:
    """A vector for each author, trained with a network that tells whether an author wrote a document.

    Args:
        documents: For each author, a list of texts.
        dimensions: The length of a vector.
        epochs: Passes over the texts, first by Doc2Vec and then by the network.
        seed: Fixes the starting weights, the order of the texts and the sampling.
        steps: The fewest steps that the network takes, each on 256 texts. Few texts make few steps a pass.
    """
    authors = checked_documents(documents, dimensions, epochs, seed)
    counts = np.array([len(texts) for texts in authors])
    passes = max(epochs, math.ceil(steps / math.ceil(counts.sum() / _BATCH)))

    def train() -> dict[str, np.ndarray]:
        split = (list(map(sys.intern, words(text))) for texts in authors for text in texts)
        # At this rate, 15 epochs tell authors apart as well as 40 do at half of it.
        vectors = doc2vec(
            enumerate(split), dimensions=dimensions, epochs=epochs, rate=0.1, sample=1e-4, seed=seed
        )
        return train_authors(vectors, counts, passes, seed)

    code = [Path(__file__), WORD_RULES, doc2vec_version(), version("torch")]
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
