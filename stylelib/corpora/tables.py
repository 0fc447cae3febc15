"""The one table reader: CSV, JSON, workbooks, Parquet, Arrow and DataFrames, as a stream of records."""

import csv
import io
import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import IO, Any, TypeAlias

import ijson  # type: ignore[import-untyped]
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stylelib.corpora.files import CHUNK, MAX_RECORD, TABLE_FORMATS, File, Reading, loose_file, shown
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
    "topic": "topic | subreddit metasubreddit fandom | category genre | prompt product",
}
_HEADER_WITHIN = 50  # rows
_BATCH = 4096  # rows
# Not strict, since a raw tab or line break inside a string has only one meaning.
_MAGIC = {b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow", b"PK\x03\x04": "xlsx"}
_SPACE = re.compile(r"\s*")
_JSON = json.JSONDecoder(strict=False)


def read_table(path: Path, is_header: Callable[[list[str]], bool]) -> list[Record]:
    """A table that is no corpus, such as one of paraphrases: the records below the row that `is_header`."""
    reading = Reading(is_header=is_header)
    table = whole_table(loose_file(path), reading)
    reading.warn()
    return table


def whole_table(file: File, reading: Reading) -> list[Record]:
    """All of a file's records that hold only proper text."""
    return [
        record
        for place, record in records_of(file, reading)
        if reading.is_text(
            "".join(c for c in record.values() if isinstance(c, str)), f"{file.label}, {place}"
        )
    ]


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


def header_score(cells: Iterable[object], reading: Reading) -> float:
    """2 for a header, which in a corpus names author and text; 1 if it names one; ½ for several cells."""
    names = ["" if cell is None else str(cell).strip() for cell in cells]
    several = 0.5 * (sum(map(bool, names)) > 1)
    if reading.is_header:
        return 2 if reading.is_header(names) else several
    found = (candidates(role, names, reading.hints.columns.get(role)) for role in ("author", "text"))
    return sum(map(bool, found)) or several


def table_format(file: File, reading: Reading) -> str:
    """By the hint, else by a binary format's first bytes, else by the name, else by the first character."""
    with file.open() as stream:
        start = stream.read(8)
    kinds = (
        reading.hints.format,
        *(kind for magic, kind in _MAGIC.items() if start.startswith(magic)),
        file.kind,
    )
    named = [kind for kind in kinds if kind and kind in TABLE_FORMATS]
    return named[0] if named else "jsonl" if file.head().startswith(("{", "[")) else "csv"


def records_of(file: File, reading: Reading) -> Records:
    """The records of a table in any format."""
    if (kind := table_format(file, reading)) in ("csv", "tsv"):
        yield from _delimited(file, reading)
    elif kind in ("json", "jsonl"):
        yield from ((place, record) for place, record in json_records(file, reading) if record is not None)
    else:
        with file.open() as stream:
            yield from _workbook(stream, file, reading) if kind == "xlsx" else _arrow(stream, kind)


def frame_records(frame: pd.DataFrame) -> Records:
    """The rows of a DataFrame. A named index counts as columns."""
    frame = frame.reset_index([name for name in frame.index.names if name not in (None, *frame.columns)])
    frame = frame.set_axis(_names(frame.columns), axis="columns")
    batches = (frame.iloc[start : start + _BATCH].astype(object) for start in range(0, len(frame), _BATCH))
    rows = (cells for batch in batches for cells in batch.where(batch.notna(), None).to_numpy().tolist())
    names = list(frame.columns)
    narrow = [name for name in names if re.match(r"(?i)float(32|\[)", str(frame[name].dtype))]
    return _numbered((dict(zip(names, cells, strict=True)) for cells in rows), narrow, 0)


def _seekable(stream: IO[bytes]) -> IO[bytes]:
    # These formats are read from the end, which a compressed stream allows only slowly.
    return stream if isinstance(stream, io.BufferedReader) else io.BytesIO(stream.read())


def _arrow(stream: IO[bytes], kind: str) -> Records:
    if kind == "parquet":
        parquet = pq.ParquetFile(_seekable(stream), buffer_size=CHUNK, pre_buffer=False)
        schema, batches = parquet.schema_arrow, parquet.iter_batches(_BATCH)
    else:
        is_feather = stream.read(6) == b"ARROW1"  # Hugging Face saves a stream instead.
        stream.seek(0)
        reader = pa.ipc.open_file(_seekable(stream)) if is_feather else pa.ipc.open_stream(stream)
        schema = reader.schema
        batches = map(reader.get_batch, range(reader.num_record_batches)) if is_feather else reader
    narrow = [column.name for column in schema if column.type == pa.float32()]
    return _numbered((record for batch in batches for record in batch.to_pylist()), narrow, 1)


def _numbered(records: Iterable[dict[str, Any]], narrow: list[str], first: int) -> Records:
    """Rows with their places. `narrow` are the columns of float32, which rounds whole numbers from 2²⁴ on."""
    for number, record in enumerate(records, first):
        # Spelt as a spreadsheet spells a rounded number, so that it is refused as an id.
        rounded = {name: f"{record[name]:.9E}" for name in narrow if abs(record[name] or 0) >= 2**24}
        yield f"row {number}", record | rounded


def _names(header: Iterable[object]) -> list[str]:
    """A header's cells as distinct names. A repeat is numbered, so that it stays a candidate."""
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = "" if cell is None else str(cell).strip()
        names.append(f"{name} ({position})" if name in names else name)
    return names


def find_header(file: File, reading: Reading) -> tuple[float, int, str]:
    """The score, line (from 0) and separator of the row most like a header. A title may stand above it."""
    best: tuple[float, int, int, str] = (0, 0, 0, ",")
    for position, line in enumerate(islice(file.lines(reading), _HEADER_WITHIN)):
        for separator in ",\t;|":
            cells = next(csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), [])
            best = max(best, (header_score(cells, reading), -position, len(cells), separator))
        if best[0] == 2:
            break
    return best[0], -best[1], best[3]


