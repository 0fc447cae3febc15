"""The style encoder: what it counts, what it cannot see, what it refuses, and that training teaches it."""

import pickle
import random
import re
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from stylelib import StylelibError
from stylelib.encoders import Pool, load_encoder, shared_features, train_style
from stylelib.encoders.style import WEIGHTS, WORDS
from stylelib.measures import chance_mrr, search

TEXT = '"Well," she said--and it wasn\'t much--"we shall see..." The kettle sang upon the stove in Lisbon.'


@pytest.fixture(scope="module")
def style():
    return load_encoder("style")


def test_it_loads_offline_without_torch_beside_a_folder_of_its_name(tmp_path):
    (tmp_path / "style").mkdir()
    code = (
        "import sys; from stylelib.encoders import load_encoder; "
        "print(load_encoder('style').encode([['So it is.']]).shape, 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "(1, 128) False\n", done.stderr


def test_habits_are_rates_per_token(style):
    # Eleven words and marks, and the end of each of the two documents.
    [found] = style.habits([["Whilst it rains,we don't go", "we sing :) loudly"]]).to_dict("records")
    expected = {"“whilst”": 1, "“we”": 2, "no space after a comma": 1, "a space after a comma": 0}
    expected |= {"a contraction": 1, "an emoticon": 1, "a word ending in -ly": 1, "a paragraph break": 2}
    assert {name: found[name] * 13 for name in expected} == pytest.approx(expected)


def test_the_vocabulary_quotes_only_listed_words_and_the_file_holds_no_other_text(style):
    quoted = {word.lower() for name in style.vocabulary for word in re.findall(r"“(\w[\w']*)”", name)}
    assert {"the", "whilst"} < quoted <= WORDS
    assert not WORDS & {"film", "movie", "class", "good", "said", "people", "god", "john"}
    with np.load(WEIGHTS) as stored:
        assert [name for name in stored if stored[name].dtype.kind not in "fu"] == ["vocabulary"]


@pytest.mark.parametrize(
    "edited",
    [
        TEXT.replace("kettle", "beetle").replace("Lisbon", "Moscow").replace("stove", "stone"),
        TEXT.replace('"W', "“W").replace('"', "”").replace("'", "’").replace("--", "—").replace("...", "…"),
        TEXT.replace('"', "'"),
        textwrap.fill(TEXT, 30, break_on_hyphens=False, subsequent_indent="  ").replace("\n", "\r\n"),
        "\ufeff" + TEXT.replace("much", "_much_").replace(" The", "  The") + "\n",
    ],
    ids=["content", "typeset", "single quotes", "wrapped", "transcribed"],
)
def test_neither_content_nor_an_edition_moves_the_vector(style, edited):
    first, second, restyled = style.encode([[TEXT], [edited], [TEXT.replace("upon", "on").lower()]])
    assert edited != TEXT and second == pytest.approx(first, abs=1e-5)
    assert first @ restyled < 0.99


def test_a_vector_does_not_depend_on_its_company(style):
    episodes = [[TEXT, "ok"], [""], [f"{TEXT} " * 12_000], ["", " \n", "?"], [f"{TEXT}\n\nok"]]
    together = style.encode(episodes)
    assert together == pytest.approx(np.vstack([style.encode([one]) for one in episodes]), abs=1e-5)
    assert together[0] == pytest.approx(together[-1], abs=1e-5)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)
    assert style.encode([]).shape == (0, 128) and style.habits([]).empty
    assert np.array_equal(pickle.loads(pickle.dumps(style)).encode(episodes[:1]), style.encode(episodes[:1]))


@pytest.mark.parametrize("text", ["今天天气很好。", "Все счастливые семьи похожи", "كان يا ما كان في قديم"])
def test_another_script_is_refused_unless_it_is_a_stray_post(style, text):
    for read in (style.encode, style.habits):
        for episodes in ([[text]], [[TEXT]] * 40 + [[text, text]]):
            with pytest.raises(StylelibError, match="not in the Latin script"):
                read(episodes)
    assert len(style.encode([[TEXT], [TEXT, text], [text]])) == 3
    assert len(style.encode([["¯\\_(ツ)_/¯"]])) == 1


def test_another_language_is_warned_of(style):
    with pytest.warns(UserWarning, match="looks like German"):
        style.encode([["Ich weiß nicht, ob der Zug heute noch kommt, aber wir sind auf dem Bahnhof."]])


def test_it_finds_authors_that_it_never_saw(style, brown):
    assert (1 / search(style, brown.queries, brown.targets)["rank"]).mean() > 3 * chance_mrr(40)


@pytest.mark.slow
def test_twins_teach_a_habit_that_tells_no_authors_apart():
    rng, small = random.Random(0), sorted(word for word in WORDS if word.isalpha())[:40]

    def author():
        own = rng.sample(small, 6)
        return [" ".join(rng.choices(own, k=12)) + "." for _ in range(8)]

    def exclaiming(authors):
        return [[text.replace(".", "!") for text in own] for own in authors]

    authors, unseen, mixed = ([author() for _ in range(40)] for _ in range(3))
    mixed = [list(texts) for texts in zip(*mixed, strict=True)]
    vocabulary = shared_features([*authors, *exclaiming(authors), ["zzz 🦄"]], 2)
    assert "an exclamation mark" in vocabulary and "an emoji" not in vocabulary
    pool, contrasts = Pool(authors, [4], twins=exclaiming(authors)), Pool(mixed, [1], twins=exclaiming(mixed))
    with_twins, without = train_style([pool], contrasts, vocabulary, 60, [1, 0])

    queries, targets = [own[:4] for own in unseen], [own[4:] for own in unseen]
    assert (search(without, queries, targets)["rank"] == 1).mean() > 0.9
    taught, untaught = (
        one.distances(queries, exclaiming(queries)).diagonal() for one in (with_twins, without)
    )
    assert taught.mean() > 3 * untaught.mean()
