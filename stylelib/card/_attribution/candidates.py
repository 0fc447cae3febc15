"""The candidates' known works, as passages."""

from collections.abc import Sequence

import numpy as np

from stylelib.card._attribution.passages import passages
from stylelib.card._encoders import AuditedEncoder
from stylelib.corpora import LONG_WORK, Authors
from stylelib.errors import StylelibError

_LEAST_WORKS = 8  # Short documents are bundled, but into no fewer than this.
_PARTS = 4  # Of an only work, so that some of it can be held out.


class Candidates:
    """`works[i]` holds the passages of a work by `names[authors[i]]`."""

    def __init__(self, everyone: Authors, names: Sequence[str], readers: Sequence[AuditedEncoder]) -> None:
        if len(names) < 2:
            raise StylelibError(
                "The corpus has one author, and attribution chooses among two or more: add other candidates' "
                "works, or see with `stylelib data inspect` how it is read."
            )
        shelves = [_bundled([passages(work, readers) for work in everyone.shelf(name)]) for name in names]
        self.notes = []
        if single := sum(len(shelf) == 1 for shelf in shelves):
            self.notes.append(
                f"{single:,} of the {len(names):,} candidates have a single work. Parts of it are held out, "
                "and as those share its subject, the reliability is too high."
            )
        marks = {mark for one in readers for mark in one.trained_on}
        if seen := sum(everyone.mark(name) in marks for name in names):
            self.notes.append(
                f"The UAR was trained on {seen:,} of the candidates, so its reliability is too high."
            )
        shelves = [shelf if len(shelf) > 1 else _parts(shelf[0]) for shelf in shelves]
        self.names = list(names)
        self.works = [work for shelf in shelves for work in shelf]
        self.authors = np.repeat(np.arange(len(names)), list(map(len, shelves)))


def _bundled(works: list[list[str]]) -> list[list[str]]:
    """Posts are too short to stand for an author, so neighbours are bundled to the length of a work."""
    if len(works) <= _LEAST_WORKS:
        return works
    least = min(LONG_WORK, sum(len(passage) for work in works for passage in work) / _LEAST_WORKS)
    bundles: list[list[str]] = []
    for work in works:
        if not bundles or sum(map(len, bundles[-1])) >= least:
            bundles.append([])
        bundles[-1] += work
    return bundles


def _parts(work: list[str]) -> list[list[str]]:
    return [part.tolist() for part in np.array_split(np.array(work, object), min(_PARTS, len(work)))]
