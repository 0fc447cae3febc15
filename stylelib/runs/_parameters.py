"""A notebook's parameters: reading them from its cell, and checking values. papermill itself only warns."""

import ast
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from stylelib.checks import check_parameter as check_parameter
from stylelib.errors import StylelibError, unknown
from stylelib.files import project
from stylelib.runs import _types
from stylelib.runs._yaml import load_yaml

EXPERIMENTS = ("masking", "tertle", "paraphrase", "generalisation", "regression")
# These say how the work is shared out, or what the run is called, and not what is measured.
HOW_TO_RUN = ("scheduler", "processes", "chunk_documents", "run_name")
# These only say how tables are read, so they also go with the published ones.
ANALYSIS = {"recall_at"}
# Under this name, a command that wants the tables for itself passes the folder to store them in.
FOLDER = "_folder"


class Parameter(NamedTuple):
    annotation: Any
    default: Any


def design(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that tell one run's results from another's."""
    return {name: value for name, value in parameters.items() if name not in HOW_TO_RUN}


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


def defaults(notebook: Path) -> dict[str, Any]:
    return {name: parameter.default for name, parameter in declared(notebook).items()}


def chapter(notebook: Path) -> str:
    """The name that the notebook gives `start_run`, which a copy keeps whatever its file is called."""
    named = re.search(r"start_run\(\W+([\w-]+)", notebook.read_text(encoding="utf-8"))
    return named[1] if named else notebook.stem


def all_names() -> set[str]:
    """Every notebook's parameters. One profile serves them all, so each must put up with the others'."""
    return {name for path in notebooks().values() for name in declared(path)}


def parse_value(name: str, text: str, parameters: Mapping[str, Parameter]) -> Any:
    """A value from the command line: text for a text parameter, so that 007 stays 007, else YAML."""
    if name not in parameters:
        raise unknown("parameter", name, parameters)
    if isinstance(parameters[name].default, str):
        return text
    try:
        return load_yaml(text)
    except yaml.YAMLError:
        return text  # `check` then says what the parameter takes.
