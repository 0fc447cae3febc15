"""A corpus by name or by path: as a table, author by author, and as an account of what it holds."""

import json
import re
from collections.abc import Collection, Mapping
from functools import partial
from itertools import compress, islice
from pathlib import Path
from typing import Any

import pandas as pd

from stylelib import cache, provenance
from stylelib.corpora import overlap, starter, study
from stylelib.corpora.corpus import COLUMNS, MIN_AUTHORS, MIN_DOCUMENTS, fingerprint, shuffled
from stylelib.corpora.files import check_hints, hint, printable
from stylelib.corpora.language import HAN, tell_language
from stylelib.corpora.passages import Work, works_of
from stylelib.corpora.read import Corpus, read_corpus, read_with_account
from stylelib.errors import StylelibError, unknown

_EPISODE_EXPERIMENTS = ("masking", "tertle", "paraphrase", "generalisation")
_LONG_DOCUMENT = 50_000  # characters; more than a comment or a review may have


def corpus_names() -> list[str]:
    """The corpora that stylelib fetches by name."""
    return [*starter.BUILDERS, *study.BUILDERS]


def fetch_command(name: str) -> str:
    """The command that downloads one of those, or one of NLTK's. It is empty if the corpus is here."""
    if name in study.BUILDERS:
        return "" if study.stored_at(name).exists() else f"stylelib data fetch {name}"
    absent = starter.absent_from_nltk([] if name in starter.BUILDERS else [name])
    return f"python -m nltk.downloader {' '.join(absent)}" if absent else ""


def load_corpus(corpus: Corpus, **hints: Any) -> pd.DataFrame:
    """One of the project's corpora by its name, or else what `read_corpus` reads, with its hints."""
    names = corpus_names()
    if isinstance(corpus, str) and corpus in names:
        if hints or Path(corpus).exists():
            raise StylelibError(
                f"{corpus!r} names one of the project's corpora, which takes no hints and hides a file of "
                f"that name here: write ./{corpus} for your own, or drop the hints and run elsewhere."
            )
        table = starter.load(corpus) if corpus in starter.BUILDERS else study.load(corpus)
    elif isinstance(corpus, str) and not set(corpus) & set("./\\~") and not Path(corpus).exists():
        raise unknown("corpus or path", corpus, names)
    else:
        table = read_corpus(corpus, **hints)
    if tuple(table.columns) != COLUMNS:
        raise StylelibError(f"{corpus!r} holds pairs or tasks, not authors' documents: name another corpus.")
    name = "a DataFrame" if isinstance(corpus, pd.DataFrame) else str(corpus)
    provenance.corpora[name] = fingerprint(table)
    return table


