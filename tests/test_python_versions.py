import re
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from stylelib.files import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
MINORS = [minor for minor in range(8, 20) if f"3.{minor}.2" in SpecifierSet(PROJECT["requires-python"])]


def test_make_accepts_the_pythons_that_pip_does(monkeypatch):
    [check] = re.findall(r"^SUPPORTED := (.+)$", (ROOT / "Makefile").read_text(), re.MULTILINE)

    def accepts(minor):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:
            patch.setattr("sys.version_info", (3, minor, 2, "final", 0))
            exec(check)
        return not stopped.value.code

    assert list(filter(accepts, range(8, 20))) == MINORS


@pytest.mark.parametrize("file", ["Makefile", "README.md", "book/manual/install.md"])
def test_the_same_pythons_are_stated(file):
    assert f"Python 3.{MINORS[0]} to 3.{MINORS[-1]}" in (ROOT / file).read_text()
