"""JSON Lines, and JSON in the shapes that scripts and pandas write. Lines and arrays stream."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from stylelib.corpora._reading.columns import Record, header_score
from stylelib.corpora._reading.decoding import lines_of, open_text
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.reading import MAX_NESTING, MAX_RECORD, Reading, too_large
from stylelib.errors import StylelibError

_CHUNK = 1 << 20
_TOO_DEEP = f"the record is nested beyond the limit of {MAX_NESTING} levels"
_BETWEEN = re.compile(r"[\s,]*")
# Not strict, since a raw tab or line break inside a string has only one meaning.
_DECODER = json.JSONDecoder(strict=False)


def json_records(file: File, reading: Reading) -> Iterator[tuple[int, Record]]:
    """Each object, with its line."""
    for number, record in records_and_faults(file, reading):
        if isinstance(record, ValueError):
            reading.malformed(f"{file.label}, line {number}", record)
        else:
            yield number, record


def records_and_faults(file: File, reading: Reading) -> Iterator[tuple[int, Record | ValueError]]:
    """Each object or what is wrong with it. The content decides the shape, as `.json` often holds lines."""
    with open_text(file, reading) as text:
        lines = [line.strip() for line in text.read(_CHUNK).split("\n") if line.strip()][:20]
    if not lines:
        return
    # An object spread over several lines does not close on its first, and indents what it holds.
    spread = lines[0] == "{" or lines[0].endswith(("[", "{", ",")) or "".join(lines[1:2]).startswith('"')
    by_line = not (spread or lines[0].startswith("["))
    if file.suffix != ".json" and lines[0] not in ("{", "["):
        # A broken first line must not hide that the others are records.
        by_line = by_line or any(line.startswith("{") and line.endswith("}") for line in lines[1:])

    with open_text(file, reading) as text:
        values = (_by_line if by_line else _streamed)(text, file)
        alone = not lines[0].startswith("[") and (len(lines) == 1 or not by_line)
        for number, value in values:
            for record in _unwrapped(value, reading) if alone else (value,):
                fits = isinstance(record, dict | ValueError)
                yield number, record if fits else ValueError("the record is not a JSON object")


def _by_line(text: IO[str], file: File) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(text, file), 1):
        if line.isspace():
            continue
        try:
            # Joining files with `cat` leaves their BOMs inside.
            value = _DECODER.decode(line.lstrip("\ufeff"))
        except (ValueError, RecursionError) as error:
            value = ValueError(_fault(error))
        yield number, _shallow(value) if line.count("{") + line.count("[") > MAX_NESTING else value


def _streamed(text: IO[str], file: File) -> Iterator[tuple[int, Any]]:
    """The items of an array, or objects that follow each other, holding one at a time."""
    # Not ijson, which refuses the NaN that Python writes, and gives no line numbers.
    buffer = text.read(_CHUNK)
    in_array = buffer.lstrip().startswith("[")
    position = buffer.index("[") + 1 if in_array else 0
    number = 1 + buffer.count("\n", 0, position)
    while True:
        gap = _BETWEEN.match(buffer, position)
        start = gap.end() if gap else position
        number += buffer.count("\n", position, start)
        if in_array and buffer.startswith("]", start):
            in_array, position = False, start + 1
            continue
        try:
            value, position = _DECODER.raw_decode(buffer, start)
        except (ValueError, RecursionError) as error:
            line = number + buffer.count("\n", start, getattr(error, "pos", start))
            if _needs_more(error, buffer):
                if len(buffer) - start > MAX_RECORD:
                    raise too_large(f"{file.label}, line {number}", "save it as JSON Lines") from None
                # Doubling keeps the time for a long record linear.
                size = len(buffer) - start
                if more := text.read(max(_CHUNK, min(size, MAX_RECORD + 1 - size))):
                    buffer, position = buffer[start:] + more, 0
                    continue
                if not size and not in_array:
                    return
            raise StylelibError(
                f"{file.label}, line {line}: {_fault(error)}; mend it, since nothing after it can be read."
            ) from None
        yield number, _shallow(value)
        number += buffer.count("\n", start, position)


def _needs_more(error: Exception, buffer: str) -> bool:
    """Whether the fault may only be the end of what has been read so far."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or error.pos > len(buffer) - 20
    )


def _fault(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    return (
        f"the record is not valid JSON ({getattr(error, 'msg', 'a number is too long').removesuffix(' at')})"
    )


def _shallow(value: Any) -> Any:
    """`value`, or a fault if it is nested too deeply."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return value
        level = [
            inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)
        ]
    return ValueError(_TOO_DEEP)


def _unwrapped(value: Any, reading: Reading) -> list[Any]:
    """The records in an object that is a whole table, or else the object itself."""
    if not isinstance(value, dict) or not value or "syms" in value or "pair" in value:
        return [value]
    parts = list(value.values())
    if header_score(value, reading) == 2:
        if all(isinstance(part, dict) for part in parts):
            return [{name: column.get(key) for name, column in value.items()} for key in parts[0]]
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
        return [value]
    names, rows = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        fits = (isinstance(row, list) and len(row) == len(names) for row in rows)
        return [
            dict(zip(map(str, names), row, strict=True)) if fit else None
            for row, fit in zip(rows, fits, strict=True)
        ]
    if all(isinstance(part, list) and all(isinstance(text, str) for text in part) for part in parts):
        return [{"author": author, "text": text} for author, texts in value.items() for text in texts]
    tables = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(tables) == 1:
        return tables[0]
    return parts if all(isinstance(part, dict) for part in parts) else [value]
