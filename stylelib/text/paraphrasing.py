"""Paraphrasing sentences, by a model or from a file. Importing this loads no torch."""

import csv
import os
from collections.abc import Iterable
from functools import cache as memoised
from pathlib import Path

import pandas as pd
from pydantic import NonNegativeFloat

from stylelib import cache, provenance
from stylelib.corpora import reference_pairs
from stylelib.corpora.tables import read_table
from stylelib.errors import Plural, StylelibError, as_texts, check_parameter
from stylelib.files import atomic
from stylelib.models import Checkpoint, locate, read_json

DISTILLED = "flan-t5-small-distilled-from-strap"
DISTILLED_BASE = "google/flan-t5-small"
DISTILLED_PAIRS = "strap-pairs"
COPY_PENALTY = (3, 3.25)
"""A run's length, and what a token's logit loses for copying such a run. `distilling` chooses them."""
_HELD_OUT = 600
_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
_COLUMNS = {"text", "paraphrase"}


def paraphrase(
    sentences: Iterable[str],
    *,
    model: str | os.PathLike[str] = "google/flan-t5-base",
    prompt: str = "",
    copy_penalty: tuple[int, float] | None = None,
) -> list[str]:
    """One greedy paraphrase of each sentence. One with no letter or digit to reword stays as it is.

    Args:
        sentences: The sentences, as written. A model reads up to 128 tokens of each, and STRAP 50.
        model: STRAP, an encoder-decoder or a chat model, by hub name or folder; a file of paraphrases; or
            "flan-t5-small-distilled-from-strap", a stand-in that is trained on first use.
        prompt: What an encoder-decoder or chat model is given, with `{}` for the sentence. With a prompt
            of yours, T5 is free to copy.
        copy_penalty: For the stand-in, in place of its own: a number of tokens, and what a token's logit
            loses if it completes a run of so many from the sentence.
    """
    sentences = as_texts(sentences, "sentences")
    if prompt and prompt.count("{}") != 1:
        raise StylelibError(f"The prompt {prompt!r} must mark the sentence's place: write {{}} there, once.")
    if prompt and (model == DISTILLED or is_paraphrase_file(model)):
        raise StylelibError(f"{model} takes no prompt: leave `prompt` empty.")
    if copy_penalty is not None:
        if model != DISTILLED:
            raise StylelibError(f"Only {DISTILLED} takes a `copy_penalty`: leave it out.")
        check_parameter("copy_penalty", copy_penalty, tuple[Plural, NonNegativeFloat])
    wordy = [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
    if is_paraphrase_file(model):
        rewritten = _look_up(wordy, os.fspath(model))
    else:
        from stylelib.devices import arithmetic
        from stylelib.text import decoding

        penalty = (copy_penalty or COPY_PENALTY) if model == DISTILLED else None
        checkpoint = _distilled() if penalty else locate(model)
        writer = memoised(lambda: decoding.writer(checkpoint, prompt, penalty))
        key = [checkpoint.revision, prompt, penalty, arithmetic(), Path(decoding.__file__)]
        rewritten = cache.per_text("paraphrasing", key, wordy, lambda batch: writer()(batch), chunk=96)
    done = dict(zip(wordy, rewritten, strict=True))
    return [done.get(sentence, sentence) for sentence in sentences]


def distillation_pairs() -> pd.DataFrame:
    """STRAP's published pairs, shuffled: `text`, `paraphrase`, and whether it is `held out` of training."""
    pairs = reference_pairs({DISTILLED_PAIRS: 10**6})[["text", "paraphrase"]]
    # A sentence that occurs twice could fall on both sides.
    pairs = pairs.drop_duplicates("text", ignore_index=True)
    return pairs.assign(**{"held out": pairs.index < _HELD_OUT})


def distillation_steps() -> pd.DataFrame:
    """The `loss` and `core-seconds` of each step of the stand-in's training, which runs if need be."""
    return pd.DataFrame(read_json(_distilled(), "steps.json"))


def _distilled() -> Checkpoint:
    """The stand-in, trained on first use."""
    from stylelib.text.distilling import distil

    pairs = distillation_pairs().query("not `held out`")[["text", "paraphrase"]]
    folder = distil(locate(DISTILLED_BASE), pairs.to_numpy().tolist())
    # Training on a GPU is not bit-for-bit repeatable, so the weights themselves name the revision.
    provenance.models[DISTILLED] = revision = cache.digest(folder / "model.safetensors")
    return Checkpoint(DISTILLED, folder, revision)


def is_paraphrase_file(name: str | os.PathLike[str]) -> bool:
    """Whether `name` stands for a file of paraphrases, which may not exist, rather than for a model."""
    path = Path(name).expanduser()
    return path.is_file() or (path.suffix.lower() in _SUFFIXES and not path.is_dir())


def _look_up(sentences: list[str], name: str) -> list[str]:
    """Each sentence's paraphrase in a file. The sentences that have none are written out, to be filled in."""
    path = Path(name).expanduser()
    known: dict[str, str] = {}
    for number, row in enumerate(read_table(path, _COLUMNS.issubset), 1):
        text, paraphrase = row.get("text"), row.get("paraphrase") or ""
        if not (row.keys() >= _COLUMNS and isinstance(text, str) and isinstance(paraphrase, str)):
            raise StylelibError(
                f"Row {number} of {name} is not a text and its paraphrase: give a .csv, .tsv, .jsonl or "
                ".parquet file with the columns `text` and `paraphrase`."
            )
        if paraphrase.strip() and known.setdefault(text.strip(), paraphrase) != paraphrase:
            raise StylelibError(f"{name} has two different paraphrases of {text[:60]!r}: keep one.")
    provenance.models[name] = cache.digest(path)
    if missing := [text for text in dict.fromkeys(map(str.strip, sentences)) if text not in known]:
        wanted = cache.folder() / "wanted-paraphrases" / f"{cache.digest(missing)[:12]}.csv"
        with atomic(wanted) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "paraphrase"), *((text, "") for text in missing)])
        raise StylelibError(
            f"{name} has no paraphrase of {len(missing)} of the sentences, {missing[0][:60]!r} among them: "
            f"add those listed in {wanted}."
        )
    return [known[text.strip()] for text in sentences]
