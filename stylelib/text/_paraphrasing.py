"""Paraphrasing sentences: choosing the way by what the model is, and the quick way for T5."""

import os
from collections.abc import Callable, Iterable
from functools import cache as memoised
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from stylelib import cache
from stylelib.devices import (
    arithmetic,
    cache_argument,
    device,
    load_model,
    load_tokenizer,
    loading,
    precision,
)
from stylelib.errors import StylelibError, as_texts
from stylelib.models import Checkpoint, locate, opening
from stylelib.text import _paraphrase_files, _prompting, _strap
from stylelib.text._distilled import COPY_PENALTY, DISTILLED, distilled
from stylelib.text._prompting import MAX_TOKENS

PROMPT = "Paraphrase this sentence: {}"
CHAT_PROMPT = "Paraphrase this sentence. Reply with the paraphrase and nothing else.\n\n{}"
# Left to itself flan-t5 copies its input, so it may repeat no run of this many tokens.
NO_REPEAT = 4
_CODE = ("_paraphrasing.py", "_prompting.py", "_strap.py")


class _Decoding(NamedTuple):
    prompt: str = PROMPT
    run: int = NO_REPEAT
    penalty: float = torch.inf  # Taken from the logit of a token that completes a copied run.
    free_to_end: bool = False  # Whether the end token escapes that.
    extra_tokens: int = 0  # By which an output may be longer than its prompt.


def paraphrase(
    sentences: Iterable[str],
    *,
    model: str | os.PathLike[str] = "google/flan-t5-base",
    prompt: str = "",
    copy_penalty: tuple[int, float] | None = None,
) -> list[str]:
    """One greedy paraphrase of each sentence. One with no letter or digit to reword stays as it is.

    Args:
        sentences: The sentences, as written.
        model: STRAP, an encoder-decoder or a chat model, by hub name or folder; a file of paraphrases; or
            "flan-t5-small-distilled-from-strap", a stand-in that is trained on first use.
        prompt: What an encoder-decoder or chat model is given, with `{}` for the sentence.
        copy_penalty: For the stand-in, in place of its own: a number of tokens, and what a token's logit
            loses if it completes a run of so many from the sentence.
    """
    sentences = as_texts(sentences, "sentences")
    if prompt and prompt.count("{}") != 1:
        raise StylelibError(f"The prompt {prompt!r} must mark the sentence's place: write {{}} there, once.")
    decoding = _distilled_decoding(prompt, copy_penalty) if model == DISTILLED else None
    if copy_penalty is not None and not decoding:
        raise StylelibError(f"Only {DISTILLED} takes a `copy_penalty`: leave it out.")
    wordy = [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
    if _paraphrase_files.is_paraphrase_file(model):
        _refuse_prompt(prompt, "A file of paraphrases")
        rewritten = _paraphrase_files.look_up(wordy, os.fspath(model))
    else:
        checkpoint = distilled() if decoding else locate(model)
        writer = memoised(partial(_writer, checkpoint, prompt, decoding or _Decoding()))
        code = [Path(__file__).with_name(name) for name in _CODE]
        key = [checkpoint.revision, prompt, decoding, arithmetic(), code]
        rewritten = cache.per_text("paraphrasing", key, wordy, lambda batch: writer()(batch), chunk=96)
    done = dict(zip(wordy, rewritten, strict=True))
    return [done.get(sentence, sentence) for sentence in sentences]


def _distilled_decoding(prompt: str, copy_penalty: tuple[int, float] | None) -> _Decoding:
    _refuse_prompt(prompt, "The distilled stand-in")
    match COPY_PENALTY if copy_penalty is None else copy_penalty:
        case (int(run), int(penalty) | float(penalty)) if run >= 2 and penalty >= 0:
            return _Decoding("{}", run, float(penalty), free_to_end=True, extra_tokens=8)
    raise StylelibError(
        f"The copy_penalty {copy_penalty!r} must be a run of 2 tokens or more and a penalty of 0 or more: "
        f"give a pair such as {COPY_PENALTY}."
    )


def _writer(checkpoint: Checkpoint, prompt: str, decoding: _Decoding) -> Callable[[list[str]], list[str]]:
    from transformers import AutoConfig

    with loading(checkpoint):
        config = AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
    tokenizer = load_tokenizer(checkpoint)
    if config.is_encoder_decoder:
        model = load_model(checkpoint, "AutoModelForSeq2SeqLM").to(precision())
        if config.model_type == "t5" and not prompt:
            return partial(_generate, model, tokenizer, decoding)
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
def _generate(model: Any, tokenizer: Any, decoding: _Decoding, sentences: list[str]) -> list[str]:
    """Like `generate` with a soft `encoder_no_repeat_ngram_size`, and finished sentences leave the batch."""
    prompts = [decoding.prompt.format(opening(sentence, MAX_TOKENS)) for sentence in sentences]
    inputs = tokenizer(prompts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
    source, attention = inputs["input_ids"].to(device()), inputs["attention_mask"].to(device())
    hidden = model.get_encoder()(input_ids=source, attention_mask=attention).last_hidden_state
    # Padded, since a bare sentence may be shorter than a run.
    size = decoding.run
    runs = torch.nn.functional.pad(source, (0, size), value=-1).unfold(1, size, 1)
    penalised = runs[:, :, -1] >= 0
    if decoding.free_to_end:
        penalised &= runs[:, :, -1] != tokenizer.eos_token_id
    runs = runs.masked_fill(~penalised[:, :, None], -1)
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
        if output.shape[1] >= size - 1:
            row, run = (runs[:, :, :-1] == output[:, None, 1 - size :]).all(-1).nonzero(as_tuple=True)
            logits[row, runs[row, run, -1]] -= decoding.penalty
        output = torch.cat([output, logits.argmax(-1, keepdim=True)], dim=1)
        # An output longer than its prompt, instruction included, has begun to loop.
        looping = output.shape[1] > attention.sum(1) + decoding.extra_tokens
        done = (output[:, -1] == tokenizer.eos_token_id) | looping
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
