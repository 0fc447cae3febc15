"""The papers' own numbers, their claims, and the verdicts on those from a run's tables."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
