"""Laying out a copy of the notebooks and the book for the user to edit."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

from stylelib.errors import StylelibError
from stylelib.files import EDITABLE, ROOT, atomic


def lay_out(folder: Path) -> None:
    """Copy them into `folder`, which may hold other things. Nothing there is replaced."""
    folder = folder.expanduser()
    if taken := [name for name in EDITABLE if os.path.lexists(folder / name)]:
        raise StylelibError(f"{folder} already has {', '.join(taken)}: name a new folder, or move that away.")
    try:
        # All or none, since half a copy would be in the way of the next attempt.
        with ExitStack() as whole:
            for name in EDITABLE:
                _copy(ROOT / name, whole.enter_context(atomic(folder / name)))
    except OSError as error:
        raise StylelibError(f"Cannot write to {folder} ({error.strerror}): name another folder.") from None


def _copy(source: Path, target: Path) -> None:
    # Not copytree, which would carry over the read-only modes of a shared installation.
    if source.is_file():
        shutil.copyfile(source, target)
        return
    target.mkdir()
    for child in source.iterdir():
        if not child.name.startswith((".", "__")):
            _copy(child, target / child.name)
