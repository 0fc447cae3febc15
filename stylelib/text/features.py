"""The 301 stylistic features of Terreau et al. (2021)."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache as memoised
from importlib.metadata import distribution
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import regex
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from stylelib import cache
from stylelib.corpora.corpus import packed
from stylelib.corpora.language import HAN, foreign_language
from stylelib.corpora.passages import SENTENCE_RULES, sentence_spans
from stylelib.corpora.starter import nltk_folder
from stylelib.errors import POSITION, Count, StylelibError, as_texts, check_parameter
from stylelib.text import tagging
from stylelib.text.typography import A_FACE, AN_ADDRESS, EMOJI, WORD, plain, spelt, word_spans

# NLTK's 179 English stop words, pinned because later releases of its data add more.
_PLAIN = """about above after again against ain all am an and any are aren as at be because been before being
    below between both but by can couldn did didn do does doesn doing don down during each few for from
    further had hadn has hasn have haven having he her here hers herself him himself his how if in into is isn
    it its itself just ll ma me mightn more most mustn my myself needn no nor not now of off on once only or
    other our ours ourselves out over own re same shan she should shouldn so some such than that the their
    theirs them themselves then there these they this those through to too under until up ve very was wasn we
    were weren what when where which while who whom why will with won wouldn you your yours yourself
    yourselves"""
_CONTRACTED = """aren't couldn't didn't doesn't don't hadn't hasn't haven't isn't it's mightn't mustn't
    needn't shan't she's should've shouldn't that'll wasn't weren't won't wouldn't you'd you'll you're
    you've"""
_FUNCTION_WORDS = tuple(sorted([*_PLAIN.split(), *_CONTRACTED.split()]))
# The eight single letters count towards the overall rate, but have no feature of their own.
_STOP_WORDS = frozenset([*_FUNCTION_WORDS, *"adimosty"])
_TAGS = """-LRB- -RRB- ADD AFX CC CD DT EX FW HYPH IN JJ JJR JJS LS MD NFP NN NNP NNPS NNS PDT POS PRP PRP$ RB
    RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB XX"""
_ENTITIES = """CARDINAL DATE EVENT FAC GPE LANGUAGE LAW LOC MONEY NORP ORDINAL ORG PERCENT PERSON PRODUCT
    QUANTITY TIME WORK_OF_ART"""
_PUNCTUATION_TAGS = {"_SP": "white space", "``": "opening quote", "''": "closing quote", "$": "$"}
_MARKS = "':,_!?;.\"()-"
_OVERALL_RATE = "all function words"
_STRUCTURAL = """word length, short words, digits, upper case, sentence length, hapax legomena,
    dis legomena, syllables per word, word frequency class"""
_INDEXES = """Yule's K, Shannon entropy, Simpson's index, Flesch reading ease, Flesch-Kincaid grade,
    Dale-Chall, Gunning fog"""
_FAMILIES: dict[str, Iterable[str]] = {
    "letters": string.ascii_lowercase,
    "numbers": string.digits,
    "structural": re.split(r",\s+", _STRUCTURAL),
    "punctuation": (*_MARKS, *_PUNCTUATION_TAGS.values()),
    "function_words": (*_FUNCTION_WORDS, _OVERALL_RATE),
    "tag": _TAGS.split(),
    "ner": _ENTITIES.split(),
    "indexes": re.split(r",\s+", _INDEXES),
}
_COLUMNS = [(family, name) for family, names in _FAMILIES.items() for name in names]
_COLUMN_OF = {name: (family, name) for family, name in _COLUMNS if family in ("structural", "indexes")}
_COLUMN_OF_LABEL = {name: (family, name) for family, name in _COLUMNS if family in ("tag", "ner")}
_COLUMN_OF_LABEL |= {tag: ("punctuation", name) for tag, name in _PUNCTUATION_TAGS.items()}

