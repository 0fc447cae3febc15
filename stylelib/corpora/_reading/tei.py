"""Works in the XML of the Text Encoding Initiative."""

import re
from collections.abc import Iterator
from html.entities import entitydefs
from xml.etree.ElementTree import Element, ParseError, XMLParser, fromstring

from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.reading import MAX_RECORD, Reading, Row, too_large
from stylelib.corpora._reading.texts import documents

_ROOT = re.compile(rb"<(\w+:)?(TEI|TEI\.2|teiCorpus)[\s>]")
# What editors, printers and other writers put around the text.
_APPARATUS = re.compile(
    "front|back|head|note|fw|figure|gap|del|rdg|bibl|idno|byline|docAuthor|dateline|signed|trailer|epigraph"
    "|speaker|castList"
)
_EMENDED = ("corr", "reg", "expan")
# Neither mark can occur in XML, so they outlast the folding of its white space.
_PARAGRAPH, _LINE = "\f", "\v"
_BREAKS = dict.fromkeys(("p", "ab", "lg", "sp", "div", "stage", "item", "row"), _PARAGRAPH) | {
    "l": _LINE,
    "lb": " ",
    "cell": " ",
    "forename": " ",
    "surname": " ",
}
_NO_BREAK = "\0"


def is_tei(file: File) -> bool:
    return bool(_ROOT.search(file.head(1 << 14).replace(b"\0", b"")))


def tei_rows(file: File, reading: Reading) -> Iterator[Row]:
    """The body of each work, under the author of its header's title statement. The work is the file."""
    reading.formats["tei"] += 1
    if len(data := file.head(MAX_RECORD + 1)) > MAX_RECORD:
        raise too_large(file.label, "split the file")
    parser = XMLParser(encoding=reading.hints.encoding)
    parser.entity.update(entitydefs)  # Older files leave &mdash; and the like to a DTD, which is not fetched.
    try:
        root = fromstring(data, parser)
        works = [(_author(work), _text(text)) for work in root.iter() for text in work.findall("{*}text")]
    except (ParseError, ValueError, LookupError, RecursionError) as error:
        reading.malformed(file.label, f"its XML cannot be read ({error})", "mend it or its encoding")
        return
    for number, (author, text) in enumerate(works, 1):
        if not author:
            reading.malformed(file.label, "its header names no author", "add an <author> to <titleStmt>")
            continue
        work = f"{file.place.stem}/{number}" if len(works) > 1 else file.place.stem
        for piece in documents(text, reading):
            yield author, piece, None, work, None


def _author(work: Element) -> str:
    """Joint authors count as one more author. Of several names for one, the first is taken."""
    authors = work.findall("{*}teiHeader/{*}fileDesc/{*}titleStmt/{*}author")
    return " & ".join(filter(None, (_text(next(one.iterfind("{*}persName"), one)) for one in authors)))


def _text(element: Element) -> str:
    text = re.sub(r"[ \t\r\n]+", " ", "".join(_pieces(element)))
    text = re.sub(f" ?{_NO_BREAK} ?", "", text).strip()
    return re.sub(r" ?[\f\v][ \f\v]*", lambda gap: "\n\n" if _PARAGRAPH in gap[0] else "\n", text)


def _pieces(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        tag = child.tag.rpartition("}")[2]
        if not _APPARATUS.fullmatch(tag) and not (tag in _EMENDED and element.tag.endswith("choice")):
            edge = _NO_BREAK if child.get("break") == "no" else _BREAKS.get(tag, "")
            yield from (edge, *_pieces(child), edge)
        yield child.tail or ""
