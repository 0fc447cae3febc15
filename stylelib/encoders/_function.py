"""The user's own function from texts to vectors, as an encoder."""

import importlib.util
import re
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import numpy as np
from scipy import sparse

from stylelib import cache, provenance
from stylelib.cache import progress
from stylelib.encoders._episodes import Encoder, as_episodes, unit
from stylelib.encoders._names import split_name
from stylelib.errors import StylelibError

_BATCH = 256


def is_function(name: str) -> bool:
    """Whether `name` is `module:callable` or `file.py:callable`."""
    return bool(re.fullmatch(r"([\w.]+|.+\.py):[\w.]+", name)) and not Path(name).expanduser().exists()


def encoder_label(encoder: Any) -> str:
    """What tables call an encoder: the last part of its name, or a live one's own name or else its type's."""
    if isinstance(encoder, str | Path):
        return Path(split_name(str(encoder))[0]).name
    return getattr(encoder, "__name__", type(encoder).__name__)


class Function(Encoder):
    """An episode is the mean of its documents' unit vectors. The code may change, so none is stored."""

    def __init__(self, source: Any) -> None:
        """`source` is a function, an object with `encode`, or the `module:callable` that names either."""
        self._name = source if isinstance(source, str) else encoder_label(source)
        self._source = _load(source) if isinstance(source, str) else source
        # A model object's own call usually takes tensors, and its `encode` texts.
        self._function: Any = getattr(self._source, "encode", self._source)
        if isinstance(self._source, str | type) or not callable(self._function):
            raise StylelibError(
                f"The encoder {self._name!r} cannot be called: give a function from texts to vectors, or an "
                "object with `encode`. Vectors that are already made go in a file, or to `probe`."
            )
        if hasattr(self._function, "save_pretrained") and hasattr(self._function, "forward"):
            raise StylelibError(
                f"The encoder {self._name!r} reads tokens, not texts: give a function that tokenises the "
                "texts and pools its output, or save it with its tokenizer and give the folder."
            )
        # A live function or model can change between two calls, as when it is trained further.
        self._known: dict[str, Any] | None = {} if isinstance(source, str) else None
        self._width: int | None = None

    def afresh(self) -> Self:
        """A copy for one piece of work, which reads each text once and recalls nothing from before."""
        fresh = copy(self)
        fresh._known, fresh._width = {}, None
        return fresh

    @property
    def mask_token(self) -> str:
        owners = self._source, getattr(self._source, "tokenizer", None)
        return next(filter(None, (getattr(owner, "mask_token", None) for owner in owners)), "<mask>")

    def encode(self, episodes: Iterable[Sequence[str]]) -> np.ndarray:
        """A row of unit length for each episode, or of zeros if the function gives it no other."""
        checked, known = as_episodes(episodes), {} if self._known is None else self._known
        new = list(dict.fromkeys(text for episode in checked for text in episode if text not in known))
        new.sort(key=len)  # A batch of like lengths needs little padding.
        for start in progress(range(0, len(new), _BATCH), self._name, unit=" batches"):
            texts = new[start : start + _BATCH]
            vectors = self._vectors(texts)
            rows: list[tuple[Any, np.ndarray]]
            # A bag of words can be very wide, and is nearly all zeros.
            if np.count_nonzero(vectors) < 0.1 * vectors.size:
                rows = [(np.flatnonzero(row), row[row != 0]) for row in vectors]
            else:
                rows = [(slice(None), row) for row in vectors]
            known.update(zip(texts, rows, strict=True))
        sums = np.zeros((len(checked), self._width or 0), np.float32)
        for total, episode in zip(sums, checked, strict=True):
            for text in episode:
                columns, values = known[text]
                total[columns] += values
        return unit(sums)

    def _vectors(self, texts: list[str]) -> np.ndarray:
        try:
            with _evaluating(self._source):
                result = self._function(list(texts))
        except Exception as error:  # The user's code may raise anything.
            frames = traceback.extract_tb(error.__traceback__)[1:]
            if not frames:
                raise self._error(f"raised {_cause(error)}", "make it take a list of strings") from error
            place = f"{Path(frames[0].filename).name}, line {frames[0].lineno}"
            empty = ", and let it take an empty text, as edits leave some" if "" in texts else ""
            raise self._error(f"raised {_cause(error)}", f"look at {place}{empty}") from error
        if hasattr(result, "detach"):
            result = result.detach().cpu().double()
        try:
            vectors = np.asarray(result.toarray() if sparse.issparse(result) else result, np.float64)
        except (TypeError, ValueError, RuntimeError):
            raise self._error(
                f"returned a {type(result).__name__} that is no table of numbers",
                "return rows of one length, a row for each text, as one array or tensor",
            ) from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.shape[1]:
            raise self._error(
                f"returned the shape {vectors.shape} for {len(texts)} texts",
                f"return a row for each, of shape ({len(texts)}, dimensions)",
            )
        if self._width not in (None, vectors.shape[1]):
            raise self._error(
                f"returned the shape {vectors.shape} after rows of {self._width}",
                "fix its vocabulary or dimensions once, outside the call",
            )
        if bad := (~np.isfinite(vectors).all(axis=1)).sum():
            raise self._error(
                f"returned NaN or infinity for {bad} of {len(texts)} texts",
                "return finite numbers, and zeros for a text that has nothing to count",
            )
        self._width = vectors.shape[1]
        return unit(vectors)

    def _error(self, fault: str, remedy: str) -> StylelibError:
        return StylelibError(f"The encoder {self._name!r} {fault}: {remedy}.")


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
    return f"{type(error).__name__} ({' '.join(str(error).split())[:200]})"


def _import(place: str) -> ModuleType:
    file = Path(place).expanduser().resolve() if place.endswith(".py") else None
    # A console script, unlike `python`, looks neither in the working directory nor beside a file.
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    if file is None:
        return importlib.import_module(place)
    # Under a name of its own, so that the file may be called what an installed module is.
    spec: Any = importlib.util.spec_from_file_location(f"_encoder_{cache.digest(str(file))}", file)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _load(name: str) -> Any:
    place, _, attribute = name.rpartition(":")
    try:
        module = _import(place)
        function = attrgetter(attribute)(module)
    except Exception as error:  # Importing runs the user's code.
        raise StylelibError(
            f"Cannot load the encoder {name!r}, because of {_cause(error)}: give module:callable, for a "
            "module that is installed or in this folder, or path/to/file.py:callable."
        ) from error
    source = getattr(module, "__file__", None)
    provenance.models[name] = cache.digest(Path(source)) if source else "unknown"
    return function
