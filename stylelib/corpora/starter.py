"""The `starter` corpora, which stand in for the papers', and NLTK's data from which they are made."""

import html
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd

from stylelib import cache, downloads
from stylelib.corpora import corpus
from stylelib.corpora.passages import SENTENCE_RULES, split_sentences
from stylelib.files import atomic

Rows = Iterator[dict[str, Any]]

_IN_USE = "brown cmudict gutenberg inaugural nps_chat reuters state_union switchboard twitter_samples webtext"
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
# Six speeches have their marks in Big5. Typed otherwise than in the rest, those would give their author away.
_PLAIN = str.maketrans({"—": "--", "’": "'", "“": '"', "”": '"', "…": "...", "\u3000": " "})


def load(name: str) -> pd.DataFrame:
    """The table of a starter corpus, which is built on first use."""
    # NLTK adds an inaugural address every four years, so the copy in use is part of the key.
    edition = sorted(path.name for path in nltk_folder("inaugural").iterdir())
    key = cache.digest(edition, Path(__file__), Path(corpus.__file__), SENTENCE_RULES)

    def write(scratch: Path) -> None:
        corpus.documents_table(BUILDERS[name]()).to_parquet(scratch, write_page_checksum=True)

    read = partial(pd.read_parquet, page_checksum_verification=True)
    path = cache.folder() / "starter" / f"{name}-{key}.parquet"
    return corpus.documents_table(cache.entry(path, write, read))


def nltk_folder(name: str) -> Path:
    """The folder of one of NLTK's corpora: from NLTK's data path, NLTK's download or conda-forge."""
    ours = cache.folder() / "nltk_data" / "corpora" / name
    found = ours if ours.is_dir() else _find(name)
    if found and found.is_dir():
        return found
    with cache.lock(str(ours.parent), "downloading NLTK's corpora"):
        ours.parent.mkdir(parents=True, exist_ok=True)
        if found and not ours.is_dir():
            _install(found, ours.parent)
        elif not ours.is_dir():
            _download(ours.parent)
    return ours


def absent_from_nltk(names: Iterable[str] = ()) -> list[str]:
    """Which of these corpora of NLTK's, by default all that stylelib uses, are not on this machine."""
    return [name for name in names or _IN_USE.split() if not _find(name)]


def _find(name: str, *homes: str | Path) -> Path | None:
    """A corpus's folder or else its zip, in `homes` or else in the cache and on NLTK's data path."""
    import nltk

    homes = homes or (cache.folder() / "nltk_data", *nltk.data.path)
    places = (Path(home, "corpora", name + ending) for ending in ("", ".zip") for home in homes)
    return next(filter(Path.exists, places), None)


def _download(ours: Path) -> None:
    import nltk

    def install_from(home: str | Path) -> None:
        for name in absent_from_nltk():
            if found := _find(name, home):
                _install(found, ours)

    cause = "NLTK's download lacks some corpora"
    with tempfile.TemporaryDirectory(dir=ours, prefix=".download-") as scratch:
        try:
            for name in cache.progress(absent_from_nltk(), "NLTK's corpora"):
                with redirect_stderr(StringIO()) as log:
                    nltk.download(name, scratch, quiet=True, raise_on_error=True, print_error_to=log)
        except ValueError as error:
            cause = f"NLTK says “{error}”"  # Behind a proxy, it names the setting that lets it through.
        install_from(scratch)
    if absent := absent_from_nltk():
        failure = (
            f"Cannot download NLTK's corpora from conda-forge, and {cause}: put that right, or set "
            f"NLTK_DATA to a folder whose corpora/ holds {', '.join(absent)}."
        )
        with downloads.unpacked("nltk_data", failure, cause) as prefix:
            install_from(prefix / "lib" / "nltk_data")


def _install(found: Path, ours: Path) -> None:
    if found.is_dir():
        with atomic(ours / found.name) as scratch:
            shutil.copytree(found, scratch)
    else:
        with tempfile.TemporaryDirectory(dir=ours, prefix=".unzip-") as unzipped:
            shutil.unpack_archive(found, unzipped)
            Path(unzipped, found.stem).rename(ours / found.stem)


def _read(path: Path) -> str:
    data = path.read_bytes()
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp950").translate(_PLAIN) if b"\xa1X" in data else data.decode("latin-1")


def _sentences(texts: list[str]) -> list[str]:
    return [" ".join(sentence.split()) for text in texts for sentence in split_sentences(text)]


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


def _speeches(kind: str) -> Rows:
    for path in sorted(nltk_folder(kind).glob("[0-9]*.txt")):
        year, surname = path.stem.replace("GWBush", "Bush").split("-")[:2]
        author = f"{surname} II" if int(year) >= _NAMESAKES.get(surname, 9999) else surname
        text = re.sub(r"[(\[]\s*(applause|laughter)[^)\]]*[)\]]", "", _read(path), flags=re.IGNORECASE)
        work = {"author": author, "time": f"{year}-01-01", "work": f"{kind}/{path.stem}"}
        # A State of the Union opens with a heading that names the president and the date.
        for sentence in _sentences(text.splitlines())[4 if kind == "state_union" else 0 :]:
            yield work | {"text": sentence}


def _styles() -> Rows:
    def books(pattern: str, labels: str) -> list[str]:
        # Verse numbers and speakers' names would give the style away without being part of it.
        text = "\n\n".join(_read(path) for path in sorted(nltk_folder("gutenberg").glob(pattern)))
        return _sentences([re.sub(labels, "\n\n", text, flags=re.MULTILINE)])

    def lines(path: Path, label: str) -> list[str]:
        return _sentences(re.sub(label, "", _read(path), flags=re.MULTILINE).splitlines())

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
    "presidents": lambda: chain(_speeches("inaugural"), _speeches("state_union")),
    "nltk-styles": _styles,
    "nltk-reuters": _reuters,
}
