"""The stored form of a run: a Parquet file for each table, beside a JSON record."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from stylelib import cache
from stylelib.errors import StylelibError
from stylelib.files import DATA, home, replacing

FORMAT_VERSION = 1
_RECORD = "record.json"


class Measurements(NamedTuple):
    record: dict[str, Any]
    tables: dict[str, pd.DataFrame]


def published_folder(notebook: str) -> Path:
    return DATA / "results" / "study" / notebook


def results_folder(name: str, notebook: str) -> Path:
    return home() / "data" / "results" / name / notebook


def store(folder: Path, record: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> None:
    """Replace the run in `folder`. One that other code made is kept aside, unless its tables recur."""
    files = {
        f"{name}.parquet": table.to_parquet(index=False, compression="zstd") for name, table in tables.items()
    }
    whole = {"format_version": FORMAT_VERSION, **record, "tables": list(tables)}
    files[_RECORD] = (json.dumps(whole, indent=1, ensure_ascii=False, default=str) + "\n").encode()
    with cache.lock("measurements", "storing its measurements"):
        if (before := stored_record(folder)) and before.get("code") != record.get("code"):
            old = {path.name: path.read_bytes() for path in folder.iterdir() if path.name in _files(before)}
            if any(files.get(name) != old[name] for name in old.keys() - {_RECORD}):
                aside = folder.parents[1] / f"{folder.parent.name}-code-{before.get('code', 'unknown')}"
                _write(aside / folder.name, old)
                print(f"The last run had other code, and is kept in {aside / folder.name}.", file=sys.stderr)
        _write(folder, files)


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    """In one step, so that tables never stand beside another run's record."""
    with replacing(folder, _files(before) if (before := stored_record(folder)) else []) as scratch:
        for name, content in files.items():
            (scratch / name).write_bytes(content)


def _files(record: Mapping[str, Any]) -> list[str]:
    return [_RECORD, *(f"{name}.parquet" for name in record["tables"])]


def stored_record(folder: Path) -> dict[str, Any]:
    """The record in `folder`, or an empty one if there is none of ours."""
    try:
        record = json.loads((folder / _RECORD).read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and {"format_version", "tables"} <= record.keys() else {}


def load_measurements(folder: str | os.PathLike[str]) -> Measurements:
    """The record and tables of one notebook's run, as in `data/results/starter/masking`."""
    folder = Path(folder)
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise StylelibError(
                f"The measurements in {folder} have format {record['format_version']}, and this stylelib "
                f"reads up to {FORMAT_VERSION}: upgrade stylelib."
            )
        return Measurements(
            record, {name: pd.read_parquet(folder / f"{name}.parquet") for name in record["tables"]}
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StylelibError(
            f"{folder.absolute()} holds no whole set of measurements ({type(error).__name__}): give a folder "
            f"such as {results_folder('starter', 'masking')}, or run that notebook again."
        ) from error


def load_published(notebook: str) -> Measurements:
    """The published study's record and tables for one notebook."""
    return load_measurements(published_folder(notebook))


def load_runs(folders: Mapping[str, str]) -> dict[str, Measurements]:
    """Each notebook's run in the folder of that name under `data/results`, if it has one of your own."""
    places = {notebook: results_folder(name, notebook) for notebook, name in folders.items()}
    return {
        notebook: load_measurements(place)
        for notebook, place in places.items()
        if place.is_dir() and place != published_folder(notebook)
    }


def stored_runs() -> dict[str, list[str]]:
    """The names of each notebook's own runs."""
    found: dict[str, list[str]] = {}
    for record in sorted(home().glob("data/results/[!.]*/[!.]*/record.json")):
        if (folder := record.parent) != published_folder(folder.name):
            found.setdefault(folder.name, []).append(folder.parent.name)
    return found
