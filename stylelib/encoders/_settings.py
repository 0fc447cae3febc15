"""UAR's settings, under the names that the notebooks' parameters give them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

from stylelib.files import shortened
from stylelib.text import Window

if TYPE_CHECKING:
    from stylelib.encoders._uar import UAR


@dataclass(frozen=True)
class UARSettings:
    """`dataclasses.replace` gives a variant. A 0 for the steps or the chunk leaves it to `train_uar`."""

    backbone: str = "FacebookAI/roberta-base"
    backbone_layers: int = 1
    trained_layers: int | None = 0
    tokens: int = 32
    recipe: str = "whitened"
    training_steps: int = 0
    batch_authors: int = 128
    processes: int = 1
    chunk_documents: int = 0
    width: int = 128
    depth: int = 0

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """The settings among a notebook's parameters."""
        return cls(
            **{field.name: parameters[field.name] for field in fields(cls) if field.name in parameters}
        )

    def describe(self) -> str:
        """A sentence that says which UAR this is."""
        source = shortened(self.backbone)
        if self.recipe == "compact":
            layers = f"{self.depth} new layer{'s' * (self.depth > 1)}" if self.depth else "no layer"
            return (
                f"This run's UAR is the compact one: the token vectors of {source}, narrowed to {self.width} "
                f"dimensions, with {layers} above them, and every weight trained."
            )
        trained = {0: "none", None: "all"}.get(self.trained_layers, self.trained_layers)
        return (
            f"This run's UAR keeps {self.backbone_layers} of the layers of {source} and trains {trained} of "
            f"them, under the recipe “{self.recipe}”."
        )

    def window(self) -> Window:
        """The part of a document that this UAR reads."""
        return Window(self.backbone, self.tokens)

    def train(self, authors: Iterable[Sequence[str]], seed: int = 0, validation: Any = None) -> "UAR":
        """`train_uar` with these settings."""
        from stylelib.encoders._training.train import train_uar

        return train_uar(
            authors,
            backbone=self.backbone,
            layers=self.backbone_layers,
            trained_layers=self.trained_layers,
            tokens=self.tokens,
            recipe=self.recipe,
            steps=self.training_steps or None,
            batch_authors=self.batch_authors,
            seed=seed,
            validation=validation,
            chunk_documents=self.chunk_documents or None,
            processes=self.processes,
            # A profile's shape stays behind when a command chooses another recipe.
            width=self.width if self.recipe == "compact" else UARSettings.width,
            depth=self.depth if self.recipe == "compact" else UARSettings.depth,
        )
