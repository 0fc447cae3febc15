"""The decision rules for Wang et al.'s claims about paraphrasing and new tasks (§6 and §7)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from stylelib.claims._claim import Claim, Parts, Tables
from stylelib.claims._papers import reported
from stylelib.measures import bootstrap_mean, bootstrap_mrr, interval, kendall

Drop = Callable[[Any], Any]

_SBERT = "SBERT among `baselines`"


def absolute(mrr: Any) -> Any:
    return mrr["Orig"] - mrr["Para"]


def relative(mrr: Any) -> Any:
    return 1 - mrr["Para"] / mrr["Orig"]


def _beyond_sbert(drop: Drop, tables: Tables) -> Parts:
    parts = {}
    for domain, rows in tables["ranks"].groupby("domain", sort=False):
        if "SBERT" in (mrr := bootstrap_mrr(rows, ["encoder", "version"])):
            parts[str(domain)] = interval(drop(mrr["UAR"]) - drop(mrr["SBERT"]))
    return parts


def _their_beyond_sbert(drop: Drop) -> dict[str, float]:
    drops = drop(reported("wang-table-1").set_index(["encoder", "domain"]))
    return (drops["UAR"] - drops["SBERT"]).to_dict()


def _beside_mrpc(measure: str, tables: Tables) -> Parts:
    if "references" not in tables or not len(mrpc := tables["references"].query("source == 'MRPC+'")):
        return {}
    human = bootstrap_mean(mrpc.assign(pair=range(len(mrpc))), measure, "source", over="pair")["MRPC+"]
    # The two samples are independent, so their replicates must not move together.
    human = pd.Series([human.iloc[0], *np.random.default_rng(0).permutation(human.iloc[1:])])
    queries = tables["quality"].query("kept").groupby(["domain", "query"], sort=False)[measure].mean()
    return {
        str(domain): interval(bootstrap_mean(rows, measure, "domain", over="query")[domain] / human)
        for domain, rows in queries.reset_index().groupby("domain", sort=False)
    }


def _overlap(tables: Tables) -> Parts:
    ranks = tables["ranks"].query("encoder == 'UAR'")
    moves = ranks.pivot_table("rank", ["domain", "query"], "version", aggfunc="median", sort=False)
    moves["BERTScore"] = tables["quality"].query("kept").groupby(["domain", "query"])["BERTScore"].mean()
    return {
        str(domain): kendall(rows["BERTScore"], rows["Para"] - rows["Orig"]).effect
        for domain, rows in moves.groupby("domain", sort=False)
    }


def growth(drop: Drop, tables: Tables) -> Parts:
    fewest, most = tables["growing"]["authors"].agg(["min", "max"])
    if fewest == most:
        return {}
    mrr = bootstrap_mrr(tables["growing"], ["authors", "version"])
    return {f"{fewest:,} to {most:,}": interval(drop(mrr[most]) - drop(mrr[fewest]))}


def _their_growing(drop: Drop) -> dict[str, float]:
    drops = drop(reported("wang-table-2").set_index("authors"))
    return {f"{drops.index[0]} to {drops.index[-1]}": drops.iloc[-1] - drops.iloc[0]}


def growing_uars(eer: pd.DataFrame) -> list[str]:
    """The UARs' labels, smallest first."""
    uars = (name for name in eer["encoder"].unique() if name.startswith("UAR "))
    return sorted(uars, key=lambda name: int(name.split()[-1]))


def error_gaps(task: str, rival: str, tables: Tables) -> Parts:
    """At each group size, the largest UAR's EER less that of "SBERT" or of the "smallest" UAR."""
    eer = tables["eer"][tables["eer"]["task"] == task]
    uars = growing_uars(eer)
    if (rival := uars[0] if rival == "smallest" else rival) not in set(eer["encoder"]) - {uars[-1]}:
        return {}
    parts = {}
    for size, rows in eer.groupby("size"):
        draws = rows.pivot(index="replicate", columns="encoder", values="eer")
        parts[f"groups of {size}"] = interval(draws[uars[-1]] - draws[rival])
    return parts


def _paraphrase(
    text: str, section: str, figure: str, ours: Any, theirs: Any, needs: str = "", **margin: Any
) -> Claim:
    return Claim(text, f"Wang §{section}", figure, ("paraphrase",), ours, theirs, needs, **margin)


def _task(text: str, figure: str, task: str, rival: str, **margin: Any) -> Claim:
    ours = partial(error_gaps, task, rival)
    needs = _SBERT if rival == "SBERT" else "UARs of two sizes"
    theirs = "so at every size; no figures printed"
    return Claim(text, "Wang §7", figure, ("generalisation",), ours, theirs, needs, spec="+.3f", **margin)


CLAIMS = {
    "paraphrase": _paraphrase(
        "Paraphrasing hurts UAR more than SBERT",
        "6.2",
        "UAR's drop in MRR minus SBERT's",
        partial(_beyond_sbert, absolute),
        partial(_their_beyond_sbert, absolute),
        needs=_SBERT,
        low=0,
        spec="+.2f",
    ),
    "paraphrase-share": _paraphrase(
        "It also takes a larger share of UAR's score",
        "6.2, restated",
        "The share that UAR loses minus SBERT's",
        partial(_beyond_sbert, relative),
        partial(_their_beyond_sbert, relative),
        needs=_SBERT,
        low=0,
        spec="+.0%",
    ),
    # "As good as" is not worse by a tenth. Being better goes against no claim.
    "mrpc-meaning": _paraphrase(
        "The paraphrases keep the meaning as well as MRPC's",
        "6.3",
        "The BERTScore of those chosen, as a share of MRPC+'s,",
        partial(_beside_mrpc, "BERTScore"),
        "“overlap substantially”",
        needs="mrpc among `references`",
        low=0.9,
    ),
    "mrpc-form": _paraphrase(
        "They change the wording as much as MRPC's",
        "6.3",
        "Their edit distance as a share of MRPC+'s",
        partial(_beside_mrpc, "edit distance"),
        "“overlap substantially”",
        needs="mrpc among `references`",
        low=0.9,
    ),
    "overlap": _paraphrase(
        "The drop is unrelated to BERTScore",
        "6.4",
        "Kendall's τ of BERTScore and the change in rank",
        _overlap,
        lambda: dict(reported("wang-figure-6").to_numpy()),
        low=-0.1,
        high=0.1,
        spec="+.2f",
    ),
    "growing": _paraphrase(
        "More training authors, a larger drop",
        "6.5",
        "The largest UAR's drop minus the smallest's",
        partial(growth, absolute),
        partial(_their_growing, absolute),
        needs="UARs of two sizes",
        low=0,
        spec="+.2f",
    ),
    "growing-share": _paraphrase(
        "More training authors, a larger share lost",
        "6.5, restated",
        "The share that the largest UAR loses minus the smallest's",
        partial(growth, relative),
        partial(_their_growing, relative),
        needs="UARs of two sizes",
        low=0,
        spec="+.0%",
    ),
    "topic": _task("SBERT wins on topic", "UAR's equal error rate minus SBERT's", "topic", "SBERT", low=0),
    "style": _task("UAR wins on style", "UAR's equal error rate minus SBERT's", "style", "SBERT", high=0),
    "broad-styles": _task(
        "More training authors, worse on broad styles",
        "The largest UAR's equal error rate minus the smallest's",
        "style",
        "smallest",
        low=0,
    ),
}
