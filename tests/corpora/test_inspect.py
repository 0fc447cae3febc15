import json

import pandas as pd
import pytest

from stylelib.corpora._inspect import describe, inspect_corpus


def test_the_report_accounts_for_every_record(tmp_path):
    path = tmp_path / "c.csv"
    rows = ["a,x,2024-01-02", "a,x,", "b,y,2024-03-04", "b,,", ",z,", "[deleted],z,", "b,1,2,3"]
    path.write_text("\n".join(["User,Body,Date", *rows]))
    report = json.loads(json.dumps(inspect_corpus(path, skip_malformed=True)))
    assert (report["documents"], report["authors"], report["repeated_documents"]) == (3, 2, 1)
    assert report["format"] == "csv"
    assert report["columns"] == {"author": "User", "text": "Body", "time": "Date"}
    assert report["dropped"] == {"no text": 1, "no author": 1, "[deleted] or [removed]": 1, "malformed": 1}
    for fact in ("3 documents by 2 authors", "2024-01-02 to 2024-03-04", "c.csv, line 8", "1 no author"):
        assert fact in describe(report)


@pytest.mark.parametrize(
    ("authors", "distinct", "episodes", "regression"),
    [(20, 32, True, True), (20, 31, False, True), (19, 40, False, False)],
)
def test_sizes_count_distinct_documents(authors, distinct, episodes, regression):
    rows = [(f"a{author}", f"text {n % distinct}") for author in range(authors) for n in range(40)]
    experiments = inspect_corpus(pd.DataFrame(rows, columns=["author", "text"]))["experiments"]
    expected = dict.fromkeys(["masking", "tertle", "paraphrase", "generalisation"], episodes)
    assert experiments == expected | {"regression": regression}


@pytest.mark.parametrize(
    ("author", "text", "named"),
    [
        ("owl", "Regards, OWL.", 1),
        ("owl", "a bowl of owls", 0),
        ("c++ (fan)", "c++ (fan) was here", 1),
        ("Last, First", "by First Last", 1),
        ("night_owl", "the Night Owl", 1),
        ("小猫", "这是小猫的视频", 1),
        ("a", "a word", 0),
        ("100", "100 times", 0),
    ],
)
def test_names_in_their_own_text(author, text, named):
    frame = pd.DataFrame({"author": [author, author, "other"], "text": [text] * 3})
    report = inspect_corpus(frame)
    assert (report["authors_named_in_own_text"], report["documents_naming_their_author"]) == (
        named,
        2 * named,
    )


def test_whole_works_in_cells_are_pointed_out():
    report = inspect_corpus(pd.DataFrame({"author": ["a"], "text": ["word " * 20_000]}))
    assert "--hint cut true" in describe(report)


def test_no_control_character_reaches_the_terminal():
    frame = pd.DataFrame({"author": ["a"], "\x1b[2J\u202e": ["x"]})
    assert "text = \\x1b[2J\\u202e" in describe(inspect_corpus(frame, text="\x1b[2J\u202e"))
