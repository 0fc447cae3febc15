"""A folder of LUAR's JSON Lines, kept in its own split and never held in memory."""

import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache
from stylelib.cache import progress
from stylelib.corpora._reading import luar
from stylelib.corpora._reading.corpus import warnings_of
from stylelib.corpora._reading.files import loose_file
from stylelib.corpora._reading.hints import check_hints
from stylelib.corpora._reading.reading import Reading, printable, shown
from stylelib.corpora._reading.times import Calendar
from stylelib.corpora._sizes import EPISODE_LENGTH, both_ends
from stylelib.corpora._stored import StoredAuthors, StoredTexts
from stylelib.errors import StylelibError
from stylelib.files import atomic

# File names without `.jsonl`. The first entry that the folder has is taken.
_TRAINING = [("data",), ("train",), ("train_raw",)]
_AMAZON = ("validation_queries", "validation_targets")
_FANFIC = ("queries_raw", "targets_raw")
_VALIDATION = [_AMAZON, ("train", "validation")]
_TEST = [("test_queries", "test_targets"), _AMAZON, _FANFIC]
_HINTS = ("encoding", "skip_malformed", "min_documents", "max_documents")

# From an author's documents to those that are kept. None of them drops the author.
Keep = Callable[[list[str]], list[str]]


class LuarFolder:
    """The parts of one data set. Each file is read once, into the cache."""

    def __init__(self, corpus: str, hints: Mapping[str, Any], random_state: int) -> None:
        folder = Path(corpus).expanduser()
        self._label, self._hints, self._random_state = printable(corpus), dict(hints), random_state
        self._checked = check_hints(hints)
        if not folder.is_dir():
            raise StylelibError(
                f"`split: files` reads a folder of LUAR's JSON Lines, and {self._label} is no folder: check "
                "the path."
            )
        if others := sorted(hints.keys() - _HINTS):
            raise StylelibError(f"The hint {others[0]} does not apply to `split: files`: leave it out.")
        places = (
            (loose_file(path, path.name).place, path) for path in sorted(folder.iterdir(), reverse=True)
        )
        self._paths = {place.stem: path for place, path in places if place.suffix == ".jsonl"}
        self._used: set[Path] = set()

    def training(self, limit: int) -> tuple[StoredAuthors, StoredAuthors]:
        """The training authors with at most `limit` documents each, and their names."""
        if not (stems := self._first(_TRAINING)):
            raise StylelibError(
                f"{self._label} has no data.jsonl, train.jsonl or train_raw.jsonl: add the training file, or "
                "set `train: 0`."
            )
        least, most = self._checked.min_documents or 1, self._checked.max_documents or np.inf
        return self._read(
            stems[0],
            ["training", limit],
            lambda texts: both_ends(texts, limit) if least <= len(texts) <= most else [],
        )

    def validation(self, size: int | None) -> tuple[StoredAuthors, StoredAuthors] | None:
        stems = self._first(_VALIDATION)
        # LUAR validates on Amazon's test files, which would choose the weights by the test authors.
        if stems == self._first(_TEST):
            stems = ()
        if size and not stems:
            raise StylelibError(
                f"{self._label} has no validation_queries.jsonl and validation_targets.jsonl apart from its "
                "test files: add them, or leave `validation` out."
            )
        return self._paired(stems, size) if stems and size != 0 else None

    def test(self, size: int | None) -> tuple[StoredAuthors, StoredAuthors]:
        if not (stems := self._first(_TEST)):
            raise StylelibError(
                f"{self._label} has no test_queries.jsonl and test_targets.jsonl, nor LUAR's other names for "
                "them: give the folder that holds one data set's files."
            )
        return self._paired(stems, size)

    def fingerprint(self) -> str:
        """A hash of the files that were read."""
        return cache.digest(sorted(self._used))[:16]

    def _first(self, choices: list[Any]) -> tuple[str, ...]:
        for stems in choices:
            found = [stem in self._paths for stem in stems]
            if all(found):
                return stems
            # Half of a pair would otherwise pass the test over for the validation files, unnoticed.
            if any(found) and stems[0] != "train":
                missing = stems[found.index(False)]
                raise StylelibError(f"{self._label} has only half of a pair of files: add {missing}.jsonl.")
        return ()

    def _paired(self, stems: tuple[str, ...], size: int | None) -> tuple[StoredAuthors, StoredAuthors]:
        """Queries, and targets in their order. The other targets follow, unless there is a `size`."""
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

    def _episodes(self, stem: str) -> tuple[StoredAuthors, list[str]]:
        # LUAR takes a record's first documents, except in Amazon's layout, where it takes a random run.
        at_random = self._first(_TEST) == _AMAZON
        rng = np.random.default_rng([self._random_state, *stem.encode()])

        def episode(texts: list[str]) -> list[str]:
            start = rng.integers(max(0, len(texts) - EPISODE_LENGTH) + 1) if at_random else 0
            return texts[start : start + EPISODE_LENGTH]

        episodes, names = self._read(
            stem, ["episodes", [stem, self._random_state] if at_random else None], episode
        )
        return episodes, list(StoredTexts(names))

    def _read(self, stem: str, purpose: list[Any], keep: Keep) -> tuple[StoredAuthors, StoredAuthors]:
        path = self._paths[stem]
        self._used.add(path)
        code = [Path(__file__), Path(__file__).with_name("_sizes.py"), Path(str(luar.__file__))]
        receipt = cache.folder() / "authors" / f"{cache.digest(path, purpose, self._hints, code)}.txt"
        lines = (cache.intact(receipt, Path.read_text) or "").splitlines()
        if len(lines) < 2 or not all(StoredAuthors.named(name).exists() for name in lines[:2]):
            lines = self._store(path, keep)
            with atomic(receipt) as scratch:
                scratch.write_text("\n".join(lines))
        authors, names, *warnings = lines
        for warning in warnings:
            print(warning, file=sys.stderr)
        return StoredAuthors.named(authors), StoredAuthors.named(names)

    def _store(self, path: Path, keep: Keep) -> list[str]:
        """What the file's authors and their names are stored under, then the reading's warnings."""
        reading = Reading(self._checked, Calendar(None))
        file = loose_file(path, path.name)
        names: list[str] = []

        def authors() -> Iterator[list[str]]:
            records = luar.luar_authors(file, reading)
            for index, name, texts, _ in progress(records, f"Reading {path.name}", unit=" authors"):
                if not texts:
                    reading.malformed(f"{file.label}, author {shown(name or index)}", "`syms` is empty")
                elif kept := keep([text or "" for text in texts]):
                    names.append(name or str(index))
                    yield kept

        stored = StoredAuthors.write(authors())
        return [stored.name, StoredAuthors.write([name] for name in names).name, *warnings_of(reading)]
