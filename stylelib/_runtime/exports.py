"""A package's names, each loaded on first use, since torch takes seconds."""

import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import lazy_loader

from stylelib._released import ALIASES


def attach(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """`__getattr__`, `__dir__` and `__all__` for the names in the package's `__init__.pyi`.

    Those under its comment "Private" are for stylelib's other packages, and stay out of `__all__`.
    """
    load, _, _ = lazy_loader.attach_stub(package, file)
    aliases = ALIASES.get(package, {})
    public = re.findall(r"import (\w+) as", Path(f"{file}i").read_text().partition("# Private")[0])
    names = [*public, *aliases]
    return lambda name: resolve_name(aliases[name]) if name in aliases else load(name), names.copy, names
