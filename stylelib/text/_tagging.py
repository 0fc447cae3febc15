"""Universal part-of-speech tags, by character offset."""

from collections.abc import Iterable, Iterator
from functools import cache as memoised
from pathlib import Path
from typing import Any

import numpy as np
import regex

from stylelib import cache
from stylelib.text import _stanza
from stylelib.text._spacy import load_pipeline, pipeline_language, pipeline_version
from stylelib.text._typography import A_FACE, AN_ADDRESS, TYPOGRAPHY_RULES, Retyped, plain
from stylelib.text._words import WORD

_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
UPOS = _TAGS.split()
_CODES = {name: code for code, name in enumerate(UPOS)}
# spaCy's parser takes gigabytes on a whole book, so a longer text is tagged in pieces.
_PIECE = 20_000
_CODE = ("_tagging", "_spacy", "_stanza", "_words")
# A tagger's token may have marks stuck to it. Group 1 is a word with those that belong to it, as in "U.S.".
_PART = regex.compile(
    rf"('?{WORD}(?:(?:[-._&/]|(?<=\d)[,:](?=\d)){WORD})*+(?:'|\.(?!\.))?)|\S[^\s\p{{L}}\p{{N}}]*"
)
# An address, or the name in a handle such as @figs.
_NAMED = regex.compile(rf"{regex.escape(AN_ADDRESS)}|(?<=(?<!\w)@_*)\p{{L}}")
_PUNCTUATION = regex.compile(r"[^\P{P}#%&@]+")
# A cut between two letters, other than those of "don't", "gonna" and "gotta", which the paper makes.
_INSIDE_A_WORD = regex.compile(r"(?<=[a-z])(?!n't|[nt]a\b)[a-z]", regex.IGNORECASE)

Tag = tuple[int, int, str]


def tag(texts: list[str], tagger: str) -> list[list[Tag]]:
    """Start, end and tag of each token of each text. White space is no token."""
    model = _stanza.pipeline_version(tagger) if _stanza.language_of(tagger) else pipeline_version(tagger)
    key = [model, TYPOGRAPHY_RULES, [Path(__file__).with_name(f"{name}.py") for name in _CODE]]
    stored = cache.per_text("tagging", key, texts, lambda new: _tag(new, tagger), chunk=4000)
    rows = (np.frombuffer(data, np.int32).reshape(-1, 3).tolist() for data in stored)
    return [[(start, end, UPOS[code]) for start, end, code in tokens] for tokens in rows]


def tagger_language(tagger: str) -> str:
    return _stanza.language_of(tagger) or pipeline_language(tagger)


def reads_english(tagger: str) -> bool:
    return tagger_language(tagger) in ("en", "english")


@memoised
def _pipeline(tagger: str) -> Any:
    nlp = load_pipeline(tagger, entities=False)
    # spaCy splits "gonna" but not "wanna". The paper's tagger splits both.
    for stem in ("wan", "Wan", "WAN"):
        ending = "NA" if stem.isupper() else "na"
        nlp.tokenizer.add_special_case(
            stem + ending, [{"ORTH": stem, "NORM": "want"}, {"ORTH": ending, "NORM": "to"}]
        )
    return nlp


def _spacy_tokens(texts: list[str], tagger: str) -> Iterator[list[Tag]]:
    batch = max(1, min(256, 8_000 // max(1, *map(len, texts))))
    for doc in _pipeline(tagger).pipe(texts, batch_size=batch):
        yield [(token.idx, token.idx + len(token), token.pos_) for token in doc if not token.is_space]


def _tag(texts: list[str], tagger: str) -> list[bytes]:
    pieces = [_pieces(plain(text).text) for text in texts]
    tokenise = _stanza.tokens if _stanza.language_of(tagger) else _spacy_tokens
    tagged, english = tokenise([piece for text in pieces for _, piece in text], tagger), reads_english(tagger)
    rows = []
    for text, own in zip(texts, pieces, strict=True):
        tokens = [
            (offset + start, offset + end, pos) for offset, _ in own for start, end, pos in next(tagged)
        ]
        # Retyped again, since the places of all the texts' characters at once would fill memory.
        rows.append(np.array(_as_typed(tokens, plain(text), english), np.int32).tobytes())
    return rows


def _as_typed(tokens: Iterable[Tag], read: Retyped, english: bool) -> list[list[int]]:
    """The tokens of what the tagger `read`, placed in the typed text, with marks apart and words whole."""
    placed: list[list[int]] = []
    for left, right, pos in tokens:
        for first, last, corrected in _parts(read.text, left, right, pos):
            start, end = read.starts[first], read.ends[last - 1]
            inside = placed and start <= placed[-1][1]
            if inside and (start < placed[-1][1] or (english and _INSIDE_A_WORD.match(read.text, first))):
                placed[-1][1] = end
            else:
                placed.append([start, end, _CODES.get(corrected, _CODES["X"])])
    return placed


def _parts(text: str, start: int, end: int, pos: str) -> Iterator[Tag]:
    """A token's words and marks. An address is a name, and a mark is no word, whatever the tagger says."""
    if text[start:end].isalpha() and not _NAMED.match(text, start):
        yield start, end, pos
        return
    for part in _PART.finditer(text, start, end):
        left, right = part.span()
        if part[1]:
            yield left, right, "PROPN" if _NAMED.match(text, left) else pos
        elif _PUNCTUATION.fullmatch(part[0]) and not text.startswith(A_FACE, left):
            yield left, right, "PUNCT"
        else:
            yield left, right, "SYM"


def _pieces(text: str) -> list[tuple[int, str]]:
    pieces, start = [], 0
    while len(text) - start > _PIECE:
        breaks = (text.rfind(mark, start + 1, start + _PIECE) for mark in (". ", " "))
        end = next((found + 1 for found in breaks if found > 0), start + _PIECE)
        pieces.append((start, text[start:end]))
        start = end
    return [*pieces, (start, text[start:])]
