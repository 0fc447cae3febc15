"""Training the style encoder: an author's two episodes should meet, and leave a retyped twin behind."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch.nn.functional import cross_entropy, normalize, softplus

from stylelib import cache
from stylelib.encoders import style

Authors = Sequence[Sequence[str]]

_WIDTH, _HIDDEN, _AUTHORS, _CONTRASTS = 128, 256, 256, 32
_TEMPERATURE, _TWIN_TEMPERATURE, _DROPPED = 0.05, 0.1, 0.3


def shared_features(authors: Authors, least: int) -> list[str]:
    """The features that at least so many of the authors use, so that none is one person's."""
    users: Counter[str] = Counter()
    for has, names, _ in style.counted(authors):
        users.update(dict(zip(names, has.sign().sum(axis=0), strict=True)))
    return sorted(name for name, count in users.items() if count >= least)


@dataclass
class Pool:
    """Authors of one kind of text, whom a batch sets against each other.

    Attributes:
        authors: Each one's documents, of which there are at least two.
        lengths: How many documents a batch's episodes may have.
        share: Its part of the batches, relative to the other pools'.
        twins: The same documents under other habits, or nothing.
        works: Each document's work, numbered from 0, or nothing. Two episodes share as few as they can.
    """

    authors: Authors
    lengths: Sequence[int]
    share: float = 1
    twins: Authors = ()
    works: Sequence[Sequence[int]] = ()


class _Counted:
    """A pool's counts: a row for each document, so that an episode is a sum of rows."""

    def __init__(self, pool: Pool, vocabulary: pd.Index) -> None:
        self.pool, self.sizes = pool, np.array(list(map(len, pool.authors)))
        texts = ([[text] for own in side for text in own] for side in (pool.authors, pool.twins) if side)
        self.sides = [sparse.vstack(list(style.counts(side, vocabulary)), "csr") for side in texts]

    def draw(self, rng: np.random.Generator, authors: int, sides: int = 2) -> list[Any]:
        """So many authors' first episodes and then their second ones, and the same of their twins."""
        length, starts = rng.choice(self.pool.lengths), self.sizes.cumsum() - self.sizes
        firsts, seconds = [], []
        for author in rng.permutation(len(self.sizes))[:authors]:
            keys = rng.random(size := self.sizes[author])
            keys += rng.permutation(size)[self.pool.works[author]] if self.pool.works else 0
            rows, taken = starts[author] + keys.argsort(), min(length, size // 2)
            firsts.append(rows[:taken])
            seconds.append(rows[-taken:])
        episodes = firsts + seconds
        chosen = style.ones(np.concatenate(episodes), list(map(len, episodes)), self.sizes.sum())
        return [chosen @ side for side in self.sides[:sides]]


def train_style(
    pools: Sequence[Pool], contrasts: Pool, vocabulary: list[str], steps: int, twin_weights: Sequence[float]
) -> list[style.StyleEncoder]:
    """An encoder for each of `twin_weights`, which says how much the twins count. At 0 they are not used.

    Each of the `contrasts` is documents with one habit, whose twin lacks it. They meet only that twin.
    """

    def compute() -> dict[str, np.ndarray]:
        *counted, contrasted = (_Counted(pool, pd.Index(vocabulary, object)) for pool in (*pools, contrasts))
        trained = [_train(counted, contrasted, steps, weight) for weight in twin_weights]
        return {name: np.stack([one[name] for one in trained]) for name in trained[0]}

    code = [style.WORD_LIST, Path(style.__file__), Path(__file__)]
    key = [[vars(pool) for pool in (*pools, contrasts)], vocabulary, steps, twin_weights, code]
    found = cache.arrays("style training", key, compute)
    own = ({name: stack[row] for name, stack in found.items()} for row in range(len(twin_weights)))
    return [style.StyleEncoder(weights | {"vocabulary": np.array(vocabulary)}) for weights in own]


def _train(pools: list[_Counted], contrasts: _Counted, steps: int, twin_weight: float) -> dict[str, Any]:
    rng, random = np.random.default_rng(0), torch.Generator().manual_seed(0)
    mean = style.inputs(sparse.vstack([pool.draw(rng, _AUTHORS)[0] for pool in pools], "csr"))[0].mean(axis=0)
    # Adam moves every row alike, and this holds back those of rare features.
    scale = (50 * mean + 0.1) ** 0.2
    weights = {
        "rows": torch.randn(len(mean), _WIDTH, generator=random) / 10,
        "in": torch.randn(_WIDTH, _HIDDEN, generator=random) / _WIDTH**0.5,
        "length": torch.randn(_HIDDEN, generator=random) / 5,
        "bias": torch.zeros(_HIDDEN),
        "straight": torch.eye(_WIDTH),
        "out": torch.zeros(_HIDDEN, _WIDTH),
    }
    rows, *layers = (one.requires_grad_() for one in weights.values())
    groups = [{"params": [rows], "lr": 0.02}, {"params": layers, "lr": 0.002}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.3, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 20, 1 - step / steps)
    )
    shares = np.array([pool.pool.share for pool in pools])
    for chosen in cache.progress(rng.choice(len(pools), steps, p=shares / shares.sum()), "style training"):
        sides = pools[chosen].draw(rng, _AUTHORS, 2 if twin_weight else 1)
        roots, length = style.inputs(sparse.vstack([*sides, *contrasts.draw(rng, _CONTRASTS)], "csr"))
        kept = (scale * (rng.random(len(mean)) >= _DROPPED) / (1 - _DROPPED)).astype(np.float32)
        roots.data *= kept[roots.indices]
        # SciPy's sparse products are quicker than torch's, so this layer's gradient is written out.
        table, centre = rows.detach().numpy(), (mean * kept).astype(np.float32)
        summed = torch.from_numpy(roots @ table - centre @ table).requires_grad_()
        vectors = normalize(style.forward(weights, summed, torch.from_numpy(length)))
        count = sides[0].shape[0]
        real = vectors[: len(sides) * count].view(len(sides), 2, -1, _WIDTH)  # twin, episode, author
        scores = real[:, 0].flatten(0, 1) @ real[:, 1].flatten(0, 1).T / _TEMPERATURE
        loss = sum(cross_entropy(way, torch.arange(len(scores))) for way in (scores, scores.T)) / 2
        loss += twin_weight * _twin_loss(vectors[len(sides) * count :].view(2, 2, -1, _WIDTH))
        # A twin's habits may not show in a document or two.
        if len(sides) > 1 and length[:count].mean() > -1:
            loss += 1.5 * twin_weight * _twin_loss(real)
        optimiser.zero_grad()
        loss.backward()
        gradient = summed.grad.numpy()
        rows.grad = torch.from_numpy(roots.T @ gradient - np.outer(centre, gradient.sum(axis=0)))
        optimiser.step()
        schedule.step()
    found = {name: one.detach().numpy() for name, one in weights.items()}
    found["rows"] = found["rows"] * scale[:, None]
    return {name: one.astype(np.float16) for name, one in (found | {"centre": mean @ found["rows"]}).items()}


def _twin_loss(vectors: torch.Tensor) -> torch.Tensor:
    """Small if an episode is nearer to its author's other one than to its own twin."""
    twin, own = (vectors[0] * vectors[1]).sum(-1), (vectors[:, 0] * vectors[:, 1]).sum(-1)
    return softplus((twin[None] - own[:, None]) / _TWIN_TEMPERATURE).mean()
