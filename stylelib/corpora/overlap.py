"""Text that gives its author away without any style: copies, signatures, and what a model was trained on.

Texts are compared by their letters and digits alone, in lower case, so that spacing, wrapping and quotation
marks do not matter. A *shingle* is the hash of a run of those that begins where a word does.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise, zip_longest

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from stylelib.corpora.passages import strip_gutenberg
from stylelib.errors import listed

# All lengths are in letters, of which a Chinese character counts for three.
_SHINGLE = 24  # About five words.
_PHRASE = 8  # The shingle that survives an edit every few words.
_MARK = 48  # The shingle by which a model remembers a document. Two writers hardly ever share one.
_STOCK_REPLY = 40  # Two writers may well type the same text if it is shorter than this.
_TINY = 12  # A shorter text tells nothing about its writer.
_COPIED = 0.7  # A text is a copy if other texts hold this share of it.
_EDGE = 50  # Lines or words. Further inside a text, what recurs is a heading or a reply such as "Yes."
_VARYING = 4  # The most words in a row that may vary in a formula.
_BLOCK = 2_000_000  # Characters that are hashed at a time.
_SKETCH = 1_000_000  # The most marks in a sketch, unless that leaves an author under 16.

_WORD = re.compile(r"[^\W_]+")
# Sentences and lines alternate with the gaps between them, so that joining them gives the text back.
_GAP = re.compile(r"(\s*\n\s*|(?<=[.!?]) +|(?<=[。！？])(?=\w)| +(?=(?:--+|[—~|]) ?\w))")
# A name within a sentence or after a dash, a tag, or an address: what tells a formula from a habit.
_NAMED = regex.compile(r"[^\s.!?]\s+\W?\p{Lu}\p{Ll}|\p{Ll}\p{Lu}|[-–—~] ?\p{Lu}|[#@\[]\w|://|www\.")
_PLAIN = str.maketrans("‘’“”123456789", "''\"\"000000000")

REPEATS, COPIES, SHARED = "exact repeats", "near copies", "texts that stand under two authors"
SIGNED = "a signature, footer or opening formula in some texts"


def without_overlap(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """The documents that can be scored, oldest first, and how many were left out for each reason.

    Of one author's copies the oldest stays, a text under two authors counts for neither, and the rest lose
    the lines that their author puts in many of them. The rows keep their index.
    """
    table = table[table["text"].str.strip() != ""].sort_values("time", kind="stable")
    repeated = table.assign(text=table["text"].str.strip()).duplicated(["author", "text"])
    table = table[~repeated]
    authors, written = table["author"].factorize()[0], table["text"].to_numpy(object)

    # A long footer would make short posts look like copies, and copies would make their lines look like
    # footers. So the plainest footers go before the copies, and the others after them.
    texts = np.array(
        [strip_gutenberg(text) if "GUTENBERG" in text.upper() else text for text in written], object
    )
    texts = _unsigned_by_author(texts, authors, strict=False)
    copied, shared = _copies(texts, authors)
    kept = ~(copied | shared)
    texts[kept] = _unsigned_by_author(texts[kept], authors[kept], strict=True)

    counts = {REPEATS: repeated, COPIES: copied & ~shared, SHARED: shared, SIGNED: kept & (texts != written)}
    table = table.assign(text=pd.array(texts, table["text"].dtype))[kept & (texts != "")]
    return table, {reason: int(found.sum()) for reason, found in counts.items() if found.any()}


def overlap_note(left_out: dict[str, int]) -> str:
    """A sentence on what `without_overlap` left out, or nothing."""
    found = listed(f"{reason} ({count:,})" for reason, count in left_out.items())
    return f"Left out, since they would give an author away without any style: {found}." if left_out else ""


def _unsigned_by_author(texts: np.ndarray, authors: np.ndarray, strict: bool) -> np.ndarray:
    texts = texts.copy()
    for rows in pd.Series(authors).groupby(authors).indices.values():
        texts[rows] = _unsigned(texts[rows].tolist(), strict)
    return texts


def _unsigned(texts: list[str], strict: bool) -> list[str]:
    """One author's texts without the lines and long sentences that many of them have.

    A short sentence may be a turn of phrase, and goes only if it opens or closes a third of the texts.
    """
    often = max(2 if len(texts) == 2 else 3, len(texts) / 10) if strict else max(4, len(texts) / 4)
    for way in () if strict else (1, -1):
        texts = _without_formulas(texts, way)
    texts = _without_lines(texts, often, often_if_telling=2 if strict else often)
    pieces = [_GAP.split(text.strip()) for text in texts]
    counts = Counter(sentence for parts in pieces for sentence in set(parts[::2]))
    if not (common := {sentence for sentence, count in counts.items() if count >= often and sentence}):
        return texts
    formulas = {sentence for sentence in common if len(sentence) >= _STOCK_REPLY}
    while True:
        left = [[sentence for sentence in parts[::2] if sentence not in formulas] for parts in pieces]
        ends = Counter(end for own in left if own for end in {own[0], own[-1]})
        if not (found := {end for end in common if ends[end] >= max(often, len(texts) / 3)}):
            break
        formulas |= found
    return [_without_sentences(text, parts, formulas) for text, parts in zip(texts, pieces, strict=True)]


def _without_formulas(texts: list[str], way: int) -> list[str]:
    """Without the words that open a fifth of the texts, or close them if `way` is -1, however wrapped.

    A few may vary, as a date does. A short run with no name in it, such as "To be fair", stays.
    """
    split = str.split if way == 1 else str.rsplit
    # A link's last part may be new each time.
    edges = [
        [
            word.rpartition("/")[0] if "://" in word else word
            for word in split(text, None, _EDGE)[::way][:_EDGE]
        ]
        for text in texts
    ]
    groups = defaultdict(list)
    for row, words in enumerate(edges):
        for anchor in enumerate(words[:_VARYING]):
            groups[anchor].append(row)
    found = list(texts)
    for rows in (rows for rows in groups.values() if len(rows) >= max(4, len(texts) / 5)):
        formula: list[str] = []
        length = 0
        for place, column in enumerate(zip_longest(*(edges[row] for row in rows)), 1):
            [(word, count)] = Counter(column).most_common(1)
            if word and count >= 0.8 * len(rows):
                formula, length = [*formula, word], place
            elif place - length >= _VARYING:
                break
        if len(formula) > 12 or _NAMED.search(" ".join(formula[::way])):
            for row in rows:
                rest = "".join(split(texts[row], None, length)[::way][length:])
                found[row] = min(found[row], rest, key=len)
    return found


def _is_telling(line: str) -> bool:
    return len(line) > _STOCK_REPLY or bool(_NAMED.search(line))


def _without_lines(texts: list[str], often: float, often_if_telling: float) -> list[str]:
    lines = {row: text.split("\n") for row, text in enumerate(texts) if "\n" in text.strip()}
    keys = {row: list(map(_line_key, own)) for row, own in lines.items()}
    counts = Counter(key for own in keys.values() for key in set(own) if key)
    texts = list(texts)
    for row, own in lines.items():
        kept = [
            line
            for place, (line, key) in enumerate(zip(own, keys[row], strict=True))
            if counts[key] < (often_if_telling if counts[key] > 1 and _is_telling(line) else often)
            or (_EDGE <= place < len(own) - _EDGE and len(key) < _STOCK_REPLY)
        ]
        if len(kept) < len(own):
            texts[row] = "\n".join(kept).strip()
    return texts


def _line_key(line: str) -> str:
    """A footer may hold the day's date, so numbers are folded, but not in a rating or a paragraph."""
    line = line.lstrip("> ")
    return " ".join(
        (line.translate(_PLAIN) if _SHINGLE < len(line) <= 2 * _STOCK_REPLY else line).casefold().split()
    )


