import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import stylelib

ORDER = ["corpora", "text", "encoders", "measures", "claims", "report", "runs", "card"]


@pytest.mark.parametrize("package", ORDER)
def test_no_package_imports_one_below_it(package):
    sources = "".join(path.read_text() for path in Path(stylelib.__file__).with_name(package).rglob("*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) stylelib\.(\w+)", sources, re.MULTILINE))
    assert package in imported
    assert not imported & set(ORDER[ORDER.index(package) + 1 :])


@pytest.mark.parametrize("name", ["stylelib", *(f"stylelib.{package}" for package in ORDER)])
def test_every_public_name_loads(name):
    package = importlib.import_module(name)
    assert all(getattr(package, public) is not None for public in package.__all__)


def test_importing_and_asking_for_help_load_no_torch():
    code = "import sys, stylelib.cli; stylelib.cli._parser().format_help(); print(sorted(sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "'stylelib'" in loaded
    assert "'torch'" not in loaded
    assert "'pandas'" not in loaded
