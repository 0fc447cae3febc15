"""Stored runs: a Parquet file for each table beside a JSON record, and ways to compare them."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml

from stylelib import cache
from stylelib.errors import StylelibError, as_texts, unknown
from stylelib.files import DATA, home, ours, write_files
from stylelib.runs.parameters import design

FORMAT_VERSION = 1
_RECORD, _WRITER = "record.json", "measurements"
_MAKERS = ("code", "parameters", "corpora", "models", "libraries", "hardware")


class Measurements(NamedTuple):
    record: dict[str, Any]
    tables: dict[str, pd.DataFrame]


def published_folder(notebook: str) -> Path:
    return DATA / "results" / "study" / notebook


def results_folder(name: str, notebook: str) -> Path:
    return home() / "data" / "results" / name / notebook


def store(folder: Path, record: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> None:
    """Replace the run in `folder`. It is kept aside if it was edited, or if other input gave other tables."""
    files = {f"{name}.parquet": tables[name].to_parquet(index=False, compression="zstd") for name in tables}
    whole = {"format_version": FORMAT_VERSION, **record, "tables": list(tables)}
    files[_RECORD] = (json.dumps(whole, indent=1, ensure_ascii=False, default=str) + "\n").encode()
    with cache.lock("measurements", "storing its measurements"):
        if before := stored_record(folder):
            names = [_RECORD, *(f"{name}.parquet" for name in before["tables"])]
            old = {path.name: path.read_bytes() for path in folder.iterdir() if path.name in names}
            edited = old.keys() - ours(folder, old, _WRITER)
            remade = any(before.get(key) != record.get(key) for key in _MAKERS)
            if edited or (remade and any(files.get(name) != old[name] for name in old if name != _RECORD)):
                mark = cache.digest([folder / name for name in sorted(old)])[:8]
                aside = folder.parents[1] / f"{folder.parent.name}-earlier-{mark}" / folder.name
                write_files(aside, old, _WRITER)
                print(f"The last run differs from this one, and is kept in {aside}.", file=sys.stderr)
            for name in edited:
                (folder / name).unlink()
        write_files(folder, files, _WRITER, whole=True)


def stored_record(folder: Path) -> dict[str, Any]:
    """The record in `folder`, or an empty one if there is none of ours."""
    try:
        record = json.loads((folder / _RECORD).read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and {"format_version", "tables"} <= record.keys() else {}


def load_measurements(folder: str | os.PathLike[str]) -> Measurements:
    """The record and tables of one notebook's run, as in `data/results/starter/masking`."""
    record = stored_record(folder := Path(folder))
    try:
        if record["format_version"] > FORMAT_VERSION:
            raise StylelibError(f"The measurements in {folder} have a later format: upgrade stylelib.")
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in record["tables"]}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise StylelibError(
            f"{folder.absolute()} holds no whole set of measurements: give a folder such as "
            f"{results_folder('starter', 'masking')}, or run that notebook again."
        ) from error
    return Measurements(record, tables)


def load_published(notebook: str) -> Measurements:
    """The published study's record and tables for one notebook."""
    return load_measurements(published_folder(notebook))


def load_runs(folders: Mapping[str, str]) -> dict[str, Measurements]:
    """Each notebook's run in the folder of that name under `data/results`, if it has one of your own."""
    own = _own_runs()
    found = {notebook: name for notebook, name in folders.items() if name in own.get(notebook, [])}
    return {notebook: load_measurements(results_folder(name, notebook)) for notebook, name in found.items()}


def _own_runs() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for record in sorted(home().glob("data/results/[!.]*/[!.]*/record.json")):
        if (folder := record.parent) != published_folder(folder.name):
            found.setdefault(folder.name, []).append(folder.parent.name)
    return found


