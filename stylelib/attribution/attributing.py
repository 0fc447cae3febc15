"""`attribute_texts` and its command: each text's nearest candidate, who is named only if past a bar."""

import html
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from stylelib.attribution.lineup import FOLDS, JUNK, Lineup, Writer, as_questioned, is_junk, load_lineup
from stylelib.attribution.methods import COUNTS, encoded_passages, evenly
from stylelib.corpora.catalogue import Authors
from stylelib.corpora.read import Corpus, read_unlabelled
from stylelib.encoders import Encoder
from stylelib.encoders.encoder import ahead
from stylelib.errors import StylelibError
from stylelib.files import require_room, write_files
from stylelib.report import say
from stylelib.report.display import collected
from stylelib.report.downloads import as_csv
from stylelib.text.typography import word_spans

CAUTION = "This is no forensic evidence: read “Responsible use” in the manual before you act on it."
TIE = 1e-6
# The weights of the bar's three figures, which the chapter "Who wrote this, and why?" fits.
BAR = pd.read_csv(Path(__file__).with_name("bar.csv"), index_col="setting")

_LEAST_TRIED, _LEAST_BACKGROUND, _LEAST_WRITERS = 4, 5, 10
# Below these, too many validation strangers pass: the nearest's works, and all works times their rivals.
_LEAST_OWN, _LEAST_PAIRS = {"alone": 4, "background": 3}, 40
_MANY_CANDIDATES = 25  # So many are their own background.
_LONG = 20_000  # Characters, from which a text has a bar of its own.
_LARGEST_ERROR = 0.06  # The standard error of an accuracy that is worth stating.
_CHOICE = ["author", "nearest", "score", "bar"]
_COLUMNS = ["words", *_CHOICE, "runner-up", "margin", "accuracy", "4-grams", "Delta", "answer"]


def attribute_texts(
    texts: Iterable[str],
    corpus: Corpus,
    *,
    background: Corpus | None = None,
    encoder: Any = None,
    hints: Mapping[str, Any] | None = None,
    trust_remote_code: bool = False,
) -> pd.DataFrame:
    """Which of the authors of `corpus` wrote each text, if any did. It is no forensic evidence.

    Args:
        texts: The texts in question. A Series keeps its index.
        corpus: The candidates' known works: a path, a DataFrame, or one of the project's corpora.
        background: Works of the same kind by other writers, 60 of whom show how a stranger scores.
        encoder: What `load_encoder` takes, in place of the default method, which counts 4-grams and words.
        hints: How to read `corpus`, as for `read_corpus`.
        trust_remote_code: Whether to run code that comes with the model.

    Returns:
        A row for each text, in order. The `nearest` candidate is also the `author` only if their `score`
        passes the `bar`, which few strangers' texts do. `margin` is their lead over the `runner-up`.
        `accuracy` is how often the nearest is right when the writer is a candidate, where held-out works can
        tell. `4-grams` and `Delta` are the nearest by those views alone, `words` is how many were read, and
        `answer` puts it into sentences. A blank text, or one that ties, has no nearest candidate.
    """
    index, texts = texts.index if isinstance(texts, pd.Series) else None, as_questioned(texts)
    table = answered(texts, load_lineup(texts, corpus, background, hints, encoder, trust_remote_code))
    return table.set_axis(table.index if index is None else index)


def answered(texts: Sequence[str], lineup: Lineup) -> pd.DataFrame:
    """`attribute_texts` for a line-up that is ready."""
    table = decide(texts, lineup)[_COLUMNS]
    junk = table["nearest"].notna() & np.array(list(map(is_junk, texts)))
    table.loc[junk, ["author", "accuracy", "answer"]] = math.nan, math.nan, f"Nobody is named: {JUNK}."
    return table


