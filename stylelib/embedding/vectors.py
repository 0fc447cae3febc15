"""`embed`: whole texts as vectors, with only a batch of the text in memory at a time."""

import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylelib import cache
from stylelib.attribution.methods import COUNTED, equal_pieces, load_reader
from stylelib.corpora import folders, read, tables
from stylelib.corpora.catalogue import corpus_names, load_corpus
from stylelib.corpora.corpus import packed
from stylelib.corpora.documents import DayComesFirst
from stylelib.corpora.files import TABLE_FORMATS, Reading, check_hints, hint, shown
from stylelib.encoders import Encoder
from stylelib.encoders.encoder import unit
from stylelib.encoders.style import StyleEncoder
from stylelib.errors import StylelibError, as_items, unknown

_LABELS = {"author": ["author"], "work": ["author", "work"], "text": ["source"]}
_BATCH, _EPISODE = 1_000_000, 100_000  # characters
_MOST_STRAY = 0.05  # The share of the text that may be in a script which the encoder cannot read.


def embed(
    texts_or_corpus: Iterable[str] | read.Corpus,
    encoder: Any = "style",
    *,
    by: str | None = None,
    hints: Mapping[str, Any] | None = None,
    trust_remote_code: bool = False,
) -> pd.DataFrame:
    """A row of unit length for each text, or for each author or work of a corpus. A blank text's is zeros.

    Args:
        texts_or_corpus: Texts, of which a Series keeps its index. Or a corpus: a path, a DataFrame, or the
            name of one of the project's.
        encoder: A model or a function, as `load_encoder` takes them.
        by: What a corpus's rows are: "author", which is the default if it has authors; "work", where a
            document without one stands alone; or "text", which is each file, or each row of a table.
        hints: How to read a corpus, as for `read_corpus`.
        trust_remote_code: Whether to run code that comes with the model.
    """
    reader = load_reader(encoder, trust_remote_code)
    if isinstance(texts_or_corpus, str | os.PathLike | pd.DataFrame):
        with shelved(texts_or_corpus, by, hints or {}) as shelf:
            table = shelf.vectors(reader)
        if isinstance(texts_or_corpus, pd.DataFrame) and shelf.by == "text":
            table.index = texts_or_corpus.index[table.index.str.removeprefix("row ").astype(int)]
        return table
    if by not in (None, "text") or hints:
        raise StylelibError("`by` and `hints` are for a corpus: give a DataFrame with authors and texts.")
    texts: Any = as_items(texts_or_corpus, "texts")
    vectors = _pooled(([text] for text in texts), reader)
    return pd.DataFrame(vectors, texts.index if isinstance(texts, pd.Series) else None, copy=False)


@contextmanager
def sifting(encoder: Encoder) -> Iterator[Callable[[str], bool]]:
    """A test of whether it can read a passage. Strays in another script are left out, but many stop it."""
    sizes, refusal = {True: 0, False: 0}, None

    def readable(text: str) -> bool:
        nonlocal refusal
        try:
            known = text.isascii() or bool(encoder._checked([[text]]))
        except StylelibError as error:
            known, refusal = False, refusal or error
        sizes[known] += len(text)
        return known

    yield readable
    if refusal and sizes[False] > _MOST_STRAY * sum(sizes.values()):
        raise refusal
    if refusal:
        print(f"Passed over {sizes[False]:,} characters. {refusal}", file=sys.stderr)


def _pooled(rows: Iterable[Iterable[str]], encoder: Encoder, characters: int | None = None) -> np.ndarray:
    """For each row of texts, the direction of its passages' vectors, weighted by their length."""
    # The style encoder tells writers apart better from pooled counts than from the mean of short texts.
    pooled = _EPISODE * isinstance(encoder, StyleEncoder)
    sums, row = np.zeros((0, 0), np.float32), -1

    def passages(text: Any) -> Iterator[str]:
        if not isinstance(text, str):
            raise StylelibError(f"Text {row} is a {type(text).__name__}, not a string: drop or convert it.")
        cut = chain.from_iterable(map(encoder.passages, equal_pieces(text, pooled or COUNTED)))
        return filter(readable, filter(str.strip, cut))

    def placed() -> Iterator[tuple[int, int, list[str]]]:
        nonlocal row
        for row, texts in enumerate(rows):
            for episode in packed(chain.from_iterable(map(passages, texts)), pooled):
                bar.update(size := sum(map(len, episode)))
                yield row, size, episode

    bar = cache.progress(None, "Encoding", total=characters, unit=" characters", unit_scale=True)
    with sifting(encoder) as readable, bar:
        for batch in packed(placed(), _BATCH, lambda one: one[1] + 100):
            places, sizes, episodes = zip(*batch, strict=True)
            vectors = encoder.afresh().encode(episodes)  # A function's encoder would remember every text.
            sums.resize((row + 1, vectors.shape[1]), refcheck=False)  # In place, so the result is held once.
            np.add.at(sums, list(places), vectors * np.array(sizes, np.float32)[:, None])
    if not sums.size:
        raise StylelibError("The texts are blank or empty: give at least one with something to read.")
    sums.resize((row + 1, sums.shape[1]), refcheck=False)
    for start in range(0, len(sums), 4096):
        sums[start : start + 4096] = unit(sums[start : start + 4096])
    return sums


