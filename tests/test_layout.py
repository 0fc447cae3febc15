import ast
import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import stylelib
from stylelib._runtime.paths import ROOT

LIBRARY = Path(stylelib.__file__).parent
SOURCES = list(LIBRARY.rglob("*.py"))
ORDER = ["corpora", "text", "encoders", "measures", "claims", "report", "runs", "card"]


@pytest.mark.parametrize("package", ORDER)
def test_no_package_imports_one_below_it(package):
    sources = "".join(path.read_text() for path in (LIBRARY / package).rglob("*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) stylelib\.(\w+)", sources, re.MULTILINE))
    assert package in imported
    assert not imported & set(ORDER[ORDER.index(package) + 1 :])


@pytest.mark.slow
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


def imports(path):
    """Each module of stylelib that a file imports, and each name, as dotted paths."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{name.name}" for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


def test_no_module_imports_another_packages_private_parts():
    private = re.compile(rf"stylelib\.({'|'.join(ORDER)})\._")
    found = [(path, match) for path in SOURCES for match in map(private.match, imports(path)) if match]
    assert len(found) > 100  # Those within a package.
    assert [(path.name, match.string) for path, match in found if match[1] not in path.parts[-3:-1]] == []


def test_the_shared_helpers_import_no_package():
    used = {
        name.split(".")[1] for path in LIBRARY.glob("_runtime/*.py") for name in imports(path) if "." in name
    }
    assert "_runtime" in used and not used & set(ORDER)


def test_only_the_command_and_the_cache_lie_loose():
    assert {path.stem for path in LIBRARY.glob("*.py")} == {"__init__", "cli", "cache"}


def test_the_only_variables_of_our_own_are_the_manuals():
    ours = {name for path in SOURCES for name in re.findall(r"\b_?STYLELIB_\w+", path.read_text())}
    manual = (ROOT / "book" / "manual" / "running.md").read_text()
    assert ours == set(re.findall(r"^\| `(STYLELIB_\w+)`", manual, re.MULTILINE))


def test_only_the_card_reads_a_notebook_by_its_name():
    naming = {path for path in SOURCES if re.search(r'"(?!notebook)\w+\.ipynb"', path.read_text())}
    assert {path.parent.name for path in naming} <= {"card"}
