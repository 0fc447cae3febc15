"""A transformer's pooling and prompt, against transformers' own outputs."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tiny_models
import torch
from transformers import AutoModel, AutoTokenizer

from stylelib import StylelibError, load_encoder
from stylelib.card import load_audited
from stylelib.encoders import labelled_baselines, split_name

pytestmark = pytest.mark.usefixtures("float32")

TEXTS = ["Ripe figs.", "We sold the old boat, didn't we?"]
POOLINGS = {
    "mean": lambda output: output.last_hidden_state[0].mean(0),
    "max": lambda output: output.last_hidden_state[0].amax(0),
    "cls": lambda output: output.last_hidden_state[0, 0],
    "lasttoken": lambda output: output.last_hidden_state[0, -1],
    "pooler": lambda output: output.pooler_output[0],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_models.sentence_transformer(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def agrees(folder):
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)

    @torch.no_grad()
    def check(name, given, read, pooling="mean"):
        rows = [POOLINGS[pooling](model(**tokenizer(text, return_tensors="pt"))) for text in read]
        found = load_encoder(name).encode([[text] for text in given])
        np.testing.assert_allclose(found, [row / row.norm() for row in rows], atol=1e-5)

    return check


@pytest.mark.slow
@pytest.mark.parametrize("pooling", POOLINGS)
def test_each_pooling(folder, agrees, pooling):
    agrees(f"{folder}?pooling={pooling}", TEXTS, TEXTS, pooling)


@pytest.mark.slow
def test_a_prompt_goes_before_each_document_and_outer_white_space_is_dropped(folder, agrees):
    given = ["  Ripe figs.\n", "\tfigs ", " "]
    agrees(folder, given, ["Ripe figs.", "figs", ""])
    agrees(f"{folder}?prompt=query: ", given, ["query: Ripe figs.", "query: figs", "query:"])


@pytest.mark.slow
def test_the_card_gives_the_models_own_settings_unless_others_are_set(folder, agrees, tmp_path):
    own = shutil.copytree(folder, tmp_path / "own")
    prompts = {"prompts": {"query": "Who wrote this? "}, "default_prompt_name": "query"}
    (own / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    names = [str(own), f"{own}?prompt=&pooling=cls"]
    agrees(names[0], TEXTS, [f"Who wrote this? {text}" for text in TEXTS])
    agrees(names[1], TEXTS, TEXTS, "cls")
    # With the start and end tokens, the long text just fits in 128, but not after a prompt.
    found = [one.examine(["figs", "a" + " a" * 125]) for one in load_audited(names)[:2]]
    assert [(row["pooling"], row["prompt"], row["truncated"]) for row in found] == [
        ("mean", "Who wrote this? ", 1),
        ("cls", "", 0),
    ]


def test_a_pooler_is_never_left_random(tmp_path):
    with pytest.raises(StylelibError, match="no weights for a pooler"):
        load_encoder(f"{tiny_models.roberta(tmp_path)}?pooling=pooler")


def test_a_plain_decoder_is_mean_pooled_by_any_sentence_transformers(tmp_path):
    folder = tiny_models.other_encoder(tmp_path, "llama", num_hidden_layers=1)
    config = Path(folder, "config.json")
    config.write_text(config.read_text().replace("LlamaModel", "LlamaForCausalLM"))
    with torch.no_grad():
        ids = AutoTokenizer.from_pretrained(folder)(TEXTS[0], return_tensors="pt")["input_ids"]
        mean = POOLINGS["mean"](AutoModel.from_pretrained(folder)(ids))
    np.testing.assert_allclose(load_encoder(folder).encode([TEXTS[:1]])[0], mean / mean.norm(), atol=1e-5)


def test_a_prompt_stands_as_typed_and_is_no_part_of_a_label():
    prompt = "Style & tone, 100%20+ sure?\nText a/b: "
    name = f"owner/model@v2?prompt={prompt}&pooling=max"
    assert split_name(name) == ("owner/model@v2", {"prompt": prompt, "pooling": "max"})
    assert list(labelled_baselines([name])) == ["model@v2"]
    assert split_name("https://127.0.0.1/use?version=4") == ("https://127.0.0.1/use?version=4", {})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("./model?poling=cls", "did you mean 'pooling'"),
        ("./model?pooling=pooler_output", "did you mean 'pooler'"),
        ("./model?pooling=cls&pooling=max", "give each once"),
        ("./model?prompt=query: ,pooling=cls", "with & between them"),
        ("marks:count?prompt=query: ", "is a function, whose prompt cannot be set"),
    ],
)
def test_a_setting_is_never_ignored(name, message):
    with pytest.raises(StylelibError, match=message):
        load_encoder(name)


def test_a_uar_takes_no_settings(tmp_path):
    with pytest.raises(StylelibError, match="is a UAR, whose pooling cannot be set"):
        load_encoder(f"{tiny_models.luar(tmp_path)}?pooling=cls")
