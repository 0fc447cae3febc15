"""The start of a notebook's run, where its parameters are settled and checked."""

from typing import Any

import numpy as np
from IPython import get_ipython

from stylelib import provenance
from stylelib.errors import StylelibError, unknown
from stylelib.provenance import recorded
from stylelib.report import listed, mark_published, say
from stylelib.runs import _cluster, _parameters, _profiles
from stylelib.runs._measurements import Measurements, load_measurements, load_published, results_folder
from stylelib.runs._measuring import Measuring
from stylelib.runs._run import Run


def start_run(notebook: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters. Call it with `globals()`, in the cell after the parameters cell."""
    declared, injected = _parameter_cells(namespace.get("In", []))
    given = _apply_profile(namespace, declared, injected)
    for name, parameter in declared.items():
        namespace[name] = _plain(namespace[name])
        _parameters.check_parameter(name, namespace[name], parameter.annotation)

    provenance.corpora.clear()
    provenance.models.clear()
    provenance.workers.clear()
    published = None
    if "published" in declared and namespace["published"]:
        published = _show_published(notebook, namespace, declared, given, in_cell="published" not in given)
    elif "scheduler" in declared and namespace["scheduler"]:
        # A wrong address should not wait for the hours of reading and tagging before the first training.
        _cluster.connect(namespace["scheduler"]).close()

    parameters = {name: namespace[name] for name in declared if name != "profile_values"}
    if parameters.get("run_name") and not published:
        _check_run_name(notebook, parameters)
    Measuring(namespace, parameters, bool(published)).install()
    mark_published(bool(published))
    path = _parameters.notebooks().get(notebook)
    usual = _parameters.defaults(path) if path else {}
    usual |= _profiles.named_profile(parameters["profile"], namespace.get("profile_values", {}))
    # The cells as typed: `In` has them as `%measure` left them, which depends on the parameters.
    cells = shell.history_manager.input_hist_raw if (shell := get_ipython()) else namespace["In"]
    return Run(notebook, parameters, usual, published, namespace.get(_parameters.FOLDER), cells)


def _plain(value: Any) -> Any:
    """NumPy's numbers as Python's own, which the checks and the record know."""
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    if type(value) is list:
        return list(map(_plain, value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _parameter_cells(history: list[str]) -> tuple[dict[str, _parameters.Parameter], set[str]]:
    """What the parameters cell declares, and the names that papermill injected after it.

    The kernel's history has both, wherever the notebook's file is and whether or not it has been saved.
    """
    injected: set[str] = set()
    for source in reversed(history):
        names = _parameters.assignments(source)
        if "profile" in names and names["profile"].annotation is str:
            return names, injected
        if source.startswith(provenance.INJECTED):
            injected |= names.keys()
    raise StylelibError("No cell that sets `profile: str` has been run: run the parameters cell first.")


def _apply_profile(namespace: dict[str, Any], declared: dict[str, Any], injected: set[str]) -> set[str]:
    """Set what `profile_values` holds for this notebook. The result names all that came from outside."""
    if "format_version" in injected:
        _profiles.check_format(namespace["format_version"])
    injected = injected - {"format_version", "profile_values", _parameters.FOLDER}
    # A profile's file brings every notebook's parameters. Without one, another notebook's is a slip.
    allowed = declared.keys() | (_parameters.all_names() if "profile" in injected else set())
    if stray := injected - allowed:
        raise unknown("parameter", min(stray), declared)

    profile, values = namespace["profile"], namespace.get("profile_values", {})
    _profiles.check_folder_name(profile, "profile")
    _parameters.check_parameter("profile_values", values, dict)
    _profiles.check_names(values, profile, declared)
    values = _profiles.with_recipe(_profiles.with_recipe({}, values), dict.fromkeys(injected))
    taken = (values.keys() & declared.keys()) - injected
    namespace.update({name: values[name] for name in taken})
    named = "profile" in injected and profile in _profiles.profiles()
    if named and (_profiles.load_profile(profile).keys() & declared.keys()) - injected - taken:
        raise StylelibError(
            "The parameter `profile` only names the results and loads nothing: use papermill's "
            f"-f notebooks/profiles/{profile}.yml, or `stylelib run --profile {profile}`."
        )
    return injected | taken


def _show_published(
    notebook: str, namespace: dict[str, Any], declared: dict[str, Any], given: set[str], in_cell: bool
) -> Measurements:
    """The published run, whose measuring parameters replace the notebook's: its tables go with no others."""
    published = load_published(notebook)
    made_with = published.record["parameters"] | {"published": True}
    theirs = {name: made_with[name] for name in declared if name in made_with.keys() - _parameters.ANALYSIS}
    measuring = _parameters.design(declared).keys() - _parameters.ANALYSIS - {"profile", "profile_values"}
    values = {name: recorded(namespace[name]) for name in declared if name in measuring}
    study = _profiles.load_profile("study")
    # Where the study kept the notebook's default, any other value in the cell is the reader's.
    # Copies of earlier notebooks have another recipe, and no token limit that fits itself to the corpus.
    newer = {"recipe", "tokens"} if theirs.get("tokens") == 0 else {"recipe"}
    edited = theirs.keys() - study.keys() - newer if in_cell else set()
    for name in sorted(values.keys() & (given | edited)):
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


def _check_run_name(notebook: str, parameters: dict[str, Any]) -> None:
    name = parameters["run_name"]
    _profiles.check_folder_name(name, "run_name")
    if name.lower() in {"study", *_profiles.profiles()}:
        raise StylelibError(f"The folder {name!r} holds a profile's results: choose another `run_name`.")
    if (folder := results_folder(name, notebook)).exists():
        before = load_measurements(folder).record["parameters"]
        for key, value in _parameters.design(recorded(parameters)).items():
            if key not in _parameters.ANALYSIS and before.get(key) != value:
                raise StylelibError(
                    f"The run {name!r} of {notebook} was made with {key} = {before.get(key)!r}, and would be "
                    f"lost: choose another `run_name`, or delete {folder}."
                )
