"""The regression chapter's sentences, on figures small enough to work out on paper."""

import pandas as pd
import pytest

from stylelib.claims import feature_findings, probe_control_findings, regression_findings
from stylelib.measures import Estimate, bootstrap_authors, interval

MSE = {"Content-Info": 0.9, "Ngram Doc2Vec": 0.7, "SBERT": 0.6, "UAR": 0.45, "Random": 1.1}
TOPIC = {"Content-Info": 0.8, "SBERT": 0.5, "UAR": 0.3, "commonest topic": 0.2}
FAMILIES = {
    "Content-Info": [0.9, 0.5, 1.3, None],
    "Ngram Doc2Vec": [0.6, 0.8, 1.2, None],
    "SBERT": [0.7, 0.4, 1.05, None],
    "UAR": [0.5, 0.3, 0.98, None],
    "Random": [1.0, 1.0, 1.1, None],
}


def draws(values, levels=("encoder",)):
    """A corpus's draws. A number never varies, and a tuple is the value and the ends of its interval."""
    spans = {label: span if isinstance(span, tuple) else (span,) * 3 for label, span in values.items()}
    table = pd.DataFrame(
        {label: [value, low, low, high, high] for label, (value, low, high) in spans.items()}
    )
    return pd.concat({"Books": table}, axis=1).rename_axis(columns=["corpus", *levels])


def findings(accuracies=(), families=FAMILIES, mse=MSE, topic=TOPIC):
    attributed = pd.DataFrame(
        [("Books", *row) for row in accuracies], columns=["corpus", "authors", "accuracy"]
    )
    wide = pd.DataFrame(families).assign(family=["tag", "function_words", "ner", "numbers"])
    means = wide.melt("family", var_name="encoder", value_name="mean").assign(corpus="Books")
    return regression_findings(attributed, means, draws(mse), draws(topic))


def test_an_author_with_many_texts_counts_once():
    # Two authors are always right, on nine texts each, and eight are wrong on their only one.
    rows = [(author, author < 2) for author in range(10) for _ in range(9 if author < 2 else 1)]
    texts = pd.DataFrame(rows, columns=["author", "hit"]).assign(encoder="features", corpus="Books")
    both = pd.concat([texts, texts.assign(corpus="Blogs", hit=~texts["hit"])])
    accuracy = bootstrap_authors(both, "hit", "encoder", within="corpus")
    # Of a binomial of 10 and 0.2, 11% is at 0, 96.7% at 4 or below, and 99.4% at 5 or below.
    assert interval(accuracy["Books", "features"]) == pytest.approx((0.2, 0, 0.5))
    assert interval(accuracy["Blogs", "features"]) == pytest.approx((0.8, 0.5, 1))


@pytest.mark.parametrize(
    ("accuracy", "words"),
    [
        (Estimate(0.3, 0.2, 0.4), "30% [20%, 40%] of the time, above"),
        (Estimate(0.03, 0.01, 0.05), "3% [1%, 5%] of the time, not clearly above"),
        (Estimate(0, 0, 0.01), "0% [0%, 1%] of the time, below"),
    ],
)
def test_attribution_is_judged_on_the_largest_line_up(accuracy, words):
    found = findings([(50, accuracy), (10, Estimate(0.9, 0.8, 1))])["Books: attribution."]
    assert found == f"Among 50 authors the features alone are right {words} the 2% of chance."


def test_a_corpus_without_attribution_keeps_its_other_findings():
    assert list(findings()) == ["In the paper.", "Books: style.", "Books: topic."]


def test_a_lead_within_the_noise_is_called_a_tie():
    assert (
        "UAR cannot be told apart from SBERT"
        in findings(mse=MSE | {"UAR": (0.55, 0.5, 0.65)})["Books: style."]
    )


def test_an_embedding_that_learns_nothing_is_named():
    found = findings(mse=MSE | {"Content-Info": (1.05, 1, 1.2)})["Books: style."]
    assert "Random vectors are not clearly worse than Content-Info." in found


