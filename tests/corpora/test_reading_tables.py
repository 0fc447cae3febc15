import bz2
import csv
import gzip
import io
import json
import lzma
import tempfile
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from stylelib.corpora import read_corpus
from stylelib.errors import StylelibError

ROWS = [
    ["007", '  Two  spaces, "quotes"; CAPS ', "2024-01-13"],
    ["7", "café – it’s\nsplit", "2024-02-01"],
    ["NA", "null", "2024-03-02"],
    ["null", "NA", "2024-04-03"],
    ["1.0", "=1+1", "2024-05-04"],
]
HEADER = ["author", "text", "date"]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(header=HEADER, rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


def assert_is_the_corpus(table):
    assert list(table.columns) == ["author", "text", "time", "work", "topic"]
    assert [[a, t, str(d.date())] for a, t, d in table[["author", "text", "time"]].to_numpy()] == ROWS
    assert table[["work", "topic"]].isna().all().all()


@pytest.fixture
def read(tmp_path):
    def read(content, name="c.csv", **hints):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(tmp_path / name, **hints)

    return read


SAVED_AS = {
    "clean": as_csv(),
    "bom": as_csv().encode("utf-8-sig"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "utf-16 without a bom": as_csv().encode("utf-16-be"),
    "windows-1252": as_csv().encode("cp1252"),
    "semicolons": "sep=;\n" + as_csv(delimiter=";"),
    "excel's line ends": as_csv(lineterminator="\r\n"),
    "every line end converted": as_csv().replace("\n", "\r\n"),
    "old mac": as_csv().replace("\n", "\r"),
    "empty rows": as_csv(rows=[[], *ROWS[:2], ["", "", ""], *ROWS[2:], []]),
    "title": "Posts, by author\nExported today\n\n" + as_csv(),
    "padded header": as_csv([" UserName ", " Body ", " Date (UTC)"]),
    "repeated header": as_csv(rows=[*ROWS[:2], HEADER, *ROWS[2:]]),
    "spaces after commas": "author, text, date\n"
    + "".join(f'{a}, "{t.replace(chr(34), 2 * chr(34))}", {d}\n' for a, t, d in ROWS),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_csv_as_people_save_it(read, form):
    assert_is_the_corpus(read(SAVED_AS[form]))


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
@pytest.mark.parametrize("indent", [None, 2])
def test_json_as_pandas_writes_it(read, orient, indent):
    assert_is_the_corpus(read(pd.DataFrame(RECORDS).to_json(orient=orient, indent=indent), "c.json"))


@pytest.mark.parametrize("name", ["c.jsonl", "c.json", "c"])
def test_json_lines_under_any_name(read, name):
    assert_is_the_corpus(read("\r\n\r\n".join(map(json.dumps, RECORDS)), name))


def test_json_with_nested_columns_or_texts_by_author(read):
    nested = read('{"user": {"name": "a"}, "text": "x", "meta": {"tag": "t"}}', "c.json", topic="meta.tag")
    assert nested.loc[0, ["author", "text", "topic"]].tolist() == ["a", "x", "t"]
    assert read('{"a": ["x", "y"], "b": ["z"]}', "c.json")["author"].tolist() == ["a", "a", "b"]


def test_a_json_array_that_only_python_would_accept(read):
    table = read('[{"author": "a", "text": "raw\ttab", "topic": NaN}]', "c.json")
    assert (table["text"].tolist(), table["topic"].count()) == (["raw\ttab"], 0)


def test_a_large_json_array_is_streamed(read, monkeypatch):
    monkeypatch.setattr("stylelib.corpora.tables.MAX_RECORD", 2_000_000)
    records = [{"author": n, "text": "é" * (n % 700 + 1), "ok": True} for n in range(3000)]
    table = read(json.dumps(records), "c.json")
    assert table["text"].tolist() == [record["text"] for record in records]
    with pytest.raises(StylelibError, match="cut short"):
        read(json.dumps(records)[:-1], "c.json")
    with pytest.raises(StylelibError, match="over the limit"):
        read(json.dumps([{"author": "a", "text": "x" * 4_000_000}]), "c.json")


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zst", zstandard.compress)],
)
def test_compressed_in_two_parts_and_cut_short(read, suffix, compress):
    data = as_csv().encode()
    packed = compress(data[:40]) + compress(data[40:])
    assert_is_the_corpus(read(packed, f"c.csv.{suffix}"))
    assert_is_the_corpus(read(compress(pd.DataFrame(RECORDS).to_parquet()), f"c.parquet.{suffix}"))
    with pytest.raises(StylelibError, match="cut short"):
        read(packed[:-12], f"c.csv.{suffix}", skip_malformed=True)


def test_zstandard_with_a_long_window_or_a_damaged_second_frame(read):
    parameters = zstandard.ZstdCompressionParameters(window_log=31, hash_log=10, chain_log=10)
    writer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    packed = writer.compress(as_csv().encode()) + writer.flush()
    assert zstandard.get_frame_parameters(packed).window_size == 2**31
    assert_is_the_corpus(read(packed, "c.csv.zst"))
    with pytest.raises(StylelibError, match="damaged"):
        read(packed + b"?" + packed[1:], "c.csv.zst")


def test_zip_parquet_and_dataframe(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("export/c.csv", as_csv())
        archive.writestr("__MACOSX/export/._c.csv", b"\0\5")
    assert_is_the_corpus(read_corpus(str(tmp_path / "c.zip")))
    frame = pd.DataFrame(RECORDS).astype({"date": "datetime64[ns]"})
    assert_is_the_corpus(read(frame.to_parquet(), "c.parquet"))
    assert_is_the_corpus(read_corpus(frame.set_index("author")))
    assert_is_the_corpus(read_corpus(read_corpus(frame)))


def test_gaps_in_a_dataframe_do_not_change_ids():
    frame = pd.DataFrame({"user": [7, None, 8], "text": ["x", "y", "z"], "time": [pd.NaT] * 3})
    assert read_corpus(frame)["author"].tolist() == ["7", "8"]


def test_xlsx_finds_the_sheet_and_the_header(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Posts")
    for row in [["A title"], [], HEADER, *ROWS[:2], [], *ROWS[2:]]:
        sheet.append(row)
    book.save(tmp_path / "c.xlsx")
    assert_is_the_corpus(read_corpus(tmp_path / "c.xlsx"))
    book.copy_worksheet(sheet)
    book.save(tmp_path / "c.xlsx")
    with pytest.raises(StylelibError, match="--hint sheet Posts"):
        read_corpus(tmp_path / "c.xlsx")
    assert_is_the_corpus(read_corpus(tmp_path / "c.xlsx", sheet="Posts"))


def test_a_merged_cell_stands_for_every_row_that_it_spans(tmp_path):
    rows = [["a", "w", "x"], ["a", "w", "y"], ["a", "v", "z"], ["b", "u", "q"]]
    frame = pd.DataFrame(rows, columns=["author", "work", "text"])
    frame.rename_axis("n").set_index(["author", "work"], append=True).reorder_levels([1, 2, 0]).to_excel(
        tmp_path / "a.xlsx", startrow=2, startcol=1
    )
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert {str(cells) for cells in book.active.merged_cells.ranges} == {"B4:B6", "C4:C5"}
    book.active["E8"] = "by nobody"
    book.save(tmp_path / "a.xlsx")
    assert read_corpus(tmp_path / "a.xlsx")[list(frame)].to_numpy().tolist() == rows


def test_a_tsv_that_never_quotes_keeps_its_quotation_marks(read):
    texts = ['"Well," she said', '"Quite"', '"never closed']
    assert read("author\ttext\n" + "".join(f"a\t{t}\n" for t in texts), "c.tsv")["text"].tolist() == texts


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text(" \t\r\n\",;|'\\aÉ😀\u2028\0").filter(str.strip), min_size=1), st.sampled_from(",;\t")
)
def test_any_text_survives_a_csv(texts, delimiter):
    rows = [["a", text] for text in [*texts, "bare\nbreak"]]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "c.csv")
        path.write_bytes(as_csv(HEADER[:2], rows, delimiter=delimiter, lineterminator="\r\n").encode())
        assert read_corpus(path)["text"].tolist()[:-1] == texts


def test_gbk_is_recognised_and_said(read, capsys):
    table = read("作者,正文\n甲,今天天气很好，我们去公园。\n".encode("gbk"))
    assert table["text"].tolist() == ["今天天气很好，我们去公园。"]
    assert "gb18030" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Сегодня хорошая погода", "cp1251"),
        ("今日はとても良い天気です。", "shift_jis"),
        ("今天天氣很好，我們去公園。", "big5"),
        ("Był może ciepły dzień", "cp1250"),
        ("it’s fine and isn’t bad", "mac_roman"),
    ],
)
def test_other_encodings_need_the_hint(read, text, encoding):
    data = f"author,text\na,{text}\n".encode(encoding)
    with pytest.raises(StylelibError, match="encoding"):
        read(data)
    assert read(data, encoding=encoding)["text"].tolist() == [text]


