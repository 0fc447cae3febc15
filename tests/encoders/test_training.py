"""`train_uar`: what it trains, and that neither chunks, processes nor an interruption change it."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import tiny_models
import torch

from stylelib import StylelibError, devices, ranks
from stylelib.encoders import UARSettings, train_uar
from stylelib.encoders.training import loop, recipes

pytestmark = [pytest.mark.usefixtures("float32"), pytest.mark.filterwarnings("ignore:The encoder")]

COMPACT = {"width": 16, "depth": 1}
PAPER = {"recipe": "paper", "backbone_layers": None, "trained_layers": None}
both = pytest.mark.parametrize("model", [COMPACT, PAPER], ids=["compact", "paper"])


@pytest.fixture
def forget(tmp_path_factory, monkeypatch):
    """Start again from an empty cache."""
    return lambda: monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def train(brown, tiny_backbone):
    """Seven authors in batches of three, so two steps an epoch."""
    authors = [author[: 16 + row] for row, author in enumerate(brown.training[:7])]
    return partial(train_uar, authors, backbone=tiny_backbone, tokens=12, batch_authors=3)


@pytest.fixture
def validation(brown):
    return [[episode[:2] for episode in side] for side in (brown.queries[:30], brown.targets)]


def weights(uar):
    parts = [uar._weight, uar._bias, *uar._backbone.model.parameters()]
    return torch.cat([part.detach().ravel() for part in parts])


def interrupt_at(step, patch):
    """Every step is saved, and the run stops once after this one. The list gets each step's number."""
    save, steps = loop.Training.save, []

    def save_and_stop(self):
        save(self)
        steps.append(len(self._history["losses"]))
        if steps[-1] == step:
            raise KeyboardInterrupt

    patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    patch.setattr(loop.Training, "save", save_and_stop)
    return steps


@pytest.mark.parametrize("given", [{}, {"training_steps": 3}, {"batch_authors": 2, "chunk_documents": 16}])
def test_the_default_is_the_compact_uar_whatever_else_is_set(brown, tiny_backbone, given):
    uar = train_uar(brown.training[:2], backbone=tiny_backbone, tokens=6, **given)
    assert (uar.training["recipe"], len(uar.training["losses"])) == (
        "compact",
        given.get("training_steps", 40),
    )
    assert uar.size() < 128 * 512 + 3000  # A linear layer on 128 dimensions, and little else.


def test_a_notebooks_parameters_give_train_uars_model(train, tiny_backbone):
    shared = {"backbone": tiny_backbone, "tokens": 12, "batch_authors": 3, "training_steps": 2, "seeds": 5}
    for model, unused in [(COMPACT, {}), (PAPER, COMPACT)]:
        uar = UARSettings.of(shared | model | unused).train(*train.args, seed=4)
        assert torch.equal(weights(uar), weights(train(steps=2, seed=4, **model)))
    assert UARSettings(tokens=5).window().cut(["The dog is in the house."]) == ["The dog is"]


def test_the_settings_load_no_torch():
    code = "from stylelib.encoders import UARSettings; import sys; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"trained_layers": 1}, "name the `recipe` 'whitened' or 'paper'"),
        ({"recipe": "compact", "backbone_layers": 2}, "keeps none of the backbone's"),
        ({"layers": 2}, "Unknown setting of UAR 'layers'"),
        ({"recipe": "whiten"}, "should be .*'whitened'"),
        ({"recipe": "whitened", "backbone_layers": 3}, "has 2 layers"),
        ({"recipe": "whitened", "trained_layers": 2}, "keeps 1 layers"),
        ({"width": 10}, "multiple of 4"),
        ({"depth": -1}, "depth cannot be -1"),
        ({"tokens": 600}, "512 tokens at most"),
        ({"processes": 7}, "give 1 to 6"),
        ({"validation": ([["a"], ["b"]], [["a"]])}, "a target for each"),
    ],
)
def test_impossible_settings(train, mistake, message):
    with pytest.raises(StylelibError, match=message):
        train(**mistake)


def test_too_little_or_too_uniform_text(tiny_backbone):
    with pytest.raises(StylelibError, match="16 or more documents"):
        train_uar([["a"] * 15] * 2, backbone=tiny_backbone)
    with pytest.raises(StylelibError, match="look alike"):
        train_uar([["a"] * 16, ["b"] * 16], backbone=tiny_backbone, recipe="whitened")


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [{"width": 32}, {"width": 32, "depth": 1}, {"recipe": "whitened"}, {"recipe": "paper"}]
)
def test_it_learns_its_training_authors(brown, tiny_backbone, model):
    sides = [author[:8] for author in brown.training], [author[-8:] for author in brown.training]
    train = partial(train_uar, brown.training, backbone=tiny_backbone, batch_authors=20)
    # Whitening is most of that recipe's training, so it too is set against a random layer.
    before = train(steps=0, **model | ({"recipe": "paper"} if "recipe" in model else {}))
    after = train(steps=300 if "recipe" in model else 40, **model)
    scores = [(1 / ranks(*map(uar.encode, sides))).mean() for uar in (before, after)]
    assert scores[1] > scores[0] + {"whitened": 0.1, "paper": 0}.get(model.get("recipe"), 0.8)
    assert np.mean(after.training["losses"][-10:]) < np.mean(after.training["losses"][:5])


