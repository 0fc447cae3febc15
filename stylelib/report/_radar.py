"""Terreau et al.'s radar chart."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stylelib.report._style import GREY, add_legend, looks, panels, style

_DASHES = ("-", (0, (5, 2)), (0, (1, 1.5)), (0, (6, 2, 1, 2)))


@style()
def radar_plot(table: pd.DataFrame, *, value: str, spoke: str, hue: str = "", panel: str = "") -> Figure:
    """A closed line for each `hue`, through its mean `value` on each `spoke`. A dark ring marks 1.

    The scale spans the values and not 0, since errors near 1 would otherwise lie on top of one another.
    """
    table = table.assign(**{"": ""})
    means = table.groupby([table[panel].rename("panel"), table[hue].rename("hue"), spoke], sort=False)[
        value
    ].mean()
    series, spokes, titles = looks(table[hue]), list(table[spoke].unique()), list(table[panel].unique())
    dashes = dict(zip(series, cycle(_DASHES), strict=False))
    height = 3.1 if len(titles) > 1 else 4.2
    figure, axes = panels(titles, columns=2, height=height, subplot_kw={"projection": "polar"})
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    low, high = min(0.9, means.min()), max(1.0, means.max())
    inner, outer = max(0, low - 0.25 * (high - low)), high + 0.04 * (high - low)
    rings = [
        ring for ring in MaxNLocator(4, steps=[1, 2, 5]).tick_values(inner, outer) if inner < ring < outer
    ]
    handles = {}
    axis: Any
    for axis, title in zip(axes, titles, strict=True):
        axis.plot(np.linspace(0, 2 * np.pi, 200), np.ones(200), color="#333333", linewidth=0.8)
        for name, line in means.xs(title).groupby(level="hue", sort=False):
            radii = line.droplevel("hue").reindex([*spokes, spokes[0]])
            [handles[name]] = axis.plot(angles, radii, markersize=3.5, linestyle=dashes[name], **series[name])
        # Half a step round from upright keeps every label clear of the title and the next panel.
        axis.set(
            theta_offset=np.pi / 2 - angles[1] / 2, theta_direction=-1, rlabel_position=-180 / len(spokes)
        )
        axis.set_xticks(angles[:-1], [str(name).replace("_", " ") for name in spokes])
        axis.set(yticks=rings, ylim=(inner, outer))
        axis.tick_params(axis="y", labelsize=7, labelcolor=GREY)
        axis.tick_params(axis="x", pad=-1)
        for angle, label in zip(angles, axis.get_xticklabels(), strict=False):
            label.set(horizontalalignment="left" if angle + angles[1] / 2 < np.pi else "right", fontsize=8)
        axis.spines["polar"].set_visible(False)
        axis.grid(True, color="#cccccc")
    add_legend(figure, handles)
    return figure
