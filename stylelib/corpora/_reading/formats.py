"""A table's format, and its records whatever the format."""

from collections.abc import Iterator

from stylelib.corpora._reading.columns import Record
from stylelib.corpora._reading.decoding import open_text
from stylelib.corpora._reading.delimited import delimited_records
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.hints import TABLE_FORMATS
from stylelib.corpora._reading.json_records import json_records
from stylelib.corpora._reading.reading import Reading
from stylelib.corpora._reading.typed_tables import arrow_records, parquet_records, xlsx_records

SUFFIXES = {f".{name}": name for name in TABLE_FORMATS} | {
    ".ndjson": "jsonl",
    ".tab": "tsv",
    ".pq": "parquet",
    ".xlsm": "xlsx",
    ".xml": "xml",
    ".tei": "xml",
    ".sgm": "reuters",
    ".sgml": "reuters",
    ".txt": "text",
    ".md": "text",
}
_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow"}


def table_format(file: File, reading: Reading) -> str:
    """By the hint, else by the first bytes, else by the name."""
    if reading.hints.format in TABLE_FORMATS:
        return reading.hints.format
    head = file.head(8)
    kind = next((kind for magic, kind in _MAGIC.items() if head.startswith(magic)), SUFFIXES.get(file.suffix))
    if kind in TABLE_FORMATS:
        return kind
    with open_text(file, reading) as text:
        return "jsonl" if text.read(512).lstrip().startswith(("{", "[")) else "csv"


def records_of(file: File, kind: str, reading: Reading) -> tuple[Iterator[tuple[int, Record]], str]:
    """A table's numbered records, and what the numbers count."""
    match kind:
        case "parquet":
            return parquet_records(file), "row"
        case "arrow" | "feather":
            return arrow_records(file), "row"
        case "xlsx":
            return xlsx_records(file, reading), "row"
        case "csv" | "tsv":
            return delimited_records(file, reading), "line"
    return json_records(file, reading), "line"
