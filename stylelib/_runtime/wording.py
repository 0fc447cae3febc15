"""Lists in a sentence."""

from collections.abc import Iterable


def listed(items: Iterable[object]) -> str:
    """ "a, b and c", or "none"."""
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last
