"""Which habits does it hold? Terreau et al.'s probe, and their radar."""

import pandas as pd

from stylelib.card._results import Card
from stylelib.card._sections.measured import Measured, wide
from stylelib.card._trial import Tables, Trial, left_out
from stylelib.claims import Findings
from stylelib.corpora import MIN_AUTHORS
from stylelib.encoders import Encoder
from stylelib.measures import Estimate, bootstrap_columns, interval, probe_errors
from stylelib.report import listed, radar_plot, say, show_figure, show_table
from stylelib.runs import grid
from stylelib.text import neutral_features, style_features

TABLES = ("families",)
_ALL = "all families"


def measure_features(trial: Trial) -> Tables:
    options = trial.options
    if reason := trial.sample.lacks(authors=max(MIN_AUTHORS, options.folds)):
        return left_out(reason, "families", "features")
    episodes = [query + target for query, target in zip(trial.queries, trial.targets, strict=True)]
    texts = list(map("\n\n".join, episodes))
    counted = (
        style_features(texts, tagger=options.feature_tagger) if trial.english else neutral_features(texts)
    )

    def probe(encoder: Encoder) -> tuple[pd.DataFrame, pd.DataFrame]:
        stored = encoder.kind == "file" and [
            encoder.by_author[author].mean(axis=0) for author in trial.sample.names
        ]
        vectors = stored or encoder.vectors(episodes)
        errors = probe_errors(vectors, counted, folds=options.folds, seed=options.random_state).dropna(axis=1)
        return _by_family(errors), _by_feature(errors)

    return dict(zip(("families", "features"), grid(probe, encoder=trial.encoders), strict=True))


def _by_family(errors: pd.DataFrame) -> pd.DataFrame:
    """Each author's mean squared error in each family."""
    means = errors.T.groupby(level="family", sort=False).mean().T
    means = means.assign(**{_ALL: means.mean(axis=1), "item": range(len(means))})
    return means.melt("item", var_name="condition")


def _by_feature(errors: pd.DataFrame) -> pd.DataFrame:
    rows = [(*feature, *interval(draws)) for feature, draws in bootstrap_columns(errors).items()]
    return pd.DataFrame(rows, columns=["family", "feature", *Estimate._fields])


def score(measured: Measured, card: Card) -> None:
    if measured.usable("families", "the 301 features", card):
        card.t_tests("features", "MSE", measured.tables["families"])


def radar_findings(card: Card) -> Findings:
    """Which encoders hold the features best, if any holds them at all."""
    if any(mse.value < 1 for mse in card.estimates(("features", "MSE", _ALL)).values()):
        return card.findings("features", "MSE", _ALL, lead="Over all families,")
    return {
        "": "Over all families no encoder does better than guessing the average, so their order means "
        "nothing."
    }


def show(measured: Measured, card: Card) -> None:
    card.show_left_out("the 301 features")
    if not measured.ran("families"):
        return
    by_family, features = card.figures("features", "MSE"), measured.tables["features"]
    if measured.size["language"] != "en":
        say(
            f"So only the features that need no English are probed, in the families "
            f"{listed(features['family'].unique())}. Its letters are a to z.",
            lead="The corpus does not look English.",
        )
    spokes = by_family.assign(value=[mse.value for mse in by_family["MSE"]]).query(f"condition != '{_ALL}'")
    show_figure(
        radar_plot(spokes, value="value", spoke="condition", hue="encoder"),
        "Mean MSE by family of features. The nearer the centre, the better the encoder holds that family. "
        "The dark ring, at 1, is guessing the average.",
        alt="A radar chart with a spoke for each family and a closed line for each encoder.",
    )
    say(radar_findings(card))
    for name in measured.kinds.index[measured.kinds != "baseline"]:
        own = features[features["encoder"] == name].sort_values("value", kind="stable")
        own["MSE"] = list(map(Estimate, own["value"], own["low"], own["high"]))
        ends = pd.concat([own.head(5).assign(recovered="best"), own.tail(5).assign(recovered="worst")])
        show_table(
            ends[["recovered", "family", "feature", "MSE"]],
            f"What {name} recovers best and worst. The MSE is clearly under 1 for {(own['high'] < 1).sum()} "
            f"of the {len(own)} features that vary here; among the rest, the order means little.",
            ".2f",
        )
    show_table(wide(by_family, "MSE").T.rename_axis("family"), "The MSE of each family.", ".2f", folded=True)
    card.show_tests("features")
