"""A run as its notebook sees it: from checking the parameters to storing the tables."""

import json
import re
import time
from collections import UserDict
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display

from stylelib import cache, provenance
from stylelib.errors import StylelibError, listed, unknown
from stylelib.files import shortened
from stylelib.provenance import recorded, without_folders
from stylelib.report import say
from stylelib.report.display import mark_published, show_record
from stylelib.runs import parameters, results
from stylelib.runs.cluster import connect
from stylelib.runs.parameters import Parameter, check_names, check_values, design, load_profile, profiles
from stylelib.runs.results import Measurements

_ANALYSIS = {"recall_at"}  # These only say how tables are read, so they also go with the published ones.
_OF_A_FILE = {"format_version", "profile_values"}
_INJECTED = "# Parameters\n"  # How the cell starts that papermill adds.


class Run(UserDict[str, pd.DataFrame]):
    """The tables of one run by name: `run["ranks"] = table` keeps one, and `run["ranks"]` gives a copy."""

    def __init__(
        self, notebook: str, namespace: dict[str, Any], names: list[str], published: Measurements | None
    ) -> None:
        self.data = dict(published.tables) if published else {}
        self.parameters = {name: namespace[name] for name in names}
        self._notebook, self._namespace, self._published = notebook, namespace, published
        self._recorded, self._started = recorded(self.parameters), time.time()
        self._states = {name: _state(namespace[name]) for name in names if name not in _ANALYSIS}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            remedy = "turn `published` off to measure it" if self._published else "run the cell that keeps it"
            raise StylelibError(f"This run has no table {name!r}: {remedy}. It has {list(self)}.")
        return self.data[name].copy()

    def __setitem__(self, name: str, table: pd.DataFrame) -> None:
        if not re.fullmatch(r"\w[\w-]*", name):
            raise StylelibError(f"{name!r} cannot name a table's file: use letters, digits and hyphens.")
        paths = {path: shortened(path) for path in [*provenance.corpora, *provenance.models]}
        paths = {path: short for path, short in paths.items() if short != path}
        self.data[name] = (table.replace(paths) if paths else table).reset_index(drop=True)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_namespace": {}}  # A trial that names the run takes it to a worker.

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self.data else default

    def __call__(self, lines: list[str]) -> list[str]:
        """Empty a cell marked `%measure` if tables are published, or if its `if` is false."""
        # It looks like a line magic, because ruff passes over any cell with a cell magic unknown to it.
        marks = (re.fullmatch(r"%measure(?: +if +(.+?))?\s*(?:#.*)?\n?", line) for line in lines)
        if not (mark := next(filter(None, marks), None)):
            return lines
        for name, state in self._states.items():
            if _state(self._namespace.get(name)) != state:
                raise StylelibError(
                    f"The parameter {name} has changed since the run started, so its record would be wrong: "
                    "set it in the parameters cell, and run every cell from there."
                )
        if self._published or (mark[1] and not eval(mark[1], self._namespace)):
            return ["pass\n"]
        return ["\n" if line == mark[0] else line for line in lines]

    def finish(self) -> None:
        """Store the measurements with their record, and show what made them."""
        if self._published:
            show_record(self._published.record, results.published_folder(self._notebook))
            return
        profile, path = self._recorded["profile"], parameters.notebooks().get(self._notebook)
        own = load_profile(profile) if profile in profiles() else self._namespace.get("profile_values", {})
        usual = (parameters.defaults(path) if path else {}) | {"profile": profile} | parameters.flattened(own)
        changed = [name for name, value in design(self._recorded).items() if usual.get(name) != value]
        # Other parameters get a folder of their own, so a batch of runs overwrites nothing.
        mark = f"-{cache.digest(design(self._recorded))[:8]}" if changed else ""
        name = self._recorded.get("run_name") or profile + mark
        # The cells as typed, each in the place of its last run. `In` has them as `%measure` left them.
        history = shell.history_manager.input_hist_raw if (shell := get_ipython()) else self._namespace["In"]
        cells = dict.fromkeys(cell.strip() for cell in reversed(history) if not cell.startswith(_INJECTED))
        code = cache.digest([cell for cell in cells if cell])[:8]
        seconds = round(time.time() - self._started, 1)
        record = {"notebook": self._notebook, "parameters": without_folders(self._recorded)}
        record |= {"changed": changed, "code": code, **provenance.circumstances(), "seconds": seconds}
        results.store(folder := results.results_folder(name, self._notebook), record, self.data)
        show_record(record, folder)
        # From this the book learns which run the executed copy shows, and when that is out of date.
        note = {"results": name, "code": code, "files": provenance.files(since=self._started)}
        display({"text/html": "", "text/plain": ""}, metadata={"stylelib": note}, raw=True)


def _state(value: Any) -> list[Any]:
    """A live schema or encoder that is defined anew keeps its label, but not its identity."""
    return [recorded(value), json.dumps(value, default=id, skipkeys=True)]


