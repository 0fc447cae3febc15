"""Bytes to text: finding the encoding, and reading within the limit on a record's size."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.hints import hint
from stylelib.corpora._reading.reading import MAX_RECORD, NOT_TEXT, Reading, too_large
from stylelib.errors import StylelibError

GUESSED = ("cp1252", "gb18030")

_CHUNK = 1 << 20
_SEARCHED_CHUNKS = 64
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_HANZI = re.compile("[\u4e00-\u9fff]")
# Stray bytes, private characters, and a lone character inside a Latin word.
_NOT_CHINESE = re.compile("[\ud800-\uf8ff]|[A-Za-z][\u4e00-\u9fff][A-Za-z]")
# Western languages put accents among plain letters. Other scripts, read as Windows-1252, give runs and signs.
_NOT_WESTERN = re.compile("[¡-ÿ]{4,}|[a-zà-ÿ][³¹¿±¶¼¾][a-zà-ÿ]|[‚ƒ][^ ][‚ƒ]|[a-z][ŽŸˆ‡][a-z]|[a-z]Õ[a-z]")


def is_text(text: str) -> bool:
    """False if `text` holds an undecodable byte or half of a surrogate pair."""
    return text.isascii() or not _SURROGATE.search(text)


@contextmanager
def open_text(file: File, reading: Reading, *, newline: str | None = None) -> Iterator[IO[str]]:
    """The file as text, without its BOM. Stray bytes are kept as surrogates, to be reported by line."""
    if file not in reading.encodings:
        reading.encodings[file] = _detect(file, reading)
    with file.open() as stream:
        encoding = "utf-8-sig" if reading.encodings[file] == "utf-8" else reading.encodings[file]
        try:
            yield io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline=newline)
        except UnicodeError:
            remedy = "save it again as UTF-8" + reading.offer("give the hint encoding")
            raise StylelibError(f"{file.label} is not valid {encoding}: {remedy}.") from None


def lines_of(text: IO[str], file: File) -> Iterator[str]:
    """The lines of an open file, with their ends."""
    number = 0
    while line := text.readline(MAX_RECORD + 1):
        number += 1
        if len(line) > MAX_RECORD:
            raise too_large(f"{file.label}, line {number}")
        yield line


def whole_text(file: File, reading: Reading) -> str | None:
    """A file that is one record, with `\\n` for its line ends. None if it was skipped as malformed."""
    with open_text(file, reading) as stream:
        text = stream.read(MAX_RECORD + 1)
    if len(text) > MAX_RECORD:
        raise too_large(file.label, "split the file")
    if stray := _SURROGATE.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        reading.malformed(f"{file.label}, line {line}", NOT_TEXT)
        return None
    return text


def _detect(file: File, reading: Reading) -> str:
    """The file's encoding: by its BOM, else by the hint, else from its first bytes beyond ASCII."""
    with file.open() as stream:
        sample = stream.read(_CHUNK)
        for bom, encoding in _BOMS:
            if sample.startswith(bom):
                return encoding
        if hinted := reading.hints.encoding:
            return codecs.lookup(hinted).name
        even, odd = sample[:400:2].count(0), sample[1:400:2].count(0)
        if abs(even - odd) > len(sample[:400]) / 10:
            return "utf-16-be" if even > odd else "utf-16-le"
        for _ in range(_SEARCHED_CHUNKS):
            if not sample or not sample.isascii():
                break
            sample = stream.read(_CHUNK)
        # End at a line's end, and not inside a character.
        sample += stream.readline(_CHUNK)

    as_utf8 = sample.decode(errors="surrogateescape")
    stray = len(_SURROGATE.findall(as_utf8))
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= 2 * stray:
        return "utf-8"
    # Not charset-normalizer, which takes much Windows-1252 for Windows-1250, and refuses some real GBK.
    if _is_gbk(sample):
        return "gb18030"
    western = sample.decode("cp1252", "surrogateescape")
    odd_characters = sum(map(len, _NOT_WESTERN.findall(western))) + len(_SURROGATE.findall(western))
    if odd_characters < 0.1 * stray and b"\0" not in sample:
        return "cp1252"
    remedy = "save it as UTF-8" + reading.offer(f"name its encoding, as with {hint('encoding', 'cp1251')}")
    raise StylelibError(f"{file.label} is not text in UTF-8, UTF-16, Windows-1252 or GBK: {remedy}.")


def _is_gbk(sample: bytes) -> bool:
    # Almost any two bytes are a GBK character, so ask for the 3,755 common ones that make up real Chinese.
    text = sample.decode("gb18030", "surrogateescape")
    leads = [
        code[0] if len(code := hanzi.encode("gb2312", "ignore")) == 2 else 0 for hanzi in _HANZI.findall(text)
    ]
    faults = len(_NOT_CHINESE.findall(text))
    common = sum(0xB0 <= lead <= 0xD7 for lead in leads)
    # Korean uses only the first part of the same range.
    korean = len(leads) > 30 and sum(lead > 0xC8 for lead in leads) < 0.03 * len(leads)
    return common > 0.6 * len(leads) and faults < 0.1 * len(leads) and not korean
