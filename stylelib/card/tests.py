"""The card's `TESTS`. Each gives tidy tables from a `Trial`, or why it cannot run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property, partial
from operator import ne
from typing import Any

import numpy as np
import pandas as pd

from stylelib import corpora, measures, text
from stylelib.attribution.attributing import held_out_works
from stylelib.card.answer import ACROSS
from stylelib.card.sample import Sample
from stylelib.card.style_row import fair_sample
from stylelib.checks import Count, Natural, Plural
from stylelib.corpora.corpus import LEAST_ITEMS, MIN_AUTHORS
from stylelib.corpora.language import foreign_language, tell_language
from stylelib.corpora.read import Corpus
from stylelib.corpora.samples import stel_tasks
from stylelib.encoders import Recipe, UARSettings
from stylelib.encoders.baselines import VectorFile
from stylelib.encoders.encoder import ahead
from stylelib.encoders.loading import load_encoders
from stylelib.errors import StylelibError
from stylelib.files import shortened
from stylelib.measures.bootstrap import bootstrap_columns
from stylelib.measures.ranking import distance_ranks
from stylelib.measures.verifying import stel, verification
from stylelib.text import Window, each_document
from stylelib.text.features import neutral_features
from stylelib.text.ingredients import INGREDIENTS, versions, without_typography
from stylelib.text.masking import ContentWords
from stylelib.text.paraphrasing import DISTILLED

Tables = dict[str, pd.DataFrame]
Episodes = Sequence[list[str]]

_EXAMPLE = "Honestly, I'm gonna skip the noisy market... we've already bought figs in Lisbon :)"
_LIMITS = (32, 64, 128, 256)  # tokens
_CHARACTERS_A_TOKEN = 4
_AUTHORS_FOR_AUC = 40
_GROUP = 4  # Documents a side, in matching styles and topics.


@dataclass(frozen=True)
class AuditOptions:
    """An audit's options, which are also its notebook's parameters."""

    hints: dict = field(default_factory=dict)
    random_state: Natural = 0
    trust_remote_code: bool = False
    audit_authors: Plural = 200
    tokens: Natural = 0
    edited_queries: Count = 50
    edited_documents: Count = 8
    discrimination_documents: Count = 128
    corpus_language: str = ""
    quote: bool = False
    recall_at: list[Count] = field(default_factory=lambda: [1, 8])
    folds: Plural = 10
    uar_authors: Natural = 0
    recipe: Recipe = UARSettings.recipe
    width: Count = UARSettings.width
    depth: Natural = UARSettings.depth
    backbone: str = UARSettings.backbone
    chinese_backbone: str = "google-bert/bert-base-multilingual-cased"
    style_corpus: str = "nltk-styles"
    topic_corpus: str = "nltk-reuters"
    tagger: str = "en_core_web_sm"
    feature_tagger: str = "en_core_web_sm"
    paraphraser: str = "google/flan-t5-small"
    bertscore_model: str = "distilbert/distilroberta-base"


class Trial:
    """What every test starts from: the encoders, and the sample cut to the tokens that all of them read."""

    def __init__(self, encoders: Any, corpus: Corpus, options: AuditOptions) -> None:
        taken = ["UAR"] if options.uar_authors else []
        given = load_encoders(encoders, trust_remote_code=options.trust_remote_code, taken=taken)
        sources = encoders.values() if isinstance(encoders, Mapping) else encoders
        # A baseline that is asked for by name is audited like any encoder, but chance stays the yardstick.
        self._asked = {one.casefold() for one in sources if isinstance(one, str)} - {"random"}
        self.options = options
        draw = partial(
            Sample,
            corpus,
            options.hints,
            authors=options.audit_authors,
            among=[one.by_author for one in given.values() if isinstance(one, VectorFile)],
            characters=_CHARACTERS_A_TOKEN * options.tokens,
            random_state=options.random_state,
        )
        self.sample = sample = fair_sample(draw, given, options.corpus_language)
        self.language = options.corpus_language or sample.everyone.language()
        self.english = self.language == "en"
        # RoBERTa's tokens would hold only a few characters of another script.
        self.backbone = options.backbone if self.english else options.chinese_backbone
        self.whole = [document for episode in sample.queries + sample.targets for document in episode]
        self.tokens = options.tokens or self._fitted_limit([one.token_limit for one in given.values()])
        self.window = Window(self.backbone, self.tokens)
        self.queries, self.targets = self.cut(sample.queries), self.cut(sample.targets)
        # Paraphrasing is slow, so the queries that are edited are fewer and shorter.
        self.short = [query[: options.edited_documents] for query in self.queries[: options.edited_queries]]
        self.uar = ""
        if options.uar_authors:
            settings = UARSettings.of(asdict(replace(options, backbone=self.backbone, tokens=self.tokens)))
            given = {"UAR": settings.train(self.cut(sample.others(options.uar_authors))).afresh(), **given}
            self.uar = settings.describe()
        self.encoders = given
        self.readers = {label: one for label, one in given.items() if one.kind != "file"}
        self.edits: dict[str, Callable] = {"plain": list}  # Those that the tests have made, for the examples.

    def _fitted_limit(self, own: list[int | None]) -> int:
        """The least limit that leaves half of the documents whole, but none beyond an encoder's `own`."""
        most = max(_LIMITS[0], min([_LIMITS[-1], *filter(None, own)]))
        for tokens in (limit for limit in _LIMITS if limit < most):
            if 2 * self._shortened(Window(self.backbone, tokens)) <= len(self.whole):
                return tokens
        return most

    def _shortened(self, window: Window) -> int:
        return sum(map(ne, map(str.rstrip, window.cut(self.whole)), map(str.rstrip, self.whole)))

    def cut(self, episodes: Episodes) -> Episodes:
        return each_document(episodes, self.window.cut)

    def not_english(self, part: str) -> str:
        """Why a test cannot run on this corpus, when a `part` of it reads only English."""
        other = foreign_language(self.whole)
        remedy = f"It looks like {other}." if other else "If it is, set corpus_language to en."
        return f"The corpus does not look English, the language of {part}. {remedy}"

    def ranked(self, distances: np.ndarray) -> pd.DataFrame:
        """A row for each query. `query` is the number of its author, so an author's queries share it."""
        owners = self.sample.owners[: len(distances)]
        return pd.DataFrame({"query": owners, "rank": distance_ranks(distances, owners)})

    def search(self, conditions: Mapping[str, tuple[Episodes, Episodes]], *only: str) -> pd.DataFrame:
        """The ranks under each condition's queries and targets, for all encoders that read or `only` some."""
        found = {
            (condition, label): self.ranked(self.readers[label].distances(*sides))
            for condition, sides in conditions.items()
            for label in only or self.readers
        }
        return _stack(found, "condition", "encoder")

    @cached_property
    def content_words(self) -> ContentWords:
        return ContentWords(self.whole, self.english, self.options.tagger, self.window)

    def search_masked(self, conditions: Callable[[str], Mapping[str, Any]]) -> pd.DataFrame:
        """`search` under the conditions made with each encoder's own mask token."""
        made = cache(conditions)
        searches = (self.search(made(one.mask_token), label) for label, one in self.readers.items())
        return pd.concat(searches, ignore_index=True)

    def examine(self) -> pd.DataFrame:
        """How each encoder reads the documents. One that cannot tell them apart stops the audit."""
        read = self.window.cut(self.whole)
        rows = []
        for label, one in self.encoders.items():
            kind = "encoder" if one.kind == "baseline" and label.casefold() in self._asked else one.kind
            rows.append({"encoder": label, "kind": kind, **one.examine(read)})
        columns = ["encoder", "kind", "dimensions", "texts", "zero vectors", "token limit", "truncated"]
        return pd.DataFrame(rows, columns=[*columns, "pooling", "prompt"]).convert_dtypes()

    def describe(self) -> Tables:
        """What was read of the corpus, and a made-up document under the edits that the tests made."""
        sample, everyone = self.sample, self.sample.everyone
        written = sum(len(document) for name in sample.names for document in everyone.texts(name))
        described = {
            "corpus": sample.corpus,
            "language": self.language,
            "authors": len(sample.names),
            "corpus authors": len(everyone.counts),
            "documents": sample.documents,
            "texts": len(self.whole),
            "tokens": self.tokens,
            "tokenizer": shortened(self.backbone),
            "truncated": self._shortened(self.window),
            "share read": min(1, sum(map(len, self.window.cut(self.whole))) / max(1, written)),
            "works a query": float(np.median(sample.works or [0])),
            "same work": sample.same_work,
            "undated": sum(everyone.documents(name)["time"].isna().any() for name in sample.names),
            **{f"named in {side}": count for side, count in sample.named.items()},
            "edited queries": len(self.short),
            "edited documents": min(self.options.edited_documents, sample.documents),
            "content words": self.content_words.description if "content_words" in vars(self) else "",
            "UAR": self.uar,
            "notes": " ".join(sample.notes),
        }
        # The example is English, so in another language the corpus's tagger and paraphraser leave it alone.
        edits = list(self.edits) if self.english else ["plain"]
        example = pd.DataFrame({"edit": edits, "text": [self.edits[edit]([_EXAMPLE])[0] for edit in edits]})
        return {"corpus": pd.DataFrame([described]), "example": example}

    def quotes(self) -> pd.DataFrame:
        """A document of three authors under each edit. It is never stored, as measurements hold no text."""
        names = self.sample.names[:3]
        texts = [query[0] for query in self.queries[: len(names)]]
        table = pd.DataFrame({"author": names} | {name: edit(texts) for name, edit in self.edits.items()})
        return table.melt("author", var_name="edit", value_name="text").sort_values("author", kind="stable")


