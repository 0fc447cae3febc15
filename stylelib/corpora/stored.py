"""Corpora that need not fit in memory: authors' documents in the cache, and LUAR's data sets read into it.

A file has a line of JSON for each author and is named by its content.
"""

import hashlib
import json
import tempfile
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from shutil import copyfileobj
from typing import Any, Self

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
    """A read-only sequence of authors, each a list of documents. It pickles without its text."""

    def __init__(self, path: Path, places: np.ndarray) -> None:
        """`places` has a row for each author: where their line starts, and how many documents it has."""
        self.path, self.places, self.counts = path, places, places[:, 1]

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
            spool.seek(0)
            path = cache.folder() / "authors" / f"{content.hexdigest()[:24]}.jsonl"
            with atomic(path) as scratch, scratch.open("wb") as file:
                copyfileobj(spool, file)
        return cls(path, np.array(index, np.int64).reshape(-1, 2))

    def key(self) -> str:
        """Stands for the content in a cache key."""
        return cache.digest(self.path.name, self.places)

    def take(self, positions: Sequence[int] | np.ndarray) -> Self:
        """The authors at `positions`, with no text read or copied."""
        return type(self)(self.path, self.places[np.asarray(positions, np.int64)])

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return type(self)(self.path, self.places[position])
        return next(iter(self.take([position])))

    def __iter__(self) -> Iterator[list[str]]:
        if not self.path.exists():
            raise StylelibError(
                f"The cache has no {self.path}: load the domains again if it was emptied, and on a cluster "
                "give every worker the same STYLELIB_CACHE."
            )
        with self.path.open("rb") as file:
            for start in self.places[:, 0]:
                file.seek(start)
                yield json.loads(file.readline())

    def __len__(self) -> int:
        return len(self.places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def _named_by_content(path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().startswith(path.stem)


class LuarFolder:
    """A folder of LUAR's JSON Lines, in its own split. The training file is read once, into the cache.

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

    def training(self, limit: int) -> StoredAuthors:
        """The training authors, with at most `limit` documents each."""
        least, most = self._checked.min_documents or 1, self._checked.max_documents or np.inf

        def write(pointer: Path) -> None:
            kept = (
                both_ends(texts, limit) for _, texts in self._records(stem) if least <= len(texts) <= most
            )
            stored = StoredAuthors.write(kept)
            with pointer.open("wb") as file:
                np.savez(file, name=stored.path.name, places=stored.places)

        def read(pointer: Path) -> StoredAuthors | None:
            found = cache.read_arrays(pointer)
            path = pointer.with_name(found["name"].item())
            return StoredAuthors(path, found["places"]) if _named_by_content(path) else None

        [stem] = self.parts["training"]
        key = cache.digest(self._paths[stem], limit, self._hints, sorted(Path(__file__).parent.glob("*.py")))
        return cache.entry(cache.folder() / "authors" / f"{key}.npz", write, read)  # type: ignore[arg-type, return-value]

    def paired(self, part: str, size: int | None) -> tuple[list[list[str]], list[list[str]]]:
        """A part's queries, and targets in their order. Other targets follow, unless there is a `size`."""
        queries, targets = (self._episodes(stem) for stem in self.parts[part])
        label = f"{self.parts[part][0]}.jsonl in {self._label}"
        if len(queries) < max(2, size or 0) or size == 1:
            raise StylelibError(
                f"{label} has {len(queries)} queries: ask for at least 2 and no more than it has."
            )
        asked, offered = queries[:size], dict(targets)
        written = Counter(author for author, _ in targets)
        for author, count in Counter(author for author, _ in asked).items():
            if (count, written[author]) != (1, 1):
                raise StylelibError(
                    f"{label} has {count} by {shown(author)}, who has {written[author]} targets: "
                    "keep one of each."
                )
        own = [offered.pop(author) for author, _ in asked]
        return [texts for _, texts in asked], own if size else own + list(offered.values())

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

    def _episodes(self, stem: str) -> list[tuple[str, list[str]]]:
        # LUAR takes a record's first documents, except in Amazon's layout, where it takes a random run.
        at_random = self.parts["test"] == _AMAZON
        rng, episodes = np.random.default_rng([self._random_state, *stem.encode()]), []
        for author, texts in self._records(stem):
            start = rng.integers(max(0, len(texts) - EPISODE_LENGTH) + 1) if at_random else 0
            episodes.append((author, texts[start : start + EPISODE_LENGTH]))
        return episodes

    def _records(self, stem: str) -> Iterator[tuple[str, list[str]]]:
        """Each author's name and documents."""
        reading, file = Reading(self._checked), loose_file(self._paths[stem])
        records = formats.luar_authors(file, reading)
        for index, name, texts, _ in cache.progress(records, f"Reading {stem}", unit=" authors"):
            if texts:
                yield name or str(index), [text or "" for text in texts]
            else:
                reading.malformed(f"{file.label}, author {shown(name or index)}", "`syms` is empty")
        reading.warn()
