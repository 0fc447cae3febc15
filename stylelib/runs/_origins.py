"""Where the papers' own corpora and models come from."""

import re
from pathlib import Path

_STRAP = "https://drive.google.com/drive/folders/12ImHH2kJKw1Vs3rDUSRytP3DZYcHdsZw"
_REDDIT = "Only the comments' ids are public now, so the text must come from a copy that you hold."

# The first pattern that a word of the file's name, or else of its label in the profile, starts with.
_ORIGINS = {
    "iur": f"LUAR's Reddit set of 120,601 authors: https://cs.jhu.edu/~noa/data/reddit.tar.gz\n{_REDDIT}",
    "raw_all|mud": (
        "The Million User Dataset: https://drive.google.com/file/d/16YgK62cpe0NC7zBvSF_JxosOozG-wxou/view\n"
        f"{_REDDIT}\nIts authors' request form: https://forms.gle/TRga2LANBf4Zfo6W9"
    ),
    "reddit|pushshift": (
        "Pushshift's dumps of Reddit comments, from a copy that you hold.\n"
        "The set of 5 million authors is not published: book/manual/study.md says how to make it."
    ),
    "amazon": (
        "Amazon Reviews 2018, by request: https://nijianmo.github.io/amazon/index.html#files\n"
        "https://github.com/LLNL/LUAR has the script that splits it."
    ),
    "pan(?![a-z])|fanfic": (
        "PAN 2020's large set, by request: https://zenodo.org/record/3724096\n"
        "https://github.com/LLNL/LUAR has the script that splits it."
    ),
    "weibo": "Weiboscope's open data: https://doi.org/10.25442/hku.16674565",
    "cds": f"The Corpus of Diverse Styles, in the folder datasets/cds of {_STRAP}",
    "reuters": "Reuters-21578's SGML files. The corpus named `reuters` is the same, and is fetched for you.",
    "spgc|gutenberg": "The Standardized Project Gutenberg Corpus: https://github.com/pgcorpus/gutenberg",
    "blog": "The Blog Authorship Corpus: https://u.cs.biu.ac.il/~koppel/BlogCorpus.htm",
    "strap|paraphraser_gpt2|gpt2-base-style": f"The original is paraphraser_gpt2_large in {_STRAP}",
    "universal.sentence|use(?![a-z])": (
        "The Universal Sentence Encoder: unpack its SavedModel there, or name it by its handle, "
        "https://tfhub.dev/google/universal-sentence-encoder/4"
    ),
}


def origin(name: str, label: str = "") -> str:
    """Where to get what `name` seems to be, or nothing if it is none of the papers'."""
    for text in (Path(name).name, label):
        for pattern, place in _ORIGINS.items():
            if re.search(f"(?<![a-z])(?:{pattern})", text.lower()):
                return place
    return ""
