"""The two corpora in markup that no XML parser accepts: the Blog Authorship Corpus and Reuters-21578."""

import codecs
import html
import re
from collections.abc import Iterator

from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.reading import MAX_RECORD, Reading, Row, too_large
from stylelib.corpora._reading.times import microseconds, with_named_month

_BLOG_DATE = re.compile(r"\s*(\d\d?), ?(\w+), ?(\d{4})")
# The clock is optional because a few articles have a garbled one.
_WIRE_DATE = re.compile(r"(\d\d?)-([A-Z]{3})-(\d{4})(?: +((?:[01]?\d|2[0-3]):[0-5]\d:[0-5]\d))?")
_SIGN_OFF = re.compile(r"\sreuters?\Z", re.I)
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
            time = _time(_BLOG_DATE.match(before.partition("<date>")[2]))
            if time is None:
                reading.notes["blog posts without a readable date, kept with no time"] += 1
            yield author, text.strip(), time, None, None if topic == "indUnk" else topic
        else:
            reading.malformed(f"{file.label}, line {line}", "a <post> is not closed")
        before = after if closed else post
        line += post.count("\n")


def reuters_rows(file: File, reading: Reading) -> Iterator[Row]:
    """A row an article. The author is the byline, or "Reuters" without one, and the work is its NEWID.

    The topic is set only where the article has exactly one. The closing "Reuter" is not part of the text.
    """
    reading.formats["reuters"] += 1
    before, *articles = _decoded(file, reading, "latin-1").split("<REUTERS")
    line = 1 + before.count("\n")
    for article in articles:
        if "</REUTERS>" in article:
            byline = re.sub(r"(?i)^by |, ?reuters?$", "", " ".join(_text(article, "AUTHOR").split()))
            body = _SIGN_OFF.sub("", _text(article, "BODY")).rstrip()
            time = _time(_WIRE_DATE.search(_element(article, "DATE")))
            number = re.search(r'NEWID="(\d+)"', article)
            topics = re.findall(r"<D>([^<]*)</D>", _element(article, "TOPICS"))
            topic = topics[0] if len(topics) == 1 else None
            yield byline or "Reuters", body, time, number[1] if number else None, topic
        else:
            reading.malformed(f"{file.label}, line {line}", "a <REUTERS> article is not closed")
        line += article.count("\n")


def _decoded(file: File, reading: Reading, usual: str) -> str:
    if len(data := file.head(MAX_RECORD + 1)) > MAX_RECORD:
        raise too_large(file.label, "split the file")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        # One blog can mix UTF-8 and Windows-1252, so the choice is made byte by byte.
        usual = "utf-8" if data.startswith(codecs.BOM_UTF8) else usual
        text = data.decode(reading.hints.encoding or usual, "surrogateescape").translate(_STRAY_BYTES)
    text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    # Spaces at the end of every line are an editor's. At the end of only some, they are the writer's.
    return text if re.search(r"\S\n", text) else "\n".join(line.rstrip(" \t") for line in text.split("\n"))


def _element(article: str, tag: str) -> str:
    return article.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _text(article: str, tag: str) -> str:
    # html.unescape also drops the wire's control characters, such as &#3;.
    return html.unescape(_element(article, tag)).strip()


def _time(date: re.Match[str] | None) -> int | None:
    moment = date and with_named_month(*filter(None, date.groups()))
    return microseconds(moment) if moment else None
