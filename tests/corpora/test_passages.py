import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stylelib.corpora.passages import cut_work, split_sentences, strip_gutenberg


def test_sentences_end_at_stops_and_blank_lines_but_not_abbreviations():
    text = "Mr. Poe left.  Why?\n\nno stop\nhere\n\n好。“对！”是"
    assert split_sentences(text) == ["Mr. Poe left.", "Why?", "no stop\nhere", "好。", "“对！”", "是"]


@given(st.text(" \n.!?ab。”"))
def test_sentences_lose_only_white_space(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


@pytest.mark.parametrize("quotes", ['""', "“”", "«»", "‘’"])
def test_a_sentence_ends_after_any_quote(quotes):
    first = "Go home.".join(quotes)
    assert split_sentences(f"{first} He left.") == [first, "He left."]
    assert cut_work(" ".join([first] * 9)) == [" ".join([first] * 8), first]


def test_an_abbreviation_is_known_after_a_curly_quote():
    assert split_sentences("“Mr. Poe is in.” He left.") == ["“Mr. Poe is in.”", "He left."]


def sentences(first, last):
    return " ".join(f"This is sentence number {n} here." for n in range(first, last))


def test_paragraphs_keep_their_inner_spacing_and_lose_scene_breaks():
    text = "One  line\nwrapped.\n\n\n  “Two!”\r\n \r\n* * *\n\nthree 😀\n"
    assert cut_work(text) == ["One  line\nwrapped.", "“Two!”", "three 😀"]


def test_a_work_without_paragraphs_is_cut_into_runs_of_eight_sentences():
    assert cut_work(sentences(0, 20)) == [sentences(0, 8), sentences(8, 16), sentences(16, 20)]


def test_only_the_huge_paragraph_is_cut_further():
    pieces = cut_work(f"{sentences(0, 12)}\n\n{sentences(0, 104)}")
    assert pieces == [sentences(0, 12), *(sentences(n, n + 8) for n in range(0, 104, 8))]


def test_lines_that_end_sentences_are_paragraphs():
    assert cut_work("　　下雨了。他没来。\n　　“走吧！”\n天亮了。") == [
        "下雨了。他没来。",
        "“走吧！”",
        "天亮了。",
    ]


def test_double_spaced_lines_are_not_paragraphs():
    sentence = "The line goes on\n\nand then on\n\nuntil it stops."
    assert cut_work("\n\n".join([sentence] * 10)) == ["\n\n".join([sentence] * n) for n in (8, 2)]


def test_text_without_stops_is_cut_by_lines_or_else_by_length():
    assert cut_work("la la la la\n" * 800) == ["\n".join(["la la la la"] * 8)] * 100
    assert [len(piece) for piece in cut_work("word " * 1500)] == [2999, 2999, 1499]
    assert [len(piece) for piece in cut_work("字" * 7000)] == [3000, 3000, 1000]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["Word", "b", " ", ". ", "\n", "\n\n", "\r\n", "。", "“", "x " * 900])))
def test_pieces_are_slices_in_order_and_lose_no_letter(parts):
    text, position = "".join(parts), 0
    pieces = cut_work(text)
    for piece in pieces:
        position = text.index(piece, position) + len(piece)
    assert sum(map(str.isalpha, "".join(pieces))) == sum(map(str.isalpha, text))


def test_gutenberg_header_and_licence_go():
    book = (
        "Author: Someone\n\n*** START OF THE PROJECT GUTENBERG EBOOK A LONG\nTITLE ***\n\nThe story.\n\n"
        "End of Project Gutenberg's A Long Title\n\n*** END OF THE PROJECT GUTENBERG EBOOK ***\nTerms."
    )
    assert strip_gutenberg(book) == "The story."
    assert strip_gutenberg(" I read it on Project Gutenberg.\n") == " I read it on Project Gutenberg.\n"
