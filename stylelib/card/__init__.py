"""The report card: its sample, its tests and its page, and single decisions with their reasons."""

from stylelib._runtime.exports import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
