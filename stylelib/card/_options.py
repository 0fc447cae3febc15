"""An audit's options. The chapter has the same ones as its parameters."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from stylelib.errors import unknown
from stylelib.runs import Count, Natural, Plural, Recipe, check_parameter


@dataclass(frozen=True)
class Options:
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
    recipe: Recipe = "compact"
    width: Count = 128
    depth: Natural = 0
    style_corpus: str = "nltk-styles"
    topic_corpus: str = "nltk-reuters"
    backbone: str = "FacebookAI/roberta-base"
    chinese_backbone: str = "google-bert/bert-base-multilingual-cased"
    tagger: str = "en_core_web_sm"
    feature_tagger: str = "en_core_web_sm"
    paraphraser: str = "google/flan-t5-small"
    bertscore_model: str = "distilbert/distilroberta-base"

    @classmethod
    def checked(cls, given: dict[str, Any]) -> Self:
        types = {option.name: option.type for option in fields(cls)}
        for name, value in given.items():
            if name not in types:
                raise unknown("option of an audit", name, types)
            check_parameter(name, value, types[name])
        return cls(**given)
