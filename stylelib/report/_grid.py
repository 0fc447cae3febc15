"""The grid of training domain, schema and test domain, which the PertLE and TertLE chapters report alike.

Each function takes a table of ranks with columns `train`, `schema`, `seed`, `test`, `query` and `rank`.
"""

from collections.abc import Mapping

import pandas as pd

from stylelib.measures import anova, bootstrap_mrr, chance_mrr, holm_table, interval, retrieval, tukey
from stylelib.report._display import listed, say, show_figure, show_table
from stylelib.report._figures import dot_plot

_P = {"p": "p", "Holm p": "p"}


def schema_name(schema: str) -> str:
    """A schema as the paper writes it."""
    words = (
        schema.replace("pertle-", "PertLE ").replace("tertle-", "TertLE ").replace("-pseudo", " with pseudo")
    )
    words = words.replace("random-", "random words, as ").replace("function-", "function words, as ")
    return words.replace("grande", "Grande").replace("xtra", "Xtra").replace("lite", "Lite")


def score_format(ranks: pd.DataFrame) -> str:
    """The format of an MRR. With thousands of queries, two decimals would hide its whole interval."""
    return ".3f" if ranks["query"].nunique() > 2000 else ".2f"


def _estimates(ranks: pd.DataFrame) -> pd.DataFrame:
    """For each `train`, `test` and `schema`: the `MRR`, and the share of the unmasked MRR `kept`."""
    rows = []
    for (train, test), cell in ranks.groupby(["train", "test"], sort=False):
        draws = bootstrap_mrr(cell, "schema")
        for schema, mrr in draws.items():
            kept = interval(mrr / draws["unmasked"]) if schema != "unmasked" else None
            rows.append({"train": train, "test": test, "schema": schema, "MRR": interval(mrr), "kept": kept})
    return pd.DataFrame(rows)


def _kept(theirs: pd.DataFrame) -> pd.DataFrame:
    """From the paper's grid, each schema's share of the unmasked MRR within each domain."""
    within = theirs[theirs["train"] == theirs["test"]].set_index("train").drop(columns="test")
    return within.div(within["unmasked"], axis=0).drop(columns="unmasked")


def show_grid(ranks: pd.DataFrame, baselines: pd.DataFrame, ks: list[int]) -> None:
    """The grid's figure and table. `baselines` are untrained encoders' ranks by `encoder` and `test`."""
    keys = ["test", "train", "schema"]
    untrained = baselines.rename(columns={"encoder": "schema"}).assign(train="")
    plain = [
        {"test": test, "train": "", "schema": name, "MRR": interval(draws)}
        for test, rows in untrained.groupby("test", sort=False)
        for name, draws in bootstrap_mrr(rows, "schema").items()
    ]
    recall = retrieval(pd.concat([ranks, untrained]), keys, ks).drop(columns="MRR")
    grid = pd.concat([_estimates(ranks), pd.DataFrame(plain)]).join(recall, on=keys)
    grid = pd.concat(rows for _, rows in grid.groupby("test", sort=False))
    grid["schema"] = grid["schema"].map(schema_name)
    series = [f"UAR trained on {domain}" if domain else "untrained" for domain in grid["train"]]
    show_figure(
        dot_plot(
            grid.assign(test="Tested on " + grid["test"], train=series),
            x="MRR",
            y="schema",
            hue="train",
            panel="test",
        ),
        "MRR on unmasked text, by how the training text was masked; further right is better. Bars are 95% "
        "intervals over queries and seeds. Schemas meet the same queries, so their differences are surer "
        "than the bars suggest. Each panel has its own scale.",
        alt="A panel for each test domain, with a dot and an interval for each schema and training domain.",
    )
    show_table(
        grid.set_index(keys).rename_axis(["tested on", "trained on", "schema"]),
        "The whole grid. “Kept” is the share of the unmasked UAR's MRR, and R@k the share of queries whose "
        "target is among the first k.",
        {"kept": ".0%"} | dict.fromkeys(["MRR", *(f"R@{k}" for k in ks)], score_format(ranks)),
        folded=True,
    )


