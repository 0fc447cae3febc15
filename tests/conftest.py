import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from hypothesis import settings

from stylelib.corpora.starter import nltk_folder

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _fresh_cache(tmp_path_factory):
    """Tests share the downloads of the real cache, but none of its results."""
    from stylelib.text import pipeline_folder
    from stylelib.text.tagging import DEFAULT_TAGGER

    homes = [str(nltk_folder("brown").parent.parent), os.environ.get("NLTK_DATA", "")]
    package = pipeline_folder(DEFAULT_TAGGER).parent
    cache = tmp_path_factory.mktemp("cache")
    (cache / "spacy").mkdir()
    (cache / "spacy" / DEFAULT_TAGGER).symlink_to(package)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STYLELIB_CACHE", str(cache))
        patch.setenv("NLTK_DATA", os.pathsep.join(filter(None, homes)))
        import nltk

        patch.setattr(nltk.data, "path", [homes[0], *nltk.data.path])
        yield


@pytest.fixture
def float32(monkeypatch):
    monkeypatch.setenv("STYLELIB_PRECISION", "float32")


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A random two-layer RoBERTa with the real tokenizer."""
    import torch
    from transformers import AutoTokenizer, RobertaConfig, RobertaModel

    from stylelib.models import locate

    folder = tmp_path_factory.mktemp("tiny-roberta")
    AutoTokenizer.from_pretrained(locate("FacebookAI/roberta-base").folder).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    RobertaModel(RobertaConfig(vocab_size=50265, max_position_embeddings=514, **sizes)).save_pretrained(
        folder
    )
    return str(folder)


@pytest.fixture(scope="session")
def brown():
    from stylelib.corpora import load_domains

    spec = {"corpus": "brown-imaginative", "train": 40, "test": 40}
    return load_domains({"imaginative": spec}, training_documents=24)[0]


@pytest.fixture
def served(tmp_path_factory):
    """An empty folder, and the loopback address at which it is served."""
    folder = tmp_path_factory.mktemp("served")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A copy of the notebooks and the book, so that tests leave the checkout's results alone."""
    from stylelib.runs.book import lay_out

    folder = tmp_path_factory.mktemp("home")
    lay_out(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STYLELIB_HOME", str(folder))
        yield folder
