"""CSV and TSV, as spreadsheets and scripts write them."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from typing import Any

from stylelib.corpora._reading.columns import Record, header_names, header_score
from stylelib.corpora._reading.decoding import lines_of, open_text
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.reading import MAX_RECORD, Reading, too_large

HEADER_WITHIN = 50  # rows
_SAMPLE = 1 << 20
_WHOLE_ROWS = 1000  # lines
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_BARE_LINE_FEED = re.compile(r"(?<!\r)\n")


def delimited_records(file: File, reading: Reading) -> Iterator[tuple[int, Record]]:
    """Each row below the header, with the line on which it starts."""
    # The limit belongs to the whole process, so only ever raise it.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    with open_text(file, reading, newline="") as text:
        sample = text.read(_SAMPLE) + text.readline(_SAMPLE)
    _, start, delimiter = find_header(sample, reading)
    table = "".join(islice(io.StringIO(sample, newline=""), start, None))
    # R quotes every name in the header and every text below it.
    top, below = re.split(r"\r\n?|\n", f"{table}\n", maxsplit=1)
    quoted = bool(re.fullmatch(rf'"[^"]*"(?:{re.escape(delimiter)}"[^"]*")*', top)) and '"' in below
    with open_text(file, reading, newline="") as text:
        lines: Iterator[str] = islice(lines_of(text, file), start, None)
        # The first quotation mark may come anywhere, so these two look beyond the sample.
        escaped = quoted and any(map(re.compile(rf'\\"[^"\r\n{delimiter}]').search, lines))
        never_quotes = not quoted and delimiter == "\t" and _never_quotes(lines)
    dialect = _dialect(table, delimiter) | ({"quoting": csv.QUOTE_NONE} if never_quotes else {})
    # If no line ends in a bare \n, the breaks inside cells were converted along with the rest.
    converted = not _BARE_LINE_FEED.search(sample)
    line_end = "\r\n" if "\r\n" in sample else "\r"

    with open_text(file, reading, newline="") as text:
        lines = islice(lines_of(text, file), start, None)
        if escaped:
            # Not csv's `escapechar`, since R leaves the text's own backslashes as they are.
            lines = (line.replace('\\"', '""') for line in lines)
        if converted:
            lines = (line.replace(line_end, "\n") for line in lines)
        rows = _rows(enumerate(lines, start + 1), dialect, quoted, file, reading)
        _, header = next(rows, (0, []))
        first = list(islice(rows, 1))
        if quoted and any(len(cells) == len(header) + 1 and cells[0].isdigit() for _, cells in first):
            header = ["", *header]  # R's write.table has no heading for its row numbers.
        names = header_names(header)
        width = max((position for position, cell in enumerate(header, 1) if cell.strip()), default=0)
        for number, cells in chain(first, rows):
            if cells == header:
                reading.dropped["repeated header"] += 1
            elif len(cells) < width or any(map(str.strip, cells[len(header) :])):
                fault = f"the row has {len(cells)} cells and the header {width}"
                reading.malformed(f"{file.label}, line {number}", fault, "check its quotes and separators")
            else:
                yield number, dict(zip(names, cells, strict=False))


def find_header(sample: str, reading: Reading) -> tuple[int, int, str]:
    """The score, line (from 0) and delimiter of the row most like a header. A title may stand above it."""
    best = (-1, False, 0, 0, False, ",")
    for position, line in enumerate(islice(io.StringIO(sample, newline=""), HEADER_WITHIN)):
        for delimiter in ",\t;|":
            cells = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True), [])
            if filled := sum(bool(cell.strip()) for cell in cells):
                score = header_score(cells, reading)
                best = max(best, (score, filled > 1, -position, filled, delimiter in line, delimiter))
        if best[0] == 2:
            break
    return best[0], -best[2], best[-1]


def _never_quotes(lines: Iterator[str]) -> bool:
    """Whether a TSV's quotation marks belong to the text, as they do for the many writers that never quote.

    They do if one of them cannot be quoting, and the lines from there on are whole rows.
    """

    def could_be_quoted(line: str) -> bool:
        cells = line.rstrip("\r\n").split("\t") if '"' in line else []
        return all(_QUOTED_CELL.fullmatch(cell) for cell in cells if '"' in cell)

    header = next(lines, "")
    rest = islice(dropwhile(could_be_quoted, chain([header], lines)), _WHOLE_ROWS)
    return {line.count("\t") for line in rest if line.strip()} == {header.count("\t")}


def _dialect(sample: str, delimiter: str) -> dict[str, Any]:
    dialect: dict[str, Any] = {"delimiter": delimiter, "strict": True}
    # Spaces after the separator are layout only if every row has them. Otherwise they are the writer's.
    rows = _sample_rows(sample, delimiter=delimiter)
    if rows and all(cell.startswith(" ") for cell in rows[0][1:]):
        outside_quotes = re.sub(r'"[^"]*(?:"|\Z)', '"', sample)
        tight = rf'{re.escape(delimiter)}[^ "\r\n{delimiter}]'
        dialect["skipinitialspace"] = not re.search(tight, outside_quotes)
    return dialect


def _sample_rows(sample: str, **dialect: Any) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(
            row for row in csv.reader(io.StringIO(sample, newline=""), **dialect) if "".join(row).strip()
        )
    return rows


def _rows(
    lines: Iterable[tuple[int, str]], dialect: dict[str, Any], quoted: bool, file: File, reading: Reading
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank. After a stray quote, the lines that it swallowed are read again."""
    fresh = iter(lines)
    again: deque[tuple[int, str]] = deque()
    current: list[tuple[int, str]] = []
    size = reread_until = 0

    def feed() -> Iterator[str]:
        nonlocal size
        while numbered := again.popleft() if again else next(fresh, None):
            current.append(numbered)
            size += len(numbered[1])
            if size > MAX_RECORD:
                raise too_large(f"{file.label}, line {current[0][0]}", "look for a quote that is not closed")
            yield numbered[1]

    while True:
        try:
            for cells in csv.reader(feed(), **dialect):
                number, size = current[0][0], 0
                if quoted and "NA" in cells:
                    # Among quoted texts, R's bare NA is a gap.
                    bare = _QUOTED_CELL.sub("", "".join(line for _, line in current)).split(
                        dialect["delimiter"]
                    )
                    gaps = {position for position, cell in enumerate(bare) if cell.strip() == "NA"}
                    cells = ["" if position in gaps else cell for position, cell in enumerate(cells)]
                current.clear()
                if any(map(str.strip, cells)):
                    yield number, cells
            return
        except csv.Error:
            fault = "a quotation mark is not closed, or not doubled inside a cell"
            reading.malformed(f"{file.label}, line {current[0][0]}", fault)
            # Only once for any line, so that time stays linear.
            again.extendleft(reversed([line for line in current[1:] if line[0] > reread_until]))
            reread_until, size = max(reread_until, current[-1][0]), 0
            current.clear()
