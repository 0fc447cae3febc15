"""Published corpora with formats of their own: LUAR's, PAN's, blogs, Reuters, TEI, CDS and Gutenberg."""

import hashlib
import html
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from html.entities import entitydefs
from itertools import zip_longest
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, ParseError, XMLParser, fromstring

from stylelib.corpora.documents import Row, as_string, microseconds, pieces
from stylelib.corpora.files import File, Reading
from stylelib.corpora.folders import work_rows
from stylelib.corpora.tables import Record, json_records, records_of, whole_table
from stylelib.errors import StylelibError

SPGC_BOOK = re.compile(r"(PG\d+)_(text|raw)\.txt")

# Blogger wrote months in the blog's language. These starts cover western Europe, Estonian and Romanian.
_MONTHS = (
    "jan|ene|gen|jaan|ian f[eé][bv]|veeb m[aä]r|maa a[pbv]r ma[yijg]|mei ju+n|juin|giu|iun ju+l|juil|lug|iul "
    "aug|ago|ao[uû] se[pt] o[ckut]t no[vi] d[eéi][czst]"
)
_BLOG_DATE = re.compile(r"\s*(\d\d?), ?(\w+), ?(\d{4})")
# The clock is optional because a few articles have a garbled one.
_WIRE_DATE = re.compile(r"(\d\d?)-([A-Z]{3})-(\d{4})(?: +((?:[01]?\d|2[0-3]):[0-5]\d:[0-5]\d))?")
_AS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}
# What editors, printers and other writers put around a text in TEI.
_APPARATUS = re.compile(
    "front|back|head|note|fw|figure|gap|del|rdg|bibl|idno|byline|docAuthor|dateline|signed|trailer|epigraph"
    "|speaker|castList"
)
# \f ends a paragraph and \v a line. Neither can occur in XML, so they outlast the folding of its white space.
_BREAKS = dict.fromkeys(("p", "ab", "lg", "sp", "div", "stage", "item", "row"), "\f") | {"l": "\v"}
_BREAKS |= dict.fromkeys(("lb", "cell", "forename", "surname"), " ")


def luar_authors(
    file: File, reading: Reading
) -> Iterator[tuple[int, str | None, list[str | None], list[str | None] | None]]:
    """Each line's index, `author_id`, texts and topics."""
    # A skipped line keeps its index, or every later query would meet the wrong target.
    for index, (place, record) in enumerate(json_records(file, reading)):
        try:
            if record is not None:
                texts = _strings(record, "syms")
                lists = (key for key in ("topic", "action_type") if isinstance(record.get(key), list))
                topics = next(
                    (_strings(record, key) for key in lists if len(record[key]) == len(texts)), None
                )
                yield index, as_string(record.get("author_id")), texts, topics
        except ValueError as fault:
            reading.malformed(f"{file.label}, {place}", fault)


def luar_rows(file: File, place: PurePosixPath, reading: Reading) -> Iterator[Row]:
    """An author a line. The work is the file's role, such as `train` or `test_queries`.

    Each folder is a data set with ids of its own, so the folders in `place` become part of the author.
    Without an id, the author is the line's index in its split, as in `test-12`, so query and target agree.
    """
    role = re.sub(r"^data$", "train", place.stem.removesuffix("_raw"))
    split = re.sub(r"_?(queries|query|targets?)", "", role).strip("_") or "test"
    split = "train" if role == "validation" else split
    for index, name, texts, topics in luar_authors(file, reading):
        author = "/".join([*place.parent.parts, name or f"{split}-{index}"])
        yield from ((author, text, None, role, topic) for text, topic in zip_longest(texts, topics or []))