def decide(texts: Sequence[str], lineup: Lineup) -> pd.DataFrame:
    """Whether each text's nearest candidate passes the bar, with the figures that make it up.

    The bar is the `base`, which is what the candidates score for one another if that is above 0, and three
    figures above it, weighted according to the `setting`: `own` is the mean score of the nearest candidate's
    held-out works, `chance` what the best of so many wrong candidates would reach by the spread of their
    scores, and `rivals` what the best wrong candidate did reach in a tenth of the trials.
    """
    filled = {row: text for row, text in enumerate(texts) if text.strip()}
    names, lengths = [writer.name for writer in lineup.candidates], list(map(lineup.length, filled.values()))
    views = lineup.view_scores(list(map(lineup.passages, filled.values())))[..., : len(names)]
    counts = lineup if lineup.method is COUNTS else Lineup(lineup.candidates, lineup.writers[len(names) :])
    counted = views if counts is lineup else counts.view_scores(list(map(counts.passages, filled.values())))
    trials, held_out = lineup.held_out(lengths)
    figures = {
        length: _figures(trials[own], held_out[own], length, lineup)
        for length in set(lengths)
        for own in [(trials["length"] == length).to_numpy()]
    }
    rows = []
    for scores, length, by_view in zip(views.mean(axis=0), lengths, counted.swapaxes(0, 1), strict=True):
        first, second = np.argsort(-scores, kind="stable")[:2]
        row = figures[length] | {"own": figures[length]["own"][first], "score": scores[first]}
        if (nearest := _nearest(scores, names)) is not None:
            row |= {"nearest": nearest, "runner-up": names[second], "margin": scores[first] - scores[second]}
        rows.append(row | {view: _nearest(own, names) for view, own in zip(COUNTS, by_view, strict=True)})
    columns = [*_COLUMNS, "setting", "unstated", "base", *BAR]
    table = pd.DataFrame(rows, list(filled), columns).reindex(range(len(texts)))
    weighted = table[list(BAR)].to_numpy(float) * BAR.reindex(table["setting"]).to_numpy()
    table["bar"], table["words"] = table["base"] + weighted.sum(axis=1), word_counts(texts, lineup)
    works = {writer.name: len(writer.works) for writer in lineup.candidates}
    thin = (table["setting"] == "alone") & (sum(works.values()) * (len(names) - 1) < _LEAST_PAIRS)
    table["bar"] = table["bar"].mask(thin | (table["nearest"].map(works) < table["setting"].map(_LEAST_OWN)))
    table["author"] = table["nearest"].where(table["score"] > table["bar"])
    return table.assign(answer=[_answer(row, lineup) for row in table.itertuples()])


def _nearest(scores: np.ndarray, names: list[str]) -> str | None:
    second, first = np.sort(scores[: len(names)])[-2:]
    return names[scores[: len(names)].argmax()] if first - second >= TIE else None


def _figures(trials: pd.DataFrame, scores: np.ndarray, length: int, lineup: Lineup) -> dict[str, Any]:
    """What the held-out pieces of one length say. They give no `setting` if they are too few for a bar."""
    count, writers, wrong = len(lineup.candidates), trials["writer"].to_numpy(int), scores.copy()
    trials = trials.assign(own=scores[np.arange(len(trials)), writers])
    wrong[np.arange(len(trials)), writers] = np.nan
    rivals, inside = pd.DataFrame(wrong[:, :count]), writers < count
    trials = trials.assign(right=trials["own"] > rivals.max(axis=1).to_numpy() + TIE).dropna()
    own = trials.groupby("writer")["own"].mean()
    many = len(lineup.writers) >= min(count + _LEAST_BACKGROUND, _MANY_CANDIDATES)
    setting = "background" if many else "alone"
    if len(trials.drop_duplicates(["writer", "work"])) < _LEAST_TRIED:
        enough = len(lineup.writers) >= _LEAST_WRITERS and len(set(writers)) >= _LEAST_TRIED
        setting = "one work each" if enough else ""
    base = np.fmax(0, rivals[inside].stack().astype(float).mean())
    return {
        "setting": setting and setting + ", long" * (length >= _LONG),
        "base": base,
        "own": np.fmax(0, own.reindex(range(count), fill_value=own.mean()).to_numpy() - base),
        "chance": rivals.stack().astype(float).std() * special.ndtri(0.9 ** (1 / count)),
        "rivals": np.fmax(0, rivals.max(axis=1).astype(float).quantile(0.9) - base),
        **_accuracy(trials, lineup, length),
    }


def _accuracy(trials: pd.DataFrame, lineup: Lineup, length: int) -> dict[str, Any]:
    """The share of held-out works that go back to their writer, who all count alike, or why none is known."""
    candidates, count = lineup.candidates, len(lineup.candidates)
    writers = trials[trials["writer"] < count].groupby(["writer", "work"])["right"].mean().groupby("writer")
    held = writers.size().reindex(range(count), fill_value=0)
    works = writers.ngroups and writers.ngroups**2 / (1 / writers.size()).sum()
    accuracy = ((works and writers.mean().mean() * works) + 1) / (works + 2)  # A few right ones prove little.
    needed = accuracy * (1 - accuracy) / _LARGEST_ERROR**2
    # With under four works, holding one out takes away too much of what is known of a writer.
    few = writers.ngroups < 0.8 * count or np.median([len(one.works) for one in candidates]) < 4
    why = f"that takes about {max(4, math.ceil(needed / count))} works of {length:,} characters by each"
    why += f" candidate, and {candidates[held.argmin()].name}'s make {held.min()} to hold out"
    why = lineup.flattered or (why if few or works < needed else "")
    return {"unstated": why} if why else {"accuracy": accuracy}


def _answer(row: Any, lineup: Lineup) -> str:
    if pd.isna(row.score):
        return "The text is blank."
    if pd.isna(row.nearest):
        return "Nobody is named: the nearest candidates tie."
    answer = f"Nobody is named. {row.nearest} is nearest, but a stranger's text could be as near."
    if not pd.isna(row.author):
        answer = f"{row.author}: the text is nearer to their works than most strangers' texts would be."
    if pd.isna(row.bar):
        count, (alone, helped) = len(lineup.candidates), _LEAST_OWN.values()
        total = max(alone * count, math.ceil(_LEAST_PAIRS / (count - 1)))
        answer += f" To tell, give {alone} works by each candidate and {total} in all, or "
        answer += f"{helped} by each and " * bool(row.setting) + "a background of ten other writers."
    elif len(lineup.writers) < _LEAST_WRITERS:
        answer += " So few writers cannot rule out one who writes alike: a background of others would help."
    if pd.isna(row.accuracy):
        return f"{answer} No accuracy is stated, since {row.unstated}."
    return f"{answer} If a candidate wrote it, the nearest is right about {row.accuracy:.0%} of the time."


