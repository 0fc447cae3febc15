"""The report card: its sample, its tests and its page."""

from stylelib._runtime.exports import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
