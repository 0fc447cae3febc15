"""The chapter that times UAR's training, at tiny size."""

import kernel
import pytest
import torch

from stylelib.cli import main
from stylelib.runs import load_measurements
from stylelib.runs._timing import Timing


@pytest.mark.slow
def test_the_plain_loop_learns_as_the_recipe_does(home, tiny_backbone, monkeypatch):
    # A process for each training would spend its time on imports. `timed` has its own test.
    monkeypatch.setattr(
        "stylelib.runs.timed", lambda step, make, sizes: [Timing(step(make(sizes[-1])), 0, 0)]
    )
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    options = {
        "domains": "{Brown: {corpus: brown-informative, train: 12, test: 30}}",
        "backbone": tiny_backbone,
        "width": "32",
        "tokens": "16",
        "paper_steps": "1",
        "run_name": "tiny",
    }
    with kernel.in_process():
        assert main(["run", "training", *(word for pair in options.items() for word in ("-p", *pair))]) == 0
    ranks = load_measurements(home / "data" / "results" / "tiny" / "training").tables["ranks"]
    mrr = (1 / ranks["rank"]).groupby(ranks["model"]).mean()
    assert len(mrr) == 5 and (ranks["core-minutes"] > 0).all()
    assert mrr["the same, plain loop"] == pytest.approx(mrr["compact, one layer"], abs=0.08)
