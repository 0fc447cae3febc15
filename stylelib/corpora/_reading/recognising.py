"""Telling what kind of corpus a path holds, and handing its files to the right reader."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from stylelib.corpora._reading import layouts, luar, markup, tei, texts
from stylelib.corpora._reading.decoding import open_text
from stylelib.corpora._reading.delimited import find_header
from stylelib.corpora._reading.files import File, below_common_folder, files_of, loose_file
from stylelib.corpora._reading.formats import SUFFIXES, records_of, table_format
from stylelib.corpora._reading.hints import TABLE_FORMATS, TEXT_FORMATS, hint
from stylelib.corpora._reading.json_records import records_and_faults
from stylelib.corpora._reading.metadata import find_metadata
from stylelib.corpora._reading.reading import Reading, Row, printable
from stylelib.corpora._reading.tables import table_rows
from stylelib.corpora._reading.unread import refuse_messages, refuse_unread
from stylelib.errors import StylelibError

_ABOUT_THE_CORPUS = re.compile(
    r"(readme|licen[cs]e|source|citation|copying|(.*/)?metadata)(\.md|\.txt)?", re.I
)
_PUSHSHIFT_DUMP = re.compile(r"R[CS]_(v2_)?\d{4}-\d\d(-\d\d)?|\w+_(comments|submissions)")
# What Hugging Face keeps beside a data set's rows. Its caches hold copies of them.
_BESIDE_A_DATA_SET = re.compile(r"(dataset_info|dataset_dict|state)\.json|cache-.*\.arrow")


def rows_at(path: Path, reading: Reading) -> Iterator[Row]:
    """The rows of a file, a folder or a zip, in reading order."""
    label = printable(str(path))
    with files_of(path) as found:
        everything = _without_metadata(found)
        alone = len(everything) == 1
        kind, files = (
            (_kind_of_file(everything[0], reading), everything) if alone else _choose(everything, reading)
        )
        if not files:
            for file in everything[:10]:
                refuse_unread(file)
                refuse_messages(file)
            raise StylelibError(
                f"{label} holds no tables or text files: give the folder that has the corpus."
            )
        if kind not in ("convokit", "spgc", "cds"):
            chosen = set(files)
            reading.ignored_files += [file.label for file in everything if file not in chosen]
        if kind == "text":
            layout = hint("format", "author-folders")
            for file in files:
                refuse_messages(file, f"; only if it is all one author's, name the layout, as with {layout}")
            tables = [file for file in everything if SUFFIXES.get(file.suffix) in TABLE_FORMATS]
            if tables and (metadata := find_metadata(tables, files, reading)):
                reading.ignored_files.remove(metadata.table.label)
                yield from metadata.rows(reading)
                return
            kind = layouts.text_format(files, label)
        if kind not in ("table", "convokit"):
            _refuse_column_hints(kind, reading)

        if kind in TEXT_FORMATS:
            yield from texts.text_rows(files, kind, reading)
        elif kind == "cds":
            yield from texts.cds_rows(files + _beside(path, files, ".label"), reading)
        elif kind == "spgc":
            yield from texts.spgc_rows(files, label, reading)
        elif kind in ("xml", "tei", "blogs", "reuters"):
            readers = {"tei": tei.tei_rows, "blogs": markup.blog_rows, "reuters": markup.reuters_rows}
            for file in files:
                yield from readers[_kind_of_xml(file) if kind == "xml" else kind](file, reading)
        else:
            yield from _tables_rows(files, path, reading)


def _choose(files: list[File], reading: Reading) -> tuple[str, list[File]]:
    """The kind of corpus in a folder, and the files that belong to it."""
    hinted = reading.hints.format
    names = {file.place.name for file in files}
    groups: dict[str, list[File]] = {"table": [], "xml": [], "reuters": [], "text": []}
    for file in files:
        kind = "jsonl" if _PUSHSHIFT_DUMP.fullmatch(file.place.name) else SUFFIXES.get(file.suffix)
        if kind:
            groups["table" if kind in TABLE_FORMATS else kind].append(file)
    if hinted != "author-files":
        groups["text"] = layouts.without_strays(groups["text"])

    if hinted in TABLE_FORMATS:
        return "table", [file for file in groups["table"] if SUFFIXES.get(file.suffix) == hinted] or files
    if hinted == "spgc" or (not hinted and any(map(texts.SPGC_BOOK.fullmatch, names))):
        return "spgc", files
    if hinted == "cds" or (not hinted and any(name.endswith(".label") for name in names)):
        return "cds", files
    if hinted:
        return hinted, groups.get("xml" if hinted in ("tei", "blogs") else hinted, groups["text"]) or files
    if utterances := [file for file in files if file.place.name in ("utterances.jsonl", "utterances.json")]:
        return "convokit", utterances
    # Whatever there is most of is the corpus, and the rest is reported as ignored.
    return max(groups.items(), key=lambda group: len(group[1]))


def _kind_of_file(file: File, reading: Reading) -> str:
    refuse_unread(file)
    hinted = reading.hints.format
    if hinted in TABLE_FORMATS or (hinted == "cds" and file.suffix != ".txt"):
        return "table"
    if hinted:
        return hinted
    start = file.head(512).replace(b"\0", b"").lstrip(codecs.BOM_UTF8 + codecs.BOM_UTF16 + b" \t\r\n")
    if start.startswith(b"<") and b"<REUTERS" in start:
        return "reuters"
    if start.startswith(b"<") and b"<Blog>" in start:
        return "blogs"
    if start.startswith(b"<") and tei.is_tei(file):
        return "tei"
    if SUFFIXES.get(file.suffix) in ("xml", "reuters"):
        if not start:
            raise StylelibError(f"{file.label} is empty: download or save it again.")
        raise StylelibError(f"{file.label} is neither blog XML, TEI nor Reuters SGML: save it as a table.")
    if SUFFIXES.get(file.suffix) not in TABLE_FORMATS:
        refuse_messages(file)
    if SUFFIXES.get(file.suffix) == "text" and not start.startswith((b"{", b"[{")):
        # Excel saves tab-separated tables as .txt.
        with open_text(file, reading, newline="") as text:
            if find_header(text.read(1 << 16), reading)[0] < 2 and not reading.hints.columns:
                raise StylelibError(
                    f"{file.label} is one text, with no header that names an author and a text column: give "
                    f"a folder of texts, or {hint('format', 'author-files')} to read it as one author."
                )
    return "table"


def _kind_of_xml(file: File) -> str:
    return "tei" if tei.is_tei(file) else "blogs"


def _tables_rows(files: list[File], path: Path, reading: Reading) -> Iterator[Row]:
    stories: set[str] = set()
    for file, place in below_common_folder(files).items():
        kind = _table_format(file, reading)
        if kind in ("luar", "pan"):
            _refuse_column_hints(kind, reading)
            reading.formats[kind] += 1
        if kind == "luar":
            yield from luar.luar_rows(file, place, reading)
        elif kind == "pan":
            yield from luar.pan_rows(file, _truth_of(file, files, path), stories, reading)
        elif kind != "truth":
            records, unit = records_of(file, kind, reading)
            yield from table_rows(records, kind, file.label, unit, reading)
        elif len(files) == 1:
            raise StylelibError(
                f"{file.label} is a PAN truth file, with no texts: give the folder that also has the pairs."
            )


def _table_format(file: File, reading: Reading) -> str:
    kind = table_format(file, reading)
    if kind in ("json", "jsonl"):
        first = next(
            (found for _, found in records_and_faults(file, reading) if isinstance(found, dict)), None
        )
        return (first and luar.layout_of(first)) or kind
    return kind


def _truth_of(file: File, files: list[File], path: Path) -> File:
    names = (f"{file.place.stem}-truth.jsonl", f"{file.place.stem}_truth.jsonl", "truth.jsonl")
    for name in names:
        for other in files + _beside(path, files, name):
            if other.place == file.place.with_name(name):
                return other
    raise StylelibError(
        f"{file.label} holds PAN's pairs, without their authors: put {names[0]} or {names[2]} beside it."
    )


def _beside(path: Path, files: list[File], ending: str) -> list[File]:
    """The neighbours of a file that was given alone, whose names end so."""
    if len(files) > 1 or not path.is_file():
        return []
    neighbours = (loose_file(other, other.name) for other in sorted(path.parent.iterdir()))
    return [file for file in neighbours if file.place.name.endswith(ending)]


def _without_metadata(files: list[File]) -> list[File]:
    if any(file.suffix == ".arrow" for file in files):
        files = [file for file in files if not _BESIDE_A_DATA_SET.fullmatch(file.place.name)] or files
    placed = below_common_folder(files).items()
    return [file for file, place in placed if not _ABOUT_THE_CORPUS.fullmatch(str(place))] or files


def _refuse_column_hints(kind: str, reading: Reading) -> None:
    for role in reading.hints.columns:
        raise StylelibError(
            f"The hint {role} chooses a column, and the format {kind} has none: leave it out."
        )
