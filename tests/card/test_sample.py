import re

import pandas as pd
import pytest

from stylelib import StylelibError
from stylelib.card import draw_sample
from stylelib.card._sections.method import is_named
from stylelib.corpora import Authors, audit_sample, load_corpus, tell_language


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
        ([40] * 19 + [9] * 3, 22, 4),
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


def books(authors, works, paragraphs):
    """A row a book, each with a title page. A paragraph says where it is."""
    prose = "It was a long day, and all that was said in it is set down here at its proper length. " * 2

    def book(author, work):
        body = (f"At {work}-{place}. {prose}" for place in range(paragraphs))
        return "\n\n".join([f"BOOK {work}", f"By {author}", *body])

    rows = [(author, book(author, work)) for author in authors for work in range(works)]
    return pd.DataFrame(rows, columns=["author", "text"])


def places(episode):
    return [tuple(map(int, re.match(r"At (\d+)-(\d+)", text).groups())) for text in episode]


def test_an_episode_is_spread_over_works_and_within_them():
    found = draw_sample(books(["Ash", "Elm"], 4, 400), {})
    query, target = places(found.queries[0]), places(found.targets[0])
    assert [work for work, _ in query] == [0, 1] * 8 and [work for work, _ in target] == [2, 3] * 8
    # A book's first tenth and last twentieth are passed over, and the rest is cut in eight.
    assert [place for _, place in query[::2]] == pytest.approx(
        [40 + 42.5 * (n + 0.5) for n in range(8)], abs=2
    )
    assert found.works == [2, 2] and found.apart == [True, True]


def test_dealing_an_episode_across_works_alternately_mixes_them():
    table = books(["Ash", "Elm"], 4, 40)
    [query, _], [target, _] = draw_sample(table.assign(work=table.index), {}).across("work", 8)
    assert [work for work, _ in places(query + target)] == [0] * 4 + [1] * 4 + [2] * 4 + [3] * 4


def test_articles_give_a_passage_each_without_their_bylines():
    found = draw_sample(books(["Ash", "Elm"], 40, 12), {}, characters=600)
    assert [work for work, _ in places(found.queries[0])] == list(range(16))
    assert [work for work, _ in places(found.targets[0])] == list(range(24, 40))
    assert {text.count("At ") for text in found.queries[0]} == {3}
    whole = draw_sample(books(["Ash", "Elm"], 2, 16), {})
    assert places(whole.queries[0]) == [(0, place) for place in range(16)]


def test_a_long_document_stays_whole_if_the_hint_says_so():
    assert draw_sample(books(["Ash", "Elm"], 2, 40), {"cut": False}).queries[0][0].startswith("BOOK 0")


def test_authors_of_one_work_are_taken_only_for_want_of_others():
    several, single = books([f"s{n}" for n in range(20)], 2, 40), books([f"o{n}" for n in range(5)], 1, 40)
    assert all(name.startswith("s") for name in draw_sample(pd.concat([several, single]), {}).names)
    few = draw_sample(pd.concat([several[:4], single]), {})
    assert sorted(few.apart) == [False] * 5 + [True] * 2
    assert all(not set(query) & set(target) for query, target in zip(few.queries, few.targets, strict=True))


@pytest.mark.parametrize(
    ("counts", "options", "reason"),
    [
        ([4] * 12, {}, "It needs 40 authors, and the corpus has 12."),
        ([4] * 50, {"authors": 12}, "the corpus has 50, but the sample has 12, because audit_authors is 12."),
        ([4] * 12 + [1] * 38, {}, "the sample has 12, because 38 have a single document."),
        ([32] * 30 + [4] * 20, {}, "because 20 lack the text for a query and a target of 16 documents."),
    ],
)
def test_the_reason_for_too_few_authors_is_the_true_one(sample, counts, options, reason):
    assert sample(counts, **options).lacks(authors=40).endswith(reason)


@pytest.mark.parametrize(
    ("author", "text", "named"),
    [
        ("Jane Austen", "by Miss AUSTEN.", True),
        ("Austen, Jane", "Jane came in.", False),
        ("AaronPressman", "as Pressman's report says", True),
        ("young", "He was Young's friend.", True),
        ("Edward Young", "He was young, said Youngman.", False),
        ("reddit-0001", "I saw it on Reddit.", False),
        ("fig_4", "signed, fig_4", True),
        ("1984", "It was 1984.", False),
    ],
)
def test_a_name_shows_by_its_surname_or_whole(author, text, named):
    assert is_named(author, ["Nothing here.", text]) == named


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
