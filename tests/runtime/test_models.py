"""Finding and downloading models, from a hub that the tests serve on the loopback address."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import huggingface_hub
import pytest
import tiny_models
import torch

from stylelib import StylelibError, load_encoder
from stylelib.devices import by_length
from stylelib.encoders import train_uar
from stylelib.models import explained, locate, on_disk

SHA = "a" * 40
WANTED = ["2_Dense/pytorch_model.bin", "bpe.codes", "config.json", "model.safetensors"]
FILES = [*WANTED, "model.py", "pytorch_model.bin", "tf_model.h5", "onnx/config.json", "training_args.bin"]


class Hub(BaseHTTPRequestHandler):
    """It has owner/open, and owner/gated, whose files anyone may list but not fetch."""

    def do_HEAD(self):
        listing = {"id": "owner/open", "sha": SHA, "siblings": [{"rfilename": name} for name in FILES]}
        tree = [
            {"type": "file", "path": name, "size": 2, "oid": hashlib.sha1(name.encode()).hexdigest()}
            for name in FILES
        ]
        content = json.dumps(
            {} if "/resolve/" in self.path else tree if "/tree/" in self.path else listing
        ).encode()
        gated = "gated/resolve/" in self.path
        self.send_response(401 if gated else 200 if "/owner/" in self.path else 404)
        self.send_header("X-Error-Code", "GatedRepo" * gated)
        self.send_header("X-Repo-Commit", SHA)
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


LOCATE = """
import sys
from stylelib.models import StylelibError, locate
for name in sys.argv[1:]:
    try:
        folder = locate(name.rstrip("+"), code=name.endswith("+")).folder
        print(*sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.*")))
    except StylelibError as error:
        print(error)
"""


@pytest.mark.slow
def test_only_the_needed_files_are_fetched_and_each_failure_has_its_remedy(tmp_path):
    def located(*names):
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        environment = os.environ | hub | {"HF_HUB_CACHE": str(tmp_path), "STYLELIB_CACHE": str(tmp_path)}
        return subprocess.check_output(
            [sys.executable, "-c", LOCATE, *names], env=environment, text=True
        ).splitlines()

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        plain, trusted, gated, unknown = located("owner/open", "owner/open+", "owner/gated", "nobody/nothing")
        server.shutdown()
    assert (plain.split(), set(trusted.split())) == (WANTED, {*WANTED, "model.py"})
    assert "GatedRepoError" in gated and "accept its terms" in gated
    assert "check its spelling" in unknown
    kept, offline = located("owner/open", "nobody/nothing")
    assert kept == trusted and "the network" in offline


def test_offline_a_copy_that_may_be_partial_is_a_backbone_but_no_sentence_encoder(tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    folder = Path(tiny_models.sentence_transformer(tmp_path / "models--owner--part" / "snapshots" / SHA))
    monkeypatch.setattr(huggingface_hub, "model_info", offline)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    name = f"owner/part@{SHA}"
    (folder / "modules.json").rename(tmp_path / "aside")  # AutoModel never fetches it.
    with pytest.raises(StylelibError, match="may lack the files that give its pooling and token limit"):
        load_encoder(name)
    assert train_uar([["a"] * 16, ["b"] * 16], backbone=name, steps=1).training["revision"] == SHA
    (tmp_path / "aside").rename(folder / "modules.json")
    assert (load_encoder(name).token_limit, on_disk(name), on_disk("owner/absent")) == (128, True, False)


def test_a_missing_package_is_not_blamed_on_the_model():
    with pytest.raises(StylelibError, match=r"no_such_tokenizer.*install the package"), explained("a/b"):
        import no_such_tokenizer  # noqa: F401


def test_a_missing_or_empty_folder_is_refused(tmp_path):
    with pytest.raises(StylelibError, match="is no folder"):
        locate(tmp_path / "absent")
    with pytest.raises(StylelibError, match="has no weights"):
        locate(tmp_path)


@pytest.fixture
def two_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_results_keep_their_order_and_torch_gets_its_cores_back(two_cores):
    lengths = [3, 1, 2, 1, 3, 3, 7]
    found = by_length(lambda batch: [(row, len(batch)) for row in batch], lengths)
    assert found == list(enumerate([3, 2, 1, 2, 3, 3, 1]))
    with pytest.raises(ZeroDivisionError):
        by_length(lambda batch: [1 / row for row in batch], [2, 1, 3])
    assert torch.get_num_threads() == 2
