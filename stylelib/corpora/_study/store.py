"""Building a corpus into the cache, and reading it back."""

import shutil
import sys
import textwrap
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from stylelib import cache
from stylelib.corpora._sizes import EPISODE_LENGTH
from stylelib.corpora._study import (
    blogs,
    books,
    federalist,
    labelled,
    lyrics,
    reddit,
    reviews,
    rewritten,
    weibo,
)
from stylelib.corpora._study.filters import Counts
from stylelib.corpora._study.sources import Files, download, local_copy, source_of, sources
from stylelib.corpora._table import COLUMNS, documents_table, fingerprint
from stylelib.errors import StylelibError
from stylelib.files import DATA, atomic

RECORDS = DATA / "fingerprints.yml"

_BUILDERS: dict[str, Callable[[Files, Counts], pd.DataFrame]] = {
    "reddit": reddit.build,
    "reddit-16": partial(reddit.build, minimum=EPISODE_LENGTH),
    "reviews": reviews.build,
    "reviews-16": partial(reviews.build, minimum=EPISODE_LENGTH),
    "fiction": books.fiction,
    "weibo": weibo.build,
    "gutenberg": books.gutenberg,
    "fiction-and-novels": books.fiction_and_novels,
    "blogs": blogs.build,
    "lyrics": lyrics.build,
    "cds": labelled.cds,
    "strap-pairs": labelled.strap_pairs,
    "reuters": labelled.reuters,
    "mrpc": labelled.mrpc,
    "stel": labelled.stel,
    "federalist": federalist.build,
    "bibles": rewritten.bibles,
    "disguises": rewritten.disguises,
}


def fetch(name: str, source: Path | None = None) -> str:
    """Build a corpus into the cache, and report what each filter left.

    It comes from the local copy in `source`, or else from a download unless it is already built.
    """
    source_of(name)
    with cache.lock(["corpus", name], f"fetching {name}"):
        _folder().mkdir(exist_ok=True)
        try:
            if source is not None or not cache.intact(_path(name), _read):
                save(name, *build(name, source))
        except OSError as error:
            raise StylelibError(
                f"Cannot build {name} ({error}): check that its source can be read, and that the cache "
                f"folder {cache.folder()} can be written and has room."
            ) from None
        record = _record(_path(name))
    width = max(len(step) for step in record["counts"])
    lines = [f"{name:<{width}}  {'authors':>8}  {'rows':>9}"]
    for step, count in record["counts"].items():
        authors = f"{count['authors']:,}" if "authors" in count else ""
        lines.append(f"{step:<{width}}  {authors:>8}  {count['rows']:>9,}")
    lines.append(_mismatch(name, record) or f"Fingerprint {record['fingerprint']}, as recorded.")
    return "\n".join([*lines, f"Stored in {_path(name)}"])


def load(name: str) -> pd.DataFrame:
    """The table of one of the study's corpora, which is fetched on first use."""
    source_of(name)
    if (stored := cache.intact(_path(name), _read)) is None:
        print(fetch(name), file=sys.stderr)
    elif mismatch := _mismatch(name, stored[1]):
        warnings.warn(mismatch, stacklevel=2)
    table, _ = stored or _read(_path(name))
    return documents_table(table) if tuple(table.columns) == COLUMNS else table


def is_built(name: str) -> bool:
    return _stored_record(name) is not None


def listing() -> str:
    """Each corpus's size, terms and state."""
    entries = []
    for name, source in sources().items():
        kept = list(records()[name]["counts"].values())[-1]
        authors = f" by {kept['authors']:,} authors" if "authors" in kept else ""
        megabytes = sum(repository.megabytes for repository in source.repositories)
        if (record := _stored_record(name)) is None:
            state = "not fetched"
        else:
            state = "built, but not as recorded" if _mismatch(name, record) else "ready"
        size = f"{kept['rows']:,} rows{authors}, from {megabytes:,g} MB of files"
        entries.append(f"{name}: {source.title}\n{_fields(size=size, terms=source.terms, state=state)}")
    return "\n\n".join(entries)


def records() -> dict[str, Any]:
    """Each corpus's recorded fingerprint and counts."""
    return yaml.safe_load(RECORDS.read_text(encoding="utf-8"))


def build(name: str, folder: Path | None) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A corpus's table, and the record of its fingerprint and counts."""
    source = source_of(name)
    if folder is None:
        origins = ", ".join(f"github.com/{repository.name}" for repository in source.repositories)
        credit = _fields(creators=source.creators, terms=source.terms, source=origins)
        print(f"Downloading {name}: {source.title}\n{credit}", file=sys.stderr)
    # Always the same folder, so that the next build clears what a killed one left.
    scratch = _folder() / f".{name}.download"
    shutil.rmtree(scratch, ignore_errors=True)
    files: Files = {}
    counts: Counts = {}
    try:
        for number, repository in enumerate(source.repositories):
            if folder is None:
                files |= download(repository, scratch / str(number))
            else:
                files |= local_copy(repository, Path(folder).expanduser())
        table = _BUILDERS[name](dict(sorted(files.items())), counts)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return table, {"fingerprint": fingerprint(table), "counts": counts}


def save(name: str, table: pd.DataFrame, record: dict[str, Any]) -> None:
    """Store a table with its record inside it, so that the two appear together or not at all."""
    arrow = pa.Table.from_pandas(table, preserve_index=False)
    metadata = arrow.schema.metadata | {b"stylelib": yaml.safe_dump(record, sort_keys=False).encode()}
    path, arrow = _path(name), arrow.replace_schema_metadata(metadata)
    with atomic(path) as scratch:
        pq.write_table(arrow, scratch, compression="zstd", write_page_checksum=True)
    for outdated in set(path.parent.glob(f"{name}.{'[0-9a-f]' * 16}.parquet")) - {path}:
        outdated.unlink()


def _folder() -> Path:
    return cache.folder() / "corpora"


def _path(name: str) -> Path:
    # Named after the recorded fingerprint, so that a new source or new cleaning makes it out of date.
    return _folder() / f"{name}.{records()[name]['fingerprint']}.parquet"


def _read(path: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    return pd.read_parquet(path, page_checksum_verification=True), _record(path)


def _record(path: Path) -> dict[str, Any]:
    return yaml.safe_load(pq.read_schema(path).metadata[b"stylelib"])


def _stored_record(name: str) -> dict[str, Any] | None:
    """The record in the stored table, or None if there is no whole table."""
    return cache.intact(_path(name), _record)


def _mismatch(name: str, record: dict[str, Any]) -> str | None:
    recorded = records()[name]["fingerprint"]
    if record["fingerprint"] == recorded:
        return None
    return (
        f"This build of {name} has fingerprint {record['fingerprint']}, not the recorded {recorded}, so its "
        f"results may not be the published ones: restore the code that cleans it and delete {_path(name)}."
    )


def _fields(**fields: str) -> str:
    return "\n".join(
        textwrap.fill(
            value, 100, initial_indent=f"  {label:<10}", subsequent_indent=" " * 12, break_on_hyphens=False
        )
        for label, value in fields.items()
    )
