"""From the records of a table to documents: which column is which, and what its cells mean."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import chain, islice
from operator import methodcaller
from statistics import mode
from typing import Any, TypeAlias

from dateutil import parser  # type: ignore[import-untyped]

from stylelib.corpora.corpus import COLUMNS
from stylelib.corpora.files import NOT_TEXT, STRAY_BYTE, Reading, hint, shown
from stylelib.corpora.passages import LONG_WORK, cut_work
from stylelib.corpora.tables import Record, Records, candidates, plain
from stylelib.errors import StylelibError, unknown

# Author, text, time in microseconds since 1970, work, topic. A plain tuple, since a dump has millions.
Row: TypeAlias = tuple[str | None, str | None, int | None, str | None, str | None]

CDS_STYLE = re.compile(
    r"aae|bible|coha[_\d-]*s?|(english_)?tweets?|joyce|lyrics|(romantic[_-])?poetry|shakespeare|switchboard"
)
# Published tables, each known by some of its columns, and the columns whose roles have no usual name.
_PUBLISHED: dict[str, tuple[str, dict[str, str]]] = {
    "author createdutc subreddit": ("pushshift", {}),
    "reviewerid asin": ("amazon", {"topic": "asin"}),
    "mid uid retweetedstatusmid": ("weiboscope", {}),
    "conversationid replyto speaker": ("convokit", {}),
    "root replyto user": ("convokit", {}),
    "username userscreenname": ("twitter", {"author": "user.screen_name"}),  # Many share a `user.name`.
}
_ROUNDED = re.compile(r"-?(\d([.,]\d+)?[eE]\+\d\d|\d{16,}\.0)")
_CLOCK = re.compile(r"(\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M)?)?", re.I)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_DATE = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "unknown", "\\n"}
_NO_NUMBER = (0, -1, 9999, 99_999_999)  # what is typed for an unknown date
_NUMBER = re.compile(r"-?\d{1,19}(\.\d*)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\s])\d{3}(\1\d{3})*")  # A spreadsheet may write 202401 as 202,401.
_YEAR_LAST = re.compile(
    r"(?:[^\W\d]+,? )?(\d\d?)(?:[/-]|\. ?| )(\d\d?)(?:[/-]|[.,] ?| )(\d{4}|\d\d)(?![\d:])T?(.*)"
)
# What a number of each size counts.
_UNITS = {
    "%Y": (1000, 2100),
    "days": (20_000, 80_000),
    "%Y%m": (190_001, 210_012),
    "%Y%m%d": (1e7, 2.1e7),
    "%Y%m%d%H%M%S": (1.9e13, 2.1e13),
    "epoch": (1e6, 2**63),
}
# CST, BST and IST are left out, since each names several zones.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


class DayComesFirst(Exception):
    """A date shows that the day comes first, so the earlier ones must be read again."""


def table_rows(records: Records, kind: str, label: str, reading: Reading) -> Iterator[Row]:
    """The documents of one table, which has the format `kind` and is called `label` in messages."""
    first = list(islice(records, 1000))  # JSON need not have every key in each record.
    if not (sample := [record for _, record in first]):
        return
    columns = _find_columns(sample, kind, label, reading)
    author_of, text_of, time_of, work_of, topic_of, clock_of = (
        _getter(columns.get(role), sample) for role in (*COLUMNS, "clock")
    )
    named = (re.fullmatch(r"(?i)[^\n:]{1,200}\.(txt|md)", str(text_of(record))) for record in sample)
    if "text" not in reading.hints.columns and all(named):
        raise StylelibError(
            f"The column {shown(columns['text'])} of {label} holds the names of files, not texts: give the "
            "folder that has both the table and the files."
        )
    unit = _unit(columns.get("time", ""), map(time_of, sample))
    for place, record in chain(first, records):
        where = f"{label}, {place}"
        try:
            author, text = as_string(author_of(record)), as_string(text_of(record))
            work, topic = as_string(work_of(record)), as_string(topic_of(record))
            if (when := time_of(record)) and (clock := clock_of(record)):
                when = f"{when.date() if isinstance(when, datetime) else when} {clock}"
            moment = _time(when, unit, where, reading)
        except ValueError as fault:
            reading.malformed(where, fault)
            continue
        if reading.hints.cut and text:
            yield from ((author, piece, moment, work or place, topic) for piece in pieces(text, reading))
        else:
            yield author, text, moment, work, topic


def pieces(text: str, reading: Reading) -> list[str]:
    """A work's documents: itself if it is short, else its passages. The hint `cut` overrides the length."""
    cut = len(text) > LONG_WORK if reading.hints.cut is None else reading.hints.cut
    return (cut and cut_work(text)) or [text]


