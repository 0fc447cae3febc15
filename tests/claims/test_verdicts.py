"""The decision rules, on made-up tables whose answers can be worked out by hand."""

from math import nan

import numpy as np
import pandas as pd
import pytest

from stylelib.claims import first_verdicts, reported, tally, verdicts
from stylelib.claims.claim import all_claims
from stylelib.measures import Estimate
from stylelib.report import say_verdicts, show_verdicts

CLAIMS, QUERIES = all_claims(), 40
EMBEDDINGS = ["Content-Info", "Ngram Doc2Vec", "SBERT", "Random"]


def ranked(rank, **labels):
    return pd.DataFrame({**labels, "seed": 0, "query": range(QUERIES), "rank": rank})


def grid(domain, test=None, **ranks):
    rows = [
        ranked(rank, train=domain, test=test or domain, schema=schema.replace("_", "-"))
        for schema, rank in ranks.items()
    ]
    return pd.concat(rows)


def found(judged, key):
    parts = {label: round(part.value, 3) for label, part in judged.loc[key, "parts"].items()}
    return judged.loc[key, "verdict"], parts


@pytest.mark.parametrize(
    ("key", "low", "high", "verdict"),
    [
        ("lite", 0.86, 1.4, "holds"),
        ("lite", 0.84, 0.99, "inconclusive"),
        ("lite", 0.7, 0.84, "does not hold"),
        ("grande", 0.71, 0.8, "holds"),
        ("grande", 0.6, 0.69, "does not hold"),
        ("pseudowords", 0.91, 1.09, "holds"),
        ("pseudowords", 0.8, 1.2, "inconclusive"),  # No significant difference is not enough.
        ("pseudowords-lite", 1.11, 1.2, "does not hold"),
        ("overlap", -0.09, -0.01, "holds"),  # Significant, yet inside the margin.
        ("overlap", -0.11, 0.05, "inconclusive"),
        ("overlap", nan, nan, "inconclusive"),
        ("topic", 0, 0, "inconclusive"),
    ],
)
def test_a_claim_holds_only_if_its_interval_is_inside_its_margin(key, low, high, verdict):
    assert CLAIMS[key].judge(Estimate((low + high) / 2, low, high)) == verdict


@pytest.mark.parametrize("key", [key for key, claim in CLAIMS.items() if not isinstance(claim.theirs, str)])
def test_every_rule_passes_on_the_papers_own_numbers(key):
    figure = CLAIMS[key].their_pooled()
    assert CLAIMS[key].judge(Estimate(figure, figure, figure)) == "holds"


def test_independent_parts_narrow_the_pooled_interval_and_parts_that_share_text_do_not():
    rng = np.random.default_rng(0)
    eer = pd.concat(
        pd.DataFrame({"task": task, "encoder": name, "size": size, "replicate": range(2001), "eer": rates})
        for task in ("style", "topic")
        for size in (1, 2, 4, 8)
        for name, rates in {"SBERT": 0.3, "UAR 9": rng.normal(0.29, 0.01, 2001)}.items()
    )
    ranks = pd.concat(
        pd.DataFrame(
            {"train": size, "test": size, "schema": schema, "seed": 0, "query": range(size), "rank": rank}
        )
        for size in (400, 401, 402, 403)
        for schema, rank in {"unmasked": 1, "pertle-lite": rng.integers(1, 3, size)}.items()
    )
    ranks[["train", "test"]] = ranks[["train", "test"]].astype(str)
    judged = verdicts({"generalisation": {"eer": eer}, "masking": {"ranks": ranks}})
    widths = {
        key: judged.loc[key, "pooled"].high - judged.loc[key, "pooled"].low for key in ("style", "lite")
    }
    assert widths["style"] == pytest.approx(2 * 1.96 * 0.01, rel=0.1)
    assert widths["lite"] == pytest.approx(2 * 1.96 * 0.25 / 1606**0.5, rel=0.15)


