import pandas as pd
import pytest

from stylelib import StylelibError
from stylelib.card import audit_sample
from stylelib.corpora import Authors, load_corpus, tell_language


@pytest.fixture
def sample(tmp_path):
    def make(counts, **options):
        rows = [
            {"author": f"a{author}", "text": f"It is post {n} of the writer {author}.", "topic": f"t{n // 3}"}
            for author, count in enumerate(counts)
            for n in range(count)
        ]
        pd.DataFrame(rows).to_csv(tmp_path / "posts.csv", index=False)
        return audit_sample({}, corpus=str(tmp_path / "posts.csv"), **options)

    return make


def numbers(episode):
    return [int(text.split()[3]) for text in episode]


@pytest.mark.parametrize(
    ("counts", "authors", "documents"),
    [
        ([40] * 20 + [5] * 80, 20, 16),
        ([40] * 19 + [9] * 80, 99, 4),
        ([32] * 11 + [2], 11, 16),
        ([40] * 9 + [3], 10, 1),
        ([1] * 30, 0, 0),
    ],
)
def test_episodes_shrink_until_enough_authors_have_them(sample, counts, authors, documents):
    found = sample(counts)
    assert (len(found.names), found.documents) == (authors, documents)
    assert all(len(episode) == documents for episode in found.queries + found.targets)
    assert all(
        max(numbers(query)) < min(numbers(target))
        for query, target in zip(found.queries, found.targets, strict=True)
    )


def test_queries_and_targets_across_topics_share_none(sample):
    queries, targets = sample([10] * 3 + [9] * 9).across("topic", 4)
    # Topics hold three posts, so a query of four uses up two, and only ten posts leave four more.
    assert [list(map(numbers, side)) for side in (queries, targets)] == [
        [[0, 1, 2, 3]] * 3,
        [[6, 7, 8, 9]] * 3,
    ]
    assert sample([10] * 12).across("work", 4) == ([], [])


def test_a_models_training_authors_are_passed_over_or_warned_of(sample, tmp_path):
    sample([4] * 15)
    marks = [Authors(str(tmp_path / "posts.csv"), {}, 0).mark(f"a{author}") for author in range(6)]
    clean = sample([4] * 15, trained_on=marks[:5])
    assert sorted(clean.names) == sorted(f"a{author}" for author in range(5, 15))
    leaky = sample([4] * 15, trained_on=marks)
    assert len(leaky.names) == 15
    assert "too high" in leaky.notes[0]


def test_other_authors_are_not_the_audited(sample):
    found = sample([32] * 25, authors=20)
    assert not {text for author in found.others(5) for text in author} & {query[0] for query in found.queries}
    with pytest.raises(StylelibError, match="has 5 authors"):
        found.others(6)


def test_labelled_text_must_be_plentiful_and_in_the_samples_language(sample, tmp_path):
    rows = [{"author": "a", "text": f"It is the post {n}.", "topic": "xyz"[n % 3]} for n in range(50)]
    pd.DataFrame(rows).to_csv(path := str(tmp_path / "labelled.csv"), index=False)
    english = sample([4] * 3)
    table, reason = english.labelled(path, 16, 0)
    assert (table["label"].tolist(), reason) == (sorted("xyz" * 16), "")
    assert "lacks two labels with 24 documents" in english.labelled(path, 24, 0)[1]
    assert "lacks two labels with 16 documents" in english.labelled(path, 8, 0)[1]
    assert "not in the corpus's language" in sample([4] * 3, written_in="de").labelled(path, 16, 0)[1]
    with pytest.raises(StylelibError, match="no file or folder"):
        english.labelled(str(tmp_path / "absent.csv"), 16, 0)


def test_only_the_authors_of_a_file_of_vectors(sample):
    assert sorted(sample([4] * 5, among=[{"a1", "a2", "b"}]).names) == ["a1", "a2"]
    with pytest.raises(StylelibError, match="exactly as the corpus spells"):
        sample([4] * 5, among=[{"A1"}])


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Was ich will, ist so einfach: am Abend in die Stadt, also an den Fluss.", "other"),
        ("No me digas que a ella no le gusta el mar y la sal.", "other"),
        ("We zijn in de stad, het is al laat of niet, dat was over.", "other"),
        ("Я не знаю, что и сказать.", "other"),
        ("🙂🙂 🎉", "other"),
        ("今天天气很好，我们去公园。", "zh"),
    ],
)
def test_other_languages_are_not_taken_for_english(text, language):
    assert tell_language([text]) == language


@pytest.mark.parametrize("corpus", ["nps-chat", "nltk-reuters", "brown-imaginative"])
def test_english_of_any_kind_is(corpus):
    assert tell_language(load_corpus(corpus)["text"][:2000]) == "en"
