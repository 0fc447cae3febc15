import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from safetensors.torch import load_file, save_file

from stylelib import StylelibError
from stylelib._checkpoints import _needed, locate
from stylelib._transformers import load_model


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


def complaint(port):
    """What `locate` says with the hub at this port of the loopback address."""
    code = "from stylelib._checkpoints import locate; locate('nobody/nothing')"
    environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HUB_OFFLINE": "0"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    return done.stderr.splitlines()[-1]


def test_an_unknown_model_and_no_network_are_told_apart():
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert "StylelibError: Unknown model 'nobody/nothing'" in complaint(server.server_port)
        server.shutdown()
    assert "connect to the network" in complaint(server.server_port)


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
