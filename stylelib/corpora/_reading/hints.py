"""The hints that settle what a corpus's files leave open."""

import shlex
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, PositiveInt, ValidationError

from stylelib.corpora.corpus import COLUMNS
from stylelib.errors import StylelibError, unknown

TABLE_FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "arrow", "feather", "xlsx")
TEXT_FORMATS = ("author-folders", "topic-folders", "author-files", "stylo")
FORMATS = (*TABLE_FORMATS, *TEXT_FORMATS, "tei", "blogs", "reuters", "cds", "spgc")

# By way of text, so that True is not taken for 1.
_Count = Annotated[PositiveInt, BeforeValidator(str)]
_WANTED = {"string": "one name", "bool": "true or false"}  # by the start of pydantic's type of error


class Hints(BaseModel, frozen=True, coerce_numbers_to_str=True):
    """Checked hints. `columns` maps a role to a column's name, or to None if the role is to stay empty."""

    columns: Mapping[str, str | None]
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    dayfirst: bool | None = None
    cut: bool | None = None
    skip_malformed: bool = False
    min_documents: _Count | None = None
    max_documents: _Count | None = None


NAMES = (*COLUMNS, *(name for name in Hints.model_fields if name != "columns"))


def hint(name: str, value: object) -> str:
    """How a message names a hint, for Python and the command line alike."""
    argument = str(value).lower() if isinstance(value, bool) else shlex.quote(str(value))
    return f"the hint {name}={value!r} (--hint {name} {argument})"


def check_hints(given: Mapping[str, Any]) -> Hints:
    """Hints as Python, YAML or the command line gives them. None stands for the default."""
    values: dict[str, Any] = {"columns": {}}
    for name, value in given.items():
        if name not in NAMES:
            raise unknown("hint", name, NAMES)
        if name in ("time", "work", "topic") and str(value).lower() == "false":
            values["columns"][name] = None
        elif value is not None:
            (values["columns"] if name in COLUMNS else values)[name] = value
    try:
        hints = Hints(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][-1])
        wanted = _WANTED.get(fault["type"].partition("_")[0], "a whole number from 1 up")
        raise StylelibError(f"The hint {name} cannot be {given[name]!r}: give {wanted}.") from None

    if hints.format is not None and hints.format not in FORMATS:
        raise unknown("format", hints.format, FORMATS)
    if hints.encoding is not None:
        try:
            "a".encode(hints.encoding)
        except (LookupError, ValueError):
            raise StylelibError(
                f"Unknown encoding {hints.encoding!r}: use one of Python's names, such as 'cp1251' or 'big5'."
            ) from None
    if hints.min_documents and hints.max_documents and hints.min_documents > hints.max_documents:
        raise StylelibError("The hint min_documents is above max_documents, which leaves no one: lower it.")
    return hints
