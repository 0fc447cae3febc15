"""The corpora of labels, of pairs, and of text whose author is disputed or disguised."""

import csv
import html
import re

import pandas as pd
import regex

from stylelib.corpora.corpus import documents_table
from stylelib.corpora.passages import split_sentences
from stylelib.corpora.read import read_with_account
from stylelib.corpora.study.cleaning import (
    Authors,
    Counts,
    Document,
    Files,
    csv_rows,
    decoded,
    finish,
    rewritten,
)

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
# The other Federalist papers are Hamilton's.
_FEDERALISTS = {
    **dict.fromkeys([10, 14, *range(37, 49)], "Madison"),
    **dict.fromkeys([2, 3, 4, 5, 64], "Jay"),
    **dict.fromkeys([*range(49, 59), 62, 63], "disputed"),
}
_JOINT = (18, 19, 20)
# A closing line with the reporter's desk and telephone number, as in "-- Sydney Newsroom 61-2 9373-1800".
_NEWSROOM = re.compile(r"(?:\(\(|--|(?<!\S)-\s)[^\n]{0,80}[0-9]{3}[^\n]{0,60}\Z")
_PAN14 = {
    "du_essays": "Dutch essays",
    "du_reviews": "Dutch reviews",
    "en_essays": "English essays",
    "en_novels": "English novels",
    "gr_articles": "Greek articles",
    "sp_articles": "Spanish articles",
}


def cds(files: Files, count: Counts) -> pd.DataFrame:
    """A row a sentence. Its style is its topic, and stands for its author too."""
    rows = [
        {"author": name.removesuffix(".txt"), "text": line.strip(), "topic": name.removesuffix(".txt")}
        for name, path in files.items()
        for line in path.read_text(encoding="utf-8").split("\n")
        if line.strip()
    ]
    return documents_table(count("sentences", rows))


def reuters(files: Files, count: Counts) -> pd.DataFrame:
    """A row an article that has exactly one topic. The agency is the author, so that no byline is kept."""
    table = pd.concat(read_with_account(path, {"format": "reuters"})[0] for path in files.values())
    table = count("with one topic", count("articles with a body", table).dropna(subset="topic"))
    # The wire wraps its lines, and indents the first of a paragraph.
    paragraphs = (re.split(r"\n +", text) for text in table["text"])
    texts = ["\n\n".join(part.replace("\n", " ") for part in parts) for parts in paragraphs]
    table = table.assign(author="Reuters", text=texts, work=table["work"].str.zfill(5))
    return documents_table(count("without repeated texts", table.drop_duplicates("text")))


def strap_pairs(files: Files, count: Counts) -> pd.DataFrame:
    """Sentences of CDS, each with STRAP's paraphrase of it."""
    pairs = [
        [html.unescape(sentence).strip() for sentence in pair]
        for path in files.values()
        for pair in _STRAP_PAIR.findall(path.read_text(encoding="utf-8"))
    ]
    return pd.DataFrame(count("pairs", pairs), columns=["text", "paraphrase"], dtype="string")


def mrpc(files: Files, count: Counts) -> pd.DataFrame:
    """The test and training pairs together, with whether the corpus's judges took each for a paraphrase."""
    rows = (row for path in files.values() for row in csv_rows(path, delimiter="\t", quoting=csv.QUOTE_NONE))
    pairs = [(row["#1 String"], row["#2 String"], row["Quality"] == "1") for row in rows]
    table = pd.DataFrame(count("pairs", pairs), columns=["text", "paraphrase", "is_paraphrase"])
    return table.astype({"text": "string", "paraphrase": "string"})


def stel(files: Files, count: Counts) -> pd.DataFrame:
    """A row a task. `correct` is the alternative, 1 or 2, that is in the style of the first anchor."""
    rows = (row for path in files.values() for row in csv_rows(path, delimiter="\t"))
    tasks = [{ours: row[theirs].strip() for theirs, ours in _STEL_COLUMNS.items()} for row in rows]
    return pd.DataFrame(count("tasks", tasks), dtype="string").astype({"correct": "int64"})


def federalist(files: Files, count: Counts) -> pd.DataFrame:
    """A row a paper, on one line, since this copy's breaks are not the writers'."""
    papers = [(int(name[2:4]), decoded(path.read_bytes())) for name, path in files.items()]
    rows = [
        {"author": _FEDERALISTS.get(n, "Hamilton"), "text": " ".join(text.split()), "work": f"No. {n}"}
        for n, text in count("papers", papers)
        if n not in _JOINT
    ]
    return documents_table(count("without the joint ones", rows))


def bibles(files: Files, count: Counts) -> pd.DataFrame:
    """A row a verse. The nth row of a chapter is the same verse in every translation."""
    rows = []
    for name, path in files.items():
        translation, book, file = name.split("/")
        chapter = f"{book} {file.removeprefix(book).removesuffix('.txt')}"
        for number, verse in re.findall(r"^(\d+) +(\S.*)", decoded(path.read_bytes()), re.MULTILINE):
            # Two spaces show where this copy lost a word in italics, and are not the translators'.
            rows.append((translation, " ".join(html.unescape(verse).split()), chapter, book, number))
    table = pd.DataFrame(rows, columns=["author", "text", "work", "topic", "verse"])
    count("verses", table.groupby("author").indices)
    # Douay-Rheims numbers the Psalms differently.
    table = table[table["topic"] != "Psalms"]
    count("without the Psalms", table.groupby("author").indices)
    numbering = table.groupby(["work", "author"])["verse"].agg(tuple).unstack()
    table = table[table["work"].map(numbering.nunique(axis=1, dropna=False) == 1)]
    count("in chapters that all number alike", table.groupby("author").indices)
    return documents_table(table)


def disguises(files: Files, count: Counts) -> pd.DataFrame:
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
    count("sentences", table.groupby("author").indices)
    table = table[table["works"] < 2]
    count("without samples that span two works", table.groupby("author").indices)
    return documents_table(table)


def news(files: Files, count: Counts) -> pd.DataFrame:
    """A row an article, in the order of the agency's numbers, which is roughly that of time."""
    authors: Authors = {}
    for name in sorted(files, key=lambda name: int(name.rpartition("/")[2].removesuffix("newsML.txt"))):
        authors.setdefault(name.split("/")[1], []).append(Document(decoded(files[name].read_bytes())))
    unsigned = rewritten(count("articles", authors), lambda _, text: _NEWSROOM.sub("", text.rstrip()))
    return finish("news", unsigned, count)


def pan14(files: Files, count: Counts) -> pd.DataFrame:
    """A row a text of a problem. `same` is whether the unknown text is by the writer of the `known` ones."""
    truths: dict[tuple[str, ...], bool] = {}
    rows = []
    for name, path in files.items():
        if name.endswith("/truth.txt"):
            lines = map(str.split, path.read_text(encoding="utf-8-sig").splitlines())
            truths |= {(*name.split("/")[:2], problem): answer == "Y" for problem, answer in lines}
    for name, path in files.items():
        *place, file = name.split("/")
        if (same := truths.get(tuple(place))) is not None:
            text = decoded(path.read_bytes()).lstrip("\ufeff").strip()
            rows.append((_PAN14[place[0]], *place[1:], file.startswith("known"), text, same))
    count("problems", list(truths))
    return pd.DataFrame(count("texts", rows), columns=["corpus", "split", "problem", "known", "text", "same"])
