"""Running notebooks through papermill."""

import logging
import os
import re
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import nbformat
import papermill
from joblib import cpu_count
from jupyter_client import KernelManager
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from stylelib.errors import RunFailed, StylelibError, unknown
from stylelib.files import atomic, home, require_ours, writing
from stylelib.runs import _parameters, _profiles
from stylelib.runs._check import check, require_paths
from stylelib.runs._staleness import request
from stylelib.runs._status import Status, tell

# Started last, one of these would leave the other cores idle.
_LONGEST = ("masking", "paraphrase", "regression")


def executed_path(profile: str, name: str) -> Path:
    return home() / "_build" / "notebooks" / profile / f"{name}.ipynb"


def run_notebooks(
    names: Sequence[str], profile: str, overrides: Sequence[Sequence[str]] = (), jobs: int = 1
) -> None:
    """Run the notebooks, `jobs` at a time, once the profile and the `NAME VALUE` overrides are checked."""
    if jobs < 1:
        raise StylelibError(f"{jobs} notebooks cannot run at a time: give --jobs 1 or more.")
    usual = _profiles.load_profile(profile)["profile"]
    plans = prepare(names, profile, overrides)
    requests = {path: request(path, profile, overrides) for path in plans}

    def run(path: Path) -> None:
        name = plans[path].get("profile", usual)
        tell(f"Running {path.stem} under the profile {name}")
        started = time.monotonic()
        output = executed_path(plans[path].get("run_name") or name, path.stem)
        execute(path, output, plans[path], asked=requests[path])
        tell(f"Wrote {output} in {time.monotonic() - started:.0f} s")

    side_by_side(run, sorted(plans, key=lambda path: jobs > 1 and path.stem not in _LONGEST), jobs)


def side_by_side(function: Callable[[Any], None], items: Sequence[Any], jobs: int) -> None:
    """Call `function` on each item, `jobs` at a time. The kernels that it starts share the cores."""
    if (jobs := min(jobs, len(items))) < 2:
        for item in items:
            function(item)
        return
    before = dict(os.environ)
    for variable in ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT", "RAYON_NUM_THREADS"):
        os.environ.setdefault(variable, str(max(1, cpu_count() // jobs)))
    try:
        # Unlike an executor's threads, this pool's do not hold up an interrupt.
        with ThreadPool(jobs) as pool:
            pool.map(function, items, chunksize=1)
    finally:
        for variable in os.environ.keys() - before.keys():
            del os.environ[variable]


def prepare(
    names: Sequence[str],
    profile: str,
    overrides: Sequence[Sequence[str]],
    given: Mapping[str, Any] | None = None,
) -> dict[Path, dict[str, Any]]:
    """The checked parameters to pass each notebook. `given` ones are values already, and not text."""
    plans = _plan(names, profile, overrides, given)
    require_paths(_in_force(plans))
    if (usual := _profiles.load_profile(profile))["profile"] not in _profiles.profiles():
        # The file may be anywhere, and the notebook must know it to tell what was overridden.
        for passed in plans.values():
            passed["profile_values"] = {name: usual[name] for name in usual if name in passed}
    return plans


def check_notebooks(names: Sequence[str], profile: str, overrides: Sequence[Sequence[str]] = ()) -> None:
    """Run nothing, but list what `run_notebooks` would need, and stop if any of it is missing."""
    check(_in_force(_plan(names, profile, overrides)))


def _plan(
    names: Sequence[str],
    profile: str,
    overrides: Sequence[Sequence[str]],
    given: Mapping[str, Any] | None = None,
) -> dict[Path, dict[str, Any]]:
    """For each notebook, the checked values that replace its defaults."""
    declared = {path: _parameters.declared(path) for path in map(_find, names or _parameters.EXPERIMENTS)}
    values = _profiles.settle(declared.values(), profile, overrides, given)
    return {path: {name: values[name] for name in values if name in own} for path, own in declared.items()}


def _in_force(plans: dict[Path, dict[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
    """Each notebook's chapter, and all its parameters."""
    return [
        (_parameters.chapter(path), _parameters.defaults(path) | passed) for path, passed in plans.items()
    ]


def _find(name: str) -> Path:
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name)
    known = _parameters.notebooks()
    if name.removesuffix(".ipynb") not in known:
        raise unknown("notebook", name, known)
    return known[name.removesuffix(".ipynb")]


def transport(folder: str) -> dict[str, Any]:
    """Sockets in a private folder keep a kernel off the network."""
    return {"transport": "ipc", "ip": f"{folder}/kernel"} if os.name == "posix" else {}


def execute(
    source: Path,
    output: Path,
    parameters: dict[str, Any],
    tables: Path | None = None,
    asked: dict[str, Any] | None = None,
    kernel: KernelManager | None = None,
) -> None:
    """Replace `output` only if the notebook runs to its end. A failed copy is kept beside it.

    Its measurements go to the folder `tables`, if that is given, and the copy notes what was `asked`.
    A user's mistake in a cell is raised with the place in front, and the mistake alone as its `__cause__`.
    """
    if tables:
        parameters = parameters | {_parameters.FOLDER: str(tables)}
    failed = output.with_suffix(".failed.ipynb")
    for copy in (output, failed):
        require_ours(copy, '"papermill"')
    notebook = nbformat.read(source, as_version=4)
    notebook.metadata.stylelib = asked or {}
    # Otherwise a `python3` kernel registered in the user's home folder would hide this environment's.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    # papermill warns of parameters that its line-based reader missed. Ours have been checked.
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with (
        writing(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory() as folder,
        closing(Status(source.stem)) as status,
    ):
        scratch = Path(folder) / "notebook.ipynb"
        try:
            papermill.execute_notebook(
                notebook,
                scratch,
                parameters,
                progress_bar=False,
                stderr_file=status,
                # A kernel is interrupted as it is shut down, and now and then logs that as an error.
                extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
                config=Config(KernelManager=transport(folder)),
                km=kernel,
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            _place(scratch, failed)
            explained = _explain(error, source, failed)
            raise explained from explained.__cause__
        _place(scratch, output)
        failed.unlink(missing_ok=True)


def _place(notebook: Path, destination: Path) -> None:
    with atomic(destination) as scratch:
        scratch.write_bytes(notebook.read_bytes())


def _explain(error: Any, source: Path, failed: Path) -> Exception:
    cells = nbformat.read(failed, as_version=4).cells
    started = [cell.id for cell in cells if cell.metadata.get("papermill", {}).get("start_time")]
    place = f"{source.stem} stopped " + (f"in cell {started[-1]!r}" if started else "before its first cell")
    if isinstance(error, DeadKernelError):
        return RunFailed(f"{place}: its kernel died, perhaps for lack of memory. Run it again to resume.")
    if error.ename == StylelibError.__name__:
        placed = StylelibError(f"{place}: {error.evalue}")
        placed.__cause__ = StylelibError(error.evalue)
        return placed
    cause = re.sub(r"\s+", " ", error.evalue)[:300]
    return RunFailed(f"{place}: {error.ename}: {cause}. The traceback is in {failed}.")
