"""The hints that settle what a corpus's files leave open."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from stylelib._runtime.errors import StylelibError, unknown
from stylelib.corpora._table import COLUMNS

TABLE_FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")
TEXT_FORMATS = ("author-folders", "author-files", "stylo")
FORMATS = (*TABLE_FORMATS, *TEXT_FORMATS, "blogs", "reuters", "cds", "spgc")
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Hints:
    """Checked hints. `columns` maps a role to a column's name, or to None if the role is to stay empty."""

    columns: Mapping[str, str | None]
    format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    dayfirst: bool | None = None
    cut: bool | None = None
    skip_malformed: bool = False
    min_documents: int | None = None
    max_documents: int | None = None


NAMES = (*COLUMNS, *(field.name for field in fields(Hints) if field.name != "columns"))


def hint(name: str, value: object) -> str:
    """How a message names a hint, for Python and the command line alike."""
    return f"the hint {name}={value!r} (--hint {name} {_as_argument(value)})"


def check_hints(given: Mapping[str, Any]) -> Hints:
    """Hints as Python, YAML or the command line gives them. None stands for the default."""
    columns: dict[str, str | None] = {}
    others: dict[str, Any] = {}
    for name, value in given.items():
        if name not in NAMES:
            raise unknown("hint", name, NAMES)
        if value is None:
            continue
        if name in COLUMNS:
            optional = name not in ("author", "text")
            columns[name] = None if optional and str(value).lower() == "false" else _name(name, value)
        elif name in ("dayfirst", "cut", "skip_malformed"):
            others[name] = _switch(name, value)
        elif name in ("min_documents", "max_documents"):
            others[name] = _count(name, value)
        else:
            others[name] = _name(name, value)
    hints = Hints(columns, **others)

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


def _as_argument(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if text.replace("_", "").replace("-", "").isalnum() else repr(text)


def _name(name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise StylelibError(f"The hint {name} cannot be {value!r}: give one name.")
    return str(value)


def _switch(name: str, value: object) -> bool:
    if str(value).lower() not in _SWITCHES:
        raise StylelibError(f"The hint {name} cannot be {value!r}: give true or false.")
    return _SWITCHES[str(value).lower()]


def _count(name: str, value: object) -> int:
    if not str(value).isdecimal() or int(str(value)) < 1:
        raise StylelibError(f"The hint {name} cannot be {value!r}: give a whole number from 1 up.")
    return int(str(value))
