"""Other architectures than RoBERTa's, and the guards on every path that loads a model."""

import json
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import tiny_models
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from stylelib import StylelibError, bertscore, load_encoder
from stylelib.encoders import train_uar
from stylelib.text import Window, paraphrase

pytestmark = [pytest.mark.usefixtures("float32"), pytest.mark.filterwarnings("ignore:The encoder")]

AUTHORS = [[f"{word} sold {count} figs." for count in range(16)] for word in ("We", "They", "Ann", "Bob")]
LONG = "figs " * 600
USES = {
    "encoder": load_encoder,
    "backbone": lambda folder: train_uar(
        AUTHORS, backbone=str(folder), backbone_layers=2, recipe="paper", steps=1
    ),
    "BERTScore": lambda folder: bertscore(["a"], ["b"], model=str(folder), layer=2, rescale=False),
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    kinds = ("sentence_transformer", "chinese_bert", "luar", "strap")
    return {kind: getattr(tiny_models, kind)(tmp_path_factory.mktemp(kind)) for kind in kinds}


@pytest.fixture
def copy(originals, tmp_path):
    return lambda kind: shutil.copytree(originals[kind], tmp_path / kind)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@torch.no_grad()
def mean_state(folder, ids):
    mean = AutoModel.from_pretrained(folder)(torch.tensor([ids]))[0][0].mean(0)
    return mean / mean.norm()


@pytest.mark.parametrize(
    ("kind", "settings", "limit"),
    [
        ("roberta", {"max_position_embeddings": 66}, 64),
        ("bert", {"max_position_embeddings": 66}, 66),
        ("xlnet", {"d_model": 32, "n_head": 2, "d_inner": 16}, 512),
    ],
)
def test_a_tokenizer_that_states_no_limit(tmp_path, kind, settings, limit):
    folder = tiny_models.other_encoder(tmp_path, kind, **settings)
    ids = AutoTokenizer.from_pretrained(folder)(LONG, truncation=True, max_length=limit)["input_ids"]
    np.testing.assert_allclose(load_encoder(folder).encode([[LONG]])[0], mean_state(folder, ids), atol=1e-5)
    if kind == "roberta":
        assert bertscore([LONG], [LONG], model=folder, layer=1, rescale=False) == pytest.approx([1])
        with pytest.raises(StylelibError, match="64 tokens at most"):
            train_uar(AUTHORS, backbone=folder, tokens=65, steps=1)


def test_bertweet_is_an_encoder_and_no_backbone(tmp_path):
    folder = tiny_models.bertweet(tmp_path)
    expected = mean_state(folder, [0, *[4] * 126, 2])
    np.testing.assert_allclose(load_encoder(folder).encode([[LONG]])[0], expected, atol=1e-5)
    with pytest.raises(StylelibError, match="name another backbone"):
        Window(folder).cut([LONG])


def test_deberta_runs_where_the_precision_is_bfloat16(tmp_path, monkeypatch):
    settings = {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}
    folder = tiny_models.other_encoder(tmp_path, "deberta", **settings)

    def scores():
        return bertscore(AUTHORS[0], AUTHORS[1], model=folder, layer=2, rescale=False)

    exact = scores()
    monkeypatch.setenv("STYLELIB_PRECISION", "bfloat16")
    np.testing.assert_allclose(scores(), exact, atol=1e-6)
    uar = train_uar(AUTHORS, backbone=folder, trained_layers=1, recipe="paper", steps=1)
    np.testing.assert_allclose(np.linalg.norm(uar.encode(AUTHORS), axis=1), 1, atol=1e-5)


def test_a_uar_on_some_layers_of_modernbert_saves_and_loads(tmp_path):
    modern = tiny_models.other_encoder(tmp_path / "modern", "modernbert", num_hidden_layers=4)
    layers = {"backbone_layers": 2, "trained_layers": 2, "recipe": "paper"}
    uar = train_uar(AUTHORS, backbone=modern, steps=1, **layers)
    uar.save(tmp_path / "uar")
    np.testing.assert_allclose(load_encoder(tmp_path / "uar").encode(AUTHORS), uar.encode(AUTHORS), atol=1e-6)


def test_roberta_large_is_read_at_layer_17_and_rescaled(tmp_path):
    import bert_score

    folder = tiny_models.roberta(tmp_path / "roberta-large", layers=24)
    pairs = ["We sold the boat.", "Figs again!"], ["The boat was sold.", "No more figs, please."]
    # Under transformers 5, bert-score's own request for a leading space is ignored.
    theirs = shutil.copytree(folder, tmp_path / "reference")
    edit(theirs / "tokenizer_config.json", add_prefix_space=True)
    raw = bert_score.score(*pairs, model_type=str(theirs), num_layers=17)[2].numpy()
    np.testing.assert_allclose(bertscore(*pairs, model=folder), (raw - 0.83122575) / 0.16877425, atol=1e-4)


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("fault", ["missing", "shape", "cut", "absent", "config", "tokenizer"])
def test_a_damaged_checkpoint_is_refused(originals, copy, use, fault):
    folder = copy("sentence_transformer")
    file = folder / "model.safetensors"
    weights = load_file(Path(originals["sentence_transformer"], file.name))
    name = "encoder.layer.1.output.dense.weight"
    if fault == "missing":
        save_file({key: value for key, value in weights.items() if key != name}, file)
    elif fault == "shape":
        save_file(weights | {name: torch.zeros(3, 3)}, file)
        edit(folder / "sentence_bert_config.json", model_args={"ignore_mismatched_sizes": True})
    elif fault == "cut":
        file.write_bytes(file.read_bytes()[:-9])
    elif fault == "absent":
        file.unlink()
    elif fault == "config":
        (folder / "config.json").write_text('{"model_type": "rob')
    else:
        for part in ("tokenizer.json", "vocab.json"):
            (folder / part).unlink()
    with pytest.raises(StylelibError, match=r"[Tt]he model"):
        USES[use](folder)


@pytest.mark.parametrize("kind", ["sentence_transformer", "chinese_bert", "luar", "strap"])
def test_a_bin_file_is_neither_unpickled_nor_read_if_cut(originals, copy, kind):
    folder = copy(kind)
    file = folder / "pytorch_model.bin"
    weights = torch.load(file) if file.exists() else load_file(Path(originals[kind], "model.safetensors"))
    (folder / "model.safetensors").unlink(missing_ok=True)
    (folder / "sentence_bert_config.json").write_text('{"model_args": {"weights_only": false}}')
    use = {"chinese_bert": USES["backbone"], "strap": lambda name: paraphrase(["Hi"], model=name)}.get(
        kind, load_encoder
    )
    torch.save(weights | {"object": Fraction(1, 2)}, file)
    with pytest.raises(StylelibError, match="pickled objects"):
        use(folder)
    for zipped in (True, False):
        torch.save(weights, file, _use_new_zipfile_serialization=zipped)
        file.write_bytes(file.read_bytes()[:-5000])
        with pytest.raises(StylelibError, match="Cannot load the model"):
            use(folder)


POOLING = """
from sentence_transformers.models import Pooling

class Negated(Pooling):
    def forward(self, features):
        features = super().forward(features)
        return features | {"sentence_embedding": -features["sentence_embedding"]}
"""


MODEL = """
from transformers import RobertaModel

class Negated(RobertaModel):
    def forward(self, input_ids, attention_mask, **options):
        output = super().forward(input_ids, attention_mask, return_dict=True)
        output.last_hidden_state = -output.last_hidden_state
        return output
"""


@pytest.mark.parametrize("code", [POOLING, MODEL], ids=["module", "model"])
def test_a_models_own_code_runs_only_when_asked(originals, copy, tmp_path, monkeypatch, code):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    folder, trace = copy("sentence_transformer"), tmp_path / "trace"
    (folder / "own.py").write_text(f"open({str(trace)!r}, 'w').close()\n{code}")
    if code == MODEL:
        edit(folder / "config.json", auto_map={"AutoModel": "own.Negated"})
    else:
        modules = folder / "modules.json"
        modules.write_text(modules.read_text().replace("sentence_transformers.models.Pooling", "own.Negated"))
    with pytest.raises(StylelibError, match="pass trust_remote_code=True"):
        load_encoder(folder)
    assert not trace.exists()
    plain = load_encoder(originals["sentence_transformer"]).encode([["Hi"]])
    np.testing.assert_allclose(
        load_encoder(folder, trust_remote_code=True).encode([["Hi"]]), -plain, atol=1e-6
    )
