"""YAML with numbers as people write them. PyYAML alone takes 1e-2 for text, and 010 for 8."""

import re
from typing import Any

import yaml

_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_NAMES = ("profile", "run_name", "corpus")  # A sweep's run may well be called 1e-2.


class _Loader(yaml.SafeLoader):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        unquoted = kind is yaml.ScalarNode and implicit[0]
        return "!number" if unquoted and _NUMBER.fullmatch(value) else super().resolve(kind, value, implicit)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for key, value in node.value:
            if key.value in _NAMES and value.tag == "!number":
                value.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def _number(_: _Loader, node: Any) -> int | float:
    number = float(node.value)
    return int(number) if number.is_integer() and "." not in node.value else number


_Loader.add_constructor("!number", _number)


def load_yaml(text: str | bytes) -> Any:
    return yaml.load(text, _Loader)