def pan_rows(file: File, others: list[File], seen: set[str], reading: Reading) -> Iterator[Row]:
    """Each story once, cut into documents. The work is a hash of the story, and the topic its fandom."""
    names = (f"{file.place.stem}-truth.jsonl", f"{file.place.stem}_truth.jsonl", "truth.jsonl")
    truths = [other for name in names for other in others if other.place == file.place.with_name(name)]
    if not truths:
        raise StylelibError(
            f"{file.label} holds PAN's pairs, without their authors: put {names[0]} beside it."
        )
    truth = {str(record.get("id")): record for _, record in records_of(truths[0], reading)}
    for place, record in records_of(file, reading):
        try:
            if "authors" not in (about := truth.get(str(record.get("id")), {})):
                raise ValueError(f"{truths[0].label} names no authors for its id")
            fandoms = _strings(record, "fandoms") if "fandoms" in record else [None, None]
            stories = list(zip(_strings(about, "authors"), _strings(record, "pair"), fandoms, strict=True))
        except ValueError as fault:
            reading.malformed(f"{file.label}, {place}", fault)
            continue
        for author, story, fandom in stories:
            if (work := hashlib.sha256(f"{author}\n{story}".encode()).hexdigest()[:16]) in seen:
                reading.dropped["story repeated in another pair"] += 1
            else:
                seen.add(work)
                yield from ((author, piece, None, work, fandom) for piece in pieces(story or "", reading))


def _strings(record: Record, key: str) -> list[str | None]:
    if not isinstance(values := record.get(key), list):
        raise ValueError(f"`{key}` is not a list")
    if key == "syms" and not all(isinstance(value, str | None) for value in values):
        raise ValueError("`syms` holds token ids or other values, not texts")
    return list(map(as_string, values))


def cds_rows(file: File, others: list[File], reading: Reading) -> Iterator[Row]:
    """A sentence a line. The style, from a `.label` file or else the path, is both author and topic."""
    split = file.place.stem if file.place.stem in ("train", "dev", "test") else None
    style = (split and file.place.parent.name) or file.place.stem
    labels = [other for other in others if other.place == file.place.with_suffix(".label")]
    columns = ((line.rstrip("\n") for line in one.lines(reading)) for one in (file, *labels))
    for number, (text, *label) in enumerate(zip_longest(*columns), 1):
        if None in (text, *label) and (text or any(label)):
            fault = f"{file.label} and {labels[0].label} differ in length from line {number}"
            raise StylelibError(f"{fault}: use files that have a label for each sentence.")
        if reading.is_text(f"{text}{label and label[0]}", f"{file.label}, line {number}"):
            name = label[0] if any(label) else style
            yield name, text, None, split, name


def spgc_rows(files: list[File], label: str, reading: Reading) -> Iterator[Row]:
    """The Standardized Project Gutenberg Corpus's English books by named authors. The work is the id."""
    if not (tables := [file for file in files if file.place.name == "metadata.csv"]):
        raise StylelibError(
            f"{label} has no metadata.csv to name the authors: give the folder that holds it."
        )
    catalogue = {record.get("id"): record for record in whole_table(tables[0], reading)}
    # `text` sorts after `raw`, and so replaces it.
    for book, file in {
        found[1]: file for file in files if (found := SPGC_BOOK.fullmatch(file.place.name))
    }.items():
        if (record := catalogue.get(book)) is None:
            reading.dropped["book not in metadata.csv"] += 1
        elif record.get("language", "en").strip("[]'\" ") != "en":
            reading.dropped["book not in English"] += 1
        elif record.get("author", "").strip().lower() in ("", "anonymous", "unknown", "various"):
            reading.dropped["book without a named author"] += 1
        else:
            yield from work_rows(file, (record["author"], None, None, book, None), "spgc", reading)


def blog_rows(file: File, reading: Reading) -> Iterator[Row]:
    """One blogger's posts. The file's name, `id.gender.age.industry.sign.xml`, gives author and topic."""
    fields = file.place.stem.split(".")
    author, topic = (fields[0], fields[3]) if len(fields) == 5 else (file.place.stem, None)
    for before, post in _elements(file, "<post>", "</post>", "utf-8", reading):
        if (time := _time(_BLOG_DATE.match(before.partition("<date>")[2]))) is None:
            reading.notes["blog posts without a readable date, kept with no time"] += 1
        yield author, post.strip(), time, None, None if topic == "indUnk" else topic


