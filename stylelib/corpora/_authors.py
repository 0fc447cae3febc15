"""A corpus author by author, for splitting it, training a UAR on it and auditing one."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import pandas as pd

from stylelib import cache
from stylelib.corpora._catalogue import load_corpus
from stylelib.corpora._language import tell_language
from stylelib.corpora._reading.corpus import Corpus
from stylelib.corpora._reading.hints import check_hints
from stylelib.corpora._table import distinct_documents, shuffled
from stylelib.corpora._works import Work, works_of


class Authors:
    """A corpus's distinct documents by author, oldest first. `counts` is in the order that samples take."""

    def __init__(self, corpus: Corpus, hints: Mapping[str, Any], random_state: int) -> None:
        self._table = distinct_documents(load_corpus(corpus, **hints))
        self._rows = self._table.groupby("author").indices
        self._texts, self._works = self._table["text"].to_numpy(), self._table["work"].to_numpy(na_value=None)
        self._cut = check_hints(hints).cut is not False
        self.has_works = bool(self._table["work"].count())
        self.has_topics = bool(self._table["topic"].notna().all())
        self.counts = {name: len(self._rows[name]) for name in shuffled(self._rows, random_state)}

    def documents(self, name: str) -> pd.DataFrame:
        return self._table.iloc[self._rows[name]]

    def texts(self, name: str) -> list[str]:
        return self._texts[self._rows[name]].tolist()

    def works(self, name: str) -> list[str | None]:
        return self._works[self._rows[name]].tolist()

    def topics(self, name: str) -> list[str]:
        return self._table["topic"].iloc[self._rows[name]].tolist()

    def shelf(self, name: str, rows: Any = slice(None)) -> list[Work]:
        """The author's works, or those of some `rows` of their documents."""
        return works_of(self.documents(name)[rows], self._cut)

    def mark(self, name: str) -> str:
        """What a saved model remembers of a training author. A name alone could be guessed from its hash."""
        return cache.digest(name, self._texts[self._rows[name][0]])[:12]

    def language(self) -> str:
        return tell_language(text for name in islice(self.counts, 200) for text in self.texts(name)[:10])
