import re
from types import SimpleNamespace

import pandas as pd
import pytest

from stylelib import StylelibError, cache
from stylelib.card.sample import Sample
from stylelib.corpora import load_corpus
from stylelib.corpora.language import tell_language


def posts(counts):
    rows = [
        {"author": f"a{author}", "text": f"Post {n} of {author}.", "topic": f"t{n // 3}"}
        for author, count in enumerate(counts)
        for n in range(count)
    ]
    return pd.DataFrame(rows)


def sample(counts, **options):
    return Sample(posts(counts), {}, **options)


def numbers(episode):
    return [int(text.split()[1]) for text in episode]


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
def test_episodes_shrink_until_enough_authors_have_them(counts, authors, documents):
    found = sample(counts)
    assert (len(found.names), found.documents) == (authors, documents)
    assert all(len(episode) == documents for episode in found.queries + found.targets)
    for query, owner in zip(found.queries, found.owners, strict=True):
        assert max(numbers(query)) < min(numbers(found.targets[owner]))
        assert all(text.endswith(f" {found.names[owner][1:]}.") for text in query)


def test_few_authors_give_several_queries_as_far_as_their_text_and_the_cost_allow():
    found = sample([300] * 21 + [70, 32])
    counts = pd.Series(found.names)[found.owners].value_counts()
    assert (counts["a0"], counts["a21"], counts["a22"]) == (8, 2, 1)
    assert found.owners[:23].tolist() == list(range(23))
    assert len({text for query in found.queries for text in query}) == 16 * len(found.queries)
    assert [len(sample([100] * 20, authors=most).queries) for most in (20, 39, 40)] == [20, 20, 40]


def test_queries_and_targets_across_topics_share_none():
    queries, targets = sample([10] * 3 + [9] * 9).across("topic", 4)
    # Topics hold three posts, so a query of four uses up two, and only ten posts leave four more.
    assert list(map(numbers, queries + targets)) == [[0, 1, 2, 3]] * 3 + [[6, 7, 8, 9]] * 3
    assert sample([10] * 12).across("work", 4) == ([], [])


def test_a_model_that_was_saved_without_a_sketch_is_checked_by_its_marks():
    def saved(authors):
        marks = [cache.digest(f"a{author}", f"Post 0 of {author}.")[:12] for author in range(authors)]
        return [SimpleNamespace(sketch=None, training={"author_marks": marks})]

    found = Sample(posts([4] * 15)[::-1], {}, trained=saved(12))
    assert sorted(found.names) == ["a12", "a13", "a14"] and "12 of the corpus's authors" in found.notes[0]
    with pytest.raises(StylelibError, match="trained on 14 of these 15 authors"):
        sample([4] * 15, trained=saved(14))


def test_other_authors_are_not_the_audited():
    found = sample([32] * 25, authors=20)
    assert not {text for author in found.others(5) for text in author} & {query[0] for query in found.queries}
    with pytest.raises(StylelibError, match="has 5 authors"):
        found.others(6)


def test_only_the_authors_of_a_file_of_vectors():
    assert sorted(sample([4] * 5, among=[{"a1", "a2", "b"}]).names) == ["a1", "a2"]
    with pytest.raises(StylelibError, match="exactly as the corpus spells"):
        sample([4] * 5, among=[{"A1"}])


def books(authors, works, paragraphs):
    """A row a book, each with a title page. A paragraph says where it is, and then has words of its own."""

    def book(author, work):
        body = (
            f"At {work}-{place}. " + " ".join(f"{author[-2:]}{work}x{place}y{n}" for n in range(30))[:170]
            for place in range(paragraphs)
        )
        return "\n\n".join([f"BOOK {work}", f"By {author}", *body])

    rows = [(author, book(author, work)) for author in authors for work in range(works)]
    return pd.DataFrame(rows, columns=["author", "text"])


def places(episode):
    return [tuple(map(int, re.match(r"At (\d+)-(\d+)", text).groups())) for text in episode]


def test_an_episode_is_spread_over_works_and_within_them():
    found = Sample(books(["Ash", "Elm"], 4, 400), {}, authors=2)
    query, target = places(found.queries[0]), places(found.targets[0])
    assert [work for work, _ in query] == [0, 1] * 8 and [work for work, _ in target] == [2, 3] * 8
    # A book's first tenth and last twentieth are passed over, and the rest is cut in eight.
    expected = [40 + 42.5 * (n + 0.5) for n in range(8)]
    assert [place for _, place in query[::2]] == pytest.approx(expected, abs=2)
    assert found.works == [2, 2] and not found.same_work


def test_dealing_an_episode_across_works_alternately_mixes_them():
    table = books(["Ash", "Elm"], 4, 40)
    [query, _], [target, _] = Sample(table.assign(work=table.index), {}).across("work", 8)
    assert [work for work, _ in places(query + target)] == [0] * 4 + [1] * 4 + [2] * 4 + [3] * 4


def test_articles_give_a_passage_each_without_their_bylines():
    found = Sample(books(["Ash", "Elm"], 40, 12), {}, authors=2, characters=600)
    assert [work for work, _ in places(found.queries[0])] == list(range(16))
    assert [work for work, _ in places(found.targets[0])] == list(range(24, 40))
    assert {text.count("At ") for text in found.queries[0]} == {3}
    assert Sample(books(["Ash", "Elm"], 2, 40), {"cut": False}).queries[0][0].startswith("BOOK 0")


def test_authors_of_one_work_are_taken_only_for_want_of_ten_others():
    several, single = books([f"s{n}" for n in range(10)], 2, 40), books([f"o{n}" for n in range(15)], 1, 40)
    assert set(Sample(pd.concat([several, single]), {}).names) == set(several["author"])
    few = Sample(pd.concat([several[:4], single]), {})
    assert (len(few.names), few.same_work) == (17, 15)
    assert not {text for query in few.queries for text in query} & {
        text for one in few.targets for text in one
    }


@pytest.mark.parametrize(
    ("counts", "options", "reason"),
    [
        ([4] * 12, {}, "It needs 40 authors, and the corpus has 12."),
        ([4] * 50, {"authors": 12}, "the corpus has 50, but the sample has 12, because audit_authors is 12."),
        ([4] * 12 + [1] * 38, {}, "the sample has 12, because 38 have a single document."),
        ([32] * 30 + [4] * 20, {}, "because 20 lack the text for two episodes of 16 documents."),
    ],
)
def test_the_reason_for_too_few_authors_is_the_true_one(counts, options, reason):
    assert sample(counts, **options).lacks(40).endswith(reason)


@pytest.mark.parametrize(
    ("author", "text", "read"),
    [
        ("Jane Austen", "by Jane Austen, Miss AUSTEN.", "by X, Miss X."),
        ("Austen, Jane", "Jane came in.", "Jane came in."),
        ("AaronPressman", "as Pressman's report says", "as X's report says"),
        ("Edward Young", "He was young, said Youngman.", "He was young, said Youngman."),
        ("reddit-0001", "I saw it on Reddit.", "I saw it on Reddit."),
        ("fig_4", "signed, fig_4", "signed, X"),
        ("1984", "It was 1984.", "It was 1984."),
    ],
)
def test_an_authors_name_goes_from_everyones_text(author, text, read):
    rows = [(author, text), (author, "Nothing here."), ("b", "Nor here."), ("b", f"No, {text}")]
    found = Sample(pd.DataFrame(rows, columns=["author", "text"]), {})
    assert [read] in found.queries and [f"No, {read}"] in found.targets
    assert found.named == {"queries": text != read, "targets": 0}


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
