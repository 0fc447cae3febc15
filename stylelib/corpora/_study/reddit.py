"""Comments from eight college subreddits: a JSON file a thread."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import pandas as pd

from stylelib.cache import progress
from stylelib.corpora._sizes import EPISODE_LENGTH, MIN_DOCUMENTS
from stylelib.corpora._study import filters, signatures
from stylelib.corpora._study.filters import Authors, Counts, Document, count
from stylelib.corpora._study.sources import Files

_EPOCH = datetime(1970, 1, 1)
_GONE = ("[deleted]", "[removed]")
_BOT_NAME = re.compile(r"(?<!ro)(?<!tal)bot[-_\d]*$|^automoderator$|modteam$", re.I)
_BOT_TEXT = re.compile(r"\bI(?: am|['’]m) a (?:ro)?bot\b", re.I)
_TEMPLATE = 25  # characters that a template has in common at its start or end
# A quotation runs to the next blank line. `>!` opens a spoiler, and `>:(` or `>.<` is a face.
_QUOTATION = re.compile(r"^ *>(?![!:;]|[._]?<|[._]>).*(?:\n.+)*\n*", re.M)
# The editor writes this entity to hold an empty paragraph open.
_SPACER = re.compile(r"^&#x200B;$\n*", re.M)


def build(files: Files, counts: Counts, minimum: int = MIN_DOCUMENTS) -> pd.DataFrame:
    """A row a comment, with the subreddit as its topic."""
    everyone: Authors = defaultdict(list)
    authors: Authors = defaultdict(list)
    for name, path in progress(files.items(), "reddit", unit=" threads"):
        thread = json.loads(path.read_bytes())
        for comment in _comments(thread["comments"]):
            author = comment["author"] or _GONE[0]
            time = _EPOCH + timedelta(seconds=comment["created"])
            everyone[author].append(Document(comment["text"], time, topic=name.partition("/")[0]))
            if not thread["over_18"]:
                authors[author].append(everyone[author][-1])
    count(counts, "comments", everyone)
    count(counts, "outside over-18 threads", authors)

    authors.pop(_GONE[0], None)
    authors = filters.rewritten(filters.in_time_order(authors), lambda _, text: "" if text in _GONE else text)
    count(counts, "not deleted or removed", authors)
    authors = filters.at_least(authors, EPISODE_LENGTH)
    count(counts, f"by authors with {EPISODE_LENGTH} or more", authors)
    authors = {author: comments for author, comments in authors.items() if not _is_bot(author, comments)}
    count(counts, "not by bots or templated accounts", authors)
    authors = signatures.without_stock_phrases(filters.rewritten(authors, _own_words))
    count(counts, "without quotations and signatures", authors)
    return filters.finish("reddit", authors, counts, minimum)


def _comments(replies: dict[str, Any]) -> Iterator[dict[str, Any]]:
    waiting = list(replies.values())
    while waiting:
        comment = waiting.pop()
        waiting += comment.get("replies", {}).values()
        yield comment


def _is_bot(author: str, comments: list[Document]) -> bool:
    openings = {comment.text[:_TEMPLATE] for comment in comments}
    endings = {comment.text[-_TEMPLATE:] for comment in comments}
    confessions = sum(bool(_BOT_TEXT.search(comment.text)) for comment in comments)
    half = len(comments) / 2
    return bool(_BOT_NAME.search(author)) or min(len(openings), len(endings)) <= half or confessions >= half


def _own_words(author: str, text: str) -> str:
    text = filters.unescape(_SPACER.sub("", _QUOTATION.sub("", text)))
    return "" if signatures.names_author(author, text) else text
