"""A corpus by name or by path."""

from pathlib import Path
from typing import Any

import pandas as pd

from stylelib import provenance
from stylelib.corpora import _starter, _study
from stylelib.corpora._reading.corpus import Corpus, read_corpus
from stylelib.corpora._table import COLUMNS, fingerprint
from stylelib.errors import StylelibError, unknown


def load_corpus(corpus: Corpus, **hints: Any) -> pd.DataFrame:
    """One of the project's corpora by its name, or else what `read_corpus` reads, with its hints."""
    table = _table(corpus, **hints) if isinstance(corpus, str) else read_corpus(corpus, **hints)
    if tuple(table.columns) != COLUMNS:
        raise StylelibError(
            f"The corpus {corpus!r} holds pairs or tasks, not authors' documents: name another."
        )
    provenance.corpora["a DataFrame" if isinstance(corpus, pd.DataFrame) else str(corpus)] = fingerprint(
        table
    )
    return table


def _table(corpus: str, **hints: Any) -> pd.DataFrame:
    names = [*_starter.BUILDERS, *_study.names()]
    if corpus in names:
        if hints or Path(corpus).exists():
            raise StylelibError(
                f"{corpus!r} names one of the project's corpora, which takes no hints and hides a file of "
                f"that name here: write ./{corpus} for your own, or drop the hints and run elsewhere."
            )
        return _starter.load(corpus) if corpus in _starter.BUILDERS else _study.load(corpus)
    if not Path(corpus).expanduser().exists() and not set(corpus) & set("./\\"):
        raise unknown("corpus or path", corpus, names)
    return read_corpus(Path(corpus).expanduser(), **hints)
