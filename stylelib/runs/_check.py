"""What a run needs that is not on this machine, and where to get it. Nothing here uses the network."""

import importlib.util
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from stylelib.corpora import LuarFolder, corpus_names, fetch_command, is_vector_file
from stylelib.encoders import (
    is_function,
    is_saved_model,
    labelled_baselines,
    saved_model_command,
    split_name,
)
from stylelib.errors import StylelibError, unknown
from stylelib.models import on_disk, require_whole
from stylelib.runs._origins import origin
from stylelib.text import (
    DISTILLED,
    DISTILLED_BASE,
    DISTILLED_PAIRS,
    is_paraphrase_file,
    read_paraphrases,
    tagger_command,
)

_EXTRAS = {"cluster": "distributed", "tensorflow": "tensorflow"}
_FIRST_DOMAIN_ONLY = (
    "regression",
    "generalisation",
    "audit",
    "attribution",
    "rewriting",
    "shortcut",
    "epochs",
    "distilling",
    "training",
)

Runs = Iterable[tuple[str, Mapping[str, Any]]]  # Each chapter, with its parameters.


class Need(NamedTuple):
    kind: str
    name: str
    # Given the name and label, says what to do, or nothing if all is well.
    remedy: Callable[[str, str], str]
    label: str = ""


def check(runs: Runs) -> None:
    """Print the state of all that runs with these parameters need, and stop if anything is missing."""
    needs: dict[tuple[str, str], Need] = {}
    for chapter, parameters in runs:
        for need in () if parameters.get("published") else _needs(chapter, parameters):
            needs.setdefault((need.kind, need.name), need)
    remedies = {}
    for key, need in sorted(needs.items()):
        try:
            remedies[key] = need.remedy(need.name, need.label).strip()
        except StylelibError as error:
            remedies[key] = str(error)
    for (kind, name), remedy in sorted(remedies.items(), key=lambda item: bool(item[1])):
        print(f"{'missing' if remedy else 'ready':<9}{kind:<8}{name}")
        for line in remedy.splitlines():
            print(" " * 9 + line)
    if missing := sum(map(bool, remedies.values())):
        raise StylelibError(
            f"This machine lacks {missing} of the {len(needs)} things that the run needs: get them as the "
            "list says, or name your own copies in the profile."
        )
    print("Nothing is missing.")


def require_paths(runs: Runs) -> None:
    """Stop at a corpus path that leads nowhere now, and not after hours of the notebooks before it."""
    for chapter, parameters in runs:
        for _, spec in _corpora(chapter, parameters):
            if set(spec["corpus"]) & set("./\\") and not Path(spec["corpus"]).expanduser().exists():
                raise StylelibError(
                    f"There is no corpus at {spec['corpus']!r}: correct the path, or have `stylelib run "
                    "--check` list all that is missing and where to get it."
                )


def _needs(chapter: str, parameters: Mapping[str, Any]) -> Iterator[Need]:
    corpora = list(_corpora(chapter, parameters))
    for label, spec in corpora:
        yield Need("corpus", spec["corpus"], partial(_corpus, spec), label)
    if parameters.get("scheduler"):
        yield Need("extra", "cluster", _extra)

    models = ["backbone", "shortcut_backbone", "bertscore_model"]
    # Only reading a user's corpus would tell its language. Of ours, one is Chinese.
    if {spec["corpus"] for _, spec in corpora} - (set(corpus_names()) - {"weibo"}):
        models.append("chinese_backbone")
    for name in filter(None, map(parameters.get, models)):
        yield Need("model", name, _model)
    for label, name in _encoders(parameters):
        yield Need("model", name, _encoder, label)
        if is_saved_model(name) or (_is_path(name) and origin(name, label) == origin("USE")):
            yield Need("extra", "tensorflow", _extra)
    for name in parameters.get("audited", ()):
        if is_vector_file(name):
            yield Need(
                "file", name, lambda name, _: "" if Path(name).expanduser().is_file() else _absent(name, "")
            )
        elif not is_function(name):
            yield Need("model", split_name(name)[0], _encoder)
    paraphraser = parameters.get("benchmark_paraphraser") or parameters.get("paraphraser")
    for name in filter(None, [paraphraser, *parameters.get("timed_paraphrasers", ())]):
        if name == DISTILLED:
            yield Need("model", DISTILLED_BASE, _model)
            yield Need("corpus", DISTILLED_PAIRS, partial(_corpus, {}))
        else:
            yield Need("model", name, _paraphraser)
    for name in filter(None, map(parameters.get, ["tagger", "feature_tagger"])):
        yield Need("model", name, lambda name, _: _fetched(tagger_command(name)))
    if parameters.get("feature_tagger"):
        yield Need("corpus", "cmudict", lambda name, _: _fetched(fetch_command(name)))


