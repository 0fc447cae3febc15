"""Progress bars, in one style."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar on stderr that appears only if the work takes a noticeable time."""
    return tqdm(items, desc=label, delay=1.5, mininterval=1, leave=False, **options)
