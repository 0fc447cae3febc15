"""The files that a page's captions link to."""

import base64
import io
import re
import shutil
import subprocess

import pandas as pd

PDFLATEX = shutil.which("pdflatex")


def files(page):
    """The content of each download under `page`, by its name."""
    links = page.select("figcaption a[download]")
    return {link["download"]: base64.b64decode(link["href"].partition(",")[2]) for link in links}


def of_kind(figure, ending):
    [content] = (content for name, content in files(figure).items() if name.endswith(ending))
    return content


def _agrees(shown, stored):
    """Whether `stored` rounds to the number `shown`."""
    digits = shown.replace("−", "-").replace(",", "").removesuffix("%")
    scale = 100 if shown.endswith("%") else 1
    if digits.startswith("<"):
        return float(stored) < float(digits[1:])
    mantissa, _, exponent = digits.partition("e")
    step = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    return abs(float(digits) - scale * float(stored or "nan")) <= 0.5001 * step


def missing_from_csv(figure):
    """The cells on the page that its CSV lacks, or has otherwise."""
    stored = pd.read_csv(io.BytesIO(of_kind(figure, ".csv")), dtype=str, keep_default_na=False)
    names, missing = [cell.text for cell in figure.select("th")], []
    for row, (_, values) in zip(figure.select("tbody tr"), stored.iterrows(), strict=True):
        for name, cell in zip(names, row.select("td"), strict=True):
            text, value = cell.get_text().strip(), values[name]
            numbers = re.findall(r"(?:<\s)?[−+]?\d[\d,]*(?:\.\d+)?(?:e[−+]\d+)?%?", text.replace(", ", " "))
            if "".join(value.split()) in (plain := "".join(text.split()), f"'{plain}"):
                continue
            parts = [value, values.get(f"{name} low"), values.get(f"{name} high")]
            if not (all(map(_agrees, numbers, parts)) if numbers else value in ("", "inf", "-inf")):
                missing.append((name, text, value))
    return missing


def compiled(named, folder):
    """The log of a document with all these tables and figures. It stops at LaTeX's first error."""
    for name, content in named.items():
        (folder / name).write_bytes(content)
    commands = {".tex": r"\input", ".pdf": r"\noindent\includegraphics[width=0.8\linewidth]"}
    body = [rf"{commands[name[-4:]]}{{{name}}}\clearpage" for name in named if name[-4:] in commands]
    start = [
        r"\documentclass{article}",
        r"\usepackage{array,booktabs,graphicx,longtable}",
        r"\begin{document}",
    ]
    (folder / "paper.tex").write_text("\n".join([*start, *body, r"\end{document}"]))
    command = [PDFLATEX, "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout
