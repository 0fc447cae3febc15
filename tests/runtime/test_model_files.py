import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import tiny_models
from safetensors.torch import load_file, save_file

from stylelib import StylelibError, load_encoder
from stylelib.devices import load_model
from stylelib.models import _SMALL_FILES, _needed, _receipt, explained, locate, on_disk


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


def complaint(port):
    """What `locate` says with the hub at this port of the loopback address."""
    code = "from stylelib.models import locate; locate('nobody/nothing')"
    environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HUB_OFFLINE": "0"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    return done.stderr.splitlines()[-1]


def test_an_unknown_model_and_no_network_are_told_apart():
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert "StylelibError: Unknown model 'nobody/nothing'" in complaint(server.server_port)
        server.shutdown()
    assert "connect to the network" in complaint(server.server_port)


class GatedHub(EmptyHub):
    """Anyone may list a gated model's files, but not fetch them."""

    def do_GET(self):
        listing = {"id": "nobody/nothing", "sha": "a" * 40, "siblings": [{"rfilename": "config.json"}]}
        tree = [{"type": "file", "path": "config.json", "size": 2, "oid": "b" * 40}]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(tree if "/tree/" in self.path else listing).encode())

    def do_HEAD(self):
        self.send_response(401)
        self.send_header("X-Error-Code", "GatedRepo")
        self.end_headers()


@pytest.mark.slow
def test_a_gated_model_is_not_called_unknown(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with HTTPServer(("127.0.0.1", 0), GatedHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        said = complaint(server.server_port)
        server.shutdown()
    assert "is gated: accept its terms at https://huggingface.co/nobody/nothing," in said


def test_a_damaged_note_of_a_download_counts_as_none(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    receipt = _receipt("nobody/nothing", _SMALL_FILES)
    receipt.parent.mkdir()
    receipt.write_text('["/a/fol')
    assert on_disk("nobody/nothing") is None


def test_a_missing_package_is_not_blamed_on_the_model():
    with pytest.raises(StylelibError, match=r"no_such_tokenizer.*install the package"), explained("a/b"):
        import no_such_tokenizer  # noqa: F401


def test_a_missing_or_empty_folder_is_refused(tmp_path):
    with pytest.raises(StylelibError, match="neither a folder"):
        locate(tmp_path / "absent")
    with pytest.raises(StylelibError, match="holds no model"):
        locate(tmp_path)


def test_only_one_format_of_the_weights_is_fetched():
    files = ["config.json", "tf_model.h5", "pytorch_model.bin", "onnx/config.json", "training_args.bin"]
    assert _needed(files) == ["config.json", "pytorch_model.bin"]
    assert _needed([*files, "model.safetensors"]) == ["config.json", "model.safetensors"]


def test_damaged_weights_are_never_replaced_by_random_ones(tiny_backbone, tmp_path):
    folder = shutil.copytree(tiny_backbone, tmp_path / "model")
    file = folder / "model.safetensors"
    save_file({name: value.clone() for name, value in load_file(file).items() if "layer.1" not in name}, file)
    with pytest.raises(StylelibError, match="lacks 16 of its weights"):
        load_model(locate(folder))
    file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(StylelibError, match="Cannot load the model"):
        load_model(locate(folder))


def test_each_part_of_a_model_gets_its_weights():
    files = ["model.safetensors", "pytorch_model.bin", "2_Dense/pytorch_model.bin"]
    assert _needed(files) == ["model.safetensors", "2_Dense/pytorch_model.bin"]


def test_luar_comes_from_the_hub_without_its_code_unless_asked(tmp_path):
    files = {path.name: path.read_bytes() for path in Path(tiny_models.luar(tmp_path / "luar")).iterdir()}
    listing = {"id": "owner/luar", "sha": "a" * 40, "siblings": [{"rfilename": name} for name in files]}
    tree = [
        {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
        for name, data in files.items()
    ]

    class Hub(EmptyHub):
        def do_HEAD(self):
            answer = tree if "/tree/" in self.path else listing
            content = files.get(self.path.rpartition("/")[2], json.dumps(answer).encode())
            self.send_response(200)
            self.send_header("X-Repo-Commit", listing["sha"])
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
            self.send_header("Content-Length", len(content))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    code = """from stylelib.models import locate
for code in (False, True):
    print(len(list(locate("owner/luar", code=code).folder.glob("*.py"))))"""
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        environment = os.environ | hub | {"HF_HUB_CACHE": str(tmp_path / "hub")}
        done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
        server.shutdown()
    assert done.stdout.split() == ["0", "2"], done.stderr
    assert load_encoder("owner/luar").encode([["Hi"]]).shape == (1, 512)
