import subprocess
import sys
from pathlib import Path

import pytest

from stylelib.files import ROOT

pytestmark = pytest.mark.slow
WHERE = (
    "from stylelib import cache; from stylelib import files; "
    "print(files.home(), files.project(), cache.folder(), sep='\\n')"
)


def where(folder, environment):
    done = subprocess.run(
        [sys.executable, "-c", WHERE], cwd=folder, env=environment, capture_output=True, text=True
    )
    return [Path(line) for line in done.stdout.splitlines()]


def test_the_wheel_carries_the_project_and_no_results_but_the_published(installed):
    project = Path(installed["PYTHONPATH"], "stylelib", "_project")
    assert {path.name for path in project.glob("notebooks/*.ipynb")} == {
        path.name for path in ROOT.glob("notebooks/*.ipynb")
    }
    assert [path.name for path in project.glob("data/results/*")] == ["study"]


def test_the_wheel_carries_the_style_encoder_in_five_megabytes(installed, tmp_path):
    assert Path(installed["PYTHONPATH"], "stylelib", "encoders", "style.npz").stat().st_size <= 5e6
    code = "import stylelib; print(stylelib.load_encoder('style').encode([['So it is.']]).shape)"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=installed, capture_output=True)
    assert done.stdout == b"(1, 128)\n"


def test_an_installed_stylelib_writes_in_the_users_folders(installed, tmp_path):
    environment = {name: value for name, value in installed.items() if name != "STYLELIB_CACHE"}
    environment |= {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home" / "cache")}
    (tmp_path / "notebooks").mkdir()  # The user's own, and none of ours.
    home, project, cache = where(tmp_path, environment)
    assert home == tmp_path
    assert project.is_relative_to(installed["PYTHONPATH"]) and cache.is_relative_to(tmp_path / "home")

    subprocess.run(["stylelib", "init", "copy"], cwd=tmp_path, env=environment, check=True)
    assert where(tmp_path / "copy" / "notebooks", environment)[:2] == [tmp_path / "copy"] * 2
