"""`attribute_texts`: each text's nearest author (Terreau et al., §2.2)."""

import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stylelib.card._attribution.candidates import Candidates
from stylelib.card._attribution.passages import is_path, load_reader, read
from stylelib.card._attribution.profiles import Profiles
from stylelib.card._encoders import AuditedEncoder
from stylelib.corpora import Authors, Corpus
from stylelib.encoders import ahead
from stylelib.errors import StylelibError, as_items, as_texts
from stylelib.text import word_spans

_UNLIKE = 0.01  # The share of a candidate's own texts that each method may flag.


def attribute_texts(
    texts: Iterable[str],
    corpus: Corpus,
    *,
    encoder: Any,
    hints: Mapping[str, Any] | None = None,
    trust_remote_code: bool = False,
) -> pd.DataFrame:
    """The likeliest author of each text, among the authors of `corpus`. It is no forensic evidence.

    Args:
        texts: The texts in question. A Series keeps its index.
        corpus: The candidates' known works: a path, a DataFrame, or one of the project's corpora.
        encoder: What `load_encoder` takes, by name or live.
        hints: How to read `corpus`, as for `read_corpus`.
        trust_remote_code: Whether to run code that comes with the model.

    Returns:
        A row for each text, in order: the `words` read, the nearest `author`, its `margin` in cosine over the
        `runner-up`, the `reliability` of that choice, and whether the text is `unlike` every candidate.
        `4-grams` and `Delta` are those baselines' authors, each with a margin and a reliability.
        Reliability is the share of known works, cut to about the text's length and held out in turn, that go
        to the right author, with each author counting alike; `trials` is their number. A blank text, or one
        that ties, has no author.
    """
    index = texts.index if isinstance(texts, pd.Series) else None
    texts = list(as_items(texts, "texts"))
    if any(map(is_path, texts)):
        raise StylelibError("`texts` names a file: give the text that it holds, or use `stylelib attribute`.")
    if not (texts := as_texts(texts)):
        raise StylelibError("`texts` is empty: give at least one text to attribute.")
    readers = load_reader(encoder, trust_remote_code)
    candidates = load_candidates(corpus, hints, readers)
    table = attribute_among([read([text], readers) for text in texts], candidates, readers)
    return table if index is None else table.set_axis(index)


def attribute_among(
    questioned: list[list[str]], candidates: Candidates, readers: list[AuditedEncoder]
) -> pd.DataFrame:
    """`attribute_texts` for texts as their passages."""
    table = pd.DataFrame({"words": [sum(len(word_spans(part)) for part in text) for text in questioned]})
    if not (filled := {row: text for row, text in enumerate(questioned) if text}):
        raise StylelibError("Every text to attribute is blank: give at least one with something to read.")
    own, *baselines = (_choices(Profiles(candidates, one), candidates.names, filled) for one in readers)
    table = table.join(own[["author", "margin", "runner-up", "reliability"]])
    # A text that any of the three finds strange is flagged, and so is a blank one.
    unlike = pd.concat([choices["unlike"] for choices in (own, *baselines)], axis=1).any(axis=1)
    table["unlike"] = unlike.reindex(table.index, fill_value=True)
    for name, choices in zip(("4-grams", "Delta"), baselines, strict=True):
        table[name] = choices["author"]
        table = table.join(choices[["margin", "reliability"]].add_prefix(f"{name} "))
    table["trials"] = own["trials"].reindex(table.index, fill_value=0)
    return table


def load_candidates(
    corpus: Corpus, hints: Mapping[str, Any] | None, readers: list[AuditedEncoder]
) -> Candidates:
    everyone = Authors(corpus, hints or {}, 0)
    candidates = Candidates(everyone, sorted(everyone.counts), readers)
    known = [passage for work in candidates.works for passage in work]
    readers[0].examine(known)
    for note in filter(None, [*candidates.notes, readers[0].doubt(known)]):
        print(f"Note: {note}", file=sys.stderr)
    return candidates


def _choices(profiles: Profiles, names: list[str], texts: dict[int, list[str]]) -> pd.DataFrame:
    # Short texts are harder, and further from everyone, so known works are cut to a like length.
    lengths = [2 ** int(math.log2(sum(map(len, text)))) for text in texts.values()]
    trials = {length: profiles.held_out(length) for length in set(lengths)}
    rows = []
    found, blank = profiles.distances(list(texts.values())), profiles.distances_of_nothing()
    for distances, length in zip(found, lengths, strict=True):
        first, second = np.argsort(distances, kind="stable")[:2]
        margin, known = distances[second] - distances[first], trials[length]
        decided = ahead(np.array(margin), tied=0) and not np.allclose(distances, blank, rtol=0, atol=1e-9)
        rows.append(
            {
                "author": names[first] if decided else None,
                "margin": margin if decided else 0.0,
                "runner-up": names[second] if decided else None,
                "reliability": known.groupby("author")["right"].mean().mean(),
                "unlike": bool(ahead(np.array(distances[first] - _furthest(known["distance"])), tied=0)),
                "trials": len(known),
            }
        )
    return pd.DataFrame(rows, index=list(texts))


def _furthest(distances: pd.Series) -> float:
    """A prediction bound on a text's distance from its own author. It widens where the trials are few."""
    if (count := len(distances)) < 2:
        return math.inf
    return distances.mean() + stats.t.ppf(1 - _UNLIKE, count - 1) * distances.std() * math.sqrt(1 + 1 / count)
