"""The 301 stylistic features of Terreau et al. (2021)."""

import re
import string
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from numbers import Integral
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed

from stylelib import cache
from stylelib.corpora import HAN, SENTENCE_RULES, foreign_language, nltk_folder, sentence_spans
from stylelib.errors import POSITION, StylelibError, as_texts
from stylelib.text._feature_counts import INDEXES, MARKS, OVERALL_RATE, STRUCTURAL, counted_features, rates
from stylelib.text._feature_tags import ENTITIES, PUNCTUATION_TAGS, TAGS, tag_counts
from stylelib.text._function_words import FUNCTION_WORDS
from stylelib.text._readability import familiar_words_file
from stylelib.text._spacy import DEFAULT_TAGGER, pipeline_version
from stylelib.text._stanza import language_of
from stylelib.text._typography import TYPOGRAPHY_RULES, plain, spelt
from stylelib.text._words import word_spans

FAMILIES = {
    "letters": tuple(string.ascii_lowercase),
    "numbers": tuple(string.digits),
    "structural": STRUCTURAL,
    "punctuation": (*MARKS, *PUNCTUATION_TAGS.values()),
    "function_words": (*FUNCTION_WORDS, OVERALL_RATE),
    "tag": TAGS,
    "ner": ENTITIES,
    "indexes": INDEXES,
}
_COLUMNS = [(family, name) for family, names in FAMILIES.items() for name in names]
_COLUMN_OF_LABEL = (
    {tag: ("tag", tag) for tag in TAGS}
    | {entity: ("ner", entity) for entity in ENTITIES}
    | {tag: ("punctuation", name) for tag, name in PUNCTUATION_TAGS.items()}
)
_CODE = (
    "_features",
    "_feature_counts",
    "_feature_tags",
    "_function_words",
    "_readability",
    "_spacy",
    "_words",
)
# Any white space but a single space after a token.
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]|\A ")

# In characters: one task for a worker, the least work that repays starting one, and the most a crash loses.
_TASK = 40_000
_WORTH_A_WORKER = 250_000
_CHECKPOINT = 4_000_000
_MOST_WORKERS = 8  # each holds its own copy of spaCy
_IDLE = 10  # seconds until a worker without a task gives that memory back


def style_features(
    texts: Iterable[str], *, tagger: str = DEFAULT_TAGGER, workers: int | None = None
) -> pd.DataFrame:
    """The 301 features of each whole text: a row per text, and a (family, name) column per feature.

    Args:
        texts: The texts, as written. They are refused if they are plainly not English.
        tagger: The name or folder of an English spaCy pipeline.
        workers: How many processes to use. By default one a core, or fewer if there is little text.
    """
    relabelled = isinstance(texts, pd.Series) and not texts.index.equals(pd.RangeIndex(len(texts)))
    texts = as_texts(texts)
    if workers is not None and (not isinstance(workers, Integral) or workers < 1):
        raise StylelibError(
            f"`workers` is {workers!r}: give a whole number from 1, or None to use every core."
        )
    if language_of(tagger):
        raise StylelibError(
            f"The 301 features count spaCy's tags and entities, and Stanza is for masking: give a spaCy "
            f"pipeline such as {DEFAULT_TAGGER!r}."
        )
    if language := foreign_language(texts):
        raise StylelibError(
            f"These texts look like {language}, and the 301 features count English words and tags: give "
            "English texts, or test an encoder on these with `stylelib audit`, which probes those that need "
            "no English."
        )
    rows = _cached_rows(texts, tagger, workers) if texts else []
    values = np.frombuffer(bytearray().join(rows), dtype="<f8").reshape(len(texts), len(_COLUMNS))
    # Levels in the order of the columns, so that pandas finds them sorted and selects without a warning.
    families, names = zip(*_COLUMNS, strict=True)
    levels = [pd.Index(level).factorize() for level in (families, names)]
    columns = pd.MultiIndex(
        levels=[uniques for _, uniques in levels],
        codes=[codes for codes, _ in levels],
        names=["family", "name"],
    )
    return pd.DataFrame(values, columns=columns).rename_axis(index=POSITION if relabelled else None)


def neutral_features(texts: Iterable[str]) -> pd.DataFrame:
    """Those of the features that need no English: no tags, entities, function words or syllables."""
    rows = []
    for text in texts:
        sentences = len(sentence_spans(text))
        if HAN.search(text):
            # Spaces part the words, and the marks become a keyboard's.
            cuts = [0, *(end for _, end in word_spans(text)), len(text)]
            text = " ".join(text[start:end] for start, end in pairwise(cuts))
            text = unicodedata.normalize("NFKC", text).replace("。", ".")
        rows.append(counted_features(spelt(text), sentences, None))
    columns = [column for column in _COLUMNS if any(column in row for row in rows)]
    values = [[row.get(column, 0.0) for column in columns] for row in rows]
    return pd.DataFrame(values, columns=pd.MultiIndex.from_tuples(columns, names=["family", "name"]))


def _cached_rows(texts: list[str], tagger: str, workers: int | None) -> list[bytes]:
    cmudict = nltk_folder("cmudict") / "cmudict"
    code = [Path(__file__).with_name(f"{name}.py") for name in _CODE]
    key = [pipeline_version(tagger), cmudict, familiar_words_file(), SENTENCE_RULES, TYPOGRAPHY_RULES, code]

    def compute(batch: list[str]) -> list[bytes]:
        useful = sum(map(len, batch)) // _WORTH_A_WORKER
        pool = Parallel(workers or max(1, min(useful, cpu_count(), _MOST_WORKERS)), idle_worker_timeout=_IDLE)
        return list(chain(*pool(delayed(_rows)(task, tagger, cmudict) for task in _tasks(batch))))

    chunk = _CHECKPOINT * len(texts) // max(1, sum(map(len, texts)))
    return cache.per_text("style_features", key, texts, compute, chunk=max(_MOST_WORKERS, chunk))


def _tasks(texts: list[str]) -> Iterator[list[str]]:
    """Consecutive texts in groups that do not depend on the number of workers."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text)
        if size >= _TASK or end == len(texts):
            yield texts[start:end]
            start, size = end, 0


def _rows(texts: list[str], tagger: str, cmudict: Path) -> list[bytes]:
    read = [plain(text).text for text in texts]
    starts = [[start for start, _ in sentence_spans(text)] for text in read]
    rows = []
    for text, sentences, labels in zip(
        map(spelt, texts), map(len, starts), tag_counts(read, starts, tagger), strict=True
    ):
        labels["_SP"] = len(_ODD_SPACE.findall(text))
        features = counted_features(text, sentences, cmudict)
        per_sentence = rates(labels, sentences)
        features |= {column: per_sentence.get(label, 0.0) for label, column in _COLUMN_OF_LABEL.items()}
        rows.append(np.array([features.get(column, 0.0) for column in _COLUMNS], dtype="<f8").tobytes())
    return rows
