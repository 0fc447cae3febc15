"""Loading and running transformers: device, precision and batches."""

import ctypes
import inspect
import os
import platform
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch.nn import functional

from stylelib.errors import StylelibError, unknown
from stylelib.models import Checkpoint, explained, positions, read_json

_TRANSFORMERS = version("transformers")
_MOST_THREADS = 4  # Beyond this, threads mostly wait for Python's lock.
# The default BLAS is the quickest on Intel's processors, but leaves AVX-512 unused on AMD's.
_AMD = Path("/proc/cpuinfo").exists() and "AuthenticAMD" in Path("/proc/cpuinfo").read_text()


def _chosen(variable: str, *valid: str) -> str:
    if (value := os.environ.get(variable, "")) not in ("", *valid):
        raise unknown(variable, value, valid)
    return value


def device() -> torch.device:
    """A GPU if there is one, unless `STYLELIB_DEVICE` is `cpu`."""
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return torch.device(_chosen("STYLELIB_DEVICE", "cpu", found) or found)


def precision(*, exact: bool = False) -> torch.dtype:
    """What `STYLELIB_PRECISION` says, or else bfloat16 if the hardware has it.

    An encoder that others published is measured `exact`: bfloat16 changes which of two near texts is nearer.
    """
    if chosen := _chosen("STYLELIB_PRECISION", "float32", "bfloat16"):
        return getattr(torch, chosen)
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)  # Emulated, it is slower.
    else:
        native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native and not exact else torch.float32


def autocast(model: Any, dtype: torch.dtype | None = None) -> Any:
    """The model's matrix products in `dtype` or `precision()`, with its weights left in float32."""
    # The first DeBERTa would mask its half-precision scores with float32's minimum, which overflows.
    mixed = (dtype := dtype or precision()) != torch.float32 and model.config.model_type != "deberta"
    # Inside another such block, cached copies of the weights would outlive a step of training.
    return torch.autocast(device().type, dtype if mixed else None, enabled=mixed, cache_enabled=False)


def arithmetic(exact: bool = False) -> list[str]:
    """The part of a cache key that says how a transformer's output was computed."""
    return [device().type, str(precision(exact=exact)), torch.__version__, _TRANSFORMERS]


@contextmanager
def quiet() -> Iterator[None]:
    """Mute transformers' reports, as of the layers that we leave out on purpose."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def loading(checkpoint: Checkpoint) -> Iterator[None]:
    """Load quietly, and turn a failure into one sentence."""
    with quiet(), explained(checkpoint.name):
        yield


@cache
def load_tokenizer(checkpoint: Checkpoint) -> Any:
    from transformers import AutoTokenizer, RobertaConfig

    with loading(checkpoint):
        config = read_json(checkpoint)
        # LUAR's own configuration class is in its remote code.
        options = {"config": RobertaConfig()} if config.get("model_type") == "LUAR" else {}
        tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder, trust_remote_code=False, **options)
        require_fit(tokenizer, config.get("vocab_size"))
        # Chinese BERT's tokenizer, for one, states no limit.
        tokenizer.model_max_length = min(tokenizer.model_max_length, positions(config))
        return tokenizer


def require_fit(tokenizer: Any, embeddings: int | None) -> None:
    """Stop at a tokenizer that is another model's, or empty because its files are missing."""
    if not len(tokenizer.all_special_ids) < tokenizer.vocab_size <= (embeddings or tokenizer.vocab_size):
        raise ValueError(f"its tokenizer, with {tokenizer.vocab_size} tokens, does not fit its weights")


def require_weights(name: str, missing: Iterable[str]) -> None:
    """Stop at weights that a library would leave random. Many checkpoints have none for their pooler."""
    if keys := sorted(key for key in missing if "pooler" not in key):
        raise StylelibError(f"The model {name!r} lacks {len(keys)} of its weights ({keys[0]}): get it again.")


def load_model(
    checkpoint: Checkpoint, kind: str = "AutoModel", *, layers: int | None = None, dtype: Any = torch.float32
) -> Any:
    """The model on `device()`, with its first `layers` layers. No weight is left random."""
    import transformers

    with loading(checkpoint):
        # transformers imports this file from a local folder whatever `trust_remote_code` says.
        if (checkpoint.folder / "custom_generate" / "generate.py").exists():
            raise ValueError("its folder custom_generate has code of its own, which is not run")
        config = transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
        if kind == "AutoModel" and config.is_encoder_decoder:
            raise ValueError("it has a decoder, unlike RoBERTa or BERT")
        if layers is not None:
            if not 1 <= layers <= config.num_hidden_layers:
                raise ValueError(f"it has {config.num_hidden_layers} layers, so it cannot keep {layers}")
            config.num_hidden_layers = layers
            for setting in ("layer_types", "mlp_layer_types", "attention_window"):  # One entry a layer.
                if isinstance(entries := vars(config).get(setting), list):
                    setattr(config, setting, entries[:layers])
        guards = {"weights_only": True, "trust_remote_code": False, "output_loading_info": True}
        model, report = getattr(transformers, kind).from_pretrained(
            checkpoint.folder, config=config, dtype=dtype, **guards
        )
    # Pegasus's positions are sine waves, which transformers computes.
    missing, sines = report["missing_keys"], config.model_type == "pegasus"
    require_weights(checkpoint.name, (key for key in missing if not (sines and "embed_positions" in key)))
    model.pooler = None  # We pool the hidden states ourselves.
    return model.to(device()).eval()


def equal_length_batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Positions grouped by length. No work goes on padding, and no result depends on its neighbours."""
    # On a processor, activations that fit its cache beat larger batches.
    tokens = 2048 if device().type == "cpu" else 32768
    groups = defaultdict(list)
    for position, length in enumerate(lengths):
        groups[length].append(position)
    for length, group in sorted(groups.items()):
        size = max(1, tokens // max(1, length))
        for start in range(0, len(group), size):
            yield group[start : start + size]


def cache_argument(model: Any) -> str:
    """The name of the model's attention cache, going in and coming out. transformers 5 changed it."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def by_length(function: Callable[[list[int]], Iterable[Any]], lengths: Sequence[int]) -> list[Any]:
    """A result for each position, in order. `function` gives those of one of the `equal_length_batches`."""
    batches = list(equal_length_batches(lengths))
    found = dict(zip(chain(*batches), chain(*_side_by_side(function, batches)), strict=True))
    return [found[position] for position in range(len(lengths))]


def _side_by_side(function: Callable[[Any], Any], batches: Sequence[Any]) -> list[Any]:
    """`function` of each batch. On a processor several run at once, each on its own share of the cores."""
    cores = torch.get_num_threads()
    if device().type != "cpu" or cores == 1 or len(batches) < 2:
        return [function(batch) for batch in batches]
    # The first runs alone: a tokenizer stores its settings on first use, which is not safe in threads.
    first = function(batches[0])
    threads = min(cores, _MOST_THREADS)
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,))
    try:
        return [first, *pool.map(function, batches[1:])]
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
        # glibc keeps what the threads freed, which would add up to gigabytes over a corpus.
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)


def dot_products(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """`left @ right.T`. Gradients pass through."""
    if left.is_cpu and _AMD and torch.backends.mkldnn.is_available():
        return functional.linear(left.to_mkldnn(), right).to_dense()
    return functional.linear(left, right)
