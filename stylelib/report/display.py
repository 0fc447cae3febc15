"""Sentences, tables and figures: HTML in a notebook or on a page, and plain text in a script.

Everything given is escaped, so a corpus's text stays text whether it holds HTML, MyST or `$`.
"""

import html
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display

from stylelib.errors import listed as listed
from stylelib.errors import number
from stylelib.files import shortened as shortened
from stylelib.measures import Estimate
from stylelib.report.downloads import as_csv, as_latex, data_address, offers, slug, whole_intervals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 170
STYLE_SHEET = Path(__file__).with_name("display.css")
# Only our own markup can match, since whatever is shown has been escaped.
_CAPTIONED = re.compile(r'<figure class="(table|plot)-figure">(.*?)<figcaption>(.*?)</figcaption>', re.DOTALL)
_MOST_LABELS = 4  # As many as the style sheet stacks.
_page: ContextVar[list[str] | None] = ContextVar("page", default=None)
_published = False


def mark_published(published: bool) -> None:
    """Say whether the tables and figures that this notebook shows from now on are the published study's."""
    global _published
    _published = published


def _source(published: bool | None) -> str:
    # A collected page, such as a report card, is not the notebook's.
    marked = _published and _page.get() is None if published is None else published
    return "From stylelib's published study." if marked else ""


def escape(text: object) -> str:
    # JupyterLab typesets maths in any output, but never across the edge of an element.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(str(text)))


def show_html(markup: str, plain: str) -> None:
    markup = f'<div class="stylelib mathjax_ignore">{markup}</div>'
    if (page := _page.get()) is not None:
        page.append(markup)
    elif get_ipython():
        display({"text/html": markup, "text/plain": plain}, raw=True)
    else:
        print(plain, end="\n\n")


@contextmanager
def collected() -> Iterator[list[str]]:
    """Inside this block, what would be shown goes into a list of HTML."""
    page: list[str] = []
    before = _page.set(page)
    try:
        yield page
    finally:
        _page.reset(before)


def _linked(text: str, links: Mapping[str, str] | None) -> str:
    """`text` as HTML, in which each phrase of `links` leads to its address."""
    text, to = (
        whole_intervals(text, " "),
        {whole_intervals(key, " "): at for key, at in (links or {}).items()},
    )
    if not to:
        return escape(text)
    phrases = "|".join(map(re.escape, sorted(to, key=len, reverse=True)))
    return "".join(
        f'<a href="{html.escape(to[piece])}">{escape(piece)}</a>' if place % 2 else escape(piece)
        for place, piece in enumerate(re.split(rf"(?<![\w.])({phrases})(?!\w)", text))
    )


def say(text: str | Mapping[str, str], *, lead: str = "", links: Mapping[str, str] | None = None) -> None:
    """A paragraph of computed prose, after `lead` in bold; or one for each lead and text of a mapping.

    `links` gives an address for some of its phrases, as in `{"the grid": "masking.ipynb#anova"}`.
    """
    if not isinstance(text, str):
        for own, paragraph in text.items():
            say(paragraph, lead=own, links=links)
        return
    bold = f"<strong>{escape(lead)}</strong> " if lead else ""
    show_html(f"<p>{bold}{_linked(text, links)}</p>", f"{lead} {text}".strip())


def show_figure(figure: "Figure", caption: str, *, alt: str, published: bool | None = None) -> None:
    """A captioned figure with a link to its PDF. A script prints only its words: use `figure.savefig`.

    `alt` says what it draws, for a reader who cannot see it. `published` is as in `show_table`.
    """
    from stylelib.report.plots import GREY, style

    image, vectors, engine = io.BytesIO(), io.BytesIO(), figure.get_layout_engine()
    with style():
        if source := _source(published):
            figure.supxlabel(source, x=0.005, ha="left", size=7, color=GREY)
        figure.savefig(image, format="png", dpi=DPI)
        # Laying it out is most of the work, and is now done.
        figure.set_layout_engine(None if engine is None else "none")
        figure.savefig(vectors, format="pdf", dpi=2 * DPI, metadata={"CreationDate": None})
        figure.set_layout_engine(engine)
    address, width = data_address(image.getvalue(), "image/png"), round(100 * figure.get_figwidth())
    show_html(
        f'<figure class="plot-figure"><div class="scrolls zooms" tabindex="0">'
        f'<img src="{address}" width="{width}" alt="{html.escape(alt)}"></div><figcaption>{escape(caption)} '
        f"{offers(caption, {'PDF': vectors.getvalue()}, source)}</figcaption></figure>",
        f"[Figure] {caption} {source}".strip(),
    )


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


