"""The book's answer follows its tables, whichever way they point."""

import pandas as pd
import pytest

from stylelib.claims import answer_findings, kept_above_chance

CHANCE = sum(1 / rank for rank in range(1, 21)) / 20


def searches(label, ranks, **constants):
    rows = [
        {label: name, "query": query, "rank": rank} for name, rank in ranks.items() for query in range(20)
    ]
    return pd.DataFrame(rows).assign(encoder="UAR", **constants)


def study(style, content, flat):
    """The rank of every target with content hidden, with the wording changed, and with no typography."""
    audit = {
        "corpus": pd.DataFrame({"authors": [20]}),
        "axes": searches("condition", {"plain": 1, "style": style, "content": content}),
        "stel": pd.DataFrame({"encoder": "UAR", "condition": "STEL-or-Content", "value": [0, 1]}),
        "ladder": searches("condition", {"plain": 1, "all typography": flat}),
        "paraphrased": searches("condition", {"plain": 2, "paraphrased": 4}),
    }
    paraphrase = {
        "ranks": pd.concat(
            [
                searches("version", {"Orig": 1, "Para": content}, domain="letters"),
                searches("version", {"Orig": 4, "Para": 5}, domain="letters").assign(encoder="SBERT"),
            ]
        ),
        "ladder": pd.concat(
            [
                searches("version", {"all typography": flat}, domain="letters"),
                searches("version", {"all typography": 8}, domain="letters").assign(encoder="SBERT"),
            ]
        ),
    }
    schemas = {"unmasked": 1, "pertle-lite": 1, "pertle-grande": style}
    masking = {
        "ranks": pd.concat(
            [
                searches("schema", schemas, train="letters", test="letters"),
                searches("schema", dict.fromkeys(schemas, 20), train="letters", test="mail"),
            ]
        ),
        "domains": pd.DataFrame({"test authors": [20]}),
    }
    cosines = pd.DataFrame({"encoder": "UAR", "text": "as written", "style": 0.5, "content": [0, 1, 1, 1]})
    rewriting = {
        "cosines": cosines,
        "ranks": searches("essay", {"ordinary": 1, "imitation": 2, "obfuscation": 2}),
    }
    return {"masking": masking, "audit": audit, "paraphrase": paraphrase, "rewriting": rewriting}


def test_a_share_is_of_its_own_plain_score_above_chance():
    kept = kept_above_chance(study(2, 4, 1)["audit"]).iloc[0].droplevel("encoder")
    assert kept["content words hidden"] == pytest.approx((0.5 - CHANCE) / (1 - CHANCE))
    assert kept["query paraphrased"] == pytest.approx((0.25 - CHANCE) / (0.5 - CHANCE))


@pytest.mark.parametrize(
    ("ranks", "phrases"),
    [
        (
            (1, 2, 4),
            [
                "style, but not clearly content",
                "it leans to style",
                "keeps 100% of",
                "and 50% when",
                "heavily",
            ],
        ),
        (
            (10, 1, 1),
            ["content, but not clearly style", "leans to content", "only partly", "flattened, it keeps 100%"],
        ),
        (
            (2, 2, 4),
            [
                "both style and content",
                "has no clear leaning",
                "UAR 25% on letters",
                "keeps 80% under it",
                "SBERT keeps 50%, and",
                "on purpose, UAR keeps 39%",
            ],
        ),
        ((1, 2, 1), ["keeps 100% when", "and 39% when", "25% of the passages", "50% of the sent"]),
    ],
)
def test_the_answer_follows_the_ranks(ranks, phrases):
    answer = " ".join(answer_findings(study(*ranks)).values())
    assert [phrase for phrase in phrases if phrase not in answer] == []


def test_without_the_masking_experiment_the_report_card_answers():
    tables = study(1, 2, 4)
    whole = answer_findings(tables)
    del tables["masking"]
    card = answer_findings(tables)
    assert f"{card['Our answer.']} {card['How sure that is.']}" == whole["A second test."]