def as_string(value: Any) -> str | None:
    """A cell as text. ValueError if it is no single value, or if its bytes are not text."""
    if isinstance(value, str):
        if not value.isascii() and STRAY_BYTE.search(value):
            raise ValueError(NOT_TEXT)
        return value
    if value is None or (isinstance(value, float) and value != value):
        return None
    if isinstance(value, float):  # A gap in a column of ids makes pandas write them all as 7.0.
        return str(int(value) if value.is_integer() and abs(value) < 2**53 else value)
    if isinstance(value, bytes):
        return as_string(value.decode(errors="surrogateescape"))
    if isinstance(value, Collection):
        raise ValueError(f"a cell holds a {type(value).__name__}, not a single value")
    return str(value)


@lru_cache(maxsize=1 << 14)
def as_name(text: str | None) -> str | None:
    """The name of an author, a work or a topic, or None if it is blank."""
    # macOS spells accents in two parts, which would make two people of one.
    name = text and unicodedata.normalize("NFC", text.strip())
    if name and _ROUNDED.fullmatch(name):
        raise StylelibError(
            f"The id {name} is a long number that a spreadsheet has rounded, or a column of floats. That "
            "merges different ids: export the table again from its source, with that column as text."
        )
    return name or None


def names_in(records: Iterable[Record]) -> list[str]:
    """The columns that any of `records` has. One level down they are named as in `user.name`."""
    names: dict[str, None] = {}
    parents = set()
    for name, value in chain.from_iterable(record.items() for record in records):
        if isinstance(value, dict):
            parents.add(name)
        names |= dict.fromkeys([f"{name}.{inner}" for inner in value] if isinstance(value, dict) else [name])
    return [name for name in names if name not in parents]


def _find_columns(sample: list[Record], kind: str, label: str, reading: Reading) -> dict[str, str]:
    """The column for each role that has one. The role `clock` is a time of day beside a column of dates."""
    names, chosen = names_in(sample), reading.hints.columns
    by_plain = {plain(name): name for name in names}
    published = (found for signs, found in _PUBLISHED.items() if by_plain.keys() >= set(signs.split()))
    kind, defaults = next(published, (kind, {}))
    if set(by_plain) == {"text", "label"} and (
        reading.hints.format == "cds"
        or all(CDS_STYLE.fullmatch(str(r.get(by_plain["label"]))) for r in sample)
    ):
        kind, defaults = "cds", {"author": "label", "topic": "label"}
    columns = {}
    clocks = (_CLOCK.fullmatch(str(record.get(by_plain["time"]) or "").strip()) for record in sample)
    if by_plain.keys() >= {"date", "time"} and "time" not in chosen and all(clocks):
        columns["clock"], defaults = by_plain["time"], defaults | {"time": by_plain["date"]}
    taken = {name for role, wanted in chosen.items() if wanted for name in candidates(role, names, wanted)}
    for role in (role for role in COLUMNS if chosen.get(role, "") is not None):
        wanted = chosen.get(role)
        free = [name for name in names if wanted or name not in taken]
        if len(found := candidates(role, free, wanted or defaults.get(role))) > 1:
            raise StylelibError(
                f"{label} has more than one column that could be the {role} "
                f"({', '.join(map(shown, found))}): choose one, as with {hint(role, found[0])}."
            )
        if found:
            columns[role] = reading.columns[role] = found[0]
        elif wanted:
            raise unknown(f"{role} column", wanted, (shown(name)[1:-1] for name in names))
        elif role in ("author", "text"):
            raise StylelibError(
                f"{label} has no column with a usual name for the {role} (it has {shown(names)[1:-1]}): "
                f"name one with {hint(role, 'COLUMN')}, or add a header if there is none.",
                no_authors=role == "author",
            )
    reading.formats[kind] += 1
    return columns


def _getter(column: str | None, sample: list[Record]) -> Callable[[Record], Any]:
    if column is None or any(column in record for record in sample):
        return methodcaller("get", column)
    outer, _, inner = column.partition(".")
    return lambda record: part.get(inner) if isinstance(part := record.get(outer), dict) else None


