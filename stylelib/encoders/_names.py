"""What an encoder's name says besides its model, as in `owner/model?pooling=cls&prompt=query: `."""

import re

from stylelib.errors import StylelibError, unknown

_SETTINGS = ("pooling", "prompt")
_POOLINGS = ("mean", "max", "cls", "lasttoken", "pooler")


def split_name(name: str) -> tuple[str, dict[str, str]]:
    """The model, and its settings. Unlike a URL's, they stand as typed: nothing is escaped or trimmed."""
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
