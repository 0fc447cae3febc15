"""Training UAR with the supervised contrastive loss."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from stylelib import cache
from stylelib._checkpoints import locate
from stylelib._errors import StylelibError, unknown
from stylelib._products import dot_products
from stylelib._progress import progress
from stylelib._transformers import device, load_model
from stylelib.encoders import _sampling, _whitening
from stylelib.encoders._backbone import Backbone, pool, pretrained
from stylelib.encoders._episodes import as_episodes
from stylelib.encoders._sampling import RUN_LENGTH, Batch
from stylelib.encoders._uar import DIMENSIONS, UAR

_BACKBONE_RATE = 2e-5


@dataclass(frozen=True)
class _Recipe:
    whiten: bool
    batches: Callable[[np.ndarray, int, np.random.Generator], Iterator[Batch]]
    temperature: float
    rate: float
    least_documents: int


_RECIPES = {
    "whitened": _Recipe(True, _sampling.disjoint_batches, 0.05, 3e-4, 2 * RUN_LENGTH),
    "paper": _Recipe(False, _sampling.paper_batches, 0.01, _BACKBONE_RATE, 1),
}


@dataclass(frozen=True)
class _Settings:
    layers: int | None
    trained_layers: int
    recipe: str
    steps: int
    batch_authors: int
    seed: int


def train_uar(
    authors: Iterable[Sequence[str]],
    *,
    backbone: str = "FacebookAI/roberta-base",
    layers: int | None = 1,
    trained_layers: int = 0,
    tokens: int = 32,
    recipe: str = "whitened",
    steps: int | None = None,
    batch_authors: int = 128,
    seed: int = 0,
) -> UAR:
    """A UAR trained on `authors`, each a sequence of documents in the order they were written.

    It keeps the backbone's first `layers` layers (None for all) and trains the last `trained_layers` of
    those; if that is all of them, it trains the embeddings too. `steps` defaults to 300 for the `whitened`
    recipe and to 20 epochs for `paper`.
    """
    documents = as_episodes(authors)
    if recipe not in _RECIPES:
        raise unknown("recipe", recipe, _RECIPES)
    least = _RECIPES[recipe].least_documents
    if len(documents) < 2 or min(map(len, documents)) < least:
        raise StylelibError(
            f"Training needs at least 2 authors, each with {least} or more documents: give more text."
        )
    if batch_authors < 2 or tokens < 3 or min(trained_layers, steps or 0, seed) < 0:
        raise StylelibError("Give batch_authors of 2 or more, tokens of 3 or more, and no negative number.")
    batch_authors = min(batch_authors, len(documents))
    if steps is None:
        steps = 300 if recipe == "whitened" else 20 * (len(documents) // batch_authors)
    settings = _Settings(layers, trained_layers, recipe, steps, batch_authors, seed)

    frozen = pretrained(locate(backbone), layers, tokens)
    code = [Path(str(file)) for file in (__file__, _sampling.__file__, _whitening.__file__)]
    key = cache.digest(documents, frozen.key(), asdict(settings), code)
    stored = cache.arrays("UAR training", key, lambda: _train(documents, frozen, settings))
    record = {"backbone": backbone, "revision": frozen.checkpoint.revision, "authors": len(documents)}
    record |= asdict(settings) | {
        name: stored.pop(name).tolist() for name in ("completed_directions", "losses")
    }
    weights = {name: torch.from_numpy(value) for name, value in stored.items()}
    weight, bias = weights.pop("weight"), weights.pop("bias")

    def load_trained() -> Any:
        model = load_model(frozen.checkpoint, layers=layers)
        model.load_state_dict(weights, strict=False)
        return model

    # Training on a GPU is not bit-for-bit repeatable, so the weights themselves name the backbone.
    identity = [frozen.identity, cache.digest(stored)]
    return UAR(
        Backbone(frozen.checkpoint, identity, tokens, load_trained) if weights else frozen,
        weight,
        bias,
        record,
    )


def contrastive_loss(vectors: torch.Tensor, temperature: float) -> torch.Tensor:
    """Khosla et al.'s loss, where rows i and i + n of the 2n are one author's two episodes."""
    vectors = functional.normalize(vectors, dim=1)
    scores = (dot_products(vectors, vectors) / temperature).fill_diagonal_(-torch.inf)
    partners = torch.arange(len(vectors), device=vectors.device).roll(len(vectors) // 2)
    return functional.cross_entropy(scores, partners)


def _unfreeze(model: Any, trained_layers: int) -> None:
    depth = model.config.num_hidden_layers
    if trained_layers > depth:
        raise StylelibError(
            f"UAR keeps {depth} layers, so it cannot train {trained_layers}: keep more or train fewer."
        )
    stack = next(part for part in model.modules() if isinstance(part, torch.nn.ModuleList))
    model.requires_grad_(trained_layers == depth)
    for layer in stack[-trained_layers:]:
        layer.requires_grad_(True)
    model.train()


def _train(documents: list[list[str]], frozen: Backbone, settings: _Settings) -> dict[str, np.ndarray]:
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        result = _optimise(documents, frozen, settings)
    return {name: torch.as_tensor(value).detach().cpu().numpy() for name, value in result.items()}


def _optimise(documents: list[list[str]], frozen: Backbone, settings: _Settings) -> dict[str, Any]:
    recipe = _RECIPES[settings.recipe]
    texts = [text for author in documents for text in author]
    counts = np.array([len(author) for author in documents])
    first = np.cumsum(counts) - counts
    live = None
    trained: dict[str, torch.Tensor] = {}
    if settings.trained_layers:
        live = Backbone(
            frozen.checkpoint,
            None,
            frozen.tokens,
            lambda: load_model(frozen.checkpoint, layers=settings.layers),
        )
        _unfreeze(live.model, settings.trained_layers)
        trained = {name: value for name, value in live.model.named_parameters() if value.requires_grad}
    if recipe.whiten or not live:
        vectors = frozen.documents(texts)

    if recipe.whiten:
        runs = [pool(author.unfold(0, RUN_LENGTH, 1).mT) for author in vectors.split(counts.tolist())]
        weight, bias, completed = _whitening.whitening(runs, DIMENSIONS)
        weight, bias = weight.to(device()), bias.to(device())
        head = torch.nn.Linear(DIMENSIONS, DIMENSIONS, bias=False, device=device())
        torch.nn.init.eye_(head.weight)
        # Under a frozen backbone these runs are every episode that training can meet.
        ready = dot_products(torch.cat(runs).to(device()), weight) + bias
        first_run = first - (RUN_LENGTH - 1) * np.arange(len(counts))
    else:
        width = live.model.config.hidden_size if live else vectors.shape[1]
        head, completed = torch.nn.Linear(width, DIMENSIONS).to(device()), 0

    def inputs(authors: np.ndarray, starts: np.ndarray, length: int) -> torch.Tensor:
        if recipe.whiten and not live:
            return ready[(first_run[authors] + starts).ravel()]
        rows = ((first[authors] + starts).reshape(-1, 1) + np.arange(length)).ravel()
        found = live.forward([texts[row] for row in rows]) if live else vectors[rows].to(device())
        pooled = pool(found.view(-1, length, found.shape[1]))
        return functional.linear(pooled, weight, bias) if recipe.whiten else pooled

    groups = [{"params": list(head.parameters()), "lr": recipe.rate}, {"params": list(trained.values())}]
    optimiser = torch.optim.AdamW(groups, lr=_BACKBONE_RATE, fused=True)
    batches = recipe.batches(counts, settings.batch_authors, np.random.default_rng(settings.seed))
    losses = []
    for batch in progress(islice(batches, settings.steps), "UAR training", total=settings.steps):
        outputs = dot_products(inputs(*batch), head.weight)
        loss = contrastive_loss(outputs if recipe.whiten else outputs + head.bias, recipe.temperature)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())

    folded = (head.weight @ weight, head.weight @ bias) if recipe.whiten else (head.weight, head.bias)
    return {
        "weight": folded[0],
        "bias": folded[1],
        "completed_directions": completed,
        "losses": losses,
        **trained,
    }
