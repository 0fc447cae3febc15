"""Running notebooks through papermill, and telling when an executed copy is stale."""

import json
import os
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import nbformat
from joblib import cpu_count
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient.exceptions import DeadKernelError
from papermill.engines import papermill_engines
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from stylelib import cache, provenance
from stylelib.errors import RunFailed, StylelibError, unknown
from stylelib.files import DATA, home, make_room, ours, write_files
from stylelib.runs import needs, results
from stylelib.runs.parameters import Overrides, chapter, declared, design, load_profile, plan, profiles

_LONGEST = ("masking", "paraphrase", "regression")  # Started last, one would leave the other cores idle.
_WRITER = "executed notebook"


def executed_path(folder: str, name: str) -> Path:
    return home() / "_build" / "notebooks" / folder / f"{name}.ipynb"


def run_notebooks(
    names: Sequence[str], profile: str, overrides: Overrides = (), jobs: int = 1, check: bool = False
) -> None:
    """Run the notebooks, `jobs` at a time, or only `check` that this machine has what they need."""
    if jobs < 1:
        raise StylelibError(f"{jobs} notebooks cannot run at a time: give --jobs 1 or more.")
    plans = plan(names, profile, overrides)
    if check:
        return needs.check(plans)
    needs.require_paths(plans)
    usual = load_profile(profile)

    def run(path: Path, kernel: AsyncKernelManager) -> None:
        passed, started = plans[path], time.monotonic()
        if profile not in profiles():
            # The file may be anywhere, and the notebook must know it to tell what was overridden.
            passed["profile_values"] = {name: usual[name] for name in usual if name in passed}
        name = passed.get("profile", usual["profile"])
        print(f"Running {path.stem} under the profile {name}", file=sys.stderr)
        copy = executed_path(passed.get("run_name") or name, path.stem)
        execute(path, copy, passed, request(path, profile, overrides), kernel)
        print(f"Wrote {copy} in {time.monotonic() - started:.0f} s", file=sys.stderr)

    order = sorted(plans, key=lambda path: jobs > 1 and path.stem not in _LONGEST)
    # One at a time is for large runs, so each then gets a new kernel and all of the memory.
    for batch in [order] if jobs > 1 else [[path] for path in order]:
        side_by_side([partial(run, path) for path in batch], jobs)


