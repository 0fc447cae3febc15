"""Texts whose authors are unknown: a text file each, or a row each of a table."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from stylelib.corpora._reading.columns import candidates, names_in
from stylelib.corpora._reading.corpus import warnings_of
from stylelib.corpora._reading.decoding import whole_text
from stylelib.corpora._reading.files import File, files_of
from stylelib.corpora._reading.formats import SUFFIXES
from stylelib.corpora._reading.hints import TABLE_FORMATS, Hints
from stylelib.corpora._reading.other_tables import table_records
from stylelib.corpora._reading.reading import Reading, printable
from stylelib.corpora._reading.texts import own_writing
from stylelib.corpora._reading.times import Calendar
from stylelib.errors import StylelibError


def read_unlabelled(paths: Iterable[Path], column: str | None = None) -> pd.Series:
    """The texts in files, folders or zips, by where they are. A table's are in `column`, or a usual one."""

    def text_columns(names: list[str]) -> list[str]:
        return candidates("text", names, column) or candidates("text", names)

    def texts_of(file: File) -> Iterator[tuple[str, str]]:
        kind = SUFFIXES.get(file.suffix) if file.suffix else "text"
        if kind == "text":
            yield file.label, own_writing(whole_text(file, reading) or "").rstrip("\n")
            return
        if kind not in TABLE_FORMATS:
            raise StylelibError(f"{file.label} is neither a text file nor a table: save it as .txt or .csv.")
        records = table_records(file, reading)
        if len(found := text_columns(names_in(records))) != 1:
            raise StylelibError(f"{file.label} must have rows, and one column of texts: head that “text”.")
        for row, record in enumerate(records, 1):
            yield f"{file.label}, text {row}", str(record.get(found[0]) or "")

    reading = Reading(Hints(columns={}), Calendar(None), lambda cells: bool(text_columns(cells)))
    texts: list[tuple[str, str]] = []
    for path in (path.expanduser() for path in paths):
        if not path.exists():
            raise StylelibError(f"There is no file or folder {printable(str(path))}: check the path.")
        with files_of(path) as files:
            if not files:
                raise StylelibError(f"{printable(str(path))} holds no file: give the texts to attribute.")
            texts += [text for file in files for text in texts_of(file)]
    for warning in warnings_of(reading):
        print(warning, file=sys.stderr)
    return pd.DataFrame(texts, columns=["source", "text"]).set_index("source")["text"]
