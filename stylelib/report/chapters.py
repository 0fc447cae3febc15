"""What several chapters show alike: their domains, the grid of masking, and the verdicts."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from stylelib.claims import verdicts
from stylelib.claims.claim import Claim, all_claims, within_domains
from stylelib.claims.wang import kept_in_paper
from stylelib.corpora.corpus import LEAST_ITEMS
from stylelib.errors import listed, number
from stylelib.files import shortened
from stylelib.measures import interval, retrieval, score_format
from stylelib.report.display import say, show_figure, show_table
from stylelib.report.plots import BLUE, GREY, RED, WIDTH, dot_plot, style
from stylelib.text import schema_name

_MARKS = {"holds": "✓", "does not hold": "✗", "inconclusive": "?", "set aside": "–"}
_WITHIN = "within a domain"
# The forest plot's looks.
_OURS: dict[str, Any] = {"color": BLUE, "marker": "o", "markersize": 4.5}
_PARTS: dict[str, Any] = _OURS | {"marker": "|", "alpha": 0.7, "linestyle": ""}
_THEIRS: dict[str, Any] = {"color": RED, "marker": "D", "ms": 4, "markerfacecolor": "white", "linestyle": ""}
_MARGIN, _VERDICTS = "#d5eee2", {"holds": "#006b4d", "does not hold": "#a33c00"}
_ROW, _SCALE, _LEGEND = 0.25, 0.17, 0.5  # In inches: a claim's row, the scale under it, and the legend.


def show_domains(sizes: pd.DataFrame) -> None:
    """The table that `describe_domains` makes, with the caution that any of Brown's domains needs."""
    sizes = sizes.assign(corpus=sizes["corpus"].map(shortened))
    notes = zip(sizes["domain"], sizes.pop("left out"), strict=True) if "left out" in sizes else ()
    show_table(
        sizes if sizes["language"].nunique() > 1 else sizes.drop(columns="language"),
        "The domains. One without training authors is only tested on. “Same work” is the share of queries "
        "that come from the same text or conversation as their target, where the corpus says.",
        {"same work": ".0%"},
    )
    for domain, note in notes:
        if note:
            say(note, lead=f"{domain}.")
    if len(few := sizes.loc[sizes["test authors"] < LEAST_ITEMS, "domain"]):
        say(f"Scores on {listed(few)} support no conclusion: an interval needs {LEAST_ITEMS} test authors.")
    if sizes["corpus"].isin(["brown", "brown-informative", "brown-imaginative"]).any():
        say(
            "The Brown corpus has no author labels. Each of its samples, about 2,000 words of one text, "
            "stands for an author, and each sentence for a document. An “author” then keeps to one subject "
            "and one set of names, which makes content a far better clue than it is in the paper.",
            lead="A caution.",
        )


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with the grid's labels as a page gives them, in its headings and in its column `schema`."""
    named = table.assign(schema=table["schema"].map(schema_name)) if "schema" in table else table
    return named.rename(columns=schema_name).rename(columns={"train": "trained on", "test": "tested on"})


