"""Made-up writers, who each use the same common words at rates of their own, on a new subject each time."""

import zlib

import numpy as np
import pandas as pd

_LETTERS = np.array(list("abcdefghiklmnoprstuw"))


def _rng(*keys):
    return np.random.default_rng(zlib.crc32(repr(keys).encode()))


def _words(rng, count, length):
    return ["".join(letters) for letters in rng.choice(_LETTERS, (count, length))]


COMMON, RARE = [*_words(_rng(0), 149, 3), "upon,"], _words(_rng(1), 3000, 7)


def essay(author, seed, length=300, cast=()):
    rates = _rng(author).lognormal(0, 0.5, len(COMMON)) / np.arange(5, 5 + len(COMMON))
    rng = _rng(author, seed)
    subject = [*rng.choice(RARE, 20), *cast]
    shares = np.r_[0.8 * rates / rates.sum(), np.full(len(subject), 0.2 / len(subject))]
    return " ".join(rng.choice([*COMMON, *subject], length, p=shares)) + "."


def corpus(sizes, **options):
    rows = [(author, essay(author, n, **options)) for author, size in sizes.items() for n in range(size)]
    return pd.DataFrame(rows, columns=["author", "text"])


def excerpts(authors):
    """Ten parts of one story by each, which are not marked as such."""
    return pd.concat(corpus({name: 10}, cast=[f"{name}ward", f"{name}ina"] * 3) for name in authors)
