"""Telling content words from the rest in any language: by a tagger if there is one, and else by TF-IDF."""

from collections.abc import Iterable
from typing import Any

from stylelib.corpora import foreign_language
from stylelib.errors import StylelibError
from stylelib.text._masking import choose, mask
from stylelib.text._tagging import reads_english, tagger_language
from stylelib.text._window import Window
from stylelib.text._words import Span

# About the share of English words that PertLE Grande masks.
_SHARE = 0.5
_NAMES = {
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    "it": "Italian",
    "nl": "Dutch",
    "pt": "Portuguese",
    "zh": "Chinese",
}


class ContentWords:
    """PertLE Grande's words, or TertLE's where `texts` are not `english` and the tagger is."""

    def __init__(self, texts: list[str], english: bool, tagger: str, window: Window | None = None) -> None:
        self._window = window
        self._options: dict[str, Any] = {"schema": "pertle-grande", "tagger": tagger}
        self.description = f"Content words are nouns, main verbs, adjectives and adverbs, by {tagger}'s tags."
        if not reads_english(tagger):
            _require_language(tagger, "English" if english else foreign_language(texts))
        elif not english:
            self._options |= {"schema": "tertle-grande", "share": _SHARE, "training": texts}
            self.description = (
                "The text does not look English, and no tagger for its language was given. So TertLE stands "
                f"in for one: content words are the {_SHARE:.0%} of each document's words with the highest "
                "TF-IDF. To go by parts of speech, set “tagger”, as in de_core_news_sm or stanza:de."
            )

    def masked(self, texts: Iterable[str], mask_token: str = "<mask>") -> list[str]:
        return mask(texts, mask_token=mask_token, window=self._window, **self._options)

    def spans(self, texts: list[str]) -> list[list[Span]]:
        options: dict[str, Any] = {"share": None, "training": None} | self._options
        return [[tag[:2] for tag in tags] for tags in choose(texts, window=self._window, **options)[1]]

    def alone(self, texts: list[str]) -> list[str]:
        """Each text's content words, in order and in lower case."""
        return [
            " ".join(text[start:end] for start, end in spans).lower()
            for text, spans in zip(texts, self.spans(texts), strict=True)
        ]


def _require_language(tagger: str, language: str) -> None:
    tagged = _NAMES.get(tagger_language(tagger))
    if language == "English" or (tagged and language in _NAMES.values() and language != tagged):
        raise StylelibError(
            f"The text looks like {language}, and {tagger} tags {tagged or 'another language'}: give a "
            "`tagger` for the text's language, or none."
        )
