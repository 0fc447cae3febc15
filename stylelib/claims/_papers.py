"""The papers' own numbers."""

from functools import cache
from typing import Any

import pandas as pd
import yaml

from stylelib.errors import unknown
from stylelib.files import DATA


@cache
def _tables() -> dict[str, Any]:
    return yaml.safe_load((DATA / "papers.yml").read_bytes())


def reported(name: str) -> pd.DataFrame:
    """A table or figure of one of the papers, by its name in `data/papers.yml`."""
    tables = _tables()
    if name not in tables:
        raise unknown("table of the papers", name, tables)
    return pd.DataFrame(tables[name]["rows"], columns=tables[name]["columns"])
