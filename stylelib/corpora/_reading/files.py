"""The files of a corpus, whether loose, compressed or zipped. Nothing is ever unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import zstandard

from stylelib._runtime.errors import StylelibError
from stylelib.corpora._reading.reading import printable

_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zstd)$", re.I)
_BZIP2 = re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)")
_ZSTANDARD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile, NotImplementedError)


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
            stream: Any = stored
            if magic.startswith(b"\x1f\x8b"):
                stream = gzip.GzipFile(fileobj=stored)
            elif _BZIP2.match(magic):
                stream = bz2.BZ2File(stored)
            elif magic.startswith(b"\xfd7zXZ\x00"):
                stream = lzma.LZMAFile(stored)  # noqa: SIM115
            elif _ZSTANDARD.match(magic):
                stream = io.BufferedReader(_Zstandard(stored))
            with stream:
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


def below_common_folder(files: list[File]) -> list[PurePosixPath]:
    """The files' places without the folders that hold them all, such as the one at the top of a zip."""
    places = [file.place.parts for file in files]
    while places and all(len(parts) > 1 and parts[0] == places[0][0] for parts in places):
        places = [parts[1:] for parts in places]
    return [PurePosixPath(*parts) for parts in places]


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


class _Zstandard(io.RawIOBase):
    """zstandard's own reader takes a file that is cut short for a whole one."""

    def __init__(self, stored: IO[bytes]) -> None:
        self._stored = stored
        # Pushshift's dumps were written with a window of 2 GiB.
        self._decompressor = zstandard.ZstdDecompressor(max_window_size=2**31)
        self._frame = self._decompressor.decompressobj()
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready:
            # Small sips, since a byte can grow 30,000-fold.
            data = self._frame.unused_data or self._stored.read(2048)
            if self._frame.eof:
                if not data:
                    return 0
                self._frame = self._decompressor.decompressobj()
            elif not data:
                raise EOFError("it ends inside a frame")
            self._ready = memoryview(self._frame.decompress(data))
        size = min(len(buffer), len(self._ready))
        buffer[:size], self._ready = self._ready[:size], self._ready[size:]
        return size
