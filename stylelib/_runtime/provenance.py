"""What this process has loaded, so that a run's record stays true when a reader edits the notebook."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stylelib import cache

corpora: dict[str, str] = {}  # name: fingerprint
models: dict[str, str] = {}  # name: revision


@contextmanager
def apart() -> Iterator[None]:
    """Inside this block those hold only what it loads. Afterwards they hold the earlier entries too."""
    before = [(loaded, dict(loaded)) for loaded in (corpora, models)]
    corpora.clear()
    models.clear()
    try:
        yield
    finally:
        for loaded, earlier in before:
            loaded.update(earlier | loaded)


def files(since: float) -> dict[str, str]:
    """A `stamp` for each of those that is a file or folder. An encoder may be `file.py:function`."""
    names = {*corpora, *models, *(name.rpartition(":")[0] for name in models)} - {""}
    return {name: found for name in sorted(names) if (found := stamp(name, since))}


def stamp(name: str, since: float = float("inf")) -> str | None:
    """It changes with any file at the path `name`, or is None if nothing is there. No file is read.

    One that has changed `since` it was read gives a stamp that matches no later one.
    """
    if not os.path.exists(root := os.path.expanduser(name)):  # noqa: PTH110, PTH111 (Path's own can raise)
        return None
    states = {str(path.relative_to(root)): path.stat() for path in _below(Path(root), set())}
    if any(since < state.st_mtime <= time.time() for state in states.values()):
        return "changed"
    return cache.digest({file: [state.st_size, state.st_mtime_ns] for file, state in states.items()})


def _below(path: Path, seen: set[Path]) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and path.resolve() not in seen:  # Links may form a loop.
        seen.add(path.resolve())
        for child in sorted(path.glob("[!.]*")):
            yield from _below(child, seen)
