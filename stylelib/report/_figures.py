"""The book's kinds of figure. Each takes a tidy table and the names of its columns, as seaborn does."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FixedLocator, LogLocator, NullLocator, StrMethodFormatter

from stylelib.report._style import GREY, add_legend, looks, panels, style


def _by(table: pd.DataFrame, column: str) -> list[tuple[Any, pd.DataFrame]]:
    return list(table.groupby(column, sort=False))


def _log_axis(axis: Any, which: str) -> None:
    axis.set(**{f"{which}scale": "log"})
    # The default labels are maths, which the style turns off.
    getattr(axis, f"{which}axis").set(
        major_formatter=StrMethodFormatter("{x:,g}"), minor_locator=NullLocator()
    )


@style()
def dot_plot(table: pd.DataFrame, *, x: str, y: str, hue: str, panel: str, columns: int = 2) -> Figure:
    """A row for each `y`, with a dot and its interval for each `hue`. `x` is a column of estimates."""
    table = table[table[x].notna()]
    rows, series = list(table[y].unique()), looks(table[hue])
    groups = _by(table, panel)
    height = 0.85 + len(rows) * (0.14 + 0.08 * len(series))
    figure, axes = panels((title for title, _ in groups), columns=columns, height=height, sharey=True)
    for axis, (_, group) in zip(axes, groups, strict=True):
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
    named = {name if isinstance(name, str) else f"{hue} = {name}": look for name, look in series.items()}
    add_legend(figure, {name: Line2D([], [], **look) for name, look in named.items()})
    return figure


@style()
def cross_plot(table: pd.DataFrame, *, x: str, y: str, hue: str, panel: str) -> Figure:
    """A point for each `hue` with its intervals along both axes, and the line where `y` equals `x`."""
    series, groups = looks(table[hue]), _by(table, panel)
    figure, axes = panels((title for title, _ in groups), columns=2, height=3.6)
    for axis, (_, group) in zip(axes, groups, strict=True):
        for name, across, up in zip(group[hue], group[x], group[y], strict=True):
            line = {"color": series[name]["color"], "linewidth": 1.1}
            axis.plot(across[1:], [up.value] * 2, **line)
            axis.plot([across.value] * 2, up[1:], **line)
            axis.plot(across.value, up.value, markersize=6.5, markeredgecolor="white", **series[name])
        numbers = np.nan_to_num([*group[x], *group[y]])
        low, high = min(0, numbers.min()), max(0.05, numbers.max())
        ends = (low - 0.04 * (high - low), high + 0.06 * (high - low))
        axis.plot(ends, ends, color=GREY, linewidth=0.7, linestyle="--", zorder=0)
        axis.set(xlabel=x, ylabel=y, xlim=ends, ylim=ends)
    add_legend(figure, {name: Line2D([], [], linestyle="", **look) for name, look in series.items()})
    return figure


@style()
def band_plot(table: pd.DataFrame, *, x: str, y: str, hue: str, panel: str, log: bool = False) -> Figure:
    """A line for each `hue`. If `y` is a column of estimates, it has markers and a band for the interval."""
    series, groups = looks(table[hue]), _by(table, panel)
    figure, axes = panels((title for title, _ in groups), columns=2, height=2.9, sharey=True)
    handles = {}
    for axis, (_, group) in zip(axes, groups, strict=True):
        for name, line in _by(group, hue):
            values, look = np.array(line[y].tolist()), series[name]
            if values.ndim == 2:
                axis.fill_between(
                    line[x], values[:, 1], values[:, 2], color=look["color"], alpha=0.15, linewidth=0
                )
                [handles[name]] = axis.plot(line[x], values[:, 0], markersize=4, **look)
                if len(line) == 1:  # Its band has no width.
                    axis.vlines(line[x], values[:, 1], values[:, 2], color=look["color"], linewidth=1.1)
            else:
                [handles[name]] = axis.plot(line[x], values, markersize=4, markevery=0.2, **look)
        if log:
            _log_axis(axis, "x")
            counted = (group[x] % 1 == 0).all()
            axis.xaxis.set_major_locator(
                FixedLocator(group[x].unique()) if counted else LogLocator(subs=(1, 2, 5))
            )
        axis.set(xlabel=x, ylabel=y if axis in axes[::2] else "")
        axis.grid(axis="y")
    add_legend(figure, handles)
    return figure


@style()
def scatter_plot(table: pd.DataFrame, *, x: str, y: str, hue: str, panel: str, ranks: bool = False) -> Figure:
    """Points, with a line where `y` is 0; or, for `ranks`, log axes and the line where `y` equals `x`."""
    series, groups = looks(table[hue]), _by(table, panel)
    figure, axes = panels((title for title, _ in groups), columns=2, height=2.8, sharex=True, sharey=ranks)
    for axis, (_, group) in zip(axes, groups, strict=True):
        for name, points in _by(group, hue):
            # Tens of thousands of points would make one blot, so beyond 500 they shrink and fade.
            scale = min(1, (500 / len(points)) ** 0.4)
            axis.scatter(
                points[x],
                points[y],
                s=18 * scale,
                alpha=0.6 * scale,
                linewidths=0,
                rasterized=scale < 0.5,
                **series[name],
            )
        if ranks:
            _log_axis(axis, "x")
            _log_axis(axis, "y")
            ends = [1, table[[x, y]].max(axis=None)]
            axis.plot(ends, ends, color=GREY, linewidth=0.8)
        else:
            axis.axhline(0, color=GREY, linewidth=0.8)
        axis.set(xlabel=x, ylabel=y)
        axis.tick_params(labelbottom=True, labelleft=True)
    add_legend(figure, {name: Line2D([], [], linestyle="", **look) for name, look in series.items()})
    return figure


@style()
def density_plot(table: pd.DataFrame, *, values: list[str], hue: str) -> Figure:
    """A panel for each column of `values`, with an outline histogram for each `hue`."""
    series = looks(table[hue])
    figure, axes = panels([""] * len(values), columns=2, height=2.6)
    lines = {
        name: {"color": look["color"], "linestyle": ["-", "--", "-.", ":"][row % 4]}
        for row, (name, look) in enumerate(series.items())
    }
    for axis, column in zip(axes, values, strict=True):
        bins = np.histogram_bin_edges(table[column], 24)
        for name, group in _by(table, hue):
            seaborn.histplot(
                x=group[column].to_numpy(),
                bins=bins,
                stat="density",
                element="step",
                fill=False,
                ax=axis,
                **lines[name],
            )
        axis.set(xlabel=column, ylabel="density")
    add_legend(figure, {name: Line2D([], [], **line) for name, line in lines.items()})
    return figure


@style()
def gradient_plot(table: pd.DataFrame, *, x: str, y: str, values: list[str], row: str) -> Figure:
    """A map for each `row`, once for each column of `values` and coloured by its percentile."""
    groups = _by(table, row)
    titles = [name if not place else "" for place in range(len(groups)) for name in values]
    figure, axes = panels(titles, columns=len(values), height=1.55)
    for place, axis in enumerate(axes):
        (name, points), column = groups[place // len(values)], place % len(values)
        # Percentiles, because one outlier would wash out a scale of raw frequencies.
        shades = 100 * points[values[column]].rank(pct=True)
        dots = axis.scatter(
            points[x], points[y], c=shades, s=9, linewidths=0, cmap="viridis", vmin=0, vmax=100
        )
        axis.set(xticks=[], yticks=[], ylabel="" if column else str(name))
        seaborn.despine(ax=axis, left=True, bottom=True)
    figure.colorbar(dots, ax=axes, location="bottom", shrink=0.4, aspect=30, label="percentile among authors")
    return figure
