"""A corpus split for Wang's experiments: training authors, queries and targets."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple, NotRequired

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, with_config
from typing_extensions import TypedDict

from stylelib import cache, provenance
from stylelib.corpora import overlap
from stylelib.corpora.catalogue import Authors
from stylelib.corpora.corpus import (
    EPISODE_LENGTH,
    MIN_AUTHORS,
    MIN_DOCUMENTS,
    TRAINING_DOCUMENTS,
    both_ends,
    check_limit,
    file_name,
    shuffled,
)
from stylelib.corpora.language import foreign_language
from stylelib.corpora.stored import LuarFolder, StoredAuthors
from stylelib.errors import StylelibError

Episodes = Sequence[list[str]]

# Unless told otherwise, seeds draw their training authors from a pool this much larger than one sample.
_POOL = 1.1
_SAMPLED_TEXTS = 100_000


@with_config({"extra": "forbid", "strict": True})
class DomainSpec(TypedDict):
    """How a profile describes a domain. Without `train` and `test`, 30% of the authors are for testing.

    `split: files` keeps the split of a folder of LUAR's JSON Lines, and takes all of each part by default.
    Each seed draws its `train` authors from a `pool` of at most so many. `skip` keeps so many authors out of
    the test, so that a second study can test those whom the first did not, up to `test` of them.
    """

    corpus: str
    train: NotRequired[NonNegativeInt]
    test: NotRequired[PositiveInt]
    validation: NotRequired[NonNegativeInt]
    pool: NotRequired[PositiveInt]
    skip: NotRequired[NonNegativeInt]
    split: NotRequired[Literal["author", "time", "files"]]
    hints: NotRequired[dict[str, Any]]


@dataclass(frozen=True)
class Domain:
    """Query `i` and target `i` are by one author, and more targets may follow.

    `training` is the pool that `sample` and `draw` choose from. It is read from the cache as it is needed.
    """

    name: str
    corpus: str = field(repr=False)  # As it was given, which may be a path.
    foreign: str  # The name of its language, if that is plainly not English.
    training_authors: int
    training: StoredAuthors = field(repr=False)
    queries: Episodes = field(repr=False)
    targets: Episodes = field(repr=False)
    validation: tuple[Episodes, Episodes] | None = field(default=None, repr=False)  # Queries and targets.
    # The share of queries that come from their target's work. NaN if works are not named.
    same_work: float = math.nan
    # The `topic` of each document of the queries and of the targets, if the corpus gives any.
    topics: tuple[Episodes, Episodes] | None = field(default=None, repr=False)
    note: str = field(default="", repr=False)  # What was left out as overlap.

    @property
    def language(self) -> str:
        """Whose models it gets: `zh` for text in Han characters, and `en` for any other text."""
        return "zh" if self.foreign in ("Chinese", "Japanese") else "en"

    @cached_property
    def training_texts(self) -> list[str]:
        """The pool's documents, for shares and word weights: all, or 100,000 of them drawn with seed 0."""
        total = int(self.training.counts.sum())
        chosen = set(
            np.random.default_rng(0).choice(total, min(total, _SAMPLED_TEXTS), replace=False).tolist()
        )
        return [text for row, text in enumerate(chain.from_iterable(self.training)) if row in chosen]

    def sample(self, seed: int, authors: int | None = None) -> list[int]:
        """Positions in `training` of one seed's authors. Its smaller samples lie inside its larger ones."""
        authors = self.training_authors if authors is None else authors
        if not 2 <= authors <= self.training_authors:
            raise StylelibError(
                f"The domain {self.name!r} has {self.training_authors} training authors, so no UAR can be "
                f"trained on {authors}: ask for at least 2 and no more than it has."
            )
        return sorted(np.random.default_rng(seed).permutation(len(self.training))[:authors].tolist())

    def draw(self, authors: Episodes, seed: int, size: int | None = None) -> Episodes:
        """One seed's authors out of `authors`, which is `training` or an edited copy of it."""
        if len(authors) != len(self.training):
            raise StylelibError(
                f"The domain {self.name!r} draws from its pool of {len(self.training)} authors, not from "
                f"{len(authors)}: give its `training`, or what `each_document` makes of that."
            )
        rows = self.sample(seed, size)
        return authors.take(rows) if isinstance(authors, StoredAuthors) else [authors[row] for row in rows]


