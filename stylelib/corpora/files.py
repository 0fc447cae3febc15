"""What every reader shares: the hints, the account of one reading, and files as bytes or as text."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import shlex
import sys
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet
from backports import zstd
from pydantic import BaseModel, PositiveInt, ValidationError

from stylelib.corpora.corpus import COLUMNS
from stylelib.errors import StylelibError, unknown

TABLE_FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "arrow", "feather", "xlsx")
TEXT_FORMATS = ("author-folders", "topic-folders", "author-files", "stylo")
FORMATS = (*TABLE_FORMATS, *TEXT_FORMATS, "tei", "blogs", "reuters", "cds", "spgc")
MAX_RECORD = 64_000_000  # characters; a long novel has 3 million
CHUNK = 1 << 20
NOT_TEXT = "it holds bytes that do not fit the file's encoding, or half of a surrogate pair"
STRAY_BYTE = re.compile("[\ud800-\udfff]")

_KINDS = {name: name for name in (*TABLE_FORMATS, "xml")} | {"ndjson": "jsonl", "tab": "tsv", "pq": "parquet"}
_KINDS |= {"xlsm": "xlsx", "tei": "xml", "sgm": "xml", "sgml": "xml", "txt": "text", "md": "text"}
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_INFERRED = ("cp1252", "gb18030")
# chardet knows these only so that they are refused, and not misread as one of the two above.
_BY_HINT = ("cp1250", "cp1251", "cp1255", "cp1256", "cp932", "cp949", "big5", "mac_roman")
# Pushshift's dumps were written with a window of 2 GiB.
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
# By a file's first bytes, since a browser may decompress a download and keep its name.
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.open, options=_LONG_WINDOW),
}
_HIDDEN = re.compile(r"\.(?!\.$)|~\$|(__MACOSX|Thumbs\.db|desktop\.ini)$")


class Hints(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """Checked hints. `columns` maps a role to a column's name, or to None if the role is to stay empty."""

    columns: Mapping[str, str | None] = {}
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    dayfirst: bool | None = None
    cut: bool | None = None
    skip_malformed: bool = False
    min_documents: PositiveInt | None = None
    max_documents: PositiveInt | None = None


def check_hints(given: Mapping[str, Any]) -> Hints:
    """Hints as Python, YAML or the command line gives them. None stands for the default."""
    values: dict[str, Any] = {"columns": {}}
    for name, value in given.items():
        if name not in (valid := {*COLUMNS, *Hints.model_fields} - {"columns"}):
            raise unknown("hint", name, valid)
        if name in ("time", "work", "topic") and str(value).lower() == "false":
            values["columns"][name] = None
        elif value is not None:
            (values["columns"] if name in COLUMNS else values)[name] = value
    try:
        hints = Hints(**values)
        "a".encode(hints.encoding or "utf-8")
    except ValidationError as error:
        name, fault = str(error.errors()[0]["loc"][-1]), error.errors()[0]["msg"]
        raise StylelibError(f"The hint {name} cannot be {given[name]!r}. {fault}.") from None
    except (LookupError, ValueError):
        raise StylelibError(f"Unknown encoding {given['encoding']!r}: give one such as 'cp1251'.") from None
    if hints.format not in (None, *FORMATS):
        raise unknown("format", hints.format, FORMATS)
    return hints


def hint(name: str, value: object) -> str:
    """How a message names a hint, for Python and the command line alike."""
    argument = str(value).lower() if isinstance(value, bool) else shlex.quote(str(value))
    return f"the hint {name}={value!r} (--hint {name} {argument})"


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a file cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shown(value: object) -> str:
    """A value from a user's file, short and safe enough for a message."""
    return text if len(text := repr(value)) <= 60 else f"{text[:57]}..."


