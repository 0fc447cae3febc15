"""The encoder of style that comes with stylelib: a small network over counted habits, run in NumPy.

The name of each feature that it counts says in plain words what that is.
"""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from stylelib import cache
from stylelib.corpora.corpus import packed
from stylelib.corpora.language import foreign_language
from stylelib.encoders.encoder import Encoder, Episodes, unit

WEIGHTS = Path(__file__).with_name("style.npz")
WORD_LIST = Path(__file__).with_name("style-words.txt")
WORDS = frozenset(re.sub("#.*", "", WORD_LIST.read_text()).split())
PAIR = " + "  # Joins the two halves of a pair's name.

# A token holds the space before it. Any space short of a blank line is the same, so wrapping changes nothing.
_TOKEN = re.compile(
    r" [a-z]++(?= )|[^\S\n]*+\n[^\S\n]*+\n\s*+|\s*+(?:https?://\S+|\w++(?:'\w++)*+"
    r"|[:;=]-?[()DPp]++(?!\w)|[.!?]++|-++|\*++|\S)"
)
# A printer's, a transcriber's or a phone's choices, by which an edition would pass for an author.
_EDITION = {"—": "--", "–": "-", "…": "..."} | dict.fromkeys("‘’ʼ", "'") | dict.fromkeys("“”«»", '"')
_EDITION |= dict.fromkeys("\u00ad\u200b\u200d\ufe0f\ufeff", "")
_TYPESET = re.compile(f"[{''.join(_EDITION)}]")
_ENDING = re.compile(
    r"(?:'\w{1,2}|(?<=\w\w)(?:ing|ed|ly|tion|sion|ment|ness|ity|ous|ful|less|ive|[ai]ble|al|ic|is[mth]|[ae]n[ct]e?"
    r"|er|est|eth|ate|i[sz]e|our|or|en|ies|es|s|y|e))$"
)
_MARKS = {
    ",": "a comma",
    ".": "a full stop",
    "!": "an exclamation mark",
    "?": "a question mark",
    ";": "a semicolon",
    ":": "a colon",
    "-": "a hyphen",
    "--": "a dash",
    "...": "an ellipsis",
    "(": "an opening bracket",
    ")": "a closing bracket",
    "/": "a slash",
    '"': "a quotation mark",
    "'": "a quotation mark",
}
_BREAK = "a paragraph break"
_BLOCK = 200_000  # Tokens that are counted at a time.
_LATIN = regex.compile(r"\p{Latin}")
_OTHER = regex.compile(r"[\p{L}--\p{Latin}--\p{Common}]", regex.V1)
_LONGEST = 10_000  # Tokens. Longer texts are weighed like those of this length.


class _Token(NamedTuple):
    spaced: bool
    kind: str  # A mark's name, or a word's case.
    symbol: str  # A mark's name, a listed word, or another word's ending.


def _size(word: str, most: int) -> str:
    return f"{min(len(word), most)}{'+' * (len(word) >= most)}"


def _word(word: str) -> tuple[str, str, list[str]]:
    lower = word.lower()
    if word.isdigit():
        return "a number", "a number", [f"a {_size(word, 5)}-digit number"]
    case = "lower-case" if word == lower else "capitalised" if word[1:] == lower[1:] else "mixed-case"
    kind = "an upper-case word" if len(word) > 1 and word.isupper() else f"a {case} word"
    traits = {
        "a contraction": re.search(r"n't$|'(?:m|re|ve|ll|d)$", lower) or ("'" in lower and lower in WORDS),
        "a digit in a word": re.search(r"\d", word),
        "a letter typed three times": re.search(r"([a-z])\1\1", lower),
        "an accented letter": not word.isascii(),
    }
    found = [kind, *(name for name, has in traits.items() if has)]
    if lower in WORDS:
        return kind, f"“{lower}”", [*found, f"“{lower}”", *[f"“{word}” with its capitals"] * (word != lower)]
    ending = _ENDING.search(lower[-7:])
    symbol = f"a word ending in -{ending[0]}" if ending else "a word with no common ending"
    found += [symbol, f"{kind} of length {_size(word, 13)}"]
    return kind, symbol if word == lower else kind, found


