"""The corpora from Project Gutenberg: short fiction, books, and the stories together with the novels."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from stylelib.cache import progress
from stylelib.corpora._study import filters, prose
from stylelib.corpora._study.filters import Authors, Counts, Document, count
from stylelib.corpora._study.sources import Files
from stylelib.corpora._table import shuffled

# Terreau et al. take 10 books an author and 200 sentences a book. Whole, the books come to 1.5 GB.
MAX_BOOKS = 10
MAX_PARAGRAPHS = 300

_CATALOGUE = "master996.csv"
_PUNCTUATION = re.compile(r"[^a-z0-9]+")
_NOBODY = ("Anonymous", "Unknown", "Various")
# Listed one by one, because initials would also merge Winston Churchill with Sir Winston Churchill.
_SAME_PERSON = {
    "Charlotte M Brame": "Charlotte M. Brame",
    "Charlotte M. Yonge": "Charlotte Mary Yonge",
    "Doyle Connan": "Sir Arthur Conan Doyle",
    "E. Phillips Oppenheim": "Edward Phillips Oppenheim",
    "Earl of Beaconsfield Benjamin Disraeli": "Benjamin Disraeli",
    "G. A. Henty": "George Alfred Henty",
    "Mrs Loudon": "Mrs. Loudon",
    "Steven Sills": "Steven David Justin Sills",
    "W. H. Hudson": "William Henry Hudson",
}


class _Work(NamedTuple):
    title: str
    path: Path
    is_html: bool = False


def fiction(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a paragraph of a story."""
    return filters.finish("fiction", _stories(files, counts), counts)


def gutenberg(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a paragraph, from early in each book."""
    return filters.finish("gutenberg", _books(files, counts), counts)


def fiction_and_novels(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a paragraph of a story, or of a novel by someone who has no story here."""
    stories = _stories({name: path for name, path in files.items() if name.endswith(".json")}, {})
    count(counts, "paragraphs of stories", stories)
    novels = _books(files, {})
    count(counts, "paragraphs of novels", novels)
    # The two sets spell names differently, and one person must not be both trained on and tested.
    surnames = {_surname(author.partition(",")[0]) for author in stories}
    novels = {author: texts for author, texts in novels.items() if _surname(author) not in surnames}
    both = {**stories, **novels}
    count(counts, "both, without novelists who share a story writer's surname", both)
    return filters.finish("fiction", both, counts)


def _surname(name: str) -> str:
    return re.split("[ _]", name)[-1].lower()


def _stories(files: Files, counts: Counts) -> Authors:
    shelves: dict[str, list[_Work]] = defaultdict(list)
    for path in files.values():
        story = json.loads(path.read_bytes())
        shelves["|".join(story["metadata"]["author"])].append(_Work(story["name"], path))
    count(counts, "stories", shelves)
    shelves = _by_one_author(shelves, counts)

    editions: dict[str, list[str]] = defaultdict(list)
    authors: Authors = defaultdict(list)
    for author, works in progress(shelves.items(), "fiction", unit=" authors"):
        stories = ((work.title, prose.blocks(json.loads(work.path.read_bytes())["body"])) for work in works)
        for title, story in _first_editions(stories):
            editions[author].append(title)
            texts = prose.paragraphs(prose.story_body(story), author.partition(",")[0])
            authors[author] += [Document(text, work=title) for text in texts]
    count(counts, "without second editions", editions)
    count(counts, "paragraphs, without blurbs and notes", authors)
    return authors


def _books(files: Files, counts: Counts) -> Authors:
    shelves: dict[str, list[_Work]] = defaultdict(list)
    for author, work in _catalogue(files):
        shelves[_SAME_PERSON.get(author, author)].append(work)
    count(counts, "books in the two sets", shelves)
    shelves = _by_one_author(shelves, counts)

    editions: dict[str, list[str]] = defaultdict(list)
    authors: Authors = defaultdict(list)
    for author, works in progress(shelves.items(), "gutenberg", unit=" authors"):
        by_title = {work.title: work for work in reversed(works)}
        books = ((title, _book(by_title[title])) for title in shuffled(by_title))
        for title, book in _first_editions(books):
            # More blocks than are needed, since some are headings and notes.
            body = prose.book_body(book)[: 2 * MAX_PARAGRAPHS]
            if texts := prose.paragraphs(body, re.split("[ _]", author)[-1])[:MAX_PARAGRAPHS]:
                editions[author].append(title)
                authors[author] += [Document(text, work=title) for text in texts]
            if len(editions[author]) == MAX_BOOKS:
                break
    count(counts, f"up to {MAX_BOOKS} each, without second editions", editions)
    count(counts, f"paragraphs, up to {MAX_PARAGRAPHS} a book", authors)
    # Collections reprint a poem or an essay, each with its own punctuation.
    authors = filters.without_repeats(authors, key=lambda text: _PUNCTUATION.sub("", text.lower()))
    count(counts, "without reprinted paragraphs", authors)
    return authors


def _catalogue(files: Files) -> Iterator[tuple[str, _Work]]:
    """Each book of both sets, with its author as "First Last". Several authors are joined by a bar."""
    for name, path in files.items():
        if name.endswith(".txt"):
            author, _, title = name.removesuffix(".txt").partition("___")
            yield author, _Work(title, path)
    pages = {name.rpartition("/")[2]: path for name, path in files.items()}
    for row in filters.csv_rows(files[_CATALOGUE], "latin-1", delimiter=";"):
        last, _, first = row["Author_Name"].partition("|")
        page = pages[row["book_id"].removesuffix(".epub") + "-content.html"]
        yield f"{first} {last}".strip(), _Work(row["Book_Name"], page, is_html=True)


def _book(work: _Work) -> list[str]:
    text = filters.decoded(work.path.read_bytes())
    return prose.blocks(text.replace("<p>", "\n\n") if work.is_html else text)


def _by_one_author(shelves: dict[str, list[_Work]], counts: Counts) -> dict[str, list[_Work]]:
    kept = {
        name: works for name, works in shelves.items() if name and "|" not in name and name not in _NOBODY
    }
    count(counts, "by one named author", kept)
    return kept


def _first_editions(works: Iterable[tuple[str, list[str]]]) -> Iterator[tuple[str, list[str]]]:
    """An author's works, without those that repeat an earlier title or much of an earlier text."""
    titles: set[str] = set()
    earlier: list[set[str]] = []
    for title, blocks in works:
        plain_title = _PUNCTUATION.sub("", title.lower())
        openings = prose.likeness(blocks)
        # Measured on the shorter of the two, so that a story and a collection that holds it count as one.
        repeats = any(len(openings & other) > max(2, min(len(openings), len(other)) / 4) for other in earlier)
        if plain_title not in titles and not repeats:
            titles.add(plain_title)
            earlier.append(openings)
            yield title, blocks
