"""Each source's format and quirks, on small made-up files."""

import csv
import io
import json

import pandas as pd
import pytest

from stylelib.corpora.study import BUILDERS
from stylelib.corpora.study.cleaning import Counts, Document, finish, without_stock_phrases


@pytest.fixture
def build(tmp_path):
    """Run a builder on {name: content}, and return its table and its counts as {step: (authors, rows)}."""

    def run(corpus, contents):
        files = {name: tmp_path / str(number) for number, name in enumerate(sorted(contents))}
        for name, path in files.items():
            path.write_bytes(contents[name].encode() if isinstance(contents[name], str) else contents[name])
        table = BUILDERS[corpus](files, counts := Counts())
        return table, {step: (count.get("authors"), count["rows"]) for step, count in counts.items()}

    return run


def filler(tag, count=32):
    return [f"Line {n} of {tag}." for n in range(count)]


def besides_filler(table):
    return table[~table["text"].str.startswith("Line ")]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def day(text):
    return pd.Timestamp(text, tz="UTC")


def thread(comments, over_18=False):
    """Each comment replies to the next."""
    replies = {}
    for n, (author, text, created) in enumerate(comments):
        replies = {f"id{n}": {"author": author, "text": text, "created": created, "replies": replies}}
    return json.dumps({"over_18": over_18, "comments": replies})


def test_reddit(build):
    own = ["> their words\ngo on\n\nMY  words 😀", "a\n\n&#x200B;\n\nb &amp; c", ">!spoiler!<", ">:( no"]
    gone = ["[removed]", "> only a quotation", "ask u/User_One", ">:( no"]
    comments = [("user_one", text, 100 + n) for n, text in enumerate(own + gone)]
    comments += [("user_one", text, 50) for text in filler("one")]
    comments += [(None, "orphan", 1), *(("short", text, 1) for text in filler("a few", 31))]
    comments += [("Helper-Bot", text, 1) for text in filler("helper")]
    comments += [("ranker", f"{n} votes. This was counted by a program.", 1) for n in range(32)]
    table, counts = build(
        "reddit",
        {
            "Advice/a.json": thread(comments),
            "Advice/b.json": thread([("user_one", "adult", 1)], over_18=True),
        },
    )
    assert table["text"].tolist()[32:] == ["MY  words 😀", "a\n\nb & c", ">!spoiler!<", ">:( no"]
    assert table["time"].iloc[-1] == day("1970-01-01 00:01:43")
    assert set(table["author"]) == {"reddit-0001"} and set(table["topic"]) == {"Advice"}
    assert list(counts.values()) == [
        (5, 137),
        (5, 136),
        (4, 134),
        (4, 134),
        (2, 70),
        (2, 68),
        (2, 67),
        (1, 36),
    ]


def test_authors_with_16_comments_leave_the_others_their_pseudonyms(build):
    sizes = {f"user{number}": size for number, size in enumerate([16, 32, 31, 33, 15, 20, 34])}
    files = {
        "Advice/a.json": thread(
            [(name, text, 1) for name, size in sizes.items() for text in filler(name[4:], size)]
        )
    }
    released, wider = (build(name, files)[0] for name in ("reddit", "reddit-16"))
    assert sorted(wider["author"].value_counts()) == [16, 20, 31, 32, 33, 34]
    pd.testing.assert_frame_equal(wider[: 32 + 33 + 34], released)


