"""The study's corpora, each built into the cache from a pinned commit of a public repository."""

import hashlib
import os
import shutil
import sys
import tarfile
import textwrap
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from stylelib import cache
from stylelib.corpora.corpus import COLUMNS, EPISODE_LENGTH, documents_table, fingerprint
from stylelib.corpora.study import books, others, posts
from stylelib.corpora.study.cleaning import Counts, Files
from stylelib.downloads import from_archive
from stylelib.errors import StylelibError, unknown
from stylelib.files import DATA, atomic

SOURCES, RECORDS = DATA / "sources.yml", DATA / "fingerprints.yml"
# An archive needs no git on the machine, and holds none of the repository's history.
ARCHIVE = "https://github.com/{name}/archive/{commit}.tar.gz"
# Larger files are left out, so that a full clone and a copy without large files give the same corpus.
_TOO_LARGE = 4 * 2**20

BUILDERS: dict[str, Callable[[Files, Counts], pd.DataFrame]] = {
    "reddit": posts.reddit,
    "reddit-16": partial(posts.reddit, minimum=EPISODE_LENGTH),
    "reviews": posts.reviews,
    "reviews-16": partial(posts.reviews, minimum=EPISODE_LENGTH),
    "fiction": books.fiction,
    "weibo": posts.weibo,
    "gutenberg": books.gutenberg,
    "fiction-and-novels": books.fiction_and_novels,
    "blogs": posts.blogs,
    "lyrics": posts.lyrics,
    "cds": others.cds,
    "strap-pairs": others.strap_pairs,
    "reuters": others.reuters,
    "mrpc": others.mrpc,
    "stel": others.stel,
    "federalist": others.federalist,
    "bibles": others.bibles,
    "disguises": others.disguises,
    "news": others.news,
    "pan14": others.pan14,
}

_read = partial(pd.read_parquet, page_checksum_verification=True)


def load(name: str) -> pd.DataFrame:
    """The table of one of the study's corpora, which is fetched on first use."""
    if (table := cache.intact(stored_at(name), _read)) is None:
        print(fetch(name), file=sys.stderr)
        table = _read(stored_at(name))
    return documents_table(table) if tuple(table.columns) == COLUMNS else table


def fetch(name: str, source: Path | None = None) -> str:
    """Build a corpus into the cache, and report what each filter left.

    It comes from the local copy in `source`, or else from a download unless it is already built.
    """
    path = stored_at(name)
    with cache.lock(["corpus", name], f"fetching {name}"):
        if source is not None or cache.intact(path, _read) is None:
            table = _build(name, source)
            with atomic(path) as scratch:
                table.to_parquet(scratch, index=False, compression="zstd", write_page_checksum=True)
            for outdated in set(path.parent.glob(f"{name}.{'[0-9a-f]' * 16}.parquet")) - {path}:
                outdated.unlink()
    record = _yaml(RECORDS)[name]
    steps = [f"{step}: {_size(**left)}" for step, left in record["counts"].items()]
    return "\n".join([*steps, f"Fingerprint {record['fingerprint']}, as recorded.", f"Stored in {path}"])


def stored_at(name: str) -> Path:
    """A corpus's file. It is named by the recorded fingerprint, so that new cleaning outdates it."""
    if name not in BUILDERS:
        raise unknown("corpus", name, BUILDERS)
    recorded = _yaml(RECORDS).get(name, {}).get("fingerprint")
    return cache.folder() / "corpora" / f"{name}.{recorded}.parquet"


def listing() -> str:
    """Each corpus's credit, terms, size and state."""
    entries = []
    for name, record in _yaml(RECORDS).items():
        *_, kept = record["counts"].values()
        state = "ready" if stored_at(name).exists() else "not fetched"
        entries.append(_entry(name, size=_size(**kept), state=state))
    return "\n\n".join(entries)


def _build(name: str, folder: Path | None) -> pd.DataFrame:
    if folder is None:
        print(f"Downloading {_entry(name)}", file=sys.stderr)
    # Always the same folder, so that the next build clears what a killed one left.
    scratch = cache.folder() / "corpora" / f".{name}.download"
    files: Files = {}
    try:
        for one in (_Repository(**entry) for entry in _yaml(SOURCES)[name]["repositories"]):
            files |= one.download(scratch / one.commit) if folder is None else one.find(folder.expanduser())
        table = BUILDERS[name](dict(sorted(files.items())), counts := Counts())
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    record = {"fingerprint": fingerprint(table), "counts": dict(counts)}
    if record != _yaml(RECORDS).get(name):
        entry = yaml.safe_dump({name: record}, sort_keys=False, default_flow_style=None, width=110)
        raise StylelibError(
            f"This build of {name} is not the recorded one, so it would not give the published results: "
            "restore the code that cleans it and the versions in environment.lock.yml. To accept it, make "
            f"this its entry in {RECORDS} and fetch it again:\n{entry}"
        )
    return table