def show_grid_tests(ranks: pd.DataFrame) -> None:
    """The paper's ANOVA on the seeds' MRRs for each training and test domain, and Tukey's test after it."""
    by_seed = retrieval(ranks, ["train", "test", "schema", "seed"])["MRR"]
    cells = {
        pair: {schema_name(schema): seeds.to_numpy() for schema, seeds in cell.groupby("schema", sort=False)}
        for pair, cell in by_seed.groupby(["train", "test"], sort=False)
    }
    overall = holm_table({pair: anova(groups) for pair, groups in cells.items()}, ["trained on", "tested on"])
    show_table(
        overall.rename(columns={"statistic": "F", "effect": "η²"}),
        "One-way ANOVA of the seeds' MRRs by schema. η² is the share of their variance that the schema "
        "explains.",
        _P | {"F": ".1f", "η²": ".2f"},
    )
    if overall["p"].isna().all():
        say(f"No ANOVA is defined here: {listed(overall['undefined'].unique())}.")
    else:
        found = (overall["Holm p"] < 0.01).sum()
        say(
            f"At the paper's level of 0.01, after Holm's correction, the schema matters in {found} of "
            f"{len(overall)} pairs of domains."
        )
    pairs = {
        (*pair, *schemas): outcome
        for pair, groups in cells.items()
        for schemas, outcome in tukey(groups).items()
    }
    table = holm_table(pairs, ["trained on", "tested on", "from", "to"]).drop(columns="statistic")
    show_table(
        table.rename(columns={"effect": "change in MRR"}),
        "Tukey's test of every two schemas. Its p allows for the comparisons within one pair of domains, and "
        "Holm's for the whole table.",
        _P | {"change in MRR": "+.3f"},
        folded=True,
    )


def show_kept(ranks: pd.DataFrame, theirs: pd.DataFrame, source: str) -> None:
    """The share of MRR that each schema keeps within its own domain, beside the paper's grid `theirs`."""
    ours = _estimates(ranks[ranks["train"] == ranks["test"]])
    rows = [
        {"source": "this run", "domain": domain, **dict(zip(cell["schema"], cell["kept"], strict=True))}
        for domain, cell in ours.groupby("train", sort=False)
    ]
    shares = _kept(theirs).reset_index(names="domain").assign(source="Wang et al.")
    table = pd.concat([pd.DataFrame(rows), shares])[list(rows[0])].drop(columns="unmasked")
    show_table(
        table.rename(columns=schema_name),
        "The share of the unmasked MRR that is kept, when training and testing on the same domain.",
        ".0%",
    )
    show_table(
        theirs.rename(columns=schema_name).rename(columns={"train": "trained on", "test": "tested on"}),
        f"Wang et al.'s own MRRs (their {source}).",
        folded=True,
    )


def say_grid(
    ranks: pd.DataFrame,
    baselines: pd.DataFrame,
    theirs: pd.DataFrame,
    targets: Mapping[str, int] | None = None,
) -> None:
    """What the grid shows, in sentences that follow its intervals, and how that sits with the paper's.

    `targets` is each test domain's number of targets, by default that of its queries.
    """
    grid = _estimates(ranks)
    within, across = grid[grid["train"] == grid["test"]], grid[grid["train"] != grid["test"]].dropna()
    counts = targets or ranks.groupby("test")["query"].nunique().to_dict()
    chance = {test: chance_mrr(count) for test, count in counts.items()}
    plains = within[within["schema"] == "unmasked"]
    working = [
        test for test, mrr in zip(plains["test"], plains["MRR"], strict=True) if mrr.low > chance[test]
    ]
    if len(masked := within[within["test"].isin(working)].dropna()):
        above = sum(mrr.low > chance[test] for test, mrr in zip(masked["test"], masked["MRR"], strict=True))
        ours, paper = [kept.value for kept in masked["kept"]], _kept(theirs)
        paper = paper[[schema for schema in paper if schema in set(masked["schema"])] or paper.columns]
        say(
            f"Trained on masked text, UAR recognises its own domain's authors better than chance in {above} "
            f"of {len(masked)} cases. It keeps from {min(ours):.0%} to {max(ours):.0%} of its unmasked "
            f"score, where the paper's models keep from {paper.min(axis=None):.0%} to "
            f"{paper.max(axis=None):.0%}.",
            lead="In short.",
        )
    words = ("lowers the score", "makes no clear difference", "raises the score")
    spec = score_format(ranks)
    for domain, cell in within.groupby("train", sort=False):
        plain = cell.loc[cell["schema"] == "unmasked", "MRR"].item()
        untrained = retrieval(baselines[baselines["test"] == domain], ["encoder"])["MRR"]
        scale = [
            *(f"{mrr:{spec}} for {name}" for name, mrr in untrained.items()),
            f"{chance[domain]:{spec}} by chance",
        ]
        sides: dict[str, list[str]] = {}
        for schema, kept in cell.dropna()[["schema", "kept"]].to_numpy():
            sides.setdefault(kept.side(1, words), []).append(f"{schema_name(schema)} ({kept.value:.0%} kept)")
        effects = " ".join(f"Masking {side} under {listed(schemas)}." for side, schemas in sides.items())
        if domain not in working:
            effects = "That is not clearly above chance, so the share kept under masking means nothing."
        say(
            f"Unmasked, UAR scores {plain:{spec}}, against {listed(scale)}. {effects}",
            lead=f"Within {domain}.",
        )
    if len(across):
        found = [kept.side(1, words) for kept in across["kept"]]
        say(
            f"Of {len(across)} combinations of training domain, schema and another test domain, masking "
            f"{listed(f'{word} in {found.count(word)}' for word in words)}. These intervals are not "
            "corrected for their number, so about one in twenty would show a change where there is none.",
            lead="Across domains.",
        )
