"""How the folders and names of text files give their authors."""

import re
from collections import Counter
from pathlib import PurePosixPath

from stylelib.corpora._reading.files import File, below_common_folder
from stylelib.corpora._reading.hints import hint
from stylelib.corpora._reading.reading import printable, shown
from stylelib.errors import StylelibError

_STYLO_FOLDERS = {"corpus", "primary_set", "secondary_set", "reference_set", "training_set", "test_set"}
# Folders that divide a corpus and are not authors.
_SPLIT = re.compile("|".join([*_STYLO_FOLDERS, "(c50)?(train|test)", "training", "dev", "validation"]), re.I)
_GENRE = re.compile(
    "(novel|essay|letter|poem|play|article|review|blog|post|tweet|e?mail|book|text|draft)s?"
    "|(non-?)?fiction|poetry|prose|drama|news|speeches|stories",
    re.I,
)
_DATE = re.compile(r"(1[5-9]|20)\d\d(-\d\d){0,2}")
# A number after the second word is that of a chapter or a sample.
_FULL_NAME = re.compile(r"([^\d_]+_[^\d_]+)_(?!_|\D{0,8}\d+$).+")
_CDS_STYLE = re.compile(
    r"aae|bible|coha[_\d-]*s?|(english_)?tweets?|joyce|lyrics|(romantic[_-])?poetry|shakespeare|switchboard"
)


def is_cds_style(name: str) -> bool:
    return bool(_CDS_STYLE.fullmatch(name))


def without_strays(files: list[File]) -> list[File]:
    """Text files less the few that lie beside the folders of texts, such as notes or stylo's own output."""
    inside = [file for file, place in below_common_folder(files).items() if len(place.parts) > 1]
    in_stylo = any(file.place.parent.name in _STYLO_FOLDERS for file in inside)
    return inside if in_stylo or 2 * len(inside) >= len(files) else files


def text_format(files: list[File], label: str) -> str:
    """The layout, or a question if it could be more than one."""
    places = list(below_common_folder(files).values())
    if all(len(place.parts) > 1 for place in places) and not all(
        _SPLIT.fullmatch(str(place.parent)) for place in places
    ):
        _check_folders(places, label)
        return "author-folders"
    stems = [place.stem for place in places]
    if len(stems) > 2 and all(map(is_cds_style, stems)):
        return "cds"
    table = "put a table beside them with a column of their names and a column author"
    if not all("_" in stem.strip("_") for stem in stems):
        raise StylelibError(
            f"The text files in {label} are neither in a folder per author nor all named Author_Title.txt: "
            f"arrange them so, {table}, or, if each file is one author, give "
            f"{hint('format', 'author-files')}."
        )
    starts, ends = zip(*map(_stylo_parts, stems), strict=True)
    numbered = len(stems) > 1 and len(set(starts)) == 1 and all(map(str.isdigit, ends))
    if numbered or all("-" in start and _DATE.fullmatch(start) for start in starts):
        raise StylelibError(
            f"The text files in {label} are only numbered or dated, as in {shown(places[0].name)}: {table}, "
            f"or, if {shown(starts[0])} is an author, give {hint('format', 'stylo')}."
        )
    if "the" in map(str.lower, starts):
        raise StylelibError(
            f"Some text files in {label} seem to be named by their titles alone, as in The_Trial.txt: "
            f"{table}, or, if each starts with its author, give {hint('format', 'stylo')}."
        )
    if len(full_names := _sharing_a_first_name(stems)) > 1:
        raise StylelibError(
            f"The text files in {label} may start with full names, such as {shown(full_names[0])} and "
            f"{shown(full_names[1])}: put three underscores between author and title or, if these are by one "
            f"author, give {hint('format', 'stylo')}."
        )
    return "stylo"


def credits_of(files: list[File], kind: str) -> dict[File, tuple[str, str, str | None]]:
    """The author, work and topic of each file that has a place in the layout."""
    found: dict[File, tuple[str, str, str | None]] = {}
    for file, place in below_common_folder(files).items():
        split, folders = _folders(place)
        if kind == "author-files":
            found[file] = place.stem, place.stem, None
        elif kind == "stylo":
            found[file] = *_stylo_parts(place.stem), None
        elif kind == "topic-folders":
            if len(folders) > 1:
                found[file] = folders.pop(1), "/".join([*split, *folders, place.stem]), folders[0]
        elif folders:
            found[file] = folders[0], "/".join([*split, *folders[1:], place.stem]), None
        elif len(file.place.parts) > 1:
            found[file] = file.place.parts[-2], place.stem, None
    return found


def _stylo_parts(stem: str) -> tuple[str, str]:
    # Three underscores part author and title where names hold single ones.
    author, _, work = stem.partition("___" if "___" in stem else "_")
    return author, work


def _sharing_a_first_name(stems: list[str]) -> list[str]:
    """Authors who would be taken for one, if the files are named as Jane_Austen_Emma.txt is."""
    matches = [_FULL_NAME.fullmatch(stem) for stem in stems]
    works = Counter(match[1] for match in matches if match)
    # Two words that most files share with another are more like a name than the start of a title.
    if not all(matches) or 2 * sum(count for count in works.values() if count > 1) <= len(stems):
        return []
    first, _ = Counter(name.partition("_")[0] for name in works).most_common(1)[0]
    return sorted(name for name in works if name.startswith(f"{first}_"))


def _folders(place: PurePosixPath) -> tuple[list[str], list[str]]:
    """The folder of a split, if there is one on top, and the folders below it."""
    folders = list(place.parent.parts)
    top = int(len(folders) > 1 and bool(_SPLIT.fullmatch(folders[0])))
    return folders[:top], folders[top:]


def _check_folders(places: list[PurePosixPath], label: str) -> None:
    """Ask if the outer folders are like genres or years, or share inner folders that could be authors."""
    paths = {tuple(_folders(place)[1][:2]) for place in places}
    nested = all(len(path) == 2 for path in paths)
    inner = Counter(path[-1] for path in paths)
    shared = any(
        count > 1 and not any(kind.fullmatch(name) for kind in (_GENRE, _SPLIT, _DATE))
        for name, count in inner.items()
    )
    if (nested and shared) or all(_GENRE.fullmatch(path[0]) or _DATE.fullmatch(path[0]) for path in paths):
        folders = _folders(places[0])[1]
        by_name = "stylo" if "_" in places[0].stem else "author-files"
        other, name = ("topic-folders", folders[1]) if nested else (by_name, _stylo_parts(places[0].stem)[0])
        raise StylelibError(
            f"The outer folders in {label} need not be authors, as in {printable(str(places[0]))}: "
            f"give {hint('format', 'author-folders')} if {shown(folders[0])} is the author, or "
            f"{hint('format', other)} if {shown(name)} is."
        )
