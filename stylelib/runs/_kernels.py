"""Kernels that outlive a notebook, since their imports take longer than showing published tables does."""

import tempfile
from collections.abc import Callable, Sequence

from joblib import cpu_count
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync

from stylelib.runs._execution import side_by_side, transport


def in_shared_kernels(jobs: Sequence[Callable[..., None]]) -> None:
    """Call each job with a `kernel`, of which there is one for each core."""
    waiting = iter(jobs)

    def work(_: int) -> None:
        with tempfile.TemporaryDirectory() as folder:
            kernel = AsyncKernelManager(**transport(folder))
            try:
                for job in waiting:
                    job(kernel=kernel)
            finally:
                if kernel.has_kernel:
                    run_sync(kernel.shutdown_kernel)(now=True)

    side_by_side(work, range(len(jobs[: cpu_count()])), cpu_count())
