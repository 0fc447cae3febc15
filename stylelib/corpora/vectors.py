"""Files of authors' vectors: telling the authors and the dimensions from a table's other columns."""

import json
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from stylelib import cache, provenance
from stylelib.corpora.documents import as_name, as_string
from stylelib.corpora.tables import Record, candidates, read_table
from stylelib.errors import StylelibError

Columns: TypeAlias = dict[str, list[Any]]

_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".feather", ".arrow", ".json", ".jsonl", ".npz", ".npy")
# The headings that pandas, R and Polars give to row labels.
_ROW_LABELS = re.compile(
    r"|unnamed: [\d.]+|(__index_)?level_\d+(__)?|index|idx|#|\.\.\.1|row[ _.]?(id|nr|no|num|number|names?)?",
    re.I,
)
_ABOUT_THE_AUTHOR = re.compile(
    r"(?i)(.*[ _])?id|label|cluster|year|count|(n|num)_?(docs|documents|texts|posts)"
)
_NUMBER = re.compile(r"[+−-]?(\d+([.,]\d+)*[.,]?|[.,]\d+)(e[+−-]?\d+)?", re.I)
_LIST = re.compile(r"\[[\s\[]*[+-]?\.?\d")


def is_vector_file(name: str) -> bool:
    """Whether an encoder's name is that of a file of vectors."""
    return Path(name).suffix.lower() in _ENDINGS and not Path(name).expanduser().is_dir()


def read_vectors(name: str) -> dict[str, np.ndarray]:
    """Each author's vectors as a matrix: one row, or a query's and then a target's."""
    if not (path := Path(name).expanduser()).is_file():
        raise StylelibError(f"There is no file of vectors at {name!r}: correct the path.")
    rows: dict[str, list[np.ndarray]] = {}
    try:
        for place, (cell, values) in enumerate(_entries(path), 1):
            if not (author := as_name(as_string(cell))):
                raise ValueError(f"vector number {place} has no author")
            vectors = np.atleast_2d(np.asarray(values, np.float64))
            if not np.isfinite(vectors).all() or not vectors.any(axis=1).all():
                raise ValueError(f"vector number {place} has NaN, a gap or only zeros")
            rows.setdefault(author, []).extend(vectors)
        if [len(shape) for shape in {vector.shape for both in rows.values() for vector in both}] != [1]:
            raise ValueError("it does not hold vectors of one length")
        if {len(vectors) for vectors in rows.values()} not in ({1}, {2}):
            raise ValueError("its authors have more than two vectors, or unequal numbers of them")
    except (OSError, ValueError, TypeError, EOFError, RecursionError, zipfile.BadZipFile) as error:
        raise StylelibError(
            f"Cannot read vectors from {name!r}: {' '.join(str(error).split())[:200]}. Give each author one "
            "vector, or each two, best under a header with the column `author` and then numbered dimensions."
        ) from None
    provenance.models[name] = cache.digest(path)
    return {author: np.array(vectors) for author, vectors in rows.items()}


def _mapping(path: Path) -> dict[str, Any] | None:
    """The arrays in a file that is no table, by their names."""
    if path.suffix.lower() in (".npz", ".npy"):
        if not zipfile.is_zipfile(path):
            raise ValueError("it names no authors, as a file from numpy.savez does")
        with np.load(path, allow_pickle=False) as file:
            return {key: array.tolist() for key, array in file.items()}
    with suppress(ValueError):  # The table reader names any fault.
        content = path.suffix.lower() == ".json" and json.loads(path.read_bytes())
        if isinstance(content, dict) and not any(isinstance(part, dict) for part in content.values()):
            return content
    return None


def _entries(path: Path) -> Iterable[tuple[Any, Any]]:
    """Each author and vector. A column that may or may not be a dimension stops the reading."""
    if arrays := _mapping(path):
        paired = arrays.keys() == {"authors", "vectors"}
        return zip(arrays["authors"], arrays["vectors"], strict=True) if paired else arrays.items()
    if len(columns := _columns(read_table(path, _is_top))) < 2:
        raise ValueError("it has no rows, or fewer than two columns")
    labels = _row_labels(columns)
    authors = columns.pop(_author_column(columns, labels))
    columns = {name: cells for name, cells in columns.items() if name not in labels}
    lists = [name for name, cells in columns.items() if any(map(_is_list, cells[:20]))]
    if re.fullmatch(r"(?i)((grand )?totals?|sum|mean|average):?", last := _text(authors[-1])):
        raise ValueError(f"the last row, {last!r}, seems to sum up the others, so delete it or move it up")
    if len(lists) > 1:
        raise ValueError(f"it has lists under both {lists[0]!r} and {lists[1]!r}, so keep one column")
    if lists:
        return zip(authors, map(_as_list, columns[lists[0]]), strict=True)
    if doubtful := _doubtful(columns):
        raise ValueError(f"{doubtful[0][:40]!r} may be no dimension, so delete or rename that column")
    return zip(authors, zip(*_as_numbers(columns), strict=True), strict=True)


def _is_top(cells: list[str]) -> bool:
    """Whether a row is the header or, in a table that has none, the first vector. A title is neither."""
    filled = [cell for cell in cells if cell]
    if len(filled) < 2 or re.search(r"[\t;]", "".join(filled[1:])):  # Then it was split at the wrong mark.
        return False
    return len(filled) > 2 or not cells[0] or bool(_named_authors(filled) or _LIST.match(filled[1]))


