"""Writers side by side: a text's score for each, and the same scores for known works that are held out."""

import math
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from stylelib.attribution import methods
from stylelib.attribution.methods import COUNTS, Method, View, equal_pieces, evenly, squared
from stylelib.corpora import load_corpus
from stylelib.corpora.catalogue import Authors
from stylelib.corpora.corpus import documents_table, shuffled
from stylelib.corpora.overlap import overlap_note, sketch, sketched, without_overlap
from stylelib.corpora.passages import strip_gutenberg, works_of
from stylelib.corpora.read import Corpus
from stylelib.errors import StylelibError, as_items, as_texts, listed
from stylelib.text.typography import word_spans

FOLDS = 5
JUNK = "the text has too few different words to show a style"
_SMOOTHING = 0.1  # Of a usual variance, added to each feature's so that rare ones do not take over.
_TRIALS, _MOST_PIECES = 400, 16  # About so many held-out pieces in all, and at most so many from a part.
SHORTEST, _LONGEST = 8, 2**15  # The characters in such a piece.
_ENOUGH_LEFT = 6  # Among so many writers, one with a single work can be held out as a stranger.
_MOST_OTHERS = 60  # Writers in a background. More cost time, and move the bar little.
# The share of a writer's capitalised words that recur in their works and are in nobody else's. On validation
# authors it is mostly below this for separate books, articles and reviews, and above for parts of one novel.
_OWN_NAMES = 0.15
_NAME = re.compile(r"(?<=[\w,] )[^\W\d_a-z][^\W\d_]{2,}")


class Writer:
    """A writer's known works, in up to five parts of neighbouring whole works. Each part is counted once."""

    def __init__(self, name: str, works: Sequence[str]) -> None:
        self.name, self.works = name, [" ".join(work.split()) for work in works]
        self.parts = np.array_split(np.arange(len(works)), min(FOLDS, len(works)))
        self.sizes = np.array([sum(len(self.works[work]) for work in part) for part in self.parts])
        self._kept: dict[Any, Any] = {}

    @cached_property
    def names(self) -> list[Counter[str]]:
        """For each work, the capitalised words inside its sentences."""
        return [Counter(filter(str.istitle, _NAME.findall(work, 0, _LONGEST))) for work in self.works]

    def moments(self, view: View) -> tuple[Any, Any]:
        """The mean row of each part, and the mean square."""
        if view not in self._kept:
            parts = ([text for work in part for text in view.cut(self.works[work])] for part in self.parts)
            self._kept[view] = view.means(list(map(evenly, parts, view.most / self.sizes)), squares=True)
        return self._kept[view]

    def pieces(self, method: Method, length: int, each: int) -> tuple[list[tuple[int, int]], list[Any]]:
        """Up to `each` pieces of that length from every part: their part and work, and each view's rows."""
        if (key := (*method.values(), length, each)) not in self._kept:
            found = []
            for number, part in enumerate(self.parts):
                own, text = [], ""
                for work in part:
                    # Works that are too short run on into the next.
                    text = f"{text} {self.works[work]}".lstrip()
                    starts = range(0, len(text) - length + 1, length)
                    own += [((number, work), text, start) for start in starts]
                    text = "" if starts else text
                found += own[:: math.ceil(len(own) / each) or 1]
            texts = [text[start : start + length] for _, text, start in found]
            rows = [view.means(list(map(view.cut, texts))) for view in method.values() if texts]
            self._kept[key] = [place for place, *_ in found], rows
        return self._kept[key]


