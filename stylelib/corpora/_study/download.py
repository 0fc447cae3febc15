"""Downloading the files of a pinned commit."""

import gzip
import sys
import tarfile
import time
import zlib
from http import HTTPStatus
from pathlib import Path

import requests

from stylelib._runtime.errors import StylelibError
from stylelib._runtime.progress import progress
from stylelib.corpora._study.sources import TOO_LARGE, Files, Repository, portable

# An archive needs no git on the machine, and holds none of the repository's history.
ARCHIVE = "https://github.com/{name}/archive/{commit}.tar.gz"
WAITS = (2, 5, 15)  # seconds before each retry
_TIMEOUT = (15, 120)  # to connect, and between bytes: a large archive takes a while to start
_CHUNK = 2**16
_BROKEN_ARCHIVE = (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error)


def download(repository: Repository, scratch: Path) -> Files:
    """The verified files of `repository`, unpacked into the new folder `scratch`."""
    url = ARCHIVE.format(name=repository.name, commit=repository.commit)
    remedy = f"build it from a checkout of commit {repository.commit} with `--from DIR`"
    scratch.mkdir(parents=True)
    archive = scratch / "archive.tar.gz"
    for wait in (*WAITS, None):
        try:
            _transfer(url, archive, repository.name)
            files = _unpack(archive, repository, scratch)
            break
        except requests.HTTPError as error:
            status = error.response.status_code
            cause = f"the server answered {status}"
            if status < HTTPStatus.INTERNAL_SERVER_ERROR and status != HTTPStatus.TOO_MANY_REQUESTS:
                raise StylelibError(f"Cannot download {url} ({cause}): {remedy}.") from None
        except (requests.exceptions.ChunkedEncodingError, *_BROKEN_ARCHIVE):
            cause = "the archive arrived cut short or damaged"
        except requests.RequestException:
            cause = "no connection to the server"
        if wait is None:
            failure = f"Cannot download {url} in {len(WAITS) + 1} attempts ({cause})"
            raise StylelibError(f"{failure}: check the network, or {remedy}.")
        print(f"Trying again in {wait} s: {cause}.", file=sys.stderr)
        time.sleep(wait)
    archive.unlink()
    if fault := repository.difference(files):
        raise StylelibError(f"The download from {url} is not the pinned content ({fault}): {remedy}.")
    return files


def _transfer(url: str, archive: Path, label: str) -> None:
    # GitHub makes an archive as it sends it, so a broken transfer cannot resume and starts again.
    with requests.get(url, stream=True, timeout=_TIMEOUT) as response:
        response.raise_for_status()
        total = int(response.headers.get("Content-Length", 0)) or None
        with archive.open("wb") as file, progress(None, label, total=total, unit="B", unit_scale=True) as bar:
            for chunk in response.iter_content(_CHUNK):
                bar.update(file.write(chunk))


def _unpack(archive: Path, repository: Repository, scratch: Path) -> Files:
    """Files are written under numbers, so no name or link in the archive can lead outside `scratch`."""
    files: Files = {}
    with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|", encoding="utf-8") as members:
        for member in progress(members, "unpacking", unit=" files"):
            # The archive's one top folder is named after the repository, which may since have been renamed.
            path = portable(member.name.encode(errors="surrogateescape")).partition("/")[2]
            name = path.removeprefix(f"{repository.folder}/")
            wanted = name != path and repository.takes(name) and member.size < TOO_LARGE
            if wanted and member.isfile() and (content := members.extractfile(member)):
                files.setdefault(name, scratch / str(len(files))).write_bytes(content.read())
        # tarfile can take a cut for the end. gzip checks its own length and CRC, once it is read out.
        while stream.read(_CHUNK):
            pass
    return files