def test_reviews(build):
    def film(*written):
        header = ["username", "rating", "helpful", "total", "date", "title", "review"]
        return as_csv(
            [header, ["added", 7], *(["critic9", 7, 1, 2, date, "T", text] for date, text in written)]
        )

    table, counts = build(
        "reviews",
        {
            "A 1999.csv": film(
                ("2 March 2005", "Fine\x85 <sigh><br/><br/><ul><li>7/10</li></ul><br/>-Critic9")
            ),
            "B 2001.csv": film(
                ("30 January 2004", 'It\x92s "OK".  More at www.example.org'),
                ("1 May 2004", "Critic9 says no. Avoid it."),
                *(("1 June 2010", text) for text in filler("b")),
            ),
        },
    )
    assert table[["text", "time", "topic"]].head(2).to_numpy().tolist() == [
        ['It’s "OK".', day("2004-01-30"), "B 2001"],
        ["Fine… <sigh>\n\n7/10", day("2005-03-02"), "A 1999"],
    ]
    assert counts["reviews"] == (1, 35) and len(table) == 34


def test_stock_phrases_go_and_habits_stay():
    motto = "Greetings once more from the back row."
    texts = [
        f"{motto} Film {n} is good. Be the best!\n\nWhat is bad:\nLength {n}.\n\nCheers" for n in range(4)
    ]
    rated = [f"Film {n}.\n7/10" for n in range(4)]
    authors = {"often": texts + rated, "seldom": texts[:3], "prolific": texts + filler("many", 37)}
    cleaned = without_stock_phrases({name: [*map(Document, authors[name])] for name in authors})
    kept = {name: [document.text for document in documents] for name, documents in cleaned.items()}
    assert kept["often"] == [f"Film {n} is good.\n\nWhat is bad:\nLength {n}." for n in range(4)] + rated
    assert (kept["seldom"], kept["prolific"]) == (authors["seldom"], authors["prolific"])


def test_weibo(build):
    posts = [
        ("好看！//@别人:转的话", "iPhone客户端", ""),
        ("//@别人:转的话", "", ""),
        ("今天下雨测试号的微博视频 ", "微博 weibo.com", ""),
        ("#测试号日记##天气# 晴 网页链接 北京·某公园", "Android", "测试号日记,天气"),
        ("#天气# 阴", "小米手机", "天气"),
        ("我是测试号", "", ""),
        ("分享图片", "iPhone 6", ""),
        ("得了一百分", "某个游戏", ""),
        *((text, "", "") for text in filler("微博")),
    ]
    rows = [[text, "某地", "2019-12-25", tool, hashtags] for text, tool, hashtags in reversed(posts)]
    timeline = "\ufeff" + as_csv([["正文", "位置", "日期", "工具", "话题"], *rows])
    table, counts = build("weibo", {"测试号/1.csv": timeline})
    assert besides_filler(table)["text"].tolist() == ["好看！", "今天下雨", "#天气# 晴", "#天气# 阴"]
    assert table["topic"].dropna().tolist() == ["天气"]
    assert [rows for _, rows in counts.values()] == [40, 38, 37, 36, 36, 36]


def test_blogs(build):
    def blog(posts):
        return b"".join(b"\r\n%s\r\n\r\n\t \r\n      %s\r\n   \r\n" % post for post in posts)

    own = [
        (b",,", b"No date"),
        ("3,février,2004".encode("cp1252"), "It’s café".encode("cp1252")),
        (b"31,Maio,2003", "see  urlLink this &amp; that’s  ?a=1&copy=2".encode()),
        (b"1,June,2004", b""),
        (b"1,June,2004", b"No date again"),
        (b"2,June,2004", b"No date again"),
        *((b"1,July,2004", text.encode()) for text in filler("a", 50)),
    ]
    team = blog((b"1,July,2004", (text * 9).encode()) for text in filler("team", 50))
    table, _ = build(
        "blogs",
        {
            "20s/1.male.23.Arts.Leo.xml": blog(own),
            "30s/2.male.33.indUnk.Leo.xml": team,
            "30s/3.male.33.Law.Leo.xml": team,
        },
    )
    rows = besides_filler(table)
    assert rows["text"].tolist() == [
        "see this & that’s  ?a=1&copy=2",
        "It’s café",
        "No date again",
        "No date",
    ]
    assert rows["time"].tolist() == [day("2003-05-31"), day("2004-02-03"), day("2004-06-01"), pd.NaT]
    assert set(table["topic"]) == {"Arts"} and len(table) == 54


