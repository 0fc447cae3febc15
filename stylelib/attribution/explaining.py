"""`explain`: which words and marks drive a match (Wang et al., §8), found by taking them out."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylelib.attribution.attributing import TIE, answered, require_file
from stylelib.attribution.lineup import Lineup, as_questioned, load_lineup
from stylelib.attribution.methods import encoding, evenly, load_reader
from stylelib.corpora.language import foreign_language
from stylelib.corpora.read import Corpus
from stylelib.encoders.encoder import unit
from stylelib.errors import StylelibError
from stylelib.files import write_files
from stylelib.report import listed, say, show_table
from stylelib.report.display import collected, show_highlights, whole_page
from stylelib.text.ingredients import BLANK, INGREDIENTS, SPACE, TYPOGRAPHY, cut_up, joined, shapley, versions
from stylelib.text.masking import ContentWords, chosen_spans
from stylelib.text.tagging import DEFAULT_TAGGER

Scorer = Callable[[list[list[str]]], np.ndarray]  # From versions of a text, each as passages.

_REMOVED, _DRAWS = 0.1, 5  # The share of the text that the check takes out, and how often at random.
_LISTED = 10
_MOST_SHOWN = 40_000  # characters
_AT_ONCE = 200  # Edits of the text that are scored at a time.


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why a text matches. It displays as the text, highlighted.

    `tokens` has a row for each word, mark and space: its `document`, `text`, `kind` and `effect`.
    `totals` has the `score`, that of a `blank` text, each kind's part of the difference, and what the score
    loses without its `top` tenth of words and marks, and without as many at `random`. `answer` is the
    attribution that it explains, if there is one, and `measure` is what the page calls the `score`.
    """

    tokens: pd.DataFrame
    totals: pd.Series
    note: str = ""
    answer: str = ""
    measure: str = "score"

    @property
    def division(self) -> pd.Series:
        """The parts of content words, function words and typography, which add up to score less blank."""
        return self.totals[list(reversed(INGREDIENTS))]

    @property
    def top(self) -> pd.DataFrame:
        """Each distinct word or mark with its `count` and its whole `effect`, the most helpful first."""
        tokens = (
            _retyped(self.tokens).query(f"kind != '{SPACE}'").groupby(["text", "kind"], sort=False)["effect"]
        )
        table = tokens.agg(count="size", effect="sum").reset_index()
        return table.sort_values("effect", ascending=False, kind="stable", ignore_index=True)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write it as a page, which holds the text."""
        return save_page(Path(path), ["<h1>Why this text matches</h1>", self._repr_html_()])

    def _repr_html_(self) -> str:
        totals, name = self.totals, self.measure
        with collected() as parts:
            if self.answer:
                say("", lead=self.answer)
            say(self._summary())
            show_highlights(
                self.tokens,
                f"Blue words and marks raise the {name}, and underlined orange ones lower it. The darker, "
                f"the more the {name} changes when all occurrences are taken out, divided among them. Each "
                "paragraph is a passage that was read by itself.",
            )
            top = self.top.query("effect > 0").head(_LISTED)
            top["text"] = [text if text.strip() else repr(text) for text in top["text"]]
            show_table(top, "The words and marks that do most for the match.", "+.4f")
            moves = totals.map(lambda fall: f"{'rises' if fall < 0 else 'falls'} by {abs(fall):.3f}")
            say(
                f"Without its top words and marks, up to about a tenth of the text, the {name} "
                f"{moves['top']}. Without as many at random it {moves['random']}.",
                lead="Is this faithful?",
            )
        return "\n".join(parts)

    def _summary(self) -> str:
        parts = listed(f"{kind} {part:+.3f}" for kind, part in self.division.items())
        score, blank = self.totals[["score", "blank"]]
        text = f"The {self.measure} is {score:.3f}, and a blank text's {blank:.3f}. The gap is from {parts}."
        if blank > score:
            text += " A blank text does better: absent words count too, and these words on balance lower it."
        return f"{text.replace(' -', ' −')} {self.note}".strip()

    def __repr__(self) -> str:
        return f"{self.answer}\n{self._summary()}\n{self.top.head(_LISTED).to_string(index=False)}".strip()


def save_page(path: Path, parts: list[str]) -> Path:
    require_file(path, ".html", "explanation")
    return write_files(path.expanduser().parent, {path.name: whole_page(parts).encode()}, "explanation")


def explain(
    text: str | Iterable[str],
    match: str | Iterable[str] | None = None,
    *,
    encoder: Any = None,
    against: str | Iterable[str] | None = None,
    corpus: Corpus | None = None,
    background: Corpus | None = None,
    hints: Mapping[str, Any] | None = None,
    tagger: str = DEFAULT_TAGGER,
    trust_remote_code: bool = False,
) -> Explanation:
    """Which words and marks of `text` attribute it, or make an encoder match it to another text.

    Args:
        text: A text, or a list of one writer's documents.
        match: The text or documents that it is matched to. The score is the cosine between the two.
        encoder: What `load_encoder` takes, by name or live. `match` needs one.
        against: Other text, whose cosine with `text` is taken off the score. Both cosines are then averaged
            over passages, so that the longer side has no advantage.
        corpus: In place of those two, the candidates' works. The score is then `attribute_texts`'s margin.
        background: Other writers, as for `attribute_texts`.
        hints: How to read `corpus`, as for `read_corpus`.
        tagger: What tells content words from the rest, as for `mask`.
        trust_remote_code: Whether to run code that comes with the model.
    """
    if (match is None) == (corpus is None) or (against if match is None else background) is not None:
        raise StylelibError(
            "Give either `match`, the text that this one is matched to, with or without `against`, or else "
            "`corpus`, with or without `background`."
        )
    own = _documents(text, "text")
    if corpus is not None:
        whole = " ".join(own)
        lineup = load_lineup([whole], corpus, background, hints, encoder, trust_remote_code)
        return explain_attribution(whole, answered([whole], lineup)["answer"][0], lineup, tagger)
    if encoder is None or isinstance(match, pd.DataFrame):
        raise StylelibError("`match` is another text, and needs an `encoder`. Give a corpus as `corpus=`.")
    view = encoding(load_reader(encoder, trust_remote_code))
    sides = [own, _documents(match, "match"), *([] if against is None else [_documents(against, "against")])]
    own, *others = ([passage for one in side for passage in view.cut(one)] for side in sides)
    means = view.means(others).toarray().astype(float)
    # Not at unit length: the longer side averages more noise away, and would be nearer to any text.
    direction = unit(means)[0] if against is None else means[0] - means[1]

    def score(versions: list[list[str]]) -> np.ndarray:
        return unit(view.means(versions).toarray()).astype(float) @ direction

    note = "The score is the cosine with the match" + ", less that with the other text" * len(others[1:])
    return _explained(own, score, others[0], tagger, f"{note}.")


def explain_attribution(text: str, answer: str, lineup: Lineup, tagger: str) -> Explanation:
    """Why the nearest candidate is ahead of the next."""
    pieces, scores = lineup.passages(text), lineup.scores([text])[0, : len(lineup.candidates)]
    first, second = np.argsort(-scores, kind="stable")[:2]
    names = [lineup.candidates[place].name for place in (first, second)]
    note = f"The margin is the lead in score of {names[0]} over {names[1]}."
    if scores[first] - scores[second] < TIE:
        note = "The margin is the gap between two candidates who tie."
    shown = evenly(list(range(len(pieces))), _MOST_SHOWN / len(text))
    if len(shown) < len(pieces):
        note += f" It is that of {len(shown)} of the text's {len(pieces)} stretches, which are shown here."
    ends = np.cumsum([0, *(len(pieces[place]) for place in shown)])

    def score(versions: list[list[str]]) -> np.ndarray:
        found = lineup.view_scores([[one[start:end] for start, end in pairwise(ends)] for one in versions])
        return (found[..., first] - found[..., second]).mean(axis=0)

    passages = [passage for place in shown for passage in pieces[place]]
    known = [work[:2000] for writer in lineup.candidates for work in writer.works[:50]]
    return replace(_explained(passages, score, known, tagger, note), answer=answer, measure="margin")


def _documents(given: Any, name: str) -> list[str]:
    documents = as_questioned([given] if isinstance(given, str | os.PathLike) else given, name)
    return [text for text in documents if text.strip()]


def _explained(text: list[str], score: Scorer, others: list[str], tagger: str, note: str) -> Explanation:
    """`text` is a list of passages. `others` help to tell its rare words."""
    words = ContentWords(text + others, not foreign_language(text), tagger)
    cut = [cut_up(one, tags) for one, tags in chosen_spans(text, **words.options)]
    listing = [(number, *piece) for number, own in enumerate(cut) for piece in own]
    pieces = pd.DataFrame(listing, columns=["document", "text", "kind"])
    # All occurrences go at once, since an encoder may only notice that a mark is there at all.
    forms = _retyped(pieces).query(f"kind != '{SPACE}'").groupby(["text", "kind"], sort=False).groups.values()
    edited = _without(pieces, [(), *forms])
    whole, *lacking = np.concatenate(
        [score(edited[start : start + _AT_ONCE]) for start in range(0, len(edited), _AT_ONCE)]
    )
    effects = np.zeros(len(pieces))
    for rows, left in zip(forms, lacking, strict=True):
        effects[rows] = (whole - left) / len(rows)
    ordered = sorted(forms, key=lambda rows: -effects[rows[0]])
    made = versions([text], "", **words.options)
    worth = dict(zip(made, score([version for [version] in made.values()]), strict=True))
    totals = {"score": whole, "blank": worth[BLANK], **shapley(worth)}
    totals |= _check(pieces, ordered, effects, whole, score)
    return Explanation(pieces.assign(effect=effects), pd.Series(totals), f"{note} {words.description}")


def _check(
    pieces: pd.DataFrame, ordered: list[Any], effects: np.ndarray, whole: float, score: Scorer
) -> dict[str, float]:
    """What the score loses without the top pieces together, and without as many others."""
    everything, top = pieces.index[pieces["kind"] != SPACE], list(ordered[0])
    for rows in ordered[1:]:
        if len(top) < _REMOVED * len(everything) and effects[rows[0]] > 0:
            top += list(rows)
    rng = np.random.default_rng(0)
    draws = [rng.choice(everything, len(top), replace=False) for _ in range(_DRAWS)]
    chosen, *random = whole - score(_without(pieces, [top, *draws]))
    return {"top": chosen, "random": float(np.mean(random))}


def _retyped(pieces: pd.DataFrame) -> pd.DataFrame:
    """The pieces without the typography that is inside words: capitals, and curly apostrophes."""
    plain = [text.lower().replace("’", "'") for text in pieces["text"]]
    return pieces.assign(text=pieces["text"].where(pieces["kind"] == TYPOGRAPHY, plain))


def _without(pieces: pd.DataFrame, removals: Sequence[Collection[int]]) -> list[list[str]]:
    """The passages, once for each set of rows to take out."""
    texts, documents = pieces["text"].tolist(), pieces["document"].tolist()
    rows_of = list(pieces.groupby("document").indices.values())
    whole = ["".join(texts[row] for row in rows) for rows in rows_of]
    edited = []
    for removed in map(set, removals):
        version = list(whole)
        for number in {documents[row] for row in removed}:
            version[number] = joined([None if row in removed else texts[row] for row in rows_of[number]])
        edited.append(version)
    return edited