@pytest.mark.parametrize(
    "text", ["informação e ações", "£5", "Grüße", "wait…", "“é”", "it’s Mii’s", "a Führu", "café", "‘no’"]
)
def test_short_western_texts_are_not_taken_for_another_encoding(read, text):
    assert read(f"author,text\na,{text}\n".encode("cp1252"))["text"].tolist() == [text]


@pytest.mark.parametrize(
    ("other", "told"), [("ASH", True), ("Ash.", True), ("\uff21sh", True), ("Ashe", False)]
)
def test_authors_who_are_spelt_nearly_alike_stay_apart_and_are_named(read, capsys, other, told):
    assert read(f"author,text\nAsh,one\n{other},two\n".encode())["author"].tolist() == ["Ash", other]
    assert (repr(other) in capsys.readouterr().err) == told


@pytest.mark.parametrize(
    ("spelling", "utc"),
    [
        ("1709301900", "2024-03-01 14:05"),
        ("1709301900000", "2024-03-01 14:05"),
        ("1709301900.0", "2024-03-01 14:05"),
        ("2024-03-01T16:05:00+02:00", "2024-03-01 14:05"),
        ("Fri Mar 01 14:05:00 +0000 2024", "2024-03-01 14:05"),
        ("March 1, 2024 9:05 AM EST", "2024-03-01 14:05"),
        ("1 Mar 2024 16:05 GMT+2", "2024-03-01 14:05"),
        ("2024/3/1", "2024-03-01"),
        ("2024年3月1日 14:05", "2024-03-01 14:05"),
        ("20240301", "2024-03-01"),
        ("202403", "2024-03-01"),
        ("202,403", "2024-03-01"),
        ("20.240.301", "2024-03-01"),
        ("1\xa0605", "1605-01-01"),
        ("45352", "2024-03-01"),
        ("25.03.24", "2024-03-25"),
        ("3/25/2024 2:05 PM", "2024-03-25 14:05"),
        ("1605", "1605-01-01"),
    ],
)
def test_dates_in_other_spellings(read, spelling, utc):
    times = read(as_csv(rows=[["a", "x", spelling], ["a", "y", "N/A"]]))["time"]
    assert times[0] == pd.Timestamp(utc, tz="UTC")
    assert pd.isna(times[1])


