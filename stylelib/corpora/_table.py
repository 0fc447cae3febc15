"""The one table that every corpus becomes: a row for each document."""

import hashlib
from collections.abc import Iterable
from typing import Any

import pandas as pd

from stylelib import cache

COLUMNS = ("author", "text", "time", "work", "topic")


def documents_table(rows: pd.DataFrame | Iterable[dict[str, Any]]) -> pd.DataFrame:
    """Rows as the standard table, in order. Absent time, work and topic are null; times are UTC."""
    table = (rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))).reindex(columns=COLUMNS)
    table = table.astype({column: "string[pyarrow]" for column in COLUMNS if column != "time"})
    table["time"] = pd.to_datetime(table["time"], utc=True).astype("datetime64[us, UTC]")
    return table.reset_index(drop=True)


def distinct_documents(table: pd.DataFrame) -> pd.DataFrame:
    """Each author's documents, oldest first, without blanks or repeats, which would link query and target."""
    table = table.assign(key=table["text"].str.strip())
    table = table[table["key"] != ""].sort_values("time", kind="stable")
    return table.drop_duplicates(["author", "key"]).drop(columns="key")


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
