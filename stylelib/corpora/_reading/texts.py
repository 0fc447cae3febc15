"""Corpora of plain text files: by author, as stylo has them, CDS, and the Standardized Gutenberg Corpus."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from stylelib._runtime.errors import StylelibError
from stylelib.corpora._cutting import cut_work, strip_gutenberg
from stylelib.corpora._reading.decoding import is_text, lines_of, open_text, whole_text
from stylelib.corpora._reading.delimited import delimited_records
from stylelib.corpora._reading.files import File, below_common_folder
from stylelib.corpora._reading.hints import hint
from stylelib.corpora._reading.reading import NOT_TEXT, Reading, Row

LONG_WORK = 2000  # characters
SPGC_BOOK = re.compile(r"(PG\d+)_(text|raw)\.txt")

_STYLO_FOLDERS = {"corpus", "primary_set", "secondary_set", "reference_set", "training_set", "test_set"}
# Folders that divide a corpus and are not authors.
_SPLIT = re.compile("|".join([*_STYLO_FOLDERS, "(c50)?(train|test)", "training", "dev", "validation"]), re.I)
_CDS_STYLE = re.compile(
    r"aae|bible|coha[_\d-]*s?|(english_)?tweets?|joyce|lyrics|(romantic[_-])?poetry|shakespeare|switchboard"
)
_NO_ONE = {"", "anonymous", "unknown", "various"}


def documents(text: str, reading: Reading) -> list[str]:
    """A work's documents: itself if it is short, else its pieces. The hint `cut` overrides the length."""
    cut = len(text) > LONG_WORK if reading.hints.cut is None else reading.hints.cut
    return (cut and cut_work(text)) or [text]


def without_strays(files: list[File]) -> list[File]:
    """Text files less the few that lie beside the folders of texts, such as notes or stylo's own output."""
    inside = [file for file, place in below_common_folder(files).items() if len(place.parts) > 1]
    in_stylo = any(file.place.parent.name in _STYLO_FOLDERS for file in inside)
    return inside if in_stylo or 2 * len(inside) >= len(files) else files


def text_format(files: list[File], label: str) -> str:
    """How the folders and names of text files give their authors."""
    places = below_common_folder(files).values()
    stems = [place.stem for place in places]
    if any(len(place.parts) == 1 for place in places) or all(
        _SPLIT.fullmatch(str(place.parent)) for place in places
    ):
        if len(stems) > 2 and all(map(is_cds_style, stems)):
            return "cds"
        if all("_" in stem.strip("_") for stem in stems):
            return "stylo"
        raise StylelibError(
            f"The text files in {label} are neither in a folder per author nor all named Author_Title.txt: "
            f"arrange them so, or, if each file is one author, give {hint('format', 'author-files')}."
        )
    return "author-folders"


def text_rows(files: list[File], kind: str, reading: Reading) -> Iterator[Row]:
    """The documents of each file, with the file as their work."""
    for file, place in below_common_folder(files).items():
        if kind == "author-files":
            author, work = place.stem, place.stem
        elif kind == "stylo":
            # Three underscores part author and title where names hold single ones.
            author, _, work = place.stem.partition("___" if "___" in place.stem else "_")
        elif len(place.parts) > 1:
            folders = list(place.with_suffix("").parts)
            author = folders.pop(1 if len(folders) > 2 and _SPLIT.fullmatch(folders[0]) else 0)
            work = "/".join(folders)
        elif len(file.place.parts) > 1:
            author, work = file.place.parts[-2], place.stem
        else:
            reading.ignored_files.append(file.label)
            continue
        yield from _work_rows(file, author, work, kind, reading)


def is_cds_style(name: str) -> bool:
    return bool(_CDS_STYLE.fullmatch(name))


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
            yield from _work_rows(file, record["author"], book, "spgc", reading)


def _work_rows(file: File, author: str, work: str, kind: str, reading: Reading) -> Iterator[Row]:
    if (text := whole_text(file, reading)) is not None:
        reading.formats[kind] += 1
        for piece in documents(strip_gutenberg(text).rstrip("\n"), reading):
            yield author, piece, None, work, None


def _lines(file: File | None, reading: Reading) -> Iterator[str]:
    if file:
        with open_text(file, reading) as text:
            yield from (line.rstrip("\n") for line in lines_of(text, file))
