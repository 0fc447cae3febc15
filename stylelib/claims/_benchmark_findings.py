"""What the benchmarks chapter finds."""

import pandas as pd

from stylelib.claims._claim import Findings
from stylelib.errors import listed


def race_findings(races: pd.DataFrame, unit: str, gap: str) -> Findings:
    """Each step against its baseline. `unit` is what its size counts, and `gap` a template for its gap."""
    return {
        f"{row['step']}.": f"On {row['size']:,} {unit} it takes {row['seconds']:.1f} s against "
        f"{row['usual seconds']:.1f} s, which is {row['usual seconds'] / row['seconds']:.1f} times as fast. "
        f"{gap.format(row['gap'])}"
        for row in races.to_dict("records")
    }


def benchmark_findings(races: pd.DataFrame, largest: pd.DataFrame, scale: float) -> str:
    """Which `races`, indexed by step, and which of the `largest` tasks miss their limits."""
    slow = races.index[races["speed-up"] < races["aim"]]
    apart = races.index[~(races["gap"] <= races["allowed"])]  # An undefined gap is no agreement.
    heavy = largest.loc[largest["GB"] > largest["allowed GB"], "task"]
    checks = [
        (slow, "fall short of their aims", "Every step meets its aim."),
        (
            apart,
            "differ from their baselines by more than is allowed",
            "Every step agrees with its baseline.",
        ),
        (heavy, "take more memory than allowed", "The largest tasks fit their memory."),
    ]
    sentences = [f"These {fault}: {listed(names)}." if len(names) else fine for names, fault, fine in checks]
    if scale < 1:
        sentences.append(
            f"The inputs were {scale:.0%} of their usual size, so fixed costs weigh more than the aims allow "
            "for."
        )
    return " ".join(sentences)