def microseconds(moment: datetime) -> int:
    """Since 1970. A time without a zone is taken as UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // timedelta.resolution


def _number(value: Any) -> float | None:
    if not isinstance(value, str):
        return value if type(value) in (int, float) and value == value else None
    if grouped := _GROUPED.fullmatch(value.strip()):
        return int(grouped[0].replace(grouped[1], ""))
    return (float if number[1] else int)(value) if (number := _NUMBER.fullmatch(value.strip())) else None


def _unit_of(number: float) -> str:
    return next((unit for unit, (low, high) in _UNITS.items() if low <= abs(number) <= high), "count")


def _unit(column: str, values: Iterable[Any]) -> str | None:
    """What most of a column's numbers count. A plain count, such as 0, 1, 2, is read as epoch seconds."""
    numbers = [n for n in map(_number, values) if n is not None and n not in _NO_NUMBER]
    if plain(column) in ("createdutc", "unixreviewtime"):
        return "count"
    if numbers and all(1e6 < n < 1e8 and 1900 <= n % 10_000 <= 2100 for n in numbers):
        return "%Y%m%d"  # The year comes last, as in 01022024, so they are refused.
    usual = mode(map(_unit_of, numbers)) if numbers else None
    return "%Y" if plain(column) == "year" and usual in ("count", None) else usual


def _time(value: Any, unit: str | None, where: str, reading: Reading) -> int | None:
    """The time in a cell, or None if it is blank. ValueError if it holds something else."""
    try:
        if isinstance(value, datetime):
            return microseconds(value)
        if (number := _number(value)) is not None:
            return _counted(number, unit or _unit_of(number))
        if (text := str(value).strip()).lower() in _NO_DATE:
            return None
        if not (parts := _YEAR_LAST.fullmatch(text)):
            return _spelt(text)
        first, second, year, clock = int(parts[1]), int(parts[2]), parts[3], parts[4]
        settled = reading.dayfirst if reading.hints.dayfirst is None else reading.hints.dayfirst
        if settled is None and max(first, second) > 12:
            settled = first > 12
        elif settled is None and first != second:
            reading.open_date = reading.open_date or f"{where}: the date {shown(text)}"
        order = ("%d %m" if settled else "%m %d") + (" %Y" if len(year) == 4 else " %y")
        moment = _spelt(f"{datetime.strptime(f'{first} {second} {year}', order).date()} {clock}".strip())
    except (ValueError, ArithmeticError):
        other = f"{hint('time', False)} leaves times out"
        raise ValueError(f"{shown(value)} is not a date like the others ({other})") from None
    reading.dayfirst = settled
    if settled and reading.open_date:
        raise DayComesFirst
    return moment


def _counted(number: float, unit: str) -> int | None:
    size = abs(number)
    if (unit == "count" or (unit == "epoch" and size >= 1e6)) and size < 2**63:
        # Seconds, milliseconds, microseconds or nanoseconds. For dates from 1973 on, the size tells which.
        per_unit = 1_000_000 if size < 1e11 else 1000 if size < 1e14 else 1
        return round(number * per_unit) if size < 1e17 else int(number) // 1000
    if number in _NO_NUMBER:
        return None
    if unit == "%Y" and 100 <= number <= 2100:
        return microseconds(datetime(int(number), 1, 1))
    if number < 0 or _unit_of(number) != unit:
        raise ValueError
    if unit == "days":
        return round((number - 25_569) * 86_400) * 1_000_000
    return microseconds(datetime.strptime(f"{number:.0f}", unit))


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is None and name and name not in _ZONES:
        raise ValueError
    return _ZONES[name] * 3600 if offset is None and name else offset


@lru_cache(maxsize=1 << 14)
def _spelt(text: str) -> int:
    """A written date. pandas.to_datetime would take 14:05 for today, and reverse the sign of GMT+2."""
    try:
        return microseconds(datetime.fromisoformat(text))
    except ValueError:  # dateutil reads GMT+2 as POSIX does, with the sign reversed.
        text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \([\w ]+\)$", "", text[:200])
    text = re.sub(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?[日号]", r"\1-\2-\3 ", text)
    if (
        moment := parser.parse(text, default=datetime(4, 1, 1), tzinfos=_zone)
    ).year == 4:  # It names no year.
        raise ValueError
    return microseconds(moment)
