"""How much text does it need? Retrieval and verification, or attribution where the authors are few."""

from typing import Any

import pandas as pd

from stylelib.attribution import held_out_works
from stylelib.card._results import Card
from stylelib.card._sections.measured import Measured, enter_mrr, wide
from stylelib.card._trial import Tables, Trial, left_out, ranked
from stylelib.corpora import LEAST_ITEMS
from stylelib.encoders import Encoder
from stylelib.measures import verification
from stylelib.report import band_plot, say, show_figure, show_table
from stylelib.runs import grid

TABLES = ("ranks",)
_TEST, _HELD_OUT = "amount of text", "held-out works"
_AUTHORS_FOR_AUC = 40


def measure_retrieval(trial: Trial) -> Tables:
    sample = trial.sample
    if reason := sample.lacks(authors=LEAST_ITEMS):
        return left_out(reason, "ranks", "eer", "pairs") | _attribution(trial)

    def search_and_verify(condition: int, encoder: Encoder) -> tuple[Any, ...]:
        """With so many documents a side. A file's vectors stand for whole queries and targets."""
        if encoder.kind == "file":
            distances = encoder.stored_distances(sample.names) if condition == sample.documents else None
        else:
            first, last = (
                [one[:condition] for one in trial.queries],
                [one[-condition:] for one in trial.targets],
            )
            distances = encoder.distances(first, last)
        if distances is None:
            return None, None, None
        return ranked(distances), *verification(distances, seed=trial.options.random_state)

    counts = [count for count in (1, 2, 4, 8, 16) if count <= sample.documents]
    ranks, eer, pairs = grid(search_and_verify, condition=counts, encoder=trial.encoders)
    reason = sample.lacks(authors=_AUTHORS_FOR_AUC)
    return {"ranks": ranks, "eer": eer, "pairs": pairs} | (left_out(reason, "pairs") if reason else {})


def _attribution(trial: Trial) -> Tables:
    """With too few authors for a search, the items are their works, each held out in turn."""
    if len(names := trial.sample.names) < 2:
        return {}
    return {"attribution": held_out_works(trial.sample.everyone, names, trial.readers)}


def score(measured: Measured, card: Card) -> None:
    tables = measured.tables
    if measured.usable("ranks", "retrieval and verification", card):
        enter_mrr(card, _TEST, ranks := tables["ranks"])
        for k in measured.parameters["recall_at"]:
            card.t_tests(_TEST, f"R@{k}", ranks.assign(item=ranks["query"], value=ranks["rank"] <= k))
        card.bootstrap_tests(_TEST, "EER", tables["eer"])
        if measured.usable("pairs", "AUC", card):
            card.delong_tests(_TEST, tables["pairs"])
    if "attribution" in tables:
        works = tables["attribution"]
        card.t_tests("attribution", "accuracy", works.assign(condition=_HELD_OUT, value=works["right"]))


def show(measured: Measured, card: Card) -> None:
    card.show_left_out("retrieval and verification", "AUC")
    if "attribution" in measured.tables:
        _show_attribution(measured.tables["attribution"], card)
    if not measured.ran("ranks"):
        return
    whole = measured.size["documents"]
    parts = [card.figures(_TEST, measure).astype({"condition": int}) for measure in card.measures(_TEST)]
    by_amount = pd.concat([part.set_index(["condition", "encoder"]) for part in parts], axis=1)
    by_amount = by_amount.rename_axis(["documents", "encoder"])
    if whole > 1:
        curves = {"MRR (higher is better)": by_amount["MRR"], "EER (lower is better)": by_amount["EER"]}
        scores = pd.concat(curves, names=["title"]).reset_index(name="score")
        show_figure(
            band_plot(scores, x="documents", y="score", hue="encoder", panel="title", log=True),
            "Retrieval and verification against the documents in a query and in a target. Bands redraw the "
            "authors.",
            alt="Two panels, MRR and EER, with a line and a band for each encoder.",
        )
    caption = "With whole queries and targets. R@k is the share whose target is among the first k."
    show_table(by_amount.loc[whole], caption, ".2f")
    say(card.findings(_TEST, "MRR", whole, lead="In retrieval,"))
    say(card.findings(_TEST, "EER", whole, lead="In verification,"))
    show_table(by_amount, "Every amount of text.", ".2f", folded=True)
    card.show_tests(_TEST)


def _show_attribution(works: pd.DataFrame, card: Card) -> None:
    say(
        "With so few authors, each of their works is held out in turn, and given to the author whose other "
        f"works are nearest. {works['notes'].iloc[0]}",
        lead="Attribution takes their place.",
    )
    table = wide(card.figures("attribution", "accuracy"), "accuracy").set_axis(["of all works"], axis=1)
    by_author = works.groupby(["encoder", "author"])["right"].mean()
    show_table(
        table.assign(**{"mean over authors": by_author.groupby("encoder").mean()}),
        f"The share of {works['item'].nunique()} held-out works that went to the right one of "
        f"{works['author'].nunique()} authors.",
        ".2f",
    )
    say(card.findings("attribution", "accuracy", _HELD_OUT, lead="In attribution,"))
    card.show_tests("attribution")