def start_run(notebook: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters. Call it with `globals()`, in the cell after the parameters cell."""
    declared, injected = _parameter_cells(namespace.get("In", []))
    given = _apply_profile(namespace, declared, injected)
    namespace.update(values := {name: _plain(namespace[name]) for name in declared})
    check_values(values, declared)
    for loaded in (provenance.corpora, provenance.models, provenance.workers):
        loaded.clear()
    published = _show_published(notebook, namespace, declared, given) if values.get("published") else None
    mark_published(bool(published))
    if values.get("scheduler") and not published:
        # A wrong address should not wait for the hours of reading and tagging before the first training.
        connect(values["scheduler"]).close()
    run = Run(notebook, namespace, [name for name in declared if name != "profile_values"], published)
    if values.get("run_name") and not published:
        _check_run_name(notebook, run.parameters)
    if shell := get_ipython():
        steps = shell.input_transformers_cleanup
        steps[:] = [*(step for step in steps if not isinstance(step, Run)), run]
    return run


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's own, which the checks and the record know."""
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_plain, value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _parameter_cells(history: list[str]) -> tuple[dict[str, Parameter], set[str]]:
    """What the parameters cell declares, and the names that papermill injected after it.

    The kernel's history has both, wherever the notebook's file is and whether or not it has been saved.
    """
    injected: set[str] = set()
    for source in reversed(history):
        names = parameters.assignments(source)
        if "profile" in names and names["profile"].annotation is str:
            return names, injected
        if source.startswith(_INJECTED):
            injected |= names.keys()
    raise StylelibError("No cell that sets `profile: str` has been run: run the parameters cell first.")


def _apply_profile(namespace: dict[str, Any], declared: dict[str, Parameter], injected: set[str]) -> set[str]:
    """Set what a profile's file holds for this notebook. The result names all that came from outside."""
    own = {name: namespace[name] for name in injected - _OF_A_FILE}
    file = {name: namespace[name] for name in _OF_A_FILE & namespace.keys()}
    # A file of format 1 may have its parameters at the top, where they cannot be told from overrides.
    values = parameters.flattened(file | own if "format_version" in injected else file) | own
    # A profile's file brings every notebook's parameters. Without one, another notebook's is a slip.
    if not injected & {"profile", *_OF_A_FILE} and (stray := injected - declared.keys()):
        raise unknown("parameter", min(stray), declared)
    check_names(values, declared)
    alone = not injected & _OF_A_FILE and (profile := own.get("profile")) in profiles()
    if alone and (load_profile(str(profile)).keys() & declared.keys()) - injected:
        raise StylelibError(
            "The parameter `profile` only names the results and loads nothing: use papermill's "
            f"-f notebooks/profiles/{profile}.yml, or `stylelib run --profile {profile}`."
        )
    namespace.update({name: values[name] for name in values.keys() & declared.keys()})
    return set(values)


def _show_published(
    notebook: str, namespace: dict[str, Any], declared: dict[str, Parameter], given: set[str]
) -> Measurements:
    """The published run, whose measuring parameters replace the notebook's: its tables go with no others."""
    record, _ = published = results.load_published(notebook)
    made_with, study = record["parameters"] | {"published": True}, load_profile("study")
    theirs = {name: made_with[name] for name in (declared.keys() & made_with.keys()) - _ANALYSIS}
    measuring = design(declared).keys() - _ANALYSIS - {"profile", "profile_values"}
    values = {name: recorded(namespace[name]) for name in declared if name in measuring}
    if "published" not in given:
        # It was set in the cell. Where the study kept the default, any other value there is the reader's.
        given = given | (theirs.keys() - study.keys() - set(record["changed"]))
    for name in sorted(values.keys() & given):
        if values[name] not in (theirs.get(name, declared[name].default), study.get(name)):
            made = f"with {name} = {theirs[name]!r}" if name in theirs else f"without {name}"
            raise StylelibError(
                f"The published tables were made {made}: leave that parameter alone, or leave `published` "
                "off to measure afresh."
            )
    namespace.update(theirs)
    replaced = [f"“{name}”" for name in values if theirs.get(name, values[name]) != values[name]]
    say(
        "This page shows the stored measurements of the published study"
        + (f", with its own values for {listed(replaced)}" if replaced else "")
        + f". To make your own on the small starter corpora, run “stylelib run {notebook}”.",
        lead="Published results.",
    )
    return published


def _check_run_name(notebook: str, values: dict[str, Any]) -> None:
    if (name := values["run_name"]).lower() in {"study", *profiles()}:
        raise StylelibError(f"The folder {name!r} holds a profile's results: choose another `run_name`.")
    folder = results.results_folder(name, notebook)
    before = without_folders(results.stored_record(folder).get("parameters", {}))
    for key, value in design(without_folders(recorded(values))).items():
        if key not in _ANALYSIS and before.get(key, value) != value:
            raise StylelibError(
                f"The run {name!r} of {notebook} was made with {key} = {before[key]!r}: choose another "
                f"`run_name`, or delete {folder}."
            )
