"""Fine-tuning a T5 on pairs of sentences, in one pass. A killed training resumes."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stylelib import cache
from stylelib.cache import progress
from stylelib.devices import arithmetic, autocast, device, load_model, load_tokenizer
from stylelib.files import atomic
from stylelib.models import Checkpoint

RATE = 5e-4
BATCH_TOKENS = 1280
SAVE_SECONDS = 120.0
_MAX_TOKENS = 128


def distil(base: Checkpoint, pairs: list[list[str]]) -> Path:
    """The folder of `base` taught to answer each pair's first sentence with its second. It is cached."""
    folder = cache.folder() / "distilling" / cache.digest(base.revision, pairs, arithmetic(), Path(__file__))
    with cache.lock(folder.name, "distilling the paraphraser"):
        if not folder.exists():
            _train(base, pairs, folder)
    return folder


def _train(base: Checkpoint, pairs: list[list[str]], folder: Path) -> None:
    # Dropout stays off: one pass cannot overfit, and there is then no random state to save.
    model, tokenizer = load_model(base, "AutoModelForSeq2SeqLM"), load_tokenizer(base)
    model.get_input_embeddings().requires_grad_(False)
    model.get_output_embeddings().requires_grad_(False)
    for module in list(model.modules()):
        if type(getattr(module, "act", None)).__name__ == "NewGELUActivation":
            module.act = torch.nn.GELU("tanh")  # The same function, in one operation instead of eight.
    weights = [value for value in model.parameters() if value.requires_grad]
    optimiser = torch.optim.AdamW(weights, fused=True)
    batches, saved = _batches(tokenizer, pairs), folder.with_suffix(".pt")
    log = []  # Each step's loss and processor time.
    if state := cache.intact(saved, lambda path: torch.load(path, "cpu", weights_only=True)):
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        log = state["log"]
    due = time.monotonic() + SAVE_SECONDS
    for step in progress(range(len(log), len(batches)), "distilling"):
        start, done = time.process_time(), (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = RATE * min(done / 0.05, (1 - done) / 0.95)
        with autocast(model):
            loss = model(**{name: ids.to(device()) for name, ids in batches[step].items()}).loss
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        log.append({"loss": loss.item(), "core-seconds": time.process_time() - start})
        if time.monotonic() >= due:
            state = {"model": model.state_dict(), "optimiser": optimiser.state_dict(), "log": log}
            with atomic(saved) as scratch, scratch.open("wb") as file:
                torch.save(state, file)
            due = time.monotonic() + SAVE_SECONDS
    with atomic(folder) as scratch:
        model.save_pretrained(scratch)
        tokenizer.save_pretrained(scratch)
        (scratch / "steps.json").write_text(json.dumps(log))
    saved.unlink(missing_ok=True)


def _batches(tokenizer: Any, pairs: list[list[str]]) -> list[dict[str, torch.Tensor]]:
    """Batches of about as many tokens each, in a fixed random order. Like lengths need little padding."""
    sources, targets = (
        tokenizer(list(side), truncation=True, max_length=_MAX_TOKENS)["input_ids"]
        for side in zip(*pairs, strict=True)
    )
    lengths = np.array([list(map(len, side)) for side in (sources, targets)])
    # Within a band of target lengths the sources run up, and in the next band down, so neither jumps.
    bands = lengths[1] // 3
    order = np.lexsort([lengths[0] * (-1) ** bands, bands])
    numbers = lengths.sum(0)[order].cumsum() // BATCH_TOKENS

    def padded(side: list[list[int]], rows: np.ndarray, value: int) -> torch.Tensor:
        return torch.nn.utils.rnn.pad_sequence([torch.tensor(side[row]) for row in rows], True, value)

    batches = []
    for number in np.random.default_rng(0).permutation(np.unique(numbers)):
        rows = order[numbers == number]
        ids, labels = padded(sources, rows, tokenizer.pad_token_id), padded(targets, rows, -100)
        batches.append({"input_ids": ids, "attention_mask": ids != tokenizer.pad_token_id, "labels": labels})
    return batches
