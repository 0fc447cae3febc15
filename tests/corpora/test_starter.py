import zipfile

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylelib import StylelibError, downloads
from stylelib.corpora import load_corpus, split_sentences
from stylelib.corpora._nltk_data import nltk_folder
from stylelib.corpora._starter import detokenise


def test_brown_has_its_500_samples():
    assert load_corpus("brown-informative")["author"].nunique() == 374
    assert load_corpus("brown-imaginative")["author"].nunique() == 126


def test_chat_has_no_system_posts():
    chat = load_corpus("nps-chat")
    assert (chat.groupby("author").size() >= 32).sum() == 75
    assert not chat["text"].isin(["JOIN", "PART"]).any()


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
    assert detokenise(tokens.split()) == '"Why (not) .45"? he said, "no".'


def test_sentences_end_at_stops_and_blank_lines_but_not_abbreviations():
    text = "Mr. Poe left.  Why?\n\nno stop\nhere\n\n好。“对！”是"
    assert split_sentences(text) == ["Mr. Poe left.", "Why?", "no stop\nhere", "好。", "“对！”", "是"]


@given(st.text(" \n.!?ab。”"))
def test_sentences_lose_only_white_space(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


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
