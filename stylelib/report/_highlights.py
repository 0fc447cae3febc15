"""A text whose words are shaded by how much each counts."""

import html

import pandas as pd

from stylelib.report._display import escape, show_html

# Translucent, so that the text stays legible on a light page and on a dark one.
_FOR, _AGAINST = "0 114 178", "213 94 0"
_DARKEST = 0.5


def show_highlights(tokens: pd.DataFrame, caption: str) -> None:
    """`tokens` has a row for each piece of `text`, with its `document`, `kind` and `effect`."""
    largest = tokens["effect"].abs().max() or 1

    def shaded(text: str, kind: str, effect: float) -> str:
        if not abs(effect) > largest / 50:
            return escape(text)
        # The line tells the two signs apart without colour.
        colour, line = (_FOR, "none") if effect > 0 else (_AGAINST, "underline")
        look = f"background: rgb({colour} / {_DARKEST * abs(effect) / largest:.2f}); text-decoration: {line}"
        title = html.escape(f"{kind}: {effect:+.4f}")
        return f'<mark style="color: inherit; {look}" title="{title}">{escape(text)}</mark>'

    documents = [rows for _, rows in tokens.groupby("document")]
    paragraphs = "".join(
        f'<p style="white-space: pre-wrap">{"".join(map(shaded, rows.text, rows.kind, rows.effect))}</p>'
        for rows in documents
    )
    show_html(
        f'<figure class="plot-figure">{paragraphs}<figcaption>{escape(caption)}</figcaption></figure>',
        "\n".join([*("".join(rows["text"]) for rows in documents), caption]),
    )
