"""The user's own function from texts to vectors, or live model, as an encoder."""

import importlib.util
import inspect
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import numpy as np

from stylelib import cache, provenance
from stylelib.encoders.encoder import Encoder, Episodes, unit
from stylelib.errors import StylelibError
from stylelib.models import positions

_FUNCTION = "a function from a list of texts, even empty ones, to a row of finite numbers for each"
_BATCH = 256
_ROLES = {"encode_query": ["query"], "encode_document": ["document", "passage", "corpus"]}  # Their prompts.
_REPEATED = 0.1  # Rounding in bfloat16 moves a unit vector by less.


class Function(Encoder):
    """An episode is the mean of its documents' unit vectors. The code may change, so none is stored."""

    def __init__(self, source: Any, name: str) -> None:
        """`source` is a function, or an object with `encode`."""
        self.name, self._model = name, owner(source)
        # A model object's own call usually takes tensors, and its `encode` texts.
        self._function: Any = getattr(source, "encode", source)
        if isinstance(source, str | type) or not callable(self._function):
            raise self._error("cannot be called", f"give {_FUNCTION}, or an object whose `encode` is one")
        self._known: dict[str, Any] | None = None
        self._width: int | None = None
        self.tokenizer = tokenizer_of(self._model)
        vars(self).update(reading(self._model, self.tokenizer, self._function))
        # A function that wraps one model may cut or prompt as it likes, but passes the masks on to it.
        if inspect.isfunction(source) and not hasattr(source, "mask_token"):
            named = inspect.getclosurevars(source)
            models = [one for one in (named.globals | named.nonlocals).values() if tokenizer_of(one)]  # type: ignore[operator]
            if len(models) == 1:
                self._model, self.mask_token = models[0], tokenizer_of(models[0]).mask_token or "<mask>"

    def afresh(self) -> Self:
        fresh = super().afresh()
        fresh._known, fresh._width = {}, None
        return fresh

    def examine(self, texts: Sequence[str]) -> dict[str, Any]:
        found, some = super().examine(texts), [[text] for text in texts[:64:2]]
        first, second = self.encode(some), self.afresh().encode(some)
        if some and (first.shape != second.shape or np.linalg.norm(first - second, axis=1).max() > _REPEATED):
            raise self._error(
                "gives a text another vector when it reads it again",
                "turn off its dropout, or fit its vocabulary once, outside the call",
            )
        return found

    def encode(self, episodes: Episodes) -> np.ndarray:
        """A row of unit length for each episode, or of zeros if the function gives it no other."""
        checked, known = self._checked(episodes), {} if self._known is None else self._known
        new = list(dict.fromkeys(text for episode in checked for text in episode if text not in known))
        new.sort(key=len)  # A batch of like lengths needs little padding.
        for start in cache.progress(range(0, len(new), _BATCH), self.name, unit=" batches"):
            texts = new[start : start + _BATCH]
            vectors = self._vectors(texts)
            # A bag of words can be very wide, and is nearly all zeros.
            thin = np.count_nonzero(vectors) < 0.1 * vectors.size
            for text, row in zip(texts, vectors, strict=True):
                known[text] = (np.flatnonzero(row), row[row != 0]) if thin else (slice(None), row)
        sums = np.zeros((len(checked), self._width or 0), np.float32)
        for total, episode in zip(sums, checked, strict=True):
            for columns, values in map(known.__getitem__, episode):
                total[columns] += values
        return unit(sums)

    def _vectors(self, texts: list[str]) -> np.ndarray:
        try:
            with _evaluating(self._model):
                result = self._function(list(texts))
            result = result.detach().cpu().double() if hasattr(result, "detach") else result
            vectors = np.asarray(result.toarray() if hasattr(result, "toarray") else result, np.float64)
        except Exception as error:  # The user's code may raise anything.
            raise self._error(f"failed with {_cause(error)}", f"give {_FUNCTION}") from error
        if vectors.ndim != 2 or len(vectors) != len(texts) or self._width not in (None, vectors.shape[1]):
            remedy = "return a row for each, of the same length in every call"
            raise self._error(f"returned the shape {vectors.shape} for {len(texts)} texts", remedy)
        if not np.isfinite(vectors).all():
            raise self._error("returned NaN or infinity", "return zeros for a text with nothing to count")
        self._width = vectors.shape[1]
        return unit(vectors)