def _stack(tables: Mapping[Any, pd.DataFrame], *labels: str) -> pd.DataFrame:
    return pd.concat(tables, names=list(labels)).reset_index(list(labels)).reset_index(drop=True)


def _reason(why: str) -> pd.DataFrame:
    return pd.DataFrame({"reason": [why]})


def _retrieval(trial: Trial) -> Tables:
    """Search and verify with 1 to 16 documents a side; or, with too few authors, attribute held-out works."""
    sample, seed = trial.sample, trial.options.random_state
    if why := sample.lacks(LEAST_ITEMS):
        works = pd.DataFrame()
        if len(sample.names) > 1:
            works = held_out_works(sample.everyone, sample.names, trial.readers, sample.unnamed)
        return {"ranks": _reason(why)} | ({"attribution": works} if len(works) else {})
    ranks, eer, pairs = {}, {}, {}
    for count in (count for count in (1, 2, 4, 8, 16) if count <= sample.documents):
        sides = [one[:count] for one in trial.queries], [one[-count:] for one in trial.targets]
        for label, encoder in trial.encoders.items():
            if not isinstance(encoder, VectorFile):
                found = encoder.distances(*sides)
            elif count == sample.documents and (stored := encoder.stored_distances(sample.names)) is not None:
                found = stored[sample.owners]  # An author's one whole query stands for each of theirs.
            else:
                continue
            ranks[count, label] = trial.ranked(found)
            eer[count, label], pairs[count, label] = verification(found, owners=sample.owners, seed=seed)
    parts = {"ranks": ranks, "eer": eer, "pairs": pairs}
    tables = {name: _stack(part, "condition", "encoder") for name, part in parts.items()}
    return tables | ({"pairs": _reason(why)} if (why := sample.lacks(_AUTHORS_FOR_AUC)) else {})


