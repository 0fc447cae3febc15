"""What the two author embeddings share: their input, their cache key, and a repeatable Doc2Vec."""

import io
import random
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from stylelib.cache import progress
from stylelib.errors import StylelibError, as_items, as_texts

_LONGEST = 10_000  # gensim ignores a document's tokens beyond this
_TURN, _SAID = threading.Lock(), io.StringIO()
_STREAMS: list[Any] = []  # The real stderr, once for each training that is under way.


def checked_documents(
    documents: Iterable[Iterable[str]], dimensions: int, epochs: int, seed: int
) -> list[list[str]]:
    """`documents` as a list of texts for each author, once they and the settings are found usable."""
    for name, value, least in (("dimensions", dimensions, 1), ("epochs", epochs, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise StylelibError(f"`{name}` is {value!r}: give a whole number from {least}.")
    if isinstance(documents, str | bytes) or not isinstance(documents, Iterable):
        raise StylelibError("`documents` must hold a list of texts for each author: give a list of lists.")
    numbered = enumerate(as_items(documents, "documents"))
    authors = [as_texts(texts, f"documents[{row}]") for row, texts in numbered]
    if len(authors) < 2:
        raise StylelibError("An author embedding learns to tell authors apart: give at least 2 authors.")
    for row, texts in enumerate(authors):
        if not texts:
            raise StylelibError(f"Author {row} of `documents` has no texts: drop that author or add a text.")
    return authors


def doc2vec_version() -> list[Any]:
    """What stands for `doc2vec` in a cache key."""
    return [Path(__file__), version("gensim")]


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
