"""Where the project's own files are, whatever the working directory."""

import os
from pathlib import Path

# papermill runs in the caller's folder and JupyterLab in the notebook's, so neither is a safe anchor.
ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "data"


def home() -> Path:
    """The folder with the notebooks and the book, under which results are written."""
    return Path(os.environ.get("STYLELIB_HOME") or ROOT).expanduser().resolve()
