"""`verify`: how strongly a text points to one author and not to the others, as a likelihood ratio."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from stylelib.attribution.attributing import CAUTION, printed, require_file, word_counts, write_table
from stylelib.attribution.lineup import JUNK, SHORTEST, Lineup, as_questioned, is_junk, load_lineup
from stylelib.corpora.read import Corpus, read_unlabelled
from stylelib.errors import StylelibError
from stylelib.measures import verification_scores

_LEAST_WORKS, _LEAST_BY_OTHERS = 20, 10
# Ratios up to each of these have that strength, as on the verbal scales of forensic laboratories.
_STRENGTHS = {10: "weak", 100: "moderate", math.inf: "moderately strong"}
_NEUTRAL = 2


def likelihood_ratios(scores: np.ndarray, known: np.ndarray, same: np.ndarray, support: int) -> np.ndarray:
    """Scores as log-likelihood ratios to base 10, by logistic regression on pairs whose answer is known.

    Args:
        scores: The scores to convert.
        known: The scores of the known pairs.
        same: Whether each of those is by one author. The two kinds count alike.
        support: How many independent pairs by one author those are. So many cannot show that an error is
            rarer than one in `support` + 1, so no ratio goes beyond that, either way.
    """
    middle, scale = known.mean(), known.std() or 1
    # The pairs together weigh as much as the independent ones, against a weak pull towards no evidence.
    weights = np.where(same, 1 / same.sum(), 1 / (~same).sum()) * support
    model = LogisticRegression(C=10).fit((known[:, None] - middle) / scale, same, weights)
    ratios = model.decision_function((scores[:, None] - middle) / scale) / math.log(10)
    bound = math.log10(support + 1) * (model.coef_.item() > 0)  # A lower score never speaks for the author.
    return np.clip(ratios, -bound, bound)


def verify(
    texts: Iterable[str],
    corpus: Corpus,
    *,
    author: str,
    encoder: Any = None,
    hints: Mapping[str, Any] | None = None,
    trust_remote_code: bool = False,
) -> pd.DataFrame:
    """The evidence that `author` wrote each text, and not another writer of `corpus`. It is no proof.

    Args:
        texts: The texts in question. A Series keeps its index.
        corpus: Known works by `author` and by other writers of the same kind of text, 60 of whom are used.
        author: The name of one of the corpus's authors.
        encoder: What `load_encoder` takes, in place of the default method, which counts 4-grams and words.
        hints: How to read `corpus`, as for `read_corpus`.
        trust_remote_code: Whether to run code that comes with the model.

    Returns:
        A row for each text, in order. `LLR` is the log-likelihood ratio to base 10: at 1 the text's score is
        ten times as likely if `author` wrote it as if another did, and at −1 a tenth. `answer` says so in
        words. It is calibrated on so many held-out `works`, at the text's length or the longest they allow,
        and they limit it to ± `bound`. `Cllr` is the cost of such ratios on pairs held out of the calibration
        too: 0 is perfect, and 1 is no better than saying nothing. `words` is the length of the text.
    """
    index, texts = texts.index if isinstance(texts, pd.Series) else None, as_questioned(texts)
    lineup = load_lineup(texts, corpus, None, hints, encoder, trust_remote_code, suspect=str(author))
    if lineup.flattered:
        raise StylelibError(
            f"The ratios cannot be calibrated, since {lineup.flattered}: give separate works that are new to "
            "the method, and name the work of each part, so that whole works can be held out."
        )
    filled = pd.Series(texts)[[bool(text.strip()) for text in texts]]
    lengths = filled.map(lineup.length)
    held = lineup.held_out(lengths.tolist())
    parts = [_calibrated(filled[lengths == length], lineup, length, *held) for length in set(lengths)]
    table = pd.concat(parts).reindex(range(len(texts)))
    table.insert(0, "words", word_counts(texts, lineup))
    table["answer"] = [_strength(row.LLR, row.Cllr, str(author)) for row in table.itertuples()]
    table.loc[filled.index[filled.map(is_junk)], ["LLR", "answer"]] = math.nan, f"No evidence: {JUNK}."
    return table.astype({"works": "Int64"}).set_axis(table.index if index is None else index)


def _calibrated(texts: pd.Series, lineup: Lineup, length: int, trials: Any, held_out: Any) -> pd.DataFrame:
    """The evidence at that `length`, or at the longest below it for which enough works can be held out."""
    own = (trials["length"] == length).to_numpy()
    trials, held_out = trials[own], held_out[own]
    rows, writers = np.nonzero(np.isfinite(held_out))
    pairs = trials.iloc[rows].assign(score=held_out[rows, writers])
    pairs["same"] = pairs["writer"] == writers

    def ratios(wanted: np.ndarray, known: pd.DataFrame) -> np.ndarray:
        return likelihood_ratios(wanted, known["score"].to_numpy(), known["same"].to_numpy(), _works(known))

    works, others = _works(pairs), len(trials.query("writer > 0").drop_duplicates(["writer", "work"]))
    if works < _LEAST_WORKS or others < _LEAST_BY_OTHERS:
        if (shorter := int(2 ** (round(2 * math.log2(length) - 1) / 2))) >= SHORTEST:
            return _calibrated(texts, lineup, shorter, *lineup.held_out([shorter]))
        raise StylelibError(
            f"There is too little to calibrate on. It takes {_LEAST_WORKS} works by writers with two or "
            f"more, and {_LEAST_BY_OTHERS} by others than the author. The corpus gives {works} and {others}."
        )
    folds = [(own, pairs[pairs["fold"] != fold]) for fold, own in pairs.groupby("fold")]
    tested = pd.concat(own.assign(LLR=ratios(own["score"].to_numpy(), rest)) for own, rest in folds)
    cost = verification_scores(tested["LLR"].to_numpy(), tested["same"].to_numpy())["Cllr"]
    found = pd.DataFrame({"LLR": ratios(lineup.scores(texts.tolist(), length)[:, 0], pairs)}, texts.index)
    return found.assign(bound=math.log10(works + 1), Cllr=cost, works=works)


def _works(pairs: pd.DataFrame) -> int:
    return len(pairs[pairs["same"]].drop_duplicates(["writer", "work"]))


def _strength(ratio: float, cost: float, author: str) -> str:
    if math.isnan(ratio):
        return "The text is blank."
    if cost >= 1:
        return "No evidence: these writers' own works cannot be told apart at this length."
    if (times := 10 ** abs(ratio)) < _NEUTRAL:
        return f"No support either way: the score is about as likely from {author} as from another writer."
    strength = next(word for most, word in _STRENGTHS.items() if times < most)
    first, second = (author, "another writer")[:: 1 if ratio > 0 else -1]
    return (
        f"{strength.capitalize()} support that {first} wrote it: the score is about "
        f"{float(f'{times:.2g}'):,.0f} times as likely from {first} as from {second}."
    )


def verify_command(paths: Sequence[Path], corpus: str, *, out: Path | None, **options: Any) -> str:
    """Each text's answer, to print. `out` gets every column as CSV, and `options` are those of `verify`."""
    require_file(out, ".csv", "verification")
    table = verify(read_unlabelled(paths, options["hints"].get("text")), corpus, **options)
    write_table(table, out, "verification")
    scale = (
        "LLR is to base 10, and is cut off at ± bound. Cllr is 0 for perfect ratios, and 1 for useless ones."
    )
    return printed(table, ["LLR", "bound", "Cllr"], f"{scale} {CAUTION}")
