"""Words without a tagger, and TertLE's choice among them by TF-IDF (Wang et al., §A.3)."""

import logging
import math
import re
import warnings
import zlib
from collections import Counter
from functools import cache as memoised
from typing import Any

from stylelib import cache
from stylelib.corpora import HAN

Span = tuple[int, int]

_WORD = re.compile(r"\w+(?:['’]\w+)*")


@memoised
def _segmenter() -> Any:
    with warnings.catch_warnings(action="ignore"):  # jieba's source has old-style escapes.
        import jieba
    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    segmenter.tmp_dir = str(cache.folder())
    return segmenter


def word_spans(text: str) -> list[Span]:
    """Start and end of each word. Chinese has no spaces, so jieba finds its words."""
    spans = [match.span() for match in _WORD.finditer(text)]
    if not HAN.search(text):
        return spans
    words = []
    for start, end in spans:
        if HAN.search(text, start, end):
            words += [
                (start + left, start + right) for _, left, right in _segmenter().tokenize(text[start:end])
            ]
        else:
            words.append((start, end))
    return words


def top_scoring(texts: list[str], share: float, training: list[str]) -> list[list[Span]]:
    """The `share` of each text's words with the highest TF-IDF, with document frequencies from `training`."""
    documents = Counter(
        word for text in training for word in {text[start:end].casefold() for start, end in word_spans(text)}
    )
    chosen = []
    for text in texts:
        spans = word_spans(text)
        words = [text[start:end].casefold() for start, end in spans]
        # scikit-learn's smoothed IDF, which also gives a word that training never saw the highest value.
        score = {
            word: count * (1 + math.log((1 + len(training)) / (1 + documents[word])))
            for word, count in Counter(words).items()
        }
        # Plain rounding would mask nothing in short texts. Rounding by a hash is right on average.
        salt = zlib.crc32(text.encode())
        size = math.floor(share * len(words) + salt / 2**32)
        # Rare words often tie. A hash settles that too, or masks would gather at the start of a text.
        order = sorted(
            (-score[word], zlib.crc32(word.encode(), salt), span)
            for word, span in zip(words, spans, strict=True)
        )
        chosen.append(sorted(span for *_, span in order[:size]))
    return chosen
