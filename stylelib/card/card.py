"""`audit`, the one route to a report card, and the card that it gives."""

import json
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

from stylelib import provenance, report
from stylelib.card import page
from stylelib.card.answer import answers, head_to_head
from stylelib.card.scores import Scores
from stylelib.card.tests import TESTS, take
from stylelib.card.trial import AuditOptions, Trial
from stylelib.corpora.read import Corpus
from stylelib.errors import StylelibError, as_items, check_parameter, unknown
from stylelib.files import require_room, write_files
from stylelib.report.display import collected, show_record, whole_page

_FORMAT_VERSION = 1
_WRITER = "report card"


def audit(encoders: Any, corpus: Corpus, *, tests: Iterable[str] = (), **options: Any) -> "ReportCard":
    """Test whether encoders know a corpus's authors by how they write, or by what they write about.

    Args:
        encoders: One encoder, a list of them, or a mapping from labels to them. Each is what `load_encoder`
            takes, by name or live. A live one is read afresh by every audit.
        corpus: A path, a DataFrame, or the name of one of the project's corpora.
        tests: Some of "retrieval", "masking", "axes", "topics", "same-topic", "paraphrase", "styles", "stel"
            and "features". By default all run. One that the corpus cannot take is left out, with its reason.
        options: The parameters of the notebook `audit`, such as `hints`, `audit_authors`, `tokens`, `tagger`
            and `paraphraser`.
    """
    asked, started = list(as_items(tests or TESTS.keys(), "tests")), time.monotonic()
    if strays := [name for name in asked if name not in TESTS]:
        raise unknown("test", strays[0], TESTS)
    for name, value in options.items():
        if name not in AuditOptions.__annotations__:
            raise unknown("option of an audit", name, AuditOptions.__annotations__)
        check_parameter(name, value, AuditOptions.__annotations__[name])
    if not (encoders := encoders if isinstance(encoders, list | tuple | Mapping) else [encoders]):
        raise StylelibError("There is no encoder to audit: give at least one.")
    with provenance.apart():
        trial = Trial(encoders, corpus, AuditOptions(**options))
        tables = {"encoders": trial.examine()}
        for name in filter(asked.__contains__, TESTS):
            tables |= take(name, trial)
        tables |= trial.describe()
        quotes = trial.quotes() if trial.options.quote else None
        record = provenance.circumstances() | {"seconds": round(time.monotonic() - started, 1)}
    parameters = {"audited": encoders, "corpus": trial.sample.corpus, "tests": asked, **asdict(trial.options)}
    return ReportCard(tables, provenance.recorded(parameters), record=record, quotes=quotes)


def audit_arguments(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """`audit`'s arguments, from all of its notebook's parameters. The first domain stands in for a corpus."""
    own = parameters["corpus"]
    source = {"corpus": own} if own else next(iter(parameters["domains"].values()))
    options = {name: parameters[name] for name in ("tests", *AuditOptions.__annotations__)}
    hints = parameters["hints"] or source.get("hints", {})
    return options | {"encoders": parameters["audited"], "corpus": source["corpus"], "hints": hints}


def report_folder(folder: str | os.PathLike[str]) -> Path:
    """The folder, unless a card cannot be saved there. The command asks before it does any work."""
    if (path := Path(folder).expanduser()).suffix in (".html", ".json"):
        raise StylelibError("A card is saved as two files: give a folder for them, such as 'report/'.")
    require_room(path, ["report.html", "report.json"], _WRITER)
    return path


class ReportCard:
    """What `audit` found. It displays as its page, and prints as its answer and its opening table.

    `ReportCard(run, run.parameters)` makes one again from the stored tables of a run.

    Attributes:
        results: A `value`, `low` and `high` for each `test`, `measure`, `condition` and `encoder`.
        comparisons: The paired test of each `encoder` `against` each other and each baseline.
        left_out: Each `test` that could not run, and its `reason`.
        tables: Those three, and every measurement, such as each query's rank.
        parameters: The options that it was made with.
    """

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        parameters: Mapping[str, Any],
        *,
        record: dict[str, Any] | None = None,
        quotes: pd.DataFrame | None = None,
    ) -> None:
        self.parameters, self._record, self._quotes = dict(parameters), record, quotes
        self._scores = Scores(dict(tables), self.parameters)
        self.tables = dict(tables) | self._scores.plain_tables()
        self.results, self.comparisons = self.tables["results"], self.tables["comparisons"]
        self.left_out = self.tables["left_out"]

    def show(self, section: str) -> None:
        """One section of the page, without its heading. "quotes" are there only if they were asked for."""
        if section == "quotes":
            if self._quotes is not None:
                report.show_table(self._quotes, "Documents of the corpus, as they were read and edited.")
        elif page.was_asked(self._scores, section):
            page.show_section(self._scores, section)
        else:
            report.say("Its tests were not asked for.")

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `report.html` and `report.json` in `folder`, and give the page's path."""
        if self._record is None:
            raise StylelibError("This card has no record of what made it: save the one that `audit` gave.")
        numbers: dict[str, Any] = {"format_version": _FORMAT_VERSION}
        for name in ("corpus", "encoders", "results", "comparisons", "features", "left_out"):
            numbers[name] = json.loads(self.tables.get(name, pd.DataFrame()).to_json(orient="records"))
        numbers |= {"corpus": numbers["corpus"][0], "record": self._made()}
        text = json.dumps(numbers, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
        files = {"report.html": whole_page(self._parts()).encode(), "report.json": text.encode()}
        return write_files(report_folder(folder), files, _WRITER)

    def _made(self) -> dict[str, Any]:
        record = {"notebook": "audit", "parameters": self.parameters, "changed": [], **(self._record or {})}
        return provenance.without_folders(record)

    def _parts(self) -> list[str]:
        with collected() as parts:
            parts.append(MarkdownIt().render(page.TITLE))
            for section, heading in page.HEADINGS.items():
                if page.was_asked(self._scores, section):
                    parts.append(f"<h2>{heading}</h2>")
                    self.show(section)
                if section == "method":
                    self.show("quotes")
            if self._record:
                parts.append("<h2>What made this page</h2>")
                show_record(self._made(), None)
        return parts

    def _repr_html_(self) -> str:
        return "\n".join(self._parts())

    def __repr__(self) -> str:
        lines = list(map(" ".join, answers(self._scores).items()))
        if len(table := head_to_head(self._scores)):
            lines.append(table.to_string(float_format="{:.2f}".format, na_rep="–"))
        lines += [f"Left out: {test}. {reason}" for test, reason in self.left_out.to_numpy()]
        return "\n".join(filter(None, [*lines, self._scores.size["notes"]]))
