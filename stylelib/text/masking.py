"""PertLE and TertLE: masking content words (Wang et al., §5 and §A.3), controls, and a user's schemas."""

import math
import random
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import regex

from stylelib.corpora.language import foreign_language
from stylelib.errors import StylelibError, as_items, as_texts, unknown
from stylelib.text.tagging import CONTENT, DEFAULT_TAGGER, UPOS, Tag, tag, tagger_language
from stylelib.text.typography import ADDRESS, plain, word_spans, words
from stylelib.text.window import Window

_NOUNS, _CONTENT = {"NOUN", "PROPN"}, set(CONTENT)
_FUNCTION = {"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"}
_WORDS = _CONTENT | _FUNCTION | {"INTJ", "NUM", "X"}
PERTLE = {
    "pertle-grande": _CONTENT,
    "pertle-lite": _NOUNS,
    "pertle-xtra-lite": {"PROPN"},
    "pertle-grande-pseudowords": _CONTENT,
    "pertle-lite-pseudowords": _NOUNS,
}
TERTLE = {"tertle-grande": "pertle-grande", "tertle-lite": "pertle-lite"}
# The classes that a control draws from, and those whose number in each text it matches.
_CONTROLS = {
    "random-lite": (_WORDS, _NOUNS),
    "random-grande": (_WORDS, _CONTENT),
    "function-lite": (_FUNCTION, _NOUNS),
    # Most texts have fewer function words than content words, so all of them come nearest.
    "function-grande": (_FUNCTION, _FUNCTION),
}
_NAMES = ("unmasked", *PERTLE, *TERTLE, *_CONTROLS)
# The paper does not list its own. These look like their class and are short, so as to cost few tokens.
_PSEUDOWORDS = {"NOUN": "blick", "PROPN": "Zorb", "VERB": "glorps", "ADJ": "wuggy", "ADV": "daxly"}
_MARK = regex.compile(r"(?!\s)(\X)\1*")
_LANGUAGES = {"de": "German", "fr": "French", "es": "Spanish", "it": "Italian"}
_LANGUAGES |= {"nl": "Dutch", "pt": "Portuguese", "zh": "Chinese", "en": "English"}


class Token(NamedTuple):
    """A word or mark, with its universal part of speech and its place in the document."""

    text: str
    pos: str
    start: int
    end: int


@dataclass(frozen=True)
class Schema:
    """A schema of your own. `pick` takes the tokens of one document, and returns those to mask."""

    name: str
    pick: Callable[[list[Token]], Iterable[Token]]

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip() or not callable(self.pick):
            raise StylelibError('A Schema takes a label and then a function, as in Schema("long", pick).')
        if self.name in (*_NAMES, "proper nouns"):  # `token_shares` has a figure of that name.
            raise StylelibError(f"The label {self.name!r} is taken: give your schema another.")


AnySchema = str | Collection[str] | Schema


def as_schema(schema: AnySchema) -> str | Schema:
    """`schema`, checked. A set of parts of speech becomes a name such as "ADJ+ADV"."""
    if isinstance(schema, Schema) or (isinstance(schema, str) and schema in _NAMES):
        return schema
    if isinstance(schema, str) and not schema.isupper():
        raise unknown("masking schema", schema, _NAMES)
    if not isinstance(schema, Collection) or not len(schema):
        raise StylelibError(f'{schema!r} is no schema: give a name, {{"ADJ"}} or Schema("label", function).')
    tags = schema.split("+") if isinstance(schema, str) else list(schema)
    if strays := [pos for pos in tags if pos not in UPOS]:
        raise unknown("part of speech", strays[0], UPOS)
    return "+".join(sorted(set(tags)))


def labelled_schemas(schemas: Iterable[AnySchema]) -> dict[str, str | Schema]:
    """Each schema under the label that it has in tables."""
    found: dict[str, str | Schema] = {}
    for schema in map(as_schema, as_items(schemas, "schemas")):
        if (label := schema.name if isinstance(schema, Schema) else schema) in found:
            raise StylelibError(f"The schema {label!r} is listed twice: give each once, under its own label.")
        found[label] = schema
    return found


def schema_name(schema: Any) -> Any:
    """A schema as the paper writes it. Any other label stays as it is."""
    if isinstance(schema, Schema | set | frozenset | list):
        return next(iter(labelled_schemas([schema])))
    if not isinstance(schema, str) or schema not in _NAMES:
        return schema
    words = schema.replace("pertle-", "PertLE ").replace("tertle-", "TertLE ")
    words = words.replace("random-", "random words, as ").replace("function-", "function words, as ")
    words = words.replace("-pseudo", " with pseudo")
    return words.replace("grande", "Grande").replace("xtra", "Xtra").replace("lite", "Lite")


