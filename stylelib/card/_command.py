"""`stylelib audit`: the audit notebook, run and written out. A user's copy may have tests of its own."""

import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from markdown_it import MarkdownIt

from stylelib.card._files import report_files, require_room, write_files
from stylelib.errors import RunFailed, StylelibError
from stylelib.runs import execute, load_measurements, prepare

_FAILED = "audit.failed.ipynb"


def audit_command(
    out: Path, profile: str, given: Mapping[str, Any], overrides: Sequence[Sequence[str]]
) -> Path:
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
            (folder / _FAILED).replace(out / _FAILED)
            raise RunFailed(str(error).replace(str(folder), str(out))) from None
        record, tables = load_measurements(folder / "measurements")
        files = report_files(_shown(folder / "audit.ipynb"), tables, record)
    report = write_files(out, files)
    (out / _FAILED).unlink(missing_ok=True)
    for test, reason in tables["left_out"][["test", "reason"]].to_numpy():
        print(f"Left out: {test}. {reason}", file=sys.stderr)
    if notes := tables["corpus"]["notes"].item():
        print(f"Note: {notes}", file=sys.stderr)
    print(f"The audit took {time.monotonic() - started:.0f} s.", file=sys.stderr)
    return report


@contextmanager
def _workspace(out: Path) -> Iterator[Path]:
    """A scratch folder inside `out`, which proves before any work that the report can be written."""
    new = not out.exists()
    try:
        out.mkdir(parents=True, exist_ok=True)
        require_room(out, ["report.html", "report.json", _FAILED])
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


def _shown(executed: Path) -> Iterator[str]:
    """The notebook's prose and what it showed, as HTML, without the cells tagged `book-only`."""
    for cell in nbformat.read(executed, as_version=4).cells:
        if "book-only" in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "markdown":
            yield MarkdownIt().render(cell.source)
        # What was only printed stays out, since a user's encoder may print the corpus.
        for data in (output.data for output in cell.get("outputs", []) if "data" in output):
            if "text/html" in data:
                yield data["text/html"]
            elif "image/png" in data:
                yield f'<img alt="A figure" src="data:image/png;base64,{data["image/png"]}">'
