import io
import json
import shutil

import pandas as pd
import pyarrow as pa
import pytest

from stylelib.corpora import read_corpus
from stylelib.errors import StylelibError

PARAGRAPHS = [f"Paragraph {n} of a long work goes on for a while,\nand then it stops." for n in range(40)]
NOVEL = "\n\n".join(PARAGRAPHS) + "\n"


@pytest.fixture
def folder(tmp_path):
    def folder(files):
        for name, content in files.items():
            if isinstance(content, list):
                content = "".join(json.dumps(record) + "\n" for record in content)
            path = tmp_path / "in" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "in"

    return folder


def rows(path, columns="author text work topic", **hints):
    table = read_corpus(path, **hints)[columns.split()].astype(object)
    return [tuple(row) for row in table.where(table.notna(), None).to_numpy()]


def test_a_folder_per_author_loose_or_zipped(folder, tmp_path):
    path = folder(
        {
            "7/novel.txt": NOVEL.replace("\n", "\r\n").encode("utf-16"),
            "007/b_c.txt": " Short.\n\nStill one café.\n".encode("cp1252"),
            "007/old/a.TXT": "First",
            "007/.DS_Store": b"\0",
            "README.md": "About",
        }
    )
    expected = [("007", " Short.\n\nStill one café.", "b_c"), ("007", "First", "old/a")]
    expected += [("7", paragraph, "novel") for paragraph in PARAGRAPHS]
    assert rows(path, "author text work") == expected
    assert (
        rows(shutil.make_archive(str(tmp_path / "c"), "zip", tmp_path, "in"), "author text work") == expected
    )
    assert len(rows(path, cut=False)) == 3


@pytest.mark.parametrize("inside", ["", "corpus/"])
def test_stylo_names(folder, inside):
    path = folder({f"{inside}A_First_Book.txt": "x", f"{inside}B_C___Second.txt": "y"})
    assert rows(path) == [("A", "x", "First_Book", None), ("B_C", "y", "Second", None)]


@pytest.mark.parametrize(
    "names",
    [
        ["corpus/A_x.txt", "corpus/B_y.txt", "wordlist.txt", "stylo_config.txt", "table_of_counts.txt"],
        ["primary_set/A_x.txt", "secondary_set/B_y.txt"],
        ["texts/A/x.txt", "texts/B/source.txt", "notes.txt"],
        ["test/A/x.txt", "train/B/y.txt"],
    ],
)
def test_folders_and_files_around_the_texts_are_not_authors(folder, names):
    assert rows(folder(dict.fromkeys(names, "x")), "author") == [("A",), ("B",)]


@pytest.mark.parametrize("mark", ["/", "_"])
def test_files_that_differ_only_in_their_ending_are_two_works(folder, mark):
    path = folder({f"Ann{mark}x.md": "One", f"Ann{mark}x.txt": "Two", f"Bo{mark}x.txt": "Three"})
    assert rows(path, "author work") == [("Ann", "x.md"), ("Ann", "x.txt"), ("Bo", "x")]


def test_faststylometrys_names(folder):
    path = folder({"de_lange_-_two.txt": "x", "de_witte_-_one_more.txt": "y"})
    assert rows(path, "author work") == [("de_lange", "two"), ("de_witte", "one_more")]


@pytest.mark.parametrize("titles", [["Emma"], ["Emma", "Persuasion"], ["essay_1", "essay_2"]])
def test_a_folder_with_one_authors_folder_is_told_so(folder, titles):
    with pytest.raises(StylelibError, match="the folder 'Ann', which makes only one author"):
        read_corpus(folder({f"Ann/{title}.txt": "x" for title in titles}))


def test_a_file_per_author_is_read_only_on_request(folder):
    path = folder({"a.txt": "x", "b_c.txt": "y"})
    with pytest.raises(StylelibError, match="--hint format author-files"):
        read_corpus(path)
    assert rows(path, "author", format="author-files") == [("a",), ("b_c",)]
    with pytest.raises(StylelibError, match="has none"):
        read_corpus(path, format="author-files", author="name")


def test_tables_in_a_folder_are_joined_and_other_files_are_mentioned(folder, capsys):
    path = folder({"2.csv": "user,body\nb,y\n", "1.jsonl": [{"author": "a", "text": "x"}], "notes.txt": "n"})
    assert rows(path, "author text") == [("a", "x"), ("b", "y")]
    assert "notes.txt" in capsys.readouterr().err


