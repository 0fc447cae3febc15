"""An audit's tables, as its sections read them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from stylelib.card._results import Card
from stylelib.measures import chance_mrr


class Measured:
    def __init__(self, tables: dict[str, pd.DataFrame], parameters: Mapping[str, Any]) -> None:
        self.tables, self.parameters = tables, parameters
        [self.size] = tables["corpus"].to_dict("records")
        self.kinds = tables["encoders"].set_index("encoder")["kind"]
        self.chance = chance_mrr(max(1, self.size["authors"]))

    def ran(self, name: str) -> bool:
        return name in self.tables and "reason" not in self.tables[name]

    def usable(self, name: str, test: str, card: Card) -> bool:
        """`ran`, and if the table holds a reason in place of measurements, `card` notes it under `test`."""
        return name in self.tables and card.has(test, self.tables[name])


def enter_mrr(card: Card, test: str, ranks: pd.DataFrame) -> None:
    card.t_tests(test, "MRR", ranks.assign(item=ranks["query"], value=1 / ranks["rank"]))


def wide(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A row for each encoder and a column for each condition."""
    cells = table.pivot(index="encoder", columns="condition", values=measure)
    return cells.reindex(index=table["encoder"].unique(), columns=table["condition"].unique())
