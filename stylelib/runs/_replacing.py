"""Replacing what stylelib wrote, and nothing of the user's."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from stylelib import cache
from stylelib._runtime.errors import StylelibError

_SITE_LIST = ".stylelib-files"


def _in_the_way(path: Path) -> StylelibError:
    return StylelibError(f"{path} is not a file that stylelib wrote, and would be lost: move it away.")


def require_ours(path: Path, mark: str) -> None:
    """Stop if there is something at `path` but a file with the `mark` of one of ours, or an empty one."""
    if os.path.lexists(path):
        content = path.read_bytes() if path.is_file() else b"other"
        if content and mark.encode() not in content:
            raise _in_the_way(path)


def _contents(folder: Path) -> list[str]:
    """The files, links and empty folders at any depth."""
    ends = (path for path in folder.rglob("*") if path.is_symlink() or not any(path.glob("*")))
    return sorted(path.relative_to(folder).as_posix() for path in ends)


@contextmanager
def replacing(folder: Path, ours: Collection[str]) -> Iterator[Path]:
    """Yield a new folder that replaces `folder` in one step, and takes over all in it that is not `ours`."""
    if (folder := folder.resolve()).is_file():
        raise _in_the_way(folder)
    with cache.atomic(folder) as scratch:
        scratch.mkdir()
        yield scratch
        for name in set(_contents(folder)) - set(ours):
            old, new = folder / name, scratch / name
            if old.is_dir() and not old.is_symlink():
                new.mkdir(parents=True, exist_ok=True)
            elif os.path.lexists(new):
                raise _in_the_way(old)
            else:
                new.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(old, new, follow_symlinks=False)


def replace_site(site: Path, built: Path) -> None:
    """Move the book from `built` to `site`, with a list of its files for the next time."""
    files, style = [*_contents(built), _SITE_LIST], site / "_static" / "book.css"
    (built / _SITE_LIST).write_text("\n".join(files), encoding="utf-8")
    if (site / _SITE_LIST).exists():
        ours = (site / _SITE_LIST).read_text(encoding="utf-8").splitlines()
    else:  # The first release left no list.
        ours = files if style.is_file() and b".stylelib" in style.read_bytes() else []
    with replacing(site, ours) as scratch:
        for child in list(built.iterdir()):
            shutil.move(child, scratch)