def test_luar_pairs_queries_with_targets_and_keeps_other_files_apart(folder):
    path = folder(
        {
            "data.jsonl": [{"syms": ["t"], "action_type": ["sub"]}],
            "test_queries.jsonl": [{"syms": ["q"], "action_type": []}],
            "test_targets.jsonl": [{"syms": ["r"]}, {"syms": ["s"], "author_id": 0}],
            "validation_queries.jsonl": [{"syms": ["v"], "topic": ["f"]}],
        }
    )
    assert rows(path) == [
        ("train-0", "t", "train", "sub"),
        ("test-0", "q", "test_queries", None),
        ("test-0", "r", "test_targets", None),
        ("0", "s", "test_targets", None),
        ("validation-0", "v", "validation_queries", "f"),
    ]


def test_luar_line_indexes_survive_skipped_and_blank_lines(folder):
    path = folder({"queries_raw.jsonl": '{"syms": [\n\n{"syms": [[1, 2]]}\n{"syms": ["x"]}\n'})
    assert rows(path, skip_malformed=True) == [("test-2", "x", "queries", None)]


def test_pan_joins_pairs_to_truth_by_id_and_keeps_each_story_once(folder):
    pairs = [
        {"id": "p", "fandoms": ["F", "G"], "pair": ["One.", "Two."]},
        {"id": "q", "fandoms": ["F", "H"], "pair": ["One.", NOVEL]},
    ]
    truth = [
        {"id": "q", "same": False, "authors": ["1", "2"]},
        {"id": "p", "same": True, "authors": ["1", "1"]},
    ]
    with pytest.raises(StylelibError, match=r"truth\.jsonl beside it"):
        read_corpus(folder({"set.jsonl": pairs}))
    path = folder({"set-truth.jsonl": truth})
    expected = [("1", "One.", "F"), ("1", "Two.", "G"), *(("2", text, "H") for text in PARAGRAPHS)]
    assert rows(path, "author text topic") == rows(path / "set.jsonl", "author text topic") == expected
    assert read_corpus(path)["work"].nunique() == 3
    with pytest.raises(StylelibError, match="no texts"):
        read_corpus(path / "set-truth.jsonl")


@pytest.mark.parametrize(
    ("files", "topic"),
    [
        (
            {
                "RC_2015-01": [
                    {"author": "a", "body": "x &gt; y", "created_utc": "86400", "subreddit": "s"},
                    {"author": "[deleted]", "body": "z", "created_utc": 1, "subreddit": "s"},
                ]
            },
            "s",
        ),
        (
            {
                "Toys_5.json": [
                    {"reviewerID": "b", "asin": "P", "reviewerName": "n", "reviewTime": "01 2, 1970"},
                    {"reviewerID": "a", "asin": "P", "reviewText": "x &gt; y", "unixReviewTime": 86400},
                ]
            },
            "P",
        ),
        (
            {"week1.csv": "mid,retweeted_status_mid,uid,text,created_at\nm,,a,x &gt; y,1970-01-02\n"},
            None,
        ),
        (
            {
                "utterances.jsonl": [
                    {"speaker": "a", "text": "x &gt; y", "timestamp": 86400, "meta": {"subreddit": "s"}}
                ],
                "speakers.json": "{}",
                "index.json": "{}",
            },
            "s",
        ),
    ],
    ids=["pushshift", "amazon", "weiboscope", "convokit"],
)
def test_published_tables(folder, files, topic):
    assert rows(folder(files), "author text time topic") == [
        ("a", "x &gt; y", pd.Timestamp("1970-01-02", tz="UTC"), topic)
    ]


def test_blog_xml_that_is_not_well_formed(folder):
    blog = (
        b"<Blog>\r\n<date>31,Mai,2004</date>\r\n<post>\r\n  this & that <3 it\x92s caf\xc3\xa9\r\n</post>\r\n"
        b"<date>,,</date>\r\n<post>undated</post>\r\n<date>01,juillet,2004</date><post> </post></Blog>"
    )
    assert rows(folder({"12.female.30.Arts.Leo.xml": blog}), "author text time topic") == [
        ("12", "this & that <3 it’s café", pd.Timestamp("2004-05-31", tz="UTC"), "Arts"),
        ("12", "undated", None, "Arts"),
    ]
    with pytest.raises(StylelibError, match="line 3: a <post> is not closed"):
        read_corpus(folder({"13.xml": "<Blog>\n\n<post>cut"}))


