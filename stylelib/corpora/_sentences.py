"""Sentence boundaries, by rule, so that no model or download decides what a document is."""

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

SENTENCE_RULES = [Path(__file__), version("nltk")]  # For the cache keys of the steps that split sentences.

_ABBREVIATIONS = """mr mrs ms messrs mme mlle dr prof rev hon st sr jr gen col capt lt sgt maj gov sen rep
    pres co corp inc ltd bros dept univ vs etc e.g i.e cf viz fig vol pp ch approx ft mt ave blvd a.m p.m
    u.s u.k u.n ph.d d.c n.y jan feb apr aug sep sept oct nov dec"""
# Punkt knows neither blank lines nor Chinese stops, which no space follows.
_HARD_BREAK = re.compile(r"\n[^\S\n]*\n|[。！？]+[”’」』）]*")
# Punkt knows less of curly quotes than of straight ones, and in older versions nothing.
_STRAIGHT = str.maketrans("‘’“”«»", "''" + 4 * '"')


@cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each sentence. Only white space lies outside the spans."""
    spans = []
    start = 0
    for end in [*(match.end() for match in _HARD_BREAK.finditer(text)), len(text)]:
        for left, right in _punkt().span_tokenize(text[start:end].translate(_STRAIGHT)):
            sentence = text[start + left : start + right]
            if stripped := sentence.strip():
                first = start + left + len(sentence) - len(sentence.lstrip())
                spans.append((first, first + len(stripped)))
        start = end
    return spans


def split_sentences(text: str) -> list[str]:
    """The sentences of `text`, each exactly as written."""
    return [text[start:end] for start, end in sentence_spans(text)]