def show_scores(
    scores: pd.DataFrame, rivals: pd.DataFrame, tables: Mapping[str, pd.DataFrame], ks: list[int]
) -> None:
    """The figure and table of a grid of masking, whose ranks are in `tables`, with the recall at `ks`.

    `scores` has the `MRR` and the share `kept` by `train`, `test` and `schema`, and `rivals` the baselines'.
    """

    def beside(trained: pd.DataFrame, untrained: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([trained, untrained.rename(columns={"encoder": "schema"}).assign(train="")])

    keys = ["test", "train", "schema"]
    recall = retrieval(beside(tables["ranks"], tables["baselines"]), keys, ks).drop(columns="MRR")
    grid = beside(scores, rivals)[[*keys, "MRR", "kept"]].join(recall, on=keys)
    grid = in_words(pd.concat(rows for _, rows in grid.groupby("test", sort=False)))
    series = [f"UAR trained on {domain}" if domain else "untrained" for domain in grid["trained on"]]
    labelled = grid.assign(title="Tested on " + grid["tested on"], series=series)
    show_figure(
        dot_plot(labelled, x="MRR", y="schema", hue="series", panel="title"),
        "MRR on unmasked text, by how the training text was masked; further right is better. Bars are 95% "
        "intervals over queries and seeds. Schemas meet the same queries, so their differences are surer "
        "than the bars suggest. Each panel has its own scale.",
        alt="A panel for each test domain, with a dot and an interval for each schema and training domain.",
    )
    show_table(
        grid,
        "The whole grid. “Kept” is the share of the unmasked UAR's MRR, and R@k the share of queries whose "
        "target is among the first k.",
        {"kept": ".0%"} | dict.fromkeys(["MRR", *recall], score_format(tables["ranks"])),
        folded=True,
    )


def show_beside_paper(scores: pd.DataFrame, theirs: pd.DataFrame, source: str) -> None:
    """The share of MRR that each schema keeps within its own domain, beside the paper's grid `theirs`."""
    within = scores.query("train == test and schema != 'unmasked'")
    ours = within.pivot(index="train", columns="schema", values="kept").loc[within["train"].unique()]
    table = pd.concat({"this run": ours, "Wang et al.": kept_in_paper(theirs)}, names=["source", "domain"])
    show_table(
        in_words(table[within["schema"].unique()].rename_axis(columns=None)),
        "The share of the unmasked MRR that is kept, when training and testing on the same domain.",
        ".0%",
    )
    show_table(in_words(theirs), f"Wang et al.'s own MRRs (their {source}).", folded=True, published=False)


def show_pooled(kept: pd.DataFrame, theirs: pd.DataFrame) -> None:
    """The mean share kept within domains, across them and in all, beside that of the paper's grid `theirs`.

    `kept` is draws of the share by `train`, `test` and `schema`.
    """
    grid = theirs.set_index(["train", "test"])
    paper = grid.div(grid.pop("unmasked"), axis=0).dropna(axis=1).rename_axis(columns="schema").stack()
    ours = _pooled(kept).apply(lambda draws: pd.Series({"this run": interval(draws)})).T
    table = ours.join(_pooled(paper.to_frame().T).iloc[0].rename("Wang et al."))
    show_table(
        in_words(table.reset_index()),
        "The mean share of the unmasked MRR that is kept, over the pairs of a training and a test domain.",
        ".0%",
    )


def _pooled(kept: pd.DataFrame) -> pd.DataFrame:
    train, test, schemas = map(kept.columns.get_level_values, ["train", "test", "schema"])
    scopes = {"within a domain": train == test, "across domains": train != test, "all": train == train}
    means = {
        (schema, scope): kept.loc[:, chosen & (schemas == schema)].mean(axis=1, skipna=False)
        for schema in schemas.unique()
        for scope, chosen in scopes.items()
        if chosen.any()
    }
    return pd.DataFrame(means).rename_axis(columns=["schema", "pairs"])


def _figures(claim: Claim, parts: Mapping[str, Any], pooled: Any, within: Any) -> Mapping[str, Any]:
    means = {claim.judged_on: pooled, _WITHIN: within} if len(parts) > 1 or within is not None else {}
    return {label: figure for label, figure in {**means, **parts}.items() if figure is not None}


def _theirs(claim: Claim) -> str:
    """The paper's figures. Those across domains count in the pooled one, and are listed in the chapter."""
    if isinstance(claim.theirs, str):
        return claim.theirs
    within = within_domains(parts := claim.theirs())
    mean = np.mean(list(within.values())) if len(within) < len(parts) else None
    paper = _figures(claim, within, claim.their_pooled(), mean)
    return "\n".join(f"{label}: {number(value, claim.spec)}" for label, value in paper.items())


def _verdict(claim: Claim, found: pd.Series) -> str:
    """The verdict, and on further lines whatever qualifies it."""
    lines = [found["verdict"]]
    if found["within"] is not None:
        lines.append(f"Within a domain: {claim.judge(found['within'])}.")
    if aside := found["aside"]:
        why = listed(dict.fromkeys(aside.values()))
        lines += [f"Set aside: {listed(aside)}, as {why}.", f"Otherwise: {found['with aside']}."]
    return "\n".join(lines)


def _evidence(judged: pd.DataFrame) -> dict[str, str]:
    """For the words of each claim that was measured, the address of its measurements."""
    claims = [all_claims()[str(key)] for key, parts in judged["parts"].items() if parts]
    return {claim.text: f"{claim.notebook}.ipynb#{claim.evidence}" for claim in claims}


def say_verdicts(judged: pd.DataFrame) -> None:
    """How many of the papers' claims in `judged` hold, and which do not. Each links to its measurements."""
    counted = judged[judged["counted"]]
    sentences = [f"The tests support {(counted['verdict'] == 'holds').sum()} of the {len(counted)} claims."]
    others = {"does not hold": "go against", "inconclusive": "cannot decide", "untested": "do not cover"}
    for verdict, words in others.items():
        if len(texts := counted.loc[counted["verdict"] == verdict, "claim"]):
            sentences.append(f"They {words} {listed(f'“{text}”' for text in texts)}.")
    weaker = [
        f"“{found['claim']}”"
        for key, found in counted.dropna(subset="within").iterrows()
        if found["verdict"] == "holds" != all_claims()[str(key)].judge(found["within"])
    ]
    if weaker:
        sentences.append(f"Within a domain, they no longer support {listed(weaker)}.")
    say(" ".join(sentences), links=_evidence(judged))


def show_verdicts(
    judged: pd.DataFrame, caption: str, beside: pd.DataFrame | None = None, *, published: bool | None = None
) -> None:
    """What `verdicts` returns, with the rules, the papers' figures, and the verdicts of a run `beside`."""
    rows, figures = [], []
    for key, found in judged.iterrows():
        claim, lines = all_claims()[str(key)], []
        for label, part in _figures(claim, found["parts"], found["pooled"], found["within"]).items():
            verdict = "set aside" if label in found["aside"] else claim.judge(part)
            lines.append(f"{_MARKS[verdict]} {label}: {claim.shown(part)}")
            figures.append({"claim": claim.text, "part": label, "figure": part, "verdict": verdict})
        rule = f"{claim.text}\n{claim.source}. {claim.figure} should be {claim.rule}."
        ours = "\n".join(lines) or f"needs {found['needs']}".replace("`", "")
        rows.append((rule, _verdict(claim, found), ours, _theirs(claim)))
    table = pd.DataFrame(rows, columns=["claim", "verdict", "measured", "the paper's"])
    if beside is not None:
        table = table.rename(columns={"verdict": "published", "measured": "published figures"})
        table.insert(1, "your run", beside["verdict"][judged.index].to_numpy())
    marks = "A figure is marked ✓ if it holds, ✗ if it does not, ? if it is unclear and – if it is set aside."
    show_table(table, f"{caption} {marks}", links=_evidence(judged), published=published)
    if figures:
        caption = "Each figure on its own, to three decimals."
        show_table(pd.DataFrame(figures), caption, folded=True, published=published)


def show_claims(notebook: str, tables: Mapping[str, pd.DataFrame]) -> None:
    """One chapter's verdicts, judged on its `tables`: in a few sentences, and then in full."""
    own = [key for key, claim in all_claims().items() if claim.notebook == notebook]
    say_verdicts(judged := verdicts({notebook: tables}).loc[own])
    show_verdicts(judged, "The claims that this chapter tests.")


def _draw(axis: Axes, claim: Claim, found: pd.Series, top: float) -> None:
    """One claim on a scale of its own, which runs from 0 to 1 across the axis."""
    theirs = [] if (figure := claim.their_pooled()) is None else [figure]
    pooled = found["pooled"] or [np.nan] * 3
    parts = [part.value for label, part in found["parts"].items() if label not in found["aside"]]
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
        claim, top, verdict = all_claims()[str(key)], place * (_ROW + _SCALE), found["verdict"]
        _draw(axis, claim, found, top)
        axis.text(-0.03, top + _ROW / 2, textwrap.fill(claim.text, 44), ha="right", va="center", size=9)
        colour, weight = (_VERDICTS[verdict], "bold") if verdict in _VERDICTS else ("black", "normal")
        axis.text(1.03, top + _ROW / 2, verdict, va="center", size=8.5, color=colour, weight=weight)
        note = f"without {listed(found['aside'])}" if found["aside"] else ""
        note = note if found["within"] is None else f"within: {claim.judge(found['within'])}"
        axis.text(1.03, top + _ROW - 0.03, note, va="top", size=6.5)
    handles = {
        "ours, pooled, with its 95% interval": Line2D([], [], **_OURS),
        "our parts, such as the domains": Line2D([], [], **_PARTS),
        "the paper's figure, pooled": Line2D([], [], **_THEIRS),
        "where the claim says it lies": Patch(color=_MARGIN),
    }
    figure.legend(handles.values(), handles, loc="upper center", ncols=2)
    return figure
