"""Functions, live objects, baselines and files of vectors, each as an `Encoder`."""

import pickle
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from stylelib import StylelibError, load_encoder
from stylelib.encoders import CharacterNgrams, load_baselines
from stylelib.encoders.loading import load_encoders
from stylelib.measures import search

EPISODES = [["aaa", "bb"], ["aaabbbb"]]
# The mean of the unit vectors (1, 0) and (0, 1), and the direction of (3, 4).
EXPECTED = np.array([[0.5**0.5, 0.5**0.5], [0.6, 0.8]])
TEXTS = ["aab", "b", "", "abbbb"]


def letters(texts):
    return [[text.count("a"), text.count("b")] for text in texts]


class Model:
    def __init__(self, **attributes):
        self.weights = np.eye(2)
        vars(self).update(attributes)

    def __call__(self, tensors):
        raise AssertionError("A model's own call takes no texts.")

    def encode(self, texts):
        return letters(texts) @ self.weights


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


@pytest.mark.parametrize("source", [letters, Model(), Model().encode, partial(letters)])
def test_an_episode_is_the_mean_of_its_documents_unit_vectors(source):
    np.testing.assert_allclose(load_encoder(source).encode(EPISODES), EXPECTED, atol=1e-6)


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


def test_an_encoder_or_its_method_stays_that_encoder():
    encoder = CharacterNgrams(EPISODES)
    assert load_encoder(encoder) is load_encoder(encoder.encode) is encoder


def test_a_live_model_is_asked_again_except_within_one_piece_of_work():
    model, seen = Model(), []
    encoder = load_encoder(model)
    for expected in (EXPECTED, EXPECTED[:, ::-1]):
        for found in (encoder, load_encoders([encoder])["Model"]):
            np.testing.assert_allclose(found.encode_both([["a"]], EPISODES)[1], expected, atol=1e-6)
        model.weights = model.weights[::-1]
    working = load_encoder(lambda texts: seen.extend(texts) or letters(texts)).afresh()
    working.distances([["a", "b", "a"]], [["b"]])
    assert seen == ["b", "a"]


def test_a_file_that_was_edited_is_read_again(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for row in ([1, 0], [0, 1, 0]):
        (tmp_path / "own.py").write_text(f"def embed(texts): return [{row}] * len(texts)")
        assert load_encoder(f"{tmp_path}/own.py:embed").encode([["a"]]).tolist() == [row]


@pytest.mark.parametrize(
    ("source", "token"),
    [
        (letters, "<mask>"),
        (CharacterNgrams(EPISODES), "<mask>"),
        (Model(tokenizer=SimpleNamespace(mask_token=None)), "<mask>"),
        (Model(tokenizer=SimpleNamespace(mask_token="[MASK]")), "[MASK]"),
        (Model(mask_token="_", tokenizer=SimpleNamespace(mask_token="[MASK]")), "_"),
    ],
)
def test_an_encoder_knows_its_mask_token(source, token):
    assert load_encoder(source).mask_token == token


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[[1, np.nan if not t else 2] for t in texts]", "NaN or infinity"),
        ("np.zeros((len(texts), 3))", "only zeros"),
        ("np.ones((len(texts), 3))", "one and the same"),
        ("np.ones(len(texts))", r"shape \(4,\) for 4 texts"),
        ("np.ones((3, len(texts)))", r"shape \(3, 4\) for 4 texts"),
        ("[[1] * len(t) for t in texts]", "ValueError"),
        ("np.random.default_rng().normal(size=(len(texts), 9))", "another vector when it reads it again"),
        ("np.eye(len(texts))", "same length in every call|another vector"),
        ("1 / 0", "ZeroDivisionError .* json.py, line 4"),
    ],
)
def test_a_faulty_function_is_refused(function, body, message):
    with pytest.raises(StylelibError, match=message):
        load_encoder(function(body)).examine(TEXTS)


@pytest.mark.parametrize("source", [None, Model, np.eye(2)])
def test_what_is_no_encoder_is_refused(source):
    with pytest.raises(StylelibError, match="cannot be called"):
        load_encoder(source)


