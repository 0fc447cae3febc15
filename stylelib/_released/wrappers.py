"""The released functions that today's have replaced, written in terms of those."""

from typing import Any

import pandas as pd

from stylelib import card, claims, corpora, report
from stylelib.measures import anova, bootstrap_mrr, holm_table, intervals, retrieval, samples, share_of, tukey


class Card(card.Card):
    means, draws, areas = card.Card.t_tests, card.Card.bootstrap_tests, card.Card.delong_tests

    def has(self, test: str, table: pd.DataFrame) -> bool:
        measured = super().has(test, table)
        self.show_left_out(test)
        return measured

    def compare(self, test: str, measure: str, condition: object, *, lead: str) -> None:
        report.say(self.findings(test, measure, condition, lead=lead))


def audit_sample(
    domains: Any,
    *,
    corpus: str = "",
    hints: Any = None,
    authors: int = 200,
    among: Any = (),
    trained_on: Any = (),
    written_in: str = "",
    random_state: int = 0,
) -> Any:
    spec = next(iter(corpora.chosen(domains, corpus, hints).values()))
    chosen = {"authors": authors, "among": among, "trained_on": trained_on, "written_in": written_in}
    return card.draw_sample(spec["corpus"], spec.get("hints", {}), **chosen, random_state=random_state)


def _scores(ranks: Any) -> Any:
    mrr = bootstrap_mrr(ranks, "schema", within=["train", "test"])
    return intervals({"MRR": mrr, "kept": share_of(mrr, schema="unmasked")})


def show_grid(ranks: Any, baselines: Any, ks: list[int]) -> None:
    rivals = intervals({"MRR": bootstrap_mrr(baselines, "encoder", within="test")})
    report.show_scores(_scores(ranks), rivals, {"ranks": ranks, "baselines": baselines}, ks)


def show_kept(ranks: Any, theirs: Any, source: str) -> None:
    report.show_beside_paper(_scores(ranks), theirs, source)


def show_grid_tests(ranks: Any) -> None:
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
    counts = targets or ranks.groupby("test")["query"].nunique().to_dict()
    domains = pd.DataFrame(counts.items(), columns=["domain", "targets"])
    tables = {"ranks": ranks, "baselines": baselines, "domains": domains}
    report.say(claims.grid_findings(_scores(ranks), tables, theirs))
