import pytest
from damage import DAMAGE, spoil

from stylelib.corpora import _starter, load_corpus


@pytest.mark.parametrize("how", DAMAGE)
def test_a_damaged_corpus_is_built_again(tmp_path, monkeypatch, how):
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path))
    texts = [f"Post {number**9} is here." for number in range(2_000)]
    monkeypatch.setitem(_starter.BUILDERS, "posts", lambda: [{"author": "ann", "text": one} for one in texts])
    load_corpus("posts")
    spoil(next(tmp_path.glob("starter/*")), how)
    assert load_corpus("posts")["text"].tolist() == texts
