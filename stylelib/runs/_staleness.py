"""Whether an executed copy still shows what its notebook, profile and files would give."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from stylelib import cache, provenance
from stylelib.runs import _parameters, _profiles
from stylelib.runs._measurements import results_folder, stored_record
from stylelib.runs._status import tell


def request(notebook: Path, profile: str, overrides: Sequence[Sequence[str]]) -> dict[str, Any]:
    """What the notebook takes from the command: its `-p` pairs, and a fingerprint of the profile's rest."""
    declared, values = _parameters.declared(notebook), _profiles.load_profile(profile)
    given = {name: text for name, text in overrides if name in declared}
    taken = {name: values[name] for name in _parameters.design(declared) if name in values.keys() - given}
    # As YAML, which keeps the order of the domains.
    return {"overrides": given, "profile": cache.digest(yaml.safe_dump(taken, sort_keys=False))}


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {"cells": [], "metadata": {}}


def _sources(path: Path) -> list[str]:
    cells = _read(path)["cells"]
    own = (cell for cell in cells if "injected-parameters" not in cell["metadata"].get("tags", []))
    return ["".join(cell["source"]) for cell in own]


def measured(executed: Path) -> dict[str, Any]:
    """What `Run.finish` noted in the copy: the name of its `results`, its `code` and the `files` read."""
    outputs = (output for cell in _read(executed)["cells"] for output in cell.get("outputs", []))
    return next(filter(None, (output.get("metadata", {}).get("stylelib") for output in outputs)), {})


def last_overrides(notebook: Path, executed: Path) -> tuple[tuple[str, str], ...]:
    """The `-p` pairs that the copy was run with, as far as the notebook still takes them."""
    given = _read(executed)["metadata"].get("stylelib", {}).get("overrides", {})
    return tuple((name, text) for name, text in given.items() if name in _parameters.declared(notebook))


def why_stale(notebook: Path, executed: Path, profile: str) -> str:
    """Why the copy must be made again, or nothing. Where that cannot be told, a line says so."""
    if not (sources := _sources(executed)):
        return "it has no run"
    if sources != _sources(notebook):
        return "its cells have changed"
    if not (asked := _read(executed)["metadata"].get("stylelib")):
        tell(f"{notebook.stem} may be out of date, as its copy does not say what it read: run it again.")
        return ""
    if asked != request(notebook, profile, last_overrides(notebook, executed)):
        return "its profile has changed"
    note = measured(executed)
    for name, before in note.get("files", {}).items():
        if (now := provenance.stamp(name)) is None:
            tell(f"{notebook.stem} may be out of date, as it read {name}, which is no longer there.")
        elif now != before:
            return f"{name} has changed"
    record = stored_record(results_folder(note["results"], _parameters.chapter(notebook))) if note else {}
    replaced = record and record.get("code") != note.get("code")
    return "other code has replaced its measurements" if replaced else ""
