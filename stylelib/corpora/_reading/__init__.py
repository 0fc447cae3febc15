"""Reading the files that users have into the table of documents."""

from stylelib.corpora._reading.corpus import read_corpus

__all__ = ["read_corpus"]
