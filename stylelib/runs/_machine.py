"""The software and hardware that a run's record names."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stylelib._runtime.paths import ROOT

_LIBRARIES = """stylelib torch transformers sentence-transformers spacy nltk gensim numpy pandas scipy
    scikit-learn statsmodels"""

workers: list[dict[str, Any]] = []  # Each kind of hardware on which a cluster did some of this run.


def libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES.split()}


def commit() -> str | None:
    """The checkout's commit, marked if anything but its results has been edited. None outside a checkout."""
    if not (ROOT / ".git").exists():
        return None
    try:
        name = _git("describe", "--always", "--abbrev=12")
    except FileNotFoundError:
        return None
    edited = _git("status", "--porcelain", "--untracked-files=no", "--", ":!data/results")
    return name + "-dirty" * bool(edited) if name else None


def _git(*arguments: str) -> str:
    return subprocess.run(["git", "-C", str(ROOT), *arguments], capture_output=True, text=True).stdout.strip()


def hardware() -> dict[str, Any]:
    import torch

    from stylelib._runtime.transformers import device, precision

    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return {
        "processor": named[1] if named else platform.processor() or platform.machine(),
        "cores": len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count(),
        "device": torch.cuda.get_device_name() if device().type == "cuda" else device().type,
        "precision": str(precision()).removeprefix("torch."),
    }