def _without_sentences(text: str, parts: list[str], formulas: set[str]) -> str:
    kept = [
        gap + sentence
        for gap, sentence in zip(["", *parts[1::2]], parts[::2], strict=True)
        if sentence not in formulas
    ]
    if 2 * len(kept) < len(parts):
        text = "".join(kept).strip()
    # Where a text ends without a full stop, its footer is no sentence of its own.
    for formula in sorted(formulas, key=lambda formula: (-len(formula), formula)):
        text = text.removesuffix(f" {formula}")
    return text


def _copies(texts: np.ndarray, authors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each text is mostly in its author's earlier ones, and whether it is mostly in others'."""
    # Most shingles occur once. A first pass finds the rest, and only those need their place remembered.
    hashes = np.concatenate([block[0] for block in _shingles(texts, _SHINGLE)])
    hashes.sort()
    recurring = pd.Index(hashes[1:][hashes[1:] == hashes[:-1]]).unique()
    del hashes
    blocks = [
        (hashes[found], rows[found], starts[found], lengths)
        for hashes, rows, starts, lengths in _shingles(texts, _SHINGLE)
        for found in [recurring.get_indexer(hashes) >= 0]
    ]
    hashes, rows, starts, lengths = map(np.concatenate, zip(*blocks, strict=True))
    places = pd.DataFrame({"hash": hashes, "author": authors[rows], "row": rows})

    def mostly(found: pd.Series) -> np.ndarray:
        spans = np.minimum(np.diff(starts[found], append=np.inf), _SHINGLE)
        return np.bincount(rows[found], spans, len(texts)) >= _COPIED * np.maximum(lengths, _STOCK_REPLY)

    def habitual(found: np.ndarray, share: float = 0.2) -> np.ndarray:
        return (np.bincount(authors, found) >= np.maximum(3, share * np.bincount(authors)))[authors]

    copied = mostly(places.groupby(["hash", "author"])["row"].transform("min") < rows)
    shared = mostly(places.groupby("hash")["author"].transform("nunique") > 1) & (lengths >= _STOCK_REPLY)

    # Stock replies are no copies, except from an author who has many copies of longer texts.
    short = np.flatnonzero(lengths < 3 * _STOCK_REPLY)
    words = {row: " ".join(_WORD.findall(_folded(texts[row]))) for row in short.tolist() if lengths[row]}
    likeness = _likeness(texts, authors, lengths)
    likeness[_extended(words, authors)] = 1
    copied |= (likeness >= 0.6) & (lengths >= _STOCK_REPLY)
    doubtful = likeness >= 0.3
    copied |= doubtful & (habitual(copied) | habitual(doubtful, 0.4))
    # An earlier text may also lie whole within a much longer one.
    remaining = places.assign(row=np.where(copied[rows], -1, rows))
    copied |= mostly(remaining.groupby(["hash", "author"])["row"].transform("max") > rows)
    twins = short[habitual(shared)[short]]
    writers = (
        pd.Series(authors[twins]).groupby([words.get(row, texts[row]) for row in twins]).transform("nunique")
    )
    shared[twins[writers > 1]] = True
    return copied, shared


def _likeness(texts: np.ndarray, authors: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each text, the most of its phrases, as a share, in an earlier one of like size by its author.

    Only phrases that few of their texts have count, which spares their habits and keeps the time linear.
    """
    earlier, later, order = np.zeros(len(texts)), np.zeros(len(texts)), np.argsort(authors, kind="stable")
    # Whole authors, about a block of text at a time.
    read = np.cumsum(np.bincount(authors, lengths, 1))[authors[order]] // _BLOCK
    for chosen in np.split(order, np.flatnonzero(np.diff(read)) + 1):
        hashes, rows, *_ = map(np.concatenate, zip(*_shingles(texts[chosen], _PHRASE), strict=True))
        columns, distinct = pd.factorize(hashes + authors[chosen][rows].astype(np.uint64))
        has = sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(chosen), len(distinct))).sign()
        rare, sizes = has[:, np.isin(has.sum(axis=0), [2, 3, 4])], has.sum(axis=1)
        both = sparse.tril(rare @ rare.T, -1)
        smaller, larger = np.sort([sizes[both.row], sizes[both.col]], axis=0)
        shares = both.data / smaller * (larger <= 2.5 * smaller)
        np.maximum.at(earlier, chosen[both.row], shares)
        np.maximum.at(later, chosen[both.col], shares)
    # A text that is far more like a later one is that one's original.
    return earlier * (later < earlier + 0.4)


