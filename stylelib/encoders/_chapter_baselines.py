"""The encoders that a chapter sets beside UAR, from its parameter `baselines`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from stylelib.encoders._episodes import Encoder
from stylelib.encoders._function import encoder_label
from stylelib.encoders._loading import load_encoder
from stylelib.errors import StylelibError

Fit = Callable[[Iterable[Sequence[str]]], Encoder]


def labelled_baselines(baselines: Iterable[Any]) -> dict[str, Any]:
    """Each entry under its label in tables. An entry `{"label": encoder}` chooses that label."""
    found: dict[str, Any] = {}
    if isinstance(baselines, str) or not isinstance(baselines, Iterable):
        raise StylelibError("`baselines` must be a list of encoders, not one: put it in a list.")
    for entry in [baselines] if isinstance(baselines, Mapping) else baselines:
        for label, encoder in (
            entry.items() if isinstance(entry, Mapping) else [(encoder_label(entry), entry)]
        ):
            if str(label) in found or str(label).partition(" ")[0] == "UAR":
                raise StylelibError(
                    f"The label {label!r} is taken: list each baseline once, or give it a label of its own, "
                    'as in {"my label": encoder}.'
                )
            found[str(label)] = encoder
    return found


def load_baselines(baselines: Iterable[Any], sbert: Any) -> dict[str, Fit]:
    """For each label, a function from the episodes to be searched to the encoder that searches them.

    "character 4-grams" takes its weights from those episodes, and "SBERT" stands for `sbert`. Anything
    else is what `load_encoder` takes, and is loaded on first use.
    """
    from stylelib.encoders._baselines import CharacterNgrams

    def fit(encoder: Any) -> Fit:
        if encoder == "character 4-grams":
            return partial(CharacterNgrams, sparse=True)
        load = cache(partial(load_encoder, sbert if encoder == "SBERT" else encoder))
        return lambda _: load()

    return {label: fit(encoder) for label, encoder in labelled_baselines(baselines).items()}
