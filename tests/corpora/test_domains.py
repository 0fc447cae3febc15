import pandas as pd
import pytest

from stylelib import StylelibError
from stylelib.corpora import (
    author_texts,
    describe_domains,
    growing_sets,
    labelled_documents,
    load_corpus,
    load_domains,
    split_sentences,
)


def write(tmp_path, rows):
    pd.DataFrame(rows).to_csv(tmp_path / "posts.csv", index=False)
    return str(tmp_path / "posts.csv")


def posts(authors=24, documents=40, **columns):
    """Newest first, so that a split which ignores time fails."""
    return [
        {"author": f"a{author}", "text": f"a{author} {day}", "time": 1_600_000_000 + 86_400 * day}
        | {name: value(author, day) for name, value in columns.items()}
        for day in reversed(range(documents))
        for author in range(authors)
    ]


def who(episodes):
    return [episode[0].split()[0] for episode in episodes]


def days(episode):
    return [int(text.split()[1]) for text in episode]


def test_queries_precede_targets_and_training_authors_are_others(tmp_path):
    [domain] = load_domains({}, corpus=write(tmp_path, posts()))
    assert (domain.name, len(domain.queries), domain.training_authors) == ("posts", 7, 17)
    assert who(domain.queries) == who(domain.targets)
    assert pd.isna(domain.same_work)
    assert not set(who(domain.training)) & set(who(domain.queries))
    assert days(domain.queries[0]) == list(range(16))
    assert days(domain.targets[0]) == list(range(24, 40))


def test_a_second_study_tests_other_authors_and_its_seeds_draw_from_the_pool(tmp_path):
    path = write(tmp_path, posts(topic=lambda author, day: f"a{author} {day}"))
    [first] = load_domains({"first": {"corpus": path, "train": 10, "validation": 4, "test": 10}})
    [second] = load_domains(
        {"second": {"corpus": path, "train": 6, "pool": 12, "validation": 2, "test": 10, "skip": 14}}
    )
    assert set(who(second.queries)) == set(who(first.training))
    assert set(who(second.training)) | set(who(second.validation[0])) == {
        *who(first.queries),
        *who(first.validation[0]),
    }
    assert len(second.training) == 12 and len(second.sample(0)) == 6 and second.sample(0) != second.sample(1)
    assert second.topics == (second.queries, second.targets)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"skip": 23}, "cannot skip 23|at least 2"),
        ({"train": 15}, "needs 25 authors"),
        ({"pool": 5}, "each seed draws 6"),
    ],
)
def test_a_skip_or_pool_that_does_not_fit_is_refused(tmp_path, extra, message):
    with pytest.raises(StylelibError, match=message):
        load_domains({"posts": {"corpus": write(tmp_path, posts()), "train": 6, "test": 10} | extra})


def test_the_split_ignores_the_order_of_rows(tmp_path):
    assert load_domains({}, corpus=write(tmp_path, posts())) == load_domains(
        {}, corpus=write(tmp_path, posts()[::-1])
    )


def test_a_repeated_text_is_not_in_both_query_and_target(tmp_path):
    rows = [row | {"text": f"{row['author']} 0 "} if row["text"].endswith(" 39") else row for row in posts()]
    [domain] = load_domains({}, corpus=write(tmp_path, rows))
    assert days(domain.targets[0]) == list(range(23, 39))


def test_authors_with_a_second_work_are_tested_on_it(tmp_path):
    path = write(tmp_path, posts(work=lambda author, day: f"{author}-{author < 5 and 16 <= day < 33}"))
    [domain] = load_domains({"d": {"corpus": path, "train": 10, "test": 5}})
    assert sorted(who(domain.queries)) == [f"a{author}" for author in range(5)]
    assert (days(domain.targets[0]), domain.same_work) == (list(range(17, 33)), 0)
    assert load_domains({"d": {"corpus": path, "train": 10, "test": 10}})[0].same_work == 0.5


def test_a_split_by_time_trains_on_the_same_authors_past(tmp_path):
    [domain] = load_domains({"d": {"corpus": write(tmp_path, posts()), "split": "time"}})
    assert set(who(domain.training)) == set(who(domain.queries))
    parts = [days(part[0]) for part in (domain.training, domain.queries, domain.targets)]
    assert parts == [list(range(20)), list(range(20, 30)), list(range(30, 40))]


def test_validation_authors_are_in_neither_part(tmp_path):
    [domain] = load_domains({"d": {"corpus": write(tmp_path, posts()), "test": 5, "validation": 4}})
    assert len(set(who(domain.training)) | set(who(domain.queries))) == 20


def test_authors_with_16_to_31_documents_are_only_trained_on_and_move_no_test_author(tmp_path):
    spec = {"corpus": write(tmp_path, posts()), "test": 5, "validation": 4}
    [before] = load_domains({"d": spec})
    for name, documents in {"brief": 16, "longer": 31, "few": 15}.items():
        rows = [{"author": name, "text": f"{name} {day}", "time": 1_600_000_000} for day in range(documents)]
        pd.DataFrame(rows).to_csv(spec["corpus"], mode="a", header=False, index=False)
    [after] = load_domains({"d": spec})
    assert set(who(after.training)) == {*who(before.training), "brief", "longer"}
    assert (after.queries, after.validation) == (before.queries, before.validation)
    assert load_domains({"d": spec | {"train": 15}})[0].training == before.training


def test_seeds_vary_the_sample_and_smaller_samples_are_nested(brown):
    assert brown.sample(0) != brown.sample(1)
    assert set(brown.sample(0, 10)) < set(brown.sample(0, 20))
    with pytest.raises(StylelibError, match="has 40 training authors"):
        brown.sample(0, 41)


