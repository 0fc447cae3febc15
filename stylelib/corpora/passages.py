"""Cutting text into sentences, a long work into documents, and an author's works into episodes.

All of it goes by rule, so that no model or download decides what a document is.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from itertools import accumulate, dropwhile, islice, pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

SENTENCE_RULES = [Path(__file__), version("nltk")]  # For the cache keys of the steps that split sentences.

_ABBREVIATIONS = """mr mrs ms messrs mme mlle dr prof rev hon st sr jr gen col capt lt sgt maj gov sen rep
    pres co corp inc ltd bros dept univ vs etc e.g i.e cf viz fig vol pp ch approx ft mt ave blvd a.m p.m
    u.s u.k u.n ph.d d.c n.y jan feb apr aug sep sept oct nov dec"""
# Punkt knows neither blank lines nor Chinese stops, which no space follows.
_HARD_BREAK = re.compile(r"\n[^\S\n]*\n|[。！？]+[”’」』）]*")
# Punkt knows less of curly quotes than of straight ones, and in older versions nothing.
_STRAIGHT = str.maketrans("‘’“”«»", "''" + 4 * '"')

_RUN = 8  # sentences in a document, where there are no paragraphs
# In characters:
LONG_WORK = 2000
_BOOK = 50_000
_HUGE_PARAGRAPH = 3000
_PARAGRAPH = 150  # Titles, bylines and lines of contents are shorter.
_WRAPPED_LINE = 100

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_FINISHED = re.compile(r"[.!?…:\"'”’»)\]_*。！？」』）]$")
_UP_TO_A_SPACE = re.compile(rf"\S(?:.{{0,{_HUGE_PARAGRAPH - 1}}}(?=\s|\Z)|.{{{_HUGE_PARAGRAPH - 1}}})", re.S)

_HEADER_END = re.compile(
    r"^[ \t]*(?:\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,300}\*{3}"
    r"|\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG|\*END\*? ?THE SMALL PRINT).*",
    re.I | re.M,
)
_LICENCE_START = re.compile(r"^[ \t]*(?:\*{3} ?)?END OF (?:THE |THIS )?PROJECT GUTENBERG", re.I | re.M)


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


def cut_work(text: str) -> list[str]:
    """The documents of a long work, each a slice of it.

    They are its paragraphs, or runs of 8 sentences where it has no usable paragraphs or they are huge.
    Scene breaks such as `* * *` are left out.
    """
    blocks = _trimmed(_BLANK_LINE.split(text))
    if _are_wrapped_lines(blocks):
        pieces = list(_sentence_runs(text))
    else:
        pieces = [piece for block in blocks for piece in _cut_block(block, alone=len(blocks) == 1)]
    return [piece for piece in pieces if any(map(str.isalnum, piece))]


def strip_gutenberg(text: str) -> str:
    """`text` without Project Gutenberg's header and licence. Any other text comes back as it is."""
    header = _HEADER_END.search(text)
    # A few old books print the small print last, where it does not end a header.
    if header and (header.start() < len(text) * 0.9 or "START" in header[0].upper()):
        text = text[header.end() :].lstrip("\r\n")
    if licence := _LICENCE_START.search(text):
        text = text[: licence.start()].rstrip()
    return text


def _cut_block(block: str, *, alone: bool) -> Iterator[str]:
    if len(block) <= _HUGE_PARAGRAPH and not alone:
        yield block
        return
    lines = _trimmed(block.split("\n"))
    if len(lines) > 1 and _finished_share(lines) >= 0.6:
        # Word processors and Chinese books write a paragraph a line.
        for line in lines:
            yield from _cut_block(line, alone=False)
    else:
        yield from _sentence_runs(block)


def _are_wrapped_lines(blocks: list[str]) -> bool:
    """Whether blank lines part the lines of a double-spaced text, and not its paragraphs."""
    return (
        len(blocks) > _RUN
        and all(len(block) <= _WRAPPED_LINE and "\n" not in block for block in blocks)
        and 0 < _finished_share(blocks) < 0.4
    )


