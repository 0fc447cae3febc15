"""Several runs of one notebook, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import yaml

from stylelib.errors import StylelibError, as_texts, unknown
from stylelib.runs._measurements import (
    Measurements,
    load_measurements,
    published_folder,
    results_folder,
    stored_runs,
)
from stylelib.runs._parameters import design


def stack_runs(notebook: str, table: str, runs: Sequence[str] | None = None) -> pd.DataFrame:
    """One table from several runs, with a column `run` and one for each parameter that differs between them.

    Args:
        notebook: The chapter, such as "masking".
        table: The table's name, such as "ranks".
        runs: The runs' names, as `stylelib runs` lists them, or "study" for the published one. By default,
            all of your own.
    """
    loaded = _load(notebook, runs)
    parts = []
    for name, values in _differences(loaded).items():
        if table not in (tables := loaded[name].tables):
            raise unknown(f"table in the run {name!r}", table, tables)
        columns = {f"{key} (parameter)" if key in tables[table] else key: values[key] for key in values}
        parts.append(tables[table].assign(run=name, **columns))
    return pd.concat(parts, ignore_index=True)


def list_runs(notebook: str | None = None) -> str:
    """For `notebook` or for each, its runs with the parameters and code that differ between them."""
    lines = []
    for chapter in [notebook] if notebook else stored_runs():
        lines.append(chapter)
        loaded = _load(chapter, None)
        width = max(map(len, loaded))
        codes = {name: run.record.get("code", "unknown") for name, run in loaded.items()}
        for name, values in _differences(loaded).items():
            values |= {"code": codes[name]} if len(set(codes.values())) > 1 else {}
            finished = loaded[name].record["finished"][:16].replace("T", " ")
            settings = "".join(f"  {key}={value}" for key, value in values.items())
            lines.append(f"  {name:<{width}}  {finished} UTC{settings}")
    return "\n".join(lines) or "There are no runs yet: `stylelib run` makes some."


def _load(notebook: str, runs: Sequence[str] | None) -> dict[str, Measurements]:
    own = stored_runs().get(notebook, [])
    if not (names := own if runs is None else as_texts(runs, "runs")):
        others = f" There are runs of {', '.join(stored_runs())}." if stored_runs() else ""
        raise StylelibError(f"There is no run of {notebook!r}: make one with `stylelib run`.{others}")
    folders = {"study": published_folder(notebook)} | {name: results_folder(name, notebook) for name in own}
    if strays := [name for name in names if name not in folders]:
        raise unknown(f"run of {notebook}", strays[0], folders)
    return {name: load_measurements(folders[name]) for name in names}


def _differences(runs: Mapping[str, Measurements]) -> dict[str, dict[str, Any]]:
    designs = {name: design(run.record["parameters"]) for name, run in runs.items()}
    first, *others = designs.values()
    keys = dict.fromkeys(key for found in designs.values() for key in found)
    differing = [key for key in keys if any(other.get(key) != first.get(key) for other in others)]
    return {name: {key: _cell(found.get(key)) for key in differing} for name, found in designs.items()}


def _cell(value: Any) -> Any:
    """A list or mapping becomes the text that `-p` would take, so that its column can be grouped by."""
    if not isinstance(value, list | dict):
        return value
    return yaml.dump(value, default_flow_style=True, sort_keys=False, allow_unicode=True, width=2**20).strip()
