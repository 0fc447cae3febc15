"""Architectures whose checkpoints differ from RoBERTa's in ways that matter."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tiny_models
import torch
from transformers import AutoModel, AutoTokenizer

from stylelib import StylelibError, bertscore, load_encoder
from stylelib.encoders import train_uar
from stylelib.models import _needed
from stylelib.text import Window

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("float32")]

AUTHORS = [[f"{word} sold {count} figs." for count in range(16)] for word in ("We", "They", "Ann", "Bob")]
LONG = "figs " * 600


@torch.no_grad()
def mean_state(folder, ids):
    mean = AutoModel.from_pretrained(folder)(torch.tensor([ids]))[0][0].mean(0)
    return mean / mean.norm()


@pytest.mark.parametrize(
    ("kind", "settings", "limit"),
    [
        ("roberta", {"max_position_embeddings": 66}, 64),
        ("bert", {"max_position_embeddings": 66}, 66),
        ("xlnet", {"d_model": 32, "n_head": 2, "d_inner": 16}, 512),
    ],
)
def test_a_tokenizer_that_states_no_limit(tmp_path, kind, settings, limit):
    folder = tiny_models.other_encoder(tmp_path, kind, **settings)
    ids = AutoTokenizer.from_pretrained(folder)(LONG, truncation=True, max_length=limit)["input_ids"]
    np.testing.assert_allclose(load_encoder(folder).encode([[LONG]])[0], mean_state(folder, ids), atol=1e-5)
    if kind == "roberta":
        assert bertscore([LONG], [LONG], model=folder, layer=1, rescale=False) == pytest.approx([1])
        with pytest.raises(StylelibError, match="64 tokens at most"):
            train_uar(AUTHORS, backbone=folder, tokens=65, steps=1)


def test_bertweet_loads_from_the_files_that_are_fetched(tmp_path):
    whole, fetched = Path(tiny_models.bertweet(tmp_path / "whole")), tmp_path / "fetched"
    fetched.mkdir()
    for name in _needed([path.name for path in whole.iterdir()]):
        shutil.copy(whole / name, fetched)
    expected = mean_state(whole, [0, *[4] * 126, 2])
    np.testing.assert_allclose(load_encoder(fetched).encode([[LONG]])[0], expected, atol=1e-5)
    with pytest.raises(StylelibError, match="name another backbone"):
        Window(str(fetched)).cut([LONG])


def test_deberta_runs_where_the_precision_is_bfloat16(tmp_path, monkeypatch):
    settings = {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}
    folder = tiny_models.other_encoder(tmp_path, "deberta", **settings)

    def scores():
        return bertscore(AUTHORS[0], AUTHORS[1], model=folder, layer=2, rescale=False)

    exact = scores()
    monkeypatch.setenv("STYLELIB_PRECISION", "bfloat16")
    np.testing.assert_allclose(scores(), exact, atol=1e-6)
    uar = train_uar(AUTHORS, backbone=folder, layers=1, trained_layers=1, recipe="paper", steps=1)
    np.testing.assert_allclose(np.linalg.norm(uar.encode(AUTHORS), axis=1), 1, atol=1e-5)


def test_a_uar_on_some_of_modernberts_layers_saves_and_loads(tmp_path):
    folder = tiny_models.other_encoder(tmp_path / "backbone", "modernbert", num_hidden_layers=4)
    uar = train_uar(AUTHORS, backbone=folder, layers=2, steps=1)
    uar.save(tmp_path / "uar")
    np.testing.assert_allclose(load_encoder(tmp_path / "uar").encode(AUTHORS), uar.encode(AUTHORS), atol=1e-6)
