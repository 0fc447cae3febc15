"""The masking schemas: the paper's, two controls, and a reader's own."""

import random
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from stylelib.errors import StylelibError, unknown
from stylelib.text._tagging import UPOS, Tag
from stylelib.text._typography import plain

NOUNS = {"NOUN", "PROPN"}
_CONTENT = NOUNS | {"VERB", "ADJ", "ADV"}
_FUNCTION = {"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ"}
_WORDS = _CONTENT | _FUNCTION | {"INTJ", "NUM", "X"}
PERTLE = {
    "pertle-grande": _CONTENT,
    "pertle-lite": NOUNS,
    "pertle-xtra-lite": {"PROPN"},
    "pertle-grande-pseudowords": _CONTENT,
    "pertle-lite-pseudowords": NOUNS,
}
TERTLE = {"tertle-grande": "pertle-grande", "tertle-lite": "pertle-lite"}
# The classes that a control draws from, and those whose number in each text it matches.
_CONTROLS = {
    "random-lite": (_WORDS, NOUNS),
    "random-grande": (_WORDS, _CONTENT),
    "function-lite": (_FUNCTION, NOUNS),
    # Most texts have fewer function words than content words, so all of them come nearest.
    "function-grande": (_FUNCTION, _FUNCTION),
}
_NAMES = ("unmasked", *PERTLE, *TERTLE, *_CONTROLS)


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
        raise StylelibError(
            f'{schema!r} is no schema: give a name, parts of speech such as {{"ADJ", "ADV"}}, or '
            'Schema("label", function).'
        )
    tags = schema.split("+") if isinstance(schema, str) else list(schema)
    for tag in tags:
        if tag not in UPOS:
            raise unknown("part of speech", tag, UPOS)
    return "+".join(sorted(set(tags)))


def labelled_schemas(schemas: Iterable[AnySchema]) -> dict[str, str | Schema]:
    """Each schema under the label that it has in tables."""
    if isinstance(schemas, str | Schema):
        raise StylelibError("`schemas` must be a list of schemas, not one: put it in a list.")
    found: dict[str, str | Schema] = {}
    for schema in map(as_schema, schemas):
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


def picked(schema: str | Schema, text: str, tags: list[Tag]) -> list[Tag]:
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
