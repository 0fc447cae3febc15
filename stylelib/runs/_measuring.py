"""`%measure`, the line that marks a cell as one that measures.

It is a line magic, because ruff passes over any cell that starts with a cell magic unknown to it.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

from IPython import get_ipython

from stylelib.errors import StylelibError
from stylelib.provenance import recorded
from stylelib.runs._parameters import ANALYSIS


class Measuring:
    """Empties a marked cell if tables are `published`, or if the condition in `%measure if ...` is false."""

    def __init__(self, namespace: dict[str, Any], parameters: Mapping[str, Any], published: bool) -> None:
        self._namespace, self._published = namespace, published
        self._started_with = {name: _state(parameters[name]) for name in parameters.keys() - ANALYSIS}

    def install(self) -> None:
        """Take the place of an earlier run's in this kernel."""
        if shell := get_ipython():
            steps = shell.input_transformers_cleanup
            steps[:] = [*(step for step in steps if not isinstance(step, Measuring)), self]
            shell.register_magic_function(_measure, magic_name="measure")

    def __call__(self, lines: list[str]) -> list[str]:
        marks = (re.fullmatch(r"%measure(?: +if +(.+?))?\s*(?:#.*)?\n?", line) for line in lines)
        if not (mark := next(filter(None, marks), None)):
            return lines
        for name, value in self._started_with.items():
            if _state(self._namespace.get(name)) != value:
                raise StylelibError(
                    f"The parameter {name} has changed since the run started, so its record would be wrong: "
                    "set it in the parameters cell, and run every cell from there."
                )
        if self._published or (mark[1] and not eval(mark[1], self._namespace)):
            return ["pass\n"]
        return ["\n" if line == mark[0] else line for line in lines]


def _state(value: Any) -> list[Any]:
    """A live schema or encoder that is defined anew keeps its label, but not its identity."""
    return [recorded(value), json.dumps(value, default=id, skipkeys=True)]


def _measure(line: str) -> None:
    """Mark a cell as one that measures. It is skipped when published tables are shown."""
    raise StylelibError("Write `%measure`, or `%measure if CONDITION`, unindented on a line of its own.")
