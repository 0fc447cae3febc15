"""`audit`: the report card as a call."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from typing import Any

from stylelib import provenance
from stylelib.card._options import Options
from stylelib.card._report_card import ReportCard
from stylelib.card._sections import amount, axes, content, features, general, method, wording
from stylelib.card._trial import Tables, Trial
from stylelib.corpora import Corpus
from stylelib.errors import StylelibError, as_items, unknown
from stylelib.provenance import circumstances, recorded

_TESTS: dict[str, Callable[[Trial], Tables]] = {
    "retrieval": amount.measure_retrieval,
    "masking": content.measure_masking,
    "axes": axes.measure_axes,
    "topics": content.measure_topics,
    "typography": wording.measure_typography,
    "paraphrase": wording.measure_paraphrase,
    "styles": general.measure_styles,
    "stel": general.measure_stel,
    "features": features.measure_features,
}


def audit(encoders: Any, corpus: Corpus, *, tests: Iterable[str] | None = None, **options: Any) -> ReportCard:
    """Test whether encoders know a corpus's authors by how they write, or by what they write about.

    Args:
        encoders: One encoder, a list of them, or a mapping from labels to them. Each is what `load_encoder`
            takes, by name or live, or a file of authors' vectors. A live one is read afresh by every audit.
        corpus: A path, a DataFrame, or the name of one of the project's corpora.
        tests: Some of "retrieval", "masking", "axes", "topics", "typography", "paraphrase", "styles", "stel"
            and "features". By default all run. One that the corpus cannot take is left out, with its reason.
        options: The parameters of the notebook `audit`, such as `hints`, `audit_authors`, `tokens`, `tagger`
            and `paraphraser`.
    """
    asked = list(as_items(() if tests is None else tests, "tests")) or list(_TESTS)
    if strays := [name for name in asked if name not in _TESTS]:
        raise unknown("test", strays[0], _TESTS)
    settled, started = Options.checked(options), time.monotonic()
    if not isinstance(encoders, list | tuple | Mapping):
        encoders = [encoders]
    if not encoders:
        raise StylelibError("There is no encoder to audit: give at least one.")
    with provenance.apart():
        trial = Trial(encoders, corpus, settled)
        tables = method.measure_encoders(trial)
        for name, measure in _TESTS.items():
            if name in asked:
                tables |= measure(trial)
        tables |= method.measure_sample(trial)
        parameters = {"audited": encoders, "corpus": trial.sample.corpus, "tests": asked, **asdict(settled)}
        record = {"notebook": "audit", "parameters": recorded(parameters), "changed": [], **circumstances()}
        quotes = method.quotes(trial) if settled.quote else None
    record["seconds"] = round(time.monotonic() - started, 1)
    return ReportCard(tables, asdict(settled), record=record, quotes=quotes)
