"""Text that is plainly not English is refused wherever English is needed, and no other text is."""

import pandas as pd
import pytest

from stylelib import StylelibError, mask, style_features
from stylelib.corpora import load_corpus, load_domains
from stylelib.corpora.language import foreign_language, tell_language
from stylelib.text import masked_share, token_shares

GERMAN = "Der alte Mann verkauft heute frische Feigen auf dem Markt."
RUSSIAN = "Старик продаёт на рынке свежий инжир."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (GERMAN, "German"),
        ("Le vieil homme vend des figues sur la place.", "French"),
        ("El viejo vende higos en la plaza y no los come.", "Spanish"),
        # A tenth of these words are also common English ones.
        ("Jeg tror at hun er i byen med en ven, og det er godt.", "Danish or Norwegian"),
        (f"@figs_of_the_old_market {RUSSIAN} https://example.org/the/old/market", "Russian or another"),
        ("बूढ़ा आदमी बाज़ार में अंजीर बेचता है।", "a language in the Devanagari script"),
        ("老人は市場でいちじくを売っています。", "Japanese"),
        (" ".join(f"{first}ė{last}as" for first in "bdgkl" for last in "mnprs"), "a language other than"),
    ],
)
def test_a_language_is_named_as_far_as_it_is_known(text, language):
    assert foreign_language([text]).startswith(language)
    assert tell_language([text]) == "other"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Figs sell well.",
        "lol ya idk u gonna die rn",
        "la la la, na na na, da da da",
        "Los Angeles, Las Vegas, El Paso, La Jolla",
        "Oscar de la Renta shows café résumé naïve chic",
        "He said je ne sais pas, and that was the end of it.",
        "¯\\_(ツ)_/¯ ಠ_ಠ",
        "𝐅𝐢𝐠𝐬 𝐬𝐞𝐥𝐥 𝐰𝐞𝐥𝐥 𝐭𝐨𝐝𝐚𝐲",
        "¯\\_(ツ)_/¯ " * 12,
        "im in\nu up\nda best\no ok\nem no",
        "blick zorb glorps wuggy daxly x1 y2",
        f"{GERMAN * 5} " + "It was the best of the figs that they had. " * 50,
    ],
)
def test_short_noisy_or_made_up_english_is_not_foreign(text):
    assert foreign_language([text]) == ""


def test_no_line_of_chat_is_foreign():
    assert not [text for text in load_corpus("nps-chat")["text"][:1000] if foreign_language([text])]


@pytest.mark.parametrize(("text", "language"), [(GERMAN, "German"), (RUSSIAN, "Russian")])
def test_english_tags_are_refused_and_tertle_needs_none(text, language):
    for call in (
        lambda: mask([text], "pertle-lite"),
        lambda: mask([text], "tertle-lite"),
        lambda: masked_share([text], {"ADJ"}),
        lambda: token_shares([text]),
    ):
        with pytest.raises(StylelibError, match=f"look like {language}.*stanza:LANG.*TertLE with a `share`"):
            call()
    with pytest.raises(StylelibError, match=f"look like {language}.*give English texts"):
        style_features([text])
    assert mask([text], "tertle-lite", share=1, mask_token="") == [" " * text.count(" ") + "."]


def test_a_spacy_pipeline_is_known_by_its_own_language(tmp_path):
    import spacy

    for language in ("de", "en"):
        spacy.blank(language).to_disk(tmp_path / language)
    assert mask([GERMAN], "PUNCT", mask_token="_", tagger=str(tmp_path / "de")) == [f"{GERMAN[:-1]}_"]
    with pytest.raises(StylelibError, match="look like German"):
        mask([GERMAN], "PUNCT", tagger=str(tmp_path / "en"))


def test_a_domain_is_refused_only_where_english_is_asked_for(tmp_path):
    rows = [
        {"author": f"a{author}", "text": f"Das ist nicht der {author} von {n}."}
        for author in range(20)
        for n in range(32)
    ]
    pd.DataFrame(rows).to_csv(path := str(tmp_path / "posts.csv"), index=False)
    assert load_domains({}, corpus=path)[0].foreign == "German"
    with pytest.raises(StylelibError, match=r"'posts' looks like German.*`tertle_shares`"):
        load_domains({}, corpus=path, english=True)
