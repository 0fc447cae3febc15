"""Tables as CSV and LaTeX, and links that carry their files, so that a page needs no other."""

import base64
import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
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
_PAGE_OF_LINES = 24  # With room for each to wrap.


def slug(caption: str) -> str:
    """The first telling words of a caption, as part of a name."""
    words = [word for word in re.findall("[a-z0-9]+", caption.lower()) if word not in _SMALL_WORDS]
    return "-".join(words[:4]) or "untitled"


def whole_intervals(text: str, before: str = "") -> str:
    """With no line break inside an interval, nor in what comes `before` it."""
    return re.sub(before + r"\[[−+\d.%]+, [−+\d.%]+\]", lambda found: found[0].replace(" ", "\u00a0"), text)


def data_address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def offers(caption: str, files: Mapping[str, bytes], source: str) -> str:
    found = (
        f'<a download="{slug(caption)}.{_KINDS[kind][0]}" href="{data_address(content, _KINDS[kind][1])}">'
        f"{kind}</a>"
        for kind, content in files.items()
    )
    return f'<span class="downloads">{" ".join([source, *found]).strip()}</span>'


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


def _columns(rows: Sequence[Sequence[str]], kinds: Sequence[str], room: int) -> str:
    """Plain columns if they fit in `room` characters, and otherwise paragraphs that share the line."""
    columns = ["\n".join(column) for column in zip(*rows, strict=True)]
    # A column's margins take as much as two characters.
    least = np.array([max(map(len, re.split("[ \n]|(?<=-)", text))) + 2 for text in columns])
    most = np.array([min(room // 2, max(map(len, text.split("\n"))) + 2) for text in columns]).clip(least)
    if most.sum() <= room and "prose" not in kinds and not any("\n" in cell for row in rows for cell in row):
        return "".join("r" if kind == "number" else "l" for kind in kinds)
    wanted = most - least
    widths = least + wanted * np.clip((room - least.sum()) / max(1, wanted.sum()), 0, 1)
    return "".join(
        rf">{{\ragged{'left' if kind == 'number' else 'right'}\arraybackslash}}"
        rf"p{{\dimexpr{width / room:.3f}\linewidth-2\tabcolsep}}"
        for kind, width in zip(kinds, widths, strict=True)
    )


def as_latex(rows: Sequence[Sequence[str]], kinds: Sequence[str], caption: str) -> str:
    """The page's heading and cells as a booktabs table, which fits the line and may run over pages."""
    height = sum(max((cell.count("\n") for cell in row), default=0) + 1 for row in rows)
    long = height > _PAGE_OF_LINES
    if height <= _PAGE_OF_LINES // 2:  # Whole intervals narrow the labels, which then need room to wrap.
        rows = [[whole_intervals(cell) for cell in row] for row in rows]
    head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    # Many tables' captions start alike.
    label = f"tab:{slug(caption)}-{zlib.crc32(repr(rows).encode()) % 10**4}"
    title = rf"\caption{{{_latex(' '.join(caption.split()))}}}\label{{{label}}}"
    top, narrow = [r"\toprule", head, r"\midrule"], r"\setlength{\tabcolsep}{3pt}"
    if "p{" in (columns := _columns(rows, kinds, 86 if long else 78)):  # Space tells wrapped rows apart.
        body = ["\n\\addlinespace\n".join(body)]
    if long:
        lines = [rf"\begingroup\scriptsize{narrow}", rf"\begin{{longtable}}{{{columns}}}"]
        lines += [title + r" \\", *top, r"\endfirsthead", *top, r"\endhead", *body]
        lines += [r"\bottomrule", r"\end{longtable}", r"\endgroup"]
    else:
        lines = [r"\begin{table}", title, rf"\smallskip\centering\footnotesize{narrow}"]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", *top, *body]
        lines += [r"\bottomrule", r"\end{tabular}}", r"\end{table}"]
    needs = [r"% Needs \usepackage{array,booktabs,graphicx,longtable}."]
    needs += ["% Other scripts and emoji need LuaLaTeX or XeLaTeX, with a font that has them."]
    return "\n".join([*needs, *lines, ""])
