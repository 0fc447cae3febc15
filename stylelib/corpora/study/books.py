"""The corpora from Project Gutenberg, without what editors, printers and transcribers added."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import dropwhile
from typing import Any

import pandas as pd

from stylelib.cache import progress
from stylelib.corpora.corpus import shuffled
from stylelib.corpora.passages import cut_work, strip_gutenberg
from stylelib.corpora.study import cleaning
from stylelib.corpora.study.cleaning import Authors, Counts, Document, Files, finish

# Terreau et al. take 10 books an author and 200 sentences a book. Whole, the books come to 1.5 GB.
_MAX_BOOKS, _MAX_PARAGRAPHS = 10, 300
_PUNCTUATION = re.compile(r"[^a-z0-9]+")
_NOBODY = ("", "Anonymous", "Unknown", "Various")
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
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+")
_NOTE = re.compile(
    r"\[_?(?:Illustration|Footnote|Sidenote|Transcriber|Editor)(?:[^\[\]]|\[[^\[\]]*\])*\]", re.I
)
_CLOSING_NOTE = re.compile(r"^\W*(?:Transcriber['’]?s?['’]? Notes?|THE END\W*$)", re.I)
_APPARATUS = re.compile(
    r"gutenberg|\be-?(?:text|book)\b|transcriber|proofread|copyright|all rights reserved|typographical err"
    r"|https?://|^\W*(?:produced by|illustrated by|editor['’]s note|to be continued)"
)
_HEADING = re.compile(r"\W*(?:Chapter|CHAPTER|Book|BOOK|Part|PART) (?:[0-9]+|[IVXLC]+)\b|\[|\{[0-9]|[|+]")
_SENTENCE_END = re.compile(r"[.!?…:;,—-][\W_]*$")
_VERSE_LINE = re.compile(r"[\W_]*[A-Z]")
_LOWER_CASE = re.compile(r"[a-z]")
_LONG = 150  # characters: no title page has a run of such paragraphs, and no two works share one by chance


def fiction(files: Files, count: Counts) -> pd.DataFrame:
    """A row a paragraph of a story."""
    return finish("fiction", _stories(files, count), count)


def gutenberg(files: Files, count: Counts) -> pd.DataFrame:
    """A row a paragraph, from early in each book."""
    return finish("gutenberg", _books(files, count), count)


def fiction_and_novels(files: Files, count: Counts) -> pd.DataFrame:
    """A row a paragraph of a story, or of a novel by someone who has no story here."""
    stories = count("paragraphs of stories", _stories(files, Counts()))
    novels = count("paragraphs of novels", _books(files, Counts()))
    # The two sets spell names differently, and one person must not be both trained on and tested.
    surnames = {_surname(author.partition(",")[0]).lower() for author in stories}
    both = stories | {name: texts for name, texts in novels.items() if _surname(name).lower() not in surnames}
    count("both, without novelists who share a story writer's surname", both)
    return finish("fiction", both, count)


def _surname(name: str) -> str:
    return re.split("[ _]", name)[-1]


def _by_one_author(step: str, works: Iterable[tuple[str, str, Any]], count: Counts) -> Iterable[Any]:
    """Each named author with their works' titles and contents. In `works`, a bar joins several authors."""
    shelves = defaultdict(list)
    for author, *work in works:
        shelves[author].append(work)
    count(step, shelves)
    kept = {name: own for name, own in shelves.items() if "|" not in name and name not in _NOBODY}
    return progress(count("by one named author", kept).items(), step, unit=" authors")


def _stories(files: Files, count: Counts) -> Authors:
    stories = (json.loads(path.read_bytes()) for name, path in files.items() if name.endswith(".json"))
    found = (("|".join(story["metadata"]["author"]), story["name"], story["body"]) for story in stories)
    editions: dict[str, list[str]] = defaultdict(list)
    authors: Authors = defaultdict(list)
    for author, works in _by_one_author("stories", found, count):
        for title, story in _first_editions(works):
            editions[author].append(title)
            texts = _paragraphs(_story_body(story), author.partition(",")[0])
            authors[author] += [Document(text, work=title) for text in texts]
    count("without second editions", editions)
    return count("paragraphs, without blurbs and notes", authors)


def _books(files: Files, count: Counts) -> Authors:
    found = ((_SAME_PERSON.get(author, author), title, name) for author, title, name in _catalogue(files))

    def read(name: str) -> str:
        text = cleaning.decoded(files[name].read_bytes())
        return text.replace("<p>", "\n\n") if name.endswith(".html") else text

    editions: dict[str, list[str]] = defaultdict(list)
    authors: Authors = defaultdict(list)
    for author, works in _by_one_author("books in the two sets", found, count):
        names = dict(reversed(works))
        for title, book in _first_editions((title, read(names[title])) for title in shuffled(names)):
            # More blocks than are needed, since some are headings and notes.
            if texts := _paragraphs(_book_body(book)[: 2 * _MAX_PARAGRAPHS], _surname(author)):
                editions[author].append(title)
                authors[author] += [Document(text, work=title) for text in texts[:_MAX_PARAGRAPHS]]
            if len(editions[author]) == _MAX_BOOKS:
                break
    count(f"up to {_MAX_BOOKS} each, without second editions", editions)
    count(f"paragraphs, up to {_MAX_PARAGRAPHS} a book", authors)
    # Collections reprint a poem or an essay, each with its own punctuation.
    return count("without reprinted paragraphs", cleaning.without_repeats(authors, key=_plain))


