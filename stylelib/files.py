"""Where the project's files and a user's are, and how they are written."""

import errno
import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from stylelib.errors import RunFailed, StylelibError

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the notebooks, the book and the data inside the package.
INSTALLED = (_PACKAGE / "_project").is_dir()

ROOT = _PACKAGE / "_project" if INSTALLED else _PACKAGE.parent

DATA = ROOT / "data"

# In each folder that we write to, a line for each file: its writer, its name and a hash of its content.
LEDGER = ".stylelib-written"

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM)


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
    """Yield a scratch path for a file, or for a new folder. It becomes `path` only if the block succeeds."""
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            yield (scratch := Path(folder, "partial"))
            scratch.replace(path)


def _entry(writer: str, name: str, content: bytes) -> str:
    return json.dumps([writer, name, hashlib.sha256(content).hexdigest()[:16]]) + "\n"


def _entries(folder: Path) -> list[str]:
    return (folder / LEDGER).read_text("latin-1").splitlines(True) if (folder / LEDGER).is_file() else []


def ours(folder: Path, names: Iterable[str], writer: str) -> list[str]:
    """Those of these files that are as that kind of `writer` left them. Only such a file is ever replaced."""
    entries, present = _entries(folder), [name for name in names if (folder / name).is_file()]
    return [name for name in present if _entry(writer, name, (folder / name).read_bytes()) in entries]


def _in_the_way(folder: Path, names: Collection[str], writer: str) -> list[str]:
    own = ours(folder, names, writer)
    return [name for name in names if name not in own and os.path.lexists(folder / name)]


def require_room(folder: Path, names: Collection[str], writer: str) -> None:
    """Stop unless `folder` can be written to, and each of these files is new or `ours`."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise StylelibError(f"Cannot write to {nearest} (a file, or read-only): give another folder.")
    if taken := _in_the_way(folder, names, writer):
        raise StylelibError(
            f"{folder / taken[0]} would be lost, since it was edited or is no {writer} of stylelib's: move "
            "it away, or write elsewhere."
        )


def make_room(folder: Path, names: Collection[str], writer: str) -> None:
    """Move aside those of these files that are not `ours`, where the user cannot choose another `folder`."""
    if taken := _in_the_way(folder, names, writer):
        aside = Path(tempfile.mkdtemp(prefix=f"{folder.name}-earlier-", dir=folder.parent))
        for name in taken:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).rename(aside / name)
        print(f"Files in {folder} that may have been edited are kept in {aside}.", file=sys.stderr)


def write_files(folder: Path, files: Mapping[str, bytes], writer: str, whole: bool = False) -> Path:
    """Write all of the files or none, by the rule of `require_room`, and give the first one's path.

    If they are the `whole` of the writer's work in `folder`, its other files go, unless they were edited.
    """
    require_room(folder, files, writer)
    before, entries = _entries(folder), [_entry(writer, name, content) for name, content in files.items()]
    with ExitStack() as together:
        for name, content in files.items():
            together.enter_context(atomic(folder / name)).write_bytes(content)
        # Adding lines, and doing so first, stays right beside another process and after an interruption.
        with (folder / LEDGER).open("a") as ledger:
            ledger.write("".join(entry for entry in entries if entry not in before))
    if whole:
        present = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
        for name in ours(folder, present - files.keys(), writer):
            (folder / name).unlink()
        others = [entry for entry in before if not entry.startswith(f'["{writer}"')]
        with atomic(folder / LEDGER) as scratch:
            scratch.write_text("".join(others + entries), "latin-1")
    return folder / next(iter(files))
