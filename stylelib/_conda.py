"""Data packages from conda-forge, for when their publishers cannot be reached."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stylelib import cache
from stylelib._errors import StylelibError


@contextmanager
def unpacked(package: str, failure: str) -> Iterator[Path]:
    """Yield a temporary prefix that holds `package` alone. `failure` is the error if that cannot be done."""
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if tool is None:
        raise StylelibError(failure)
    print(f"Taking {package} from conda-forge, since its publisher cannot be reached.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=cache.folder(), prefix=".conda-") as scratch:
        prefix = Path(scratch) / "prefix"
        command = [tool, "create", "--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
        # The tool's progress bars go to the process's stderr, where they cannot mix with results.
        done = subprocess.run(
            [*command, "--prefix", str(prefix), package], stdout=2, stderr=subprocess.DEVNULL
        )
        if done.returncode:
            raise StylelibError(failure)
        yield prefix