def _markup(text: str, kind: str, links: Mapping[str, str] | None) -> str:
    if kind == "number":
        # Where the table would be too wide, an interval moves under its value.
        return re.sub(r"\[.*\]", r'<span class="interval">\g<0></span>', escape(text))
    lines = [_linked(line, links) for line in text.split("\n")]
    return "".join(f"<div>{line}</div>" for line in lines) if len(lines) > 1 else lines[0]


def _kind(values: list[Any]) -> str:
    """A column's class in the style sheet."""
    if any(isinstance(value, Real | Estimate) and value == value for value in values):
        return "number"
    return "prose" if any(len(str(value)) > 32 for value in values) else "label-text"


def _grid(rows: list[list[str]], kinds: list[str], links: Mapping[str, str] | None) -> str:
    """The columns of short text before the first of numbers are the rows' labels, which stay in sight."""
    leading = next((place for place, kind in enumerate(kinds) if kind != "label-text"), 0)
    labels = min(_MOST_LABELS, max(1, leading))

    def row(cells: Iterable[str], tag: str, scope: str = "") -> str:
        marked = (
            f'<{tag}{scope} class="{kind}{" row-label" * (place < labels)}">'
            f"{_markup(text, kind, links)}</{tag}>"
            for place, (text, kind) in enumerate(zip(cells, kinds, strict=True))
        )
        return f"<tr>{''.join(marked)}</tr>"

    head, body = row(rows[0], "th", ' scope="col"'), "".join(row(cells, "td") for cells in rows[1:])
    shape = f"--labels: {labels}; --others: {max(1, len(kinds) - labels)}"
    table = f'<table style="{shape}"><thead>{head}</thead><tbody>{body}</tbody></table>'
    return f'<div class="scrolls" tabindex="0">{table}</div>'


def show_table(
    table: pd.DataFrame,
    caption: str,
    formats: Mapping[str, str] | str = "",
    *,
    folded: bool = False,
    links: Mapping[str, str] | None = None,
    published: bool | None = None,
) -> None:
    """A captioned table with links to its CSV and LaTeX.

    `formats` are format specs by column, or "p" for p values. A named index is shown as columns, and a dash
    marks a missing value. A `folded` table opens on a click. A `published` one says, in its downloads too,
    that it is the published study's; by default that follows the notebook's parameter of the same name.
    `links` is as in `say`.
    """
    table = table.reset_index(drop=not any(table.index.names))
    specs = [formats if isinstance(formats, str) else formats.get(name, "") for name in table]
    specs = [spec or "p" * (name in ("p", "Holm p")) for spec, name in zip(specs, table, strict=True)]
    kinds = [_kind(table[name].tolist()) for name in table]
    cells = [[_cell(*pair) for pair in zip(row, specs, strict=True)] for row in table.itertuples(index=False)]
    rows = [[str(name) for name in table], *cells]
    source = _source(published)
    csv, whole = as_csv(table.assign(provenance=source) if source else table), f"{caption} {source}".strip()
    # The byte-order mark tells Excel that the file is UTF-8.
    files = {"CSV": csv.encode("utf-8-sig"), "LaTeX": as_latex(rows, kinds, whole).encode()}
    grid = _grid(rows, kinds, links)
    if folded:
        grid = f"<details><summary>Show {len(table)} rows</summary>{grid}</details>"
    show_html(
        f'<figure class="table-figure"><figcaption>{escape(caption)} {offers(caption, files, source)}'
        f"</figcaption>{grid}</figure>",
        f"{whole}\n{pd.DataFrame(cells, columns=table.columns).to_string(index=False)}",
    )