def _columns(records: list[Record]) -> Columns:
    """The columns that hold anything. If the header is in fact the first vector, it rejoins them."""
    names = list(dict.fromkeys(name for record in records for name in record))
    table = [[record.get(name) for record in records] for name in names]
    # The table reader tells equal headings apart by their positions.
    top = [name.removesuffix(f" ({n})") for n, name in enumerate(names, 1)]
    numbers, named = [cell for cell in top[1:] if _are_numeric([cell]) and cell], _named_authors(top)
    if "author" not in top and not _are_whole(
        [cell.removesuffix(".0") if named else cell for cell in numbers]
    ):
        names = [f"column {n}" for n in range(1, len(top) + 1)]
        table = [[first, *cells] for first, cells in zip(top, table, strict=True)]
    elif numbers and not (named or _ROW_LABELS.fullmatch(top[0])):
        if all(map(_are_whole, table[1:])) or not _counts(numbers):
            raise ValueError("its first row could be a header or a vector")
    return {name: cells for name, cells in zip(names, table, strict=True) if any(map(_text, cells))}


def _named_authors(names: list[str]) -> list[str]:
    found = (candidates("author", names, name) for name in ("author", None, "name", "id", "label"))
    return next(filter(None, found), [])


def _row_labels(columns: Columns) -> list[str]:
    """The columns that are headed as row labels, or that count the rows."""
    first, second, *_ = names = list(columns)
    # Among whole numbers, or in two rows, a dimension may count by chance.
    chance = len(columns[first]) < 3 or all(_are_whole(c) or not _are_numeric(c) for c in columns.values())
    counters = [name for name in (names[:1] if chance else names) if _counts(columns[name])]
    counters = [name for name in counters if not (candidates("author", [name]) or _in_series(name, names))]
    if first == "column 1" and _are_whole(columns[first]) and not _are_numeric(columns[second]):
        counters.append(first)
    return [name for name in names if name in counters or _ROW_LABELS.fullmatch(name)]


def _author_column(columns: Columns, labels: list[str]) -> str:
    """By its heading, else a column of names or ids, else row labels that do not count the rows."""
    free = [name for name in columns if name not in labels]
    indexes = [name for name in labels if not _counts(columns[name])]
    texts, worded = ([name for name in names if not _are_numeric(columns[name])] for names in (free, indexes))
    ids = [name for name in free[:1] if _are_whole(columns[name])]
    ids = [name for name in ids if not (_in_series(name, free) and _are_whole(columns[free[-1]]))]
    first = [name for name in free[:1] if name in texts]
    found = _named_authors(free) or first or worded or (ids and ids + indexes) or texts or indexes
    if len(found) > 1:
        raise ValueError(f"the authors could be under {found[0]!r} or {found[1]!r}")
    if not found:
        raise ValueError("it has no column of authors, and row numbers do not count as one")
    return found[0]


def _doubtful(columns: Columns) -> list[str]:
    """The columns that stand out from the dimensions by their headings or, with no header, by being whole."""
    if all(name.startswith("column ") for name in columns):
        whole = [name for name, cells in columns.items() if _are_whole(cells)]
        return whole if len(whole) < len(columns) else []
    others = [name for name in columns if not re.fullmatch(r"\D*\d+\W?", name)]
    return others if len(columns) > 2 * len(others) else list(filter(_ABOUT_THE_AUTHOR.fullmatch, others))


def _in_series(name: str, names: list[str]) -> bool:
    """Whether a heading is one of a numbered series, as `dim_0` is."""
    series = [other for other in names if re.sub(r"\d+", "", other) == re.sub(r"\d+", "", name)]
    return len(series) > 1 and not name.startswith("column ")


def _as_numbers(columns: Columns) -> list[list[float]]:
    table = [[_text(cell).replace("−", "-") for cell in cells] for cells in columns.values()]
    commas = [cell for cells in table for cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
    thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas)
    if commas and (thousands or any("." in cell for cells in table for cell in cells)):
        raise ValueError(f"the mark in {commas[0]!r} could be for decimals or thousands, so use only points")
    return [[float(cell.replace(",", ".") or "nan") for cell in cells] for cells in table]


def _as_list(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    if "..." in cell:
        raise ValueError("the vectors were cut short with '...'")
    return json.loads(cell) if "," in cell else cell.strip().strip("[]").split()  # numpy prints no commas.


def _text(cell: Any) -> str:
    return "" if cell is None else str(int(cell) if isinstance(cell, bool) else cell).strip()


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list) or bool(_LIST.match(_text(cell)))


def _are_numeric(cells: list[Any]) -> bool:
    return all(_is_list(cell) or _NUMBER.fullmatch(_text(cell) or "0") for cell in cells[:20])


def _are_whole(cells: list[Any]) -> bool:
    return all(re.fullmatch(r"-?\d+", _text(cell)) for cell in cells)


def _counts(cells: list[Any]) -> bool:
    """Whether the cells are the numbers from 0 or 1 up, in any order."""
    numbers = sorted(int(_text(cell)) for cell in cells) if _are_whole(cells) else None
    return numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))
