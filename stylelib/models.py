"""From a model's name to its files and revision. Nothing here loads torch."""

import json
import os
import pickle
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stylelib import cache, provenance
from stylelib.errors import StylelibError
from stylelib.files import atomic, check_disk

_SMALL_FILES = (".json", ".txt", ".model", ".spm", ".codes", ".jinja")

_WEIGHTS = (".safetensors", ".bin")

_WEIGHT_FILES = ("*.safetensors", "pytorch_model*.bin")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str


def locate(name: str | os.PathLike[str], *, code: bool = False) -> Checkpoint:
    """A model's folder, or a hub model as `owner/name` or `owner/name@revision`, downloaded on first use.

    Its Python files are fetched, and count towards its revision, only if `code` is true.
    """
    if not isinstance(name, str | os.PathLike):
        raise StylelibError(f"{name!r} names no model: give a hub name or a folder.")
    name = os.fspath(name)
    folder = Path(name).expanduser()
    small = (*_SMALL_FILES, ".py") if code else _SMALL_FILES
    if name and folder.is_dir():
        _require_model(name, folder)
        files = sorted(path for path in folder.rglob("*") if path.suffix in small + _WEIGHTS)
        checkpoint = Checkpoint(name, folder.resolve(), cache.digest(files))
    elif folder.is_file():
        raise StylelibError(f"{name} is a file, and a model is a folder: give the folder that holds it.")
    else:
        if not (received := _received(name, small)):
            with cache.lock(["model", name], f"downloading {name}"):
                received = _snapshot(name, small)
        folder = received
        checkpoint = Checkpoint(name, folder, folder.name)
    provenance.models[name] = checkpoint.revision
    return checkpoint


def on_disk(name: str) -> Path | None:
    """The folder of a model that is already on this machine. This uses no network."""
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        _require_model(name, folder)
        return folder
    return _received(name, _SMALL_FILES) or _in_hub_cache(name)


def read_json(checkpoint: Checkpoint, file: str = "config.json") -> Any:
    """One of the model's JSON files, or an empty mapping if it has none of that name."""
    path = checkpoint.folder / file
    with explained(checkpoint.name):
        return json.loads(path.read_bytes()) if path.exists() else {}


def require_whole(name: str, folder: Path) -> None:
    """Stop at weights that are absent or cut short, as far as their files' headers tell."""
    from safetensors import safe_open

    # Where a folder has both formats, the libraries read the first.
    files = next(filter(None, (sorted(folder.rglob(pattern)) for pattern in _WEIGHT_FILES)), [])
    with explained(name):
        if not files:
            raise ValueError("it has no model.safetensors or pytorch_model.bin")
        for index in folder.glob(f"*{files[0].suffix}.index.json"):
            files += {folder / shard for shard in json.loads(index.read_bytes())["weight_map"].values()}
        for path in files:
            if path.suffix == ".safetensors":
                safe_open(path, "numpy")
                continue
            with path.open("rb") as file:
                # torch's older format starts as a pickle does, and has no index to check.
                if file.read(1) != pickle.PROTO and not zipfile.is_zipfile(file):
                    raise ValueError(f"{path.name} is cut short or is no file of weights")


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn a failed load into one sentence."""
    try:
        yield
    except StylelibError:
        raise
    except Exception as error:  # The libraries' errors share no base class.
        cause = " ".join(str(error).split())
        link: BaseException | None = error
        while link and not isinstance(link, pickle.UnpicklingError):
            link = link.__cause__ or link.__context__
        # In these two cases the libraries' own advice is to turn their guard off.
        if link:
            cause = "a file of weights is damaged, or holds pickled objects, which are never loaded"
        elif "trust_remote_code" in cause:
            cause = "it needs code of its own, which is not run"
        elif not cause or isinstance(error, KeyError):
            cause = f"{type(error).__name__} {cause}".strip()
        remedy = "check that it is whole and of the right kind"
        if isinstance(error, ImportError):
            remedy = "install the package that it needs"
        raise StylelibError(
            f"Cannot load the model {name!r} ({cause[:200].rstrip('.')}): {remedy}."
        ) from error


def _require_model(name: str, folder: Path) -> None:
    if not any(any(folder.rglob(file)) for file in ("config.json", "modules.json")):
        raise StylelibError(
            f"The folder {name} holds no model (no config.json): give a saved model's folder."
        )


def _receipt(name: str, small: tuple[str, ...]) -> Path:
    # The hub's cache cannot tell a whole download from a cut one without the network, so we note it.
    return cache.folder() / "models" / f"{cache.digest(name, small)}.json"


def _received(name: str, small: tuple[str, ...]) -> Path | None:
    try:
        folder, files = json.loads(_receipt(name, small).read_text())
    except (FileNotFoundError, ValueError):
        return None
    return Path(folder) if all(Path(folder, file).exists() for file in files) else None


def _snapshot(name: str, small: tuple[str, ...]) -> Path:
    import huggingface_hub as hub

    repository, _, revision = name.partition("@")
    files: list[str] = []
    try:
        info = hub.model_info(repository, revision=revision or None, timeout=30)
        files = _needed([sibling.rfilename for sibling in info.siblings or []], small)
        folder = hub.snapshot_download(repository, revision=revision or None, allow_patterns=files)
    except Exception as error:  # The hub's client raises requests', httpx's and its own types, by version.
        if copy := _in_hub_cache(name):
            return copy
        if files:  # The hub has answered, so the fault may be the disk's.
            check_disk(error, Path(hub.constants.HF_HUB_CACHE))
        raise _unavailable(name, error) from None
    with atomic(_receipt(name, small)) as scratch:
        scratch.write_text(json.dumps([folder, files]))
    return Path(folder)


def _needed(files: list[str], small: tuple[str, ...] = _SMALL_FILES) -> list[str]:
    """The files to fetch. Repositories often hold the same weights in five formats."""
    files = [file for file in files if not file.startswith(("onnx/", "openvino/", "coreml/"))]
    weights = [file for file in files if file.endswith(".safetensors")]
    # Each part of a sentence-transformers model has a folder, and may have either format.
    covered = {Path(file).parent for file in weights}
    weights += [
        file for file in files if Path(file).match(_WEIGHT_FILES[1]) and Path(file).parent not in covered
    ]
    return [file for file in files if file.endswith(small)] + weights


def _in_hub_cache(name: str) -> Path | None:
    import huggingface_hub as hub

    repository, _, revision = name.partition("@")
    try:
        config = hub.try_to_load_from_cache(repository, "config.json", revision=revision or None)
    except hub.errors.HFValidationError:
        return None
    if isinstance(config, str) and any(path.suffix in _WEIGHTS for path in Path(config).parent.iterdir()):
        return Path(config).parent
    return None


def _unavailable(name: str, error: Any) -> StylelibError:
    from huggingface_hub.errors import GatedRepoError, HFValidationError

    if isinstance(error, GatedRepoError):
        return StylelibError(
            f"The model {name!r} is gated: accept its terms at https://huggingface.co/"
            f"{name.partition('@')[0]}, and then log in with `hf auth login`."
        )
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404) or isinstance(error, HFValidationError):
        return StylelibError(
            f"Unknown model {name!r}: it is neither a folder nor a model that the hub lets you download, "
            "so check its spelling, or log in to the hub if it is private."
        )
    return StylelibError(
        f"Cannot download the model {name!r} ({type(error).__name__}): connect to the network, or give the "
        "folder of a copy."
    )
