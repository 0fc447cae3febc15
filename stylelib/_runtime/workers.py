"""Sharing work that holds Python's lock between this process and others."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

Map = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]


@contextmanager
def shared(processes: int) -> Iterator[Map]:
    """Yield a `map` over so many processes. This one is among them, and works while the others start."""
    if processes == 1:
        yield lambda function, tasks: list(map(function, tasks))
        return

    def share(function: Callable[[Any], Any], tasks: Iterable[Any]) -> list[Any]:
        pending, results = deque(enumerate(tasks)), {}

        def drain(run: Callable[[Any], Any]) -> None:
            try:
                while True:
                    try:
                        place, task = pending.popleft()
                    except IndexError:
                        return
                    results[place] = run(task)
            finally:
                pending.clear()  # One's failure stops all.

        with ThreadPoolExecutor(processes - 1) as threads:
            feeders = [
                threads.submit(drain, lambda task: others.submit(function, task).result())
                for _ in range(processes - 1)
            ]
            drain(function)
            for feeder in feeders:
                feeder.result()
        return [results[place] for place in sorted(results)]

    # loky starts fresh interpreters: it neither forks torch's threads nor reruns the caller's script.
    others = ProcessPoolExecutor(processes - 1)
    try:
        yield share
    finally:
        others.shutdown(kill_workers=True)
