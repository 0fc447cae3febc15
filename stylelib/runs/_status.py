"""What a running notebook writes to stderr, as the command shows it."""

import re
import sys

from tqdm import tqdm

_BAR = re.compile(r"(.+?): +(?:\d+%\||\d[\d.]*[\w ]* \[)")


class Status:
    """A terminal gets one line that shows the chapter's current bar. A log gets a line for each step."""

    def __init__(self, chapter: str) -> None:
        self._chapter = chapter
        self._steps: set[str] = set()
        self._line = tqdm(desc=chapter, bar_format="{desc}", leave=False, disable=None, dynamic_ncols=True)

    def write(self, text: str) -> None:
        for piece in filter(str.strip, re.split(r"[\r\n]|\x1b\[A", text)):
            if not (bar := _BAR.match(piece)):
                tell(piece)
            elif not self._line.disable:
                # Without the drawing, the numbers fit beside the chapter's name.
                self._line.set_description_str(f"{self._chapter}: {re.sub(r'[|].*[|]', '', piece)}")
            elif bar[1] not in self._steps:
                self._steps.add(bar[1])
                tell(f"{self._chapter}: {bar[1]}")

    def flush(self) -> None:
        sys.stderr.flush()

    def close(self) -> None:
        self._line.close()


def tell(line: str) -> None:
    """Print above the lines of the running chapters."""
    tqdm.write(line, sys.stderr)
