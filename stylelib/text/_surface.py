"""Surface edits: flattening a text's typography while its words stay."""

import re
from collections.abc import Callable, Iterable

import regex

from stylelib.errors import as_texts, unknown
from stylelib.text._typography import EMOJI

# A run of marks, with the space on either side. Of the symbols, only a keyboard's count as marks.
_MARKS = regex.compile(r"(?: ?[\p{P}$+<=>^`|~]+)+ ?")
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

    return _MARKS.sub(replace, text)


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
