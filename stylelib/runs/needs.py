"""What a run needs that is not on this machine. Nothing here uses the network."""

import importlib.util
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from stylelib.corpora.catalogue import corpus_names, fetch_command
from stylelib.corpora.stored import LuarFolder
from stylelib.encoders.loading import BASELINES, STYLE, is_function, labelled_baselines, split_name
from stylelib.errors import StylelibError, unknown
from stylelib.models import on_disk
from stylelib.runs.parameters import chapter, defaults
from stylelib.text.paraphrasing import DISTILLED, DISTILLED_BASE, DISTILLED_PAIRS, is_paraphrase_file
from stylelib.text.tagging import tagger_command

Plans = Mapping[Path, dict[str, Any]]  # For each notebook, the values that replace its defaults.
Need = tuple[str, Callable[[str], str]]  # A name, and a function of it that gives a remedy if it is missing.

# The other chapters read only the first domain.
_ON_EVERY_DOMAIN = ("masking", "tertle", "paraphrase", "signature", "settings", "style")
_GROUPS = ("domains", "corpora")  # How the name of a parameter ends that describes several corpora.


def check(plans: Plans) -> None:
    """Print the state of all that these runs need, and stop if anything is missing."""
    needs = dict(need for path, passed in plans.items() for need in _needs(path, defaults(path) | passed))
    missing = 0
    for name, look in sorted(needs.items()):
        try:
            remedy = look(name)
        except StylelibError as error:
            remedy = str(error)
        missing += bool(remedy)
        print(f"missing  {name}\n{remedy}".replace("\n", "\n" + " " * 9) if remedy else f"ready    {name}")
    if missing:
        raise StylelibError(
            f"This machine lacks {missing} of the {len(needs)} things that the run needs. It downloads those "
            "that have a command above, and the profile paper.yml says where the papers' own come from."
        )


def require_paths(plans: Plans) -> None:
    """Stop at a corpus path that leads nowhere now, and not after hours of the notebooks before it."""
    for path, passed in plans.items():
        for name in (spec["corpus"] for spec in _corpora(path, defaults(path) | passed)):
            if set(name) & set("./\\") and not Path(name).expanduser().exists():
                raise StylelibError(f"There is no corpus at {name!r}: correct the path, or try --check.")


def _corpora(path: Path, parameters: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    if parameters.get("published"):
        return []
    groups = {key: [*(parameters[key] or {}).values()] for key in parameters if key.endswith(_GROUPS)}
    domains = groups.pop("paraphrase_domains", None) or groups.get("domains", [])
    groups["domains"] = domains if chapter(path) in _ON_EVERY_DOMAIN else domains[:1]
    if own := parameters.get("corpus"):
        groups["corpora" if "corpora" in groups else "domains"] = [{"corpus": own}]
    names = [name for key, name in parameters.items() if key.endswith("_corpus") and name]
    named = [{"corpus": name} for name in [*names, *(parameters.get("references") or {})]]
    return [spec for specs in [*groups.values(), named] for spec in specs]


def _needs(path: Path, parameters: Mapping[str, Any]) -> Iterator[Need]:
    if parameters.get("published"):
        return
    from stylelib.encoders.sentence import is_saved_model

    specs, get = _corpora(path, parameters), parameters.get
    yield from ((spec["corpus"], partial(_corpus, spec)) for spec in specs)
    yield from ((name, tagger_command) for name in map(get, ["tagger", "feature_tagger"]) if name)
    if get("feature_tagger"):
        yield "cmudict", fetch_command
    if get("scheduler"):
        yield "distributed", partial(_extra, "cluster")

    names = [get("backbone"), get("shortcut_backbone"), get("bertscore_model"), *(get("audited") or ())]
    names += [get("benchmark_paraphraser") or get("paraphraser"), *(get("timed_paraphrasers") or ())]
    names += [*labelled_baselines(get("baselines") or ["SBERT"]).values()]
    names += [*(get("encoders") or {}).values(), get("timed_sbert")]
    names += [get("sbert")] if chapter(path) == "wider" else []
    # Only reading a user's corpus would tell its language. Of ours, one is Chinese.
    if {spec["corpus"] for spec in specs} - (set(corpus_names()) - {"weibo"}):
        names.append(get("chinese_backbone"))
    stand_for = {
        "SBERT": get("regression_sbert") or get("small_sbert") or get("sbert"),
        DISTILLED: DISTILLED_BASE,
    }
    if DISTILLED in names:
        yield DISTILLED_PAIRS, fetch_command
    for name in filter(None, (stand_for.get(name, name) for name in names)):
        if name not in (*BASELINES, STYLE) and not is_function(name):
            yield split_name(name)[0], _model
            if is_saved_model(name):
                yield "tensorflow", partial(_extra, "tensorflow")


def _corpus(spec: Mapping[str, Any], name: str) -> str:
    if name in corpus_names():
        return fetch_command(name)
    if not (path := Path(name).expanduser()).exists() and not set(name) & set("./\\"):
        raise unknown("corpus or path", name, corpus_names())
    if not path.is_file() and not any(path.glob("*")):
        return f"There is nothing at {path.absolute()}."
    if spec.get("split") == "files":
        LuarFolder(spec)
    return ""


def _model(name: str) -> str:
    from stylelib.encoders.sentence import is_saved_model, saved_model_command  # It loads torch.

    if Path(name).expanduser().is_file():  # Vectors or paraphrases.
        return ""
    if is_saved_model(name):
        return saved_model_command(name)
    if on_disk(name):
        return ""
    if name.count("/") > 1 or name.startswith((".", "/", "~")) or is_paraphrase_file(name):
        return f"There is nothing at {Path(name).expanduser().absolute()}."
    return f"hf download {name.replace('@', ' --revision ')}"


def _extra(extra: str, module: str) -> str:
    return "" if importlib.util.find_spec(module) else f"In the clone: pip install -e '.[{extra}]'"
