"""A map over a notebook's grid: here by default, or on the workers of a Dask scheduler."""

import hashlib
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import chdir
from pathlib import Path
from typing import Any, TypeVar

from stylelib import cache, provenance
from stylelib.cache import progress
from stylelib.errors import StylelibError

T = TypeVar("T")

# torch's random numbers and the working directory belong to the process, so a worker's threads take turns.
_TURN = threading.Lock()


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
        with path.open("wb") as file:
            cloudpickle.dump((function, jobs), file)
        with path.open("rb") as file:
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
        raise StylelibError(
            "The parameter `scheduler` needs Dask: run `pip install -e '.[cluster]'` in stylelib's folder, "
            "or leave the parameter empty to train here."
        ) from None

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
        for future in progress(as_completed(futures, loop=client.loop), "Cluster", total=len(futures)):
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
        raise StylelibError(
            f"The scheduler at {scheduler!r} went away or cancelled the jobs: start it, and run again to "
            "resume."
        ) from None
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
    with _TURN, chdir(directory):
        function, jobs = _read(cache.folder() / name, checksum)
        provenance.models.clear()
        return function(*jobs[position]), dict(provenance.models).hardware()


def _read(path: Path, checksum: str) -> Any:
    content = path.read_bytes() if path.exists() else b""
    # The checksum came from the notebook, so whoever else can write to the folder cannot slip code in.
    if hashlib.sha256(content).hexdigest() != checksum:
        raise StylelibError(
            f"A worker does not find the notebook's jobs in its cache folder, {cache.folder()}: set "
            "STYLELIB_CACHE to one shared folder for the notebook and all workers."
        )
    return pickle.loads(content)