@pytest.mark.parametrize(
    ("column", "cells", "years"),
    [
        ("year", "1811 0 1876 9999 -1 950", [1811, 0, 1876, 0, 0, 950]),
        ("date", "0 0 0 1811", [0, 0, 0, 1811]),
        ("date", "20240131 0 20231201", [2024, 0, 2023]),
        ("date", "1709301900 0 -315619200", [2024, 0, 1960]),
    ],
)
def test_a_number_for_an_unknown_date_is_a_gap(read, column, cells, years):
    table = read(as_csv(["author", "text", column], [["a", "x", cell] for cell in cells.split()]))
    assert table["time"].dt.year.fillna(0).tolist() == years


@pytest.mark.parametrize(
    "cells", ["18155 1811 1813", "2024 20240131 20240201", "2024 1709301900 1709301999", "01022024 31012024"]
)
def test_a_number_unlike_the_other_dates_is_refused(read, cells):
    with pytest.raises(StylelibError, match=f"line 2: '{cells.split()[0]}' is not a date"):
        read(as_csv(rows=[["a", "x", cell] for cell in cells.split()]))


def test_a_count_keeps_its_order_as_a_time():
    table = read_corpus(pd.DataFrame({"author": "a", "text": "x", "time": range(2500)}))
    assert table["time"].is_monotonic_increasing and table["time"].is_unique


