"""What made a page."""

from pathlib import Path
from typing import Any

import pandas as pd

from stylelib.files import shortened
from stylelib.report._display import listed, say
from stylelib.report._tables import show_table


def _hardware(machine: dict[str, Any]) -> str:
    return (
        f"{machine['cores']} cores of {machine['processor']} (device {machine['device']}, transformers in "
        f"{machine['precision']})"
    )


def show_record(record: dict[str, Any], folder: Path | None) -> None:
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
