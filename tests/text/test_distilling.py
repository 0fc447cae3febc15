import itertools

import pandas as pd
import pytest
import tiny_models
import torch

from stylelib import StylelibError, provenance
from stylelib.devices import load_model, load_tokenizer
from stylelib.models import locate
from stylelib.runs import load_published
from stylelib.text import (
    COPY_PENALTY,
    distillation_pairs,
    distillation_steps,
    distilling,
    paraphrase,
    paraphrasing,
)
from stylelib.text.paraphrasing import DISTILLED

WORDS = itertools.product(
    ["We", "They", "You"], ["sold", "saw"], ["the", "the old"], ["boat", "car", "house"]
)
SENTENCES = [" ".join(words) + "." for words in WORDS]
PAIRS = [[sentence, sentence] for sentence in SENTENCES]
KIND = "AutoModelForSeq2SeqLM"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return locate(tiny_models.t5(tmp_path_factory.mktemp("tiny-t5"), SENTENCES))


@pytest.fixture(autouse=True)
def _tiny(base, monkeypatch, tmp_path, float32):
    table = pd.DataFrame(PAIRS + PAIRS[:10], columns=["text", "paraphrase"]).assign(is_paraphrase=True)
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    monkeypatch.setattr("stylelib.corpora.study.load", lambda _: table.copy())
    monkeypatch.setattr(paraphrasing, "DISTILLED_BASE", base.name)
    monkeypatch.setattr(paraphrasing, "_HELD_OUT", 6)
    monkeypatch.setattr(distilling, "BATCH_TOKENS", 120)
    monkeypatch.setattr(distilling, "RATE", 0.02)
    monkeypatch.setattr(provenance, "models", {})
    monkeypatch.setattr(provenance, "corpora", {})


def stop_after(steps, monkeypatch):
    def interrupted(items, _label):
        yield from items[:steps]
        raise KeyboardInterrupt

    monkeypatch.setattr(distilling, "progress", interrupted)


@pytest.mark.slow
def test_a_killed_training_resumes_to_the_same_weights(base, monkeypatch, tmp_path):
    whole = distilling.distil(base, PAIRS)
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "again"))
    monkeypatch.setattr(distilling, "SAVE_SECONDS", 0)
    stop_after(3, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        distilling.distil(base, PAIRS)
    rest = []
    monkeypatch.setattr(distilling, "progress", lambda items, _: rest.extend(items) or items)
    resumed = distilling.distil(base, PAIRS)
    assert rest[0] == 3
    assert (resumed / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()
    assert list(resumed.parent.iterdir()) == [resumed]


def test_all_but_the_embeddings_learn_and_only_once(base, monkeypatch):
    before, after = (load_model(model, KIND).state_dict() for model in (base, paraphrasing._distilled()))
    same = {name.split(".")[-2] for name in before if torch.equal(before[name], after[name])}
    assert same == {"shared", "embed_tokens", "lm_head"}
    stop_after(0, monkeypatch)
    losses = distillation_steps()["loss"]
    assert losses.iloc[-1] < losses.iloc[0]


def test_no_held_out_sentence_is_trained_on(base, monkeypatch):
    taught = []
    monkeypatch.setattr(distilling, "distil", lambda _, pairs: taught.extend(pairs) or base.folder)
    paraphrasing._distilled()
    held_out = list(distillation_pairs().query("`held out`")["text"])
    assert len(held_out) == 6
    assert sorted(held_out + [text for text, _ in taught]) == sorted(SENTENCES)


def test_the_record_names_what_it_is_made_from_even_when_all_is_cached(base):
    first = paraphrase(["We sold the boat.", "a", "..."], model=DISTILLED)
    provenance.models.clear()
    provenance.corpora.clear()
    assert paraphrase(["We sold the boat.", "a", "..."], model=DISTILLED) == first
    assert provenance.models.pop(base.name) == base.revision
    assert (list(provenance.models), list(provenance.corpora)) == ([DISTILLED], ["strap-pairs"])


@pytest.mark.slow
def test_the_penalty_is_what_a_plain_loop_gives(base, monkeypatch):
    copier = locate(distilling.distil(base, PAIRS * 12))
    monkeypatch.setattr(paraphrasing, "_distilled", lambda: copier)
    model, tokenizer = load_model(copier, KIND), load_tokenizer(copier)

    def plain(sentence, run, penalty):
        source = tokenizer(sentence)["input_ids"]

        def penalise(output, scores):
            runs = [source[start : start + run] for start in range(len(source) - run)]
            scores[0, list({ids[-1] for ids in runs if ids[:-1] == output[0, 1 - run :].tolist()})] -= penalty
            return scores

        ids = model.generate(
            torch.tensor([source]), logits_processor=[penalise], max_new_tokens=len(source) + 8
        )
        return tokenizer.decode(ids[0], skip_special_tokens=True, clean_up_tokenization_spaces=False)

    sentences, settings = [*SENTENCES[::7], "We"], [(2, 0), (2, 6.0), (4, torch.inf)]
    found = [paraphrase(sentences, model=DISTILLED, copy_penalty=setting) for setting in settings]
    assert found == [[plain(sentence, *setting) for sentence in sentences] for setting in settings]
    assert len(set(map(tuple, found))) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": "Reword: {}"}, "takes no prompt"),
        ({"copy_penalty": 1.5}, "copy_penalty"),
        ({"copy_penalty": (1, 1.0)}, "copy_penalty"),
        ({"copy_penalty": (3, float("nan"))}, "copy_penalty"),
        ({"copy_penalty": (3, 1.0), "model": "google/flan-t5-small"}, "leave it out"),
    ],
)
def test_bad_options_are_refused_before_any_training(options, message, tmp_path):
    with pytest.raises(StylelibError, match=message):
        paraphrase(["A sentence."], **{"model": DISTILLED} | options)
    assert not (tmp_path / "distilling").exists()


def test_the_librarys_penalty_is_the_published_choice():
    tables = load_published("distilling").tables
    aim, kept = tables["aim"].iloc[0], tables["scores"].query("kept")
    means = kept.groupby(["run", "penalty", "source"])[aim.index].mean()
    assert (means - aim).abs().max(axis=1).groupby(["run", "penalty"]).max().idxmin() == COPY_PENALTY
