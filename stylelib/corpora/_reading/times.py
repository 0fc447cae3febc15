"""Dates in the spellings that people use, as microseconds since 1970 in UTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from dateutil import parser  # type: ignore[import-untyped]

from stylelib.corpora._reading.hints import hint
from stylelib.errors import StylelibError


class EitherWay(NamedTuple):
    """A date such as 01/02/2024, which waits for another to show whether the day comes first."""

    monthfirst: int
    dayfirst: int


Time: TypeAlias = int | EitherWay
Scale: TypeAlias = Callable[[float], int]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "unknown", "\\n"}
_NUMBER = re.compile(r"-?\d{1,19}(\.\d*)?")
_YEAR_LAST = re.compile(
    r"(?:[^\W\d]+,? )?(\d\d?)(?:[/-]|\. ?| )(\d\d?)(?:[/-]|[.,] ?| )(\d{4}|\d\d)(?![\d:])(.*)"
)
_CHINESE = re.compile(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?[日号]")
# dateutil reads GMT+2 as POSIX does, with the sign reversed.
_OFFSET_PREFIX = re.compile(r"(?:GMT|UTC)(?=[+-]\d)| \([\w ]+\)$")
# CST, BST and IST are left out, since each names several zones.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
# Blogger wrote months in the blog's language. These starts cover western Europe, Estonian and Romanian.
_MONTHS = (
    "jan|ene|gen|jaan|ian",
    "f[eé][bv]|veeb",
    "m[aä]r|maa",
    "a[pbv]r",
    "ma[yijg]|mei",
    "ju+n|juin|giu|iun",
    "ju+l|juil|lug|iul",
    "aug|ago|ao[uû]",
    "se[pt]",
    "o[ckut]t",
    "no[vi]",
    "d[eéi][czst]",
)


def microseconds(moment: datetime) -> int:
    """Since 1970. A time without a zone is taken as UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def with_named_month(day: str, month: str, year: str, clock: str = "0:0:0") -> datetime | None:
    """The time, read without the locale, or None if a part of it is missing or unknown."""
    for number, start in enumerate(_MONTHS, 1):
        if re.match(start, month, re.I):
            with suppress(ValueError):
                return datetime.strptime(f"{year}-{number}-{day} {clock}", "%Y-%m-%d %H:%M:%S")
    return None


def epoch(number: float) -> int:
    """Seconds, milliseconds, microseconds or nanoseconds. For dates from 1973 on, the size tells which."""
    for limit, unit in ((1e11, 1_000_000), (1e14, 1000), (1e17, 1)):
        if abs(number) < limit:
            return round(number * unit)
    if not abs(number) < 2**63:
        raise ValueError
    return int(number) // 1000


def scale_of(values: Iterable[Any]) -> Scale:
    """What a column's numbers count: years, a spreadsheet's days, 20240131, 202401 or epoch time."""
    numbers = [float(text) for value in values if _NUMBER.fullmatch(text := str(value).strip())]
    scales: tuple[tuple[float, float, Scale], ...] = (
        (1000, 2100, lambda year: microseconds(datetime(int(year), 1, 1))),
        (20_000, 80_000, lambda days: round((days - 25_569) * 86_400) * 1_000_000),
        (190_001, 210_012, lambda digits: microseconds(datetime.strptime(f"{digits:.0f}", "%Y%m"))),
        (1e7, 2.1e7, lambda digits: microseconds(datetime.strptime(f"{digits:.0f}", "%Y%m%d"))),
        (1.9e13, 2.1e13, lambda digits: microseconds(datetime.strptime(f"{digits:.0f}", "%Y%m%d%H%M%S"))),
    )
    for low, high, scale in scales:
        if numbers and low <= min(numbers) and max(numbers) <= high:
            return scale
    return epoch


class Calendar:
    """Reads a corpus's times, and learns from them whether the day or the month comes first."""

    def __init__(self, dayfirst: bool | None) -> None:
        self.dayfirst = dayfirst
        self.first_open: str | None = None  # where a date first read either way

    def read(self, value: Any, scale: Scale) -> Time | None:
        """The time that `value` spells, or None if it is blank. ValueError if it spells none."""
        try:
            if isinstance(value, str):
                return self._spelt(value.strip(), scale)
            if value is None or value != value:
                return None
            if type(value) in (int, float):
                return scale(value)
            if isinstance(value, datetime):
                return microseconds(value)
            if isinstance(value, date):
                return microseconds(datetime(value.year, value.month, value.day))
        except ArithmeticError:
            pass
        raise ValueError

    def settle(self) -> bool:
        """Whether the day comes first, now that every date has been seen."""
        if self.first_open and self.dayfirst is None:
            raise StylelibError(
                f"{self.first_open} could have the day or the month first, and no other date settles it: "
                f"give {hint('dayfirst', True)}, or false for the month first."
            )
        return bool(self.dayfirst)

    def _spelt(self, text: str, scale: Scale) -> Time | None:
        if number := _NUMBER.fullmatch(text):
            return scale(float(text) if number[1] else int(text))
        with suppress(ValueError):
            return microseconds(datetime.fromisoformat(text))
        if text.lower() in _MISSING:
            return None
        if len(text) > 100:
            raise ValueError
        if match := _YEAR_LAST.fullmatch(text):
            return self._year_last(*match.groups())
        return _parse(_CHINESE.sub(r"\1-\2-\3 ", text))

    def _year_last(self, first: str, second: str, year: str, clock: str) -> Time:
        def read(month: str, day: str) -> int:
            full_year = year if len(year) == 4 else datetime.strptime(year, "%y").year
            midnight = datetime(int(full_year), int(month), int(day))
            return _parse(f"{midnight.date()} {clock.lstrip('T')}") if clock else microseconds(midnight)

        if self.dayfirst is None and int(first) != int(second):
            if max(int(first), int(second)) <= 12:
                return EitherWay(read(first, second), read(second, first))
            time = read(*sorted((first, second), key=int))
            self.dayfirst = int(first) > 12
            return time
        return read(second, first) if self.dayfirst else read(first, second)


@lru_cache(maxsize=1 << 14)
def _parse(text: str) -> int:
    text = _OFFSET_PREFIX.sub("", text)
    # dateutil fills in what is missing from a default. Two defaults show whether the year was.
    one, other = (parser.parse(text, default=datetime(year, 1, 1), tzinfos=_zone) for year in (2000, 2004))
    if one != other:
        raise ValueError
    return microseconds(one)


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONES:
        raise ValueError
    return _ZONES[name] * 3600
