"""Files of authors' vectors: telling the authors and the dimensions from a table's other columns."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from stylelib import cache, provenance
from stylelib.corpora.documents import as_name, as_string
from stylelib.corpora.files import TABLE_FORMATS
from stylelib.corpora.tables import Record, candidates, read_table
from stylelib.errors import StylelibError

# The headings that pandas, R and Polars give to row labels.
_ROW_LABELS = re.compile(
    r"(?i)|unnamed: [\d.]+|(__index_)?level_\d+(__)?|index|idx|#|\.\.\.1|row[ _.]?\w{0,6}"
)
_ABOUT_THE_AUTHOR = re.compile(
    r"(?i)(.*[ _])?id|label|cluster|year|count|(n|num)_?(docs|documents|texts|posts)"
)
_WHOLE = re.compile(r"-?\d+")
_NUMBERS = re.compile(r"\[[\s\[]*[+-]?\.?\d.*|[+−-]?[\d.,]*([eE][+−-]?\d+)?", re.S)  # a list, one, or none


def is_vector_file(name: str) -> bool:
    """Whether an encoder's name is that of a file of vectors."""
    path = Path(name).expanduser()
    return path.suffix.lower()[1:] in (*TABLE_FORMATS, "npz", "npy") and not path.is_dir()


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
    except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise StylelibError(
            f"Cannot read vectors from {name!r}: {' '.join(str(error).split())[:200]}. Give each author one "
            "vector, or each two, best under a header with the column `author` and then numbered dimensions."
        ) from None
    provenance.models[name] = cache.digest(path)
    return {author: np.array(vectors) for author, vectors in rows.items()}


def _entries(path: Path) -> Iterable[tuple[Any, Any]]:
    """Each author and vector, from arrays by name or from a table."""
    if (ending := path.suffix.lower()) == ".npy":
        raise ValueError("it names no authors, as a file from numpy.savez does")
    if ending == ".npz":
        with np.load(path, allow_pickle=False) as file:
            arrays = {key: array.tolist() for key, array in file.items()}
    else:
        arrays = json.loads(path.read_bytes()) if ending == ".json" else {}
    if not (arrays and isinstance(arrays, dict)) or any(isinstance(part, dict) for part in arrays.values()):
        return _table_entries(_columns(read_table(path, _is_top)))
    paired = arrays.keys() == {"authors", "vectors"}
    return zip(arrays["authors"], arrays["vectors"], strict=True) if paired else arrays.items()


def _is_top(cells: list[str]) -> bool:
    """Whether a row is the header or, in a table that has none, the first vector. A title is neither."""
    filled = [cell for cell in cells if cell]
    if len(filled) < 2 or re.search(r"[\t;]", "".join(filled[1:])):  # Then it was split at the wrong mark.
        return False
    return len(filled) > 2 or not cells[0] or bool(_named_authors(filled)) or filled[1].startswith("[")


def _named_authors(names: list[str]) -> list[str]:
    found = (candidates("author", names, name) for name in ("author", None, "name", "id", "label"))
    return next(filter(None, found), [])


def _columns(records: list[Record]) -> dict[str, list[Any]]:
    """The columns that hold anything. If the header is in fact the first vector, it rejoins them."""
    names = list(dict.fromkeys(name for record in records for name in record))
    table = [[record.get(name) for record in records] for name in names]
    top = [name.removesuffix(f" ({n})") for n, name in enumerate(names, 1)]  # as they were written
    numbers = [cell for cell in top[1:] if cell and _all(_NUMBERS, [cell])]
    numbered = _named_authors(top) and _counts([number.removesuffix(".0") for number in numbers])
    if numbers and not numbered and "author" not in top:
        if not _all(_WHOLE, numbers):
            names = [f"column {n}" for n in range(1, len(top) + 1)]
            table = [[first, *cells] for first, cells in zip(top, table, strict=True)]
            if _counts(table[0]) or (_all(_WHOLE, table[0]) and not _all(_NUMBERS, table[1])):
                names[0] = ""  # row labels
        elif not _counts(numbers) or (top[0] and _all(_WHOLE, table[-1])):
            raise ValueError("its first row could be a header or a vector")
    return {name: cells for name, cells in zip(names, table, strict=True) if any(map(_text, cells))}


