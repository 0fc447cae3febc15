import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse, stats

from stylelib import StylelibError, encoders, measures, text
from stylelib.corpora.language import tell_language
from stylelib.measures.ranking import distance_ranks
from stylelib.measures.verifying import _resamples, stel, verification

RANDOM = np.random.default_rng(0)
NAMES = [f"author {number}" for number in range(24)]
VECTORS = pd.DataFrame(RANDOM.normal(size=(24, 4)), NAMES)
FEATURES = pd.DataFrame({"first": VECTORS[0], "second": VECTORS[1] ** 2})
TOPICS = VECTORS[0].gt(VECTORS[0].median()).map({True: "sea", False: "land"})
TEXTS = pd.Series([f"{topic} {topic}side " * (1 + row % 3) for row, topic in enumerate(TOPICS)], NAMES)
DISTANCES = RANDOM.random((24, 24))


def letters(texts):
    return [[1, len(text), text.count("s")] for text in texts]


TAKE_TEXTS = {
    "mask": lambda texts: text.mask(texts, "pertle-lite"),
    "training": lambda texts: text.mask(["A fig."], "tertle-lite", share=0.5, training=texts),
    "masked_share": lambda texts: text.masked_share(texts, "pertle-lite"),
    "token_shares": lambda texts: text.token_shares(texts),
    "style_features": lambda texts: text.style_features(texts),
    "paraphrase": lambda texts: text.paraphrase(texts),
    "edit_distance": lambda texts: measures.edit_distance(["a", "b"], texts),
    "bertscore": lambda texts: measures.bertscore(texts, ["a", "b"]),
    "each_document": lambda texts: text.each_document(texts, list),
    "tell_language": lambda texts: tell_language(texts),
    "content_info": lambda texts: encoders.content_info(texts),
    "lda_topics": lambda texts: measures.lda_topics(texts),
    "episodes": lambda texts: encoders.load_encoder(letters).encode(texts),
    "an episode": lambda texts: encoders.CharacterNgrams([texts]),
    "train_uar": lambda texts: encoders.train_uar(texts),
}


@pytest.mark.parametrize("name", TAKE_TEXTS)
def test_a_table_or_a_mapping_is_not_read_as_its_names(name):
    posts = {"author": ["Ann", "Bo"], "text": ["Figs are ripe.", "So they are."]}
    with pytest.raises(StylelibError, match="not one DataFrame: give one of its columns"):
        TAKE_TEXTS[name](pd.DataFrame(posts))
    with pytest.raises(StylelibError, match="not one dict: give its values"):
        TAKE_TEXTS[name](posts)


# Each has one labelled argument fixed, and takes the other.
MEET = {
    "probe": (VECTORS, lambda rows: measures.probe(rows, FEATURES, folds=3)["mse"]),
    "probe_errors": (VECTORS, lambda rows: measures.probe_errors(rows, FEATURES, folds=3)),
    "predict_topics": (VECTORS, lambda rows: measures.predict_topics(rows, TOPICS, folds=3)["rank"]),
    "ranks": (VECTORS, lambda rows: measures.ranks(VECTORS[:9] + 0.5, rows)),
    "discrimination": (VECTORS, lambda rows: measures.discrimination({"a": rows}, TOPICS, [1]).eer["eer"]),
    "paired_t": (VECTORS[0], lambda rows: measures.paired_t(VECTORS[1], rows).p),
    "kendall": (VECTORS[0], lambda rows: measures.kendall(VECTORS[1], rows).p),
    "search": (TEXTS.map(lambda one: [one]), lambda rows: measures.search(letters, MEET["search"][0], rows)),
    "attribute": (VECTORS, lambda rows: measures.attribute(rows, TOPICS)["rank"]),
    "edit_distance": (TEXTS, lambda rows: measures.edit_distance(TEXTS, rows)),
    "without_topic": (TEXTS, lambda rows: measures.without_topic(FEATURES, rows, topics=2)),
}


@pytest.mark.parametrize("name", MEET)
def test_rows_are_matched_by_label(name):
    rows, measure = MEET[name]
    shuffled, expected = rows.sample(frac=1, random_state=0), measure(rows.to_numpy())
    np.testing.assert_allclose(measure(shuffled), expected)
    assert not np.allclose(measure(shuffled.to_numpy()), expected)