def reuters_rows(file: File, reading: Reading) -> Iterator[Row]:
    """A row an article. The author is the byline, or "Reuters" without one, and the work is its NEWID.

    The topic is set only where the article has exactly one. The closing "Reuter" is not part of the text.
    """
    for _, article in _elements(file, "<REUTERS", "</REUTERS>", "latin-1", reading):
        tags = ("AUTHOR", "BODY", "DATE", "TOPICS")
        byline, body, date, listed = (article.partition(f"<{t}>")[2].partition(f"</{t}>")[0] for t in tags)
        # html.unescape also drops the wire's control characters, such as &#3;.
        byline = re.sub(r"(?i)^by |, ?reuters?$", "", " ".join(html.unescape(byline).split()))
        body = re.sub(r"(?i)\sreuters?\Z", "", html.unescape(body).strip()).rstrip()
        number, topics = re.search(r'NEWID="(\d+)"', article), re.findall(r"<D>([^<]*)</D>", listed)
        topic = topics[0] if len(topics) == 1 else None
        yield byline or "Reuters", body, _time(_WIRE_DATE.search(date)), number[1] if number else None, topic


def _elements(file: File, start: str, end: str, usual: str, reading: Reading) -> Iterator[tuple[str, str]]:
    """What stands before and in each element, in markup that no XML parser accepts."""
    data = file.whole()
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = data.decode("utf-16", "replace")
    else:  # One blog can mix UTF-8 and Windows-1252, so the choice is made byte by byte.
        usual = "utf-8" if data.startswith(b"\xef\xbb\xbf") else usual
        text = data.decode(reading.hints.encoding or usual, "surrogateescape").translate(_AS_1252)
    text = text.replace("\r\n" if "\n" in text else "\r", "\n")
    # Spaces at the end of every line are an editor's. At the end of only some, they are the writer's.
    text = text if re.search(r"\S\n", text) else "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    before, *elements = text.split(start)
    line = 1 + before.count("\n")
    for element in elements:
        inside, closed, after = element.partition(end)
        if closed:
            yield before, inside
        else:
            reading.malformed(f"{file.label}, line {line}", f"a {end.replace('/', '')} is not closed")
        before, line = after if closed else element, line + element.count("\n")


def with_named_month(day: str, month: str, year: str, clock: str = "0:0:0") -> datetime | None:
    """The time, read without the locale, or None if a part of it is missing or unknown."""
    for number, start in enumerate(_MONTHS.split(), 1):
        if re.match(start, month, re.I):
            with suppress(ValueError):
                return datetime.strptime(f"{year}-{number}-{day} {clock}", "%Y-%m-%d %H:%M:%S")
    return None


def _time(date: re.Match[str] | None) -> int | None:
    moment = date and with_named_month(*filter(None, date.groups()))
    return microseconds(moment) if moment else None


def tei_rows(file: File, reading: Reading) -> Iterator[Row]:
    """The body of each work, in its original reading, under the author of its header's title statement.

    Joint authors count as one more author. The work is the file.
    """
    parser = XMLParser(encoding=reading.hints.encoding)
    parser.entity.update(entitydefs)  # Older files leave &mdash; and the like to a DTD, which is not fetched.
    try:
        root = fromstring(file.whole(), parser)
        works = [(work, _tei_text(text)) for work in root.iter() for text in work.findall("{*}text")]
    except (ParseError, ValueError, LookupError, RecursionError) as error:
        reading.malformed(file.label, f"its XML cannot be read ({error})", "mend it or its encoding")
        return
    for number, (element, text) in enumerate(works, 1):
        named = element.findall("{*}teiHeader/{*}fileDesc/{*}titleStmt/{*}author")
        if author := " & ".join(filter(None, (_tei_text(next(n.iterfind("{*}persName"), n)) for n in named))):
            work = f"{file.place.stem}/{number}" if len(works) > 1 else file.place.stem
            yield from ((author, piece, None, work, None) for piece in pieces(text, reading))
        else:
            reading.malformed(file.label, "its header names no author", "add an <author> to <titleStmt>")


def _tei_text(element: Element) -> str:
    def parts(parent: Element) -> Iterator[str]:
        yield parent.text or ""
        for child in parent:
            tag = child.tag.rpartition("}")[2]
            emended = tag in ("corr", "reg", "expan") and parent.tag.endswith("choice")
            if not (emended or _APPARATUS.fullmatch(tag)):
                edge = "\0" if child.get("break") == "no" else _BREAKS.get(tag, "")
                yield from (edge, *parts(child), edge)
            yield child.tail or ""

    text = re.sub(" ?\0 ?", "", re.sub(r"[ \t\r\n]+", " ", "".join(parts(element)))).strip()
    return re.sub(r" ?[\f\v][ \f\v]*", lambda gap: "\n\n" if "\f" in gap[0] else "\n", text)