def _scored(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """`without_overlap`, by way of the cache, which holds only the texts that changed."""

    def write(scratch: Path) -> None:
        kept, left_out = overlap.without_overlap(table)
        changes = kept[["text"]].where(kept[["text"]] != table.loc[kept.index, ["text"]])
        changes.attrs = {**left_out}
        changes.to_parquet(scratch, index=True, write_page_checksum=True)

    path = cache.folder() / "overlap" / f"{cache.digest(fingerprint(table), Path(overlap.__file__))}.parquet"
    changes = cache.entry(path, write, partial(pd.read_parquet, page_checksum_verification=True))
    kept = table.loc[changes.index]
    return kept.assign(text=kept["text"].mask(changes["text"].notna(), changes["text"])), changes.attrs


class Authors:
    """The documents of a corpus that can be scored, by author and oldest first.

    `counts` is in the order that samples take. `table` is `written` less its overlap, of which `note` tells.
    """

    def __init__(self, corpus: Corpus, hints: Mapping[str, Any], random_state: int) -> None:
        self.written = load_corpus(corpus, **hints)
        self.table, left_out = _scored(self.written)
        self.note = overlap.overlap_note(left_out)
        self._rows = self.table.groupby("author").indices
        self._texts, self._works = self.table["text"].to_numpy(), self.table["work"].to_numpy(na_value=None)
        self._cut = check_hints(hints).cut is not False
        self.has_works = bool(self.table["work"].count())
        self.has_topics = bool(self.table["topic"].notna().all())
        self.counts = {name: len(self._rows[name]) for name in shuffled(self._rows, random_state)}

    def documents(self, name: str) -> pd.DataFrame:
        return self.table.iloc[self._rows[name]]

    def texts(self, name: str) -> list[str]:
        return self._texts[self._rows[name]].tolist()

    def works(self, name: str) -> list[str | None]:
        return self._works[self._rows[name]].tolist()

    def topics(self, name: str) -> list[str]:
        return self.table["topic"].iloc[self._rows[name]].tolist()

    def shelf(self, name: str, rows: Any = slice(None)) -> list[Work]:
        """The author's works, or those of some `rows` of their documents."""
        return works_of(self.documents(name)[rows], self._cut)

    def known_to(self, encoder: Any, names: Collection[str]) -> set[str]:
        """Those of `names` whom an encoder was trained on, as far as it remembers."""
        if encoder.sketch is not None:
            return set(compress(names, overlap.sketched(map(self.texts, names), encoder.sketch)))
        # A UAR that was saved without a sketch may hold a hash of each author's name with one document.
        marks = set(encoder.training.get("author_marks", ()))
        documents = zip(self.written["author"], self.written["text"], strict=True) if marks else ()
        return {name for name, text in documents if cache.digest(name, text)[:12] in marks} & set(names)

    def language(self) -> str:
        return tell_language(text for name in islice(self.counts, 200) for text in self.texts(name)[:10])


def inspect_corpus(path: Corpus, /, **hints: Any) -> dict[str, Any]:
    """Read a corpus as `read_corpus` does, and report on it in values that JSON can hold."""
    table, reading = read_with_account(path, hints)
    kept, left_out = _scored(table)
    distinct = kept["author"].value_counts()
    enough = int((distinct >= MIN_DOCUMENTS).sum())
    named = table["author"][list(map(_names_its_author, table["text"], table["author"]))]
    notes = list(reading.warnings()) + [f"{count:,} {note}." for note, count in reading.notes.items()]
    if (long := (table["text"].str.len() > _LONG_DOCUMENT).sum()) and reading.hints.cut is None:
        notes.append(f"{long:,} document(s) are as long as whole works: cut them with {hint('cut', True)}.")
    times = table["time"]
    return {
        "documents": len(table),
        "authors": table["author"].nunique(),
        "format": ", ".join(reading.formats),
        "files": 0 if isinstance(path, pd.DataFrame) else reading.formats.total(),
        "encodings": sorted(set(reading.encodings.values())),
        "columns": reading.columns,
        "documents_with": {column: int(table[column].count()) for column in ("time", "work", "topic")},
        "period": [times.min().isoformat(), times.max().isoformat()] if times.count() else None,
        "dropped": dict(reading.dropped),
        "first_malformed": reading.first_malformed,
        "ignored_files": reading.ignored_files,
        "repeated_documents": len(table) - len(kept),
        "overlap": left_out,
        "authors_named_in_own_text": named.nunique(),
        "documents_naming_their_author": len(named),
        "authors_with_enough_documents": enough,
        "experiments": dict.fromkeys(_EPISODE_EXPERIMENTS, enough >= MIN_AUTHORS)
        | {"regression": len(distinct) >= MIN_AUTHORS},
        "notes": notes,
    }


def inspect_command(path: Corpus, hints: Mapping[str, Any], as_json: bool = False) -> str:
    """The report of `inspect_corpus`, for the terminal or for a script."""
    report = inspect_corpus(path, **hints)
    if as_json:
        return json.dumps(report, indent=1)
    files = [f"{report['files']:,} files"] if report["files"] > 1 else []
    lines = [
        f"{report['documents']:,} documents by {report['authors']:,} authors",
        "Format: " + ", ".join([report["format"], *files, *report["encodings"]]),
    ]
    if report["columns"]:
        lines.append("Columns: " + ", ".join(f"{role} = {name}" for role, name in report["columns"].items()))
    lines.append(
        "Documents with a " + ", ".join(f"{key}: {n:,}" for key, n in report["documents_with"].items())
    )
    if report["period"]:
        lines.append("Period: " + " to ".join(time[:10] for time in report["period"]))
    lines.append("Dropped:" if report["dropped"] else "Dropped: nothing")
    lines += [f"  {count:,} {reason}" for reason, count in report["dropped"].items()]
    lines += [f"    {example}" for example in report["first_malformed"]]
    lines += [
        overlap.overlap_note(report["overlap"]) or "No copies, shared texts or signatures were found.",
        f"Authors whose name is in their own text: {report['authors_named_in_own_text']:,} "
        f"(in {report['documents_naming_their_author']:,} documents)",
        f"Authors with {MIN_DOCUMENTS} distinct documents or more: "
        f"{report['authors_with_enough_documents']:,}",
        "Experiments:",
    ]
    for experiment, possible in report["experiments"].items():
        each = f" with {MIN_DOCUMENTS} distinct documents each" if experiment in _EPISODE_EXPERIMENTS else ""
        lines.append(
            f"  {experiment}: {'large enough' if possible else f'needs {MIN_AUTHORS} authors{each}'}"
        )
    return "\n".join(map(printable, lines + report["notes"]))


def _names_its_author(text: str, author: str) -> bool:
    """Whether the whole name occurs as a word, in any case. Numbers and initials would match by chance."""
    name = author.lower()
    if not name.isascii() and HAN.search(name):
        return len(name) > 1 and name in text.lower()
    if len(name) < 3 or name.isdigit():
        return False
    text = text.lower()
    last, comma, first = name.partition(", ")
    return any(
        spelling in text and re.search(rf"(?<![^\W_]){re.escape(spelling)}(?![^\W_])", text)
        for spelling in (name, f"{first} {last}" if comma else name.replace("_", " "))
    )
