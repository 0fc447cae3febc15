"""`read_corpus`, from the hints to the table."""

import os
import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from stylelib.cache import progress
from stylelib.corpora._reading.collecting import collect
from stylelib.corpora._reading.decoding import GUESSED
from stylelib.corpora._reading.hints import check_hints
from stylelib.corpora._reading.reading import Reading, printable, shown
from stylelib.corpora._reading.recognising import rows_at
from stylelib.corpora._reading.tables import table_rows
from stylelib.corpora._reading.times import Calendar
from stylelib.corpora._reading.typed_tables import frame_records
from stylelib.errors import StylelibError

Corpus: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def read_corpus(path: Corpus, **hints: Any) -> pd.DataFrame:
    """Read a file, a folder, a zip or a DataFrame as a table with a row for each document.

    The columns are author, text, time, work and topic, of which the last three may be null. Rows are in
    reading order, and texts are as written. The hints settle what the files leave open:

    - `author`, `text`, `time`, `work`, `topic`: the column to use. False leaves one of the last three null.
    - `format`, `encoding`, `sheet`: used in place of what would be recognised.
    - `dayfirst`: whether 01/02/2024 is in February.
    - `cut`: whether to cut texts into paragraphs. By default only long text files and PAN's stories are.
    - `min_documents`, `max_documents`: drop the authors who have fewer, or more.
    - `skip_malformed`: skip the records that cannot be read, and do not stop at the first.
    """
    table, reading = read_with_account(path, hints)
    for warning in warnings_of(reading):
        print(warning, file=sys.stderr)
    return table


def read_with_account(path: Corpus, hints: Mapping[str, Any]) -> tuple[pd.DataFrame, Reading]:
    """The table, and the account of what was recognised and dropped."""
    checked = check_hints(hints)
    reading = Reading(checked, Calendar(checked.dayfirst))
    if isinstance(path, pd.DataFrame):
        label = "The DataFrame"
        rows = table_rows(frame_records(path), "dataframe", label, "row", reading)
    elif isinstance(path, str | os.PathLike) and os.fspath(path):
        place = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own fails on an unknown user)
        label = printable(str(place))
        if not (os.path.isfile(place) or os.path.isdir(place)):  # noqa: PTH112, PTH113 (Path's can raise)
            raise StylelibError(f"There is no file or folder {label}: check the path.")
        rows = rows_at(place, reading)
    else:
        what = "an empty path" if isinstance(path, str) else f"a {type(path).__name__}"
        raise StylelibError(f"A corpus cannot be {what}: give a file, a folder or a DataFrame.")

    with progress(rows, "Reading", unit=" documents") as counted:
        table = collect(counted, reading)
    if table.empty:
        if dropped := ", ".join(f"{reason}: {count:,}" for reason, count in reading.dropped.items()):
            raise StylelibError(f"{label} has no documents left (dropped {dropped}): check it and the hints.")
        raise StylelibError(f"{label} has no documents: give a corpus with a header and at least one text.")
    return table, reading


def warnings_of(reading: Reading) -> list[str]:
    """What a user must hear even without inspecting: guesses, and input that was passed over."""
    warnings = []
    for encoding, count in Counter(reading.encodings.values()).items():
        if encoding in GUESSED and not reading.hints.encoding:
            remedy = "save as UTF-8" + reading.offer("give the hint encoding")
            warnings.append(f"Read {count:,} file(s) as {encoding}: if that is wrong, {remedy}.")
    if reading.first_malformed:
        count = reading.dropped["malformed"]
        warnings.append(f"Skipped {count:,} malformed record(s), the first at {reading.first_malformed[0]}.")
    if reading.textless:
        count, name = len(reading.textless), shown(min(reading.textless))
        warnings.append(f"Left out {count:,} author(s) whose texts are all empty, such as {name}.")
    if ignored := reading.ignored_files:
        warnings.append(f"Ignored {len(ignored):,} file(s) unlike the rest, such as {ignored[0]}.")
    return warnings
