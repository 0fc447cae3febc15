"""An encoder by its name or folder."""

import os

from stylelib._checkpoints import locate
from stylelib.encoders._episodes import Encoder
from stylelib.encoders._sbert import SBERT
from stylelib.encoders._uar import RECORD, load_uar


def load_encoder(name_or_dir: str | os.PathLike[str]) -> Encoder:
    """A saved UAR, or any sentence-transformers or transformers model, from a folder or the hub."""
    checkpoint = locate(name_or_dir)
    return load_uar(checkpoint) if (checkpoint.folder / RECORD).exists() else SBERT(checkpoint)
