"""Names that only copies of earlier releases' notebooks need. Nothing in stylelib uses them.

Every package reads this module as it loads, so the functions import what they need.
"""

from typing import Any

# By package, where each name now is.
ALIASES = {
    "stylelib.corpora": {"audit_sample": "stylelib.card:audit_sample"},
    "stylelib.encoders": {
        "Entrant": "stylelib.card:AuditedEncoder",
        "load_entrants": "stylelib.card:load_audited",
    },
    "stylelib.report": {
        "Card": f"{__name__}:card",
        "reported": "stylelib.claims:reported",
        "schema_name": "stylelib.text:schema_name",
        "say_grid": f"{__name__}:say_grid",
        "score_format": "stylelib.measures:score_format",
        "show_grid": f"{__name__}:show_grid",
        "show_grid_tests": f"{__name__}:show_grid_tests",
        "show_kept": f"{__name__}:show_kept",
        "verdicts": "stylelib.claims:verdicts",
    },
    "stylelib.runs": {"growing_sets": "stylelib.corpora:growing_sets"},
}


def card(kinds: Any) -> Any:
    from stylelib.card import Card
    from stylelib.report import say

    class ReleasedCard(Card):
        means, draws, areas = Card.t_tests, Card.bootstrap_tests, Card.delong_tests

        def compare(self, test: str, measure: str, condition: object, *, lead: str) -> None:
            say(self.findings(test, measure, condition, lead=lead))

    return ReleasedCard(kinds)


def _scores(ranks: Any) -> Any:
    from stylelib.measures import bootstrap_mrr, intervals, share_of

    mrr = bootstrap_mrr(ranks, "schema", within=["train", "test"])
    return intervals({"MRR": mrr, "kept": share_of(mrr, schema="unmasked")})


def show_grid(ranks: Any, baselines: Any, ks: list[int]) -> None:
    from stylelib import measures, report

    rivals = measures.intervals({"MRR": measures.bootstrap_mrr(baselines, "encoder", within="test")})
    report.show_scores(_scores(ranks), rivals, {"ranks": ranks, "baselines": baselines}, ks)


def show_kept(ranks: Any, theirs: Any, source: str) -> None:
    from stylelib import report

    report.show_beside_paper(_scores(ranks), theirs, source)


def show_grid_tests(ranks: Any) -> None:
    from stylelib import claims, report
    from stylelib.measures import anova, holm_table, retrieval, samples, tukey

    by_seed = report.in_words(retrieval(ranks, ["train", "test", "schema", "seed"]).reset_index())
    pairs = samples(by_seed, "MRR", between="schema", within=(names := ["trained on", "tested on"]))
    table = holm_table({pair: anova(groups) for pair, groups in pairs.items()}, names)
    table = table.rename(columns={"statistic": "F", "effect": "η²"})
    report.show_table(table, "One-way ANOVA of the seeds' MRRs by schema.", {"F": ".1f", "η²": ".2f"})
    report.say(claims.schema_findings(table))
    table = holm_table({pair: tukey(groups) for pair, groups in pairs.items()}, [*names, "from", "to"])
    table = table.drop(columns="statistic").rename(columns={"effect": "change in MRR"})
    report.show_table(table, "Tukey's test of every two schemas.", {"change in MRR": "+.3f"}, folded=True)


def say_grid(ranks: Any, baselines: Any, theirs: Any, targets: Any = None) -> None:
    import pandas as pd

    from stylelib import claims, report

    counts = targets or ranks.groupby("test")["query"].nunique().to_dict()
    domains = pd.DataFrame(counts.items(), columns=["domain", "targets"])
    tables = {"ranks": ranks, "baselines": baselines, "domains": domains}
    report.say(claims.grid_findings(_scores(ranks), tables, theirs))