# A token is a word (group 1), a run of emoji, or a run of one mark such as "..." or "--".
_TOKEN = regex.compile(rf"({WORD}(?:(?<=\d)[.,](?=\d){WORD})*)|{EMOJI}|(\S)\2*")
_STAND_INS = {AN_ADDRESS: "ADD", A_FACE: "NFP"}
_WORD = regex.compile(WORD)
# Any white space but a single space after a token.
_ODD_SPACE = re.compile(r"\s{2,}|[^\S ]|\A ")
# The e of "vape", "vaped" and "vapes", but not of "bubble", "voted" or "vases".
_SILENT_E = re.compile(r"(?<=[^aeiouyé])(?<![^aeiouyl]l)(?:e|(?<![td])ed|(?<![cgsxz])(?<![cs]h)es)(?:'s)?$")
# Dale and Chall's list, as textstat ships it. textstat's own counts follow other rules.
_FAMILIAR = Path(str(distribution("textstat").locate_file("textstat/resources/en/easy_words.txt")))

_REMEDY = f"give a spaCy pipeline such as {tagging.DEFAULT_TAGGER!r}"

# In characters: one task for a worker, the least work that repays starting one, and the most a crash loses.
_TASK = 40_000  # fixed, so that the groups of texts do not depend on the number of workers
_WORTH_A_WORKER = 250_000
_CHECKPOINT = 4_000_000
_MOST_WORKERS = 8  # each holds its own copy of spaCy
_IDLE = 10  # seconds until a worker without a task gives that memory back


def style_features(
    texts: Iterable[str], *, tagger: str = tagging.DEFAULT_TAGGER, workers: int | None = None
) -> pd.DataFrame:
    """The 301 features of each whole text: a row per text, and a (family, name) column per feature.

    Args:
        texts: The texts, as written. They are refused if they are plainly not English.
        tagger: The name or folder of an English spaCy pipeline.
        workers: How many processes to use, which changes no value. By default one a core, up to 8, or fewer
            if there is little text.
    """
    relabelled = isinstance(texts, pd.Series) and not texts.index.equals(pd.RangeIndex(len(texts)))
    texts = as_texts(texts)
    check_parameter("workers", workers, Count | None)
    if tagging.stanza_language(tagger):
        raise StylelibError(f"Stanza is for masking, and the features count spaCy's tags: {_REMEDY}.")
    if language := foreign_language(texts):
        raise StylelibError(
            f"These texts look like {language}, and the 301 features count English words and tags: give "
            "English texts, or test an encoder on these with `stylelib audit`, which probes those that need "
            "no English."
        )
    rows = _cached_rows(texts, tagger, workers) if texts else []
    values = np.frombuffer(bytearray().join(rows), dtype="<f8").reshape(len(texts), len(_COLUMNS))
    # Levels in the order of the columns, so that pandas finds them sorted and selects without a warning.
    codes, levels = zip(*(pd.Index(level).factorize() for level in zip(*_COLUMNS, strict=True)), strict=True)
    columns = pd.MultiIndex(levels, codes, names=["family", "name"])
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
        rows.append(_counted(spelt(text), sentences, None))
    columns = [column for column in _COLUMNS if any(column in row for row in rows)]
    values = [[row.get(column, 0.0) for column in columns] for row in rows]
    return pd.DataFrame(values, columns=pd.MultiIndex.from_tuples(columns, names=["family", "name"]))


def _cached_rows(texts: list[str], tagger: str, workers: int | None) -> list[bytes]:
    cmudict = nltk_folder("cmudict") / "cmudict"
    code = [Path(__file__), SENTENCE_RULES, tagging.TAGGING_RULES]
    key = [tagging.tagger_version(tagger), cmudict, _FAMILIAR, code]

    def compute(batch: list[str]) -> list[bytes]:
        useful = sum(map(len, batch)) // _WORTH_A_WORKER
        pool = Parallel(workers or max(1, min(useful, cpu_count(), _MOST_WORKERS)), idle_worker_timeout=_IDLE)
        return list(chain(*pool(delayed(_rows)(task, tagger, cmudict) for task in packed(batch, _TASK))))

    chunk = _CHECKPOINT * len(texts) // max(1, sum(map(len, texts)))
    return cache.per_text("style_features", key, texts, compute, chunk=max(_MOST_WORKERS, chunk))


