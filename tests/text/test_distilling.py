import itertools

import pandas as pd
import pytest
import torch
from transformers import T5Config, T5ForConditionalGeneration

from stylelib import StylelibError, provenance
from stylelib.devices import load_model, load_tokenizer
from stylelib.models import locate
from stylelib.runs import load_published
from stylelib.runs._check import check
from stylelib.text import (
    COPY_PENALTY,
    DISTILLED,
    _distilled,
    _distilling,
    distillation_pairs,
    distillation_steps,
    paraphrase,
)

WORDS = itertools.product(
    ["We", "They", "You"], ["sold", "saw"], ["the", "the old"], ["boat", "car", "house"]
)
SENTENCES = [" ".join(words) + "." for words in WORDS]
PAIRS = [[sentence, sentence] for sentence in SENTENCES]
KIND = "AutoModelForSeq2SeqLM"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A random one-layer flan-t5 whose tokenizer knows only `SENTENCES`."""
    folder = tmp_path_factory.mktemp("tiny-t5")
    real = load_tokenizer(locate("google/flan-t5-small"))
    tokenizer = real.train_new_from_iterator(SENTENCES, vocab_size=200)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {
        "d_model": 32,
        "d_ff": 32,
        "d_kv": 8,
        "num_heads": 2,
        "num_layers": 1,
        "vocab_size": len(tokenizer),
    }
    kind = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "decoder_start_token_id": 0}
    T5ForConditionalGeneration(T5Config(**sizes, **kind)).save_pretrained(folder)
    return locate(folder)


@pytest.fixture(autouse=True)
def _tiny(base, monkeypatch, tmp_path, float32):
    table = pd.DataFrame(PAIRS + PAIRS[:10], columns=["text", "paraphrase"]).assign(is_paraphrase=True)
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    monkeypatch.setattr("stylelib.corpora.study.load", lambda _: table.copy())
    monkeypatch.setattr(_distilled, "DISTILLED_BASE", base.name)
    monkeypatch.setattr(_distilled, "_HELD_OUT", 6)
    monkeypatch.setattr(_distilling, "BATCH_TOKENS", 120)
    monkeypatch.setattr(_distilling, "RATE", 0.02)
    monkeypatch.setattr(provenance, "models", {})
    monkeypatch.setattr(provenance, "corpora", {})


def stop_after(steps, monkeypatch):
    def interrupted(items, _label):
        yield from items[:steps]
        raise KeyboardInterrupt

    monkeypatch.setattr(_distilling, "progress", interrupted)


@pytest.mark.slow
def test_a_killed_training_resumes_to_the_same_weights(base, monkeypatch, tmp_path):
    whole = _distilling.distil(base, PAIRS)
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "again"))
    monkeypatch.setattr(_distilling, "SAVE_SECONDS", 0)
    stop_after(3, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        _distilling.distil(base, PAIRS)
    rest = []
    monkeypatch.setattr(_distilling, "progress", lambda items, _: rest.extend(items) or items)
    resumed = _distilling.distil(base, PAIRS)
    assert rest[0] == 3
    assert (resumed / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()
    assert list(resumed.parent.iterdir()) == [resumed]


def test_a_damaged_checkpoint_is_named(base, monkeypatch, tmp_path):
    monkeypatch.setattr(_distilling, "SAVE_SECONDS", 0)
    stop_after(1, monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        _distilling.distil(base, PAIRS)
    [saved] = (tmp_path / "distilling").iterdir()
    saved.write_bytes(saved.read_bytes()[:100])
    with pytest.raises(StylelibError, match=f"{saved.name} is damaged"):
        _distilling.distil(base, PAIRS)


def test_all_but_the_embeddings_learn_and_only_once(base, monkeypatch):
    before, after = (load_model(model, KIND).state_dict() for model in (base, _distilled.distilled()))
    same = {name.split(".")[-2] for name in before if torch.equal(before[name], after[name])}
    assert same == {"shared", "embed_tokens", "lm_head"}
    stop_after(0, monkeypatch)
    losses = distillation_steps()["loss"]
    assert losses.iloc[-1] < losses.iloc[0]


def test_the_batches_hold_every_pair_once(base):
    tokenizer = load_tokenizer(base)
    pairs = [[text, other] for text, other in zip(SENTENCES, reversed(SENTENCES), strict=True)]
    found = [
        tokenizer.batch_decode([ids[mask], labels[labels >= 0]], skip_special_tokens=True)
        for batch in _distilling._batches(tokenizer, pairs)
        for ids, mask, labels in zip(*batch.values(), strict=True)
    ]
    assert sorted(found) == sorted(pairs)


def test_no_held_out_sentence_is_trained_on(base, monkeypatch):
    taught = []
    monkeypatch.setattr(_distilling, "distil", lambda _, pairs: taught.extend(pairs) or base.folder)
    _distilled.distilled()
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
    copier = locate(_distilling.distil(base, PAIRS * 12))
    monkeypatch.setattr("stylelib.text._paraphrasing.distilled", lambda: copier)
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
        ({"copy_penalty": 1.5}, "give a pair"),
        ({"copy_penalty": (1, 1.0)}, "give a pair"),
        ({"copy_penalty": (3, float("nan"))}, "give a pair"),
        ({"copy_penalty": (3, 1.0), "model": "google/flan-t5-small"}, "leave it out"),
    ],
)
def test_bad_options_are_refused_before_any_training(options, message, tmp_path):
    with pytest.raises(StylelibError, match=message):
        paraphrase(["A sentence."], **{"model": DISTILLED} | options)
    assert not (tmp_path / "distilling").exists()


def test_the_check_asks_for_the_base_model_and_the_pairs(capsys):
    with pytest.raises(StylelibError, match="lacks 1 of the 2"):
        check([("paraphrase", {"paraphraser": DISTILLED, "baselines": ["character 4-grams"]})])
    report = capsys.readouterr().out
    assert "ready    model   google/flan-t5-small" in report and "stylelib data fetch strap-pairs" in report


def test_the_librarys_penalty_is_the_published_choice():
    tables = load_published("distilling").tables
    aim, kept = tables["aim"].iloc[0], tables["scores"].query("kept")
    means = kept.groupby(["run", "penalty", "source"])[aim.index].mean()
    assert (means - aim).abs().max(axis=1).groupby(["run", "penalty"]).max().idxmin() == COPY_PENALTY
