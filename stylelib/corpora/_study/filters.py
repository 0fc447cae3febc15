"""The steps that the author corpora share, from counting to pseudonyms.

They work on plain strings with `re`, because pandas changes its regular-expression engine between versions.
"""

import csv
import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sized
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from stylelib.corpora._sizes import MIN_DOCUMENTS
from stylelib.corpora._table import documents_table, shuffled

# Two people can both write "Thank you!", but not the same text of this many characters.
_COPIED = 80
_ENTITY = re.compile(r"&#?\w+;")
# Latin-1 has control characters where Windows-1252 has dashes, quotation marks and the ellipsis.
_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
_CONTROL = re.compile("[\x80-\x9f]")


class Document(NamedTuple):
    text: str
    time: datetime | None = None
    work: str | None = None
    topic: str | None = None


Authors = dict[str, list[Document]]
# For each step, in order, the `authors` and `rows` that it leaves.
Counts = dict[str, dict[str, int]]


def count(counts: Counts, step: str, authors: Mapping[str, Sized]) -> None:
    """Note what `step` has left."""
    sizes = [len(rows) for rows in authors.values() if len(rows)]
    counts.pop(step, None)  # A step that is repeated is noted where it last stands.
    counts[step] = {"authors": len(sizes), "rows": sum(sizes)}


def rewritten(authors: Authors, clean: Callable[[str, str], str]) -> Authors:
    """Each text replaced by `clean(author, text)`, without the documents of which nothing is left."""
    return {
        author: [doc._replace(text=text) for doc in documents if (text := clean(author, doc.text).strip())]
        for author, documents in authors.items()
    }


def at_least(authors: Authors, minimum: int) -> Authors:
    """The authors with `minimum` documents or more."""
    return {author: documents for author, documents in authors.items() if len(documents) >= minimum}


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


def finish(corpus: str, authors: Authors, counts: Counts, minimum: int = MIN_DOCUMENTS) -> pd.DataFrame:
    """The table of the authors who have enough distinct documents, with numbers for authors and works.

    A number, unlike a hash of the name, does not let anyone test a guess without the whole source.
    """
    authors = without_repeats(authors)
    count(counts, "without repeated texts", authors)
    authors = at_least(authors, minimum)
    count(counts, f"by authors with {minimum} or more", authors)
    rows = []
    # Those who can be tested come first, so that their numbers, and with them the splits, stay the same.
    ordered = sorted(shuffled(authors), key=lambda author: len(authors[author]) < MIN_DOCUMENTS)
    for number, author in enumerate(ordered, 1):
        pseudonym = f"{corpus}-{number:04}"
        titles = dict.fromkeys(document.work for document in authors[author] if document.work is not None)
        works: dict[str | None, str] = {title: f"{pseudonym}-{n:03}" for n, title in enumerate(titles, 1)}
        rows += [(pseudonym, doc.text, doc.time, works.get(doc.work), doc.topic) for doc in authors[author]]
    return documents_table(pd.DataFrame(rows, columns=["author", *Document._fields], dtype=object))
