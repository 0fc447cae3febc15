"""Reuters-21578, in its SGML."""

import html
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
# The clock is optional because a few articles have a garbled one.
_DATE = re.compile(rf"(\d\d?)-({'|'.join(_MONTHS)})-(\d{{4}})(?: +([01]?\d|2[0-3]):([0-5]\d):([0-5]\d))?")
_SIGN_OFF = re.compile(r"\sreuters?\Z", re.I)


def read_reuters(path: Path) -> Iterator[dict[str, Any]]:
    """A row for each article of one SGML file that has a body.

    The author is the byline, or "Reuters" without one. The work is the article's NEWID. The topic is set only
    where the article has exactly one. The closing "Reuter" is not part of the text.
    """
    return (row for _, row in articles(path.read_text(encoding="latin-1")) if row["text"])


def articles(sgml: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Every article's line and row. The text is empty without a body, and None if it is cut short."""
    before, *parts = sgml.split("<REUTERS")
    line = 1 + before.count("\n")
    for article in parts:
        topics = re.findall(r"<D>([^<]*)</D>", _element(article, "TOPICS"))
        number = re.search(r'NEWID="(\d+)"', article)
        byline = re.sub(r"(?i)^by |, ?reuters?$", "", " ".join(_text(article, "AUTHOR").split()))
        body = _SIGN_OFF.sub("", _text(article, "BODY")).rstrip()
        row = {
            "author": byline or "Reuters",
            "text": body if "</REUTERS>" in article else None,
            "time": _time(_element(article, "DATE")),
            "work": number[1] if number else None,
            "topic": topics[0] if len(topics) == 1 else None,
        }
        yield line, row
        line += article.count("\n")


def _element(article: str, tag: str) -> str:
    return article.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _text(article: str, tag: str) -> str:
    # html.unescape also drops the wire's control characters, such as &#3;.
    return html.unescape(_element(article, tag)).strip()


def _time(date: str) -> datetime | None:
    if not (match := _DATE.search(date)):
        return None
    day, month, year, hour, minute, second = match.groups("0")
    try:
        return datetime(
            int(year), _MONTHS.index(month) + 1, int(day), int(hour), int(minute), int(second), tzinfo=UTC
        )
    except ValueError:
        return None
