"""Downloads that no library makes for us: archives, and data packages from conda-forge."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from gzip import BadGzipFile
from pathlib import Path
from typing import Any

import requests

from stylelib import cache
from stylelib.errors import StylelibError
from stylelib.files import writing

WAITS = (2, 5, 15)  # seconds before each retry
_TIMEOUT = (15, 120)  # to connect, and between bytes: a large archive takes a while to start


def from_archive(url: str, label: str, unpack: Callable[[tarfile.TarFile], Any], remedy: str) -> Any:
    """What `unpack` makes of the archive at `url`. A broken transfer starts again, and `unpack` with it."""
    # Not pooch: it tells a cut download by its hash, and these archives have no stable one.
    for wait in (0, *WAITS):
        time.sleep(wait)
        try:
            with writing(cache.folder()), tempfile.TemporaryFile(dir=cache.folder()) as file:
                with requests.get(url, stream=True, timeout=_TIMEOUT) as response:
                    response.raise_for_status()
                    file.writelines(cache.progress(response.iter_content(10**6), label, unit=" MB"))
                file.seek(0)
                with tarfile.open(fileobj=file, encoding="utf-8") as archive:
                    unpacked = unpack(archive)
                    archive.fileobj.read(-1)  # tarfile can take a cut for the end. gzip checks its length.
                    return unpacked
        except requests.HTTPError as error:
            cause = f"the server answered {(status := error.response.status_code)}"
            if status < 500 and status != requests.codes.too_many_requests:
                break
        except (requests.RequestException, EOFError, BadGzipFile, tarfile.TarError, zlib.error):
            cause = "no connection to the server, or the archive arrived cut short"
    raise StylelibError(f"Cannot download {url} ({cause}): check the network, or {remedy}.")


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
