"""The decision rules for Wang et al.'s claims about masking (§5 and §A.3)."""

import re
from functools import partial
from typing import Any

import pandas as pd

from stylelib.claims._claim import Claim, Parts, Tables
from stylelib.claims._papers import reported
from stylelib.measures import bootstrap_mrr, interval

_LITTLE, _NOT_DRAMATIC = 0.85, 0.70
_ALIKE = 0.1
_LEVELS = ("Lite", "Grande")
_FICTION = re.compile(r"(?<!non)(?<!non-)fiction|fanfic|imaginative", re.IGNORECASE)


def _ratios(ranks: pd.DataFrame, schema: str, base: str, suffix: str = "") -> Parts:
    """For each test domain that has both, the MRR of `schema` over that of `base`."""
    parts = {}
    for domain, rows in ranks[ranks["schema"].isin([schema, base])].groupby("test", sort=False):
        if rows["schema"].nunique() == 2:
            mrr = bootstrap_mrr(rows, "schema")
            parts[f"{domain}{suffix}"] = interval(mrr[schema] / mrr[base])
    return parts


def _within(grid: pd.DataFrame) -> pd.DataFrame:
    return grid[grid["train"] == grid["test"]]


def _kept(schema: str, base: str, tables: Tables) -> Parts:
    return _ratios(_within(tables["ranks"]), schema, base)


def _their_kept(schema: str, base: str) -> dict[str, float]:
    grid = _within(reported("wang-figure-2")).set_index("test")
    return (grid[schema] / grid[base]).to_dict()


def _xtra_lite(tables: Tables) -> Parts:
    ranks = tables["ranks"]
    fiction = [domain for domain in ranks["train"].unique() if _FICTION.search(domain)]
    return _ratios(ranks[ranks["train"].isin(fiction[:1])], "pertle-xtra-lite", "unmasked")


def _their_xtra_lite() -> dict[str, float]:
    grid = reported("wang-figure-2").dropna().set_index("test")
    return (grid["pertle-xtra-lite"] / grid["unmasked"]).to_dict()


def _pseudowords(tables: Tables) -> Parts:
    parts: Parts = {}
    for level in _LEVELS:
        schema = f"pertle-{level.lower()}"
        parts |= _ratios(_within(tables["ranks"]), f"{schema}-pseudowords", schema, f", {level}")
    return parts


def _tertle(masking: Tables, tertle: Tables) -> Parts:
    first, second = _within(masking["ranks"]), _within(tertle["ranks"])
    # Both chapters train the same unmasked UARs, so their ranks tell whether they ran on the same text.
    plain = first[first["schema"] == "unmasked"].merge(
        second, "outer", ["train", "test", "schema", "seed", "query"]
    )
    plain = plain[plain["schema"] == "unmasked"]
    gaps = (1 / plain["rank_x"] - 1 / plain["rank_y"]).abs().fillna(1).groupby(plain["test"]).mean()
    both = pd.concat([first, second])
    both = both[both["test"].isin(gaps.index[gaps < 0.05])]
    parts: Parts = {}
    for level in _LEVELS:
        parts |= _ratios(both, f"tertle-{level.lower()}", f"pertle-{level.lower()}", f", {level}")
    return parts


def _their_tertle() -> dict[str, float]:
    grid = _within(reported("wang-figure-2").merge(reported("wang-figure-9"))).set_index("test")
    return {
        f"{domain}, {level}": row[f"tertle-{level.lower()}"] / row[f"pertle-{level.lower()}"]
        for level in _LEVELS
        for domain, row in grid.iterrows()
    }


def _chinese(schema: str, tables: Tables) -> Parts:
    ranks, domains = _within(tables["ranks"]), tables["domains"]
    chinese = domains.loc[domains["language"] == "zh", "domain"]
    return _ratios(ranks[ranks["test"].isin(chinese)], schema, "unmasked")


def _their_chinese(schema: str) -> dict[str, float]:
    weibo = reported("wang-figure-9").set_index("train").loc["Weibo"]
    return {"Weibo": weibo[schema] / weibo["unmasked"]}


def _pertle_claim(text: str, figure: str, schema: str, base: str, **margin: Any) -> Claim:
    ours, theirs = partial(_kept, schema, base), partial(_their_kept, schema, base)
    needs = " and ".join(name for name in (schema, base) if name != "unmasked")
    return Claim(text, "Wang §5.1", figure, ("masking",), ours, theirs, needs, **margin)


def _chinese_claim(text: str, level: str, least: float) -> Claim:
    schema = f"tertle-{level.lower()}"
    ours, theirs = partial(_chinese, schema), partial(_their_chinese, schema)
    figure, needs = f"The share of MRR that TertLE {level} keeps", f"Chinese authors and {schema}"
    return Claim(text, "Wang §A.3", figure, ("tertle",), ours, theirs, needs, low=least)


CLAIMS = {
    "lite": _pertle_claim(
        "Masking nouns (Lite) costs little",
        "The share of the unmasked MRR that Lite keeps",
        "pertle-lite",
        "unmasked",
        low=_LITTLE,
    ),
    "grande-more": _pertle_claim(
        "Masking all content words (Grande) costs more",
        "Grande's MRR as a share of Lite's",
        "pertle-grande",
        "pertle-lite",
        high=1,
    ),
    "grande": _pertle_claim(
        "Grande's cost is not dramatic",
        "The share of the unmasked MRR that Grande keeps",
        "pertle-grande",
        "unmasked",
        low=_NOT_DRAMATIC,
    ),
    "xtra-lite": Claim(
        "Masking proper nouns (Xtra-Lite) helps a model trained on fiction",
        "Wang §5.2",
        "Its MRR as a share of the unmasked, on each test domain,",
        ("masking",),
        _xtra_lite,
        _their_xtra_lite,
        "pertle-xtra-lite and a training domain with “fiction” in its label",
        low=1,
    ),
    "pseudowords": Claim(
        "Pseudowords act like masks",
        "Wang §5.1, note 2",
        "Their MRR as a share of the masks'",
        ("masking",),
        _pseudowords,
        "“very similar”",
        "a schema both with and without pseudowords",
        low=1 - _ALIKE,
        high=1 + _ALIKE,
    ),
    "tertle": Claim(
        "TertLE acts like PertLE",
        "Wang §A.3",
        "TertLE's MRR as a share of PertLE's",
        ("masking", "tertle"),
        _tertle,
        _their_tertle,
        "both masking chapters on the same text, models and seeds",
        low=1 - _ALIKE,
        high=1 + _ALIKE,
    ),
    # Chinese has no PertLE to compare with, so it is held to PertLE's margins.
    "chinese-lite": _chinese_claim("In Chinese too, Lite costs little", "Lite", _LITTLE),
    "chinese-grande": _chinese_claim(
        "In Chinese too, Grande's cost is not dramatic", "Grande", _NOT_DRAMATIC
    ),
}