@pytest.mark.parametrize(
    ("name", "month"),
    [("Sept", 9), ("juillet", 7), ("Juuni", 6), ("ianuarie", 1), ("MÄRZ", 3), ("lipiec", None)],
)
def test_a_blogs_month_in_its_own_language(folder, name, month):
    path = folder({"1.xml": f"<Blog><date>02,{name},2004</date><post>x</post></Blog>"})
    assert rows(path, "time") == [(month and pd.Timestamp(2004, month, 2, tz="UTC"),)]


def test_reuters(folder):
    sgml = (
        '<REUTERS NEWID="1">\n<DATE> 2-MAR-1987 15:01:01.79</DATE><TOPICS><D>tea</D></TOPICS>'
        "<PLACES><D>uk</D></PLACES><AUTHOR>  By The Desk, Reuters</AUTHOR>"
        "<BODY>&lt;Tea> rose £1.\n Reuter\n&#3;</BODY></REUTERS>\n"
        '<REUTERS NEWID="2"><TOPICS><D>a</D><D>b</D></TOPICS><BODY>Two topics.</BODY></REUTERS>\n'
        '<REUTERS NEWID="3"><TITLE>NO BODY</TITLE></REUTERS>\n'
    )
    path = folder({"reut2-000.sgm": sgml.encode("latin-1")})
    assert rows(path) == [("The Desk", "<Tea> rose £1.", "1", "tea"), ("Reuters", "Two topics.", "2", None)]
    assert rows(path, "time") == [(pd.Timestamp("1987-03-02 15:01:01", tz="UTC"),), (None,)]


@pytest.mark.parametrize(
    ("files", "work"),
    [
        ({"aae.txt": "x\n", "bible.txt": "y\n", "joyce.txt": "z\n"}, None),
        ({"dev.txt": "x\ny\nz\n", "dev.label": "aae\nbible\njoyce\n", "dev.input0.bpe": "1"}, "dev"),
        ({"development.csv": "text,label\nx,aae\ny,bible\nz,joyce\n"}, None),
    ],
)
def test_cds_has_the_style_as_author_and_topic(folder, files, work):
    styles = {"x": "aae", "y": "bible", "z": "joyce"}
    assert rows(folder(files)) == [(style, text, work, style) for text, style in styles.items()]


def test_cds_labels_must_line_up(folder):
    with pytest.raises(StylelibError, match="differ in length from line 2"):
        read_corpus(folder({"dev.txt": "x\ny\n", "dev.label": "aae\n"}) / "dev.txt", format="cds")


def test_standardized_gutenberg_keeps_english_books_with_an_author(folder):
    metadata = (
        "id,title,author,language\nPG1,T,\"Last, First\",['en']\nPG2,T,B,['fr']\nPG3,T,Various,['en']\n"
    )
    books = {f"data/text/PG{n}_text.txt": f"Book {n}." for n in (1, 2, 3, 4)}
    others = {"data/raw/PG1_raw.txt": "Raw.", "data/counts/PG1_counts.txt": "book\t1"}
    path = folder({"metadata/metadata.csv": metadata, **books, **others})
    assert rows(path) == [("Last, First", "Book 1.", "PG1", None)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "  \n"])
def test_reuters_with_any_line_ends(folder, line_end):
    sgml = '<REUTERS NEWID="1">\n<BODY>Tea\nrose.\n Reuter\n</BODY></REUTERS>\n'
    assert rows(folder({"a.sgm": sgml.replace("\n", line_end)}), "text") == [("Tea\nrose.",)]


