"""From a model's name to its files and revision. Nothing here loads torch."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stylelib import _provenance, cache
from stylelib._errors import StylelibError

_SMALL_FILES = (".json", ".txt", ".model", ".jinja")
_WEIGHTS = (".safetensors", ".bin")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str


def locate(name: str | os.PathLike[str]) -> Checkpoint:
    """A model's folder, or a hub model as `owner/name` or `owner/name@revision`, downloaded on first use."""
    name = os.fspath(name)
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        files = sorted(path for path in folder.rglob("*") if path.suffix in _SMALL_FILES + _WEIGHTS)
        if not any(path.name in ("config.json", "modules.json") for path in files):
            raise StylelibError(
                f"The folder {name} holds no model (no config.json): give a saved model's folder."
            )
        checkpoint = Checkpoint(name, folder.resolve(), cache.digest(files))
    else:
        folder = _snapshot(name)
        checkpoint = Checkpoint(name, folder, folder.name)
    _provenance.models[name] = checkpoint.revision
    return checkpoint


def _snapshot(name: str) -> Path:
    # The hub's cache cannot tell a whole download from a cut one without the network, so we note it.
    receipt = cache.folder() / "models" / f"{cache.digest(name)}.json"
    if receipt.exists():
        folder, files = json.loads(receipt.read_text())
        if all(Path(folder, file).exists() for file in files):
            return Path(folder)

    import huggingface_hub as hub

    repository, _, revision = name.partition("@")
    try:
        info = hub.model_info(repository, revision=revision or None, timeout=30)
        files = _needed([sibling.rfilename for sibling in info.siblings or []])
        folder = hub.snapshot_download(repository, revision=revision or None, allow_patterns=files)
    except Exception as error:  # The hub's client raises requests', httpx's and its own types, by version.
        return _offline_snapshot(name, error)
    with cache.atomic(receipt) as scratch:
        scratch.write_text(json.dumps([folder, files]))
    return Path(folder)


def _needed(files: list[str]) -> list[str]:
    """The files to fetch. Repositories often hold the same weights in five formats."""
    files = [file for file in files if not file.startswith(("onnx/", "openvino/", "coreml/"))]
    weights = [file for file in files if file.endswith(".safetensors")]
    weights = weights or [file for file in files if file.endswith(".bin") and "pytorch_model" in file]
    return [file for file in files if file.endswith(_SMALL_FILES)] + weights


def _offline_snapshot(name: str, error: Any) -> Path:
    import huggingface_hub as hub

    repository, _, revision = name.partition("@")
    status = getattr(getattr(error, "response", None), "status_code", None)
    if not isinstance(error, hub.errors.HFValidationError):
        config = hub.try_to_load_from_cache(repository, "config.json", revision=revision or None)
        if isinstance(config, str) and any(path.suffix in _WEIGHTS for path in Path(config).parent.iterdir()):
            return Path(config).parent
    if status in (401, 403, 404) or isinstance(error, hub.errors.HFValidationError):
        raise StylelibError(
            f"Unknown model {name!r}: it is neither a folder nor a model that the hub lets you download, "
            "so check its spelling, or log in to the hub if it is private."
        ) from None
    raise StylelibError(
        f"Cannot download the model {name!r} ({type(error).__name__}): connect to the network, or give the "
        "folder of a copy."
    ) from None
