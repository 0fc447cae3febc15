"""Where the project's files and a user's are, and how they are written."""

import errno
import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from stylelib.errors import RunFailed, StylelibError

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the notebooks, the book and the data inside the package.
INSTALLED = (_PACKAGE / "_project").is_dir()

ROOT = _PACKAGE / "_project" if INSTALLED else _PACKAGE.parent

DATA = ROOT / "data"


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
    path, mark, options = name.partition("?")
    is_path = Path(path).is_absolute() or path.startswith(("~", "../", "..\\"))
    return (Path(path).name or path) + mark + options if is_path else name


_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM)


def cache_place() -> Path:
    usual = user_cache_path("stylelib") if INSTALLED else ROOT / ".cache"
    return Path(os.environ.get("STYLELIB_CACHE") or usual).expanduser().resolve()


def check_disk(failure: object, place: Path) -> None:
    """Stop with one sentence if `failure` tells of a full or read-only disk at the folder `place`."""
    # By the system's words, since safetensors, tokenizers and subprocesses pass on no error number.
    if causes := [cause for cause in map(os.strerror, _CANNOT_WRITE) if cause in str(failure)]:
        other = ", or set STYLELIB_CACHE to another folder" if place.is_relative_to(cache_place()) else ""
        raise StylelibError(
            f"Cannot write to {place} ({causes[0]}): check that it has room and may be written{other}."
        ) from None


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """A block that writes in the folder `place`."""
    try:
        yield
    except Exception as error:
        if not isinstance(error, StylelibError | RunFailed):
            check_disk(error, place)
        raise


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write a file or folder to. It replaces `path` only if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    previous = scratch.with_suffix(".previous")
    try:
        with writing(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield scratch
            # A folder cannot replace a full one, and another writer may put one back once that is aside.
            while not _replaced(path, scratch):
                shutil.rmtree(previous, ignore_errors=True)
                with suppress(FileNotFoundError):
                    path.rename(previous)
    except BaseException:
        # The old folder goes back, unless another writer's has taken its place.
        if previous.exists():
            _replaced(path, previous)
        raise
    finally:
        for leftover in (scratch, previous):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            elif leftover.exists():
                leftover.unlink()


def _replaced(path: Path, scratch: Path) -> bool:
    try:
        scratch.replace(path)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
        return False
    return True


# In each folder that we write to, a line for each file: its writer, its name and a hash of its content.
LEDGER = ".stylelib-written"
# Releases without a ledger left only these words. They cannot show an edit, so such a file is kept aside.
_MARKS = {
    "report card": (b"<title>A style report card", b'"notebook": "audit"'),
    "attribution": (b",words,author,margin,",),
    "explanation": (b"<title>Why ",),
    "executed notebook": (b'"papermill"',),
}


def _entry(writer: str, name: str, content: bytes) -> str:
    return json.dumps([writer, name, hashlib.sha256(content).hexdigest()[:16]]) + "\n"


def _entries(folder: Path) -> list[str]:
    return (folder / LEDGER).read_text("latin-1").splitlines(True) if (folder / LEDGER).is_file() else []


def is_ours(folder: Path, name: str, writer: str) -> bool:
    """Whether this file is as that kind of writer left it."""
    return (folder / name).is_file() and _entry(writer, name, (folder / name).read_bytes()) in _entries(
        folder
    )


def require_room(folder: Path, names: Iterable[str], writer: str) -> dict[Path, Path]:
    """Stop unless each of these files is new, or is as the same kind of `writer` left it.

    Returns:
        For each file that a release without a ledger wrote, the place where it would be kept.
    """
    entries, aside = _entries(folder), {}
    for name in names:
        nearest = next(place for place in (folder / name).absolute().parents if os.path.lexists(place))
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise StylelibError(f"Cannot write to {nearest} (a file, or read-only): give another folder.")
        if not os.path.lexists(path := folder / name):
            continue
        content = path.read_bytes() if path.is_file() else b"other"
        if not content or _entry(writer, name, content) in entries:
            continue
        listed = [entry for entry in entries if f" {json.dumps(name)}," in entry]
        kept = path.with_stem(f"{path.stem}.earlier")
        if listed or kept.exists() or not any(mark in content for mark in _MARKS.get(writer, ())):
            edited = listed and listed[-1].startswith(f'["{writer}"')
            cause = "has changed since stylelib wrote it" if edited else f"is no {writer} of stylelib's"
            raise StylelibError(f"{path} {cause}, and would be lost: move it away, or write elsewhere.")
        aside[path] = kept
    return aside


def write_files(folder: Path, files: Mapping[str, bytes], writer: str, whole: bool = False) -> Path:
    """Write all of the files or none, by the rule of `require_room`, and give the first one's path.

    If they are the `whole` of the writer's work in `folder`, its other files go, unless they were edited.
    """
    aside, before = require_room(folder, files, writer), _entries(folder)
    entries = [_entry(writer, name, content) for name, content in files.items()]
    with ExitStack() as together:
        for name, content in files.items():
            together.enter_context(atomic(folder / name)).write_bytes(content)
        # Adding lines, and doing so first, stays right beside another process and after an interruption.
        with (folder / LEDGER).open("a") as ledger:
            ledger.write("".join(entry for entry in entries if entry not in before))
        for path, kept in aside.items():
            print(f"An earlier release wrote {path.name}, which is kept as {kept.name}.", file=sys.stderr)
            path.rename(kept)
    if whole:
        for path in folder.rglob("*"):
            if (name := path.relative_to(folder).as_posix()) not in files and is_ours(folder, name, writer):
                path.unlink()
        others = [entry for entry in before if not entry.startswith(f'["{writer}"')]
        with atomic(folder / LEDGER) as scratch:
            scratch.write_text("".join(others + entries), "latin-1")
    return folder / next(iter(files))
