"""Paraphrases that were made elsewhere, from a table with the columns `text` and `paraphrase`."""

import csv
import os
from pathlib import Path

from stylelib import cache, provenance
from stylelib.corpora import read_table
from stylelib.errors import StylelibError
from stylelib.files import atomic

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
_COLUMNS = {"text", "paraphrase"}


def is_paraphrase_file(name: str | os.PathLike[str]) -> bool:
    """Whether `name` stands for a file of paraphrases, which may not exist, rather than for a model."""
    path = Path(name).expanduser()
    return path.is_file() or (path.suffix.lower() in _SUFFIXES and not path.is_dir())


def look_up(sentences: list[str], name: str) -> list[str]:
    """Each sentence's paraphrase. The sentences that have none are written out, to be filled in."""
    known = read_paraphrases(name)
    provenance.models[name] = cache.digest(Path(name).expanduser())
    if missing := [text for text in dict.fromkeys(map(str.strip, sentences)) if text not in known]:
        wanted = cache.folder() / "wanted-paraphrases" / f"{cache.digest(missing)[:12]}.csv"
        with atomic(wanted) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "paraphrase"), *((text, "") for text in missing)])
        raise StylelibError(
            f"{name} has no paraphrase of {len(missing)} of the sentences, {missing[0][:60]!r} among them: "
            f"add those listed in {wanted}."
        )
    return [known[text.strip()] for text in sentences]


def read_paraphrases(name: str) -> dict[str, str]:
    """Each text's paraphrase. A row with a blank one is not yet filled in."""
    path = Path(name).expanduser()

    def unreadable(cause: str) -> StylelibError:
        return StylelibError(
            f"Cannot read the paraphrases in {name} ({cause}): give a .csv, .tsv, .jsonl or .parquet file "
            "with the columns `text` and `paraphrase`."
        )

    if path.suffix.lower() not in _SUFFIXES:
        raise unreadable("its ending is not known")
    known: dict[str, str] = {}
    for number, row in enumerate(read_table(path, _COLUMNS.issubset), 1):
        if not row.keys() >= _COLUMNS:
            raise unreadable(f"row {number} does not match those columns")
        text, paraphrase = row["text"], row["paraphrase"] or ""
        if not isinstance(text, str) or not isinstance(paraphrase, str):
            raise unreadable(f"row {number} holds something other than text")
        if paraphrase.strip() and known.setdefault(text.strip(), paraphrase) != paraphrase:
            raise StylelibError(f"{name} has two different paraphrases of {text[:60]!r}: keep one.")
    return known
