"""The two corpora in markup that no XML parser accepts: the Blog Authorship Corpus and Reuters-21578."""

import codecs
import re
from collections.abc import Iterator
from datetime import datetime

from stylelib.corpora._reading.decoding import whole_bytes
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.reading import Reading, Row
from stylelib.corpora._reading.reuters import articles
from stylelib.corpora._reading.times import microseconds

# Blogger wrote months in the blog's language. These starts cover the western European ones.
_MONTHS = (
    "jan|ene|gen",
    "f[eé][bv]",
    "m[aä]r|maa",
    "a[pbv]r",
    "ma[yijg]|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ago|ao[uû]",
    "se[pt]",
    "o[ckut]t",
    "no[vi]",
    "d[eéi][czs]",
)
_DATE = re.compile(r"(\d\d?), ?(\w+), ?(\d{4})")
_STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


def blog_rows(file: File, reading: Reading) -> Iterator[Row]:
    """One blogger's posts. The file's name, `id.gender.age.industry.sign.xml`, gives author and topic."""
    reading.formats["blogs"] += 1
    fields = file.place.stem.split(".")
    author, topic = (fields[0], fields[3]) if len(fields) == 5 else (file.place.stem, None)
    before, *posts = _decoded(file, reading, "utf-8").split("<post>")
    line = 1 + before.count("\n")
    for post in posts:
        text, closed, after = post.partition("</post>")
        if closed:
            time = _blog_time(before.partition("<date>")[2])
            if time is None:
                reading.notes["blog posts without a readable date, kept with no time"] += 1
            yield author, text.strip(), time, None, None if topic == "indUnk" else topic
        else:
            reading.malformed(f"{file.label}, line {line}", "a <post> is not closed")
        before = after if closed else post
        line += post.count("\n")


def reuters_rows(file: File, reading: Reading) -> Iterator[Row]:
    reading.formats["reuters"] += 1
    for line, row in articles(_decoded(file, reading, "latin-1")):
        if row["text"] is None:
            reading.malformed(f"{file.label}, line {line}", "a <REUTERS> article is not closed")
        else:
            yield (
                row["author"],
                row["text"],
                row["time"] and microseconds(row["time"]),
                row["work"],
                row["topic"],
            )


def _decoded(file: File, reading: Reading, usual: str) -> str:
    data = whole_bytes(file)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        # One blog can mix UTF-8 and Windows-1252, so the choice is made byte by byte.
        usual = "utf-8" if data.startswith(codecs.BOM_UTF8) else usual
        text = data.decode(reading.hints.encoding or usual, "surrogateescape").translate(_STRAY_BYTES)
    return text.replace("\r\n", "\n")


def _blog_time(date: str) -> int | None:
    if match := _DATE.match(date.strip()):
        for month, start in enumerate(_MONTHS, 1):
            if re.match(start, match[2], re.I):
                try:
                    return microseconds(datetime(int(match[3]), month, int(match[1])))
                except ValueError:
                    break
    return None