class Space:
    """One view, fitted to some writers: features are standardised, and each writer is a direction.

    A score is the cosine between a text and the writer's mean, as that mean would be with endless works.
    The noise of a mean of few works adds to its length and pulls the centre towards it, which would hand
    every doubtful text to the writer with the most works. The spread of the parts tells how much to take off.

    Args:
        moments: For every part, its mean row, its mean square, and the first squared.
        sizes: For each writer and part, the characters that count. A writer with none has no score.
        fitted: Whether each writer helps to fix the centre and the scale.
    """

    def __init__(self, moments: Sequence[Any], sizes: Any, fitted: np.ndarray) -> None:
        totals, (means, squares, squared_means) = sizes.sum(axis=1), moments
        fitted = fitted & (totals > 0)
        shares = (sparse.diags_array(1 / np.maximum(totals, 1)) @ sizes).astype(np.float32)
        # Every passage counts alike in the scale, or a small writer's own features would be played down.
        pooled = (fitted @ sizes / (fitted @ totals)).astype(np.float32)
        square = pooled @ squares
        variance = np.maximum(square - (pooled @ means) ** 2, 0)
        weights = 1 / (variance + _SMOOTHING * (variance @ square) / (square.sum() + 1e-30) + 1e-12)

        profiles = (shares @ means).toarray()
        spread = shares @ (squared_means @ weights) - profiles**2 @ weights
        evenness = shares.power(2).sum(axis=1)
        # A single part has no spread, and is taken to be as noisy as a mean of so many passages.
        noise = (variance @ weights) / np.maximum(1, totals / methods.COUNTED)
        np.divide(spread * evenness, 1 - evenness, out=noise, where=evenness < 0.999)
        pull = (noise * fitted - noise[fitted].mean()) / fitted.sum()

        centre = profiles[fitted].mean(axis=0)
        profiles -= centre
        directions = profiles * weights
        seen = np.einsum("ij,ij->i", profiles, directions)
        lengths = np.maximum(seen - noise + 2 * pull + noise[fitted].mean() / fitted.sum(), 0)
        usual = max(lengths[fitted].mean(), seen[fitted].mean() / 20, 1e-12)
        lengths = usual + (lengths - usual) * usual / (usual + noise + usual / 5)
        self._lengths = np.where(totals > 0, np.sqrt(lengths), np.nan)
        self._directions, self._offsets = np.ascontiguousarray(directions.T), pull - directions @ centre
        self._centre, self._weights = centre.astype(float), weights.astype(float)

    def scores(self, rows: Any) -> np.ndarray:
        """From each text's row to each writer."""
        weighted = self._weights * self._centre
        squares = squared(rows) @ self._weights - 2 * (rows @ weighted) + self._centre @ weighted
        sizes = np.sqrt(np.maximum(squares, 1e-12))
        return (rows @ self._directions + self._offsets) / sizes[:, None] / self._lengths


