"""The grid of training domain, schema and test domain, which the PertLE and TertLE chapters show alike.

`scores` has a row for each `train`, `test` and `schema`, with estimates of the `MRR` and the share `kept`.
"""

from collections.abc import Mapping

import pandas as pd

from stylelib.claims import kept_in_paper
from stylelib.measures import interval, retrieval, score_format
from stylelib.report._display import show_figure
from stylelib.report._figures import dot_plot
from stylelib.report._tables import show_table
from stylelib.text import schema_name


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    """`table` with the grid's labels as a page gives them, in its headings and in its column `schema`."""
    named = table.assign(schema=table["schema"].map(schema_name)) if "schema" in table else table
    return named.rename(columns=schema_name).rename(columns={"train": "trained on", "test": "tested on"})


def show_scores(
    scores: pd.DataFrame, rivals: pd.DataFrame, tables: Mapping[str, pd.DataFrame], ks: list[int]
) -> None:
    """The grid's figure and table. `rivals` has the `MRR` by `encoder` and `test`, and `tables` the ranks."""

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
    show_table(in_words(theirs), f"Wang et al.'s own MRRs (their {source}).", folded=True)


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
