"""Finding the author, text, time, work and topic among a table's columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeAlias

from stylelib.corpora._reading.hints import hint
from stylelib.corpora._reading.reading import Reading, shown
from stylelib.errors import StylelibError

Record: TypeAlias = Mapping[str, Any]

# For each role, the usual names in tiers. The first tier that matches decides, and two matches are ambiguous.
_USUAL = {
    "author": (
        "author user username reviewerid speaker",
        "authorid userid uid speakerid",
        "authorname screenname userscreenname reviewer writer",
        "reviewername sender artist 作者",
    ),
    "text": (
        "text body content review reviewtext selftext",
        "fulltext reviewbody comment message post tweet utterance document lyrics 正文 内容",
    ),
    "time": (
        "createdutc unixreviewtime",
        "time date timestamp datetime created createdat",
        "published publishedat posted postedat reviewdate reviewtime 日期 时间",
        "year",
    ),
    "work": ("work", "book story"),
    "topic": ("topic", "subreddit metasubreddit fandom", "category genre"),
}
# Their numbers count from 1970, however small they are.
ALWAYS_EPOCH = ("createdutc", "unixreviewtime")


def plain(name: str) -> str:
    """A column's name without case, padding, separators or a closing remark in brackets."""
    return re.sub(r"(?<=.)\([^()]*\)\s*$|[\W_]", "", name.casefold())


def header_names(cells: Iterable[object]) -> list[str]:
    """A header's cells as distinct names. A repeat is numbered, so that it stays a candidate."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = "" if cell is None else str(cell).strip()
        names[f"{name} ({position})" if name in names else name] = None
    return list(names)


def header_score(cells: Iterable[object], reading: Reading) -> int:
    """How like a header a row is, from 0 to 2. For a corpus, that is how many of author and text it names."""
    if reading.is_header:
        return 2 * reading.is_header(["" if cell is None else str(cell).strip() for cell in cells])
    names = header_names(cells)
    return sum(bool(candidates(role, names, reading.hints.columns.get(role))) for role in ("author", "text"))


def names_in(records: Iterable[Record]) -> list[str]:
    """The columns that any of `records` has. One level down they are named as in `user.name`."""
    names: dict[str, None] = {}
    parents = set()
    for record in records:
        for name, value in record.items():
            if isinstance(value, dict):
                parents.add(name)
                names.update(dict.fromkeys(f"{name}.{inner}" for inner in value))
            else:
                names[name] = None
    return [name for name in names if name not in parents]


def find_columns(
    names: Sequence[str], chosen: Mapping[str, str | None], defaults: Mapping[str, str], label: str
) -> dict[str, str]:
    """The column for each role that has one: the `chosen` one, else a default, else by its usual names."""
    columns = {}
    taken = {name for role, name in chosen.items() if name for name in candidates(role, names, name)}
    free = [name for name in names if name not in taken]
    for role in _USUAL:
        if role in chosen and chosen[role] is None:
            continue
        wanted = chosen.get(role)
        found = candidates(role, names if wanted else free, wanted or defaults.get(role))
        if len(found) > 1:
            raise StylelibError(
                f"{label} has more than one column that could be the {role} ({_listed(found)}): "
                f"choose one, as with {hint(role, found[0])}."
            )
        if found:
            columns[role] = found[0]
        elif wanted:
            nearest = get_close_matches(wanted, names, n=1, cutoff=0)
            raise StylelibError(
                f"{label} has no column {wanted!r} for the hint {role}: did you mean {_listed(nearest)}? "
                f"(It has {_listed(names)}.)"
            )
        elif role in ("author", "text"):
            raise StylelibError(
                f"{label} has no column with a usual name for the {role} (it has {_listed(names)}): "
                f"name one with {hint(role, 'COLUMN')}, or add a header if there is none."
            )
    return columns


def candidates(role: str, names: Sequence[str], wanted: str | None = None) -> list[str]:
    """The columns that could have a role: those called `wanted`, or else by the role's usual names."""
    if wanted and wanted in names:
        return [wanted]
    tiers = [[plain(wanted)]] if wanted else [tier.split() for tier in _USUAL[role]]
    plain_names = [(name, plain(name)) for name in names if len(name) < 100]
    matches = ([name for name, simple in plain_names if simple in tier] for tier in tiers)
    return next(filter(None, matches), [])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(shown, names[:20])) + (", ..." if len(names) > 20 else "") or "none"
