"""From numbers to figures, tables and sentences."""

import lazy_loader

# The public names are those of __init__.pyi. Each loads on first use, since torch takes seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
