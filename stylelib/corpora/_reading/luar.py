"""The JSON Lines of LUAR's data sets, and of PAN 2020, from which its fanfic set was made."""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from stylelib._errors import StylelibError
from stylelib.corpora._reading.columns import Record
from stylelib.corpora._reading.decoding import NOT_TEXT
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.json_records import json_records
from stylelib.corpora._reading.reading import Reading, Row
from stylelib.corpora._reading.tables import as_string
from stylelib.corpora._reading.texts import documents


def luar_rows(records: Iterator[tuple[int, Record]], file: File, reading: Reading) -> Iterator[Row]:
    """An author a line. The work is the file's role, such as `train` or `test_queries`."""
    role = re.sub(r"^data$", "train", file.place.stem.removesuffix("_raw"))
    # Without ids the line stands for the author, and it is the same author only in files that LUAR pairs.
    group = re.sub(r"_?(queries|query|targets?)", "", role).strip("_") or "test"
    group = str(file.place.parent / ("train" if role == "validation" else group))
    for number, record in records:
        try:
            texts = _strings(record, "syms")
            topics = next(
                (_strings(record, key) for key in ("topic", "action_type") if _fits(record, key)), None
            )
            author = as_string(record.get("author_id"), "author_id") or f"{group}-{number - 1}"
        except ValueError as fault:
            reading.malformed(f"{file.label}, line {number}", str(fault) or NOT_TEXT)
            continue
        for position, text in enumerate(texts):
            yield author, text, None, role, topics[position] if topics else None


def is_truth(record: Record) -> bool:
    return "same" in record and "id" in record and "pair" not in record


def pan_rows(
    records: Iterator[tuple[int, Record]], file: File, truth: File, seen: set[str], reading: Reading
) -> Iterator[Row]:
    """Each story once, cut into documents. The work is a hash of the story, and the topic its fandom."""
    authors: dict[str, list[str | None]] = {}
    for number, record in json_records(truth, reading):
        if "authors" not in record and is_truth(record):
            raise StylelibError(f"{truth.label} names no authors: use a PAN set whose truth file does.")
        try:
            authors[str(record.get("id"))] = _strings(record, "authors", 2)
        except ValueError as fault:
            reading.malformed(f"{truth.label}, line {number}", str(fault) or NOT_TEXT)

    for number, record in records:
        try:
            stories = _strings(record, "pair", 2)
            fandoms = _strings(record, "fandoms", 2) if "fandoms" in record else [None, None]
            if (writers := authors.get(str(record.get("id")))) is None:
                raise ValueError(f"its id is not in {truth.label}")
        except ValueError as fault:
            reading.malformed(f"{file.label}, line {number}", str(fault) or NOT_TEXT)
            continue
        for author, story, fandom in zip(writers, stories, fandoms, strict=True):
            work = hashlib.sha256(f"{author}\n{story}".encode()).hexdigest()[:16]
            if work in seen:
                reading.dropped["story repeated in another pair"] += 1
                continue
            seen.add(work)
            for piece in documents(story or "", reading):
                yield author, piece, None, work, fandom


def _fits(record: Record, key: str) -> bool:
    return isinstance(record.get(key), list) and len(record[key]) == len(record["syms"])


def _strings(record: Record, key: str, length: int | None = None) -> list[str | None]:
    values: Any = record.get(key)
    if not isinstance(values, list) or length not in (None, len(values)):
        raise ValueError(f"`{key}` is not a list" + (f" of {length}" if length else ""))
    if key == "syms" and not all(isinstance(value, str | None) for value in values):
        raise ValueError("`syms` holds token ids or other values, not texts")
    return [as_string(value, f"item of `{key}`") for value in values]
