"""The one table reader: CSV, JSON, workbooks, Parquet, Arrow and DataFrames, as a stream of records."""

import csv
import io
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, dropwhile, islice, tee
from pathlib import Path
from typing import IO, Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stylelib.corpora.files import (
    CHUNK,
    MAX_RECORD,
    NOT_TEXT,
    STRAY_BYTE,
    TABLE_FORMATS,
    File,
    Reading,
    loose_file,
    printable,
    shown,
    too_large,
)
from stylelib.errors import StylelibError, unknown

Record: TypeAlias = Mapping[str, Any]
Records: TypeAlias = Iterator[tuple[str, Record]]  # each with its place, such as "line 3"

# For each role, the usual names in tiers. The first tier that matches decides, and two matches are ambiguous.
_USUAL = {
    "author": "author user username reviewerid speaker | authorid userid uid speakerid"
    " | authorname screenname userscreenname reviewer writer | reviewername sender artist 作者 | authors",
    "text": "text body content review reviewtext selftext"
    " | fulltext reviewbody comment message post tweet utterance document lyrics 正文 内容 | texts contents",
    "time": "createdutc unixreviewtime | time date timestamp datetime created createdat"
    " | published publishedat posted postedat reviewdate reviewtime 日期 时间 | year",
    "work": "work | book story",
    "topic": "topic | subreddit metasubreddit fandom | category genre",
}
_MAGIC = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow"}
_HEADER_WITHIN = 50  # rows
_BATCH = 4096  # rows
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_BETWEEN = re.compile(r"[\s,]*")
# Not strict, since a raw tab or line break inside a string has only one meaning.
_JSON = json.JSONDecoder(strict=False)


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> list[Record]:
    """A table that is no corpus, such as one of paraphrases: the records below the row that `is_header`."""
    reading = Reading(is_header=is_header)
    table = whole_table(loose_file(path), reading)
    sys.stderr.writelines(f"{warning}\n" for warning in reading.warnings())
    return table


def whole_table(file: File, reading: Reading) -> list[Record]:
    """All of a file's records."""
    records = list(records_of(file, reading))
    for place, record in records:
        if STRAY_BYTE.search("".join(cell for cell in record.values() if isinstance(cell, str))):
            reading.malformed(f"{file.label}, {place}", NOT_TEXT)
    return [record for _, record in records]


def plain(name: str) -> str:
    """A column's name without case, padding, separators or a closing remark in brackets."""
    return re.sub(r"(?<=.)\([^()]*\)\s*$|[\W_]", "", name[:200].casefold())


def candidates(role: str, names: Sequence[str], wanted: str | None = None) -> list[str]:
    """The columns that could have a role: those called `wanted`, or else by the role's usual names."""
    if wanted and wanted in names:
        return [wanted]
    tiers = [[plain(wanted)]] if wanted else map(str.split, _USUAL[role].split("|"))
    simple = {name: plain(name) for name in names}
    return next(filter(None, ([name for name in simple if simple[name] in tier] for tier in tiers)), [])


def header_score(cells: Iterable[object], reading: Reading) -> int:
    """How like a header a row is, from 0 to 2. For a corpus, that is how many of author and text it names."""
    names = ["" if cell is None else str(cell).strip() for cell in cells]
    if reading.is_header:
        return 2 * reading.is_header(names)
    return sum(bool(candidates(role, names, reading.hints.columns.get(role))) for role in ("author", "text"))


def table_format(file: File, reading: Reading) -> str:
    """By the hint, else by the first bytes, else by the name."""
    with file.open() as stream:
        start = stream.read(8)
    kinds = (reading.hints.format, *(kind for magic, kind in _MAGIC.items() if start.startswith(magic)))
    by_content = "jsonl" if file.head().startswith(("{", "[")) else "csv"
    return next((kind for kind in (*kinds, file.kind) if kind in TABLE_FORMATS), by_content)