def mask(
    texts: Iterable[str],
    schema: AnySchema,
    *,
    mask_token: str = "<mask>",
    tagger: str = DEFAULT_TAGGER,
    window: Window | None = None,
    share: float | None = None,
    training: Iterable[str] | None = None,
) -> list[str]:
    """Replace the words that `schema` picks, and keep every other character.

    Args:
        texts: The documents, as written.
        schema: A name, a set of parts of speech such as {"ADJ", "ADV"}, or a `Schema`. The controls
            "random-lite" and "random-grande" mask as many words of each text as PertLE does, at random.
            "function-lite" draws that number from its function words, and "function-grande" masks them all.
        mask_token: What stands in for a word.
        tagger: A spaCy pipeline's name or folder, "stanza", or "stanza:LANG" for a language but English.
        window: Cuts each text where it ends.
        share: The share of each text's words that TertLE masks. By default, PertLE's at the same level.
        training: The texts from which TertLE takes its IDF. By default, `texts`.
    """
    masked, pseudowords = [], isinstance(schema, str) and schema.endswith("pseudowords")
    for text, spans in chosen_spans(texts, schema, tagger, window, share, training):
        parts, position = [], 0
        for start, end, pos in spans:
            parts += [text[position:start], _PSEUDOWORDS[pos] if pseudowords else mask_token]
            position = end
        masked.append("".join(parts) + text[position:])
    return masked


def masked_share(texts: Iterable[str], schema: AnySchema, *, marks: bool = False, **options: Any) -> float:
    """The share of words that `mask` changes under the same `options`, counted alike for every schema.

    With `marks` it is a share of tokens, as in the paper's Table 4: each mark, or run of one, counts too.
    """
    changed = total = 0
    for text, spans in chosen_spans(texts, schema, **options):
        ends, found = [end for _, end, _ in spans], word_spans(text)
        if marks:
            edges = [0, *chain(*found), len(text)]
            between = " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
            total += len(_MARK.findall(between))
        for start, end in found:
            following = bisect_right(ends, start)
            changed += following < len(spans) and spans[following][0] < end
        total += len(found)
    return changed / total if total else 0.0


def token_shares(
    texts: Iterable[str],
    *,
    tagger: str = DEFAULT_TAGGER,
    window: Window | None = None,
    schemas: Iterable[AnySchema] = tuple(PERTLE),
) -> dict[str, float]:
    """Each schema's share of tokens, punctuation included, and the share of nouns that are proper."""
    labelled = labelled_schemas(schemas)
    if labelled.keys() & TERTLE.keys():
        raise StylelibError("TertLE masks words, and not a tagger's tokens: ask `masked_share`.")
    documents = _tagged(as_texts(texts), tagger, window)
    tags = [pos for _, found in documents for _, _, pos in found]
    shares = {
        label: sum(len(_picked(schema, *document)) for document in documents) / max(1, len(tags))
        for label, schema in labelled.items()
    }
    return shares | {"proper nouns": tags.count("PROPN") / max(1, sum(map(tags.count, _NOUNS)))}


class ContentWords:
    """`mask`'s settings for any language: PertLE Grande, or TertLE where the tagger cannot read `texts`."""

    def __init__(self, texts: list[str], english: bool, tagger: str, window: Window | None = None) -> None:
        self.options: dict[str, Any] = {"schema": "pertle-grande", "tagger": tagger, "window": window}
        self.description = (
            f"Content words are nouns, main verbs, adjectives and adverbs, by {Path(tagger).name}'s tags."
        )
        language = "English" if english else foreign_language(texts)
        if (tagged := _LANGUAGES.get(tagger_language(tagger))) == "English" and not english:
            # About the share of English words that PertLE Grande masks.
            self.options |= {"schema": "tertle-grande", "share": 0.5, "training": texts}
            self.description = (
                "The text does not look English, and no tagger for its language was given. So TertLE stands "
                "in for one: content words are the 50% of each document's words with the highest "
                "TF-IDF. To go by parts of speech, set “tagger”, as in de_core_news_sm or stanza:de."
            )
        elif language != tagged and (english or (tagged and language in _LANGUAGES.values())):
            raise StylelibError(
                f"The text looks like {language}, and {tagger} tags {tagged or 'another language'}: give a "
                "`tagger` for the text's language, or none."
            )

    def masked(self, texts: Iterable[str], mask_token: str = "<mask>") -> list[str]:
        return mask(texts, mask_token=mask_token, **self.options)


