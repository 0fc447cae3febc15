"""Corpora of plain text files: by author, as stylo has them, CDS, and the Standardized Gutenberg Corpus."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from stylelib.corpora._reading.decoding import is_text, lines_of, open_text, whole_text
from stylelib.corpora._reading.delimited import delimited_records
from stylelib.corpora._reading.files import File
from stylelib.corpora._reading.layouts import credits_of
from stylelib.corpora._reading.reading import NOT_TEXT, Reading, Row
from stylelib.corpora._reading.times import Time
from stylelib.corpora.passages import LONG_WORK, cut_work, strip_gutenberg
from stylelib.errors import StylelibError

SPGC_BOOK = re.compile(r"(PG\d+)_(text|raw)\.txt")

_NO_ONE = {"", "anonymous", "unknown", "various"}
# Settings in YAML or TOML, as Jekyll, Hugo and pandoc have them. Prose between two rules does not match.
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?:#.*\n|[ \t]*\n)*+(?=[\w-]+ ?[:=])"
    r"(?:(?:[\w-]+(?: \w+)? ?[:=].*|[ \t#\[\]].*|- .*|)\n)++(?:\1|\.\.\.)[ \t]*(?:\n\s*|\Z)"
)
# The paragraphs after Gutenberg's header in which its volunteers sign.
_CREDITS = re.compile(
    r"(?:\s*(?:(?:this |the )?(?:project gutenberg )?(?:e-?text|e-?book|file|text) (?:was |has been )?)?"
    r"(?:(?:produced|prepared|transcribed|scanned|digiti[sz]ed|proofread) (?:by|from)|credits?:"
    r"|note: project gutenberg|transcriber['’]?s notes?).*\n(?:[ \t]*\S.*\n){0,20}[ \t]*\n)+(?:[ \t]*\n)*",
    re.I,
)


def documents(text: str, reading: Reading) -> list[str]:
    """A work's documents: itself if it is short, else its pieces. The hint `cut` overrides the length."""
    cut = len(text) > LONG_WORK if reading.hints.cut is None else reading.hints.cut
    return (cut and cut_work(text)) or [text]


def text_rows(files: list[File], kind: str, reading: Reading) -> Iterator[Row]:
    """The documents of each file, with the file as their work."""
    credits = credits_of(files, kind)
    reading.ignored_files += [file.label for file in files if file not in credits]
    for file, (author, work, topic) in credits.items():
        yield from work_rows(file, (author, None, work, topic), kind, reading)


def cds_rows(files: list[File], reading: Reading) -> Iterator[Row]:
    """A sentence a line. The style, from a `.label` file or else the path, is both author and topic."""
    by_place = {file.place: file for file in files}
    for file in (file for file in files if file.suffix == ".txt"):
        reading.formats["cds"] += 1
        split = file.place.stem if file.place.stem in ("train", "dev", "test") else None
        style = (split and file.place.parent.name) or file.place.stem
        labels = by_place.get(file.place.with_suffix(".label"))
        for number, (text, label) in enumerate(
            zip_longest(_lines(file, reading), _lines(labels, reading)), 1
        ):
            if labels and None in (text, label) and (text or label):
                raise StylelibError(
                    f"{file.label} and {labels.label} differ in length from line {number}: "
                    "use files that have a label for each sentence."
                )
            if is_text(f"{text}{label}"):
                yield label or style, text, None, split, label or style
            else:
                reading.malformed(f"{file.label}, line {number}", NOT_TEXT)


def spgc_rows(files: list[File], label: str, reading: Reading) -> Iterator[Row]:
    """The English books with a named author. The work is the book's id."""
    metadata = next((file for file in files if file.place.name == "metadata.csv"), None)
    if metadata is None:
        raise StylelibError(
            f"{label} has no metadata.csv to name the books' authors: give the folder that holds both."
        )
    catalogue = {record.get("id"): record for _, record in delimited_records(metadata, reading)}
    # `text` sorts after `raw`, and so replaces it.
    matches = ((SPGC_BOOK.fullmatch(file.place.name), file) for file in files)
    for book, file in {match[1]: file for match, file in matches if match}.items():
        record = catalogue.get(book)
        if record is None:
            reading.dropped["book not in metadata.csv"] += 1
        elif record.get("language", "en").strip("[]'\" ") != "en":
            reading.dropped["book not in English"] += 1
        elif record.get("author", "").strip().lower() in _NO_ONE:
            reading.dropped["book without a named author"] += 1
        elif not is_text(record["author"]):
            reading.malformed(f"{metadata.label}, book {book}", NOT_TEXT)
        else:
            yield from work_rows(file, (record["author"], None, book, None), "spgc", reading)


def work_rows(
    file: File, about: tuple[str | None, Time | None, str, str | None], kind: str, reading: Reading
) -> Iterator[Row]:
    """The documents of one file, `about` which its author, time, work and topic are known."""
    author, time, work, topic = about
    if (text := whole_text(file, reading)) is not None:
        reading.formats[kind] += 1
        for piece in documents(own_writing(text).rstrip("\n"), reading):
            yield author, piece, time, work, topic


def own_writing(text: str) -> str:
    """`text` without front matter, or without what Project Gutenberg adds."""
    book = strip_gutenberg(text)
    metadata = (_FRONT_MATTER if book == text else _CREDITS).match(book)
    return book[metadata.end() :] if metadata else book


def _lines(file: File | None, reading: Reading) -> Iterator[str]:
    if file:
        with open_text(file, reading) as text:
            yield from (line.rstrip("\n") for line in lines_of(text, file))
