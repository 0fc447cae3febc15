"""Keeping every core busy with batches too small to share."""

import ctypes
import platform
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from stylelib._runtime.transformers import device

Batch = TypeVar("Batch")
Result = TypeVar("Result")

# Beyond this, threads mostly wait for Python's lock.
_MOST_THREADS = 4


def map_batches(function: Callable[[Batch], Result], batches: Sequence[Batch]) -> list[Result]:
    """`function` of each batch. On a processor several run at once, each on its own share of the cores."""
    cores = torch.get_num_threads()
    if device().type != "cpu" or cores == 1 or len(batches) < 2:
        return [function(batch) for batch in batches]
    # The first runs alone: a tokenizer stores its settings on first use, which is not safe in threads.
    results = [function(batch) for batch in batches[:1]]
    threads = min(cores, _MOST_THREADS)
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,))
    try:
        return results + list(pool.map(function, batches[1:]))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
        # glibc keeps what the threads freed, which would add up to gigabytes over a corpus.
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
