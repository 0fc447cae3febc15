"""Paraphrases that were made elsewhere, from a table with the columns `text` and `paraphrase`."""

import csv
import json
import os
import re
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from stylelib import cache
from stylelib._runtime import provenance
from stylelib._runtime.errors import StylelibError

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)+"')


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
        with cache.atomic(wanted) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "paraphrase"), *((text, "") for text in missing)])
        raise StylelibError(
            f"{name} has no paraphrase of {len(missing)} of the sentences, {missing[0][:60]!r} among them: "
            f"add those listed in {wanted}."
        )
    return [known[text.strip()] for text in sentences]


def read_paraphrases(name: str) -> dict[str, str]:
    """Each text's paraphrase. A row with a blank one is not yet filled in."""
    known: dict[str, str] = {}
    try:
        for number, row in enumerate(_rows(Path(name).expanduser()), 1):
            if not isinstance(row, dict) or None in row or not row.keys() >= {"text", "paraphrase"}:
                raise ValueError(f"row {number} does not match those columns")
            text, paraphrase = row["text"], row["paraphrase"] or ""
            if not isinstance(text, str) or not isinstance(paraphrase, str):
                raise ValueError(f"row {number} holds something other than text")
            if paraphrase.strip() and known.setdefault(text.strip(), paraphrase) != paraphrase:
                raise StylelibError(f"{name} has two different paraphrases of {text[:60]!r}: keep one.")
    except (OSError, ValueError, csv.Error) as error:
        raise StylelibError(
            f"Cannot read the paraphrases in {name} ({getattr(error, 'strerror', None) or error}): give a "
            "UTF-8 .csv, .tsv, .jsonl or .parquet file with the columns `text` and `paraphrase`."
        ) from None
    return known


def _rows(path: Path) -> list[Any]:
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise ValueError("its ending is not known")
    if suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    with path.open(encoding="utf-8-sig", newline="") as file:
        if suffix == ".jsonl":
            return [json.loads(line) for line in file if line.strip()]
        if suffix == ".csv":
            rows = csv.DictReader(file, strict=True)
        else:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        if not {"text", "paraphrase"} <= set(rows.fieldnames or ()):
            raise ValueError("its header does not match those columns")
        if suffix == ".csv":
            return list(rows)
        return [{column: _unquoted(cell) for column, cell in row.items()} for row in rows]


def _unquoted(cell: Any) -> Any:
    # Scripts leave a sentence's quotation marks as they are. pandas and spreadsheets double and wrap them.
    return cell[1:-1].replace('""', '"') if isinstance(cell, str) and _QUOTED.fullmatch(cell) else cell
