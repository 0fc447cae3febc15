"""`attribute_texts` and its command: each text's nearest author (Terreau et al., §2.2)."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stylelib.attribution.candidates import Candidates, Profiles, is_path, load_candidates, load_reader, read
from stylelib.attribution.explaining import explain_attribution, save_page
from stylelib.corpora import Corpus, read_unlabelled
from stylelib.encoders import Encoder, ahead
from stylelib.errors import StylelibError, as_items, as_texts
from stylelib.files import require_room, write_files
from stylelib.report import as_csv
from stylelib.text import word_spans

_UNLIKE = 0.01  # The share of a candidate's own texts that each method may flag.
_PRINTED = ["author", "margin", "reliability", "unlike", "4-grams", "Delta"]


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
    questioned: list[list[str]], candidates: Candidates, readers: list[Encoder]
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


def attribute_command(
    paths: Sequence[Path],
    corpus: str,
    encoder: str,
    *,
    hints: Mapping[str, Any],
    out: Path | None,
    explain: Path | None,
    tagger: str,
    trust_remote_code: bool,
) -> str:
    """The main columns, to print. `out` gets them all as CSV, and `explain` a page of reasons."""
    for path, ending in ((out, ".csv"), (explain, ".html")):
        if path and path.suffix.lower() != ending:
            raise StylelibError(f"{path.name} would be a {ending} file: end its name in {ending}.")
        if path:
            require_room(
                path.expanduser().parent, [path.name], "attribution" if ending == ".csv" else "explanation"
            )
    texts = read_unlabelled(paths, hints.get("text"))
    readers = load_reader(encoder, trust_remote_code)
    candidates = load_candidates(corpus, hints, readers)
    questioned = [read([text], readers) for text in texts]
    table = attribute_among(questioned, candidates, readers).set_axis(texts.index)
    if out:
        # The byte-order mark tells Excel that the file is UTF-8.
        write_files(
            out.expanduser().parent,
            {out.name: as_csv(table.reset_index()).encode("utf-8-sig")},
            "attribution",
        )
    if explain:
        filled = {label: text for label, text in zip(texts.index, questioned, strict=True) if text}
        found = explain_attribution(list(filled.values()), candidates, readers[0], tagger)
        parts = [
            f"<h2>{html.escape(label)}</h2>{one._repr_html_()}"
            for label, one in zip(filled, found, strict=True)
        ]
        save_page(explain, ["<h1>Why each text goes to its author</h1>", *parts])
    printed = table[_PRINTED].map(lambda cell: _printable(cell) if isinstance(cell, str) else cell)
    return printed.reset_index().to_string(index=False, float_format="{:.3f}".format, na_rep="–")


def _printable(name: str) -> str:
    """A name from the corpus must not drive the terminal."""
    return name if name.isprintable() else ascii(name)