def _delimited(file: File, reading: Reading) -> Records:
    """The rows below the header. Sniffers of dialects are not used: they drop rows, or merge columns."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    _, above, separator = find_header(file, reading)
    with file.text(reading, newline="") as text:
        sample = text.read(CHUNK)
    # If no line ends in a bare \n, the breaks inside cells were converted along with the rest.
    newline = "" if re.search(r"(?<!\r)\n", sample) else None
    lines: Iterator[str] = islice(file.lines(reading, newline), above, None)
    ahead = islice(file.lines(reading, newline), above, None)
    top = next(ahead, "")
    # Spaces after the separator are layout only if every row has them. Otherwise they are the writer's.
    unquoted = re.sub(r'"[^"]*(?:"|\Z)', '"', sample[sample.find(top.strip()) :])
    spaced = f"{separator} " in top and not re.search(rf'[{separator}][^ "\r\n{separator}]', unquoted)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": spaced, "strict": True}
    all_quoted = re.fullmatch(rf'"[^"]*"([{separator}]"[^"]*")*\s*', top)
    if from_r := all_quoted and unquoted.count('"') > top.count('"') / 2:
        lines = _as_r_means(lines, ahead, separator)
    elif separator == "\t" and _never_quotes(chain([top], ahead), top.count("\t")):
        dialect["quoting"] = csv.QUOTE_NONE

    rows = _rows(csv.reader(lines, **dialect), above, file, reading)
    _, header = next(rows, (0, []))
    names = _names(header)
    width = max((position for position, name in enumerate(header, 1) if name.strip()), default=0)
    for number, cells in rows:
        if from_r and len(cells) == len(header) + 1 and cells[0].isdigit():
            del cells[0]  # write.table has no heading for its row numbers.
        if cells == header:
            reading.dropped["repeated header"] += 1
        elif len(cells) < width or any(map(str.strip, cells[len(header) :])):
            fault = f"the row has {len(cells)} cells and the header {width}"
            reading.malformed(f"{file.label}, line {number}", fault, "check its quotes and separators")
        else:
            yield f"line {number}", dict(zip(names, cells, strict=False))


def _rows(reader: Any, above: int, file: File, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with its first line."""
    while True:
        number = above + reader.line_num + 1
        try:
            if (cells := next(reader, None)) is None:
                return
            if any(map(str.strip, cells)):
                yield number, cells
        except csv.Error:
            where, fault = f"{file.label}, line {number}", "a quotation mark is not closed, or not doubled"
            if above + reader.line_num > number:
                raise StylelibError(f"{where}: {fault}; mend it, since it hides the rows below.") from None
            reading.malformed(where, fault)


def _as_r_means(lines: Iterable[str], ahead: Iterable[str], separator: str) -> Iterator[str]:
    r"""Where every heading and text is quoted, as by R, a bare NA is a gap and a quote may be written \"."""
    escapes = any(map(re.compile(rf'\\"[^"\r\n{separator}]').search, ahead))
    gap, in_quotes = re.compile(rf"(?<![^{separator}])NA(?![^\r\n{separator}])"), False
    for line in lines:
        parts = (line.replace('\\"', '""') if escapes else line).split('"')
        if "NA" in line:
            parts[in_quotes::2] = [gap.sub("", part) for part in parts[in_quotes::2]]
        in_quotes ^= len(parts) % 2 == 0
        yield '"'.join(parts)


def _never_quotes(lines: Iterable[str], tabs: int) -> bool:
    """Whether a TSV's quotation marks are text: one cannot be quoting, and the next lines are whole rows."""
    could_be_quoted = re.compile(r'(?:(?:"(?:[^"\t]|"")*+"|[^"\t]*+)(?:\t|[\r\n]*\Z))*+').fullmatch
    rest = islice(dropwhile(could_be_quoted, lines), 1000)
    return {line.count("\t") for line in rest if line.strip()} == {tabs}