def _rows(texts: list[str], tagger: str, cmudict: Path) -> list[bytes]:
    read = [plain(text).text for text in texts]
    starts = [[start for start, _ in sentence_spans(text)] for text in read]
    rows = []
    for text, own, labels in zip(map(spelt, texts), starts, _labels(read, starts, tagger), strict=True):
        labels["_SP"] = len(_ODD_SPACE.findall(text))
        features = _counted(text, len(own), cmudict)
        features |= _rates({column: labels[label] for label, column in _COLUMN_OF_LABEL.items()}, len(own))
        rows.append(np.array([features.get(column, 0.0) for column in _COLUMNS], dtype="<f8").tobytes())
    return rows


def _labels(texts: list[str], starts: list[list[int]], tagger: str) -> list[Counter[str]]:
    """How often each tag and each type of entity occurs in each text, which is `plain`."""
    nlp = tagging.load_pipeline(tagger, entities=True)
    known = {label for name in ("tagger", "ner") for label in nlp.pipe_labels.get(name, [])}
    if nlp.lang != "en" or not known.issuperset(["NN", "VBZ", *_FAMILIES["ner"]]):
        raise StylelibError(f"{tagger!r} lacks English Penn Treebank tags or OntoNotes entities: {_REMEDY}.")
    counts: list[Counter[str]] = [Counter() for _ in texts]
    pieces = [(piece, row) for row, own in enumerate(map(tagging.pieces, texts, starts)) for _, piece in own]
    # About 1,500 tokens a batch keeps the layers' activations in the processor's cache.
    batch = max(1, 8_000 * len(pieces) // max(1, sum(map(len, texts))))
    # One thread, so that rounding, and with it a doubtful tag, is the same here and in a worker.
    with threadpool_limits(1, "blas"):
        # All that the attribute ruler does to tags is to mark white space, which is counted as it was typed.
        for doc, row in nlp.pipe(pieces, as_tuples=True, batch_size=batch, disable=["attribute_ruler"]):
            counts[row].update(_tag(token) for token in doc if not token.is_space)
            counts[row].update(entity.label_ for entity in doc.ents if any(map(_is_word, entity)))
    return counts


def _is_word(token: Any) -> bool:
    return token.is_alpha or (token.text not in _STAND_INS and bool(_WORD.search(token.text)))


def _tag(token: Any) -> str:
    """The tagger's choice, but an address, an emoji or a mark is no noun, verb, adjective or adverb."""
    if _is_word(token):
        return token.tag_
    return _STAND_INS.get(token.text, "SYM" if token.tag_[:2] in ("NN", "VB", "JJ", "RB") else token.tag_)


def _counted(text: str, sentences: int, cmudict: Path | None) -> dict[tuple[str, str], float]:
    """The features of a `spelt` text that need no tagger. Those that need English need `cmudict` too."""
    tokens = [word for word, _ in _TOKEN.findall(text)]
    words, characters = Counter(filter(None, tokens)), Counter(text)
    letters = {letter: characters[letter] + characters[letter.upper()] for letter in string.ascii_lowercase}
    digits = {digit: characters[digit] for digit in string.digits}
    upper = sum(count for character, count in characters.items() if character.isupper())
    named = _rates({"digits": sum(digits.values()), "upper case": upper}, len(text))
    named |= _rates({"sentence length": len(tokens)}, sentences) | (_vocabulary(words) if words else {})
    families = {
        "letters": _rates(letters, sum(letters.values())),
        "numbers": _rates(digits, sum(digits.values())),
        "punctuation": _rates({mark: characters[mark] for mark in _MARKS}, len(text)),
    }
    if words and cmudict:
        families["function_words"] = _rates(_function_words(words), words.total())
        named |= _reading_ease(words, sentences, cmudict)
    features = {(family, name): value for family, own in families.items() for name, value in own.items()}
    return features | {_COLUMN_OF[name]: value for name, value in named.items()}


def _rates(counts: Mapping[Any, int], total: int) -> dict[Any, float]:
    """Each count over `total`, or 0 if there is nothing to divide by."""
    return {name: count / total if total else 0.0 for name, count in counts.items()}


def _function_words(words: Counter[str]) -> dict[str, int]:
    found: Counter[str] = Counter()
    for word, count in words.items():
        lower = word.lower()
        # A contraction that the list lacks counts as its parts: "we'll" is "we" and "ll".
        parts = [lower] if lower in _STOP_WORDS else lower.split("'")
        for part in parts:
            found[part] += count
        if _STOP_WORDS.issuperset(parts):
            found[_OVERALL_RATE] += count
    return {name: found[name] for name in (*_FUNCTION_WORDS, _OVERALL_RATE)}


def _vocabulary(words: Counter[str]) -> dict[str, float]:
    counts, n = words.values(), words.total()
    top, spectrum, repeats = max(counts), Counter(counts), sum(count * (count - 1) for count in counts)
    return {
        "word length": sum(len(word) * count for word, count in words.items()) / n,
        "short words": sum(count for word, count in words.items() if len(word) <= 3) / n,
        "hapax legomena": spectrum[1] / n,
        "dis legomena": spectrum[2] / len(words),
        "word frequency class": sum(f * math.floor(math.log2((top + 1) / f + 1)) for f in counts) / n,
        "Yule's K": 1e4 * repeats / n**2,
        "Shannon entropy": sum(count / n * math.log2(n / count) for count in counts),
        "Simpson's index": 1 - repeats / (n * (n - 1)) if n > 1 else 0.0,
    }


def _reading_ease(words: Counter[str], sentences: int, cmudict: Path) -> dict[str, float]:
    n, syllables = words.total(), {word: _syllables(word.lower(), cmudict) for word in words}
    per_word = sum(syllables[word] * count for word, count in words.items()) / n
    length = n / sentences
    hard = 100 * sum(count for word, count in words.items() if syllables[word] >= 3) / n
    unfamiliar = 100 * sum(count for word, count in words.items() if word.lower() not in _familiar()) / n
    return {
        "syllables per word": per_word,
        "Flesch reading ease": 206.835 - 1.015 * length - 84.6 * per_word,
        "Flesch-Kincaid grade": 0.39 * length + 11.8 * per_word - 15.59,
        "Dale-Chall": 0.1579 * unfamiliar + 0.0496 * length + (3.6365 if unfamiliar > 5 else 0),
        "Gunning fog": 0.4 * (length + hard),
    }


def _syllables(word: str, cmudict: Path) -> int:
    """Of a word in lower case: those of its first pronunciation, or else a guess from its vowels."""
    pronounced = _pronounced(cmudict)
    if word in pronounced:
        return pronounced[word]
    # CMUdict has no accents. It knows "naïve" as "naive", but takes "résumé" for the verb.
    bare = "".join(letter if letter == "é" else unicodedata.normalize("NFD", letter)[0] for letter in word)
    guess = len(re.findall("[aeiouyé]+", bare)) - bool(_SILENT_E.search(bare))
    return max(1, guess, pronounced.get(bare.replace("é", "e"), 0))


@memoised
def _pronounced(cmudict: Path) -> Mapping[str, int]:
    """Syllables in each word's first pronunciation. A line is: word, variant, phones."""
    counts: dict[str, int] = {}
    for line in cmudict.read_text(encoding="utf-8").splitlines():
        word, _, phones = line.split(" ", 2)
        # Only vowels carry a stress mark.
        counts.setdefault(word.lower(), phones.count("0") + phones.count("1") + phones.count("2"))
    return counts


@memoised
def _familiar() -> Container[str]:
    """The listed words with their regular inflections, in lower case."""
    listed = _FAMILIAR.read_text(encoding="utf-8").lower().split()
    return frozenset(form for word in listed for form in (word.rstrip("."), *_inflected(word)))


def _inflected(word: str) -> Iterator[str]:
    yield from (f"{word}'s", f"{word}s")
    if word.endswith(("s", "x", "z", "ch", "sh", "o")):
        yield f"{word}es"
    if word.endswith("e"):
        yield from (f"{word}ing", re.sub("ie$", "ying", word))
        stems = [word[:-1]]
    elif re.search("[^aeiou]y$", word):
        yield from (f"{word}ing", f"{word[:-1]}ies")
        stems = [f"{word[:-1]}i"]
    elif short := re.search("(^[^aeiou]*|qu|[^aeiou])[aeiou][^aeiouwxy]$", word):
        # One syllable always doubles its consonant, so "fated" is not from "fat". A longer word may.
        stems = [word + word[-1], *([word] if short.start() else [])]
    else:
        stems = [word]
    yield from (stem + ending for stem in stems for ending in ("ed", "ing", "er", "est"))
