"""Training through the backbone: gradient caching, several processes, validation and checkpoints."""

import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import tiny_models
import torch
from accelerate import Accelerator
from safetensors import safe_open
from stylelib.encoders._backbone import Backbone
from stylelib.encoders._training import fine_tuning, launching
from stylelib.encoders._training.gradients import backpropagate
from stylelib.encoders._training.head import RandomHead
from stylelib.encoders._training.network import Network
from stylelib.encoders._training.recipes import Settings, contrastive_loss
from stylelib.encoders._training.resuming import Checkpoints

from stylelib import StylelibError, ranks
from stylelib.devices import load_model
from stylelib.encoders import train_uar
from stylelib.models import locate

pytestmark = pytest.mark.usefixtures("float32")


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return tiny_models.roberta(tmp_path_factory.mktemp("models") / "roberta")


@pytest.fixture
def options(backbone, brown, tmp_path, monkeypatch):
    """Seven authors in batches of three, so two steps an epoch, and a cache with nothing in it."""
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "cache"))
    return {
        "authors": [author[: 3 + 3 * row] for row, author in enumerate(brown.training[:7])],
        "validation": [[episode[:2] for episode in side] for side in (brown.queries[:30], brown.targets)],
        "backbone": backbone,
        "layers": None,
        "trained_layers": None,
        "recipe": "paper",
        "tokens": 12,
        "batch_authors": 3,
    }


@pytest.fixture
def accelerator():
    with fine_tuning._accelerator("no") as accelerator:
        yield accelerator


def network(backbone, accelerator, recipe="whitened"):
    checkpoint = locate(backbone)
    live = Backbone(checkpoint, None, 32, lambda: load_model(checkpoint))
    return Network(live, RandomHead(32, 0), Settings(None, None, recipe, 1, 3, 0, 1), accelerator.autocast)


def gradient(model):
    found = torch.cat([weight.grad.ravel() for weight in model.trained().values()])
    model.zero_grad()
    return found


def weights(uar):
    parts = [uar._weight, uar._bias, *uar._backbone.model.parameters()]
    return torch.cat([part.detach().ravel() for part in parts])


@pytest.mark.parametrize("dropout", [False, True])
@pytest.mark.parametrize("scale", [1, 1024])
def test_cached_gradients_are_the_plain_ones(backbone, brown, accelerator, dropout, scale):
    episodes = [episode[:3] for episode in brown.queries[:4] + brown.targets[:4]]
    loss_of = partial(contrastive_loss, temperature=0.05)
    if scale > 1:
        # Accelerate makes a scaler only for a GPU, but uses any that it has.
        accelerator.scaler = torch.amp.GradScaler("cpu", init_scale=scale)
    with torch.random.fork_rng([]):
        model = network(backbone, accelerator).train(dropout)

        def chunk(seed, part):
            torch.manual_seed(seed)
            return model(part)

        if dropout:
            assert not torch.equal(chunk(5, episodes), chunk(6, episodes))
            plain = loss_of(
                torch.cat([chunk(5, episodes[:3]), chunk(6, episodes[3:6]), chunk(7, episodes[6:])])
            )
        else:
            plain = loss_of(model(episodes))
        plain.backward()
        expected = gradient(model)

        sizes = []
        model.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
        loss = backpropagate(model, episodes, loss_of, [5, 6, 7], accelerator)
    assert max(sizes) == 3
    assert loss == pytest.approx(plain.item(), rel=1e-5)
    assert (gradient(model) / scale - expected).norm() < 1e-4 * expected.norm()


def test_training_sees_the_vectors_that_encoding_gives(backbone, brown, accelerator):
    model = network(backbone, accelerator).eval()
    episodes = [["Hi.", *brown.queries[0][:2]], ["Yes"], brown.queries[1]]
    with torch.no_grad():
        expected = model.head(model._backbone.episodes(episodes))
        np.testing.assert_allclose(model(episodes), expected, atol=1e-5)


def test_the_papers_recipe_has_dropout_but_not_in_attention(backbone, accelerator):
    layer = network(backbone, accelerator, "paper").transformer.encoder.layer[0]
    assert (layer.attention.self.training, layer.output.dropout.training) == (False, True)


@pytest.mark.slow
def test_the_papers_recipe_runs_20_epochs_and_keeps_the_best_of_every_fifth(options, monkeypatch):
    # At the paper's rate a tiny model's recall hardly moves.
    monkeypatch.setattr(fine_tuning, "BACKBONE_RATE", 3e-3)
    uar = train_uar(**options)
    steps, recalls = zip(*uar.training["validation"], strict=True)
    assert (len(uar.training["losses"]), steps) == (40, (10, 20, 30, 40))
    assert uar.training["kept_step"] == steps[np.argmax(recalls)] < 40
    assert (ranks(*map(uar.encode, options["validation"])) <= 8).mean() == pytest.approx(max(recalls))

    shorter = train_uar(**options | {"validation": None}, steps=uar.training["kept_step"])
    assert torch.equal(weights(shorter), weights(uar))


def test_recall_counts_ties_and_further_targets_as_ranks_does():
    rng = np.random.default_rng(0)
    targets = np.eye(40, dtype="f4")[rng.integers(40, size=600)]
    queries = np.where(rng.random((300, 1)) < 0.7, targets[:300], targets[300:])
    found = fine_tuning.recall(torch.tensor(queries), torch.tensor(targets), 8)
    assert 0 < found == pytest.approx((ranks(queries, targets) <= 8).mean())


