"""Stanza as the tagger: finding its models, loading them safely, and placing its words in the text."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache as memoised
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stylelib import cache, provenance
from stylelib.errors import StylelibError
from stylelib.models import explained

# Stanza adds the step that splits multi-word tokens where the language has one.
PROCESSORS = "tokenize,pos"
_CONTENT = ("PROPN", "NOUN", "VERB", "ADJ", "ADV")


def language_of(tagger: str) -> str | None:
    """The language of "stanza" or "stanza:LANG", and None for any other tagger."""
    library, _, language = str(tagger).partition(":")
    return (language.strip().lower() or "en") if library == "stanza" else None


def resources_folder() -> Path:
    from stanza.resources.common import DEFAULT_MODEL_DIR

    # Stanza reads its variables once, on import, and a notebook may set them later.
    return Path(os.environ.get("STANZA_RESOURCES_DIR") or DEFAULT_MODEL_DIR).expanduser()


def model_files(tagger: str) -> dict[str, Path]:
    """The file of each of the pipeline's parts. Empty unless all are on this machine."""
    from stanza.resources import common

    folder, language = resources_folder(), language_of(tagger)
    if not (folder / "resources.json").exists():
        return {}
    with _loading(tagger):
        index = common.load_resources_json(str(folder))
        if language not in index:
            raise StylelibError(
                f"Stanza's index {folder / 'resources.json'} has no language {language!r}: give a code "
                "that it lists, as in 'stanza:de'."
            )
        language = index[language].get("alias", language)
        steps = common.maintain_processor_list(
            index, language, None, dict.fromkeys(PROCESSORS.split(","), "default")
        )
        parts = common.flatten_processor_list(common.add_dependencies(index, language, steps))
    files = {part: folder / str(language) / part / f"{package}.pt" for part, package in sorted(parts)}
    return files if "pos" in files and all(path.is_file() for path in files.values()) else {}


def pipeline_version(tagger: str) -> str:
    """What identifies the pipeline in a cache key or a record. Only missing models need the network."""
    files = model_files(tagger) or _download(tagger)
    provenance.models[tagger] = f"{cache.digest(files)[:12]} (Stanza {version('stanza')})"
    return provenance.models[tagger]


def tokens(texts: list[str], tagger: str) -> Iterator[list[tuple[int, int, str]]]:
    """Start, end and universal tag of each word of each text."""
    nlp = _pipeline(tagger, pipeline_version(tagger))
    documents = iter(nlp.bulk_process([text for text in texts if text.strip()]))
    for text in texts:
        found = next(documents).iter_tokens() if text.strip() else []
        yield [span for token in found for span in _spans(token)]


def _spans(token: Any) -> list[tuple[int, int, str]]:
    """A token's words, placed by the token's offsets: a word may have none, or not be in the text at all."""
    start, words = token.start_char, token.words
    spelling = "".join(word.text for word in words)
    if len(words) > 1 and len(spelling) == token.end_char - start and spelling.lower() == token.text.lower():
        spans = []
        for word in words:
            spans.append((start, start + len(word.text), word.upos))
            start += len(word.text)
        return spans
    # "gimme" is "give me", and cannot be cut there. It is masked whole if its content word would be.
    tags = [word.upos for word in words]
    return [(start, token.end_char, next((tag for tag in _CONTENT if tag in tags), tags[0]))]


@memoised
def _pipeline(tagger: str, _version: str) -> Any:
    import stanza
    import torch
    from stanza.models.pos import model as pos_model

    from stylelib.devices import require_weights

    with _loading(tagger):
        # Stanza would unpickle word vectors that this refuses, so every file must pass here first.
        stored = {
            part: dict.fromkeys(torch.load(path, map_location="cpu", weights_only=True).get("model") or ())
            for part, path in model_files(tagger).items()
        }
        # Newer versions rename the heads of an older tagger, such as the released ones, as they load it.
        stored["pos"] = getattr(pos_model, "remap_legacy_state_dict", dict)(stored["pos"])
        folder = str(resources_folder())
        nlp = stanza.Pipeline(language_of(tagger), folder, processors=PROCESSORS, download_method=None)
        # It also leaves random whatever weights a file lacks.
        for part, processor in nlp.processors.items():
            if (model := getattr(processor.trainer, "model", None)) is not None:
                elsewhere = getattr(model, "unsaved_modules", [])
                names = {name for name, _ in model.named_parameters() if name.split(".")[0] not in elsewhere}
                require_weights(tagger, (f"{part}.{name}" for name in names.difference(stored[part])))
    return nlp


def _download(tagger: str) -> dict[str, Path]:
    import stanza
    from stanza.resources.common import DEFAULT_RESOURCES_URL

    folder, language = resources_folder(), language_of(tagger)
    failure = StylelibError(
        f"Stanza's tokeniser and tagger for {language!r} are not in {folder} and cannot be downloaded: check "
        "the language and the network, or set STANZA_RESOURCES_DIR to a copy."
    )
    with cache.lock("stanza", "downloading Stanza's models"), _loading(tagger):
        try:
            stanza.download(
                language,
                str(folder),
                processors=PROCESSORS,
                resources_url=os.environ.get("STANZA_RESOURCES_URL", DEFAULT_RESOURCES_URL),
                # An index that is there may list models of the user's own.
                download_json=not (folder / "resources.json").exists(),
            )
        except (OSError, ValueError, KeyError):
            raise failure from None
    if not (files := model_files(tagger)):
        raise failure
    return files


@contextmanager
def _loading(tagger: str) -> Iterator[None]:
    logger = logging.getLogger("stanza")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with explained(tagger):
            yield
    finally:
        logger.setLevel(level)
