"""Authors' documents in the cache, read an author at a time, so that a corpus need not fit in memory.

A file has a line of JSON for each author and is named by its content. Its index says where each line starts.
"""

import hashlib
import json
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from shutil import copyfileobj
from typing import Any, Self, overload
from zipfile import BadZipFile

import numpy as np

from stylelib import cache
from stylelib.errors import StylelibError
from stylelib.files import atomic, writing


class StoredAuthors(Sequence[list[str]]):
    """A read-only sequence of authors, each a list of documents. It pickles as a path and its rows."""

    def __init__(self, path: Path, rows: np.ndarray | None = None) -> None:
        self._path, self._rows = path, rows

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(cache.folder() / "authors" / f"{name}.jsonl")

    @classmethod
    def write(cls, authors: Iterable[Sequence[str]]) -> Self:
        """Store `authors`, holding one at a time."""
        content, index = hashlib.sha256(), array("q")
        # The spool has no name on disk, so a killed run leaves no half of a corpus behind.
        with writing(cache.folder()), tempfile.TemporaryFile(dir=cache.folder()) as spool:
            for author in authors:
                line = json.dumps(list(author), ensure_ascii=False).encode() + b"\n"
                index.extend((spool.tell(), len(author)))
                content.update(line)
                spool.write(line)
            stored = cls.named(content.hexdigest()[:24])
            if not stored.exists():
                spool.seek(0)
                with atomic(stored._path) as scratch, scratch.open("wb") as file:
                    copyfileobj(spool, file)
                with atomic(stored._path.with_suffix(".npz")) as scratch, scratch.open("wb") as file:
                    np.savez(file, index=np.array(index, np.int64).reshape(-1, 2))
        return stored

    @property
    def name(self) -> str:
        """What `named` finds the whole file by."""
        return self._path.stem

    @property
    def counts(self) -> np.ndarray:
        """How many documents each author has."""
        return self._index[:, 1]

    def exists(self) -> bool:
        """Whether both files are there and whole."""
        index = self._path.with_suffix(".npz")
        return bool(cache.intact(self._path, _named_by_content) and cache.intact(index, cache.read_arrays))

    def key(self) -> str:
        """Stands for the content in a cache key."""
        return cache.digest(self.name, self._index)

    def take(self, positions: Sequence[int] | np.ndarray) -> Self:
        """The authors at `positions`, with no text read or copied."""
        chosen = np.asarray(positions, np.int64)
        taken = type(self)(self._path, chosen if self._rows is None else self._rows[chosen])
        taken._index = self._index[chosen]
        return taken

    def blocks(self, documents: int) -> Iterator[list[list[str]]]:
        """Whole authors in order, about `documents` documents at a time."""
        numbers = (np.cumsum(self.counts) - self.counts) // documents
        for positions in np.split(np.arange(len(self)), np.flatnonzero(np.diff(numbers)) + 1):
            yield list(self.take(positions))

    @overload
    def __getitem__(self, position: int) -> list[str]: ...
    @overload
    def __getitem__(self, position: slice) -> Self: ...
    def __getitem__(self, position: int | slice) -> list[str] | Self:
        if isinstance(position, slice):
            return self.take(np.arange(*position.indices(len(self))))
        return next(iter(self.take([position])))

    def __iter__(self) -> Iterator[list[str]]:
        with self._reading(), self._path.open("rb") as file:
            for start in self._index[:, 0]:
                file.seek(start)
                yield json.loads(file.readline())

    def __len__(self) -> int:
        return len(self._index)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Sequence)
            and len(self) == len(other)
            and all(ours == theirs for ours, theirs in zip(self, other, strict=True))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._path, self._rows)

    def __repr__(self) -> str:
        return f"<{len(self):,} authors with {self.counts.sum():,} documents, on disk>"

    @cached_property
    def _index(self) -> np.ndarray:
        with self._reading():
            index = cache.read_arrays(self._path.with_suffix(".npz"))["index"]
        return index if self._rows is None else index[self._rows]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, ValueError, EOFError, BadZipFile):
            raise StylelibError(
                f"The cache has no whole {self._path}: load the domains again if it was emptied or damaged, "
                "and on a cluster give every worker the same STYLELIB_CACHE."
            ) from None


def _named_by_content(path: Path) -> bool:
    with path.open("rb") as file:
        if not hashlib.file_digest(file, "sha256").hexdigest().startswith(path.stem):
            raise ValueError("The content has changed")
    return True


class StoredTexts(Sequence[str]):
    """The documents of stored authors, one after another."""

    def __init__(self, authors: StoredAuthors) -> None:
        self._authors = authors

    def sample(self, size: int, seed: int) -> "StoredTexts":
        """`size` of the documents at random and in their order, or all if there are no more."""
        if len(self) <= size:
            return self
        chosen = np.sort(np.random.default_rng(seed).choice(len(self), size, replace=False))
        return StoredTexts(StoredAuthors.write([text] for text in self._at(chosen)))

    @overload
    def __getitem__(self, position: int) -> str: ...
    @overload
    def __getitem__(self, position: slice) -> list[str]: ...
    def __getitem__(self, position: int | slice) -> str | list[str]:
        chosen = range(len(self))[position]
        return list(self._at(chosen)) if isinstance(chosen, range) else next(self._at([chosen]))

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._authors)

    def __len__(self) -> int:
        return int(self._authors.counts.sum())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def _at(self, positions: Sequence[int] | np.ndarray) -> Iterator[str]:
        ends = np.cumsum(self._authors.counts)
        owners = np.searchsorted(ends, positions, side="right")
        for position, end, author in zip(positions, ends[owners], self._authors.take(owners), strict=True):
            yield author[position - end]