def test_long_ids_are_exact_or_refused(read):
    frame = pd.DataFrame({"author": [2**60 + 1, 2**60 + 2, 7], "text": list("xyz")})
    assert read(frame.to_parquet(), "c.parquet")["author"].tolist() == frame["author"].astype(str).tolist()
    gapped = frame.reindex(range(4))
    for content in (gapped.to_csv(), "author,text\n1.23457E+17,x\n"):
        with pytest.raises(StylelibError, match="rounded"):
            read(content)
    narrow = frame.assign(author=[2**24, 2**24 + 1, 7]).astype({"author": "float32"})
    assert read_corpus(narrow.tail(1))["author"].tolist() == ["7"]
    for rounded in (gapped, narrow):
        with pytest.raises(StylelibError, match="rounded"):
            read_corpus(rounded)
        with pytest.raises(StylelibError, match="rounded"):
            read(rounded.to_parquet(), "c.parquet")


def test_columns_named_in_the_plural(read):
    for name, content in [
        ("c.csv", "authors,texts\na,x\n"),
        ("c.json", '{"authors": ["a"], "texts": ["x"]}'),
    ]:
        assert read(content, name)[["author", "text"]].to_numpy().tolist() == [["a", "x"]]


def test_date_and_clock_in_two_columns(read):
    assert read("user,text,Date,Time\na,x,2024-03-01,14:05\n")["time"][0] == pd.Timestamp("2024-03-01 14:05Z")


def test_day_or_month_first_is_settled_by_another_date_or_by_the_hint(read):
    start = "author,text,date\na,x,01/02/2024\n"
    with pytest.raises(StylelibError, match=r"line 2: the date '01/02/2024'.*--hint dayfirst true"):
        read(start)
    assert read(start, dayfirst="true")["time"][0].month == 2
    assert read(start, dayfirst=False)["time"][0].month == 1
    assert read(start + "a,y,13/02/2024\n")["time"][0].month == 2
    assert read(start + "a,y,02/13/2024\n")["time"][0].month == 1
    with pytest.raises(StylelibError, match=r"line 4: '02/13/2024' is not a date"):
        read(start + "a,y,13/02/2024\na,z,02/13/2024\n")


@pytest.mark.parametrize(
    "value", ["yesterday", "March 3", "14:05", "2024-13-45", "9" * 19, "1 May 2024 3:00 IST"]
)
def test_what_is_no_date_is_refused_unless_times_are_left_out(read, value):
    content = as_csv(rows=[["a", "x", value]])
    with pytest.raises(StylelibError, match=r"line 2.*not a date"):
        read(content)
    assert read(content, time=False)["time"].isna().all()


@pytest.mark.parametrize("header", ["author,text,body", "author,text,text", "author,Text,text"])
def test_two_text_columns_are_ambiguous(read, header):
    with pytest.raises(StylelibError, match="more than one column that could be the text"):
        read(f"{header}\na,x,y\n")


