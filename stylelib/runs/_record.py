"""What made a run: its record, and the foot of its page."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from stylelib import cache
from stylelib._runtime import provenance
from stylelib._runtime.paths import shortened
from stylelib.encoders import encoder_label
from stylelib.report import listed, say, show_table
from stylelib.runs import _machine
from stylelib.runs._parameters import INJECTED
from stylelib.text import Schema


def recorded(value: Any) -> Any:
    """A parameter as JSON can hold it. A live schema or encoder leaves only its label."""
    if isinstance(value, Mapping):
        return {key: recorded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [recorded(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(recorded, value))
    if isinstance(value, Schema):
        return value.name
    if isinstance(value, str | int | float | None):
        return value
    return encoder_label(value) if callable(value) or hasattr(value, "encode") else str(value)


def _code(cells: list[str]) -> str:
    """A fingerprint of the cells that the kernel has run, each in the place of its last run."""
    own = [cell.strip() for cell in reversed(cells) if not cell.startswith(INJECTED)]
    return cache.digest(list(dict.fromkeys(own)))[:8]


def circumstances(cells: list[str]) -> dict[str, Any]:
    """The part of a record that the parameters do not give."""
    return {
        **({"code": _code(cells)} if cells else {}),
        "corpora": dict(provenance.corpora),
        "models": dict(provenance.models),
        "libraries": _machine.libraries(),
        "commit": _machine.commit(),
        "hardware": _machine.hardware(),
        "workers": _machine.workers,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def _hardware(machine: dict[str, Any]) -> str:
    return (
        f"{machine['cores']} cores of {machine['processor']} (device {machine['device']}, transformers in "
        f"{machine['precision']})"
    )


def describe(record: dict[str, Any], folder: Path | None) -> None:
    changed, workers, profile = record["changed"], record.get("workers"), record["parameters"].get("profile")
    say(
        f"These results were computed on {record['finished'][:10]}"
        + (f" under the profile {profile}" if profile else "")
        + (f", with other values for {listed(f'“{name}”' for name in changed)}" if changed else "")
        + f", on {_hardware(record['hardware'])}. "
        + (f"UAR ran on a cluster's workers, with {listed(map(_hardware, workers))}. " if workers else "")
        + (f"The measurements are in {'/'.join(folder.parts[-4:])}." if folder else "")
    )
    used: list[tuple[str, ...]] = (
        [("notebook", record["notebook"], record["code"])] if "code" in record else []
    )
    used += [("corpus", *item) for item in record["corpora"].items()]
    used += [("model", model, revision.split()[0][:12]) for model, revision in record["models"].items()]
    used += [("library", *item) for item in record["libraries"].items()]
    table = pd.DataFrame(used, columns=["kind", "name", "version"])
    table["name"] = table["name"].map(shortened)
    show_table(table, "Fingerprints, model revisions and library versions.", folded=True)
