import pandas as pd
import pytest

from stylelib.cli import main
from stylelib.runs._recompute import compare

PUBLISHED = pd.DataFrame({"schema": ["a", "a", "b", "b"], "query": [0, 1, 0, 1], "rank": [1.0, 2, 4, 4]})


@pytest.mark.parametrize(
    ("fresh", "sentence"),
    [
        (PUBLISHED[::-1], "0 of 4 rows differ."),
        (PUBLISHED[2:], "0 of 2 rows differ."),
        (PUBLISHED.assign(rank=[1, 2, 2, 4]), "1 of 4 rows differ, and an MRR by at most 0.12."),
        (PUBLISHED.assign(schema=[*"aacc"]), "0 of 2 rows differ; 2 more have no published row."),
        (PUBLISHED.assign(schema="c"), "none of the 4 rows has a published one to compare with."),
    ],
)
def test_ranks_are_matched_by_their_labels(fresh, sentence):
    assert compare(fresh, PUBLISHED) == sentence


def test_rows_without_labels_are_matched_in_order():
    published = pd.DataFrame({"x": [0.5, None, 1.0], "y": [1.0, 2.0, 3.0]})
    assert (
        compare(published.assign(y=[1, 2, 3.25]), published) == "1 of 3 rows differ, by at most 0.25 (in y)."
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["maskin"], "did you mean 'masking'"),
        (["masking", "-p", "published", "true"], "would recompute nothing"),
        (["masking", "-p", "seed", "1"], "did you mean 'seeds'"),
    ],
)
def test_a_mistake_stops_it_before_any_work(home, capsys, arguments, message):
    assert main(["recompute", *arguments]) == 2
    assert message in capsys.readouterr().err
