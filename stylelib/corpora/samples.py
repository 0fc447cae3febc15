"""The samples that the other experiments draw: labelled documents, whole authors, and paraphrase pairs."""

from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NotRequired

import numpy as np
import pandas as pd
from pydantic import PositiveInt, with_config
from typing_extensions import TypedDict

from stylelib import provenance
from stylelib.corpora import study
from stylelib.corpora.catalogue import Authors, load_corpus
from stylelib.corpora.corpus import LEAST_ITEMS, MIN_AUTHORS, documents_table, fingerprint, shuffled
from stylelib.corpora.domains import chosen
from stylelib.corpora.language import tell_language
from stylelib.corpora.overlap import sketch, sketched, without_overlap
from stylelib.corpora.passages import rows_by_work, split_sentences
from stylelib.errors import StylelibError, unknown

# Terreau et al. keep this many sentences of a book.
_SENTENCES = 200
# An author with a single text has it cut into this many, so that some can be held out.
_PASSAGES = 4


@with_config({"extra": "forbid", "strict": True})
class AuthorsSpec(TypedDict):
    """How a profile describes a corpus for the regression: at most so many authors, and texts of each.

    With `exact`, only authors who have that many texts are taken, and their texts are drawn at random.
    """

    corpus: str
    authors: NotRequired[PositiveInt]
    texts: NotRequired[PositiveInt]
    exact: NotRequired[bool]
    hints: NotRequired[dict[str, Any]]


def labelled_documents(corpus: str, *, most: int, least: int, random_state: int = 0) -> pd.DataFrame:
    """Columns `label` and `text`: `most` distinct documents of each `topic` that has at least `least`."""
    table = load_corpus(corpus).dropna(subset="topic").drop_duplicates("text")
    table = table.sample(frac=1, random_state=random_state).groupby("topic").head(most)
    table = table[table.groupby("topic")["text"].transform("size") >= least]
    if table["topic"].nunique() < 2:
        raise StylelibError(
            f"The corpus {corpus!r} does not give two labels (its `topic` column) with {least} documents "
            "each: lower group_sizes, raise documents_per_label, or name another corpus."
        )
    return table.rename(columns={"topic": "label"})[["label", "text"]].reset_index(drop=True)


def author_texts(
    specs: Mapping[str, AuthorsSpec],
    *,
    corpus: str = "",
    hints: Mapping[str, Any] | None = None,
    exclude: Collection[str] = (),
    trained_on: Sequence[Sequence[str]] = (),
    random_state: int = 0,
) -> dict[str, pd.DataFrame]:
    """A table for each of `specs`, or for `corpus` alone, without the authors named in `exclude`.

    It also lacks any author who has text among `trained_on`, a model's training authors.
    Its columns are `author`, `work` and `text`, and a row is a post or the first 200 sentences of a work.
    """
    specs, remembered = chosen(specs, corpus, hints), sketch(trained_on)
    return {name: _author_texts(spec, exclude, remembered, random_state) for name, spec in specs.items()}


def _author_texts(
    spec: AuthorsSpec, exclude: Collection[str], remembered: np.ndarray, random_state: int
) -> pd.DataFrame:
    table = Authors(spec["corpus"], spec.get("hints", {}), random_state).table
    wanted, limit = spec.get("authors"), spec.get("texts", 50)
    if spec.get("exact"):
        table = _exactly(table, limit, random_state)
    rows = table.groupby("author").indices
    names = shuffled(set(rows) - set(exclude), random_state)
    works = table.groupby("author")["work"]
    counts = works.nunique() + works.size() - works.count()
    # First those with all the texts asked for, as in the paper, and last those with no work to hold out.
    names.sort(key=lambda name: (counts[name] < limit, counts[name] < 2))
    known = sketched((table["text"].iloc[rows[name]].tolist() for name in names), remembered)
    names = list(islice((name for name, seen in zip(names, known, strict=True) if not seen), wanted))
    if len(names) < (wanted or MIN_AUTHORS):
        raise StylelibError(
            f"The regression needs {wanted or MIN_AUTHORS} authors of {spec['corpus']!r} whom UAR was not "
            f"trained on, and there are {len(names)}: add authors, or describe it in `corpora`, in place of "
            "`corpus`, with fewer `authors`."
        )
    found = [(name, *one) for name in sorted(names) for one in _texts(table.iloc[rows[name]], limit)]
    texts = pd.DataFrame(found, columns=["author", "work", "text"])
    if tell_language(texts["text"]) == "zh":
        raise StylelibError(
            f"The 301 features are English, and {spec['corpus']!r} is Chinese: name another corpus."
        )
    return texts


def _exactly(table: pd.DataFrame, texts: int, random_state: int) -> pd.DataFrame:
    """The documents of `texts` random texts (works, or else posts) by each author who has as many."""
    units = table.groupby(["author", "work"], sort=False, dropna=False).ngroup().to_numpy()
    units = np.where(table["work"].isna(), -1 - np.arange(len(table)), units)
    found = table[["author"]].assign(unit=units).drop_duplicates()
    found = found[found.groupby("author")["unit"].transform("size") >= texts]
    drawn = found.sample(frac=1, random_state=random_state).groupby("author").head(texts)
    return table[np.isin(units, drawn["unit"])]


