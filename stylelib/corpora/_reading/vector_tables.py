"""Telling the authors and the dimensions of a table of vectors from its other columns."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from stylelib.corpora import candidates
from stylelib.errors import StylelibError

Columns: TypeAlias = dict[str, list[Any]]

# The headings that pandas, R and Polars give to row labels.
_ROW_LABELS = re.compile(
    r"|unnamed: [\d.]+|(__index_)?level_\d+(__)?|index|idx|#|\.\.\.1|row[ _.]?(id|nr|no|num|number|names?)?",
    re.I,
)
_ABOUT_THE_AUTHOR = re.compile(
    r"(.*[ _])?id|label|cluster|year|count|(n|num)_?(docs|documents|texts|posts)", re.I
)
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average):?", re.I)
_NUMBER = re.compile(r"[+−-]?(\d+([.,]\d+)*[.,]?|[.,]\d+)(e[+−-]?\d+)?", re.I)
_WHOLE = re.compile(r"-?\d+")
_LIST = re.compile(r"\[[\s\[]*[+-]?\.?\d")
_NUMBERED = re.compile(r"\D*\d+\W?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_SAMPLE = 20  # rows


def is_top(cells: list[str]) -> bool:
    """Whether a row is the header or, in a table that has none, the first vector. A title is neither."""
    filled = [cell for cell in cells if cell]
    if len(filled) < 2 or re.search(r"[\t;]", "".join(filled[1:])):  # Then it was split at the wrong mark.
        return False
    wide = len(filled) > 2 or not cells[0]
    return wide or bool(_named_authors(filled)) or bool(_LIST.match(filled[1]))


def table_entries(records: Sequence[Mapping[str, Any]], path: Path) -> Iterable[tuple[Any, Any]]:
    """Each row's author and vector. A column that may or may not be a dimension stops the reading."""
    columns = _columns(records, path)
    if len(columns) < 2:
        raise ValueError("it has no rows, or fewer than two columns")
    labels = _row_labels(columns)
    author = _author_column(columns, labels, path)
    if _SUMMARY.fullmatch(last := _text(columns[author][-1])):
        raise StylelibError(
            f"The last row of {path}, {last!r}, seems to sum up the others: delete it or, if it is an "
            "author's, move it up."
        )
    rest = {name: cells for name, cells in columns.items() if name != author and name not in labels}
    lists = [name for name, cells in rest.items() if any(map(_is_list, cells[:_SAMPLE]))]
    if len(lists) > 1:
        raise StylelibError(f"{path} has lists under both {lists[0]!r} and {lists[1]!r}: keep one column.")
    if lists:
        return zip(columns[author], (_as_list(cell, path) for cell in rest[lists[0]]), strict=True)
    if doubtful := _doubtful(rest):
        raise StylelibError(
            f"In {path}, {doubtful[0][:40]!r} may be no dimension: delete that column or, if it is one, head "
            "all the dimensions with numbers."
        )
    return zip(columns[author], zip(*_as_numbers(rest, path), strict=True), strict=True)


def _columns(records: Sequence[Mapping[str, Any]], path: Path) -> Columns:
    """The columns that hold anything. If the header is in fact the first vector, it rejoins them."""
    names = list(dict.fromkeys(name for record in records for name in record))
    table = [[record.get(name) for record in records] for name in names]
    # The table reader tells equal headings apart by their positions.
    top = [name.removesuffix(f" ({n})") if n > 1 else name for n, name in enumerate(names, 1)]
    numbers = [cell for cell in top[1:] if _NUMBER.fullmatch(cell) or _LIST.match(cell)]
    whole = [cell.removesuffix(".0") for cell in numbers] if _named_authors(top) else numbers
    if not _are_whole(whole) and "author" not in top:
        names = [f"column {n}" for n in range(1, len(top) + 1)]
        table = [[first, *cells] for first, cells in zip(top, table, strict=True)]
    elif numbers and not _named_authors(top) and not any(map(_ROW_LABELS.fullmatch, top[:1])):
        only_whole = all(map(_are_whole, table[1:]))
        if only_whole or not _counts(numbers):
            raise StylelibError(
                f"The first row of {path} could be a header or a vector: begin with a header that has the "
                "column `author`."
            )
    return {name: cells for name, cells in zip(names, table, strict=True) if any(map(_text, cells))}


def _named_authors(names: list[str]) -> list[str]:
    found = (candidates("author", names, name) for name in ("author", None, "authors", "name", "id", "label"))
    return next(filter(None, found), [])


