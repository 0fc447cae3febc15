"""The chapter on translations and disguises, on made-up text whose style and content are known."""

import kernel
import pandas as pd
import pytest

from stylelib.cli import main
from stylelib.runs import load_measurements

pytestmark = pytest.mark.slow
ENCODERS = """
def marks(texts): return [[text.count(mark) for mark in "!?;"] + [0.1] for text in texts]
def numbers(texts): return [[text.split()[0] == str(n) for n in range(40)] for text in texts]
"""


def test_an_encoder_of_marks_follows_style_and_one_of_numbers_content(home, tmp_path):
    verses = [
        (name, f"{chapter} said Jehovah in verse {verse} {mark}", f"chapter {chapter}", f"book {chapter}")
        for name, mark in zip("ABC", "!?;", strict=True)
        for chapter in range(24)
        for verse in range(16)
    ]
    # A writer's ordinary works share a number, and so does the imitation. The obfuscation has another's.
    essays = [
        (f"w{writer}", f"{(writer + shift) % 12} is in {work} line {line}", f"{writer} {work}", kind)
        for writer in range(12)
        for work, (kind, shift) in enumerate([("ordinary", 0)] * 2 + [("obfuscation", 1), ("imitation", 0)])
        for line in range(16)
    ]
    given = {"passage_pairs": "12"}
    for name, rows in {"bible_corpus": verses, "disguise_corpus": essays}.items():
        given[name] = str(tmp_path / f"{name}.csv")
        pd.DataFrame(rows, columns=["author", "text", "work", "topic"]).to_csv(given[name], index=False)
    (tmp_path / "toy.py").write_text(ENCODERS)
    given["baselines"] = str([{name: f"{tmp_path}/toy.py:{name}"} for name in ("marks", "numbers")])
    options = [word for pair in given.items() for word in ("-p", *pair)]
    with kernel.in_process():
        assert main(["run", "rewriting", "--profile", "smoke", *options]) == 0

    shown = kernel.shown(home / "_build" / "notebooks" / "smoke" / "rewriting.ipynb")
    assert "marks. It mostly follows the style: it prefers style in 100% [100%, 100%]" in shown
    assert "of the comparisons, and in 0% [0%, 0%] once typography" in shown.partition("marks. It")[2][:150]
    assert "numbers. It mostly follows the content: it prefers style in 0%" in shown
    assert (
        "100% [100%, 100%] under imitation. In disguise it is clearly above chance under imitation." in shown
    )
    [folder] = home.glob("data/results/smoke-*/rewriting")
    ranks = load_measurements(folder).tables["ranks"].query("encoder == 'numbers'")
    # The other writer's target comes first, and the remaining eleven tie.
    assert ranks.groupby("essay")["rank"].mean().to_dict() == {
        "imitation": 1,
        "obfuscation": 7,
        "ordinary": 1,
    }
