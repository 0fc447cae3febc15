"""What is counted in a text: the three views of the default method, or a user's encoder."""

import math
import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from stylelib.corpora.language import HAN
from stylelib.encoders import Encoder, load_encoder
from stylelib.errors import StylelibError

_BITS = 16  # Features are hashed to columns, so counting needs no vocabulary and is done once.
COUNTED, _ENCODED = 2000, 300  # The characters in a passage.
_MOST_ENCODED = 30_000
# A printer's or an editor's choices, by which an edition would pass for an author.
_EDITION = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "—": "--", "_": None})
_TOKEN = re.compile(r"\w+(?:'\w+)*|\S")
_STEM = re.compile(r"\w{3,}(?=\w\w)")
_BREAKS = [re.compile(mark) for mark in (r"[.!?…][\"'”’»)]*\s+|[。！？]+", r"[,;:]\s+", r"\s+")]


class View(NamedTuple):
    """One way to turn text into numbers. A method is a mapping of names to views, whose scores it averages.

    Attributes:
        cut: From a text to its passages.
        read: From passages to a sparse matrix with a row for each.
        most: How many characters of a text it can afford to read.
    """

    cut: Callable[[str], list[str]]
    read: Callable[[Sequence[str]], Any]
    most: float = math.inf

    def means(self, texts: Sequence[Sequence[str]], squares: bool = False) -> Any:
        """The mean row of each text's passages, weighted by their length, and if asked the mean square."""
        distinct: dict[str, int] = {}
        columns = [distinct.setdefault(passage, len(distinct)) for text in texts for passage in text]
        sizes = [np.array([len(passage) or 1 for passage in text], np.float32) for text in texts]
        starts = np.cumsum([0, *map(len, texts)], dtype=np.int32)
        shares = sparse.csr_array(
            (np.concatenate([size / size.sum() for size in sizes]), np.array(columns, np.int32), starts)
        )
        rows = self.read(list(distinct))
        return (shares @ rows, shares @ squared(rows)) if squares else shares @ rows


Method = Mapping[str, View]


def squared(rows: Any) -> Any:
    """Each entry squared. SciPy's `power` would first sort the columns, which is most of the work."""
    return sparse.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape)


def equal_pieces(text: str, length: float) -> list[str]:
    """`text` in pieces of about `length` characters, which end at a space where one is near."""
    count = max(1, round(len(text) / length))
    places = (part * len(text) // count for part in range(1, count))
    cuts = [text.find(" ", place, place + int(min(30, length / 2))) + 1 or place for place in places]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def evenly(items: list[Any], share: float) -> list[Any]:
    """That share of the items, evenly spaced, or all of them if it is above 1."""
    count = math.ceil(len(items) * min(1, share))
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]


def _four_grams(text: str) -> np.ndarray:
    codes = np.frombuffer(f" {text} ".encode("utf-32-le"), np.uint32)
    hashes = np.zeros(max(0, len(codes) - 3), np.uint64)
    for step in range(4):
        hashes = (hashes ^ codes[step : step + len(hashes)]) * np.uint64(0x9E3779B97F4A7C15)
    return hashes >> np.uint64(64 - _BITS)


def _masked_four_grams(text: str) -> np.ndarray:
    """A word of five letters or more keeps only its last two, which hides most content in any language."""
    return _four_grams(_STEM.sub("*", text))


def _tokens(text: str) -> np.ndarray:
    """Words as they are typed, and marks. Each Chinese character stands for a word."""
    tokens = _TOKEN.findall(text if text.isascii() else HAN.sub(r" \g<0> ", text))
    return np.array([zlib.crc32(token.encode()) for token in tokens], np.uint32) >> (32 - _BITS)


def _counting(features: Callable[[str], np.ndarray]) -> View:
    def read(passages: Sequence[str]) -> Any:
        found = [
            np.unique(features(text.translate(_EDITION).strip()).astype(np.int32), return_counts=True)
            for text in passages
        ]
        # The root of a rate has about the same noise whether the feature is rare or common.
        roots = np.concatenate([np.sqrt(counts / counts.sum(), dtype=np.float32) for _, counts in found])
        starts = np.cumsum([0, *(len(counts) for _, counts in found)], dtype=np.int32)
        columns = np.concatenate([columns for columns, _ in found])
        return sparse.csr_array((roots, columns, starts), (len(passages), 2**_BITS))

    return View(lambda text: equal_pieces(text, COUNTED), read)


COUNTS: Method = {
    "4-grams": _counting(_four_grams),
    "masked 4-grams": _counting(_masked_four_grams),
    "Delta": _counting(_tokens),
}
"""The default method: character 4-grams, the same of masked text, and cosine Delta on words and marks."""


def load_reader(encoder: Any, trust_remote_code: bool) -> Encoder:
    """A user's encoder, which must be able to read a new text by itself."""
    if (reader := load_encoder(encoder, trust_remote_code=trust_remote_code)).kind != "encoder":
        raise StylelibError(
            "A baseline or a file of vectors cannot read a new text by itself: give a model or a function, "
            "or leave the encoder out."
        )
    return reader.afresh()


def encoded_passages(text: str, encoders: Collection[Encoder]) -> list[str]:
    """About 30,000 characters at most, from all through `text`, in passages that the encoders read whole.

    They are short, since an explanation rereads a passage once for each word in it.
    """

    def halved(text: str) -> list[str]:
        if len(text) < 2 or (len(text) <= _ENCODED and all(one.reads_whole(text) for one in encoders)):
            return [text]
        found = (mark.search(text, len(text) // 4, len(text) * 3 // 4) for mark in _BREAKS)
        middle = next((match.end() for match in found if match), len(text) // 2)
        return [piece for half in (text[:middle], text[middle:]) for piece in halved(half.strip()) if piece]

    stretches = evenly(equal_pieces(text.strip(), COUNTED), _MOST_ENCODED / max(1, len(text)))
    return [passage for stretch in stretches for passage in halved(stretch.strip())]


def encoding(encoder: Encoder) -> View:
    """The view of an encoder, which reads each passage by itself."""
    return View(
        lambda text: encoded_passages(text, [encoder]),
        lambda passages: sparse.csr_array(encoder.encode([[passage] for passage in passages])),
        _MOST_ENCODED,
    )
