"""The API reference, read from the sources. Sphinx's autodoc would import them, and torch with them."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import stylelib

_LIBRARY = Path(stylelib.__file__).parent
_PACKAGES = ("corpora", "text", "encoders", "measures", "claims", "report", "runs", "card")


def reference() -> str:
    """MyST for every public name. Those that `stylelib` itself offers come first, and stand only there."""
    top = {name: module for module, name in _public(_LIBRARY)}
    pages = [f"## stylelib\n\n{stylelib.__doc__}\n\n```{{py:module}} stylelib\n```"]
    for name, module in top.items():
        if module in _PACKAGES:
            file = next(file for file, own in _public(_LIBRARY / module) if own == name)
            pages.append(_entry(_definition(f"{module}.{file}", name), f"stylelib.{module}.{name}"))
        else:
            pages.append(_entry(_definition(module, name)))
    for package in _PACKAGES:
        summary = ast.get_docstring(ast.parse((_LIBRARY / package / "__init__.py").read_bytes()))
        pages.append(f"## stylelib.{package}\n\n{summary}\n\n```{{py:module}} stylelib.{package}\n```")
        names = sorted(_public(_LIBRARY / package), key=lambda found: found[1].lower())
        pages += [_entry(_definition(f"{package}.{file}", name)) for file, name in names if name not in top]
    return "\n\n".join(pages)


def _public(package: Path) -> list[tuple[str, str]]:
    stub = (package / "__init__.pyi").read_text(encoding="utf-8").partition("# Private")[0]
    return re.findall(r"from \.(\S+) import (\w+) as", stub)


def _definition(module: str, name: str) -> list[ast.stmt]:
    """The statement that defines `name`, and the one after it, which is a constant's docstring."""
    path = _LIBRARY.joinpath(*module.split("."))
    body = ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()).body
    for place, node in enumerate(body):
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            return _definition(str(node.module).removeprefix("stylelib."), name)
        if name == (
            ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else getattr(node, "name", "")
        ):
            return body[place : place + 2]
    raise LookupError(f"{module} does not define {name}.")


def _entry(statements: list[ast.stmt], canonical: str = "") -> str:
    node, option = statements[0], f":canonical: {canonical}\n" * bool(canonical)
    if isinstance(node, ast.FunctionDef):
        return f"```{{py:function}} {node.name}({_arguments(node)})\n{option}\n{_docstring(node)}\n```"
    if isinstance(node, ast.ClassDef):
        starts = [part for part in node.body if isinstance(part, ast.FunctionDef) and part.name == "__init__"]
        arguments = f"({_arguments(starts[0])})" if starts else ""
        text = "\n\n".join([_docstring(node), *map(_docstring, starts), *_members(node)])
        return f"````{{py:class}} {node.name}{arguments}\n{option}\n{text}\n````"
    text = ast.get_docstring(ast.Module(statements[1:], [])) or ""
    return f"```{{py:data}} {ast.unparse(node).partition(' =')[0]}\n\n{text}\n```"


def _members(owner: ast.ClassDef) -> Iterator[str]:
    fields = [ast.unparse(part.target) for part in owner.body if isinstance(part, ast.AnnAssign)]
    if fields := [f"`{field}`" for field in fields if not field.startswith("_")]:
        yield f"Its fields: {', '.join(fields)}."
    for part in owner.body:
        if isinstance(part, ast.FunctionDef) and not part.name.startswith("_") and (text := _docstring(part)):
            if any("property" in ast.unparse(decorator) for decorator in part.decorator_list):
                yield f"```{{py:property}} {part.name}\n\n{text}\n```"
            else:
                yield f"```{{py:method}} {part.name}({_arguments(part)})\n\n{text}\n```"


def _arguments(function: ast.FunctionDef) -> str:
    """Without their types, which would bury the names on a narrow page."""
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(function.args))


def _docstring(node: ast.FunctionDef | ast.ClassDef) -> str:
    """With its sections, such as "Args:", as Markdown's paragraphs and lists."""
    text = re.sub(r"^    (\w+): ", r"- **\1**: ", ast.get_docstring(node) or "", flags=re.MULTILINE)
    return re.sub(r"^(Args|Returns|Attributes):$", r"*\1:*", text, flags=re.MULTILINE).replace("*Args:*", "")
