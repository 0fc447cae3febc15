"""Work for other processes: a grid of trials, here or on Dask's workers, and steps that are timed."""

import hashlib
import multiprocessing
import os
import pickle
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, ProcessPoolExecutor
from contextlib import chdir, contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd
import psutil
from joblib import wrap_non_picklable_objects
from joblib.externals.loky import get_reusable_executor

from stylelib import cache, provenance
from stylelib.errors import StylelibError

T = TypeVar("T")

# torch's random numbers and the working directory belong to the process, so a worker's threads take turns.
_TURN = threading.Lock()
# The distilled paraphraser counts as one: no step that uses it should be timed with its training.
_DOWNLOADS = ("models", "nltk_data", "spacy", "corpora", "distilling")


def grid(trial: Callable[..., Any], /, scheduler: str = "", **axes: Iterable[Any]) -> Any:
    """The tables of `trial` for every combination of the `axes`, stacked, with a column for each axis.

    `trial` takes a value of each axis, by name. The column holds that value, or its key if the axis is a
    mapping, or its `name` if it has one, as a domain does. A trial that returns several tables gives as many,
    and one that returns None is left out.
    """
    points = list(product(*map(_labelled, axes.values())))
    if not points:
        raise StylelibError(f"The grid is empty: give each of {', '.join(axes)} at least one value.")
    jobs = [tuple(value for _, value in point) for point in points]
    names = list(axes)
    results = spread(lambda *values: trial(**dict(zip(names, values, strict=True))), jobs, scheduler)

    def stack(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
        keys = [tuple(label for label, _ in point) for point in points]
        found = {key: table for key, table in zip(keys, tables, strict=True) if table is not None}
        return pd.concat(found, names=names).reset_index(names).reset_index(drop=True)

    return tuple(map(stack, zip(*results, strict=True))) if isinstance(results[0], tuple) else stack(results)


def _labelled(axis: Iterable[Any]) -> list[tuple[Any, Any]]:
    if isinstance(axis, Mapping):
        return list(axis.items())
    return [(getattr(value, "name", value), value) for value in axis]


def spread(function: Callable[..., T], jobs: Iterable[tuple[Any, ...]], scheduler: str = "") -> list[T]:
    """`[function(*job) for job in jobs]`, on Dask's workers if `scheduler` is an address.

    Workers get a copy of every variable that `function` names. A job whose worker dies goes to another.
    """
    if not scheduler:
        return [function(*job) for job in jobs]
    jobs = list(jobs)
    with connect(scheduler) as client, tempfile.TemporaryDirectory(dir=cache.folder(), prefix=".") as folder:
        import cloudpickle

        # The test sets can be gigabytes. Sent through Dask, they would be copied for every job, or else
        # draw all jobs to the one worker that has them.
        path = Path(folder, "jobs")
        with path.open("w+b") as file:
            cloudpickle.dump((function, jobs), file)
            file.seek(0)
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        if not client.nthreads():
            print(f"Waiting for a worker to join the scheduler at {scheduler}", file=sys.stderr)
        futures = client.map(
            _work,
            range(len(jobs)),
            name=str(path.relative_to(cache.folder())),
            checksum=checksum,
            directory=str(Path.cwd()),
            libraries=provenance.libraries(),
            pure=False,
        )
        return _gather(client, futures, scheduler)


def connect(scheduler: str) -> Any:
    """A Dask client, for a `with` block."""
    try:
        from distributed import Client
    except ImportError:
        raise StylelibError("`scheduler` needs Dask: run `pip install -e '.[cluster]'`.") from None

    class ClosingClient(Client):
        def start(self, **options: Any) -> None:
            try:
                super().start(**options)
            except BaseException:
                # Dask leaves the client of a malformed address open. If the garbage collector closes it
                # while the next client holds Dask's lock, the process hangs.
                self.close()
                raise

    try:
        return ClosingClient(scheduler, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise StylelibError(
            f"No Dask scheduler answers at {scheduler!r}: give the address that `dask scheduler` prints, as "
            "tcp://HOST:PORT, or leave `scheduler` empty to train here."
        ) from None


def _gather(client: Any, futures: list[Any], scheduler: str) -> list[Any]:
    from distributed import KilledWorker, as_completed

    results = {}
    try:
        # In order of finishing, so that a failure does not wait for the hours of the jobs before it.
        for future in cache.progress(as_completed(futures, loop=client.loop), "Cluster", total=len(futures)):
            results[future.key], models, hardware = future.result()
            provenance.models.update(models)
            if hardware not in provenance.workers:
                provenance.workers.append(hardware)
    except KilledWorker:
        raise StylelibError(
            "Every worker that took one of the jobs died, perhaps for lack of memory: give the workers more, "
            "or set a lower `chunk_documents`, and run again to resume."
        ) from None
    except CancelledError:
        raise StylelibError(f"The scheduler at {scheduler!r} went away: start it, and run again.") from None
    return [results[future.key] for future in futures]


def _work(position: int, *, name: str, checksum: str, directory: str, libraries: dict[str, str]) -> Any:
    """One job on a worker: its result, and the models and hardware that the run's record must name."""
    for library, version in provenance.libraries().items():
        if version != libraries.get(library):
            raise StylelibError(
                f"A worker has {library} {version} where the notebook has {libraries.get(library)}: start "
                "the workers from the notebook's environment."
            )
    if not Path(directory).is_dir():
        raise StylelibError(f"A worker cannot see {directory}: run from a folder that all machines share.")
    content = path.read_bytes() if (path := cache.folder() / name).exists() else b""
    # The checksum came from the notebook, so whoever else can write to the folder cannot slip code in.
    if hashlib.sha256(content).hexdigest() != checksum:
        raise StylelibError(
            f"A worker does not find the notebook's jobs in its cache folder, {cache.folder()}: set "
            "STYLELIB_CACHE to one shared folder for the notebook and all workers."
        )
    with _TURN, chdir(directory):
        function, jobs = pickle.loads(content)
        del content
        provenance.models.clear()
        return function(*jobs[position]), dict(provenance.models), provenance.hardware()


class Timing(NamedTuple):
    result: Any
    seconds: float
    gigabytes: float


def timed(step: Callable[[Any], Any], make: Callable[[int], Any], sizes: list[int]) -> list[Timing]:
    """Time `step(make(size))` for each size, in a new process and with nothing cached but downloads.

    The first size only warms the process up, and is not reported. Memory is the peak resident size of the
    process and its workers, libraries and input included.
    """
    functions = [wrap_non_picklable_objects(function, keep_wrapper=False) for function in (step, make)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_time_each, functions[0], functions[1], sizes).result()[1:]


def _time_each(step: Callable[[Any], Any], make: Callable[[int], Any], sizes: list[int]) -> list[Timing]:
    usual = cache.folder()
    timings = []
    for size in sizes:
        inputs = make(size)
        with tempfile.TemporaryDirectory(dir=usual, prefix=".timing-") as empty:
            for name in _DOWNLOADS:
                (usual / name).mkdir(exist_ok=True)
                Path(empty, name).symlink_to(usual / name)
            os.environ["STYLELIB_CACHE"] = empty
            with _memory() as samples:
                started = time.perf_counter()
                result = step(inputs)
                seconds = time.perf_counter() - started
        os.environ["STYLELIB_CACHE"] = str(usual)
        timings.append(Timing(result, seconds, max(samples) / 1e9))
        # A worker that this size started would give the next a head start.
        get_reusable_executor(reuse=True).shutdown()
    return timings


@contextmanager
def _memory() -> Iterator[list[int]]:
    """Yield a list that gains a sample of resident bytes twenty times a second."""
    process, samples, done = psutil.Process(), [0], threading.Event()

    def watch() -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(each.memory_info().rss for each in [process, *process.children()]))
            if done.wait(0.05):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
