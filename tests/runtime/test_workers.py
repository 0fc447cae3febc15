import os
import time

import pytest

from stylelib._runtime.workers import shared


def test_tasks_come_back_in_order_from_this_process_and_another():
    with shared(2) as share:
        found = share(lambda task: (time.sleep(0.05), task, os.getpid()), range(9))
        assert [task for _, task, _ in found] == list(range(9))
        assert len({process for *_, process in found} - {os.getpid()}) == 1
        assert os.getpid() in {process for *_, process in found}
        for failing in (0, 8):
            with pytest.raises(ZeroDivisionError):
                share(lambda task, failing=failing: 1 / (task - failing), range(9))
