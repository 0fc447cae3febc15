"""The encoder of style that comes with stylelib: a small network over counted habits, run in NumPy."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from stylelib import cache
from stylelib.corpora.language import foreign_language
from stylelib.encoders.encoder import Encoder, Episodes, unit
from stylelib.encoders.habits import PAIR, counts

WEIGHTS = Path(__file__).with_name("style.npz")

_LATIN = regex.compile(r"\p{Latin}")
_OTHER = regex.compile(r"[\p{L}--\p{Latin}--\p{Common}]", regex.V1)
_LONGEST = 10_000  # Tokens. Longer texts are weighed like those of this length.


def inputs(counted: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """What the network takes of `counts`: the root of each rate, and a column for the text's length."""
    tokens, roots = np.maximum(1, counted[:, [-1]].toarray()), counted[:, :-1]
    roots.data = np.sqrt(roots.data / np.repeat(tokens, np.diff(roots.indptr)))
    return roots, np.log(np.minimum(tokens, _LONGEST) / 300)


def forward(weights: Mapping[str, Any], summed: Any, length: Any) -> Any:
    """The layers above the sum of the features' rows, in NumPy or in torch."""
    hidden = (summed @ weights["in"] + length * weights["length"] + weights["bias"]).clip(min=0)
    return summed @ weights["straight"] + hidden @ weights["out"]


class StyleEncoder(Encoder):
    """Reads function words, marks, spacing and the shapes of other words, in English text of any length.

    Get the one that comes with stylelib from `load_encoder("style")`.
    """

    name, mask_token = "style", "xzxzx"  # A word of middling length, with no ending.

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays, self.vocabulary = dict(arrays), pd.Index(arrays["vocabulary"], object)
        self._weights = {name: one.astype("f4") for name, one in arrays.items() if one.dtype.kind == "f"}
        if (marks := arrays.get("sketch")) is not None:
            self.sketch, self.training = marks, {"authors": len(np.unique(marks[:, 1]))}

    def encode(self, episodes: Episodes) -> np.ndarray:
        """A row of unit length for each episode."""
        weights = self._weights
        rows = [
            unit(forward(weights, roots @ weights["rows"] - weights["centre"], length))
            for roots, length in map(inputs, self._counts(episodes))
        ]
        return np.concatenate([np.empty((0, len(weights["centre"])), np.float32), *rows])

    def habits(self, episodes: Episodes) -> pd.DataFrame:
        """A row for each episode, with its rate per token of each habit, such as "no space after a comma"."""
        readable = np.flatnonzero([PAIR not in name for name in self.vocabulary])
        blocks = self._counts(episodes)
        rates = [one[:, readable].toarray() / np.maximum(1, one[:, [-1]].toarray()) for one in blocks]
        return pd.DataFrame(np.concatenate(rates) if rates else None, columns=self.vocabulary[readable])

    def _counts(self, episodes: Episodes) -> Iterator[sparse.csr_array]:
        checked = self._checked(episodes)
        if language := foreign_language([one[0][:1000] for one in checked[:: 1 + len(checked) // 17]]):
            warnings.warn(
                f"The encoder {self.name!r} knows only English words, and this text looks like {language}, "
                "so it reads little but the punctuation and the lengths of words.",
                stacklevel=3,
            )
        return counts(checked, self.vocabulary)

    def _require_known(self, texts: Sequence[str]) -> None:
        # A card has judged its corpus as a whole, and a stray document must not stop it.
        for text in texts if self.kind == "encoder" else ():
            # A face such as (ツ) has few letters.
            if len(other := _OTHER.findall(text)) > len(_LATIN.findall(text)) and len(set(other)) > 3:
                raise self._error(
                    f"cannot read the text that starts {text[:20]!r}, which is not in the Latin script",
                    "leave that text out, or choose a model of its language or a multilingual one",
                )


def load_style() -> StyleEncoder:
    return StyleEncoder(cache.read_arrays(WEIGHTS))
