"""The study's corpora, each built from a pinned commit of a public repository."""

from stylelib.corpora._study.sources import names
from stylelib.corpora._study.store import fetch, is_built, listing, load

__all__ = ["fetch", "is_built", "listing", "load", "names"]
