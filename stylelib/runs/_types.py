"""Types for the notebooks' parameters. They are plain names, as papermill's own reader needs."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from stylelib.corpora import AuthorsSpec, DomainSpec

_Item = TypeVar("_Item")

Several = Annotated[list[_Item], Field(min_length=1)]
Count = Annotated[int, Field(ge=1)]
Plural = Annotated[int, Field(ge=2)]
Natural = Annotated[int, Field(ge=0, lt=2**32)]
Share = Annotated[float, Field(ge=0, le=1)]
Domains = Annotated[dict[str, DomainSpec], Field(min_length=1)]
MoreDomains = dict[str, DomainSpec]
Corpora = Annotated[dict[str, AuthorsSpec], Field(min_length=1)]
Recipe = Literal["whitened", "paper"]
PertLE = Literal[
    "pertle-grande", "pertle-lite", "pertle-xtra-lite", "pertle-grande-pseudowords", "pertle-lite-pseudowords"
]
TertLE = Literal["tertle-grande", "tertle-lite"]
