"""`embed`: which rows it gives, and that each reads the whole of its text."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import writers
from sklearn.neighbors import KNeighborsClassifier

from stylelib import StylelibError, embed, load_encoder

RUSSIAN = "Все счастливые семьи похожи друг на друга, каждая несчастливая семья несчастлива по-своему."
POSTS = pd.DataFrame(
    [("Ann", "a" * 30, "one"), ("Bo", "b" * 5, None), ("Ann", "b" * 40, "two"), ("Ann", "a" * 10, "two")],
    columns=["author", "text", "work"],
)


def letters(texts):
    return [[text.count("a"), text.count("b")] for text in texts]


def test_a_series_keeps_its_labels_and_a_blank_text_its_row():
    found = embed(pd.Series(["aaa bbbb", " ", "b", ""], list("wxyz")), letters)
    assert list(found.index) == list("wxyz")
    np.testing.assert_allclose(found, [[0.6, 0.8], [0, 0], [0, 1], [0, 0]], atol=1e-6)


def test_documents_count_by_their_length_however_they_are_scattered():
    found = embed(POSTS, letters)
    assert list(found.index) == ["Ann", "Bo"] and found.index.name == "author"
    np.testing.assert_allclose(found, [[0.5**0.5, 0.5**0.5], [0, 1]], atol=1e-6)
    works = embed(POSTS, letters, by="work")
    assert list(works.index) == [("Ann", "one"), ("Bo", "document 2"), ("Ann", "two")]
    np.testing.assert_allclose(works.loc["Ann", "two"], np.array([1, 4]) / 17**0.5, atol=1e-6)
    np.testing.assert_allclose(embed(POSTS, letters, by="text"), [[1, 0], [0, 1], [0, 1], [1, 0]])
    some = POSTS.assign(text=["a", "b", " ", "ab"]).set_axis([9, 7, 5, 3])[1:]
    assert embed(some, letters, by="text")[0].round(2).astype(float).to_dict() == pytest.approx(
        {7: 0, 3: 0.71}
    )


def test_a_text_that_spans_batches_is_read_to_its_end():
    found = embed(iter(["b", "a " * 900_000 + "b " * 1_200_000, "a"]), letters)
    np.testing.assert_allclose(found, [[0, 1], [0.6, 0.8], [1, 0]], atol=1e-3)


@pytest.mark.slow
@pytest.mark.filterwarnings("error:The encoder")
def test_a_model_with_a_token_limit_reads_the_end_of_a_long_text():
    start, figs, trains = "The bus is late. " * 90, "Figs are ripe and sweet. ", "Trains run on time. "
    texts = [start + figs * 200, start + trains * 200, figs]
    found = embed(texts, "sentence-transformers/all-MiniLM-L6-v2").to_numpy()
    assert found[0] @ found[2] > 0.6 > 0.3 > found[1] @ found[2]


def test_the_style_encoder_pools_an_authors_documents_and_scikit_learn_takes_the_rows():
    plain = ["i dont know,its fine lol", "yeah idk,maybe later", "ok so thats it,bye"]
    formal = [
        "However, it is not so; we must wait.",
        "Indeed, the matter is closed.",
        "It was, I fear, late.",
    ]
    authors = ["plain"] * 3 + ["formal"] * 3
    found = embed(pd.DataFrame({"author": authors, "text": plain + formal}))
    np.testing.assert_allclose(found, load_encoder("style").encode([plain, formal]), atol=1e-5)
    nearest = KNeighborsClassifier(1).fit(found, found.index)
    assert list(nearest.predict(embed(["lol i cant,sorry", "Nevertheless, he was right."]))) == authors[2:4]


def test_a_stray_in_another_script_is_passed_over_aloud_and_much_of_it_is_refused(capsys):
    found = embed([writers.essay("Ann", 0, 900), RUSSIAN])
    np.testing.assert_allclose(np.linalg.norm(found, axis=1), [1, 0], atol=1e-5)
    assert f"Passed over {len(RUSSIAN)} characters" in capsys.readouterr().err
    with pytest.raises(StylelibError, match="cannot read the text that starts 'Все"):
        embed(["Happy families are all alike.", RUSSIAN])


def test_files_and_rows_without_authors_stand_alone(tmp_path, capsys):
    (tmp_path / "texts").mkdir()
    for name, text in {"first.txt": "aaa", "second.md": "b", "empty.txt": "", "README.md": "ab"}.items():
        (tmp_path / "texts" / name).write_text(text)
    assert embed(tmp_path / "texts", letters).T.to_dict("list") == {"first.txt": [1, 0], "second.md": [0, 1]}
    assert "no authors" in (said := capsys.readouterr().err) and "no text (1)" in said
    (tmp_path / "rows.csv").write_text("Some title\nid;body\n7;aa\n8;bb\n")
    assert list(embed(tmp_path / "rows.csv", letters).index) == ["rows.csv, line 3", "rows.csv, line 4"]
    with pytest.raises(StylelibError, match="Author_Title"):
        embed(tmp_path / "texts", letters, by="author")


def test_hints_and_dates_are_read_as_read_corpus_reads_them(tmp_path):
    rows = "who,text,date\nAnn,a,01/02/2024\nBo,b,25/02/2024\nAnn,a,26/02/2024\n"
    (tmp_path / "posts.csv").write_text(rows)
    found = embed(tmp_path / "posts.csv", letters, by="work", hints={"author": "who", "min_documents": 2})
    assert list(found.index) == [("Ann", "document 1"), ("Ann", "document 3")]


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("One text, not a list.", {}, "put a text in a list"),
        (["a", None], {}, "Text 1 is a NoneType"),
        ([], {}, "blank or empty"),
        (["a"], {"by": "author"}, "for a corpus"),
        (POSTS, {"by": "works"}, "did you mean 'work'"),
        (POSTS, {"hints": {"min_documents": 9}}, "no documents"),
        (POSTS.assign(user="x"), {}, "more than one column that could be the author"),
        (["a"], {"encoder": "character 4-grams"}, "cannot read a new text"),
    ],
)
def test_mistakes_are_named(texts, options, message):
    with pytest.raises(StylelibError, match=message):
        embed(texts, **options)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_text(tmp_path):
    def peak(posts):
        rows = (f"writer {n % 10},{n} {'ab ' * 700}\n" for n in range(posts))
        (tmp_path / "posts.csv").write_text("author,text\n" + "".join(rows))
        tracemalloc.start()
        assert embed(tmp_path / "posts.csv", letters).shape == (10, 2)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(30_000) - peak(10_000) < 4e6  # The larger has 42 MB more text.


@pytest.mark.slow
def test_it_loads_no_torch():
    code = "import sys, stylelib; stylelib.embed(['So it goes.']); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