def stack_runs(notebook: str, table: str, runs: Sequence[str] | None = None) -> pd.DataFrame:
    """One table from several runs, with a column `run` and one for each parameter that differs between them.

    Args:
        notebook: The chapter, such as "masking".
        table: The table's name, such as "ranks".
        runs: The runs' names, as `stylelib runs` lists them, or "study" for the published one. By default,
            all of your own.
    """
    loaded, parts = _load(notebook, runs), []
    parameters = {name: run.record["parameters"] for name, run in loaded.items()}
    for name, values in _differences(parameters).items():
        if table not in (tables := loaded[name].tables):
            raise unknown(f"table in the run {name!r}", table, tables)
        columns = {f"{key} (parameter)" if key in tables[table] else key: values[key] for key in values}
        parts.append(tables[table].assign(run=name, **columns))
    return pd.concat(parts, ignore_index=True)


def list_runs(notebook: str | None = None) -> str:
    """For `notebook` or for each, its runs with the parameters and code that differ between them."""
    lines = []
    for chapter in [notebook] if notebook else _own_runs():
        lines.append(chapter)
        records = {name: run.record for name, run in _load(chapter, None).items()}
        made = {name: record["parameters"] | {"code": record.get("code")} for name, record in records.items()}
        for name, values in _differences(made).items():
            finished = records[name]["finished"][:16].replace("T", " ")
            settings = "".join(f"  {key}={value}" for key, value in values.items())
            lines.append(f"  {name:<{max(map(len, records))}}  {finished} UTC{settings}")
    return "\n".join(lines) or "There are no runs yet: `stylelib run` makes some."


def _load(notebook: str, runs: Sequence[str] | None) -> dict[str, Measurements]:
    own = _own_runs().get(notebook, [])
    if not (names := own if runs is None else as_texts(runs, "runs")):
        raise StylelibError(f"There is no run of {notebook!r}: `stylelib runs` lists those that there are.")
    folders = {"study": published_folder(notebook)} | {name: results_folder(name, notebook) for name in own}
    if strays := [name for name in names if name not in folders]:
        raise unknown(f"run of {notebook}", strays[0], folders)
    return {name: load_measurements(folders[name]) for name in names}


def _differences(runs: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    first, *others = runs.values()
    keys = dict.fromkeys(key for found in runs.values() for key in design(found))
    differing = [key for key in keys if any(other.get(key) != first.get(key) for other in others)]
    return {name: {key: _cell(found.get(key)) for key in differing} for name, found in runs.items()}


def _cell(value: Any) -> Any:
    """A list or mapping becomes the text that `-p` would take, so that its column can be grouped by."""
    if not isinstance(value, list | dict):
        return value
    return yaml.dump(value, default_flow_style=True, sort_keys=False, allow_unicode=True, width=2**20).strip()


def compare(fresh: pd.DataFrame, published: pd.DataFrame) -> str:
    """A sentence on how `fresh` differs. Rows are matched by their labels, and then in order."""
    shared = [name for name in fresh if name in published]
    values = [name for name in shared if name == "rank" or fresh[name].dtype.kind in "fb"]
    labels = [name for name in shared if name not in values]

    def indexed(table: pd.DataFrame) -> pd.DataFrame:
        table = table[shared].astype(dict.fromkeys(labels, str))
        place = table.groupby(labels, dropna=False).cumcount() if labels else range(len(table))
        return table.assign(_place=place).set_index([*labels, "_place"]).astype(float)

    ours, theirs = indexed(fresh).align(indexed(published), join="inner", axis=0)
    if not len(ours):
        return f"none of the {len(fresh):,} rows has a published one to compare with."
    differs = ~np.isclose(ours, theirs, rtol=1e-6, atol=1e-9, equal_nan=True).all(axis=1)
    sentence = f"{differs.sum():,} of {len(ours):,} rows differ"
    if differs.any() and "rank" in values and "query" in labels:
        groups = [name for name in labels if name != "query"]
        change = (1 / ours["rank"] - 1 / theirs["rank"]).groupby(groups or (lambda _: 0)).mean()
        sentence += f", and an MRR by at most {change.abs().max():.2g}"
    elif differs.any() and len(gaps := (ours - theirs).abs().max().dropna()):
        sentence += f", by at most {gaps.max():.2g} (in {gaps.idxmax()})"
    if unmatched := len(fresh) - len(ours):
        sentence += f"; {unmatched:,} more have no published row"
    return f"{sentence}."
