"""The interface of every encoder: what it reads, what it gives, and how its vectors are compared."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from stylelib.errors import StylelibError, as_items, as_texts
from stylelib.models import opening

Episodes = Iterable[Sequence[str]]

_TIE = 1e-12
_LETTER = re.compile(r"[^\W\d]")
_MOST_UNKNOWN = 0.8
_ENOUGH_LETTERS = 40  # Fewer say nothing of an author's language.


class Encoder:
    """Turns an episode, which is a list of one author's documents, into a vector.

    Get one from `load_encoder`, or write a subclass that has `encode`.

    Attributes:
        name: What tables call it.
        kind: "encoder", "baseline" for a classic method, or "file" for vectors that were made elsewhere.
        tokenizer: A transformers tokenizer that splits text as the model does, if that is known.
        token_limit: The most tokens that it reads of a document, if that is known.
        mask_token: What stands for a masked word in the text that it reads.
        pooling: How a transformer's token vectors become a document's.
        prompt: The text that it puts before each document.
        training: How it was trained, if stylelib trained it.
        sketch: Hashes of its training text, by which a test knows its training authors.
        by_cosine: False if `compare` measures something other than the angle between vectors.
    """

    name = ""
    kind = "encoder"
    tokenizer: Any = None
    token_limit: int | None = None
    mask_token = "<mask>"
    pooling: str | None = None
    prompt: str | None = None
    training: Mapping[str, Any] = MappingProxyType({})
    sketch: np.ndarray | None = None
    by_cosine = True
    _latest: list[Any] | None = None
    _reload: Callable[[], "Encoder"] | None = None

    def encode(self, episodes: Episodes) -> Any:
        """A row for each episode. Only a baseline's may be sparse, or of another length than 1."""
        raise NotImplementedError

    def fitted(self, targets: Episodes) -> "Encoder":
        """The encoder that searches `targets`. A baseline takes its vocabulary from them."""
        return self

    def compare(self, queries: Any, targets: Any) -> np.ndarray:
        """The distance from each row of `queries` to each of `targets`. Zeros are at 1 from everything."""
        from sklearn.metrics.pairwise import cosine_distances

        # In float64, so that equal vectors tie.
        return cosine_distances(queries.astype(np.float64), targets.astype(np.float64))

    def encode_both(self, queries: Episodes, targets: Episodes) -> tuple[Any, Any]:
        """The vectors of the queries and of the targets, once it is fitted to the latter."""
        targets, latest = as_episodes(targets), [] if self._latest is None else self._latest
        # One set of targets meets many edits of the queries.
        if latest[:1] != [targets]:
            encoder = self.fitted(targets)
            latest[:] = targets, encoder, encoder.encode(targets)
        return latest[1].encode(queries), latest[2]

    def distances(self, queries: Episodes, targets: Episodes) -> np.ndarray:
        """A row for each query and a column for each target."""
        return self.compare(*self.encode_both(queries, targets))

    def vectors(self, episodes: Sequence[Sequence[str]]) -> np.ndarray:
        """A dense row for each episode, once it is fitted to them."""
        rows = self.fitted(episodes).encode(episodes)
        return rows.toarray() if hasattr(rows, "toarray") else rows

    def afresh(self) -> Self:
        """A copy for one piece of work, during which the model does not change, so it may reuse vectors."""
        fresh = object.__new__(type(self))
        vars(fresh).update(vars(self), _latest=[])
        return fresh

    def reads_whole(self, text: str) -> bool:
        """Whether `text` is within the token limit, as far as that is known."""
        limit = self.token_limit
        return not limit or 4 * len(f"{self.prompt}{text}") < limit or self._lengths([text])[0] <= limit

    def passages(self, text: str) -> list[str]:
        """`text` in pieces that it reads whole, so that `encode([passages(text)])` reads all of it."""
        if len(text) < 2 or self.reads_whole(text):
            return [text]
        middle = len(text) // 2
        cut = max(text.rfind(space, middle // 2, middle) for space in " \n") + 1 or middle
        return self.passages(text[:cut]) + self.passages(text[cut:])

    def examine(self, texts: Sequence[str]) -> dict[str, Any]:
        """How it reads `texts`. An encoder that cannot read them, or tell them apart, is refused."""
        if self.kind != "encoder" or not texts:
            return {}
        self._require_known([_sample(texts)])
        zeros, first, varies = 0, None, len(set(texts)) < 2
        for start in range(0, len(texts), 4096):
            vectors = self.encode([[text] for text in texts[start : start + 4096]])
            first = vectors[0] if first is None else first
            zeros += int((~vectors.any(axis=1)).sum())
            varies = varies or not np.allclose(vectors, first, rtol=0, atol=1e-7)
        if zeros == len(texts) or not varies:
            raise self._error("gives only zeros, or one and the same direction", "make it depend on the text")
        found: dict[str, Any] = {"dimensions": vectors.shape[1], "texts": len(texts), "zero vectors": zeros}
        if limit := self.token_limit:
            found |= {"token limit": limit, "truncated": sum(count > limit for count in self._lengths(texts))}
        return found | ({} if self.prompt is None else {"pooling": self.pooling, "prompt": self.prompt})

    def _checked(self, episodes: Episodes) -> list[list[str]]:
        """The episodes, unless it cannot read them. It warns if it will read less than half of their text."""
        checked = as_episodes(episodes)
        texts = [text for episode in checked for text in episode]
        # One stray post in another script is no reason to refuse a corpus, but one author or work is.
        starts = map(_sample, [texts, *(one for one in checked if len(one) > 1 or len(one[0]) > 500)])
        # Sizes in bytes spare short English text the tokenizer, which takes seconds to load.
        self._require_known([text for text in starts if len(text.encode()) > 1.25 * len(text)])
        sizes = np.array([len(text.encode()) for text in texts])
        if (limit := self.token_limit) and 2 * sizes[sizes > 6 * limit].sum() > sizes.sum():
            some = texts[:: 1 + len(texts) // 256]
            read = np.minimum(1, limit / np.maximum(1, self._lengths(some)))
            if (share := read @ [len(opening(text, limit)) for text in some] / len("".join(some))) < 0.5:
                warnings.warn(
                    f"The encoder {self.name!r} reads {limit} tokens of a document, which is about "
                    f"{share:.1%} of this text. To read it all, make encoder.passages(text) the episode.",
                    stacklevel=3,
                )
        return checked

    def _lengths(self, texts: Sequence[str]) -> list[int]:
        openings = [(self.prompt or "") + opening(text, self.token_limit or 0) for text in texts]
        return list(map(len, self.tokenizer(openings, verbose=False)["input_ids"]))

    def _require_known(self, texts: Sequence[str]) -> None:
        """Unknown tokens all look alike, which would leave only the texts' lengths to tell them apart."""
        judged = [text for text in texts if sum(map(str.isalpha, text)) >= _ENOUGH_LETTERS]
        if not judged or not getattr(self.tokenizer, "unk_token", None):
            return
        rows = self.tokenizer(judged, add_special_tokens=False, verbose=False)["input_ids"]
        for text, ids in zip(judged, rows, strict=True):
            lettered = list(filter(_LETTER.search, self.tokenizer.convert_ids_to_tokens(ids)))
            if lettered.count(self.tokenizer.unk_token) > _MOST_UNKNOWN * len(lettered):
                raise self._error(
                    f"cannot read the text that starts {text[:20]!r}, as nearly all its tokens are unknown",
                    "leave that text out, or choose a model of its language or a multilingual one",
                )

    def _error(self, fault: str, remedy: str) -> StylelibError:
        return StylelibError(f"The encoder {self.name!r} {fault}: {remedy}.")

    def __reduce_ex__(self, protocol: Any) -> Any:
        # What was loaded by name travels to a cluster's worker as that name.
        return (self._reload, (), {"name": self.name}) if self._reload else super().__reduce_ex__(protocol)


def _sample(texts: Sequence[str]) -> str:
    """The starts of up to 16 of the texts, evenly spaced."""
    return " ".join(text[:200] for text in texts[:: 1 + len(texts) // 17])


def as_episodes(episodes: Episodes) -> list[list[str]]:
    return list(checked_episodes(episodes))


def checked_episodes(episodes: Episodes) -> Iterator[list[str]]:
    for position, episode in enumerate(as_items(episodes, "episodes")):
        if not (texts := as_texts(episode, f"episodes[{position}]")):
            raise StylelibError(f"Episode {position} has no documents: drop it, or give it at least one.")
        yield texts


def unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)).astype(np.float32)


def as_matrix(rows: list[bytes]) -> np.ndarray:
    """Vectors as the cache holds them, back as a writable array."""
    return np.frombuffer(bytearray().join(rows), np.float32).reshape(len(rows), -1)


def ahead(gaps: Any, tied: float = 0.5) -> Any:
    """How much each rival adds to a rank, given its lead over the right answer: 1, 0, or `tied`.

    Every rank is counted by this rule, in NumPy or in torch. The right answer ties with itself, so its rank
    is the sum of these plus `1 - tied`. A half gives tied answers their mean rank, and 1 their worst.
    """
    return (gaps > _TIE) + tied * (abs(gaps) <= _TIE)
