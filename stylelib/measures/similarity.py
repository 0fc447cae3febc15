"""How far a paraphrase keeps the meaning (BERTScore) and changes the form (edit distance)."""

import json
from collections.abc import Iterable
from functools import cache as memoised
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein

from stylelib import cache, devices
from stylelib.errors import StylelibError, as_texts
from stylelib.measures.arguments import by_label
from stylelib.models import locate, opening

# Zhang et al.'s choice of layer for each model, and their mean F1 of unrelated English sentences there.
_CALIBRATION = {
    "roberta-large": (17, 0.83122575),
    "roberta-base": (10, 0.814463),
    "distilroberta-base": (5, 0.8473319),
    "bert-base-uncased": (9, 0.35219112),
    "distilbert-base-uncased": (5, 0.66620487),
    "bert-base-multilingual-cased": (9, 0.63146895),
    "xlm-roberta-base": (9, 0.81639785),
    "deberta-xlarge-mnli": (40, 0.5150192),
}


def _pairs(candidates: Iterable[str], references: Iterable[str]) -> list[tuple[str, str]]:
    references = by_label(references, "references", candidates=candidates)
    candidates, references = as_texts(candidates, "candidates"), as_texts(references, "references")
    if len(candidates) != len(references):
        raise StylelibError(f"{len(candidates)} candidates and {len(references)} references: give as many.")
    return list(zip(candidates, references, strict=True))


def edit_distance(candidates: Iterable[str], references: Iterable[str]) -> np.ndarray:
    """Levenshtein distance in characters over the longer text's length, for each pair."""
    return np.array([Levenshtein.normalized_distance(*pair) for pair in _pairs(candidates, references)])


def bertscore(
    candidates: Iterable[str],
    references: Iterable[str],
    *,
    model: str = "FacebookAI/roberta-base",
    rescale: bool = True,
    layer: int | None = None,
) -> np.ndarray:
    """BERTScore F1 for each pair. Rescaled, unrelated English sentences score about 0, and some less.

    An empty text scores 0 before rescaling, and so far below 0 after it.
    A model that BERTScore's authors did not calibrate needs `layer`, and cannot be rescaled.
    """
    pairs = [json.dumps(pair) for pair in _pairs(candidates, references)]
    checkpoint = locate(model)
    best, baseline = _CALIBRATION.get(Path(checkpoint.name.partition("@")[0]).name, (None, 0.0))
    layer = best if layer is None else layer
    if layer is None or (rescale and layer != best):
        raise StylelibError(
            f"BERTScore has no calibration for {model!r} at this layer: pass `layer` and rescale=False, or "
            f"use one of {', '.join(_CALIBRATION)}."
        )
    network = memoised(lambda: devices.load_model(checkpoint, layers=layer))

    def compute(new: list[str]) -> list[float]:
        return _f1(network(), devices.load_tokenizer(checkpoint), [json.loads(pair) for pair in new])

    key = [checkpoint.revision, layer, devices.arithmetic(), Path(__file__)]
    scores = np.array(cache.per_text("BERTScore", key, pairs, compute, chunk=512), dtype=float)
    return (scores - baseline) / (1 - baseline) if rescale else scores


@torch.inference_mode()
def _f1(model: Any, tokenizer: Any, pairs: list[list[str]]) -> list[float]:
    texts = list(dict.fromkeys(text.strip() for pair in pairs for text in pair))
    limit = tokenizer.model_max_length
    # Byte-level vocabularies spell a first word differently unless a space comes before it.
    space = " " if model.config.model_type == "roberta" else ""
    spaced = [text and space + opening(text, limit) for text in texts]
    ids = tokenizer(spaced, truncation=True, max_length=limit)["input_ids"]

    @torch.inference_mode()
    def run(batch: list[int]) -> torch.Tensor:
        with devices.autocast(model):
            hidden = model(input_ids=torch.tensor([ids[row] for row in batch], device=devices.device()))[0]
        return torch.nn.functional.normalize(hidden.float(), dim=-1)

    states = dict(zip(texts, devices.by_length(run, list(map(len, ids))), strict=True))
    scores = []
    for candidate, reference in pairs:
        cosines = states[candidate.strip()] @ states[reference.strip()].T
        # Start and end tokens can be matched, but are not scored. A text with no others scores 0.
        precision, recall = cosines[1:-1].amax(dim=1).mean(), cosines[:, 1:-1].amax(dim=0).mean()
        scores.append(float((2 * precision * recall / (precision + recall)).nan_to_num(0)))
    return scores
