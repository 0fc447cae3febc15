"""`spread` by itself. test_paper.py runs notebooks on a cluster."""

import os
import socket
import sys
import threading
import time
from pathlib import Path

import dask
import distributed  # noqa: F401 (its default settings must be in place before one is changed)
import pytest

from stylelib import StylelibError, cache, provenance
from stylelib.runs import spread, start_run


def test_without_a_scheduler_jobs_run_here_and_need_no_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert spread(lambda a, b: (a - b, os.getpid()), [(5, 2), (1, 1)]) == [(3, os.getpid()), (0, os.getpid())]
    with pytest.raises(StylelibError, match=r"needs Dask: run `pip install"):
        spread(abs, [(1,)], "tcp://127.0.0.1:0")


@pytest.fixture
def nobody():
    """The address of a port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{held.getsockname()[1]}"


def test_a_scheduler_that_does_not_answer_stops_the_notebook_at_its_start(home, nobody):
    cell = f'profile: str = "starter"\nscheduler: str = "{nobody}"'
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}),
        pytest.raises(StylelibError, match=f"No Dask scheduler answers at '{nobody}'"),
    ):
        start_run("masking", {"In": [cell], "profile": "starter", "scheduler": nobody})


@pytest.mark.parametrize("address", ["tpc://127.0.0.1:0", "tcp://127.0.0.1:port"])
def test_a_malformed_address_leaves_no_client_running(address):
    before = set(threading.enumerate())
    with pytest.raises(StylelibError) as held:
        spread(abs, [(1,)], address)
    # The traceback holds the client, so the garbage collector cannot have closed it for us.
    assert not [thread for thread in set(threading.enumerate()) - before if thread.name == "IO loop"]
    assert held.match("tcp://HOST:PORT")


@pytest.mark.slow
def test_both_workers_take_jobs_and_results_keep_their_order(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def job(number):
        # Relative to the notebook's folder, as a model's path may be. No job ends until both have one.
        Path(str(os.getpid())).touch()
        for _ in range(600):
            if len(list(Path().iterdir())) == 2:
                break
            time.sleep(0.1)
        return number**2, os.getpid()

    squares, workers = zip(*spread(job, [(3,), (1,), (2,), (3,)], cluster.address), strict=True)
    assert squares == (9, 1, 4, 9)
    assert set(workers) == {process.pid for process in cluster.workers.values()}
    assert spread(job, [], cluster.address) == []
    assert not list(cache.folder().glob("*/jobs"))


@pytest.mark.slow
def test_a_mistake_on_a_worker_comes_back_as_itself(cluster):
    def job():
        raise StylelibError("Too few authors: give more.")

    with pytest.raises(StylelibError, match="Too few authors"):
        spread(job, [()], cluster.address)


@pytest.mark.slow
def test_workers_need_the_notebooks_cache_folder(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    with pytest.raises(StylelibError, match="set STYLELIB_CACHE to one shared folder"):
        spread(abs, [(1,)], cluster.address)


@pytest.mark.slow
def test_workers_need_the_notebooks_libraries(cluster, monkeypatch):
    ours = provenance.libraries() | {"torch": "0.1"}
    monkeypatch.setattr("libraries", lambda: ours)
    with pytest.raises(StylelibError, match=r"where the notebook has 0\.1: start the workers from"):
        spread(abs, [(1,)], cluster.address)
