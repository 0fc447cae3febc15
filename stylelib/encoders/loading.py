"""Where a name, a folder, a function, a live model, a baseline or a file of vectors becomes an `Encoder`."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from stylelib.corpora.vectors import is_vector_file
from stylelib.encoders.encoder import Encoder
from stylelib.encoders.function import Function, imported, owner
from stylelib.encoders.style import StyleEncoder, load_style
from stylelib.errors import StylelibError, as_items, unknown
from stylelib.models import locate, read_json

# Each baseline's name, and its class in baselines.py. Every report card has them all.
BASELINES = {
    "character 4-grams": "CharacterNgrams",
    "Burrows's Delta": "BurrowsDelta",
    "Random": "RandomVectors",
}
STYLE = "style"

_SETTINGS = ("pooling", "prompt")
_POOLINGS = ("mean", "max", "cls", "lasttoken", "pooler")


def load_encoder(source: Any, *, trust_remote_code: bool = False) -> Encoder:
    """The `Encoder` that `source` stands for.

    Args:
        source: "style", for the encoder of style that comes with stylelib.
            Or the folder or hub name of a saved UAR, a LUAR checkpoint or any sentence-transformers or
            transformers model. A transformer's name may end in its pooling and prompt, as in
            "owner/model?pooling=cls&prompt=query: ". Or a TensorFlow SavedModel's folder or TensorFlow Hub
            address. Or a function from texts to vectors, or an object whose `encode` is one, either live or
            named as `module:callable`. Or a file of authors' vectors. Or one of the baselines "character
            4-grams", "Burrows's Delta" and "Random".
        trust_remote_code: Whether to run Python code that comes with the model. LUAR never needs it.
    """
    if isinstance(model := owner(source), Encoder) and source in (model, model.encode):
        return model
    if not isinstance(source, str | os.PathLike):
        return Function(source, encoder_label(source))
    source = os.fspath(source)
    name, settings = split_name(source)
    encoder = _named(name, settings, trust_remote_code)
    if settings and (encoder.prompt is None or isinstance(encoder, Function)):
        raise StylelibError(f"Only a transformer's files take settings, and not {name!r}: leave them out.")
    encoder.name = encoder.name if encoder.kind == "baseline" else encoder_label(name)
    encoder._reload = partial(load_encoder, source, trust_remote_code=trust_remote_code)
    return encoder


def _named(name: str, settings: dict[str, str], trusted: bool) -> Encoder:
    if is_function(name):
        return Function(imported(name), encoder_label(name)).afresh()
    # A folder of that name is likelier to hold texts or results than a model.
    if name == STYLE and not any(Path(name).glob("config*.json")):
        return load_style()
    # These load scikit-learn and torch, which a page of published results does without.
    from stylelib.encoders import baselines

    for label, kind in BASELINES.items():
        if name.casefold() == label.casefold() and not Path(name).exists():
            return getattr(baselines, kind)()
    if is_vector_file(name):
        return baselines.VectorFile(name)
    from stylelib.encoders import sentence, uar

    if sentence.is_saved_model(name):
        return sentence.USE(name)
    checkpoint = locate(name, code=trusted)
    if (checkpoint.folder / uar.RECORD).exists():
        return uar.load_uar(checkpoint)
    if read_json(checkpoint).get("model_type") == "LUAR":
        return uar.load_luar(checkpoint)
    return sentence.SBERT(checkpoint, trusted, **settings)


def load_encoders(
    sources: Iterable[Any], *, trust_remote_code: bool = False, taken: Collection[str] = ()
) -> dict[str, Encoder]:
    """For one piece of work, by label: the encoders, then the four baselines, then any files of vectors.

    The last baseline is the style encoder, unless it is among the encoders.
    The keys of a mapping are the labels. No other encoder has a baseline's label, or one of those `taken`.
    """
    given = list(sources.values() if isinstance(sources, Mapping) else sources)
    labels = list(map(str, sources) if isinstance(sources, Mapping) else map(encoder_label, given))
    # Those that share a label are numbered in the order given.
    shared = {label for label in labels if [*labels, *taken, *BASELINES].count(label) > 1}
    labels = [f"{label} ({place})" if label in shared else label for place, label in enumerate(labels, 1)]
    found = {}
    for label, source in zip([*labels, *BASELINES], [*given, *BASELINES], strict=True):
        encoder = load_encoder(source, trust_remote_code=trust_remote_code).afresh()
        # A baseline that is asked for by name comes first, and only once.
        encoder.name = encoder.name if isinstance(source, str) and encoder.kind == "baseline" else label
        found[encoder.name] = encoder
    if STYLE not in found and not any(isinstance(one, StyleEncoder) for one in found.values()):
        found[STYLE] = load_style().afresh()
        found[STYLE].kind = "baseline"
    return dict(sorted(found.items(), key=lambda item: item[1].kind == "file"))


def load_baselines(baselines: Iterable[Any], sbert: Any) -> dict[str, Encoder]:
    """By label, the encoders that a chapter sets beside UAR. The entry "SBERT" stands for `sbert`."""
    entries = labelled_baselines(baselines).items()
    return {label: load_encoder(sbert if source == "SBERT" else source) for label, source in entries}


def labelled_baselines(baselines: Iterable[Any]) -> dict[str, Any]:
    """Each entry under its label in tables. An entry `{"label": encoder}` chooses that label."""
    found: dict[str, Any] = {}
    for entry in [baselines] if isinstance(baselines, Mapping) else as_items(baselines, "baselines"):
        for label, source in entry.items() if isinstance(entry, Mapping) else [(encoder_label(entry), entry)]:
            if str(label) in found or str(label).partition(" ")[0] == "UAR":
                raise StylelibError(
                    f"The label {label!r} is taken: list each baseline once, or give it a label of its own, "
                    'as in {"my label": encoder}.'
                )
            found[str(label)] = source
    return found


def encoder_label(source: Any) -> str:
    """What tables call an encoder: the last part of its name, or a live one's own name or else its type's."""
    if isinstance(source, str | os.PathLike):
        name = split_name(os.fspath(source))[0]
        return (Path(name).resolve() if name.startswith(".") else Path(name)).name
    if isinstance(model := owner(source), Encoder) and model.name:
        return model.name
    return getattr(model, "__name__", type(model).__name__)


def is_function(name: str) -> bool:
    """Whether `name` is `module:callable` or `file.py:callable`."""
    return bool(re.fullmatch(r"([\w.]+|.+\.py):[\w.]+", name)) and not Path(name).expanduser().exists()


def split_name(name: str) -> tuple[str, dict[str, str]]:
    """The model, and the settings after its "?". Unlike a URL's, they are neither escaped nor trimmed."""
    found = re.fullmatch(r"(.+?)\?(\w+=.*)", name, re.DOTALL)
    # A TensorFlow Hub address has a query of its own.
    if not found or name.startswith(("https://", "http://")):
        return name, {}
    settings = dict(part.split("=", 1) for part in re.split(r"[?&](?=\w+=)", found[2]))
    if len(re.findall(r"\b(?:pooling|prompt)=", found[2])) > len(settings):
        raise StylelibError(f"The settings in {name!r} are unclear: give each once, with & between them.")
    if strange := settings.keys() - _SETTINGS:
        raise unknown("setting of an encoder", min(strange), _SETTINGS)
    if settings.get("pooling", "mean") not in _POOLINGS:
        raise unknown("pooling", settings["pooling"], _POOLINGS)
    return found[1], settings
