"""The decision rules for Wang et al.'s claims about paraphrasing and new tasks (§6 and §7)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from stylelib.claims._claim import ALIKE, Claim, Draws, Tables, least, mean_in_step
from stylelib.claims._papers import reported
from stylelib.measures import REPLICATES, bootstrap_mean, bootstrap_mrr, kendall

Drop = Callable[[Any], Any]

_SBERT = "SBERT among `baselines`"


def absolute(mrr: Any) -> Any:
    return mrr["Orig"] - mrr["Para"]


def relative(mrr: Any) -> Any:
    return 1 - mrr["Para"] / mrr["Orig"]


def _whole(mrr: Any) -> Any:
    return mrr["whole episodes"]


def _drops(tables: Tables) -> Draws:
    mrr = bootstrap_mrr(tables["ranks"].query("encoder == 'UAR'"), "version", within="domain")
    return {domain: absolute(mrr[domain]) for domain in mrr.columns.unique("domain")}


def _their_drops() -> dict[str, float]:
    return absolute(reported("wang-table-1").set_index(["encoder", "domain"]))["UAR"].to_dict()


def _beyond_sbert(drop: Drop, tables: Tables) -> Draws:
    parts = {}
    for domain, rows in tables["ranks"].groupby("domain", sort=False):
        if "SBERT" in (mrr := bootstrap_mrr(rows, ["encoder", "version"])):
            parts[str(domain)] = drop(mrr["UAR"]) - drop(mrr["SBERT"])
    return parts


def _their_beyond_sbert(drop: Drop) -> dict[str, float]:
    drops = drop(reported("wang-table-1").set_index(["encoder", "domain"]))
    return (drops["UAR"] - drops["SBERT"]).to_dict()


def _beside_mrpc(measure: str, tables: Tables) -> Draws:
    if "references" not in tables or not len(mrpc := tables["references"].query("source == 'MRPC+'")):
        return {}
    human = bootstrap_mean(mrpc.assign(pair=range(len(mrpc))), measure, "source", over="pair")["MRPC+"]
    # The two samples are independent, so their replicates must not move together.
    human = pd.Series([human.iloc[0], *np.random.default_rng(0).permutation(human.iloc[1:])])
    queries = tables["quality"].query("kept").groupby(["domain", "query"], sort=False)[measure].mean()
    return {
        str(domain): bootstrap_mean(rows, measure, "domain", over="query")[domain] / human
        for domain, rows in queries.reset_index().groupby("domain", sort=False)
    }


def _overlap(tables: Tables) -> Draws:
    ranks = tables["ranks"].query("encoder == 'UAR'")
    moves = ranks.pivot_table("rank", ["domain", "query"], "version", aggfunc="median", sort=False)
    moves["BERTScore"] = tables["quality"].query("kept").groupby(["domain", "query"])["BERTScore"].mean()
    rng = np.random.default_rng(0)
    return {
        str(domain): _tau_draws(rows["BERTScore"], rows["Para"] - rows["Orig"], rng)
        for domain, rows in moves.groupby("domain", sort=False)
    }


def _tau_draws(first: pd.Series, second: pd.Series, rng: np.random.Generator) -> pd.Series:
    """Replicates that have `kendall`'s own interval, which is normal on Fisher's scale."""
    centre, _, high = np.arctanh(np.clip(kendall(first, second).effect, -1 + 1e-15, 1 - 1e-15))
    scores = norm.ppf((rng.permutation(REPLICATES) + 0.5) / REPLICATES) / norm.ppf(0.975)
    return pd.Series(np.tanh(centre + (high - centre) * np.append(0, scores)))


def _drops_by_size(tables: Tables) -> Draws:
    mrr = bootstrap_mrr(tables["growing"], ["authors", "version"])
    return {f"{size:,} authors": absolute(mrr[size]) for size in mrr.columns.unique("authors")}


def growth(drop: Drop, tables: Tables) -> Draws:
    fewest, most = tables["growing"]["authors"].agg(["min", "max"])
    if fewest == most:
        return {}
    mrr = bootstrap_mrr(tables["growing"], ["authors", "version"])
    return {f"{fewest:,} to {most:,}": drop(mrr[most]) - drop(mrr[fewest])}


def _their_growing(drop: Drop) -> dict[str, float]:
    drops = drop(reported("wang-table-2").set_index("authors"))
    return {f"{drops.index[0]} to {drops.index[-1]}": drops.iloc[-1] - drops.iloc[0]}


def growing_uars(eer: pd.DataFrame) -> list[str]:
    """The UARs' labels, smallest first."""
    uars = (name for name in eer["encoder"].unique() if name.startswith("UAR "))
    return sorted(uars, key=lambda name: int(name.split()[-1]))


