"""Folders of text files, whose authors stand in the paths or in a table beside them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from stylelib.corpora.documents import CDS_STYLE, Row, as_string, names_in, pieces, table_rows
from stylelib.corpora.files import File, Reading, below_common_folder, hint, shown
from stylelib.corpora.passages import strip_gutenberg
from stylelib.corpora.tables import Record, candidates, records_of, table_format
from stylelib.errors import StylelibError

_STYLO_FOLDER = "corpus|(primary|secondary|reference|training|test)_set"
# Folders that divide a corpus and are not authors.
_SPLIT = re.compile(f"{_STYLO_FOLDER}|(c50)?(train|test)|training|dev|validation", re.I)
_DATE = re.compile(r"(1[5-9]|20)\d\d(-\d\d){0,2}")
_GENRE_OR_DATE = re.compile(
    "(novel|essay|letter|poem|play|article|review|blog|post|tweet|e?mail|book|text|draft)s?"
    f"|(non-?)?fiction|poetry|prose|drama|news|speeches|stories|{_DATE.pattern}",
    re.I,
)
# A number after the second word is that of a chapter or a sample.
_FULL_NAME = re.compile(r"([^\d_]+_[^\d_]+)_(?!\D{0,8}\d+$).+")
_PARTICLE = re.compile("the|d[aeiu]|del|der|l[ae]|v[ao]n|st", re.I)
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


def own_writing(file: File, reading: Reading) -> str | None:
    """A file's text without front matter or what Project Gutenberg adds. None if it was skipped."""
    text = "".join(file.lines(reading))
    if not reading.is_text(text, file.label):
        return None
    book = strip_gutenberg(text)
    metadata = (_FRONT_MATTER if book == text else _CREDITS).match(book)
    return book[metadata.end() if metadata else 0 :].rstrip("\n")


def work_rows(file: File, about: Row, kind: str, reading: Reading) -> Iterator[Row]:
    """The documents of one file. `about` has all but their text."""
    if (text := own_writing(file, reading)) is not None:
        reading.formats[kind] += 1
        yield from ((about[0], piece, *about[2:]) for piece in pieces(text, reading))


def layout_rows(files: list[File], layout: str, reading: Reading) -> Iterator[Row]:
    """The documents of the files that have a place in the layout."""
    credits = credits_of(files, layout)
    reading.ignored_files += [file.label for file in files if file not in credits]
    return (row for file, about in credits.items() for row in work_rows(file, about, layout, reading))


def without_strays(files: list[File]) -> list[File]:
    """Text files less the few that lie beside the folders of texts, such as notes or stylo's own output."""
    inside = [file for file, place in below_common_folder(files).items() if len(place.parts) > 1]
    in_stylo = any(re.fullmatch(_STYLO_FOLDER, file.place.parent.name) for file in inside)
    return inside if in_stylo or 2 * len(inside) >= len(files) else files


def credits_of(files: list[File], layout: str) -> dict[File, Row]:
    """The author, work and topic of each file that has a place in the layout."""
    places = below_common_folder(files)
    dashed = 2 * sum("_-_" in place.stem for place in places.values()) > len(places)
    namesakes = Counter(place.with_suffix("") for place in places.values())
    found: dict[File, Row] = {}
    for file, place in places.items():
        # Emma.txt and Emma.md are two works.
        stem = place.name if namesakes[place.with_suffix("")] > 1 else place.stem
        split, folders = _folders(place)
        if layout == "author-files":
            found[file] = place.stem, None, None, stem, None
        elif layout == "stylo":
            # Where names hold underscores, stylo parts author and title by three, and faststylometry by _-_.
            mark = "___" if "___" in stem else "_-_" if dashed and "_-_" in stem else "_"
            found[file] = place.stem.partition(mark)[0], None, None, stem.partition(mark)[2], None
        elif layout == "topic-folders" and len(folders) > 1:
            found[file] = folders.pop(1), None, None, "/".join([*split, *folders, stem]), folders[0]
        elif layout == "author-folders" and (folders := folders or list(file.place.parts[-2:-1])):
            found[file] = folders[0], None, None, "/".join([*split, *folders[1:], stem]), None
    return found


def find_layout(files: list[File], label: str) -> str:
    """The layout of text files. If it could be more than one, an error that asks for the hint."""
    places = list(below_common_folder(files).values())
    folders = {tuple(_folders(place)[1][:2]) for place in places}
    if all(folders) and not all(_SPLIT.fullmatch(str(place.parent)) for place in places):
        nested = all(len(path) == 2 for path in folders)
        shared = [name for name, count in Counter(path[-1] for path in folders).items() if count > 1]
        if all(_GENRE_OR_DATE.fullmatch(path[0]) for path in folders) or (
            nested and not all(_GENRE_OR_DATE.fullmatch(name) or _SPLIT.fullmatch(name) for name in shared)
        ):
            other = "topic-folders" if nested else "stylo" if "_" in places[0].stem else "author-files"
            author = credits_of(files, other)[files[0]][0]
            raise StylelibError(
                f"The outer folders in {label} need not be authors, as in {shown(str(places[0]))}: give "
                f"{hint('format', 'author-folders')} if they are, or {hint('format', other)} if "
                f"{shown(author)} is."
            )
        return "author-folders"
    if len(places) > 2 and all(CDS_STYLE.fullmatch(place.stem) for place in places):
        return "cds"
    if not (doubt := _doubt_of_names(files)):
        return "stylo"
    if len(parents := {file.place.parent.name for file in files}) == 1 and (only := parents.pop()):
        doubt = f"all lie in the folder {shown(only)}, which makes only one author, and they {doubt}"
    other = "stylo" if all("_" in place.stem.strip("_") for place in places) else "author-files"
    raise StylelibError(
        f"The text files in {label} {doubt}. Give a folder for each of several authors, name the files as in "
        "Jane_Austen___Emma.txt, or put a table beside them with columns for their names and the author. "
        f"If {shown(credits_of(files, other)[files[0]][0])} is an author, give {hint('format', other)}.",
        no_authors=True,
    )