def test_hints_choose_columns(read):
    content = "Report\nWho;text;body;Kind\na;x;y;k\n"
    table = read(content, author="who", text="body", topic="Kind")
    assert table.loc[0, ["author", "text", "topic"]].tolist() == ["a", "y", "k"]
    with pytest.raises(StylelibError, match=r"for the author \(it has 'Who', 'text'"):
        read(content)
    with pytest.raises(StylelibError, match="did you mean 'body'"):
        read(content, author="who", text="bodi")


def test_a_row_is_one_document_unless_cutting_is_asked_for(read):
    content = as_csv(HEADER[:2], [["a", "x" * 200_000], ["b", "One.\n\nTwo."]])
    assert read(content)["text"].str.len().tolist() == [200_000, 10]
    assert read(content, cut=True).tail(2)[["text", "work"]].to_numpy().tolist() == [
        ["One.", "line 3"],
        ["Two.", "line 3"],
    ]


@pytest.mark.parametrize("above", [0, 1200])
def test_a_tsv_reads_alike_however_late_its_first_quotes_come(read, above):
    rows = [("a", "x" * 1000)] * above + [("b", '"Open'), ("c", "between"), ("d", 'shut"')]
    table = read("author\ttext\n" + "".join(f"{a}\t{t}\n" for a, t in rows), "c.tsv")
    assert list(zip(table["author"], table["text"], strict=True)) == rows
    rows[-2] = ("c", "two\nlines")
    table = read(as_csv(HEADER[:2], rows, delimiter="\t"), "c.tsv")
    assert list(zip(table["author"], table["text"], strict=True)) == rows


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("quote", ['""', '\\"'])
@pytest.mark.parametrize("heading", ['""|', ""], ids=["write.csv", "write.table"])
def test_a_table_as_r_writes_it(read, separator, quote, heading):
    lines = [
        f'{heading}"author"|"text"|"topic"',
        f'"1"|"NA"|"A {quote}pun{quote}|NA|in C:\\new"|NA',
        '"2"|NA|"nobody\'s"|"t"',
        '"3"|"b"|NA|"t"',
        '"4"|"b"|"NA"|"NA"',
    ]
    table = read("\n".join(lines).replace("|", separator))
    assert table[["author", "text", "topic"]].fillna("gap").to_numpy().tolist() == [
        ["NA", f'A "pun"{separator}NA{separator}in C:\\new', "gap"],
        ["b", "NA", "NA"],
    ]


def test_backslashes_before_doubled_quotes_are_text(read):
    texts = ["ends in \\", 'a \\"b\\" c']
    content = as_csv(HEADER[:2], [["a", text] for text in texts], quoting=csv.QUOTE_ALL)
    assert read(content)["text"].tolist() == texts


def test_twitters_users_are_told_apart_by_their_handles(read):
    tweets = [{"text": "x", "user": {"name": "Sam", "screen_name": handle}} for handle in ("sam", "sam2")]
    assert read(json.dumps(tweets), "c.json")["author"].tolist() == ["sam", "sam2"]
    assert read(pd.json_normalize(tweets, sep="_").to_csv())["author"].tolist() == ["sam", "sam2"]
    assert read(json.dumps(tweets), "c.json", author="user.name")["author"].tolist() == ["Sam", "Sam"]


@pytest.mark.parametrize("writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_and_feather(read, writer):
    table, sink = pa.Table.from_pylist(RECORDS), io.BytesIO()
    with writer(sink, table.schema) as stream:
        stream.write_table(table, max_chunksize=2)
    for name in ("c.arrow", "c.feather", "c"):
        assert_is_the_corpus(read(sink.getvalue(), name))
    assert_is_the_corpus(read(gzip.compress(sink.getvalue()), "c.arrow.gz"))
    with pytest.raises(StylelibError, match="save it again"):
        read(sink.getvalue()[:-30], "c.arrow")


def test_values_in_a_row_and_a_download_that_the_browser_unpacked(read):
    records = [{"author": "a", "text": "x"}, {"author": "b", "text": "y"}]
    table = read("\n".join(json.dumps(record, indent=2) for record in records), "c.json.gz")
    assert table[["author", "text"]].to_dict("records") == records
