"""Where the project's own files are, and where a user's go."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the notebooks, the book and the data inside the package.
INSTALLED = (_PACKAGE / "_project").is_dir()
ROOT = _PACKAGE / "_project" if INSTALLED else _PACKAGE.parent
DATA = ROOT / "data"
EDITABLE = ("notebooks", "book", "_config.yml", "_toc.yml")


def _is_copy(folder: Path) -> bool:
    # os.path, since pathlib raises at a folder that may not be read.
    return os.path.isdir(folder / "notebooks" / "profiles") and os.path.isfile(folder / "_toc.yml")  # noqa: PTH112, PTH113


def home() -> Path:
    """The folder under which results and the rendered book are written."""
    if chosen := os.environ.get("STYLELIB_HOME"):
        return Path(chosen).expanduser().resolve()
    # JupyterLab runs in the notebook's own folder, so the copy may be further up.
    here = Path.cwd()
    return next(filter(_is_copy, [here, *here.parents]), here if INSTALLED else ROOT)


def project() -> Path:
    """The folder with the notebooks and the book: the user's copy if there is one, else ours."""
    named = os.environ.get("STYLELIB_HOME") and (home() / "notebooks").is_dir()
    return home() if named or _is_copy(home()) else ROOT


def shortened(name: str) -> str:
    """A corpus or model as a page names it: a path through someone's folders gives only its last part."""
    return Path(name).name if name.startswith(("/", "~", "..")) else name
