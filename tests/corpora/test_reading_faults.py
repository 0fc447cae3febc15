import gzip
import json
import tracemalloc

import pandas as pd
import pytest
import zstandard

from stylelib.corpora import read_corpus
from stylelib.errors import StylelibError

GOOD = b'{"author": "a", "text": "caf\xc3\xa9 \xc3\xa9"}\n'


@pytest.mark.parametrize(
    "bad",
    [
        b'{"author": "a", "te',
        b"[1, 2]",
        b'{"author": "a", "text": ["x"]}',
        b'{"author": "a", "text": "half \\ud83d"}',
        b'{"author": "a", "text": "stray \xff"}',
        b'{"author": "a", "text": "x", "n": ' + b"9" * 5000 + b"}",
        b"[" * 100_000,
    ],
    ids=range(7),
)
def test_a_malformed_line_is_placed_and_skipped_only_on_request(tmp_path, capsys, bad):
    path = tmp_path / "c.jsonl"
    path.write_bytes(GOOD + b"\n" + bad + b"\n" + GOOD)
    with pytest.raises(StylelibError, match=r"c\.jsonl, line 3: .*--hint skip_malformed true"):
        read_corpus(path)
    assert len(read_corpus(path, skip_malformed="true")) == 2
    assert "Skipped 1 malformed" in capsys.readouterr().err


@pytest.mark.parametrize("bad", ["b,one,too many", "b", 'b,"a "quote" inside"'])
def test_a_malformed_row_costs_no_other_row(tmp_path, bad):
    path = tmp_path / "c.csv"
    path.write_text(f'author,text\na,"two\nlines"\n{bad}\nc,x\nd,"y"\n')
    with pytest.raises(StylelibError, match=r"c\.csv, line 4: "):
        read_corpus(path)
    assert read_corpus(path, skip_malformed=True)["author"].tolist() == ["a", "c", "d"]


def test_a_quotation_mark_that_hides_other_rows_is_never_skipped(tmp_path):
    (tmp_path / "c.csv").write_text('author,text\na,x\nb,"never closed\nc,y\nd,"z"\n')
    with pytest.raises(StylelibError, match="line 3: a quotation mark"):
        read_corpus(tmp_path / "c.csv", skip_malformed=True)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("c.jsonl", b'{"text": "'),
        ("c.csv", b"author,text\na,"),
        ("c.xml", b"<Blog>"),
    ],
)
def test_an_endless_record_is_refused(tmp_path, name, start):
    path = tmp_path / f"{name}.zst"
    path.write_bytes(zstandard.compress(start) + zstandard.compress(b"a" * 10**6) * 100)
    with pytest.raises(StylelibError, match="over the limit of 64,000,000 characters"):
        read_corpus(path, skip_malformed=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.csv", b"", "no documents"),
        ("c.csv", b"author,text\n", "no documents"),
        ("c.csv", b"author,text\na, \n", "no text: 1"),
        ("c.csv", b"a,x\nb,y\n", "add a header"),
        ("c.csv", bytes(range(256)) * 4, "not text"),
        ("c.csv", "author,text\na,x".encode("utf-16")[:-1], "cut short"),
        ("c.csv", b"version https://git-lfs", "git lfs pull"),
        ("c.json", b'[\n{"author": "a", "text": "x"},\n', "line 3"),
        ("c.json", b"3", "not a valid JSON object"),
        ("c.parquet", b"PAR1 cut", "damaged"),
        ("c.xlsx", b"PK\x03\x04 cut", "damaged"),
        ("c.xls", b"\xd0\xcf\x11\xe0", "office program"),
        ("c.zip", b"not a zip", "damaged"),
        ("c.tar.gz", gzip.compress(bytes(257) + b"ustar", mtime=0), "unpack it"),
        ("c.xml", b"<posts/>", "neither blog XML"),
        ("c.txt", b"Only prose.", "one text"),
        ("c.csv", b"author,document\na,one.txt\nb,two.txt\n", "names of files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_corpus_says_why(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StylelibError, match=message):
        read_corpus(tmp_path / name)


def test_a_path_that_is_no_corpus_says_why(tmp_path):
    for path, message in [
        (tmp_path / "no", "no file"),
        (tmp_path, "no tables"),
        ("", "cannot be"),
        ([], "cannot be"),
    ]:
        with pytest.raises(StylelibError, match=message):
            read_corpus(path)


@pytest.mark.parametrize(
    ("hints", "message"),
    [
        ({"day_first": True}, "did you mean 'dayfirst'"),
        ({"format": "parket"}, "did you mean 'parquet'"),
        ({"encoding": "rot13"}, "Unknown encoding"),
        ({"cut": "maybe"}, "boolean"),
        ({"text": ["a"]}, "string"),
        ({"text": False}, "string"),
        ({"min_documents": -1}, "greater than 0"),
        ({"min_documents": 3, "max_documents": "2"}, "below min_documents: 1"),
    ],
)
def test_bad_hints(hints, message):
    with pytest.raises(StylelibError, match=message):
        read_corpus(pd.DataFrame({"author": ["a"], "text": ["x"]}), **hints)


def test_author_filters_count_across_batches_and_keep_the_order(monkeypatch, tmp_path):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    monkeypatch.setattr("stylelib.corpora.read._BATCH", 300)
    frame = pd.DataFrame({"author": list("dcbdcadcbd"), "text": list("0123456789")})
    assert "".join(read_corpus(frame, min_documents="2", max_documents=3)["text"]) == "12478"
    assert not list(tmp_path.iterdir())


def test_a_dump_is_never_held_whole(monkeypatch, tmp_path):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    monkeypatch.setattr("stylelib.corpora.read._BATCH", 1_000_000)
    line = json.dumps({"author": "bot", "body": "x" * 20_000}).encode() + b"\n"
    (tmp_path / "dump.gz").write_bytes(gzip.compress(line * 2000 + GOOD.replace(b"text", b"body")))
    tracemalloc.start()
    try:
        assert len(read_corpus(tmp_path / "dump.gz", max_documents=5, encoding="utf-8")) == 1
        assert tracemalloc.get_traced_memory()[1] < len(line) * 2000
    finally:
        tracemalloc.stop()
