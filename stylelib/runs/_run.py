"""A notebook's run: its tables, from the cells that measure them to the folder that stores them."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

from stylelib import cache, provenance
from stylelib.errors import StylelibError
from stylelib.provenance import circumstances, recorded
from stylelib.report import say, show_record
from stylelib.runs._measurements import Measurements, load_published, published_folder, results_folder, store
from stylelib.runs._parameters import design


class Run(Mapping[str, pd.DataFrame]):
    """The tables of one run by name: `run["ranks"] = table` keeps one, and `run["ranks"]` gives a copy."""

    def __init__(
        self,
        notebook: str,
        parameters: dict[str, Any],
        usual: Mapping[str, Any],
        published: Measurements | None,
        folder: str | None,
        cells: list[str],
    ) -> None:
        self.parameters = parameters
        self._notebook, self._published, self._folder = notebook, published, folder
        self._cells = cells  # The kernel's own list, which grows as it runs them.
        self._recorded = recorded(parameters)
        self._changed = [name for name, value in design(self._recorded).items() if usual.get(name) != value]
        self._tables = dict(published.tables) if published else {}
        self._started, self._clock = time.monotonic(), time.time()

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            remedy = "turn `published` off to measure it" if self._published else "run the cell that keeps it"
            raise StylelibError(f"This run has no table {name!r}: {remedy}. It has {list(self)}.")
        return self._tables[name].copy()

    def __setitem__(self, name: str, table: pd.DataFrame) -> None:
        if not re.fullmatch(r"\w[\w-]*", name):
            raise StylelibError(f"{name!r} cannot name a table's file: use letters, digits and hyphens.")
        self._tables[name] = table.reset_index(drop=True)

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return f"<run of {self._notebook}, with the tables {list(self)}>"

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._tables else default

    def keep(self, name: str, table: pd.DataFrame) -> pd.DataFrame:
        """Keep `table`, to be stored without its index when the run finishes, and give it back."""
        self[name] = table
        return self[name]

    def measure(self, name: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """`keep` what `compute` returns; or, under the parameter `published`, read that table instead."""
        return self[name] if self._published else self.keep(name, compute())

    def or_published(self, *names: str, why: str) -> list[pd.DataFrame]:
        """These tables. If the run lacks one, all are the study's, and the page says so and `why`."""
        if all(name in self for name in names):
            return [self[name] for name in names]
        record, tables = load_published(self._notebook)
        theirs = record["parameters"]
        for name in ("recipe", "paraphraser"):
            if name in theirs and theirs[name] != self.parameters.get(name):
                why += f" The study's {name} is “{theirs[name]}”, unlike this run's."
        say(why, lead="Published results.")
        return [tables[name] for name in names]

    def finish(self) -> None:
        """Store the measurements with their record, and show what made them."""
        if self._published:
            show_record(self._published.record, published_folder(self._notebook))
            return
        # Other parameters get a folder of their own, so a batch of runs overwrites nothing.
        mark = f"-{cache.digest(design(self._recorded))[:8]}" if self._changed else ""
        name = self.parameters.get("run_name") or self.parameters["profile"] + mark
        folder = results_folder(name, self._notebook)
        record = {"notebook": self._notebook, "parameters": self._recorded, "changed": self._changed}
        record |= circumstances(self._cells) | {"seconds": round(time.monotonic() - self._started, 1)}
        store(Path(self._folder or folder), record, self._tables)
        show_record(record, None if self._folder else folder)
        # From this the book learns which run the executed copy shows, and when that is out of date.
        note = {"results": name, "code": record["code"], "files": provenance.files(since=self._clock)}
        display({"text/html": "", "text/plain": ""}, metadata={"stylelib": note}, raw=True)
