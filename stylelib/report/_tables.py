"""A table on the page."""

import math
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import pandas as pd

from stylelib.errors import number
from stylelib.measures import Estimate
from stylelib.report._display import escape, show_html, unbroken
from stylelib.report._downloads import as_csv, as_latex, links

_MOST_LABELS = 4  # As many as the style sheet stacks.


def _cell(value: Any, spec: str) -> str:
    if isinstance(value, Estimate):
        return format(value, spec)
    if pd.isna(value):
        return "–"
    if isinstance(value, Integral) and not isinstance(value, bool):
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if spec == "p":
        return "<\u00a00.001" if value < 0.001 else f"{value:.3f}"
    return number(value, spec or ".3f") if math.isfinite(value) else "undefined"


def _markup(text: str, kind: str) -> str:
    if kind == "number":
        # Where the table would be too wide, an interval moves under its value.
        return re.sub(r"\[.*\]", r'<span class="interval">\g<0></span>', escape(text))
    lines = [escape(unbroken(line)) for line in text.split("\n")]
    return "".join(f"<div>{line}</div>" for line in lines) if len(lines) > 1 else lines[0]


def _kind(values: list[Any]) -> str:
    """A column's class in the style sheet."""
    if any(isinstance(value, Real | Estimate) and value == value for value in values):
        return "number"
    return "prose" if any(len(str(value)) > 32 for value in values) else "label-text"


def _grid(rows: list[list[str]], kinds: list[str]) -> str:
    """The columns of short text before the first of numbers are the rows' labels, which stay in sight."""
    leading = next((place for place, kind in enumerate(kinds) if kind != "label-text"), 0)
    labels = min(_MOST_LABELS, max(1, leading))

    def row(cells: Iterable[str], tag: str, scope: str = "") -> str:
        marked = (
            f'<{tag}{scope} class="{kind}{" row-label" * (place < labels)}">{_markup(text, kind)}</{tag}>'
            for place, (text, kind) in enumerate(zip(cells, kinds, strict=True))
        )
        return f"<tr>{''.join(marked)}</tr>"

    head, body = row(rows[0], "th", ' scope="col"'), "".join(row(cells, "td") for cells in rows[1:])
    shape = f"--labels: {labels}; --others: {max(1, len(kinds) - labels)}"
    table = f'<table style="{shape}"><thead>{head}</thead><tbody>{body}</tbody></table>'
    return f'<div class="scrolls" tabindex="0">{table}</div>'


def show_table(
    table: pd.DataFrame, caption: str, formats: Mapping[str, str] | str = "", *, folded: bool = False
) -> None:
    """A captioned table with links to its CSV and LaTeX.

    `formats` are format specs by column, or "p" for p values. A named index is shown as columns, and a dash
    marks a missing value. A `folded` table opens on a click.
    """
    table = table.reset_index(drop=not any(table.index.names))
    specs = [formats if isinstance(formats, str) else formats.get(name, "") for name in table]
    specs = [spec or "p" * (name in ("p", "Holm p")) for spec, name in zip(specs, table, strict=True)]
    kinds = [_kind(table[name].tolist()) for name in table]
    cells = [[_cell(*pair) for pair in zip(row, specs, strict=True)] for row in table.itertuples(index=False)]
    rows = [[str(name) for name in table], *cells]
    # The byte-order mark tells Excel that the file is UTF-8.
    files = {"CSV": as_csv(table).encode("utf-8-sig"), "LaTeX": as_latex(rows, kinds, caption).encode()}
    grid = _grid(rows, kinds)
    if folded:
        grid = f"<details><summary>Show {len(table)} rows</summary>{grid}</details>"
    show_html(
        f'<figure class="table-figure"><figcaption>{escape(caption)} {links(caption, files)}</figcaption>'
        f"{grid}</figure>",
        f"{caption}\n{pd.DataFrame(cells, columns=table.columns).to_string(index=False)}",
    )
