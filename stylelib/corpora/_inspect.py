"""What a corpus holds, what was dropped from it, and which experiments it is large enough for."""

import re
from typing import Any

import numpy as np
import pandas as pd

from stylelib.corpora._language import HAN
from stylelib.corpora._reading.corpus import Corpus, read_with_account, warnings_of
from stylelib.corpora._reading.hints import hint
from stylelib.corpora._reading.reading import printable
from stylelib.corpora._sizes import MIN_AUTHORS, MIN_DOCUMENTS

_EPISODE_EXPERIMENTS = ("masking", "tertle", "paraphrase", "generalisation")
_LONG_DOCUMENT = 50_000  # characters; more than a comment or a review may have


def inspect_corpus(path: Corpus, /, **hints: Any) -> dict[str, Any]:
    """Read a corpus as `read_corpus` does, and report on it in values that JSON can hold."""
    table, reading = read_with_account(path, hints)
    author_codes, names = table["author"].factorize()
    text_hashes = np.empty(len(table), np.int64)
    named: set[str] = set()
    named_documents = long_documents = 0
    for row, (author, text) in enumerate(zip(table["author"], table["text"], strict=True)):
        text_hashes[row] = hash((author, text))
        long_documents += len(text) > _LONG_DOCUMENT
        if _names_its_author(text, author):
            named.add(author)
            named_documents += 1
    authors = len(names)
    distinct = np.bincount(author_codes[np.unique(text_hashes, return_index=True)[1]])
    enough = int((distinct >= MIN_DOCUMENTS).sum())

    notes = warnings_of(reading) + [f"{count:,} {note}." for note, count in reading.notes.items()]
    if long_documents and reading.hints.cut is None:
        notes.append(
            f"{long_documents:,} document(s) are as long as whole works: cut them with {hint('cut', True)}."
        )
    times = table["time"]
    return {
        "documents": len(table),
        "authors": authors,
        "format": ", ".join(reading.formats),
        "files": 0 if isinstance(path, pd.DataFrame) else reading.formats.total(),
        "encodings": sorted(set(reading.encodings.values())),
        "columns": reading.columns,
        "documents_with": {column: int(table[column].count()) for column in ("time", "work", "topic")},
        "period": [times.min().isoformat(), times.max().isoformat()] if times.count() else None,
        "dropped": dict(reading.dropped),
        "first_malformed": reading.first_malformed,
        "ignored_files": reading.ignored_files,
        "repeated_documents": len(table) - int(distinct.sum()),
        "authors_named_in_own_text": len(named),
        "documents_naming_their_author": named_documents,
        "authors_with_enough_documents": enough,
        "experiments": dict.fromkeys(_EPISODE_EXPERIMENTS, enough >= MIN_AUTHORS)
        | {"regression": authors >= MIN_AUTHORS},
        "notes": notes,
    }


def describe(report: dict[str, Any]) -> str:
    """The report of `inspect_corpus`, for the terminal."""
    source = [
        report["format"],
        *([f"{report['files']:,} files"] if report["files"] > 1 else []),
        *report["encodings"],
    ]
    lines = [
        f"{report['documents']:,} documents by {report['authors']:,} authors",
        f"Format: {', '.join(source)}",
    ]
    if report["columns"]:
        lines.append("Columns: " + ", ".join(f"{role} = {name}" for role, name in report["columns"].items()))
    lines.append(
        "Documents with a " + ", ".join(f"{key}: {n:,}" for key, n in report["documents_with"].items())
    )
    if report["period"]:
        lines.append("Period: " + " to ".join(time[:10] for time in report["period"]))
    lines.append("Dropped:" if report["dropped"] else "Dropped: nothing")
    lines += [f"  {count:,} {reason}" for reason, count in report["dropped"].items()]
    lines += [f"    {example}" for example in report["first_malformed"]]
    lines += [
        f"Documents that repeat one by the same author: {report['repeated_documents']:,}",
        f"Authors whose name is in their own text: {report['authors_named_in_own_text']:,} "
        f"(in {report['documents_naming_their_author']:,} documents)",
        f"Authors with {MIN_DOCUMENTS} distinct documents or more: "
        f"{report['authors_with_enough_documents']:,}",
        "Experiments:",
    ]
    for experiment, possible in report["experiments"].items():
        each = f" with {MIN_DOCUMENTS} distinct documents each" if experiment in _EPISODE_EXPERIMENTS else ""
        lines.append(
            f"  {experiment}: {'large enough' if possible else f'needs {MIN_AUTHORS} authors{each}'}"
        )
    return "\n".join(map(printable, lines + report["notes"]))


def _names_its_author(text: str, author: str) -> bool:
    """Whether the whole name occurs as a word, in any case. Numbers and initials would match by chance."""
    name = author.lower()
    if not name.isascii() and HAN.search(name):
        return len(name) > 1 and name in text.lower()
    if len(name) < 3 or name.isdigit():
        return False
    text = text.lower()
    last, comma, first = name.partition(", ")
    return any(
        spelling in text and re.search(rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])", text)
        for spelling in (name, f"{first} {last}" if comma else name.replace("_", " "))
    )
