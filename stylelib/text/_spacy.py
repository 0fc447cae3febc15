"""Loading a spaCy pipeline, and fetching it if it is missing."""

import importlib.util
import json
import re
import shutil
import subprocess
import sys
from functools import cache as memoised
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stylelib import cache, downloads, provenance
from stylelib.errors import StylelibError
from stylelib.files import atomic

DEFAULT_TAGGER = "en_core_web_sm"
PIPELINE_NAME = re.compile(r"[a-z]{2,3}(_[a-z0-9]+){2,3}")


@memoised
def load_pipeline(name: str, *, entities: bool) -> Any:
    """The pipeline for Penn tags and entities, or for universal tags. Neither loads more than it needs."""
    import spacy
    from thinc.api import NumpyOps

    # Only the parser can tell the auxiliary "have" from the main verb, which PertLE Grande masks.
    unused = ["senter", "lemmatizer", "parser" if entities else "ner"]
    nlp = spacy.load(pipeline_folder(name), exclude=unused)
    if nlp.lang == "en":
        # spaCy takes these words for "we'd" and "I'd".
        whole = ("wed", "Wed", "id", "Id")
        nlp.tokenizer.rules = {word: rule for word, rule in nlp.tokenizer.rules.items() if word not in whole}
    # Most of the time goes to matrix products, and NumPy's BLAS is quicker than the BLIS that spaCy bundles.
    ops = NumpyOps(use_blis=False)
    for _, component in nlp.pipeline:
        if hasattr(component, "model"):
            for layer in component.model.walk():
                layer.ops = ops
    return nlp


def pipeline_version(name: str) -> str:
    """What identifies a pipeline in a cache key or a record. It does not import spaCy, which is slow."""
    folder = pipeline_folder(name)
    content = cache.digest(sorted(path for path in folder.rglob("*") if path.is_file()))
    provenance.models[name] = f"{content[:12]} (spaCy {version('spacy')})"
    return provenance.models[name]


def pipeline_language(name: str) -> str:
    return json.loads((pipeline_folder(name) / "meta.json").read_bytes())["lang"]


@memoised
def pipeline_folder(name: str) -> Path:
    """The folder of a spaCy pipeline, which is downloaded if need be."""
    if (Path(name) / "config.cfg").is_file():
        return Path(name).resolve()
    failure = (
        f"Cannot find or download the spaCy pipeline {name!r}: check the name and the network, "
        "or give the pipeline's folder."
    )
    if not PIPELINE_NAME.fullmatch(name):
        raise StylelibError(failure)
    if (installed := importlib.util.find_spec(name)) and installed.origin:
        package = Path(installed.origin).parent
    else:
        package = cache.folder() / "spacy" / name
        if not package.is_dir():
            with cache.lock("spacy", "downloading a spaCy pipeline"):
                if not package.is_dir():
                    _download(name, package, failure)
    return next(package.glob("*/config.cfg")).parent


def _download(name: str, package: Path, failure: str) -> None:
    with atomic(package) as scratch:
        target = scratch / "download"
        command = [sys.executable, "-m", "spacy", "download", name, "--no-deps", "--target", str(target)]
        if subprocess.run(command, stdout=2, stderr=subprocess.DEVNULL).returncode == 0:
            shutil.copytree(target / name, scratch, dirs_exist_ok=True)
            shutil.rmtree(target)
        else:
            with downloads.unpacked(f"spacy-model-{name}", failure) as prefix:
                # Where a package lands in a prefix without Python depends on the tool.
                config = next(prefix.rglob(f"{name}/*/config.cfg"))
                shutil.copytree(config.parents[1], scratch, dirs_exist_ok=True)
