"""The card's sections, each drawn from its scores. Their headings and opening prose are in page.md."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from markdown_it import MarkdownIt

from stylelib import report
from stylelib.card.answer import show_answer, show_summary
from stylelib.card.scores import LEFT_OUT, UNCLEAR, Scores
from stylelib.errors import listed, unknown
from stylelib.files import shortened
from stylelib.measures import Estimate, interval
from stylelib.measures.bootstrap import bootstrap_columns
from stylelib.report import say, show_figure, show_table
from stylelib.report.display import show_html

TITLE, *_PARTS = re.split(r"(?m)^## (.+) \{#(\w+)\}$", Path(__file__).with_name("page.md").read_text("utf-8"))
HEADINGS = dict(zip(_PARTS[1::3], _PARTS[::3], strict=True))
_PROSE = dict(zip(_PARTS[1::3], _PARTS[2::3], strict=True))


def _wide(table: pd.DataFrame) -> pd.DataFrame:
    """Some `figures`, with a row for each encoder and a column for each condition."""
    cells = table.pivot(index="encoder", columns="condition", values=table.columns[-1])
    return cells.reindex(index=table["encoder"].unique(), columns=table["condition"].unique())


def _compare(scores: Scores, test: str, measure: str, leads: dict[str, str]) -> None:
    """Say which encoders differ under each of some conditions, and which cannot be told apart."""
    table, baselines = scores.compared(), set(filter(scores.is_baseline, scores.kinds.index))
    table = table[(table["test"] == test) & (table["measure"] == measure)]
    for condition, lead in leads.items():
        sentences = []
        for name, rows in table[table["condition"] == condition].groupby("encoder", sort=False):
            clauses = []
            for verdict, verb in {"better": "beats", "worse": "loses to", UNCLEAR: f"{UNCLEAR} from"}.items():
                if baselines <= set(rivals := rows.loc[rows["verdict"] == verdict, "against"].tolist()):
                    rivals = [*(rival for rival in rivals if rival not in baselines), "the baselines"]
                clauses += [f"{verb} {listed(rivals)}"] * bool(rivals)
            sentences += [f"{name} {'; it '.join(clauses)}."] * bool(clauses)
        if sentences:
            say(" ".join(sentences), lead=lead)


def _axes(scores: Scores) -> None:
    say(scores.size["content words"])
    if len(found := scores.figures("axes", "share")):
        show_figure(
            report.dot_plot(found.assign(title=""), x="share", y="encoder", hue="condition", panel="title"),
            f"What each encoder relies on to find an author among {scores.size['authors']:,}. One that gains "
            "nothing clear from the text has no shares.",
            alt="For each encoder, a dot and an interval for typography, function words and content words.",
        )
        show_table(_wide(found), "The three shares.", ".0%")
    by_version = _wide(scores.figures("axes", "MRR")).T.rename_axis("kept")
    show_table(by_version, "The MRR in each of the eight versions.", ".2f", folded=True)


def _method(scores: Scores) -> None:
    size, tables = scores.size, scores.tables
    if authors := size["authors"]:
        sample = f"is {authors:,} of the {size['corpus authors']:,} authors of {size['corpus']}."
        if "attribution" not in tables:
            sample += (
                f" They give {size['texts'] // size['documents'] - authors:,} queries and a target each, of "
                f"{size['documents']} documents or passages. The median query is from "
                f"{size['works a query']:g} of its author's works. They hold {size['share read']:.1%} of "
                f"the authors' text. So that all encoders read the same, a text is cut at {size['tokens']} "
                f"tokens of {size['tokenizer']}, which shortens {size['truncated']:,} of {size['texts']:,}."
            )
        say(sample, lead="The sample")
    if size["undated"]:
        text = f"For {size['undated']:,} of the authors, “earlier” only means the order of the files or rows."
        say(text, lead="No dates.")
    if size["UAR"]:
        others = f"{scores.parameters['uar_authors']:,} other authors of the corpus"
        say(f"is Wang et al.'s kind of authorship model, trained here on {others}. {size['UAR']}", lead="UAR")
    for name in scores.kinds.index[scores.kinds == "file"]:
        say(
            "It cannot read new text, so it is only in the radar and, if it has two vectors an author, in "
            "the first search. Its vectors may come from more text than the others saw.",
            lead=f"{name} is a file of vectors.",
        )
    if size["texts"] and (scores.kinds == "encoder").any():
        show_table(
            tables["encoders"].query("kind == 'encoder'").drop(columns="kind"),
            "What each encoder made of the documents. “Truncated” counts those that its own token limit "
            "shortens further. A transformer's pooling and prompt come from its files; to set others, end "
            "its name as in “?pooling=cls&prompt=query: ”.",
        )
    if len(tables["example"]) > 1:
        show_table(tables["example"], "A made-up document under the main edits.")


def _amount(scores: Scores) -> None:
    if "attribution" in scores.tables:
        _attribution(scores)
        return
    test, whole = "amount of text", scores.size["documents"]
    measures = dict.fromkeys(key[1] for key in scores.estimates if key[0] == test)
    parts = [scores.figures(test, measure).astype({"condition": int}) for measure in measures]
    by_amount = pd.concat([part.set_index(["condition", "encoder"]) for part in parts], axis=1)
    by_amount = by_amount.rename_axis(["documents", "encoder"])
    if whole > 1:
        curves = {"MRR (higher is better)": by_amount["MRR"], "EER (lower is better)": by_amount["EER"]}
        tidy = pd.concat(curves, names=["title"]).reset_index(name="score")
        show_figure(
            report.band_plot(tidy, x="documents", y="score", hue="encoder", panel="title", log=True),
            "Retrieval and verification against the documents in a query and in a target.",
            alt="Two panels, MRR and EER, with a line and a band for each encoder.",
        )
    caption = "With whole queries and targets. R@k is the share whose target is among the first k."
    show_table(by_amount.loc[whole], caption, ".2f")
    _compare(scores, test, "MRR", {str(whole): "In retrieval,"})
    _compare(scores, test, "EER", {str(whole): "In verification,"})
    show_table(by_amount, "Every amount of text.", ".2f", folded=True)


def _attribution(scores: Scores) -> None:
    works = scores.tables["attribution"]
    say(
        "With so few authors, each of their works is held out in turn, and given to the author whose other "
        "works are nearest. The intervals hold for these authors only.",
        lead="Attribution takes their place.",
    )
    table = _wide(scores.figures("attribution", "accuracy")).set_axis(["of all works"], axis=1)
    table["mean over authors"] = (
        works.groupby(["encoder", "author"])["right"].mean().groupby("encoder").mean()
    )
    caption = f"The share of {works['item'].nunique()} held-out works that went to the right author."
    show_table(table, f"{caption} Chance is {1 / scores.size['authors']:.2f}.", ".2f")
    _compare(scores, "attribution", "accuracy", {"held-out works": "In attribution,"})


def _content(scores: Scores) -> None:
    if "triples" in scores.tables:
        show_table(
            _wide(scores.figures("same topic", "accuracy")).set_axis(["nearer to its author"], axis=1),
            "How often a document is nearer to its author's on another topic than to another author's on the "
            f"same topic, over {scores.tables['triples']['item'].nunique():,} authors. Chance is a half.",
            ".0%",
        )
        _compare(scores, "same topic", "accuracy", {"same topic": "With the topic held fixed,"})
    panels = {}
    if "masked" in scores.tables:
        if "versions" not in scores.tables:
            say(scores.size["content words"])
        panels["Content words masked"] = scores.figures("masking", "MRR")
    if (across := scores.tables.get("across")) is not None:
        title = f"{across['condition'].iloc[-1].capitalize()}, {across['query'].nunique()} authors"
        panels[title] = scores.figures("different topics", "MRR")
    if not panels:
        return
    by_subject = pd.concat(panels, names=["title"]).reset_index("title")
    show_figure(
        report.dot_plot(by_subject, x="MRR", y="encoder", hue="condition", panel="title"),
        "Retrieval with the subject taken away, beside its control. Fewer authors make a search easier, so "
        "compare only within a panel.",
        alt="For each encoder, dots with intervals: the MRR with its subject matter and without.",
    )
    _compare(scores, "masking", "MRR", {"masked": "On masked text,"})
    leads = {apart: f"On {apart}," for apart in ("different topics", "different works")}
    _compare(scores, "different topics", "MRR", leads)
    show_table(_wide(by_subject), "The MRRs of that figure.", ".2f", folded=True)


def _wording(scores: Scores) -> None:
    by_edit = scores.figures("edited queries", "MRR")
    dots = by_edit.query("encoder != 'Random'").assign(series="MRR")
    show_figure(
        report.dot_plot(dots, x="MRR", y="condition", hue="series", panel="encoder"),
        f"Retrieval before and after paraphrasing {scores.size['edited queries']:,} queries, each cut to "
        f"{scores.size['edited documents']} of its documents. Each panel has its own scale.",
        alt="A panel for each encoder, with a dot and an interval for each condition.",
    )
    above = scores.above_chance(scores.tables["paraphrased"])
    settings = {"": "as the text was typed", ", no typography": "without typography"}
    for name in scores.kinds.index[scores.kinds == "encoder"]:
        costs = [
            f"{interval(1 - above[f'paraphrased{ending}', name] / plain):.0%} {words}"
            for ending, words in settings.items()
            if (plain := above.get((f"plain{ending}", name))) is not None and interval(plain).low > 0
        ]
        if costs:
            say(f"Of its score above chance, paraphrasing costs {listed(costs)}.", lead=f"{name}.")
    _compare(scores, "edited queries", "MRR", {"paraphrased": "After paraphrasing,"})
    if "quality" in scores.tables:
        # A paraphrase is a fair test only if it keeps the meaning and changes the words.
        quality = {
            name: interval(draws) for name, draws in bootstrap_columns(scores.tables["quality"]).items()
        }
        meaning = "How much meaning they keep is measured only in English."
        if "BERTScore" in quality:
            meaning = f"Their BERTScore is {quality['BERTScore']:.2f}, where 1 is a copy and 0 is unrelated."
        say(
            f"The paraphrases are by {shortened(scores.parameters['paraphraser'])}. In each author's first "
            f"document they change {quality['edit distance']:.0%} of the characters. {meaning}"
        )
    show_table(_wide(by_edit).T.rename_axis("queries"), "The MRR in each condition.", ".2f", folded=True)


def _general(scores: Scores) -> None:
    if "discrimination" in scores.tables:
        labels = scores.tables["discrimination"].groupby("condition")["labels"].first()
        sets = [
            f"{labels[one]} {one}s of {shortened(scores.parameters[f'{one}_corpus'])}" for one in labels.index
        ]
        caption = f"Equal error rates on the {listed(sets)}; lower is better."
        show_table(_wide(scores.figures("style against topic", "EER")), caption, ".2f")
        _compare(scores, "style against topic", "EER", {"style": "On broad styles,", "topic": "On topics,"})
    if (tasks := scores.tables.get("stel")) is not None:
        show_table(
            _wide(scores.figures("STEL", "accuracy")),
            f"Accuracy on {tasks['item'].nunique()} tasks, of the kinds "
            f"{listed(tasks['component'].unique())}. A tie scores a half. STEL's formality and simplicity "
            "tasks need their makers' permission, and are not used.",
            ".2f",
        )
        _compare(scores, "STEL", "accuracy", {task: f"On {task}," for task in tasks["condition"].unique()})


def _features(scores: Scores) -> None:
    by_family, features = scores.figures("features", "MSE"), scores.tables["features"]
    if scores.size["language"] != "en":
        text = f"So only features that need no English are probed, in {listed(features['family'].unique())}."
        say(f"{text} Its letters are a to z.", lead="The corpus does not look English.")
    spokes = by_family.assign(value=[mse.value for mse in by_family["MSE"]]).query(
        "condition != 'all families'"
    )
    show_figure(
        report.radar_plot(spokes, value="value", spoke="condition", hue="encoder"),
        "Mean MSE by family of features. The nearer the centre, the better the encoder holds that family. "
        "The dark ring, at 1, is guessing the average.",
        alt="A radar chart with a spoke for each family and a closed line for each encoder.",
    )
    if min(scores.estimates["features", "MSE", "all families"].values()).value < 1:
        _compare(scores, "features", "MSE", {"all families": "Over all families,"})
    else:
        say("Over all families no encoder beats guessing the average, so their order means nothing.")
    for name in scores.kinds.index[scores.kinds != "baseline"]:
        own = features[features["encoder"] == name].sort_values("value", kind="stable")
        own["MSE"] = list(map(Estimate, own["value"], own["low"], own["high"]))
        ends = pd.concat([own.head(5).assign(recovered="best"), own.tail(5).assign(recovered="worst")])
        show_table(
            ends[["recovered", "family", "feature", "MSE"]],
            f"What {name} recovers best and worst. The MSE is clearly under 1 for {(own['high'] < 1).sum()} "
            f"of the {len(own)} features that vary here; among the rest, the order means little.",
            ".2f",
        )
    show_table(_wide(by_family).T.rename_axis("family"), "The MSE of each family.", ".2f", folded=True)


# For each section: what draws it, the tables of its tests, and their names in the results.
_SECTIONS: dict[str, tuple[Callable[[Scores], None], list[str], list[str]]] = {
    "answer": (show_answer, ["corpus"], []),
    "summary": (show_summary, ["corpus"], []),
    "axes": (_axes, ["versions"], ["axes"]),
    "method": (_method, ["corpus"], []),
    "amount": (_amount, ["ranks", "pairs", "attribution"], ["amount of text", "attribution"]),
    "content": (_content, ["masked", "across", "triples"], ["masking", "different topics", "same topic"]),
    "wording": (_wording, ["paraphrased"], ["edited queries"]),
    "general": (_general, ["discrimination", "stel"], ["style against topic", "STEL"]),
    "features": (_features, ["families"], ["features"]),
    "limits": (lambda _: None, ["corpus"], []),
}


def was_asked(scores: Scores, section: str) -> bool:
    """Whether any of the section's tests ran, or was left out for a reason."""
    if section not in _SECTIONS:
        raise unknown("section", section, _SECTIONS)
    return any(name in scores.tables | scores.reasons for name in _SECTIONS[section][1])


def show_section(scores: Scores, section: str) -> None:
    """Its prose, why any of its tests was left out, its results, and the paired tests behind those."""
    draw, tables, tests = _SECTIONS[section]
    if prose := _PROSE[section].strip():
        show_html(MarkdownIt().render(prose), prose)
    say({f"Left out: {LEFT_OUT[name]}.": scores.reasons[name] for name in tables if name in scores.reasons})
    if any(name in scores.tables for name in tables):
        draw(scores)
    if len(compared := scores.compared().loc[lambda table: table["test"].isin(tests)]):
        caption = "Paired tests between encoders."
        show_table(compared.drop(columns="test"), caption, {"difference": "+.3f"}, folded=True)
