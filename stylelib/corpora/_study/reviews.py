"""IMDb reviews: a CSV file a film."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from stylelib._progress import progress
from stylelib.corpora._sizes import EPISODE_LENGTH
from stylelib.corpora._study import filters
from stylelib.corpora._study.dates import date
from stylelib.corpora._study.filters import Authors, Counts, Document, count
from stylelib.corpora._study.sources import Files

_BREAK = re.compile(r"<br/>|</li>")
# Only IMDb's own tags: a reviewer's <sigh> is part of the text.
_TAG = re.compile(r"</?(?:ul|li|a)>|<a [^<>]*>")
_ADDRESS = re.compile(r"https?://|www\.|\w\.(?:com|net|org|co\.uk)\b", re.I)
_LAST_STOP = re.compile(r".*(?:\n|[.!?][\"')]*(?= ))", re.S)
_SIGN_OFF = 200  # characters at most
_STOCK_LINE = 30  # characters at least; shorter ones are headings such as "The good:"


def build(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a review, with the film as its topic."""
    # Two passes, because most of the gigabyte is by people who wrote a review or two.
    written = Counter(row["username"] for _, row in _reviews(files))
    counts["reviews"] = {"authors": len(written), "rows": written.total()}
    authors: Authors = defaultdict(list)
    for film, row in _reviews(files):
        if written[row["username"]] >= EPISODE_LENGTH:
            text = filters.as_windows_1252(_TAG.sub("", _BREAK.sub("\n", row["review"])))
            authors[row["username"]].append(Document(text.strip(), date(*row["date"].split()), topic=film))
    count(counts, f"by authors with {EPISODE_LENGTH} or more", authors)

    stock = {author: _stock_lines(reviews) for author, reviews in authors.items()}
    authors = filters.rewritten(
        filters.in_time_order(authors), lambda author, text: _unsigned(author, text, stock[author])
    )
    count(counts, "without signatures and own names", authors)
    return filters.finish("reviews", authors, counts)


def _reviews(files: Files) -> Iterator[tuple[str, dict[str, str]]]:
    for name, path in progress(files.items(), "reviews", unit=" films"):
        with path.open(encoding="utf-8", newline="") as file:
            # This copy has a few added rows that hold only a name and a rating.
            yield from ((name.removesuffix(".csv"), row) for row in csv.DictReader(file) if row["review"])


def _stock_lines(reviews: list[Document]) -> set[str]:
    """What a reviewer pastes into review after review: a sign-off, or a long line such as a rating key."""
    uses: Counter[str] = Counter()
    for review in reviews:
        lines = [line.strip() for line in review.text.split("\n")]
        # A closing "7/10" recurs too, but is written afresh each time.
        closing = [] if re.search(r"[0-9*]", lines[-1]) else lines[-1:]
        uses.update({*closing, *(line for line in lines if len(line) >= _STOCK_LINE)})
    return {line for line, times in uses.items() if line and times >= max(4, len(reviews) / 10)}


def _unsigned(author: str, text: str, stock: set[str]) -> str:
    for line in sorted(stock & {line.strip() for line in text.split("\n")}):
        text = re.sub(rf"(?m)^[^\S\n]*{re.escape(line)}[^\S\n]*$\n*", "", text)
    text = text.strip()
    while body := _LAST_STOP.match(text):
        ending = text[body.end() :]
        if len(ending) > _SIGN_OFF or not (filters.names_author(author, ending) or _ADDRESS.search(ending)):
            break
        text = body[0].rstrip()
    return "" if filters.names_author(author, text) else text
