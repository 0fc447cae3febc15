"""The book's kinds of figure. Each takes a tidy table and the names of its columns, as seaborn does."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, LogLocator, MaxNLocator, NullLocator, StrMethodFormatter

Looks = dict[Any, dict[str, Any]]  # For each name, how matplotlib is to draw it.

WIDTH = 7.4
BLUE, RED, GREEN, PINK, BLACK, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#666666"
# Okabe and Ito's palette, which colour-blind readers can tell apart. Markers differ as well.
_PALETTE = (BLUE, "#E69F00", GREEN, PINK, "#56B4E9", RED, BLACK)
# An encoder keeps its colour from chapter to chapter.
_FIXED = {
    BLUE: ["UAR"],
    RED: ["SBERT"],
    GREEN: ["Content-Info", "character 4-grams"],
    PINK: ["Ngram Doc2Vec", "Burrows's Delta"],
    BLACK: ["USE", "MRPC+"],
    "#E69F00": ["style"],
    GREY: ["Random", "untrained", "MRPC-"],
}
# Matplotlib's own font has no Chinese, Japanese or Korean, so those come from any of these that is installed.
_EAST_ASIAN = ("Noto Sans CJK JP", "WenQuanYi Micro Hei", "Arial Unicode MS", "Hiragino Sans GB")
_DASHES = ("-", (0, (5, 2)), (0, (1, 1.5)), (0, (6, 2, 1, 2)))


@contextmanager
def style() -> Iterator[None]:
    settings = {
        **seaborn.axes_style("ticks"),
        **seaborn.plotting_context("paper", font_scale=1.05),
        "font.family": ["DejaVu Sans", *filter(set(get_font_names()).__contains__, _EAST_ASIAN)],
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


def _looks(names: Iterable[Any]) -> Looks:
    """A colour and a marker for each name. UARs of growing size get darkening shades of UAR's blue."""
    names = list(dict.fromkeys(names))
    family = [name for name in names if re.fullmatch(r"UAR \d+", str(name))]
    blues = seaborn.blend_palette(["#56B4E9", BLUE, "#002A4A"], len(family) or 1)
    colours: dict[Any, Any] = {name: colour for colour, fixed in _FIXED.items() for name in fixed}
    colours |= zip(family, blues, strict=False)
    spare = cycle([colour for colour in _PALETTE if colour not in [colours.get(name) for name in names]])
    return {
        name: {"color": colours.get(name) or next(spare), "marker": marker}
        for name, marker in zip(names, cycle("osD^vPX"), strict=False)
    }


def _by(table: pd.DataFrame, column: str) -> list[tuple[Any, pd.DataFrame]]:
    return list(table.groupby(column, sort=False))


