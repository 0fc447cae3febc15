"""The steps that the study's builders share, from counting to signatures and pseudonyms.

They work on plain strings with `re`, because pandas changes its regular-expression engine between versions.
"""

import csv
import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sized
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from stylelib.corpora.corpus import MIN_DOCUMENTS, documents_table, shuffled

# Two people can both write "Thank you!", but not the same text of this many characters.
_COPIED = 80
_ENTITY = re.compile(r"&#?\w+;")
# Latin-1 has control characters where Windows-1252 has dashes, quotation marks and the ellipsis.
_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
_CONTROL = re.compile("[\x80-\x9f]")
# Sentences and lines alternate with the space between them, so that joining them gives the text back.
GAP = re.compile(r"([ \t\xa0]*\n\s*|(?<=[.!?]) +|  +)")
_LONG, _SHORT = 30, 10  # characters at least
# Ratings and headings recur too, but they are how their author writes a review.
_HABIT = re.compile(r"[0-9] ?/ ?[0-9]|out of|\*\*|:$|^[^A-Za-z]*$", re.I)


class Document(NamedTuple):
    text: str
    time: datetime | None = None
    work: str | None = None
    topic: str | None = None


Authors = dict[str, list[Document]]
Files = dict[str, Path]  # By their names within their repository's data folder.
Rows = TypeVar("Rows", bound=Sized)


class Counts(dict[str, dict[str, int]]):
    """For each step of a build, in order, the `authors` and `rows` that it leaves."""

    def __call__(self, step: str, left: Rows) -> Rows:
        """Note what `step` has left, which is rows or a mapping of authors to theirs, and pass that on."""
        self.pop(step, None)  # A step that is repeated is noted where it last stands.
        self[step] = {"rows": len(left)}
        if isinstance(left, Mapping):
            sizes = [len(rows) for rows in left.values() if len(rows)]
            self[step] = {"authors": len(sizes), "rows": sum(sizes)}
        return left

    def at_least(self, minimum: int, authors: Authors, step: str = "by authors with") -> Authors:
        """The step that keeps the authors with `minimum` documents or more."""
        kept = {author: documents for author, documents in authors.items() if len(documents) >= minimum}
        return self(f"{step} {minimum} or more", kept)


def rewritten(authors: Authors, clean: Callable[[str, str], str]) -> Authors:
    """Each text replaced by `clean(author, text)`, without the documents of which nothing is left."""
    return {
        author: [doc._replace(text=text) for doc in documents if (text := clean(author, doc.text).strip())]
        for author, documents in authors.items()
    }


def in_time_order(authors: Authors) -> Authors:
    """Each author's documents by time. Ties keep their order, and those without a date come last."""
    return {
        author: sorted(documents, key=lambda document: document.time or datetime.max)
        for author, documents in authors.items()
    }


def without_repeats(authors: Authors, key: Callable[[str], str] = str) -> Authors:
    """The first of an author's equal texts, and no copy of a long text that several authors have."""
    firsts: dict[str, dict[str, Document]] = {author: {} for author in authors}
    for author, documents in authors.items():
        for document in documents:
            firsts[author].setdefault(key(document.text), document)
    owners = Counter(text for texts in firsts.values() for text in texts if len(text) >= _COPIED)
    return {
        author: [document for text, document in texts.items() if owners[text] <= 1]
        for author, texts in firsts.items()
    }


def without_stock_phrases(authors: Authors) -> Authors:
    """Texts without what their author pastes into at least four of them, and at least a tenth.

    That is a long sentence or line anywhere, such as a motto or a key to ratings, or any closing line.
    A short sentence may be a turn of phrase, and goes only if half the texts have it.
    """
    stock = {author: _stock({doc.text for doc in documents}) for author, documents in authors.items()}
    return rewritten(authors, lambda author, text: _without(text, *stock[author]))


def _stock(texts: set[str]) -> tuple[set[str], set[str]]:
    sentences: Counter[str] = Counter()
    closings: Counter[str] = Counter()
    for text in texts:
        sentences.update({part for part in GAP.split(text)[::2] if len(part) >= _SHORT})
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
    first, *rest = GAP.split(text)
    kept, gap = [] if first in sentences else [first], ""
    for before, sentence in zip(rest[::2], rest[1::2], strict=True):
        # A paragraph break outlives the sentence that followed it.
        gap = gap if "\n" in gap else before
        if sentence not in sentences:
            kept += [gap, sentence]
            gap = ""
    return "".join(kept)


def unescape(text: str) -> str:
    """HTML entities as characters. Unlike `html.unescape`, it leaves the `&copy=1` of an address alone."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def as_windows_1252(text: str) -> str:
    """Mend Windows-1252 text that was read as Latin-1."""
    return _CONTROL.sub(lambda control: _WINDOWS_1252[ord(control[0])], text)


def decoded(data: bytes) -> str:
    """Text that is in UTF-8 or else Windows-1252, with plain line ends."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = as_windows_1252(data.decode("latin-1"))
    return text.replace("\r\n", "\n")


def csv_rows(path: Path, encoding: str = "utf-8-sig", **dialect: Any) -> Iterator[dict[str, str]]:
    with path.open(encoding=encoding, newline="") as file:
        yield from csv.DictReader(file, **dialect)


def finish(corpus: str, authors: Authors, count: Counts, minimum: int = MIN_DOCUMENTS) -> pd.DataFrame:
    """The table of the authors who have enough distinct documents, with numbers for authors and works.

    A number, unlike a hash of the name, does not let anyone test a guess without the whole source.
    """
    authors = count.at_least(minimum, count("without repeated texts", without_repeats(authors)))
    rows = []
    # Those who can be tested come first, so that their numbers, and with them the splits, stay the same.
    ordered = sorted(shuffled(authors), key=lambda author: len(authors[author]) < MIN_DOCUMENTS)
    for number, author in enumerate(ordered, 1):
        pseudonym = f"{corpus}-{number:04}"
        titles = dict.fromkeys(document.work for document in authors[author] if document.work is not None)
        works: dict[str | None, str] = {title: f"{pseudonym}-{n:03}" for n, title in enumerate(titles, 1)}
        rows += [(pseudonym, doc.text, doc.time, works.get(doc.work), doc.topic) for doc in authors[author]]
    return documents_table(pd.DataFrame(rows, columns=["author", *Document._fields], dtype=object))
