"""From a stream of rows to the table, holding little more in memory than the text that is kept."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stylelib import cache
from stylelib.corpora._reading.reading import Reading, Row
from stylelib.corpora._reading.tables import as_name
from stylelib.corpora._reading.times import EitherWay
from stylelib.corpora.corpus import COLUMNS, documents_table
from stylelib.errors import StylelibError

_BATCH = 8_000_000  # characters
_ROW_COST = 200
_IN_MEMORY = 64_000_000  # bytes
_ROUNDED = re.compile(r"\d[.,]\d{1,6}E\+\d\d")
_DELETED = ("[deleted]", "[removed]")
_TIME = pa.timestamp("us", "UTC")
# Which authors stay, and which way round dates go, is known only at the end. So both readings are kept.
_SCHEMA = pa.schema(
    [(name, _TIME if name == "time" else pa.large_string()) for name in COLUMNS] + [("dayfirst", _TIME)]
)


def collect(rows: Iterable[Row], reading: Reading) -> pd.DataFrame:
    """The table of the rows that have an author and a text, less the authors that the hints filter out."""
    filtered = reading.hints.min_documents or reading.hints.max_documents
    counts: Counter[str] = Counter()
    # The spool has no name on disk, so an interrupted run leaves nothing behind.
    with tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(cache.folder())) as spool:
        try:
            with pa.ipc.new_stream(spool, _SCHEMA) as writer:
                for batch in _batches(rows, reading):
                    writer.write_batch(batch)
                    if filtered:
                        counts.update(batch["author"].to_pylist())
        except OSError as error:
            raise StylelibError(
                f"Cannot write to {cache.folder()} ({error}): free some space, or move STYLELIB_CACHE."
            ) from None
        dayfirst = reading.calendar.settle()
        kept = _kept_authors(counts, reading)
        reading.textless -= counts.keys()
        del counts
        spool.seek(0)
        batches = []
        for batch in pa.ipc.open_stream(spool):
            if filtered:
                batch = batch.filter(pa.array([author in kept for author in batch["author"].to_pylist()]))
            batches.append(batch)

    table = pa.Table.from_batches(batches, _SCHEMA)
    if reading.textless:
        reading.textless -= set(table["author"].unique().to_pylist())
    if dayfirst:
        table = table.set_column(2, "time", pc.coalesce(table["dayfirst"], table["time"]))
    strings = {pa.large_string(): pd.StringDtype("pyarrow")}
    return documents_table(table.select(COLUMNS).to_pandas(types_mapper=strings.get))


def _batches(rows: Iterable[Row], reading: Reading) -> Iterator[pa.RecordBatch]:
    batch: list[tuple[object, ...]] = []
    size = 0
    for author, text, time, work, topic in rows:
        author = as_name(author)
        if not text or text.isspace():
            reading.dropped["no text"] += 1
            reading.textless |= {author} if author and author not in _DELETED else set()
        elif not author:
            reading.dropped["no author"] += 1
        elif _ROUNDED.fullmatch(author):
            raise StylelibError(
                f"The author {author} is a long number that a spreadsheet has rounded, which merges people: "
                "export the file again from its source, with that column as text."
            )
        elif author in _DELETED or text in _DELETED:
            reading.dropped["[deleted] or [removed]"] += 1
        else:
            time, dayfirst = time if isinstance(time, EitherWay) else (time, None)
            batch.append((author, text, time, as_name(work), as_name(topic), dayfirst))
            size += len(text) + _ROW_COST
            if size > _BATCH:
                yield _as_arrow(batch)
                batch, size = [], 0
    if batch:
        yield _as_arrow(batch)


def _as_arrow(batch: list[tuple[object, ...]]) -> pa.RecordBatch:
    return pa.record_batch([list(column) for column in zip(*batch, strict=True)], schema=_SCHEMA)


def _kept_authors(counts: Counter[str], reading: Reading) -> set[str]:
    least, most = reading.hints.min_documents, reading.hints.max_documents
    kept = set()
    for author, count in counts.items():
        if least and count < least:
            reading.dropped["author below min_documents"] += count
        elif most and count > most:
            reading.dropped["author above max_documents"] += count
        else:
            kept.add(author)
    return kept
