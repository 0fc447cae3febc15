"""The `stylelib` command. Each action is a function that is imported on use, so that `--help` is instant."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def _parser() -> argparse.ArgumentParser:
    about = "Test whether text embeddings capture writing style."
    parser = argparse.ArgumentParser(prog="stylelib", description=about)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: str, summary: str, group: Any = commands) -> argparse.ArgumentParser:
        """`action` takes the command's arguments by name, and gives what to print."""
        added = group.add_parser(name, help=summary, description=summary)
        added.set_defaults(action=action)
        return added

    run = command("run", "runs.execute:run_notebooks", "run notebooks through papermill")
    run.add_argument("names", nargs="*", metavar="NOTEBOOK", help="(default: the five experiments)")
    run.add_argument("--check", action="store_true", help="run nothing, but list what is missing")
    run.add_argument("--jobs", type=int, default=1, metavar="N", help="run so many at a time (default: 1)")

    runs = command("runs", "runs.results:list_runs", "list your runs, with the parameters that differ")
    runs.add_argument("notebook", nargs="?", metavar="NOTEBOOK", help="one chapter's (default: all)")

    page = command("book", "runs.book:build_book", "render the book from the latest runs")
    book = page.add_mutually_exclusive_group()
    book.add_argument("--published", action="store_true", help="show the published study, and run nothing")

    recompute = command("recompute", "runs.execute:recompute", "rerun a published chapter, and compare")
    recompute.add_argument("notebook", metavar="NOTEBOOK", help="a whole one can take an hour; -p narrows it")

    audit = command("audit", "runs.commands:audit", "make a style report card for your encoders")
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

    attribute = command(
        "attribute",
        "attribution.attributing:attribute_command",
        "say which candidate wrote each text, if any (no proof)",
    )
    verify = command(
        "verify",
        "attribution.verifying:verify_command",
        "weigh the evidence that one author wrote each text (no proof)",
    )
    for each in (attribute, verify):
        each.add_argument("paths", nargs="+", type=Path, metavar="TEXTS", help="files, folders or tables")
        each.add_argument("--corpus", required=True, metavar="PATH", help="the writers' known works")
        each.add_argument("--encoder", help="a model or module:callable (default: count 4-grams and words)")
        each.add_argument("--out", type=Path, metavar="FILE.csv", help="write every column there")
    verify.add_argument("--author", required=True, metavar="NAME", help="one of the corpus's authors")
    attribute.add_argument("--background", metavar="PATH", help="works of the same kind by other writers")
    attribute.add_argument("--explain", type=Path, metavar="FILE.html", help="highlight the reasons there")
    attribute.add_argument("--tagger", default="en_core_web_sm", help="tells content words for --explain")

    embed = command("embed", "embedding.page:embed_command", "write a corpus's vectors, and map them")
    embed.add_argument("path", metavar="PATH", help="a corpus, or texts with no authors")
    embed.add_argument("--out", type=Path, required=True, metavar="DIR", help="for map.html and vectors.csv")
    embed.add_argument("--encoder", default="style", help="a model or module:callable (default: style)")
    embed.add_argument(
        "--by",
        choices=("work", "author", "text"),
        help="what gets a vector (default: work, but author beyond 20,000 works, and text with no authors)",
    )

    train = command("train", "runs.commands:train", "train a UAR on your corpus")
    train.add_argument("--corpus", required=True, metavar="PATH", help="a file, folder or name")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder for the model")
    train.add_argument("--schema", default="unmasked", help="mask the training text, as in pertle-lite")
    train.add_argument("--share", type=float, help="the share of words that a TertLE schema masks")
    train.add_argument("--held-out", type=float, default=0.3, help="the share of authors (default: 0.3)")

    init = command("init", "runs.book:lay_out", "lay out an editable copy of the notebooks and the book")
    init.add_argument("folder", type=Path, metavar="DIR")

    data = command("data", "", "list, fetch and inspect corpora")
    group = data.add_subparsers(required=True, metavar="COMMAND")
    command("list", "corpora.study:listing", "show the study's corpora: size, terms and state", group)
    fetch = command("fetch", "corpora.study:fetch", "build one of the study's corpora from its source", group)
    fetch.add_argument("name", metavar="NAME")
    fetch.add_argument("--from", dest="source", type=Path, metavar="DIR", help="a local copy of the source")
    inspect = command("inspect", "corpora.catalogue:inspect_command", "say how your corpus is read", group)
    inspect.add_argument("path", type=Path, metavar="PATH")
    inspect.add_argument("--json", dest="as_json", action="store_true", help="print the report as JSON")

    pair: dict[str, Any] = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "VALUE")}
    for each in (run, recompute, audit, train):
        each.add_argument("-p", dest="overrides", help="set a parameter; lists and mappings are YAML", **pair)
    for each in (inspect, audit, attribute, verify, embed, train):
        each.add_argument("--hint", dest="hints", help="how to read the corpus, as in: text body", **pair)
    for each in (audit, attribute, verify, embed):
        each.add_argument("--trust-remote-code", action="store_true", help="run an encoder's own code")
    for options in (run, book, audit, train):
        options.add_argument("--profile", default="starter", metavar="NAME|FILE", help="(default: starter)")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status 2 is a mistake in the input or set-up, and 1 a notebook or book that failed otherwise."""
    arguments = vars(_parser().parse_args(argv))
    from stylelib.errors import RunFailed, StylelibError

    if "hints" in arguments:
        arguments["hints"] = dict(arguments["hints"])
    if not sys.stderr.isatty():  # A log cannot be redrawn, so it keeps every state of a progress bar.
        os.environ.setdefault("TQDM_MININTERVAL", "60")
    try:
        if answer := pkgutil.resolve_name(f"stylelib.{arguments.pop('action')}")(**arguments):
            print(answer)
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
