"""`stylelib train`: a UAR from the user's corpus, by the notebooks' recipe and parameters."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from stylelib._runtime.errors import StylelibError, unknown
from stylelib._runtime.paths import ROOT
from stylelib.corpora import EPISODE_LENGTH, Authors, both_ends
from stylelib.encoders import UAR, CharacterNgrams, require_room, train_uar
from stylelib.measures import bootstrap_mrr, chance_mrr, interval, rank_table
from stylelib.runs import _parameters
from stylelib.text import SCHEMAS, Window, each_document, mask

_SETTINGS = """backbone backbone_layers trained_layers tokens recipe training_steps training_documents
    batch_authors tagger random_state processes chunk_documents"""


def train(
    corpus: str,
    out: Path,
    *,
    hints: Mapping[str, Any],
    schema: str,
    share: float | None,
    held_out: float,
    profile: str,
    overrides: Sequence[Sequence[str]],
) -> str:
    """Train on all but the `held_out` share of the authors, save to `out`, and say how it does on those."""
    settings = _settings(profile, overrides)
    if schema not in SCHEMAS:
        raise unknown("masking schema", schema, SCHEMAS)
    if share is not None and not schema.startswith("tertle"):
        raise StylelibError("--share is for a TertLE schema: give one with --schema, or drop --share.")
    if not 0 <= held_out < 1:
        raise StylelibError(
            f"--held-out is a share of the authors, not {held_out}: give 0 or more, and under 1."
        )
    if 0 < (limit := settings["training_documents"]) < EPISODE_LENGTH:
        raise StylelibError(f"Set training_documents to {EPISODE_LENGTH} or more, or to 0 for all.")
    require_room(out)

    authors = Authors(corpus, hints, settings["random_state"])
    names = [name for name, count in authors.counts.items() if count >= EPISODE_LENGTH]
    # The first in this order are also those that an audit takes.
    tested, trained = names[: (cut := round(held_out * len(names)))], names[cut:]
    if len(trained) < 2:
        raise StylelibError(
            f"Training needs 2 authors with {EPISODE_LENGTH} distinct documents each, and the corpus has "
            f"{len(names)}, of whom {len(tested)} are held out: add text, or lower --held-out."
        )
    if authors.language() != "en":
        _check_language(settings, schema, share)

    window = Window(settings["backbone"], settings["tokens"])
    edit: Callable[[list[str]], list[str]] = window.cut
    if schema != "unmasked":
        options = {"mask_token": window.mask_token, "tagger": settings["tagger"], "share": share}
        edit = partial(mask, schema=schema, window=window, **options)
    uar = train_uar(
        each_document([both_ends(authors.texts(name), limit) for name in trained], edit),
        **{
            name: settings[name]
            for name in ("backbone", "trained_layers", "tokens", "recipe", "batch_authors")
        },
        layers=settings["backbone_layers"],
        steps=settings["training_steps"] or None,
        seed=settings["random_state"],
        processes=settings["processes"],
        chunk_documents=settings["chunk_documents"] or None,
    )
    uar.training |= {"schema": schema, "author_marks": sorted(map(authors.mark, trained))}
    uar.save(out)
    lines = [f"Trained on {len(trained):,} authors ({schema}), and saved in {out}."]
    if few := len(authors.counts) - len(names):
        lines.append(
            f"{few:,} authors have fewer than {EPISODE_LENGTH} distinct documents, and were not used."
        )
    if len(tested) > 1:
        lines.append(_score(uar, [authors.texts(name) for name in tested], window))
    elif held_out:
        lines.append("Fewer than 2 authors were held out, so it has no score.")
    return "\n".join(lines)


def _declared() -> dict[str, _parameters.Parameter]:
    declared = _parameters.declared(ROOT / "notebooks" / "masking.ipynb")
    return {name: declared[name] for name in _SETTINGS.split()}


def _settings(profile: str, overrides: Sequence[Sequence[str]]) -> dict[str, Any]:
    declared = _declared()
    given = _parameters.load_profile(profile)
    if stray := given.keys() - _parameters.all_names():
        raise unknown(f"parameter in the profile {profile}", min(stray, key=str), _parameters.all_names())
    given |= {name: _parameters.parse_value(name, text, declared) for name, text in overrides}
    settings = {name: given.get(name, parameter.default) for name, parameter in declared.items()}
    for name, value in settings.items():
        _parameters.check(name, value, declared[name].annotation)
    return settings


def _check_language(settings: Mapping[str, Any], schema: str, share: float | None) -> None:
    defaults = {name: parameter.default for name, parameter in _declared().items()}
    if schema != "unmasked" and share is None and settings["tagger"] == defaults["tagger"]:
        raise StylelibError(
            "The corpus does not look English, which is all that the tagger reads: give -p tagger "
            "stanza:LANG, or a TertLE schema with --share."
        )
    if settings["backbone"] == defaults["backbone"]:
        print(
            f"The corpus does not look English, the language of {settings['backbone']}. A backbone that "
            "reads it may do better, such as -p backbone google-bert/bert-base-multilingual-cased.",
            file=sys.stderr,
        )


def _score(uar: UAR, authors: list[list[str]], window: Window) -> str:
    sizes = [min(EPISODE_LENGTH, len(texts) // 2) for texts in authors]
    queries = each_document([texts[:size] for texts, size in zip(authors, sizes, strict=True)], window.cut)
    targets = each_document([texts[-size:] for texts, size in zip(authors, sizes, strict=True)], window.cut)
    ours, classic = (
        interval(bootstrap_mrr(rank_table(encoder.encode(queries), encoder.encode(targets), all=0), "all")[0])
        for encoder in (uar, CharacterNgrams(targets, sparse=True))
    )
    return (
        f"On {len(authors):,} held-out authors, unmasked, its MRR is {ours:.2f}, against {classic:.2f} for "
        f"character 4-grams and {chance_mrr(len(authors)):.2f} by chance."
    )