def test_a_win_beats_both_author_embeddings_and_knowing_nothing():
    # On `ner` SBERT beats both rivals and random vectors, but not a plain guess.
    assert findings(mse=MSE | {"UAR": (0.45, 0.4, 0.55)})["Books: style."] == (
        "Averaged over the families, the MSEs are UAR 0.45, SBERT 0.60, Ngram Doc2Vec 0.70, Content-Info "
        "0.90 and Random 1.10. UAR leads SBERT by 0.150 [0.050, 0.200]. Of the 3 families, the "
        "pretrained encoders beat both author embeddings, random vectors and a plain guess as follows: SBERT "
        "on 1 and UAR on 3. The best-held family is function words."
    )
    assert findings(families=FAMILIES | {"Random": [0.2] * 4})["Books: style."].endswith(
        "None beats both random vectors and a plain guess anywhere, so their order means nothing."
    )


@pytest.mark.parametrize(
    ("accuracy", "verdict", "gap"),
    [
        ((0.8, 0.6, 0.9), "better than", "+0.30 [+0.10, +0.40]"),
        ((0.55, 0.4, 0.7), "not clearly different from", "+0.05 [−0.10, +0.20]"),
        ((0.2, 0.1, 0.3), "worse than", "−0.30 [−0.40, −0.20]"),
    ],
)
def test_content_info_meets_its_best_rival_on_topic(accuracy, verdict, gap):
    assert findings(topic=TOPIC | {"Content-Info": accuracy})["Books: topic."].endswith(
        f"is {verdict} that of the best of the others (SBERT): a difference of {gap}."
    )


def test_topic_means_little_where_guessing_does_as_well():
    found = findings(topic=TOPIC | {"commonest topic": (0.7, 0.6, 0.85)})["Books: topic."]
    assert "(commonest topic): a difference of +0.10 [−0.05, +0.20]. But no embedding clearly beats" in found


def test_features_that_never_vary_are_not_counted():
    mse = {"a": 0.95, "b": None, "c": 0.1, "d": 0.5, "e": 0.9, "f": 0.49, "g": 1.2}
    errors = pd.DataFrame(mse.items(), columns=["name", "mse"]).assign(
        corpus="Books", family="function_words"
    )
    best = ["c” (function words, 0.10)", "f” (function words, 0.49)", "d” (function words, 0.50)"]
    found = feature_findings(errors)["Books."]
    assert found.startswith(
        "UAR explains over half the variance of 2 of the 6 features that vary, and under a tenth for 2. It "
        f"holds these best: “{', “'.join(best)}"
    )
    assert found.endswith("and “a” (function words, 0.95).")


def test_each_control_is_set_against_its_own_random_vectors():
    whole = {
        ("whole text", "UAR"): 0.6,
        ("whole text", "UAR, Lite"): (0.55, 0.5, 0.62),
        ("whole text", "UAR, Grande"): 0.7,
        ("whole text", "Random"): 1.2,
        ("without topic", "UAR"): (0.8, 0.7, 0.9),
        ("without topic", "Random"): 1.0,
    }
    halves = {
        ("same texts", "UAR"): 0.66,
        ("same texts", "Random"): 1.1,
        ("other texts", "UAR"): 1.26,
        ("other texts", "Random"): 1.4,
    }
    assert probe_control_findings(draws(whole | halves, ["condition", "encoder"])) == {
        "Books.": "UAR's error is 50% [50%, 50%] below that of random vectors, and 20% [10%, 30%] once topic "
        "is taken out. From half of the texts it is 40% [40%, 40%], and from the other half 10% [10%, 10%]. "
        "Masking in training changes its MSE by −0.050 [−0.100, +0.020] under Lite and +0.100 [+0.100, "
        "+0.100] under Grande."
    }
    assert "Too few authors" in probe_control_findings(draws(whole, ["condition", "encoder"]))["Books."]
