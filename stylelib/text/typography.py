"""How a text is typed: reading past its typography, finding its words, and flattening it."""

import logging
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache as memoised
from functools import lru_cache
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import regex

from stylelib import cache
from stylelib.corpora.language import HAN
from stylelib.errors import as_texts, unknown

# For cache keys. Both libraries have their own tables of characters.
WORD_RULES = [Path(__file__), version("regex"), unicodedata.unidata_version]
Span = tuple[int, int]
Rule = tuple[regex.Pattern[str], str | Callable[[str], str]]

EMOJI = (
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}]"
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\u200d\ufe0f\U000e0020-\U000e007f]*"
    r"|[\ufe0f\u20e3]"
)
# Faces of marks alone need no rule, as no mark is content.
LETTERED_FACE = r"(?<!\w)(?:[:;=]['-]?[DPpOo]|:3|</?3+|[xX]D+|[oOT][_.][oOT])(?!\w)"

# Chinese and Japanese follow an address with no space.
_ALNUM = r"[\p{L}\p{M}\p{N}--\p{Han}--\p{Hiragana}--\p{Katakana}]"
_NAME = rf"[{_ALNUM}_]"
_IN_PATH = rf"[{_ALNUM}\-._~:/?#@!$&'’*+,;=%\\]"
_PATH = rf"(?:{_IN_PATH}|\({_IN_PATH}*+\))+(?<=[{_ALNUM}/=)])"
# A search starts only where a dotted name does, or a long one would take quadratic time.
ADDRESS = regex.compile(
    rf"(?<!{_ALNUM})(?:(?i:https?://|ftp://|www\.){_PATH}"
    rf"|(?<!{_ALNUM}[_.+-]{{1,2}})(?:mailto:)?{_ALNUM}++(?:[_.+-]{{1,2}}{_ALNUM}++)*+"
    rf"(?:[_.+-]*+@{_NAME}++(?:-{_NAME}++)*+\.{_NAME}++(?:[.-]{_NAME}++)*+"
    rf"|(?<=\.(?:com|org|net|edu|gov|info|io|(?:co|ac|org|com|gov|edu)\.[a-z]{{2}}))(?:(?=/){_PATH})?"
    rf"|(?<=[a-z]\.[a-z]{{2}})(?=/){_PATH}))",
    regex.V1,
)
# Few texts pass this, and it is far quicker.
_MAY_HOLD_ADDRESS = regex.compile(r"\.\w\w|://")
# What a tagger reads in place of any address, and of any emoji.
AN_ADDRESS, A_FACE = "www.example.org", ":)"

# Letters and digits with their combining marks. One that starts an emoji, as in a keycap, is neither.
_RUN = r"[\p{L}\p{N}](?![\ufe0f\u20e3])[\p{L}\p{N}\p{M}]*+"
# An apostrophe joins two runs, and so do invisible characters, but for the zero-width space.
WORD = rf"{_RUN}(?:(?:['’‘′´`＇]|[^\P{{Cf}}\u200b]++\p{{M}}*+){_RUN})*+"
_WORD = regex.compile(WORD)
_BESIDE_HAN = regex.compile(rf"{HAN.pattern}|(?<={HAN.pattern}\p{{M}}*)[\p{{L}}\p{{N}}]")
_MOST_HAN = 500  # jieba takes quadratic time over a run of characters that it does not know.


def _composed(typed: str) -> str:
    """A ligature, an ellipsis or a full-width sign as a keyboard has it, and a letter with its accents."""
    simple = unicodedata.normalize("NFKC", typed)
    return simple if simple.isascii() else unicodedata.normalize("NFC", typed)


def _rules(*rules: tuple[str, str | Callable[[str], str]]) -> list[Rule]:
    return [(regex.compile(pattern, regex.V1), replacement) for pattern, replacement in rules]


