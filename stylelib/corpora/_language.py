"""Telling what language texts are in."""

import re
from collections.abc import Iterable

HAN = re.compile(r"[\u3400-\u9fff]")
# Common in any English, and rare in its neighbours: no "a", "in", "is", "me", "no", "so" or "was".
_ENGLISH = """the and to of that it you i for with this have not are be but they my he she his from at what
    would your just there can if or when will been were had has which their about i'm don't it's"""
_LEAST_ENGLISH = 0.1  # The share of those words. Low enough for chat, which has few of them.


def tell_language(texts: Iterable[str]) -> str:
    """ "en", "zh" or "other", from the start of each text."""
    sample = " ".join(text[:200] for text in texts)
    # A Han character is worth about three letters.
    if len(HAN.findall(sample)) > 0.25 * sum(map(str.isalpha, sample)):
        return "zh"
    words = re.findall(r"[^\W\d_]+(?:'[^\W\d_]+)?", sample.lower().replace("’", "'"))
    english = set(_ENGLISH.split())
    return "en" if sum(word in english for word in words) > _LEAST_ENGLISH * len(words) else "other"
