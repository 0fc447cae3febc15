"""TertLE's choice of words by TF-IDF (Wang et al., §A.3)."""

import math
import zlib
from collections import Counter

from stylelib.text._typography import ADDRESS
from stylelib.text._words import Span, word_spans, words


def top_scoring(texts: list[str], share: float, training: list[str]) -> list[list[Span]]:
    """The `share` of each text's words with the highest TF-IDF, with document frequencies from `training`.

    Addresses go before any other word.
    """
    documents = Counter(word for text in training for word in set(words(text)))
    chosen = []
    for text in texts:
        found = words(text)
        # scikit-learn's smoothed IDF, which also gives a word that training never saw the highest value.
        score = {
            word: count * (1 + math.log((1 + len(training)) / (1 + documents[word])))
            for word, count in Counter(found).items()
        }
        score |= {word: math.inf for word in score if not word.isalnum() and ADDRESS.match(word)}
        # Plain rounding would mask nothing in short texts. Rounding by a hash is right on average.
        salt = zlib.crc32(" ".join(found).encode())
        size = math.floor(share * len(found) + salt / 2**32)
        # Rare words often tie. A hash settles that too, or masks would gather at the start of a text.
        order = sorted(
            (-score[word], zlib.crc32(word.encode(), salt), span)
            for word, span in zip(found, word_spans(text), strict=True)
        )
        chosen.append(sorted(span for *_, span in order[:size]))
    return chosen
