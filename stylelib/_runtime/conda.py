"""Data packages from conda-forge, for when their publishers cannot be reached."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stylelib import cache
from stylelib._runtime.errors import StylelibError
from stylelib._runtime.progress import progress


@contextmanager
def unpacked(package: str, failure: str, cause: str = "its publisher cannot be reached") -> Iterator[Path]:
    """Yield a temporary prefix that holds `package` alone. `failure` is the error if that cannot be done."""
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if tool is None:
        raise StylelibError(failure)
    print(f"Taking {package} from conda-forge, since {cause}.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=cache.folder(), prefix=".conda-") as scratch:
        prefix = Path(scratch) / "prefix"
        command = [tool, "create", "--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
        command += ["--prefix", str(prefix), package]
        # The tool draws its own bars only on a terminal, which a notebook is not.
        with (
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
            progress(None, f"Downloading and unpacking {package}", bar_format="{desc}: {elapsed}") as bar,
        ):
            while process.poll() is None:
                time.sleep(0.2)
                bar.update()
        if process.returncode:
            raise StylelibError(failure)
        yield prefix
