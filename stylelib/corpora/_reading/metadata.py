"""Text files whose authors stand in a table beside them."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PureWindowsPath
from typing import Any

from stylelib.corpora._reading import layouts
from stylelib.corpora._reading.columns import Record, candidates, names_in
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.formats import SUFFIXES, records_of, table_format
from stylelib.corpora._reading.hints import hint
from stylelib.corpora._reading.reading import Reading, Row, shown
from stylelib.corpora._reading.tables import as_name, table_rows
from stylelib.corpora._reading.texts import work_rows
from stylelib.corpora._reading.times import Calendar
from stylelib.errors import StylelibError

_SEARCHED = 100_000  # records
_FILE = "(the file)"


class _Finder:
    """Finds the one file that a cell names by its path or its name, with or without the ending."""

    def __init__(self, files: list[File]) -> None:
        self._files: defaultdict[tuple[str, ...], list[File]] = defaultdict(list)
        for file in files:
            for tail in self._tails(str(file.place)):
                self._files[tail].append(file)

    def __call__(self, cell: Any) -> File | None:
        found = next(filter(None, map(self._files.get, self._tails(cell))), [])
        return found[0] if len(found) == 1 else None

    @staticmethod
    def _tails(cell: Any) -> list[tuple[str, ...]]:
        try:
            path = PureWindowsPath((as_name(cell) or "")[-500:])  # It takes either slash.
        except ValueError:
            return []
        parts = (*path.parent.parts, path.stem if SUFFIXES.get(path.suffix.lower()) == "text" else path.name)
        return [parts[start:] for start in range(len(parts))]


@dataclass
class Metadata:
    """A table, and its column that names text files."""

    table: File
    column: str
    files: list[File]

    def rows(self, reading: Reading) -> Iterator[Row]:
        """Each file's documents, with the table's author, time, work and topic."""
        find, unread = _Finder(self.files), {file.label: file for file in self.files}
        kind = table_format(self.table, reading)
        records, unit = records_of(self.table, kind, reading)
        listed = (
            (number, {**record, _FILE: file.label})
            for number, record in records
            if (file := find(record.get(self.column)))
        )
        hints = {"columns": {**reading.hints.columns, "text": _FILE}, "cut": False}
        uncut = replace(reading, hints=reading.hints.model_copy(update=hints))
        for author, label, time, work, topic in table_rows(listed, kind, self.table.label, unit, uncut):
            if file := unread.pop(str(label), None):
                work = work or str(file.place.with_suffix(""))
                yield from work_rows(file, (author, time, work, topic), "listed texts", reading)
            else:
                reading.malformed(self.table.label, f"it lists {label} twice", "keep one row for a file")
        reading.columns["text"] = self.column
        reading.ignored_files += unread


def find_metadata(tables: list[File], files: list[File], reading: Reading) -> Metadata | None:
    """The table that gives the authors of most of the files, unless their layout gives the same."""
    find = _Finder(files)
    for table in tables:
        # A file that is not a table at all is only ignored.
        records = []
        with suppress(StylelibError):
            records = _first_records(table, reading)
        names = names_in(records)
        if not (author := candidates("author", names, reading.hints.columns.get("author"))):
            continue
        named = {name: {find(record.get(name)): record for record in records} for name in names}
        # Row numbers, which have no heading, may match numbered files by chance.
        column = max(names, key=lambda name: (len(named[name].keys() - {None}), bool(name)))
        authors = {file: str(record.get(author[0])) for file, record in named[column].items() if file}
        if 2 * len(authors) > len(files):
            needed = reading.hints.columns or _is_needed(authors, files, table, author[0])
            return Metadata(table, column, files) if needed else None
    return None


def _first_records(table: File, reading: Reading) -> list[Record]:
    trial = Reading(reading.hints.model_copy(update={"skip_malformed": True}), Calendar(None))
    records, _ = records_of(table, table_format(table, trial), trial)
    return [record for _, record in islice(records, _SEARCHED)]


def _is_needed(authors: dict[File, str], files: list[File], table: File, column: str) -> bool:
    """Whether only the table gives authors. If the layout does too, the two must group the files alike."""
    try:
        layout = layouts.text_format(files, "")
    except StylelibError:
        return True
    credits = layouts.credits_of(files, layout)
    pairs = {(author, credits[file][0]) for file, author in authors.items() if file in credits}
    if layout != "cds" and any(len(set(side)) < len(pairs) for side in zip(*pairs, strict=True)):
        raise StylelibError(
            f"The column {shown(column)} of {table.label} and the layout of the text files give different "
            f"authors: give {hint('author', column)} for the table's, or {hint('format', layout)} for the "
            "layout's."
        )
    return False
