"""Downloads that no library makes for us: archives, and data packages from conda-forge."""

import gzip
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import requests

from stylelib import cache
from stylelib.errors import StylelibError
from stylelib.files import writing

T = TypeVar("T")

WAITS = (2, 5, 15)  # seconds before each retry
_TIMEOUT = (15, 120)  # to connect, and between bytes: a large archive takes a while to start
_CHUNK = 2**16
_BROKEN = (requests.exceptions.ChunkedEncodingError, EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error)


def from_archive(url: str, label: str, unpack: Callable[[tarfile.TarFile], T], remedy: str) -> T:
    """What `unpack` makes of the archive at `url`. It is called anew in each attempt."""
    # Not pooch: it tells a cut download by its hash, and these archives have no stable one.
    for wait in (*WAITS, None):
        try:
            return _attempt(url, label, unpack)
        except requests.HTTPError as error:
            cause = f"the server answered {(status := error.response.status_code)}"
            if status < 500 and status != requests.codes.too_many_requests:
                break
        except _BROKEN:
            cause = "the archive arrived cut short or damaged"
        except requests.RequestException:
            cause = "no connection to the server"
        if wait is not None:
            print(f"Trying again in {wait} s: {cause}.", file=sys.stderr)
            time.sleep(wait)
    raise StylelibError(f"Cannot download {url} ({cause}): check the network, or {remedy}.")


def _attempt(url: str, label: str, unpack: Callable[[tarfile.TarFile], T]) -> T:
    # GitHub makes an archive as it sends it, so a broken transfer cannot resume and starts again.
    with writing(cache.folder()), tempfile.TemporaryFile(dir=cache.folder()) as file:
        with requests.get(url, stream=True, timeout=_TIMEOUT) as response:
            response.raise_for_status()
            total = int(response.headers.get("Content-Length", 0)) or None
            with cache.progress(None, label, total=total, unit="B", unit_scale=True) as bar:
                for chunk in response.iter_content(_CHUNK):
                    bar.update(file.write(chunk))
        file.seek(0)
        with tarfile.open(fileobj=file, encoding="utf-8") as archive:
            unpacked = unpack(archive)
            # tarfile can take a cut for the end. gzip checks its own length and CRC, once it is read out.
            while archive.fileobj.read(_CHUNK):
                pass
    return unpacked


@contextmanager
def unpacked(package: str, failure: str, cause: str = "its publisher cannot be reached") -> Iterator[Path]:
    """Yield a temporary prefix that holds `package` alone. `failure` is the error if that cannot be done."""
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if tool is None:
        raise StylelibError(failure)
    print(f"Taking {package} from conda-forge, since {cause}. This can take minutes.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=cache.folder(), prefix=".conda-") as scratch:
        prefix = Path(scratch) / "prefix"
        command = [tool, "create", "--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
        if subprocess.run([*command, "--prefix", str(prefix), package], capture_output=True).returncode:
            raise StylelibError(failure)
        yield prefix
