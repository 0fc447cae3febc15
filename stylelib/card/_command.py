"""`stylelib audit`: the audit notebook, run and written out as a page and as numbers."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from stylelib import cache
from stylelib._runtime.errors import RunFailed, StylelibError
from stylelib._runtime.paths import shortened
from stylelib.card._page import standalone_page
from stylelib.runs import Measurements, execute, load_measurements, prepare, require_ours

FORMAT_VERSION = 1
# What an audit may leave, each with words that it has had since the first release.
_MARKS = {
    "report.html": '<div class="stylelib ',
    "report.json": '"notebook": "audit"',
    "audit.failed.ipynb": '"papermill"',
}


def audit(out: Path, profile: str, given: Mapping[str, Any], overrides: Sequence[Sequence[str]]) -> Path:
    """Write `report.html` and `report.json` in `out`. An earlier pair stays unless this run succeeds."""
    [(notebook, parameters)] = prepare(["audit"], profile, overrides, given).items()
    if parameters.get("published"):
        raise StylelibError("An audit always measures: drop `published`, or read the book's chapter.")
    out = out.expanduser()
    started = time.monotonic()
    with _workspace(out) as folder:
        try:
            execute(notebook, folder / "audit.ipynb", parameters, folder / "measurements")
        except StylelibError as error:
            raise error.__cause__ or error from None
        except RunFailed as error:
            (folder / "audit.failed.ipynb").replace(out / "audit.failed.ipynb")
            raise RunFailed(str(error).replace(str(folder), str(out))) from None
        numbers = _numbers(load_measurements(folder / "measurements"))
        files = {
            "report.json": json.dumps(numbers, indent=1, ensure_ascii=False, allow_nan=False) + "\n",
            "report.html": standalone_page(folder / "audit.ipynb"),
        }
    _require_ours(out)
    with ExitStack() as both:
        for name, text in files.items():
            both.enter_context(cache.atomic(out / name)).write_text(text, encoding="utf-8")
    (out / "audit.failed.ipynb").unlink(missing_ok=True)
    for test in numbers["left_out"]:
        print(f"Left out: {test['test']}. {test['reason']}", file=sys.stderr)
    if notes := numbers["corpus"]["notes"]:
        print(f"Note: {notes}", file=sys.stderr)
    print(f"The audit took {time.monotonic() - started:.0f} s.", file=sys.stderr)
    return out / "report.html"


def _require_ours(out: Path) -> None:
    for name, mark in _MARKS.items():
        require_ours(out / name, mark)


@contextmanager
def _workspace(out: Path) -> Iterator[Path]:
    """A scratch folder inside `out`, which proves before any work that the report can be written."""
    _require_ours(out)
    new = not out.exists()
    try:
        out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=out.resolve(), prefix=".audit-")
    except OSError as error:
        raise StylelibError(
            f"Cannot write a report in {out} ({error.strerror}): give another --out."
        ) from None
    try:
        with scratch as folder:
            yield Path(folder)
    except BaseException:
        if new and not any(out.iterdir()):
            out.rmdir()
        raise


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [] if "reason" in table and "test" not in table else json.loads(table.to_json(orient="records"))


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_folders(key): _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return shortened(value) if isinstance(value, str) else value


def _numbers(measurements: Measurements) -> dict[str, Any]:
    record, tables = measurements
    parts = ("encoders", "results", "comparisons", "features", "left_out")
    return {
        "format_version": FORMAT_VERSION,
        "corpus": _rows(tables["corpus"])[0],
        **{name: _rows(tables[name]) for name in parts},
        "record": _without_folders(
            {key: record[key] for key in record if key not in ("format_version", "tables")}
        ),
    }