def test_a_saved_hugging_face_data_set(folder, capsys):
    def stream(author):
        table, sink = pa.table({"author": [author], "text": ["x"]}), io.BytesIO()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        return sink.getvalue()

    files = {"dataset_dict.json": '{"splits": ["test", "train"]}', "train/cache-1f.arrow": stream("b")}
    for split, author in (("test", "a"), ("train", "b")):
        files[f"{split}/data-00000-of-00001.arrow"] = stream(author)
        files |= {f"{split}/state.json": '{"_split": null}', f"{split}/dataset_info.json": '{"license": ""}'}
    assert rows(folder(files), "author text") == [("a", "x"), ("b", "x")]
    assert "Ignored" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("names", "layout", "expected"),
    [
        (["sea/A/x.txt", "war/A/y.txt", "war/B/z.txt"], "topic-folders", "A sea A war B war"),
        (["Letters/A/x.txt", "Poems/B/y.txt"], "topic-folders", "A Letters B Poems"),
        (["train/sea/A/x.txt", "test/war/A/y.txt"], "topic-folders", "A war A sea"),
        (["A/sea/x.txt", "B/sea/y.txt"], "author-folders", "A - B -"),
        (["letters/A_x.txt", "poems/B_y.txt"], "stylo", "A - B -"),
        (["A_1.txt", "A_2.txt"], "stylo", "A - A -"),
        (["2019/ann.txt", "2020/ann.txt", "2020/bob.txt"], "author-files", "ann - ann - bob -"),
        (["de_witte_one.txt", "de_lange_two.txt"], "stylo", "de - de -"),
        (["The_Castle.txt", "The_Trial.txt"], "stylo", "The - The -"),
        (["Ann_Lee_Sea.txt", "Ann_Lee_War.txt", "Ann_Roe_Sky.txt"], "stylo", "Ann - Ann - Ann -"),
    ],
)
def test_an_ambiguous_layout_is_asked_about_and_the_hint_settles_it(folder, names, layout, expected):
    path = folder(dict.fromkeys(names, "x"))
    with pytest.raises(StylelibError, match=f"--hint format {layout}"):
        read_corpus(path)
    assert " ".join(f"{a} {t or '-'}" for a, t in rows(path, "author topic", format=layout)) == expected


@pytest.mark.parametrize(
    "titles",
    [("Sea_ch1", "Sea_ch2", "Sky_ch1"), ("The_Sea", "The_Sky", "War"), ("Red_Sea", "Old_Sky", "Far_War")],
)
def test_titles_of_several_words_are_not_taken_for_surnames(folder, titles):
    assert rows(folder({f"Lee_{title}.txt": title for title in titles}), "author") == [("Lee",)] * 3


@pytest.mark.parametrize("inner", [("Emma", "Shirley"), ("letters",) * 2, ("2020",) * 2, ("train",) * 2])
def test_folders_inside_an_authors_need_no_hint(folder, inner):
    assert rows(folder({f"A/{inner[0]}/1.txt": "x", f"B/{inner[1]}/1.txt": "y"}), "author") == [
        ("A",),
        ("B",),
    ]


@pytest.mark.parametrize("cell", ["item_{}.txt", "item_{}", "all/item_{}.txt", "C:\\data\\all\\item_{}.txt"])
def test_a_table_beside_the_texts_gives_their_authors(folder, capsys, cell):
    table = (
        f"document;Writer;year;genre\n{cell.format(2)};B;1850;sea\n{cell.format(1)};A;1811;war\nlost;C;;\n"
    )
    path = folder({"list.csv": table, **{f"all/item_{n}.txt": f"Text {n}." for n in (1, 2, 3)}})
    assert rows(path) == [("B", "Text 2.", "all/item_2", "sea"), ("A", "Text 1.", "all/item_1", "war")]
    assert "item_3.txt" in capsys.readouterr().err
    assert read_corpus(path)["time"].dt.year.tolist() == [1850, 1811]


def test_a_table_and_a_layout_must_agree_or_a_hint_chooses(folder):
    texts = {"A/x.txt": "x", "A/y.txt": "y", "B/z.txt": "z", "broken.json": "{"}
    path = folder({**texts, "m.csv": "file,author\nx,Ann\ny,Ann\nz,Ben\n"})
    assert rows(path, "author") == [("A",), ("A",), ("B",)]
    folder({"m.csv": "file,author\nx,Ann\ny,Cy\nz,Ben\n"})
    with pytest.raises(StylelibError, match=r"--hint author author.*--hint format author-folders"):
        read_corpus(path)
    assert rows(path, "author", author="author") == [("Ann",), ("Cy",), ("Ben",)]
    assert rows(path, "author", format="author-folders") == [("A",), ("A",), ("B",)]
    folder({"m.csv": "file,author\nx,Ann\nx,Cy\nz,Ben\n"})
    with pytest.raises(StylelibError, match=r"x\.txt twice"):
        read_corpus(path, author="author")


START = "*** START OF THE PROJECT GUTENBERG EBOOK TEA ***\n\n"


@pytest.mark.parametrize(
    "metadata",
    [
        "---\ntitle: Tea: a life\nauthor: A\ntags:\n  - tea\n- pots\n---\n\n",
        "\ufeff---\r\n# draft\r\nauthor: A\r\n...\r\n",
        '+++\nauthor = "A"\n[extra]\nx = 1\n+++\n',
        f"{START}\n\nProduced by Some One and the Online\nProofreading Team\n\n\n\n",
        f"{START}E-text prepared by Some One\n\nNote: Project Gutenberg also has an HTML version.\n\n",
    ],
)
def test_metadata_above_a_text_is_removed(folder, metadata):
    files = {"A/x.md": f"{metadata}The tea.\n", "A/metadata.txt": "Born 1900", "B/y.md": "y"}
    assert rows(folder(files), "text") == [("The tea.",), ("y",)]


