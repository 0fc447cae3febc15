"""Any sentence-transformers or transformers model as an encoder."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from stylelib import cache
from stylelib.devices import (
    arithmetic,
    device,
    equal_length_batches,
    loading,
    map_batches,
    opening,
    positions,
    precision,
    require_fit,
    require_weights,
)
from stylelib.encoders._averaging import as_rows, averaged
from stylelib.encoders._episodes import Encoder
from stylelib.encoders._pooling import own_pooling, set_pooling
from stylelib.errors import StylelibError
from stylelib.models import Checkpoint, explained, read_json, require_whole

# What a model's own settings may not turn off.
_GUARDS = {"weights_only": True, "ignore_mismatched_sizes": False}
# What is read of a document where neither the tokenizer nor the model has a limit.
_TOKENS = 512


class SBERT(Encoder):
    """A `pooling` or `prompt` of None is the model's own."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        trust_remote_code: bool = False,
        pooling: str | None = None,
        prompt: str | None = None,
    ) -> None:
        self._checkpoint, self._trusted, self._prompt = checkpoint, trust_remote_code, prompt
        # For a plain decoder, sentence-transformers' default differs between its versions.
        self._pooling = pooling or (None if (checkpoint.folder / "modules.json").exists() else "mean")
        # Fixed here, since weights that have been rounded cannot go back.
        self._precision, self._arithmetic = precision(), arithmetic()
        require_whole(checkpoint.name, checkpoint.folder)
        if not trust_remote_code and (code := _foreign_code(checkpoint)):
            raise StylelibError(
                f"The model {checkpoint.name!r} would run code of its own ({code[0]}): read that code, and "
                "if you trust it, pass trust_remote_code=True to load_encoder."
            )
        # Once for each revision, so that a rerun whose vectors are all cached loads no model.
        cache.arrays("checked models", self._key(), self._check)

    def encode(self, episodes: Iterable[Sequence[str]]) -> np.ndarray:
        """A row of unit length for each episode."""
        key = [self._key(), self._prompt, self._arithmetic]
        return averaged(episodes, "SBERT documents", key, self._embed)

    def _settings(self) -> dict[str, Any]:
        """The pooling and the prompt in use."""
        own = self._model.prompts.get(self._model.default_prompt_name) or ""
        prompt = own if self._prompt is None else self._prompt
        return {"pooling": self._pooling or own_pooling(self._model), "prompt": prompt.lstrip()}

    def _reading(self) -> tuple[Any, int] | None:
        # Static vectors have no tokenizer or limit.
        if not hasattr(self._model[0], "auto_model"):
            return None
        return self._model.tokenizer, self._model.max_seq_length

    def _key(self) -> list[Any]:
        code = [Path(__file__).with_name(name) for name in ("_sbert.py", "_averaging.py", "_pooling.py")]
        return [
            self._checkpoint.revision,
            self._trusted,
            self._pooling,
            version("sentence-transformers"),
            code,
        ]

    @cached_property
    def _model(self) -> Any:
        from sentence_transformers import SentenceTransformer

        with loading(self._checkpoint):
            model = SentenceTransformer(
                str(self._checkpoint.folder),
                device=str(device()),
                trust_remote_code=self._trusted,
                model_kwargs=dict(_GUARDS),
            ).to(self._precision)
        if self._pooling:
            set_pooling(model, self._pooling, self._checkpoint.name)
        if not hasattr(model[0], "auto_model"):
            return model
        # GPT-2 and its kin have no padding token. The library insists on one, though our batches need none.
        if model.tokenizer.pad_token is None:
            model.tokenizer.pad_token = model.tokenizer.eos_token
        # "No limit" comes as None, -1 or a huge number.
        limits = model.max_seq_length or 0, positions(model[0].auto_model.config.to_dict())
        model.max_seq_length = min((limit for limit in limits if 0 < limit < 1e9), default=_TOKENS)
        return model

    def _check(self) -> dict[str, np.ndarray]:
        """sentence-transformers leaves missing weights random and keeps no report, so ask transformers."""
        with loading(self._checkpoint):
            places = {part["name"]: part["path"] for part in read_json(self._checkpoint, "modules.json")}
            for name, module in self._model.named_modules():
                if (model := getattr(module, "auto_model", None)) is not None:
                    folder = self._checkpoint.folder / places[name] if name in places else model.name_or_path
                    _, report = type(model).from_pretrained(
                        folder, config=model.config, output_loading_info=True, **_GUARDS
                    )
                    require_weights(self._checkpoint.name, report["missing_keys"])
                    require_fit(self._checkpoint, module.tokenizer, getattr(model.config, "vocab_size", None))
                    untrained = any("pooler" in key for key in report["missing_keys"])
                    if self._pooling == "pooler" and (untrained or getattr(model, "pooler", None) is None):
                        raise StylelibError(
                            f"The model {self._checkpoint.name!r} has no weights for a pooler: choose "
                            "another pooling, such as cls."
                        )
        return {}

    def _embed(self, texts: list[str]) -> list[bytes]:
        # sentence-transformers 5.3 drops outer white space and 6 keeps it, so neither is given any.
        texts, prompt = [text.strip() for text in texts], self._settings()["prompt"]
        encode = partial(self._model.encode, prompt=prompt, show_progress_bar=False)
        if (reading := self._reading()) is None:
            return as_rows(encode(texts), self._checkpoint.name)
        tokenizer, limit = reading
        # A tokenizer that adds no start token would leave the model nothing to read.
        blank = "" if prompt or tokenizer.num_special_tokens_to_add() else tokenizer.pad_token
        texts = [opening(text, limit).rstrip() or blank for text in texts]
        ids = tokenizer([prompt + text for text in texts], truncation=True, max_length=limit)["input_ids"]
        # Blank texts go by themselves, since there the prompt's own last space would be outermost.
        lengths = [len(row) if text else 0 for row, text in zip(ids, texts, strict=True)]
        batches = list(equal_length_batches(lengths))

        def run(batch: list[int]) -> np.ndarray:
            chosen = [texts[row] for row in batch]
            return encode(chosen, prompt=prompt if chosen[0] else prompt.rstrip(), batch_size=len(batch))

        rows = [b""] * len(texts)
        for batch, vectors in zip(batches, map_batches(run, batches), strict=True):
            for row, vector in zip(batch, as_rows(vectors, self._checkpoint.name), strict=True):
                rows[row] = vector
        return rows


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