class Lineup:
    """Candidates, and a background of other writers, under one method.

    Args:
        candidates: The writers whom a text may be given to.
        background: Other writers of the same kind of text.
        method: The views, whose scores are averaged.
        fit_candidates: If False, the centre and the scale come from the background alone.
    """

    def __init__(
        self,
        candidates: Sequence[Writer],
        background: Sequence[Writer] = (),
        method: Method = COUNTS,
        *,
        fit_candidates: bool = True,
    ) -> None:
        self.candidates, self.writers, self.method = list(candidates), [*candidates, *background], method
        self._fitted = np.array([fit_candidates] * len(candidates) + [True] * len(background))
        self._owners = np.repeat(np.arange(len(self.writers)), [len(one.parts) for one in self.writers])
        self._sizes = np.concatenate([one.sizes for one in self.writers])

    @cached_property
    def _moments(self) -> list[tuple[Any, ...]]:
        found = []
        for view in self.method.values():
            parts = zip(*(writer.moments(view) for writer in self.writers), strict=True)
            means, squares = (sparse.vstack(rows, "csr") for rows in parts)
            found.append((means, squares, squared(means)))
        return found

    def _spaces(self, kept: Any = True) -> list[Space]:
        sizes = sparse.csr_array((self._sizes * kept, (self._owners, np.arange(len(self._owners)))))
        return [Space(moments, sizes, self._fitted) for moments in self._moments]

    @cached_property
    def _whole(self) -> list[Space]:
        return self._spaces()

    def length(self, text: str) -> int:
        """The characters at which `text` is judged: about its own, if the known works have pieces so long."""
        longest = min(_LONGEST, np.median(self._sizes), *(view.most for view in self.method.values()))
        size = len(" ".join(text.split()))
        steps = min(round(2 * math.log2(max(size, SHORTEST))), math.floor(2 * math.log2(longest)))
        return int(2 ** (steps / 2))

    def passages(self, text: str, length: int = 0) -> list[list[str]]:
        """`text` in pieces of its `length`, or of that given, each as passages. It scores their mean."""
        view, text = next(iter(self.method.values())), " ".join(text.split())
        return [view.cut(piece) for piece in equal_pieces(text, length or self.length(text))]

    def view_scores(self, texts: Sequence[list[list[str]]]) -> np.ndarray:
        """The score of each view, text (as its `passages`) and writer."""
        pieces, counts = [piece for text in texts for piece in text], np.array(list(map(len, texts)))
        views = zip(self.method.values(), self._whole, strict=True)
        scores = np.array([space.scores(view.means(pieces)) for view, space in views])
        return np.add.reduceat(scores, np.cumsum(counts) - counts, axis=1) / counts[:, None]

    def scores(self, texts: Sequence[str], length: int = 0) -> np.ndarray:
        """A row for each text, and a column for each writer, the candidates first. See `passages`."""
        return self.view_scores([self.passages(text, length) for text in texts]).mean(axis=0)

    def held_out(self, lengths: Sequence[int]) -> tuple[pd.DataFrame, np.ndarray]:
        """Pieces of the known works, and their scores when everything is fitted without those works.

        The table has each piece's `length`, `writer`, `work` and `fold`. The piece of a writer's only work
        has no score for that writer.
        """
        each = min(_MOST_PIECES, 2 ** max(0, round(math.log2(_TRIALS / len(self._sizes)))))
        places, blocks = [], []
        for length in sorted(set(lengths)):
            afforded = int(min(each, *(view.most / length for view in self.method.values())))
            for number, writer in enumerate(self.writers):
                found, rows = writer.pieces(self.method, length, afforded)
                places += [(length, number, work, self._fold(number, part)) for part, work in found]
                blocks += [rows] * bool(found)
        table = pd.DataFrame(places, columns=["length", "writer", "work", "fold"])
        views = [sparse.vstack(rows, "csr") for rows in zip(*blocks, strict=True)]
        folds = [
            self._fold(row, part) for row, one in enumerate(self.writers) for part in range(len(one.parts))
        ]
        scores = np.full((len(table), len(self.writers)), np.nan)
        for fold, trials in table.groupby("fold").indices.items():
            if fold >= 0:
                spaces = zip(self._spaces(np.array(folds) != fold), views, strict=True)
                scores[trials] = np.mean([space.scores(rows[trials]) for space, rows in spaces], axis=0)
        tried = (table["fold"] >= 0).to_numpy()
        return table[tried].reset_index(drop=True), scores[tried]

    @cached_property
    def flattered(self) -> str:
        """Why held-out works are easier to recognise than the writers' other texts would be, if they are."""
        works = [Counter(name for work in writer.names for name in work) for writer in self.candidates]
        owners, alike = Counter(name for own in works for name in own), []
        for writer, own in zip(self.candidates, works, strict=True):
            if (count := len(writer.works)) > 1:
                names = {name for name in own if owners[name] == 1 and own[name] >= max(2, 0.4 * count)}
                uses = sum(work[name] for work in writer.names for name in names)
                alike.append(uses > _OWN_NAMES * max(20, sum(work.total() for work in writer.names)))
        if 3 * sum(alike) > len(alike):
            return "each writer's known texts repeat the same names, as parts of one book or story do"
        return ""

    def _fold(self, writer: int, part: int) -> int:
        stays = len(self.writers[writer].parts) == 1 and len(self.writers) < _ENOUGH_LEFT
        return -1 if stays else (writer + part) % FOLDS


def as_questioned(texts: Iterable[Any], name: str = "texts") -> list[str]:
    """The texts in question, without what Project Gutenberg adds to a book."""
    texts = list(as_items(texts, name))
    # A bare word is taken for a word, even if a file has that name.
    paths = (text for text in texts if isinstance(text, str) and re.search(r"\w[./\\]\w|\w/$", text[:5000]))
    if any(isinstance(text, os.PathLike) for text in texts) or any(map(os.path.exists, paths)):
        raise StylelibError(f"`{name}` names a file: give the text that it holds, or use the command.")
    if not any(text.strip() for text in as_texts(texts, name)):
        raise StylelibError(f"`{name}` is blank or empty: give at least one text with something to read.")
    return list(map(strip_gutenberg, texts))