def _masking(trial: Trial) -> Tables:
    """The search with the content words masked."""
    trial.edits["masked"] = trial.content_words.masked

    def conditions(mask_token: str) -> dict[str, Any]:
        hide = partial(trial.content_words.masked, mask_token=mask_token)
        masked = [each_document(side, hide) for side in (trial.sample.queries, trial.sample.targets)]
        return {"plain": (trial.queries, trial.targets), "masked": masked}

    return {"masked": trial.search_masked(conditions)}


def _axes(trial: Trial) -> Tables:
    """The search in each of the eight versions, of queries and targets alike."""
    made: Callable[..., Any] = partial(versions, **trial.content_words.options)
    for kept in INGREDIENTS:
        trial.edits[f"{kept} alone"] = partial(lambda kept, texts: made([texts])[kept][0], kept)

    def conditions(mask_token: str) -> dict[str, Any]:
        queries, targets = (
            made(side, stand_in=mask_token) for side in (trial.sample.queries, trial.sample.targets)
        )
        return {label: (queries[label], targets[label]) for label in queries}

    return {"versions": trial.search_masked(conditions)}


def _topics(trial: Trial) -> Tables | str:
    """Queries on other topics than their targets, or else from other works, and the same documents mixed."""
    each = min(ACROSS, trial.sample.documents)
    for column in ("topic", "work"):
        first, second = map(trial.cut, trial.sample.across(column, each))
        if len(first) >= LEAST_ITEMS:
            both = [query + target for query, target in zip(first, second, strict=True)]
            mixed = [texts[::2] for texts in both], [texts[1::2] for texts in both]
            conditions = {f"{column}s mixed": mixed, f"different {column}s": (first, second)}
            return {"across": trial.search(conditions)}
    lack = f"Fewer than {LEAST_ITEMS} authors have {each} documents on some named topics or works"
    return f"{lack}, and {each} on others."


