"""What every test of one audit starts from: the sample as it is read, and the encoders."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property, partial
from operator import ne
from typing import Any

import numpy as np
import pandas as pd

from stylelib.card._options import Options
from stylelib.card._sample import draw_sample
from stylelib.corpora import Corpus
from stylelib.encoders import UARSettings, load_encoders
from stylelib.measures import distance_ranks
from stylelib.runs import grid
from stylelib.text import ContentWords, each_document

Tables = dict[str, pd.DataFrame]
Episodes = Sequence[list[str]]

EXAMPLE = "Honestly, I'm gonna skip the noisy market... we've already bought figs in Lisbon :)"
_LIMITS = (32, 64, 128, 256)
_CHARACTERS_A_TOKEN = 4


def left_out(reason: str, *names: str) -> Tables:
    """Tables that hold the reason why their test could not run."""
    return {name: pd.DataFrame({"reason": [reason]}) for name in names}


def ranked(distances: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"query": range(len(distances)), "rank": distance_ranks(distances)})


class Trial:
    """Every encoder reads the same text: each document up to `tokens` tokens."""

    def __init__(self, encoders: Any, corpus: Corpus, options: Options) -> None:
        taken = ["UAR"] if options.uar_authors else []
        given = [*load_encoders(encoders, trust_remote_code=options.trust_remote_code, taken=taken).values()]
        # No encoder is given text that another cannot read.
        most = max(_LIMITS[0], min([_LIMITS[-1], *filter(None, (one.token_limit for one in given))]))
        self.options = options
        self.sample = sample = draw_sample(
            corpus,
            options.hints,
            authors=options.audit_authors,
            among=[one.by_author for one in given if one.kind == "file"],
            trained_on={mark for one in given for mark in one.trained_on},
            written_in=options.corpus_language,
            random_state=options.random_state,
            characters=_CHARACTERS_A_TOKEN * options.tokens,
        )
        self.english = sample.language == "en"
        self.whole = [text for episode in sample.queries + sample.targets for text in episode]
        # RoBERTa's tokens would hold only a few characters of another script.
        backbone = options.backbone if self.english else options.chinese_backbone
        settings = UARSettings.of(asdict(options) | {"backbone": backbone, "tokens": most})
        self.settings = replace(settings, tokens=options.tokens or self._fitted_limit(settings, most))
        self.window = self.settings.window()
        self.queries, self.targets = self.cut(sample.queries), self.cut(sample.targets)
        # Paraphrasing is slow, so the queries that are edited are fewer and shorter.
        self.short = [query[: options.edited_documents] for query in self.queries[: options.edited_queries]]
        if options.uar_authors:
            uar = self.settings.train(self.cut(sample.others(options.uar_authors)))
            given.insert(0, uar.afresh())
        self.encoders = {one.name: one for one in given}
        self.readers = {one.name: one for one in given if one.kind != "file"}
        self.edits: dict[str, Any] = {"plain": list}  # Those that the tests have made, for the examples.

    def _fitted_limit(self, settings: UARSettings, most: int) -> int:
        """The least limit that leaves half of the documents whole."""
        for tokens in (limit for limit in _LIMITS if limit < most):
            if 2 * self.truncated(replace(settings, tokens=tokens).window().cut(self.whole)) <= len(
                self.whole
            ):
                return tokens
        return most

    def truncated(self, read: list[str]) -> int:
        return sum(map(ne, map(str.rstrip, read), map(str.rstrip, self.whole)))

    def cut(self, episodes: Episodes) -> Episodes:
        return each_document(episodes, self.window.cut)

    @cached_property
    def content_words(self) -> ContentWords:
        return ContentWords(self.whole, self.english, self.options.tagger, self.window)

    @cached_property
    def masked_ranks(self) -> pd.DataFrame:
        """Two tests need these. Each encoder meets its own mask token."""
        self.edits["masked"] = self.content_words.masked

        @cache
        def versions(mask_token: str) -> dict[str, tuple[Episodes, Episodes]]:
            hide = partial(self.content_words.masked, mask_token=mask_token)
            first, second = each_document(self.sample.queries, hide), each_document(self.sample.targets, hide)
            # Copies of the released notebook read the last of these from the published tables.
            few = [query[: len(short)] for query, short in zip(first, self.short, strict=False)]
            plain = self.queries, self.targets
            return {"plain": plain, "masked": (first, second), "masked, edited queries": (few, second)}

        return pd.concat(self.search(versions(one.mask_token), label) for label, one in self.readers.items())

    def search(self, conditions: Mapping[str, tuple[Episodes, Episodes]], *only: str) -> pd.DataFrame:
        """The rank of each query's target under each condition, for all encoders that read or `only` some."""
        readers = {label: self.readers[label] for label in only or self.readers}
        return grid(
            lambda condition, encoder: ranked(encoder.distances(*condition)),
            condition=conditions,
            encoder=readers,
        )
