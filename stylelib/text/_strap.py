"""STRAP's paraphraser (Krishna et al., 2020): GPT-2, fed exactly as it was in training."""

from typing import Any

import torch

from stylelib.devices import cache_argument, device
from stylelib.models import opening

_SOURCE_TOKENS = 50
# A paraphrase may be this many tokens longer than its source, as in the authors' scripts.
_EXTRA_TOKENS = 5
_ADDED = ("<pad>", "<bos>", "<eos>", "<tokens>", "<verb>")
# GPT-2 large keeps about 40 MB of attention cache for each sentence.
_BATCH = 32


def is_strap(config: Any, tokenizer: Any) -> bool:
    added = tokenizer.get_added_vocab()
    return config.model_type == "gpt2" and all(
        added.get(token, config.vocab_size) < config.vocab_size for token in _ADDED
    )


def generate(model: Any, tokenizer: Any, sentences: list[str]) -> list[str]:
    """The greedy paraphrase of each sentence."""
    texts = [opening(sentence.strip(), _SOURCE_TOKENS) for sentence in sentences]
    sources = tokenizer(texts, add_special_tokens=False, truncation=True, max_length=_SOURCE_TOKENS)[
        "input_ids"
    ]
    outputs = []
    for start in range(0, len(sources), _BATCH):
        outputs += _continue(model, tokenizer, sources[start : start + _BATCH])
    return tokenizer.batch_decode(outputs, skip_special_tokens=True, clean_up_tokenization_spaces=True)


@torch.inference_mode()
def _continue(model: Any, tokenizer: Any, sources: list[list[int]]) -> list[list[int]]:
    pad, bos, eos, source_type, output_type = tokenizer.convert_tokens_to_ids(list(_ADDED))
    ids = torch.tensor(
        [[pad] * (_SOURCE_TOKENS - len(row)) + row + [bos] for row in sources], device=device()
    )
    types = torch.full_like(ids, source_type)
    types[:, -1] = output_type
    limits = [min(len(row) + _EXTRA_TOKENS, _SOURCE_TOKENS + 1) for row in sources]
    outputs: list[list[int]] = [[] for _ in sources]
    writing, name, past = set(range(len(sources))), cache_argument(model), None
    while writing:
        # No attention mask: STRAP was trained to attend to its padding, which also takes up positions.
        step = model(input_ids=ids, token_type_ids=types, use_cache=True, logits_to_keep=1, **{name: past})
        ids, types, past = step.logits[:, -1:].argmax(-1), types[:, -1:], step[name]
        for row, token in enumerate(ids[:, 0].tolist()):
            if row in writing and token != eos:
                outputs[row].append(token)
            if token == eos or len(outputs[row]) == limits[row]:
                writing.discard(row)
    return outputs