def long_paragraphs(tag, count):
    codes = [f"{n:03}".translate(str.maketrans("0123456789", "abcdefghij")) for n in range(count)]
    return [f"Line {code} of {tag} {'runs on and on ' * 10}to its end." for code in codes]


def test_fiction(build):
    def story(title, authors, paragraphs):
        return json.dumps({"name": title, "body": "\n\n".join(paragraphs), "metadata": {"author": authors}})

    first = long_paragraphs("first", 20)
    framed = [
        "A blurb of one line!",
        "_And one in\nitalics._",
        '"It was  wrapped," she\nsaid--<i>twice</i>.',
        "     An indented blurb\n     in the middle.",
        "[Illustration: A ship.\n\nAt sea.]",
        "CHAPTER II",
        "Read more by Writer next month.",
        *first,
        "Transcriber's Note:",
        "Spelling was left alone.",
    ]
    table, counts = build(
        "fiction",
        {
            "a/story.json": story("One", ["Writer, A."], framed),
            "b/story.json": story(
                "One, revised", ["Writer, A."], [text.replace(" of ", ", of ") for text in first]
            ),
            "c/story.json": story("Two", ["Writer, A."], long_paragraphs("second", 21)),
            "d/story.json": story("Joint", ["Writer, A.", "Writer, B."], long_paragraphs("joint", 40)),
            "e/story.json": story("Unsigned", ["Anonymous"], long_paragraphs("unsigned", 40)),
        },
    )
    assert table["text"].tolist()[:21] == ['"It was  wrapped," she said--_twice_.', *first]
    assert table["work"].tolist() == ["fiction-0001-001"] * 21 + ["fiction-0001-002"] * 20
    assert list(counts.values())[:3] == [(3, 5), (1, 3), (1, 2)]


def test_gutenberg_merges_its_sets_and_skips_front_matter(build):
    def book(tag, separator="\n\n"):
        return separator.join(["", "A TITLE", "By the author.", *long_paragraphs(tag, 50)])

    catalogue = (
        "Book_Name;book_id;guten_genre;Author_Name\n"
        "Café;pg1.epub;Literary;Henty| G. A.\nRetitled;pg2.epub;Literary;Henty| G. A.\n"
        "Joint;pg3.epub;Literary;One| A.| Two| B.\n"
    )
    table, counts = build(
        "gutenberg",
        {
            "George Alfred Henty___Plain.txt": book("plain"),
            "Winston Churchill___Novel.txt": book("novel"),
            "Sir Winston Churchill___History.txt": book("history").replace("aca of", "aca of CHURCHILL’S"),
            "master996.csv": catalogue.encode("latin-1"),
            "pages/pg1-content.html": book("cafe", "\n<p>"),
            "pages/pg2-content.html": book("plain", "\n<p>"),
            "pages/pg3-content.html": book("joint", "\n<p>"),
            "pages/pg4-content.html": book("unlisted", "\n<p>"),
        },
    )
    assert list(counts.values())[:3] == [(4, 6), (3, 5), (3, 4)]
    # Of 50 equal paragraphs, numbers 5 to 47 start between 10% and 95% of the book.
    assert sorted(table.groupby("author").size()) == [42, 43, 86]
    assert [text for text in table["text"] if "cafe" in text] == long_paragraphs("cafe", 50)[5:48]


def test_a_novelist_who_may_have_a_story_too_is_not_added_to_the_fiction(build):
    body = "\n\n".join(long_paragraphs("story", 40))
    catalogue = (
        "Book_Name;book_id;Author_Name\nOne;pg1.epub;Wells| Herbert George\nTwo;pg2.epub;Eliot| George\n"
    )
    table, _ = build(
        "fiction-and-novels",
        {
            "a/story.json": json.dumps({"name": "A", "body": body, "metadata": {"author": ["Wells, H. G."]}}),
            "master996.csv": catalogue,
            "pages/pg1-content.html": "\n<p>".join(long_paragraphs("twice", 50)),
            "pages/pg2-content.html": "\n<p>".join(long_paragraphs("novel", 50)),
        },
    )
    assert sorted({text.split()[3] for text in table["text"]}) == ["novel", "story"]
    assert table["author"].nunique() == 2


