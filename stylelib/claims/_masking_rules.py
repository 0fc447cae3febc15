"""The decision rules for Wang et al.'s claims about masking (§5 and §A.3)."""

import re
from collections.abc import Callable
from functools import partial

import pandas as pd

from stylelib.claims._claim import ALIKE, Claim, Draws, Tables
from stylelib.claims._papers import reported
from stylelib.measures import bootstrap_mrr
from stylelib.text import schema_name

_LITTLE, _NOT_DRAMATIC = 0.85, 0.70
_FICTION = re.compile(r"(?<!non)(?<!non-)fiction|fanfic|imaginative", re.IGNORECASE)

# Chooses the rows of a grid that a claim is about, given the names of the Chinese domains.
Scope = Callable[[pd.DataFrame, list[str]], pd.DataFrame]


def _english(grid: pd.DataFrame, chinese: list[str]) -> pd.DataFrame:
    return grid[~grid["train"].isin(chinese)]


def _chinese(grid: pd.DataFrame, chinese: list[str]) -> pd.DataFrame:
    return grid[grid["train"].isin(chinese)]


def _fiction(grid: pd.DataFrame, _: list[str]) -> pd.DataFrame:
    return grid[grid["train"].isin([name for name in grid["train"].unique() if _FICTION.search(name)][:1])]


_NEEDS: dict[Scope, list[str]] = {
    _chinese: ["Chinese authors"],
    _fiction: ["a training domain with “fiction” in its label"],
}


def _pair(train: object, test: object) -> str:
    return str(train) if train == test else f"{train} → {test}"


def _ratios(schema: str, base: str, scope: Scope, tables: Tables) -> Draws:
    """For each pair of a training and a test domain that has both, the MRR of `schema` over `base`'s."""
    chinese = list(tables["domains"].query("language == 'zh'")["domain"]) if "domains" in tables else []
    ranks, parts = scope(tables["ranks"], chinese), {}
    for (train, test), rows in ranks[ranks["schema"].isin([schema, base])].groupby(
        ["train", "test"], sort=False
    ):
        if rows["schema"].nunique() == 2:
            mrr = bootstrap_mrr(rows, "schema")
            parts[_pair(train, test)] = mrr[schema] / mrr[base]
    return parts


def _their_ratios(schema: str, base: str, scope: Scope, figure: str) -> dict[str, float]:
    rows = scope(reported(figure), ["Weibo"]).to_dict("records")
    return {_pair(row["train"], row["test"]): row[schema] / row[base] for row in rows}


def _claim(
    text: str,
    section: str,
    schema: str,
    base: str = "unmasked",
    *,
    scope: Scope = _english,
    low: float = Claim.low,
    high: float = Claim.high,
) -> Claim:
    notebook, figure = ("tertle", "wang-figure-9") if "tertle" in schema else ("masking", "wang-figure-2")
    against = "the unmasked MRR" if base == "unmasked" else f"that of {schema_name(base)}"
    needs = [name for name in (schema, base) if name != "unmasked"]
    needs += _NEEDS.get(scope, [])
    return Claim(
        text,
        f"Wang §{section}",
        f"The MRR of {schema_name(schema)} as a share of {against}",
        (notebook,),
        partial(_ratios, schema, base, scope),
        "“very similar”" if "pseudowords" in schema else partial(_their_ratios, schema, base, scope, figure),
        " and ".join(needs),
        low,
        high,
    )


def _pseudowords(level: str) -> Claim:
    text, masks = f"Under {level}, pseudowords act like masks", f"pertle-{level.lower()}"
    return _claim(text, "5.1, note 2", f"{masks}-pseudowords", masks, low=1 - ALIKE, high=1 + ALIKE)


CLAIMS = {
    "lite": _claim("Masking nouns (Lite) costs little", "5.1", "pertle-lite", low=_LITTLE),
    "grande-more": _claim(
        "Masking all content words (Grande) costs more", "5.1", "pertle-grande", "pertle-lite", high=1
    ),
    "grande": _claim(
        "Grande is not dramatically worse than Lite", "5.1", "pertle-grande", "pertle-lite", low=_NOT_DRAMATIC
    ),
    "xtra-lite": _claim(
        "Masking proper nouns (Xtra-Lite) helps a model trained on fiction",
        "5.2",
        "pertle-xtra-lite",
        scope=_fiction,
        low=1,
    ),
    "pseudowords-lite": _pseudowords("Lite"),
    "pseudowords": _pseudowords("Grande"),
    # The paper finds PertLE's pattern again, and so PertLE's margins serve.
    "tertle": _claim(
        "Masking the rarest words (TertLE Lite) costs little", "A.3", "tertle-lite", low=_LITTLE
    ),
    "tertle-grande-more": _claim("TertLE Grande costs more", "A.3", "tertle-grande", "tertle-lite", high=1),
    "tertle-grande": _claim(
        "TertLE Grande's cost is not dramatic", "A.3", "tertle-grande", low=_NOT_DRAMATIC
    ),
    "chinese-lite": _claim(
        "In Chinese too, Lite costs little", "A.3", "tertle-lite", scope=_chinese, low=_LITTLE
    ),
    "chinese-grande": _claim(
        "In Chinese too, Grande's cost is not dramatic",
        "A.3",
        "tertle-grande",
        scope=_chinese,
        low=_NOT_DRAMATIC,
    ),
}
