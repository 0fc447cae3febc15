"""Introducing the domains that a chapter of Wang et al.'s runs on."""

import pandas as pd

from stylelib.corpora import LEAST_ITEMS
from stylelib.report._display import listed, say
from stylelib.report._tables import show_table


def show_domains(sizes: pd.DataFrame) -> None:
    """The table that `describe_domains` makes, with the caution that any of Brown's domains needs."""
    show_table(
        sizes if sizes["language"].nunique() > 1 else sizes.drop(columns="language"),
        "The domains. One without training authors is only tested on. “Same work” is the share of queries "
        "that come from the same text or conversation as their target, where the corpus says.",
        {"same work": ".0%"},
    )
    if len(few := sizes.loc[sizes["test authors"] < LEAST_ITEMS, "domain"]):
        say(
            f"An interval needs {LEAST_ITEMS} test authors, so scores on {listed(few)} have none and "
            "support no conclusion."
        )
    if sizes["corpus"].isin(["brown", "brown-informative", "brown-imaginative"]).any():
        say(
            "The Brown corpus has no author labels. Each of its samples, about 2,000 words of one text, "
            "stands for an author, and each sentence for a document. An “author” then keeps to one subject "
            "and one set of names, which makes content a far better clue than it is in the paper.",
            lead="A caution.",
        )
