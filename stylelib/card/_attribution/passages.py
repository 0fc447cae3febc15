"""A text of any length as passages that an encoder reads whole, and those as one vector."""

import math
import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from stylelib.card._encoders import AuditedEncoder, load_audited
from stylelib.corpora import EPISODE_LENGTH, Work, as_work
from stylelib.encoders import unit
from stylelib.errors import StylelibError

# In characters. An explanation rereads a passage once for each of its words, so passages are short.
_PASSAGE, _MOST = 300, 30_000
_BREAKS = [
    re.compile(pattern) for pattern in (r"\n\s*\n", r"[.!?…][\"'”’»)]*\s+|[。！？]+", r"[,;:]\s+", r"\s+")
]


def load_reader(encoder: Any, trust_remote_code: bool) -> list[AuditedEncoder]:
    """The encoder, then 4-grams and Delta."""
    first, *rest = load_audited([encoder], trust_remote_code=trust_remote_code, taken=())
    if first.kind != "encoder":
        raise StylelibError("A file of vectors cannot read a new text: give a model or a function.")
    return [first, *rest[:2]]


def is_path(text: Any) -> bool:
    """Whether a file's name was given in place of its text. A bare word is taken for a word."""
    named = isinstance(text, str) and re.search(r"\w[./\\]\w|\w/$", text) and os.path.exists(text)  # noqa: PTH110
    return isinstance(text, os.PathLike) or bool(named)


def passages(work: Work, readers: Sequence[AuditedEncoder]) -> list[str]:
    """About 30,000 characters at most, from all through the work, in pieces within every reader's limit."""
    short = _halved(_evenly(work.documents, 4 * _MOST), lambda text: len(text) <= _PASSAGE)
    return _halved(_evenly(short, _MOST), lambda text: all(one.reads_whole(text) for one in readers))


def read(documents: Iterable[str], readers: Sequence[AuditedEncoder]) -> list[str]:
    """The passages of one writer's documents, each of which is read as a known work would be."""
    return [passage for text in documents for passage in passages(as_work([text]), readers)]


def _evenly(texts: list[str], characters: int) -> list[str]:
    count = math.ceil(len(texts) * min(1, characters / max(1, sum(map(len, texts)))))
    return [texts[(2 * part + 1) * len(texts) // (2 * count)] for part in range(count)]


def _halved(texts: Iterable[str], fits: Callable[[str], bool]) -> list[str]:
    """Each text, cut at the strongest break near its middle until the pieces fit."""
    pieces = []
    for text in filter(None, map(str.strip, texts)):
        if len(text) == 1 or fits(text):
            pieces.append(text)
            continue
        found = (pattern.search(text, len(text) // 4, len(text) * 3 // 4) for pattern in _BREAKS)
        middle = next((match.end() for match in found if match), len(text) // 2)
        pieces += _halved([text[:middle], text[middle:]], fits)
    return pieces


def embed(encoder: Any, texts: Sequence[list[str]]) -> np.ndarray:
    """A row of unit length for each list of passages."""
    return unit(mean_episodes(encoder, texts))


def mean_episodes(encoder: Any, texts: Sequence[list[str]]) -> np.ndarray:
    """For each list of passages, the mean vector of its episodes, none of which is longer than UAR's."""
    counts = [math.ceil(len(text) / EPISODE_LENGTH) for text in texts]
    episodes = [
        text[part * len(text) // count : (part + 1) * len(text) // count]
        for text, count in zip(texts, counts, strict=True)
        for part in range(count)
    ]
    return np.add.reduceat(encoder.encode(episodes), np.cumsum([0, *counts[:-1]])) / np.array(counts)[:, None]
