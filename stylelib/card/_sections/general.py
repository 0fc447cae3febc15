"""On other text: broad styles against topics, and STEL."""

import numpy as np
import pandas as pd

from stylelib.card._results import Card
from stylelib.card._sections.measured import Measured, wide
from stylelib.card._trial import Tables, Trial, left_out
from stylelib.corpora import stel_tasks
from stylelib.encoders import Encoder
from stylelib.measures import stel, verification
from stylelib.report import listed, say, show_table
from stylelib.runs import grid

TABLES = ("discrimination", "stel")
_STYLES = "style against topic"
_GROUP = 4  # Documents a side.


def measure_styles(trial: Trial) -> Tables:
    options, labelled = trial.options, {}
    documents = options.discrimination_documents // (2 * _GROUP) * (2 * _GROUP)
    for task, name in {"style": options.style_corpus, "topic": options.topic_corpus}.items():
        labelled[task], reason = trial.sample.labelled(name, documents, options.random_state)
        if reason:
            return left_out(reason, "discrimination")

    def match_labels(condition: pd.DataFrame, encoder: Encoder) -> pd.DataFrame:
        texts = np.array(trial.window.cut(condition["text"]), object)
        first, second = texts.reshape(-1, 2, _GROUP).swapaxes(0, 1).tolist()
        labels = condition["label"][:: 2 * _GROUP]
        found = verification(encoder.distances(first, second), labels, seed=options.random_state)
        return found.eer.assign(labels=labels.nunique())

    return {"discrimination": grid(match_labels, condition=labelled, encoder=trial.readers)}


def measure_stel(trial: Trial) -> Tables:
    if reason := trial.sample.lacks(english="STEL's tasks"):
        return left_out(reason, "stel")
    if (tasks := stel_tasks()) is None:
        return left_out("Its tasks are not on this machine: run “stylelib data fetch stel”.", "stel")

    def answer(encoder: Encoder) -> pd.DataFrame:
        answers = stel(tasks, encoder.distances).assign(item=range(len(tasks)), component=tasks["component"])
        return answers.melt(["item", "component"], var_name="condition")

    return {"stel": grid(answer, encoder=trial.readers)}


def score(measured: Measured, card: Card) -> None:
    if measured.usable("discrimination", _STYLES, card):
        card.bootstrap_tests(_STYLES, "EER", measured.tables["discrimination"])
    if measured.usable("stel", "STEL", card):
        card.t_tests("STEL", "accuracy", measured.tables["stel"])


def show(measured: Measured, card: Card) -> None:
    card.show_left_out(_STYLES, "STEL")
    if measured.ran("discrimination"):
        labels = measured.tables["discrimination"].groupby("condition")["labels"].first()
        show_table(
            wide(card.figures(_STYLES, "EER"), "EER"),
            f"Equal error rates on the {labels['style']} styles of {measured.parameters['style_corpus']} and "
            f"{labels['topic']} topics of {measured.parameters['topic_corpus']}; lower is better.",
            ".2f",
        )
        say(card.findings(_STYLES, "EER", "style", lead="On broad styles,"))
        say(card.findings(_STYLES, "EER", "topic", lead="On topics,"))
    if measured.ran("stel"):
        tasks = measured.tables["stel"]
        show_table(
            wide(card.figures("STEL", "accuracy"), "accuracy"),
            f"Accuracy on {tasks['item'].nunique()} tasks, of the kinds "
            f"{listed(tasks['component'].unique())}. A tie scores a half. STEL's formality and simplicity "
            "tasks need their makers' permission, and are not used.",
            ".2f",
        )
        for task in ("STEL", "STEL-or-Content"):
            say(card.findings("STEL", "accuracy", task, lead=f"On {task},"))
    card.show_tests(_STYLES, "STEL")
