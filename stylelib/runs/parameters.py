"""The notebooks' parameters: their types, their cells, and the profiles that set them."""

import ast
import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import yaml
from pydantic import AfterValidator, Field

from stylelib import card, encoders
from stylelib.corpora.domains import DomainSpec
from stylelib.corpora.samples import AuthorsSpec
from stylelib.encoders import Recipe as Recipe
from stylelib.encoders.loading import labelled_baselines
from stylelib.errors import Count as Count
from stylelib.errors import Natural, Several, StylelibError, check_parameter, unknown
from stylelib.errors import Plural as Plural
from stylelib.errors import Share as Share
from stylelib.files import project
from stylelib.text import labelled_schemas
from stylelib.text.masking import TERTLE

EXPERIMENTS = ("masking", "tertle", "paraphrase", "generalisation", "regression")
# These say how the work is shared out, or what the run is called, and not what is measured.
HOW_TO_RUN = ("scheduler", "processes", "chunk_documents", "run_name")

Overrides = Sequence[Sequence[str]]  # The command's `-p NAME VALUE` pairs.


def _models(models: dict[str, dict[str, Any]]) -> None:
    for label, own in models.items():
        if label == "frozen" or label.startswith("trained, "):
            raise ValueError(f"give {label!r} another label, as the chapter has models of that name")
        shape = (
            {"width", "depth"} if own.get("recipe") == "compact" else {"backbone_layers", "trained_layers"}
        )
        valid = {"recipe", "training_steps", "batch_authors", "chunk_documents", *shape}
        if stray := own.keys() - valid:
            raise unknown(f"setting for the recipe of {label!r}", min(stray), valid)
        encoders.UARSettings.of({"recipe": "whitened"} | own)


def _schemas(schemas: list[Any]) -> None:
    if taken := labelled_schemas(schemas).keys() & {"unmasked", *TERTLE}:
        raise ValueError(f"drop {min(taken)!r}, as unmasked text always runs and TertLE has a chapter")


def _encoders(*values: Any) -> None:
    if not all(callable(value) or hasattr(value, "encode") for value in values):  # A string has `encode`.
        raise ValueError("give an encoder's name, a function of texts, or an object with `encode`")


# papermill's reader of a parameters cell needs types to be plain names.
AnyEncoder = Annotated[Any, AfterValidator(lambda value: _encoders(value))]
Baselines = Annotated[Several[Any], AfterValidator(lambda own: _encoders(*labelled_baselines(own).values()))]
Corpora = Annotated[dict[str, AuthorsSpec], Field(min_length=1)]
Domains = Annotated[dict[str, DomainSpec], Field(min_length=1)]
MoreDomains = dict[str, DomainSpec]
Models = Annotated[dict[str, dict[str, Any]], AfterValidator(_models)]
Schemas = Annotated[Several[Any], AfterValidator(_schemas)]
Shapes = Several[Annotated[list[Natural], Field(min_length=3, max_length=3)]]
TertLE = Literal[*TERTLE]  # type: ignore[valid-type]


class Parameter(NamedTuple):
    annotation: Any
    default: Any


def design(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that tell one run's results from another's."""
    return {name: value for name, value in parameters.items() if name not in HOW_TO_RUN}


def assignments(source: str) -> dict[str, Parameter]:
    """The names that a cell assigns. A type or default that only the notebook can work out is left open."""
    found = {}
    with suppress(SyntaxError):
        for node in ast.parse(source).body:
            match node:
                case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                    found[name] = Parameter(_evaluated(node.annotation) or Any, _evaluated(value))
                case ast.Assign(targets=[ast.Name(id=name)]):
                    found[name] = Parameter(Any, _evaluated(node.value))
    return found


def _evaluated(node: ast.expr) -> Any:
    """A literal, a type, or a setting such as `UARSettings.width`. Nothing is called."""
    parts = list(ast.walk(node))
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    known = {name: getattr(source, name) for source in (encoders, card) for name in names & {*source.__all__}}
    with suppress(NameError, AttributeError):
        if not any(isinstance(part, ast.Call) for part in parts):
            return eval(ast.unparse(node), globals() | known)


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


class _Loader(yaml.SafeLoader):
    """Numbers as people write them. PyYAML alone takes 1e-2 for text, and 010 for 8."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        plain = isinstance(node, yaml.ScalarNode) and not node.style
        if plain and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", node.value):
            number = float(node.value)
            return int(number) if number.is_integer() and "." not in node.value else number
        return super().construct_object(node, deep)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for key, value in node.value:
            if key.value in ("profile", "run_name", "corpus"):  # A sweep's run may well be called 1e-2.
                value.tag, value.style = self.DEFAULT_SCALAR_TAG, "'"
        return super().construct_mapping(node, deep)


def profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted((project() / "notebooks" / "profiles").glob("*.yml"))}


