"""The `starter` corpora, made from NLTK's. They stand in for the papers' corpora."""

import html
import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from stylelib import cache
from stylelib.corpora import _table
from stylelib.corpora._nltk_data import nltk_folder
from stylelib.corpora._sentences import SENTENCE_RULES, split_sentences

Rows = Iterator[dict[str, Any]]

# Brown's files are named by genre: A to J are informative prose, K to R imaginative.
_GENRES = {
    "a": "news",
    "b": "editorial",
    "c": "reviews",
    "d": "religion",
    "e": "hobbies",
    "f": "lore",
    "g": "belles-lettres",
    "h": "government",
    "j": "learned",
    "k": "fiction",
    "l": "mystery",
    "m": "science fiction",
    "n": "adventure",
    "p": "romance",
    "r": "humour",
}
# The later president of each surname starts in this year.
_NAMESAKES = {"Adams": 1825, "Harrison": 1889, "Roosevelt": 1933, "Bush": 2001}


def _read(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def _unwrapped_sentences(text: str) -> list[str]:
    return [" ".join(sentence.split()) for sentence in split_sentences(text)]


def detokenise(words: list[str]) -> str:
    """Brown's tokens as running text, which is what the tagger and the encoders were trained on."""
    text = " ".join(words)
    text = re.sub(r"([;?!]) \1", r"\1", text)  # Brown writes these three marks twice.
    text = re.sub(r" (?=[.,;:?!)\]]+( |$))|(?<=[(\[]) ", "", text)
    text = re.sub(r"`` ?| ?''", '"', text)
    return re.sub(r'" (?=[.,;:?!)])', '"', text)


def _brown(letters: str) -> Rows:
    for path in sorted(nltk_folder("brown").glob(f"c[{letters}][0-9][0-9]")):
        for line in _read(path).splitlines():
            if words := [token.rpartition("/")[0] for token in line.split()]:
                topic = _GENRES[path.name[1]]
                yield {"author": path.name, "text": detokenise(words), "work": path.name, "topic": topic}


def _chat() -> Rows:
    for path in sorted(nltk_folder("nps_chat").glob("*.xml")):
        for post in ElementTree.parse(path).iter("Post"):
            if post.get("class") != "System":
                yield {"author": post.get("user"), "text": post.text or "", "work": path.stem}


def _speeches(corpus: str) -> Rows:
    for path in sorted(nltk_folder(corpus).glob("[0-9]*.txt")):
        year, surname = path.stem.replace("GWBush", "Bush").split("-")[:2]
        author = f"{surname} II" if int(year) >= _NAMESAKES.get(surname, 9999) else surname
        text = re.sub(r"[(\[]\s*(applause|laughter)[^)\]]*[)\]]", "", _read(path), flags=re.IGNORECASE)
        sentences = [sentence for line in text.splitlines() for sentence in _unwrapped_sentences(line)]
        # A State of the Union opens with a heading that names the president and the date.
        for sentence in sentences[4 if corpus == "state_union" else 0 :]:
            yield {
                "author": author,
                "text": sentence,
                "time": f"{year}-01-01",
                "work": f"{corpus}/{path.stem}",
            }


def _presidents() -> Rows:
    yield from _speeches("inaugural")
    yield from _speeches("state_union")


def _styles() -> Rows:
    def books(pattern: str, labels: str) -> list[str]:
        # Verse numbers and speakers' names would give the style away without being part of it.
        text = "\n\n".join(_read(path) for path in sorted(nltk_folder("gutenberg").glob(pattern)))
        return _unwrapped_sentences(re.sub(labels, "\n\n", text, flags=re.MULTILINE))

    def lines(path: Path, label: str) -> list[str]:
        text = re.sub(label, "", _read(path), flags=re.MULTILINE)
        return [sentence for line in text.splitlines() for sentence in _unwrapped_sentences(line)]

    tweets = [
        html.unescape(json.loads(line)["text"])
        for name in ("negative_tweets.json", "positive_tweets.json")
        for line in _read(nltk_folder("twitter_samples") / name).splitlines()
    ]
    styles = {
        "Bible": books("bible-kjv.txt", r"\d+:\d+"),
        "Shakespeare": books("shakespeare-*.txt", r"^ {2,3}[A-Z1-9]\w*\. "),
        "Whitman": books("whitman-leaves.txt", r"^ +\d+$"),
        "Austen": books("austen-*.txt", r"^(CHAPTER|Chapter|VOLUME) \w+$"),
        "telephone speech": lines(nltk_folder("switchboard") / "transcript", r"^@*[AB]\.\d+: "),
        "tweets": [re.sub(r"@\w+ ?|https?://\S+", "", tweet).strip() for tweet in tweets],
        "inaugural addresses": [str(row["text"]) for row in _speeches("inaugural")],
        "overheard talk": lines(nltk_folder("webtext") / "overheard.txt", r"^[^:\n]{1,40}: "),
    }
    for style, texts in styles.items():
        # Shorter ones are mostly headings and stage directions.
        yield from (
            {"author": style, "text": text, "topic": style} for text in texts if len(text.split()) >= 4
        )


def _reuters() -> Rows:
    folder = nltk_folder("reuters")
    for line in sorted(_read(folder / "cats.txt").splitlines()):
        name, *topics = line.split()
        body = html.unescape(_read(folder / name)).partition("\n")[2]  # The first line is the headline.
        if len(topics) == 1 and body.strip():
            yield {"author": "Reuters", "text": " ".join(body.split()), "topic": topics[0]}


BUILDERS: dict[str, Callable[[], Rows]] = {
    "brown": partial(_brown, "a-r"),
    "brown-informative": partial(_brown, "a-j"),
    "brown-imaginative": partial(_brown, "k-r"),
    "nps-chat": _chat,
    "presidents": _presidents,
    "nltk-styles": _styles,
    "nltk-reuters": _reuters,
}


def load(name: str) -> pd.DataFrame:
    # NLTK adds an inaugural address every four years, so the copy in use is part of the key.
    edition = sorted(path.name for path in nltk_folder("inaugural").iterdir())
    code = [Path(__file__), Path(_table.__file__), SENTENCE_RULES]
    path = cache.folder() / "starter" / f"{name}-{cache.digest(edition, code)}.parquet"

    def write(scratch: Path) -> None:
        _table.documents_table(BUILDERS[name]()).to_parquet(scratch, write_page_checksum=True)

    read = partial(pd.read_parquet, page_checksum_verification=True)
    return _table.documents_table(cache.entry(path, write, read))