def test_the_masking_claims():
    masking = pd.concat(
        [
            grid("posts", unmasked=4, pertle_lite=4, pertle_grande=8, pertle_grande_pseudowords=5),
            grid("fiction", unmasked=4, pertle_lite=4, pertle_grande=5, pertle_xtra_lite=2),
            grid("fiction", "posts", unmasked=10, pertle_lite=100, pertle_xtra_lite=8),
        ]
    )
    tertle = pd.concat(
        [
            grid("posts", unmasked=4, tertle_lite=3.2, tertle_grande=5),
            grid("fiction", unmasked=4, tertle_lite=5),
            grid("Weibo", unmasked=3, tertle_lite=4, tertle_grande=4),
        ]
    )
    domains = pd.DataFrame({"domain": ["posts", "fiction", "Weibo"], "language": ["en", "en", "zh"]})
    judged = verdicts({"masking": {"ranks": masking}, "tertle": {"ranks": tertle, "domains": domains}})
    assert found(judged, "lite") == ("does not hold", {"posts": 1, "fiction": 1, "fiction → posts": 0.1})
    assert judged.loc["lite", "pooled"].value == pytest.approx(0.7)
    assert judged.loc["lite", "exceptions"] == ["posts", "fiction"]
    assert judged.loc["lite", "within"] == pytest.approx((1, 1, 1))
    assert judged.loc["grande", "within"] is None  # None of its parts crosses domains.
    assert found(judged, "grande-more") == ("holds", {"posts": 0.5, "fiction": 0.8})
    assert found(judged, "grande") == ("does not hold", {"posts": 0.5, "fiction": 0.8})
    assert found(judged, "xtra-lite") == ("holds", {"fiction": 2, "fiction → posts": 1.25})
    assert found(judged, "pseudowords") == ("does not hold", {"posts": 1.6})
    assert found(judged, "pseudowords-lite") == ("untested", {})
    assert found(judged, "tertle") == ("holds", {"posts": 1.25, "fiction": 0.8})
    assert judged.loc["tertle", "exceptions"] == ["fiction"]
    assert found(judged, "tertle-grande-more") == ("holds", {"posts": 0.64})
    assert found(judged, "tertle-grande") == ("holds", {"posts": 0.8})
    assert found(judged, "chinese-lite") == ("does not hold", {"Weibo": 0.75})
    assert found(judged, "chinese-grande") == ("holds", {"Weibo": 0.75})
    counts = tally(judged)
    assert list(counts.columns) == ["holds", "does not hold", "inconclusive", "untested", "all"]
    assert counts.loc[["Wang", "Terreau", "all"]].to_numpy().tolist() == [
        [6, 4, 0, 10, 20],
        [0, 0, 0, 9, 9],
        [6, 4, 0, 19, 29],
    ]
    assert tuple(judged.loc["style", ["verdict", "needs"]]) == ("untested", "a run of generalisation")


def test_the_paraphrase_claims_tell_a_drop_from_a_share():
    def searches(column, ranks):
        return pd.concat(
            ranked(rank, domain="posts", version=version, **{column: name})
            for name, (before, after) in ranks.items()
            for version, rank in {"whole episodes": before, "Orig": before, "Para": after}.items()
        )

    quality = pd.DataFrame({"domain": "posts", "query": range(QUERIES), "kept": True, "edit distance": 0.2})
    quality["BERTScore"] = np.linspace(0.61, 0.59, QUERIES)
    tables = {
        "ranks": searches("encoder", {"UAR": (1, np.linspace(1.99, 2.01, QUERIES)), "SBERT": (5, 20)}),
        "growing": searches("authors", {10: (4, 40), 100: (1, 4)}),
        "quality": pd.concat([quality, quality.assign(kept=False, BERTScore=0.0)]),
        "references": pd.DataFrame(
            {"source": ["MRPC+", "MRPC-"] * 20, "BERTScore": [0.5, 0.1] * 20, "edit distance": 0.4}
        ),
    }
    judged = verdicts({"paraphrase": tables})
    assert found(judged, "paraphrase") == ("holds", {"posts": 0.35})
    assert found(judged, "paraphrase-share") == ("does not hold", {"posts": -0.25})
    assert found(judged, "paraphrase-hurts") == ("holds", {"posts": 0.5})
    assert found(judged, "growing-mrr") == ("holds", {"10 to 100": 0.75})
    assert found(judged, "growing-hurts") == ("holds", {"10 authors": 0.225, "100 authors": 0.75})
    assert judged.loc["growing-hurts", "pooled"].value == pytest.approx(0.225)
    assert found(judged, "growing") == ("holds", {"10 to 100": 0.525})
    assert found(judged, "growing-share") == ("does not hold", {"10 to 100": -0.15})
    assert list(judged.index[~judged["counted"]]) == [
        "paraphrase-share",
        "growing-share",
        "mrpc-meaning",
        "mrpc-form",
    ]
    assert found(judged, "mrpc-meaning") == ("holds", {"posts": 1.2})
    assert found(judged, "mrpc-form") == ("does not hold", {"posts": 0.5})
    assert found(judged, "overlap") == ("does not hold", {"posts": -1})


