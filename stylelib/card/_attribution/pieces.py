"""A passage as words, marks and spaces, and what is left when some of those are taken out."""

import re
from collections.abc import Collection, Sequence

import pandas as pd
import regex

from stylelib.corpora import HAN
from stylelib.text import EMOJI, word_spans

KINDS = CONTENT, FUNCTION, TYPOGRAPHY = ("content words", "function words", "typography")
SPACE = "space"  # A single one, which says nothing.

_BETWEEN_WORDS = regex.compile(rf"\s+|{EMOJI}|(\S)\1*")
_GONE = "\uffff"  # Not a character, so no text has it.
_GAP = re.compile(rf" ?{_GONE}(?: ?{_GONE})* ?")


def cut_up(passages: Sequence[str], content: Sequence[Sequence[tuple[int, int]]]) -> pd.DataFrame:
    """The `document`, `text` and `kind` of each piece. A word is content if it overlaps a `content` span."""
    rows = []
    for number, (passage, spans) in enumerate(zip(passages, content, strict=True)):
        done = 0
        for start, end in [*word_spans(passage), (len(passage), len(passage))]:
            marks = (mark[0] for mark in _BETWEEN_WORDS.finditer(passage, done, start))
            rows += [(number, mark, SPACE if mark == " " else TYPOGRAPHY) for mark in marks]
            if start < end:
                overlaps = any(left < end and start < right for left, right in spans)
                rows.append((number, passage[start:end], CONTENT if overlaps else FUNCTION))
            done = end
    return pd.DataFrame(rows, columns=["document", "text", "kind"])


def retyped(pieces: pd.DataFrame) -> pd.DataFrame:
    """The pieces without the typography that is inside words: capitals, and curly apostrophes."""
    plain = [text.lower().replace("’", "'") for text in pieces["text"]]
    return pieces.assign(text=pieces["text"].where(pieces["kind"] == TYPOGRAPHY, plain))


def without(pieces: pd.DataFrame, removals: Sequence[Collection[int]]) -> list[list[str]]:
    """The passages, once for each set of rows to take out."""
    texts, documents = pieces["text"].tolist(), pieces["document"].tolist()
    rows_of = list(pieces.groupby("document").indices.values())
    whole = ["".join(texts[row] for row in rows) for rows in rows_of]
    versions = []
    for removed in map(set, removals):
        version = list(whole)
        for number in {documents[row] for row in removed}:
            marked = "".join(_GONE if row in removed else texts[row] for row in rows_of[number])
            version[number] = _GAP.sub(_closed, marked)
        versions.append(version)
    return versions


def _closed(gap: re.Match[str]) -> str:
    """One space or none, so that a removal neither joins two words nor leaves a sign of itself."""
    before, after = gap.string[: gap.start()][-1:], gap.string[gap.end() :][:1]
    if not before.strip() or not after.strip() or (HAN.match(before) and HAN.match(after)):
        return ""
    parts_words = after.isalnum() and (before.isalnum() or " " in gap[0])
    return " " if gap[0].endswith(" ") or parts_words else ""
