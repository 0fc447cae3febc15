"""`stylelib attribute`: the likeliest author of each text in some files."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stylelib.card._attribution.attributing import attribute_among, load_candidates
from stylelib.card._attribution.explaining import explain_attribution, save_page
from stylelib.card._attribution.passages import load_reader, read
from stylelib.card._files import require_room, write_files
from stylelib.corpora import read_unlabelled
from stylelib.errors import StylelibError
from stylelib.report import as_csv

_PRINTED = ["author", "margin", "reliability", "unlike", "4-grams", "Delta"]


def attribute_command(
    paths: Sequence[Path],
    corpus: str,
    encoder: str,
    *,
    hints: Mapping[str, Any],
    out: Path | None,
    explain: Path | None,
    tagger: str,
    trust_remote_code: bool,
) -> str:
    """The main columns, to print. `out` gets them all as CSV, and `explain` a page of reasons."""
    for path, ending in ((out, ".csv"), (explain, ".html")):
        if path and path.suffix.lower() != ending:
            raise StylelibError(f"{path.name} would be a {ending} file: end its name in {ending}.")
        if path:
            require_room(path.expanduser().parent, [path.name])
    texts = read_unlabelled(paths, hints.get("text"))
    readers = load_reader(encoder, trust_remote_code)
    candidates = load_candidates(corpus, hints, readers)
    questioned = [read([text], readers) for text in texts]
    table = attribute_among(questioned, candidates, readers).set_axis(texts.index)
    if out:
        # The byte-order mark tells Excel that the file is UTF-8.
        write_files(out.expanduser().parent, {out.name: "\ufeff" + as_csv(table.reset_index())})
    if explain:
        filled = {label: text for label, text in zip(texts.index, questioned, strict=True) if text}
        found = explain_attribution(list(filled.values()), candidates, readers[0], tagger)
        parts = [
            f"<h2>{html.escape(label)}</h2>{one._repr_html_()}"
            for label, one in zip(filled, found, strict=True)
        ]
        save_page(explain, ["<h1>Why each text goes to its author</h1>", *parts])
    printed = table[_PRINTED].map(lambda cell: _printable(cell) if isinstance(cell, str) else cell)
    return printed.reset_index().to_string(index=False, float_format="{:.3f}".format, na_rep="–")


def _printable(name: str) -> str:
    """A name from the corpus must not drive the terminal."""
    return name if name.isprintable() else ascii(name)
