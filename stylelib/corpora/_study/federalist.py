"""The Federalist papers: a hard-wrapped file a paper, with neither heading nor signature."""

import pandas as pd

from stylelib.corpora._study.filters import Counts, decoded
from stylelib.corpora._study.sources import Files
from stylelib.corpora._table import documents_table

# The rest are Hamilton's.
_AUTHORS = {
    **dict.fromkeys([10, 14, *range(37, 49)], "Madison"),
    **dict.fromkeys([2, 3, 4, 5, 64], "Jay"),
    **dict.fromkeys([*range(49, 59), 62, 63], "disputed"),
}
_JOINT = (18, 19, 20)


def build(files: Files, counts: Counts) -> pd.DataFrame:
    """A row a paper, on one line, since this copy's breaks are not the writers'."""
    papers = {int(name[2:4]): " ".join(decoded(path.read_bytes()).split()) for name, path in files.items()}
    counts["papers"] = {"rows": len(papers)}
    rows = [
        {"author": _AUTHORS.get(number, "Hamilton"), "text": text, "work": f"No. {number}"}
        for number, text in papers.items()
        if number not in _JOINT
    ]
    counts["without the joint ones"] = {"rows": len(rows)}
    return documents_table(rows)
