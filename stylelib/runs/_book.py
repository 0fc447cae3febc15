"""Bringing each of the book's notebooks up to date, for it to be rendered."""

from functools import partial
from pathlib import Path

import yaml
from jupyter_client import KernelManager

from stylelib import cache
from stylelib.errors import StylelibError
from stylelib.files import DATA, project
from stylelib.runs import _parameters, _profiles
from stylelib.runs._execution import execute, executed_path, run_notebooks
from stylelib.runs._kernels import in_shared_kernels
from stylelib.runs._rendering import render
from stylelib.runs._staleness import last_overrides, measured, why_stale
from stylelib.runs._status import tell


def build_book(profile: str, published: bool = False) -> Path:
    """Render the published study, or the profile's latest runs, after running any that are stale."""
    listed = set(_files(yaml.safe_load((project() / "_toc.yml").read_bytes())))
    chapters = {stem: path for stem, path in _parameters.notebooks().items() if f"notebooks/{stem}" in listed}
    verdicts, introduction = (chapters.pop(stem, None) for stem in ("verdicts", "introduction"))
    name = "study" if published else _profiles.load_profile(profile)["profile"]
    _profiles.check_folder_name(name, "profile")
    shown = _all_published(chapters) if published else _run_stale(chapters, profile, name)
    if introduction:  # It always tells of the published study.
        chapters["introduction"], shown = introduction, [*shown, "introduction"]
    copies = {stem: executed_path(".published" if stem in shown else name, stem) for stem in chapters}
    jobs = [partial(_show_published, chapters[stem], copies[stem]) for stem in shown]
    if verdicts:
        own = {stem: found for stem in chapters if stem not in shown and (found := _results(copies[stem]))}
        copies["verdicts"] = executed_path(name, "verdicts")
        jobs.insert(0, partial(execute, verdicts, copies["verdicts"], {"profile": name, "results": own}))
    # These only read tables and draw, which takes one core each.
    in_shared_kernels(jobs)
    tell("Rendering the book")
    return render(copies)


def _show_published(source: Path, copy: Path, kernel: KernelManager) -> None:
    """Execute a chapter on its published tables, unless its last copy was made from all the same things."""
    read = [*Path(cache.__file__).parent.rglob("*.py"), *DATA.glob("*.yml"), *DATA.glob("results/study/*/*")]
    key = cache.digest(source, sorted(read), _profiles.load_profile("study").libraries())
    stamp = copy.with_suffix(".key")
    if not (copy.exists() and stamp.exists() and stamp.read_text() == key):
        stamp.unlink(missing_ok=True)
        execute(source, copy, {"published": True}, kernel=kernel)
        stamp.write_text(key)


def _all_published(chapters: dict[str, Path]) -> list[str]:
    if bare := [stem for stem, path in chapters.items() if "published" not in _parameters.declared(path)]:
        raise StylelibError(
            f"The notebook {bare[0]} has no parameter `published`, so it cannot show published tables: take "
            "it out of _toc.yml, or lay out a fresh copy with `stylelib init`."
        )
    return list(chapters)


def _run_stale(chapters: dict[str, Path], profile: str, name: str) -> list[str]:
    """Run the chapters that have no run or a stale one, with its `-p` pairs, but for those returned."""
    if _profiles.load_profile(profile).get("run_name"):
        raise StylelibError("A run with a `run_name` stays out of the book: take that out of the profile.")
    shown: list[str] = []
    needed: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for stem, path in chapters.items():
        if not (reason := why_stale(path, copy := executed_path(name, stem), profile)):
            continue
        # Beyond the five experiments, a chapter with published tables is run only by name.
        if stem not in _parameters.EXPERIMENTS and "published" in _parameters.declared(path):
            shown.append(stem)
            outcome = "shows its published tables until you run it again"
        else:
            needed.setdefault(overrides := last_overrides(path, copy), []).append(stem)
            outcome = "is run again" + (" with the same -p" if overrides else "")
        if copy.exists():
            tell(f"{stem} {outcome}, because {reason}.")
    for overrides, stems in needed.items():
        run_notebooks(stems, profile, overrides)
    return shown


def _results(executed: Path) -> str:
    """The name of the folder that an executed copy stored its measurements in, if it stored any."""
    return measured(executed).get("results", "")


def _files(entry: object) -> list[str]:
    """Every page that the table of contents names, at any depth."""
    if isinstance(entry, dict):
        own = [entry[key].removesuffix(".ipynb") for key in ("root", "file") if key in entry]
        return own + _files(list(entry.values()))
    return [file for item in entry for file in _files(item)] if isinstance(entry, list) else []
