"""Paraphrasing with any encoder-decoder or chat model, through transformers' own `generate`."""

from typing import Any

import torch

from stylelib.devices import device, equal_length_batches, quiet
from stylelib.models import opening

MAX_TOKENS = 128


@torch.inference_mode()
def generate(model: Any, tokenizer: Any, prompt: str, sentences: list[str]) -> list[str]:
    """The model's greedy answer to `prompt`, with each sentence in place of its `{}`."""
    chat = not model.config.is_encoder_decoder

    def encode(sentence: str) -> list[int]:
        text = prompt.replace("{}", _shortened(tokenizer, sentence))
        if chat:
            # A reasoning model would spend its tokens on thinking. Other templates ignore the switch.
            text = tokenizer.apply_chat_template(
                [{"role": "user", "content": text}],
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
            )
        return tokenizer(text, add_special_tokens=not chat)["input_ids"]

    rows, overhead = [encode(sentence) for sentence in sentences], len(encode(""))
    answers = [""] * len(rows)
    for batch in equal_length_batches([len(row) for row in rows]):
        ids = torch.tensor([rows[row] for row in batch], device=device())
        # An answer much longer than its sentence has begun to loop or to chat.
        limit = 2 * (ids.shape[1] - overhead) + 16
        with quiet():
            output = model.generate(
                input_ids=ids,
                attention_mask=torch.ones_like(ids),
                max_new_tokens=min(limit, tokenizer.model_max_length - (ids.shape[1] if chat else 1)),
                min_length=0,
                do_sample=False,
                num_beams=1,
                num_return_sequences=1,
            )
        texts = tokenizer.batch_decode(
            output[:, ids.shape[1] :] if chat else output,
            skip_special_tokens=True,
            clean_up_tokenization_spaces=False,
        )
        for row, text in zip(batch, texts, strict=True):
            answers[row] = text.strip()
    return answers


def _shortened(tokenizer: Any, sentence: str) -> str:
    """The sentence's first tokens. Cutting the whole prompt would lose the end of a chat template."""
    limit = min(MAX_TOKENS, tokenizer.model_max_length * 3 // 4)
    sentence = opening(sentence, limit)
    ids = tokenizer(sentence, add_special_tokens=False, truncation=True, max_length=limit + 1)["input_ids"]
    return (
        sentence if len(ids) <= limit else tokenizer.decode(ids[:limit], clean_up_tokenization_spaces=False)
    )
