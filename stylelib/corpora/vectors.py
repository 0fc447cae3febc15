"""Authors' vectors that were computed elsewhere."""

import json
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache, provenance
from stylelib.corpora import as_name, read_table
from stylelib.corpora._reading.vector_tables import is_top, table_entries
from stylelib.errors import StylelibError

ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet", ".feather", ".arrow", ".json", ".jsonl", ".npz")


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
        for place, (cell, vector) in enumerate(_entries(path), 1):
            if not (author := as_name(cell)):
                raise ValueError(f"vector number {place} has no author")
            rows.setdefault(author, []).extend(np.atleast_2d(np.asarray(vector, np.float64)))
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
    content: Any = None
    match path.suffix.lower():
        case ".npy":
            raise ValueError("a bare array names no authors")
        case ".npz":
            if not zipfile.is_zipfile(path):
                raise ValueError("it is not what numpy.savez writes")
            with np.load(path, allow_pickle=False) as file:
                content = {key: array.tolist() for key, array in file.items()}
        # JSON may hold a mapping or bare rows. Anything else, or any fault in it, is for the table reader.
        case ".json":
            with suppress(ValueError):
                content = json.loads(path.read_bytes())
        case ".jsonl":
            with suppress(ValueError):
                content = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    if isinstance(content, dict) and not any(isinstance(part, dict) for part in content.values()):
        if content.keys() == {"authors", "vectors"}:
            return zip(content["authors"], content["vectors"], strict=True)
        return content.items()
    if isinstance(content, list) and all(isinstance(row, list) for row in content):
        return table_entries(
            [{f"column {n}": cell for n, cell in enumerate(row, 1)} for row in content], path
        )
    return table_entries(read_table(path, is_top), path)
