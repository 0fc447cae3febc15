"""Running a training here or in several processes, with its checkpoints in the cache.

The processes are fresh interpreters. Accelerate's `notebook_launcher` forks, which fails once a GPU has been
used, and `multiprocessing` refuses to start from a Dask worker.
"""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stylelib import cache
from stylelib.devices import device
from stylelib.encoders._training.compact_training import CompactTraining
from stylelib.encoders._training.fine_tuning import Job, Training
from stylelib.encoders._training.head import Head
from stylelib.errors import RunFailed, StylelibError
from stylelib.files import atomic

_CHECKPOINT_SECONDS = 300.0


def run(job: Job, key: Any, start: Callable[[], Head], processes: int) -> dict[str, np.ndarray]:
    """The result of `job`, trained once for each `key`."""
    key = cache.digest(key, [part.key() for part in job.validation or ()], Training.mixed_precision())
    folder = cache.folder() / "UAR checkpoints" / key

    def train() -> dict[str, np.ndarray]:
        _check_devices(processes)
        arguments = job, start(), folder / "checkpoint.safetensors", _CHECKPOINT_SECONDS
        return _fine_tune(*arguments) if processes == 1 else _launch(arguments, processes)

    result = cache.arrays("UAR training", key, train)
    shutil.rmtree(folder, ignore_errors=True)
    return result


def _fine_tune(job: Job, *rest: Any) -> dict[str, np.ndarray]:
    return (CompactTraining if job.settings.recipe == "compact" else Training).fine_tune(job, *rest)


def _check_devices(processes: int) -> None:
    available = {"cuda": torch.cuda.device_count(), "mps": 1}.get(device().type, processes)
    if processes > available:
        raise StylelibError(
            f"Each of {processes} processes needs a GPU, and {available} can be seen: lower `processes`."
        )


def _launch(arguments: tuple[Any, ...], processes: int) -> dict[str, np.ndarray]:
    children: list[Any] = []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        try:
            for rank in range(processes):
                command = [sys.executable, "-P", "-m", __name__, name]
                environment = _environment(rank, processes)
                children.append(subprocess.Popen(command, stdin=subprocess.PIPE, env=environment))
            for child in children:
                with suppress(BrokenPipeError):  # It has died, which its status will tell.
                    pickle.dump(arguments, child.stdin)
                    child.stdin.flush()
            while None in (codes := [child.poll() for child in children]) and not any(codes):
                time.sleep(0.1)
        finally:
            for child in children:
                child.kill()
                child.communicate()
        for error in scratch.glob("*.error"):
            raise StylelibError(error.read_text())
        if any(codes):
            raise RunFailed(
                f"A training process ended with status {next(filter(None, codes))}. Run again to resume."
            )
        with np.load(scratch / "result.npz", allow_pickle=False) as result:
            return dict(result)


def _environment(rank: int, processes: int) -> dict[str, str]:
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    settings = {
        "RANK": rank,
        "LOCAL_RANK": rank,
        "WORLD_SIZE": processes,
        "LOCAL_WORLD_SIZE": processes,
        "OMP_NUM_THREADS": max(1, torch.get_num_threads() // processes),
        # The processes share a machine, so nothing need listen to the network.
        "GLOO_SOCKET_IFNAME": loopback,
        "NCCL_SOCKET_IFNAME": loopback,
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    return os.environ | {name: str(value) for name, value in settings.items()}


def _follow_parent() -> None:
    # The pipe closes when the parent dies, however it dies. An orphan would hold its GPU for days.
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _child(scratch: Path) -> None:
    arguments = pickle.load(sys.stdin.buffer)  # Only the parent can write to this pipe.
    threading.Thread(target=_follow_parent, daemon=True).start()
    rank = int(os.environ["RANK"])
    torch.distributed.init_process_group(
        "nccl" if device().type == "cuda" else "gloo",
        store=torch.distributed.FileStore(str(scratch / "meeting"), int(os.environ["WORLD_SIZE"])),
        rank=rank,
        world_size=int(os.environ["WORLD_SIZE"]),
    )
    try:
        result: dict[str, Any] = _fine_tune(*arguments)
    except StylelibError as error:
        with atomic(scratch / f"{rank}.error") as file:
            file.write_text(str(error))
        os._exit(2)  # An orderly exit could wait for the others, who are waiting for this one.
    torch.distributed.destroy_process_group()
    if rank == 0:
        np.savez(scratch / "result.npz", **result)


if __name__ == "__main__":
    _child(Path(sys.argv[1]))