def show_highlights(tokens: pd.DataFrame, caption: str) -> None:
    """`tokens` has a row for each piece of `text`, with its `document`, `kind` and `effect`."""
    largest = tokens["effect"].abs().max() or 1

    def shaded(text: str, kind: str, effect: float) -> str:
        if not abs(effect) > largest / 50:
            return escape(text)
        # Translucent, to suit a light page and a dark one. The line tells the signs apart without colour.
        colour, line = ("0 114 178", "none") if effect > 0 else ("213 94 0", "underline")
        look = f"background: rgb({colour} / {abs(effect) / largest / 2:.2f}); text-decoration: {line}"
        title = html.escape(f"{kind}: {effect:+.4f}")
        return f'<mark style="color: inherit; {look}" title="{title}">{escape(text)}</mark>'

    caption = f"{caption} {_source(None)}".strip()
    documents = [rows for _, rows in tokens.groupby("document")]
    paragraphs = "".join(
        f'<p style="white-space: pre-wrap">{"".join(map(shaded, rows.text, rows.kind, rows.effect))}</p>'
        for rows in documents
    )
    show_html(
        f'<figure class="plot-figure">{paragraphs}<figcaption>{escape(caption)}</figcaption></figure>',
        "\n".join([*("".join(rows["text"]) for rows in documents), caption]),
    )


def _hardware(machine: dict[str, Any]) -> str:
    return (
        f"{machine['cores']} cores of {machine['processor']} (device {machine['device']}, transformers in "
        f"{machine['precision']})"
    )


def show_record(record: dict[str, Any], folder: Path | None) -> None:
    """What made a page, and where its measurements are."""
    changed, workers, profile = record["changed"], record.get("workers"), record["parameters"].get("profile")
    say(
        f"These results were computed on {record['finished'][:10]}"
        + (f" under the profile {profile}" if profile else "")
        + (f", with other values for {listed(f'“{name}”' for name in changed)}" if changed else "")
        + f", on {_hardware(record['hardware'])}. "
        + (f"UAR ran on a cluster's workers, with {listed(map(_hardware, workers))}. " if workers else "")
        + (f"The measurements are in {'/'.join(folder.parts[-4:])}." if folder else "")
    )
    used: list[Any] = [("notebook", record["notebook"], record["code"])] if "code" in record else []
    used += [("corpus", *item) for item in record["corpora"].items()]
    used += [("model", model, revision.split()[0][:12]) for model, revision in record["models"].items()]
    used += [("library", *item) for item in record["libraries"].items()]
    table = pd.DataFrame(used, columns=["kind", "name", "version"])
    table["name"] = table["name"].map(shortened)
    show_table(table, "Fingerprints, model revisions and library versions.", folded=True)


class Numbering:
    """Numbers one page's pieces of HTML, in order. A notebook cannot, since its cells run in any order."""

    def __init__(self, page: str) -> None:
        self._page = html.escape(page)
        self._seen: Counter[str] = Counter()

    def __call__(self, markup: str) -> str:
        return _CAPTIONED.sub(self._number, markup)

    def _number(self, found: re.Match[str]) -> str:
        kind, body, caption = found.groups()
        word = "table" if kind == "table" else "figure"
        # From its words and not its number, so that a link outlives a new table above it.
        anchor = f"{word}-{slug(html.unescape(re.sub('<span class=.downloads.*|<[^>]*>', '', caption)))}"
        self._seen.update([word, anchor])
        number, anchor = self._seen[word], anchor + f"-{self._seen[anchor]}" * (self._seen[anchor] > 1)
        caption = re.sub(r'(?<=<a download=")[^".]*', lambda _: f"{self._page}-{word}-{number}", caption)
        label = (
            f'<a class="numbered" href="#{anchor}" title="Link to this {word}">{word.title()} {number}.</a>'
        )
        return f'<figure class="{kind}-figure" id="{anchor}">{body}<figcaption>{label} {caption}</figcaption>'


def whole_page(parts: Iterable[str]) -> str:
    """Pieces of HTML as one file, whose title is their first heading."""
    body = "\n".join(map(Numbering("report"), parts))
    title = html.escape(html.unescape(found[1])) if (found := re.search(r"<h1>([^<]*)", body)) else "stylelib"
    style = "".join(path.read_text("utf-8") for path in (STYLE_SHEET.with_name("page.css"), STYLE_SHEET))
    return STYLE_SHEET.with_name("page.html").read_text("utf-8").format(title=title, style=style, body=body)
