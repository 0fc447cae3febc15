"""From files and sources to one table of documents, and from that to splits and episodes."""

from stylelib._runtime.exports import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
