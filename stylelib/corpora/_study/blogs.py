"""The Blog Authorship Corpus, in a copy that has lost its tags: a file a blogger."""

import re
from collections.abc import Iterator

import pandas as pd

from stylelib.cache import progress
from stylelib.corpora._reading.times import with_named_month
from stylelib.corpora._study import filters, signatures
from stylelib.corpora._study.filters import Authors, Counts, Document, count
from stylelib.corpora._study.sources import Files

MIN_POSTS = 50

_DATE_LINE = re.compile(rb"^(\d\d?,[^,\d\s]+,\d{4}|,,)\r?$", re.M)
_LINK_MARK = re.compile(r" *urlLink *")


def build(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a post, with the blogger's industry as its topic."""
    authors: Authors = {}
    for name, path in progress(files.items(), "blogs", unit=" bloggers"):
        number, _gender, _age, industry, *_ = name.rpartition("/")[2].split(".")
        authors[number] = list(_posts(path.read_bytes(), None if industry == "indUnk" else industry))
    count(counts, "posts by adults", authors)
    authors = filters.at_least(filters.in_time_order(authors), MIN_POSTS)
    count(counts, f"in files of {MIN_POSTS} or more", authors)
    authors = filters.rewritten(authors, lambda _, text: filters.unescape(_LINK_MARK.sub(" ", text)))
    count(counts, "not empty", authors)
    # Members of a team blog each have all its posts, and these must go before signatures make them differ.
    authors = filters.without_repeats(authors)
    count(counts, "without copies and team blogs", authors)
    authors = signatures.without_stock_phrases(authors)
    count(counts, "without signatures", authors)
    return filters.finish("blogs", authors, counts, MIN_POSTS)


def _posts(blog: bytes, topic: str | None) -> Iterator[Document]:
    parts = _DATE_LINE.split(blog)
    # Decoded post by post, because one file can hold two encodings.
    for day, post in zip(parts[1::2], parts[2::2], strict=True):
        yield Document(filters.decoded(post), with_named_month(*filters.decoded(day).split(",")), topic=topic)
