"""Sentences, tables and figures as HTML, which JupyterLab and the book both show.

Everything given is escaped, so a corpus's text stays text whether it holds HTML, MyST or `$`.
"""

import base64
import html
import io
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython.display import display

from stylelib._runtime.wording import listed as listed
from stylelib.measures import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 170
_page: ContextVar[list[str] | None] = ContextVar("page", default=None)


def escape(text: object) -> str:
    # JupyterLab typesets maths in any output, but never across the edge of an element.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(str(text)))


def _unbroken(text: str) -> str:
    """An interval stays on one line with its value."""
    return re.sub(r" \[[−+\d.%]+, [−+\d.%]+\]", lambda found: found[0].replace(" ", "\u00a0"), text)


def show_html(markup: str, plain: str) -> None:
    markup = f'<div class="stylelib mathjax_ignore">{markup}</div>'
    if (page := _page.get()) is None:
        display({"text/html": markup, "text/plain": plain}, raw=True)
    else:
        page.append(markup)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Inside this block, what would be shown goes into a list of HTML."""
    page: list[str] = []
    before = _page.set(page)
    try:
        yield page
    finally:
        _page.reset(before)


def say(text: str | Mapping[str, str], *, lead: str = "") -> None:
    """A paragraph of computed prose, after `lead` in bold; or one for each lead and text of a mapping."""
    if not isinstance(text, str):
        for own, paragraph in text.items():
            say(paragraph, lead=own)
        return
    bold = f"<strong>{escape(lead)}</strong> " if lead else ""
    show_html(f"<p>{bold}{escape(_unbroken(text))}</p>", f"{lead} {text}".strip())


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
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    return format(value, spec or ".3f").replace("-", "−") if math.isfinite(value) else "undefined"


def _lines(text: str) -> str:
    lines = [escape(_unbroken(line)) for line in text.split("\n")]
    return "".join(f"<div>{line}</div>" for line in lines) if len(lines) > 1 else lines[0]


def _kind(values: list[Any]) -> str:
    """A column's class in the style sheet: only long text may wrap."""
    if any(isinstance(value, Real | Estimate) and value == value for value in values):
        return "number"
    return "prose" if any(len(str(value)) > 32 for value in values) else "label-text"


def as_csv(table: pd.DataFrame) -> str:
    """The table in full precision. Text that a spreadsheet would take for a formula gets a leading quote."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value) else value

    columns: dict[Any, tuple[Any, ...]] = {}
    for name, values in table.items():
        if any(isinstance(value, Estimate) for value in values):
            parts = [value if isinstance(value, Estimate) else (inert(value), None, None) for value in values]
            columns |= dict(zip([name, f"{name} low", f"{name} high"], zip(*parts, strict=True), strict=True))
        else:
            columns[name] = tuple(map(inert, values))
    return pd.DataFrame(columns).rename(columns=inert).to_csv(index=False, lineterminator="\r\n")


def show_table(
    table: pd.DataFrame, caption: str, formats: Mapping[str, str] | str = "", *, folded: bool = False
) -> None:
    """A captioned table with a link to its CSV. `formats` are format specs by column, or "p" for p values.

    A named index is shown as columns. A dash marks a missing value. A `folded` table opens on a click.
    """
    table = table.reset_index(drop=not any(table.index.names))
    specs = [formats if isinstance(formats, str) else formats.get(name, "") for name in table]
    specs = [spec or "p" * (name in ("p", "Holm p")) for spec, name in zip(specs, table, strict=True)]
    kinds = [f' class="{_kind(table[name].tolist())}"' for name in table]
    cells = [[_cell(*pair) for pair in zip(row, specs, strict=True)] for row in table.itertuples(index=False)]
    head = "".join(
        f'<th scope="col"{kind}>{escape(name)}</th>' for name, kind in zip(table, kinds, strict=True)
    )
    body = "".join(
        "<tr>"
        + "".join(f"<td{kind}>{_lines(text)}</td>" for text, kind in zip(row, kinds, strict=True))
        + "</tr>"
        for row in cells
    )
    # The byte-order mark tells Excel that the file is UTF-8.
    data = base64.b64encode(as_csv(table).encode("utf-8-sig")).decode()
    name = "-".join(re.findall("[a-z0-9]+", caption.lower())[:5]) or "table"
    link = f'<a download="{name}.csv" href="data:text/csv;base64,{data}">CSV</a>'
    grid = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    grid = f'<div class="scrolls" tabindex="0">{grid}</div>'
    if folded:
        grid = f"<details><summary>Show {len(table)} rows</summary>{grid}</details>"
    show_html(
        f'<figure class="table-figure"><figcaption>{escape(caption)} {link}</figcaption>{grid}</figure>',
        f"{caption}\n{pd.DataFrame(cells, columns=table.columns).to_string(index=False)}",
    )


def show_figure(figure: "Figure", caption: str, *, alt: str) -> None:
    """A captioned figure. `alt` says what it draws, for a reader who cannot see it."""
    from stylelib.report._style import style

    image = io.BytesIO()
    with style():
        figure.savefig(image, format="png", dpi=_DPI)
    source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
    width = round(100 * figure.get_figwidth())
    show_html(
        f'<figure class="plot-figure"><img src="{source}" width="{width}" alt="{html.escape(alt)}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>",
        f"[Figure] {caption}",
    )
