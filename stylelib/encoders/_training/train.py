"""Training UAR: the settings, the cache, and the quick way for a frozen backbone."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stylelib import cache
from stylelib.cache import progress
from stylelib.corpora import StoredAuthors, StoredTexts
from stylelib.devices import device, load_model
from stylelib.encoders._backbone import Backbone, pool, pretrained
from stylelib.encoders._episodes import checked_episodes
from stylelib.encoders._training.compact_model import HEADS, starting_model
from stylelib.encoders._training.head import Head, RandomHead, WhitenedHead, as_arrays, pooled_runs
from stylelib.encoders._training.recipes import RECIPES, Settings, contrastive_loss, usual_steps
from stylelib.encoders._training.sampling import RUN_LENGTH
from stylelib.encoders._uar import UAR
from stylelib.errors import StylelibError, unknown
from stylelib.models import locate

Authors = Iterable[Sequence[str]]

_CODE = sorted(Path(__file__).parent.glob("*.py"))
_HISTORY = ("completed_directions", "losses", "validation", "kept_step")


def train_uar(
    authors: Authors,
    *,
    backbone: str = "FacebookAI/roberta-base",
    layers: int | None = 1,
    trained_layers: int | None = 0,
    tokens: int = 32,
    recipe: str = "whitened",
    steps: int | None = None,
    batch_authors: int = 128,
    seed: int = 0,
    validation: tuple[Authors, Authors] | None = None,
    chunk_documents: int | None = None,
    processes: int = 1,
    width: int = 128,
    depth: int = 0,
) -> UAR:
    """A UAR trained on `authors`, each a sequence of documents in the order they were written.

    The recipes `whitened` and `paper` keep the backbone's first `layers` layers and train the last
    `trained_layers` of those (None for all); if they train all, they train the embeddings too. `compact`
    takes only the backbone's tokenizer and token vectors, and trains every weight of a new model of `depth`
    layers and `width` dimensions. `steps` defaults to 300 for `whitened`, 20 epochs for `paper`, and for
    `compact` to 40 epochs or 225 steps, whichever is shorter.

    `validation` is queries and targets, scored every 5 epochs and at the end: the weights with the best
    recall at 8 are kept. `chunk_documents` is the most documents that a device holds activations for, and
    `processes` is how many GPUs or CPU processes share each batch. A killed run resumes from a checkpoint.
    `whitened` on a frozen backbone takes seconds and always runs to its end, so it uses none of these.
    """
    if recipe not in RECIPES:
        raise unknown("recipe", recipe, RECIPES)
    documents = _stored(authors)
    least = RECIPES[recipe].least_documents
    if len(documents) < 2 or documents.counts.min() < least:
        raise StylelibError(
            f"Training needs at least 2 authors, each with {least} or more documents: give more text."
        )
    if batch_authors < 2 or tokens < 3 or min(trained_layers or 0, steps or 0, seed) < 0:
        raise StylelibError("Give batch_authors of 2 or more, tokens of 3 or more, and no negative number.")
    batch_authors = min(batch_authors, len(documents))
    if steps is None:
        steps = usual_steps(recipe, len(documents) // batch_authors)
    chunks = _chunks(2 * batch_authors, RECIPES[recipe].longest_episode, chunk_documents, processes)
    held_out = None if validation is None else _validation(*validation)
    frozen = pretrained(locate(backbone), layers, tokens)

    quick = recipe != "compact" and trained_layers == 0 and (held_out is None or recipe == "whitened")
    settings = Settings(layers, trained_layers, recipe, steps, batch_authors, seed, 1 if quick else chunks)
    if recipe == "compact":
        _check_compact(width, depth, layers, trained_layers)
        settings = replace(settings, layers=depth, trained_layers=None, width=width)
    elif (width, depth) != (128, 0):
        raise StylelibError(f"The recipe {recipe!r} has no `width` or `depth`: give recipe='compact' too.")
    key = [documents.key(), frozen.key(), asdict(settings), _CODE]
    if quick:
        stored = cache.arrays("UAR training", key, lambda: _train_head(documents, frozen, settings))
    else:
        from stylelib.encoders._training.fine_tuning import Job
        from stylelib.encoders._training.launching import run

        job = Job(documents, held_out, frozen.checkpoint, tokens, settings)
        stored = run(job, key, lambda: _start(documents, frozen, settings), processes)
    record = {"backbone": backbone, "revision": frozen.checkpoint.revision, "authors": len(documents)}
    return _assemble(stored, frozen, settings, record | asdict(settings))


def _check_compact(width: int, depth: int, layers: int | None, trained_layers: int | None) -> None:
    if (layers, trained_layers) != (1, 0):
        raise StylelibError(
            "The compact recipe has `depth` layers of its own, and keeps none of the backbone's: leave out "
            "`trained_layers` and the backbone's `layers`, or name the recipe 'whitened' or 'paper'."
        )
    if depth < 0 or width < 1 or width % HEADS:
        raise StylelibError(f"Give a depth of 0 or more, and a width that is a multiple of {HEADS}.")


def _stored(authors: Authors) -> StoredAuthors:
    return authors if isinstance(authors, StoredAuthors) else StoredAuthors.write(checked_episodes(authors))


def _validation(queries: Authors, targets: Authors) -> tuple[StoredAuthors, StoredAuthors]:
    queries, targets = _stored(queries), _stored(targets)
    if not 0 < len(queries) <= len(targets):
        raise StylelibError(
            f"`validation` has {len(queries)} queries and {len(targets)} targets: give at least one query, "
            "and a target for each."
        )
    return queries, targets


def _chunks(episodes: int, length: int, chunk_documents: int | None, processes: int) -> int:
    if not 1 <= processes <= episodes:
        raise StylelibError(
            f"A batch of {episodes} episodes cannot be shared by {processes} processes: give 1 to {episodes}."
        )
    if chunk_documents is None:
        return processes
    if chunk_documents < 1:
        raise StylelibError("Give chunk_documents of 1 or more, or None to pass each batch whole.")
    return max(processes, math.ceil(episodes / max(1, chunk_documents // length)))


def _assemble(
    stored: dict[str, np.ndarray], frozen: Backbone, settings: Settings, record: dict[str, Any]
) -> UAR:
    record |= {name: stored.pop(name).tolist() for name in _HISTORY if name in stored}
    weights = {name: torch.from_numpy(value) for name, value in stored.items()}
    weight, bias = weights.pop("weight"), weights.pop("bias")
    if not weights:
        return UAR(frozen, weight, bias, record)

    def load_trained() -> Any:
        if settings.recipe == "compact":
            model = starting_model(frozen.checkpoint, settings, frozen.tokens)
        else:
            model = load_model(frozen.checkpoint, layers=settings.layers)
        model.load_state_dict(weights, strict=False)
        return model.to(device()).eval()

    # Training on a GPU is not bit-for-bit repeatable, so the weights themselves name the backbone.
    identity = [frozen.identity, cache.digest(stored)]
    return UAR(Backbone(frozen.checkpoint, identity, frozen.tokens, load_trained), weight, bias, record)


def _start(authors: StoredAuthors, frozen: Backbone, settings: Settings) -> Head:
    """The linear layer before the first step."""
    if settings.recipe == "compact":
        return RandomHead(settings.width, settings.seed)
    if RECIPES[settings.recipe].whiten:
        return WhitenedHead(
            pooled_runs(frozen.documents(list(StoredTexts(authors))), authors.counts.tolist())
        )
    return RandomHead(frozen.documents(authors[0][:1]).shape[1], settings.seed)


def _train_head(authors: StoredAuthors, frozen: Backbone, settings: Settings) -> dict[str, np.ndarray]:
    """Train the linear layer alone, on document vectors that are computed once and held in memory."""
    recipe = RECIPES[settings.recipe]
    vectors = frozen.documents(list(StoredTexts(authors)))
    if recipe.whiten:
        head, encode = _from_runs(vectors, authors.counts)
    else:
        head, encode = _from_documents(vectors, authors.counts, settings.seed)
    optimiser = torch.optim.AdamW(head.parameters(), lr=recipe.rate, fused=True)
    losses = []
    for batch in progress(settings.batches(authors.counts), "UAR training", total=settings.steps):
        loss = contrastive_loss(encode(*batch), recipe.temperature)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return as_arrays(head.result() | {"losses": losses})


def _from_runs(vectors: torch.Tensor, counts: np.ndarray) -> tuple[Head, Callable[..., torch.Tensor]]:
    runs = pooled_runs(vectors, counts.tolist())
    head = WhitenedHead(runs).to(device())
    # These runs are every episode that training can meet, so each is pooled and whitened just once.
    ready = head.whiten(torch.cat(runs).to(device()))
    first = np.cumsum(counts) - counts - (RUN_LENGTH - 1) * np.arange(len(counts))
    return head, lambda authors, starts, _: head.mix(ready[(first[authors] + starts).ravel()])


def _from_documents(
    vectors: torch.Tensor, counts: np.ndarray, seed: int
) -> tuple[Head, Callable[..., torch.Tensor]]:
    head = RandomHead(vectors.shape[1], seed).to(device())
    first = np.cumsum(counts) - counts

    def encode(authors: np.ndarray, starts: np.ndarray, length: int) -> torch.Tensor:
        rows = (first[authors] + starts).reshape(-1, 1) + np.arange(length)
        return head(pool(vectors[rows].to(device())))

    return head, encode