def _texts(documents: pd.DataFrame, limit: int) -> list[tuple[str | None, str]]:
    groups, own = rows_by_work(documents), documents["text"].tolist()
    texts = []
    for work, rows in list(groups.items())[:limit]:
        pieces = _opening([own[row] for row in rows])
        passages = np.array_split(np.arange(len(pieces)), _PASSAGES if len(groups) == 1 else 1)
        name = work if isinstance(work, str) else None
        texts += [(name, "\n\n".join(pieces[i] for i in passage)) for passage in passages if len(passage)]
    return texts


def _opening(documents: list[str]) -> list[str]:
    """The documents that hold a work's first sentences, the last of them cut short."""
    kept, left = [], _SENTENCES
    # A whole book in a table's cell may still have Project Gutenberg's header, which names the author.
    for text in documents:
        sentences = split_sentences(text)
        kept.append(text if len(sentences) <= left else " ".join(sentences[:left]))
        if (left := left - len(sentences)) <= 0:
            break
    return kept


def reference_pairs(sets: Mapping[str, int], *, random_state: int = 0) -> pd.DataFrame:
    """Columns `source`, `text` and `paraphrase`: so many pairs of each label of `mrpc` or `strap-pairs`."""
    parts = [pd.DataFrame(columns=["source", "text", "paraphrase"], dtype="string")]
    for name, size in sets.items():
        if name not in ("mrpc", "strap-pairs"):
            raise unknown("set of paraphrase pairs", name, ["mrpc", "strap-pairs"])
        pairs = _recorded(name).sample(frac=1, random_state=random_state)
        pairs["source"] = np.where(pairs["is_paraphrase"], "MRPC+", "MRPC-") if name == "mrpc" else "STRAP"
        parts.append(pairs.groupby("source").head(size)[parts[0].columns])
    return pd.concat(parts, ignore_index=True)


def stel_tasks() -> pd.DataFrame | None:
    """STEL's tasks, or None if `stylelib data fetch stel` has not been run."""
    return _recorded("stel") if study.stored_at("stel").exists() else None


def _recorded(name: str) -> pd.DataFrame:
    table = study.load(name)
    provenance.corpora[name] = fingerprint(table)
    return table


def verification_problems(corpus: str, hints: Mapping[str, Any]) -> pd.DataFrame:
    """PAN 2014's problems, for "pan14", or problems like them from any corpus of authors.

    A row is a text of a `problem`, in the `split` "train" or "test" of a `corpus`. `same` is whether the one
    text that is not `known` is by the writer of the others. From a corpus of authors, half of those with two
    works or more go to each split. Each has two problems: their last work, and the next author's.
    """
    if corpus == "pan14":
        return _recorded(corpus)
    authors = Authors(corpus, hints, 0)
    shelves = [own for name in list(authors.counts)[:200] if len(own := authors.shelf(name)) > 1]
    if len(shelves) < LEAST_ITEMS:
        raise StylelibError(f"Verification needs {LEAST_ITEMS} authors with two works each: add some.")
    rows = []
    for split, half in {"train": shelves[::2], "test": shelves[1::2]}.items():
        for number, own in enumerate(half):
            for same, last in {True: own[-1], False: half[number - 1][-1]}.items():
                works = [*((True, work) for work in own[:-1][:5]), (False, last)]
                problem = f"{split} {number} {same}"
                rows += [(split, problem, known, " ".join(work.documents), same) for known, work in works]
    table = pd.DataFrame(rows, columns=["split", "problem", "known", "text", "same"])
    return table.assign(corpus=Path(corpus).name)


def whole_works(
    corpus: str,
    least: int,
    *,
    words: int = 0,
    dialogue: float = 0,
    authors: int = 250,
    hints: Mapping[str, Any] | None = None,
) -> dict[str, list[str]]:
    """The works, oldest first, of the first `authors` by name who have `least` of them, without any overlap.

    A work counts if it has so many `words`, and if the share `dialogue` of its documents hold a quotation.
    """
    table, rows = load_corpus(corpus, **(hints or {})), []
    for name, own in table.groupby("author"):
        documents = (own := own.sort_values("time", kind="stable"))["text"].tolist()
        works = [[documents[row] for row in work] for work in rows_by_work(own).values()]
        works = [
            work for work in works if sum('"' in one or "“" in one for one in work) >= dialogue * len(work)
        ]
        texts = [text for text in map("\n\n".join, works) if len(text.split(None, words)) >= words]
        if len(texts) >= least and (authors := authors - 1) >= 0:
            rows += [{"author": name, "text": text} for text in texts[: 2 * least]]
        elif authors < 0:
            break
    shelves = without_overlap(documents_table(rows))[0].groupby("author")["text"].agg(list)
    if not (found := {name: texts for name, texts in shelves.items() if len(texts) >= least}):
        raise StylelibError(
            f"No author of {corpus} has {least} works: ask for fewer, or give another corpus."
        )
    return found
