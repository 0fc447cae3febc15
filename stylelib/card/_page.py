"""An executed notebook as one HTML file, with no code and nothing to fetch."""

import html
from pathlib import Path

import nbformat
from markdown_it import MarkdownIt

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
{body}
</main>
</body>
</html>
"""


def standalone_page(executed: Path) -> str:
    """The notebook's prose and what it showed, under its first heading, without cells tagged `book-only`."""
    cells = nbformat.read(executed, as_version=4).cells
    markdown, parts = MarkdownIt(), []
    for cell in cells:
        if "book-only" in cell.metadata.get("tags", []):
            continue
        if cell.cell_type == "markdown":
            parts.append(markdown.render(cell.source))
        # What was only printed stays out, since a user's encoder may print the corpus.
        shown = (output.data for output in cell.get("outputs", []) if "data" in output)
        for data in shown:
            if "text/html" in data:
                parts.append(data["text/html"])
            elif "image/png" in data:
                parts.append(f'<img alt="A figure" src="data:image/png;base64,{data["image/png"]}">')
    return _PAGE.format(
        title=html.escape(cells[0].source.partition("\n")[0].lstrip("# ")),
        style=Path(__file__).with_name("page.css").read_text(encoding="utf-8"),
        body="\n".join(parts),
    )
