import pandas as pd

from stylelib.claims import benchmark_findings, race_findings


def test_a_race_gives_its_speed_up_and_gap():
    row = {"step": "ranks", "size": 20_000, "usual seconds": 9.0, "seconds": 2.0, "gap": 0.25}
    assert race_findings(pd.DataFrame([row]), "targets", "The gap is {:.2f}.") == {
        "ranks.": "On 20,000 targets it takes 2.0 s against 9.0 s, which is 4.5 times as fast. "
        "The gap is 0.25."
    }


def test_only_what_misses_its_limit_is_named():
    races = pd.DataFrame(
        {"speed-up": [2, 1.9, 3, 3], "aim": 2, "gap": [0.1, 0, 0.2, None], "allowed": 0.1},
        index=["just enough", "slow", "wrong", "undefined"],
    )
    largest = pd.DataFrame(
        {"task": ["fits", "help", "heavy"], "GB": [2, None, 3], "allowed GB": [2, None, 2]}
    )
    assert benchmark_findings(races[:1], largest[:2], 1) == (
        "Every step meets its aim. Every step agrees with its baseline. The largest tasks fit their memory."
    )
    assert benchmark_findings(races, largest, 0.25) == (
        "These fall short of their aims: slow. These differ from their baselines by more than is allowed: "
        "wrong and undefined. These take more memory than allowed: heavy. The inputs were 25% of their usual "
        "size, so fixed costs weigh more than the aims allow for."
    )
