"""Recomputing part of the published study, and comparing the two."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylelib.errors import StylelibError, unknown
from stylelib.runs._execution import execute, executed_path, prepare
from stylelib.runs._measurements import load_measurements, load_published, published_folder
from stylelib.runs._parameters import design


def recompute(notebook: str, overrides: Sequence[Sequence[str]]) -> str:
    """Run `notebook` with its published parameters and then `overrides`, and say how its tables differ."""
    known = sorted(path.parent.name for path in published_folder(notebook="").glob("*/record.json"))
    if notebook not in known:
        raise unknown("published chapter", notebook, known)
    if any(name == "published" for name, _ in overrides):
        raise StylelibError("`published` would recompute nothing: leave that parameter out.")
    published = load_published(notebook)
    [(path, parameters)] = prepare(
        [notebook], "study", overrides, design(published.record["parameters"])
    ).items()
    with tempfile.TemporaryDirectory() as folder:
        execute(path, executed_path(".recomputed", notebook), parameters, Path(folder, "tables"))
        fresh = load_measurements(Path(folder, "tables"))
    lines = [f"Recomputed {notebook} in {fresh.record['seconds']:.0f} s."]
    lines += [
        f"{name}: {compare(table, published.tables[name]) if name in published.tables else 'not published.'}"
        for name, table in fresh.tables.items()
    ]
    changes = _changes(fresh.record, published.record)
    return "\n".join([*lines, *(changes or ["The corpora, models, libraries and hardware are the same."])])


def compare(fresh: pd.DataFrame, published: pd.DataFrame) -> str:
    """A sentence on how `fresh` differs. Rows are matched by their labels, and then in order."""
    shared = [name for name in fresh if name in published]
    values = [name for name in shared if name == "rank" or fresh[name].dtype.kind in "fb"]
    labels = [name for name in shared if name not in values]

    def indexed(table: pd.DataFrame) -> pd.DataFrame:
        table = table[shared].astype(dict.fromkeys(labels, str))
        place = table.groupby(labels, dropna=False).cumcount() if labels else range(len(table))
        return table.assign(_place=place).set_index([*labels, "_place"]).astype(float)

    ours, theirs = indexed(fresh).align(indexed(published), join="inner", axis=0)
    differs = ~np.isclose(ours, theirs, rtol=1e-6, atol=1e-9, equal_nan=True).all(axis=1)
    if not len(ours):
        return f"none of the {len(fresh):,} rows has a published one to compare with."
    sentence = f"{differs.sum():,} of {len(ours):,} rows differ"
    if differs.any() and "rank" in values and "query" in labels:
        groups = [name for name in labels if name != "query"]
        change = (1 / ours["rank"] - 1 / theirs["rank"]).groupby(groups or (lambda _: 0)).mean()
        sentence += f", and an MRR by at most {change.abs().max():.2g}"
    elif differs.any() and len(gaps := (ours - theirs).abs().max().dropna()):
        sentence += f", by at most {gaps.max():.2g} (in {gaps.idxmax()})"
    if unmatched := len(fresh) - len(ours):
        sentence += f"; {unmatched:,} more have no published row"
    return f"{sentence}."


def _changes(fresh: Mapping[str, Any], published: Mapping[str, Any]) -> list[str]:
    return [
        f"{name} is {value} here, and was {published[kind][name]}."
        for kind in ("corpora", "models", "libraries", "hardware")
        for name, value in fresh[kind].items()
        if published[kind].get(name, value) != value
    ]