@pytest.mark.parametrize(("sizes", "has"), [({"authors": 19}, 19), ({"documents": 31}, 0)])
def test_too_few_authors_or_documents(tmp_path, sizes, has):
    with pytest.raises(StylelibError, match=f"needs 20 authors with at least 32 distinct .* has {has}:"):
        load_domains({}, corpus=write(tmp_path, posts(**sizes)))


def test_a_misspelt_corpus_names_the_nearest():
    with pytest.raises(StylelibError, match="did you mean 'nps-chat'"):
        load_domains({}, corpus="nps_chat")


def test_labels_are_capped_and_rare_ones_left_out(tmp_path):
    path = write(tmp_path, posts(authors=3, topic=lambda author, day: "rare" if day < 2 else f"t{author}"))
    assert labelled_documents(path, most=10, least=8)["label"].value_counts().to_dict() == {
        "t0": 10,
        "t1": 10,
        "t2": 10,
    }


def test_the_regression_takes_200_sentences_a_work_from_other_authors(tmp_path):
    rows = [
        {
            "author": author,
            "work": work,
            "text": " ".join(f"P{abs(hash((part, n, len(works), author == 'one')))}x." for n in range(30)),
        }
        for author, works in {"one": "a", "two": "ab", "seen": "a"}.items()
        for work in works
        for part in range(ord(work) * 10, ord(work) * 10 + 8)
    ]
    specs = {"c": {"corpus": write(tmp_path, rows), "authors": 2}}
    texts = author_texts(specs, exclude=["seen"])["c"]
    assert list(texts["author"]) == ["one"] * 4 + ["two"] * 2
    assert [len(split_sentences(text)) for text in texts["text"]] == [60, 60, 60, 20, 200, 200]


def test_the_regression_reads_no_header_that_names_the_author(tmp_path):
    book = "Author: {0}\n\n*** START OF THE PROJECT GUTENBERG EBOOK ***\n\nStory {1} begins."
    rows = [{"author": name, "text": book.format(name, n)} for n, name in enumerate(["Ann", "Bo"] * 2)]
    texts = author_texts({"c": {"corpus": write(tmp_path, rows), "authors": 2}})["c"]
    assert sorted(texts["text"]) == [f"Story {n} begins." for n in range(4)]


def test_the_regression_prefers_authors_with_several_works(tmp_path):
    works = {"many": "abc", "two": "ab"} | {f"one {number}": "a" for number in range(6)}
    rows = [
        {"author": name, "work": name + work, "text": f"This is part {part} of {work} by {name}."}
        for name, titles in works.items()
        for work in titles
        for part in range(4)
    ]
    pd.DataFrame(rows).to_csv(path := tmp_path / "works.csv", index=False)
    for count in (1, 2):
        texts = author_texts({"c": {"corpus": str(path), "authors": count, "texts": 3}})["c"]
        assert set(texts["author"]) == set(list(works)[:count])


@pytest.mark.parametrize("given", ["{folder}/.posts.csv", "~/client/.posts.csv", "client/.posts.csv"])
def test_a_corpus_is_named_without_its_folders(tmp_path, monkeypatch, given):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "client").mkdir()
    pd.DataFrame(posts()).to_csv(folder / ".posts.csv", index=False)
    domains = load_domains({}, corpus=given.format(folder=folder))
    assert describe_domains(domains).loc[0, ["domain", "corpus"]].tolist() == ["posts", ".posts.csv"]
    assert "client" not in repr(domains)


SPEC = {"corpus": "brown-imaginative", "train": 5, "test": 40}


def test_the_sets_are_samples_of_the_first_domain_or_domains_of_their_own(brown):
    assert list(growing_sets(brown, [], {})) == [10, 20, 40]
    assert list(growing_sets(brown, [30, 3], {})) == [3, 30]
    sets = growing_sets(brown, [], {"large": SPEC | {"train": 9}, "small": SPEC})
    assert [(size, domain.name) for size, domain in sets.items()] == [(5, "small"), (9, "large")]


@pytest.mark.parametrize(
    ("counts", "domains", "message"),
    [([3], {"a": SPEC}, "empty one"), ([], {"a": SPEC, "b": SPEC}, "same number of training authors")],
)
def test_growing_sets_that_do_not_fit(brown, counts, domains, message):
    with pytest.raises(StylelibError, match=message):
        growing_sets(brown, counts, domains)


def test_an_author_who_is_tested_in_one_domain_trains_in_none(tmp_path):
    table = load_corpus("brown-imaginative").groupby("author").head(32)[: 30 * 32]
    [alone] = load_domains({"a": {"corpus": write(tmp_path, table), "train": 20}})
    again = [{"author": f"n{n}", "text": text.upper()} for n in range(3) for text in alone.training[n]]
    pd.DataFrame(again).to_csv(other := tmp_path / "other.csv")
    specs = {"a": {"corpus": alone.corpus, "train": 20}, "b": {"corpus": str(other), "train": 0, "test": 3}}
    first, _ = load_domains(specs)
    assert first.training == alone.training[3:] and first.queries == alone.queries
    assert "(3) are left out" in describe_domains([first])["left out"].item()


def test_overlap_does_not_change_who_is_skipped(tmp_path):
    spec = {"train": 6, "pool": 14, "test": 10, "skip": 14}
    [whole] = load_domains({"a": spec | {"corpus": write(tmp_path, posts(documents=32))}})
    copiers = who(whole.training)[0], who(whole.queries)[0]
    shared = "This is one long text, which two of the authors have both posted under their names."
    rows = [
        row | {"text": shared} if row["text"] in [f"{one} 3" for one in copiers] else row
        for row in posts(documents=32)
    ]
    [clean] = load_domains({"a": spec | {"corpus": write(tmp_path, rows)}})
    assert who(clean.queries) == who(whole.queries)[1:]
