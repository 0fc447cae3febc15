import bert_score
import numpy as np
import pytest

from stylelib import StylelibError, bertscore
from stylelib.measures import edit_distance
from stylelib.measures.similarity import _CALIBRATION
from stylelib.models import locate

CANDIDATES = ["A cat sat on the mat.", " it rains 🙂 ", "No", "The committee put off its vote until March."]
REFERENCES = ["On the mat sat a cat!", "Rain is falling.", "Stocks fell.", "The vote was postponed."]


@pytest.fixture(scope="module")
def theirs():
    folder = locate("FacebookAI/roberta-base").folder
    scorer = bert_score.BERTScorer(model_type=str(folder), num_layers=10, use_fast_tokenizer=True)
    # The package asks for a leading space in a way that only transformers' retired slow tokenizers obey.
    scorer._tokenizer = type(scorer._tokenizer).from_pretrained(folder, add_prefix_space=True)
    return scorer.score(CANDIDATES, REFERENCES)[2].numpy()


@pytest.mark.slow
def test_f1_is_the_bert_score_packages(theirs, float32):
    np.testing.assert_allclose(bertscore(CANDIDATES, REFERENCES, rescale=False), theirs, atol=1e-4)
    np.testing.assert_allclose(
        bertscore(CANDIDATES, REFERENCES), (theirs - 0.814463) / (1 - 0.814463), atol=1e-3
    )


@pytest.mark.slow
def test_bfloat16_stays_close(theirs, monkeypatch):
    monkeypatch.setenv("STYLELIB_PRECISION", "bfloat16")
    np.testing.assert_allclose(bertscore(CANDIDATES, REFERENCES, rescale=False), theirs, atol=1e-3)


@pytest.mark.parametrize("model", _CALIBRATION)
def test_layers_and_baselines_are_the_packages(model):
    name = f"microsoft/{model}" if "deberta" in model else model
    layer = bert_score.utils.model2layers[name]
    baselines = np.loadtxt(
        f"{bert_score.__path__[0]}/rescale_baseline/en/{name}.tsv", delimiter=",", skiprows=1
    )
    assert _CALIBRATION[model] == (layer, pytest.approx(baselines[layer, 3]))


def test_odd_texts_score_finitely(tiny_backbone):
    texts = ["", "Hi", "🙂", "word " * 5000]
    assert bertscore(texts, texts, model=tiny_backbone, layer=1, rescale=False) == pytest.approx(
        [0, 1, 1, 1], abs=1e-5
    )


def test_mistakes(tiny_backbone):
    with pytest.raises(StylelibError, match="2 candidates and 1 references"):
        bertscore(["a", "b"], ["a"])
    with pytest.raises(StylelibError, match="no calibration"):
        bertscore(["a"], ["a"], model=tiny_backbone)


def test_edit_distance_by_hand():
    assert edit_distance(["kitten", "", "Ab"], ["sitting", "", "ab"]) == pytest.approx([3 / 7, 0, 1 / 2])
