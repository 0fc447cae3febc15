"""Types for parameters, and the check of a value against one. papermill's reader needs plain names."""

import re
from typing import Annotated, Any, TypeVar, get_args

from pydantic import Field, TypeAdapter, ValidationError
from typing_extensions import is_typeddict

from stylelib.errors import StylelibError, unknown

_Item = TypeVar("_Item")

Several = Annotated[list[_Item], Field(min_length=1)]
"""A list of at least one, as in `Several[Count]`."""
Count = Annotated[int, Field(ge=1)]
"""A whole number from 1."""
Plural = Annotated[int, Field(ge=2)]
"""A whole number from 2."""
Natural = Annotated[int, Field(ge=0, lt=2**32)]
"""A whole number from 0."""
Share = Annotated[float, Field(ge=0, le=1)]
"""A number from 0 to 1."""


def check_parameter(name: str, value: Any, annotation: Any) -> None:
    """Stop at a value of the wrong type, naming the nearest valid choice where there are choices."""
    try:
        TypeAdapter(annotation).validate_python(value, strict=True)
    except ValidationError as failure:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        error = min(failure.errors(), key=lambda found: found["type"] != "extra_forbidden")
        place = name + "".join(f"[{part!r}]" for part in error["loc"] if part != "[key]")
        if error["type"] == "extra_forbidden":
            raise unknown(f"key in the parameter {name}", error["loc"][-1], _keys(annotation)) from None
        if error["type"] == "literal_error":
            choices = re.findall("'([^']*)'", error["ctx"]["expected"])
            raise unknown(f"value of the parameter {place}", error["input"], choices) from None
        if error["type"] == "too_short" and not error["input"]:
            raise StylelibError(f"The parameter {place} is empty: give at least one.") from None
        if error["type"] == "missing":
            raise StylelibError(f"The parameter {place} is missing: add it.") from None
        tip = {
            "list_type": f" such as '[a, b]' (under papermill, write -y '{name}: [..]')",
            "dict_type": f" (under papermill, write -y '{name}: {{..}}')",
            "string_type": f" (under papermill, write -r {name} ..)",
        }.get(error["type"] if place == name else "", "")
        rule = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise StylelibError(f"The parameter {place} cannot be {error['input']!r}: {rule}{tip}.") from None
    if isinstance(value, list) and any(value.count(item) > 1 for item in value):
        raise StylelibError(f"The parameter {name} lists something twice in {value!r}: give each once.")


def _keys(annotation: Any) -> list[str]:
    """The keys of the TypedDict that lies somewhere in this type."""
    if is_typeddict(annotation):
        return list(annotation.__annotations__)
    return [key for part in get_args(annotation) for key in _keys(part)]