def error_gaps(task: str, rival: str, tables: Tables) -> Draws:
    """At each group size, the largest UAR's EER less that of "SBERT" or of the "smallest" UAR."""
    eer = tables["eer"][tables["eer"]["task"] == task]
    uars = growing_uars(eer)
    if (rival := uars[0] if rival == "smallest" else rival) not in set(eer["encoder"]) - {uars[-1]}:
        return {}
    parts = {}
    for size, rows in eer.groupby("size"):
        draws = rows.pivot(index="replicate", columns="encoder", values="eer")
        parts[f"groups of {size}"] = draws[uars[-1]] - draws[rival]
    return parts


def _paraphrase(
    text: str, section: str, figure: str, ours: Any, theirs: Any, needs: str = "", **margin: Any
) -> Claim:
    return Claim(text, f"Wang §{section}", figure, ("paraphrase",), ours, theirs, needs, **margin)


def _task(text: str, figure: str, task: str, rival: str, **margin: Any) -> Claim:
    ours = partial(error_gaps, task, rival)
    needs = _SBERT if rival == "SBERT" else "UARs of two sizes"
    theirs = "so at every size; no figures printed"
    margin |= {"spec": "+.3f", "pool": mean_in_step}
    return Claim(text, "Wang §7", figure, ("generalisation",), ours, theirs, needs, **margin)


CLAIMS = {
    "paraphrase-hurts": _paraphrase(
        "Paraphrasing hurts UAR", "6.2", "UAR's drop in MRR", _drops, _their_drops, low=0, spec="+.2f"
    ),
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
    "growing-mrr": _paraphrase(
        "More training authors, a higher MRR",
        "6.5, note 3",
        "The largest UAR's MRR on whole episodes minus the smallest's",
        partial(growth, _whole),
        partial(_their_growing, _whole),
        needs="UARs of two sizes",
        low=0,
        spec="+.2f",
    ),
    "growing-hurts": _paraphrase(
        "Paraphrasing hurts the UARs of every size",
        "6.5",
        "The smallest of their drops in MRR",
        _drops_by_size,
        lambda: absolute(reported("wang-table-2").set_index("authors")).to_dict(),
        low=0,
        spec="+.2f",
        pool=least,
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
    "topic": _task("SBERT wins on topic", "UAR's equal error rate minus SBERT's", "topic", "SBERT", low=0),
    "style": _task("UAR wins on style", "UAR's equal error rate minus SBERT's", "style", "SBERT", high=0),
    "broad-styles": _task(
        "More training authors, worse on broad styles",
        "The largest UAR's equal error rate minus the smallest's",
        "style",
        "smallest",
        low=0,
    ),
    "paraphrase-share": _paraphrase(
        "Paraphrasing takes a larger share of UAR's score than of SBERT's",
        "6.2, restated",
        "The share that UAR loses minus SBERT's",
        partial(_beyond_sbert, relative),
        partial(_their_beyond_sbert, relative),
        needs=_SBERT,
        low=0,
        spec="+.0%",
        counted=False,
    ),
    "growing-share": _paraphrase(
        "More training authors, much the same share lost",
        "6.5, restated",
        "The share that the largest UAR loses minus the smallest's",
        partial(growth, relative),
        partial(_their_growing, relative),
        needs="UARs of two sizes",
        low=-ALIKE,
        high=ALIKE,
        spec="+.0%",
        counted=False,
    ),
    # Being better than MRPC goes against no claim.
    "mrpc-meaning": _paraphrase(
        "Our paraphrases keep the meaning as well as MRPC's",
        "6.3",
        "The BERTScore of those chosen as a share of MRPC+'s",
        partial(_beside_mrpc, "BERTScore"),
        "“overlap substantially”",
        needs="mrpc among `references`",
        low=1 - ALIKE,
        counted=False,
    ),
    "mrpc-form": _paraphrase(
        "They change the wording as much as MRPC's",
        "6.3",
        "Their edit distance as a share of MRPC+'s",
        partial(_beside_mrpc, "edit distance"),
        "“overlap substantially”",
        needs="mrpc among `references`",
        low=1 - ALIKE,
        counted=False,
    ),
}
