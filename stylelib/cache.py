"""The cache of slow steps. It is safe to delete, and `STYLELIB_CACHE` moves it.

A key covers a step's input, model, settings and code. Files appear whole or not at all, so a killed run
resumes and several runs can share the folder. No stored result is a pickle.
"""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock
from platformdirs import user_cache_path

from stylelib._runtime.errors import StylelibError
from stylelib._runtime.paths import INSTALLED, ROOT
from stylelib._runtime.progress import progress

__all__ = ["folder"]

T = TypeVar("T")


def folder() -> Path:
    """The cache folder, made if need be."""
    usual = user_cache_path("stylelib") if INSTALLED else ROOT / ".cache"
    path = Path(os.environ.get("STYLELIB_CACHE") or usual).expanduser().resolve()
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StylelibError(
            f"Cannot make the cache folder {path} ({error.strerror}): set STYLELIB_CACHE to a folder you "
            "can write."
        ) from None
    return path


def digest(*parts: Any) -> str:
    """A stable hash of JSON-like values and arrays. A `Path` stands for the content of its file."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:24]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype != object:
        return [str(value.dtype), value.shape, hashlib.sha256(np.ascontiguousarray(value)).hexdigest()]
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
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write a file or folder to. It replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    previous = scratch.with_suffix(".previous")
    try:
        yield scratch
        # A folder cannot replace a full one, and another writer may put one back once this is moved aside.
        while not _replaced(path, scratch):
            shutil.rmtree(previous, ignore_errors=True)
            with suppress(FileNotFoundError):
                path.rename(previous)
    except BaseException:
        # The old folder goes back, unless another writer's has taken its place.
        if previous.exists():
            _replaced(path, previous)
        raise
    finally:
        for leftover in (scratch, previous):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink(missing_ok=True)


def _replaced(path: Path, scratch: Path) -> bool:
    try:
        scratch.replace(path)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
        return False
    return True


def arrays(step: str, key: Any, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The named arrays that `compute` returns, computed once for each `key`."""
    path = folder() / step / f"{digest(key)}.npz"
    if not path.exists():
        # A second process waits for the first's result: training is slow, and on a GPU not repeatable.
        (locks := folder() / ".locks").mkdir(exist_ok=True)
        with FileLock(locks / digest(step, path.name)):
            if not path.exists():
                result: dict[str, Any] = compute()
                with atomic(path) as scratch, scratch.open("wb") as file:
                    np.savez(file, **result)
    with np.load(path, allow_pickle=False) as stored:
        return dict(stored)


def _prefixes(ids: list[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(id_[:8] for id_ in ids), np.uint64)


@cache
def _stored_prefixes(shard: Path) -> np.ndarray:
    """Half of each id in a shard, which never changes. A large corpus asks piece by piece, shard by shard."""
    with pq.ParquetFile(shard) as file:
        return np.sort(_prefixes(file.read(["id"])["id"].to_pylist()))


def _may_hold(shard: Path, asked: np.ndarray) -> bool:
    few, many = sorted((_stored_prefixes(shard), asked), key=len)
    return bool((many.take(many.searchsorted(few), mode="clip") == few).any())


def per_text(
    step: str, key: Any, texts: Sequence[str], compute: Callable[[list[str]], Sequence[T]], *, chunk: int
) -> list[T]:
    """One value for each text, computing only texts not yet seen under `key`, and each of those once.

    Values are whatever Arrow stores: strings, bytes, numbers, and lists of them. `compute` gets `chunk`
    texts at a time, shortest first so that they batch well, and each chunk is stored as it finishes.
    """
    shards = folder() / step / digest(key)
    ids = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    wanted = set(ids.values())
    asked = np.sort(_prefixes(list(wanted)))
    found: dict[bytes, T] = {}
    for shard in sorted(shards.glob("*.parquet")):
        if not wanted:
            break
        if not _may_hold(shard, asked):
            continue
        with pq.ParquetFile(shard) as file:
            stored = file.read(["id"])["id"].to_pylist()
            if rows := [row for row, id_ in enumerate(stored) if id_ in wanted]:
                values = file.read(["value"])["value"].take(rows).to_pylist()
                found.update(zip((stored[row] for row in rows), values, strict=True))
                wanted.difference_update(stored)

    missing = sorted((text for text, id_ in ids.items() if id_ in wanted), key=len)
    with progress(None, step, total=len(missing), unit=" texts") as bar:
        for start in range(0, len(missing), chunk):
            batch = missing[start : start + chunk]
            table = pa.table({"id": [ids[text] for text in batch], "value": list(compute(batch))})
            with atomic(shards / f"{uuid.uuid4().hex}.parquet") as scratch:
                pq.write_table(
                    table, scratch, compression="none", use_dictionary=False, write_statistics=False
                )
            # Read back from the table, so that a fresh value and a stored one have the same type.
            found.update(zip(table["id"].to_pylist(), table["value"].to_pylist(), strict=True))
            bar.update(len(batch))
    return [found[ids[text]] for text in texts]
