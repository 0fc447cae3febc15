"""Sentence encoders as author encoders: an episode is the mean of its documents' unit vectors."""

import json
import os
from collections.abc import Callable
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache, devices, provenance
from stylelib.downloads import from_archive
from stylelib.encoders.encoder import Encoder, Episodes, as_matrix, unit
from stylelib.encoders.function import reading, tokenizer_of
from stylelib.errors import StylelibError
from stylelib.files import atomic
from stylelib.models import Checkpoint, explained, opening, read_json

_CODE = [Path(__file__).with_name(name) for name in ("sentence.py", "encoder.py", "function.py")]
_GUARDS = {"weights_only": True, "ignore_mismatched_sizes": False}  # A model's settings cannot lift these.
_TOKENS = 512  # What is read of a document where neither the tokenizer nor the model has a limit.
_GRAPH = "saved_model.pb"


class _Averaging(Encoder):
    _key: list[Any]
    _embed: Callable[[list[str]], np.ndarray]

    def encode(self, episodes: Episodes) -> np.ndarray:
        if not (checked := self._checked(episodes)):
            return self.encode([[""]])[:0]

        def compute(texts: list[str]) -> list[bytes]:
            if not np.isfinite(vectors := self._embed(texts)).all():
                raise self._error("gives NaN", "check its weights")
            return [vector.tobytes() for vector in unit(vectors)]

        texts = [text for episode in checked for text in episode]
        rows = cache.per_text(f"{type(self).__name__} documents", self._key, texts, compute, chunk=4096)
        return unit(np.add.reduceat(as_matrix(rows), np.cumsum([0, *map(len, checked[:-1])])))


class SBERT(_Averaging):
    """Any sentence-transformers or transformers model. A `pooling` or `prompt` of None is the model's own."""

    def __init__(
        self, checkpoint: Checkpoint, trusted: bool, pooling: str | None = None, prompt: str | None = None
    ) -> None:
        self._checkpoint, self._trusted = checkpoint, trusted
        # For a plain decoder, sentence-transformers' default differs between its versions.
        self._pooling = pooling or (None if (checkpoint.folder / "modules.json").exists() else "mean")
        self._precision = devices.precision(exact=True)  # Fixed, since rounded weights cannot go back.
        if not checkpoint.whole and not (checkpoint.folder / "modules.json").exists():
            raise StylelibError(
                f"This machine's copy of {checkpoint.name!r} may lack the files that give its pooling and "
                "token limit: connect to the network once, or give the folder of a whole copy."
            )
        if not trusted and (code := _foreign_code(checkpoint)):
            raise StylelibError(
                f"The model {checkpoint.name!r} would run code of its own ({code[0]}): read that code, and "
                "if you trust it, pass trust_remote_code=True to load_encoder."
            )
        key = [checkpoint.revision, trusted, self._pooling, version("sentence-transformers"), _CODE]
        # Once for each revision, so that a rerun whose vectors are all cached loads no model.
        vars(self).update(json.loads(cache.arrays("checked models", key, self._check)["reading"].item()))
        self.pooling = self._pooling or self.pooling
        self.prompt: str = (self.prompt if prompt is None else prompt).lstrip()
        self._key = [key, self.prompt, devices.arithmetic(exact=True)]

    @cached_property
    def tokenizer(self) -> Any:
        return tokenizer_of(self._model)

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        with devices.loading(self._checkpoint):
            model = SentenceTransformer(
                str(self._checkpoint.folder),
                device=str(devices.device()),
                trust_remote_code=self._trusted,
                model_kwargs=dict(_GUARDS),
            ).to(self._precision)
            if self._pooling:
                _set_pooling(model, self._pooling)
        if hasattr(model[0], "auto_model"):
            # GPT-2 and its kin have no padding token. The library insists on one, though we pad nothing.
            model.tokenizer.pad_token = model.tokenizer.pad_token or model.tokenizer.eos_token
            model.max_seq_length = reading(model, model.tokenizer)["token_limit"] or _TOKENS
        return model

    def _check(self) -> dict[str, np.ndarray]:
        """sentence-transformers leaves missing weights random and keeps no report, so ask transformers."""
        checkpoint = self._checkpoint
        with devices.loading(checkpoint):
            places = {part["name"]: part["path"] for part in read_json(checkpoint, "modules.json")}
            for name, module in self._model.named_modules():
                if (model := getattr(module, "auto_model", None)) is None:
                    continue
                folder = checkpoint.folder / places[name] if name in places else model.name_or_path
                load = partial(type(model).from_pretrained, config=model.config, output_loading_info=True)
                missing = load(folder, **_GUARDS)[1]["missing_keys"]
                devices.require_weights(checkpoint.name, missing)
                devices.require_fit(module.tokenizer, getattr(model.config, "vocab_size", None))
                # Any weights that are still missing are the pooler's.
                if self._pooling == "pooler" and (missing or getattr(model, "pooler", None) is None):
                    raise ValueError("it has no weights for a pooler")
        return {"reading": np.array(json.dumps(reading(self._model, self.tokenizer)))}

    def _embed(self, texts: list[str]) -> np.ndarray:
        # sentence-transformers 5.3 drops outer white space and 6 keeps it, so neither is given any.
        texts, prompt, limit = [text.strip() for text in texts], self.prompt, self.token_limit
        encode = partial(self._model.encode, prompt=prompt, show_progress_bar=False)
        if not limit or not hasattr(self._model[0], "auto_model"):
            return encode(texts)
        # A tokenizer that adds no start token would leave the model nothing to read.
        blank = "" if prompt or self.tokenizer.num_special_tokens_to_add() else self.tokenizer.pad_token
        texts = [opening(text, limit).rstrip() or blank for text in texts]
        # Blank texts go by themselves, since there the prompt's own last space would be outermost.
        lengths = [
            min(count, limit) * bool(text) for count, text in zip(self._lengths(texts), texts, strict=True)
        ]

        def run(batch: list[int]) -> np.ndarray:
            chosen = [texts[row] for row in batch]
            return encode(chosen, prompt=prompt if chosen[0] else prompt.rstrip(), batch_size=len(batch))

        return np.array(devices.by_length(run, lengths))


