"""The commands that take a profile and `-p`, as a notebook does, but run none: `audit` and `train`."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from stylelib import card
from stylelib.card.card import report_folder
from stylelib.corpora.catalogue import Authors
from stylelib.corpora.corpus import EPISODE_LENGTH, TRAINING_DOCUMENTS, both_ends, check_limit
from stylelib.encoders import CharacterNgrams, Encoder, UARSettings
from stylelib.errors import Natural, StylelibError
from stylelib.measures import bootstrap_mrr, chance_mrr, interval, search
from stylelib.runs.parameters import Overrides, Parameter, in_force, settle
from stylelib.text import Window, each_document, mask
from stylelib.text.masking import as_schema
from stylelib.text.tagging import DEFAULT_TAGGER

PARAMETERS = {field.name: Parameter(field.type, field.default) for field in fields(UARSettings)} | {
    "training_documents": Parameter(Natural, TRAINING_DOCUMENTS),
    "tagger": Parameter(str, DEFAULT_TAGGER),
    "random_state": Parameter(Natural, 0),
}


def audit(encoder: list[str], out: Path, profile: str, overrides: Overrides, **flags: Any) -> str:
    """Make a card with the parameters of the notebook `audit`, save it in `out`, and give its answer."""
    given = {name: value for name, value in flags.items() if value} | {"audited": encoder}
    if twice := given.keys() & {name for name, _ in overrides}:
        raise StylelibError(f"Both -p and an option of the command set {min(twice)}: leave one out.")
    if (parameters := in_force("audit", profile, overrides, given))["published"]:
        raise StylelibError("An audit always measures: drop `published`, or read the book's chapter.")
    out, found = report_folder(out), card.audit(**card.audit_arguments(parameters))
    found.parameters["profile"] = parameters["profile"]
    report = found.save(out)
    return f"{found}\nThe report is at {report}, and its numbers are in {report.with_suffix('.json')}"


def train(
    corpus: str,
    out: Path,
    *,
    hints: Mapping[str, Any],
    schema: str,
    share: float | None,
    held_out: float,
    profile: str,
    overrides: Overrides,
) -> str:
    """Train on all but the `held_out` share of the authors, save to `out`, and say how it does on those."""
    from stylelib.encoders.uar import require_room  # It loads torch, which an audit may not need.

    settings = {name: parameter.default for name, parameter in PARAMETERS.items()}
    settings |= settle([PARAMETERS], profile, overrides)
    model = UARSettings.of(settings)
    as_schema(schema)
    if share is not None and not schema.startswith("tertle"):
        raise StylelibError("--share is for a TertLE schema: give one with --schema, or drop --share.")
    if not 0 <= held_out < 1:
        raise StylelibError(f"--held-out is a share, not {held_out}: give 0 or more, and under 1.")
    check_limit(limit := settings["training_documents"])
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
    tags_english = schema != "unmasked" and share is None and settings["tagger"] == DEFAULT_TAGGER
    if tags_english and authors.language() != "en":
        raise StylelibError(
            "The corpus does not look English: give -p tagger stanza:LANG, or TertLE's --share."
        )

    window = model.window()
    edit: Callable[[list[str]], list[str]] = window.cut
    if schema != "unmasked":
        options = {"mask_token": window.mask_token, "tagger": settings["tagger"], "share": share}
        edit = partial(mask, schema=schema, window=window, **options)
    training = each_document([both_ends(authors.texts(name), limit) for name in trained], edit)
    uar = model.train(training, settings["random_state"])
    uar.training["schema"] = schema
    uar.remember([authors.texts(name) for name in trained])
    uar.save(out)
    lines = [
        f"Trained on {len(trained):,} of {len(authors.counts):,} authors ({schema}), and saved in {out}."
    ]
    lines += filter(None, [model.describe(), authors.note])
    if len(tested) > 1:
        lines.append(_score(uar, [authors.texts(name) for name in tested], window))
    return "\n".join(lines)


def _score(uar: Encoder, authors: list[list[str]], window: Window) -> str:
    sizes = [min(EPISODE_LENGTH, len(texts) // 2) for texts in authors]
    queries = each_document([texts[:size] for texts, size in zip(authors, sizes, strict=True)], window.cut)
    targets = each_document([texts[-size:] for texts, size in zip(authors, sizes, strict=True)], window.cut)
    ours, classic = (
        interval(bootstrap_mrr(search(encoder, queries, targets).assign(all=0), "all")[0])
        for encoder in (uar, CharacterNgrams(targets, sparse=True))
    )
    return (
        f"On {len(authors):,} held-out authors, unmasked, its MRR is {ours:.2f}, against {classic:.2f} for "
        f"character 4-grams and {chance_mrr(len(authors)):.2f} by chance."
    )