def _extended(words: dict[int, str], authors: np.ndarray) -> list[int]:
    """Rows too short for shingles, whose words are an earlier row's but for a few at one end."""
    later = []
    for way in (1, -1):
        ordered = sorted((authors[row], own[::way], row) for row, own in words.items())
        for (author, one, first), (other, two, second) in pairwise(ordered):
            if author == other and two.startswith(one) and len(two) <= 2 * len(one) + _TINY:
                later.append(max(first, second))
    return later


def sketch(authors: Sequence[Sequence[str]]) -> np.ndarray:
    """What a model remembers of its training authors: a row for each document, with a hash and an author.

    The hash is of a few words from the document's start, and the author is a number. No text can be read.
    """
    each, found = max(16, _SKETCH // max(1, len(authors))), []
    for number, own in enumerate(authors):
        hashes, rows = _marks(own)
        marks = np.unique(hashes[np.unique(rows, return_index=True)[1]])[:each]
        found.append(np.column_stack([marks, np.full_like(marks, number)]))
    return np.concatenate([np.empty((0, 2), np.uint64), *found])


def sketched(authors: Iterable[Sequence[str]], remembered: np.ndarray) -> Iterator[bool]:
    """Whether each author is in a `sketch`, under whatever name, and with their documents in any order.

    One may quote a training author, so it takes three documents of the same one, or a quarter of their own.
    """
    owners = pd.Series(remembered[:, 1], remembered[:, 0])
    owners = owners[~owners.index.duplicated(keep=False)]  # What two of them wrote is a stock phrase.
    for own in authors:
        places = owners.index.get_indexer(np.unique(_marks(own)[0]) if len(owners) else [])
        counts = Counter(owners.to_numpy()[places[places >= 0]].tolist())
        yield max(counts.values(), default=0) >= min(3, max(1, len(own) / 4))


def _marks(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The long shingles of one author's texts, and the row of each. A short text is one shingle."""
    blocks = list(_shingles(_unsigned(list(texts), strict=False), _MARK, whole=_TINY))
    return np.concatenate([block[0] for block in blocks]), np.concatenate([block[1] for block in blocks])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


@cache
def _weights() -> np.ndarray:
    """For each character, how many letters it counts for."""
    weights = np.strings.isalnum(np.arange(0x110000, dtype=np.uint32).view("U1")).astype(np.uint8)
    weights[0x2E80:] *= 3
    return weights


def _shingles(
    texts: Sequence[str] | np.ndarray, size: int, whole: int = 0
) -> Iterator[tuple[np.ndarray, ...]]:
    """For one block of texts after another: each shingle's hash, text and start, and each text's length.

    A text that is shorter than a shingle has none, or is one if it has at least `whole` letters.
    """
    read = np.cumsum(np.fromiter(map(len, texts), np.int64))
    before = 0
    for first, last in pairwise([0, *np.flatnonzero(np.diff(read // _BLOCK)) + 1, len(texts)]):
        folded = [f"{_folded(text)} " for text in texts[first:last]]
        codes = np.frombuffer("".join(folded).encode("utf-32-le", "replace"), np.uint32)
        weights = _weights()[codes]
        passed = np.cumsum(weights, dtype=np.int64)
        ends = passed[np.cumsum(np.fromiter(map(len, folded), np.int64)) - 1]
        lengths = np.diff(ends, prepend=0)
        # Chinese has no spaces, so each of its characters begins a word.
        starts = (passed - weights)[(weights > 0) & ((np.roll(weights, 1) != 1) | (weights > 1))]
        rows = np.searchsorted(ends, starts, side="right")
        room = ends[rows] - starts
        fits = (room >= size) | ((room == lengths[rows]) & (room >= (whole or size)))
        starts, rows, room = starts[fits], rows[fits], room[fits]

        letters = np.concatenate([np.repeat(codes, weights), np.zeros(size, np.uint32)])
        hashes = np.zeros(len(starts), np.uint64)
        for step in range(size):
            hashes = (hashes ^ (letters[starts + step] * (step < room))) * np.uint64(0x9E3779B97F4A7C15)
        yield hashes, rows + first, starts + before, lengths
        before += len(letters)
