"""Those that use `saved` need the `tensorflow` extra, and are skipped without it."""

import shutil
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

from stylelib import StylelibError, downloads, load_encoder
from stylelib.encoders import sentence

WORDS = ["figs", "boat", "map"]
TABLE = np.random.default_rng(0).normal(size=(4, 512)).astype(np.float32)
EPISODES = [["figs boat", "map figs figs", "unknown"], ["boat"] * 70 + [f"figs {n}" for n in range(70)]]


def test_without_tensorflow_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    (tmp_path / "saved_model.pb").touch()
    with pytest.raises(StylelibError, match=r"pip install -e '.\[tensorflow\]'"):
        load_encoder(tmp_path)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A deep averaging network, which like USE looks its words up inside the graph."""
    tf = pytest.importorskip("tensorflow")

    class Averaging(tf.Module):
        def __init__(self):
            self.words = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(WORDS, [1, 2, 3]), 0)
            self.table = tf.Variable(TABLE)

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def __call__(self, texts):
            ids = tf.ragged.map_flat_values(self.words.lookup, tf.strings.split(texts))
            return tf.tanh(tf.reduce_sum(tf.gather(self.table, ids), axis=1))

    folder = tmp_path_factory.mktemp("use")
    tf.saved_model.save(Averaging(), str(folder))
    return folder


def by_hand(episode):
    rows = [[WORDS.index(word) + 1 if word in WORDS else 0 for word in text.split()] for text in episode]
    vectors = np.tanh([TABLE[row].sum(0) for row in rows])
    mean = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).mean(0)
    return mean / np.linalg.norm(mean)


@pytest.mark.slow
def test_a_folder(saved):
    encoder = load_encoder(saved)
    np.testing.assert_allclose(encoder.encode(EPISODES), list(map(by_hand, EPISODES)), atol=1e-5)
    assert encoder.encode([]).shape == (0, 512)


def test_a_download_is_kept_only_if_it_is_a_whole_saved_model(served, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "WAITS", (0,))
    folder, address = served
    (tmp_path / "model").mkdir()
    other = Path(shutil.make_archive(tmp_path / "other", "gztar", tmp_path / "model")).read_bytes()
    (tmp_path / "model" / "saved_model.pb").write_bytes(TABLE.tobytes())
    whole = Path(shutil.make_archive(tmp_path / "whole", "gztar", tmp_path / "model")).read_bytes()
    for content in (b"<html>", whole[: len(whole) // 2], whole[:-4], other):
        (folder / "4").write_bytes(content)
        with pytest.raises(StylelibError, match="Cannot download"):
            sentence._download(f"{address}/4", tmp_path / "kept")
        assert not (tmp_path / "kept").exists()
    (folder / "4").write_bytes(whole)
    sentence._download(f"{address}/4", tmp_path / "kept")
    assert (tmp_path / "kept" / "saved_model.pb").read_bytes() == TABLE.tobytes()


def test_nothing_is_unpacked_outside_the_folder(served, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "WAITS", ())
    folder, address = served
    with tarfile.open(folder / "4", "w:gz") as archive:
        for name in ("saved_model.pb", "../outside"):
            archive.addfile(tarfile.TarInfo(name))
    with pytest.raises(StylelibError, match="Cannot download"):
        sentence._download(f"{address}/4", tmp_path / "kept")
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_a_handle_is_downloaded_once(saved, served):
    folder, address = served
    Path(shutil.make_archive(folder / "4", "gztar", saved)).rename(folder / "4")
    load_encoder(f"{address}/4")
    (folder / "4").unlink()
    np.testing.assert_allclose(
        load_encoder(f"{address}/4").encode(EPISODES)[0], by_hand(EPISODES[0]), atol=1e-5
    )


@pytest.mark.slow
@pytest.mark.parametrize("file", ["saved_model.pb", "variables/variables.data-00000-of-00001"])
def test_a_truncated_model_is_refused(saved, tmp_path, file):
    path = shutil.copytree(saved, tmp_path / "use") / file
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(StylelibError, match="Cannot load the model"):
        load_encoder(tmp_path / "use")


@pytest.mark.slow
def test_torch_models_still_load_beside_tensorflow(saved, tiny_backbone):
    assert load_encoder(tiny_backbone).encode([["Hi"]]).shape == (1, 32)
    assert load_encoder(saved).encode([["a new text"]]).shape == (1, 512)
