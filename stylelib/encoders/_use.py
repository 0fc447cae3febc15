"""The Universal Sentence Encoder (Cer et al., 2018), or another TensorFlow SavedModel that embeds texts."""

import importlib.util
import os
import shutil
import tarfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache, provenance
from stylelib.downloads import from_archive
from stylelib.encoders._averaging import as_rows, averaged
from stylelib.encoders._episodes import Encoder
from stylelib.errors import StylelibError
from stylelib.files import atomic
from stylelib.models import explained

GRAPH = "saved_model.pb"
_BATCH = 64


def is_handle(name: str) -> bool:
    return name.startswith(("https://", "http://"))


def is_saved_model(name: str) -> bool:
    return is_handle(name) or (Path(name).expanduser() / GRAPH).is_file()


def folder_of(name: str) -> Path:
    """Where the SavedModel is, or will be once downloaded."""
    return cache.folder() / "tensorflow" / cache.digest(name) if is_handle(name) else Path(name).expanduser()


def saved_model_command(name: str) -> str:
    """The command that downloads the SavedModel. It is empty if that is here."""
    here = (folder_of(name) / GRAPH).is_file()
    return "" if here else f"python -c \"import stylelib; stylelib.load_encoder('{name}')\""


class USE(Encoder):
    def __init__(self, name: str) -> None:
        if importlib.util.find_spec("tensorflow") is None:
            raise StylelibError(
                f"The model {name!r} needs TensorFlow, which is an optional extra: run "
                "`pip install -e '.[tensorflow]'` in the clone."
            )
        # Otherwise TensorFlow takes all of the GPU's memory from torch, and logs its start at length.
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        import tensorflow as tf

        folder = folder_of(name)
        if not (folder / GRAPH).is_file():
            _download(name, folder)
        provenance.models[name] = cache.digest(sorted(path for path in folder.rglob("*") if path.is_file()))
        code = [Path(__file__), Path(__file__).with_name("_averaging.py")]
        self._name, self._key = name, [provenance.models[name], tf.__version__, code]
        with explained(name):
            self._model = tf.saved_model.load(str(folder))
            if (shape := self._vectors(["One text.", "Another."]).shape)[:-1] != (2,):
                raise ValueError(f"it turns two texts into an array of shape {shape}, not into two vectors")

    def encode(self, episodes: Iterable[Sequence[str]]) -> np.ndarray:
        """A row of unit length for each episode."""
        return averaged(episodes, "USE documents", self._key, self._embed)

    def _embed(self, texts: list[str]) -> list[bytes]:
        batches = [self._vectors(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        return as_rows(np.concatenate(batches), self._name)

    def _vectors(self, texts: list[str]) -> np.ndarray:
        import tensorflow as tf

        model: Any = self._model
        if not callable(model):
            model = model.signatures.get("default") or model.signatures["serving_default"]
        output = model(tf.constant(texts))
        # Signatures, and some versions of the encoder, name their one output.
        [vectors] = output.values() if isinstance(output, dict) else [output]
        return np.asarray(vectors, np.float32)


def _download(handle: str, folder: Path) -> None:
    """TensorFlow Hub's protocol. Its own client no longer imports beside a current setuptools."""
    url = f"{handle}{'&' if '?' in handle else '?'}tf-hub-format=compressed"
    remedy = "give another handle or the folder of a copy"
    try:
        with atomic(folder) as scratch:
            from_archive(url, handle, lambda archive: _unpack(archive, scratch), remedy)
            if not (scratch / GRAPH).is_file():
                raise FileNotFoundError(f"it has no {GRAPH}")
    except OSError as error:
        raise StylelibError(f"Cannot download a SavedModel from {handle} ({error}): {remedy}.") from None


def _unpack(archive: tarfile.TarFile, folder: Path) -> None:
    """Plain files and folders only. tarfile's own filter is not in Debian 12's Python, 3.11.2."""
    for member in archive:
        path = (folder / member.name).resolve()
        if not path.is_relative_to(folder.resolve()) or not (member.isdir() or member.isfile()):
            raise OSError(f"its {member.name} is no plain file inside it")
        (path if member.isdir() else path.parent).mkdir(parents=True, exist_ok=True)
        if content := archive.extractfile(member):
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
