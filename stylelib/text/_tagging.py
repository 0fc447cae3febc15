"""Universal part-of-speech tags, by character offset."""

from collections.abc import Iterator
from functools import cache as memoised
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache
from stylelib.text import _stanza
from stylelib.text._spacy import load_pipeline, pipeline_version

_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
UPOS = _TAGS.split()
_CODES = {name: code for code, name in enumerate(UPOS)}
# spaCy's parser takes gigabytes on a whole book, so a longer text is tagged in pieces.
_PIECE = 20_000

Tag = tuple[int, int, str]


def tag(texts: list[str], tagger: str) -> list[list[Tag]]:
    """Start, end and tag of each token of each text. White space is no token."""
    if _stanza.language_of(tagger):
        key = [_stanza.pipeline_version(tagger), Path(__file__), Path(__file__).with_name("_stanza.py")]
    else:
        key = [pipeline_version(tagger), Path(__file__), Path(__file__).with_name("_spacy.py")]
    stored = cache.per_text("tagging", key, texts, lambda new: _tag(new, tagger), chunk=4000)
    rows = (np.frombuffer(data, np.int32).reshape(-1, 3).tolist() for data in stored)
    return [[(start, end, UPOS[code]) for start, end, code in tokens] for tokens in rows]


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
    pieces = [(row, offset, piece) for row, text in enumerate(texts) for offset, piece in _pieces(text)]
    tokens: list[list[tuple[int, int, int]]] = [[] for _ in texts]
    tagged = _stanza.tokens if _stanza.language_of(tagger) else _spacy_tokens
    for (row, offset, _), found in zip(pieces, tagged([piece for *_, piece in pieces], tagger), strict=True):
        tokens[row] += [
            (offset + start, offset + end, _CODES.get(pos, _CODES["X"])) for start, end, pos in found
        ]
    return [np.array(found, np.int32).tobytes() for found in tokens]


def _pieces(text: str) -> list[tuple[int, str]]:
    pieces, start = [], 0
    while len(text) - start > _PIECE:
        breaks = (text.rfind(mark, start + 1, start + _PIECE) for mark in (". ", " "))
        end = next((found + 1 for found in breaks if found > 0), start + _PIECE)
        pieces.append((start, text[start:end]))
        start = end
    return [*pieces, (start, text[start:])]
