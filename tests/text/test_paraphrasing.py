import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import tiny_models
import torch
import transformers
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from stylelib import StylelibError
from stylelib.devices import load_model
from stylelib.models import locate
from stylelib.text import paraphrase
from stylelib.text.decoding import NO_REPEAT, PROMPT

pytestmark = pytest.mark.usefixtures("float32")
SENTENCES = ["Hi", "We sold the old boat , didn't we ?", "Figs {0} again!", "one more word " * 60]


@pytest.fixture(scope="module")
def strap(tmp_path_factory):
    return tiny_models.strap(tmp_path_factory.mktemp("strap"))


@torch.no_grad()
def strap_tokens(model, source):
    """One sentence, with the published ids and no attention cache."""
    ids = [50263] * (50 - len(source)) + source + [50264]
    while len(ids) < 51 + min(51, len(source) + 5):
        types = [50258] * 50 + [50259] * (len(ids) - 50)
        states = model.transformer(torch.tensor([ids]), token_type_ids=torch.tensor([types]))[0]
        ids.append(int(model.lm_head(states[0, -1]).argmax()))
    return ids[51 : ids.index(50265) if 50265 in ids else None]


@pytest.mark.slow
def test_strap_is_fed_as_it_was_trained_and_stops_at_its_end_token(strap, tmp_path):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(strap), AutoTokenizer.from_pretrained(strap)
    sources = [tokenizer.convert_tokens_to_ids(tokenizer.tokenize(text))[:50] for text in SENTENCES]

    def expected():
        rows = [strap_tokens(model, source) for source in sources]
        texts = tokenizer.batch_decode(rows, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return rows, [text.replace(" ", "") for text in texts]

    def unspaced(sentences, model):
        return [text.replace(" ", "") for text in paraphrase(sentences, model=model)]

    rows, texts = expected()
    assert [len(row) for row in rows] == [6, len(sources[1]) + 5, len(sources[2]) + 5, 51]
    assert unspaced([f" {text}" for text in SENTENCES], strap) == texts

    # <eos> now wins wherever one token of the second paraphrase did.
    model.lm_head.weight.data[50265] = 1.01 * model.lm_head.weight.data[rows[1][4]]
    folder = shutil.copytree(strap, tmp_path / "strap")
    model.save_pretrained(folder)
    rows, texts = expected()
    assert len(rows[1]) <= 4
    assert unspaced(SENTENCES, folder) == texts


def test_gpt2_without_straps_tokens_is_refused(strap, tmp_path):
    folder = shutil.copytree(strap, tmp_path / "gpt2", ignore=shutil.ignore_patterns("*tokens*"))
    with pytest.raises(StylelibError, match="lacks STRAP's added tokens"):
        paraphrase(SENTENCES, model=folder)
    with pytest.raises(StylelibError, match="STRAP takes no prompt"):
        paraphrase(SENTENCES, model=strap, prompt="Reword: {}")
    with pytest.raises(StylelibError, match="must mark the sentence's place"):
        paraphrase(SENTENCES, model=strap, prompt="Reword")


@pytest.fixture(scope="module")
def chat(tiny_backbone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    tokenizer.chat_template = "<s>user: {{ messages[0].content }}</s>{{ 'reply:' if add_generation_prompt }}"
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=50265, initializer_range=0.5, **sizes)
    )
    model.generation_config.do_sample = True
    model.save_pretrained(folder)
    return folder


@pytest.mark.slow
def test_a_chat_model_gets_its_template_and_gives_only_its_reply(chat):
    model, tokenizer = AutoModelForCausalLM.from_pretrained(chat), AutoTokenizer.from_pretrained(chat)
    answers = paraphrase(SENTENCES, model=chat, prompt="Reword this.\n{}")
    for sentence, answer in zip(SENTENCES[:3], answers, strict=False):
        text = f"<s>user: Reword this.\n{sentence}</s>reply:"
        ids = tokenizer(text, add_special_tokens=False, return_tensors="pt")["input_ids"]
        limit = 2 * len(tokenizer.tokenize(sentence)) + 16
        reply = model.generate(ids, do_sample=False, max_new_tokens=limit)[0, ids.shape[1] :]
        assert answer == tokenizer.decode(reply, skip_special_tokens=True).strip()
    assert paraphrase(SENTENCES[:1], model=chat) != answers[:1]


def test_a_models_own_generation_code_is_not_run(chat, tmp_path):
    folder = shutil.copytree(chat, tmp_path / "chat")
    (folder / "custom_generate").mkdir()
    (folder / "custom_generate" / "generate.py").write_text("raise SystemExit('It was run.')")
    with pytest.raises(StylelibError, match="code of its own"):
        paraphrase(["A new sentence."], model=folder)


