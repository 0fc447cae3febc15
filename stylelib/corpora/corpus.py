"""The one table that every corpus becomes, a row a document, and how much of it the experiments take."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from stylelib import cache
from stylelib.errors import StylelibError

COLUMNS = ("author", "text", "time", "work", "topic")

EPISODE_LENGTH = 16
# One episode for the query and one for the target.
MIN_DOCUMENTS = 2 * EPISODE_LENGTH
MIN_AUTHORS = 20
TRAINING_DOCUMENTS = 48
# A bootstrap of fewer items gives intervals that are far too narrow.
LEAST_ITEMS = 10


def documents_table(rows: pd.DataFrame | Iterable[dict[str, Any]]) -> pd.DataFrame:
    """Rows as the standard table, in order. Absent time, work and topic are null; times are UTC."""
    table = (rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))).reindex(columns=COLUMNS)
    table = table.astype({column: "string[pyarrow]" for column in COLUMNS if column != "time"})
    table["time"] = pd.to_datetime(table["time"], utc=True).astype("datetime64[us, UTC]")
    return table.reset_index(drop=True)


def file_name(corpus: str) -> str:
    """What a table or a page calls a corpus. The folders above it would tell of the user's machine."""
    return Path(os.path.normpath(Path(corpus).expanduser().absolute())).name  # A link keeps its own name.


def shuffled(names: Iterable[str], random_state: int | None = None) -> list[str]:
    """An order that is the same everywhere, and depends on neither the given order nor the other names."""
    salt = "" if random_state is None else f"{random_state}:"
    return sorted(names, key=lambda name: hashlib.sha256(f"{salt}{name}".encode()).digest())


def fingerprint(table: pd.DataFrame) -> str:
    """A hash of a corpus's content and row order that is the same on any machine and library version."""
    if tuple(table.columns) != COLUMNS:  # Pairs or tasks.
        return cache.digest(table.to_dict("list"))[:16]
    total = hashlib.sha256()
    for column in COLUMNS:
        values = table[column]
        missing = values.isna().to_numpy()
        if column == "time":
            values = values.dt.tz_convert(None).to_numpy("datetime64[us]").view("int64")
        for value, null in zip(values.tolist(), missing, strict=True):
            data = b"" if null else str(value).encode()
            total.update(b"%d:%s" % (-1 if null else len(data), data))
    return total.hexdigest()[:16]


def check_limit(training_documents: int) -> None:
    if 0 < training_documents < EPISODE_LENGTH:
        raise StylelibError(
            f"Training needs two episodes an author: set training_documents to {EPISODE_LENGTH} or more, or "
            "to 0 for all."
        )


def both_ends(documents: list[str], limit: int) -> list[str]:
    """At most `limit` documents, or all if that is 0, so taken that an author is still seen at two times."""
    if not limit or len(documents) <= limit:
        return documents
    return documents[: limit // 2] + documents[limit // 2 - limit :]


def packed(items: Iterable[Any], least: int, size: Callable[[Any], int] = len) -> Iterator[list[Any]]:
    """Consecutive items in runs, each of which ends once their sizes add up to `least`."""
    run, filled = [], 0
    for item in items:
        run.append(item)
        if (filled := filled + size(item)) >= least:
            yield run
            run, filled = [], 0
    yield from [run] if run else []
