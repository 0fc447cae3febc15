import pandas as pd
import pytest

from stylelib.measures import Estimate
from stylelib.report import cross_plot, radar_plot


def test_a_radar_takes_the_probes_table_and_spans_its_family_means():
    errors = pd.DataFrame({"family": list("aabbc"), "mse": [0.7, 0.9, 1.0, None, 0.9]})
    [axis] = radar_plot(errors, value="mse", spoke="family").axes
    assert list(axis.lines[-1].get_ydata()) == pytest.approx([0.8, 1.0, 0.9, 0.8])
    assert 0.7 < axis.get_ylim()[0] < 0.8 and axis.get_ylim()[1] > 1


def test_a_cross_plot_writes_nothing_among_its_points():
    point = {"x": Estimate(0, 0, 0.1), "y": Estimate(1, 0.9, 1), "encoder": "a", "title": ""}
    [axis] = cross_plot(pd.DataFrame([point]), x="x", y="y", hue="encoder", panel="title").axes
    assert len(axis.lines) == 4 and not axis.texts