def _same_topic(trial: Trial) -> Tables | str:
    """Whether a document is nearer to its author's on another topic than to another's on the same one."""
    triples = trial.sample.triples(trial.options.random_state)
    if triples["item"].nunique() < LEAST_ITEMS:
        return f"Fewer than {LEAST_ITEMS} authors have two named topics, and share one with another author."
    anchors, own, others = (
        [[one] for one in trial.window.cut(triples[side])] for side in triples.columns[1:]
    )
    found = {}
    for label, encoder in trial.readers.items():
        near, far = map(np.diagonal, np.hsplit(encoder.distances(anchors, own + others), 2))
        right = triples.assign(value=ahead(far - near))
        found["same topic", label] = right.groupby("item", as_index=False)["value"].mean()
    return {"triples": _stack(found, "condition", "encoder")}


def _paraphrase(trial: Trial) -> Tables | str:
    """The search with the queries reworded, and how much of their meaning and wording is left."""
    model = trial.options.paraphraser
    if not trial.english and (model == DISTILLED or model.startswith("google/flan-t5")):
        return trial.not_english(f"the paraphraser {model}")

    def reworded(texts: list[str]) -> list[str]:
        sentences = [corpora.split_sentences(one) or [one] for one in texts]
        rewritten = each_document(sentences, partial(text.paraphrase, model=model))
        return trial.window.cut(map(" ".join, rewritten))

    trial.edits["paraphrased"] = reworded
    new = each_document(trial.short, reworded)
    # Paraphrasing also evens out typography. With that gone from both sides, only the wording differs.
    flat = partial(each_document, edit=without_typography)
    conditions = {"plain": (trial.short, trial.targets), "paraphrased": (new, trial.targets)}
    conditions |= {
        f"{name}, no typography": (flat(one), flat(two)) for name, (one, two) in conditions.items()
    }
    sides = [[query[0] for query in queries[: len(trial.targets)]] for queries in (new, trial.short)]
    quality = pd.DataFrame({"edit distance": measures.edit_distance(*sides)})
    if trial.english:
        quality.insert(0, "BERTScore", measures.bertscore(*sides, model=trial.options.bertscore_model))
    return {"paraphrased": trial.search(conditions), "quality": quality}


