"""Timing a step, and watching its memory, for the benchmarks chapter."""

import multiprocessing
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from joblib import wrap_non_picklable_objects
from joblib.externals.loky import get_reusable_executor

from stylelib import cache

# The distilled paraphraser counts as one: no step that uses it should be timed with its training.
_DOWNLOADS = ("models", "nltk_data", "spacy", "corpora", "distilling")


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
