"""Greedy decoding for each kind of paraphraser: T5, STRAP, other encoder-decoders and chat models."""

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
_SPACED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")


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
    penalised = runs[:, :, -1] >= 0
    if copy_penalty:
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
    texts = [opening(sentence.strip(), _SOURCE_TOKENS) for sentence in sentences]
    ids = tokenizer(texts, add_special_tokens=False, truncation=True, max_length=_SOURCE_TOKENS)["input_ids"]
    outputs = []
    for start in range(0, len(ids), _BATCH):
        outputs += _continue(model, tokenizer, ids[start : start + _BATCH])
    texts = _decoded(tokenizer, outputs)
    for spaced in _SPACED:
        texts = [text.replace(spaced, spaced.strip()) for text in texts]
    return texts


@torch.inference_mode()
def _continue(model: Any, tokenizer: Any, sources: list[list[int]]) -> list[list[int]]:
    pad, bos, eos, source_type, output_type = tokenizer.convert_tokens_to_ids(list(_STRAP_TOKENS))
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


@torch.inference_mode()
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
    answers = [""] * len(rows)
    for batch in devices.equal_length_batches([len(row) for row in rows]):
        ids = torch.tensor([rows[row] for row in batch], device=device())
        # An answer much longer than its sentence has begun to loop or to chat.
        limit = 2 * (ids.shape[1] - overhead) + 16
        with devices.quiet():
            output = model.generate(
                input_ids=ids,
                attention_mask=torch.ones_like(ids),
                max_new_tokens=min(limit, tokenizer.model_max_length - (ids.shape[1] if chat else 1)),
                min_length=0,
                do_sample=False,
                num_beams=1,
                num_return_sequences=1,
            )
        texts = _decoded(tokenizer, output[:, ids.shape[1] :] if chat else output)
        for row, text in zip(batch, texts, strict=True):
            answers[row] = text.strip()
    return answers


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
