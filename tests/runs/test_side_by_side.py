"""Chapters that run at once, and what the command shows of them."""

import io
import os
import threading

import pytest

from stylelib import cache
from stylelib.runs._execution import side_by_side
from stylelib.runs._status import Status

# As a kernel sends them: a bar redrawn twice, one with no total, and a warning.
SENT = [
    "\rtagging:  10%|#         | 1/10 [00:02<00:18,  2.00s/it]",
    "\rtagging:  50%|#####     | 5/10 [00:04<00:04,  1.25it/s]\r       \r",
    "\n\rreading: 12it [00:02,  6.00it/s]\x1b[A",
    "UserWarning: 3 rows were skipped\n",
]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_log_gets_a_line_a_step(capsys):
    status = Status("masking")
    for text in SENT:
        status.write(text)
    status.close()
    assert capsys.readouterr().err == "masking: tagging\nmasking: reading\nUserWarning: 3 rows were skipped\n"


def test_a_terminal_shows_the_chapter_and_its_bar_on_one_line(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    status = Status("masking")
    for text in SENT[:2]:
        status.write(text)
    assert "\rmasking: tagging:  50% 5/10" in terminal.getvalue() and "\n" not in terminal.getvalue()
    status.close()


def test_a_bar_outside_a_notebook_is_one_line_in_a_log(capsys):
    with cache.progress(None, "tagging", total=3) as bar:
        bar.delay = bar.mininterval = 0
        for _ in range(3):
            bar.update()
    assert capsys.readouterr().err == "tagging\n"


def test_jobs_overlap_and_share_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("stylelib.runs._execution.cpu_count", lambda: 8)
    both, threads = threading.Barrier(2, timeout=30), []

    def job(_):
        both.wait()
        threads.append(os.environ["OMP_NUM_THREADS"])

    side_by_side(job, ["a", "b"], 3)
    assert threads == ["4", "4"] and "OMP_NUM_THREADS" not in os.environ


def test_a_failure_is_raised_once_the_other_jobs_have_ended():
    done = []
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda number: done.append(6 // number), [0, 2, 3], 2)
    assert sorted(done) == [2, 3]
