"""Paraphrasing sentences: choosing the way by what the model is, and the quick way for flan-t5."""

import os
from collections.abc import Callable, Iterable
from functools import cache as memoised
from functools import partial
from pathlib import Path
from typing import Any

import torch

from stylelib import cache
from stylelib._runtime.errors import StylelibError, as_texts
from stylelib._runtime.model_files import Checkpoint, locate
from stylelib._runtime.transformers import (
    arithmetic,
    cache_argument,
    device,
    load_model,
    load_tokenizer,
    loading,
    opening,
    precision,
)
from stylelib.text import _paraphrase_files, _prompting, _strap
from stylelib.text._prompting import MAX_TOKENS

PROMPT = "Paraphrase this sentence: {}"
CHAT_PROMPT = "Paraphrase this sentence. Reply with the paraphrase and nothing else.\n\n{}"
# Left to itself flan-t5 copies its input, so it may repeat no run of this many tokens.
NO_REPEAT = 4
_CODE = ("_paraphrasing.py", "_prompting.py", "_strap.py")


def paraphrase(
    sentences: Iterable[str], *, model: str | os.PathLike[str] = "google/flan-t5-base", prompt: str = ""
) -> list[str]:
    """One greedy paraphrase of each sentence. One with no letter or digit to reword stays as it is.

    Args:
        sentences: The sentences, as written.
        model: STRAP, an encoder-decoder or a chat model, by hub name or folder; or a file of paraphrases.
        prompt: What an encoder-decoder or chat model is given, with `{}` for the sentence.
    """
    sentences = as_texts(sentences, "sentences")
    if prompt and prompt.count("{}") != 1:
        raise StylelibError(f"The prompt {prompt!r} must mark the sentence's place: write {{}} there, once.")
    wordy = [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
    if _paraphrase_files.is_paraphrase_file(model):
        _refuse_prompt(prompt, "A file of paraphrases")
        rewritten = _paraphrase_files.look_up(wordy, os.fspath(model))
    else:
        checkpoint = locate(model)
        writer = memoised(partial(_writer, checkpoint, prompt))
        key = [checkpoint.revision, prompt, arithmetic(), [Path(__file__).with_name(name) for name in _CODE]]
        rewritten = cache.per_text("paraphrasing", key, wordy, lambda batch: writer()(batch), chunk=96)
    done = dict(zip(wordy, rewritten, strict=True))
    return [done.get(sentence, sentence) for sentence in sentences]


def _writer(checkpoint: Checkpoint, prompt: str) -> Callable[[list[str]], list[str]]:
    from transformers import AutoConfig

    with loading(checkpoint):
        config = AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
    tokenizer = load_tokenizer(checkpoint)
    if config.is_encoder_decoder:
        model = load_model(checkpoint, "AutoModelForSeq2SeqLM").to(precision())
        if config.model_type == "t5" and not prompt:
            return partial(_generate, model, tokenizer)
        # Pegasus and BART follow no instructions: their paraphrasers are trained on the bare sentence.
        return partial(_prompting.generate, model, tokenizer, prompt or "{}")
    if _strap.is_strap(config, tokenizer):
        _refuse_prompt(prompt, "STRAP")
        return partial(
            _strap.generate, load_model(checkpoint, "AutoModelForCausalLM", dtype=precision()), tokenizer
        )
    if tokenizer.chat_template:
        model = load_model(checkpoint, "AutoModelForCausalLM", dtype=precision())
        return partial(_prompting.generate, model, tokenizer, prompt or CHAT_PROMPT)
    raise StylelibError(
        f"The model {checkpoint.name!r} has no chat template, is no encoder-decoder and lacks STRAP's added "
        "tokens, so it cannot paraphrase: check that it is whole and of the right kind."
    )


def _refuse_prompt(prompt: str, paraphraser: str) -> None:
    if prompt:
        raise StylelibError(f"{paraphraser} takes no prompt: leave `prompt` empty.")


@torch.inference_mode()
def _generate(model: Any, tokenizer: Any, sentences: list[str]) -> list[str]:
    """What `generate` gives with `encoder_no_repeat_ngram_size`, but a finished sentence leaves the batch."""
    prompts = [PROMPT.format(opening(sentence, MAX_TOKENS)) for sentence in sentences]
    inputs = tokenizer(prompts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
    source, attention = inputs["input_ids"].to(device()), inputs["attention_mask"].to(device())
    hidden = model.get_encoder()(input_ids=source, attention_mask=attention).last_hidden_state
    runs = source.unfold(1, NO_REPEAT, 1)
    rows = torch.arange(len(sentences), device=device())
    output = source.new_full((len(sentences), 1), model.config.decoder_start_token_id)
    finished: dict[int, list[int]] = {}
    name, past = cache_argument(model), None
    while len(rows):
        step = model(
            encoder_outputs=(hidden,),
            attention_mask=attention,
            decoder_input_ids=output[:, -1:],
            use_cache=True,
            **{name: past},
        )
        logits, past = step.logits[:, -1].float(), step[name]
        if output.shape[1] >= NO_REPEAT - 1:
            row, run = (runs[:, :, :-1] == output[:, None, 1 - NO_REPEAT :]).all(-1).nonzero(as_tuple=True)
            logits[row, runs[row, run, -1]] = -torch.inf
        output = torch.cat([output, logits.argmax(-1, keepdim=True)], dim=1)
        # An output longer than its prompt, instruction included, has begun to loop.
        done = (output[:, -1] == tokenizer.eos_token_id) | (output.shape[1] > attention.sum(1))
        for row, tokens in zip(rows[done].tolist(), output[done].tolist(), strict=True):
            finished.setdefault(row, tokens)
        keep = torch.tensor([row not in finished for row in rows.tolist()], device=device())
        # Dropping rows copies the attention cache, so wait until it pays.
        if keep.sum() <= 0.8 * len(rows):
            rows, output, runs, hidden, attention = (
                part[keep] for part in (rows, output, runs, hidden, attention)
            )
            past.batch_select_indices(keep.nonzero()[:, 0])
    ordered = [finished[row] for row in range(len(sentences))]
    return tokenizer.batch_decode(ordered, skip_special_tokens=True, clean_up_tokenization_spaces=False)