def test_gutenberg_keeps_the_lines_of_verse_and_limits_each_author(build):
    stanza = "A line of verse,\n  And one more,\n'And a third."
    text = "\n\n".join([*long_paragraphs("{0}", 100), stanza + " {0}.", *long_paragraphs("more {0}", 300)])
    files = {f"Some Poet___Book {n}.txt": text.format(n) for n in "abcdefghijk"}
    table, _ = build("gutenberg", files | {"master996.csv": ""})
    assert table.groupby("work").size().tolist() == [300] * 10
    assert table["text"].str.startswith("A line of verse,\nAnd one more,\n'And a third.").sum() == 10


def test_lyrics(build):
    song = "\n".join(
        ["\ufeffFirst verse", "[Both]", "Chorus x2", "[A note\nin two lines]", "  I", "I", "IV."]
    )
    text = "\n".join([song, *filler("song")])
    table, counts = build("lyrics", {"lil-wayne.txt": text, "Lil_Wayne.txt": text})
    assert besides_filler(table)["text"].tolist() == ["First verse", "I"]
    assert counts["one file an artist"] == (1, 40)


def test_pseudonyms_do_not_depend_on_the_order_of_authors():
    authors = {name: [Document(text) for text in filler(name)] for name in ("a", "b", "c")}
    table = finish("x", authors, Counts())
    pd.testing.assert_frame_equal(table, finish("x", dict(reversed(authors.items())), Counts()))
    # The SHA-256 of c starts with 2e, of b with 3e, and of a with ca.
    assert table.groupby("author")["text"].first().to_dict() == {
        "x-0001": "Line 0 of c.",
        "x-0002": "Line 0 of b.",
        "x-0003": "Line 0 of a.",
    }


def test_reuters(build):
    def article(number, topics, body):
        labels = "".join(f"<D>{topic}</D>" for topic in topics)
        text = f"<AUTHOR>By A Reporter</AUTHOR><BODY>{body}\n Reuter\n&#3;</BODY>"
        return f'<REUTERS NEWID="{number}"><TOPICS>{labels}</TOPICS>{text}</REUTERS>\n'

    body = "Acme &lt;A> rose\nsharply.\n    It fell."
    sgml = article(7, ["earn"], body) + article(8, ["earn"], body) + article(9, ["earn", "acq"], "Both.")
    table, counts = build("reuters", {"reut2-000.sgm": sgml})
    assert table.drop(columns="time").to_numpy().tolist() == [
        ["Reuters", "Acme <A> rose sharply.\n\nIt fell.", "00007", "earn"]
    ]
    assert [rows for _, rows in counts.values()] == [3, 2, 1]


def test_strap_pairs(build):
    lines = {"Input": "Say &quot;a = b&quot;", "Paraphrase": "say it.", "bible": "Say ye."}
    page = "<pre>\n" + "".join(
        f'<span class="bold">{label}</span> = {text}\n' for label, text in lines.items()
    )
    table, _ = build("strap-pairs", {"from_aae_1000.html": page})
    assert table.to_dict("records") == [{"text": 'Say "a = b"', "paraphrase": "say it."}]


def test_mrpc_keeps_its_quotation_marks(build):
    tsv = "\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\r\n"
    tsv += '1\t1\t2\t"Go, he said.\tNA\r\n0\t3\t4\ta\t"b"\r\n'
    table, _ = build("mrpc", {"train.txt": tsv})
    assert table.to_dict("list") == {
        "text": ['"Go, he said.', "a"],
        "paraphrase": ["NA", '"b"'],
        "is_paraphrase": [True, False],
    }


