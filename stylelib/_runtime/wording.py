"""Lists and numbers in a sentence."""

import re
from collections.abc import Iterable


def listed(items: Iterable[object]) -> str:
    """ "a, b and c", or "none"."""
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def number(value: float, spec: str) -> str:
    """With a true minus sign, and no sign on a value that rounds to zero."""
    return re.sub(r"^[-+](?=[0.]+%?$)", "", format(value, spec)).replace("-", "−")