_SPELLING = _rules(
    # Soft hyphens and their kind. Joiners matter in emoji and in other scripts.
    (r"[\p{Cf}--[\u200c\u200d\U000e0020-\U000e007f]]+|(?<=\p{Latin})[\u200c\u200d]+", ""),
    (r"[‘’‚‛‹›ʼ′´＇]|(?<=\w)`(?=\w)", "'"),
    (r"[“”„‟«»″＂]", '"'),
    (r"\p{L}\p{M}{1,8}|[\p{L}--\p{ASCII}]", _composed),
)
_MARKS = _rules(
    (rf"[0-9#*]\ufe0f?\u20e3|{EMOJI}|{LETTERED_FACE}", f" {A_FACE} "),
    (r"[\p{P}--\p{ASCII}]", _composed),
    (r"``|''", '"'),
    (r"`", "'"),
    (r"[‐‑‒–−]", "-"),
    (r"[—―⸺]+|(?<!-)-{2,4}(?!-)|(?<!\S)-(?!\S)", " -- "),
    (r"\.(?:\p{Zs}\.){2,}", "..."),
    # A tagger would take "good.it" or "~~bad~~" for one strange token.
    (r"\.(?<=\p{Ll}{2}\.)(?=\p{Ll}{2})(?!(?:example\.)?org\b)", ". "),
    (r"~~(?<=\p{L}~~)|~~(?=\p{L})", " ~ "),
    (r"\s{2,}|[^\S \n]", lambda space: "\n" * min(2, space.count("\n")) or " "),
    (r"\A\s+|\s+\Z", ""),
    # spaCy's tokeniser takes quadratic time over an unbroken run of marks.
    (r"(?:\G|(?<!\S))\S{80}[\p{L}\p{M}\p{N}]*+\K\S", lambda mark: f" {mark}"),
)


