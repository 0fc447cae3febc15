"""Tables as CSV and LaTeX, and links that carry their files, so that a page needs no other."""

import base64
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from stylelib.measures import Estimate

_KINDS = {"CSV": ("csv", "text/csv"), "LaTeX": ("tex", "text/x-tex"), "PDF": ("pdf", "application/pdf")}
_SMALL_WORDS = {"a", "an", "and", "at", "by", "for", "in", "is", "it", "of", "on", "s", "that", "the", "to"}
_LATEX = {mark: f"\\{mark}" for mark in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    # After the end of a row, these two would be taken for its options.
    "[": "{[}",
    "*": "{*}",
    "\u00a0": "~",
    "\r": " ",
    "−": "$-$",
    "′": "$'$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "✓": r"$\surd$",
    "✗": r"$\times$",
    **{letter: f"$\\{unicodedata.name(letter).split()[-1].lower()}$" for letter in "αβδητχ"},
    "Δ": r"$\Delta$",
}
_PAGE_OF_LINES = 40


def slug(caption: str) -> str:
    """The first telling words of a caption, as part of a name."""
    words = [word for word in re.findall("[a-z0-9]+", caption.lower()) if word not in _SMALL_WORDS]
    return "-".join(words[:4]) or "untitled"


def data_address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def links(caption: str, files: Mapping[str, bytes]) -> str:
    found = (
        f'<a download="{slug(caption)}.{_KINDS[kind][0]}" href="{data_address(content, _KINDS[kind][1])}">'
        f"{kind}</a>"
        for kind, content in files.items()
    )
    return f'<span class="downloads">{" ".join(found)}</span>'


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


def _latex(text: str) -> str:
    """`text` as LaTeX prints it, with no two hyphens or quotes joined into another sign."""
    escaped = re.sub(r"([-',])(?=\1)", r"\1{}", "".join(_LATEX.get(mark, mark) for mark in text))
    return re.sub(r"\s*\n\s*", r" \\newline{}", escaped.strip())


def as_latex(rows: Sequence[Sequence[str]], kinds: Sequence[str], caption: str) -> str:
    """The page's heading and cells as a booktabs table, which shrinks to the line or runs over pages."""
    broken = [any("\n" in cell for cell in column) for column in zip(*rows, strict=True)]
    wraps = [kind == "prose" or lines for kind, lines in zip(kinds, broken, strict=True)]
    paragraph = rf">{{\raggedright\arraybackslash}}p{{{min(0.5, 0.75 / max(1, sum(wraps))):.2f}\linewidth}}"
    columns = "".join(
        paragraph if wrap else "r" if kind == "number" else "l"
        for kind, wrap in zip(kinds, wraps, strict=True)
    )
    head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    title = rf"\caption{{{_latex(' '.join(caption.split()))}}}\label{{tab:{slug(caption)}}}"
    if sum(max((cell.count("\n") for cell in row), default=0) + 1 for row in rows) > _PAGE_OF_LINES:
        top = [r"\toprule", head, r"\midrule"]
        lines = [r"\begingroup\scriptsize\setlength{\tabcolsep}{3pt}", rf"\begin{{longtable}}{{{columns}}}"]
        lines += [title + r" \\", *top, r"\endfirsthead", *top, r"\endhead", *body]
        lines += [r"\bottomrule", r"\end{longtable}", r"\endgroup"]
    else:
        lines = [r"\begin{table}", r"\centering\small", title]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    needs = [r"% Needs \usepackage{array,booktabs,graphicx,longtable}."]
    needs += ["% Other scripts and emoji need LuaLaTeX or XeLaTeX, with a font that has them."]
    return "\n".join([*needs, *lines, ""])
