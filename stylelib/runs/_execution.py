"""Running notebooks through papermill."""

import json
import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from stylelib import cache
from stylelib._runtime.errors import RunFailed, StylelibError, unknown
from stylelib._runtime.paths import home
from stylelib.runs import _parameters
from stylelib.runs._check import check, require_paths


def executed_path(profile: str, name: str) -> Path:
    return home() / "_build" / "notebooks" / profile / f"{name}.ipynb"


def run_notebooks(names: Sequence[str], profile: str, overrides: Sequence[Sequence[str]] = ()) -> None:
    """Run each notebook under the profile and the `NAME VALUE` overrides, all of which are checked first."""
    prepared = prepare(names, profile, overrides)
    usual = _parameters.load_profile(profile)["profile"]
    for path, parameters in prepared.items():
        name = parameters.get("profile", usual)
        print(f"Running {path.stem} under the profile {name}", file=sys.stderr)
        started = time.monotonic()
        output = executed_path(name, path.stem)
        execute(path, output, parameters)
        print(f"Wrote {output} in {time.monotonic() - started:.0f} s", file=sys.stderr)


def prepare(
    names: Sequence[str],
    profile: str,
    overrides: Sequence[Sequence[str]],
    given: Mapping[str, Any] | None = None,
) -> dict[Path, dict[str, Any]]:
    """The checked parameters to pass each notebook. `given` ones are values already, and not text."""
    declared, values = _plan(names, profile, overrides, given)
    require_paths(_effective(declared, values))
    # A profile may be a file anywhere, and the notebook must know it to tell what was overridden.
    os.environ[_parameters.PROFILE_VARIABLE] = json.dumps(_parameters.load_profile(profile), default=str)
    return {
        path: {name: values[name] for name in values if name in found} for path, found in declared.items()
    }


def check_notebooks(names: Sequence[str], profile: str, overrides: Sequence[Sequence[str]] = ()) -> None:
    """Run nothing, but list what `run_notebooks` would need, and stop if any of it is missing."""
    check(_effective(*_plan(names, profile, overrides)))


def _effective(
    declared: dict[Path, dict[str, _parameters.Parameter]], values: dict[str, Any]
) -> list[dict[str, Any]]:
    return [
        {name: values.get(name, parameter.default) for name, parameter in found.items()}
        for found in declared.values()
    ]


def _plan(
    names: Sequence[str],
    profile: str,
    overrides: Sequence[Sequence[str]],
    given: Mapping[str, Any] | None = None,
) -> tuple[dict[Path, dict[str, _parameters.Parameter]], dict[str, Any]]:
    """Each notebook's parameters, and the checked values that replace their defaults."""
    paths = [_find(name) for name in names or _parameters.EXPERIMENTS]
    declared = {path: _parameters.declared(path) for path in paths}
    ours = {name: parameter for found in declared.values() for name, parameter in found.items()}
    values = _parameters.load_profile(profile)
    if stray := values.keys() - ours.keys() - _parameters.all_names():
        raise unknown(f"parameter in the profile {profile}", min(stray, key=str), _parameters.all_names())
    values |= given or {}
    values |= {name: _parameters.parse_value(name, text, ours) for name, text in overrides}
    _parameters.check_profile_name(values["profile"])
    for found in declared.values():
        for name in values.keys() & found.keys():
            _parameters.check(name, values[name], found[name].annotation)
    return declared, values


def _find(name: str) -> Path:
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name)
    known = _parameters.notebooks()
    if name.removesuffix(".ipynb") not in known:
        raise unknown("notebook", name, known)
    return known[name.removesuffix(".ipynb")]


def execute(source: Path, output: Path, parameters: dict[str, Any]) -> None:
    """Replace `output` only if the notebook runs to its end. A failed copy is kept beside it."""
    failed = output.with_suffix(".failed.ipynb")
    # Otherwise a `python3` kernel registered in the user's home folder would hide this environment's.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    # papermill warns of parameters that its line-based reader missed. Ours have been checked.
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "notebook.ipynb"
        # Sockets in a private folder keep the kernel off the network.
        transport = {"transport": "ipc", "ip": f"{folder}/kernel"} if os.name == "posix" else {}
        try:
            papermill.execute_notebook(
                nbformat.read(source, as_version=4),
                scratch,
                parameters,
                progress_bar=False,
                stderr_file=sys.stderr,
                # A kernel is interrupted as it is shut down, and now and then logs that as an error.
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
                config=Config(KernelManager=transport),
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            _place(scratch, failed)
            raise _explain(error, source, failed) from None
        _place(scratch, output)
        failed.unlink(missing_ok=True)


def _place(notebook: Path, destination: Path) -> None:
    with cache.atomic(destination) as scratch:
        scratch.write_bytes(notebook.read_bytes())


def _explain(error: Any, source: Path, failed: Path) -> Exception:
    cells = nbformat.read(failed, as_version=4).cells
    started = [cell.id for cell in cells if cell.metadata.get("papermill", {}).get("start_time")]
    place = f"{source.stem} stopped " + (f"in cell {started[-1]!r}" if started else "before its first cell")
    if isinstance(error, DeadKernelError):
        return RunFailed(f"{place}: its kernel died, perhaps for lack of memory. Run it again to resume.")
    if error.ename == StylelibError.__name__:
        return StylelibError(f"{place}: {error.evalue}")
    cause = re.sub(r"\s+", " ", error.evalue)[:300]
    return RunFailed(f"{place}: {error.ename}: {cause}. The traceback is in {failed}.")
