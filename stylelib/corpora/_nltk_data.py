"""Finding NLTK's corpora, and fetching those that are missing."""

import contextlib
import io
import shutil
import tempfile
import warnings
from pathlib import Path

from stylelib import cache, downloads
from stylelib.cache import progress
from stylelib.files import atomic

IN_USE = (
    "brown",
    "cmudict",
    "gutenberg",
    "inaugural",
    "nps_chat",
    "reuters",
    "state_union",
    "switchboard",
    "twitter_samples",
    "webtext",
)


def nltk_folder(name: str) -> Path:
    """The folder of one of NLTK's corpora: from NLTK's data path, NLTK's download or conda-forge."""
    ours = cache.folder() / "nltk_data" / "corpora"
    if (ours / name).is_dir():
        return ours / name

    import nltk

    homes = [Path(home) / "corpora" for home in nltk.data.path]
    for home in homes:
        if (home / name).is_dir():
            return home / name
    with cache.lock(str(ours.resolve()), "downloading NLTK's corpora"):
        ours.mkdir(parents=True, exist_ok=True)
        if not (ours / name).is_dir() and not any(_copy(home, name, ours) for home in homes):
            _fetch(ours)
    return ours / name


def _fetch(ours: Path) -> None:
    import nltk

    def missing() -> list[str]:
        return [name for name in IN_USE if not (ours / name).is_dir()]

    cause = "NLTK's download lacks some corpora"
    with tempfile.TemporaryDirectory(dir=ours, prefix=".download-") as scratch:
        for name in progress(missing(), "NLTK's corpora"):
            try:
                with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
                    nltk.download(
                        name, scratch, quiet=True, raise_on_error=True, print_error_to=io.StringIO()
                    )
            except ValueError as error:
                # Behind a proxy, its message names the setting that lets it through.
                cause = f"NLTK says “{error}”"
                break
            _copy(Path(scratch) / "corpora", name, ours)
    if missing():
        failure = (
            f"Cannot download NLTK's corpora from conda-forge, and {cause}: put that right, or set "
            f"NLTK_DATA to a folder whose corpora/ holds {', '.join(missing())}."
        )
        with downloads.unpacked("nltk_data", failure, cause) as prefix:
            for name in missing():
                _copy(prefix / "lib" / "nltk_data" / "corpora", name, ours)


def _copy(home: Path, name: str, ours: Path) -> bool:
    """Copy a corpus out of `home`, where it is a folder or a zip. False if it is not there."""
    if (home / name).is_dir():
        with atomic(ours / name) as scratch:
            shutil.copytree(home / name, scratch)
    elif (home / f"{name}.zip").is_file():
        with tempfile.TemporaryDirectory(dir=ours, prefix=".unzip-") as unzipped:
            shutil.unpack_archive(home / f"{name}.zip", unzipped)
            Path(unzipped, name).rename(ours / name)
    return (ours / name).is_dir()
