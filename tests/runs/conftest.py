import shutil

import pytest

from stylelib._paths import ROOT


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A copy of the notebooks and the book, so that tests leave the checkout's results alone."""
    folder = tmp_path_factory.mktemp("home")
    for name in ("notebooks", "book"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(ROOT / name, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STYLELIB_HOME", str(folder))
        yield folder
