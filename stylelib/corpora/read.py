"""Reading a corpus: telling what a path holds, and gathering its documents in one table."""

import os
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from stylelib import cache
from stylelib.corpora import folders, formats, tables
from stylelib.corpora.corpus import COLUMNS, documents_table, packed
from stylelib.corpora.documents import DayComesFirst, Row, as_name, names_in, table_rows
from stylelib.corpora.files import (
    TABLE_FORMATS,
    TEXT_FORMATS,
    File,
    Reading,
    below_common_folder,
    check_hints,
    files_of,
    hint,
    loose_file,
    printable,
    shown,
)
from stylelib.errors import StylelibError

Corpus: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_BATCH = 8_000_000  # characters
_DELETED = ("[deleted]", "[removed]")
_SCHEMA = pa.schema(
    (name, pa.timestamp("us", "UTC") if name == "time" else pa.large_string()) for name in COLUMNS
)
# The last are what Hugging Face keeps beside a data set's rows. Its caches hold copies of them.
_ABOUT_THE_CORPUS = re.compile(
    r"(?i)(readme|licen[cs]e|source|citation|copying|(.*/)?metadata)(\.md|\.txt)?"
    r"|(.*/)?((dataset_info|dataset_dict|state)\.json|cache-.*\.arrow)"
)
_PUSHSHIFT_DUMP = re.compile(r"R[CS]_(v2_)?\d{4}-\d\d(-\d\d)?|\w+_(comments|submissions)")
_MARKUP = {
    "reuters": ("<REUTERS", formats.reuters_rows),
    "blogs": ("<Blog>", formats.blog_rows),
    "tei": (r"<(\w+:)?(TEI|TEI\.2|teiCorpus)[\s>]", formats.tei_rows),
}
_SENDER = r"(<[^>\n]+>|[^:\n]{1,40}:) "
_SENT = r"\[?(?:\d+[/.-]\d+[/.-]\d+,? |(?<=\[))\d\d?[:.]\d\d[\d:. APMapm]*(?:\] |- )"  # WhatsApp, IRC
# Formats with no reader, by a file's ending and its start. In mail and chats, several voices pass for one.
_UNREAD = {
    r"\.(docx?|odt|rtf|pdf|xls|ods)\n": "a document of Word or another office program",
    r"\.t(ar|gz)\n": "a tar archive (unpack it)",
    r".*\nversion https://git-lfs": "a pointer to Git LFS (run `git lfs pull`)",
    r"\.(mbox|emlx?|msg|pst)\n|.*\n(From \S+ +\w{3} \w{3} .*\n[\w-]+: "
    r"|(?=.*\n[\w-]+: )([\w-]+:.*\n|[ \t].*\n)*From: .*@)": "mail",
    rf"(?:.*\n){{1,5}}{_SENT}{_SENDER}(?:.*\n)+?{_SENT}(?!\1){_SENDER}": "a chat export",
}


def read_corpus(path: Corpus, **hints: Any) -> pd.DataFrame:
    """Read a file, a folder, a zip or a DataFrame as a table with a row for each document.

    The columns are author, text, time, work and topic, of which the last three may be null. Rows are in
    reading order, and texts are as written. The hints settle what the files leave open:

    - `author`, `text`, `time`, `work`, `topic`: the column to use. False leaves one of the last three null.
    - `format`, `encoding`, `sheet`: used in place of what would be recognised.
    - `dayfirst`: whether 01/02/2024 is in February.
    - `cut`: whether to cut texts into paragraphs. By default only long text files and PAN's stories are.
    - `min_documents`, `max_documents`: drop the authors who have fewer, or more.
    - `skip_malformed`: skip the records that cannot be read, and do not stop at the first.
    """
    table, reading = read_with_account(path, hints)
    reading.warn()
    return table