def load_domains(
    specs: Mapping[str, DomainSpec],
    *,
    corpus: str = "",
    hints: Mapping[str, Any] | None = None,
    training_documents: int = TRAINING_DOCUMENTS,
    random_state: int = 0,
    chinese: bool = False,
    english: bool = False,
) -> list[Domain]:
    """The domains that `specs` describe, or `corpus` alone if one is given. Chinese ones only on request.

    A training author keeps at most `training_documents` documents, or all if that is 0.
    With `english`, a domain that is plainly in another language is refused.
    """
    check_limit(training_documents)
    domains, specs = [], chosen(specs, corpus, hints)
    for name, spec in specs.items():
        split = _keep_split if spec.get("split") == "files" else _split
        parts = split(name, spec, training_documents, random_state)
        foreign = foreign_language(chain.from_iterable(parts["queries"][:1000]))
        domains.append(Domain(name, spec["corpus"], foreign, **parts))
    # A split of our own has no overlap within it.
    domains = [
        _apart(
            one, [other for other in domains if other is not one or specs[one.name].get("split") == "files"]
        )
        for one in domains
    ]
    if not domains or not domains[0].training:
        raise StylelibError(
            "The first of `domains` has no training authors: put one with `train` above 0 first."
        )
    if domains[0].language == "zh" and not chinese:
        raise StylelibError(
            f"The domain {domains[0].name!r} is {domains[0].foreign}, and this experiment's models read "
            "English: run `tertle` on it, or put an English domain first."
        )
    domains = [domain for domain in domains if chinese or domain.language == "en"]
    for domain in domains:
        if english and domain.foreign:
            raise StylelibError(
                f"The domain {domain.name!r} looks like {domain.foreign}, and this experiment's models read "
                "English: give it English text, and on this run `stylelib audit`, or `tertle` with "
                "`tertle_shares`."
            )
    return domains


def _apart(domain: Domain, tested: Sequence[Domain]) -> Domain:
    """The domain without any training author whose text is in a test, as it may be in another corpus."""
    sides = [side for one in tested for side in (one.targets, one.queries)]
    episodes = list(chain.from_iterable(sides))

    def find() -> dict[str, np.ndarray]:
        return {"seen": np.fromiter(overlap.sketched(domain.training, overlap.sketch(episodes)), bool)}

    seen = cache.arrays("overlap", [domain.training.key(), episodes, Path(overlap.__file__)], find)["seen"]
    if not seen.any():
        return domain
    if (left := int((~seen).sum())) < 2:
        raise StylelibError(
            f"The training authors of the domain {domain.name!r} have text in a test, whose scores would be "
            "too high: give each domain a corpus of other authors, or take one out."
        )
    return replace(
        domain,
        training=domain.training.take(np.flatnonzero(~seen)),
        training_authors=min(domain.training_authors, left),
        note=f"{domain.note} Training authors with text in a test ({seen.sum():,}) are left out.".strip(),
    )