class Retyped(NamedTuple):
    """A text, and where each of its characters starts and ends in the text as it was typed."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]


def spelt(text: str) -> str:
    """`text` with straight quotes, composed letters and nothing invisible."""
    return _retyped(text, _SPELLING).text


def plain(text: str) -> Retyped:
    """What a tagger reads: `spelt`, with one kind of dash, ellipsis, space, emoji and address.

    How a mark is typed is style, so it must not decide what counts as content.
    """
    addresses = [(ADDRESS, f" {AN_ADDRESS} ")] if _MAY_HOLD_ADDRESS.search(text) else []
    return _retyped(text, [*_SPELLING, *addresses, *_MARKS])


def _retyped(text: str, rules: list[Rule]) -> Retyped:
    retyped = Retyped(text, range(len(text)), range(1, len(text) + 1))
    for pattern, replacement in rules:
        old, done = retyped, 0
        parts, starts, ends = [], [], []
        for found in pattern.finditer(old.text):
            new = replacement if isinstance(replacement, str) else replacement(found[0])
            start, end = found.span()
            parts += [old.text[done:start], new]
            starts += [*old.starts[done:start], *[old.starts[start]] * len(new)]
            ends += [*old.ends[done:start], *[old.ends[end - 1]] * len(new)]
            done = end
        if done:
            text = "".join(parts) + old.text[done:]
            retyped = Retyped(text, [*starts, *old.starts[done:]], [*ends, *old.ends[done:]])
    return retyped


def word_spans(text: str) -> list[Span]:
    """Start and end of each word. An address is one word. Chinese has no spaces, so jieba finds its words."""
    spans, done = [], 0
    for address in ADDRESS.finditer(text) if _MAY_HOLD_ADDRESS.search(text) else ():
        spans += [*(word.span() for word in _WORD.finditer(text, done, address.start())), address.span()]
        done = address.end()
    spans += [word.span() for word in _WORD.finditer(text, done)]
    return [word for span in spans for word in _segmented(text, *span)] if HAN.search(text) else spans


def words(text: str) -> list[str]:
    """The word in each of `word_spans`, in a form that case and typography do not change."""
    return [_form(text[start:end]) for start, end in word_spans(text)]


@lru_cache(maxsize=100_000)
def _form(word: str) -> str:
    return (word if word.isascii() and word.isalnum() else spelt(word)).casefold()


def _segmented(text: str, start: int, end: int) -> list[Span]:
    if not HAN.search(text, start, end):
        return [(start, end)]
    cuts = [
        first + left
        for first in range(start, end, _MOST_HAN)
        for _, left, _ in _segmenter().tokenize(text[first : min(end, first + _MOST_HAN)])
    ]
    # jieba would cut other scripts letter by letter.
    return list(pairwise([start, *(cut for cut in cuts[1:] if _BESIDE_HAN.match(text, cut)), end]))


@memoised
def _segmenter() -> Any:
    with warnings.catch_warnings(action="ignore"):  # jieba's source has old-style escapes.
        import jieba
    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    segmenter.tmp_dir = str(cache.folder())
    return segmenter


# A run of marks, with the space on either side. Of the symbols, only a keyboard's count as marks.
_RUN_OF_MARKS = regex.compile(r"(?: ?[\p{P}$+<=>^`|~]+)+ ?")
_EMOJI = regex.compile(EMOJI)
_EMOTICON = re.compile(r"(?<!\S)(?:[:;=][-'’^]?(?:\)+|\(+|[DPpOo/\\|*3])|[()]-?[:;]|</?3+|\^_*\^|-_+-)(?!\S)")

_WHOLE = {"can't": "cannot", "won't": "will not", "shan't": "shall not", "let's": "let us"}
_ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would", "'s": "is"}
# After any other word, 's may be a possessive.
_BEFORE_IS = "it|he|she|that|there|here|what|who|where|when|why|how"
_CONTRACTION = re.compile(
    rf"\b(?:can't|won't|shan't|let's|(?!ain't)([a-z]+?)(n't|'re|'ve|'ll|'m|'d)|({_BEFORE_IS})('s))\b".replace(
        "'", "['’]"
    ),
    re.IGNORECASE | re.ASCII,
)
_PERFECT = re.compile(r" (?:been|got|had|better)\b", re.IGNORECASE)


def _without_punctuation(text: str) -> str:
    def replace(found: regex.Match[str]) -> str:
        before, after = text[max(0, found.start() - 1) : found.start()], text[found.end() : found.end() + 1]
        if found[0] in ("'", "’", "-") and before.isalnum() and after.isalnum():
            return found[0].replace("’", "'")
        if found[0] in (".", ",", ":") and before.isdigit() and after.isdigit():
            return found[0]
        return " " if before.strip() and after.strip() else ""

    return _RUN_OF_MARKS.sub(replace, text)


def _without_contractions(text: str) -> str:
    def replace(found: re.Match[str]) -> str:
        written = found[0]
        if whole := _WHOLE.get(written.lower().replace("’", "'")):
            full = written[0] + whole[1:]
        else:
            stem, ending = found[1] or found[3], (found[2] or found[4]).lower().replace("’", "'")
            perfect = {"'s": "has", "'d": "had"} if _PERFECT.match(text, found.end()) else {}
            full = f"{stem} {(_ENDINGS | perfect)[ending]}"
        return full.upper() if written.isupper() else full

    return _CONTRACTION.sub(replace, text)


def _evenly_spaced(text: str) -> str:
    words = _EMOTICON.sub(" ", _EMOJI.sub(" ", text)).split()
    return re.sub(r" (?=[,.;:!?]+(?: |$))", "", " ".join(words))


def _flat(text: str) -> str:
    return " ".join(_without_punctuation(_without_contractions(_evenly_spaced(text))).lower().split())


_EDITS: dict[str, Callable[[str], str]] = {
    "case": str.lower,
    "punctuation": _without_punctuation,
    "contractions": _without_contractions,
    "spacing and emoji": _evenly_spaced,
    "all typography": _flat,
}


def flatten(texts: Iterable[str], edit: str = "all typography") -> list[str]:
    """The texts with one habit of typography taken away, or all four.

    `edit` is "case", "punctuation", "contractions" (English ones, spelt out), "spacing and emoji" or
    "all typography". An apostrophe or hyphen inside a word stays, and so does a mark inside a number.
    """
    if edit not in _EDITS:
        raise unknown("surface edit", edit, _EDITS)
    return [_EDITS[edit](text) for text in as_texts(texts)]
