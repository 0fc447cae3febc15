"""Authors' vectors that were computed elsewhere."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylelib import cache
from stylelib._runtime import provenance
from stylelib._runtime.errors import StylelibError

ENDINGS = (".csv", ".tsv", ".parquet", ".json", ".jsonl", ".npz")


def is_vector_file(name: str) -> bool:
    path = Path(name).expanduser()
    return path.suffix.lower() in (*ENDINGS, ".npy") and not path.is_dir()


def read_vectors(name: str) -> dict[str, np.ndarray]:
    """Each author's vectors as a matrix: one row, or a query's and then a target's."""
    path = Path(name).expanduser()
    layout = f"give a column `author` and then the numbers, or map authors to vectors ({' '.join(ENDINGS)})"
    if not path.is_file():
        raise StylelibError(f"There is no file of vectors at {name!r}: correct the path.")
    rows: dict[str, list[np.ndarray]] = {}
    try:
        for author, vector in _entries(path):
            rows.setdefault(str(author), []).extend(np.atleast_2d(np.asarray(vector, np.float64)))
    except (OSError, ValueError, TypeError, KeyError, EOFError, RecursionError, zipfile.BadZipFile) as error:
        cause = " ".join(str(error).split())[:100]
        raise StylelibError(f"Cannot read vectors from {name!r} ({cause}): {layout}.") from None
    shapes = {vector.shape for vectors in rows.values() for vector in vectors}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or not shape[0]:
        raise StylelibError(f"The file {name!r} does not hold vectors of one length: {layout}.")
    if {len(vectors) for vectors in rows.values()} not in ({1}, {2}):
        raise StylelibError(
            f"The authors in {name!r} have more than two vectors, or unequal numbers of them: give each one, "
            "or each two (a query's, then a target's)."
        )
    authors = {author: np.array(vectors) for author, vectors in rows.items()}
    for place, vectors in enumerate(authors.values(), 1):
        if not np.isfinite(vectors).all() or not vectors.any(axis=1).all():
            raise StylelibError(
                f"Author number {place} in {name!r} has NaN, a gap or only zeros: mend or drop that row."
            )
    provenance.models[name] = cache.digest(path)
    return authors


def _entries(path: Path) -> Iterable[tuple[Any, Any]]:
    match path.suffix.lower():
        case ".npy":
            raise ValueError("a bare array names no authors")
        case ".npz":
            if not zipfile.is_zipfile(path):
                raise ValueError("it is not what numpy.savez writes")
            with np.load(path, allow_pickle=False) as file:
                arrays = dict(file)
            if arrays.keys() == {"authors", "vectors"}:
                return zip(arrays["authors"], arrays["vectors"], strict=True)
            return arrays.items()
        case ".json":
            content = json.loads(path.read_bytes())
            return content.items() if isinstance(content, dict) else _rows(pd.DataFrame(content))
        case ".jsonl":
            lines = filter(str.strip, path.read_text(encoding="utf-8-sig").split("\n"))
            return _rows(pd.DataFrame(map(json.loads, lines)))
        case ".parquet":
            table = pd.read_parquet(path)
            return _rows(table.reset_index(drop=isinstance(table.index, pd.RangeIndex)))
    with path.open(encoding="utf-8-sig") as text:
        separator = max(",;\t", key=text.readline().count)
    # As text, so that the authors 007 and NA stay themselves.
    table = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False, index_col=False)
    filled = table != ""
    return _rows(table.loc[filled.any(axis=1), filled.any()].replace("", "nan"))


def _rows(table: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
    if table.shape[1] < 2:
        raise ValueError("it has fewer than two columns")
    named = [name for name in table if str(name).strip().lower() == "author"]
    key = named[0] if named else table.columns[0]
    # pandas writes its row numbers under an empty heading, and they are no dimension.
    numbers = table.drop(columns=[key, "Unnamed: 0"], errors="ignore")
    listed = numbers.shape[1] == 1 and len(numbers) and pd.api.types.is_list_like(numbers.iloc[0, 0])
    return zip(table[key], numbers.iloc[:, 0] if listed else numbers.to_numpy(), strict=True)
