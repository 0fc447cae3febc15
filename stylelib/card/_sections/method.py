"""How it is measured: what was read of the corpus, and by what."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stylelib.card._results import Card
from stylelib.card._sections.measured import Measured
from stylelib.card._trial import EXAMPLE, Tables, Trial
from stylelib.claims import Findings
from stylelib.corpora import EPISODE_LENGTH
from stylelib.measures import chance_mrr
from stylelib.report import say, show_table

_QUOTED = 3


def measure_encoders(trial: Trial) -> Tables:
    """Each encoder reads every document once, and one that gives them all the same vector stops the audit."""
    read = trial.window.cut(trial.whole)
    rows = [
        {"encoder": label, "kind": one.kind, **one.examine(read)} for label, one in trial.encoders.items()
    ]
    columns = ["encoder", "kind", "dimensions", "texts", "zero vectors", "token limit", "truncated"]
    return {"encoders": pd.DataFrame(rows, columns=[*columns, "pooling", "prompt"]).convert_dtypes()}


def measure_sample(trial: Trial) -> Tables:
    sample, read = trial.sample, trial.window.cut(trial.whole)
    written = sum(len(text) for name in sample.names for text in sample.everyone.texts(name))
    described = {
        "corpus": sample.corpus,
        "language": sample.language,
        "authors": len(sample.names),
        "corpus authors": sample.corpus_authors,
        "documents": sample.documents,
        "texts": len(read),
        "tokens": trial.settings.tokens,
        "tokenizer": trial.settings.backbone,
        "truncated": trial.truncated(read),
        "share read": min(1, sum(map(len, read)) / max(1, written)),
        "works a query": float(np.median(sample.works or [0])),
        "same work": sample.apart.count(False),
        "undated": sum(sample.everyone.documents(name)["time"].isna().any() for name in sample.names),
        "named in queries": sum(map(is_named, sample.names, trial.queries)),
        "named in targets": sum(map(is_named, sample.names, trial.targets)),
        "edited queries": len(trial.short),
        "edited documents": min(trial.options.edited_documents, sample.documents),
        "content words": trial.content_words.description if "masked" in trial.edits else "",
        "UAR": trial.settings.describe() if trial.options.uar_authors else "",
        "notes": " ".join(sample.notes),
    }
    # The example is English, so in another language the corpus's tagger and paraphraser leave it alone.
    edits = [edit for edit in trial.edits if trial.english or edit in ("plain", "all typography")]
    example = pd.DataFrame({"edit": edits, "text": [trial.edits[edit]([EXAMPLE])[0] for edit in edits]})
    return {"corpus": pd.DataFrame([described]), "example": example}


def is_named(author: str, episode: list[str]) -> bool:
    """Whether the documents hold the author's whole name, or a surname with its capital."""
    forms = [author]
    # A name with a digit is an account's or a number, and has no surname.
    parts = re.findall(r"[^\W\d_]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", author.partition(",")[0]))
    if parts and not re.search(r"\d", author):
        forms += [parts[-1].capitalize(), parts[-1].upper()]
    named = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(map(re.escape, forms))})(?![A-Za-z0-9])")
    return len(author) > 2 and not author.isdigit() and any(map(named.search, episode))


def quotes(trial: Trial) -> pd.DataFrame:
    """These are shown and never kept, since measurements hold no text of the corpus."""
    texts = [query[0] for query in trial.queries[:_QUOTED]]
    table = pd.DataFrame({"author": trial.sample.names[:_QUOTED]})
    table = table.assign(**{name: edit(texts) for name, edit in trial.edits.items()})
    return table.melt("author", var_name="edit", value_name="text").sort_values("author", kind="stable")


def sample_findings(size: Mapping[str, Any], parameters: Mapping[str, Any]) -> Findings:
    """What was read. `size` is the row of the table `corpus`."""
    if not (authors := size["authors"]):
        return {}
    findings = {
        "The sample": f"is {authors:,} of the {size['corpus authors']:,} authors of {size['corpus']}, so an "
        f"MRR of {chance_mrr(authors):.3f} is chance. Queries and targets have a length of "
        f"{size['documents']}, counted in documents; a long work gives passages from all through it, but for "
        f"its front matter. The median query is from {size['works a query']:g} of its author's works, a "
        "document of no named work counting as one.",
        f"The card read {size['share read']:.1%} of these authors' text.": "So that all encoders read the "
        f"same, documents are cut at {size['tokens']} tokens of {size['tokenizer']}, which shortens "
        f"{size['truncated']:,} of the {size['texts']:,}. "
        + ("" if parameters["tokens"] else "That limit was fitted to the documents and the encoders. ")
        + "The parameter “tokens” moves it.",
        "Names.": f"The author's own surname or user name shows in {size['named in queries']:,} of the "
        f"{authors:,} queries, and in {size['named in targets']:,} of the targets.",
    }
    if size["documents"] < EPISODE_LENGTH:
        findings["Short queries."] = (
            f"Too few authors have {4 * size['documents']} distinct documents, which longer ones would take."
        )
    if size["same work"]:
        findings["The same work."] = (
            f"{size['same work']:,} of the {authors:,} queries share a work with their target, for want of "
            "another. The subject alone can then match them."
        )
    if size["undated"]:
        findings["No dates."] = (
            f"Queries are from earlier works than targets, but {size['undated']:,} of the {authors:,} "
            "authors have documents without a time. For those, “earlier” only means the order of the files "
            "or rows."
        )
    if size["UAR"]:
        findings["UAR"] = (
            f"is Wang et al.'s kind of authorship model, made small, and trained here on "
            f"{parameters['uar_authors']:,} other authors of the corpus. {size['UAR']}"
        )
    if size["corpus"] in ("brown", "brown-informative", "brown-imaginative"):
        findings["A caution."] = (
            "The Brown corpus has no author labels. Each of its samples stands for an author, who then keeps "
            "to one subject, so content is a far better clue than it is among real writers."
        )
    return findings


def show(measured: Measured, card: Card) -> None:
    say(sample_findings(measured.size, measured.parameters))
    for name in measured.kinds.index[measured.kinds == "file"]:
        say(
            "It cannot read new text, so it is only in the radar and, if it has two vectors an author, in "
            "the first search. Its vectors may come from more text than the others saw.",
            lead=f"{name} is a file of vectors.",
        )
    if measured.size["texts"] and (measured.kinds == "encoder").any():
        show_table(
            measured.tables["encoders"].query("kind == 'encoder'").drop(columns="kind"),
            "What each encoder made of the documents after that cut. “Truncated” counts those that its own "
            "token limit shortens further, where that limit is known. A transformer's pooling and prompt "
            "come from its files, which may not say what its makers intend. To set them, end its name as in "
            "“?pooling=cls&prompt=query: ”.",
        )
    if len(example := measured.tables["example"]) > 1:
        show_table(example, "A made-up document under the main edits.")
