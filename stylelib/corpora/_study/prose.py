"""Telling an author's own paragraphs from what editors, printers and transcribers put around them."""

import re
from itertools import dropwhile

from stylelib.corpora._cutting import cut_work, strip_gutenberg

_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+")
_NOTE = re.compile(
    r"\[_?(?:Illustration|Footnote|Sidenote|Transcriber|Editor)(?:[^\[\]]|\[[^\[\]]*\])*\]", re.I
)
_CLOSING_NOTE = re.compile(r"^\W*(?:Transcriber['’]?s?['’]? Notes?|THE END\W*$)", re.I)
_APPARATUS = re.compile(
    r"gutenberg|\be-?(?:text|book)\b|transcriber|proofread|copyright|all rights reserved|typographical err"
    r"|https?://|^\W*(?:produced by|illustrated by|editor['’]s note|to be continued)"
)
_HEADING = re.compile(r"\W*(?:Chapter|CHAPTER|Book|BOOK|Part|PART) (?:[0-9]+|[IVXLC]+)\b|\[|\{[0-9]|[|+]")
_SENTENCE_END = re.compile(r"[.!?…:;,—-][\W_]*$")
_VERSE_LINE = re.compile(r"[\W_]*[A-Z]")
_LOWER_CASE = re.compile(r"[a-z]")
_LONG = 150  # characters: no title page has a run of such paragraphs, and no two works share one by chance


def blocks(text: str) -> list[str]:
    """The stretches between blank lines, as they are indented, without the licence and bracketed notes."""
    # Nearly all transcribers mark italics with underscores, and a few with tags.
    text = _NOTE.sub("", strip_gutenberg(text)).replace("<i>", "_").replace("</i>", "_")
    return [block for block in _BLANK_LINES.split(text) if block.strip()]


def story_body(story: list[str]) -> list[str]:
    """The blocks of a magazine story without its editor's blurb and its transcriber's closing note."""
    # A blurb is indented or in italics. The source has stripped the first line, so a blurb of one line
    # looks like any opening paragraph, and the opening paragraph always goes.
    body = list(dropwhile(lambda block: block.lstrip().startswith("_"), story[1:]))
    end = next((n for n, block in enumerate(body) if n > len(body) / 2 and _CLOSING_NOTE.match(block)), None)
    body = body[:end]
    flush = [block for block in body if not all(line.startswith(" ") for line in block.split("\n"))]
    # Where most of a story is indented, that is its margin.
    return flush if len(flush) > len(body) / 2 else body


def book_body(book: list[str]) -> list[str]:
    """The blocks of a book between its front and back matter.

    Title pages, contents, other people's prefaces and advertisements follow no pattern, so the first tenth
    and the last twentieth go, and then whatever precedes the next long paragraph.
    """
    total, offset, body = sum(map(len, book)), 0, []
    for block in book:
        if 0.1 * total <= offset < 0.95 * total:
            body.append(block)
        offset += len(block)
    return list(dropwhile(lambda block: len(" ".join(block.split())) < _LONG, body))


def paragraphs(body: list[str], surname: str) -> list[str]:
    """Blocks as unwrapped documents, without headings, notes, tables and those that name the author."""
    named = re.compile(rf"(?<![A-Za-z])(?:{re.escape(surname)}|{re.escape(surname.upper())})(?![A-Za-z])")
    own = [text for text in map(_unwrapped, body) if _is_prose(text) and not named.search(text)]
    # Alone, a block would be taken for a work without paragraphs.
    return cut_work("\n\n".join(own)) if len(own) > 1 else own


def likeness(body: list[str]) -> set[str]:
    """The openings of the long paragraphs, in a form that two editions of a work have in common."""
    return {
        re.sub(r"[^a-z]+", "", block.strip()[:_LONG].lower())[:50] for block in body if len(block) >= _LONG
    }


def _unwrapped(block: str) -> str:
    lines = [line.strip() for line in block.strip().split("\n")]
    is_verse = len(lines) > 2 and all(map(_VERSE_LINE.match, lines))
    return ("\n" if is_verse else " ").join(lines)


def _is_prose(text: str) -> bool:
    return bool(
        _LOWER_CASE.search(text)
        and (len(text) >= _LONG or _SENTENCE_END.search(text))
        and not (_HEADING.match(text) or "     " in text or _APPARATUS.search(text.lower()))
    )