def is_junk(text: str) -> bool:
    """Whether it has under five different words, or under 20 and fewer than the root of all its words."""
    words = [text[start:end].lower() for start, end in word_spans(text[:_LONGEST])]
    return len(set(words)) < min(20, max(5, math.sqrt(len(words))))


def load_lineup(
    texts: Sequence[str],
    corpus: Corpus,
    background: Corpus | None,
    hints: Mapping[str, Any] | None,
    encoder: Any,
    trust_remote_code: bool,
    suspect: str | None = None,
) -> Lineup:
    """The writers of a corpus and a background, without copies of one another's texts or of `texts`.

    With a `suspect`, who comes first, the corpus gives only as many others as a background would.
    """
    known = load_corpus(corpus, **(hints or {}))
    names = sorted(known["author"].unique())
    if suspect is not None:
        if suspect not in names:
            raise StylelibError(f"The corpus has no author {suspect!r}. It has {listed(names[:20])}.")
        names = [suspect, *shuffled(set(names) - {suspect})[:_MOST_OTHERS]]
    tables, others = [known[known["author"].isin(names)]], []
    if background is not None:
        try:
            rest = load_corpus(background)
        except StylelibError as error:
            remedy = " Hints do not reach a background: save what `read_corpus` makes of it, and give that."
            raise StylelibError(f"{error}{remedy * ('--hint' in str(error))}") from None
        if not (others := shuffled(set(rest["author"]) - set(names))[:_MOST_OTHERS]):
            raise StylelibError("The background has only the candidates: give works by other writers.")
        tables.append(rest[rest["author"].isin(others)])
    shelves = _without_copies(everyone := pd.concat(tables, ignore_index=True), texts).groupby("author")
    writers = {
        name: Writer(name, [" ".join(work.documents) for work in works_of(rows) if work.documents])
        for name, rows in shelves
    }
    inside, outside = ([writers[name] for name in side if name in writers] for side in (names, others))
    if len(inside) < 2 or suspect not in (None, *writers):
        raise StylelibError(
            "The corpus has one author, or lacks the one in question, once copies are left out: add other "
            "works, or see with `stylelib data inspect` how it is read. For one candidate, use `verify` with "
            "a corpus that holds other writers too."
        )
    if encoder is None:
        return Lineup(inside, outside)
    reader = methods.load_reader(encoder, trust_remote_code)
    lineup = Lineup(inside, outside, {reader.name: methods.encoding(reader)})
    works = [work for writer in lineup.writers for work in writer.works[:10]]
    reader.examine([methods.encoded_passages(work[:300], [reader])[0] for work in works])
    if reader.training and (seen := Authors(everyone, {}, 0).known_to(reader, list(writers))):
        lineup.flattered = f"the encoder was trained on {len(seen):,} of these writers"
    return lineup


def _without_copies(known: pd.DataFrame, texts: Sequence[str]) -> pd.DataFrame:
    """Each of `texts` stands in as one more author's, so a known copy of it counts for nobody."""
    asked = documents_table(
        {"author": f"\0{row}", "text": text} for row, text in enumerate(sorted(set(texts)))
    )
    asked.index = -1 - asked.index
    kept, left_out = without_overlap(pd.concat([known, asked[asked["text"].str.strip() != ""]]))
    rest, copied = kept[kept.index >= 0], asked["text"].drop(kept.index, errors="ignore").tolist()
    if copied := [piece for text in copied if text.strip() for piece in equal_pieces(text, len(text) / 3)]:
        # A much longer work that holds such a text is no copy of it, and must be looked for.
        rest = rest[~np.fromiter(sketched(([text] for text in rest["text"]), sketch([copied])), bool)]
        known, left_out = without_overlap(known)
        if gone := sorted(set(known["author"].drop(rest.index, errors="ignore"))):
            print(f"Left out: the known copy of a text, under {listed(map(repr, gone))}.", file=sys.stderr)
    if left_out:
        print(overlap_note(left_out), file=sys.stderr)
    return rest
