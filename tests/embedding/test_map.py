"""The command `embed`: its page, and the vectors that an audit reads back."""

import base64
import io
import re

import browser
import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from matplotlib import font_manager

from stylelib import audit, embed, load_encoder
from stylelib.cli import main
from stylelib.corpora import load_corpus
from stylelib.embedding import page


@pytest.fixture(scope="module")
def prose():
    """Real paragraphs, shuffled so that no habit goes with a place in the list."""
    return load_corpus("brown-imaginative")["text"].sample(frac=1, random_state=0).tolist()


def works(prose, edits, each=3):
    texts = (" ".join(prose[start : start + 30]) for start in range(0, len(prose), 30))
    rows = [(author, f"work {n}", edit(next(texts))) for author, edit in edits.items() for n in range(each)]
    return pd.DataFrame(rows, columns=["author", "work", "text"])


def unspaced(text):
    return text.replace(", ", ",")


def run(path, *options):
    """The page, and its tables."""
    assert main(["embed", str(path), "--out", str(path.parent / "out"), *options]) == 0
    markup = (path.parent / "out" / "map.html").read_text()
    files = map(base64.b64decode, re.findall('data:text/csv;base64,([^"]*)', markup))
    return markup, [pd.read_csv(io.BytesIO(file), index_col=0) for file in files]


def saved(table, folder):
    table.to_csv(folder / "corpus.csv", index=False)
    return folder / "corpus.csv"


@pytest.mark.parametrize("encoder", ["style", "a function"])
def test_planted_habits_are_listed_whichever_encoder_made_the_map(prose, tmp_path, encoder):
    (tmp_path / "own.py").write_text("def count(texts): return [[len(t), t.count('e'), 9] for t in texts]")
    edits = {"Ann": unspaced, "Bo": lambda text: text.replace(" and ", " although "), "Cy": str}
    name = encoder if encoder == "style" else f"{tmp_path / 'own.py'}:count"
    markup, (_, habits) = run(saved(table := works(prose, edits), tmp_path), "--encoder", name)
    assert "coloured by author" in markup and markup.count("<img") == 2
    assert re.match("no space after a comma|.* after a comma and no space", habits["more often"]["Ann"])
    assert habits["less often"]["Bo"].startswith("“and”: ")
    rate = float(re.match(r"“although”: ([\d.]+)", habits["more often"]["Bo"])[1])
    tokens = re.findall(r"[\w']+|\S", " ".join(table["text"][table["author"] == "Bo"]))
    assert rate == pytest.approx(1000 * tokens.count("although") / len(tokens), rel=0.15)


def test_writers_who_do_not_differ_have_no_habits_nor_does_one_outburst(prose, tmp_path):
    table = works(prose, dict.fromkeys(["Ann", "Bo", "Cy"], str))
    table.loc[0, "text"] += " although" * 60
    assert set(run(saved(table, tmp_path))[1][1].to_numpy().ravel()) == {"none that is clear"}


def test_five_texts_without_authors_fall_into_their_clusters(prose, tmp_path):
    (tmp_path / "texts").mkdir()
    table = works(prose, {"a": lambda text: unspaced(text).lower(), "b": str})[:5]
    for number, text in enumerate(table["text"]):
        (tmp_path / "texts" / f"{number}.txt").write_text(text)
    markup, (clusters, habits) = run(tmp_path / "texts")
    assert list(clusters["cluster"].factorize()[0]) == [0, 0, 0, 1, 1] and "coloured by cluster" in markup
    assert "capitalised" in habits["more often"][clusters["cluster"]["4.txt"]]


@pytest.mark.slow
def test_a_large_corpus_is_mapped_by_author_from_a_sample_and_written_whole(prose, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "_MOST_WORKS", 1500)
    monkeypatch.setattr(page, "_MOST_POINTS", 130)
    table = pd.DataFrame({"author": [f"w{n % 1100}" for n in range(2200)], "text": prose[:2200]})
    markup, (clusters, _, habits) = run(saved(table, tmp_path))
    assert len(clusters) == len(habits) == 130 and "shows 130 of the authors" in markup and "t-SNE" in markup
    written = pd.read_csv(tmp_path / "out" / "vectors.csv", index_col="author")
    assert list(written.index) == list(table["author"][:1100])
    np.testing.assert_allclose(written, embed(table), atol=1e-5)


