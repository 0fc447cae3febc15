"""A reader's own function or object, wherever an encoder's name goes."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from stylelib import StylelibError, load_encoder
from stylelib.encoders import CharacterNgrams, load_baselines

EPISODES = [["aaa", "bb"], ["aaabbbb"]]
# The mean of the unit vectors (1, 0) and (0, 1), and the direction of (3, 4).
EXPECTED = np.array([[0.5**0.5, 0.5**0.5], [0.6, 0.8]])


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


@pytest.mark.parametrize("source", [letters, Model(), Model().encode])
def test_an_episode_is_the_mean_of_its_documents_unit_vectors(source):
    np.testing.assert_allclose(load_encoder(source).encode(EPISODES), EXPECTED, atol=1e-6)


def test_an_encoder_of_episodes_stays_itself():
    encoder = CharacterNgrams(EPISODES)
    assert load_encoder(encoder) is encoder


def test_a_text_is_encoded_once_in_a_call():
    seen = []
    load_encoder(lambda texts: seen.extend(texts) or letters(texts)).encode([["a", "b", "a"], ["b"]])
    assert seen == ["a", "b"]


def test_a_model_that_has_changed_is_asked_again():
    model = Model()
    encoder, fit = load_encoder(model), load_baselines([model], "")["Model"]
    for expected in (EXPECTED, EXPECTED[:, ::-1]):
        for found in (encoder, fit([]), load_encoder(model)):
            np.testing.assert_allclose(found.encode(EPISODES), expected, atol=1e-6)
        model.weights = model.weights[::-1]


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
    ("source", "message"),
    [
        (None, "cannot be called"),
        (Model, "'Model' cannot be called"),
        (lambda texts: [1] * len(texts), r"returned the shape \(3,\) for 3 texts"),
        (lambda texts: 1 / 0, "raised ZeroDivisionError.*look at test_live_encoders.py, line"),
    ],
)
def test_a_faulty_encoder_is_refused(source, message):
    with pytest.raises(StylelibError, match=message):
        load_encoder(source).encode(EPISODES)


def test_baselines_are_labelled_in_order_and_loaded_only_when_used():
    entries = ["SBERT", "owner/absent", Path("models/gone"), letters, Model(), {"mine": letters, 2: letters}]
    fits = load_baselines(entries, sbert=Model(weights=np.eye(2)[::-1]))
    assert list(fits) == ["SBERT", "absent", "gone", "letters", "Model", "mine", "2"]
    np.testing.assert_allclose(fits["SBERT"]([]).encode(EPISODES), EXPECTED[:, ::-1], atol=1e-6)
    np.testing.assert_allclose(fits["mine"]([]).encode(EPISODES), EXPECTED, atol=1e-6)
    assert fits["mine"]([]) is fits["mine"](EPISODES)


def test_baselines_may_be_one_mapping():
    fits = load_baselines({"mine": letters}, "")
    np.testing.assert_allclose(fits["mine"]([]).encode(EPISODES), EXPECTED, atol=1e-6)


def test_four_grams_take_their_weights_from_the_episodes_to_be_searched():
    [fit] = load_baselines(["character 4-grams"], "").values()
    assert fit([["abcd"], ["wxyz"]]).encode([["wxyz"]]).toarray().tolist() == [[0, 1]]
    assert fit([["abcd"]]).encode([["wxyz"]]).toarray().tolist() == [[0]]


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
