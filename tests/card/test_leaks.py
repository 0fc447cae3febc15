"""Text that gives its author away changes no score of the card."""

import random
import textwrap

import pandas as pd
import pytest

from stylelib import StylelibError, audit, load_encoder
from stylelib.cli import main
from stylelib.corpora import load_corpus
from stylelib.corpora.overlap import sketch
from stylelib.encoders import StyleEncoder, train_uar

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def posts():
    table = load_corpus("brown-imaginative").query("text.str.len() > 30")[["author", "text"]]
    return table.groupby("author").head(16)[: 30 * 16].reset_index(drop=True)


def card(table, tiny_backbone, encoder="character 4-grams"):
    return audit([encoder], table, tests=["retrieval"], tokens=32, backbone=tiny_backbone)


def test_copies_footers_and_shared_texts_change_nothing(posts, tiny_backbone):
    clean = card(posts, tiny_backbone)
    both = load_corpus("presidents").query("text.str.len() > 80")[:8]
    spoilt = pd.concat(
        [
            posts.assign(text=posts["text"] + "\n--\nFrom the desk of " + posts["author"].str[::-1]),
            posts.assign(text=posts["text"].map(lambda text: textwrap.fill(text, 60) + " Edit: typo")),
            *(both[["text"]].assign(author=author) for author in posts["author"].unique()[:2]),
        ]
    )
    found = card(spoilt, tiny_backbone)
    pd.testing.assert_frame_equal(found.results, clean.results)
    assert all(
        part in found._repr_html_() for part in ("near copies (480)", "two authors (16)", "some texts (480)")
    )


def test_training_authors_are_passed_over_however_the_file_is_changed(posts, tiny_backbone, tmp_path):
    authors = posts.groupby("author")["text"].agg(list)
    live = train_uar(authors[:18], backbone=tiny_backbone, width=16, steps=1)
    live.save(tmp_path / "uar")
    changed = posts.sample(frac=0.8, random_state=0).assign(
        author=lambda table: "x" + table["author"].str.upper()
    )
    for model in (live, load_encoder(tmp_path / "uar")):
        assert card(changed, tiny_backbone, model).tables["corpus"]["authors"].item() == 12
    with pytest.raises(StylelibError, match="trained on 18 of these 18"):
        card(posts[: 18 * 16], tiny_backbone, live)
    words = max(authors.iloc[0], key=len)[:30]
    assert not any(words.encode() in path.read_bytes() for path in (tmp_path / "uar").iterdir())


def test_a_model_of_masked_text_knows_its_authors_too(posts, tiny_backbone, tmp_path):
    posts.to_csv(path := tmp_path / "posts.csv")
    settings = ["-p", "backbone", tiny_backbone, "-p", "training_steps", "1", "--held-out", "0.4"]
    masking = ["--schema", "tertle-lite", "--share", "0.5"]
    assert not main(["train", "--corpus", str(path), "--out", str(tmp_path / "uar"), *settings, *masking])
    assert card(posts[::-1], tiny_backbone, tmp_path / "uar").tables["corpus"]["authors"].item() == 12


def test_the_style_row_is_never_tested_on_its_training_authors(posts, tiny_backbone, monkeypatch):
    def kinds(found):
        return dict(found.tables["encoders"][["encoder", "kind"]].to_numpy())

    assert kinds(card(posts, tiny_backbone))["style"] == "baseline"
    assert kinds(card(posts, tiny_backbone, "style"))["style"] == "encoder"

    trained = posts.groupby("author")["text"].agg(list)[:18]
    arrays = load_encoder("style").arrays | {"sketch": sketch(trained.tolist())}
    monkeypatch.setattr("stylelib.encoders.loading.load_style", lambda: StyleEncoder(arrays))
    # The user's own encoder loses no author for its sake.
    whole = card(posts, tiny_backbone)
    assert whole.tables["corpus"]["authors"].item() == 30 and "style" not in kinds(whole)
    assert "“style” is left out, as it was trained on 18 of these authors" in repr(whole)
    few = audit("Random", posts, tests=["retrieval"], tokens=32, backbone=tiny_backbone, audit_authors=12)
    assert "style" in kinds(few) and "18 of the corpus's authors were in an encoder's training" in repr(few)


def test_one_author_in_another_script_costs_only_the_style_row(posts, tiny_backbone):
    words = "все счастливые семьи похожи друг на друга каждая несчастливая семья несчастлива".split()  # noqa: SIM905
    texts = [" ".join(random.Random(n).sample(words, 8)) for n in range(16)]
    found = card(pd.concat([posts, pd.DataFrame({"author": "Lev", "text": texts})]), tiny_backbone)
    assert "“style” is left out, as it reads only English" in repr(found)
