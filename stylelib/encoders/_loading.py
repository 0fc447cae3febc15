"""An encoder by its name or folder."""

import os

from stylelib._runtime.model_files import locate
from stylelib.encoders._episodes import Encoder
from stylelib.encoders._function import Function, is_function
from stylelib.encoders._luar import is_luar, load_luar
from stylelib.encoders._sbert import SBERT
from stylelib.encoders._uar import RECORD, load_uar
from stylelib.encoders._use import USE, is_saved_model


def load_encoder(name_or_dir: str | os.PathLike[str], *, trust_remote_code: bool = False) -> Encoder:
    """A saved UAR, a LUAR checkpoint, or any sentence-transformers or transformers model.

    Args:
        name_or_dir: A folder or a hub name. For the Universal Sentence Encoder, a TensorFlow SavedModel's
            folder or a TensorFlow Hub address. Or `module:callable`, a function from texts to vectors.
        trust_remote_code: Whether to run Python code that comes with the model. LUAR never needs it.
    """
    if is_function(os.fspath(name_or_dir)):
        return Function(os.fspath(name_or_dir))
    if is_saved_model(os.fspath(name_or_dir)):
        return USE(os.fspath(name_or_dir))
    checkpoint = locate(name_or_dir, code=trust_remote_code)
    if (checkpoint.folder / RECORD).exists():
        return load_uar(checkpoint)
    return load_luar(checkpoint) if is_luar(checkpoint) else SBERT(checkpoint, trust_remote_code)
