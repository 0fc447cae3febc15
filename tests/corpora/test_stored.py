import pickle
from collections import Counter

import pytest
from damage import DAMAGE, no_room, spoil
from hypothesis import given
from hypothesis import strategies as st

from stylelib import StylelibError
from stylelib.corpora import domains
from stylelib.corpora.stored import StoredAuthors
from stylelib.text import each_document


@given(st.lists(st.lists(st.text(), max_size=4), max_size=6), st.slices(6))
def test_stored_authors_read_like_the_list(authors, part):
    stored = StoredAuthors.write(iter(authors))
    assert [stored[row] for row in range(-len(authors), len(authors))] == authors * 2
    assert list(pickle.loads(pickle.dumps(stored[part][::-1]))) == authors[part][::-1]
    with pytest.raises(IndexError):
        stored[len(authors)]


def test_stored_authors_are_edited_whole_and_a_few_at_a_time(monkeypatch):
    monkeypatch.setattr("stylelib.text.window._BLOCK", 10)
    authors = [[f"a{author} d{row}" for row in range(1 + author % 4)] for author in range(30)]
    sizes = each_document(
        StoredAuthors.write(authors), lambda texts: [f"{one}:{len(texts)}" for one in texts]
    )
    assert [[text.partition(":")[0] for text in author] for author in sizes] == authors
    assert max(int(text.partition(":")[2]) for author in sizes for text in author) < 10 + 4


def test_a_draw_is_the_seeds_sample_and_pickles_without_its_text(brown):
    drawn = brown.draw(each_document(brown.training, lambda texts: [text[:9] for text in texts]), 3, 10)
    assert list(drawn) == [[text[:9] for text in brown.training[row]] for row in brown.sample(3, 10)]
    assert list(brown.draw(list(brown.training), 3)) == list(brown.draw(brown.training, 3))
    assert len(pickle.dumps([drawn, brown.training])) < 3000
    with pytest.raises(StylelibError, match="pool of 44 authors"):
        brown.draw(drawn, 0)


def test_a_large_pool_gives_a_fixed_sample_of_its_texts(brown, monkeypatch):
    texts = [text for author in brown.training for text in author]
    assert list(brown.training_texts) == texts
    monkeypatch.setattr(domains, "_SAMPLED_TEXTS", 200)
    first, second = (list(domains.Domain.training_texts.func(brown)) for _ in range(2))
    assert first == second
    assert len(first) == 200 and Counter(first) <= Counter(texts)
    assert sum(bool(set(author) & set(first)) for author in brown.training) > 35


def test_an_emptied_cache_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    stored = StoredAuthors.write([["a"]])
    next(tmp_path.glob("authors/*.jsonl")).unlink()
    with pytest.raises(StylelibError, match="load the domains again"):
        stored[0]
    assert StoredAuthors.write([["a"]])[0] == ["a"]


@pytest.mark.parametrize("how", DAMAGE)
def test_damaged_authors_are_stored_again(tmp_path, monkeypatch, how):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    authors = [[f"Note {number}."] for number in range(200)]
    StoredAuthors.write(authors)
    spoil(next(tmp_path.glob("authors/*.jsonl")), how)
    assert list(StoredAuthors.write(authors)) == authors


def test_authors_that_do_not_fit_name_the_cache():
    with pytest.raises(StylelibError, match=r"Cannot write to .*STYLELIB_CACHE"), no_room():
        StoredAuthors.write([["long " * 9_000]])
