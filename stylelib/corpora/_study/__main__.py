"""Rebuild corpora from local copies and record their fingerprints, after a change to their cleaning."""

import argparse
from pathlib import Path

import yaml

from stylelib.corpora._study import names, store
from stylelib.errors import StylelibError

_HEADER = """\
# Each corpus's fingerprint, and the authors and rows that each filter leaves.
# Written by `python -m stylelib.corpora._study DIR`.
"""


def record(name: str, folder: Path) -> str:
    """Rebuild one corpus into the cache, record it, and say whether it changed."""
    table, new = store.build(name, folder)
    old = store.records()
    ordered = {each: new if each == name else old[each] for each in names() if each in {name, *old}}
    text = yaml.safe_dump(ordered, sort_keys=False, default_flow_style=None, width=110)
    store.RECORDS.write_text(_HEADER + text, encoding="utf-8")
    store.save(name, table, new)
    return f"{name}: {new['fingerprint']}, {'unchanged' if new == old.get(name) else 'changed'}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m stylelib.corpora._study", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that holds checkouts of the repositories")
    parser.add_argument("names", nargs="*", help="the corpora to rebuild (default: all)")
    arguments = parser.parse_args()
    try:
        for corpus in arguments.names or names():
            print(record(corpus, arguments.folder), flush=True)
    except StylelibError as error:
        parser.exit(2, f"{error}\n")
