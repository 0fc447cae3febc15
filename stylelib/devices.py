"""Loading and running transformers: device, precision and batches."""

import ctypes
import inspect
import math
import os
import platform
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch.nn import functional

from stylelib.errors import StylelibError, unknown
from stylelib.models import Checkpoint, explained, read_json, require_whole

_PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16}

_TRANSFORMERS = version("transformers")

# These number their positions from after the padding token's id, so 514 positions hold 512 tokens.
_ROBERTAS = ("roberta", "xlm-roberta", "camembert", "data2vec-text", "longformer", "luke", "mpnet", "xmod")

# Settings that must have an entry for each layer.
_BY_LAYER = ("layer_types", "mlp_layer_types", "attention_window")


def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def precision() -> torch.dtype:
    """bfloat16 where the hardware has it (emulated, it is slower), unless `STYLELIB_PRECISION` says."""
    if chosen := os.environ.get("STYLELIB_PRECISION"):
        if chosen not in _PRECISIONS:
            raise unknown("STYLELIB_PRECISION", chosen, _PRECISIONS)
        return _PRECISIONS[chosen]
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device().type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def can_mix_precisions(model: Any) -> bool:
    # The first DeBERTa would mask its half-precision scores with float32's minimum, which overflows.
    return model.config.model_type != "deberta"


def autocast(model: Any) -> Any:
    """The model's matrix products in `precision()`, with its weights left in float32."""
    mixed = precision() == torch.bfloat16 and can_mix_precisions(model)
    return torch.autocast(device().type, dtype=torch.bfloat16, enabled=mixed)


def arithmetic() -> list[str]:
    """The part of a cache key that says how a transformer's output was computed."""
    return [device().type, str(precision()), torch.__version__, _TRANSFORMERS]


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
        require_fit(checkpoint, tokenizer, config.get("vocab_size"))
        # Chinese BERT's tokenizer, for one, states no limit.
        tokenizer.model_max_length = min(tokenizer.model_max_length, positions(config))
        return tokenizer


def positions(config: Mapping[str, Any]) -> float:
    """How many tokens a model of this configuration can read."""
    count = config.get("max_position_embeddings") or math.inf
    if config.get("model_type", "").startswith(_ROBERTAS):
        return count - config.get("pad_token_id", 1) - 1
    return count


def require_fit(checkpoint: Checkpoint, tokenizer: Any, embeddings: int | None) -> None:
    """Stop at a tokenizer that is another model's, or empty because its files are missing."""
    if not len(tokenizer.all_special_ids) < tokenizer.vocab_size <= (embeddings or tokenizer.vocab_size):
        raise StylelibError(
            f"The tokenizer of the model {checkpoint.name!r}, with {tokenizer.vocab_size} tokens, does not "
            "fit its weights: download or save both again."
        )


def require_weights(name: str, missing: Iterable[str]) -> None:
    """Stop at weights that a library would leave random. Many checkpoints have none for their pooler."""
    if keys := sorted(key for key in missing if "pooler" not in key):
        raise StylelibError(
            f"The model {name!r} lacks {len(keys)} of its weights, {keys[0]} among them: download or save it "
            "again."
        )


def load_model(
    checkpoint: Checkpoint,
    kind: str = "AutoModel",
    *,
    layers: int | None = None,
    dtype: torch.dtype = torch.float32,
) -> Any:
    """The model on `device()`, with its first `layers` layers. No weight is left random."""
    import transformers

    require_whole(checkpoint.name, checkpoint.folder)
    # transformers imports this file from a local folder whatever `trust_remote_code` says.
    if (checkpoint.folder / "custom_generate" / "generate.py").exists():
        raise StylelibError(
            f"The model {checkpoint.name!r} brings code of its own, which is not run: use a copy without its "
            "folder custom_generate."
        )
    with loading(checkpoint):
        config = transformers.AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
        if kind == "AutoModel" and config.is_encoder_decoder:
            raise StylelibError(
                f"The model {checkpoint.name!r} has a decoder: name a text encoder such as RoBERTa or BERT."
            )
        if layers is not None:
            if not 1 <= layers <= config.num_hidden_layers:
                raise StylelibError(
                    f"The model {checkpoint.name!r} has {config.num_hidden_layers} layers, so it cannot keep "
                    f"{layers}: ask for 1 to {config.num_hidden_layers}."
                )
            config.num_hidden_layers = layers
            for setting in _BY_LAYER:
                if isinstance(entries := vars(config).get(setting), list):
                    setattr(config, setting, entries[:layers])
        model, report = getattr(transformers, kind).from_pretrained(
            checkpoint.folder,
            config=config,
            dtype=dtype,
            weights_only=True,
            output_loading_info=True,
            trust_remote_code=False,
        )
    missing = report["missing_keys"]
    if config.model_type == "pegasus":
        # Its positions are sine waves, which transformers computes.
        missing = [key for key in missing if "embed_positions" not in key]
    require_weights(checkpoint.name, missing)
    return without_pooler(model).to(device()).eval()


def without_pooler(model: Any) -> Any:
    # We pool the hidden states ourselves, and some checkpoints have no weights for this layer.
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return model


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


def opening(text: str, tokens: int) -> str:
    """More than enough of `text` to fill `tokens` tokens. A tokenizer would read a whole novel first."""
    return text[: 64 * tokens]


Batch = TypeVar("Batch")

Result = TypeVar("Result")


# Beyond this, threads mostly wait for Python's lock.
_MOST_THREADS = 4


def map_batches(function: Callable[[Batch], Result], batches: Sequence[Batch]) -> list[Result]:
    """`function` of each batch. On a processor several run at once, each on its own share of the cores."""
    cores = torch.get_num_threads()
    if device().type != "cpu" or cores == 1 or len(batches) < 2:
        return [function(batch) for batch in batches]
    # The first runs alone: a tokenizer stores its settings on first use, which is not safe in threads.
    results = [function(batch) for batch in batches[:1]]
    threads = min(cores, _MOST_THREADS)
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,))
    try:
        return results + list(pool.map(function, batches[1:]))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
        # glibc keeps what the threads freed, which would add up to gigabytes over a corpus.
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)


@cache
def _onednn_is_quicker() -> bool:
    # The default BLAS is the quickest on Intel's processors, but leaves AVX-512 unused on AMD's.
    details = Path("/proc/cpuinfo")
    return torch.backends.mkldnn.is_available() and details.exists() and "AuthenticAMD" in details.read_text()


def dot_products(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """`left @ right.T`. Gradients pass through."""
    if left.is_cpu and _onednn_is_quicker():
        return functional.linear(left.to_mkldnn(), right).to_dense()
    return functional.linear(left, right)
