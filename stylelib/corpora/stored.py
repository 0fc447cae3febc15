"""Corpora that need not fit in memory: authors' documents in the cache, and LUAR's data sets read into it.

A file has a line of JSON for each author and is named by its content. Its index says where each line starts.
"""

import hashlib
import json
import sys
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from operator import eq
from pathlib import Path
from shutil import copyfileobj
from typing import Any, Self, overload
from zipfile import BadZipFile

import numpy as np

from stylelib import cache
from stylelib.corpora import formats
from stylelib.corpora.corpus import EPISODE_LENGTH, both_ends
from stylelib.corpora.files import Reading, check_hints, loose_file, printable, shown
from stylelib.errors import StylelibError
from stylelib.files import atomic, writing

# The names, without `.jsonl`, that LUAR's data sets give each part. The first that a folder has is taken.
_AMAZON = ("validation_queries", "validation_targets")
_PARTS: dict[str, list[tuple[str, ...]]] = {
    "test": [("test_queries", "test_targets"), _AMAZON, ("queries_raw", "targets_raw")],
    "training": [("data",), ("train",), ("train_raw",)],
    "validation": [_AMAZON, ("train", "validation")],
}
_HINTS = ("encoding", "skip_malformed", "min_documents", "max_documents")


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
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))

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

    def _at(self, positions: Sequence[int] | np.ndarray) -> Iterator[str]:
        ends = np.cumsum(self._authors.counts)
        owners = np.searchsorted(ends, positions, side="right")
        for position, end, author in zip(positions, ends[owners], self._authors.take(owners), strict=True):
            yield author[position - end]