def test_the_claims_about_styles_and_topics():
    rates = {"SBERT": (0.3, 0.1), "UAR 90": (0.25, 0.3), "UAR 100": (0.2, 0.4)}
    eer = pd.concat(
        pd.DataFrame({"task": task, "encoder": name, "size": 2, "replicate": range(50), "eer": rate})
        for name, both in rates.items()
        for task, rate in zip(["style", "topic"], both, strict=True)
    )
    judged = verdicts({"generalisation": {"eer": eer}})
    assert found(judged, "topic") == ("holds", {"groups of 2": 0.3})
    assert found(judged, "style") == ("holds", {"groups of 2": -0.1})
    assert found(judged, "broad-styles") == ("does not hold", {"groups of 2": -0.05})


def authors(column, values, corpus="books"):
    return pd.concat(
        pd.DataFrame({"corpus": corpus, "encoder": name, "author": range(20), column: value})
        for name, value in values.items()
    )


def test_terreaus_claims():
    errors = {
        "tag": (0.9, 0.6, 0.5),
        "indexes": (0.9, 0.6, 0.9),
        "punctuation": (0.9, 0.4, 0.65),
        "function_words": (0.8, 0.8, 0.75),
    }
    tables = {
        "corpora": pd.DataFrame({"corpus": ["books"]}),
        "attribution": pd.DataFrame(
            {"corpus": "books", "authors": 10, "author": np.repeat(range(10), 2), "rank": [1, 3] * 10}
        ),
        "author-errors": pd.concat(
            authors("mse", dict(zip(EMBEDDINGS, [*row, 1], strict=True))).assign(family=name)
            for name, row in errors.items()
        ),
        "topics": authors("rank", {"Content-Info": 1, "Ngram Doc2Vec": 2, "SBERT": 1, "Random": 2}),
    }
    judged = verdicts({"regression": tables})
    assert found(judged, "attribution") == ("holds", {"books, of 10": 0.4})
    assert found(judged, "attribution-level") == ("does not hold", {"books, of 10": round(0.5 / 0.96, 3)})
    assert found(judged, "sbert") == ("does not hold", {"books": 0.1})
    assert found(judged, "sbert-tags") == ("holds", {"books": -0.1})
    assert found(judged, "sbert-structure") == ("does not hold", {"books": 0.3})
    assert found(judged, "punctuation") == ("holds", {"books": -0.5})
    assert found(judged, "function-words") == ("holds", {"books": round(0.8 / 0.75, 3)})
    assert found(judged, "use") == ("untested", {})
    assert found(judged, "content-info") == ("inconclusive", {"SBERT": 0, "Ngram Doc2Vec": 1})


def probed(**corpora):
    """For each corpus, Content-Info's error and the rank that it gives the topic. Random's are 1 and 2."""
    errors, topics = [], []
    for name, (error, rank) in corpora.items():
        errors.append(authors("mse", dict(zip(EMBEDDINGS, [error, 0.8, 0.8, 1], strict=True)), name))
        topics.append(authors("rank", dict(zip(EMBEDDINGS, [rank, 1, 1, 2], strict=True)), name))
    tables = {"author-errors": pd.concat(errors).assign(family="function_words"), "topics": pd.concat(topics)}
    return verdicts({"regression": tables | {"corpora": pd.DataFrame({"corpus": list(corpora)})}})


def test_a_baseline_that_has_not_learned_decides_no_claim(capsys):
    judged = probed(books=(0.8, 1), songs=(1.2, 2))
    row = judged.loc["function-words"]
    assert (row["verdict"], row["with aside"], row["pooled"].value) == ("holds", "does not hold", 1)
    show_verdicts(judged.loc[["function-words"]], "Verdicts.")
    assert "Set aside: songs, as Content-Info did no better than random vectors" in capsys.readouterr().out
    alone = probed(songs=(1.2, 2)).loc[["function-words", "sbert", "content-info"]]
    assert set(alone["verdict"]) == {"untested"} and set(alone["needs"]) == {"baselines that have learned"}