def _encoders(parameters: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The label and name of each encoder that is a model's files."""
    baselines = labelled_baselines(parameters.get("baselines") or ["SBERT"])
    named = [*baselines.items(), *(parameters.get("encoders") or {}).items()]
    sbert = parameters.get("regression_sbert") or parameters.get("sbert")
    named = [(label, sbert if name == "SBERT" else name) for label, name in named]
    named = [(label, split_name(name)[0]) for label, name in named if name and name != "character 4-grams"]
    return [(label, name) for label, name in named if not is_function(name)]


def _corpora(chapter: str, parameters: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each corpus's label, and how the parameters describe it."""
    groups = {key: specs or {} for key, specs in parameters.items() if key.endswith(("domains", "corpora"))}
    if replacing := groups.pop("paraphrase_domains", None):
        groups["domains"] = replacing
    if chapter in _FIRST_DOMAIN_ONLY:
        groups["domains"] = dict(islice(groups.get("domains", {}).items(), 1))
    if own := parameters.get("corpus"):
        groups["corpora" if "corpora" in groups else "domains"] = {"": {"corpus": own}}
    for specs in groups.values():
        yield from specs.items()
    names = [name for key, name in parameters.items() if key.endswith("_corpus") and name]
    yield from (("", {"corpus": name}) for name in [*names, *(parameters.get("references") or {})])


def _corpus(spec: Mapping[str, Any], name: str, label: str) -> str:
    if name in corpus_names():
        return _fetched(fetch_command(name))
    path = Path(name).expanduser()
    if not set(name) & set("./\\") and not path.exists() and not origin(name):
        raise unknown("corpus or path", name, corpus_names())
    if not path.is_file() and not any(file.is_file() for file in path.rglob("*")):
        return _absent(name, label)
    try:
        if spec.get("split") == "files":
            LuarFolder(spec)
    except StylelibError as error:
        return f"{error}\n{origin(name, label)}"
    return ""


def _fetched(command: str) -> str:
    return command and f"A run downloads it, as does: {command}"


def _extra(name: str, _label: str) -> str:
    return "" if importlib.util.find_spec(_EXTRAS[name]) else f"In the clone: pip install -e '.[{name}]'"


def _model(name: str, label: str) -> str:
    if folder := on_disk(name):
        require_whole(name, folder)
        return ""
    if _is_path(name):
        return _absent(name, label)
    repository, _, revision = name.partition("@")
    command = f"hf download {repository}" + (f" --revision {revision}" if revision else "")
    return f"If it is on the Hugging Face hub, a run downloads it, as does: {command}\n{origin(name)}"


def _encoder(name: str, label: str) -> str:
    return _fetched(saved_model_command(name)) if is_saved_model(name) else _model(name, label)


def _paraphraser(name: str, label: str) -> str:
    if not is_paraphrase_file(name):
        return _model(name, label)
    read_paraphrases(name)
    return ""


def _is_path(name: str) -> bool:
    """Whether a model's name cannot be the hub's, which has one slash at most."""
    return name.count("/") > 1 or name.startswith((".", "/", "~"))


def _absent(name: str, label: str) -> str:
    remedy = origin(name, label) or "Put your copy there, or correct the path."
    return f"There is nothing at {Path(name).expanduser().absolute()}.\n{remedy}"
