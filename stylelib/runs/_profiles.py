"""Profiles: papermill parameter files, each of which serves every notebook."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from stylelib.errors import StylelibError, unknown
from stylelib.files import project
from stylelib.runs import _parameters
from stylelib.runs._yaml import load_yaml

FORMAT_VERSION = 1  # A profile that gives none has this.
# Before there was a compact recipe, these could only mean `whitened`, and without a recipe they still do.
_OF_WHITENED = {
    *("backbone_layers", "trained_layers", "chinese_layers"),
    *("training_steps", "batch_authors", "candidate_steps", "candidate_batches"),
}
_OF_COMPACT = {"width", "depth", "candidate_shapes"}


def profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted((project() / "notebooks" / "profiles").glob("*.yml"))}


def load_profile(name_or_file: str) -> dict[str, Any]:
    """A profile's parameters. `profile`, which names the results' folder, defaults to the file's name."""
    path = profiles().get(name_or_file, Path(name_or_file).expanduser())
    if not path.is_file():
        raise unknown("profile or file", name_or_file, profiles())
    try:
        values = load_yaml(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise StylelibError(
            f"The profile {path} is not YAML ({' '.join(str(error).split())}): mend it."
        ) from None
    if not isinstance(values, dict):
        raise StylelibError(f"The profile {path} is not a set of parameters: write lines of `name: value`.")
    check_format(values.pop("format_version", FORMAT_VERSION))
    _parameters.check_parameter("profile_values", grouped := values.pop("profile_values", {}), dict)
    return {"profile": path.stem} | with_recipe({}, grouped | values)


def with_recipe(values: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """`values` and then those `given`, with the recipe that the latter imply if they name none."""
    if given.keys() & _OF_COMPACT:
        return values | dict.fromkeys(values.keys() & {"recipe"}, "compact") | given
    return ({"recipe": "whitened"} if given.keys() & _OF_WHITENED else {}) | values | given


def check_format(version: Any) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise StylelibError(
            f"The profile's format_version is {version!r}, and this stylelib reads {FORMAT_VERSION}: correct "
            "it, or upgrade stylelib."
        )


def check_names(names: Iterable[str], profile: str, own: Collection[str] = ()) -> None:
    """Stop at a name in a profile that is neither one of the `own` parameters nor any notebook's."""
    if stray := set(names) - set(own) - _parameters.all_names():
        raise unknown(f"parameter in the profile {profile}", min(stray, key=str), _parameters.all_names())


def named_profile(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The profile that calls itself `name`: the project's, or else the one `given` to the notebook."""
    if name in profiles():
        return load_profile(name)
    return {"profile": name, **(given if given.get("profile", name) == name else {})}


def check_folder_name(name: Any, parameter: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w .+-]*", name):
        raise StylelibError(
            f"{name!r} cannot name a folder: set `{parameter}` to letters, digits and hyphens."
        )


def settle(
    declared: Iterable[Mapping[str, _parameters.Parameter]],
    profile: str,
    overrides: Iterable[Iterable[str]],
    given: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The profile's values, then those `given`, then the command's `NAME VALUE` pairs, all checked."""
    declared = list(declared)
    known = {name: parameter for found in declared for name, parameter in found.items()}
    values = load_profile(profile)
    check_names(values, profile, known)
    values |= given or {}
    values = with_recipe(
        values, {name: _parameters.parse_value(name, text, known) for name, text in overrides}
    )
    check_folder_name(values["profile"], "profile")
    if values.get("run_name"):
        check_folder_name(values["run_name"], "run_name")
    for found in declared:
        for name in values.keys() & found.keys():
            _parameters.check_parameter(name, values[name], found[name].annotation)
    return values
