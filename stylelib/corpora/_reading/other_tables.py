"""Tables that are no corpus, such as vectors or paraphrases, in any form that a corpus can have."""

import sys
from collections.abc import Callable
from pathlib import Path

from stylelib.corpora._reading.columns import Record
from stylelib.corpora._reading.corpus import warnings_of
from stylelib.corpora._reading.decoding import is_text
from stylelib.corpora._reading.files import File, loose_file
from stylelib.corpora._reading.formats import records_of, table_format
from stylelib.corpora._reading.hints import Hints
from stylelib.corpora._reading.reading import NOT_TEXT, Reading
from stylelib.corpora._reading.times import Calendar


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> list[Record]:
    """The records below the first row that `is_header`."""
    reading = Reading(Hints(columns={}), Calendar(None), is_header)
    table = table_records(loose_file(path, path.name), reading)
    for warning in warnings_of(reading):
        print(warning, file=sys.stderr)
    return table


def table_records(file: File, reading: Reading) -> list[Record]:
    records, unit = records_of(file, table_format(file, reading), reading)
    table = []
    for number, record in records:
        if not is_text("".join(cell for cell in record.values() if isinstance(cell, str))):
            reading.malformed(f"{file.label}, {unit} {number}", NOT_TEXT)
        table.append(record)
    return table