def side_by_side(tasks: Sequence[Callable[[AsyncKernelManager], None]], jobs: int) -> None:
    """Do the tasks in `jobs` kernels, which share the cores, and pay for their imports only once."""
    waiting, jobs = iter(tasks), min(jobs, len(tasks))

    def work(_: int) -> None:
        # Sockets in a private folder keep a kernel off the network. Their path may have about 100 bytes.
        posix, long = os.name == "posix", len(os.fsencode(tempfile.gettempdir())) > 70
        with tempfile.TemporaryDirectory(dir="/tmp" if posix and long else None) as folder:
            kernel = AsyncKernelManager(**({"transport": "ipc", "ip": f"{folder}/kernel"} if posix else {}))
            try:
                for task in waiting:
                    task(kernel)
            finally:
                if kernel.has_kernel:
                    run_sync(kernel.shutdown_kernel)()

    # Otherwise a `python3` kernel registered in the user's home folder would hide this environment's.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    if jobs < 2:
        return work(0)
    for variable in ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT", "RAYON_NUM_THREADS"):
        os.environ.setdefault(variable, str(max(1, cpu_count() // jobs)))
    with ThreadPool(jobs) as pool:  # Unlike an executor's threads, these do not hold up an interrupt.
        pool.map(work, range(jobs), chunksize=1)


def execute(source: Path, copy: Path, passed: dict[str, Any], note: Any, kernel: AsyncKernelManager) -> None:
    """Replace `copy`, which holds the `note`, if the notebook finishes. A failed one goes beside it."""
    failed = copy.with_suffix(".failed.ipynb")
    notebook = parameterize_notebook(load_notebook_node(str(source)), passed)
    notebook.metadata.stylelib = note
    # The last cell leaves the kernel empty for its next notebook.
    notebook.cells.append(nbformat.v4.new_code_cell("get_ipython().reset()", metadata={"tags": []}))
    # A kernel is interrupted as it is shut down, and now and then logs that as an error.
    options = {"km": kernel, "extra_arguments": ["--IPKernelApp.log_level=CRITICAL"], "progress_bar": False}
    error = None
    try:  # Unlike `execute_notebook`, the engine does not write the whole notebook out at every cell.
        papermill_engines.get_engine().execute_notebook(
            notebook, "python3", stderr_file=sys.stderr, **options
        )
    except DeadKernelError:
        error = {"ename": "its kernel died", "evalue": "perhaps it lacked memory. Run it again to resume"}
    notebook.cells.pop()
    last = [cell for cell in notebook.cells if cell.metadata.papermill.get("start_time")][-1]
    if last.metadata.papermill.get("exception"):
        # IPython only prints the misuse of a magic, such as a malformed `%measure`.
        printed = {"ename": "it printed", "evalue": "".join(part.get("text", "") for part in last.outputs)}
        error = next((output for output in last.outputs if output.output_type == "error"), printed)
    files = {(failed if error else copy).name: nbformat.writes(notebook).encode()}
    make_room(copy.parent, files, _WRITER)
    write_files(copy.parent, files, _WRITER)
    if error:
        place, cause = f"{source.stem} stopped in cell {last.id!r}", error["evalue"]
        if error["ename"] == StylelibError.__name__:
            raise StylelibError(f"{place}: {cause}")
        raise RunFailed(f"{place}: {error['ename']}: {textwrap.shorten(cause, 300)}. See {failed}.")
    if ours(copy.parent, [failed.name], _WRITER):
        failed.unlink()


def request(source: Path, profile: str | None, overrides: Overrides = ()) -> dict[str, Any]:
    """The `-p` pairs that the notebook takes, and a fingerprint of each thing that decides what it shows.

    Without a profile it shows the published tables, which is cheap enough to follow the library too.
    """
    own, cells = declared(source), json.loads(source.read_bytes())["cells"]
    given = {name: text for name, text in overrides if name in own}
    values = load_profile(profile or "study")
    taken = [(name, values[name]) for name in design(own) if name in values.keys() - given]
    # The profile's values are text, which keeps the order of the domains.
    inputs = {"its notebook": ["".join(cell["source"]) for cell in cells], "its profile": repr(taken)}
    if not profile:
        code = Path(cache.__file__).parent.rglob("*.py")
        read = filter(Path.is_file, [*code, *DATA.glob("*.yml"), *DATA.glob("results/study/*/*")])
        inputs["stylelib"] = cache.digest(sorted(read), provenance.libraries())
    return {"overrides": given, "inputs": {name: cache.digest(value) for name, value in inputs.items()}}


def noted(copy: Path) -> dict[str, Any]:
    """What `request` and `Run.finish` noted in an executed copy."""
    try:
        notebook = json.loads(copy.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    parts = [notebook, *(output for cell in notebook["cells"] for output in cell.get("outputs", []))]
    notes = (part.get("metadata", {}).get("stylelib", {}) for part in parts)
    return {key: value for note in notes for key, value in note.items()}


def changed(source: Path, copy: Path, profile: str | None) -> str:
    """A copy is stale once anything that it was made from has changed. This names the first such thing."""
    note = noted(copy)
    before = note.get("inputs", {}) | note.get("files", {}) | {"its stored run": note.get("code")}
    now = request(source, profile, list(note.get("overrides", {}).items()))["inputs"]
    for name in note.get("files", {}):
        if stamp := provenance.stamp(name):
            now[name] = stamp
        else:  # It could not be run again.
            print(f"{source.stem} shows its last run, as {name} is no longer there.", file=sys.stderr)
    if "results" in note:
        record = results.stored_record(results.results_folder(note["results"], chapter(source)))
        now["its stored run"] = record.get("code")
    return next((name for name in now if now[name] != before.get(name)), "")


def recompute(notebook: str, overrides: Overrides) -> str:
    """Run `notebook` with its published parameters and then `overrides`, and say how its tables differ."""
    known = sorted(path.parent.name for path in results.published_folder("").glob("*/record.json"))
    if notebook not in known:
        raise unknown("published chapter", notebook, known)
    if any(name == "published" for name, _ in overrides):
        raise StylelibError("`published` would recompute nothing: leave that parameter out.")
    record, published = results.load_published(notebook)
    needs.require_paths(plans := plan([notebook], "study", overrides, design(record["parameters"])))
    [(path, passed)] = plans.items()
    name = passed.setdefault("run_name", f"recomputed-{cache.digest(design(passed))[:8]}")
    side_by_side([partial(execute, path, executed_path(name, notebook), passed, {})], 1)
    fresh, tables = results.load_measurements(results.results_folder(name, notebook))
    lines = [f"Recomputed {notebook} in {fresh['seconds']:.0f} s, as the run {name}."]
    for key, table in tables.items():
        lines.append(f"{key}: {results.compare(table, published[key]) if key in published else 'new.'}")
    changes = [
        f"{key} is {value} here, and was {record[kind][key]}."
        for kind in ("corpora", "models", "libraries", "hardware")
        for key, value in fresh[kind].items()
        if record[kind].get(key, value) != value
    ]
    return "\n".join(lines + (changes or ["The corpora, models, libraries and hardware are the same."]))