@dataclass
class Reading:
    """The hints of one reading, and what it has recognised and dropped so far."""

    hints: Hints = field(default_factory=Hints)
    is_header: Callable[[list[str]], bool] | None = None  # only for a table that is no corpus
    dayfirst: bool | None = None  # as the dates so far show
    open_date: str | None = None  # the first date that could be read either way
    formats: Counter[str] = field(default_factory=Counter)
    encodings: dict["File", str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    first_malformed: list[str] = field(default_factory=list)
    ignored_files: list[str] = field(default_factory=list)
    textless: set[str] = field(default_factory=set)  # authors of a blank row, and in the end of no other
    namesakes: list[tuple[str, str]] = field(default_factory=list)  # authors who are spelt nearly alike
    notes: Counter[str] = field(default_factory=Counter)

    def offer(self, name: str, value: object) -> str:
        """A hint as a further remedy. Only a corpus takes hints."""
        return "" if self.is_header else f", or give {hint(name, value)}"

    def malformed(self, where: str, fault: object, remedy: str = "mend it") -> None:
        """Stop at a record that cannot be read, or count it if the user asked to skip such records."""
        if not self.hints.skip_malformed:
            remedy += self.offer("encoding", "NAME") if str(fault) == NOT_TEXT else ""
            raise StylelibError(f"{where}: {fault}; {remedy}{self.offer('skip_malformed', True)}.") from None
        self.dropped["malformed"] += 1
        self.first_malformed = [*self.first_malformed, f"{where}: {fault}"][:10]

    def is_text(self, text: str, where: str) -> bool:
        """Whether `text` was decoded in full. If not, it is a malformed record."""
        if stray := STRAY_BYTE.search(text):
            self.malformed(where, NOT_TEXT)
        return not stray

    def warn(self) -> None:
        sys.stderr.writelines(f"{warning}\n" for warning in self.warnings())

    def warnings(self) -> Iterator[str]:
        """What a user must hear even without inspecting: guesses, and input that was passed over."""
        for encoding, count in Counter(self.encodings.values()).items():
            if encoding in _INFERRED and not self.hints.encoding:
                remedy = "save as UTF-8" + self.offer("encoding", "NAME")
                yield f"Read {count:,} file(s) as {encoding}: if that is wrong, {remedy}."
        if count := self.dropped["malformed"]:
            yield f"Skipped {count:,} malformed record(s), the first at {self.first_malformed[0]}."
        if names := self.textless:
            yield f"Left out {len(names):,} author(s) whose texts are all empty, such as {shown(min(names))}."
        if pairs := self.namesakes:
            yield (
                f"{len(pairs):,} author(s) differ from another only in case, width or a full stop, such as "
                f"{' and '.join(map(shown, pairs[0]))}. They count as two people: if they are one, spell "
                "them alike."
            )
        if ignored := self.ignored_files:
            yield f"Ignored {len(ignored):,} file(s) unlike the rest, such as {ignored[0]}."


@dataclass(frozen=True)
class File:
    """One file, loose or in a zip. `label` names it in messages, and `place` is its path in the corpus."""

    label: str
    place: PurePosixPath
    open_bytes: Callable[[], IO[bytes]]

    @property
    def kind(self) -> str | None:
        """What its ending says: a table's format, `xml` or `text`."""
        return _KINDS.get(self.place.suffix.lower()[1:])

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Its bytes, decompressed."""
        with _explained(self.label), self.open_bytes() as stored:
            start = stored.read(10)
            stored.seek(0)
            opener = next((opener for magic, opener in _OPENERS.items() if re.match(magic, start)), None)
            with opener(stored) if opener else stored as stream:
                yield stream

    def head(self) -> str:
        """Its start in ASCII, which reads alike in any encoding once UTF-16's zeros are gone."""
        with self.open() as stream:
            return stream.read(1 << 14).replace(b"\0", b"").decode("ascii", "ignore").lstrip()

    def whole(self) -> bytes:
        """Its bytes, if it is one record."""
        with self.open() as stream:
            if len(data := stream.read(MAX_RECORD + 1)) > MAX_RECORD:
                raise self.too_large()
        return data

    @contextmanager
    def text(self, reading: Reading, newline: str | None = None) -> Iterator[IO[str]]:
        """Its text, without a BOM. Stray bytes are kept as surrogates, to be reported by line."""
        if self not in reading.encodings:
            reading.encodings[self] = self._encoding(reading)
        encoding = "utf-8-sig" if reading.encodings[self] == "utf-8" else reading.encodings[self]
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline=newline)

    def lines(self, reading: Reading, newline: str | None = None) -> Iterator[str]:
        """Its lines, with their ends."""
        with self.text(reading, newline) as text:
            while line := text.readline(MAX_RECORD + 1):
                if len(line) > MAX_RECORD:
                    raise self.too_large()
                yield line

    def too_large(self) -> StylelibError:
        """The error for a record beyond the limit. It is never skipped, since its end may never come."""
        return StylelibError(
            f"{self.label} has a record over the limit of {MAX_RECORD:,} characters: split it."
        )

    def _encoding(self, reading: Reading) -> str:
        with self.open() as stream:
            chunks = islice(iter(partial(stream.read, CHUNK), b""), 1 if reading.hints.encoding else 64)
            sample = next((chunk for chunk in chunks if not chunk.isascii() or b"\0" in chunk), b"")
        if reading.hints.encoding and not sample.startswith((codecs.BOM_UTF8, b"\xff\xfe", b"\xfe\xff")):
            return codecs.lookup(reading.hints.encoding).name
        # One damaged byte would make UTF-8 pass for Windows-1252, and garble every other accent.
        valid = sample.decode(errors="ignore")
        accents, strays = len(valid) - len(valid.encode("ascii", "ignore")), len(sample) - len(valid.encode())
        if accents >= strays and b"\0" not in sample:
            return "utf-8"
        known = (*_UNICODE, *_INFERRED, *_BY_HINT)
        found = chardet.detect(sample, max_bytes=CHUNK, include_encodings=known, compat_names=False)[
            "encoding"
        ]
        if found in (*_UNICODE, *_INFERRED):
            return str(found)
        # A short text gives chardet too little to go by. Its guess matters only if it reads other letters.
        letters = re.sub(rb"[\x00-\x7f\x85\x91-\x97\xe9]", b"", sample)  # Curly quotes, dashes and é go.
        if letters.decode(found or "ascii", "replace") == letters.decode("cp1252", "ignore"):
            return "utf-8" if accents >= strays else "cp1252"
        remedy = "save it as UTF-8" + reading.offer("encoding", found or "NAME")
        raise StylelibError(f"{self.label} is not text in UTF-8, UTF-16, Windows-1252 or GBK: {remedy}.")


