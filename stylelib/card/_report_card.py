"""A report card: its numbers, and its page."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

from stylelib.card._files import report_files, write_files
from stylelib.card._results import Card
from stylelib.card._sections import amount, axes, content, features, general, method, summary, wording
from stylelib.card._sections.measured import Measured
from stylelib.errors import StylelibError, unknown
from stylelib.report import collected, say, show_html, show_record, show_table

# Each has `show`, and those of tests have `TABLES` and `score` too. Their prose is in page.md.
_TESTS = {"axes": axes, "amount": amount, "content": content, "wording": wording, "general": general}
_TESTS |= {"features": features}
_SECTIONS = {"summary": summary, "method": method, **_TESTS}


class ReportCard:
    """What `audit` found. It displays as its page, and its tables have the columns of `report.json`."""

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        parameters: Mapping[str, Any],
        *,
        record: dict[str, Any] | None = None,
        quotes: pd.DataFrame | None = None,
    ) -> None:
        """`tables` are an audit's measurements, such as a run's, and `parameters` those that made them."""
        self._record, self._quotes = record, quotes
        self._measured = measured = Measured(dict(tables), parameters)
        self._card = Card(measured.kinds)
        for section in _TESTS.values():
            section.score(measured, self._card)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every measurement, such as each query's rank, and the three tables below."""
        return self._measured.tables | self._card.tables()

    @property
    def results(self) -> pd.DataFrame:
        """A `value`, `low` and `high` for each `test`, `measure`, `condition` and `encoder`."""
        return self.tables["results"]

    @property
    def comparisons(self) -> pd.DataFrame:
        """The paired test of each `encoder` `against` each other and each baseline."""
        return self.tables["comparisons"]

    @property
    def left_out(self) -> pd.DataFrame:
        """Each `test` that could not run, and its `reason`."""
        return self.tables["left_out"]

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `report.html` and `report.json` in `folder`, and give the page's path."""
        if self._record is None:
            raise StylelibError("This card has no record of what made it: save the one that `audit` gave.")
        if Path(folder).suffix in (".html", ".json"):
            raise StylelibError("A card is saved as two files: give a folder for them, such as 'report/'.")
        return write_files(Path(folder).expanduser(), report_files(self._parts(), self.tables, self._record))

    def show(self, section: str) -> None:
        """One section of the page, without its heading. "quotes" are there only if they were asked for."""
        if section == "quotes":
            if self._quotes is not None:
                show_table(self._quotes, "Documents of the corpus, as they were read and edited.")
        elif section not in _prose():
            raise unknown("section", section, _prose())
        elif not self._has(section):
            say("Its tests were not asked for.")
        else:
            text = _prose()[section][1]
            show_html(MarkdownIt().render(text), text)
            if section in _SECTIONS:
                _SECTIONS[section].show(self._measured, self._card)

    def _has(self, section: str) -> bool:
        return section not in _TESTS or not self.tables.keys().isdisjoint(_TESTS[section].TABLES)

    def _parts(self) -> list[str]:
        with collected() as parts:
            parts.append(MarkdownIt().render(_PAGE.partition("\n## ")[0]))
            for section, (heading, _) in _prose().items():
                if self._has(section):
                    parts.append(f"<h2>{heading}</h2>")
                    self.show(section)
                if section == "method":
                    self.show("quotes")
            if self._record:
                parts.append("<h2>What made this page</h2>")
                show_record(self._record, None)
        return parts

    def _repr_html_(self) -> str:
        return "\n".join(self._parts())

    def __repr__(self) -> str:
        table = summary.head_to_head(self._measured, self._card)
        lines = [table.to_string(float_format="{:.2f}".format, na_rep="–")] if len(table) else []
        lines += map(" ".join, summary.findings(self._measured, self._card).items())
        lines += [f"Left out: {test}. {reason}" for test, reason in self.left_out.to_numpy()]
        return "\n".join(lines)


_PAGE = Path(__file__).with_name("page.md").read_text(encoding="utf-8")


def _prose() -> dict[str, tuple[str, str]]:
    """Each section's heading and opening text, by its name."""
    found = re.findall(r"^## ([^\n]+) \{#(\w+)\}\n(.*?)(?=^## |\Z)", _PAGE, re.MULTILINE | re.DOTALL)
    return {name: (heading, text.strip()) for heading, name, text in found}