def _row_labels(columns: Columns) -> list[str]:
    """The columns that are headed as row labels, or that count the rows."""
    names = list(columns)
    # Among whole numbers, or in two rows, a dimension may count by chance.
    chance = len(columns[names[0]]) < 3 or all(
        _are_whole(cells) or not _are_numeric(cells) for cells in columns.values()
    )
    counters = set(names[:1] if chance else names)
    return [
        name
        for name, cells in columns.items()
        if _ROW_LABELS.fullmatch(name)
        or (name == "column 1" and _are_whole(cells) and not _are_numeric(columns[names[1]]))
        or (
            name in counters
            and _counts(cells)
            and not (candidates("author", [name]) or _in_series(name, names))
        )
    ]


def _author_column(columns: Columns, labels: list[str], path: Path) -> str:
    """By its heading, else a column of names or ids, else row labels that do not count the rows."""
    free = [name for name in columns if name not in labels]
    texts = [name for name in free if not _are_numeric(columns[name])]
    indexes = [name for name in labels if not _counts(columns[name])]
    worded = [name for name in indexes if not _are_numeric(columns[name])]
    ids = [
        name
        for name in free[:1]
        if _are_whole(columns[name]) and not (_in_series(name, free) and _are_whole(columns[free[-1]]))
    ]
    first = [name for name in free[:1] if name in texts]
    found = _named_authors(free) or first or worded or (ids and ids + indexes) or texts or indexes
    if len(found) > 1:
        raise StylelibError(
            f"In {path}, the authors could be under {found[0]!r} or {found[1]!r}: head their column `author`."
        )
    if found:
        return found[0]
    raise StylelibError(
        f"{path} has no column of authors, and row numbers do not count as one: head the authors' column "
        "`author`."
    )


def _doubtful(columns: Columns) -> list[str]:
    """The columns that stand out from the dimensions by their headings or, with no header, by being whole."""
    if all(name.startswith("column ") for name in columns):
        whole = [name for name, cells in columns.items() if _are_whole(cells)]
        return whole if len(whole) < len(columns) else []
    others = [name for name in columns if not _NUMBERED.fullmatch(name)]
    return others if len(columns) > 2 * len(others) else list(filter(_ABOUT_THE_AUTHOR.fullmatch, others))


def _in_series(name: str, names: list[str]) -> bool:
    """Whether a heading is one of a numbered series, as `dim_0` is."""
    series = [other for other in names if re.sub(r"\d+", "", other) == re.sub(r"\d+", "", name)]
    return len(series) > 1 and not name.startswith("column ")


def _as_numbers(columns: Columns, path: Path) -> list[list[float]]:
    table = [[_text(cell).replace("−", "-") for cell in cells] for cells in columns.values()]
    with_comma = [cell for cells in table for cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
    if with_comma and (
        all(map(_THOUSANDS.fullmatch, with_comma)) or any("." in cell for cells in table for cell in cells)
    ):
        raise StylelibError(
            f"In {path}, the marks in numbers such as {with_comma[0]!r} could be for decimals or thousands: "
            "write every number with a decimal point and no other mark."
        )
    numbers = []
    for name, cells in zip(columns, table, strict=True):
        try:
            numbers.append([float(cell.replace(",", ".") or "nan") for cell in cells])
        except ValueError as error:
            raise ValueError(
                f"{name[:20]!r} holds {str(error).partition(': ')[2]}, which is no number"
            ) from None
    return numbers


def _as_list(cell: Any, path: Path) -> Any:
    if not isinstance(cell, str):
        return cell
    if "..." in cell:
        raise StylelibError(f"The vectors in {path} were cut short with '...': save them as lists, in full.")
    # numpy prints its arrays without commas.
    return json.loads(cell) if "," in cell else cell.strip().strip("[]").split()


def _text(cell: Any) -> str:
    return "" if cell is None else str(int(cell) if isinstance(cell, bool) else cell).strip()


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list) or bool(_LIST.match(_text(cell)))


def _are_numeric(cells: list[Any]) -> bool:
    filled = (cell for cell in cells[:_SAMPLE] if cell not in (None, ""))
    return all(_is_list(cell) or _NUMBER.fullmatch(_text(cell)) for cell in filled)


def _are_whole(cells: list[Any]) -> bool:
    return all(_WHOLE.fullmatch(_text(cell)) for cell in cells)


def _counts(cells: list[Any]) -> bool:
    """Whether the cells are the numbers from 0 or 1 up, in any order."""
    if not _are_whole(cells):
        return False
    numbers = sorted(int(_text(cell)) for cell in cells)
    return numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))
