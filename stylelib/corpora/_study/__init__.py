"""The study's corpora, each built from a pinned commit of a public repository."""

from stylelib.corpora._study.sources import names
from stylelib.corpora._study.store import fetch, listing, load

__all__ = ["fetch", "listing", "load", "names"]