@pytest.mark.parametrize(
    ("first", "second"), [(range(6), list("fedcba")), (range(0, 12, 2), range(1, 12, 2)), ([7] * 6, [7] * 6)]
)
def test_row_numbers_and_equal_labels_are_matched_by_position(first, second):
    x, y = [3, 5, 4, 9, 1, 7], [1, 4, 4, 2, 0, 8]
    found = measures.paired_t(pd.Series(x, first), pd.Series(y, second))
    assert found.p == pytest.approx(stats.ttest_rel(x, y).pvalue)


@pytest.mark.parametrize("labels", ["abx", "ABC", "cbaa"])
def test_labels_that_do_not_match_are_refused(labels):
    with pytest.raises(StylelibError, match="differ or repeat"):
        measures.paired_t(pd.Series([1, 2, 4], list("abc")), pd.Series(1, list(labels)))


def test_samples_of_unequal_length_are_not_paired():
    with pytest.raises(StylelibError, match="`first` has 3, `second` has 1"):
        measures.paired_t([1, 2, 4], [1])


def test_verification_redraws_within_each_label_in_any_order():
    draws = _resamples(np.array([0, 1, 0, 0, 0, 0]), np.random.default_rng(0))
    assert (draws[:, 1] == 1).all()  # A label's only member is in every draw.


def test_a_test_on_nan_is_undefined_and_says_why():
    groups = {"a": [1, 2, np.nan, 4, 6], "b": [2, 5, 3, 9, 8]}
    outcomes = [measures.anova(groups), measures.tukey(groups)["a", "b"]]
    outcomes += [measures.kendall(*groups.values()), measures.paired_t(*groups.values())]
    for outcome in outcomes:
        assert "NaN" in outcome.undefined and np.isnan([outcome.p, *outcome.effect]).all()


def test_distances_and_vectors_with_nan_are_refused():
    holed = np.where(np.arange(24)[:, None] == 5, np.nan, DISTANCES)
    tasks = pd.DataFrame("A fig.", [0], ["anchor_1", "anchor_2", "alternative_1", "alternative_2", "correct"])
    for call in (
        lambda: distance_ranks(holed),
        lambda: verification(holed),
        lambda: stel(tasks, lambda *_: holed[4:6, :3]),
        lambda: measures.discrimination({"a": holed}, TOPICS, [1]),
        lambda: measures.discrimination({"a": sparse.csr_array(holed)}, TOPICS, [1]),
    ):
        with pytest.raises(StylelibError, match="holds NaN"):
            call()


@pytest.mark.parametrize("name", ["probe", "ranks", "paired_t"])
def test_a_tensor_that_requires_grad_counts_as_its_numbers(name):
    rows, measure = MEET[name]
    tensor = torch.tensor(rows.to_numpy(), dtype=torch.bfloat16, requires_grad=True)
    expected = measure(np.array(tensor.tolist()))
    np.testing.assert_allclose(measure(tensor), expected)


def test_features_of_a_shuffled_column_stay_beside_its_vectors():
    texts = pd.Series([f"We sold {'ripe ' * row}figs." for row in range(6)], index=[3, 5, 0, 4, 1, 2])
    vectors, features = pd.DataFrame({"x": range(6)}, texts.index), text.style_features(texts)
    assert list(features.index) == list(range(6))
    by_position = measures.probe(vectors.to_numpy(), features, folds=3)
    pd.testing.assert_frame_equal(measures.probe(vectors, features, folds=3), by_position)


def test_dimensions_are_matched_by_label():
    vectors = pd.DataFrame(np.eye(3), columns=list("abc"))
    assert list(measures.ranks(vectors, vectors[list("cab")])) == [1, 1, 1]


def test_rows_with_several_levels_of_labels_are_matched():
    index = pd.MultiIndex.from_product([range(6), list("abcd")])
    x, y = VECTORS[0].set_axis(index), VECTORS[1].set_axis(index)
    assert measures.paired_t(x, y[::-1]).p == pytest.approx(stats.ttest_rel(x, y).pvalue)
