"""Progress bars, in one style."""

import warnings
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

# The hub's client would rather draw widgets in a notebook. Text bars also reach papermill's terminal.
warnings.filterwarnings("ignore", "IProgress not found")


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar on stderr that appears only if the work takes a noticeable time."""
    return tqdm(items, desc=label, delay=1.5, mininterval=1, leave=False, **options)
