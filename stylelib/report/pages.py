"""What a whole page adds to its tables and figures: their numbers, their anchors and their style."""

import html
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from stylelib.report.downloads import slug

STYLE_SHEET = Path(__file__).with_name("display.css")
# Only our own markup can match, since whatever is shown has been escaped.
_CAPTIONED = re.compile(r'<figure class="(table|plot)-figure">(.*?)<figcaption>(.*?)</figcaption>', re.DOTALL)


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


def page(parts: Iterable[str]) -> str:
    """Pieces of HTML as one file, whose title is their first heading."""
    body = "\n".join(map(Numbering("report"), parts))
    title = html.escape(html.unescape(found[1])) if (found := re.search(r"<h1>([^<]*)", body)) else "stylelib"
    style = "".join(path.read_text("utf-8") for path in (STYLE_SHEET.with_name("page.css"), STYLE_SHEET))
    return STYLE_SHEET.with_name("page.html").read_text("utf-8").format(title=title, style=style, body=body)
