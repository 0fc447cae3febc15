"""An encoder by its name or folder, or from a live object."""

import os
from typing import Any

from stylelib.encoders._episodes import Encoder
from stylelib.encoders._function import Function, is_function
from stylelib.encoders._names import split_name
from stylelib.errors import StylelibError
from stylelib.models import locate


def load_encoder(name_or_dir: Any, *, trust_remote_code: bool = False) -> Encoder:
    """A saved UAR, a LUAR checkpoint, any sentence-transformers or transformers model, or your own code.

    Args:
        name_or_dir: A folder or a hub name. For the Universal Sentence Encoder, a TensorFlow SavedModel's
            folder or a TensorFlow Hub address. Or a function from texts to vectors, or an object whose
            `encode` is one, either live or named as `module:callable`. A transformer's name may end
            in its pooling and prompt, as in "owner/model?pooling=cls&prompt=query: ".
        trust_remote_code: Whether to run Python code that comes with the model. LUAR never needs it.
    """
    if not isinstance(name_or_dir, str | os.PathLike):
        return name_or_dir if Encoder in type(name_or_dir).__mro__ else Function(name_or_dir)
    name, settings = split_name(os.fspath(name_or_dir))

    def refuse_settings(kind: str) -> None:
        if settings:
            raise StylelibError(
                f"The encoder {name!r} is {kind}, whose {min(settings)} cannot be set: name it without the "
                "“?” and what follows."
            )

    if is_function(name):
        refuse_settings("a function")
        return Function(name)

    # These load torch, which a page of published results does without.
    from stylelib.encoders import _luar, _sbert, _uar, _use

    if _use.is_saved_model(name):
        refuse_settings("a SavedModel")
        return _use.USE(name)
    checkpoint = locate(name, code=trust_remote_code)
    if (checkpoint.folder / _uar.RECORD).exists():
        refuse_settings("a UAR")
        return _uar.load_uar(checkpoint)
    if _luar.is_luar(checkpoint):
        refuse_settings("a UAR")
        return _luar.load_luar(checkpoint)
    return _sbert.SBERT(checkpoint, trust_remote_code, **settings)
