import json
import zipfile
from contextlib import nullcontext
from pathlib import Path

import nltk
import pandas as pd
import pytest
from damage import DAMAGE, spoil

from stylelib import StylelibError, downloads
from stylelib.corpora import load_corpus, starter
from stylelib.corpora.catalogue import fetch_command, inspect_command, inspect_corpus
from stylelib.corpora.starter import nltk_folder


def test_brown_has_its_500_samples():
    assert load_corpus("brown-informative")["author"].nunique() == 374
    assert load_corpus("brown-imaginative")["author"].nunique() == 126


def test_chat_has_no_system_posts():
    chat = load_corpus("nps-chat")
    assert (chat.groupby("author").size() >= 32).sum() == 75
    assert not chat["text"].isin(["JOIN", "PART"]).any()


def test_the_speeches_that_nltk_stores_in_big5_have_plain_marks():
    nixon = " ".join(load_corpus("presidents").query("author == 'Nixon'")["text"])
    assert nixon.isascii() and "America's" in nixon


def test_presidents_of_one_surname_are_two_authors():
    years = (
        load_corpus("presidents")
        .groupby("author")["time"]
        .agg(lambda times: times.max().year - times.min().year)
    )
    assert years.max() <= 12
    assert {"Bush", "Bush II", "Adams", "Adams II"} <= set(years.index)


def test_tokens_become_running_text():
    tokens = "`` Why ( not ) .45 '' ? ? he said , `` no '' ."
    assert starter.detokenise(tokens.split()) == '"Why (not) .45"? he said, "no".'


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_corpus_is_built_again(tmp_path, monkeypatch, how):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    texts = [f"Post {number**9} is here." for number in range(2_000)]
    monkeypatch.setitem(starter.BUILDERS, "posts", lambda: [{"author": "ann", "text": one} for one in texts])
    load_corpus("posts")
    spoil(next(tmp_path.glob("starter/*")), how)
    assert load_corpus("posts")["text"].tolist() == texts


@pytest.fixture
def no_corpora(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])


def test_a_zipped_corpus_on_nltks_path_is_used(tmp_path, no_corpora):
    (tmp_path / "corpora").mkdir()
    with zipfile.ZipFile(tmp_path / "corpora" / "brown.zip", "w") as archive:
        archive.writestr("brown/ca01", "Hi/uh")
    assert (nltk_folder("brown") / "ca01").read_text() == "Hi/uh"


def test_nltks_own_reason_for_not_downloading_is_passed_on(no_corpora, monkeypatch):
    def refuse(*_):
        raise PermissionError("Opt in via NLTK_ALLOW_PROXIED_URLOPEN=1.")

    monkeypatch.setattr(nltk.downloader.Downloader, "_update_index", refuse)
    monkeypatch.setattr(downloads.shutil, "which", lambda _: None)
    with pytest.raises(StylelibError, match=r"NLTK_ALLOW_PROXIED_URLOPEN=1.*or set NLTK_DATA"):
        nltk_folder("brown")


def test_nltks_download_is_kept_in_the_cache(tmp_path, no_corpora, monkeypatch):
    def download(name, folder, **_):
        Path(folder, "corpora").mkdir(exist_ok=True)
        with zipfile.ZipFile(Path(folder, "corpora", f"{name}.zip"), "w") as archive:
            archive.writestr(f"{name}/README", name)

    monkeypatch.setattr(nltk, "download", download)
    assert "nltk.downloader brown cmudict" in fetch_command("presidents")
    assert (nltk_folder("webtext") / "README").read_text() == "webtext"
    assert nltk_folder("brown").is_relative_to(tmp_path / "cache") and not fetch_command("presidents")


def test_conda_forge_stands_in_for_nltks_download(tmp_path, no_corpora, monkeypatch):
    (tmp_path / "prefix/lib/nltk_data/corpora/brown").mkdir(parents=True)
    (tmp_path / "prefix/lib/nltk_data/corpora/brown/ca01").write_text("Hi/uh")
    monkeypatch.setattr(nltk, "download", lambda *_, **__: False)
    monkeypatch.setattr(downloads, "unpacked", lambda *_: nullcontext(tmp_path / "prefix"))
    assert (nltk_folder("brown") / "ca01").read_text() == "Hi/uh"


def test_the_report_accounts_for_every_record(tmp_path):
    path = tmp_path / "c.csv"
    rows = ["a,x,2024-01-02", "a,x,", "b,y,2024-03-04", "b,,", ",z,", "[deleted],z,", "b,1,2,3"]
    path.write_text("\n".join(["User,Body,Date", *rows]))
    report = json.loads(inspect_command(path, {"skip_malformed": True}, as_json=True))
    assert (report["documents"], report["authors"], report["repeated_documents"]) == (3, 2, 1)
    assert report["format"] == "csv"
    assert report["columns"] == {"author": "User", "text": "Body", "time": "Date"}
    assert report["dropped"] == {"no text": 1, "no author": 1, "[deleted] or [removed]": 1, "malformed": 1}
    for fact in ("3 documents by 2 authors", "2024-01-02 to 2024-03-04", "c.csv, line 8", "1 no author"):
        assert fact in inspect_command(path, {"skip_malformed": True})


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
    frame = pd.DataFrame({"author": ["a"], "text": ["word " * 20_000]})
    assert "--hint cut true" in inspect_command(frame, {})


def test_no_control_character_reaches_the_terminal():
    frame = pd.DataFrame({"author": ["a"], "\x1b[2J\u202e": ["x"]})
    assert "text = \\x1b[2J\\u202e" in inspect_command(frame, {"text": "\x1b[2J\u202e"})
