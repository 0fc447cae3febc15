"""UAR's settings. The commands, the notebooks, `train_uar` and a saved model all take them from here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal, Self

from stylelib.errors import Count, Natural, Plural, StylelibError, check_parameter
from stylelib.files import shortened

if TYPE_CHECKING:
    from stylelib.encoders.uar import UAR
    from stylelib.text import Window

Recipe = Literal["compact", "whitened", "paper"]
"""How UAR is built and trained: `compact`, `whitened` or `paper`."""

HEADS = 4  # Of attention, in each layer of the compact UAR.


@dataclass(frozen=True)
class UARSettings:
    """How a UAR is built and trained. `dataclasses.replace` gives a variant.

    Attributes:
        recipe: `compact` trains every weight of a new, narrow model. `whitened` and `paper` start from the
            backbone's own layers.
        backbone: The pretrained transformer. `compact` takes only its tokenizer and token vectors.
        tokens: How many tokens it reads of each document.
        width: The compact UAR's dimensions.
        depth: The compact UAR's layers.
        backbone_layers: How many of the backbone's layers the other recipes keep, or None for all.
        trained_layers: How many of those they train, from the top, or None for all and the embeddings.
        training_steps: The length of training, or 0 for the recipe's own.
        batch_authors: The authors in a batch.
        chunk_documents: The most documents that a device holds activations for, or 0 for a whole batch.
        processes: How many GPUs or CPU processes share each batch.
    """

    recipe: Recipe = "compact"
    backbone: str = "FacebookAI/roberta-base"
    tokens: Count = 32
    width: Count = 128
    depth: Natural = 0
    backbone_layers: Count | None = 1
    trained_layers: Natural | None = 0
    training_steps: Natural = 0
    batch_authors: Plural = 128
    chunk_documents: Natural = 0
    processes: Count = 1

    def __post_init__(self) -> None:
        for field in fields(self):
            check_parameter(field.name, getattr(self, field.name), field.type)
        if self.recipe == "compact" and (self.backbone_layers, self.trained_layers) != (1, 0):
            raise StylelibError(
                "The compact UAR has `depth` layers of its own, and keeps none of the backbone's: leave out "
                "`backbone_layers` and `trained_layers`, or name the `recipe` 'whitened' or 'paper' too."
            )
        if self.tokens < 3 or (self.recipe == "compact" and self.width % HEADS):
            raise StylelibError(f"Give `tokens` of 3 or more, and a `width` that is a multiple of {HEADS}.")

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        """The settings among a notebook's parameters."""
        return cls(**{one.name: parameters[one.name] for one in fields(cls) if one.name in parameters})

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
            f"This run's UAR keeps {self.backbone_layers or 'all'} of the layers of {source} and trains "
            f"{trained} of them, under the recipe “{self.recipe}”."
        )

    def window(self) -> "Window":
        """The part of a document that this UAR reads."""
        from stylelib.text import Window

        return Window(self.backbone, self.tokens)

    def train(self, authors: Iterable[Sequence[str]], seed: int = 0, validation: Any = None) -> "UAR":
        """`train_uar` with these settings."""
        from stylelib.encoders.training.train import train_uar

        return train_uar(authors, seed=seed, validation=validation, **vars(self))
