"""A notebook's side of a run: check the parameters at the start, and store the measurements at the end."""

import os
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

from stylelib import cache
from stylelib._runtime import provenance
from stylelib._runtime.errors import StylelibError, unknown
from stylelib._runtime.paths import shortened
from stylelib.report import listed, say, show_table
from stylelib.runs import _cluster, _machine, _parameters
from stylelib.runs._measurements import (
    FOLDER_VARIABLE,
    Measurements,
    load_published,
    published_folder,
    results_folder,
    store,
)

# These say how the work is shared out, and not what is measured.
HOW_TO_RUN = ("scheduler", "processes", "chunk_documents")


class Run:
    def __init__(self, notebook: str, parameters: dict[str, Any], published: Measurements | None) -> None:
        self._notebook, self._parameters, self._published = notebook, parameters, published
        self._design = {name: value for name, value in parameters.items() if name not in HOW_TO_RUN}
        self._tables: dict[str, pd.DataFrame] = {}
        self._started = time.monotonic()

    def keep(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Mark `table` as a measurement, to be stored without its index when the run finishes."""
        if not re.fullmatch(r"\w[\w-]*", name):
            raise StylelibError(f"{name!r} cannot name a table's file: use letters, digits and hyphens.")
        self._tables[name] = table.reset_index(drop=True)
        return self._tables[name].copy()

    def measure(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """`keep` what `compute` returns; or, under the parameter `published`, read that table instead."""
        if self._published is None:
            return self.keep(name, compute())
        if name not in self._published.tables:
            raise unknown("published table", name, self._published.tables)
        return self._published.tables[name].copy()

    def finish(self) -> None:
        """Store the measurements with their record, and show what made them."""
        if self._published:
            _describe(self._published.record, published_folder(self._notebook))
            return
        profile, changed = self._parameters["profile"], self._changed()
        # Other parameters get a folder of their own, so a batch of runs overwrites nothing.
        name = f"{profile}-{cache.digest(self._design)[:8]}" if changed else profile
        folder = results_folder(name, self._notebook)
        record = {
            "notebook": self._notebook,
            "parameters": self._parameters,
            "changed": changed,
            "corpora": provenance.corpora,
            "models": provenance.models,
            "libraries": _machine.libraries(),
            "commit": _machine.commit(),
            "hardware": _machine.hardware(),
            "workers": _machine.workers,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - self._started, 1),
        }
        borrowed = os.environ.get(FOLDER_VARIABLE)
        store(Path(borrowed or folder), record, self._tables)
        _describe(record, None if borrowed else folder)
        # From this the book learns which run the executed copy shows.
        display({"text/html": "", "text/plain": ""}, metadata={"stylelib": {"results": name}}, raw=True)

    def _changed(self) -> list[str]:
        """The parameters that differ from what the notebook's file and the named profile give."""
        path, profile = _parameters.notebooks().get(self._notebook), self._parameters["profile"]
        usual = {name: found.default for name, found in _parameters.declared(path).items()} if path else {}
        usual |= _parameters.named_profile(profile)
        return [name for name, value in self._design.items() if usual.get(name) != value]


def _hardware(machine: dict[str, Any]) -> str:
    return (
        f"{machine['cores']} cores of {machine['processor']} (device {machine['device']}, transformers in "
        f"{machine['precision']})"
    )


def _describe(record: dict[str, Any], folder: Path | None) -> None:
    changed, workers = record["changed"], record.get("workers")
    say(
        f"These results were computed on {record['finished'][:10]} under the profile "
        f"{record['parameters']['profile']}"
        + (f", with other values for {listed(f'“{name}”' for name in changed)}" if changed else "")
        + f", on {_hardware(record['hardware'])}. "
        + (f"UAR ran on a cluster's workers, with {listed(map(_hardware, workers))}. " if workers else "")
        + (f"The measurements are in {'/'.join(folder.parts[-4:])}." if folder else "")
    )
    used = [("corpus", *item) for item in record["corpora"].items()]
    used += [("model", model, revision.split()[0][:12]) for model, revision in record["models"].items()]
    used += [("library", *item) for item in record["libraries"].items()]
    table = pd.DataFrame(used, columns=["kind", "name", "version"])
    table["name"] = table["name"].map(shortened)
    show_table(table, "Corpus fingerprints, model revisions and library versions.", folded=True)


def _published(notebook: str, namespace: dict[str, Any], injected: set[str]) -> Measurements:
    """The published run, whose parameters then replace the notebook's: its tables go with no others."""
    published = load_published(notebook)
    theirs = published.record["parameters"] | {"published": True}
    if other := sorted(name for name in injected & theirs.keys() if namespace[name] != theirs[name]):
        raise StylelibError(
            f"The published tables were made with {other[0]} = {theirs[other[0]]!r}: leave that parameter "
            "alone, or leave `published` off to measure afresh."
        )
    namespace.update(theirs)
    say(
        f"This page shows the stored measurements of the profile {theirs['profile']}. To make your own on "
        f"the small starter corpora, run “stylelib run {notebook}”.",
        lead="Published results.",
    )
    return published


def start_run(notebook: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters. Call it with `globals()`, in the cell after the parameters cell."""
    declared, injected = _parameter_cells(namespace.get("In", []))
    if "format_version" in injected:
        injected.remove("format_version")
        _parameters.check_format(namespace["format_version"])
    # A profile's file brings every notebook's parameters. Without one, another notebook's is a slip.
    allowed = declared.keys() | (_parameters.all_names() if "profile" in injected else set())
    if stray := injected - allowed:
        raise unknown("parameter", min(stray), declared)
    for name, parameter in declared.items():
        _parameters.check(name, namespace[name], parameter.annotation)

    profile = namespace["profile"]
    _parameters.check_profile_name(profile)
    named = "profile" in injected and profile in _parameters.profiles()
    if named and (_parameters.load_profile(profile).keys() & declared.keys()) - injected:
        raise StylelibError(
            "The parameter `profile` only names the results and loads nothing: use papermill's "
            f"-f notebooks/profiles/{profile}.yml, or `stylelib run --profile {profile}`."
        )
    provenance.corpora.clear()
    provenance.models.clear()
    _machine.workers.clear()
    if "scheduler" in declared and namespace["scheduler"]:
        # A wrong address should not wait for the hours of reading and tagging before the first training.
        _cluster.connect(namespace["scheduler"]).close()
    published = (
        _published(notebook, namespace, injected)
        if "published" in declared and namespace["published"]
        else None
    )
    return Run(notebook, {name: namespace[name] for name in declared}, published)


def _parameter_cells(history: list[str]) -> tuple[dict[str, _parameters.Parameter], set[str]]:
    """What the parameters cell declares, and the names that papermill injected after it.

    The kernel's history has both, wherever the notebook's file is and whether or not it has been saved.
    """
    injected: set[str] = set()
    for source in reversed(history):
        names = _parameters.assignments(source)
        if "profile" in names and names["profile"].annotation is str:
            return names, injected
        if source.startswith("# Parameters\n"):
            injected |= names.keys()
    raise StylelibError("No cell that sets `profile: str` has been run: run the parameters cell first.")
