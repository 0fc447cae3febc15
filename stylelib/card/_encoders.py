"""The encoders of an audit, behind one face: from episodes to distances."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_distances

from stylelib.corpora import is_vector_file, read_vectors
from stylelib.devices import opening, quiet
from stylelib.encoders import (
    BurrowsDelta,
    CharacterNgrams,
    Encoder,
    Function,
    RandomVectors,
    encoder_label,
    is_function,
    load_encoder,
    split_name,
)
from stylelib.errors import StylelibError

Episodes = Sequence[Sequence[str]]

_REPEATED = 0.1  # Rounding in bfloat16 moves a unit vector by less.


def _cosine(queries: Any, targets: Any) -> np.ndarray:
    # In float64, so that equal vectors tie. A row of zeros is at distance 1 from everything.
    return cosine_distances(queries.astype(np.float64), targets.astype(np.float64))


def _delta(queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return cdist(queries, targets, "cityblock") / queries.shape[1]


@dataclass(frozen=True)
class AuditedEncoder:
    """An encoder, a baseline or a file of vectors. A baseline is fitted anew to each test's targets."""

    label: str
    encoder: Encoder | None = None
    file: dict[str, np.ndarray] | None = field(default=None, repr=False)
    _fit: Callable[[Episodes], Encoder] | None = None
    metric: Callable[[Any, Any], np.ndarray] = _cosine
    _last: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def kind(self) -> str:
        return "file" if self.file else "baseline" if self._fit else "encoder"

    @property
    def by_cosine(self) -> bool:
        return self.metric is _cosine

    @property
    def mask_token(self) -> str:
        return getattr(self.encoder, "mask_token", "<mask>")

    @property
    def trained_on(self) -> list[str]:
        """The marks of the authors that `stylelib train` gave it."""
        return getattr(self.encoder, "training", {}).get("author_marks", [])

    @property
    def token_limit(self) -> int | None:
        return reading[1] if (reading := self._reading()) else None

    def _reading(self) -> tuple[Any, int] | None:
        return self.encoder._reading() if self.encoder else None

    def reads_whole(self, text: str) -> bool:
        """Whether `text` is within its token limit, as far as that is known."""
        if not (reading := self._reading()) or 4 * len(text) < reading[1]:
            return True
        tokenizer, limit = reading
        return len(tokenizer(text, truncation=True, max_length=limit + 1)["input_ids"]) <= limit

    def fitted(self, episodes: Episodes) -> Any:
        return self._fit(episodes) if self._fit else self.encoder

    def vectors(self, episodes: Episodes) -> np.ndarray:
        rows = self.fitted(episodes).encode(episodes)
        return rows.toarray() if sparse.issparse(rows) else rows

    def distances(self, queries: Episodes, targets: Episodes) -> np.ndarray:
        """A row for each query and a column for each target."""
        # One set of targets meets many edits of the queries.
        if self._last.get("targets") != (targets := list(map(list, targets))):
            encoder = self.fitted(targets)
            self._last.update(targets=targets, encoder=encoder, rows=encoder.encode(targets))
        return self.metric(self._last["encoder"].encode(queries), self._last["rows"])

    def stored_distances(self, authors: Sequence[str]) -> np.ndarray | None:
        """`distances` between a file's queries and targets. None unless it has two vectors an author."""
        vectors = np.array([self.file[author] for author in authors]) if self.file else None
        return None if vectors is None or vectors.shape[1] < 2 else _cosine(vectors[:, 0], vectors[:, 1])

    def doubt(self, texts: Sequence[str]) -> str:
        """A warning if a function gives `texts` that it has read other vectors in a second call."""
        if not isinstance(self.encoder, Function) or not (some := [[text] for text in texts[:64:2]]):
            return ""
        first, second = self.encoder.encode(some), self.encoder.afresh().encode(some)
        if first.shape == second.shape and np.linalg.norm(first - second, axis=1).max() < _REPEATED:
            return ""
        return (
            f"{self.label} gives a text another vector when it reads it again, so its scores are too low. "
            "Look for dropout, or for a vocabulary that is fitted in each call."
        )

    def examine(self, texts: Sequence[str]) -> dict[str, Any]:
        """Its pooling and prompt, how many of `texts` it truncates and where, and how many it gives zeros.

        An encoder that gives every text zeros, or every text the same direction, is refused.
        """
        if self.file:
            return {"dimensions": next(iter(self.file.values())).shape[1]}
        if self.encoder is None or not texts:
            return {}
        zeros, first, varies = 0, None, len(set(texts)) < 2
        for start in range(0, len(texts), 4096):
            vectors = self.encoder.encode([[text] for text in texts[start : start + 4096]])
            first = vectors[0] if first is None else first
            zeros += int((~vectors.any(axis=1)).sum())
            varies = varies or not np.allclose(vectors, first, rtol=0, atol=1e-7)
        if zeros == len(texts) or not varies:
            fault = "only zeros" if zeros == len(texts) else "one and the same direction"
            raise StylelibError(
                f"The encoder {self.label!r} returns {fault} for all {len(texts):,} texts, so it can tell "
                "nothing apart: check that its vectors depend on the text, and that it knows these "
                "characters."
            )
        found: dict[str, Any] = {"dimensions": vectors.shape[1], "texts": len(texts), "zero vectors": zeros}
        found |= getattr(self.encoder, "_settings", dict)()
        if reading := self._reading():
            (tokenizer, limit), prompt = reading, found.get("prompt", "")
            with quiet():
                ids = tokenizer([prompt + opening(text, limit) for text in texts])["input_ids"]
            found |= {"token limit": limit, "truncated": sum(len(row) > limit for row in ids)}
        return found


