"""IMDb reviews: a CSV file a film."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from stylelib.cache import progress
from stylelib.corpora._reading.times import with_named_month
from stylelib.corpora._sizes import EPISODE_LENGTH, MIN_DOCUMENTS
from stylelib.corpora._study import filters, signatures
from stylelib.corpora._study.filters import Authors, Counts, Document, count
from stylelib.corpora._study.sources import Files

_BREAK = re.compile(r"<br/>|</li>")
# Only IMDb's own tags: a reviewer's <sigh> is part of the text.
_TAG = re.compile(r"</?(?:ul|li|a)>|<a [^<>]*>")


def build(files: Files, counts: Counts, minimum: int = MIN_DOCUMENTS) -> pd.DataFrame:
    """A row a review, with the film as its topic."""
    # Two passes, because most of the gigabyte is by people who wrote a review or two.
    written = Counter(row["username"] for _, row in _reviews(files))
    counts["reviews"] = {"authors": len(written), "rows": written.total()}
    authors: Authors = defaultdict(list)
    for film, row in _reviews(files):
        if written[row["username"]] >= EPISODE_LENGTH:
            text = filters.as_windows_1252(_TAG.sub("", _BREAK.sub("\n", row["review"])))
            time = with_named_month(*row["date"].split())
            authors[row["username"]].append(Document(text.strip(), time, topic=film))
    count(counts, f"by authors with {EPISODE_LENGTH} or more", authors)

    authors = filters.rewritten(signatures.without_stock_phrases(filters.in_time_order(authors)), _unsigned)
    count(counts, "without signatures", authors)
    return filters.finish("reviews", authors, counts, minimum)


def _reviews(files: Files) -> Iterator[tuple[str, dict[str, str]]]:
    for name, path in progress(files.items(), "reviews", unit=" films"):
        # This copy has a few added rows that hold only a name and a rating.
        yield from ((name.removesuffix(".csv"), row) for row in filters.csv_rows(path) if row["review"])


def _unsigned(author: str, text: str) -> str:
    text = signatures.without_sign_off(author, text)
    return "" if signatures.names_author(author, text) else text
