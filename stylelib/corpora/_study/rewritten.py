"""Text that people rewrote: translations of the Bible, and essays in a disguised style."""

import html
import re

import pandas as pd
import regex

from stylelib.corpora._sentences import split_sentences
from stylelib.corpora._study.filters import Counts, decoded
from stylelib.corpora._study.sources import Files
from stylelib.corpora._table import documents_table


def _count(table: pd.DataFrame) -> dict[str, int]:
    return {"authors": table["author"].nunique(), "rows": len(table)}


def bibles(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a verse. The nth row of a chapter is the same verse in every translation."""
    rows = []
    for name, path in files.items():
        translation, book, file = name.split("/")
        chapter = f"{book} {file.removeprefix(book).removesuffix('.txt')}"
        for number, verse in re.findall(r"^(\d+) +(\S.*)", decoded(path.read_bytes()), re.MULTILINE):
            # Two spaces show where this copy lost a word in italics, and are not the translators'.
            rows.append((translation, " ".join(html.unescape(verse).split()), chapter, book, number))
    table = pd.DataFrame(rows, columns=["author", "text", "work", "topic", "verse"])
    counts["verses"] = _count(table)
    # Douay-Rheims numbers the Psalms differently.
    table = table[table["topic"] != "Psalms"]
    counts["without the Psalms"] = _count(table)
    numbering = table.groupby(["work", "author"])["verse"].agg(tuple).unstack()
    table = table[table["work"].map(numbering.nunique(axis=1, dropna=False) == 1)]
    counts["in chapters that all number alike"] = _count(table)
    return documents_table(table)


def disguises(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a sentence. An ordinary sample's name ends in the numbers of the works that it was cut from."""
    rows = []
    for name, path in files.items():
        author, _, file = name.removesuffix(".txt").partition("/")
        kind, *numbers = file.split("_")[1:]
        kind = "ordinary" if kind.isdigit() else kind
        # Word processors left invisible marks of text direction, which no writer typed.
        text = regex.sub(r"\p{Cf}", "", decoded(path.read_bytes()))
        rows += [
            (author, " ".join(sentence.split()), " ".join([author, kind, *numbers]), kind, len(numbers))
            for sentence in split_sentences(text)
        ]
    table = pd.DataFrame(rows, columns=["author", "text", "work", "topic", "works"])
    counts["sentences"] = _count(table)
    table = table[table["works"] < 2]
    counts["without samples that span two works"] = _count(table)
    return documents_table(table)
