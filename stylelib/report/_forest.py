"""The verdicts at a glance."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from stylelib._runtime.wording import number
from stylelib.claims import CLAIMS, Claim, Parts
from stylelib.report._style import GREY, WIDTH, style

_OURS: dict[str, Any] = {"color": "#0072B2", "marker": "o", "markersize": 3.2}
_THEIRS: dict[str, Any] = {
    "color": "#D55E00",
    "marker": "D",
    "markersize": 4,
    "markerfacecolor": "white",
    "linestyle": "",
}
_MARGIN = "#d5eee2"
_VERDICTS = {"holds": "#006b4d", "does not hold": "#a33c00"}
# In inches: a part's line, the paper's, the scale under them, and the legend.
_PART, _PAPER, _SCALE, _LEGEND = 0.062, 0.12, 0.17, 0.35


def _draw(axis: Axes, claim: Claim, parts: Parts, top: float, bottom: float) -> None:
    """One claim on a scale of its own, which runs from 0 to 1 across the axis."""
    theirs = [] if isinstance(claim.theirs, str) else list(claim.theirs().values())
    margins = [end for end in (claim.low, claim.high) if np.isfinite(end)]
    shown = np.array([*theirs, *margins, *np.ravel(list(parts.values()))])
    least, most = np.nanmin(shown), np.nanmax(shown)
    room = 0.1 * (most - least) or 0.1

    def across(values: object) -> np.ndarray:
        return np.interp(np.asarray(values, float), [least - room, most + room], [0, 1])

    floor = bottom - _SCALE
    axis.fill_between(across([claim.low, claim.high]), top, floor, color=_MARGIN, linewidth=0)
    axis.vlines(across(margins), top, floor, color=_VERDICTS["holds"], linewidth=0.7)
    axis.hlines(floor, 0, 1, color=GREY, linewidth=0.6)
    ends = [end for end in (least, most) if np.abs(across(margins) - across(end)).min() > 0.13]
    for tick in [*margins, *ends]:
        axis.plot([across(tick)] * 2, [floor, floor + 0.025], color=GREY, linewidth=0.6)
        label = number(tick, claim.spec if tick else ".0f")
        axis.text(float(across(tick)), floor + 0.035, label, ha="center", va="top", size=7.5)
    spare = floor - top - _PAPER * bool(theirs) - _PART * len(parts)
    heights = top + spare / 2 + _PART * (np.arange(len(parts)) + 0.5)
    values, lows, highs = across(list(parts.values())).reshape(-1, 3).T
    axis.hlines(heights, lows, highs, color=_OURS["color"], linewidth=1.1)
    axis.plot(values, heights, linestyle="", **_OURS)
    axis.plot(across(theirs), [floor - (_PAPER + spare) / 2] * len(theirs), **_THEIRS)


@style()
def forest_plot(judged: pd.DataFrame) -> Figure:
    """A row for each claim that `verdicts` has judged: our intervals, the paper's figures and the margin."""
    edges = np.cumsum([0, *(_PART * max(2, len(parts)) + _PAPER + _SCALE for parts in judged["parts"])])
    height = edges[-1] + _LEGEND
    figure = Figure(figsize=(WIDTH, height))
    axis = figure.add_axes((0.42, 0, 0.43, edges[-1] / height), xlim=(0, 1), ylim=(edges[-1], 0))
    axis.set_axis_off()
    for (key, found), top, bottom in zip(judged.iterrows(), edges, edges[1:], strict=False):
        claim, middle, verdict = CLAIMS[key], (top + bottom - _SCALE) / 2, found["verdict"]
        _draw(axis, claim, found["parts"], top, bottom)
        axis.text(-0.03, middle, textwrap.fill(claim.text, 44), ha="right", va="center", size=9)
        colour, weight = (_VERDICTS[verdict], "bold") if verdict in _VERDICTS else ("black", "normal")
        axis.text(1.03, middle, verdict, va="center", size=8.5, color=colour, weight=weight)
    handles = {
        "ours, with its 95% interval": Line2D([], [], **_OURS),
        "the paper's figure": Line2D([], [], **_THEIRS),
        "where the claim says it lies": Patch(color=_MARGIN),
    }
    figure.legend(handles.values(), handles, loc="upper center", ncols=3)
    return figure
