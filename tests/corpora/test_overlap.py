import random
import textwrap

import numpy as np
import pandas as pd
import pytest

from stylelib import read_corpus
from stylelib.corpora.overlap import COPIES, SHARED, SIGNED, sketch, sketched, without_overlap

LATIN = ["".join(random.Random(n).choices("abcdefghijklmnoprstuwy", k=2 + n % 6)) for n in range(3000)]
HAN = [chr(0x4E00 + n) for n in range(3000)]


def posts(authors=6, each=16, words=LATIN, space=" ", seed=0):
    """Posts of 2 to 60 random words, so that none is like another."""
    draw = random.Random(seed)

    def post():
        own = draw.choices(words, k=draw.choice([4, 7, 15, 30, 60]))
        return f'{own[0].title()}\'s "{own[1]}"{space}{space.join(own[2:])}.'

    return pd.DataFrame({"author": f"a{n}", "text": post()} for n in range(authors) for _ in range(each))


def cleaned(*tables):
    table, left_out = without_overlap(read_corpus(pd.concat(tables, ignore_index=True)))
    return table["text"].tolist(), left_out


EDITS = {
    "a postscript": lambda text: f"{text} Edit: typo",
    "a prefix": lambda text: f"Re: {text}",
    "a word cut": lambda text: text.rpartition(" ")[0],
    "wrapped": lambda text: textwrap.fill(text, 14, break_long_words=False),
    "a typo": lambda text: (
        " ".join(f"{word}x" if n % 9 == 8 else word for n, word in enumerate(text.split())) + "!"
    ),
    "curly": lambda text: text.replace("'", "’").replace('"', "“"),
    "capitals and spacing": lambda text: text.upper().replace(" ", "  "),
}


@pytest.mark.parametrize("edit", EDITS)
def test_of_an_authors_copies_only_the_first_stays(edit):
    table = posts()
    texts, left_out = cleaned(table, table.assign(text=table["text"].map(EDITS[edit])))
    assert texts == table["text"].tolist()
    assert sum(left_out.values()) >= len(table)


def test_a_word_may_change_in_the_middle_and_the_script_may_have_no_spaces():
    long = posts().query("text.str.len() > 120")
    edited = long["text"].map(lambda text: f"{text[:60]} um {text[64:]}")
    assert cleaned(long, long.assign(text=edited)) == (long["text"].tolist(), {COPIES: len(long)})
    chinese = posts(words=HAN, space="").query("text.str.len() > 30")
    assert cleaned(chinese, chinese.assign(text=chinese["text"] + "转发"))[0] == chinese["text"].tolist()


def test_a_text_within_a_later_and_longer_one_counts_once():
    first, *others = posts(1, 40).query("text.str.len() > 120")["text"]
    whole = " ".join([others[0], first, *others[1:]])
    assert cleaned(pd.DataFrame({"author": "a", "text": [first, whole]})) == ([whole], {COPIES: 1})


def test_a_text_under_two_authors_counts_for_neither():
    table, both = posts(), posts(1, seed=1)
    texts, left_out = cleaned(table, both, both.assign(author="a1", text=both["text"].str.upper()))
    assert texts == table["text"].tolist()
    assert left_out == {SHARED: 32}


def test_stock_replies_and_habits_of_wording_stay():
    table = posts()
    table["text"] = (
        "To be perfectly honest with you, " + table["text"] + " Or so it seems, " + table["text"][::-1].values
    )
    table = table[:48]
    replies = [
        "Thanks!",
        "thanks",
        "Thank you so much for the help!",
        "Congratulations!!!",
        "CONGRATULATIONS",
    ]
    stock = pd.DataFrame({"author": author, "text": text} for author in ("a0", "a1") for text in replies)
    assert cleaned(table, stock) == ([*table["text"], *stock["text"]], {})


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize(
    "signed",
    [
        "{text}\n\n-- \nSent by {author}\nThis message is confidential, and meant for those it names.",
        "Dear list,\n{text}\nCheers, {author}",
        "{text}\r\nPosted from the desk of {author} on day {row}",
        "{text} Sent from the phone of {author}.",
        "{text} -- {author}, Accounts",
        "{text} - Ann {author}, of Acme Ltd",
        "Ann Ash ({author}) wrote: {text}",
        "[Acme {author}] {text}",
        "{text}\nAnn Ash of {author}, week{row} day{row}",
        "{text} https://example.org/{author}/{row}",
    ],
)
def test_what_an_author_puts_in_many_texts_is_taken_out(signed, every):
    table = posts(each=18)
    texts = [
        text if row % every else signed.format(text=text, author=author, row=row + 100)
        for row, author, text in table.itertuples()
    ]
    assert cleaned(table.assign(text=texts)) == (table["text"].tolist(), {SIGNED: len(table) // every})


def test_two_essays_lose_the_name_above_both():
    essays = posts(3, 20).groupby("author")["text"].agg(list)
    table = pd.DataFrame(
        {"author": name, "text": " ".join(own[half::2])} for name, own in essays.items() for half in (0, 1)
    )
    assert (
        cleaned(table.assign(text="By " + table["author"] + "\n\n" + table["text"]))[0]
        == table["text"].tolist()
    )


@pytest.mark.parametrize("script", [{}, {"words": HAN, "space": ""}])
def test_a_sketch_knows_its_authors_however_their_text_comes(script):
    authors = posts(40, 32, **script).groupby("author")["text"].agg(list).tolist()
    remembered = sketch([[text[:130] for text in own[:16]] for own in authors[:20]])
    expected = [True] * 20 + [False] * 20
    assert remembered.dtype == np.uint64
    for change in (
        lambda own: own[::-1],
        lambda own: own[8:],
        lambda own: [f"Hello. {text.upper()}" for text in own],
        lambda own: ["\n\n".join(own)],
    ):
        assert list(sketched(map(change, authors), remembered)) == expected


def test_quoting_a_training_author_makes_nobody_one():
    first, second = posts(2, 32).groupby("author")["text"].agg(list)
    assert not any(sketched([second + first[:2]], sketch([first])))
