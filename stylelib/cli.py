"""The `stylelib` command. Each action imports what it needs, so that `--help` is instant."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stylelib.errors import RunFailed, StylelibError

__all__ = ["main"]


def _run(arguments: argparse.Namespace) -> None:
    from stylelib.runs import check_notebooks, run_notebooks

    if arguments.check:
        check_notebooks(arguments.notebooks, arguments.profile, arguments.parameter)
    else:
        run_notebooks(arguments.notebooks, arguments.profile, arguments.parameter, arguments.jobs)


def _runs(arguments: argparse.Namespace) -> None:
    from stylelib.runs import list_runs

    print(list_runs(arguments.notebook))


def _book(arguments: argparse.Namespace) -> None:
    from stylelib.runs import build_book

    print(f"The book is at {build_book(arguments.profile, arguments.published)}")


def _recompute(arguments: argparse.Namespace) -> None:
    from stylelib.runs import recompute

    print(recompute(arguments.notebook, arguments.parameter))


def _audit(arguments: argparse.Namespace) -> None:
    from stylelib.card import audit_command

    flags = {name: getattr(arguments, name) for name in ("corpus", "quote", "trust_remote_code")}
    given = {"audited": arguments.encoder, "hints": dict(arguments.hint), **flags}
    given = {name: value for name, value in given.items() if value}
    report = audit_command(arguments.out, arguments.profile, given, arguments.parameter)
    print(f"The report is at {report}, and its numbers are in {report.with_suffix('.json')}")


def _attribute(arguments: argparse.Namespace) -> None:
    from stylelib.attribution import attribute_command

    options = {name: getattr(arguments, name) for name in ("out", "explain", "tagger", "trust_remote_code")}
    print(
        attribute_command(
            arguments.texts, arguments.corpus, arguments.encoder, hints=dict(arguments.hint), **options
        )
    )


def _train(arguments: argparse.Namespace) -> None:
    from stylelib.runs import train

    options = {name: getattr(arguments, name) for name in ("schema", "share", "held_out", "profile")}
    print(
        train(
            arguments.corpus,
            arguments.out,
            hints=dict(arguments.hint),
            overrides=arguments.parameter,
            **options,
        )
    )


def _init(arguments: argparse.Namespace) -> None:
    from stylelib.runs import lay_out

    lay_out(arguments.folder)
    print(f"The notebooks and the book are in {arguments.folder}. Commands run from there use that copy.")


def _list(_arguments: argparse.Namespace) -> None:
    from stylelib.corpora import listing

    print(listing())


def _fetch(arguments: argparse.Namespace) -> None:
    from stylelib.corpora import fetch

    print(fetch(arguments.name, arguments.source))


def _inspect(arguments: argparse.Namespace) -> None:
    from stylelib.corpora import describe, inspect_corpus

    report = inspect_corpus(arguments.path, **dict(arguments.hint))
    print(json.dumps(report, indent=1) if arguments.json else describe(report))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stylelib", description="Test whether text embeddings capture writing style."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    pair: dict[str, Any] = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "VALUE")}

    run = commands.add_parser("run", help="run notebooks through papermill")
    run.add_argument(
        "notebooks", nargs="*", metavar="NOTEBOOK", help="a name or file (default: the five experiments)"
    )
    run.add_argument(
        "--check", action="store_true", help="run nothing, but list what is missing and where to get it"
    )
    run.add_argument("--jobs", type=int, default=1, metavar="N", help="run so many at a time (default: 1)")
    run.set_defaults(action=_run)
    runs = commands.add_parser("runs", help="list your runs, with the parameters that differ between them")
    runs.add_argument("notebook", nargs="?", metavar="NOTEBOOK", help="one chapter's (default: all)")
    runs.set_defaults(action=_runs)
    book = commands.add_parser("book", help="render the book from the latest runs")
    source = book.add_mutually_exclusive_group()
    source.add_argument("--published", action="store_true", help="show the published study, and run nothing")
    book.set_defaults(action=_book)

    recompute = commands.add_parser(
        "recompute",
        help="redo part of the published study, and compare",
        description="Run a chapter with its published parameters, and say how its tables differ from the "
        "published ones, which are left alone. A whole chapter can take an hour; -p narrows it.",
    )
    recompute.add_argument("notebook", metavar="NOTEBOOK", help="the chapter, such as masking or regression")
    recompute.set_defaults(action=_recompute)

    audit = commands.add_parser("audit", help="make a style report card for your encoders")
    audit.add_argument(
        "--encoder",
        action="append",
        required=True,
        metavar="ENCODER",
        help="a model's name or folder, which may end as in '?pooling=cls&prompt=query: '; module:callable; "
        "or a file of authors' vectors; may be repeated",
    )
    audit.add_argument("--corpus", metavar="PATH", help="a file, folder or name (default: the profile's)")
    audit.add_argument(
        "--out",
        type=Path,
        default="report",
        metavar="DIR",
        help="for report.html and report.json (default: report)",
    )
    audit.add_argument("--quote", action="store_true", help="show a few documents, with their authors' names")
    audit.set_defaults(action=_audit)

    attribute = commands.add_parser(
        "attribute",
        help="name the likeliest author of each text",
        description="Give each text to the nearest author of the corpus, by the encoder, by character "
        "4-grams and by Burrows's Delta. The result is no forensic evidence.",
    )
    attribute.add_argument(
        "texts", nargs="+", type=Path, metavar="TEXTS", help="text files, folders of them, or tables of texts"
    )
    attribute.add_argument("--corpus", required=True, metavar="PATH", help="the candidates' known works")
    attribute.add_argument("--encoder", required=True, help="a model's name or folder, or module:callable")
    attribute.add_argument("--out", type=Path, metavar="FILE.csv", help="write every column there")
    attribute.add_argument(
        "--explain", type=Path, metavar="FILE.html", help="highlight each text's reasons there"
    )
    attribute.add_argument(
        "--tagger",
        default="en_core_web_sm",
        help="tells content words for --explain (default: en_core_web_sm)",
    )
    attribute.set_defaults(action=_attribute)
    for command in (audit, attribute):
        command.add_argument(
            "--trust-remote-code", action="store_true", help="run code that comes with an encoder"
        )

    train = commands.add_parser("train", help="train a UAR on your corpus")
    train.add_argument("--corpus", required=True, metavar="PATH", help="a file, folder or name")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the model")
    train.add_argument("--schema", default="unmasked", help="mask the training text, as in pertle-lite")
    train.add_argument("--share", type=float, help="the share of words that a TertLE schema masks")
    train.add_argument(
        "--held-out",
        type=float,
        default=0.3,
        metavar="SHARE",
        help="authors kept back for testing (default: 0.3)",
    )
    train.set_defaults(action=_train)

    init = commands.add_parser("init", help="lay out an editable copy of the notebooks and the book")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.set_defaults(action=_init)

    for command in (run, recompute, audit, train):
        command.add_argument(
            "-p", dest="parameter", help="set a parameter; lists and mappings are YAML", **pair
        )
    for options in (run, source, audit, train):
        options.add_argument(
            "--profile", default="starter", metavar="NAME|FILE", help="the parameters (default: starter)"
        )

    data = commands.add_parser("data", help="list, fetch and inspect corpora").add_subparsers(
        required=True, metavar="COMMAND"
    )
    data.add_parser("list", help="show the study's corpora: size, terms and state").set_defaults(action=_list)
    fetch = data.add_parser("fetch", help="build one of the study's corpora from its source")
    fetch.add_argument("name", metavar="NAME")
    fetch.add_argument("--from", dest="source", type=Path, metavar="DIR", help="a local copy of the source")
    fetch.set_defaults(action=_fetch)
    inspect = data.add_parser(
        "inspect", help="say how your own corpus is read, and what it is large enough for"
    )
    inspect.add_argument("path", type=Path, metavar="PATH")
    for command in (inspect, audit, attribute, train):
        command.add_argument("--hint", help="settle a doubt about the corpus, as in --hint text body", **pair)
    inspect.add_argument("--json", action="store_true", help="print the report as JSON")
    inspect.set_defaults(action=_inspect)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status 2 is a mistake in the input or set-up, and 1 a notebook or book that failed otherwise."""
    arguments = _parser().parse_args(argv)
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
        print(
            "stylelib: Interrupted. Finished steps are cached, so the same command resumes.", file=sys.stderr
        )
        return 130
    return 0
