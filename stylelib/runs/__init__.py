"""Parameters, stored measurements, papermill and the book."""

from stylelib._runtime.exports import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