@pytest.mark.slow
def test_two_processes_train_the_model_that_one_does(options, tmp_path, monkeypatch):
    # Three chunks, so the shares are unequal. Dropout is on.
    options |= {"steps": 12, "chunk_documents": 32}
    start, one = (train_uar(**options | {"steps": steps}) for steps in (0, 12))
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "other"))
    two = train_uar(**options, processes=2)
    assert two.training["losses"] == pytest.approx(one.training["losses"], rel=1e-4)
    assert two.training["validation"] == one.training["validation"]
    assert (weights(two) - weights(one)).norm() < 0.02 * (weights(one) - weights(start)).norm()


# It is killed outright, with the checkpoint of its 14th step half written.
KILLED = """
import json, os, signal, sys
from stylelib.encoders import train_uar
from stylelib.encoders._training import launching, resuming

def save(tensors, path, metadata, save=resuming.save_file):
    save(tensors, path, metadata)
    if len(json.loads(metadata["notes"])["losses"]) == 14:
        os.truncate(path, os.path.getsize(path) // 2)
        os.kill(os.getpid(), signal.SIGKILL)

launching._CHECKPOINT_SECONDS, resuming.save_file = 0, save
train_uar(**json.load(sys.stdin))
"""


def steps_saved(cache):
    for path in Path(cache).glob("UAR checkpoints/*/checkpoint.safetensors"):
        with safe_open(path, "pt") as file:
            return len(json.loads(file.metadata()["notes"])["losses"])
    return 0


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_result(options, tmp_path, monkeypatch):
    options |= {"steps": 20, "chunk_documents": 48}
    cache = os.environ["STYLELIB_CACHE"]
    code = f"import torch; torch.set_num_threads({torch.get_num_threads()}){KILLED}"
    killed = subprocess.run([sys.executable, "-c", code], input=json.dumps(options), text=True)
    assert (killed.returncode, steps_saved(cache)) == (-signal.SIGKILL, 13)

    taken = []
    monkeypatch.setattr(fine_tuning, "backpropagate", lambda *given: taken.append(1) or backpropagate(*given))
    resumed = train_uar(**options)
    assert (len(taken), steps_saved(cache)) == (7, 0)
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "other"))
    unbroken = train_uar(**options)
    assert resumed.training == unbroken.training
    assert torch.equal(weights(resumed), weights(unbroken))


def interrupt_at(step, patch):
    save = Checkpoints.save_if_due

    def save_and_stop(self, history):
        save(self, history)
        if len(history.losses) == step:
            raise KeyboardInterrupt

    patch.setattr(launching, "_CHECKPOINT_SECONDS", 0)
    patch.setattr(Checkpoints, "save_if_due", save_and_stop)


@pytest.mark.slow
def test_float16_skips_steps_that_overflow_and_resumes_with_its_scale(options, tmp_path, monkeypatch):
    scalers = []

    def scaling(**settings):
        # What Accelerate sets up for float16 on a GPU, with a scale that is bound to overflow at first.
        accelerator = Accelerator(**settings)
        accelerator.scaler = torch.amp.GradScaler("cpu", init_scale=2.0**24, backoff_factor=2.0**-5)
        accelerator.autocast = partial(torch.autocast, "cpu", torch.float16)
        scalers.append(accelerator.scaler)
        return accelerator

    monkeypatch.setattr(fine_tuning, "Accelerator", scaling)
    options |= {"validation": None, "chunk_documents": 48}
    start, skipped, unbroken = (weights(train_uar(**options, steps=steps)) for steps in (0, 1, 8))
    assert torch.equal(start, skipped)
    assert unbroken.isfinite().all() and not torch.equal(start, unbroken)

    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "other"))
    interrupt_at(5, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train_uar(**options, steps=8)
    assert torch.equal(weights(train_uar(**options, steps=8)), unbroken)
    assert scalers[-1].get_scale() == scalers[2].get_scale() < 2**24


def test_bfloat16_is_close_to_float32(options, monkeypatch):
    exact = train_uar(**options, steps=2).training["losses"]
    monkeypatch.setenv("STYLELIB_PRECISION", "bfloat16")
    rounded = train_uar(**options, steps=2).training["losses"]
    assert exact != rounded == pytest.approx(exact, rel=0.05)


def test_a_damaged_checkpoint_is_refused(options, monkeypatch):
    interrupt_at(1, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        train_uar(**options)
    [path] = Path(os.environ["STYLELIB_CACHE"]).glob("UAR checkpoints/*/*")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(StylelibError, match="is damaged: delete it"):
        train_uar(**options)


def test_the_quick_recipe_is_the_same_whatever_is_set_for_scale(brown, options, monkeypatch):
    monkeypatch.setitem(sys.modules, launching.__name__, None)  # Importing it now fails.
    train = partial(train_uar, brown.training[:4], backbone=options["backbone"], steps=12)
    scaled = train(validation=options["validation"], chunk_documents=16, processes=2)
    assert scaled.training == train().training


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"processes": 0}, "give 1 to 6"),
        ({"processes": 7}, "give 1 to 6"),
        ({"chunk_documents": 0}, "1 or more, or None"),
        ({"validation": ([["a"], ["b"]], [["a"]])}, "2 queries and 1 targets"),
    ],
)
def test_impossible_settings(options, mistake, message):
    with pytest.raises(StylelibError, match=message):
        train_uar(**options | mistake)