class LuarFolder:
    """A folder of LUAR's JSON Lines, in its own split. Each file is read once, into the cache.

    `parts` has the files of each part that the domain's `spec` asks for. Finding them reads no file.
    """

    def __init__(self, spec: Mapping[str, Any], random_state: int = 0) -> None:
        folder, self._label = Path(spec["corpus"]).expanduser(), printable(spec["corpus"])
        self._hints, self._random_state = dict(spec.get("hints", {})), random_state
        self._checked = check_hints(self._hints)
        if not folder.is_dir():
            raise StylelibError(f"{self._label} is no folder, which `split: files` needs: check the path.")
        if others := sorted(self._hints.keys() - _HINTS):
            raise StylelibError(f"The hint {others[0]} does not apply to `split: files`: leave it out.")
        places = {path: loose_file(path, path.name).place for path in sorted(folder.iterdir(), reverse=True)}
        self._paths = {place.stem: path for path, place in places.items() if place.suffix == ".jsonl"}
        self.parts: dict[str, tuple[str, ...]] = {}
        self._find("test", "give the folder that holds one data set's files")
        if spec.get("train") != 0:
            self._find("training", "add the training file, or set `train: 0`")
        if spec.get("train") != 0 and spec.get("validation") != 0:
            self._find("validation", "add them, or leave `validation` out" if "validation" in spec else "")

    def training(self, limit: int) -> tuple[StoredAuthors, StoredAuthors]:
        """The training authors with at most `limit` documents each, and their names."""
        if "training" not in self.parts:
            return StoredAuthors.write([]), StoredAuthors.write([])
        least, most = self._checked.min_documents or 1, self._checked.max_documents or np.inf

        def keep(texts: list[str]) -> list[str]:
            return both_ends(texts, limit) if least <= len(texts) <= most else []

        return self._read(self.parts["training"][0], keep, ["training", limit])

    def paired(self, part: str, size: int | None) -> tuple[StoredAuthors, StoredAuthors]:
        """A part's queries, and targets in their order. Other targets follow, unless there is a `size`."""
        stems = self.parts[part]
        (queries, asked), (targets, offered) = (self._episodes(stem) for stem in stems)
        rows: dict[str, int] = {}
        for row, author in enumerate(offered):
            if rows.setdefault(author, row) != row:
                raise StylelibError(
                    f"{self._label} has the author {shown(author)} twice in {stems[1]}.jsonl: keep one."
                )
        if len(queries) < max(2, size or 0) or size == 1:
            raise StylelibError(
                f"{self._label} has {len(queries)} queries in {stems[0]}.jsonl: ask for at least 2 and no "
                "more than it has."
            )
        own = []
        for author in asked[:size]:
            if author not in rows:
                raise StylelibError(
                    f"{self._label} has a query by {shown(author)} in {stems[0]}.jsonl with no target of its "
                    f"own in {stems[1]}.jsonl: add one, or drop the query."
                )
            own.append(rows.pop(author))
        return queries[:size], targets.take(own if size else own + list(rows.values()))

    def fingerprint(self) -> str:
        """A hash of the files that are read."""
        return cache.digest(sorted({self._paths[stem] for stem in chain(*self.parts.values())}))[:16]

    def _find(self, part: str, remedy: str) -> None:
        """Note a part's files. Without a `remedy`, it may be absent."""
        # LUAR validates on Amazon's test files, which would choose the weights by the test authors.
        choices = [stems for stems in _PARTS[part] if stems != self.parts.get("test")]
        for stems in choices:
            if not (lacking := [stem for stem in stems if stem not in self._paths]):
                self.parts[part] = stems
                return
            # Half of a pair would otherwise pass the test over for the validation files, unnoticed.
            if len(lacking) < len(stems) and stems[0] != "train":
                raise StylelibError(f"{self._label} has half of a pair of files: add {lacking[0]}.jsonl.")
        if remedy:
            files = ", or ".join(" and ".join(f"{stem}.jsonl" for stem in stems) for stems in choices)
            raise StylelibError(f"{self._label} lacks LUAR's {part} data ({files}): {remedy}.")

    def _episodes(self, stem: str) -> tuple[StoredAuthors, list[str]]:
        # LUAR takes a record's first documents, except in Amazon's layout, where it takes a random run.
        at_random = self.parts["test"] == _AMAZON
        rng = np.random.default_rng([self._random_state, *stem.encode()])

        def keep(texts: list[str]) -> list[str]:
            start = rng.integers(max(0, len(texts) - EPISODE_LENGTH) + 1) if at_random else 0
            return texts[start : start + EPISODE_LENGTH]

        episodes, names = self._read(stem, keep, ["episodes", at_random and [stem, self._random_state]])
        return episodes, list(StoredTexts(names))

    def _read(
        self, stem: str, keep: Callable[[list[str]], list[str]], key: list[Any]
    ) -> tuple[StoredAuthors, StoredAuthors]:
        """What `keep` leaves of each author in a file, and the names of those of whom it leaves anything."""
        path = self._paths[stem]
        modules = ("stored", "corpus", "formats", "documents", "tables", "files")
        code = [Path(__file__).with_name(f"{module}.py") for module in modules]
        # Its lines name the stored authors and their stored names. The reading's warnings follow.
        receipt = cache.folder() / "authors" / f"{cache.digest(path, key, self._hints, code)}.txt"
        lines = (cache.intact(receipt, Path.read_text) or "").splitlines()
        if len(lines) < 2 or not all(StoredAuthors.named(name).exists() for name in lines[:2]):
            lines = self._store(path, keep)
            with atomic(receipt) as scratch:
                scratch.write_text("\n".join(lines))
        authors, names, *warnings = lines
        for warning in warnings:
            print(warning, file=sys.stderr)
        return StoredAuthors.named(authors), StoredAuthors.named(names)

    def _store(self, path: Path, keep: Callable[[list[str]], list[str]]) -> list[str]:
        reading = Reading(self._checked)
        file = loose_file(path, path.name)
        names: list[str] = []

        def authors() -> Iterator[list[str]]:
            records = formats.luar_authors(file, reading)
            for index, name, texts, _ in cache.progress(records, f"Reading {path.name}", unit=" authors"):
                if not texts:
                    reading.malformed(f"{file.label}, author {shown(name or index)}", "`syms` is empty")
                elif kept := keep([text or "" for text in texts]):
                    names.append(name or str(index))
                    yield kept

        stored = StoredAuthors.write(authors())
        return [stored.name, StoredAuthors.write([name] for name in names).name, *reading.warnings()]
