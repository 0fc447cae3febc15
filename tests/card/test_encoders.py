import json
import sys

import numpy as np
import pandas as pd
import pytest

from stylelib import StylelibError, load_encoder
from stylelib.card import load_audited
from stylelib.encoders import train_uar
from stylelib.models import locate

TEXTS = ["aab", "b", "", "abbbb"]


@pytest.fixture
def function(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def make(body):
        path = tmp_path / "json.py"  # The name of a module that is already loaded.
        path.write_text(
            f"import numpy as np, torch\nfrom scipy import sparse\ndef f(texts):\n    return {body}\n"
        )
        return f"{path}:f"

    return make


@pytest.mark.parametrize("wrap", ["list", "torch.tensor", "sparse.csr_matrix"])
@pytest.mark.parametrize("zeros", [0, 50])
def test_a_function_gives_the_mean_of_unit_vectors(function, wrap, zeros):
    encoder = load_encoder(function(f"{wrap}([[t.count('a'), t.count('b')] + [0] * {zeros} for t in texts])"))
    vectors = encoder.encode([["aaa", "b"], ["aaabbbb"], ["c"]])
    np.testing.assert_allclose(vectors[:, :2], [[0.5**0.5] * 2, [0.6, 0.8], [0, 0]], atol=1e-6)


def test_a_module_in_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(sys.path))
    (tmp_path / "my_model.py").write_text(
        "class M:\n    def encode(self, t): return [[3, 4]] * len(t)\nmodel = M()"
    )
    np.testing.assert_allclose(load_encoder("my_model:model").encode([["a"]]), [[0.6, 0.8]])
    with pytest.raises(StylelibError, match="AttributeError"):
        load_encoder("my_model:other")
    with pytest.raises(StylelibError, match="No module named 'no_model'"):
        load_encoder("no_model:model")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[[1, np.nan if not t else 2] for t in texts]", "NaN or infinity for 1 of 4"),
        ("np.zeros((len(texts), 3))", "only zeros"),
        ("np.ones((len(texts), 3))", "one and the same"),
        ("np.ones(len(texts))", r"shape \(4,\) for 4 texts"),
        ("np.ones((3, len(texts)))", r"shape \(3, 4\) for 4 texts"),
        ("np.ones((len(texts), 2, 3))", r"shape \(4, 2, 3\)"),
        ("[[1] * len(t) for t in texts]", "no table of numbers"),
        ("None", r"shape \(\)"),
        ("1 / 0", "raised ZeroDivisionError .* json.py, line 4"),
    ],
)
def test_a_faulty_function_is_refused(function, body, message):
    with pytest.raises(StylelibError, match=message):
        load_audited([function(body)])[0].examine(TEXTS)


def test_a_function_must_keep_its_width(function):
    encoder = load_encoder(function("np.eye(len(texts))"))
    encoder.encode([["a", "b"]])
    with pytest.raises(StylelibError, match="after rows of 2"):
        encoder.encode([["c"]])


def test_some_zeros_are_counted(function):
    audited = load_audited([function("[[t.count('a'), t.count('b')] for t in texts]")])[0]
    assert audited.examine(TEXTS) == {"dimensions": 2, "texts": 4, "zero vectors": 1}


@pytest.mark.slow
def test_truncation_is_counted_at_the_encoders_own_limit(tiny_backbone, brown, tmp_path):
    train_uar(brown.training[:3], backbone=tiny_backbone, tokens=6, steps=1).save(tmp_path / "uar")
    audited = load_audited([str(tmp_path / "uar")])[0]
    found = audited.examine(["one two three four", "one two three four five", "one"])
    assert (audited.label, found["token limit"], found["truncated"]) == ("uar", 6, 1)


def test_burrows_delta_is_the_mean_gap_between_z_scores():
    delta = next(audited for audited in load_audited([]) if "Delta" in audited.label)
    # The targets use "a" at the rates 3/4 and 1/4, so its z-scores are 1 and -1. "b" has the reverse.
    distances = delta.distances([["A a", "a a"], ["a b"]], [["a a a b"], ["a b b b"]])
    np.testing.assert_allclose(distances, [[1, 3], [1, 1]])


