"""Cutting a long work into documents."""

import re
from collections.abc import Iterator

from stylelib.corpora._sentences import sentence_spans

SENTENCES = 8
LONG_WORK = 2000  # characters
HUGE_PARAGRAPH = 3000  # characters
_WRAPPED_LINE = 100

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")
_FINISHED = re.compile(r"[.!?…:\"'”’»)\]_*。！？」』）]$")
_UP_TO_A_SPACE = re.compile(rf"\S(?:.{{0,{HUGE_PARAGRAPH - 1}}}(?=\s|\Z)|.{{{HUGE_PARAGRAPH - 1}}})", re.S)

_HEADER_END = re.compile(
    r"^[ \t]*(?:\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,300}\*{3}"
    r"|\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG|\*END\*? ?THE SMALL PRINT).*",
    re.I | re.M,
)
_LICENCE_START = re.compile(r"^[ \t]*(?:\*{3} ?)?END OF (?:THE |THIS )?PROJECT GUTENBERG", re.I | re.M)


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
    if len(block) <= HUGE_PARAGRAPH and not alone:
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
        len(blocks) > SENTENCES
        and all(len(block) <= _WRAPPED_LINE and "\n" not in block for block in blocks)
        and 0 < _finished_share(blocks) < 0.4
    )


def _sentence_runs(text: str) -> Iterator[str]:
    # With line breaks as spaces, a blank line ends no sentence and every offset still holds. Curly quotes
    # count as single ones, because the fingerprints of the study's books depend on cutting them so.
    spans = sentence_spans(text.translate(str.maketrans("\n“”«»", " ‘’‘‘")))
    for first in range(0, len(spans), SENTENCES):
        run = spans[first : first + SENTENCES]
        piece = text[run[0][0] : run[-1][1]]
        if len(piece) <= 2 * HUGE_PARAGRAPH:
            yield piece
        else:
            # Next to no stops, as in verse or a transcript: count lines, and failing that characters.
            lines = piece.split("\n")
            for start in range(0, len(lines), SENTENCES):
                yield from _trimmed(_UP_TO_A_SPACE.findall("\n".join(lines[start : start + SENTENCES])))


def _finished_share(lines: list[str]) -> float:
    return sum(bool(_FINISHED.match(line[-1])) for line in lines) / len(lines)


def _trimmed(pieces: list[str]) -> list[str]:
    return [trimmed for piece in pieces if (trimmed := piece.strip())]
