"""Without the content: masked text, and queries on other topics than their targets."""

import pandas as pd

from stylelib.card._results import Card
from stylelib.card._sections.measured import Measured, enter_mrr, wide
from stylelib.card._trial import Tables, Trial, left_out
from stylelib.corpora import LEAST_ITEMS
from stylelib.report import dot_plot, say, show_figure, show_table

TABLES = ("masked", "across")
ACROSS = 8  # Documents a side. Few authors have whole episodes on two topics.


def measure_masking(trial: Trial) -> Tables:
    reason = trial.sample.lacks(authors=LEAST_ITEMS)
    return left_out(reason, "masked") if reason else {"masked": trial.masked_ranks}


def measure_topics(trial: Trial) -> Tables:
    if reason := trial.sample.lacks(authors=LEAST_ITEMS):
        return left_out(reason, "across")
    each = min(ACROSS, trial.sample.documents)
    for column in ("topic", "work"):
        first, second = map(trial.cut, trial.sample.across(column, each))
        if len(first) >= LEAST_ITEMS:
            both = [query + target for query, target in zip(first, second, strict=True)]
            mixed = [texts[::2] for texts in both], [texts[1::2] for texts in both]
            return {
                "across": trial.search({f"{column}s mixed": mixed, f"different {column}s": (first, second)})
            }
    return left_out(
        f"Fewer than {LEAST_ITEMS} authors have {each} documents on some named topics or works, and {each} "
        "on others.",
        "across",
    )


def score(measured: Measured, card: Card) -> None:
    if measured.usable("masked", "masking", card):
        enter_mrr(card, "masking", measured.tables["masked"].query("condition in ['plain', 'masked']"))
    if measured.usable("across", "different topics", card):
        enter_mrr(card, "different topics", measured.tables["across"])


def show(measured: Measured, card: Card) -> None:
    card.show_left_out("masking", "different topics")
    panels = {}
    if measured.ran("masked"):
        if not measured.ran("axes"):
            say(measured.size["content words"])
        panels["Content words masked"] = card.figures("masking", "MRR")
    if measured.ran("across"):
        across = measured.tables["across"]
        title = f"{across['condition'].iloc[-1].capitalize()}, {across['query'].nunique()} authors"
        panels[title] = card.figures("different topics", "MRR")
    if not panels:
        return
    by_subject = pd.concat(panels, names=["title"]).reset_index("title")
    show_figure(
        dot_plot(by_subject, x="MRR", y="encoder", hue="condition", panel="title"),
        "Retrieval with the subject taken away, beside its control. Fewer authors make a search easier, so "
        "compare only within a panel.",
        alt="For each encoder, dots with intervals: the MRR with its subject matter and without.",
    )
    say(card.findings("masking", "MRR", "masked", lead="On masked text,"))
    for apart in ("different topics", "different works"):
        say(card.findings("different topics", "MRR", apart, lead=f"On {apart},"))
    show_table(wide(by_subject, "MRR"), "The MRRs of that figure.", ".2f", folded=True)
    card.show_tests("masking", "different topics")
