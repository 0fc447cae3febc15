"""Universal part-of-speech tags by character offset, from spaCy or Stanza."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache as memoised
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import regex

from stylelib import cache, downloads, provenance
from stylelib.errors import StylelibError
from stylelib.files import atomic
from stylelib.models import explained
from stylelib.text.typography import A_FACE, AN_ADDRESS, WORD, WORD_RULES, Retyped, plain

DEFAULT_TAGGER = "en_core_web_sm"
TAGGING_RULES = [Path(__file__), WORD_RULES]  # For cache keys.
CONTENT = ("PROPN", "NOUN", "VERB", "ADJ", "ADV")
_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
UPOS = _TAGS.split()
_CODES = {name: code for code, name in enumerate(UPOS)}
# spaCy's parser takes gigabytes on a whole book, so a longer text is tagged in pieces.
_PIECE = 20_000
# A tagger's token may have marks stuck to it. Group 1 is a word with those that belong to it, as in "U.S.".
_PART = regex.compile(
    rf"('?{WORD}(?:(?:[-._&/]|(?<=\d)[,:](?=\d)){WORD})*+(?:'|\.(?!\.))?)|\S[^\s\p{{L}}\p{{N}}]*"
)
# An address, or the name in a handle such as @figs.
_NAMED = regex.compile(rf"{regex.escape(AN_ADDRESS)}|(?<=(?<!\w)@_*)\p{{L}}")
_PUNCTUATION = regex.compile(r"[^\P{P}#%&@]+")
# A cut between two letters, other than those of "don't", "gonna" and "gotta", which the paper makes.
_INSIDE_A_WORD = regex.compile(r"(?<=[a-z])(?!n't|[nt]a\b)[a-z]", regex.IGNORECASE)
# Stanza adds the step that splits multi-word tokens where the language has one.
_PROCESSORS = "tokenize,pos"

Tag = tuple[int, int, str]


def tag(texts: list[str], tagger: str) -> list[list[Tag]]:
    """Start, end and tag of each token of each text. White space is no token."""
    key = [tagger_version(tagger), TAGGING_RULES]
    stored = cache.per_text("tagging", key, texts, lambda new: _tag(new, tagger), chunk=4000)
    rows = (np.frombuffer(data, np.int32).reshape(-1, 3).tolist() for data in stored)
    return [[(start, end, UPOS[code]) for start, end, code in tokens] for tokens in rows]


def stanza_language(tagger: str) -> str | None:
    """The language of "stanza" or "stanza:LANG", and None for any other tagger."""
    library, _, language = str(tagger).partition(":")
    return (language.strip().lower() or "en") if library == "stanza" else None


def tagger_language(tagger: str) -> str:
    """The code of the language that a tagger reads."""
    code = stanza_language(tagger) or json.loads((pipeline_folder(tagger) / "meta.json").read_bytes())["lang"]
    return "en" if code == "english" else code


def tagger_version(tagger: str) -> str:
    """What identifies a tagger in a cache key or a record. It does not import spaCy, which is slow."""
    if language := stanza_language(tagger):
        library, files = "Stanza", list((_stanza_files(language) or _download_stanza(language)).values())
    else:
        library, files = "spaCy", sorted(filter(Path.is_file, pipeline_folder(tagger).rglob("*")))
    provenance.models[tagger] = f"{cache.digest(files)[:12]} ({library} {version(library)})"
    return provenance.models[tagger]


def tagger_command(tagger: str) -> str:
    """The command that downloads a tagger. It is empty if the tagger is here. This uses no network."""
    if language := stanza_language(tagger):
        call = f"import stanza; stanza.download('{language}', processors='{_PROCESSORS}')"
        return "" if _stanza_files(language) else f'python -c "{call}"'
    return "" if _spacy_folder(tagger) else f"python -m spacy download {tagger}"


def pieces(text: str, sentence_starts: list[int] | None = None) -> Iterator[tuple[int, str]]:
    """Offset and text of each piece, cut between sentences (or after a full stop), at a space or anywhere."""
    start = 0
    while len(text) - start > _PIECE:
        limit = start + _PIECE
        if sentence_starts is None:
            stop = text.rfind(". ", start + 1, limit) + 1
        else:
            stop = max((place for place in sentence_starts if place <= limit), default=0)
        end = next(cut for cut in (stop, text.rfind(" ", start + 1, limit) + 1, limit) if cut > start)
        yield start, text[start:end]
        start = end
    yield start, text[start:]


def _tag(texts: list[str], tagger: str) -> list[bytes]:
    parts = [list(pieces(plain(text).text)) for text in texts]
    tokenise = _stanza_tokens if stanza_language(tagger) else _spacy_tokens
    tagged = tokenise([piece for own in parts for _, piece in own], tagger)
    rows, english = [], tagger_language(tagger) == "en"
    for text, own in zip(texts, parts, strict=True):
        tokens = [(first + start, first + end, pos) for first, _ in own for start, end, pos in next(tagged)]
        # Retyped again, since the places of all the texts' characters at once would fill memory.
        rows.append(np.array(_as_typed(tokens, plain(text), english), np.int32).tobytes())
    return rows


def _as_typed(tokens: Iterable[Tag], read: Retyped, english: bool) -> list[list[int]]:
    """The tokens of what the tagger `read`, placed in the typed text, with marks apart and words whole."""
    placed: list[list[int]] = []
    for left, right, pos in tokens:
        for first, last, corrected in _parts(read.text, left, right, pos):
            start, end = read.starts[first], read.ends[last - 1]
            inside = placed and start <= placed[-1][1]
            if inside and (start < placed[-1][1] or (english and _INSIDE_A_WORD.match(read.text, first))):
                placed[-1][1] = end
            else:
                placed.append([start, end, _CODES.get(corrected, _CODES["X"])])
    return placed


def _parts(text: str, start: int, end: int, pos: str) -> Iterator[Tag]:
    """A token's words and marks. An address is a name, and a mark is no word, whatever the tagger says."""
    if text[start:end].isalpha() and not _NAMED.match(text, start):
        yield start, end, pos
        return
    for part in _PART.finditer(text, start, end):
        left, right = part.span()
        if part[1]:
            yield left, right, "PROPN" if _NAMED.match(text, left) else pos
        elif _PUNCTUATION.fullmatch(part[0]) and not text.startswith(A_FACE, left):
            yield left, right, "PUNCT"
        else:
            yield left, right, "SYM"


