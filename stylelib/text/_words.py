"""What a word is, in any script and without a tagger."""

import logging
import warnings
from functools import cache as memoised
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import regex

from stylelib import cache
from stylelib.corpora import HAN
from stylelib.text._typography import ADDRESS, MAY_HOLD_ADDRESS, TYPOGRAPHY_RULES, spelt

WORD_RULES = [Path(__file__), TYPOGRAPHY_RULES]  # For cache keys.
Span = tuple[int, int]

# Letters and digits with their combining marks. One that starts an emoji, as in a keycap, is neither.
_RUN = r"[\p{L}\p{N}](?![\ufe0f\u20e3])[\p{L}\p{N}\p{M}]*+"
# An apostrophe joins two runs, and so do invisible characters, but for the zero-width space.
WORD = rf"{_RUN}(?:(?:['’‘′´`＇]|[^\P{{Cf}}\u200b]++\p{{M}}*+){_RUN})*+"
_WORD = regex.compile(WORD)
_BESIDE_HAN = regex.compile(rf"{HAN.pattern}|(?<={HAN.pattern}\p{{M}}*)[\p{{L}}\p{{N}}]")
_MOST_HAN = 500  # jieba takes quadratic time over a run of characters that it does not know.


def word_spans(text: str) -> list[Span]:
    """Start and end of each word. An address is one word. Chinese has no spaces, so jieba finds its words."""
    spans, done = [], 0
    for address in ADDRESS.finditer(text) if MAY_HOLD_ADDRESS.search(text) else ():
        spans += [*(word.span() for word in _WORD.finditer(text, done, address.start())), address.span()]
        done = address.end()
    spans += [word.span() for word in _WORD.finditer(text, done)]
    return [word for span in spans for word in _segmented(text, *span)] if HAN.search(text) else spans


def words(text: str) -> list[str]:
    """The word in each of `word_spans`, in a form that case and typography do not change."""
    return [_form(text[start:end]) for start, end in word_spans(text)]


@lru_cache(maxsize=100_000)
def _form(word: str) -> str:
    return (word if word.isascii() and word.isalnum() else spelt(word)).casefold()


def _segmented(text: str, start: int, end: int) -> list[Span]:
    if not HAN.search(text, start, end):
        return [(start, end)]
    cuts = [
        first + left
        for first in range(start, end, _MOST_HAN)
        for _, left, _ in _segmenter().tokenize(text[first : min(end, first + _MOST_HAN)])
    ]
    # jieba would cut other scripts letter by letter.
    return list(pairwise([start, *(cut for cut in cuts[1:] if _BESIDE_HAN.match(text, cut)), end]))


@memoised
def _segmenter() -> Any:
    with warnings.catch_warnings(action="ignore"):  # jieba's source has old-style escapes.
        import jieba
    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    segmenter.tmp_dir = str(cache.folder())
    return segmenter
