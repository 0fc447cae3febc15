"""The verdicts at a glance."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from stylelib.claims import CLAIMS, Claim
from stylelib.errors import number
from stylelib.report._style import GREY, WIDTH, style

_OURS: dict[str, Any] = {"color": "#0072B2", "marker": "o", "markersize": 4.5}
_PARTS: dict[str, Any] = {"color": "#0072B2", "marker": "|", "markersize": 4.5, "alpha": 0.7, "linestyle": ""}
_THEIRS: dict[str, Any] = {
    "color": "#D55E00",
    "marker": "D",
    "markersize": 4,
    "markerfacecolor": "white",
    "linestyle": "",
}
_MARGIN = "#d5eee2"
_VERDICTS = {"holds": "#006b4d", "does not hold": "#a33c00"}
# In inches: a claim's row, the scale under it, and the legend.
_ROW, _SCALE, _LEGEND = 0.25, 0.17, 0.5


def _draw(axis: Axes, claim: Claim, found: pd.Series, top: float) -> None:
    """One claim on a scale of its own, which runs from 0 to 1 across the axis."""
    theirs = [] if (figure := claim.their_pooled()) is None else [figure]
    pooled, parts = found["pooled"] or [np.nan] * 3, [part.value for part in found["parts"].values()]
    margins = [end for end in (claim.low, claim.high) if np.isfinite(end)]
    shown = np.array([*theirs, *margins, *pooled, *parts])
    least, most = np.nanmin(shown), np.nanmax(shown)
    room = 0.1 * (most - least) or 0.1

    def across(values: object) -> np.ndarray:
        return np.interp(np.asarray(values, float), [least - room, most + room], [0, 1])

    floor = top + _ROW
    axis.fill_between(across([claim.low, claim.high]), top, floor, color=_MARGIN, linewidth=0)
    axis.vlines(across(margins), top, floor, color=_VERDICTS["holds"], linewidth=0.7)
    axis.hlines(floor, 0, 1, color=GREY, linewidth=0.6)
    ends = [end for end in (least, most) if np.abs(across(margins) - across(end)).min() > 0.13]
    for tick in [*margins, *ends]:
        axis.plot([across(tick)] * 2, [floor, floor + 0.025], color=GREY, linewidth=0.6)
        label = number(tick, claim.spec if tick else ".0f")
        axis.text(float(across(tick)), floor + 0.035, label, ha="center", va="top", size=7.5)
    value, low, high = across(pooled)
    axis.hlines(top + 0.3 * _ROW, low, high, color=_OURS["color"], linewidth=1.4)
    axis.plot(value, top + 0.3 * _ROW, **_OURS)
    if len(parts) > 1:
        axis.plot(across(parts), [top + 0.74 * _ROW] * len(parts), **_PARTS)
    axis.plot(across(theirs), [top + 0.74 * _ROW] * len(theirs), **_THEIRS)


@style()
def forest_plot(judged: pd.DataFrame) -> Figure:
    """A row for each claim that `verdicts` has judged: our figure, the paper's and the margin."""
    rows = len(judged) * (_ROW + _SCALE)
    figure = Figure(figsize=(WIDTH, rows + _LEGEND))
    axis = figure.add_axes((0.42, 0, 0.43, rows / (rows + _LEGEND)), xlim=(0, 1), ylim=(rows, 0))
    axis.set_axis_off()
    for place, (key, found) in enumerate(judged.iterrows()):
        claim, top, verdict = CLAIMS[key], place * (_ROW + _SCALE), found["verdict"]
        _draw(axis, claim, found, top)
        axis.text(-0.03, top + _ROW / 2, textwrap.fill(claim.text, 44), ha="right", va="center", size=9)
        colour, weight = (_VERDICTS[verdict], "bold") if verdict in _VERDICTS else ("black", "normal")
        axis.text(1.03, top + _ROW / 2, verdict, va="center", size=8.5, color=colour, weight=weight)
    handles = {
        "ours, pooled, with its 95% interval": Line2D([], [], **_OURS),
        "our parts, such as the domains": Line2D([], [], **_PARTS),
        "the paper's figure, pooled": Line2D([], [], **_THEIRS),
        "where the claim says it lies": Patch(color=_MARGIN),
    }
    figure.legend(handles.values(), handles, loc="upper center", ncols=2)
    return figure
