import re
from importlib.metadata import version

import pytest
from nltk.tokenize.punkt import PunktLanguageVars

from stylelib.corpora import SENTENCE_RULES, _sentences, split_sentences
from stylelib.corpora._cutting import cut_work


@pytest.fixture(params=["installed", "3.9"])
def _punkt(request, monkeypatch):
    if request.param == "3.9":

        class Older(PunktLanguageVars):
            re_boundary_realignment = re.compile(r"[\"')\]}]+?(?:\s+|(?=--)|$)", re.MULTILINE)
            _re_non_word_chars = r"(?:[)\";}\]*:@'({\[?!])"

        monkeypatch.setattr(_sentences._punkt(), "_lang_vars", Older())


@pytest.mark.usefixtures("_punkt")
@pytest.mark.parametrize("quotes", ['""', "“”", "«»", "‘’"])
def test_a_sentence_ends_after_any_quote(quotes):
    first = "Go home.".join(quotes)
    assert split_sentences(f"{first} He left.") == [first, "He left."]
    assert cut_work(" ".join([first] * 9)) == [" ".join([first] * 8), first]


def test_an_abbreviation_is_known_after_a_curly_quote():
    assert split_sentences("“Mr. Poe is in.” He left.") == ["“Mr. Poe is in.”", "He left."]


def test_cache_keys_follow_nltk():
    assert version("nltk") in SENTENCE_RULES
