"""Types for the notebooks' parameters. They are plain names, as papermill's own reader needs."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field

from stylelib._runtime.errors import StylelibError
from stylelib.corpora import AuthorsSpec, DomainSpec
from stylelib.encoders import labelled_baselines
from stylelib.text import PERTLE, TERTLE, labelled_schemas

_Item = TypeVar("_Item")

Several = Annotated[list[_Item], Field(min_length=1)]
Count = Annotated[int, Field(ge=1)]
Plural = Annotated[int, Field(ge=2)]
Natural = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, le=1)]
Shapes = Several[Annotated[list[Natural], Field(min_length=3, max_length=3)]]
Domains = Annotated[dict[str, DomainSpec], Field(min_length=1)]
MoreDomains = dict[str, DomainSpec]
Corpora = Annotated[dict[str, AuthorsSpec], Field(min_length=1)]
Recipe = Literal["compact", "whitened", "paper"]
PertLE = Literal[*PERTLE]  # type: ignore[valid-type]
TertLE = Literal[*TERTLE]  # type: ignore[valid-type]


def _schemas(schemas: list[Any]) -> None:
    if taken := labelled_schemas(schemas).keys() & {"unmasked", *TERTLE}:
        raise StylelibError(
            f"Take {min(taken)!r} out of `schemas`: unmasked text always runs, and TertLE has a chapter."
        )


def _encoder(value: Any) -> None:
    if not callable(value) and not hasattr(value, "encode"):
        raise ValueError(
            "give an encoder's name, a function from texts to vectors, or an object with `encode`"
        )


def _baselines(entries: list[Any]) -> None:
    for encoder in labelled_baselines(entries).values():
        _encoder(encoder)


Schemas = Annotated[Several[Any], AfterValidator(_schemas)]
AnyEncoder = Annotated[Any, AfterValidator(_encoder)]
Baselines = Annotated[Several[Any], AfterValidator(_baselines)]
