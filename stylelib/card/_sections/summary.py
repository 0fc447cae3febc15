"""Head to head: a row for each test, and its winner where that is clear."""

import pandas as pd

from stylelib.card._results import Card, Key
from stylelib.card._sections.content import ACROSS
from stylelib.card._sections.measured import Measured
from stylelib.claims import Findings
from stylelib.report import listed, say, show_table


def _rows(measured: Measured, card: Card) -> dict[str, Key]:
    size = measured.size
    whole, short = str(size["documents"]), f"in {size['edited documents']}-document queries"
    apart = f"in {min(ACROSS, size['documents'])}-document queries"
    wanted = {
        ("masking", "MRR", "plain"): "retrieval",
        ("amount of text", "MRR", whole): "retrieval",
        ("amount of text", "EER", whole): "verification",
        ("attribution", "accuracy", "held-out works"): "attribution",
        ("masking", "MRR", "masked"): "content words masked",
        ("axes", "MRR", "content"): "content words alone",
        ("different topics", "MRR", "different topics"): f"different topics {apart}",
        ("different topics", "MRR", "different works"): f"different works {apart}",
        ("edited queries", "MRR", "all typography"): f"typography flattened {short}",
        ("edited queries", "MRR", "paraphrased"): f"paraphrases {short}",
        ("style against topic", "EER", "style"): "broad styles",
        ("style against topic", "EER", "topic"): "news topics",
        ("STEL", "accuracy", "STEL"): "STEL",
        ("STEL", "accuracy", "STEL-or-Content"): "STEL-or-Content",
        ("features", "MSE", "all families"): "stylistic features",
    }
    return {label: key for key, label in wanted.items() if card.estimates(key)}


def _guesses(card: Card, key: Key, name: str) -> bool:
    """Whether it predicts the features no better than their average does."""
    return key[1] == "MSE" and card.estimates(key)[name].value >= 1


def _winner(card: Card, key: Key, kinds: pd.Series) -> str:
    everyone = list(card.estimates(key))
    audited = [name for name in everyone if kinds[name] != "baseline"]
    winner, best = card.winner(key, everyone), card.winner(key, audited)
    if all(_guesses(card, key, name) for name in everyone):
        return "–"
    if best and best != winner and len(audited) > 1:
        return f"{winner or 'none'}; of those audited, {best}"
    return winner or "–"


def head_to_head(measured: Measured, card: Card) -> pd.DataFrame:
    rows = [
        {
            "test": label,
            "measure": key[1] + (" ↓" if card.lower_is_better(key) else " ↑"),
            "clear winner": _winner(card, key, measured.kinds),
        }
        | {name: estimate.value for name, estimate in card.estimates(key).items()}
        for label, key in _rows(measured, card).items()
    ]
    return pd.DataFrame(rows, columns=["test", "measure", "clear winner", *measured.kinds.index]).set_index(
        "test"
    )


def _random_findings(measured: Measured, card: Card) -> Findings:
    """The tests on which an encoder does not clearly beat random vectors."""
    found, rows = {}, _rows(measured, card)
    for name in measured.kinds.index[measured.kinds != "baseline"]:
        taken = [label for label, key in rows.items() if name in card.estimates(key)]
        failed = [
            label
            for label in taken
            if not card.beats_random(rows[label], name) or _guesses(card, rows[label], name)
        ]
        if {"retrieval", "attribution"} & set(failed):
            found[f"{name} is no better than random at finding these authors."] = (
                f"That is as far as {measured.size['authors']:,} authors can tell: on {len(failed)} of its "
                f"{len(taken)} tests, any lead over random vectors is within the noise."
            )
        elif failed:
            found[f"{name} is no better than random on {listed(failed)}."] = (
                "There it trails random vectors, or leads them only within the noise."
            )
    return found


def findings(measured: Measured, card: Card) -> Findings:
    """What a reader must know beside the table."""
    notes = {"Note.": measured.size["notes"]} if measured.size["notes"] else {}
    return notes | _random_findings(measured, card)


def show(measured: Measured, card: Card) -> None:
    if len(table := head_to_head(measured, card)):
        show_table(
            table,
            "The main figure of each test, with an arrow for the better direction. A clear winner beats "
            "every other column in a paired test, and a dash means that none does. The sections below "
            "explain the tests, and give the intervals.",
            ".2f",
        )
    say(findings(measured, card))
    if len(absent := card.tables()["left_out"]):
        say(f"{listed(absent['test'])}. Their sections say why.", lead="Left out:")
