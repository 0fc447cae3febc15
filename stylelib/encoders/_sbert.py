"""Sentence encoders as author encoders: an episode is the mean of its documents' unit vectors."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache
from stylelib._checkpoints import Checkpoint
from stylelib._cores import map_batches
from stylelib._errors import StylelibError
from stylelib._transformers import arithmetic, device, equal_length_batches, loading, opening, precision
from stylelib.encoders._episodes import as_episodes, as_matrix, unit


class SBERT:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        # Fixed here, since weights that have been rounded cannot go back.
        self._precision, self._arithmetic = precision(), arithmetic()

    def encode(self, episodes: Iterable[Sequence[str]]) -> np.ndarray:
        """A row of unit length for each episode."""
        if not (checked := as_episodes(episodes)):
            return self.encode([[""]])[:0]
        key = [self._checkpoint.revision, self._arithmetic, version("sentence-transformers"), Path(__file__)]
        texts = [text for episode in checked for text in episode]
        vectors = as_matrix(cache.per_text("SBERT documents", key, texts, self._embed, chunk=4096))
        return unit(np.add.reduceat(vectors, np.cumsum([0, *map(len, checked[:-1])])))

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        with loading(self._checkpoint):
            folder = str(self._checkpoint.folder)
            return SentenceTransformer(folder, device=str(device()), trust_remote_code=False).to(
                self._precision
            )

    def _embed(self, texts: list[str]) -> list[bytes]:
        limit = self._model.max_seq_length
        texts = [opening(text, limit) for text in texts]
        ids = self._model.tokenizer(texts, truncation=True, max_length=limit)["input_ids"]
        batches = list(equal_length_batches([len(row) for row in ids]))

        def run(batch: list[int]) -> np.ndarray:
            return self._model.encode(
                [texts[row] for row in batch], batch_size=len(batch), show_progress_bar=False
            )

        rows = [b""] * len(texts)
        for batch, vectors in zip(batches, map_batches(run, batches), strict=True):
            if not np.isfinite(vectors).all():
                raise StylelibError(f"The model {self._checkpoint.name!r} gives NaN: check its weights.")
            for row, vector in zip(batch, unit(vectors), strict=True):
                rows[row] = vector.tobytes()
        return rows
