"""Which corpora are not on this machine, found without the network."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from stylelib import cache
from stylelib.corpora import _luar_splits, _nltk_data, _starter, _study
from stylelib.corpora._study.store import _stored_record


def corpus_names() -> list[str]:
    """The corpora that stylelib fetches by name."""
    return [*_starter.BUILDERS, *_study.names()]


def fetch_command(name: str) -> str:
    """The command that downloads one of those, or one of NLTK's. It is empty if the corpus is here."""
    if name in _study.names():
        return "" if _stored_record(name) else f"stylelib data fetch {name}"
    absent = _absent_from_nltk(_nltk_data.IN_USE if name in _starter.BUILDERS else [name])
    return f"python -m nltk.downloader {' '.join(absent)}" if absent else ""


def _absent_from_nltk(names: Iterable[str]) -> list[str]:
    import nltk

    homes = [Path(home) / "corpora" for home in (cache.folder() / "nltk_data", *nltk.data.path)]
    return [
        name
        for name in names
        if not any((home / name).is_dir() or (home / f"{name}.zip").is_file() for home in homes)
    ]


def absent_luar_part(spec: Mapping[str, Any]) -> str:
    """What a folder of LUAR's files lacks, if anything."""
    folder = _luar_splits.LuarFolder(spec["corpus"], spec.get("hints", {}), 0)
    parts: dict[str, list[Any]] = {"test": _luar_splits._TEST}
    if spec.get("train") != 0:
        parts["training"] = _luar_splits._TRAINING
    for part, choices in parts.items():
        if not folder._first(choices):
            files = ", or ".join(" and ".join(f"{stem}.jsonl" for stem in stems) for stems in choices)
            return f"LUAR's {part} data: {files}"
    return ""