def test_an_embedding_that_holds_only_the_topic_has_learned():
    row = probed(songs=(1.2, 1)).loc["function-words"]
    assert (row["verdict"], row["aside"]) == ("does not hold", {})


def test_a_pooled_verdict_says_when_it_fails_within_domains(capsys):
    ranks = [grid("posts", unmasked=4, pertle_lite=5), grid("posts", "mail", unmasked=4, pertle_lite=4)]
    judged = verdicts({"masking": {"ranks": pd.concat(ranks)}}).loc[["lite"]]
    say_verdicts(judged)
    show_verdicts(judged, "Verdicts.")
    said = capsys.readouterr().out
    assert "support 1 of the 1 claims. Within a domain, they no longer support “Masking nouns" in said
    assert "Within a domain: does not hold." in said and "✗ within a domain: 80% [80%, 80%]" in said


def test_by_the_first_rules_every_part_within_a_domain_must_hold():
    pseudowords = {"pertle_lite_pseudowords": 10, "pertle_grande_pseudowords": 16}
    masking = [
        grid("posts", unmasked=10, pertle_lite=10, pertle_grande=16, **pseudowords),
        grid("mail", unmasked=10, pertle_lite=10, pertle_grande=11, **pseudowords),
        grid("posts", "mail", unmasked=10, pertle_lite=100),
    ]
    tertle = [grid(name, unmasked=10, tertle_lite=8, tertle_grande=12) for name in ("posts", "mail")]
    study = {"masking": {"ranks": pd.concat(masking)}, "tertle": {"ranks": pd.concat(tertle)}}
    judged = verdicts(study)
    first, keys = first_verdicts(study, judged), ["lite", "grande", "pseudowords", "tertle", "style"]
    assert list(judged["verdict"][keys]) == ["does not hold", "holds", "does not hold", "holds", "untested"]
    assert list(first[keys]) == ["holds", "does not hold", "does not hold", "does not hold", "untested"]
    assert len(first) == 23


def test_the_papers_figures_are_worked_out_from_their_tables():
    assert CLAIMS["lite"].theirs()["Reddit"] == pytest.approx(0.329 / 0.360)
    assert len(CLAIMS["lite"].theirs()) == len(CLAIMS["tertle"].theirs()) == 9
    assert CLAIMS["grande"].theirs()["fanfic → Reddit"] == pytest.approx(0.057 / 0.076)
    assert CLAIMS["xtra-lite"].their_pooled() == pytest.approx(
        (0.086 / 0.069 + 0.303 / 0.205 + 0.459 / 0.434) / 3
    )
    assert CLAIMS["content-info"].their_pooled() == pytest.approx(0.81 - 0.76)
    assert CLAIMS["paraphrase"].theirs()["Amazon"] == pytest.approx(0.241 - 0.096)
    assert CLAIMS["growing-share"].theirs() == {"100K to 5M": pytest.approx(0.019 / 0.188 - 0.032 / 0.293)}
    assert CLAIMS["content-info"].theirs()["USE"] == pytest.approx(0.07)


@pytest.mark.parametrize("name", ["wang-table-1", "wang-table-2"])
def test_the_papers_drops_were_copied_consistently(name):
    table = reported(name)
    assert list(table["Orig"] - table["Para"]) == pytest.approx(list(table["Δ"]))


def test_a_figure_that_rounds_onto_its_margin_gets_another_digit():
    assert CLAIMS["grande"].shown(Estimate(0.65, 0.6, 0.697)) == "65.0% [60.0%, 69.7%]"
    assert CLAIMS["grande"].shown(Estimate(0.65, 0.6, 0.68)) == "65% [60%, 68%]"
    assert CLAIMS["xtra-lite"].shown(Estimate(0.96, 0.92, 0.9997)) == "96.00% [92.00%, 99.97%]"
    assert CLAIMS["xtra-lite"].shown(Estimate(1, 1, 1)) == "100% [100%, 100%]"


def test_an_author_with_many_texts_counts_once():
    texts = pd.DataFrame({"author": [0] * 91 + [*range(1, 10)], "rank": [1] * 91 + [2] * 9})
    tables = {
        "corpora": pd.DataFrame({"corpus": ["books"]}),
        "attribution": texts.assign(corpus="books", authors=10),
        "topics": ranked(1, corpus="books", encoder="Content-Info").rename(columns={"query": "author"}),
    }
    assert found(verdicts({"regression": tables}), "attribution") == ("inconclusive", {"books, of 10": 0})
