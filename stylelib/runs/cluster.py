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
from functools import partial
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


def _labelled(axis: Iterable[Any]) -> Iterable[tuple[Any, Any]]:
    return axis.items() if isinstance(axis, Mapping) else [(getattr(one, "name", one), one) for one in axis]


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
        (path := Path(folder, "jobs")).write_bytes(cloudpickle.dumps((function, jobs)))
        checksum = hashlib.sha256(path.read_bytes()).digest()
        if not client.nthreads():
            print(f"Waiting for a worker to join the scheduler at {scheduler}", file=sys.stderr)
        work = partial(_work, path.relative_to(cache.folder()), checksum, provenance.libraries(), Path.cwd())
        return _gather(client, client.map(work, range(len(jobs)), pure=False))


def connect(scheduler: str) -> Any:
    """A Dask client, for a `with` block."""
    try:
        from distributed import Client, comm

        comm.get_address_host_port(scheduler)  # A client with a malformed address stays open, and can hang.
        return Client(scheduler, set_as_default=False)
    except ImportError:
        raise StylelibError("`scheduler` needs Dask: run `pip install -e '.[cluster]'`.") from None
    except (OSError, ValueError):
        raise StylelibError(
            f"No Dask scheduler answers at {scheduler!r}: give the address that `dask scheduler` prints, as "
            "tcp://HOST:PORT, or leave `scheduler` empty to train here."
        ) from None


def _gather(client: Any, futures: list[Any]) -> list[Any]:
    from distributed import KilledWorker, as_completed

    results = {}
    try:
        # In order of finishing, so that a failure does not wait for the hours of the jobs before it.
        for future in cache.progress(as_completed(futures, loop=client.loop), "Cluster", total=len(futures)):
            results[future.key], models, hardware = future.result()
            provenance.models.update(models)
            if hardware not in provenance.workers:
                provenance.workers.append(hardware)
    except (KilledWorker, CancelledError):
        raise StylelibError(
            "The scheduler died, or every worker that took one job, perhaps for lack of memory: start them "
            "with more, or set a lower `chunk_documents`, and run again to resume."
        ) from None
    return [results[future.key] for future in futures]


def _work(name: Path, checksum: bytes, libraries: dict[str, str], directory: Path, position: int) -> Any:
    """One job on a worker: its result, and the models and hardware that the run's record must name."""
    if other := libraries.items() - provenance.libraries().items():
        raise StylelibError(
            f"A worker lacks {' '.join(min(other))}: start it from the notebook's environment."
        )
    content = path.read_bytes() if (path := cache.folder() / name).exists() else b""
    # The checksum came from the notebook, so whoever else can write to the folder cannot slip code in.
    if hashlib.sha256(content).digest() != checksum:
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
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(each.memory_info().rss for each in [process, *process.children()]))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
