"""`train_uar`: its checks, its cache, and the quick way for a frozen backbone."""

import math
from dataclasses import asdict, replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stylelib import cache
from stylelib.corpora.stored import StoredAuthors
from stylelib.devices import device, load_model
from stylelib.encoders.encoder import Episodes, checked_episodes
from stylelib.encoders.settings import UARSettings
from stylelib.encoders.training import loop, recipes
from stylelib.encoders.training.networks import starting_model
from stylelib.encoders.training.recipes import RUN_LENGTH, Head, Job, RandomHead, WhitenedHead
from stylelib.encoders.uar import UAR, Backbone, pool
from stylelib.errors import Natural, StylelibError, check_parameter, unknown
from stylelib.files import shortened
from stylelib.models import Checkpoint, locate

_CODE = [*sorted(Path(__file__).parent.glob("*.py")), Path(__file__).parents[1] / "settings.py"]
_HISTORY = ("completed_directions", "losses", "validation", "kept_step")


def train_uar(
    authors: Episodes,
    *,
    seed: int = 0,
    validation: tuple[Episodes, Episodes] | None = None,
    steps: int | None = None,
    **settings: Any,
) -> UAR:
    """A UAR trained on `authors`, which is the compact one unless `recipe` names another.

    The result is cached, and a killed training resumes from a checkpoint.

    Args:
        authors: For each author, their documents in the order they were written.
        seed: Fixes the starting weights, the batches and the dropout.
        validation: Queries and targets, which are scored every 5 epochs and at the end. The weights with the
            best recall at 8 are kept. `whitened` on a frozen backbone always runs to its end.
        steps: Exactly so many steps, whatever `training_steps` says. 0 gives the model before training.
        settings: Any of the attributes of `UARSettings`.
    """
    job = _job(authors, validation, {"seed": seed, "steps": steps} | settings)
    chosen = job.settings
    frozen = _pretrained(job.checkpoint, chosen.backbone_layers, chosen.tokens)
    record = dict(asdict(chosen), seed=job.seed, steps=job.steps, chunks=job.chunks, authors=len(job.authors))
    # Of these, the checkpoint, the steps and the chunks already say all that matters.
    deciding = record | dict.fromkeys(["backbone", "training_steps", "processes", "chunk_documents"])
    key = [job.authors.key(), frozen.key(), deciding, _CODE]
    validated = job.validation and chosen.recipe != "whitened"
    if not (quick := chosen.recipe != "compact" and chosen.trained_layers == 0 and not validated):
        key += [[side.key() for side in job.validation or ()], str(loop.hardware(chosen.recipe))]
    path = cache.folder() / "UAR checkpoints" / f"{cache.digest(key)}.pt"
    # The caller may be in the middle of a training loop of their own.
    with torch.enable_grad(), torch.autocast(device().type, enabled=False):
        stored = cache.arrays("UAR training", key, partial(_train, job, frozen, quick, path))
    path.unlink(missing_ok=True)

    record |= {"backbone": shortened(chosen.backbone), "revision": job.checkpoint.revision}
    record |= {name: stored.pop(name).tolist() for name in _HISTORY if name in stored}
    weights = {name: torch.from_numpy(value) for name, value in stored.items()}
    weight, bias = weights.pop("weight"), weights.pop("bias")

    def load_trained() -> Any:
        (model := starting_model(job)).load_state_dict(weights, strict=False)
        return model.to(device()).eval()

    # Training on a GPU is not bit-for-bit repeatable, so the weights themselves name the backbone.
    trained = Backbone(job.checkpoint, [frozen.identity, cache.digest(stored)], chosen.tokens, load_trained)
    uar = UAR(trained if weights else frozen, weight, bias, record)
    uar.remember(job.authors)
    return uar


def _job(authors: Episodes, validation: Any, given: dict[str, Any]) -> Job:
    given = {name: value.item() if isinstance(value, np.generic) else value for name, value in given.items()}
    check_parameter("seed", seed := given.pop("seed"), Natural)
    check_parameter("steps", steps := given.pop("steps"), Natural | None)
    if strays := given.keys() - UARSettings.__annotations__:
        raise unknown("setting of UAR", min(strays), UARSettings.__annotations__)
    given["backbone"] = str(given.get("backbone", UARSettings.backbone))
    settings = UARSettings(**given)

    recipe, documents = recipes.RECIPES[settings.recipe], _stored(authors)
    if len(documents) < 2 or documents.counts.min() < recipe.least_documents:
        raise StylelibError(f"Too little text: give 2 authors of {recipe.least_documents} or more documents.")
    sides = None if validation is None else (_stored(validation[0]), _stored(validation[1]))
    if sides and not 0 < len(sides[0]) <= len(sides[1]):
        raise StylelibError("`validation` lacks queries or targets: give a target for each query.")
    settings = replace(settings, batch_authors=min(settings.batch_authors, len(documents)))
    if (chunks := settings.processes) > (episodes := 2 * settings.batch_authors):
        raise StylelibError(f"There are more processes than episodes in a batch: give 1 to {episodes}.")
    if settings.chunk_documents:
        chunks = max(chunks, math.ceil(episodes / max(1, settings.chunk_documents // recipe.longest_episode)))
    if steps is None:
        steps = settings.training_steps or recipe.steps(len(documents) // settings.batch_authors)
    return Job(settings, locate(settings.backbone), documents, sides, seed, steps, chunks)


def _stored(authors: Episodes) -> StoredAuthors:
    return authors if isinstance(authors, StoredAuthors) else StoredAuthors.write(checked_episodes(authors))


@lru_cache(maxsize=2)
def _pretrained(checkpoint: Checkpoint, layers: int | None, tokens: int) -> Backbone:
    """The frozen backbone, which all UARs that train only their head share."""
    load = partial(load_model, checkpoint, layers=layers)
    return Backbone(checkpoint, [checkpoint.revision, layers], tokens, load)


def _train(job: Job, frozen: Backbone, quick: bool, path: Path) -> dict[str, np.ndarray]:
    head: Head
    recipe = job.settings.recipe
    if quick or recipe == "whitened":
        vectors = frozen.documents(list(chain(*job.authors)))
    if recipe == "whitened":
        # It starts from every run of 8 of each author's documents, pooled.
        authors = vectors.split(job.authors.counts.tolist())
        head = WhitenedHead([pool(author.unfold(0, RUN_LENGTH, 1).mT) for author in authors])
    else:
        width = job.settings.width if recipe == "compact" else frozen.documents([""]).shape[1]
        head = RandomHead(width, job.seed)
    if quick:
        result = _train_head(job, head.to(device()), vectors)
    elif job.settings.processes > 1:
        result = loop.launch(job, head, path)
    else:
        result = loop.Training(job, head, path).run()
    return {key: one.numpy(force=True) if torch.is_tensor(one) else one for key, one in result.items()}


def _train_head(job: Job, head: Head, vectors: torch.Tensor) -> dict[str, Any]:
    """Train the linear layer alone, on the documents' `vectors`, which a frozen backbone gives just once."""
    optimiser, losses = torch.optim.AdamW(head.parameters(), lr=job.recipe.rate, fused=True), []
    first = np.cumsum(job.authors.counts) - job.authors.counts
    for authors, starts, length in cache.progress(job.batches(), "UAR training", total=job.steps):
        rows = (first[authors] + starts).reshape(-1, 1) + np.arange(length)
        loss = recipes.contrastive_loss(head(pool(vectors[rows].to(device()))), job.recipe.temperature)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return head.result() | {"losses": losses}
