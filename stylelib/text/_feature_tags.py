"""The stylistic features that need a tagger: tags and named entities per sentence."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from threadpoolctl import threadpool_limits

from stylelib._runtime.errors import StylelibError
from stylelib.text._spacy import DEFAULT_TAGGER, load_pipeline

_TAGS = """-LRB- -RRB- ADD AFX CC CD DT EX FW HYPH IN JJ JJR JJS LS MD NFP NN NNP NNPS NNS PDT POS PRP PRP$ RB
    RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB XX"""
_ENTITIES = """CARDINAL DATE EVENT FAC GPE LANGUAGE LAW LOC MONEY NORP ORDINAL ORG PERCENT PERSON PRODUCT
    QUANTITY TIME WORK_OF_ART"""
TAGS = tuple(_TAGS.split())
ENTITIES = tuple(_ENTITIES.split())
PUNCTUATION_TAGS = {"_SP": "white space", "``": "opening quote", "''": "closing quote", "$": "$"}

_PIECE = 20_000  # characters; spaCy's memory grows with the length of what it is given
# The tokeniser takes quadratic time over an unbroken run of marks.
_UNBROKEN = re.compile(r"(?<!\S)\S{201,}")


def tag_counts(
    texts: Sequence[str], sentence_starts: Sequence[Sequence[int]], tagger: str
) -> list[Counter[str]]:
    """How often each tag and each type of entity occurs in each text."""
    nlp = _pipeline(tagger)
    counts: list[Counter[str]] = [Counter() for _ in texts]
    pieces = [
        (_UNBROKEN.sub(_break_up, piece), row)
        for row, (text, starts) in enumerate(zip(texts, sentence_starts, strict=True))
        for piece in _pieces(text, starts)
    ]
    # About 1,500 tokens a batch keeps the layers' activations in the processor's cache.
    batch = max(1, 8_000 * len(pieces) // max(1, sum(map(len, texts))))
    # One thread, so that rounding, and with it a doubtful tag, is the same here and in a worker.
    with threadpool_limits(1, "blas"):
        # All that the attribute ruler does to tags is to mark white space, which is quicker done here.
        for doc, row in nlp.pipe(pieces, as_tuples=True, batch_size=batch, disable=["attribute_ruler"]):
            counts[row].update("_SP" if token.is_space else token.tag_ for token in doc)
            counts[row].update(entity.label_ for entity in doc.ents)
    return counts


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


def _break_up(run: re.Match[str]) -> str:
    return " ".join(run[0][start : start + 200] for start in range(0, len(run[0]), 200))
