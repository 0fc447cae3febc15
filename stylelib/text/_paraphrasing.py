"""Paraphrasing sentences with an instruction-tuned encoder-decoder, which stands in for STRAP."""

from collections.abc import Iterable
from functools import cache as memoised
from pathlib import Path
from typing import Any

import torch

from stylelib import cache
from stylelib._checkpoints import locate
from stylelib._errors import as_texts
from stylelib._transformers import arithmetic, device, load_model, load_tokenizer, opening, precision

PROMPT = "Paraphrase this sentence: {}"
# Left to itself flan-t5 copies its input, so it may repeat no run of this many tokens.
NO_REPEAT = 4
MAX_TOKENS = 128


def paraphrase(sentences: Iterable[str], *, model: str = "google/flan-t5-base") -> list[str]:
    """One greedy paraphrase of each sentence. One with no letter or digit to reword stays as it is."""
    sentences = as_texts(sentences, "sentences")
    checkpoint = locate(model)

    @memoised
    def network() -> Any:
        return load_model(checkpoint, "AutoModelForSeq2SeqLM").to(precision())

    def compute(batch: list[str]) -> list[str]:
        return _generate(network(), load_tokenizer(checkpoint), batch)

    wordy = [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
    key = [checkpoint.revision, arithmetic(), Path(__file__)]
    done = dict(zip(wordy, cache.per_text("paraphrasing", key, wordy, compute, chunk=96), strict=True))
    return [done.get(sentence, sentence) for sentence in sentences]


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
    past = None
    while len(rows):
        step = model(
            encoder_outputs=(hidden,),
            attention_mask=attention,
            decoder_input_ids=output[:, -1:],
            past_key_values=past,
            use_cache=True,
        )
        logits, past = step.logits[:, -1].float(), step.past_key_values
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