def _sentence_runs(text: str) -> Iterator[str]:
    # With line breaks as spaces, a blank line ends no sentence and every offset still holds. Curly quotes
    # count as single ones, because the fingerprints of the study's books depend on cutting them so.
    spans = sentence_spans(text.translate(str.maketrans("\n“”«»", " ‘’‘‘")))
    for first in range(0, len(spans), _RUN):
        run = spans[first : first + _RUN]
        piece = text[run[0][0] : run[-1][1]]
        if len(piece) <= 2 * _HUGE_PARAGRAPH:
            yield piece
        else:
            # Next to no stops, as in verse or a transcript: count lines, and failing that characters.
            lines = piece.split("\n")
            for start in range(0, len(lines), _RUN):
                yield from _trimmed(_UP_TO_A_SPACE.findall("\n".join(lines[start : start + _RUN])))


def _finished_share(lines: list[str]) -> float:
    return sum(bool(_FINISHED.match(line[-1])) for line in lines) / len(lines)


def _trimmed(pieces: list[str]) -> list[str]:
    return [trimmed for piece in pieces if (trimmed := piece.strip())]


class Work(NamedTuple):
    """A named work, or a document that has none. A `running` one's documents are pieces of one long text."""

    documents: list[str]
    running: bool


def rows_by_work(table: pd.DataFrame) -> dict[str | int, list[int]]:
    """The positions of each work's rows. A row without a work is one of its own, under its position."""
    groups: dict[str | int, list[int]] = {}
    for row, name in enumerate(table["work"].to_numpy(object, na_value=None)):
        groups.setdefault(row if name is None else name, []).append(row)
    return groups


def works_of(table: pd.DataFrame, cut: bool = True) -> list[Work]:
    """One author's rows as works, in order. A long document is `cut` into paragraphs, as a text file is."""
    texts, times = table["text"].tolist(), table["time"].array.asi8
    return [
        # Posts in a thread have times of their own, and stay as they are.
        as_work(own, cut) if len(set(times[rows])) == 1 else Work(own, False)
        for rows in rows_by_work(table).values()
        for own in [[texts[row] for row in rows]]
    ]


def as_work(texts: list[str], cut: bool = True) -> Work:
    """The work that consists of `texts`."""
    if sum(map(len, texts)) <= LONG_WORK:
        return Work(texts, False)
    pieces = [
        piece
        for text in texts
        for piece in (cut and len(text) > LONG_WORK and cut_work(strip_gutenberg(text))) or [text]
    ]
    return Work(_body(pieces), True)


def _body(pieces: list[str]) -> list[str]:
    """Title pages and other people's prefaces follow no pattern, so a book loses both its ends."""
    ends = list(accumulate(map(len, pieces)))
    shares = [(end / ends[-1], piece) for end, piece in zip(ends, pieces, strict=True)]
    if ends[-1] > _BOOK:
        return [piece for share, piece in shares if 0.1 < share <= 0.95] or pieces
    return [piece for _, piece in dropwhile(lambda one: one[0] < 0.1 and len(one[1]) < _PARAGRAPH, shares)]


def spread(works: Sequence[Work], length: int, characters: int, *, together: bool = False) -> list[str]:
    """At most `length` documents, taken from each work in turn, so that the first few are spread too.

    A running work gives evenly spaced passages: a paragraph, and those after it that fit in `characters`.
    With `together`, the same documents come work by work.
    """
    turns = zip_longest(*([place] * min(length, len(work.documents)) for place, work in enumerate(works)))
    order = list(islice((place for turn in turns for place in turn if place is not None), length))
    taken = {place: iter(_take(works[place], count, characters)) for place, count in Counter(order).items()}
    return [next(taken[place]) for place in (sorted(order) if together else order)]


def _take(work: Work, count: int, characters: int) -> list[str]:
    if not work.running:
        return work.documents[:count]
    size, passages = len(work.documents), []
    for start, end in pairwise([*((2 * part + 1) * size // (2 * count) for part in range(count)), size]):
        passage = work.documents[start]
        for following in work.documents[start + 1 : end]:
            # A heading or a line of dialogue would waste the passage.
            if len(passage) + len(following) > characters and len(passage) > characters / 4:
                break
            passage += f"\n\n{following}"
        passages.append(passage)
    return passages