def load_profile(name_or_file: str) -> dict[str, Any]:
    """A profile's parameters. `profile`, which names the results' folder, defaults to the file's name."""
    path = profiles().get(name_or_file, Path(name_or_file).expanduser())
    if not path.is_file():
        raise unknown("profile or file", name_or_file, profiles())
    try:
        values = yaml.load(path.read_bytes(), _Loader) or {}
    except yaml.YAMLError as error:
        raise StylelibError(f"{path} is not YAML ({' '.join(str(error).split())}): mend it.") from None
    if not isinstance(values, dict):
        raise StylelibError(f"The profile {path} is not a set of parameters: write lines of `name: value`.")
    return {"profile": path.stem} | flattened(values)


def flattened(profile: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters in a profile's file, whether at its top or under `profile_values`."""
    values = dict(profile)
    if str(version := values.pop("format_version", 1)) != "1":
        raise StylelibError(f"The profile has format_version {version!r}: make it 1, or upgrade stylelib.")
    check_parameter("profile_values", grouped := values.pop("profile_values", {}), dict)
    values = grouped | values
    # Before the compact recipe, a profile could ask for pretrained layers without naming theirs.
    layers = values.keys() & {"backbone_layers", "trained_layers", "chinese_layers"}
    return {"recipe": "whitened"} | values if layers and not values.keys() & {"width", "depth"} else values


def check_names(names: Iterable[str], own: Collection[str]) -> None:
    """One profile serves all notebooks, so each must put up with the others' parameters, but no more."""
    if foreign := set(names) - set(own):
        known = {name for path in notebooks().values() for name in declared(path)}
        if stray := foreign - known:
            raise unknown("parameter in the profile", min(stray, key=str), known)


def check_values(values: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> None:
    for name in parameters.keys() & values.keys():
        check_parameter(name, values[name], parameters[name].annotation)
    for name in (values["profile"], values.get("run_name") or values["profile"]):
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w .+-]*", name):
            raise StylelibError(f"{name!r} cannot name a folder of results: use letters, digits and hyphens.")


def settle(
    cells: Collection[Mapping[str, Parameter]], profile: str, overrides: Overrides, given: Any = ()
) -> dict[str, Any]:
    """The profile's values, then those `given`, then the command's, checked against each of the `cells`."""
    known = {name: parameter for cell in cells for name, parameter in cell.items()}
    check_names(values := load_profile(profile), {"profile", *known})
    values.update(given)
    for name, text in overrides:
        if name not in known:
            raise unknown("parameter", name, known)
        values[name] = text  # For a text parameter 007 stays 007, and bad YAML fails the check below.
        if not isinstance(known[name].default, str):
            with suppress(yaml.YAMLError):
                values[name] = yaml.load(text, _Loader)
    for cell in cells:
        check_values(values, cell)
    return values


def plan(names: Sequence[str], profile: str, overrides: Overrides, given: Any = ()) -> dict[Path, Any]:
    """For each notebook, by name or file, the checked values that replace its defaults."""
    cells, known = {}, notebooks()
    for name in names or EXPERIMENTS:
        own = name.endswith(".ipynb") and Path(name).is_file()
        if not (path := Path(name) if own else known.get(name.removesuffix(".ipynb"))):
            raise unknown("notebook", name, known)
        cells[path] = declared(path)
    values = settle(cells.values(), profile, overrides, given)
    return {path: {name: values[name] for name in values if name in cell} for path, cell in cells.items()}


def in_force(notebook: str, profile: str, overrides: Overrides, given: Any = ()) -> dict[str, Any]:
    """All of one notebook's parameters, as a run of it would have them."""
    [(path, passed)] = plan([notebook], profile, overrides, given).items()
    return defaults(path) | passed