def test_it_reads_chinese(tmp_path):
    habits = ["我们今天", "喜欢学习", "音乐北京", "天气朋友"]
    authors = [[habit * (1 + row % 3) + "。" * (row // 3) for row in range(16)] for habit in habits]
    uar = train_uar(authors, backbone=tiny_models.chinese_bert(tmp_path), steps=12, **COMPACT)
    found = ranks(uar.encode([[habit] for habit in habits]), uar.encode([own[8:] for own in authors]))
    assert (uar.mask_token, list(found)) == ("[MASK]", [1] * 4)


@pytest.mark.parametrize(("count", "expected"), [(1, ["layer.1"]), (2, ["embeddings", "layer.0", "layer.1"])])
def test_only_the_layers_asked_for_change(train, count, expected):
    uars = (train(recipe="whitened", backbone_layers=2, trained_layers=top, steps=2) for top in (0, count))
    before, after = (uar._backbone.model.state_dict() for uar in uars)
    changed = " ".join(name for name in before if not torch.equal(before[name], after[name]))
    assert [part for part in ("embeddings", "layer.0", "layer.1") if part in changed] == expected


@both
def test_a_seed_fixes_the_model_even_inside_the_callers_own_loop(train, forget, model):
    expected, other = (weights(train(steps=2, seed=seed, **model)) for seed in (0, 1))
    forget()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        uar = train(steps=2, **model)
        assert torch.is_autocast_enabled("cpu") and not torch.is_grad_enabled()
    assert torch.equal(weights(uar), expected) and not torch.equal(other, expected)


def test_on_apple_silicon_the_compact_uar_trains_on_the_processor(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert [loop.hardware(recipe)[0].type for recipe in ("compact", "paper")] == ["cpu", "mps"]
    monkeypatch.setenv("STYLELIB_DEVICE", "cpu")
    assert devices.device().type == "cpu"


@pytest.mark.slow
def test_the_papers_recipe_runs_20_epochs_and_keeps_the_best_of_every_fifth(
    train, validation, forget, monkeypatch
):
    forget()
    monkeypatch.setattr(recipes, "BACKBONE_RATE", 3e-3)  # At the paper's, a tiny model's recall hardly moves.
    uar = train(validation=validation, **PAPER)
    steps, recalls = zip(*uar.training["validation"], strict=True)
    assert (len(uar.training["losses"]), steps) == (40, (10, 20, 30, 40))
    assert uar.training["kept_step"] == steps[np.argmax(recalls)] < 40
    assert (ranks(*map(uar.encode, validation)) <= 8).mean() == pytest.approx(max(recalls))
    assert torch.equal(weights(train(steps=uar.training["kept_step"], **PAPER)), weights(uar))


@pytest.mark.slow
@both
def test_two_processes_train_the_model_that_one_does(train, validation, forget, model):
    # Three chunks, so the shares are unequal. Dropout is on.
    train = partial(train, chunk_documents=16 if model is COMPACT else 32, validation=validation, **model)
    start, one = train(steps=0), train(steps=6)
    forget()
    two = train(steps=6, processes=2)
    assert two.training["losses"] == pytest.approx(one.training["losses"], rel=2e-3)
    assert (weights(two) - weights(one)).norm() < 0.05 * (weights(one) - weights(start)).norm()


def test_chunks_give_the_whole_batchs_losses(train):
    whole, cut = (train(steps=6, chunk_documents=size, **COMPACT).training for size in (0, 16))
    assert cut["chunks"] == 3 and cut["losses"] == pytest.approx(whole["losses"], rel=2e-3)


@both
@pytest.mark.parametrize("damaged", [False, True])
def test_an_interrupted_training_ends_in_the_same_weights(
    train, validation, forget, monkeypatch, model, damaged
):
    train = partial(train, steps=3 if damaged else 12, validation=validation, **model)
    unbroken = train()
    forget()
    steps = interrupt_at(1 if damaged else 11, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train()
    [path] = loop.cache.folder().glob("UAR checkpoints/*")
    if damaged:
        path.write_bytes(path.read_bytes()[:-9])
        monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 300)
    resumed = train()
    assert steps == ([1] if damaged else list(range(1, 13))) and not path.exists()
    assert resumed.training == unbroken.training and torch.equal(weights(resumed), weights(unbroken))


@pytest.mark.slow
def test_float16_skips_steps_that_overflow_and_resumes_with_its_scale(train, forget, monkeypatch):
    # As on a GPU without bfloat16, with a scale that is bound to overflow at first.
    monkeypatch.setattr(loop, "hardware", lambda _: (torch.device("cpu"), torch.float16))
    scaler = partial(torch.amp.GradScaler, init_scale=2.0**24, backoff_factor=2.0**-5)
    monkeypatch.setattr(torch.amp, "GradScaler", scaler)
    train = partial(train, chunk_documents=48, **PAPER)
    start, skipped, unbroken = (weights(train(steps=steps)) for steps in (0, 1, 8))
    assert torch.equal(start, skipped) and unbroken.isfinite().all() and not torch.equal(start, unbroken)
    forget()
    interrupt_at(5, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train(steps=8)
    assert torch.equal(weights(train(steps=8)), unbroken)


def test_bfloat16_is_close_to_float32(train, monkeypatch):
    exact = train(steps=2, **PAPER).training["losses"]
    monkeypatch.setenv("STYLELIB_PRECISION", "bfloat16")
    assert exact != train(steps=2, **PAPER).training["losses"] == pytest.approx(exact, rel=0.05)