def json_records(file: File, reading: Reading) -> Iterator[tuple[str, Record | None]]:
    """Each object, or None for a skipped one. The content decides the shape, as `.json` often holds lines."""
    with file.text(reading) as text:
        first, second, *_ = *re.findall(r"\S(?:.*\S)?", text.read(CHUNK))[:2], "", ""
    by_line = not first.endswith(("[", "{", ",")) and second.startswith(("{", "["))
    by_line |= file.kind != "json" and first != "{" and not first.startswith("[")
    whole = ((f"record {number}", record) for number, record in enumerate(_json_document(file, reading), 1))
    for place, record in _json_lines(file, reading) if by_line else whole:
        if not isinstance(record, dict):
            reading.malformed(f"{file.label}, {place}", "the record is not a valid JSON object")
        yield place, record if isinstance(record, dict) else None


def _json_lines(file: File, reading: Reading) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(file.lines(reading), 1):
        try:
            if not line.isspace():  # Joining files with `cat` leaves their BOMs inside.
                yield f"line {number}", _JSON.decode(line.lstrip("\ufeff"))
        except (ValueError, RecursionError):
            yield f"line {number}", None


def _json_document(file: File, reading: Reading) -> Iterator[Any]:
    """The records of a whole file. Only a large array is streamed, as ijson refuses Python's NaN."""
    with file.text(reading) as text:
        if len(whole := text.read(MAX_RECORD)) < MAX_RECORD:
            end = 0
            # jq writes one value after another.
            while (start := _SPACE.match(whole, end).end()) < len(whole):  # type: ignore[union-attr]
                value, end = _JSON.raw_decode(whole, start)
                yield from _unwrapped(value, reading)
            return
    del whole
    records, pending = ijson.sendable_list(), 0
    parser = ijson.items_coro(records, "item", use_float=True)
    with file.text(reading) as text:
        while chunk := text.read(CHUNK):
            parser.send(chunk.encode())
            if (pending := 0 if records else pending + len(chunk)) >= MAX_RECORD:
                raise file.too_large()
            yield from records
            records.clear()
        parser.close()  # It raises if the array is cut short.


def _unwrapped(value: Any, reading: Reading) -> list[Any]:
    """The records in a JSON value that is a whole table, as scripts and pandas write one, or else itself."""
    if not isinstance(value, dict) or not value or "syms" in value or "pair" in value:
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    lists, objects = (all(isinstance(part, kind) for part in parts) for kind in (list, dict))
    if header_score(value, reading) == 2:
        if objects:
            return [{name: column.get(key) for name, column in value.items()} for key in parts[0]]
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)] if lists else [value]
    if value.keys() >= {"columns", "data"}:
        return [dict(zip(_names(value["columns"]), row, strict=True)) for row in value["data"]]
    if lists and all(isinstance(text, str) for text in chain(*parts)):
        return [{"author": author, "text": text} for author, texts in value.items() for text in texts]
    tables = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    return tables[0] if len(tables) == 1 else parts if objects else [value]


def _workbook(stream: IO[bytes], file: File, reading: Reading) -> Records:
    """The rows below the header, on the one sheet that holds a table."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    with warnings.catch_warnings(action="ignore"):  # They are about styles, which are not read.
        results, as_typed = (openpyxl.load_workbook(stream, data_only=only) for only in (True, False))
    if (wanted := reading.hints.sheet) not in (None, *results.sheetnames):
        raise unknown("sheet", wanted, results.sheetnames)
    headers = [
        (header_score(row, reading), sheet.title, number)
        for sheet in ([results[wanted]] if wanted else results.worksheets)
        for number, row in enumerate(islice(sheet.values, _HEADER_WITHIN), 1)
    ]
    if len(found := sorted({title for score, title, _ in headers if score == 2})) > 1:
        fault = f"{file.label} has a table on more than one sheet ({', '.join(map(shown, found))})"
        raise StylelibError(f"{fault}: keep one{reading.offer('sheet', found[0])}.")
    _, title, top = max(headers, key=lambda header: header[0], default=(0, results.sheetnames[0], 1))

    def value(result: Any, typed: Any) -> Any:
        # A text that starts with = is often stored as a formula with no result, which calamine loses.
        cell = typed if result is None else result
        return (
            unescape(cell) if isinstance(cell, str) else str(cell).upper() if isinstance(cell, bool) else cell
        )

    rows = [
        list(map(value, *pair)) for pair in zip(results[title].values, as_typed[title].values, strict=True)
    ]
    filled = [n for n, row in enumerate(rows, 1) if any(c is not None and str(c).strip() for c in row)]
    for span in results[title].merged_cells.ranges:  # Only the first of merged cells holds their value.
        for row in rows[span.min_row : span.max_row] if span.min_row > top else ():
            row[span.min_col - 1] = rows[span.min_row - 1][span.min_col - 1]
    names = _names(rows[top - 1] if rows else [])
    return ((f"row {n}", dict(zip(names, rows[n - 1], strict=True))) for n in filled if n > top)