@memoised
def pipeline_folder(name: str) -> Path:
    """The folder of a spaCy pipeline, which is downloaded if need be."""
    with cache.lock("spacy", "downloading a spaCy pipeline"):
        return _spacy_folder(name) or _download_spacy(name)


def _spacy_folder(name: str) -> Path | None:
    if (Path(name) / "config.cfg").is_file():
        return Path(name).resolve()
    if not re.fullmatch(r"[a-z]{2,3}(_[a-z0-9]+){2,3}", name):
        raise StylelibError(
            f"Cannot find the tagger {name!r}: give a spaCy pipeline's name or folder or, for masking, "
            "'stanza' or 'stanza:LANG'."
        )
    found = importlib.util.find_spec(name)
    package = Path(found.origin).parent if found and found.origin else cache.folder() / "spacy" / name
    return next(package.rglob("config.cfg")).parent if package.is_dir() else None


def _download_spacy(name: str) -> Path:
    failure = f"Cannot download the spaCy pipeline {name!r}: check the name and network, or give its folder."
    with atomic(folder := cache.folder() / "spacy" / name) as scratch:
        command = [sys.executable, "-m", "spacy", "download", name, "--no-deps", "--target", str(scratch)]
        if subprocess.run(command, stdout=2, stderr=subprocess.DEVNULL).returncode:
            with downloads.unpacked(f"spacy-model-{name}", failure) as prefix:
                # Where a package lands in a prefix without Python depends on the tool.
                shutil.copytree(next(prefix.rglob(f"{name}/*/config.cfg")).parent, scratch / name)
    return next(folder.rglob("config.cfg")).parent


@memoised
def load_pipeline(name: str, *, entities: bool) -> Any:
    """The pipeline for Penn tags and entities, or for universal tags. Neither loads more than it needs."""
    import spacy
    from thinc.api import NumpyOps

    # Only the parser can tell the auxiliary "have" from the main verb, which PertLE Grande masks.
    unused = ["senter", "lemmatizer", "parser" if entities else "ner"]
    nlp = spacy.load(pipeline_folder(name), exclude=unused)
    if nlp.lang == "en":
        # spaCy takes these words for "we'd" and "I'd".
        whole = ("wed", "Wed", "id", "Id")
        nlp.tokenizer.rules = {word: rule for word, rule in nlp.tokenizer.rules.items() if word not in whole}
    if not entities:
        # spaCy splits "gonna" but not "wanna". The paper's tagger splits both.
        for stem, ending in (("wan", "na"), ("Wan", "na"), ("WAN", "NA")):
            halves = [{"ORTH": stem, "NORM": "want"}, {"ORTH": ending, "NORM": "to"}]
            nlp.tokenizer.add_special_case(stem + ending, halves)
    # Most of the time goes to matrix products, and NumPy's BLAS is quicker than the BLIS that spaCy bundles.
    ops = NumpyOps(use_blis=False)
    for _, component in nlp.pipeline:
        if hasattr(component, "model"):
            for layer in component.model.walk():
                layer.ops = ops
    return nlp


