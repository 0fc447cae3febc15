"""One way to type each letter and mark, so that how it was typed changes no word and no tag."""

import unicodedata
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import regex

# For cache keys. Both libraries have their own tables of characters.
TYPOGRAPHY_RULES = [Path(__file__), version("regex"), unicodedata.unidata_version]

EMOJI = (
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}]"
    r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\u200d\ufe0f\U000e0020-\U000e007f]*"
    r"|[\ufe0f\u20e3]"
)
# Faces of marks alone need no rule, as no mark is content.
_LETTERED_FACE = r"(?<!\w)(?:[:;=]['-]?[DPpOo]|:3|</?3+|[xX]D+|[oOT][_.][oOT])(?!\w)"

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
MAY_HOLD_ADDRESS = regex.compile(r"\.\w\w|://")
# What a tagger reads in place of any address, and of any emoji.
AN_ADDRESS, A_FACE = "www.example.org", ":)"

Rule = tuple[regex.Pattern[str], str | Callable[[str], str]]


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
    (rf"[0-9#*]\ufe0f?\u20e3|{EMOJI}|{_LETTERED_FACE}", f" {A_FACE} "),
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
    """What a tagger reads: `spelt`, with one kind of dash, ellipsis, space, emoji and address."""
    addresses = [(ADDRESS, f" {AN_ADDRESS} ")] if MAY_HOLD_ADDRESS.search(text) else []
    return _retyped(text, [*_SPELLING, *addresses, *_MARKS])


def _retyped(text: str, rules: list[Rule]) -> Retyped:
    retyped = Retyped(text, range(len(text)), range(1, len(text) + 1))
    for rule in rules:
        retyped = _replaced(retyped, *rule)
    return retyped


def _replaced(old: Retyped, pattern: regex.Pattern[str], replacement: str | Callable[[str], str]) -> Retyped:
    parts: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    done = 0
    for found in pattern.finditer(old.text):
        new = replacement if isinstance(replacement, str) else replacement(found[0])
        start, end = found.span()
        parts += [old.text[done:start], new]
        starts += [*old.starts[done:start], *[old.starts[start]] * len(new)]
        ends += [*old.ends[done:start], *[old.ends[end - 1]] * len(new)]
        done = end
    if not done:
        return old
    return Retyped("".join(parts) + old.text[done:], [*starts, *old.starts[done:]], [*ends, *old.ends[done:]])