def read_with_account(path: Corpus, hints: Mapping[str, Any]) -> tuple[pd.DataFrame, Reading]:
    """The table, and the account of what was recognised and dropped."""
    reading = Reading(check_hints(hints))
    rows = rows_of(path, reading)
    try:
        with cache.progress(rows, "Reading", unit=" documents") as counted:
            table = _collect(counted, reading)
    except DayComesFirst:
        return read_with_account(path, {**hints, "dayfirst": True})
    except OSError as error:
        raise StylelibError(f"Cannot write to {cache.folder()} ({error}): free space, or move it.") from None
    if reading.open_date and reading.dayfirst is None:
        raise StylelibError(
            f"{reading.open_date} could have the day or the month first, and no other date settles it: "
            f"give {hint('dayfirst', True)}, or false for the month first."
        )
    if table.empty:
        dropped = ", ".join(f"{reason}: {count:,}" for reason, count in reading.dropped.items())
        raise StylelibError(
            f"{_label(path)} has no documents (dropped {dropped or 'none'}): check it and the hints."
        )
    return table, reading


def rows_of(path: Corpus, reading: Reading) -> Iterator[Row]:
    """A corpus's documents, one at a time. Rows that lack an author or a text are only counted."""
    if isinstance(path, pd.DataFrame):
        return _kept(table_rows(tables.frame_records(path), "dataframe", _label(path), reading), reading)
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise StylelibError(f"A corpus cannot be {shown(path)}: give a file, a folder or a DataFrame.")
    return _kept(_rows_at(_place(path), _label(path), reading), reading)


def corpus_files(path: Path) -> list[File]:
    """The files at `path`, less those that describe the corpus, such as its README."""
    placed = below_common_folder(found := files_of(path)).items()
    return [file for file, place in placed if not _ABOUT_THE_CORPUS.fullmatch(str(place))] or found


def _place(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own fails on an unknown user)


def _label(path: Corpus) -> str:
    return "The DataFrame" if isinstance(path, pd.DataFrame) else printable(str(_place(path)))


def read_unlabelled(paths: Iterable[Path], column: str | None = None) -> pd.Series:
    """Texts of unknown authors, by where they are: a text file each, or a table's rows under `column`."""

    def text_columns(names: list[str]) -> list[str]:
        return tables.candidates("text", names, column) or tables.candidates("text", names)

    def texts_of(file: File) -> list[tuple[str, str]]:
        if file.kind == "text" or not file.place.suffix:
            return [(file.label, folders.own_writing(file, reading) or "")]
        if file.kind not in TABLE_FORMATS:
            raise StylelibError(f"{file.label} is neither a text file nor a table: save it as .txt or .csv.")
        records = tables.whole_table(file, reading)
        if len(found := text_columns(names_in(records))) != 1:
            raise StylelibError(f"{file.label} must have rows, and one column of texts: head that “text”.")
        return [(f"{file.label}, text {n}", str(row.get(found[0]) or "")) for n, row in enumerate(records, 1)]

    reading = Reading(is_header=lambda cells: bool(text_columns(cells)))
    texts: list[tuple[str, str]] = []
    for path in paths:
        if not (files := files_of(path.expanduser())):
            raise StylelibError(f"{printable(str(path))} holds no file: give the texts to attribute.")
        texts += [text for file in files for text in texts_of(file)]
    reading.warn()
    return pd.DataFrame(texts, columns=["source", "text"]).set_index("source")["text"]


