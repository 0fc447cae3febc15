"""Where the project's own files are, whatever the working directory."""

from pathlib import Path

# papermill runs in the caller's folder and JupyterLab in the notebook's, so neither is a safe anchor.
ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "data"
NOTEBOOKS = ROOT / "notebooks"