def owner(source: Any) -> Any:
    """The model behind a bound method or a partial of one, or else the function or object itself."""
    if isinstance(source, partial):
        return owner(source.func)
    return source.__self__ if inspect.ismethod(source) else source


def _keywords(function: Any) -> dict[str, Any]:
    """The keywords that a call will have: a method's defaults, and those that a partial binds."""
    if isinstance(function, partial):
        return _keywords(function.func) | function.keywords
    parameters = inspect.signature(function).parameters.values() if inspect.ismethod(function) else ()
    return {one.name: one.default for one in parameters if one.default is not one.empty}


def tokenizer_of(model: Any) -> Any:
    """The model's tokenizer as one of transformers', which static models such as model2vec's lack."""
    tokenizer: Any = getattr(model, "tokenizer", None)
    if hasattr(tokenizer, "convert_ids_to_tokens"):
        return tokenizer
    if not hasattr(tokenizer, "token_to_id"):
        return None
    from transformers import PreTrainedTokenizerFast

    usual = [("mask", "[MASK]"), ("mask", "<mask>"), ("unk", "[UNK]"), ("unk", "<unk>")]
    special = {f"{role}_token": token for role, token in usual if tokenizer.token_to_id(token) is not None}
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)


def reading(model: Any, tokenizer: Any, function: Any = None) -> dict[str, Any]:
    """An `Encoder`'s attributes that say how `model` reads, when it is called through `function`."""
    masks = (
        getattr(one, "mask_token", None) for one in (model, getattr(model, "tokenizer", None), tokenizer)
    )
    found = {"mask_token": next(filter(None, masks), "<mask>")}
    keywords = _keywords(function)
    limits = [keywords.get("max_length"), getattr(model, "max_seq_length", None)]
    if hasattr(model, "default_prompt_name"):  # It is sentence-transformers'.
        names = _ROLES.get(getattr(getattr(function, "func", function), "__name__", ""), ())
        usual = next((name for name in names if name in model.prompts), model.default_prompt_name)
        own = model.prompts.get(keywords.get("prompt_name") or usual) or ""
        found["prompt"] = own if keywords.get("prompt") is None else keywords["prompt"]
        for part in model:
            if hasattr(part, "auto_model"):
                limits.append(positions(part.auto_model.config.to_dict()))
            if hasattr(part, "pooling_output_dimension"):
                # sentence-transformers 5.3 has only the method.
                mode = getattr(part, "pooling_mode", None) or part.get_pooling_mode_str()
                found["pooling"] = mode if isinstance(mode, str) else "+".join(mode)
    # "No limit" comes as None, -1 or a huge number.
    limit = min((limit for limit in limits if limit and 0 < limit < 1e9), default=None)
    return found | {"token_limit": None if tokenizer is None else limit}


@contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """A torch module reads without dropout or gradients, and is then as its training loop left it."""
    if not (torch := sys.modules.get("torch")) or not isinstance(model, torch.nn.Module):
        yield
        return
    modes = [(part, part.training) for part in model.modules()]
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for part, mode in modes:
            part.training = mode


def _cause(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} ({str(error)[:200]}) in {Path(frame.filename).name}, line {frame.lineno}"


def imported(name: str) -> Any:
    """What `module:callable` or `file.py:callable` names."""
    place, _, attribute = name.rpartition(":")
    file = Path(place).expanduser().resolve() if place.endswith(".py") else None
    # A console script, unlike `python`, looks neither in the working directory nor beside a file.
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    try:
        if file:
            # Under a name of its own, so that the file may be called what an installed module is.
            spec: Any = importlib.util.spec_from_file_location(f"_encoder_{cache.digest(str(file))}", file)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
        else:
            module = importlib.import_module(place)
        function = attrgetter(attribute)(module)
    except Exception as error:  # Importing runs the user's code.
        raise StylelibError(
            f"Cannot load the encoder {name!r}, because of {_cause(error)}: give module:callable, for a "
            "module that is installed or in this folder, or path/to/file.py:callable."
        ) from error
    source = getattr(module, "__file__", None)
    provenance.models[name] = cache.digest(Path(source)) if source else "unknown"
    return function