def _rows_at(path: Path, label: str, reading: Reading) -> Iterator[Row]:
    kind, files = _choose(found := corpus_files(path), reading)
    if not reading.hints.format and (kind == "text" or len(found) == 1 or not files):
        for file in files or found[:10]:
            _refuse_unread(file)
    if not files:
        raise StylelibError(f"{label} holds no tables or text files: give the folder that has the corpus.")
    if kind not in ("convokit", "spgc", "cds"):
        reading.ignored_files += sorted({file.label for file in found} - {file.label for file in files})
    if kind == "text":
        for table in (file for file in found if file.kind in TABLE_FORMATS):
            if rows := folders.listed_rows(table, files, reading):
                return rows
        if path.is_file() and len(found) == 1:
            raise StylelibError(
                f"{label} is one text, with no header that names an author and a text column: give a "
                f"folder of texts, or {hint('format', 'author-files')} to read it as one author.",
                no_authors=True,
            )
        kind = folders.find_layout(files, label)
    if kind not in ("table", "convokit"):
        _refuse_column_hints(kind, reading)
    if kind in TEXT_FORMATS:
        return folders.layout_rows(files, kind, reading)
    if kind == "spgc":
        return formats.spgc_rows(files, label, reading)
    return _files_rows(files, kind, path, reading)


def _choose(files: list[File], reading: Reading) -> tuple[str, list[File]]:
    """The kind of corpus, and the files that belong to it."""
    hinted, names = reading.hints.format, {file.place.name for file in files}
    if len(files) == 1:
        return _kind_of_one(files[0], reading), files
    groups = {
        "table": [f for f in files if f.kind in TABLE_FORMATS or _PUSHSHIFT_DUMP.fullmatch(f.place.name)],
        "xml": [file for file in files if file.kind == "xml"],
        "text": [file for file in files if file.kind == "text"],
    }
    if hinted != "author-files":
        groups["text"] = folders.without_strays(groups["text"])
    if hinted in TABLE_FORMATS:
        return "table", [file for file in files if file.kind == hinted] or files
    if hinted == "spgc" or (not hinted and any(map(formats.SPGC_BOOK.fullmatch, names))):
        return "spgc", files
    if hinted == "cds" or (not hinted and any(name.endswith(".label") for name in names)):
        return "cds", files
    if hinted:
        return hinted, groups["xml" if hinted in _MARKUP else "text"] or files
    if utterances := [file for file in files if file.place.name in ("utterances.jsonl", "utterances.json")]:
        return "convokit", utterances
    return max(groups.items(), key=lambda group: len(group[1]))


def _kind_of_one(file: File, reading: Reading) -> str:
    if hinted := reading.hints.format:
        return "table" if hinted in TABLE_FORMATS or (hinted == "cds" and file.kind != "text") else hinted
    if file.kind == "xml" or (file.head().startswith("<") and _markup_of(file)):
        return "xml"
    if file.kind != "text" or reading.hints.columns or file.head().startswith(("{", "[{")):
        return "table"
    return "table" if tables.find_header(file, reading)[0] == 2 else "text"  # Excel saves a TSV as .txt.


def _markup_of(file: File) -> str | None:
    head = file.head()
    return next((name for name, (sign, _) in _MARKUP.items() if re.search(sign, head)), None)


def _files_rows(files: list[File], kind: str, path: Path, reading: Reading) -> Iterator[Row]:
    """The rows of tables and of published corpora, file by file."""

    def neighbours() -> list[File]:
        return list(map(loose_file, path.parent.iterdir())) if len(files) == 1 and path.is_file() else files

    stories: set[str] = set()
    for file, place in below_common_folder(files).items():
        name = _format_of(file, reading) if kind in ("table", "convokit") else kind
        name = (_markup_of(file) or name) if kind == "xml" else name
        if name in TABLE_FORMATS:
            yield from table_rows(tables.records_of(file, reading), name, file.label, reading)
        elif name in ("xml", "truth") and len(files) == 1:
            what = "neither blog XML, TEI nor Reuters SGML" if name == "xml" else "PAN's truth, with no texts"
            raise StylelibError(f"{file.label} is {what}: give a table, or the folder that has the texts.")
        elif name == "xml":
            reading.ignored_files.append(file.label)
        elif name != "truth" and (name != "cds" or file.place.suffix.lower() == ".txt"):
            _refuse_column_hints(name, reading)
            reading.formats[name] += 1
            match name:
                case "luar":
                    yield from formats.luar_rows(file, place, reading)
                case "pan":
                    yield from formats.pan_rows(file, neighbours(), stories, reading)
                case "cds":
                    yield from formats.cds_rows(file, neighbours(), reading)
                case _:
                    yield from _MARKUP[name][1](file, reading)