def loose_file(path: Path, place: str | None = None) -> File:
    return File(printable(str(path)), _place(place or path.name), lambda: path.open("rb"))


def files_of(path: Path) -> list[File]:
    """The files at `path`, sorted. Zips count as folders, and hidden files are left out."""
    if not os.path.exists(path):  # noqa: PTH110 (Path's own fails on a name that is too long)
        raise StylelibError(f"There is no file or folder {printable(str(path))}: check the path.")
    files: list[File] = []
    for found in _walk(path, set()):
        inner = "/".join(found.relative_to(path).parts)
        files += _members(found, inner[:-4]) if found.suffix.lower() == ".zip" else [loose_file(found, inner)]
    return sorted(files, key=lambda file: file.place.parts)


def below_common_folder(files: list[File]) -> dict[File, PurePosixPath]:
    """Each file's place without the folders that hold them all, such as the one at the top of a zip."""
    common = os.path.commonprefix([file.place.parts[:-1] for file in files])
    return {file: PurePosixPath(*file.place.parts[len(common) :]) for file in files}


def _walk(path: Path, seen: set[Path]) -> Iterator[Path]:
    with _explained(printable(str(path))):
        if path.is_file() or not path.exists():
            yield path
        elif path.is_dir() and path.resolve() not in seen:  # Links may form a loop.
            seen.add(path.resolve())
            for inner in sorted(path.iterdir()):
                yield from () if _HIDDEN.match(inner.name) else _walk(inner, seen)


def _members(path: Path, folder: str) -> Iterator[File]:
    with _explained(printable(str(path))):
        archive = zipfile.ZipFile(path)  # It closes with the last of its members.
    for member in archive.infolist():
        name = member.filename.replace("\\", "/").lstrip("/")
        with suppress(UnicodeError):  # macOS writes UTF-8 names without the flag that says so.
            name = name if member.flag_bits & 0x800 else name.encode("cp437").decode()
        if name and not name.endswith("/") and not any(map(_HIDDEN.match, PurePosixPath(name).parts)):
            place = _place(str(PurePosixPath(folder, name)))
            yield File(printable(f"{path}/{name}"), place, partial(archive.open, member))


def _place(name: str) -> PurePosixPath:
    # A name that is not UTF-8 reaches Python with surrogates, which no table can hold.
    place = PurePosixPath(os.fsencode(name).decode(errors="backslashreplace"))
    return place.with_suffix("") if place.suffix.lower() in (".gz", ".bz2", ".xz", ".zst") else place


@contextmanager
def _explained(label: str) -> Iterator[None]:
    """Each library has exceptions of its own for a file that it cannot read."""
    try:
        yield
    except (StylelibError, MemoryError):
        raise
    except Exception as error:
        cause = printable(" ".join(str(getattr(error, "strerror", None) or error).split())[:200])
        raise StylelibError(
            f"Cannot read {label} ({cause}): if it is damaged, cut short or not what its ending says, "
            "save it again."
        ) from None