def _catalogue(files: Files) -> Iterator[tuple[str, str, str]]:
    """Each book of both sets: its author as "First Last", its title and its file's name."""
    for name in files:
        if name.endswith(".txt"):
            author, _, title = name.removesuffix(".txt").partition("___")
            yield author, title, name
    pages = {name.rpartition("/")[2]: name for name in files}
    for row in cleaning.csv_rows(files["master996.csv"], "latin-1", delimiter=";"):
        last, _, first = row["Author_Name"].partition("|")
        page = pages[row["book_id"].removesuffix(".epub") + "-content.html"]
        yield f"{first} {last}".strip(), row["Book_Name"], page


def _plain(text: str) -> str:
    return _PUNCTUATION.sub("", text.lower())


def _first_editions(works: Iterable[tuple[str, str]]) -> Iterator[tuple[str, list[str]]]:
    """The title and blocks of each work that repeats neither an earlier title nor much of an earlier text."""
    earlier: dict[str, set[str]] = {}
    for title, text in works:
        blocks = _blocks(text)
        # How the long paragraphs open, in a form that two editions have in common.
        long = (block.strip()[:_LONG].lower() for block in blocks if len(block) >= _LONG)
        openings = {re.sub("[^a-z]+", "", opening)[:50] for opening in long}
        # Measured on the shorter of the two, so that a story and a collection that holds it count as one.
        repeats = (len(openings & one) > max(2, min(len(openings), len(one)) / 4) for one in earlier.values())
        if _plain(title) not in earlier and not any(repeats):
            earlier[_plain(title)] = openings
            yield title, blocks


def _blocks(text: str) -> list[str]:
    """The stretches between blank lines, as they are indented, without the licence and bracketed notes."""
    # Nearly all transcribers mark italics with underscores, and a few with tags.
    text = _NOTE.sub("", strip_gutenberg(text)).replace("<i>", "_").replace("</i>", "_")
    return [block for block in _BLANK_LINES.split(text) if block.strip()]


def _story_body(story: list[str]) -> list[str]:
    """The blocks of a magazine story without its editor's blurb and its transcriber's closing note."""
    # A blurb is indented or in italics. The source has stripped the first line, so a blurb of one line
    # looks like any opening paragraph, and the opening paragraph always goes.
    body = list(dropwhile(lambda block: block.lstrip().startswith("_"), story[1:]))
    end = next((n for n, block in enumerate(body) if n > len(body) / 2 and _CLOSING_NOTE.match(block)), None)
    body = body[:end]
    flush = [block for block in body if not all(line.startswith(" ") for line in block.split("\n"))]
    # Where most of a story is indented, that is its margin.
    return flush if len(flush) > len(body) / 2 else body


def _book_body(book: list[str]) -> list[str]:
    """The blocks of a book between its front and back matter.

    Title pages, contents, other people's prefaces and advertisements follow no pattern, so the first tenth
    and the last twentieth go, and then whatever precedes the next long paragraph.
    """
    total, offset, body = sum(map(len, book)), 0, []
    for block in book:
        if 0.1 * total <= offset < 0.95 * total:
            body.append(block)
        offset += len(block)
    return list(dropwhile(lambda block: len(" ".join(block.split())) < _LONG, body))


def _paragraphs(body: list[str], surname: str) -> list[str]:
    """Blocks as unwrapped documents, without headings, notes, tables and those that name the author."""
    named = re.compile(rf"(?<![A-Za-z])(?:{re.escape(surname)}|{re.escape(surname.upper())})(?![A-Za-z])")
    own = [text for text in map(_unwrapped, body) if _is_prose(text) and not named.search(text)]
    # Alone, a block would be taken for a work without paragraphs.
    return cut_work("\n\n".join(own)) if len(own) > 1 else own


def _unwrapped(block: str) -> str:
    lines = [line.strip() for line in block.strip().split("\n")]
    is_verse = len(lines) > 2 and all(map(_VERSE_LINE.match, lines))
    return ("\n" if is_verse else " ").join(lines)


def _is_prose(text: str) -> bool:
    return bool(
        _LOWER_CASE.search(text)
        and (len(text) >= _LONG or _SENTENCE_END.search(text))
        and not (_HEADING.match(text) or "     " in text or _APPARATUS.search(text.lower()))
    )
