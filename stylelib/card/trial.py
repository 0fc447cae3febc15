"""What the card's tests start from: an audit's options, its encoders and its sample."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property, partial
from operator import ne
from typing import Any

import numpy as np
import pandas as pd

from stylelib.card.sample import Sample
from stylelib.corpora.language import foreign_language
from stylelib.corpora.read import Corpus
from stylelib.encoders import Encoder, Recipe, UARSettings
from stylelib.encoders.baselines import VectorFile
from stylelib.encoders.loading import STYLE, load_encoders
from stylelib.encoders.style import load_style
from stylelib.errors import Count, Natural, Plural, StylelibError
from stylelib.files import shortened
from stylelib.measures.ranking import distance_ranks
from stylelib.text import Window, each_document
from stylelib.text.masking import ContentWords

Tables = dict[str, pd.DataFrame]
Episodes = Sequence[list[str]]

_EXAMPLE = "Honestly, I'm gonna skip the noisy market... we've already bought figs in Lisbon :)"
_LIMITS = (32, 64, 128, 256)  # tokens
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class AuditOptions:
    """An audit's options, which are also its notebook's parameters."""

    hints: dict = field(default_factory=dict)
    random_state: Natural = 0
    trust_remote_code: bool = False
    audit_authors: Plural = 200
    tokens: Natural = 0
    edited_queries: Count = 50
    edited_documents: Count = 8
    discrimination_documents: Count = 128
    corpus_language: str = ""
    quote: bool = False
    recall_at: list[Count] = field(default_factory=lambda: [1, 8])
    folds: Plural = 10
    uar_authors: Natural = 0
    recipe: Recipe = UARSettings.recipe
    width: Count = UARSettings.width
    depth: Natural = UARSettings.depth
    backbone: str = UARSettings.backbone
    chinese_backbone: str = "google-bert/bert-base-multilingual-cased"
    style_corpus: str = "nltk-styles"
    topic_corpus: str = "nltk-reuters"
    tagger: str = "en_core_web_sm"
    feature_tagger: str = "en_core_web_sm"
    paraphraser: str = "google/flan-t5-small"
    bertscore_model: str = "distilbert/distilroberta-base"


class Trial:
    """What every test starts from: the encoders, and the sample cut to the tokens that all of them read."""

    def __init__(self, encoders: Any, corpus: Corpus, options: AuditOptions) -> None:
        taken = ["UAR"] if options.uar_authors else []
        given = load_encoders(encoders, trust_remote_code=options.trust_remote_code, taken=taken)
        sources = encoders.values() if isinstance(encoders, Mapping) else encoders
        # A baseline that is asked for by name is audited like any encoder, but chance stays the yardstick.
        self._asked = {one.casefold() for one in sources if isinstance(one, str)} - {"random"}
        self.options = options
        draw = partial(
            Sample,
            corpus,
            options.hints,
            authors=options.audit_authors,
            among=[one.by_author for one in given.values() if isinstance(one, VectorFile)],
            characters=_CHARACTERS_A_TOKEN * options.tokens,
            random_state=options.random_state,
        )
        self.sample = sample = _fair_sample(draw, given, options.corpus_language)
        self.language = options.corpus_language or sample.everyone.language()
        self.english = self.language == "en"
        # RoBERTa's tokens would hold only a few characters of another script.
        self.backbone = options.backbone if self.english else options.chinese_backbone
        self.whole = [document for episode in sample.queries + sample.targets for document in episode]
        self.tokens = options.tokens or self._fitted_limit([one.token_limit for one in given.values()])
        self.window = Window(self.backbone, self.tokens)
        self.queries, self.targets = self.cut(sample.queries), self.cut(sample.targets)
        # Paraphrasing is slow, so the queries that are edited are fewer and shorter.
        self.short = [query[: options.edited_documents] for query in self.queries[: options.edited_queries]]
        self.uar = ""
        if options.uar_authors:
            settings = UARSettings.of(asdict(replace(options, backbone=self.backbone, tokens=self.tokens)))
            given = {"UAR": settings.train(self.cut(sample.others(options.uar_authors))).afresh(), **given}
            self.uar = settings.describe()
        self.encoders = given
        self.readers = {label: one for label, one in given.items() if one.kind != "file"}
        self.edits: dict[str, Callable] = {"plain": list}  # Those that the tests have made, for the examples.

    def _fitted_limit(self, own: list[int | None]) -> int:
        """The least limit that leaves half of the documents whole, but none beyond an encoder's `own`."""
        most = max(_LIMITS[0], min([_LIMITS[-1], *filter(None, own)]))
        for tokens in (limit for limit in _LIMITS if limit < most):
            if 2 * self._shortened(Window(self.backbone, tokens)) <= len(self.whole):
                return tokens
        return most

    def _shortened(self, window: Window) -> int:
        return sum(map(ne, map(str.rstrip, window.cut(self.whole)), map(str.rstrip, self.whole)))

    def cut(self, episodes: Episodes) -> Episodes:
        return each_document(episodes, self.window.cut)

    def not_english(self, part: str) -> str:
        """Why a test cannot run on this corpus, when a `part` of it reads only English."""
        other = foreign_language(self.whole)
        remedy = f"It looks like {other}." if other else "If it is, set corpus_language to en."
        return f"The corpus does not look English, the language of {part}. {remedy}"

    def ranked(self, distances: np.ndarray) -> pd.DataFrame:
        """A row for each query. `query` is the number of its author, so an author's queries share it."""
        owners = self.sample.owners[: len(distances)]
        return pd.DataFrame({"query": owners, "rank": distance_ranks(distances, owners)})

    def search(self, conditions: Mapping[str, tuple[Episodes, Episodes]], *only: str) -> pd.DataFrame:
        """The ranks under each condition's queries and targets, for all encoders that read or `only` some."""
        found = {
            (condition, label): self.ranked(self.readers[label].distances(*sides))
            for condition, sides in conditions.items()
            for label in only or self.readers
        }
        return stack(found, "condition", "encoder")

    @cached_property
    def content_words(self) -> ContentWords:
        return ContentWords(self.whole, self.english, self.options.tagger, self.window)

    def search_masked(self, conditions: Callable[[str], Mapping[str, Any]]) -> pd.DataFrame:
        """`search` under the conditions made with each encoder's own mask token."""
        made = cache(conditions)
        searches = (self.search(made(one.mask_token), label) for label, one in self.readers.items())
        return pd.concat(searches, ignore_index=True)

    def examine(self) -> pd.DataFrame:
        """How each encoder reads the documents. One that cannot tell them apart stops the audit."""
        read = self.window.cut(self.whole)
        rows = []
        for label, one in self.encoders.items():
            kind = "encoder" if one.kind == "baseline" and label.casefold() in self._asked else one.kind
            rows.append({"encoder": label, "kind": kind, **one.examine(read)})
        columns = ["encoder", "kind", "dimensions", "texts", "zero vectors", "token limit", "truncated"]
        return pd.DataFrame(rows, columns=[*columns, "pooling", "prompt"]).convert_dtypes()

    def describe(self) -> Tables:
        """What was read of the corpus, and a made-up document under the edits that the tests made."""
        sample, everyone = self.sample, self.sample.everyone
        written = sum(len(document) for name in sample.names for document in everyone.texts(name))
        described = {
            "corpus": sample.corpus,
            "language": self.language,
            "authors": len(sample.names),
            "corpus authors": len(everyone.counts),
            "documents": sample.documents,
            "texts": len(self.whole),
            "tokens": self.tokens,
            "tokenizer": shortened(self.backbone),
            "truncated": self._shortened(self.window),
            "share read": min(1, sum(map(len, self.window.cut(self.whole))) / max(1, written)),
            "works a query": float(np.median(sample.works or [0])),
            "same work": sample.same_work,
            "undated": sum(everyone.documents(name)["time"].isna().any() for name in sample.names),
            **{f"named in {side}": count for side, count in sample.named.items()},
            "edited queries": len(self.short),
            "edited documents": min(self.options.edited_documents, sample.documents),
            "content words": self.content_words.description if "content_words" in vars(self) else "",
            "UAR": self.uar,
            "notes": " ".join(sample.notes),
        }
        # The example is English, so in another language the corpus's tagger and paraphraser leave it alone.
        edits = list(self.edits) if self.english else ["plain"]
        example = pd.DataFrame({"edit": edits, "text": [self.edits[edit]([_EXAMPLE])[0] for edit in edits]})
        return {"corpus": pd.DataFrame([described]), "example": example}

    def quotes(self) -> pd.DataFrame:
        """A document of three authors under each edit. It is never stored, as measurements hold no text."""
        names = self.sample.names[:3]
        texts = [query[0] for query in self.queries[: len(names)]]
        table = pd.DataFrame({"author": names} | {name: edit(texts) for name, edit in self.edits.items()})
        return table.melt("author", var_name="edit", value_name="text").sort_values("author", kind="stable")


def stack(tables: Mapping[Any, pd.DataFrame], *labels: str) -> pd.DataFrame:
    return pd.concat(tables, names=list(labels)).reset_index(list(labels)).reset_index(drop=True)


def _fair_sample(draw: Callable[..., Sample], encoders: dict[str, Encoder], language: str) -> Sample:
    """The sample for `encoders`, which lose the style baseline if the sample cannot test it fairly.

    Its training authors are passed over only where as many others can take their places.
    """
    sample = draw(trained=[one for one in encoders.values() if one.kind != "baseline"])
    if STYLE not in encoders or encoders[STYLE].kind != "baseline":
        return sample
    why = "it reads only English"
    # Both the second draw and an author in another script are refused by an error.
    with suppress(StylelibError):
        if (language or sample.everyone.language()) == "en":
            load_style().encode(sample.queries + sample.targets)
            if not (seen := sample.everyone.known_to(encoders[STYLE], sample.names)):
                return sample
            why = f"it was trained on {len(seen):,} of these authors"
            other = draw(trained=encoders.values())
            if len(other.names) >= len(sample.names) and other.documents >= sample.documents:
                return other
    del encoders[STYLE]
    sample.notes.append(f"The baseline “{STYLE}” is left out, as {why}.")
    return sample
