"""Progress bars, in one style."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

# The hub's client would rather draw widgets in a notebook. Text bars also reach papermill's terminal.
warnings.filterwarnings("ignore", "IProgress not found")


class _Logged(tqdm):
    """A file cannot be redrawn, so it gets the label once."""

    _told = False

    def display(self, *_: Any, **__: Any) -> bool:
        if not self._told:
            self._told = True
            print(self.desc, file=self.fp, flush=True)
        return False


def progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm:
    """A bar on stderr that appears only if the work takes a noticeable time."""
    redraws = sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__
    kind = tqdm if redraws else _Logged
    return kind(items, desc=label, delay=1.5, mininterval=1, leave=False, **options)
