"""Types for parameters, and the check of a value against one. papermill's reader needs plain names."""

from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from stylelib.errors import StylelibError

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
