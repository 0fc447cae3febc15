"""A corpus split for Wang's experiments: training authors, queries and targets."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NotRequired

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, with_config
from typing_extensions import TypedDict

from stylelib import provenance
from stylelib.corpora._authors import Authors
from stylelib.corpora._language import foreign_language
from stylelib.corpora._luar_splits import LuarFolder
from stylelib.corpora._sizes import (
    EPISODE_LENGTH,
    MIN_AUTHORS,
    MIN_DOCUMENTS,
    TRAINING_DOCUMENTS,
    both_ends,
    check_limit,
)
from stylelib.corpora._stored import StoredAuthors, StoredTexts
from stylelib.corpora._table import shuffled
from stylelib.errors import StylelibError

Episodes = Sequence[list[str]]

# Unless told otherwise, seeds draw their training authors from a pool this much larger than one sample.
_POOL = 1.1
_SAMPLED_TEXTS = 100_000
_IN_HAN = ("Chinese", "Japanese")


@with_config({"extra": "forbid", "strict": True})
class DomainSpec(TypedDict):
    """How a profile describes a domain. Without `train` and `test`, 30% of the authors are for testing.

    `split: files` keeps the split of a folder of LUAR's JSON Lines, and takes all of each part by default.
    Each seed draws its `train` authors from a `pool`. `skip` moves so many authors from the front of the
    queue for testing to its back, so that a second study can test those whom the first did not.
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
    corpus: str
    language: str  # Whose models it gets: "zh" for text in Han characters, and "en" for any other text.
    training_authors: int
    same_work: float  # The share of queries that come from their target's work. NaN if works are not named.
    training: Episodes = field(repr=False)
    training_names: Sequence[str] = field(repr=False)
    queries: Episodes = field(repr=False)
    targets: Episodes = field(repr=False)
    validation: tuple[Episodes, Episodes] | None = field(default=None, repr=False)  # Queries and targets.
    foreign: str = ""  # The name of its language, if that is plainly not English.
    # The `topic` of each document of the queries and of the targets, if the corpus gives any.
    topics: tuple[Episodes, Episodes] | None = field(default=None, repr=False)

    @cached_property
    def training_texts(self) -> Sequence[str]:
        """The pool's documents, for shares and word weights: all, or 100,000 of them drawn with seed 0."""
        pool = (
            self.training if isinstance(self.training, StoredAuthors) else StoredAuthors.write(self.training)
        )
        return StoredTexts(pool).sample(_SAMPLED_TEXTS, seed=0)

    def trained_on(self, corpora: Collection[str]) -> list[str]:
        """The pool's authors who may be in `corpora` too. A mere number names an author only in its own."""
        return [name for name in self.training_names if self.corpus in corpora or not name.isdigit()]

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
    domains = [
        (_keep_split if spec.get("split") == "files" else _split)(
            name, spec, training_documents, random_state
        )
        for name, spec in chosen(specs, corpus, hints).items()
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


def chosen(specs: Mapping[str, Any], corpus: str, hints: Mapping[str, Any] | None) -> Mapping[str, Any]:
    """`specs`, unless `corpus` takes their place, under its file's name without folders or endings."""
    if hints and not corpus:
        raise StylelibError(
            "`hints` are for `corpus`, which is not set: set it, or give them beside their corpus."
        )
    name = Path(corpus).expanduser().resolve().name.split(".")[0] or corpus
    return {name: {"corpus": corpus, "hints": dict(hints or {})}} if corpus else specs


def describe_domains(domains: Iterable[Domain]) -> pd.DataFrame:
    """A row of sizes for each domain."""
    return pd.DataFrame(
        {
            "domain": domain.name,
            "corpus": domain.corpus,
            "language": domain.language,
            "training authors": domain.training_authors,
            "test authors": len(domain.queries),
            "same work": domain.same_work,
        }
        for domain in domains
    )


@dataclass
class _Author:
    name: str
    training: list[str]
    query: list[int]  # Positions among the author's documents.
    target: list[int]
    same_work: bool


def _author(name: str, texts: list[str], works: list[str | None], limit: int, by_time: bool) -> _Author:
    start = len(texts) // 2 if by_time else 0
    training = both_ends(texts[:start] if by_time else texts, limit)
    length = min(EPISODE_LENGTH, (len(texts) - start) // 2)
    seen = set(works[start : start + length]) - {None}
    later = range(start + length, len(texts))
    elsewhere = [row for row in later if works[row] not in seen]
    same_work = len(elsewhere) < length
    target = list((later if same_work else elsewhere)[-length:])
    return _Author(name, training, list(range(start, start + length)), target, same_work)


def _episodes(authors: list[_Author], column: Callable[[str], list[str]]) -> tuple[Episodes, Episodes]:
    """The `column`, such as the text, of the documents in the authors' queries and targets."""
    values = [(column(author.name), author) for author in authors]
    queries = [[own[row] for row in author.query] for own, author in values]
    return queries, [[own[row] for row in author.target] for own, author in values]


def _split(name: str, spec: DomainSpec, limit: int, random_state: int) -> Domain:
    by_time = spec.get("split") == "time"
    everyone = Authors(spec["corpus"], spec.get("hints", {}), random_state)
    authors = [
        _author(author, everyone.texts(author), everyone.works(author), limit, by_time)
        for author, count in everyone.counts.items()
        if count >= MIN_DOCUMENTS
    ]
    # One episode's worth is enough to train on, but not where half of it must be kept for the test.
    brief = [
        _Author(author, both_ends(everyone.texts(author), limit), [], [], False)
        for author, count in everyone.counts.items()
        if EPISODE_LENGTH <= count < MIN_DOCUMENTS and not by_time
    ]
    train, validation, test = _sizes(name, spec, len(authors), len(brief))

    skip = spec.get("skip", 0)
    authors = authors[skip:] + authors[:skip]
    # Authors with a second work are tested first, since one work holds one topic.
    authors.sort(key=lambda author: author.same_work)
    tested, held = authors[:test], authors[test : test + validation]
    rest = {author.name: author for author in (authors if by_time else authors[test + validation :])}
    pool = [rest[author] for author in shuffled(rest, random_state)]
    pool += brief if spec.get("pool", train) > len(pool) else []
    pool = pool[: _pool_size(name, spec, train, len(pool))]
    queries, targets = _episodes(tested, everyone.texts)
    held_queries, held_targets = map(StoredAuthors.write, _episodes(held, everyone.texts))
    foreign = foreign_language(text for query in queries for text in query)
    return Domain(
        name=name,
        corpus=spec["corpus"],
        language="zh" if foreign in _IN_HAN else "en",
        foreign=foreign,
        training_authors=train,
        same_work=sum(author.same_work for author in tested) / test if everyone.has_works else math.nan,
        training=StoredAuthors.write(author.training for author in pool),
        training_names=[author.name for author in pool],
        queries=queries,
        targets=targets,
        validation=(held_queries, held_targets) if held else None,
        topics=_episodes(tested, everyone.topics) if everyone.has_topics else None,
    )


def _keep_split(name: str, spec: DomainSpec, limit: int, random_state: int) -> Domain:
    if "skip" in spec:
        raise StylelibError(f"The files of the domain {name!r} say who is tested: leave out its `skip`.")
    folder = LuarFolder(spec["corpus"], spec.get("hints", {}), random_state)
    queries, targets = folder.test(spec.get("test"))
    authors = names = StoredAuthors.write([])
    validation = None
    if spec.get("train") != 0:
        validation = folder.validation(spec.get("validation"))
        authors, names = folder.training(limit)
    train = spec.get("train", len(authors))
    if train > len(authors) or train == 1:
        raise StylelibError(
            f"The domain {name!r} has {len(authors)} authors in its training file: ask for at least 2 and no "
            "more than it has."
        )
    if (size := _pool_size(name, spec, train, len(authors))) < len(authors):
        pool = np.sort(np.random.default_rng(random_state).permutation(len(authors))[:size])
        authors, names = authors.take(pool), names.take(pool)
    provenance.corpora[spec["corpus"]] = folder.fingerprint()
    foreign = foreign_language(StoredTexts(queries[:1000]))
    return Domain(
        name=name,
        corpus=spec["corpus"],
        language="zh" if foreign in _IN_HAN else "en",
        foreign=foreign,
        training_authors=train,
        same_work=math.nan,
        training=authors,
        training_names=StoredTexts(names),
        queries=queries,
        targets=targets,
        validation=validation,
    )


def _pool_size(name: str, spec: DomainSpec, train: int, available: int) -> int:
    if not train <= spec.get("pool", train) <= available:
        raise StylelibError(
            f"The domain {name!r} has {available} authors left for training, and each seed draws {train}: "
            "give a `pool` between the two."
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
    if test < 2 or train == 1:
        raise StylelibError(
            f"The domain {name!r} cannot tell authors apart with only one: ask for at least 2."
        )
    return train, validation, test