def _format_of(file: File, reading: Reading) -> str:
    """A table's format, or for JSON with a layout of its own `luar`, `pan` or PAN's `truth`."""
    if (kind := tables.table_format(file, reading)) not in ("json", "jsonl"):
        return kind
    trial = Reading(reading.hints.model_copy(update={"skip_malformed": True}), encodings=reading.encodings)
    _, first = next(tables.records_of(file, trial), ("", {}))
    if isinstance(first.get("syms"), list) or isinstance(first.get("pair"), list):
        return "luar" if "syms" in first else "pan"
    return "truth" if {"id", "same"} <= first.keys() <= {"id", "same", "authors"} else kind


def _refuse_unread(file: File) -> None:
    start = f"{file.place.suffix.lower()}\n{file.head()}"
    for sign, what in _UNREAD.items():
        if re.match(sign, start):
            raise StylelibError(
                f"{file.label} is {what}, which is not read: export the authors and their texts as a table "
                f"or as .txt files. To read such files as they are, give {hint('format', 'LAYOUT')}."
            )


def _refuse_column_hints(kind: str, reading: Reading) -> None:
    for role in reading.hints.columns:
        raise StylelibError(
            f"The hint {role} chooses a column, and the format {kind} has none: leave it out."
        )


def _collect(rows: Iterable[Row], reading: Reading) -> pd.DataFrame:
    """The table, less the authors whom the hints filter out. Until those are known, rows wait on disk."""
    least, most = reading.hints.min_documents, reading.hints.max_documents
    counts: Counter[str] = Counter()
    # The spool has no name on disk, so an interrupted run leaves nothing behind.
    with tempfile.SpooledTemporaryFile(8 * _BATCH, dir=str(cache.folder())) as spool:
        with pa.ipc.new_stream(spool, _SCHEMA) as writer:
            for batch in packed(rows, _BATCH, lambda row: len(row[1]) + 200):
                columns = list(map(list, zip(*batch, strict=True)))
                writer.write_batch(pa.record_batch(columns, schema=_SCHEMA))
                counts.update(columns[0])
        reading.textless -= counts.keys()
        reading.dropped += {
            "author below min_documents": sum(n for n in counts.values() if least and n < least),
            "author above max_documents": sum(n for n in counts.values() if most and n > most),
        }
        kept = {author for author, count in counts.items() if (least or 0) <= count <= (most or count)}
        reading.namesakes = list(_namesakes(sorted(kept)))
        spool.seek(0)
        stored = pa.ipc.open_stream(spool)
        filtered = (batch.filter([name in kept for name in batch["author"].to_pylist()]) for batch in stored)
        batches = list(filtered if least or most else stored)
    strings = {pa.large_string(): pd.StringDtype("pyarrow")}
    return documents_table(pa.Table.from_batches(batches, _SCHEMA).to_pandas(types_mapper=strings.get))


def _namesakes(authors: list[str]) -> Iterator[tuple[str, str]]:
    """Names that may be one person's. They are not joined, since ids can differ in case alone."""
    first: dict[str, str] = {}
    for author in authors:
        other = first.setdefault(unicodedata.normalize("NFKC", author).casefold().rstrip("."), author)
        if other != author:
            yield other, author


def _kept(rows: Iterable[Row], reading: Reading) -> Iterator[Row]:
    for author, text, time, work, topic in rows:
        author = as_name(author)
        if not text or text.isspace():
            reading.dropped["no text"] += 1
            reading.textless |= {author} if author and author not in _DELETED else set()
        elif not author or author in _DELETED or text in _DELETED:
            reading.dropped["[deleted] or [removed]" if author else "no author"] += 1
        else:
            yield author, text, time, as_name(work), as_name(topic)