def chosen_spans(
    texts: Iterable[str],
    schema: AnySchema,
    tagger: str = DEFAULT_TAGGER,
    window: Window | None = None,
    share: float | None = None,
    training: Iterable[str] | None = None,
) -> list[tuple[str, list[Tag]]]:
    """Each visible text, and the spans of it to replace."""
    texts, schema = as_texts(texts), as_schema(schema)
    cut = window.cut if window else list
    if schema == "unmasked":
        return [(text, []) for text in cut(texts)]
    if schema not in list(TERTLE):
        if share is not None or training is not None:
            name = schema_name(schema)
            raise StylelibError(f"{name} masks by part of speech: drop TertLE's `share` and `training`.")
        return [(text, _picked(schema, text, tags)) for text, tags in _tagged(texts, tagger, window)]
    training = texts if training is None else as_texts(training, "training")
    if share is None:
        share = masked_share(training, TERTLE[str(schema)], tagger=tagger, window=window)
    if not 0 <= (share := float(share)) <= 1:
        raise StylelibError(f"A share of {share!r} cannot be masked: give a number from 0 to 1.")
    documents = Counter(word for text in cut(training) for word in set(words(text)))
    return [(text, _top_scoring(text, share, documents, len(training))) for text in cut(texts)]


def _tagged(texts: list[str], tagger: str, window: Window | None) -> list[tuple[str, list[Tag]]]:
    if (language := foreign_language(texts)) and tagger_language(tagger) == "en":
        raise StylelibError(
            f"These texts look like {language}, and {tagger} tags English: set `tagger` to 'stanza:LANG' "
            "with their language's code, or use TertLE with a `share` (in its chapter, `tertle_shares`), "
            "which needs no tagger."
        )
    if window is None:
        return list(zip(texts, tag(texts, tagger), strict=True))
    # Whole sentences are tagged, since a tagger misreads one that breaks off.
    return [
        (text, [(start, min(end, len(text)), pos) for start, end, pos in tokens if start < len(text)])
        for text, tokens in zip(window.cut(texts), tag(window.reach(texts), tagger), strict=True)
    ]


def _picked(schema: str | Schema, text: str, tags: list[Tag]) -> list[Tag]:
    """The tags of `text` that a schema other than TertLE masks, in order."""
    if isinstance(schema, Schema):
        return _picked_by(schema, text, tags)
    if schema in _CONTROLS:
        among, matched = _CONTROLS[schema]
        candidates = [tag for tag in tags if tag[2] in among]
        size = min(len(candidates), sum(pos in matched for _, _, pos in tags))
        # The text itself seeds the draw, however it was typed.
        return sorted(random.Random(plain(text).text).sample(candidates, size))
    classes = PERTLE.get(schema) or schema.split("+")
    return [tag for tag in tags if tag[2] in classes]


def _picked_by(schema: Schema, text: str, tags: list[Tag]) -> list[Tag]:
    tokens = {Token(text[start:end], pos, start, end): (start, end, pos) for start, end, pos in tags}
    result = schema.pick(list(tokens))
    chosen = list(result) if isinstance(result, Iterable) else [result]
    if strays := [item for item in chosen if not isinstance(item, Token) or item not in tokens]:
        raise StylelibError(
            f"The schema {schema.name!r} returned a {type(strays[0]).__name__} that is not one of the "
            "document's tokens: return some of those given, as in [token for token in tokens if ...]."
        )
    return sorted({tokens[token] for token in chosen})


def _top_scoring(text: str, share: float, documents: Counter[str], total: int) -> list[Tag]:
    """The `share` of the words with the highest TF-IDF, addresses first. `documents` of `total` hold each."""
    found = words(text)
    # scikit-learn's smoothed IDF, which also gives a word that training never saw the highest value.
    score = {
        word: count * (1 + math.log((1 + total) / (1 + documents[word])))
        for word, count in Counter(found).items()
    }
    score |= {word: math.inf for word in score if not word.isalnum() and ADDRESS.match(word)}
    # Plain rounding would mask nothing in short texts. Rounding by a hash is right on average.
    salt = zlib.crc32(" ".join(found).encode())
    size = math.floor(share * len(found) + salt / 2**32)
    # Rare words often tie. A hash settles that too, or masks would gather at the start of a text.
    order = sorted(
        (-score[word], zlib.crc32(word.encode(), salt), span)
        for word, span in zip(found, word_spans(text), strict=True)
    )
    return sorted((*span, "") for *_, span in order[:size])
