import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from stylelib.files import ROOT


@pytest.fixture(scope="session")
def installed(tmp_path_factory, _fresh_cache):
    """An environment in which `stylelib` is the built wheel's, and not the checkout's."""
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    alone = ["--no-deps", "--no-index"]
    subprocess.run([*pip, "wheel", *alone, "--no-build-isolation", "--wheel-dir", folder, ROOT], check=True)
    subprocess.run([*pip, "install", *alone, "--target", folder, *folder.glob("*.whl")], check=True)
    path = os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    inherited = {name: value for name, value in os.environ.items() if name != "STYLELIB_HOME"}
    return inherited | {"PYTHONPATH": str(folder), "PATH": path}


class Cluster(NamedTuple):
    address: str
    workers: dict[str, subprocess.Popen]  # By address.
    client: object


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers on the loopback interface, started as the manual starts them."""
    from distributed import Client

    folder = tmp_path_factory.mktemp("cluster")
    file = folder / "scheduler.json"
    # Dask serves a health page even without its dashboard, by default on every interface.
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *private]
        with (folder / f"{len(processes)}.log").open("w") as log:
            processes.append(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert processes[0].poll() is None, (folder / "0.log").read_text()
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny", "--memory-limit", "0")
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            by_id = {process.pid: process for process in processes}
            yield Cluster(address, {at: by_id[pid] for at, pid in client.run(os.getpid).items()}, client)
    finally:
        for process in processes:
            process.kill()
            process.wait()
