"""Telling what language texts are in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from stylelib.errors import as_items

HAN = re.compile(r"[\u3400-\u9fff]")
# Common in any English, and rare in its neighbours: no "a", "in", "is", "me", "no", "so" or "was".
_ENGLISH = """the and to of that it you i for with this have not are be but they my he she his from at what
    would your just there can if or when will been were had has which their about i'm don't it's"""
# The commonest words of other languages, less those that are common in English or its chat.
_COMMON = {
    "German": """der die das und ist nicht ich zu den dem des ein eine einen einem einer mit auf für von sich
        auch es sie wir er aber wie noch nach bei aus sind wird haben habe dass über sehr heute zum zur vom
        kein keine oder wenn nur schon wurde kann mein meine sein seine ihre durch mir mich uns""",
    "Dutch": """de het een en van ik niet dat die zijn op te voor er maar ook aan bij naar hij ze wij heeft
        heb nog wel je uit dit deze wordt""",
    "French": """le la les de des du un une et est que qui dans en ne pas il elle nous vous je sur avec au aux
        ce cette se mais sont à très c'est j'ai été""",
    "Spanish": """el la los las de del que y en un una es por con para se su al lo como pero más muy está
        esta este le mi sus hay también""",
    "Portuguese": """o os de da dos das que e em um uma não é com para por se na ao mais mas como eu ele ela
        muito você está foi são""",
    "Italian": """il la le lo gli di del della che e è un una non con si da al nel nella sono ma anche più ho
        mi questo molto alla dei""",
    "Romanian": "și şi în de la cu că să nu pe un o este din pentru mai care se ce sunt fost",
    "Latin": "et est non ad cum ut quod qui quae sed esse sunt enim autem atque nec si ab quam de",
    "Swedish": "och att det som en är av på för med inte jag har den ett om vi hon han från så",
    "Danish or Norwegian": "og det som en er af av på til med ikke jeg har den et om vi hun han fra så å der",
    "Polish": "w z na się nie że jest jak ale co po od za tak czy przez dla jego już tylko był bardzo",
    "Czech or Slovak": "v se sa na je že s z o ale jak jako ako jsem som jsou pro po od za tak není nie byl",
    "Serbo-Croatian": "je se na da za od su ne koji što sa iz ali kao će bi nije sam ili",
    "Hungarian": "az és hogy nem egy meg de van csak már ez még el ki mint volt vagy nagyon",
    "Finnish": "ja ei että oli se hän mutta kun ovat myös niin kuin tai ole olen joka sen minä tämä nyt",
    "Turkish": "ve bir bu da de için ile çok ne daha ama gibi değil var olarak kadar sonra en mi",
    "Indonesian or Malay": "yang dan di ini itu dengan untuk tidak dari dalam akan pada saya ke ada juga",
    "Tagalog": "ang ng sa na mga ay ko ako hindi siya niya ito naman lang mo yung",
    "Swahili": "na ya wa kwa ni za katika la kuwa cha hiyo lakini kama sana hii",
    "Vietnamese": "và của là có không được trong một những người các cho với này tôi đã",
}
_CHAT = {"o", "em", "w"}  # English chat has these beside "da" and "na".
_SCRIPTS = {"CYRILLIC": "Russian or another language in Cyrillic", "GREEK": "Greek", "HANGUL": "Korean"}
# Shares of words. Low enough for chat, which has few of the common ones.
_LEAST_SHARE = 0.1
# Less is no evidence: English borrows "de la", "café" and the letters of its faces.
_LEAST_COMMON, _LEAST_ACCENTED, _LEAST_HAN, _LEAST_LETTERS = 3, 20, 4, 8
_TEXTS, _CHARACTERS = 1000, 200_000
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")


def tell_language(texts: Iterable[str]) -> str:
    """The code `en`, `zh` or `other`, from a sample of the texts."""
    return _tell(texts)[0]


def foreign_language(texts: Iterable[str]) -> str:
    """The texts' language, as far as it is known, if it is plainly not English. Otherwise empty.

    A few words, a list or made-up text is neither plainly English nor plainly anything else.
    """
    return _tell(texts)[1]


def _tell(texts: Iterable[str]) -> tuple[str, str]:
    sample = _sample(list(as_items(texts, "texts")))
    words = Counter(_WORD.findall(sample.lower()))
    english = sum(words[word] for word in _ENGLISH.split())
    if name := _by_script(sample) or _by_words(sample, words.total(), english):
        return "zh" if name == "Chinese" else "other", name
    if len(HAN.findall(sample)) > 0.25 * sum(map(str.isalpha, sample)):
        return "zh", ""
    return "en" if english > _LEAST_SHARE * words.total() else "other", ""


def _sample(texts: list[str]) -> str:
    """The starts of evenly spaced texts, a text to a line, without addresses and handles."""
    texts = texts[:: len(texts) // _TEXTS + 1]
    starts = (text[: _CHARACTERS // len(texts)].replace("’", "'").split() for text in texts)
    lines = (" ".join(part for part in start if not re.match(r"@|https?:|www\.", part)) for start in starts)
    return unicodedata.normalize("NFKC", "\n".join(lines))


def _by_script(sample: str) -> str:
    letters = Counter(filter(str.isalpha, sample))
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        scripts[unicodedata.name(letter, "unknown").split()[0]] += count
    # A Han character is worth about three letters.
    han, kana = len(HAN.findall(sample)), scripts["HIRAGANA"]
    if han + kana >= _LEAST_HAN and han + kana > 0.25 * letters.total():
        return "Japanese" if kana > 0.25 * han else "Chinese"
    script, count = max(scripts.items(), key=lambda item: item[1], default=("LATIN", 0))
    # A face such as (ツ) may come often, but has few letters.
    if script == "LATIN" or min(count, 2 * len(letters)) < _LEAST_LETTERS or count <= letters.total() / 2:
        return ""
    return _SCRIPTS.get(script, f"a language in the {script.title()} script")


def _by_words(sample: str, total: int, english: int) -> str:
    # A capital inside a text more likely starts a name, such as Los Angeles.
    words = Counter(_WORD.findall(re.sub(r"(?m)^[^\w\n]*\w", lambda first: first[0].lower(), sample)))
    found = {
        name: [words[word] for word in common.split() if word in words and word not in _CHAT]
        for name, common in _COMMON.items()
    }
    likeliest = max(found, key=lambda name: sum(found[name]))
    accented = [count for word, count in words.items() if word.islower() and not word.isascii()]
    for name, counts, least in [
        (likeliest, found[likeliest], _LEAST_COMMON),
        ("a language other than English", accented, _LEAST_ACCENTED),
    ]:
        if len(counts) >= least and sum(counts) > max(_LEAST_SHARE * total, 2 * english):
            return name
    return ""
