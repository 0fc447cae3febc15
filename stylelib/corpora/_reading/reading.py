"""What every reader shares: the limits, the shape of a row, and the account of one reading."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TypeAlias

from stylelib.corpora._reading.hints import Hints, hint
from stylelib.corpora._reading.times import Calendar, Time
from stylelib.errors import StylelibError

MAX_RECORD = 64_000_000  # characters; a long novel has 3 million
MAX_NESTING = 200
NOT_TEXT = "it holds bytes that do not fit the file's encoding, or half of a surrogate pair"
_EXAMPLES = 10

# Author, text, time, work, topic. A plain tuple, since a dump has millions.
Row: TypeAlias = tuple[str | None, str | None, Time | None, str | None, str | None]


@dataclass
class Reading:
    """The hints of one reading, and what it has recognised and dropped so far."""

    hints: Hints
    calendar: Calendar
    is_header: Callable[[list[str]], bool] | None = None  # only for a table that is no corpus
    formats: Counter[str] = field(default_factory=Counter)
    encodings: dict[Hashable, str] = field(default_factory=dict)  # by file
    columns: dict[str, str] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)
    first_malformed: list[str] = field(default_factory=list)
    ignored_files: list[str] = field(default_factory=list)
    textless: set[str] = field(default_factory=set)  # authors of a blank row, and in the end of no other
    notes: Counter[str] = field(default_factory=Counter)

    def offer(self, remedy: str) -> str:
        """A further remedy that needs a hint, which only a corpus takes."""
        return "" if self.is_header else f", or {remedy}"

    def malformed(self, where: str, fault: object, remedy: str = "mend it") -> None:
        """Stop at a record that cannot be read, or count it if the user asked to skip such records."""
        if not self.hints.skip_malformed:
            remedy += self.offer("name the encoding with the hint encoding") if str(fault) == NOT_TEXT else ""
            remedy += self.offer(f"skip such records with {hint('skip_malformed', True)}")
            raise StylelibError(f"{where}: {fault}; {remedy}.") from None
        self.dropped["malformed"] += 1
        if len(self.first_malformed) < _EXAMPLES:
            self.first_malformed.append(f"{where}: {fault}")


def too_large(where: str, remedy: str = "split it, or look for missing line breaks") -> StylelibError:
    """The error for a record beyond the limit. It is never skipped, since its end may never come."""
    return StylelibError(f"{where}: a record is over the limit of {MAX_RECORD:,} characters; {remedy}.")


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a file cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shown(value: object) -> str:
    """A value from a user's file, short and safe enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
