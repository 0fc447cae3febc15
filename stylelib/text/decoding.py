"""Greedy decoding for each kind of paraphraser: T5, STRAP, other encoder-decoders and chat models."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from stylelib import devices
from stylelib.devices import cache_argument, device
from stylelib.errors import StylelibError
from stylelib.models import Checkpoint, opening

PROMPT = "Paraphrase this sentence: {}"
CHAT_PROMPT = "Paraphrase this sentence. Reply with the paraphrase and nothing else.\n\n{}"
# Left to itself flan-t5 copies its input, so it may repeat no run of this many tokens.
NO_REPEAT = 4
_MAX_TOKENS = 128

_STRAP_TOKENS = ("<pad>", "<bos>", "<eos>", "<tokens>", "<verb>")
_SOURCE_TOKENS = 50
# A paraphrase may be this many tokens longer than its source, as in the authors' scripts.
_EXTRA_TOKENS = 5
# GPT-2 large keeps about 40 MB of attention cache for each sentence.
_BATCH = 32
# STRAP learnt from tokenised text. transformers 5 no longer closes these gaps for its kind of tokenizer.
_SPACED = re.compile(r" (?:[.?!,]|' |n't|'m|'s|'ve|'re)")


def writer(
    checkpoint: Checkpoint, prompt: str, copy_penalty: tuple[int, float] | None
) -> Callable[[list[str]], list[str]]:
    """What paraphrases a batch with this model. Only the distilled stand-in has a `copy_penalty`."""
    from transformers import AutoConfig

    with devices.loading(checkpoint):
        config = AutoConfig.from_pretrained(checkpoint.folder, trust_remote_code=False)
    tokenizer = devices.load_tokenizer(checkpoint)
    added = tokenizer.get_added_vocab()
    strap = config.model_type == "gpt2" and all(
        added.get(token, config.vocab_size) < config.vocab_size for token in _STRAP_TOKENS
    )
    if config.is_encoder_decoder:
        model = devices.load_model(checkpoint, "AutoModelForSeq2SeqLM").to(devices.precision())
        if config.model_type != "t5" or prompt:
            # Pegasus and BART follow no instructions: their paraphrasers are trained on the bare sentence.
            return partial(_prompted, model, tokenizer, prompt or "{}")
        return partial(_t5, model, tokenizer, copy_penalty)
    if strap and prompt:
        raise StylelibError("STRAP takes no prompt: leave `prompt` empty.")
    if not strap and not tokenizer.chat_template:
        raise StylelibError(
            f"The model {checkpoint.name!r} has no chat template, is no encoder-decoder and lacks STRAP's "
            "added tokens, so it cannot paraphrase: check that it is whole and of the right kind."
        )
    model = devices.load_model(checkpoint, "AutoModelForCausalLM", dtype=devices.precision())
    if strap:
        return partial(_strap, model, tokenizer)
    return partial(_prompted, model, tokenizer, prompt or CHAT_PROMPT)


@torch.inference_mode()
def _t5(
    model: Any, tokenizer: Any, copy_penalty: tuple[int, float] | None, sentences: list[str]
) -> list[str]:
    """Like `generate` with a soft `encoder_no_repeat_ngram_size`, and finished sentences leave the batch."""
    # The stand-in reads the bare sentence, may end as that does, and may outgrow it by some tokens.
    prompt, extra_tokens = ("{}", 8) if copy_penalty else (PROMPT, 0)
    size, penalty = copy_penalty or (NO_REPEAT, torch.inf)
    prompts = [prompt.format(opening(sentence, _MAX_TOKENS)) for sentence in sentences]
    inputs = tokenizer(prompts, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
    source, attention = inputs["input_ids"].to(device()), inputs["attention_mask"].to(device())
    hidden = model.get_encoder()(input_ids=source, attention_mask=attention).last_hidden_state
    # Padded, since a bare sentence may be shorter than a run.
    runs = torch.nn.functional.pad(source, (0, size), value=-1).unfold(1, size, 1)
    spared = torch.tensor([-1, tokenizer.eos_token_id] if copy_penalty else [-1], device=device())
    runs = runs.masked_fill(torch.isin(runs[:, :, -1:], spared), -1)
    rows = torch.arange(len(sentences), device=device())
    output = source.new_full((len(sentences), 1), model.config.decoder_start_token_id)
    finished: dict[int, list[int]] = {}
    name, past = cache_argument(model), None
    while len(rows):
        given = {"encoder_outputs": (hidden,), "attention_mask": attention, name: past}
        step = model(decoder_input_ids=output[:, -1:], use_cache=True, **given)
        logits, past = step.logits[:, -1].float(), step[name]
        if output.shape[1] >= size - 1:
            row, run = (runs[:, :, :-1] == output[:, None, 1 - size :]).all(-1).nonzero(as_tuple=True)
            logits[row, runs[row, run, -1]] -= penalty
        output = torch.cat([output, logits.argmax(-1, keepdim=True)], dim=1)
        # An output longer than its prompt, instruction included, has begun to loop.
        looping = output.shape[1] > attention.sum(1) + extra_tokens
        done = (output[:, -1] == tokenizer.eos_token_id) | looping
        finished = dict(zip(rows[done].tolist(), output[done].tolist(), strict=True)) | finished
        keep = torch.tensor([row not in finished for row in rows.tolist()], device=device())
        # Dropping rows copies the attention cache, so wait until it pays.
        if keep.sum() <= 0.8 * len(rows):
            rows, output, runs, hidden, attention = (
                part[keep] for part in (rows, output, runs, hidden, attention)
            )
            past.batch_select_indices(keep.nonzero()[:, 0])
    return _decoded(tokenizer, [finished[row] for row in range(len(sentences))])


def _strap(model: Any, tokenizer: Any, sentences: list[str]) -> list[str]:
    """STRAP (Krishna et al., 2020) is GPT-2, fed as in its training: a left-padded sentence, then <bos>."""
    pad, bos, eos, source_type, output_type = tokenizer.convert_tokens_to_ids(list(_STRAP_TOKENS))
    outputs = []
    for start in range(0, len(sentences), _BATCH):
        texts = [opening(sentence.strip(), _SOURCE_TOKENS) for sentence in sentences[start : start + _BATCH]]
        sources = tokenizer(texts, add_special_tokens=False, truncation=True, max_length=_SOURCE_TOKENS)
        rows = [[pad] * (_SOURCE_TOKENS - len(row)) + row + [bos] for row in sources["input_ids"]]
        limits = [min(len(row) + _EXTRA_TOKENS, _SOURCE_TOKENS + 1) for row in sources["input_ids"]]
        types = torch.tensor([[source_type] * _SOURCE_TOKENS + [output_type]] * len(rows), device=device())
        written = _greedy(model, rows, max(limits), token_type_ids=types, eos_token_id=eos, pad_token_id=eos)
        outputs += [[id_ for id_ in row[:n] if id_ != eos] for row, n in zip(written, limits, strict=True)]
    return [_SPACED.sub(lambda gap: gap[0].strip(), text) for text in _decoded(tokenizer, outputs)]


def _prompted(model: Any, tokenizer: Any, prompt: str, sentences: list[str]) -> list[str]:
    """The model's greedy answer to `prompt`, with each sentence in place of its `{}`."""
    chat = not model.config.is_encoder_decoder

    def encode(sentence: str) -> list[int]:
        text = prompt.replace("{}", _shortened(tokenizer, sentence))
        if chat:
            # A reasoning model would spend its tokens on thinking. Other templates ignore the switch.
            options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
            text = tokenizer.apply_chat_template([{"role": "user", "content": text}], **options)
        return tokenizer(text, add_special_tokens=not chat)["input_ids"]

    rows, overhead = [encode(sentence) for sentence in sentences], len(encode(""))
    answers: dict[int, list[int]] = {}
    for batch in devices.equal_length_batches([len(row) for row in rows]):
        length = len(rows[batch[0]])
        # An answer much longer than its sentence has begun to loop or to chat.
        limit = min(2 * (length - overhead) + 16, tokenizer.model_max_length - (length if chat else 1))
        answers.update(zip(batch, _greedy(model, [rows[row] for row in batch], limit), strict=True))
    return [text.strip() for text in _decoded(tokenizer, [answers[row] for row in range(len(rows))])]


def _greedy(model: Any, rows: list[list[int]], limit: int, **options: Any) -> list[list[int]]:
    """Up to `limit` new tokens for each row. All of a row is attended to, as STRAP's padding must be."""
    ids = torch.tensor(rows, device=device())
    options |= {"min_length": 0, "do_sample": False, "num_beams": 1, "num_return_sequences": 1}
    with devices.quiet():
        output = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=limit, **options)
    return (output if model.config.is_encoder_decoder else output[:, ids.shape[1] :]).tolist()


def _shortened(tokenizer: Any, sentence: str) -> str:
    """The sentence's first tokens. Cutting the whole prompt would lose the end of a chat template."""
    limit = min(_MAX_TOKENS, tokenizer.model_max_length * 3 // 4)
    sentence = opening(sentence, limit)
    ids = tokenizer(sentence, add_special_tokens=False, truncation=True, max_length=limit + 1)["input_ids"]
    if len(ids) <= limit:
        return sentence
    return tokenizer.decode(ids[:limit], clean_up_tokenization_spaces=False)


def _decoded(tokenizer: Any, rows: Any) -> list[str]:
    return tokenizer.batch_decode(rows, skip_special_tokens=True, clean_up_tokenization_spaces=False)
