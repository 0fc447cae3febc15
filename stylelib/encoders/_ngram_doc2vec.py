"""Doc2Vec on typed character trigrams (Maharjan et al., 2019)."""

import string
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from stylelib import cache
from stylelib.encoders._doc2vec import checked_documents, doc2vec, doc2vec_version

_BOUNDARIES = frozenset(f" {string.punctuation}“”")


def ngram_doc2vec(
    documents: Iterable[Iterable[str]], *, dimensions: int = 300, epochs: int = 10, seed: int = 0
) -> np.ndarray:
    """A vector for each author, trained to predict the typed trigrams of that author's texts.

    Args:
        documents: For each author, a list of texts.
        dimensions: The length of a vector.
        epochs: Passes over the texts.
        seed: Fixes the starting vectors, the order of the texts and the sampling.
    """
    authors = checked_documents(documents, dimensions, epochs, seed)

    def train() -> dict[str, np.ndarray]:
        tagged = ((author, typed_trigrams(text)) for author, texts in enumerate(authors) for text in texts)
        # Twice the original rate, with which 10 epochs tell authors apart as well as 30 do.
        vectors = doc2vec(tagged, dimensions=dimensions, epochs=epochs, rate=0.05, sample=1e-5, seed=seed)
        return {"authors": vectors}

    key = [authors, dimensions, epochs, seed, Path(__file__), doc2vec_version()]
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
