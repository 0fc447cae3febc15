"""From the records of any table to rows."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, islice
from operator import methodcaller
from typing import Any
from uuid import UUID

from stylelib.corpora._reading.columns import ALWAYS_EPOCH, Record, find_columns, names_in, plain
from stylelib.corpora._reading.decoding import is_text
from stylelib.corpora._reading.layouts import is_cds_style
from stylelib.corpora._reading.reading import MAX_RECORD, NOT_TEXT, Reading, Row, shown, too_large
from stylelib.corpora._reading.texts import documents
from stylelib.corpora._reading.times import EitherWay, epoch, scale_of
from stylelib.errors import StylelibError

_SAMPLE = 1000  # records, since JSON need not have every key in each
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M)?", re.I)
# Published tables, each known by some of its columns.
_LAYOUTS = {
    ("author", "createdutc", "subreddit"): "pushshift",
    ("reviewerid", "asin"): "amazon",
    ("mid", "uid", "retweetedstatusmid"): "weiboscope",
    ("conversationid", "replyto", "speaker"): "convokit",
    ("root", "replyto", "user"): "convokit",
    ("username", "userscreenname"): "twitter",
}
# On Twitter, `user.name` is for display, and many users have the same one.
_DEFAULTS = {"amazon": {"topic": "asin"}, "twitter": {"author": "user.screen_name"}}
_FILE_NAME = re.compile(r"[^\n:]{1,200}\.(txt|md)", re.I)


def table_rows(
    records: Iterator[tuple[int, Record]], kind: str, label: str, unit: str, reading: Reading
) -> Iterator[Row]:
    """The rows of one table of format `kind`. Messages place a record by `label`, `unit` and its number."""
    first = list(islice(records, _SAMPLE))
    if not first:
        return
    sample = [record for _, record in first]
    kind, columns, clock = _recognise(sample, kind, label, reading)
    reading.formats[kind] += 1
    reading.columns |= columns
    author_of, text_of, time_of, work_of, topic_of = (
        _getter(columns.get(role), sample) for role in ("author", "text", "time", "work", "topic")
    )
    if "text" not in reading.hints.columns and all(_FILE_NAME.fullmatch(str(text_of(row))) for row in sample):
        raise StylelibError(
            f"The column {shown(columns['text'])} of {label} holds the names of files, not texts: give the "
            "folder that has both the table and the files."
        )
    if clock:
        time_of = _with_clock(time_of, clock)
    scale = epoch if plain(columns.get("time", "")) in ALWAYS_EPOCH else scale_of(map(time_of, sample))

    for number, record in chain(first, records):
        try:
            author, text = as_string(author_of(record), "author"), as_string(text_of(record), "text")
            work, topic = as_string(work_of(record), "work"), as_string(topic_of(record), "topic")
        except ValueError as fault:
            reading.malformed(f"{label}, {unit} {number}", fault)
            continue
        if text and len(text) > MAX_RECORD:
            raise too_large(f"{label}, {unit} {number}", "split it")
        try:
            moment = reading.calendar.read(time_of(record), scale)
        except ValueError:
            order = {None: "", True: " with the day first", False: " with the month first"}
            fault_in_time = f"{shown(time_of(record))} is not a date{order[reading.calendar.dayfirst]}"
            remedy = "mend it, leave times out with the hint time=False"
            reading.malformed(f"{label}, {unit} {number}", fault_in_time, remedy)
            continue
        if isinstance(moment, EitherWay) and not reading.calendar.first_open:
            reading.calendar.first_open = f"{label}, {unit} {number}: the date {shown(time_of(record))}"
        if reading.hints.cut and text:
            for piece in documents(text, reading):
                yield author, piece, moment, work or f"{unit} {number}", topic
        else:
            yield author, text, moment, work, topic


def as_string(value: Any, role: str) -> str | None:
    """A cell as text. ValueError if it is no single value, or if its bytes are not text."""
    if isinstance(value, str):
        if not is_text(value):
            raise ValueError(NOT_TEXT)
        return value
    if value is None:
        return None
    if isinstance(value, float):
        # A gap in a column of ids makes pandas write them all as 7.0.
        return None if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        return as_string(value.decode(errors="surrogateescape"), role)
    if isinstance(value, int | Decimal | date | time | UUID):
        return str(value)
    raise ValueError(f"the {role} is a {type(value).__name__}, not a single value")


def as_name(value: Any) -> str | None:
    """A cell as the name of an author, a work or a topic. None if it is blank."""
    name = as_string(value, "name")
    # macOS spells accents in two parts, which would make two people of one.
    return unicodedata.normalize("NFC", name.strip()) or None if name else None


def _recognise(
    sample: list[Record], kind: str, label: str, reading: Reading
) -> tuple[str, dict[str, str], str | None]:
    """The format's name, the column for each role, and any column that holds the time of day apart."""
    names = names_in(sample)
    by_plain = {plain(name): name for name in names}
    chosen = dict(reading.hints.columns)
    defaults: dict[str, str] = {}
    if layout := next((name for signs, name in _LAYOUTS.items() if by_plain.keys() >= set(signs)), None):
        kind, defaults = layout, dict(_DEFAULTS.get(layout, {}))
    elif set(by_plain) == {"text", "label"} and (
        reading.hints.format == "cds" or all(is_cds_style(str(row.get(by_plain["label"]))) for row in sample)
    ):
        kind, defaults = "cds", {"author": "label", "topic": "label"}

    clock = None
    if {"date", "time"} <= set(by_plain) and "time" not in chosen:
        values = (str(record.get(by_plain["time"]) or "").strip() for record in sample)
        if all(_CLOCK.fullmatch(value) for value in values if value):
            clock, defaults["time"] = by_plain["time"], by_plain["date"]
    return kind, find_columns(names, chosen, defaults, label), clock


def _getter(column: str | None, sample: list[Record]) -> Callable[[Record], Any]:
    if column is None or any(column in record for record in sample):
        return methodcaller("get", column)
    outer, _, inner = column.partition(".")
    return lambda record: part.get(inner) if isinstance(part := record.get(outer), dict) else None


def _with_clock(day_of: Callable[[Record], Any], clock: str) -> Callable[[Record], Any]:
    def time_of(record: Record) -> Any:
        day = day_of(record)
        day = day.date() if isinstance(day, datetime) else day
        return f"{day} {record[clock]}" if day and record.get(clock) else day

    return time_of