class Shelf:
    """A corpus on disk, from which one row's documents can be taken however they were scattered."""

    def __init__(self, database: sqlite3.Connection, by: str) -> None:
        self._database, self.by, self._names = database, by, _LABELS[by]
        columns = ", ".join(self._names)
        database.execute(f"CREATE INDEX labels ON documents ({columns})")
        query = f"SELECT {columns}, SUM(LENGTH(text)) AS size FROM documents GROUP BY {columns}"
        parts = pd.read_sql(f"{query} ORDER BY MIN(rowid)", database, chunksize=10_000)
        self.sizes = pd.concat(parts).set_index(self._names)["size"]  # Each row's characters, by its label.

    def texts(self, labels: pd.Index) -> Iterator[Iterator[str]]:
        query = f"SELECT text FROM documents WHERE {' = ? AND '.join(self._names)} = ? ORDER BY rowid"
        for label in zip(*map(labels.get_level_values, self._names), strict=True):
            yield (text for (text,) in self._database.execute(query, label))

    def vectors(self, encoder: Encoder) -> pd.DataFrame:
        vectors = _pooled(self.texts(self.sizes.index), encoder, int(self.sizes.sum()))
        return pd.DataFrame(vectors, self.sizes.index, copy=False)


@contextmanager
def shelved(corpus: Any, by: str | None, hints: Mapping[str, Any], works: int = 0) -> Iterator[Shelf]:
    """Unless `by` says otherwise, a row is an author, or a work if there are no more than so many `works`."""
    if by not in (None, *_LABELS):
        raise unknown("value of `by`", by, _LABELS)
    if isinstance(corpus, str) and corpus in corpus_names():
        corpus = load_corpus(corpus, **hints)
    elif isinstance(corpus, str) and not (corpus and os.path.exists(os.path.expanduser(corpus))):  # noqa: PTH110, PTH111
        raise StylelibError(f"There is no corpus {shown(corpus)}: check the path, or put a text in a list.")
    # A database with no name lies in the temporary folder, and even a killed run leaves nothing behind.
    with closing(sqlite3.connect("")) as database:
        try:
            by = _store(database, corpus, by, {"cut": False, **hints})
            counting = "SELECT COUNT(*) FROM (SELECT DISTINCT author, work FROM documents LIMIT ? + 1)"
            few = database.execute(counting, [works]).fetchone()[0] <= works
            yield Shelf(database, by or ("work" if few else "author"))
        except sqlite3.OperationalError as error:
            raise StylelibError(f"Cannot sort the corpus on disk ({error}): give TMPDIR more room.") from None


def _store(database: sqlite3.Connection, corpus: Any, by: str | None, hints: Mapping[str, Any]) -> str | None:
    """Fill the table `documents`. It gives `by` back, or "text" if the corpus has no authors."""
    database.execute("DROP TABLE IF EXISTS documents")
    database.execute("CREATE TABLE documents (author, work, source, text)")
    reading = Reading(check_hints(hints))
    rows = (_texts if by == "text" else _documents)(corpus, reading)
    try:
        database.executemany("INSERT INTO documents VALUES (?, ?, ?, ?)", cache.progress(rows, "Reading"))
    except DayComesFirst:
        return _store(database, corpus, by, {**hints, "dayfirst": True})
    except StylelibError as error:
        if by or not error.no_authors:
            raise
        print("Found no authors (`stylelib data inspect` says why), so texts stand alone.", file=sys.stderr)
        return _store(database, corpus, "text", hints)
    reading.warn()
    if reading.dropped:
        print("Dropped:", ", ".join(f"{why} ({n:,})" for why, n in reading.dropped.items()), file=sys.stderr)
    beyond = "SELECT author FROM documents GROUP BY author HAVING COUNT(*) NOT BETWEEN ? AND ?"
    least, most = reading.hints.min_documents, reading.hints.max_documents
    if least or most:
        database.execute(f"DELETE FROM documents WHERE author IN ({beyond})", [least or 0, most or 2**62])
    if not database.execute("SELECT 1 FROM documents").fetchone():
        raise StylelibError("The corpus has no documents: check it and the hints.")
    return by


def _documents(corpus: Any, reading: Reading) -> Iterator[tuple[Any, ...]]:
    """What `read_corpus` would gather in one table."""
    for number, (author, text, _, work, _) in enumerate(read.rows_of(corpus, reading), 1):
        yield author, work or f"document {number}", None, text


def _texts(corpus: Any, reading: Reading) -> Iterator[tuple[Any, ...]]:
    """Each text file, or else each row of the tables, whoever wrote it."""

    def columns(names: list[str]) -> list[str]:
        return tables.candidates("text", names, reading.hints.columns.get("text"))

    def cells(records: tables.Records, name: str) -> Iterator[tuple[str, Any]]:
        for place, record in records:
            if len(found := columns(list(record))) != 1:
                raise StylelibError(f"{name}{place} needs one column of texts: give {hint('text', 'NAME')}.")
            if reading.is_text(text := str(record[found[0]] or ""), name + place):
                yield name + place, text

    if isinstance(corpus, pd.DataFrame):
        texts: Iterable[tuple[str, Any]] = cells(tables.frame_records(corpus), "")
    else:
        found = read.corpus_files(Path(corpus).expanduser())
        if files := [file for file in found if file.kind == "text"]:
            texts = ((str(file.place), folders.own_writing(file, reading)) for file in files)
        else:
            files = [file for file in found if file.kind in TABLE_FORMATS]
            reading.is_header = lambda names: bool(columns(names))
            texts = (row for one in files for row in cells(tables.records_of(one, reading), f"{one.place}, "))
        reading.ignored_files += sorted({file.label for file in found} - {file.label for file in files})
    for source, text in texts:
        if text and text.strip():
            yield None, None, source, text
        else:
            reading.dropped["no text"] += 1
