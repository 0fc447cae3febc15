"""Types for the notebooks' parameters. They are plain names, as papermill's own reader needs."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, with_config
from typing_extensions import TypedDict

from stylelib.checks import Count, Natural, Plural, Several, Share  # noqa: F401
from stylelib.corpora import AuthorsSpec, DomainSpec
from stylelib.encoders import labelled_baselines
from stylelib.errors import StylelibError
from stylelib.text import PERTLE, TERTLE, labelled_schemas

Shapes = Several[Annotated[list[Natural], Field(min_length=3, max_length=3)]]
"""Shapes of the compact UAR, each a list of its depth, its width and its steps."""
Domains = Annotated[dict[str, DomainSpec], Field(min_length=1)]
"""For each domain's label, its corpus and how many authors to train, validate and test on."""
MoreDomains = dict[str, DomainSpec]
"""The same as `Domains`, but it may be empty."""
Corpora = Annotated[dict[str, AuthorsSpec], Field(min_length=1)]
"""For each label, a corpus and how many of its authors and texts to probe."""
Recipe = Literal["compact", "whitened", "paper"]
"""How UAR is built and trained: `compact`, `whitened` or `paper`."""
PertLE = Literal[*PERTLE]  # type: ignore[valid-type]
"""The name of a schema that masks by part of speech."""
TertLE = Literal[*TERTLE]  # type: ignore[valid-type]
"""The name of a schema that masks by TF-IDF."""


@with_config({"extra": "forbid", "strict": True})
class ModelSpec(TypedDict, total=False):
    recipe: Recipe
    width: Count
    depth: Natural
    backbone_layers: Count
    trained_layers: Natural | None
    training_steps: Natural
    batch_authors: Plural
    chunk_documents: Natural


def _models(models: dict[str, ModelSpec]) -> None:
    if taken := [label for label in models if label == "frozen" or label.startswith("trained, ")]:
        raise ValueError(f"give {taken[0]!r} another label, as the chapter has models of that name")
    for label, own in models.items():
        compact = own.get("recipe") == "compact"
        if not compact and own.keys() & {"width", "depth"}:
            raise ValueError(f"give {label!r} `recipe: compact`, as no other has a `width` or `depth`")
        if compact and own.keys() & {"backbone_layers", "trained_layers"}:
            raise ValueError(f"give {label!r} a `depth`, as the compact recipe keeps no pretrained layer")
        if (own.get("trained_layers") or 0) > own.get("backbone_layers", 1):
            raise ValueError(f"give {label!r} at least as many `backbone_layers` as `trained_layers`")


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


Models = Annotated[dict[str, ModelSpec], AfterValidator(_models)]
"""For each UAR's label, the settings in which it differs."""
Schemas = Annotated[Several[Any], AfterValidator(_schemas)]
"""A list of PertLE's names, sets of parts of speech or `Schema` objects."""
AnyEncoder = Annotated[Any, AfterValidator(_encoder)]
"""An encoder's name, a function from texts to vectors, or an object with `encode`."""
Baselines = Annotated[Several[Any], AfterValidator(_baselines)]
"""A list of encoders, `SBERT` or `character 4-grams`, each alone or as `{label: encoder}`."""
