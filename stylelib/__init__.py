"""Does a text embedding capture how someone writes, or what they write about?"""

import os

import lazy_loader

# With the `tensorflow` extra installed, transformers 4 would import it too, and then fail on Keras 3.
os.environ.setdefault("USE_TF", "0")

# The public names are those of __init__.pyi. Each loads on first use, since torch takes seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
