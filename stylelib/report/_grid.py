"""The grid of training domain, schema and test domain, which the PertLE and TertLE chapters report alike.

Each function takes a table of ranks with columns `train`, `schema`, `seed`, `test`, `query` and `rank`.
"""

import pandas as pd

from stylelib.measures import anova, bootstrap_mrr, chance_mrr, holm_table, interval, retrieval, tukey
from stylelib.report._display import listed, say, show_figure, show_table
from stylelib.report._figures import dot_plot

_P = {"p": "p", "Holm p": "p"}


def schema_name(schema: str) -> str:
    """A schema as the paper writes it."""
    words = schema.replace("pertle-", "PertLE ").replace("tertle-", "TertLE ").replace("-pseudo", ", pseudo")
    return words.replace("grande", "Grande").replace("xtra", "Xtra").replace("lite", "Lite")


def _estimates(ranks: pd.DataFrame) -> pd.DataFrame:
    """For each `train`, `test` and `schema`: the `MRR`, and the share of the unmasked MRR `kept`."""
    rows = []
    for (train, test), cell in ranks.groupby(["train", "test"], sort=False):
        draws = bootstrap_mrr(cell, "schema")
        for schema, mrr in draws.items():
            kept = interval(mrr / draws["unmasked"]) if schema != "unmasked" else None
            rows.append({"train": train, "test": test, "schema": schema, "MRR": interval(mrr), "kept": kept})
    return pd.DataFrame(rows)


def show_grid(ranks: pd.DataFrame, baselines: pd.DataFrame, ks: list[int]) -> None:
    """The grid's figure and tables. `baselines` are untrained encoders' ranks by `encoder` and `test`."""
    grid = _estimates(ranks)
    grid["schema"] = grid["schema"].map(schema_name)
    show_figure(
        dot_plot(
            grid.assign(test="Tested on " + grid["test"], train="trained on " + grid["train"]),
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
    for test, table in grid.groupby("test", sort=False):
        ours, theirs = ranks[ranks["test"] == test], baselines[baselines["test"] == test]
        plain = [
            ("–", name, interval(draws), None) for name, draws in bootstrap_mrr(theirs, "encoder").items()
        ]
        table = pd.concat(
            [table.drop(columns="test"), pd.DataFrame(plain, columns=["train", "schema", "MRR", "kept"])]
        )
        recall = pd.concat(
            [
                retrieval(ours, ["train", "schema"], ks),
                retrieval(theirs.assign(train=""), ["train", "encoder"], ks),
            ]
        )
        table[[f"R@{k}" for k in ks]] = recall.drop(columns="MRR").to_numpy()
        show_table(
            table.rename(columns={"train": "trained on"}),
            f"Tested on {test}: {ours['query'].nunique()} queries. “Kept” is the share of the unmasked "
            "UAR's MRR, and R@k the share of queries whose target is among the first k.",
            {"kept": ".0%"} | {f"R@{k}": ".2f" for k in ks},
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
    within = theirs[theirs["train"] == theirs["test"]].set_index("train").drop(columns="test")
    shares = within.div(within["unmasked"], axis=0).reset_index(names="domain").assign(source="Wang et al.")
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


def say_grid(ranks: pd.DataFrame, baselines: pd.DataFrame) -> None:
    """What the grid shows, in sentences that follow its intervals."""
    grid = _estimates(ranks)
    words = ("a loss", "no clear change", "a gain")
    for domain, cell in grid[grid["train"] == grid["test"]].groupby("train", sort=False):
        plain = cell.loc[cell["schema"] == "unmasked", "MRR"].item()
        untrained = baselines[baselines["test"] == domain]
        scale = [f"{mrr:.2f} for {name}" for name, mrr in retrieval(untrained, ["encoder"])["MRR"].items()]
        scale.append(f"{chance_mrr(untrained['query'].nunique()):.2f} by chance")
        effects = [
            f"With {schema_name(schema)} it keeps {kept:.0%} of that: {kept.side(1, words)}."
            for schema, kept in cell.dropna()[["schema", "kept"]].to_numpy()
        ]
        say(
            f"Trained unmasked, UAR has an MRR of {plain:.2f}, against {listed(scale)}. {' '.join(effects)}",
            lead=f"Within {domain}.",
        )
    across = grid[grid["train"] != grid["test"]].dropna()
    if len(across):
        sides = pd.Series([kept.side(1, words) for kept in across["kept"]]).value_counts()
        say(
            f"Of {len(across)} combinations of training domain, schema and another test domain, masking "
            f"brings {listed(f'{word} in {sides.get(word, 0)}' for word in words)}. These intervals are not "
            "corrected for their number, so about one in twenty would show a change where there is none.",
            lead="Across domains.",
        )