def _table_entries(columns: dict[str, list[Any]]) -> Iterable[tuple[Any, Any]]:
    """A column that may or may not be a dimension stops the reading."""
    if len(columns) < 2:
        raise ValueError("it has no rows, or fewer than two columns")
    authors = columns.pop(_author_column(columns))
    # `as_csv` puts a quote before a name that a spreadsheet would take for a formula.
    authors = [re.sub(r"^'(?=[=+\-@])", "", cell) if isinstance(cell, str) else cell for cell in authors]
    columns = {name: cells for name, cells in columns.items() if not _ROW_LABELS.fullmatch(name)}
    # Beside other words, as in a table of word frequencies, "work" is a dimension.
    if [name for name in columns if not name.isdigit()] == ["work"]:
        del columns["work"]
        return _means(_table_entries({"author": authors} | columns))
    if re.fullmatch(r"(?i)((grand )?totals?|sum|mean|average):?", last := _text(authors[-1])):
        raise ValueError(f"the last row, {last!r}, seems to sum up the others, so delete it or move it up")
    if len(lists := [cells for cells in columns.values() if _text(cells[0]).startswith("[")]) > 1:
        raise ValueError("it has several columns of lists, so keep one column")
    if lists:  # As text, from JSON or as numpy prints it.
        as_text = isinstance(lists[0][0], str)
        vectors = (json.loads(c) if "," in c else c.strip("[] ").split() for c in map(_text, lists[0]))
        return zip(authors, vectors if as_text else lists[0], strict=True)
    worded = [name for name in columns if not re.fullmatch(r"\D*\d+\W?", name)]
    doubtful = worded if len(columns) > 2 * len(worded) else list(filter(_ABOUT_THE_AUTHOR.fullmatch, worded))
    if len(whole := [name for name in columns if _all(_WHOLE, columns[name])]) < len(columns):
        doubtful += [name for name in whole if name.startswith("column ") or _counts(columns[name])]
    if doubtful:
        raise ValueError(f"{doubtful[0][:40]!r} may be no dimension, so delete or rename that column")
    return zip(authors, zip(*_as_numbers(columns.values()), strict=True), strict=True)


def _means(entries: Iterable[tuple[Any, Any]]) -> Iterable[tuple[Any, Any]]:
    """One vector an author. Two works are no query and target, since they may share copied text."""
    works: dict[Any, list[Any]] = {}
    for author, vector in entries:
        works.setdefault(as_name(as_string(author)), []).append(np.asarray(vector, np.float64))
    return ((author, np.mean(vectors, axis=0)) for author, vectors in works.items())


def _author_column(columns: dict[str, list[Any]]) -> str:
    """By its heading, else the one column of names, else the one of ids. Row numbers are neither."""
    labels = list(filter(_ROW_LABELS.fullmatch, columns))
    others = [name for name in columns if name not in labels]
    leading = [name for name in (*others[:1], *labels) if not _counts(columns[name])]
    ids = [name for name in leading if _all(_WHOLE, columns[name])]
    if others and _all(_WHOLE, columns[others[-1]]):  # Then the first column may be a count like the last.
        ids = ids if len(ids) > 1 else [name for name in ids if name in labels]
    found = _named_authors(others) or [name for name in leading if not _all(_NUMBERS, columns[name])] or ids
    if len(found) > 1:
        raise ValueError(f"the authors could be under {found[0]!r} or {found[1]!r}")
    if not found:
        raise ValueError("it has no column of authors, and row numbers do not count as one")
    return found[0]


def _as_numbers(columns: Iterable[list[Any]]) -> list[list[float]]:
    table = [[_text(cell).replace("−", "-") for cell in cells] for cells in columns]
    commas = [cell for cells in table for cell in cells if "," in cell]
    thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas)
    if commas and (thousands or any("." in cell for cells in table for cell in cells)):
        raise ValueError(f"the mark in {commas[0]!r} could be for decimals or thousands, so use only points")
    return [[float(cell.replace(",", ".") or "nan") for cell in cells] for cells in table]


def _text(cell: Any) -> str:
    return "" if cell is None else str(int(cell) if isinstance(cell, bool) else cell).strip()


def _all(pattern: re.Pattern[str], cells: list[Any]) -> bool:
    return all(pattern.fullmatch(_text(cell)) for cell in cells)


def _counts(cells: list[Any]) -> bool:
    """Whether the cells are the numbers from 0 or 1 up, in any order."""
    numbers = sorted(int(_text(cell)) for cell in cells) if _all(_WHOLE, cells) else None
    return numbers in (list(range(len(cells))), list(range(1, len(cells) + 1)))
