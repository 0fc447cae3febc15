"""The one rule by which every rank is counted, in NumPy or in torch."""

from typing import Any

_TIE = 1e-12


def ahead(gaps: Any, tied: float = 0.5) -> Any:
    """How much each rival adds to a rank, given its lead over the right answer: 1, 0, or `tied`.

    The right answer ties with itself, so its rank is the sum of these plus `1 - tied`. A half gives tied
    answers their mean rank, and 1 their worst.
    """
    return (gaps > _TIE) + tied * (abs(gaps) <= _TIE)