@pytest.mark.parametrize(
    "text",
    [
        "---\nA scene.\n---\nAnother.",
        "---\nAnn: hello\nshe said, and left.\n---\nLater.",
        "Produced by hand, it was dear.\n\nWe bought it.",
        "From: the attic\nTo: the cellar\nwe searched.",
        "[01/02/2024, 10:00] Ann: mine\n[01/02/2024, 10:05] Ann: also mine",
    ],
)
def test_writing_that_only_resembles_metadata_stays(folder, text):
    assert rows(folder({"A/x.md": text, "B/y.md": "y"}), "text") == [(text,), ("y",)]


def tei(author, body, namespace=' xmlns="http://www.tei-c.org/ns/1.0"'):
    header = f"<titleStmt><title>T</title>{author}</titleStmt><sourceDesc><author>No</author></sourceDesc>"
    return (
        f"<TEI{namespace}><teiHeader><fileDesc>{header}</fileDesc></teiHeader>"
        f"<text><front><p>By A</p></front><body>{body}</body><back><p>Index</p></back></text></TEI>"
    )


def test_tei_gives_the_headers_author_and_the_bodys_words(folder):
    body = (
        "<div><head>Chapter I</head><p>It was\n   <hi>very</hi> "
        "<choice><sic>wett</sic><corr>wet</corr></choice>"
        '<note>Ed.</note>, to<lb break="no"/>\n day.</p>\n<lg><l>One café,</l> <l>two.</l></lg></div>'
    )
    latin = '<?xml version="1.0" encoding="ISO-8859-1"?>' + tei("<author>Last,\n First</author>", body)
    name = "<author><persName><forename>B</forename><surname>C</surname></persName><idno>1</idno></author>"
    long = tei(name, "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS), namespace="")
    path = folder({"a.xml": latin.encode("latin-1"), "b.xml": long})
    first = ("Last, First", "It was very wett, today.\n\nOne café,\ntwo.", "a", None)
    assert rows(path) == [first, *(("B C", text.replace("\n", " "), "b", None) for text in PARAGRAPHS)]
    assert rows(path / "a.xml") == [first]


def test_a_tei_corpus_holds_several_works_and_faults_are_placed(folder):
    works = tei("<author>A</author>", "<p>x&mdash;</p>") + tei("<author>B</author>", "<p>y</p>")
    path = folder({"c.xml": f'<!DOCTYPE teiCorpus SYSTEM "tei.dtd"><teiCorpus>{works}</teiCorpus>'})
    assert rows(path, "author text work") == [("A", "x—", "c/1"), ("B", "y", "c/2")]
    for content, message in [(tei("", "<p>z</p>"), "names no author"), ("<TEI><text>", "line 1")]:
        with pytest.raises(StylelibError, match=rf"d\.xml: .*{message}"):
            read_corpus(folder({"d.xml": content}))
        assert len(rows(path, skip_malformed=True)) == 2


MAIL = "Date: 1 May 2020\nFrom: Ann <ann@example.org>\nSubject: Tea\n\nCome.\n"


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("x.mbox", f"From ann@example.org Fri May  1 10:00:00 2020\n{MAIL}", "mail"),
        ("Inbox", f"From - Fri May  1 10:00:00 2020\n{MAIL}", "mail"),
        ("x.txt", MAIL, "mail"),
        ("x.txt", "[01.05.20, 10:00:00] Ann: tea?\n[01.05.20, 10:01:00] Ben: yes\n", "a chat export"),
        ("x.txt", "5/1/20, 9:00\u202fPM - Ann: tea?\n5/1/20, 9:01\u202fPM - Ben: yes\n", "a chat export"),
        ("x.docx", "PK\x03\x04", "a document of Word"),
    ],
)
def test_mail_chats_and_word_files_are_named(folder, name, content, kind):
    path = folder({f"A/{name}": content, f"B/{name}": content})
    for given in (path, path / "A" / name):
        with pytest.raises(StylelibError, match=f"is {kind}.*export the authors and their texts as a table"):
            read_corpus(given)
    if name == "x.txt":
        assert rows(path, "author", format="author-folders") == [("A",), ("B",)]