def _doubt_of_names(files: list[File]) -> str | None:
    """Why the files' names may not begin with their authors."""
    stems = [file.place.stem for file in files]
    authors, _, _, works, _ = (
        list(map(str, part)) for part in zip(*credits_of(files, "stylo").values(), strict=True)
    )
    if not all("_" in stem.strip("_") for stem in stems):
        return "are not all named as Author_Title.txt is"
    numbered = len(stems) > 1 and len(set(authors)) == 1 and all(map(str.isdigit, works))
    if numbered or all("-" in author and _DATE.fullmatch(author) for author in authors):
        return "are only numbered or dated"
    # Only a name that ends at a single underscore can have been cut short.
    cut = [
        stem for stem, author, work in zip(stems, authors, works, strict=True) if stem == f"{author}_{work}"
    ]
    if odd := [stem for stem in cut if _PARTICLE.fullmatch(stem.partition("_")[0])]:
        return f"may begin with a title or with half of a name, as {shown(odd[0])} does"
    # Two words that most files share with another are more like a name than the start of a title.
    names = Counter(match[1] for stem in cut if (match := _FULL_NAME.fullmatch(stem)))
    shared = names.total() == len(stems) < 2 * sum(count for count in names.values() if count > 1)
    if shared and len({name.partition("_")[0] for name in names}) < len(names):
        return "may begin with full names, some of which share a first name"
    return None


def _folders(place: PurePosixPath) -> tuple[list[str], list[str]]:
    """The folder of a split, if there is one on top, and the folders below it."""
    folders = list(place.parent.parts)
    top = int(len(folders) > 1 and bool(_SPLIT.fullmatch(folders[0])))
    return folders[:top], folders[top:]


def listed_rows(table: File, files: list[File], reading: Reading) -> Iterator[Row] | None:
    """The files' documents, if `table` gives the authors of most files and their layout does not."""
    by_tail: defaultdict[tuple[str, ...], list[File]] = defaultdict(list)
    for file in files:
        for tail in _tails(str(file.place)):
            by_tail[tail].append(file)

    def find(cell: Any) -> File | None:
        found = next(filter(None, map(by_tail.get, _tails(cell))), [])
        return found[0] if len(found) == 1 else None

    records: list[Record] = []
    with suppress(StylelibError):  # A file that is no table at all is only ignored.
        trial = Reading(reading.hints.model_copy(update={"skip_malformed": True}))
        records = [record for _, record in islice(records_of(table, trial), 100_000)]
    names = names_in(records)
    if not (author := candidates("author", names, reading.hints.columns.get("author"))):
        return None
    named = {name: {text: r for r in records if (text := find(r.get(name)))} for name in names}
    # Row numbers, which have no heading, may match numbered files by chance.
    column = max(names, key=lambda name: (len(named[name]), bool(name)))
    authors = {file: str(record.get(author[0])) for file, record in named[column].items()}
    if 2 * len(authors) <= len(files) or (not reading.hints.columns and _agrees(authors, files, author[0])):
        return None

    def rows() -> Iterator[Row]:
        unread = {file.label: file for file in files}
        found = ((place, record, find(record.get(column))) for place, record in records_of(table, reading))
        listed = ((place, {**record, "(file)": file.label}) for place, record, file in found if file)
        hints = {"columns": {**reading.hints.columns, "text": "(file)"}, "cut": False}
        uncut = replace(reading, hints=reading.hints.model_copy(update=hints))
        for name, label, time, work, topic in table_rows(
            listed, table_format(table, reading), table.label, uncut
        ):
            if file := unread.pop(str(label), None):
                about = name, None, time, work or str(file.place.with_suffix("")), topic
                yield from work_rows(file, about, "listed texts", reading)
            else:
                reading.malformed(table.label, f"it lists {label} twice", "keep one row for a file")
        reading.dayfirst, reading.open_date, reading.columns["text"] = uncut.dayfirst, uncut.open_date, column
        reading.ignored_files.remove(table.label)
        reading.ignored_files += unread

    return rows()


def _tails(cell: Any) -> list[tuple[str, ...]]:
    """The ways in which a path may be named: with fewer and fewer folders, and without its ending."""
    try:
        parts = PureWindowsPath(re.sub(r"(?i)\.(txt|md)$", "", (as_string(cell) or "").strip()[-500:])).parts
    except ValueError:
        return []
    parts = tuple(unicodedata.normalize("NFC", part) for part in parts)
    return [parts[start:] for start in range(len(parts))]


def _agrees(authors: dict[File, str], files: list[File], column: str) -> bool:
    """Whether the layout gives authors too. If so, it must group the files as the table does."""
    try:
        credits = credits_of(files, layout := find_layout(files, ""))
    except StylelibError:
        return False
    pairs = {(author, credits[file][0]) for file, author in authors.items() if file in credits}
    if any(len(set(side)) < len(pairs) for side in zip(*pairs, strict=True)):
        raise StylelibError(
            f"The table's column {shown(column)} and the layout of the text files give different authors: "
            f"give {hint('author', column)} for the table's, or {hint('format', layout)} for the layout's."
        )
    return True
