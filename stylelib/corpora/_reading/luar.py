"""The JSON Lines of LUAR's data sets, and of PAN 2020, from which its fanfic set was made."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from stylelib.corpora._reading.columns import Record
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.json_records import json_records, records_and_faults
from stylelib.corpora._reading.reading import Reading, Row
from stylelib.corpora._reading.tables import as_string
from stylelib.corpora._reading.texts import documents
from stylelib.errors import StylelibError


def layout_of(record: Record) -> str | None:
    """Which of these files a record comes from: `luar`, `pan` or PAN's `truth`."""
    if isinstance(record.get("syms"), list):
        return "luar"
    if isinstance(record.get("pair"), list):
        return "pan"
    return "truth" if {"id", "same"} <= record.keys() <= {"id", "same", "authors"} else None


def luar_rows(file: File, place: PurePosixPath, reading: Reading) -> Iterator[Row]:
    """An author a line. The work is the file's role, such as `train` or `test_queries`.

    Each folder is a data set with ids of its own, so the folders in `place` become part of the author.
    """
    role = re.sub(r"^data$", "train", place.stem.removesuffix("_raw"))
    folder = "".join(f"{part}/" for part in place.parent.parts)
    # Without ids the line stands for the author, and it is the same author only in files that LUAR pairs.
    group = re.sub(r"_?(queries|query|targets?)", "", role).strip("_") or "test"
    group = "train" if role == "validation" else group
    for index, name, texts, topics in luar_authors(file, reading):
        author = folder + (name or f"{group}-{index}")
        for position, text in enumerate(texts):
            yield author, text, None, role, topics[position] if topics else None


def luar_authors(
    file: File, reading: Reading
) -> Iterator[tuple[int, str | None, list[str | None], list[str | None] | None]]:
    """Each line's index, `author_id`, texts and topics."""
    # A skipped line keeps its index, or every later query would meet the wrong target.
    for index, (number, record) in enumerate(records_and_faults(file, reading)):
        try:
            if isinstance(record, ValueError):
                raise record
            texts = _strings(record, "syms")
            topics = next(
                (_strings(record, key) for key in ("topic", "action_type") if _fits(record, key)), None
            )
            name = as_string(record.get("author_id"), "author_id")
        except ValueError as fault:
            reading.malformed(f"{file.label}, line {number}", fault)
        else:
            yield index, name, texts, topics


def pan_rows(file: File, truth: File, seen: set[str], reading: Reading) -> Iterator[Row]:
    """Each story once, cut into documents. The work is a hash of the story, and the topic its fandom."""
    authors: dict[str, list[str | None]] = {}
    for number, record in json_records(truth, reading):
        if "authors" not in record and layout_of(record) == "truth":
            raise StylelibError(f"{truth.label} names no authors: use a PAN set whose truth file does.")
        try:
            authors[str(record.get("id"))] = _strings(record, "authors", 2)
        except ValueError as fault:
            reading.malformed(f"{truth.label}, line {number}", fault)

    for number, record in json_records(file, reading):
        try:
            stories = _strings(record, "pair", 2)
            fandoms = _strings(record, "fandoms", 2) if "fandoms" in record else [None, None]
            if (writers := authors.get(str(record.get("id")))) is None:
                raise ValueError(f"its id is not in {truth.label}")
        except ValueError as fault:
            reading.malformed(f"{file.label}, line {number}", fault)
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
    values = record.get(key)
    if not isinstance(values, list) or length not in (None, len(values)):
        raise ValueError(f"`{key}` is not a list" + (f" of {length}" if length else ""))
    if key == "syms" and not all(isinstance(value, str | None) for value in values):
        raise ValueError("`syms` holds token ids or other values, not texts")
    return [as_string(value, f"item of `{key}`") for value in values]
