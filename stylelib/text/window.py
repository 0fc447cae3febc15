"""Equal text: the part of a document that UAR reads, so that every encoder can be given just that."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

from stylelib import cache
from stylelib.corpora.corpus import packed
from stylelib.corpora.passages import SENTENCE_RULES, sentence_spans
from stylelib.corpora.stored import StoredAuthors
from stylelib.errors import StylelibError, as_items, as_texts
from stylelib.models import locate, opening

# A "sentence" may run on for pages. This many characters past the window give a tagger its context.
_OVERHANG = 300
# The documents of stored authors that are in memory at once.
_BLOCK = 100_000
_CHUNK = 20_000
_LONG_TOKEN = 64  # characters
_VISIBLE = re.compile(r"\S")


def each_document(
    episodes: Iterable[Sequence[str]], edit: Callable[[list[str]], list[str]]
) -> Sequence[list[str]]:
    """Apply `edit` to all the documents in one call, and deal them back into their episodes.

    Authors on disk, such as a domain's `training`, are edited 100,000 documents at a time and stay on disk.
    """
    if isinstance(episodes, StoredAuthors):
        return StoredAuthors.write(
            author for block in packed(episodes, _BLOCK) for author in each_document(block, edit)
        )
    episodes = [as_texts(one, f"episodes[{row}]") for row, one in enumerate(as_items(episodes, "episodes"))]
    edited = iter(edit([text for episode in episodes for text in episode]))
    return [list(islice(edited, len(episode))) for episode in episodes]


class Window:
    """A document's first `tokens` tokens under a backbone's tokenizer, start and end tokens included."""

    def __init__(self, backbone: str, tokens: int = 32) -> None:
        if tokens < 3:
            raise StylelibError(f"{tokens} tokens hold only the start and end marks: ask for at least 3.")
        self._checkpoint = locate(backbone)
        self._tokens = tokens
        self._key = [self._checkpoint.revision, tokens, Path(__file__), SENTENCE_RULES]

    @property
    def mask_token(self) -> str:
        """The backbone's own mask token."""

        def read(_: list[str]) -> list[str]:
            from stylelib.devices import load_tokenizer

            return [load_tokenizer(self._checkpoint).mask_token or ""]

        # Cached, since a rerun would import transformers for this alone.
        [token] = cache.per_text("mask tokens", self._key, [""], read, chunk=1)
        if not token:
            raise StylelibError(f"{self._checkpoint.name!r} has no mask token: name a BERT-like backbone.")
        return token

    def cut(self, texts: Iterable[str]) -> list[str]:
        """Each text up to the end of the window."""
        texts = as_texts(texts)
        return [text[:end] for text, (end, _) in zip(texts, self._ends(texts), strict=True)]

    def reach(self, texts: Iterable[str]) -> list[str]:
        """Each text up to the end of the last sentence that reaches into the window."""
        texts = as_texts(texts)
        return [text[:end] for text, (_, end) in zip(texts, self._ends(texts), strict=True)]

    def pieces(self, texts: Iterable[str]) -> list[list[str]]:
        """Each text as consecutive windows, for when all of it is to be read."""
        return cache.per_text("window pieces", self._key, as_texts(texts), self._cut_up, chunk=_CHUNK)

    def _cut_up(self, texts: list[str]) -> list[list[str]]:
        pieces: list[list[str]] = [[] for _ in texts]
        starts = dict.fromkeys(range(len(texts)), 0)
        while starts:
            # Only the next stretch, since taking all the rest each time is quadratic.
            stretches = [texts[row][at : at + _LONG_TOKEN * self._tokens] for row, at in starts.items()]
            for row, stretch, (end, _) in zip(list(starts), stretches, self._find(stretches), strict=True):
                pieces[row].append(stretch[:end])
                if following := _VISIBLE.search(texts[row], starts[row] + max(1, end)):
                    starts[row] = following.start()
                else:
                    del starts[row]
        return pieces

    def _ends(self, texts: list[str]) -> list[list[int]]:
        """Where each text's window ends, and where the last sentence in it does."""
        return cache.per_text("windows", self._key, texts, self._find, chunk=_CHUNK)

    def _find(self, texts: list[str]) -> list[list[int]]:
        from stylelib.devices import load_tokenizer

        if not (tokenizer := load_tokenizer(self._checkpoint)).is_fast:
            raise StylelibError(
                f"The tokenizer of {self._checkpoint.name!r} cannot say where in a text its tokens are: name "
                "another backbone, such as FacebookAI/roberta-base."
            )
        room = self._tokens - tokenizer.num_special_tokens_to_add()
        options = {"add_special_tokens": False, "truncation": True, "return_offsets_mapping": True}
        encoded = tokenizer([opening(text, self._tokens) for text in texts], max_length=room + 1, **options)
        ends = []
        for text, offsets in zip(texts, encoded["offset_mapping"], strict=True):
            if len(offsets) <= room:
                ends.append([len(opening(text, self._tokens))] * 2)
                continue
            # An emoji is several byte tokens with one offset. If the window ends among them, leave it out.
            end = min(offsets[room - 1][1], offsets[room][0])
            spans = sentence_spans(text[: end + _OVERHANG])
            ends.append([end, max([end, *(stop for start, stop in spans if start < end)])])
        return ends