VECTORS = {"007": [1.0, 2.0], "7": [3.0, 4.0], "NA": [5.0, 6.0]}
WIDE = pd.DataFrame(VECTORS).T.rename(columns=str).rename_axis("author").reset_index()
LISTED = pd.DataFrame({"vector": VECTORS.values(), "Author": VECTORS.keys()})


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv", WIDE.to_csv),
        ("a.csv", lambda path: pd.DataFrame(VECTORS).T.to_csv(path, encoding="utf-8-sig")),
        ("a.csv", lambda path: path.write_text("author;x;y;\n007;1;2;\n;;;\n7;3;4;\nNA;5;6;\n")),
        ("a.tsv", lambda path: WIDE.to_csv(path, sep="\t", index=False)),
        ("a.parquet", LISTED.to_parquet),
        ("a.parquet", WIDE.set_index("author").to_parquet),
        ("a.jsonl", lambda path: LISTED.to_json(path, orient="records", lines=True)),
        ("a.json", lambda path: path.write_text(json.dumps(VECTORS))),
        ("a.npz", lambda path: np.savez(path, **VECTORS)),
        ("a.npz", lambda path: np.savez(path, authors=list(VECTORS), vectors=list(VECTORS.values()))),
    ],
)
def test_a_file_of_vectors(tmp_path, name, write):
    write(tmp_path / name)
    audited = load_audited([str(tmp_path / name)])[-1]
    assert {author: rows.tolist() for author, [rows] in audited.file.items()} == VECTORS
    assert audited.stored_distances(list(VECTORS)) is None


def test_two_vectors_an_author_are_query_and_target(tmp_path):
    (tmp_path / "a.csv").write_text("author,x,y\na,1,0\nb,0,1\na,3,4\nb,0,2\n")
    distances = load_audited([str(tmp_path / "a.csv")])[-1].stored_distances(["a", "b"])
    np.testing.assert_allclose(distances, [[0.4, 1], [0.2, 0]], atol=1e-12)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"a": [1, 2], "b": [1]}', "one length"),
        ("a.json", '{"a": [1, NaN]}', "NaN"),
        ("a.json", '{"a": [1, 2], "b": [0, 0]}', "number 2 .* only zeros"),
        ("a.json", "{", "line 1: the record is not valid JSON"),
        ("a.csv", "author,text\na,hello\n", "Cannot read"),
        ("a.csv", "author,x\na,1\na,2\nb,1\n", "unequal numbers"),
        ("a.csv", "author,x,y\na,1,2\nb,,1\n", "number 2 .* a gap"),
        ("a.csv", "", "Cannot read"),
        ("a.npz", "not a zip", "numpy.savez"),
        ("a.npy", "", "names no authors"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(StylelibError, match=message):
        load_audited([str(tmp_path / name)])


def test_namesakes_get_labels_of_their_own(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "v.json").write_text(json.dumps(VECTORS))
    labels = [
        audited.label for audited in load_audited([str(tmp_path / folder / "v.json") for folder in "ab"])
    ]
    assert labels[-2:] == ["a/v.json", "b/v.json"]


def test_live_encoders_stand_beside_named_ones(function):
    def letters(texts):
        return [[text.count("a"), text.count("b")] for text in texts]

    class Model:
        mask_token = "[MASK]"
        encode = staticmethod(letters)

    named = function("[[t.count('a'), t.count('b')] for t in texts]")
    loaded = load_audited([letters, Model(), Model(), named])[:4]
    assert [one.label for one in loaded] == ["letters", "Model (2)", "Model (3)", "json.py:f"]
    assert [one.mask_token for one in loaded] == ["<mask>", "[MASK]", "[MASK]", "<mask>"]
    for one in loaded:
        assert (one.kind, one.trained_on) == ("encoder", [])
        np.testing.assert_allclose(one.distances([["aaabbbb"]], [["a"], ["b"]]), [[0.4, 0.2]], atol=1e-6)


@pytest.mark.slow
def test_a_decoder_without_a_padding_token(tmp_path, float32):
    from sentence_transformers import SentenceTransformer
    from transformers import AutoTokenizer, GPT2Config, GPT2Model, PreTrainedTokenizerFast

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


@pytest.mark.slow
def test_static_word_vectors(tmp_path, float32):
    from sentence_transformers import SentenceTransformer, models
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(locate("FacebookAI/roberta-base").folder)
    model = SentenceTransformer(modules=[models.StaticEmbedding(tokenizer, embedding_dim=4)])
    model.save(str(tmp_path))
    audited = load_audited([str(tmp_path)])[0]
    expected = model.encode(["Ripe figs."], normalize_embeddings=True)
    np.testing.assert_allclose(audited.vectors([["Ripe figs."]]), expected, atol=1e-6)
    assert "token limit" not in audited.examine(["Ripe figs.", "Plums."])
