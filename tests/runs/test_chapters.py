"""Chapters that are run on input whose answer is known: the benchmarks, the training and the rewriting."""

import os
import pickle
import time

import kernel
import nbformat
import numpy as np
import pandas as pd
import pytest
import torch

from stylelib import cache
from stylelib.cli import main
from stylelib.runs import load_measurements, timed
from stylelib.runs.cluster import Timing

pytestmark = pytest.mark.slow

# A process for each of the eighteen timings would spend minutes on imports. `timed` has its own test.
IN_THE_KERNEL = """
import cloudpickle
from stylelib.runs.cluster import _time_each

answers = {}


def timed(step, make, sizes):
    name = getattr(step, "func", step).__name__
    [timing] = _time_each(*cloudpickle.loads(cloudpickle.dumps((step, make))), sizes[1:2])
    answers.setdefault(name, timing.result)
    return [timing] * len(sizes[1:])
"""
WRONG_ANSWERS = """
wrong = {
    "probe": mse_gap(None, answers["usual_probe"] + 0.003),
    "ranks": tie_gap(answers["our_ranks"] + 1, answers["usual_ranks"]),
    "encoding": mrr_gap(np.roll(answers["our_encoding"], 4, axis=0), answers["usual_encoding"]),
    "paraphrasing": quality_gap(answers["paraphrase"][::-1], answers["usual_paraphrases"]),
    "bertscore": f1_gap(answers["our_bertscore"][::-1], answers["usual_bertscore"]),
}
Path("answers.pickle").write_bytes(cloudpickle.dumps((answers, wrong, races["allowed"])))
"""
# In float32 only the order of the sums differs, but for the probe, whose solver is another.
BOUNDS = {
    "probe": 0.002,
    "ranks": 1e-6,
    "encoding": 1e-9,
    "encoding in float32": 1e-9,
    "style_features": 0,
    "paraphrasing": 1e-6,
    "bertscore": 1e-5,
}


@pytest.fixture(scope="module")
def raced(home, tiny_backbone):
    """The stored tables, each contender's answer, the gaps of wrong answers, and the gaps allowed."""
    notebook = nbformat.read(home / "notebooks" / "benchmarks.ipynb", as_version=4)
    place = [cell.id for cell in notebook.cells].index("measuring") + 1
    notebook.cells.insert(place, nbformat.v4.new_code_cell(IN_THE_KERNEL))
    notebook.cells.append(nbformat.v4.new_code_cell(WRONG_ANSWERS))
    nbformat.write(notebook, home / "raced.ipynb")
    options = ["-p", "backbone", tiny_backbone, "-p", "benchmark_scale", "0.025", "-p", "run_name", "raced"]
    with pytest.MonkeyPatch.context() as patch, kernel.in_process():
        patch.setenv("STYLELIB_PRECISION", "float32")
        patch.chdir(home)
        assert main(["run", "raced.ipynb", "--profile", "smoke", *options]) == 0
    tables = load_measurements(home / "data" / "results" / "raced" / "benchmarks").tables
    return tables, *pickle.loads((home / "answers.pickle").read_bytes())


def test_every_step_agrees_with_its_baseline(raced):
    tables, *_ = raced
    gaps = pd.concat(tables[name] for name in tables if name != "largest").set_index("step")["gap"]
    assert list(gaps.index) == list(BOUNDS)
    assert {step: gap for step, gap in gaps.items() if not gap <= BOUNDS[step]} == {}


def test_where_the_gap_is_between_means_the_answers_themselves_agree(raced):
    _, answers, *_ = raced
    for ours in ("our_encoding", "in_float32"):
        np.testing.assert_allclose(answers[ours], answers["usual_encoding"], atol=1e-5)
    assert answers["paraphrase"] == answers["usual_paraphrases"]
    assert len(set(answers["paraphrase"])) == 3


def test_a_wrong_answer_leaves_more_of_a_gap_than_the_chapter_allows(raced):
    *_, wrong, allowed = raced
    assert {step: gap for step, gap in wrong.items() if not gap > allowed[step]} == {}


def test_a_step_is_timed_warm_and_alone_in_a_process_with_an_empty_cache():
    def step(size):
        found = {path.name for path in cache.folder().iterdir()}
        (cache.folder() / "result").touch()
        held = np.ones(size, np.uint8)
        time.sleep(0.2)
        return os.getpid(), found, len(held)

    small, large = timed(step, lambda size: size * 10**6, [0, 5, 500])
    assert small.result[0] == large.result[0] != os.getpid()
    assert small.result[1] == large.result[1] == {"models", "nltk_data", "spacy", "corpora", "distilling"}
    assert (small.result[2], large.result[2]) == (5e6, 5e8)
    assert large.gigabytes - small.gigabytes == pytest.approx(0.5, abs=0.1)
    assert small.seconds >= 0.2
    assert not (cache.folder() / "result").exists()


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

    [folder] = home.glob("data/results/smoke-*/rewriting")
    ranks = load_measurements(folder).tables["ranks"].query("encoder == 'numbers'")
    # The other writer's target comes first, and the remaining eleven tie.
    assert ranks.groupby("essay")["rank"].mean().to_dict() == {
        "imitation": 1,
        "obfuscation": 7,
        "ordinary": 1,
    }


def test_attribution_is_timed_on_both_cases(home, monkeypatch):
    monkeypatch.setattr(
        "stylelib.runs.timed", lambda step, make, sizes: [Timing(step(make(sizes[-1])), 1, 1)]
    )
    with kernel.in_process():
        assert main(["run", "attribution-speed", "--profile", "smoke"]) == 0
    table = load_measurements(home / "data" / "results" / "smoke" / "attribution-speed").tables["attribution"]
    assert table.query("program == 'stylelib'")["case"].tolist() == ["articles", "a novel"]


def test_the_style_chapter_tells_translations_that_differ_only_in_their_marks(home, tmp_path):
    # In each chapter the verses have a word of their own, which the style encoder cannot see.
    verses = [
        (name, f"{word * 3} and {word * 4} {mark}", f"chapter {word}", f"book {word}")
        for name, mark in zip("AB", "!?", strict=True)
        for word in ("bd", "fg", "hj", "km", "np", "qt", "vw", "xz")
        for _ in range(16)
    ]
    verses = [(name, f"{row % 16} {text}", *rest) for row, (name, text, *rest) in enumerate(verses)]
    pd.DataFrame(verses, columns=["author", "text", "work", "topic"]).to_csv(tmp_path / "v.csv", index=False)
    options = ["-p", "parallel_corpus", str(tmp_path / "v.csv"), "-p", "passage_pairs", "4"]
    with kernel.in_process():
        assert main(["run", "style", "--profile", "smoke", *options]) == 0

    [folder] = home.glob("data/results/smoke-*/style")
    choices = load_measurements(folder).tables["choices"].query("test == 'translations'")
    preferred = choices.groupby("encoder")["style"].mean()
    assert (preferred["style"], preferred["character 4-grams"]) == (1, 0)
