"""The top of the card: its answer for each encoder, and the main figure of every test."""

import pandas as pd

from stylelib.card.scores import LEFT_OUT, LOWER_IS_BETTER, Key, Scores
from stylelib.corpora.corpus import LEAST_ITEMS
from stylelib.errors import listed
from stylelib.measures import interval
from stylelib.report import say, show_table
from stylelib.text.ingredients import CONTENT, FUNCTION, INGREDIENTS, WHOLE

ACROSS = 8  # Documents a side, in the test across topics. Few authors have whole episodes on two topics.
_RIVAL = "character 4-grams"


def _rows(scores: Scores) -> dict[str, Key]:
    """The main figure of each test that ran, by its label."""
    size = scores.size
    whole, short = str(size["documents"]), f"in {size['edited documents']}-document queries"
    apart = f"in {min(ACROSS, size['documents'])}-document queries"
    within = " within a work" * bool(size["same work"])
    wanted = {
        ("axes", "MRR", WHOLE): f"retrieval{within}",
        ("masking", "MRR", "plain"): f"retrieval{within}",
        ("amount of text", "MRR", whole): f"retrieval{within}",
        ("amount of text", "EER", whole): f"verification{within}",
        ("attribution", "accuracy", "held-out works"): "attribution",
        ("masking", "MRR", "masked"): "content words masked",
        ("axes", "MRR", CONTENT): "content words alone",
        ("axes", "MRR", f"{FUNCTION} and {CONTENT}"): "without typography",
        ("different topics", "MRR", "different topics"): f"different topics {apart}",
        ("different topics", "MRR", "different works"): f"different works {apart}",
        ("same topic", "accuracy", "same topic"): "the author against the topic",
        ("edited queries", "MRR", "paraphrased"): f"paraphrases {short}",
        ("style against topic", "EER", "style"): "broad styles",
        ("style against topic", "EER", "topic"): "news topics",
        ("STEL", "accuracy", "STEL"): "STEL",
        ("STEL", "accuracy", "STEL-or-Content"): "STEL-or-Content",
        ("features", "MSE", "all families"): "stylistic features",
    }
    return {label: key for key, label in wanted.items() if key in scores.estimates}


def answers(scores: Scores) -> dict[str, str]:
    """For each audited encoder, a verdict that claims no more than its intervals, and the figures for it."""
    found = dict(_answer(scores, name) for name in scores.kinds.index if not scores.is_baseline(name))
    if (single := scores.size["same work"]) and scores.size["authors"] >= LEAST_ITEMS:
        why = f"{single:,} of its authors have one work, so their queries look for the rest of that work."
        return {"This corpus cannot show whether an encoder knows a writer.": why} | found
    return found


def _answer(scores: Scores, name: str) -> tuple[str, str]:
    count, text = scores.size["authors"], ""
    authors = f"{count:,} author{'s' * (count != 1)}"
    unsure = f"With {authors} the card cannot tell whether {name} leans to style or to content."
    for label, key in _rows(scores).items():
        if label.startswith(("retrieval", "attribution")) and name in (own := scores.estimates[key]):
            text = f"At finding one of {authors} its {key[1]} is {own[name]:.2f} out of 1, where chance is "
            text += format(scores.chance if key[1] == "MRR" else 1 / count, ".2f")
            if (verdict := scores.against_random(key, name)) != "better":
                claim = "does worse than" if verdict == "worse" else "cannot be told from"
                text += f" and random vectors scored {own['Random']:.2f}."
                return f"{name} {claim} random with {authors}.", text
            text += ". " if name == _RIVAL else f" and {_RIVAL} score {own[_RIVAL].value:.2f}. "
    if count < LEAST_ITEMS:
        return unsure, f"{text}Telling style from content takes {LEAST_ITEMS} authors."
    untested = f"This card does not say whether {name} leans to style or to content."
    if scores.kinds[name] == "file":
        if error := scores.estimates.get(("features", "MSE", "all families"), {}).get(name):
            text += f"Its error on stylistic features is {error:.2f}, where guessing scores about 1. "
        return untested, f"{text}A leaning takes edited text, so audit the model that made these vectors."
    if "versions" not in scores.tables:
        return untested, f"{text}A leaning takes the test “axes”."
    if name not in scores.estimates.get(("axes", "share", CONTENT), {}):
        return unsure, f"{text}It does not clearly outscore the lengths of the documents alone."
    parts = listed(f"{scores.estimates['axes', 'share', one][name]:.0%} from {one}" for one in INGREDIENTS)
    where = " within a work" * bool(scores.size["same work"])
    leanings = f"{name} leans to style{where}.", unsure, f"{name} leans to content{where}."
    leaning = interval(scores.shares[CONTENT, name]).side(0.5, leanings)
    return leaning, f"{text}Of its gain over the lengths of the documents alone, it gets {parts}."


def show_answer(scores: Scores) -> None:
    if scores.parameters.get("profile") == "smoke":
        say("The profile smoke is for trying the commands. Its numbers mean nothing.", lead="Note.")
    say(answers(scores))
    if scores.size["notes"]:
        say(scores.size["notes"])


def _winner(scores: Scores, key: Key) -> str:
    found = scores.estimates[key]
    if key[1] == "MSE" and min(found.values()).value >= 1:  # None beats guessing the average.
        return "–"
    audited = [name for name in found if not scores.is_baseline(name)]
    winner, best = scores.winner(key, list(found)), scores.winner(key, audited)
    if best and best != winner and len(audited) > 1:
        return f"{winner or 'none'}; of those audited, {best}"
    return winner or "–"


def head_to_head(scores: Scores) -> pd.DataFrame:
    """A row for each test, with every encoder's figure and the winner where that is clear."""
    rows = [
        [label, key[1] + (" ↓" if key[1] in LOWER_IS_BETTER else " ↑"), _winner(scores, key)]
        + [getattr(scores.estimates[key].get(name), "value", float("nan")) for name in scores.kinds.index]
        for label, key in _rows(scores).items()
    ]
    columns = ["test", "measure", "clear winner", *scores.kinds.index]
    return pd.DataFrame(rows, columns=columns).set_index("test")


def show_summary(scores: Scores) -> None:
    if len(table := head_to_head(scores)):
        caption = (
            "The main figure of each test, with an arrow for the better direction. A clear winner beats "
            "every other column in a paired test. The sections below explain the tests, and give intervals."
        )
        show_table(table, caption, ".2f")
    for name in scores.kinds.index[scores.kinds != "baseline"]:
        taken = {label: key for label, key in _rows(scores).items() if name in scores.estimates[key]}
        verdicts = {label: scores.against_random(key, name) for label, key in taken.items()}
        if unclear := [label for label, verdict in verdicts.items() if verdict not in ("better", "worse")]:
            say(f"On this evidence, {name} cannot be told from random in these tests: {listed(unclear)}.")
        if worse := [label for label, verdict in verdicts.items() if verdict == "worse"]:
            say(f"{name} does worse than random in these tests: {listed(worse)}.")
    if scores.reasons:
        say(f"{listed(map(LEFT_OUT.get, scores.reasons))}. The reasons are given below.", lead="Left out:")