@pytest.mark.slow
def test_another_encoder_decoder_gets_the_bare_sentence(tiny_backbone, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = transformers.BartConfig(d_model=16, init_std=0.5, **sizes)
    model = transformers.BartForConditionalGeneration(config).eval()
    model.generation_config.forced_bos_token_id = 0
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    sentences = [*SENTENCES[:3], "Yes"]
    for sentence, answer in zip(sentences, paraphrase(sentences, model=tmp_path), strict=True):
        limit = 2 * len(tokenizer.tokenize(sentence)) + 16
        [output] = model.generate(**tokenizer(sentence, return_tensors="pt"), max_new_tokens=limit)
        assert answer == tokenizer.decode(output, skip_special_tokens=True).strip()


@pytest.mark.slow
def test_pegasus_needs_only_spiece_model_and_no_position_tables(tmp_path):
    folder, model = tiny_models.pegasus(tmp_path)
    tokenizer, sentence = AutoTokenizer.from_pretrained(folder), "We sold the old boat."
    inputs = tokenizer(sentence, return_tensors="pt")
    limit = min(59, 2 * len(tokenizer.tokenize(sentence)) + 16)
    [output] = model.generate(**inputs, max_new_tokens=limit)
    expected = tokenizer.decode(output, skip_special_tokens=True, clean_up_tokenization_spaces=False).strip()
    assert expected and paraphrase([sentence], model=folder) == [expected]
    with torch.no_grad():
        loaded = load_model(locate(folder), "AutoModelForSeq2SeqLM")
        logits = [one(**inputs, decoder_input_ids=output[None]).logits for one in (loaded, model)]
    torch.testing.assert_close(*logits)


PAIRS = pd.DataFrame({"text": ['"No," I said.', "NA", "12"], "paraphrase": ['I said "no"', "null", "12.0"]})
WRITERS = {
    "a.csv": lambda path: PAIRS.to_csv(path, encoding="utf-8-sig"),
    "excel.csv": lambda path: path.write_text("Pairs\n" + PAIRS.to_csv(sep=";"), encoding="utf-16"),
    "a.tsv": lambda path: PAIRS.to_csv(path, sep="\t"),
    "plain.tsv": lambda path: path.write_text("\n".join(map("\t".join, [PAIRS.columns, *PAIRS.to_numpy()]))),
    "a.jsonl": lambda path: PAIRS.to_json(path, orient="records", lines=True),
    "a.parquet": PAIRS.to_parquet,
}


@pytest.mark.parametrize("name", WRITERS)
def test_paraphrases_from_a_file(tmp_path, name):
    WRITERS[name](tmp_path / name)
    found = paraphrase(["12", "...", " NA", '"No," I said.'], model=tmp_path / name)
    assert found == ["12.0", "...", "null", 'I said "no"']


def test_sentences_that_a_file_lacks_are_listed_to_be_filled_in(tmp_path):
    PAIRS.to_csv(tmp_path / "a.csv")
    with pytest.raises(StylelibError, match="no paraphrase of 1 of the sentences") as error:
        paraphrase(["NA", "Two,\nlines", "Two,\nlines"], model=tmp_path / "a.csv")
    wanted = Path(re.search(r"listed in (.*)\.$", str(error.value))[1])
    pd.read_csv(wanted).assign(paraphrase="A pair").to_csv(tmp_path / "b.csv")
    assert paraphrase(["Two,\nlines"], model=tmp_path / "b.csv") == ["A pair"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("absent.csv", None, "absent.csv"),
        ("a.csv", "in,out\na,b", "columns `text` and `paraphrase`"),
        ("a.csv", "text,paraphrase\na,b, c", None),
        ("a.csv", "text,paraphrase\na,b\na,c", "two different paraphrases"),
        ("a.jsonl", json.dumps({"text": "a", "paraphrase": ["b"]}), "not a text and"),
        ("a.txt", "b", None),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(StylelibError, match=message):
        paraphrase(["a"], model=tmp_path / name)


MODEL = "google/flan-t5-small"


@pytest.mark.slow
def test_batched_decoding_is_what_generate_gives_one_by_one(brown, float32):
    sentences = brown.queries[0][:5]
    folder = locate(MODEL).folder
    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    expected = []
    for sentence in sentences:
        inputs = tokenizer(PROMPT.format(sentence), return_tensors="pt")
        limit = inputs["input_ids"].shape[1]
        [output] = model.generate(**inputs, encoder_no_repeat_ngram_size=NO_REPEAT, max_new_tokens=limit)
        expected.append(
            tokenizer.decode(output, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        )
    assert paraphrase(sentences, model=MODEL) == expected
    assert expected != sentences


@pytest.mark.slow
def test_odd_texts_give_a_row_each():
    rewritten = paraphrase(["", "🙂🙂", "Yes", "very " * 5000], model=MODEL)
    assert len(rewritten) == 4
    assert rewritten[:2] == ["", "🙂🙂"]


def test_straps_tokenised_output_is_joined_up(strap, monkeypatch):
    ids = AutoTokenizer.from_pretrained(strap)("I do n't know , he 's gone .")["input_ids"]
    monkeypatch.setattr("stylelib.text.decoding._greedy", lambda *_, **__: [ids])
    assert paraphrase(["Where has he gone to now?"], model=strap) == ["I don't know, he's gone."]