def _styles(trial: Trial) -> Tables | str:
    """Verify whether two groups of another corpus's documents have one broad style, or one topic."""
    options, seed, rates = trial.options, trial.options.random_state, {}
    most = options.discrimination_documents // (2 * _GROUP) * (2 * _GROUP)
    for task, name in {"style": options.style_corpus, "topic": options.topic_corpus}.items():
        corpora.load_corpus(name)  # One that cannot be read stops the audit, where one too small does not.
        try:
            table = corpora.labelled_documents(name, most=most, least=max(16, most), random_state=seed)
        except StylelibError:
            return f"{shortened(name)} lacks two labels with {max(16, most)} documents each."
        if (tell_language(table["text"]) == "en") != trial.english:
            return f"{shortened(name)} is not in the corpus's language: set style_corpus and topic_corpus."
        table = table.sort_values("label", kind="stable")
        groups = np.array(trial.window.cut(table["text"]), object).reshape(-1, 2, _GROUP)
        labels = table["label"][:: 2 * _GROUP]
        for label, encoder in trial.readers.items():
            distances = encoder.distances(groups[:, 0].tolist(), groups[:, 1].tolist())
            rates[task, label] = verification(distances, labels, seed=seed).eer.assign(
                labels=labels.nunique()
            )
    return {"discrimination": _stack(rates, "condition", "encoder")}


def _stel(trial: Trial) -> Tables | str:
    if not trial.english:
        return trial.not_english("STEL's tasks")
    if (tasks := stel_tasks()) is None:
        return "Its tasks are not on this machine: run “stylelib data fetch stel”."
    items = {"item": range(len(tasks)), "component": tasks["component"]}
    answers = {
        label: stel(tasks, encoder.distances).assign(**items).melt(list(items), var_name="condition")
        for label, encoder in trial.readers.items()
    }
    return {"stel": _stack(answers, "encoder")}


def _features(trial: Trial) -> Tables | str:
    """Terreau et al.'s probe, on each author's first query and target together."""
    options, tagger, families, features = trial.options, trial.options.feature_tagger, {}, {}
    if why := trial.sample.lacks(options.folds):
        return why
    episodes = [query + target for query, target in zip(trial.queries, trial.targets, strict=False)]
    texts = list(map("\n\n".join, episodes))
    counted = text.style_features(texts, tagger=tagger) if trial.english else neutral_features(texts)
    for label, encoder in trial.encoders.items():
        if isinstance(encoder, VectorFile):
            vectors = np.array([encoder.by_author[name].mean(axis=0) for name in trial.sample.names])
        else:
            vectors = encoder.vectors(episodes)
        errors = measures.probe_errors(vectors, counted, folds=options.folds, seed=options.random_state)
        means = (errors := errors.dropna(axis=1)).T.groupby(level="family", sort=False).mean().T
        means = means.assign(**{"all families": means.mean(axis=1), "item": range(len(means))})
        families[label] = means.melt("item", var_name="condition")
        draws = bootstrap_columns(errors)
        rows = [(*name, *measures.interval(column)) for name, column in draws.items()]
        features[label] = pd.DataFrame(rows, columns=["family", "feature", "value", "low", "high"])
    return {"families": _stack(families, "encoder"), "features": _stack(features, "encoder")}


# For each test: its function, its main table, and the authors that it needs.
TESTS: dict[str, tuple[Callable[[Trial], Tables | str], str, int]] = {
    "retrieval": (_retrieval, "ranks", 0),
    "masking": (_masking, "masked", LEAST_ITEMS),
    "axes": (_axes, "versions", LEAST_ITEMS),
    "topics": (_topics, "across", LEAST_ITEMS),
    "same-topic": (_same_topic, "triples", LEAST_ITEMS),
    "paraphrase": (_paraphrase, "paraphrased", LEAST_ITEMS),
    "styles": (_styles, "discrimination", 0),
    "stel": (_stel, "stel", 0),
    "features": (_features, "families", MIN_AUTHORS),
}


def take(test: str, trial: Trial) -> Tables:
    """The test's tables. If it cannot run, its main one holds only the reason."""
    measure, table, authors = TESTS[test]
    found = trial.sample.lacks(authors) or measure(trial)
    return {table: _reason(found)} if isinstance(found, str) else found
