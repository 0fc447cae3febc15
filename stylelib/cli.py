"""The `stylelib` command. Each action imports what it needs, so that `--help` is instant."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stylelib.errors import RunFailed, StylelibError


def _run(arguments: argparse.Namespace) -> None:
    from stylelib.runs import execute, needs, parameters

    if arguments.check:
        needs.check(parameters.plan(arguments.notebooks, arguments.profile, arguments.parameter))
    else:
        execute.run_notebooks(arguments.notebooks, arguments.profile, arguments.parameter, arguments.jobs)


def _runs(arguments: argparse.Namespace) -> None:
    from stylelib.runs.results import list_runs

    print(list_runs(arguments.notebook))


def _book(arguments: argparse.Namespace) -> None:
    from stylelib.runs.book import build_book

    print(f"The book is at {build_book(arguments.profile, arguments.published)}")


def _recompute(arguments: argparse.Namespace) -> None:
    from stylelib.runs.execute import recompute

    print(recompute(arguments.notebook, arguments.parameter))


def _audit(arguments: argparse.Namespace) -> None:
    from stylelib.card import audit, audit_arguments
    from stylelib.card.card import report_folder
    from stylelib.runs.parameters import in_force

    flags = {name: getattr(arguments, name) for name in ("corpus", "quote", "trust_remote_code")}
    given = {"audited": arguments.encoder, "hints": dict(arguments.hint), **flags}
    given = {name: value for name, value in given.items() if value}
    parameters = in_force("audit", arguments.profile, arguments.parameter, given)
    if parameters["published"]:
        raise StylelibError("An audit always measures: drop `published`, or read the book's chapter.")
    out, card = report_folder(arguments.out), audit(**audit_arguments(parameters))
    card.parameters["profile"] = parameters["profile"]
    report = card.save(out)
    print(f"{card}\nThe report is at {report}, and its numbers are in {report.with_suffix('.json')}")


def _attribute(arguments: argparse.Namespace) -> None:
    from stylelib.attribution.attributing import attribute_command

    names = ("background", "encoder", "out", "explain", "tagger", "trust_remote_code")
    options = {name: getattr(arguments, name) for name in names}
    print(attribute_command(arguments.texts, arguments.corpus, hints=dict(arguments.hint), **options))


def _verify(arguments: argparse.Namespace) -> None:
    from stylelib.attribution.verifying import verify_command

    options = {name: getattr(arguments, name) for name in ("author", "encoder", "out", "trust_remote_code")}
    print(verify_command(arguments.texts, arguments.corpus, hints=dict(arguments.hint), **options))


def _embed(arguments: argparse.Namespace) -> None:
    from stylelib.embedding.page import embed_command

    options = arguments.encoder, arguments.by, dict(arguments.hint), arguments.trust_remote_code
    print(embed_command(arguments.path, arguments.out, *options))


def _train(arguments: argparse.Namespace) -> None:
    from stylelib.runs.training import train

    options = {name: getattr(arguments, name) for name in ("schema", "share", "held_out", "profile")}
    hints, overrides = dict(arguments.hint), arguments.parameter
    print(train(arguments.corpus, arguments.out, hints=hints, overrides=overrides, **options))


def _init(arguments: argparse.Namespace) -> None:
    from stylelib.runs.book import lay_out

    lay_out(arguments.folder.expanduser())
    print(f"The notebooks and the book are in {arguments.folder}. Commands run from there use that copy.")


def _data(arguments: argparse.Namespace) -> None:

    from stylelib.corpora.catalogue import describe, inspect_corpus
    from stylelib.corpora.study import fetch, listing

    if arguments.task == "inspect":
        report = inspect_corpus(arguments.path, **dict(arguments.hint))
        print(json.dumps(report, indent=1) if arguments.json else describe(report))
    else:
        print(listing() if arguments.task == "list" else fetch(arguments.name, arguments.source))


def _parser() -> argparse.ArgumentParser:
    about = "Test whether text embeddings capture writing style."
    parser = argparse.ArgumentParser(prog="stylelib", description=about)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Any, summary: str, group: Any = commands) -> argparse.ArgumentParser:
        added = group.add_parser(name, help=summary, description=summary)
        added.set_defaults(action=action)
        return added

    run = command("run", _run, "run notebooks through papermill")
    run.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="(default: the five experiments)")
    run.add_argument("--check", action="store_true", help="run nothing, but list what is missing")
    run.add_argument("--jobs", type=int, default=1, metavar="N", help="run so many at a time (default: 1)")

    runs = command("runs", _runs, "list your runs, with the parameters that differ between them")
    runs.add_argument("notebook", nargs="?", metavar="NOTEBOOK", help="one chapter's (default: all)")

    book = command("book", _book, "render the book from the latest runs").add_mutually_exclusive_group()
    book.add_argument("--published", action="store_true", help="show the published study, and run nothing")

    recompute = command("recompute", _recompute, "rerun a published chapter, and say how its tables differ")
    recompute.add_argument("notebook", metavar="NOTEBOOK", help="a whole one can take an hour; -p narrows it")

    audit = command("audit", _audit, "make a style report card for your encoders")
    audit.add_argument(
        "--encoder",
        action="append",
        required=True,
        help="a model's name or folder, which may end as in '?pooling=cls&prompt=query: '; module:callable; "
        "or a file of authors' vectors; may be repeated",
    )
    audit.add_argument("--corpus", metavar="PATH", help="a file, folder or name (default: the profile's)")
    audit.add_argument("--out", type=Path, default="report", metavar="DIR", help="(default: report)")
    audit.add_argument("--quote", action="store_true", help="show a few documents, with their authors' names")

    attribute = command("attribute", _attribute, "say which candidate wrote each text, if any (no proof)")
    verify = command("verify", _verify, "weigh the evidence that one author wrote each text (no proof)")
    for each in (attribute, verify):
        each.add_argument("texts", nargs="+", type=Path, metavar="TEXTS", help="files, folders or tables")
        each.add_argument("--corpus", required=True, metavar="PATH", help="the writers' known works")
        each.add_argument("--encoder", help="a model or module:callable (default: count 4-grams and words)")
        each.add_argument("--out", type=Path, metavar="FILE.csv", help="write every column there")
    verify.add_argument("--author", required=True, metavar="NAME", help="one of the corpus's authors")
    attribute.add_argument("--background", metavar="PATH", help="works of the same kind by other writers")
    attribute.add_argument("--explain", type=Path, metavar="FILE.html", help="highlight the reasons there")
    attribute.add_argument("--tagger", default="en_core_web_sm", help="tells content words for --explain")

    embed = command("embed", _embed, "write a corpus's vectors, and a page with their map and dendrogram")
    embed.add_argument("path", metavar="PATH", help="a corpus, or texts with no authors")
    embed.add_argument("--out", type=Path, required=True, metavar="DIR", help="for map.html and vectors.csv")
    embed.add_argument("--encoder", default="style", help="a model or module:callable (default: style)")
    embed.add_argument(
        "--by",
        choices=("work", "author", "text"),
        help="what gets a vector (default: work, but author beyond 20,000 works, and text with no authors)",
    )

    train = command("train", _train, "train a UAR on your corpus")
    train.add_argument("--corpus", required=True, metavar="PATH", help="a file, folder or name")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the model")
    train.add_argument("--schema", default="unmasked", help="mask the training text, as in pertle-lite")
    train.add_argument("--share", type=float, help="the share of words that a TertLE schema masks")
    train.add_argument("--held-out", type=float, default=0.3, help="the share of authors (default: 0.3)")

    init = command("init", _init, "lay out an editable copy of the notebooks and the book")
    init.add_argument("folder", type=Path, metavar="DIR")

    data = command("data", None, "list, fetch and inspect corpora")
    group = data.add_subparsers(dest="task", required=True, metavar="COMMAND")
    command("list", _data, "show the study's corpora: size, terms and state", group)
    fetch = command("fetch", _data, "build one of the study's corpora from its source", group)
    fetch.add_argument("name", metavar="NAME")
    fetch.add_argument("--from", dest="source", type=Path, metavar="DIR", help="a local copy of the source")
    inspect = command("inspect", _data, "say how your corpus is read, and what it is large enough for", group)
    inspect.add_argument("path", type=Path, metavar="PATH")
    inspect.add_argument("--json", action="store_true", help="print the report as JSON")

    pair: dict[str, Any] = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "VALUE")}
    for each in (run, recompute, audit, train):
        each.add_argument("-p", dest="parameter", help="set a parameter; lists and mappings are YAML", **pair)
    for each in (inspect, audit, attribute, verify, embed, train):
        each.add_argument("--hint", help="settle a doubt about the corpus, as in --hint text body", **pair)
    for each in (audit, attribute, verify, embed):
        each.add_argument("--trust-remote-code", action="store_true", help="run an encoder's own code")
    for options in (run, book, audit, train):
        options.add_argument("--profile", default="starter", metavar="NAME|FILE", help="(default: starter)")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status 2 is a mistake in the input or set-up, and 1 a notebook or book that failed otherwise."""
    arguments = _parser().parse_args(argv)
    if not sys.stderr.isatty():  # A log cannot be redrawn, so it keeps every state of a progress bar.
        os.environ.setdefault("TQDM_MININTERVAL", "60")
    try:
        arguments.action(arguments)
    except (StylelibError, RunFailed) as error:
        print(f"stylelib: {error}", file=sys.stderr)
        return 2 if isinstance(error, StylelibError) else 1
    except OSError as error:
        if not error.errno or isinstance(error, ConnectionError):
            raise
        print(f"stylelib: {error}: check the path, its permissions and the disk's room.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("stylelib: Interrupted. The same command resumes from the cache.", file=sys.stderr)
        return 130
    return 0
