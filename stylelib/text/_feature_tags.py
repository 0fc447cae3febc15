"""The stylistic features that need a tagger: tags and named entities per sentence."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import regex
from threadpoolctl import threadpool_limits

from stylelib.errors import StylelibError
from stylelib.text._spacy import DEFAULT_TAGGER, load_pipeline
from stylelib.text._typography import A_FACE, AN_ADDRESS
from stylelib.text._words import WORD

_TAGS = """-LRB- -RRB- ADD AFX CC CD DT EX FW HYPH IN JJ JJR JJS LS MD NFP NN NNP NNPS NNS PDT POS PRP PRP$ RB
    RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB XX"""
_ENTITIES = """CARDINAL DATE EVENT FAC GPE LANGUAGE LAW LOC MONEY NORP ORDINAL ORG PERCENT PERSON PRODUCT
    QUANTITY TIME WORK_OF_ART"""
TAGS = tuple(_TAGS.split())
ENTITIES = tuple(_ENTITIES.split())
PUNCTUATION_TAGS = {"_SP": "white space", "``": "opening quote", "''": "closing quote", "$": "$"}

_PIECE = 20_000  # characters; spaCy's memory grows with the length of what it is given
_STAND_INS = {AN_ADDRESS: "ADD", A_FACE: "NFP"}
_WORD = regex.compile(WORD)


def tag_counts(
    texts: Sequence[str], sentence_starts: Sequence[Sequence[int]], tagger: str
) -> list[Counter[str]]:
    """How often each tag and each type of entity occurs in each text, which is `plain`."""
    nlp = _pipeline(tagger)
    counts: list[Counter[str]] = [Counter() for _ in texts]
    pieces = [
        (piece, row)
        for row, (text, starts) in enumerate(zip(texts, sentence_starts, strict=True))
        for piece in _pieces(text, starts)
    ]
    # About 1,500 tokens a batch keeps the layers' activations in the processor's cache.
    batch = max(1, 8_000 * len(pieces) // max(1, sum(map(len, texts))))
    # One thread, so that rounding, and with it a doubtful tag, is the same here and in a worker.
    with threadpool_limits(1, "blas"):
        # All that the attribute ruler does to tags is to mark white space, which is counted as it was typed.
        for doc, row in nlp.pipe(pieces, as_tuples=True, batch_size=batch, disable=["attribute_ruler"]):
            counts[row].update(_tag(token) for token in doc if not token.is_space)
            counts[row].update(entity.label_ for entity in doc.ents if any(map(_is_word, entity)))
    return counts


def _is_word(token: Any) -> bool:
    return token.is_alpha or (token.text not in _STAND_INS and bool(_WORD.search(token.text)))


def _tag(token: Any) -> str:
    """The tagger's choice, but an address, an emoji or a mark is no noun, verb, adjective or adverb."""
    if _is_word(token):
        return token.tag_
    return _STAND_INS.get(
        token.text, "SYM" if token.tag_.startswith(("NN", "VB", "JJ", "RB")) else token.tag_
    )


@cache
def _pipeline(tagger: str) -> Any:
    nlp = load_pipeline(tagger, entities=True)
    labels = {label for name in ("tagger", "ner") for label in nlp.pipe_labels.get(name, [])}
    if nlp.lang != "en" or not labels.issuperset(["NN", "VBZ", *ENTITIES]):
        raise StylelibError(
            f"The spaCy pipeline {tagger!r} lacks English Penn Treebank tags or OntoNotes entities: "
            f"use one like {DEFAULT_TAGGER!r}."
        )
    return nlp


def _pieces(text: str, sentence_starts: Sequence[int]) -> Iterator[str]:
    """`text` in pieces, cut before a sentence if possible, else after a space, else anywhere."""
    start = 0
    while len(text) - start > _PIECE:
        limit = start + _PIECE
        reached = bisect_right(sentence_starts, limit)
        cuts = (sentence_starts[reached - 1] if reached else 0, text.rfind(" ", start, limit) + 1, limit)
        end = next(cut for cut in cuts if cut > start)
        yield text[start:end]
        start = end
    yield text[start:]
