"""A notebook's parameters: reading them from its cell, and checking values. papermill itself only warns."""

import ast
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import TypeAdapter, ValidationError

from stylelib._runtime.errors import StylelibError, unknown
from stylelib._runtime.paths import project
from stylelib.runs import _types

EXPERIMENTS = ("masking", "tertle", "paraphrase", "generalisation", "regression")
FORMAT_VERSION = 1  # Of profiles. One that gives none has this.
PROFILE_VARIABLE = "_STYLELIB_PROFILE"


class Parameter(NamedTuple):
    annotation: Any
    default: Any


def assignments(source: str) -> dict[str, Parameter]:
    """The names that a cell assigns. A type or default that only the notebook can work out is left open."""
    try:
        statements = ast.parse(source).body
    except SyntaxError:
        return {}
    found = {}
    for node in statements:
        if isinstance(node, ast.AnnAssign | ast.Assign) and node.value:
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            if isinstance(target, ast.Name):
                found[target.id] = Parameter(_annotation(node), _literal(node.value))
    return found


def _annotation(node: ast.AnnAssign | ast.Assign) -> Any:
    try:
        return (
            eval(ast.unparse(node.annotation), dict(vars(_types))) if isinstance(node, ast.AnnAssign) else Any
        )
    except NameError:
        return Any


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        return None


def notebooks() -> dict[str, Path]:
    return {path.stem: path for path in sorted((project() / "notebooks").glob("*.ipynb"))}


def declared(notebook: Path) -> dict[str, Parameter]:
    """The parameters in the notebook's cell tagged `parameters`."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
    except (ValueError, KeyError):
        raise StylelibError(f"{notebook} is not a notebook's JSON: restore it, or move it away.") from None
    tagged = ("".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", []))
    return assignments(next(tagged, ""))


def all_names() -> set[str]:
    """Every notebook's parameters. One profile serves them all, so each must put up with the others'."""
    return {name for path in notebooks().values() for name in declared(path)}


def check(name: str, value: Any, annotation: Any) -> None:
    """Stop at a value of the wrong type, naming the nearest valid choice where there are choices."""
    try:
        TypeAdapter(annotation).validate_python(value, strict=True)
    except ValidationError as failure:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        error = min(failure.errors(), key=lambda found: found["type"] != "extra_forbidden")
        place = name + "".join(f"[{part!r}]" for part in error["loc"] if part != "[key]")
        if error["type"] == "extra_forbidden":
            spec = _types.AuthorsSpec if annotation == _types.Corpora else _types.DomainSpec
            raise unknown(f"key in the parameter {name}", error["loc"][-1], spec.__annotations__) from None
        if error["type"] == "literal_error":
            choices = re.findall("'([^']*)'", error["ctx"]["expected"])
            raise unknown(f"value of the parameter {place}", error["input"], choices) from None
        if error["type"] == "too_short":
            raise StylelibError(f"The parameter {place} is empty: give at least one.") from None
        if error["type"] == "missing":
            raise StylelibError(f"The parameter {place} is missing: add it.") from None
        tip = {
            "list_type": f" (under papermill, write -y '{name}: [..]')",
            "dict_type": f" (under papermill, write -y '{name}: {{..}}')",
            "string_type": f" (under papermill, write -r {name} ..)",
        }.get(error["type"] if place == name else "", "")
        rule = (
            error["msg"].replace("Input should be", "give").replace("a valid", "a").replace("a int", "an int")
        )
        raise StylelibError(f"The parameter {place} cannot be {error['input']!r}: {rule}{tip}.") from None
    if isinstance(value, list) and any(value.count(item) > 1 for item in value):
        raise StylelibError(f"The parameter {name} lists something twice in {value!r}: give each once.")


def profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted((project() / "notebooks" / "profiles").glob("*.yml"))}


def load_profile(name_or_file: str) -> dict[str, Any]:
    """A profile's parameters. `profile`, which names the results' folder, defaults to the file's name."""
    path = profiles().get(name_or_file, Path(name_or_file).expanduser())
    if not path.is_file():
        raise unknown("profile or file", name_or_file, profiles())
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise StylelibError(
            f"The profile {path} is not YAML ({' '.join(str(error).split())}): mend it."
        ) from None
    if not isinstance(values, dict):
        raise StylelibError(f"The profile {path} is not a set of parameters: write lines of `name: value`.")
    check_format(values.pop("format_version", FORMAT_VERSION))
    return {"profile": path.stem} | values


def check_format(version: Any) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise StylelibError(
            f"The profile's format_version is {version!r}, and this stylelib reads {FORMAT_VERSION}: correct "
            "it, or upgrade stylelib."
        )


def named_profile(name: str) -> dict[str, Any]:
    """The profile that calls itself `name`: the project's, or else the file that `stylelib run` was given."""
    given = json.loads(os.environ.get(PROFILE_VARIABLE, "{}"))
    if name in profiles():
        return load_profile(name)
    return given if given.get("profile") == name else {"profile": name}


def check_profile_name(name: Any) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w .+-]*", name):
        raise StylelibError(
            f"The profile name {name!r} cannot name a folder: set `profile` to letters, digits and hyphens."
        )


def parse_value(name: str, text: str, parameters: Mapping[str, Parameter]) -> Any:
    """A value from the command line: text for a text parameter, so that 007 stays 007, else YAML."""
    if name not in parameters:
        raise unknown("parameter", name, parameters)
    if isinstance(parameters[name].default, str):
        return text
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text  # `check` then says what the parameter takes.
