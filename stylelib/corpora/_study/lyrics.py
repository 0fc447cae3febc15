"""Song lyrics and verse: a text file an artist, a line a verse."""

import re

import pandas as pd

from stylelib.corpora._study import filters
from stylelib.corpora._study.filters import Counts, Document, count
from stylelib.corpora._study.sources import Files

_SECOND_COPY = "Lil_Wayne"
# Who sings next, or an editor's note, which may run over a few lines.
_BRACKETED = re.compile(r"\[[^\[\]]{0,400}\]")
_HEADING = re.compile(
    r"\W*(?:(?:repeat |pre-?)?(?:chorus|verse|hook|bridge|intro|outro|refrain)[\W\dx]*|(?-i:[IVXLC]+)\.)",
    re.I,
)


def build(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a verse, in the order of the file."""
    texts = {name.removesuffix(".txt"): path.read_text(encoding="utf-8-sig") for name, path in files.items()}
    count(counts, "lines", {artist: _lines(text) for artist, text in texts.items()})
    texts.pop(_SECOND_COPY, None)
    count(counts, "one file an artist", {artist: _lines(text) for artist, text in texts.items()})
    authors = {
        artist: [Document(line) for line in _lines(_BRACKETED.sub("", text)) if not _HEADING.fullmatch(line)]
        for artist, text in texts.items()
    }
    count(counts, "without labels and notes", authors)
    return filters.finish("lyrics", authors, counts)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if re.search("[A-Za-z]", line)]
