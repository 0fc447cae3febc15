import errno
import os
import re
import subprocess
import sys
import threading

import numpy as np
import pytest
from damage import DAMAGE, no_room, spoil
from safetensors.numpy import save_file

from stylelib import StylelibError, cache
from stylelib.files import atomic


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
    resumed = cache.per_text("resume", 0, ["a", "bb", "ccc"], lambda texts: [2] * len(texts), chunk=2)
    assert resumed == [1, 1, 2]


def test_a_key_follows_the_content_of_files_and_arrays(tmp_path):
    (tmp_path / "a").write_text("one")
    (tmp_path / "b").write_text("one")
    assert cache.digest(tmp_path / "a") == cache.digest(tmp_path / "b")
    (tmp_path / "b").write_text("three")
    assert cache.digest(tmp_path / "a") != cache.digest(tmp_path / "b")
    assert cache.digest(np.zeros((2, 3))) != cache.digest(np.zeros((3, 2)))


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    return tmp_path


def counting():
    return {"numbers": np.arange(9_000)}


def repeated(texts):
    return [text * 30_000 for text in texts]


@pytest.mark.parametrize("how", DAMAGE)
def test_damaged_arrays_are_computed_again(empty, capsys, how):
    cache.arrays("count", 0, counting)
    spoil(path := next(empty.glob("count/*")), how)
    for compute in (counting, pytest.fail):
        assert cache.arrays("count", 0, compute)["numbers"].tolist() == list(range(9_000))
    assert capsys.readouterr().err == f"{path} is damaged, so it will be made again.\n"


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_chunk_costs_only_its_own_texts(empty, how):
    cache.per_text("repeat", 0, ["a"], repeated, chunk=1)
    [path] = empty.glob("repeat/*/*")
    spoil(path, how)
    assert cache.per_text("repeat", 0, ["b"], repeated, chunk=1) == ["b" * 30_000]
    found = cache.per_text("repeat", 0, ["a", "b"], lambda texts: ["anew"] * len(texts), chunk=1)
    assert found == ["anew", "b" * 30_000] and not path.exists()


def test_a_file_that_cannot_be_opened_just_now_is_not_taken_for_damaged(empty):
    def refuse(_):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    (empty / "trained").touch()
    with pytest.raises(OSError, match="open files"):
        cache.intact(empty / "trained", refuse)
    assert (empty / "trained").exists()


def _weights():
    with atomic(cache.folder() / "weights" / "file") as scratch:
        save_file(counting(), scratch)


@pytest.mark.parametrize(
    "step",
    [
        lambda: cache.arrays("count", 0, counting),
        lambda: cache.per_text("repeat", 0, ["a"], repeated, chunk=1),
        _weights,
    ],
)
def test_a_full_disk_gets_one_sentence_and_leaves_no_half_file(empty, step):
    sentence = f"Cannot write to {re.escape(str(empty))}.*File too large.*STYLELIB_CACHE"
    with pytest.raises(StylelibError, match=sentence), no_room():
        step()
    assert [path for path in empty.rglob("*") if path.is_file() and path.parent.name != ".locks"] == []


def test_a_read_only_cache_gives_what_it_has_and_names_itself_for_the_rest(empty, monkeypatch):
    def refuse(path, *_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)

    cache.arrays("count", 0, counting)
    (empty / ".locks").rename(empty / "gone")
    monkeypatch.setattr(os, "mkdir", refuse)
    assert len(cache.arrays("count", 0, pytest.fail)["numbers"]) == 9_000
    with pytest.raises(StylelibError, match=re.escape(f"Cannot write to {empty} (Read-only file system)")):
        cache.arrays("count", 1, counting)


def test_waiting_for_a_lock_is_said(empty, monkeypatch):
    lines, said = [], threading.Event()
    monkeypatch.setattr(cache, "_PATIENCE", 0)
    monkeypatch.setattr("builtins.print", lambda line, **_: (lines.append(line), said.set()))

    def second():
        with cache.lock("figs", "fetching figs"):
            lines.append("second")

    with cache.lock("figs", "fetching figs"):
        (thread := threading.Thread(target=second)).start()
        said.wait(30)
        lines.append("first")
    thread.join()
    assert lines == ["Waiting for another process to finish fetching figs.", "first", "second"]


WRITER = """
import sys, time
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
for turn in range(10):
    texts = [f"text {number}" for number in range(turn, 3 * turn + int(me))]
    upper = cache.per_text("upper", 0, texts, lambda new: [text.upper() for text in new], chunk=2)
    assert upper == [text.upper() for text in texts]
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
    texts = [f"text {number}" for number in range(30)]
    assert cache.per_text("upper", 0, texts, pytest.fail, chunk=1) == [text.upper() for text in texts]