_BASELINES = (
    AuditedEncoder("character 4-grams", _fit=partial(CharacterNgrams, sparse=True)),
    AuditedEncoder("Burrows's Delta", _fit=BurrowsDelta, metric=_delta),
    AuditedEncoder("Random", _fit=lambda _: RandomVectors()),
)


def load_audited(
    names: Iterable[Any], *, trust_remote_code: bool = False, taken: Collection[str] = ("UAR",)
) -> list[AuditedEncoder]:
    """The encoders, named or live, then the three baselines, then any files of vectors.

    The keys of a mapping are the labels. No label is a baseline's, or one of those `taken`.
    """
    given = names.values() if isinstance(names, Mapping) else names
    sources = [os.fspath(name) if isinstance(name, os.PathLike) else name for name in given]
    taken = {*taken, *(baseline.label for baseline in _BASELINES)}
    labels = list(map(str, names)) if isinstance(names, Mapping) else _labels(sources, taken)
    if clashes := taken.intersection(labels):
        raise StylelibError(f"The card uses the label {min(clashes)!r} itself: give your encoder another.")
    encoders, files = [], []
    for name, label in zip(sources, labels, strict=True):
        if isinstance(name, str) and is_vector_file(name) and not is_function(name):
            files.append(AuditedEncoder(label, file=read_vectors(name)))
        else:
            encoder = load_encoder(name, trust_remote_code=trust_remote_code)
            encoders.append(
                AuditedEncoder(label, encoder.afresh() if isinstance(encoder, Function) else encoder)
            )
    return [*encoders, *map(replace, _BASELINES), *files]


def _labels(encoders: list[Any], taken: set[str]) -> list[str]:
    """The last part of each name, or as many parts as tell it from the others."""
    names = [split_name(name)[0] if isinstance(name, str) else encoder_label(name) for name in encoders]
    paths = [Path(name).resolve() if name.startswith(".") else Path(name) for name in names]
    labels = [path.name for path in paths]
    for parts in range(2, 4):
        counts = Counter([*labels, *taken])
        labels = [
            "/".join(path.parts[-parts:]).lstrip("/") if counts[label] > 1 else label
            for path, label in zip(paths, labels, strict=True)
        ]
    counts = Counter([*labels, *taken])
    return [f"{label} ({place})" if counts[label] > 1 else label for place, label in enumerate(labels, 1)]
