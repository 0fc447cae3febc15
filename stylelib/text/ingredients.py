"""A text's three ingredients, its eight versions with and without each, and each one's share of a score."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, islice, permutations
from typing import Any, NamedTuple

import pandas as pd
import regex

from stylelib.corpora.language import HAN
from stylelib.errors import as_items, as_texts
from stylelib.text.masking import AnySchema, chosen_spans
from stylelib.text.tagging import Tag
from stylelib.text.typography import EMOJI, LETTERED_FACE, flatten, spelt, word_spans

INGREDIENTS = TYPOGRAPHY, FUNCTION, CONTENT = ("typography", "function words", "content words")
SPACE = "space"  # A single one, which says nothing.
WHOLE, BLANK = "all three", "none"
# What each version keeps.
VERSIONS = {
    {0: BLANK, 3: WHOLE}.get(size) or " and ".join(kept): frozenset(kept)
    for size in (3, 2, 1, 0)
    for kept in combinations(INGREDIENTS, size)
}

_FACE = regex.compile(LETTERED_FACE)
_BETWEEN_WORDS = regex.compile(rf"\s+|{EMOJI}|{LETTERED_FACE}|(\S)\1*")
_APOSTROPHE = re.compile("(['’‘′´`＇])")
# Leaving out the apostrophe is one more way to spell a contraction.
_BARE = re.compile(
    r"^((?:ca|do|does|did|is|are|was|were|has|have|had|[cw]ould|should)n(?=t$)"
    r"|i(?=m$|ve$)|(?:you|they)(?=re$)|(?:that|there|what)(?=s$))"
)
_GONE = "\uffff"  # Not a character, so no text has it.
_GAP = re.compile(rf" ?{_GONE}(?: ?{_GONE})* ?")
_BETWEEN_HAN = regex.compile(rf"(?<={HAN.pattern}) (?={HAN.pattern})")


class Piece(NamedTuple):
    """A word, a run of one mark or a stretch of white space."""

    text: str
    kind: str


def versions(
    episodes: Iterable[Sequence[str]],
    stand_in: str = "<mask>",
    schema: AnySchema = "pertle-grande",
    **options: Any,
) -> dict[str, list[list[str]]]:
    """The episodes in eight versions, which keep or remove typography, function words and content words.

    The keys say what is kept, from "all three" to "none". Without typography, words are in lower case and
    one space apart, contractions are spelt out, and marks and emoji are gone.

    Args:
        episodes: Lists of documents.
        stand_in: What takes the place of a removed word. If it is empty, the word is deleted. If it is made
            of letters, it takes the word's capitals where typography is kept.
        schema: Picks the content words, as for `mask`. All other words count as function words.
        options: `mask`'s `tagger`, `window`, `share` and `training`.
    """
    episodes = [as_texts(one, f"episodes[{row}]") for row, one in enumerate(as_items(episodes, "episodes"))]
    made: dict[str, list[str]] = {label: [] for label in VERSIONS}
    for text, tags in chosen_spans([text for one in episodes for text in one], schema, **options):
        pieces = cut_up(text, tags)
        for label, kept in VERSIONS.items():
            made[label].append(written(pieces, kept, stand_in))
    dealt = {label: iter(texts) for label, texts in made.items()}
    return {label: [list(islice(texts, len(one))) for one in episodes] for label, texts in dealt.items()}


def without_typography(texts: list[str]) -> list[str]:
    """The version that keeps all the words, which needs no tagger."""
    return [written(cut_up(text), {FUNCTION, CONTENT}) for text in texts]


def shapley(scores: Mapping[str, Any] | pd.DataFrame) -> dict[str, Any]:
    """What each ingredient adds to the score, averaged over the six orders of putting the three back.

    `scores` has a number, or a column of draws, for each of the `versions`. The three parts add up to the
    score of "all three" less that of "none".
    """
    worth, orders = {kept: scores[label] for label, kept in VERSIONS.items()}, list(permutations(INGREDIENTS))
    parts = {}
    for one in INGREDIENTS:
        before = [frozenset(order[: order.index(one)]) for order in orders]
        parts[one] = sum(worth[others | {one}] - worth[others] for others in before) / len(orders)
    return parts


def shares(draws: pd.DataFrame) -> pd.DataFrame:
    """A bootstrap's `shapley` parts as shares of their sum, with `ingredient` in place of `version`.

    They are undefined unless the whole text clearly outscores "none", since a share of nothing is noise.
    """
    scores = {label: draws.xs(label, axis=1, level="version") for label in VERSIONS}
    total = scores[WHOLE] - scores[BLANK]
    total.loc[:, ~(total.iloc[1:].quantile(0.025) > 0)] = float("nan")
    return pd.concat(
        {one: part / total for one, part in shapley(scores).items()}, axis=1, names=["ingredient"]
    )


def cut_up(text: str, content: Sequence[Tag] = ()) -> list[Piece]:
    """The pieces of `text`. A word is content if it overlaps one of the ordered `content` spans."""
    faces = [face.span() for face in _FACE.finditer(text)]
    words = [word for word in word_spans(text) if not any(a <= word[0] and word[1] <= b for a, b in faces)]
    pieces, done, place = [], 0, 0
    for start, end in [*words, (len(text), len(text))]:
        if text[done:start] == " ":
            pieces.append(Piece(" ", SPACE))
        else:
            marks = (mark[0] for mark in _BETWEEN_WORDS.finditer(text, done, start))
            pieces += [Piece(mark, SPACE if mark == " " else TYPOGRAPHY) for mark in marks]
        while place < len(content) and content[place][1] <= start:
            place += 1
        if start < end:
            overlaps = place < len(content) and content[place][0] < end
            pieces.append(Piece(text[start:end], CONTENT if overlaps else FUNCTION))
        done = end
    return pieces


def written(pieces: Sequence[Piece], kept: Collection[str], stand_in: str = "") -> str:
    """The text with only the `kept` ingredients."""
    kept = frozenset(kept)
    parts = [_written(piece, kept, stand_in) for piece in pieces]
    if TYPOGRAPHY in kept:
        return joined(parts)
    text = " ".join(filter(None, parts))
    return text if text.isascii() else _BETWEEN_HAN.sub("", text)


@lru_cache(maxsize=400_000)
def _written(piece: Piece, kept: frozenset[str], stand_in: str) -> str | None:
    """One piece in one version, or None if it is deleted. What follows an apostrophe is a function word."""
    if piece.kind in (TYPOGRAPHY, SPACE):
        return piece.text if TYPOGRAPHY in kept else None
    if TYPOGRAPHY not in kept:
        plain = flatten([_BARE.sub(r"\1'", spelt(piece.text).lower())], "contractions")[0]
        first, *rest = plain.replace("cannot", "can not").split() or [""]
        words = [first if piece.kind in kept else stand_in]
        return " ".join(filter(None, words + [word if FUNCTION in kept else stand_in for word in rest]))
    runs = _APOSTROPHE.split(piece.text)
    for place in range(0, len(runs), 2):
        if (FUNCTION if place else piece.kind) not in kept:
            runs[place] = _in_case(stand_in, runs[place])
    return "".join(runs) or None


def _in_case(stand_in: str, word: str) -> str:
    if not stand_in.isalpha() or not word[:1].isupper():
        return stand_in
    return stand_in.upper() if word.isupper() and len(word) > 1 else stand_in.capitalize()


def joined(parts: Sequence[str | None]) -> str:
    """Pieces as one text. None is a deleted one, which neither joins two words nor leaves a trace."""
    return _GAP.sub(_closed, "".join(_GONE if part is None else part for part in parts))


def _closed(gap: re.Match[str]) -> str:
    before, after = gap.string[gap.start() - 1 : gap.start()], gap.string[gap.end() : gap.end() + 1]
    if not before.strip() or not after.strip() or (HAN.match(before) and HAN.match(after)):
        return ""
    parts_words = after.isalnum() and (before.isalnum() or " " in gap[0])
    return " " if gap[0].endswith(" ") or parts_words else ""
