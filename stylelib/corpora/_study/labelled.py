"""The corpora that have labels or pairs in place of authors."""

import csv
import html
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from stylelib.corpora._reading import read_corpus
from stylelib.corpora._study.filters import Counts, csv_rows
from stylelib.corpora._study.sources import Files
from stylelib.corpora._table import documents_table

_STRAP_PAIR = re.compile(
    r'^<span class="bold">Input</span> = (.*)\n<span class="bold">Paraphrase</span> = (.*)$', re.M
)
_STEL_COLUMNS = {
    "Anchor 1": "anchor_1",
    "Anchor 2": "anchor_2",
    "Alternative 1.1": "alternative_1",
    "Alternative 1.2": "alternative_2",
    "Correct Alternative": "correct",
    "style type": "component",
}


def cds(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a sentence. Its style is its topic, and stands for its author too."""
    rows = [
        {"author": name.removesuffix(".txt"), "text": line.strip(), "topic": name.removesuffix(".txt")}
        for name, path in files.items()
        for line in path.read_text(encoding="utf-8").split("\n")
        if line.strip()
    ]
    counts["sentences"] = {"rows": len(rows)}
    return documents_table(rows)


def reuters(files: Files, counts: Counts) -> pd.DataFrame:
    """A row an article that has exactly one topic. The agency is the author, so that no byline is kept."""
    table = pd.concat(read_corpus(path, format="reuters") for path in files.values())
    counts["articles with a body"] = {"rows": len(table)}
    table = table.dropna(subset="topic")
    counts["with one topic"] = {"rows": len(table)}
    # The wire wraps its lines, and indents the first of a paragraph.
    texts = [
        "\n\n".join(part.replace("\n", " ") for part in re.split(r"\n +", text)) for text in table["text"]
    ]
    table = table.assign(author="Reuters", text=texts, work=table["work"].str.zfill(5))
    table = table.drop_duplicates("text")
    counts["without repeated texts"] = {"rows": len(table)}
    return documents_table(table)


def strap_pairs(files: Files, counts: Counts) -> pd.DataFrame:
    """Sentences of CDS, each with STRAP's paraphrase of it."""
    pairs = [
        [html.unescape(sentence).strip() for sentence in pair]
        for path in files.values()
        for pair in _STRAP_PAIR.findall(path.read_text(encoding="utf-8"))
    ]
    counts["pairs"] = {"rows": len(pairs)}
    return pd.DataFrame(pairs, columns=["text", "paraphrase"], dtype="string")


def mrpc(files: Files, counts: Counts) -> pd.DataFrame:
    """The test and training pairs together, with whether the corpus's judges took each for a paraphrase."""
    rows = _tsv(files, quoting=csv.QUOTE_NONE)
    pairs = [(row["#1 String"], row["#2 String"], row["Quality"] == "1") for row in rows]
    counts["pairs"] = {"rows": len(pairs)}
    table = pd.DataFrame(pairs, columns=["text", "paraphrase", "is_paraphrase"])
    return table.astype({"text": "string", "paraphrase": "string"})


def stel(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a task. `correct` is the alternative, 1 or 2, that is in the style of the first anchor."""
    tasks = [[row[column].strip() for column in _STEL_COLUMNS] for row in _tsv(files)]
    counts["tasks"] = {"rows": len(tasks)}
    table = pd.DataFrame(tasks, columns=list(_STEL_COLUMNS.values()), dtype="string")
    return table.astype({"correct": "int64"})


def _tsv(files: Files, **dialect: Any) -> Iterator[dict[str, str]]:
    for path in files.values():
        yield from csv_rows(path, delimiter="\t", **dialect)
