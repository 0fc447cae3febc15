"""The stylistic features that need no tagger: those counted from characters, words and sentences."""

import math
import string
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import regex

from stylelib.text import _readability
from stylelib.text._function_words import FUNCTION_WORDS, STOP_WORDS
from stylelib.text._typography import EMOJI
from stylelib.text._words import WORD

MARKS = "':,_!?;.\"()-"
OVERALL_RATE = "all function words"
STRUCTURAL = (
    "word length",
    "short words",
    "digits",
    "upper case",
    "sentence length",
    "hapax legomena",
    "dis legomena",
    "syllables per word",
    "word frequency class",
)
INDEXES = (
    "Yule's K",
    "Shannon entropy",
    "Simpson's index",
    "Flesch reading ease",
    "Flesch-Kincaid grade",
    "Dale-Chall",
    "Gunning fog",
)

# A token is a word (group 1), a run of emoji, or a run of one mark such as "..." or "--".
_TOKEN = regex.compile(rf"({WORD}(?:(?<=\d)[.,](?=\d){WORD})*)|{EMOJI}|(\S)\2*")


def counted_features(text: str, sentences: int, cmudict: Path | None) -> dict[tuple[str, str], float]:
    """Features by (family, name) of a `spelt` text.

    Those that need a word are left out if it has none, and those that need English if there is no `cmudict`.
    """
    tokens = [word for word, _ in _TOKEN.findall(text)]
    words = Counter(filter(None, tokens))
    characters = Counter(text)
    letters = {letter: characters[letter] + characters[letter.upper()] for letter in string.ascii_lowercase}
    digits = {digit: characters[digit] for digit in string.digits}
    upper = sum(count for character, count in characters.items() if character.isupper())

    families = {
        "letters": rates(letters, sum(letters.values())),
        "numbers": rates(digits, sum(digits.values())),
        "punctuation": rates({mark: characters[mark] for mark in MARKS}, len(text)),
        "structural": rates({"digits": sum(digits.values()), "upper case": upper}, len(text))
        | rates({"sentence length": len(tokens)}, sentences),
    }
    if words:
        families["structural"] |= _word_structure(words)
        families["indexes"] = _richness(words)
    if words and cmudict:
        syllables = {word: _readability.syllables(word.lower(), cmudict) for word in words}
        per_word = sum(syllables[word] * count for word, count in words.items()) / words.total()
        families["structural"]["syllables per word"] = per_word
        families["function_words"] = rates(_function_words(words), words.total())
        families["indexes"] |= _reading_ease(words, syllables, per_word, sentences)
    return {(family, name): value for family, values in families.items() for name, value in values.items()}


def rates(counts: Mapping[str, int], total: int) -> dict[str, float]:
    """Each count over `total`, or 0 if there is nothing to divide by."""
    return {name: count / total if total else 0.0 for name, count in counts.items()}


def _function_words(words: Counter[str]) -> dict[str, int]:
    found: Counter[str] = Counter()
    for word, count in words.items():
        lower = word.lower()
        # A contraction that the list lacks counts as its parts: "we'll" is "we" and "ll".
        parts = [lower] if lower in STOP_WORDS else lower.split("'")
        for part in parts:
            found[part] += count
        if STOP_WORDS.issuperset(parts):
            found[OVERALL_RATE] += count
    return {name: found[name] for name in (*FUNCTION_WORDS, OVERALL_RATE)}


def _word_structure(words: Counter[str]) -> dict[str, float]:
    top = max(words.values())
    spectrum = Counter(words.values())
    totals = {
        "word length": sum(len(word) * count for word, count in words.items()),
        "short words": sum(count for word, count in words.items() if len(word) <= 3),
        "hapax legomena": spectrum[1],
        "word frequency class": sum(
            count * math.floor(math.log2((top + 1) / count + 1)) for count in words.values()
        ),
    }
    return rates(totals, words.total()) | {"dis legomena": spectrum[2] / len(words)}


def _richness(words: Counter[str]) -> dict[str, float]:
    n = words.total()
    repeats = sum(count * (count - 1) for count in words.values())
    return {
        "Yule's K": 1e4 * repeats / n**2,
        "Shannon entropy": sum(count / n * math.log2(n / count) for count in words.values()),
        "Simpson's index": 1 - repeats / (n * (n - 1)) if n > 1 else 0.0,
    }


def _reading_ease(
    words: Counter[str], syllables: Mapping[str, int], per_word: float, sentences: int
) -> dict[str, float]:
    n = words.total()
    length = n / sentences
    hard = 100 * sum(count for word, count in words.items() if syllables[word] >= 3) / n
    familiar = _readability.familiar()
    unfamiliar = 100 * sum(count for word, count in words.items() if word.lower() not in familiar) / n
    return {
        "Flesch reading ease": 206.835 - 1.015 * length - 84.6 * per_word,
        "Flesch-Kincaid grade": 0.39 * length + 11.8 * per_word - 15.59,
        "Dale-Chall": 0.1579 * unfamiliar + 0.0496 * length + (3.6365 if unfamiliar > 5 else 0),
        "Gunning fog": 0.4 * (length + hard),
    }
