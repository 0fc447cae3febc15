"""An author's works without their front matter, and episodes that are spread over them."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, dropwhile, islice, pairwise, zip_longest
from typing import NamedTuple

import pandas as pd

from stylelib.corpora._cutting import LONG_WORK, cut_work, strip_gutenberg

_BOOK = 50_000  # characters
_PARAGRAPH = 150  # characters: titles, bylines and lines of contents are shorter


class Work(NamedTuple):
    """A named work, or a document that has none. A `running` one's documents are pieces of one long text."""

    documents: list[str]
    running: bool


def works_of(table: pd.DataFrame, cut: bool = True) -> list[Work]:
    """One author's rows as works, in order. A long document is `cut` into paragraphs, as a text file is."""
    groups: dict[str | int, list[int]] = {}
    for row, name in enumerate(table["work"].to_numpy(object, na_value=None)):
        groups.setdefault(row if name is None else name, []).append(row)
    texts, times = table["text"].tolist(), table["time"].array.asi8
    return [
        # Posts in a thread have times of their own, and stay as they are.
        as_work(own, cut) if len(set(times[rows])) == 1 else Work(own, False)
        for rows in groups.values()
        for own in [[texts[row] for row in rows]]
    ]


def as_work(texts: list[str], cut: bool = True) -> Work:
    """The work that consists of `texts`."""
    if sum(map(len, texts)) <= LONG_WORK:
        return Work(texts, False)
    pieces = [
        piece
        for text in texts
        for piece in (cut and len(text) > LONG_WORK and cut_work(strip_gutenberg(text))) or [text]
    ]
    return Work(_body(pieces), True)


def _body(pieces: list[str]) -> list[str]:
    """Title pages and other people's prefaces follow no pattern, so a book loses both its ends."""
    ends = list(accumulate(map(len, pieces)))
    shares = [(end / ends[-1], piece) for end, piece in zip(ends, pieces, strict=True)]
    if ends[-1] > _BOOK:
        return [piece for share, piece in shares if 0.1 < share <= 0.95] or pieces
    return [piece for _, piece in dropwhile(lambda one: one[0] < 0.1 and len(one[1]) < _PARAGRAPH, shares)]


def spread(works: Sequence[Work], length: int, characters: int, *, together: bool = False) -> list[str]:
    """At most `length` documents, taken from each work in turn, so that the first few are spread too.

    A running work gives evenly spaced passages: a paragraph, and those after it that fit in `characters`.
    With `together`, the same documents come work by work.
    """
    turns = zip_longest(*([place] * min(length, len(work.documents)) for place, work in enumerate(works)))
    order = list(islice((place for turn in turns for place in turn if place is not None), length))
    taken = {place: iter(_take(works[place], count, characters)) for place, count in Counter(order).items()}
    return [next(taken[place]) for place in (sorted(order) if together else order)]


def _take(work: Work, count: int, characters: int) -> list[str]:
    if not work.running:
        return work.documents[:count]
    size, passages = len(work.documents), []
    for start, end in pairwise([*((2 * part + 1) * size // (2 * count) for part in range(count)), size]):
        passage = work.documents[start]
        for following in work.documents[start + 1 : end]:
            # A heading or a line of dialogue would waste the passage.
            if len(passage) + len(following) > characters and len(passage) > characters / 4:
                break
            passage += f"\n\n{following}"
        passages.append(passage)
    return passages