@lru_cache(maxsize=200_000)
def _read(typed: str) -> tuple[_Token, list[str]]:
    """A token as its neighbours see it, and the features that it has by itself."""
    if not (core := typed.lstrip()):
        return _Token(False, _BREAK, _BREAK), [_BREAK]
    if "://" in core:
        kind, symbol, found = "a link", "a link", ["a link"]
    elif core[0].isalnum():
        kind, symbol, found = _word(core)
    else:
        symbol = _MARKS.get(core, f"“{core[:4]}”")
        kind = (
            _MARKS.get(core)
            or ("an emoji" if unicodedata.category(core[0]) == "So" else None)
            or ("an emoticon" if core[0] in ":;=" and core[1:] else None)
            or ("a run of marks" if core[1:] else "a symbol")
        )
        found = list(dict.fromkeys([kind, symbol]))
    return _Token(core != typed, kind, symbol), found


@lru_cache(maxsize=200_000)
def _between(first: _Token, second: _Token) -> list[str]:
    """The features of two neighbours."""
    found = [f"{first.symbol}{PAIR}{second.symbol}"]
    if _BREAK in (first.kind, second.kind):
        return [*found, f"{second.kind} after {first.kind}"]
    space = "a space" if second.spaced else "no space"
    marks = {"after": first.kind, "before": second.kind}
    found += [f"{space} {side} {kind}" for side, kind in marks.items() if not kind.endswith("word")]
    return [*found, f"{second.kind} after {first.kind}" + " and no space" * (not second.spaced)]


def _tokens(episode: Sequence[str]) -> list[str]:
    text = "\n\n".join(["", *episode, ""]).replace("_", "")  # Underscores stand for italics.
    if not text.isascii():
        text = _TYPESET.sub(lambda mark: _EDITION[mark[0]], unicodedata.normalize("NFC", text))
    return _TOKEN.findall(text)


def counted(episodes: Sequence[Sequence[str]]) -> Iterator[tuple[sparse.csr_array, np.ndarray, np.ndarray]]:
    """For one block of episodes after another: their counts, each column's name, and their numbers of tokens.

    Documents are read as paragraphs of one text, so an episode's counts are the sum of its documents'.
    """
    for block in packed(map(_tokens, episodes), _BLOCK):
        typed, distinct = pd.factorize(np.fromiter(chain.from_iterable(block), object))
        read = list(map(_read, distinct))
        codes, tokens = pd.factorize(np.fromiter((token for token, _ in read), object))
        # An episode's opening break is there only as a neighbour.
        sizes = np.array([len(own) - 1 for own in block])
        places = np.arange(sizes.sum()) + np.repeat(np.arange(1, len(block) + 1), sizes)
        paired, pairs = pd.factorize(codes[typed[places - 1]] * len(tokens) + codes[typed[places]])
        features = [own for _, own in read]
        features += map(_between, tokens[pairs // len(tokens)], tokens[pairs % len(tokens)])
        columns, names = pd.factorize(np.fromiter(chain.from_iterable(features), object))
        items = np.column_stack([typed[places], len(read) + paired]).ravel()
        has = ones(items, 2 * sizes, len(features)) @ ones(columns, list(map(len, features)), len(names))
        yield has, names, sizes


def ones(columns: np.ndarray, lengths: Sequence[int] | np.ndarray, width: int) -> sparse.csr_array:
    """A one at each of `columns`, of which each row takes its length."""
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    values = np.ones(len(columns), np.float32)
    return sparse.csr_array((values, columns.astype(np.int32), starts), (len(lengths), width))


def counts(episodes: Sequence[Sequence[str]], vocabulary: pd.Index) -> Iterator[sparse.csr_array]:
    """Block by block, each episode's count of each of `vocabulary`, and in a last column of its tokens."""
    for has, names, sizes in counted(episodes):
        columns = vocabulary.get_indexer(names)
        known = has @ ones(columns[columns >= 0], columns >= 0, len(vocabulary))
        yield sparse.hstack([known, sparse.csr_array(sizes[:, None].astype(np.float32))], "csr")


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
