"""One look for every figure. An encoder keeps its colour from chapter to chapter."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import seaborn
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH = 7.4
GREY = "#666666"
# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers differ as well.
_PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_FIXED = {
    "UAR": "#0072B2",
    "SBERT": "#D55E00",
    "Content-Info": "#009E73",
    "Ngram Doc2Vec": "#CC79A7",
    "USE": "#000000",
    "character 4-grams": "#009E73",
    "Burrows's Delta": "#CC79A7",
    "Random": GREY,
    "untrained": GREY,
    "MRPC+": "#000000",
    "MRPC-": GREY,
}


@contextmanager
def style() -> Iterator[None]:
    settings = {
        **seaborn.axes_style("ticks"),
        **seaborn.plotting_context("paper", font_scale=1.05),
        "font.sans-serif": ["DejaVu Sans"],
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.7,
        "grid.color": "#e6e6e6",
        "figure.constrained_layout.h_pad": 0.07,
        "figure.constrained_layout.w_pad": 0.07,
        "legend.frameon": False,
        # Journals refuse the default, Type 3 fonts.
        "pdf.fonttype": 42,
        # Labels can come from a user's corpus, where `$` is a dollar.
        "text.parse_math": False,
    }
    with matplotlib.rc_context(settings):
        yield


def looks(names: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """A colour and a marker for each name. UARs of growing size get darkening shades of UAR's blue."""
    names = list(dict.fromkeys(names))
    family = [name for name in names if re.fullmatch(r"UAR \d+", str(name))]
    blues = seaborn.blend_palette(["#56B4E9", "#0072B2", "#002A4A"], len(family) or 1)
    colours: dict[Any, Any] = _FIXED | dict(zip(family, blues, strict=False))
    spare = cycle([colour for colour in _PALETTE if colour not in [colours.get(name) for name in names]])
    return {
        name: {"color": colours.get(name) or next(spare), "marker": marker}
        for name, marker in zip(names, cycle("osD^vPX"), strict=False)
    }


def panels(
    titles: Iterable[Any], *, columns: int, height: float, **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure with a titled panel for each title. `height` is one row's."""
    titles = list(titles)
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure(
        figsize=(WIDTH if columns > 1 else 0.7 * WIDTH, height * rows + 0.4), layout="constrained"
    )
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    for axis, title in zip(axes, titles, strict=False):
        axis.set_title(str(title))
    for axis in axes[len(titles) :]:
        axis.remove()
    return figure, list(axes[: len(titles)])


def add_legend(figure: Figure, handles: dict[Any, Any]) -> None:
    if len(handles) > 1:
        # About 14 characters fit in an inch, and a label's marker takes the room of 6.
        room = 14 * figure.get_figwidth() / (6 + sum(len(str(name)) for name in handles) / len(handles))
        columns = math.ceil(len(handles) / math.ceil(len(handles) / max(1, int(room))))
        figure.legend(
            handles.values(), map(str, handles), loc="outside upper center", ncols=columns, columnspacing=1.2
        )
