"""What is written out: a page with no code and nothing to fetch, and a report's numbers."""

import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from stylelib.errors import StylelibError
from stylelib.files import atomic, require_ours, shortened
from stylelib.report import page

FORMAT_VERSION = 1
# Words that our files have had since the first release, by their ending.
_MARKS = {".html": '<div class="stylelib ', ".json": '"notebook": "audit"', ".csv": ",words,author,margin,"}
_MARKS |= {".ipynb": '"papermill"'}


def report_files(
    parts: Iterable[str], tables: Mapping[str, pd.DataFrame], record: Mapping[str, Any]
) -> dict[str, str]:
    names = ("encoders", "results", "comparisons", "features", "left_out")
    numbers = {
        "format_version": FORMAT_VERSION,
        "corpus": _rows(tables["corpus"])[0],
        **{name: _rows(tables[name]) if name in tables else [] for name in names},
        "record": _without_folders(
            {key: record[key] for key in record if key not in ("format_version", "tables")}
        ),
    }
    text = json.dumps(numbers, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    return {"report.html": page(parts), "report.json": text}


def require_room(folder: Path, names: Iterable[str]) -> None:
    """Stop if writing these files would replace one that is not ours."""
    for name in names:
        require_ours(folder / name, _MARKS[Path(name).suffix.lower()])
    if not (
        nearest := next(place for place in (folder, *folder.absolute().parents) if place.exists())
    ).is_dir():
        raise StylelibError(f"Cannot write in {folder}, since {nearest.name} is a file: give another folder.")


def write_files(folder: Path, files: Mapping[str, str]) -> Path:
    """Write all of the files or none, and give the first one's path."""
    require_room(folder, files)
    with ExitStack() as together:
        for name, text in files.items():
            together.enter_context(atomic(folder / name)).write_bytes(text.encode())
    return folder / next(iter(files))


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [] if "reason" in table and "test" not in table else json.loads(table.to_json(orient="records"))


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_folders(key): _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return shortened(value) if isinstance(value, str) else value