def _yaml(path: Path) -> dict[str, Any]:
    return yaml.safe_load(path.read_bytes())


def _size(rows: int, authors: int = 0) -> str:
    return f"{rows:,} rows" + (f" by {authors:,} authors" if authors else "")


def _entry(name: str, **more: str) -> str:
    source = _yaml(SOURCES)[name]
    origins = (f"github.com/{one['name']} ({one['megabytes']:,g} MB)" for one in source["repositories"])
    fields = {"creators": source["creators"], "terms": source["terms"], "source": ", ".join(origins), **more}
    fill = partial(textwrap.fill, width=100, subsequent_indent=" " * 12, break_on_hyphens=False)
    return "\n".join([f"{name}: {source['title']}", *(fill(f"  {key:<10}{fields[key]}") for key in fields)])


@dataclass(frozen=True)
class _Repository:
    """The files that a corpus takes from one commit."""

    name: str
    commit: str
    folder: str
    patterns: list[str]
    files: int
    megabytes: float
    sha256: str

    def download(self, scratch: Path) -> Files:
        """The verified files, unpacked into `scratch`."""
        url = ARCHIVE.format(name=self.name, commit=self.commit)
        remedy = f"build it from a checkout of commit {self.commit} with `--from DIR`"
        scratch.mkdir(parents=True, exist_ok=True)
        files = from_archive(url, self.name, partial(self._unpack, scratch), remedy)
        if fault := self._difference(files):
            raise StylelibError(f"The download from {url} is not the pinned content ({fault}): {remedy}.")
        return files

    def find(self, folder: Path) -> Files:
        """The verified files in `folder`: a checkout, its data folder, or the folder above either."""
        parts = self.folder.split("/")
        homes = [folder, *sorted(child for child in folder.glob("*") if os.access(child, os.R_OK | os.X_OK))]
        places = [home.joinpath(*parts[skip:]) for skip in range(len(parts) + 1) for home in homes]
        found = {place: files for place in dict.fromkeys(places) if (files := self._files_in(place))}
        # Several repositories call their folder `data`, so the likeliest is tried first and is the one named.
        faults = []
        for place in sorted(found, key=lambda place: abs(len(found[place]) - self.files)):
            if not (fault := self._difference(found[place])):
                return found[place]
            faults.append(f"{place} is not the pinned copy ({fault})")
        cause = faults[0] if faults else f"{folder} holds no {self.folder}/{self.patterns[0]}"
        raise StylelibError(
            f"{cause}: check out commit {self.commit} of {self.name} there, with git's core.autocrlf off."
        )

    def _files_in(self, place: Path) -> Files:
        paths = (path for glob in self.patterns for path in place.glob(glob))
        small = (path for path in paths if path.is_file() and path.stat().st_size < _TOO_LARGE)
        return {_portable(os.fsencode(path.relative_to(place).as_posix())): path for path in small}

    def _unpack(self, scratch: Path, archive: tarfile.TarFile) -> Files:
        """Files are written under numbers, so no name or link in the archive can lead outside `scratch`."""
        files: Files = {}
        for member in cache.progress(archive, "unpacking", unit=" files"):
            # The archive's one top folder is named after the repository, which may since have been renamed.
            path = _portable(member.name.encode(errors="surrogateescape")).partition("/")[2]
            name = path.removeprefix(f"{self.folder}/")
            globs = (glob for glob in self.patterns if glob.count("/") == name.count("/"))
            wanted = (
                name != path and member.size < _TOO_LARGE and any(fnmatchcase(name, glob) for glob in globs)
            )
            if wanted and member.isfile() and (file := archive.extractfile(member)):
                files.setdefault(name, scratch / str(len(files))).write_bytes(file.read())
        return files

    def _difference(self, files: Files) -> str:
        """How `files` differ from the pinned ones. GitHub's archives are not byte-stable, but these are."""
        if len(files) != self.files:
            return f"it has {len(files):,} data files, not {self.files:,}"
        total = hashlib.sha256()
        for name in cache.progress(sorted(files), "verifying", unit=" files"):
            total.update(f"{hashlib.sha256(files[name].read_bytes()).hexdigest()}  {name}\n".encode())
        return "" if total.hexdigest() == self.sha256 else "the checksum of its files is wrong"


def _portable(name: bytes) -> str:
    """A file name that is the same in any locale, and on file systems that decompose accents."""
    return unicodedata.normalize("NFC", name.decode(errors="replace"))
