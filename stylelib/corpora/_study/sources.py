"""The list of sources, and their pinned files from a download or a local copy."""

import hashlib
import os
import tarfile
import unicodedata
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import yaml
from pydantic import TypeAdapter

from stylelib.cache import progress
from stylelib.downloads import from_archive
from stylelib.errors import StylelibError, unknown
from stylelib.files import DATA

SOURCES = DATA / "sources.yml"
# An archive needs no git on the machine, and holds none of the repository's history.
ARCHIVE = "https://github.com/{name}/archive/{commit}.tar.gz"
# Larger files are left out, so that a full clone and a copy without large files give the same corpus.
TOO_LARGE = 4 * 2**20

# A file's name within its repository's data folder, and where it is on this machine.
Files = dict[str, Path]


@dataclass(frozen=True)
class Repository:
    """The files that a corpus takes from one commit."""

    name: str
    commit: str
    folder: str
    patterns: list[str]
    files: int
    megabytes: float
    sha256: str

    def takes(self, name: str) -> bool:
        """Whether `name`, a path within the data folder, is part of the corpus."""
        return any(name.count("/") == glob.count("/") and fnmatchcase(name, glob) for glob in self.patterns)

    def difference(self, files: Files) -> str | None:
        """How `files` differ from the pinned ones, or None if they do not."""
        if len(files) != self.files:
            return f"it has {len(files):,} data files, not {self.files:,}"
        return None if checksum(files) == self.sha256 else "the checksum of its files is wrong"


@dataclass(frozen=True)
class Source:
    """What a corpus is, whose it is, and where it comes from."""

    title: str
    creators: str
    terms: str
    repositories: list[Repository]


def sources() -> dict[str, Source]:
    """Every corpus's source, by name."""
    return TypeAdapter(dict[str, Source]).validate_python(yaml.safe_load(SOURCES.read_text(encoding="utf-8")))


def names() -> list[str]:
    """The names of the study's corpora."""
    return list(sources())


def source_of(name: str) -> Source:
    """The source of the corpus called `name`."""
    known = sources()
    if name not in known:
        raise unknown("corpus", name, known)
    return known[name]


def checksum(files: Files) -> str:
    """A hash of names and contents. GitHub's archives are not byte-stable, but the files in them are."""
    total = hashlib.sha256()
    for name in progress(sorted(files), "verifying", unit=" files"):
        total.update(f"{hashlib.sha256(files[name].read_bytes()).hexdigest()}  {name}\n".encode())
    return total.hexdigest()


def portable(name: bytes) -> str:
    """A file name that is the same in any locale, and on file systems that decompose accents."""
    return unicodedata.normalize("NFC", name.decode(errors="replace"))


def download(repository: Repository, scratch: Path) -> Files:
    """The verified files of `repository`, unpacked into the new folder `scratch`."""
    url = ARCHIVE.format(name=repository.name, commit=repository.commit)
    remedy = f"build it from a checkout of commit {repository.commit} with `--from DIR`"
    scratch.mkdir(parents=True)
    files = from_archive(url, repository.name, partial(_unpack, repository, scratch), remedy)
    if fault := repository.difference(files):
        raise StylelibError(f"The download from {url} is not the pinned content ({fault}): {remedy}.")
    return files


def _unpack(repository: Repository, scratch: Path, archive: tarfile.TarFile) -> Files:
    """Files are written under numbers, so no name or link in the archive can lead outside `scratch`."""
    files: Files = {}
    for member in progress(archive, "unpacking", unit=" files"):
        # The archive's one top folder is named after the repository, which may since have been renamed.
        path = portable(member.name.encode(errors="surrogateescape")).partition("/")[2]
        name = path.removeprefix(f"{repository.folder}/")
        wanted = name != path and repository.takes(name) and member.size < TOO_LARGE
        if wanted and member.isfile() and (content := archive.extractfile(member)):
            files.setdefault(name, scratch / str(len(files))).write_bytes(content.read())
    return files


def local_copy(repository: Repository, folder: Path) -> Files:
    """The verified files in `folder`: a checkout, its data folder, or the folder above either."""
    if not folder.is_dir():
        raise StylelibError(f"{folder} is not a folder: give an unpacked copy of {repository.name}.")
    parts = repository.folder.split("/")
    homes = [folder, *sorted(child for child in folder.iterdir() if os.access(child, os.R_OK | os.X_OK))]
    places = [home.joinpath(*parts[skip:]) for skip in range(len(parts) + 1) for home in homes]
    found = {place: files for place in dict.fromkeys(places) if (files := files_in(repository, place))}
    if not found:
        raise StylelibError(
            f"{folder} holds no {repository.folder}/{repository.patterns[0]}: give a checkout of "
            f"{repository.name}, or a folder that holds one."
        )
    # Several repositories call their folder `data`, so the likeliest is tried first and named in the error.
    faults = []
    for place in sorted(found, key=lambda place: abs(len(found[place]) - repository.files)):
        if (fault := repository.difference(found[place])) is None:
            return found[place]
        faults.append(f"{place} is not the pinned copy of {repository.name} ({fault})")
    raise StylelibError(
        f"{faults[0]}: check out commit {repository.commit} unchanged, with git's core.autocrlf off."
    )


def files_in(repository: Repository, place: Path) -> Files:
    """The files of the data folder `place` that the corpus would take."""
    return {
        portable(os.fsencode(path.relative_to(place).as_posix())): path
        for glob in repository.patterns
        for path in place.glob(glob)
        if path.is_file() and path.stat().st_size < TOO_LARGE
    }
