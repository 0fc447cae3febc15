"""What made a result: the corpora and models that this process has loaded, its software and its hardware."""

import glob
import os
import platform
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stylelib import cache
from stylelib.files import ROOT, shortened

corpora: dict[str, str] = {}  # name: fingerprint
models: dict[str, str] = {}  # name: revision
workers: list[dict[str, Any]] = []  # Each kind of hardware on which a cluster did some of this run.

_LIBRARIES = """stylelib torch transformers sentence-transformers spacy nltk gensim numpy pandas scipy
    scikit-learn"""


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
    below = glob.glob("**", root_dir=root, recursive=True)  # noqa: PTH207 (Path's own follows no links)
    states = {file: Path(root, file).stat() for file in ["", *below] if Path(root, file).is_file()}
    if any(since < state.st_mtime <= time.time() for state in states.values()):
        return "changed"
    return cache.digest({file: [state.st_size, state.st_mtime_ns] for file, state in states.items()})


def libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES.split()}


def commit() -> str | None:
    """The checkout's commit, marked if anything but its results has been edited. None outside a checkout."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        return None
    commands = ("describe --always --abbrev=12", "status --porcelain --untracked-files=no -- :!data/results")
    name, edited = (
        subprocess.run(["git", *command.split()], cwd=ROOT, capture_output=True, text=True).stdout.strip()
        for command in commands
    )
    return name + "-dirty" * bool(edited) if name else None


def hardware() -> dict[str, Any]:
    import torch

    from stylelib.devices import device, precision

    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return {
        "processor": named[1] if named else platform.processor() or platform.machine(),
        "cores": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        "device": torch.cuda.get_device_name() if device().type == "cuda" else device().type,
        "precision": str(precision()).removeprefix("torch."),
    }


def recorded(value: Any) -> Any:
    """A parameter as JSON can hold it. A live schema or encoder leaves only its label."""
    if isinstance(value, Mapping):
        return {key: recorded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [recorded(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(recorded, value))
    if isinstance(value, str | int | float | None):
        return value
    if not callable(value) and not hasattr(value, "encode"):
        return str(value) if isinstance(value, os.PathLike) else getattr(value, "name", str(value))
    return getattr(value, "__name__", type(value).__name__)


def without_folders(value: Any) -> Any:
    """A recorded value in which each path of the user's machine is `shortened`."""
    if isinstance(value, dict):
        short: dict[Any, Any] = {}
        for place, (key, item) in enumerate(value.items(), 1):
            name = without_folders(key)  # Files in two folders may share a name.
            short[f"{name} ({place})" if name in short else name] = without_folders(item)
        return short
    if isinstance(value, list):
        return list(map(without_folders, value))
    return shortened(value) if isinstance(value, str) else value


def circumstances() -> dict[str, Any]:
    """The part of a record that the parameters do not give."""
    return {
        "corpora": without_folders(corpora),
        "models": without_folders(models),
        "libraries": libraries(),
        "commit": commit(),
        "hardware": hardware(),
        "workers": workers,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