def _spacy_tokens(texts: list[str], tagger: str) -> Iterator[list[Tag]]:
    batch = max(1, min(256, 8_000 // max(1, *map(len, texts))))
    for doc in load_pipeline(tagger, entities=False).pipe(texts, batch_size=batch):
        yield [(token.idx, token.idx + len(token), token.pos_) for token in doc if not token.is_space]


def _stanza_files(language: str) -> dict[str, Path]:
    """The file of each part of a pipeline, from Stanza's folder or else ours. Empty unless one has all."""
    from stanza.resources import common

    # Stanza reads its variables once, on import, and a notebook may set them later.
    theirs = Path(os.environ.get("STANZA_RESOURCES_DIR") or common.DEFAULT_MODEL_DIR).expanduser()
    for folder in (theirs, _stanza_downloads(language)):
        with suppress(OSError, ValueError, KeyError):  # The index is absent, damaged or too old.
            index = common.load_resources_json(str(folder))
            code = index[language].get("alias", language)
            wanted = dict.fromkeys(_PROCESSORS.split(","), "default")
            steps = common.maintain_processor_list(index, code, None, wanted)
            parts = common.flatten_processor_list(common.add_dependencies(index, code, steps))
            files = {part: folder / code / part / f"{package}.pt" for part, package in sorted(parts)}
            if "pos" in files and all(map(Path.is_file, files.values())):
                return files
    return {}


def _stanza_downloads(language: str) -> Path:
    return cache.folder() / "stanza" / cache.digest(language, version("stanza"))


def _download_stanza(language: str) -> dict[str, Path]:
    """Stanza keeps a file that fails its checksum, and replaces a user's index. So it gets a new folder."""
    import stanza

    with cache.lock("stanza", "downloading Stanza's models"), suppress(OSError, ValueError, KeyError):
        if not _stanza_files(language):
            with atomic(_stanza_downloads(language)) as scratch:
                stanza.download(language, str(scratch), processors=_PROCESSORS, verbose=False)
    if files := _stanza_files(language):
        return files
    raise StylelibError(
        f"Stanza's tokeniser and tagger for {language!r} are not here and cannot be downloaded: check the "
        "language's code and the network, or set STANZA_RESOURCES_DIR to a copy."
    )


@memoised
def _stanza_pipeline(tagger: str, _version: str) -> Any:
    import stanza
    import torch
    from stanza.models.pos import model as pos_model

    from stylelib.devices import require_weights

    language = str(stanza_language(tagger))
    files, stored = _stanza_files(language), {}
    for part, path in files.items():
        # Stanza would unpickle word vectors that this refuses, so every file must pass here first.
        with explained(str(path)):
            stored[part] = torch.load(path, map_location="cpu", weights_only=True).get("model") or {}
    # Newer versions rename the heads of an older tagger, such as the released ones, as they load it.
    stored["pos"] = getattr(pos_model, "remap_legacy_state_dict", dict)(stored["pos"])
    with explained(folder := str(files["pos"].parents[2])):
        nlp = stanza.Pipeline(language, folder, processors=_PROCESSORS, download_method=None, verbose=False)
    # It also leaves random whatever weights a file lacks.
    for part, processor in nlp.processors.items():
        if (model := getattr(processor.trainer, "model", None)) is not None:
            elsewhere = getattr(model, "unsaved_modules", [])
            names = {name for name, _ in model.named_parameters() if name.split(".")[0] not in elsewhere}
            require_weights(str(files[part]), names.difference(stored[part]))
    return nlp


def _stanza_tokens(texts: list[str], tagger: str) -> Iterator[list[Tag]]:
    nlp = _stanza_pipeline(tagger, tagger_version(tagger))
    documents = iter(nlp.bulk_process([text for text in texts if text.strip()]))
    for text in texts:
        found = next(documents).iter_tokens() if text.strip() else []
        yield [span for token in found for span in _stanza_words(token)]


def _stanza_words(token: Any) -> Iterator[Tag]:
    """A token's words, placed by the token's offsets: a word may have none, or not be in the text at all."""
    start, spelling = token.start_char, "".join(word.text for word in token.words)
    if len(spelling) == token.end_char - start and spelling.lower() == token.text.lower():
        for word in token.words:
            yield start, (start := start + len(word.text)), word.upos
    else:
        # "gimme" is "give me", and cannot be cut there. It is masked whole if its content word would be.
        tags = [word.upos for word in token.words]
        yield start, token.end_char, next((tag for tag in CONTENT if tag in tags), tags[0])