def test_names_stay_text_and_are_read_back_as_one_mean_each(prose, tmp_path):
    names = ["=1+1", "-dash", "<script>$x^$", "_under", "007"]
    markup, _ = run(saved(table := works(prose, dict.fromkeys(names, str), each=2), tmp_path))
    assert "<script>" not in markup and "\n'=1+1," in (tmp_path / "out" / "vectors.csv").read_text()
    found, rows = load_encoder(tmp_path / "out" / "vectors.csv").by_author, embed(table, by="work")
    assert list(found) == names
    for name in names:  # Two works must not pass for a query and a target.
        np.testing.assert_allclose(found[name], [rows.loc[name].mean()], atol=1e-5)
    if browser.CHROMIUM:
        assert browser.faults([tmp_path / "out" / "map.html"], tmp_path) == []


@pytest.mark.slow
def test_an_audit_probes_the_written_vectors_and_never_searches_with_them(tmp_path):
    table = load_corpus("brown-imaginative").groupby("author").head(32)[: 60 * 32]
    run(saved(table, tmp_path), "--by", "author")
    written = pd.read_csv(tmp_path / "out" / "vectors.csv")
    written.assign(author=np.roll(written["author"], 17)).to_csv(tmp_path / "mixed.csv", index=False)
    files = [tmp_path / "out" / "vectors.csv", tmp_path / "mixed.csv"]
    results = audit(files, table, tests=["retrieval", "features"]).results.query(
        "encoder.str.contains('csv')"
    )
    errors = results.query("condition == 'all families'").set_index("encoder")["value"]
    assert set(results["test"]) == {"features"} and errors["vectors.csv"] < errors["mixed.csv"] - 0.03


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_names_are_drawn_in_an_installed_font(prose, tmp_path, monkeypatch):
    font = TTFont(font_manager.findfont("DejaVu Sans"))
    for table in font["cmap"].tables:
        table.cmap |= {ord("王"): "A"} if table.isUnicode() else {}
    for record in font["name"].names:
        record.string = "WenQuanYi Micro Hei" if record.nameID in (1, 16) else record.string
    font.save(tmp_path / "font.ttf")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", list(font_manager.fontManager.ttflist))
    font_manager.fontManager.addfont(tmp_path / "font.ttf")
    markup, _ = run(saved(works(prose, {"王": unspaced, "Bo": str}), tmp_path))
    assert markup.count("<img") == 2


def test_another_script_gets_a_map_without_habits(tmp_path):
    (tmp_path / "own.py").write_text("def count(texts): return [[t.count('м'), t.count('о')] for t in texts]")
    table = pd.DataFrame({"text": ["мама мыла раму", "молоко и окно", "много домов"]})
    markup, tables = run(saved(table, tmp_path), "--encoder", f"{tmp_path / 'own.py'}:count")
    assert len(tables) == 1 and "No habits are listed" in markup and "мама" not in markup


def test_it_writes_again_over_its_own_files_only_and_maps_three_texts(prose, tmp_path, capsys):
    path = saved(pd.DataFrame({"text": prose[:3]}), tmp_path)
    assert run(path)[0] == run(path)[0]
    (tmp_path / "out" / "vectors.csv").write_text("mine")
    assert main(["embed", str(path), "--out", str(tmp_path / "out")]) == 2
    assert (tmp_path / "out" / "vectors.csv").read_text() == "mine"
    path = saved(pd.DataFrame({"text": prose[:2] * 2}), tmp_path)
    assert main(["embed", str(path), "--out", str(tmp_path / "new")]) == 0
    assert len(pd.read_csv(tmp_path / "new" / "vectors.csv")) == 4
    assert "three texts that differ" in capsys.readouterr().err
