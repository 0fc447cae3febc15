import socket
import sys
from pathlib import Path

import pytest
import tiny_models

from stylelib.cli import main


@pytest.fixture
def check(home, tmp_path, monkeypatch, capsys):
    """Checks from an empty folder, with no network. Gives the status and each missing thing's remedy."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path / "stanza"))

    def run(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("The check used the network."))
            status = main(["run", *arguments, "--check"])
        entries = f"\n{capsys.readouterr().out}".split("\nmissing ")[1:]
        assert not (home / "_build").exists()
        return status, {entry.split()[0]: entry for entry in entries}

    return run


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_models.sentence_transformer(tmp_path_factory.mktemp("model"))


@pytest.fixture
def models(model):
    return ["-p", "backbone", model, "-p", "sbert", model]


def test_the_paper_profile_lists_its_corpora_and_models(check):
    status, missing = check("--profile", "paper")
    folders = {name.removeprefix("data/paper/") for name in missing}
    assert status == 2 and {"iur_dataset", "raw_all", "reddit_5m", "weiboscope", "cds", "spgc"} <= folders
    assert "universal-sentence-encoder" in folders
    assert "stylelib data fetch mrpc" in missing["mrpc"]
    assert "stanza.download('en'" in missing["stanza"]


def test_only_what_the_named_notebooks_use_counts(check, models):
    # No domain is Chinese, so that backbone is not needed.
    assert check("masking", "tertle", *models, "-p", "chinese_backbone", "nobody/nothing") == (0, {})
    assert check("benchmarks", "-p", "published", "true", "-p", "sbert", "nobody/nothing") == (0, {})
    Path("mine.csv").write_text("author,text\n")
    assert check("masking", "--profile", "study", *models, "-p", "corpus", "mine.csv") == (0, {})


def test_each_kind_of_need(check, models, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    Path("empty").mkdir()
    Path("cut").mkdir()
    for name in ("config.json", "model.safetensors"):
        Path("cut", name).write_bytes(Path(model, name).read_bytes()[:5000])
    values = {
        "scheduler": "tcp://127.0.0.1:1",
        "encoders": "{A: nobody/nothing@v2, B: ./cut, C: 'http://127.0.0.1:1/use/4'}",
        "growing_domains": "{Amazon: {corpus: ./empty}, small: {corpus: browm}}",
        "paraphraser": "absent.csv",
        "bertscore_model": model,
        "feature_tagger": "xx_none_such_sm",
    }
    options = [part for name, value in values.items() for part in ("-p", name, value)]
    status, missing = check("paraphrase", "regression", *models, *options)
    missing.pop("tensorflow", None)
    expected = {
        "distributed": ".[cluster]",
        "nobody/nothing@v2": "hf download nobody/nothing --revision v2",
        "./cut": "Cannot load the model",
        "http://127.0.0.1:1/use/4": "127.0.0.1:1/use/4",
        "./empty": "There is nothing at",
        "browm": "did you mean 'brown'",
        "absent.csv": "There is nothing at",
        "xx_none_such_sm": "spacy download xx_none_such_sm",
    }
    assert (status, missing.keys()) == (2, expected.keys())
    assert all(remedy in missing[name] for name, remedy in expected.items())


def test_a_luar_folder_needs_each_of_its_parts(check, models):
    Path("raw_all").mkdir()
    domains = "{Reddit: {corpus: raw_all, split: files}, unread: {corpus: ./absent}}"
    for file, lacking in [("test_queries", "test_targets"), ("test_targets", "data"), ("data", None)]:
        Path("raw_all", f"{file}.jsonl").write_text('{"syms": ["A text."]}')
        status, missing = check("regression", *models, "-p", "domains", domains)
        assert (status, list(missing)) == ((2, ["raw_all"]) if lacking else (0, []))
        assert not lacking or f"{lacking}.jsonl" in missing["raw_all"]


def test_a_pooling_or_prompt_is_no_part_of_a_models_name(check, models, model):
    name = f"{model}?pooling=cls&prompt=query: "
    assert check("masking", *models, "-p", "sbert", name) == (0, {})
    status, missing = check("audit", "-p", "audited", "['nobody/nothing?prompt=query: ']")
    assert status == 2 and "nobody/nothing" in missing


def test_baselines_count_and_sbert_only_if_it_is_one(check, model):
    options = ["-p", "backbone", model, "-p", "sbert", "nobody/unused"]
    baselines = "[character 4-grams, 'marks.py:count', {mine: nobody/nothing}]"
    assert list(check("masking", *options, "-p", "baselines", baselines)[1]) == ["nobody/nothing"]


def test_a_copy_of_a_notebook_is_known_by_its_chapter(check, models, home):
    domains = ["-p", "domains", "{first: {corpus: brown}, second: {corpus: ./absent}}"]
    for name, missing in [("masking", ["./absent"]), ("shortcut", [])]:
        Path("mine.ipynb").write_bytes((home / "notebooks" / f"{name}.ipynb").read_bytes())
        assert list(check("mine.ipynb", *models, *domains)[1]) == missing


def test_the_distilled_paraphraser_needs_its_pairs(check, models):
    _, missing = check("paraphrase", *models, "-p", "paraphraser", "flan-t5-small-distilled-from-strap")
    assert "stylelib data fetch strap-pairs" in missing["strap-pairs"]
