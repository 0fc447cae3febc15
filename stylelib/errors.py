"""A user's mistakes, and the checks and words with which every package reports them."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

T = TypeVar("T")

# Types for parameters. papermill's reader of a parameters cell needs plain names.
Several = Annotated[list[T], Field(min_length=1)]
"""A list of at least one, as in `Several[Count]`."""
Count = Annotated[int, Field(ge=1)]
"""A whole number from 1."""
Plural = Annotated[int, Field(ge=2)]
"""A whole number from 2."""
Natural = Annotated[int, Field(ge=0, lt=2**32)]
"""A whole number from 0."""
Share = Annotated[float, Field(ge=0, le=1)]
"""A number from 0 to 1."""

# The name of an index that numbers rows which had other labels, and so must not be matched with those.
POSITION = "position"
_SURROGATE = re.compile("[\ud800-\udfff]")


class StylelibError(Exception):
    """A mistake in the input, the parameters or the set-up. The message gives the cause and the remedy."""

    def __init__(self, message: str, *, no_authors: bool = False) -> None:
        super().__init__(message)
        self.no_authors = no_authors  # The text could be read if nobody had to be its author.

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, which would only bury the sentence.
        return [f"{type(self).__name__}: {self}"]


class RunFailed(Exception):
    """A notebook or the book failed for a reason other than a user's mistake."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> StylelibError:
    """The error for a name that is not one of `valid`. It offers the nearest."""
    names = sorted(valid)
    spelt = {valid.lower(): valid for valid in names}
    nearest = get_close_matches(str(name).lower(), spelt, n=1, cutoff=0)
    guess = f"did you mean {spelt[nearest[0]]!r}? " if nearest else ""
    return StylelibError(f"Unknown {kind} {name!r}: {guess}(Valid: {', '.join(names)}.)")


def check_parameter(name: str, value: Any, annotation: Any) -> None:
    """Stop at a value of the wrong type, and say which part of it is wrong."""
    try:
        TypeAdapter(annotation).validate_python(value, strict=True)
    except ValidationError as failure:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        error = min(failure.errors(), key=lambda found: found["type"] != "extra_forbidden")
        place = name + "".join(f"[{part!r}]" for part in error["loc"] if part != "[key]")
        rule = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        fault = {"extra_forbidden": "is unknown: correct its name", "missing": "is missing: add it"}.get(
            error["type"], f"cannot be {error['input']!r}: {rule[0].lower()}{rule[1:]}"
        )
        raise StylelibError(f"The parameter {place} {fault}.") from None
    if isinstance(value, list) and any(value.count(item) > 1 for item in value):
        raise StylelibError(f"The parameter {name} lists something twice in {value!r}: give each once.")


def as_items(items: Iterable[T], name: str) -> Iterable[T]:
    """`items`, unless a loop would give a table's column names, a mapping's keys or a string's letters."""
    if hasattr(type(items), "columns"):
        remedy = 'give one of its columns, as in table["text"]'
    elif isinstance(items, Mapping):
        remedy = "give its values(), or the one of them that holds the texts"
    elif isinstance(items, str | bytes) or not isinstance(items, Iterable):
        remedy = "put it in a list"
    else:
        return items
    raise StylelibError(f"`{name}` must be a list, not one {type(items).__name__}: {remedy}.")


def as_texts(texts: Iterable[str], name: str = "texts") -> list[str]:
    """`texts` as a list of strings."""
    items = list(as_items(texts, name))
    for position, text in enumerate(items):
        if not isinstance(text, str):
            kind = type(text).__name__
            raise StylelibError(f"Item {position} of `{name}` is a {kind}, not a string: drop or convert it.")
        if not text.isascii() and _SURROGATE.search(text):
            raise StylelibError(
                f"Item {position} of `{name}` holds half of a surrogate pair, which is not text: mend it "
                "with text.encode(errors='replace').decode()."
            )
    return items


def listed(items: Iterable[object]) -> str:
    """ "a, b and c", or "none"."""
    *most, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(most)} and {last}" if most else last


def number(value: float, spec: str) -> str:
    """With a true minus sign, and no sign on a value that rounds to zero."""
    return re.sub(r"^[-+](?=[0.]+%?$)", "", format(value, spec)).replace("-", "−")
