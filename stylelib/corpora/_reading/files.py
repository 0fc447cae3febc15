"""The files of a corpus, whether loose, compressed or zipped. Nothing is ever unpacked to disk."""

import bz2
import gzip
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from stylelib.corpora._reading.reading import printable
from stylelib.errors import StylelibError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zstd)$", re.I)
# Pushshift's dumps were written with a window of 2 GiB.
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.open, options=_LONG_WINDOW),
}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, NotImplementedError)


@dataclass(frozen=True)
class File:
    """One file. `label` names it in messages, and `place` is its path in the corpus, less any `.gz`."""

    label: str
    place: PurePosixPath
    open_stored: Callable[[], IO[bytes]]

    @property
    def suffix(self) -> str:
        return self.place.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes, decompressed. The first bytes decide how, since names can mislead."""
        with _explained(self.label), self.open_stored() as stored:
            magic = stored.read(10)
            stored.seek(0)
            opener = next((opener for start, opener in _OPENERS.items() if re.match(start, magic)), None)
            with opener(stored) if opener else stored as stream:
                yield stream

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)


def loose_file(path: Path, place: str) -> File:
    return File(printable(str(path)), _place(place), lambda: path.open("rb"))


@contextmanager
def files_of(path: Path) -> Iterator[list[File]]:
    """The files at `path`, sorted. Zips count as folders, and hidden files are left out."""
    with ExitStack() as archives:
        files: list[File] = []
        with _explained(printable(str(path))):
            for found in _walk(path) if path.is_dir() else [path]:
                inner = found.relative_to(path).as_posix() if found != path else ""
                if found.suffix.lower() == ".zip":
                    files += _members(found, inner[: -len(".zip")], archives)
                else:
                    files.append(loose_file(found, inner or found.name))
        yield sorted(files, key=lambda file: file.place.parts)


def below_common_folder(files: list[File]) -> dict[File, PurePosixPath]:
    """Each file's place without the folders that hold them all, such as the one at the top of a zip."""
    common = os.path.commonprefix([file.place.parts[:-1] for file in files])
    return {file: PurePosixPath(*file.place.parts[len(common) :]) for file in files}


def _walk(root: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    seen = set()
    for folder, folders, names in os.walk(root, onerror=fail, followlinks=True):
        # Corpora are often put together from links, which may form a loop.
        if (real := Path(folder).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _hidden(name))
        paths = (Path(folder, name) for name in names if not _hidden(name))
        yield from (path for path in paths if path.is_file() or not path.exists())


def _members(path: Path, folder: str, archives: ExitStack) -> Iterator[File]:
    with _explained(printable(str(path))):
        archive = archives.enter_context(zipfile.ZipFile(path))
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if not member.flag_bits & 0x800:
            # macOS writes UTF-8 names without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        label = printable(f"{path}/{name}")
        parts = PurePosixPath(name).parts
        if name.startswith("/") or ".." in parts:
            raise StylelibError(f"{label} points outside its archive: zip the corpus again from its folder.")
        if name.endswith("/") or not parts or any(map(_hidden, parts)):
            continue
        if member.flag_bits & 1:
            raise StylelibError(f"{label} needs a password: unzip it first, and give the folder.")
        yield File(label, _place(str(PurePosixPath(folder, name))), partial(archive.open, member))


def _place(name: str) -> PurePosixPath:
    # A name that is not UTF-8 reaches Python with surrogates, which no table can hold.
    return PurePosixPath(_COMPRESSED.sub("", os.fsencode(name).decode(errors="backslashreplace")))


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


@contextmanager
def _explained(label: str) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeDecodeError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.strerror:
            raise StylelibError(
                f"Cannot read {label} ({error.strerror}): check the path and its permissions."
            ) from None
        raise StylelibError(
            f"{label} is damaged or cut short ({printable(str(error))}): download or save it again."
        ) from None
