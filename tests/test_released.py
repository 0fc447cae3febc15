"""What was written against a release keeps working. `released/` holds its names, and files as they were."""

import inspect
from pathlib import Path
from pkgutil import resolve_name

import kernel
import pandas as pd
import pytest

from stylelib.cli import main
from stylelib.runs._parameters import declared
from stylelib.runs._profiles import load_profile

RELEASED = Path(__file__).with_name("released")


@pytest.mark.slow
def test_every_name_takes_its_arguments_in_their_order():
    changed = []
    for name, *arguments in map(str.split, (RELEASED / "names.txt").read_text().splitlines()):
        found = resolve_name(name)
        now = inspect.signature(found).parameters if arguments else {}
        if [argument for argument in now if argument in arguments] != arguments:
            changed.append(name)
    assert changed == []


def test_a_profile_with_its_parameters_at_the_top_level_means_the_same(home):
    released = load_profile(str(RELEASED / "smoke.yml"))
    assert released.items() <= load_profile("smoke").items()
    assert released["recipe"] == "whitened"


@pytest.mark.parametrize("name", ["masking", "audit"])
def test_every_parameter_stays_and_few_have_other_defaults(home, name):
    now, before = (declared(folder / f"{name}.ipynb") for folder in (home / "notebooks", RELEASED))
    models = {"recipe", "sbert", "paraphraser", "bertscore_model"}
    changed = {key for key, then in before.items() if now[key].default != then.default} - models
    assert changed == ({"tokens", "edited_queries"} if name == "audit" else set())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "sentence"), [("masking", "Within Reddit."), ("audit", "character 4-grams")]
)
def test_a_copy_of_a_notebook_shows_the_published_tables(home, name, sentence):
    with kernel.in_process():
        assert main(["run", str(RELEASED / f"{name}.ipynb"), "-p", "published", "true"]) == 0
    assert sentence in kernel.shown(home / "_build" / "notebooks" / "starter" / f"{name}.ipynb")


@pytest.mark.slow
def test_a_copy_of_the_card_still_measures(home, tmp_path):
    (tmp_path / "marks.py").write_text("def count(texts): return [[text.count('e'), 1] for text in texts]")
    words = "Ich gehe heute nicht zum Markt, aber er ist auf dem Weg"
    rows = [(f"a{author}", f"{words} {'e' * author} {n}.") for author in range(12) for n in range(4)]
    pd.DataFrame(rows, columns=["author", "text"]).to_csv(tmp_path / "posts.csv", index=False)
    given = ["-p", "corpus", str(tmp_path / "posts.csv"), "-p", "audited", f"['{tmp_path}/marks.py:count']"]
    with kernel.in_process():
        assert main(["run", str(RELEASED / "audit.ipynb"), "--profile", "smoke", *given]) == 0
    shown = kernel.shown(home / "_build" / "notebooks" / "smoke" / "audit.ipynb")
    assert "In retrieval, marks.py:count" in shown and "Left out: the two axes." in shown