def test_stel_has_line_breaks_in_its_fields(build):
    header = "\tAnchor 1\tAnchor 2\tAlternative 1.1\tAlternative 1.2\tCorrect Alternative\tID\tstyle type\n"
    table, _ = build("stel", {"a.tsv": header + '0\t"it\'s\n""so""\n"\tit is\tc\td\t2\tQ\tcontraction\n'})
    assert table.to_numpy().tolist() == [['it\'s\n"so"', "it is", "c", "d", 2, "contraction"]]


def test_the_federalist_papers_are_unwrapped_and_credited(build):
    table, _ = build("federalist", {f"fp{n:02}.txt": f"PAPER {n} \n        ends.\n" for n in range(1, 86)})
    assert table["author"].value_counts().to_dict() == {
        "Hamilton": 51,
        "Madison": 14,
        "disputed": 12,
        "Jay": 5,
    }
    assert table.loc[9, ["author", "text", "work"]].tolist() == ["Madison", "PAPER 10 ends.", "No. 10"]


def test_bibles_keep_only_the_chapters_that_all_number_alike(build):
    chapters = {
        "1Kings/1Kings2.txt": ("1 One &amp; all. \n2 His name  Boaz.\n", "1 First.\n2 Second.\n"),
        "Ruth/Ruth1.txt": ("1 One.\n2 Two.\n", "1 One.\n3 Three.\n"),
        "Ruth/Ruth2.txt": ("1 One.\n", "\n"),
        "Psalms/Psalms1.txt": ("1 One.\n", "1 One.\n"),
    }
    files = {f"{'AB'[side]}/{name}": both[side] for name, both in chapters.items() for side in (0, 1)}
    table, _ = build("bibles", files)
    assert table["text"].tolist() == ["One & all.", "His name Boaz.", "First.", "Second."]
    assert table[["author", "work", "topic"]].drop_duplicates().to_numpy().tolist() == [
        [translation, "1Kings 2", "1Kings"] for translation in "AB"
    ]


def test_disguises_are_sentences_of_one_work_each(build):
    files = {"01_1": "Why\u202d? \u202cWho knows.", "02_1_2": "Both.", "03_2": "Later."}
    files |= {"imitation_01": "He woke.", "obfuscation": "It is\r\nnice."}
    table, _ = build("disguises", {f"b/b_{name}.txt": text for name, text in files.items()})
    assert table[["text", "work", "topic"]].to_numpy().tolist() == [
        ["Why?", "b ordinary 1", "ordinary"],
        ["Who knows.", "b ordinary 1", "ordinary"],
        ["Later.", "b ordinary 2", "ordinary"],
        ["He woke.", "b imitation 01", "imitation"],
        ["It is nice.", "b obfuscation", "obfuscation"],
    ]


def test_a_reporters_articles_are_in_order_and_lose_the_desks_line(build):
    files = {f"C50train/Desk/{n}newsML.txt": f"Shares rose {n} -- or so.\r\n" for n in range(5, 40)}
    files["C50test/Desk/4newsML.txt"] = "Shares fell.\r\n-- Sydney Newsroom 61-2 9373-1800\r\n"
    table, _ = build("news", files)
    assert table["text"][:2].tolist() == ["Shares fell.", "Shares rose 5 -- or so."]


def test_a_pan_problem_has_its_own_splits_truth(build):
    files = {"en_essays/train/truth.txt": "\ufeffE1 Y\r\n", "en_essays/test/truth.txt": "E1 N\r\n"}
    for split in ("train", "test"):
        files |= {f"en_essays/{split}/E1/{name}.txt": f"\ufeff{name}" for name in ("known01", "unknown")}
    table, _ = build("pan14", files)
    assert table.query("not known").set_index("split")["same"].to_dict() == {"train": True, "test": False}
    assert set(table.query("known")["text"]) == {"known01"}