def _panels(
    parts: list[tuple[Any, Any]], legend: Looks, height: float, columns: int = 2, **options: Any
) -> tuple[Figure, list[tuple[Any, Any]]]:
    """A figure with a legend, and for each title and data its panel and that data. `height` is a row's."""
    columns = min(columns, len(parts))
    rows, width = math.ceil(len(parts) / columns), WIDTH if columns > 1 else 0.7 * WIDTH
    figure = Figure(figsize=(width, height * rows + 0.4), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    for axis, (title, _) in zip(axes, parts, strict=False):
        axis.set_title(str(title))
    for axis in axes[len(parts) :]:
        axis.remove()
    if len(labels := list(map(str, legend))) > 1:
        # About 14 characters fit in an inch, and a label's marker takes the room of 6.
        room = max(1, int(14 * width / (6 + np.mean(list(map(len, labels))))))
        across = math.ceil(len(labels) / math.ceil(len(labels) / room))
        handles = [Line2D([], [], **look) for look in legend.values()]
        figure.legend(handles, labels, loc="outside upper center", ncols=across, columnspacing=1.2)
    return figure, [(axis, data) for axis, (_, data) in zip(axes, parts, strict=False)]


def _unjoined(series: Looks) -> Looks:
    return {name: look | {"linestyle": ""} for name, look in series.items()}


def _log_scale(axis: Any, which: str) -> None:
    axis.set(**{f"{which}scale": "log"})
    # The default labels are maths, which the style turns off.
    ticks = getattr(axis, f"{which}axis")
    ticks.set(major_formatter=StrMethodFormatter("{x:,g}"), minor_locator=NullLocator())


@style()
def dot_plot(table: pd.DataFrame, *, x: str, y: str, hue: str, panel: str, columns: int = 2) -> Figure:
    """A row for each `y`, with a dot and its interval for each `hue`. `x` is a column of estimates.

    A column named "share" is drawn in percent, on one scale for all panels.
    """
    table = table[table[x].notna()]
    rows, series = list(table[y].unique()), _looks(table[hue])
    named = {name if isinstance(name, str) else f"{hue} = {name}": look for name, look in series.items()}
    height = 0.85 + len(rows) * (0.14 + 0.08 * len(series))
    figure, panels = _panels(_by(table, panel), named, height, columns, sharey=True)
    for axis, group in panels:
        shown = list(group[hue].unique())
        for name, label, (value, low, high) in zip(group[hue], group[y], group[x], strict=True):
            place = rows.index(label) + 0.7 * ((shown.index(name) + 0.5) / len(shown) - 0.5)
            axis.plot([low, high], [place, place], color=series[name]["color"], linewidth=1.3)
            axis.plot(value, place, markersize=4.5, **series[name])
        axis.set_yticks(range(len(rows)), map(str, rows))
        axis.set(xlabel=x, ylim=(len(rows) - 0.5, -0.5))
        if axis.get_xlim()[0] < 0 < axis.get_xlim()[1] and min(low for _, low, _ in group[x]) < 0:
            axis.axvline(0, color=GREY, linewidth=0.8)
        axis.set_xlim(min(0, axis.get_xlim()[0]), max(0, axis.get_xlim()[1]))
        axis.grid(axis="x")
    if x == "share":
        ends = [end for axis, _ in panels for end in axis.get_xlim()]
        for axis, _ in panels:
            axis.set_xlim(min(ends), max(ends))
            axis.xaxis.set_major_formatter(StrMethodFormatter("{x:.0%}"))
    return figure


@style()
def band_plot(table: pd.DataFrame, *, x: str, y: str, hue: str, panel: str, log: bool = False) -> Figure:
    """A line for each `hue`. If `y` is a column of estimates, it has markers and a band for the interval."""
    series = _looks(table[hue])
    figure, panels = _panels(_by(table, panel), series, 2.9, sharey=True)
    for place, (axis, group) in enumerate(panels):
        for name, line in _by(group, hue):
            values, *ends = np.array(line[y].tolist()).reshape(len(line), -1).T
            axis.plot(line[x], values, markersize=4, markevery=None if ends else 0.2, **series[name])
            if ends and len(line) > 1:
                axis.fill_between(line[x], *ends, color=series[name]["color"], alpha=0.15, linewidth=0)
            elif ends:  # A single point's band would have no width.
                axis.vlines(line[x], *ends, color=series[name]["color"], linewidth=1.1)
        if log:
            _log_scale(axis, "x")
            ticks = FixedLocator(group[x].unique()) if all(group[x] % 1 == 0) else LogLocator(subs=(1, 2, 5))
            axis.xaxis.set_major_locator(ticks)
        axis.set(xlabel=x, ylabel="" if place % 2 else y)
        axis.grid(axis="y")
    return figure


@style()
def scatter_plot(table: pd.DataFrame, *, x: str, y: str, hue: str, panel: str, ranks: bool = False) -> Figure:
    """Points, with a line where `y` is 0; or, for `ranks`, log axes and the line where `y` equals `x`."""
    series = _looks(table[hue])
    figure, panels = _panels(_by(table, panel), _unjoined(series), 2.8, sharex=True, sharey=ranks)
    for axis, group in panels:
        for name, points in _by(group, hue):
            # Tens of thousands of points would make one blot, so beyond 500 they shrink and fade.
            scale = min(1, (500 / len(points)) ** 0.4)
            look = series[name] | {"s": 18 * scale, "alpha": 0.6 * scale, "rasterized": scale < 0.5}
            axis.scatter(points[x], points[y], linewidths=0, **look)
        if ranks:
            _log_scale(axis, "x")
            _log_scale(axis, "y")
            ends = [1, table[[x, y]].max(axis=None)]
            axis.plot(ends, ends, color=GREY, linewidth=0.8)
        else:
            axis.axhline(0, color=GREY, linewidth=0.8)
        axis.set(xlabel=x, ylabel=y)
        axis.tick_params(labelbottom=True, labelleft=True)
    return figure


@style()
def density_plot(table: pd.DataFrame, *, values: list[str], hue: str) -> Figure:
    """A panel for each column of `values`, with an outline histogram for each `hue`."""
    dashed = zip(_looks(table[hue]).items(), cycle(_DASHES), strict=False)
    lines = {name: {"color": look["color"], "linestyle": dashes} for (name, look), dashes in dashed}
    figure, panels = _panels([("", column) for column in values], lines, 2.6)
    for axis, column in panels:
        bins = np.histogram_bin_edges(table[column], 24)
        for name, group in _by(table, hue):
            axis.hist(group[column], bins, density=True, histtype="step", linewidth=1.2, **lines[name])
        axis.set(xlabel=column, ylabel="density")
    return figure


@style()
def gradient_plot(table: pd.DataFrame, *, x: str, y: str, values: list[str], row: str) -> Figure:
    """A map for each `row`, once for each column of `values` and coloured by its percentile."""
    maps = [(*group, column) for group in _by(table, row) for column in values]
    titles = values + [""] * (len(maps) - len(values))
    figure, panels = _panels(list(zip(titles, maps, strict=True)), {}, 1.55, len(values))
    for axis, (name, points, column) in panels:
        # Percentiles, because one outlier would wash out a scale of raw frequencies.
        shades = 100 * points[column].rank(pct=True)
        dots = axis.scatter(points[x], points[y], 9, shades, linewidths=0, cmap="viridis", vmin=0, vmax=100)
        axis.set(xticks=[], yticks=[], ylabel=str(name) if column == values[0] else "", frame_on=False)
    label = "percentile among authors"
    figure.colorbar(dots, ax=figure.axes, location="bottom", shrink=0.4, aspect=30, label=label)
    return figure


@style()
def radar_plot(table: pd.DataFrame, *, value: str, spoke: str, hue: str = "", panel: str = "") -> Figure:
    """A closed line for each `hue`, through its mean `value` on each `spoke`. A dark ring marks 1.

    The scale spans the values and not 0, since errors near 1 would otherwise lie on top of one another.
    """
    table = table.assign(**{"": ""})
    dashed = zip(_looks(table[hue]).items(), cycle(_DASHES), strict=False)
    series = {name: look | {"linestyle": dashes, "markersize": 3.5} for (name, look), dashes in dashed}
    groups, spokes = _by(table, panel), list(table[spoke].unique())
    figure, panels = _panels(groups, series, 3.1 if len(groups) > 1 else 4.2, subplot_kw={"polar": True})
    means = table.groupby([table[panel], table[hue], spoke])[value].mean()
    low, high = min(0.9, means.min()), max(1.0, means.max())
    inner, outer = max(0, low - 0.25 * (high - low)), high + 0.04 * (high - low)
    rings = MaxNLocator(4, steps=[1, 2, 5]).tick_values(inner, outer)
    angles, step = np.linspace(0, 2 * np.pi, len(spokes) + 1, retstep=True)
    for axis, group in panels:
        axis.plot(np.linspace(0, 2 * np.pi, 200), np.ones(200), color="#333333", linewidth=0.8)
        for name, line in _by(group, hue):
            axis.plot(angles, line.groupby(spoke)[value].mean().reindex([*spokes, spokes[0]]), **series[name])
        # Half a step round from upright keeps every label clear of the title and the next panel.
        axis.set(theta_offset=(np.pi - step) / 2, theta_direction=-1, rlabel_position=-180 / len(spokes))
        axis.set_xticks(angles[:-1], [str(name).replace("_", " ") for name in spokes])
        axis.set(yticks=[ring for ring in rings if inner < ring < outer], ylim=(inner, outer))
        axis.tick_params(axis="y", labelsize=7, labelcolor=GREY)
        axis.tick_params(axis="x", pad=-1)
        for angle, label in zip(angles, axis.get_xticklabels(), strict=False):
            label.set(horizontalalignment="left" if angle + step / 2 < np.pi else "right", fontsize=8)
        axis.spines["polar"].set_visible(False)
        axis.grid(True, color="#cccccc")
    return figure