def word_counts(texts: Sequence[str], lineup: Lineup) -> list[int]:
    read = ([passage for piece in lineup.passages(text) for passage in piece] for text in texts)
    return [len(word_spans(" ".join(passages))) for passages in read]


def held_out_works(
    everyone: Authors,
    names: Sequence[str],
    readers: Mapping[str, Encoder],
    edit: Callable[[list[str]], list[str]] = list,
) -> pd.DataFrame:
    """For each `encoder` and held-out work (`item`): its `author`, and how `right` the nearest author was.

    Each encoder searches as it does elsewhere on a report card, among equal amounts of the authors' other
    works. There are no rows where held-out works would flatter it. `edit` changes each work's documents.
    """
    writers = [
        Writer(name, [" ".join(edit(work.documents)) for work in everyone.shelf(name)]) for name in names
    ]
    shelves = [[encoded_passages(work, readers.values()) for work in writer.works] for writer in writers]
    rows = []
    for fold in range(0 if Lineup(writers).flattered else FOLDS):
        held = [one.parts[fold].tolist() if fold < len(one.parts) > 1 else [] for one in writers]
        rest = [
            [passage for place, work in enumerate(shelf) if place not in own for passage in work]
            for shelf, own in zip(shelves, held, strict=True)
        ]
        sizes = [sum(map(len, passages)) for passages in rest]
        targets = [
            evenly(passages, min(*sizes, 50_000) / size) for passages, size in zip(rest, sizes, strict=True)
        ]
        tried = [
            (author, work) for author, own in enumerate(held) for work in evenly(own, 12 / max(1, len(own)))
        ]
        for label, reader in readers.items() if tried else ():
            distances = reader.distances([shelves[author][work] for author, work in tried], targets)
            nearest = ahead(distances.min(axis=1, keepdims=True) - distances, tied=1)
            rows += [
                (label, *one, near[one[0]] / near.sum()) for one, near in zip(tried, nearest, strict=True)
            ]
    table = pd.DataFrame(rows, columns=["encoder", "author", "work", "right"])
    return table.assign(item=table.groupby(["author", "work"]).ngroup()).drop(columns="work")


def attribute_command(
    paths: Sequence[Path], corpus: str, *, out: Path | None, explain: Path | None, tagger: str, **options: Any
) -> str:
    """Each text's answer, to print. `out` gets every column as CSV, and `explain` a page of reasons."""
    require_file(out, ".csv", "attribution")
    require_file(explain, ".html", "explanation")
    read = read_unlabelled(paths, options["hints"].get("text"))
    texts = as_questioned(read)
    lineup = load_lineup(texts, corpus, **options)
    table = answered(texts, lineup).set_axis(read.index)
    write_table(table, out, "attribution")
    if explain:
        from stylelib.attribution.explaining import explain_attribution, save_page

        with collected() as parts:
            for label, answer in table["answer"].items():
                say(answer, lead=f"{label}:")
            say(CAUTION)
        for text, row in zip(texts, table.itertuples(), strict=True):
            if not pd.isna(row.nearest):
                found = explain_attribution(text, row.answer, lineup, tagger)
                parts.append(f"<h2>{html.escape(row.Index)}</h2>{found._repr_html_()}")
        save_page(explain, ["<h1>Who wrote these texts, and why?</h1>", *parts])
    return printed(table, [*_CHOICE, "accuracy", "4-grams", "Delta"], CAUTION)


def require_file(path: Path | None, ending: str, writer: str) -> None:
    if path and path.suffix.lower() != ending:
        raise StylelibError(f"The {writer} is a {ending} file, and {path.name} is not: end it in {ending}.")
    if path:
        require_room(path.expanduser().parent, [path.name], writer)


def write_table(table: pd.DataFrame, path: Path | None, writer: str) -> None:
    if path:  # The byte-order mark tells Excel that the file is UTF-8.
        content = as_csv(table.reset_index()).encode("utf-8-sig")
        write_files(path.expanduser().parent, {path.name: content}, writer)


def printed(table: pd.DataFrame, columns: list[str], note: str) -> str:
    """The answers, then some columns, then a note. A name from the corpus must not drive the terminal."""
    safe = table.map(lambda cell: ascii(cell) if isinstance(cell, str) and not cell.isprintable() else cell)
    answers = "\n".join(f"{label}: {answer}" for label, answer in safe["answer"].items())
    figures = safe[columns].reset_index().to_string(index=False, float_format="{:.2f}".format, na_rep="–")
    return f"{answers}\n\n{figures}\n\n{note}"
