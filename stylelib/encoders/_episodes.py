"""What every encoder takes and gives."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from stylelib.errors import StylelibError, as_items, as_texts


class Encoder(Protocol):
    """Reads episodes. `load_encoder` takes any object that does not inherit from this to read texts."""

    def encode(self, episodes: Iterable[Sequence[str]]) -> np.ndarray:
        """A row of unit length for each episode, which is a sequence of one author's documents."""

    @property
    def mask_token(self) -> str:
        """What stands for a masked word in the text that it reads: its tokenizer's own, or else `<mask>`."""
        reading = self._reading()
        return (reading and reading[0].mask_token) or "<mask>"

    def _reading(self) -> tuple[Any, int] | None:
        """The tokenizer, and the most tokens that are read of a document, where those are known."""
        return None


def as_episodes(episodes: Iterable[Sequence[str]]) -> list[list[str]]:
    return list(checked_episodes(episodes))


def checked_episodes(episodes: Iterable[Sequence[str]]) -> Iterator[list[str]]:
    for position, episode in enumerate(as_items(episodes, "episodes")):
        if isinstance(episode, str):
            raise StylelibError(
                "An episode is a list of documents, not a string: write [[text], ...] for single texts."
            )
        if not (texts := as_texts(episode, f"episodes[{position}]")):
            raise StylelibError(f"Episode {position} has no documents: drop it, or give it at least one.")
        yield texts


def unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)).astype(np.float32)


def as_matrix(rows: list[bytes]) -> np.ndarray:
    """Vectors as the cache holds them, back as a writable array."""
    return np.frombuffer(bytearray().join(rows), np.float32).reshape(len(rows), -1)
