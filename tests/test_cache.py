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
