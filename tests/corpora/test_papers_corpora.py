"""The papers' corpora in their own formats, as a profile describes them."""

import gzip
import hashlib
import json

import pytest

from stylelib import StylelibError
from stylelib.corpora import author_texts, load_domains


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8") as file:
        file.writelines(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    return str(path)


def luar(folder, authors=range(4), documents=20, **files):
    """A text is its file, author and position. `files` gives a file other authors, or None for `authors`."""
    for name, own in files.items():
        records = (
            {"author_id": author, "syms": [f"{name} {author} {row}" for row in range(documents)]}
            for author in own or authors
        )
        write(folder / f"{name}.jsonl", records)
    return {"corpus": str(folder), "split": "files"}


def load(spec, **options):
    return load_domains({"d": spec}, **{"training_documents": 0} | options)[0]


def part(episode, position):
    return [text.split()[position] for text in episode]


REDDIT = {"data": None, "test_queries": None, "test_targets": None}


@pytest.mark.parametrize(
    ("training", "validation", "test"),
    [
        ("data", ("validation_queries", "validation_targets"), ("test_queries", "test_targets")),
        ("train", ("train", "validation"), ("test_queries", "test_targets")),
        ("train", (), ("validation_queries", "validation_targets")),
        ("train_raw", (), ("queries_raw", "targets_raw")),
    ],
)
def test_each_of_luars_folders_keeps_its_split(tmp_path, training, validation, test):
    domain = load(luar(tmp_path, documents=60, **dict.fromkeys([training, *validation, *test])))
    sides = domain.training, *(domain.validation or ()), domain.queries, domain.targets
    assert [part(side[0], 0)[0] for side in sides] == [training, *validation, *test]
    assert [len(side[0]) for side in sides] == [60] + [16] * len(validation + test)
    assert domain.training_authors == 4

    runs = [[int(row) for row in part(query, 2)] for query in domain.queries]
    assert all(run == list(range(run[0], run[0] + 16)) for run in runs)
    assert any(run[0] for run in runs) == (test[0] == "validation_queries")  # Amazon's runs are random.


def test_targets_follow_their_queries_and_short_authors_stay(tmp_path):
    spec = luar(tmp_path, documents=2, data=None, test_queries=[7, 0, 5], test_targets=[9, 5, 7, 8, 0])
    domain = load(spec)
    assert [part(target, 1) for target in domain.targets] == [[author] * 2 for author in "70598"]
    assert (len(domain.queries), len(domain.training), domain.validation) == (3, 4, None)
    assert [part(target, 1)[0] for target in load(spec | {"test": 2}).targets] == ["7", "0"]


def test_without_ids_the_line_is_the_author_even_past_a_skipped_one(tmp_path, capsys):
    write(tmp_path / "data.jsonl.gz", [{"syms": ["a"]}, {"syms": []}, {"syms": ["c"]}])
    write(tmp_path / "test_queries.jsonl", [{"syms": ["q0"]}, "{broken", {"syms": []}, {"syms": ["q3"]}])
    write(tmp_path / "test_targets.jsonl", [{"syms": [f"t{row}"]} for row in range(4)])
    spec = {"corpus": str(tmp_path), "split": "files"}
    with pytest.raises(StylelibError, match="line 2"):
        load(spec)
    for _ in ("read", "cached"):
        domain = load(spec | {"hints": {"skip_malformed": True}})
        assert (list(domain.targets[:2]), list(domain.training)) == ([["t0"], ["t3"]], [["a"], ["c"]])
        assert "Skipped 2 malformed" in capsys.readouterr().err


def test_sizes_and_caps_apply_and_a_changed_file_is_read_again(tmp_path):
    spec = luar(tmp_path, authors=range(30), **REDDIT)
    domain = load(spec | {"train": 10}, training_documents=16)
    assert (domain.training_authors, len(domain.training)) == (10, 11)
    assert part(domain.training[0], 2) == [str(row) for row in [*range(8), *range(12, 20)]]
    luar(tmp_path, data=[1, 2, 3])
    assert len(load(spec, training_documents=16).training) == 3


@pytest.mark.parametrize(
    ("files", "more", "message"),
    [
        (REDDIT | {"test_targets": [0, 1, 2]}, {}, "by '3', who has 0 targets"),
        (REDDIT | {"test_targets": [0, 1, 2, 3, 3]}, {}, "'3', who has 2 targets"),
        ({"data": None, "test_queries": None}, {}, "add test_targets.jsonl"),
        ({"data": None}, {}, "lacks .*test_queries.jsonl"),
        ({"test_queries": None, "test_targets": None}, {}, "lacks .*data.jsonl"),
        (REDDIT, {"train": 5}, "has 4 authors"),
        (REDDIT, {"test": 5}, "has 4 queries"),
        (REDDIT, {"validation": 2}, "lacks .*validation_queries.jsonl"),
        (REDDIT, {"hints": {"cut": True}}, "hint cut does not apply"),
        (REDDIT, {"corpus": "no/such"}, "is no folder"),
    ],
)
def test_a_folder_that_does_not_fit(tmp_path, files, more, message):
    with pytest.raises(StylelibError, match=message):
        load(luar(tmp_path, **files) | more)


POSTS = [
    (f"u{author}", 1_330_000_000 + 86_400 * day, f"u{author} {day}")
    for author in range(6)
    for day in range(64)
]


def pushshift(folder):
    records = (
        {"author": who, "created_utc": when, "body": text, "subreddit": "a"} for who, when, text in POSTS
    )
    return write(folder / "RC_2012-02", records)


def amazon(folder):
    records = (
        {"reviewerID": who, "unixReviewTime": when, "reviewText": text, "asin": "B0"}
        for who, when, text in POSTS
    )
    return write(folder / "All_Amazon_Review.json.gz", records)


def pan(folder):
    def story(author, first):
        return "\n\n".join(
            f"u{author} {row} {hashlib.sha384(bytes([author, row])).hexdigest()}."
            for row in range(first, first + 32)
        )

    write(
        folder / "truth.jsonl",
        ({"id": str(row), "same": True, "authors": [str(row)] * 2} for row in range(6)),
    )
    pairs = (
        {"id": str(row), "fandoms": ["a", "b"], "pair": [story(row, 0), story(row, 32)]} for row in range(6)
    )
    write(folder / "data.jsonl", pairs)
    return str(folder)


@pytest.mark.parametrize("corpus", [pushshift, amazon, pan])
def test_native_formats_make_domains_with_whole_histories(tmp_path, corpus):
    domain = load({"corpus": corpus(tmp_path), "train": 2, "validation": 2, "test": 2})
    assert [len(author) for author in domain.training] == [64, 64]
    for queries, targets in [(domain.queries, domain.targets), domain.validation]:
        assert part(queries[1], 0) == part(targets[1], 0)
        assert part(queries[0] + targets[0], 1) == [str(day) for day in [*range(16), *range(48, 64)]]
    sides = domain.training, domain.validation[0], domain.queries
    assert len({part(episode, 0)[0] for side in sides for episode in side}) == 6


def test_weiboscope_makes_a_chinese_domain_split_by_time(tmp_path):
    header = "mid,retweeted_status_mid,uid,retweeted_uid,source,image,text,geo,created_at,deleted_last_seen"
    posts = (
        f"m{author}x{week},,u{author},,web,0,天气很好 {week},,2012-{1 + week // 5:02}-{1 + week % 5:02},"
        for week in range(52)
        for author in range(4)
        if author or week < 40
    )
    path = write(tmp_path / "week1.csv", [header, *posts])
    domain = load({"corpus": path, "split": "time", "train": 3, "hints": {"min_documents": 50}}, chinese=True)
    assert (domain.language, len(domain.queries)) == ("zh", 3)
    assert part(domain.training[0], 1) == [str(week) for week in range(26)]


def test_gutenberg_gives_ten_random_books_of_authors_who_have_ten(tmp_path):
    books = {
        f"PG{author}{book:02}": author
        for author, count in enumerate([9, 10, 25, 3], 1)
        for book in range(count)
    }
    rows = (f"{book},A book,writer {author},['en']" for book, author in books.items())
    write(tmp_path / "metadata" / "metadata.csv", ["id,title,author,language", *rows])
    for book in books:
        write(
            tmp_path / "data" / "text" / f"{book}_text.txt",
            [f"{hashlib.shake_128(f'{book} {row}'.encode()).hexdigest(110)}.\n" for row in range(12)],
        )
    spec = {"corpus": str(tmp_path), "authors": 2, "texts": 10, "exact": True}
    texts = author_texts({"g": spec})["g"]
    assert texts.groupby("author")["work"].nunique().to_dict() == {"writer 2": 10, "writer 3": 10}
    assert texts["work"].max() > "PG309"
    with pytest.raises(StylelibError, match="there are 2"):
        author_texts({"g": spec | {"authors": 3}})


def test_a_query_that_luars_target_repeats_is_searched_without_the_copy(tmp_path):
    texts = [[hashlib.sha256(bytes([author, row])).hexdigest() for row in range(8)] for author in range(3)]
    write(tmp_path / "test_queries.jsonl", ({"syms": own[:4]} for own in texts))
    write(tmp_path / "test_targets.jsonl", ({"syms": [f"{own[0]} (edited)", *own[4:]]} for own in texts))
    write(tmp_path / "train.jsonl", ({"syms": own} for own in [["a", "b"], texts[0], ["c", "d"]]))
    domain = load({"corpus": str(tmp_path), "split": "files"})
    assert (domain.queries, domain.targets) == ([own[:4] for own in texts], [own[4:] for own in texts])
    assert list(domain.training) == [["a", "b"], ["c", "d"]]
