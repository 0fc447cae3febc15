"""Tables whose cells have types: Excel workbooks, Parquet and Arrow files, and DataFrames."""

import io
import shutil
import tempfile
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stylelib import cache
from stylelib.corpora._reading.columns import Record, header_names, header_score
from stylelib.corpora._reading.delimited import HEADER_WITHIN
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.hints import hint
from stylelib.corpora._reading.reading import Reading, printable, shown
from stylelib.errors import StylelibError, unknown

MAX_WORKBOOK = 2_000_000_000  # bytes, unpacked
_BATCH = 4096


def frame_records(frame: pd.DataFrame) -> Iterator[tuple[int, Record]]:
    """Each row of a DataFrame, with its position. A named index counts as columns."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = header_names(frame.columns)
    for start in range(0, len(frame), _BATCH):
        batch = frame.iloc[start : start + _BATCH].astype(object)
        for number, cells in enumerate(batch.where(batch.notna(), None).to_numpy().tolist(), start):
            yield number, dict(zip(names, cells, strict=True))


def parquet_records(file: File) -> Iterator[tuple[int, Record]]:
    """Each row of a Parquet file, counted from 1."""
    with _seekable(file) as stream:
        try:
            batches = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False).iter_batches(_BATCH)
            yield from enumerate((record for batch in batches for record in batch.to_pylist()), 1)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise _unreadable(file, "Parquet", error) from None


def arrow_records(file: File) -> Iterator[tuple[int, Record]]:
    """Each row of an Arrow file, which is also Feather, or of a stream, as Hugging Face saves them."""
    with _seekable(file) as stream:
        stream.seek(0)
        try:
            if file.head(6) == b"ARROW1":
                reader = pa.ipc.open_file(stream)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = pa.ipc.open_stream(stream)
            yield from enumerate((record for batch in batches for record in batch.to_pylist()), 1)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            raise _unreadable(file, "Arrow or Feather 2", error) from None


def xlsx_records(file: File, reading: Reading) -> Iterator[tuple[int, Record]]:
    """Each row below the header, on the one sheet that holds a corpus."""
    with _seekable(file) as stream:
        if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > MAX_WORKBOOK:
            raise StylelibError(
                f"{file.label} unpacks to over the limit of {MAX_WORKBOOK:,} bytes: save it as CSV."
            )
        try:
            with _workbook(stream, results=True) as results, _workbook(stream, results=False) as typed:
                title, start = _find_sheet(results, file, reading)
                # A text that starts with = is often stored as a formula with no result, which pandas loses.
                rows = (
                    [
                        _cell(as_typed if result is None else result)
                        for result, as_typed in zip(*pair, strict=True)
                    ]
                    for pair in zip(_rows(results[title]), _rows(typed[title]), strict=True)
                )
                names = header_names(next(islice(rows, start, None), []))
                merged = _merged_down(results[title])
                covered: dict[int, dict[str, Any]] = defaultdict(dict)
                for number, cells in enumerate(rows, start + 2):
                    record = dict.fromkeys(names) | dict(zip(names, cells, strict=False))
                    for column, name in enumerate(names, 1):
                        for below in merged.get((number, column), ()):
                            covered[below][name] = record[name]
                    if any(cell is not None and str(cell).strip() for cell in cells):
                        yield number, record | covered.pop(number, {})
        except (LookupError, ValueError, TypeError, SyntaxError) as error:
            raise _unreadable(file, "an Excel workbook", error) from None


def _workbook(stream: IO[bytes], *, results: bool) -> closing[Any]:
    import openpyxl

    # Its warnings are about styles and extensions, which are not read.
    with warnings.catch_warnings(action="ignore"):
        return closing(openpyxl.load_workbook(stream, read_only=True, data_only=results))


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    # Some writers state too small a size, which would hide rows.
    sheet.reset_dimensions()
    return sheet.iter_rows(values_only=True)


def _merged_down(sheet: Any) -> dict[tuple[int, int], range]:
    """The further rows that each merged cell spans, by its row and column. Only the first holds its value."""
    from openpyxl.utils import range_boundaries
    from openpyxl.xml.functions import iterparse

    spans = {}
    # A sheet that is streamed does not list its merged cells.
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag.endswith("}mergeCell"):
                column, top, _, bottom = range_boundaries(element.attrib["ref"])
                spans[top, column] = range(top + 1, bottom + 1)
            element.clear()
    return spans


def _cell(value: Any) -> Any:
    from openpyxl.utils.escape import unescape

    if isinstance(value, bool):
        return str(value).upper()
    return unescape(value) if isinstance(value, str) else value


def _find_sheet(workbook: Any, file: File, reading: Reading) -> tuple[str, int]:
    """The title of the sheet to read, and the position of its header."""
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if (wanted := reading.hints.sheet) is not None:
        if wanted not in sheets:
            raise unknown("sheet", wanted, map(printable, sheets))
        sheets = {wanted: sheets[wanted]}
    headers = {}
    for title, sheet in sheets.items():
        headers[title] = max(
            (
                (header_score(row, reading), sum(cell is not None for cell in row) > 1, -position)
                for position, row in enumerate(islice(_rows(sheet), HEADER_WITHIN))
            ),
            default=(0, False, 0),
        )
    if len(found := [title for title, header in headers.items() if header[0] == 2]) > 1:
        remedy = "keep one" + reading.offer(f"choose one, as with {hint('sheet', found[0])}")
        raise StylelibError(
            f"{file.label} has a table on more than one sheet ({', '.join(map(shown, found))}): {remedy}."
        )
    title = max(headers, key=lambda title: headers[title][:2])
    return title, -headers[title][2]


@contextmanager
def _seekable(file: File) -> Iterator[IO[bytes]]:
    """These formats are read from the end, which a compressed stream allows slowly or not at all."""
    with file.open() as stream:
        if isinstance(getattr(stream, "raw", None), io.FileIO):
            yield stream
        else:
            with tempfile.TemporaryFile(dir=cache.folder()) as copy:
                shutil.copyfileobj(stream, copy)
                yield copy


def _unreadable(file: File, kind: str, error: Exception) -> StylelibError:
    return StylelibError(f"{file.label} cannot be read as {kind} ({shown(str(error))}): save it again.")
