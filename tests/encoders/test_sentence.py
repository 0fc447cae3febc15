"""Sentence encoders, against transformers' and sentence-transformers' own outputs."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import tiny_models
import torch
from sentence_transformers import SentenceTransformer, models
from transformers import AutoModel, AutoTokenizer

from stylelib import StylelibError, load_encoder
from stylelib.encoders.loading import load_encoders, split_name
from stylelib.models import locate

pytestmark = pytest.mark.usefixtures("float32")

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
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


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    return tiny_models.chinese_bert(tmp_path_factory.mktemp("bert"))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The encoder")
def test_by_default_an_episode_is_the_mean_of_the_float32_vectors(brown, monkeypatch):
    monkeypatch.delenv("STYLELIB_PRECISION")
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    episodes = [brown.queries[0][:6], [""], ["🙂", " word " * 5000], ["same", "same"]]
    model, encoder = SentenceTransformer(str(locate(MINILM).folder)), load_encoder(MINILM)
    means = np.array([model.encode(episode).mean(axis=0) for episode in episodes])
    expected = means / np.linalg.norm(means, axis=1, keepdims=True)
    np.testing.assert_allclose(encoder.encode(episodes), expected, atol=1e-5)
    assert encoder.encode([]).shape == (0, 384)
    assert next(iter(load_encoders([encoder]))) == "all-MiniLM-L6-v2"
    monkeypatch.setenv("STYLELIB_PRECISION", "bfloat16")
    assert 1e-5 < abs(load_encoder(MINILM).encode(episodes[:1]) - expected[0]).max() < 1e-2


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
def test_a_model_has_its_own_settings_unless_others_are_set(folder, agrees, tmp_path):
    own = shutil.copytree(folder, tmp_path / "own")
    prompts = {"prompts": {"query": "Who wrote this? "}, "default_prompt_name": "query"}
    (own / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    names = [str(own), f"{own}?prompt=&pooling=cls"]
    agrees(names[0], TEXTS, [f"Who wrote this? {text}" for text in TEXTS])
    agrees(names[1], TEXTS, TEXTS, "cls")
    # With the start and end tokens, the long text just fits in 128, but not after a prompt.
    found = [load_encoder(name).examine(["figs", "a" + " a" * 125]) for name in names]
    assert [(row["pooling"], row["prompt"], row["truncated"]) for row in found] == [
        ("mean", "Who wrote this? ", 1),
        ("cls", "", 0),
    ]


@pytest.mark.parametrize(
    ("given", "prompt"),
    [
        (lambda model: model, ""),
        (lambda model: model.encode, ""),
        (lambda model: model.encode_query, "q: "),
        (lambda model: partial(model.encode, prompt_name="query"), "q: "),
        (lambda model: partial(model.encode, prompt="by: "), "by: "),
    ],
)
def test_a_live_model_is_measured_as_it_reads_and_keeps_its_mode(bert, given, prompt):
    parts = [models.Transformer(bert, max_seq_length=20), models.Pooling(32, "cls")]
    model = SentenceTransformer(modules=parts, prompts={"query": "q: "}, device="cpu").train()
    encoder = load_encoder(given(model))
    found = encoder.examine(["a " * 18, "b " * 19])
    assert (found["token limit"], found["truncated"]) == (20, 2 if prompt else 1)
    assert (found["pooling"], found["prompt"], encoder.mask_token) == ("cls", prompt, "[MASK]")
    assert all(part.training for part in model.modules())


def test_static_word_vectors_have_their_mask_token_and_no_limit(bert, tmp_path):
    model = SentenceTransformer(
        modules=[models.StaticEmbedding(AutoTokenizer.from_pretrained(bert), None, 4)]
    )
    model.save(str(tmp_path))
    for encoder in map(load_encoder, (tmp_path, model)):
        assert (encoder.mask_token, encoder.token_limit) == ("[MASK]", None)
        np.testing.assert_allclose(
            encoder.encode([TEXTS[:1]]), model.encode(TEXTS[:1], normalize_embeddings=True), atol=1e-6
        )
        with pytest.raises(StylelibError, match="cannot read the text"):
            encoder.encode([["ሰላም ለዓለም፣ እንዴት ናችሁ?"] * 3])


@pytest.mark.parametrize("text", ["ខ្ញុំស្រលាញ់ភាសាខ្មែរ ណាស់, 2024! ", "ሰላም ለዓለም፣ እንዴት ናችሁ? "])
def test_text_of_unknown_tokens_is_refused(bert, text):
    encoder = load_encoder(bert)
    with pytest.raises(StylelibError, match="its tokens are unknown"):
        encoder.encode([[text]] * 4)
    assert encoder.encode([["我们喜欢图书馆。" * 9]] * 9 + [[text * 8]]).shape == (10, 32)
    with pytest.raises(StylelibError, match=text[:4]):
        encoder.encode([["我们喜欢图书馆。" * 9]] * 40 + [[text] * 8])


@pytest.mark.filterwarnings("error:The encoder")
def test_a_long_text_is_not_cut_in_silence_and_can_be_read_whole(folder):
    encoder, book = load_encoder(folder), "one two six ten " * 320
    with pytest.warns(
        UserWarning, match=r"128 tokens of a document, which is about 10.0% .* encoder.passages"
    ):
        encoder.encode([[book]])
    pieces = encoder.passages(book)
    assert "".join(pieces) == book and max(map(len, encoder.tokenizer(pieces)["input_ids"])) <= 128
    assert encoder.encode([pieces]).shape == (1, 32)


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


@pytest.mark.slow
def test_a_decoder_without_a_padding_token(tmp_path):
    from transformers import GPT2Config, GPT2Model, PreTrainedTokenizerFast

    backend = AutoTokenizer.from_pretrained(locate("FacebookAI/roberta-base").folder).backend_tokenizer
    backend.post_processor = None
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="</s>")
    tokenizer.save_pretrained(tmp_path)
    model = GPT2Model(GPT2Config(vocab_size=50265, n_embd=16, n_layer=1, n_head=2)).eval()
    model.save_pretrained(tmp_path)
    vectors = load_encoder(tmp_path).encode([["Ripe figs."], [""]])
    reference = SentenceTransformer(str(tmp_path), device="cpu")
    reference.tokenizer.pad_token = "</s>"
    expected = reference.encode("Ripe figs.", normalize_embeddings=True)
    np.testing.assert_allclose(vectors[0], expected, atol=1e-5)
    assert np.linalg.norm(vectors[1]) == pytest.approx(1)


def test_a_prompt_stands_as_typed():
    prompt = "Style & tone, 100%20+ sure?\nText a/b: "
    name = f"owner/model@v2?prompt={prompt}&pooling=max"
    assert split_name(name) == ("owner/model@v2", {"prompt": prompt, "pooling": "max"})
    assert split_name("https://127.0.0.1/use?version=4") == ("https://127.0.0.1/use?version=4", {})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("./model?poling=cls", "did you mean 'pooling'"),
        ("./model?pooling=pooler_output", "did you mean 'pooler'"),
        ("./model?pooling=cls&pooling=max", "give each once"),
        ("./model?prompt=query: ,pooling=cls", "with & between them"),
        ("json:dumps?prompt=query: ", "take settings"),
        ("Random?pooling=cls", "take settings"),
    ],
)
def test_a_setting_is_never_ignored(name, message):
    with pytest.raises(StylelibError, match=message):
        load_encoder(name)


def test_a_function_around_a_model_gets_its_mask_token_and_leaves_its_mode():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(locate("sentence-transformers/all-MiniLM-L6-v2").folder)).train()
    encoder = load_encoder(lambda texts: model.encode(texts))
    encoder.encode([["Figs."]])
    assert encoder.mask_token == "[MASK]" and model.training