def growing_sets(
    first: Domain, author_counts: Sequence[int], growing_domains: Mapping[str, DomainSpec], **options: Any
) -> dict[int, Domain]:
    """Each UAR's number of training authors, smallest first, with the domain that they are drawn from.

    Those are `growing_domains`, loaded with `load_domains`'s `options`, or else samples of `first`.
    """
    if not growing_domains:
        counts = author_counts or [max(2, first.training_authors // part) for part in (4, 2, 1)]
        return dict.fromkeys(sorted(counts), first)
    if author_counts:
        raise StylelibError(
            "`author_counts` and `growing_domains` both say what the growing UARs train on: empty one."
        )
    # One at a time, so that each is checked for training authors and for English.
    domains = [load_domains({name: spec}, **options)[0] for name, spec in growing_domains.items()]
    domains = [_apart(domain, [first]) for domain in domains]
    sets = {domain.training_authors: domain for domain in domains}
    if len(sets) < len(domains):
        raise StylelibError(
            "Two of `growing_domains` have the same number of training authors: give each its own `train`."
        )
    return dict(sorted(sets.items()))


def chosen(specs: Mapping[str, Any], corpus: str, hints: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """`specs`, unless `corpus` takes their place, under its file's name without folders or endings."""
    if hints and not corpus:
        raise StylelibError(
            "`hints` are for `corpus`, which is not set: set it, or give them beside their corpus."
        )
    name = file_name(corpus).lstrip(".").partition(".")[0]
    return {name: {"corpus": corpus, "hints": dict(hints or {})}} if corpus else specs


def describe_domains(domains: Iterable[Domain]) -> pd.DataFrame:
    """A row of sizes for each domain."""
    return pd.DataFrame(
        {
            "domain": domain.name,
            "corpus": file_name(domain.corpus),
            "language": domain.language,
            "training authors": domain.training_authors,
            "test authors": len(domain.queries),
            "same work": domain.same_work,
            "left out": domain.note,
        }
        for domain in domains
    )


class _Rows(NamedTuple):
    """Positions among an author's documents."""

    query: Sequence[int]
    target: Sequence[int]
    same_work: bool


def _rows(works: list[str | None], by_time: bool) -> _Rows:
    """The query is early and the target late, and from another work if there is enough of that."""
    start = len(works) // 2 if by_time else 0
    length = min(EPISODE_LENGTH, (len(works) - start) // 2)
    seen = set(works[start : start + length]) - {None}
    later = range(start + length, len(works))
    elsewhere = [row for row in later if works[row] not in seen]
    same_work = len(elsewhere) < length
    return _Rows(range(start, start + length), (later if same_work else elsewhere)[-length:], same_work)


def _split(name: str, spec: DomainSpec, limit: int, random_state: int) -> dict[str, Any]:
    by_time = spec.get("split") == "time"
    everyone = Authors(spec["corpus"], spec.get("hints", {}), random_state)
    queue = [author for author, count in everyone.counts.items() if count >= MIN_DOCUMENTS]
    # One episode's worth is enough to train on, but not where half of it must be kept for the test.
    least = MIN_DOCUMENTS if by_time else EPISODE_LENGTH
    brief = [author for author, count in everyone.counts.items() if least <= count < MIN_DOCUMENTS]
    if skip := spec.get("skip", 0):
        # It counts the authors as the corpus has them, so that overlap does not change who is skipped.
        written = everyone.written["author"].value_counts()
        skip = len(set(shuffled(written.index[written >= MIN_DOCUMENTS], random_state)[:skip]) & set(queue))
        spec = spec | {"test": min(spec["test"], len(queue) - skip)} if "test" in spec else spec
    train, validation, test = _sizes(name, spec | {"skip": skip}, len(queue), len(brief))

    rows = {author: _rows(everyone.works(author), by_time) for author in queue}
    # Authors with a second work are tested first, since one work holds one topic.
    queue = sorted(queue[skip:] + queue[:skip], key=lambda author: rows[author].same_work)
    tested, held = queue[:test], queue[test : test + validation]
    pool = shuffled(queue if by_time else queue[test + validation :], random_state)
    pool += brief if spec.get("pool", train) > len(pool) else []
    pool = pool[: _pool_size(name, spec, train, len(pool))]

    def episodes(authors: list[str], column: Callable[[str], list[str]]) -> tuple[Episodes, Episodes]:
        values = [(column(author), rows[author]) for author in authors]
        queries = [[own[row] for row in taken.query] for own, taken in values]
        return queries, [[own[row] for row in taken.target] for own, taken in values]

    queries, targets = episodes(tested, everyone.texts)
    histories = (texts[: len(texts) // 2] if by_time else texts for texts in map(everyone.texts, pool))
    return {
        "note": everyone.note,
        "training_authors": train,
        "training": StoredAuthors.write(both_ends(texts, limit) for texts in histories),
        "queries": queries,
        "targets": targets,
        "validation": episodes(held, everyone.texts) if held else None,
        "same_work": sum(rows[one].same_work for one in tested) / test if everyone.has_works else math.nan,
        "topics": episodes(tested, everyone.topics) if everyone.has_topics else None,
    }


def _keep_split(name: str, spec: DomainSpec, limit: int, random_state: int) -> dict[str, Any]:
    if "skip" in spec:
        raise StylelibError(f"The files of the domain {name!r} say who is tested: leave out its `skip`.")
    folder = LuarFolder(spec, random_state)
    queries, targets, note = _without_copies(*folder.paired("test", spec.get("test")))
    authors = folder.training(limit) if "training" in folder.parts else StoredAuthors.write([])
    validation = folder.paired("validation", spec.get("validation")) if "validation" in folder.parts else None
    train = spec.get("train", len(authors))
    if (size := _pool_size(name, spec, train, len(authors))) < len(authors):
        pool = np.sort(np.random.default_rng(random_state).permutation(len(authors))[:size])
        authors = authors.take(pool)
    provenance.corpora[spec["corpus"]] = folder.fingerprint()
    return {
        "training_authors": train,
        "training": authors,
        "queries": queries,
        "targets": targets,
        "validation": validation and _without_copies(*validation)[:2],
        "note": note,
    }


def _without_copies(queries: Episodes, targets: Episodes) -> tuple[Episodes, Episodes, str]:
    """Episodes that others have paired, less their overlap, and a note of it. No episode is left empty."""
    rows = [
        (n, text, side)
        for side, own in enumerate((queries, targets))
        for n, texts in enumerate(own)
        for text in texts
    ]
    table, left_out = overlap.without_overlap(
        pd.DataFrame(rows, columns=["author", "text", "side"]).assign(time=0)
    )
    early, late = (table[table["side"] == side].groupby("author")["text"].agg(list) for side in (0, 1))
    paired = early.index.intersection(late.index)
    others = late[late.index >= len(queries)]
    return early[paired].tolist(), late[paired].tolist() + others.tolist(), overlap.overlap_note(left_out)


def _pool_size(name: str, spec: DomainSpec, train: int, available: int) -> int:
    if train == 1 or train > min(spec.get("pool", train), available):
        raise StylelibError(
            f"The domain {name!r} has {available} authors left for training, and each seed draws {train}: "
            "give a `train` of at least 2, and no more than that or the `pool`."
        )
    return spec.get("pool", math.ceil(round(train * _POOL, 6)))


def _sizes(name: str, spec: DomainSpec, available: int, brief: int) -> tuple[int, int, int]:
    validation = spec.get("validation", 0)
    left = available - validation
    if spec.get("split") == "time":
        train, test = spec.get("train", left), spec.get("test", left)
        needed = max(train, test + validation)
    else:
        test = spec.get("test", left - spec["train"] if "train" in spec else round(0.3 * left))
        train = spec.get("train", left - test + brief)
        # `train` by itself leaves the rest to be tested, and so counts only authors who could be.
        spare = 0 if "train" in spec and "test" not in spec else brief
        needed = max(train - spare, 0) + validation + max(test, 2)
    if "train" not in spec and "test" not in spec:
        needed = max(needed, MIN_AUTHORS)
    if available < needed:
        raise StylelibError(
            f"The domain {name!r} needs {needed} authors with at least {MIN_DOCUMENTS} distinct documents "
            f"each, and its corpus has {available}: add text, or describe it in `domains`, in place of "
            "`corpus`, with a smaller `train` and `test`."
        )
    if spec.get("skip", 0) > available - test:
        raise StylelibError(
            f"The domain {name!r} has {available} authors who can be tested, so it cannot skip "
            f"{spec['skip']} and test {test} others: lower `skip` or `test`."
        )
    if test < 2:
        raise StylelibError(f"The domain {name!r} cannot tell one author from others: test at least 2.")
    return train, validation, test