def records_of(file: File, reading: Reading) -> Records:
    """The records of a table in any format."""
    if (kind := table_format(file, reading)) in ("csv", "tsv"):
        yield from _delimited(file, reading)
    elif kind in ("json", "jsonl"):
        yield from ((place, record) for place, record in json_records(file, reading) if record is not None)
    else:
        with file.open() as stream:
            try:
                yield from _workbook(stream, file, reading) if kind == "xlsx" else _arrow(stream, kind)
            except (
                pa.ArrowException,
                LookupError,
                ValueError,
                TypeError,
                SyntaxError,
                OverflowError,
            ) as error:
                fault = f"{file.label} cannot be read as {kind} ({shown(str(error))})"
                raise StylelibError(f"{fault}: save it again.") from None


def frame_records(frame: pd.DataFrame) -> Records:
    """The rows of a DataFrame. A named index counts as columns."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = _names(frame.columns)
    for start in range(0, len(frame), _BATCH):
        batch = frame.iloc[start : start + _BATCH].astype(object)
        for number, cells in enumerate(batch.where(batch.notna(), None).to_numpy().tolist(), start):
            yield f"row {number}", dict(zip(names, cells, strict=True))


def find_header(file: File, reading: Reading) -> tuple[int, int, str]:
    """The score, line (from 0) and separator of the row most like a header. A title may stand above it."""
    best = (-1, False, 0, 0, False, ",")
    for position, line in enumerate(islice(file.lines(reading), _HEADER_WITHIN)):
        for separator in ",\t;|":
            cells = next(csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), [])
            if filled := sum(bool(cell.strip()) for cell in cells):
                score = header_score(cells, reading)
                best = max(best, (score, filled > 1, -position, filled, separator in line, separator))
        if best[0] == 2:
            break
    return best[0], -best[2], best[-1]


def _names(header: Iterable[object]) -> list[str]:
    """A header's cells as distinct names. A repeat is numbered, so that it stays a candidate."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = "" if cell is None else str(cell).strip()
        names[f"{name} ({position})" if name in names else name] = None
    return list(names)


def _delimited(file: File, reading: Reading) -> Records:
    rows = _csv_rows(file, reading)
    _, header = next(rows, (0, []))
    names = _names(header)
    width = max((position for position, name in enumerate(header, 1) if name.strip()), default=0)
    for number, cells in rows:
        if cells == header:
            reading.dropped["repeated header"] += 1
        elif len(cells) < width or any(map(str.strip, cells[len(header) :])):
            fault = f"the row has {len(cells)} cells and the header {width}"
            reading.malformed(f"{file.label}, line {number}", fault, "check its quotes and separators")
        else:
            yield f"line {number}", dict(zip(names, cells, strict=False))