def test_some_zeros_are_counted():
    assert load_encoder(letters).examine(TEXTS) == {"dimensions": 2, "texts": 4, "zero vectors": 1}


def test_a_named_encoder_travels_to_a_worker(function):
    name = function("[[t.count('a'), t.count('b')] for t in texts]")
    arrived = pickle.loads(pickle.dumps(load_encoders({"mine": name})["mine"]))
    assert arrived.name == "mine"
    np.testing.assert_allclose(arrived.encode(EPISODES), EXPECTED, atol=1e-6)


def test_four_grams_keep_case_and_do_not_cross_documents():
    encoder = CharacterNgrams([["abcd", "ABCD"], ["wxyz"]])
    both, lower, joined = encoder.encode([["abcd", "ABCD"], ["abcd"], ["ab", "cd"]])
    assert both @ lower == pytest.approx(0.5**0.5)
    assert not joined.any()


def test_four_grams_by_name_take_their_weights_from_the_targets():
    encoder = load_encoder("character 4-grams")
    assert encoder.fitted([["abcd"], ["wxyz"]]).encode([["wxyz"]]).toarray().tolist() == [[0, 1]]
    assert search(encoder, [["wxyz"], ["wxyz"]], [["abcd"], ["wxyz"]])["rank"].tolist() == [2, 1]
    with pytest.raises(StylelibError, match="no vocabulary yet"):
        encoder.encode([["abcd"]])


def test_burrows_delta_is_the_mean_gap_between_z_scores():
    # The targets use "a" at the rates 3/4 and 1/4, so its z-scores are 1 and -1. "b" has the reverse.
    sides = [["A a", "a a"], ["a b"]], [["a a a b"], ["a b b b"]]
    np.testing.assert_allclose(load_encoder("Burrows's Delta").distances(*sides), [[1, 3], [1, 1]])
    assert search("Burrows's Delta", *sides)["rank"].tolist() == [1, 1.5]


def test_a_file_of_two_vectors_an_author_has_queries_and_targets(tmp_path):
    (tmp_path / "a.csv").write_text("author,x,y\na,1,0\nb,0,1\na,3,4\nb,0,2\n")
    encoder = load_encoder(tmp_path / "a.csv")
    np.testing.assert_allclose(encoder.stored_distances(["a", "b"]), [[0.4, 1], [0.2, 0]], atol=1e-12)
    with pytest.raises(StylelibError, match="cannot read a new text"):
        encoder.encode([["a"]])


def test_every_encoder_of_a_card_has_a_label_of_its_own(tmp_path, function):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "v.json").write_text('{"Ann": [1, 2]}')
    files = [tmp_path / folder / "v.json" for folder in "ab"]
    found = load_encoders([*files, letters, Model(), Model().encode, function("texts"), "character 4-grams"])
    assert list(found) == [
        *["letters", "Model (4)", "Model (5)", "json.py:f"],
        *["character 4-grams", "Burrows's Delta", "Random", "style", "v.json (1)", "v.json (2)"],
    ]
    assert found["v.json (1)"].stored_distances(["Ann"]) is None
    assert load_encoders({"Random": letters})["Random (1)"].kind == "encoder"


def test_a_chapters_baselines_are_labelled_in_order():
    entries = ["SBERT", "character 4-grams", letters, {"mine": letters, 2: letters}]
    found = load_baselines(entries, sbert=Model(weights=np.eye(2)[::-1]))
    assert list(found) == ["SBERT", "character 4-grams", "letters", "mine", "2"]
    np.testing.assert_allclose(found["SBERT"].encode(EPISODES), EXPECTED[:, ::-1], atol=1e-6)


@pytest.mark.parametrize(
    ("baselines", "message"),
    [
        (["one/model", "another/model"], "'model' is taken"),
        ([lambda texts: texts, lambda texts: texts], "a label of its own"),
        ([{"2": letters}, {2: letters}], "2 is taken"),
        ([{"UAR 10": letters}], "'UAR 10' is taken"),
        ("SBERT", "put it in a list"),
        (letters, "put it in a list"),
    ],
)
def test_mistaken_baselines(baselines, message):
    with pytest.raises(StylelibError, match=message):
        load_baselines(baselines, "")
