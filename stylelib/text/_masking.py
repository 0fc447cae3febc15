"""PertLE and TertLE: masking content words (Wang et al., §5 and §A.3), and two controls."""

import random
from bisect import bisect_right
from collections.abc import Iterable

from stylelib._runtime.errors import StylelibError, as_texts, unknown
from stylelib.corpora import tell_language
from stylelib.text._spacy import DEFAULT_TAGGER
from stylelib.text._stanza import language_of
from stylelib.text._tagging import Token, tag
from stylelib.text._tertle import top_scoring, word_spans
from stylelib.text._window import Window

_NOUNS = {"NOUN", "PROPN"}
_CONTENT = _NOUNS | {"VERB", "ADJ", "ADV"}
_PERTLE = {
    "pertle-grande": _CONTENT,
    "pertle-lite": _NOUNS,
    "pertle-xtra-lite": {"PROPN"},
    "pertle-grande-pseudowords": _CONTENT,
    "pertle-lite-pseudowords": _NOUNS,
}
_TERTLE = {"tertle-grande": "pertle-grande", "tertle-lite": "pertle-lite"}
# The paper does not list its own. These look like their class and are short, so as to cost few tokens.
_PSEUDOWORDS = {"NOUN": "blick", "PROPN": "Zorb", "VERB": "glorps", "ADJ": "wuggy", "ADV": "daxly"}
_FUNCTION = {"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"}
_WORDS = _CONTENT | _FUNCTION | {"INTJ", "NUM", "X"}
# The classes that a control draws from, and those whose number in each text it matches.
_CONTROLS = {
    "random-lite": (_WORDS, _NOUNS),
    "random-grande": (_WORDS, _CONTENT),
    "function-lite": (_FUNCTION, _NOUNS),
    # Most texts have fewer function words than content words, so all of them come nearest.
    "function-grande": (_FUNCTION, _FUNCTION),
}
SCHEMAS = ("unmasked", *_PERTLE, *_TERTLE, *_CONTROLS)


def mask(
    texts: Iterable[str],
    schema: str,
    *,
    mask_token: str = "<mask>",
    tagger: str = DEFAULT_TAGGER,
    window: Window | None = None,
    share: float | None = None,
    training: Iterable[str] | None = None,
) -> list[str]:
    """Replace the words that `schema` picks, and keep every other character.

    With a `window`, each text is cut where that ends. TertLE masks `share` of each text's words (by default
    what PertLE masks at the same level) and takes its IDF from `training` (by default `texts`).
    The controls "random-lite" and "random-grande" mask as many words of each text as PertLE does, at random.
    "function-lite" draws that number from its function words, and "function-grande" masks them all.
    `tagger` is a spaCy pipeline's name or folder, "stanza", or "stanza:LANG" for a language but English.
    """
    masked = []
    for text, spans in zip(*_choose(as_texts(texts), schema, tagger, window, share, training), strict=True):
        parts, position = [], 0
        for start, end, pos in spans:
            parts += [
                text[position:start],
                _PSEUDOWORDS[pos] if schema.endswith("pseudowords") else mask_token,
            ]
            position = end
        masked.append("".join(parts) + text[position:])
    return masked


def masked_share(
    texts: Iterable[str],
    schema: str,
    *,
    tagger: str = DEFAULT_TAGGER,
    window: Window | None = None,
    share: float | None = None,
    training: Iterable[str] | None = None,
) -> float:
    """The share of words that `mask` changes. Words are counted alike under every schema."""
    changed = total = 0
    for text, spans in zip(*_choose(as_texts(texts), schema, tagger, window, share, training), strict=True):
        ends = [end for _, end, _ in spans]
        for start, end in word_spans(text):
            following = bisect_right(ends, start)
            changed += following < len(spans) and spans[following][0] < end
            total += 1
    return changed / total if total else 0.0


def token_shares(
    texts: Iterable[str], *, tagger: str = DEFAULT_TAGGER, window: Window | None = None
) -> dict[str, float]:
    """Each PertLE schema's share of tokens, punctuation included, and the share of nouns that are proper."""
    tags = [pos for tokens in _tagged(as_texts(texts), tagger, window)[1] for _, _, pos in tokens]
    counts = {pos: tags.count(pos) for pos in _CONTENT}
    shares = {
        schema: sum(counts[pos] for pos in kinds) / max(1, len(tags)) for schema, kinds in _PERTLE.items()
    }
    return shares | {"proper nouns": counts["PROPN"] / max(1, counts["NOUN"] + counts["PROPN"])}


def _tagged(texts: list[str], tagger: str, window: Window | None) -> tuple[list[str], list[list[Token]]]:
    if (tagger == DEFAULT_TAGGER or language_of(tagger) == "en") and tell_language(texts) == "zh":
        raise StylelibError(
            f"These texts are Chinese and {tagger} tags English: use a TertLE schema with a `share`, which "
            "needs no tagger."
        )
    if window is None:
        return texts, tag(texts, tagger)
    # Whole sentences are tagged, since a tagger misreads one that breaks off.
    visible = window.cut(texts)
    return visible, [
        [(start, min(end, len(text)), pos) for start, end, pos in tokens if start < len(text)]
        for text, tokens in zip(visible, tag(window.reach(texts), tagger), strict=True)
    ]


def _choose(
    texts: list[str],
    schema: str,
    tagger: str,
    window: Window | None,
    share: float | None,
    training: Iterable[str] | None,
) -> tuple[list[str], list[list[Token]]]:
    """The visible texts, and the spans of each to replace."""
    if schema not in SCHEMAS:
        raise unknown("masking schema", schema, SCHEMAS)
    if schema in _PERTLE | _CONTROLS:
        if share is not None or training is not None:
            raise StylelibError(
                f"{schema} masks by part of speech: drop `share` and `training`, which are TertLE's."
            )
        visible, tokens = _tagged(texts, tagger, window)
        if schema in _CONTROLS:
            return visible, [_drawn(*pair, *_CONTROLS[schema]) for pair in zip(visible, tokens, strict=True)]
        return visible, [[token for token in found if token[2] in _PERTLE[schema]] for found in tokens]
    cut = window.cut if window else list
    visible = cut(texts)
    if schema == "unmasked":
        return visible, [[] for _ in texts]
    training = texts if training is None else as_texts(training, "training")
    if share is None:
        share = masked_share(training, _TERTLE[schema], tagger=tagger, window=window)
    if not isinstance(share, int | float) or not 0 <= share <= 1:
        raise StylelibError(f"A share of {share!r} cannot be masked: give a number from 0 to 1.")
    return visible, [[(*span, "") for span in spans] for spans in top_scoring(visible, share, cut(training))]


def _drawn(text: str, tokens: list[Token], among: set[str], matched: set[str]) -> list[Token]:
    """As many tokens of the classes `among` as there are of `matched`. The text itself seeds the draw."""
    candidates = [token for token in tokens if token[2] in among]
    size = min(len(candidates), sum(pos in matched for _, _, pos in tokens))
    return sorted(random.Random(text).sample(candidates, size))