def _csv_rows(file: File, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """The header and the rows below it that are not blank, each with its first line.

    Sniffers of dialects are not used, since they take a text's apostrophes and backslashes for quoting.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    _, done, separator = find_header(file, reading)
    with file.text(reading, newline="") as text:
        sample = text.read(CHUNK) + text.readline(CHUNK)
    table = (
        "".join(islice(io.StringIO(sample), done, None)) if "\n" in sample else sample.split("\r", done)[-1]
    )
    top, below = re.split(r"\r\n?|\n", f"{table}\n", maxsplit=1)

    lines, ahead = (islice(file.lines(reading, newline=""), done, None) for _ in range(2))
    rows: Iterator[str] = lines
    # If no line ends in a bare \n, the breaks inside cells were converted along with the rest.
    if not re.search(r"(?<!\r)\n", sample):
        rows = (line.replace("\r\n" if "\r\n" in sample else "\r", "\n") for line in rows)
    # R quotes every heading and text, and may write a quote as \". It leaves other backslashes as they are.
    from_r = re.fullmatch(rf'"[^"]*"(?:[{separator}]"[^"]*")*', top) and '"' in below
    if from_r and any(map(re.compile(rf'\\"[^"\r\n{separator}]').search, ahead)):
        rows = (line.replace('\\"', '""') for line in rows)
    # R's write.table has no heading for its row numbers.
    first = next(csv.reader(io.StringIO(below.replace('\\"', ""), newline=""), delimiter=separator), [])
    if from_r and len(first) == top.count('"') // 2 + 1 and first[0].isdigit():
        rows = chain([separator + next(rows)], rows)
    # Spaces after the separator are layout only if every row has them. Otherwise they are the writer's.
    spaced = not re.search(rf'[{separator}][^ "\r\n{separator}]', re.sub(r'"[^"]*(?:"|\Z)', '"', table))
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced and f"{separator} " in top}
    if separator == "\t" and not from_r and _never_quotes(ahead):
        dialect["quoting"] = csv.QUOTE_NONE

    while True:
        rows, again = tee(rows)
        reader, start = csv.reader(rows, strict=True, **dialect), done
        try:
            for cells in reader:
                written = "".join(islice(again, start + reader.line_num - done))
                if from_r and "NA" in cells:  # Among quoted texts, a bare NA is a gap.
                    bare = _QUOTED.sub("", written).split(separator) + [""] * len(cells)
                    cells = ["" if bare[n].strip() == "NA" else cell for n, cell in enumerate(cells)]
                if any(map(str.strip, cells)):
                    yield done + 1, cells
                done = start + reader.line_num
            return
        except csv.Error:
            fault = "a quotation mark is not closed, or not doubled inside a cell"
            reading.malformed(f"{file.label}, line {done + 1}", fault)
            # Read again the lines that the stray mark swallowed.
            rows, done = again, done + 1
            next(rows)


def _never_quotes(lines: Iterator[str]) -> bool:
    """Whether a TSV's quotation marks are text: one cannot be quoting, and the next lines are whole rows."""

    def could_be_quoted(line: str) -> bool:
        return all(_QUOTED.fullmatch(cell) for cell in line.rstrip("\r\n").split("\t") if '"' in cell)

    header = next(lines, "")
    rest = islice(dropwhile(could_be_quoted, chain([header], lines)), 1000)
    return {line.count("\t") for line in rest if line.strip()} == {header.count("\t")}


def json_records(file: File, reading: Reading) -> Iterator[tuple[str, Record | None]]:
    """Each object, or None for a skipped one. The content decides the shape, as `.json` often holds lines."""
    with file.text(reading) as text:
        first, second, *_ = *re.findall(r"\S(?:.*\S)?", text.read(CHUNK))[:2], "", ""
    by_line = not first.endswith(("[", "{", ",")) and second.startswith(("{", "["))
    by_line |= file.kind == "jsonl" and first != "{" and not first.startswith("[")
    in_array = first.startswith("[") and not by_line
    for number, value in _json_lines(file, reading) if by_line else _json_values(file, reading, in_array):
        for record in (value,) if by_line or in_array else _unwrapped(value, reading):
            if reading.is_header and isinstance(record, list):
                record = {f"column {position}": cell for position, cell in enumerate(record, 1)}
            if not isinstance(record, dict):
                fault = f"valid JSON ({record})" if isinstance(record, Exception) else "a JSON object"
                reading.malformed(f"{file.label}, line {number}", f"the record is not {fault}")
                record = None
            yield f"line {number}", record


def _json_lines(file: File, reading: Reading) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(reading), 1):
        try:
            if not line.isspace():  # Joining files with `cat` leaves their BOMs inside.
                yield number, _JSON.decode(line.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            yield number, ValueError(getattr(error, "msg", "too deep, or a number too long"))


def _json_values(file: File, reading: Reading, in_array: bool) -> Iterator[tuple[int, Any]]:
    """An array's items, or values in a row, one at a time. ijson would refuse the NaN that Python writes."""
    with file.text(reading) as text:
        rest, line, fault = text.read(CHUNK).replace("[", " ", in_array), 1, ""
        while True:
            end = 0
            try:
                while True:
                    start = end + len(_BETWEEN.match(rest, end)[0])  # type: ignore[index]
                    line, end = line + rest.count("\n", end, start), start
                    value, end = _JSON.raw_decode(rest, start)
                    yield line, value
                    line += rest.count("\n", start, end)
            except (ValueError, RecursionError) as error:
                where = line + rest.count("\n", end, getattr(error, "pos", end))
                fault = f"line {where}: the record is not valid JSON ({getattr(error, 'msg', 'too deep')})"
            if len(rest := rest[end:]) > MAX_RECORD:
                raise too_large(f"{file.label}, line {line}, is broken or")
            if not (more := text.read(max(CHUNK, len(rest)))):  # Doubling keeps the time linear.
                break
            rest += more
    if rest.strip() != "]" * in_array:
        raise StylelibError(f"{file.label}, {fault}; mend it, since nothing after it can be read.")


def _unwrapped(value: Any, reading: Reading) -> list[Any]:
    """The records in an object that is a whole table, as scripts and pandas write one, or else itself."""
    if not isinstance(value, dict) or not value or "syms" in value or "pair" in value:
        return [value]
    parts, is_header = list(value.values()), header_score(value, reading) == 2
    lists, objects = (all(isinstance(part, kind) for part in parts) for kind in (list, dict))
    if is_header and objects:
        return [{name: column.get(key) for name, column in value.items()} for key in parts[0]]
    if is_header and lists and len(set(map(len, parts))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if is_header:
        return [value]
    if isinstance(names := value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        names = _names(names)
        return [
            isinstance(r, list) and len(r) == len(names) and dict(zip(names, r, strict=True)) for r in rows
        ]
    if lists and all(isinstance(text, str) for text in chain(*parts)):
        return [{"author": author, "text": text} for author, texts in value.items() for text in texts]
    tables = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    return tables[0] if len(tables) == 1 else parts if objects else [value]


def _seekable(stream: IO[bytes]) -> IO[bytes]:
    # These formats are read from the end, which a compressed stream allows only slowly.
    stream.seek(0)
    return stream if isinstance(getattr(stream, "raw", None), io.FileIO) else io.BytesIO(stream.read())


def _arrow(stream: IO[bytes], kind: str) -> Records:
    if kind == "parquet":
        batches = pq.ParquetFile(_seekable(stream), buffer_size=CHUNK, pre_buffer=False).iter_batches(_BATCH)
    elif stream.read(6) == b"ARROW1":
        reader = pa.ipc.open_file(_seekable(stream))
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:  # As Hugging Face saves a data set.
        stream.seek(0)
        batches = pa.ipc.open_stream(stream)
    for number, record in enumerate((record for batch in batches for record in batch.to_pylist()), 1):
        yield f"row {number}", record


def _workbook(stream: IO[bytes], file: File, reading: Reading) -> Records:
    """The rows below the header, on the one sheet that holds a table."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    stream = _seekable(stream)
    with warnings.catch_warnings(
        action="ignore"
    ):  # They are about styles and extensions, which are not read.
        results = openpyxl.load_workbook(stream, data_only=True)
        as_typed = openpyxl.load_workbook(stream, read_only=True)
    if (wanted := reading.hints.sheet) not in (None, *results.sheetnames):
        raise unknown("sheet", wanted, map(printable, results.sheetnames))
    headers = [
        (header_score(row, reading), sum(cell is not None for cell in row) > 1, -order, -number, sheet.title)
        for order, sheet in enumerate(results.worksheets)
        for number, row in enumerate(islice(sheet.values, _HEADER_WITHIN), 1)
        if wanted in (None, sheet.title)
    ]
    if len(found := sorted({header[-1] for header in headers if header[0] == 2})) > 1:
        fault = f"{file.label} has a table on more than one sheet ({', '.join(map(shown, found))})"
        raise StylelibError(f"{fault}: keep one{reading.offer('sheet', found[0])}.")
    *_, top, title = max(headers, default=(-1, results.sheetnames[0]))
    rows = [[unescape(c) if isinstance(c, str) else c for c in row] for row in results[title].values]
    # A text that starts with = is often stored as a formula with no result, which other readers lose.
    as_typed[title].reset_dimensions()
    for row, typed in zip(rows, as_typed[title].values, strict=False):
        for column, cell in enumerate(typed[: len(row)]):
            if row[column] is None or isinstance(cell, bool):
                row[column] = str(cell).upper() if isinstance(cell, bool) else cell
    filled = [
        number for number, row in enumerate(rows, 1) if any(c is not None and str(c).strip() for c in row)
    ]
    names = _names(rows[-top - 1]) if rows else []
    for span in results[title].merged_cells.ranges:  # Only the first of merged cells holds their value.
        for row in rows[span.min_row : span.max_row] if span.min_row > -top else ():
            row[span.min_col - 1] = rows[span.min_row - 1][span.min_col - 1]
    return ((f"row {n}", dict(zip(names, rows[n - 1], strict=True))) for n in filled if n > -top)
