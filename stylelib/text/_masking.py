"""PertLE and TertLE: masking content words (Wang et al., §5 and §A.3), and two controls."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import chain
from numbers import Real

import regex

from stylelib.corpora import foreign_language
from stylelib.errors import StylelibError, as_texts
from stylelib.text._schemas import NOUNS, PERTLE, TERTLE, AnySchema, as_schema, labelled_schemas, picked
from stylelib.text._spacy import DEFAULT_TAGGER
from stylelib.text._tagging import Tag, reads_english, tag
from stylelib.text._tertle import top_scoring
from stylelib.text._window import Window
from stylelib.text._words import word_spans

# The paper does not list its own. These look like their class and are short, so as to cost few tokens.
_PSEUDOWORDS = {"NOUN": "blick", "PROPN": "Zorb", "VERB": "glorps", "ADJ": "wuggy", "ADV": "daxly"}
_MARK = regex.compile(r"(?!\s)(\X)\1*")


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

    `schema` is a name, a set of parts of speech such as {"ADJ", "ADV"}, or a `Schema`.
    With a `window`, each text is cut where that ends. TertLE masks `share` of each text's words (by default
    what PertLE masks at the same level) and takes its IDF from `training` (by default `texts`).
    The controls "random-lite" and "random-grande" mask as many words of each text as PertLE does, at random.
    "function-lite" draws that number from its function words, and "function-grande" masks them all.
    `tagger` is a spaCy pipeline's name or folder, "stanza", or "stanza:LANG" for a language but English.
    An English one refuses texts that are plainly in another language.
    """
    masked, pseudowords = [], isinstance(schema, str) and schema.endswith("pseudowords")
    for text, spans in zip(*choose(as_texts(texts), schema, tagger, window, share, training), strict=True):
        parts, position = [], 0
        for start, end, pos in spans:
            parts += [text[position:start], _PSEUDOWORDS[pos] if pseudowords else mask_token]
            position = end
        masked.append("".join(parts) + text[position:])
    return masked


def masked_share(
    texts: Iterable[str],
    schema: AnySchema,
    *,
    tagger: str = DEFAULT_TAGGER,
    window: Window | None = None,
    share: float | None = None,
    training: Iterable[str] | None = None,
    marks: bool = False,
) -> float:
    """The share of words that `mask` changes. Words are counted alike under every schema.

    With `marks` it is a share of tokens, as in the paper's Table 4: each mark, or run of one, counts too.
    """
    changed = total = 0
    for text, spans in zip(*choose(as_texts(texts), schema, tagger, window, share, training), strict=True):
        ends = [end for _, end, _ in spans]
        words = word_spans(text)
        if marks:
            edges = [0, *chain(*words), len(text)]
            between = " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
            total += len(_MARK.findall(between))
        for start, end in words:
            following = bisect_right(ends, start)
            changed += following < len(spans) and spans[following][0] < end
            total += 1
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
        raise StylelibError(
            "TertLE masks words, and not a tagger's tokens: ask `masked_share` for its share."
        )
    documents = list(zip(*_tagged(as_texts(texts), tagger, window), strict=True))
    tags = [pos for _, found in documents for _, _, pos in found]
    shares = {
        label: sum(len(picked(schema, *document)) for document in documents) / max(1, len(tags))
        for label, schema in labelled.items()
    }
    return shares | {"proper nouns": tags.count("PROPN") / max(1, sum(map(tags.count, NOUNS)))}


def _tagged(texts: list[str], tagger: str, window: Window | None) -> tuple[list[str], list[list[Tag]]]:
    if (language := foreign_language(texts)) and reads_english(tagger):
        raise StylelibError(
            f"These texts look like {language}, and {tagger} tags English: set `tagger` to 'stanza:LANG' "
            "with their language's code, or use TertLE with a `share` (in its chapter, `tertle_shares`), "
            "which needs no tagger."
        )
    if window is None:
        return texts, tag(texts, tagger)
    # Whole sentences are tagged, since a tagger misreads one that breaks off.
    visible = window.cut(texts)
    return visible, [
        [(start, min(end, len(text)), pos) for start, end, pos in tokens if start < len(text)]
        for text, tokens in zip(visible, tag(window.reach(texts), tagger), strict=True)
    ]


def choose(
    texts: list[str],
    schema: AnySchema,
    tagger: str,
    window: Window | None,
    share: float | None,
    training: Iterable[str] | None,
) -> tuple[list[str], list[list[Tag]]]:
    """The visible texts, and the spans of each to replace."""
    schema = as_schema(schema)
    if schema not in ("unmasked", *TERTLE):
        if share is not None or training is not None:
            raise StylelibError(
                f"{getattr(schema, 'name', schema)} masks by part of speech: drop `share` and `training`, "
                "which are TertLE's."
            )
        visible, tags = _tagged(texts, tagger, window)
        return visible, [picked(schema, *document) for document in zip(visible, tags, strict=True)]
    cut = window.cut if window else list
    visible = cut(texts)
    if schema == "unmasked":
        return visible, [[] for _ in texts]
    training = texts if training is None else as_texts(training, "training")
    if share is None:
        share = masked_share(training, TERTLE[str(schema)], tagger=tagger, window=window)
    if not isinstance(share, Real | float) or not 0 <= (share := float(share)) <= 1:
        raise StylelibError(f"A share of {share!r} cannot be masked: give a number from 0 to 1.")
    return visible, [[(*span, "") for span in spans] for spans in top_scoring(visible, share, cut(training))]
