import hashlib
import json
import re
import shutil
import socket
from fractions import Fraction
from functools import partial
from pathlib import Path

import pytest
import tiny_models
import torch
from hypothesis import given
from hypothesis import strategies as st

from stylelib import StylelibError, mask, style_features
from stylelib.text import token_shares
from stylelib.text.tagging import tagger_command

pytestmark = pytest.mark.slow  # Each needs the pipeline trained first.
CASES = {
    "We sold the old boat.": "We _ the _ _.",
    "I don't like London.": "I don't _ _.",
    "The dog's bowl is empty.": "The _'s _ is _.",
    "We are gonna win easily.": "We are _na _ _.",
    "Please gimme the map.": "Please _ the _.",
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return Path(tiny_models.stanza_pipeline(tmp_path_factory.mktemp("stanza")))


@pytest.fixture(scope="module", autouse=True)
def _resources(trained):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STANZA_RESOURCES_DIR", str(trained))
        yield


@pytest.fixture
def copy(trained, tmp_path, monkeypatch):
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path / "copy"))
    return shutil.copytree(trained, tmp_path / "copy")


def grande(texts, tagger="stanza"):
    return mask(texts, "pertle-grande", mask_token="_", tagger=tagger)


def test_multi_word_tokens_are_masked_in_place_with_no_network(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    assert grande(["", *CASES, " \n"]) == ["", *CASES.values(), " \n"]
    # do + n't are two words. "gimme" does not spell "give me", so it is one.
    assert token_shares(["I don't like London."], tagger="stanza")["pertle-xtra-lite"] == 1 / 6
    assert token_shares(["Please gimme the map."], tagger="stanza")["pertle-lite"] == 1 / 5


def test_offsets_survive_white_space_paragraphs_and_long_texts():
    text = "  We sold\tthe  old boat.\r\n\n\nThe dog's\u00a0bowl is empty. "
    assert grande([text]) == ["  We _\tthe  _ _.\r\n\n\nThe _'s\u00a0_ is _. "]
    paragraph = "We sold the old boat." + " " * 500 + "\n\n"
    assert grande([paragraph * 50]) == [paragraph.replace("sold the old boat", "_ the _ _") * 50]


def test_typography_changes_no_tag():
    texts = ["I don’t like Lon\u00addon.", "The dogʼs bowl is empty 😂", "We sold https://example.org/boat."]
    assert grande(texts) == ["I don’t _ _.", "The _ʼs _ is _ 😂", "We _ _."]


def test_a_token_that_stanza_replaces_keeps_its_span():
    from stylelib.text.tagging import tag

    text = "We sold the " + "o" * 1500 + " boat."
    [tokens] = tag([text], "stanza")
    assert max(end - start for start, end, _ in tokens) > 1000
    assert "".join(text[start:end] for start, end, _ in tokens).replace(" ", "") == text.replace(" ", "")


pieces = st.sampled_from(["dog's", "gimme", "don't", "boat", "İ", "🙂", " ", "\n\n", "\x1c", ".", "\u200b"])


@given(st.lists(st.lists(pieces, max_size=8).map("".join), max_size=3))
def test_masking_keeps_every_other_character(texts):
    for text, masked in zip(texts, grande(texts), strict=True):
        assert re.fullmatch(r"\S(.*\S)?".join(map(re.escape, masked.split("_"))), text, re.DOTALL)


def test_the_language_is_a_parameter(copy):
    (copy / "en").rename(copy / "nl")
    index = json.loads((copy / "resources.json").read_text())
    (copy / "resources.json").write_text(json.dumps({"nl": index["en"], "dutch": {"alias": "nl"}}))
    assert grande(["Het is niet de boot van ons."], "stanza:nl")[0].endswith(".")
    assert grande(["We sold the boat."], "stanza:nl") == grande(["We sold the boat."], "stanza:Dutch")
    assert "stanza.download('en'" in tagger_command("stanza")


def test_a_download_recovers_from_an_error_page_and_leaves_an_old_index_alone(copy, served, monkeypatch):
    import stanza
    from stanza.resources.common import DEFAULT_RESOURCES_VERSION

    folder, address = served
    monkeypatch.setattr(stanza, "download", partial(stanza.download, resources_url=address))
    monkeypatch.setenv("STYLELIB_CACHE", str(copy.with_name("cache")))
    index = json.loads((copy / "resources.json").read_text()) | {"url": address + "/{lang}/{filename}"}
    files = {path: path.read_bytes() for path in shutil.move(copy / "en", folder / "en").glob("*/tiny.pt")}
    for path, content in files.items():
        index["en"][path.parent.name]["tiny"]["md5"] = hashlib.md5(content).hexdigest()
    (folder / f"resources_{DEFAULT_RESOURCES_VERSION}.json").write_text(json.dumps(index))
    (copy / "resources.json").write_text(old := '{"en": {"default_processors": {"pos": "gone"}}}')
    for path, content in files.items():
        path.write_text("<html>Sign in to this network</html>")
        with pytest.raises(StylelibError, match="cannot be downloaded"):
            grande(list(CASES))
        path.write_bytes(content)
    assert grande(list(CASES)) == list(CASES.values())
    assert (copy / "resources.json").read_text() == old


@pytest.mark.parametrize("part", ["tokenize", "pos"])
def test_damaged_models_are_refused(copy, part):
    path = copy / "en" / part / "tiny.pt"
    stored = torch.load(path)
    del stored["model"][next(name for name in stored["model"] if name.endswith("clf.weight"))]
    torch.save(stored, path)
    # Later versions of Stanza notice a tagger's missing weight themselves.
    with pytest.raises(StylelibError, match=r"lacks 1 of its weights|saved parameters do not match"):
        grande(list(CASES))
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(StylelibError, match=re.escape(str(path))):
        grande(list(CASES))


def test_a_tagger_in_the_layout_of_the_released_ones_loads(copy):
    path = copy / "en" / "pos" / "tiny.pt"
    stored = torch.load(path)
    older = {
        re.sub(r"tag_(hid|clf)\.(\w+)", r"\2_\1", name.replace(".feats.", ".ufeats.")): weights
        for name, weights in stored["model"].items()
    }
    assert {"xpos_hid.weight", "ufeats_hid.weight"} <= older.keys()
    # The note makes it another file, so that no cached tags answer for it.
    torch.save(stored | {"model": older, "note": "older"}, path)
    assert grande(list(CASES)) == list(CASES.values())


def test_word_vectors_are_not_unpickled(copy):
    path = copy / "en" / "pretrain" / "tiny.pt"
    torch.save(torch.load(path) | {"object": Fraction(1, 2)}, path)
    with pytest.raises(StylelibError, match="pickled objects"):
        grande(list(CASES))


def test_uses_that_it_does_not_fit():
    with pytest.raises(StylelibError, match="Chinese"):
        grande(["我们喜欢图书馆。"])
    with pytest.raises(StylelibError, match="Stanza is for masking"):
        style_features(["A text."], tagger="stanza")
