"""Sentences and figures as HTML, which JupyterLab and the book both show.

Everything given is escaped, so a corpus's text stays text whether it holds HTML, MyST or `$`.
"""

import html
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from IPython.display import display

from stylelib.errors import listed as listed
from stylelib.report._downloads import data_address, links, whole_intervals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 170
_page: ContextVar[list[str] | None] = ContextVar("page", default=None)


def escape(text: object) -> str:
    # JupyterLab typesets maths in any output, but never across the edge of an element.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(str(text)))


def unbroken(text: str) -> str:
    """An interval stays on one line with its value."""
    return whole_intervals(text, before=" ")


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
    show_html(f"<p>{bold}{escape(unbroken(text))}</p>", f"{lead} {text}".strip())


def show_figure(figure: "Figure", caption: str, *, alt: str) -> None:
    """A captioned figure with a link to its PDF. `alt` says what it draws, for a reader who cannot see it."""
    from stylelib.report._style import style

    image, vectors, engine = io.BytesIO(), io.BytesIO(), figure.get_layout_engine()
    with style():
        figure.savefig(image, format="png", dpi=_DPI)
        # Laying it out is most of the work, and is now done.
        figure.set_layout_engine(None if engine is None else "none")
        figure.savefig(vectors, format="pdf", dpi=2 * _DPI, metadata={"CreationDate": None})
        figure.set_layout_engine(engine)
    source, width = data_address(image.getvalue(), "image/png"), round(100 * figure.get_figwidth())
    show_html(
        f'<figure class="plot-figure"><div class="scrolls zooms" tabindex="0">'
        f'<img src="{source}" width="{width}" alt="{html.escape(alt)}"></div>'
        f"<figcaption>{escape(caption)} {links(caption, {'PDF': vectors.getvalue()})}</figcaption></figure>",
        f"[Figure] {caption}",
    )
