"""From a model's name to its files and revision. Nothing here loads torch."""

import json
import math
import os
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from stylelib import cache, provenance
from stylelib.errors import StylelibError
from stylelib.files import atomic, check_disk

_SMALL_FILES = (".json", ".txt", ".model", ".spm", ".codes", ".jinja", ".npy")
_WEIGHTS = (".safetensors", ".bin")
# These number their positions from after the padding token's id, so 514 positions hold 512 tokens.
_ROBERTAS = ("roberta", "xlm-roberta", "camembert", "data2vec-text", "longformer", "luke", "mpnet", "xmod")


class Checkpoint(NamedTuple):
    name: str
    folder: Path
    revision: str
    whole: bool = True  # False where another program may have fetched only a part of it.


def locate(name: str | os.PathLike[str], *, code: bool = False) -> Checkpoint:
    """A model's folder, or a hub model as `owner/name` or `owner/name@revision`, downloaded on first use.

    Its Python files are fetched, and count towards its revision, only if `code` is true.
    """
    name, small = os.fspath(name), (*_SMALL_FILES, ".py") if code else _SMALL_FILES
    if name and (folder := Path(name).expanduser()).exists():
        files = sorted(path for path in folder.rglob("*") if path.suffix in small + _WEIGHTS)
        if not any(path.suffix in _WEIGHTS for path in files):
            raise StylelibError(f"The model {name!r} has no weights: give a saved model's folder.")
        checkpoint = Checkpoint(name, folder.resolve(), cache.digest(files))
    else:
        checkpoint = _received(name, small) or _download(name, small)
    provenance.models[name] = checkpoint.revision
    return checkpoint


def on_disk(name: str) -> bool:
    """Whether a model is on this machine, without using the network. Weights that are cut short stop it."""
    from safetensors import safe_open

    found = locate(name) if Path(name).expanduser().exists() else _received(name) or _cached(name)
    with explained(name):
        for path in found.folder.rglob("*.safetensors") if found else ():
            safe_open(path, "numpy")
    return bool(found)


def read_json(checkpoint: Checkpoint, file: str = "config.json") -> Any:
    """One of the model's JSON files, or an empty mapping if it has none of that name."""
    with explained(checkpoint.name):
        return json.loads(path.read_bytes()) if (path := checkpoint.folder / file).exists() else {}


def positions(config: Mapping[str, Any]) -> float:
    """How many tokens a model of this configuration can read."""
    skipped = config.get("pad_token_id", 1) + 1 if config.get("model_type", "").startswith(_ROBERTAS) else 0
    return (config.get("max_position_embeddings") or math.inf) - skipped


def opening(text: str, tokens: int) -> str:
    """More than enough of `text` to fill `tokens` tokens. A tokenizer would read a whole novel first."""
    return text[: 64 * tokens]


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a failed load into one sentence. Inside, our own checks need only raise a `ValueError`."""
    try:
        yield
    except StylelibError:
        raise
    except Exception as error:  # The libraries' errors share no base class.
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200].rstrip(".")
        # In these two cases the libraries' own advice is to turn their guard off.
        if "UnpicklingError" in "".join(traceback.format_exception(error)):
            cause = "a file of weights is damaged, or holds pickled objects, which are never loaded"
        elif "trust_remote_code" in str(error):
            cause = "it needs code of its own, which is not run"
        remedy = "install the package" if isinstance(error, ImportError) else "get it again, or name another"
        raise StylelibError(f"Cannot load the model {name!r} ({cause}): {remedy}.") from error


def _receipt(name: str, small: tuple[str, ...]) -> Path:
    # The hub's cache cannot tell a whole download from a cut one without the network, so we note it.
    return cache.folder() / "models" / f"{cache.digest(name, small)}.json"


def _received(name: str, small: tuple[str, ...] = _SMALL_FILES) -> Checkpoint | None:
    with suppress(FileNotFoundError, ValueError):
        folder, files = json.loads(_receipt(name, small).read_text())
        if all(Path(folder, file).exists() for file in files):
            return Checkpoint(name, Path(folder), Path(folder).name)
    return None


def _cached(name: str) -> Checkpoint | None:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(repository, revision=revision or None, local_files_only=True))
        if any(path.suffix in _WEIGHTS for path in folder.rglob("*")):
            # No loader fetches this file, so it shows that `hf download` got the whole repository.
            return Checkpoint(name, folder, folder.name, (folder / ".gitattributes").exists())
    return None


def _download(name: str, small: tuple[str, ...]) -> Checkpoint:
    import huggingface_hub as hub

    repository, _, revision = name.partition("@")
    try:
        listed = hub.model_info(repository, revision=revision or None, timeout=30).siblings or []
        files = _needed([one.rfilename for one in listed], small)
        folder = hub.snapshot_download(repository, revision=revision or None, allow_patterns=files)
    except Exception as error:  # The hub's client raises requests', httpx's and its own types, by version.
        if copy := _cached(name):
            return copy
        check_disk(error, Path(hub.constants.HF_HUB_CACHE))
        raise StylelibError(
            f"The model {name!r} is no folder, and cannot be downloaded ({type(error).__name__}): check its "
            "spelling and the network. If it is gated or private, accept its terms and run `hf auth login`."
        ) from None
    with atomic(_receipt(name, small)) as scratch:
        scratch.write_text(json.dumps([folder, files]))
    return Checkpoint(name, Path(folder), Path(folder).name)


def _needed(files: list[str], small: tuple[str, ...]) -> list[str]:
    """Repositories often hold the same weights in five formats, and each part of a model has a folder."""
    files = [file for file in files if not file.startswith(("onnx/", "openvino/", "coreml/"))]
    safe = {Path(file).parent for file in files if file.endswith(".safetensors")}
    bins = [
        file for file in files if Path(file).match("pytorch_model*.bin") and Path(file).parent not in safe
    ]
    return [file for file in files if file.endswith((*small, ".safetensors"))] + bins
