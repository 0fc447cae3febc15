"""The cache of slow steps. It is safe to delete, and `STYLELIB_CACHE` moves it.

A key covers a step's input, model, settings and code. Files appear whole or not at all, so a killed run
resumes and several runs can share the folder. A damaged file is made again. No stored result is a pickle.
"""

import errno
import hashlib
import json
import os
import sys
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout
from tqdm import tqdm

from stylelib.files import atomic, cache_place, writing

# The hub's client would rather draw widgets in a notebook. Text bars also reach papermill's terminal.
warnings.filterwarnings("ignore", "IProgress not found")

T = TypeVar("T")

_PATIENCE = 1.0  # Seconds of waiting for a lock before saying so.
_PLAIN = {"compression": "none", "use_dictionary": False, "write_statistics": False}


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar on stderr that appears only if the work takes a noticeable time."""
    seconds = float(os.environ.get("TQDM_MININTERVAL", 1))
    return tqdm(items, label, delay=1.5, mininterval=seconds, maxinterval=60, leave=False, **options)


def folder() -> Path:
    """The cache folder, made if need be."""
    with writing(path := cache_place()):
        path.mkdir(parents=True, exist_ok=True)
    return path


def digest(*parts: Any) -> str:
    """A stable hash of JSON-like values and arrays. A `Path` stands for the content of its file."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:24]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype != object:
        return [str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        status = value.stat()
        return _file_hash(value, status.st_mtime_ns, status.st_size)
    raise TypeError(f"A {type(value).__name__} cannot be part of a cache key")


@cache
def _file_hash(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def lock(key: Any, work: str) -> Iterator[None]:
    """A block that writes in the cache, and that one process at a time enters for each `key`."""
    with writing(folder()):
        file = FileLock(folder() / ".locks" / digest(key))
        try:
            held = file.acquire(timeout=_PATIENCE)
        except Timeout:
            print(f"Waiting for another process to finish {work}.", file=sys.stderr, flush=True)
            held = file.acquire()
        with held:
            yield


def intact(path: Path, read: Callable[[Path], T]) -> T | None:
    """What `read` makes of a file in the cache. None if it is absent, or damaged and so removed."""
    try:
        return read(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except Exception as error:  # Damage can make a reader raise nearly anything.
        # A want of memory, handles or permission says nothing about a file that may have taken hours.
        code = getattr(error, "errno", None)
        if isinstance(error, MemoryError) or code not in (None, errno.EINVAL, errno.EIO):
            raise
        print(f"{path} is damaged, so it will be made again.", file=sys.stderr)
        with writing(path.parent):
            path.unlink(missing_ok=True)
        return None


def entry(path: Path, write: Callable[[Path], object], read: Callable[[Path], T]) -> T:
    """What `read` makes of a file in the cache, which `write` first makes unless it is there and whole."""
    if (found := intact(path, read)) is not None:
        return found
    # A second process waits for the first's result: training is slow, and on a GPU not repeatable.
    with lock([path.parent.name, path.name], f"the step “{path.parent.name}”"):
        if (found := intact(path, read)) is not None:
            return found
        with atomic(path) as scratch:
            write(scratch)
        return read(path)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
        return dict(stored)


def arrays(step: str, key: Any, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The named arrays that `compute` returns, computed once for each `key`."""

    def write(scratch: Path) -> None:
        result: dict[str, Any] = compute()
        with scratch.open("wb") as file:
            np.savez(file, **result)

    return entry(folder() / step / f"{digest(key)}.npz", write, read_arrays)


def _prefixes(ids: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(id_[:8] for id_ in ids), np.uint64)


@cache
def _stored_prefixes(shard: Path) -> np.ndarray:
    """Half of each id in a shard, which never changes. A large corpus asks piece by piece, shard by shard."""
    with pq.ParquetFile(shard, page_checksum_verification=True) as file:
        return _prefixes(file.read(["id"])["id"].to_pylist())


def _held(asked: np.ndarray, shard: Path) -> list[tuple[bytes, Any]]:
    """Each id and value in the shard whose prefix is among the sorted ones `asked` for."""
    stored = _stored_prefixes(shard)
    if not (rows := asked.take(asked.searchsorted(stored), mode="clip") == stored).any():
        return []
    with pq.ParquetFile(shard, page_checksum_verification=True) as file:
        return _pairs(file.read().filter(rows))


def _pairs(table: pa.Table) -> list[tuple[bytes, Any]]:
    return list(zip(table["id"].to_pylist(), table["value"].to_pylist(), strict=True))


def per_text(
    step: str, key: Any, texts: Sequence[str], compute: Callable[[list[str]], Sequence[T]], *, chunk: int
) -> list[T]:
    """One value for each text, computing only texts not yet seen under `key`, and each of those once.

    Values are whatever Arrow stores: strings, bytes, numbers, and lists of them. `compute` gets `chunk`
    texts at a time, shortest first so that they batch well, and each chunk is stored as it finishes.
    """
    shards = folder() / step / digest(key)
    ids = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    asked = np.sort(_prefixes(ids.values()))
    found: dict[bytes, T] = {}
    for shard in sorted(shards.glob("*.parquet")):
        if len(found) == len(ids):
            break
        found.update(intact(shard, partial(_held, asked)) or [])

    missing = sorted((text for text, id_ in ids.items() if id_ not in found), key=len)
    with progress(None, step, total=len(missing), unit=" texts") as bar:
        for start in range(0, len(missing), chunk):
            batch = missing[start : start + chunk]
            table = pa.table({"id": [ids[text] for text in batch], "value": list(compute(batch))})
            with atomic(shards / f"{uuid.uuid4().hex}.parquet") as scratch:
                pq.write_table(table, scratch, write_page_checksum=True, **_PLAIN)
            # Read back from the table, so that a fresh value and a stored one have the same type.
            found.update(_pairs(table))
            bar.update(len(batch))
    return [found[ids[text]] for text in texts]
