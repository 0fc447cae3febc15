"""Removing signatures, which would give an author away without any style."""

import re
from collections import Counter

from stylelib.corpora._study.filters import Authors, rewritten

# Sentences and lines alternate with the space between them, so that joining them gives the text back.
_GAP = re.compile(r"([ \t\xa0]*\n\s*|(?<=[.!?]) +|  +)")
_LONG, _SHORT = 30, 10  # characters at least
_SIGN_OFF = 200  # characters at most
# Ratings and headings recur too, but they are how their author writes a review.
_HABIT = re.compile(r"[0-9] ?/ ?[0-9]|out of|\*\*|:$|^[^A-Za-z]*$", re.I)
_ADDRESS = re.compile(r"https?://|www\.|\w\.(?:com|net|org|co\.uk)\b", re.I)


def without_stock_phrases(authors: Authors) -> Authors:
    """Texts without what their author pastes into at least four of them, and at least a tenth.

    That is a long sentence or line anywhere, such as a motto or a key to ratings, or any closing line.
    A short sentence may be a turn of phrase, and goes only if half the texts have it.
    """
    stock = {author: _stock({doc.text for doc in documents}) for author, documents in authors.items()}
    return rewritten(authors, lambda author, text: _without(text, *stock[author]))


def without_sign_off(author: str, text: str) -> str:
    """`text` without the closing sentences that hold its author's name or a web address."""
    parts = _GAP.split(text)
    while len(parts) > 1 and len(last := parts[-1]) <= _SIGN_OFF:
        if not (names_author(author, last) or _ADDRESS.search(last)):
            break
        del parts[-2:]
    return "".join(parts)


def names_author(author: str, text: str) -> bool:
    """Whether a user name stands in `text` as a word of its own, in any case."""
    name, text = author.lower(), text.lower()
    return name in text and bool(re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text))


def _stock(texts: set[str]) -> tuple[set[str], set[str]]:
    sentences: Counter[str] = Counter()
    closings: Counter[str] = Counter()
    for text in texts:
        sentences.update({part for part in _GAP.split(text)[::2] if len(part) >= _SHORT})
        body, _, closing = text.rpartition("\n")
        if body and not _HABIT.search(closing):
            closings[closing.strip()] += 1
    often, mostly = max(4, len(texts) / 10), max(4, len(texts) / 2)
    stock = {
        sentence
        for sentence, times in sentences.items()
        if (times >= often and len(sentence) >= _LONG) or (times >= mostly and not _HABIT.search(sentence))
    }
    return stock, {closing for closing, times in closings.items() if times >= often}


def _without(text: str, sentences: set[str], closings: set[str]) -> str:
    body, _, closing = text.rpartition("\n")
    if body and closing.strip() in closings:
        text = body
    if not sentences:
        return text
    first, *rest = _GAP.split(text)
    kept, gap = [] if first in sentences else [first], ""
    for before, sentence in zip(rest[::2], rest[1::2], strict=True):
        # A paragraph break outlives the sentence that followed it.
        gap = gap if "\n" in gap else before
        if sentence not in sentences:
            kept += [gap, sentence]
            gap = ""
    return "".join(kept)
