import subprocess
import sys

import numpy as np
import pytest

from stylelib import StylelibError, cache


def test_each_new_text_is_computed_once_and_order_is_kept():
    seen = []

    def compute(texts):
        seen.extend(texts)
        return [text.upper() for text in texts]

    assert cache.per_text("upper", 1, ["bb", "a", "bb"], compute, chunk=1) == ["BB", "A", "BB"]
    assert cache.per_text("upper", 1, ["c", "a"], compute, chunk=1) == ["C", "A"]
    assert seen == ["a", "bb", "c"]
    cache.per_text("upper", 2, ["a"], compute, chunk=1)
    assert seen == ["a", "bb", "c", "a"]


def test_an_interrupted_step_resumes_after_its_last_chunk():
    def fragile(texts):
        if "ccc" in texts:
            raise KeyboardInterrupt
        return [1] * len(texts)

    with pytest.raises(KeyboardInterrupt):
        cache.per_text("resume", 0, ["a", "bb", "ccc"], fragile, chunk=2)
    assert cache.per_text("resume", 0, ["a", "bb", "ccc"], lambda texts: [2] * len(texts), chunk=2) == [
        1,
        1,
        2,
    ]


def test_a_key_follows_the_content_of_files_and_arrays(tmp_path):
    (tmp_path / "a").write_text("one")
    (tmp_path / "b").write_text("one")
    assert cache.digest(tmp_path / "a") == cache.digest(tmp_path / "b")
    (tmp_path / "b").write_text("three")
    assert cache.digest(tmp_path / "a") != cache.digest(tmp_path / "b")
    assert cache.digest(np.zeros((2, 3))) != cache.digest(np.zeros((3, 2)))


def test_a_failed_write_leaves_the_old_folder_and_no_litter(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "old").touch()
    with pytest.raises(RuntimeError), cache.atomic(tmp_path / "out") as scratch:
        scratch.mkdir()
        raise RuntimeError
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "old"]
    with cache.atomic(tmp_path / "out") as scratch:
        scratch.mkdir()
        (scratch / "new").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "new"]


def test_an_unusable_folder_names_the_variable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "file"))
    with pytest.raises(StylelibError, match="STYLELIB_CACHE"):
        cache.folder()


WRITER = """
import os, sys, time
import numpy as np
from stylelib import cache

me, root = sys.argv[1], cache.folder()
(root / f"ready-{me}").touch()
while len(list(root.glob("ready-*"))) < 3:
    time.sleep(0.01)

def slow():
    (root / f"computed-{me}").touch()
    time.sleep(0.2)
    return {"by": np.full(100_000, int(me))}

print(*set(cache.arrays("slow", 0, slow)["by"]))
for turn in range(40):
    texts = [f"text {number}" for number in range(turn, 3 * turn + int(me))]
    upper = cache.per_text("upper", 0, texts, lambda new: [text.upper() for text in new], chunk=2)
    assert upper == [text.upper() for text in texts]
for turn in range(300):
    with cache.atomic(root / "shared" / "folder") as scratch:
        scratch.mkdir()
        for name in "ab":
            (scratch / name).write_text(me)
"""


@pytest.mark.slow
def test_concurrent_writers_agree_and_leave_only_whole_files(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, name], stdout=subprocess.PIPE, text=True)
        for name in "123"
    ]
    seen = {writer.communicate()[0].strip() for writer in writers}
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    [computed] = tmp_path.glob("computed-*")
    assert seen == {computed.name[-1]}
    [folder] = (tmp_path / "shared").iterdir()
    assert (folder / "a").read_text() == (folder / "b").read_text()
    assert not list(tmp_path.rglob("*.partial"))
    texts = [f"text {number}" for number in range(120)]
    assert cache.per_text("upper", 0, texts, pytest.fail, chunk=1) == [text.upper() for text in texts]
