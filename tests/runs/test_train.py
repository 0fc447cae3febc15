"""`stylelib train`."""

import pytest

from stylelib import load_encoder
from stylelib.cli import main


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.py").touch()


@pytest.mark.slow
def test_a_longer_training_is_still_the_compact_uar_and_holds_authors_out(tiny_backbone, capsys):
    command = (
        "train --corpus brown-imaginative --out uar --schema tertle-lite --share 0.2 -p training_steps 3"
    )
    command = [*command.split(), "-p", "width", "16", "-p", "backbone", tiny_backbone]
    assert main(command) == 0
    printed = capsys.readouterr().out
    assert "Trained on 88 of 126 authors (tertle-lite)" in printed and "On 38 held-out authors" in printed
    assert load_encoder("uar").training["recipe"] == "compact"
    assert main(command) == 2  # The model is not replaced.


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out new --schema lite", "Unknown masking schema"),
        ("--out new --held-out 30", "under 1"),
        ("--out new --held-out 0.999", "Training needs 2 authors"),
        ("--out new -p seeds 2", "Unknown parameter 'seeds'"),
        ("--out new -p backbone_layers 2", "name the `recipe`"),
        ("--out a.py/new", "a.py"),
    ],
)
def test_a_mistake_gets_one_sentence(capsys, options, message):
    assert main(["train", "--corpus", "brown-imaginative", *options.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
