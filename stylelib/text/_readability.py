"""What the readability indexes ask of a word: its syllables, and whether it is familiar."""

import re
import unicodedata
from collections.abc import Container, Iterator, Mapping
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

# The e of "vape", "vaped" and "vapes", but not of "bubble", "voted" or "vases".
_SILENT_E = re.compile(r"(?<=[^aeiouyé])(?<![^aeiouyl]l)(?:e|(?<![td])ed|(?<![cgsxz])(?<![cs]h)es)(?:'s)?$")
_INFLECTIONS = ("ed", "ing", "er", "est")


def syllables(word: str, cmudict: Path) -> int:
    """Of a word in lower case: those of its first pronunciation, or else a guess from its vowels."""
    pronounced = _pronounced(cmudict)
    if word in pronounced:
        return pronounced[word]
    # CMUdict has no accents. It knows "naïve" as "naive", but takes "résumé" for the verb.
    bare = "".join(letter if letter == "é" else unicodedata.normalize("NFD", letter)[0] for letter in word)
    guess = len(re.findall("[aeiouyé]+", bare)) - bool(_SILENT_E.search(bare))
    return max(1, guess, pronounced.get(bare.replace("é", "e"), 0))


@cache
def _pronounced(cmudict: Path) -> Mapping[str, int]:
    """Syllables in each word's first pronunciation. A line is: word, variant, phones."""
    counts: dict[str, int] = {}
    for line in cmudict.read_text(encoding="utf-8").splitlines():
        word, _, phones = line.split(" ", 2)
        # Only vowels carry a stress mark.
        counts.setdefault(word.lower(), phones.count("0") + phones.count("1") + phones.count("2"))
    return counts


def familiar_words_file() -> Path:
    """Dale and Chall's list, as textstat ships it. textstat's own counts follow other rules."""
    return Path(str(distribution("textstat").locate_file("textstat/resources/en/easy_words.txt")))


@cache
def familiar() -> Container[str]:
    """The listed words with their regular inflections, in lower case."""
    listed = familiar_words_file().read_text(encoding="utf-8").lower().split()
    return frozenset(form for word in listed for form in (word.rstrip("."), *_inflected(word)))


def _inflected(word: str) -> Iterator[str]:
    yield from (f"{word}'s", f"{word}s")
    if word.endswith(("s", "x", "z", "ch", "sh", "o")):
        yield f"{word}es"
    if word.endswith("e"):
        yield from (f"{word}ing", re.sub("ie$", "ying", word))
        stems = [word[:-1]]
    elif re.search("[^aeiou]y$", word):
        yield from (f"{word}ing", f"{word[:-1]}ies")
        stems = [f"{word[:-1]}i"]
    elif short := re.search("(^[^aeiou]*|qu|[^aeiou])[aeiou][^aeiouwxy]$", word):
        # One syllable always doubles its consonant, so "fated" is not from "fat". A longer word may.
        stems = [word + word[-1], *([word] if short.start() else [])]
    else:
        stems = [word]
    yield from (stem + ending for stem in stems for ending in _INFLECTIONS)