def _set_pooling(model: Any, pooling: str) -> None:
    """Put `pooling` in place of the model's own. Any layers after that stay."""
    transformer = getattr(model[0], "auto_model", None)
    place = next((at for at, part in enumerate(model) if hasattr(part, "pooling_output_dimension")), None)
    if transformer is None or place is None:
        raise ValueError("it has no pooling to replace")
    if pooling == "pooler":
        forward = transformer.forward

        # sentence-transformers reads only the tokens' vectors, so the pooler's stands in for them.
        def pooled(**inputs: Any) -> Any:
            output = forward(**inputs)
            output.last_hidden_state = output.pooler_output[:, None].expand_as(output.last_hidden_state)
            return output

        transformer.forward, pooling = pooled, "cls"
    own = model[place]
    model[place] = type(own)(transformer.config.hidden_size, pooling, include_prompt=own.include_prompt)


def _foreign_code(checkpoint: Checkpoint) -> list[str]:
    """The classes that the model's files name outside its libraries.

    sentence-transformers imports these from a local folder whatever `trust_remote_code` says, and
    transformers may put a class of its own in their place without a word.
    """
    with explained(checkpoint.name):
        named = [module["type"] for module in read_json(checkpoint, "modules.json")]
        for path in checkpoint.folder.rglob("*config.json"):
            config = read_json(checkpoint, str(path.relative_to(checkpoint.folder)))
            if isinstance(automatic := config.get("auto_map"), dict):
                named += [automatic[kind] for kind in ("AutoConfig", "AutoModel") if kind in automatic]
            named += config.get("types", {}).values()  # A Router's parts.
            # Dense and WordEmbeddings give a dotted path here, and transformers a plain name.
            dotted = (config.get(key) or "" for key in ("activation_function", "tokenizer_class"))
            named += [name for name in dotted if "." in name]
        return [name for name in named if not name.startswith(("sentence_transformers.", "torch.nn."))]


class USE(_Averaging):
    """The Universal Sentence Encoder (Cer et al., 2018), or another SavedModel that embeds texts."""

    def __init__(self, name: str) -> None:
        # Otherwise TensorFlow takes all of the GPU's memory from torch, and logs its start at length.
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
        try:
            import tensorflow as tf
        except ImportError:
            raise StylelibError(f"{name} needs TensorFlow: run `pip install -e '.[tensorflow]'`.") from None

        folder = _folder_of(name)
        if not (folder / _GRAPH).is_file():
            _download(name, folder)
        provenance.models[name] = cache.digest(sorted(path for path in folder.rglob("*") if path.is_file()))
        self._key, self._tensor = [provenance.models[name], tf.__version__, _CODE], tf.constant
        with explained(name):
            self._model = tf.saved_model.load(str(folder))
            if (shape := self._embed(["One text.", "Another."]).shape)[:-1] != (2,):
                raise ValueError(f"it turns two texts into an array of shape {shape}, not into two vectors")

    def _embed(self, texts: list[str]) -> np.ndarray:
        batches = []
        for start in range(0, len(texts), 64):
            output = self._model(self._tensor(texts[start : start + 64]))
            # Some versions of the encoder name their one output.
            [vectors] = output.values() if isinstance(output, dict) else [output]
            batches.append(np.asarray(vectors, np.float32))
        return np.concatenate(batches)


def _folder_of(name: str) -> Path:
    """Where the SavedModel is, or will be once downloaded."""
    remote = name.startswith(("https://", "http://"))
    return cache.folder() / "tensorflow" / cache.digest(name) if remote else Path(name).expanduser()


def is_saved_model(name: str) -> bool:
    return name.startswith(("https://", "http://")) or (_folder_of(name) / _GRAPH).is_file()


def saved_model_command(name: str) -> str:
    """The command that downloads the SavedModel. It is empty if that is here."""
    here = (_folder_of(name) / _GRAPH).is_file()
    return "" if here else f"python -c \"import stylelib; stylelib.load_encoder('{name}')\""


def _download(handle: str, folder: Path) -> None:
    """TensorFlow Hub's protocol. Its own client no longer imports beside a current setuptools."""
    url = f"{handle}{'&' if '?' in handle else '?'}tf-hub-format=compressed"
    remedy = "give another handle or the folder of a copy"
    with atomic(folder) as scratch:
        from_archive(url, handle, lambda archive: archive.extractall(scratch, filter="data"), remedy)
        if not (scratch / _GRAPH).is_file():
            raise StylelibError(f"Cannot download a SavedModel from {handle}, which has none: {remedy}.")
