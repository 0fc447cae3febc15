"""Without the wording: queries that are paraphrased, or flattened."""

from functools import partial

import pandas as pd

from stylelib.card._results import Card
from stylelib.card._sections.measured import Measured, enter_mrr, wide
from stylelib.card._trial import Tables, Trial, left_out
from stylelib.claims import Findings
from stylelib.corpora import LEAST_ITEMS, split_sentences
from stylelib.measures import bootstrap_mean, bootstrap_mrr, edit_distance, interval
from stylelib.report import dot_plot, listed, say, show_figure, show_table
from stylelib.text import DISTILLED, each_document, flatten

TABLES = ("ladder", "paraphrased")
_TEST = "edited queries"
_HABITS = ("case", "punctuation", "contractions", "spacing and emoji")


def measure_typography(trial: Trial) -> Tables:
    if reason := trial.sample.lacks(authors=LEAST_ITEMS):
        return left_out(reason, "ladder")
    trial.edits["all typography"] = flatten
    ladder = {"plain": (trial.short, trial.targets)} | {
        edit: (each_document(trial.short, partial(flatten, edit=edit)), trial.targets)
        for edit in (*_HABITS, "all typography")
        if edit != "contractions" or trial.english
    }
    return {"ladder": trial.search(ladder)}


def measure_paraphrase(trial: Trial) -> Tables:
    # These load torch, which a page of published results does without.
    from stylelib.measures import bertscore
    from stylelib.text import paraphrase

    model = trial.options.paraphraser
    only_english = model == DISTILLED or model.startswith("google/flan-t5")
    if reason := trial.sample.lacks(authors=LEAST_ITEMS, english=f"the paraphraser {model}" * only_english):
        return left_out(reason, "paraphrased", "quality")

    def reworded(texts: list[str]) -> list[str]:
        sentences = [split_sentences(text) or [text] for text in texts]
        return trial.window.cut(map(" ".join, each_document(sentences, partial(paraphrase, model=model))))

    trial.edits["paraphrased"] = reworded
    rewritten = each_document(trial.short, reworded)
    versions = {"plain": trial.short, "paraphrased": rewritten}
    versions["paraphrased and flattened"] = each_document(rewritten, flatten)
    ranks = trial.search({name: (queries, trial.targets) for name, queries in versions.items()})
    sides = [query[0] for query in rewritten], [query[0] for query in trial.short]
    quality = {"BERTScore": bertscore(*sides, model=trial.options.bertscore_model)} if trial.english else {}
    return {"paraphrased": ranks, "quality": pd.DataFrame(quality | {"edit distance": edit_distance(*sides)})}


def _ranks(measured: Measured) -> pd.DataFrame:
    ranks = pd.concat(measured.tables[name] for name in TABLES if measured.ran(name))
    return ranks.drop_duplicates(["condition", "encoder", "query"])


def score(measured: Measured, card: Card) -> None:
    tests = {"ladder": "surface edits", "paraphrased": "paraphrasing"}
    if sum(measured.usable(name, test, card) for name, test in tests.items()):
        enter_mrr(card, _TEST, _ranks(measured))


def edit_findings(above: pd.DataFrame, kinds: pd.Series) -> Findings:
    """What the edits cost each encoder that is clearly above chance, from draws of its MRR `above` chance."""
    findings = {}
    for name in kinds.index[kinds == "encoder"]:
        own = above.xs(name, axis=1, level="encoder")
        if interval(own["plain"]).low > 0:
            lost = {edit: interval(1 - draws / own["plain"]) for edit, draws in own.items()}
            names = {"all typography": "flattening all typography", "paraphrased": "paraphrasing"}
            costs = listed(f"{words} costs {lost[edit]:.0%}" for edit, words in names.items() if edit in lost)
            findings[f"{name}."] = f"Of its score above chance, {costs}."
            habits = [edit for edit in _HABITS if edit in lost]
            if costly := [f"{edit} ({lost[edit].value:.0%})" for edit in habits if lost[edit].low > 0]:
                findings[f"{name}."] += f" Taken alone, it clearly relies on {listed(costly)}."
            elif habits:
                findings[f"{name}."] += " No one habit clearly matters to it."
    return findings


def _say_quality(quality: pd.DataFrame, paraphraser: str) -> None:
    """A paraphrase is a fair test only if it keeps the meaning and changes the words."""
    tidy = quality.reset_index(names="query").melt("query", var_name="measure")
    draws = bootstrap_mean(tidy, "value", "measure", over="query")
    meaning = "How much meaning they keep is measured only in English."
    if "BERTScore" in draws:
        meaning = (
            f"Their BERTScore is {interval(draws['BERTScore']):.2f}, where 1 is a copy and 0 is unrelated."
        )
    say(
        f"The paraphrases are by {paraphraser}. In each query's first document they change "
        f"{interval(draws['edit distance']):.0%} of the characters. {meaning}"
    )


def show(measured: Measured, card: Card) -> None:
    card.show_left_out("surface edits", "paraphrasing")
    if not len(by_edit := card.figures(_TEST, "MRR")):
        return
    dots = by_edit.query("encoder != 'Random'").assign(series="MRR")
    show_figure(
        dot_plot(dots, x="MRR", y="condition", hue="series", panel="encoder"),
        f"Retrieval after each edit of {measured.size['edited queries']:,} queries, each cut to "
        f"{measured.size['edited documents']} of its documents. Each panel has its own scale.",
        alt="A panel for each encoder, with a dot and an interval for each edit.",
    )
    above = bootstrap_mrr(_ranks(measured), ["condition", "encoder"]) - measured.chance
    say(edit_findings(above, measured.kinds))
    say(card.findings(_TEST, "MRR", "paraphrased", lead="After paraphrasing,"))
    if measured.ran("quality"):
        _say_quality(measured.tables["quality"], measured.parameters["paraphraser"])
    show_table(wide(by_edit, "MRR").T.rename_axis("edit"), "The MRR after each edit.", ".2f", folded=True)
    card.show_tests(_TEST)
