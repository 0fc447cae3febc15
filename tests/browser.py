"""Opening pages in headless Chromium, each in a frame as wide as a phone and in one as wide as a laptop."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PHONE, LAPTOP = 390, 1280


def _open(address, scratch):
    """The page once its scripts have finished, and the errors on its console."""
    flags = """--headless --disable-gpu --no-first-run --disable-background-networking --disable-sync
        --disable-component-update --allow-file-access-from-files --hide-scrollbars
        --enable-logging=stderr --virtual-time-budget=60000 --dump-dom"""
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={scratch / 'profile'}"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    done = subprocess.run([*command, address], capture_output=True, text=True, timeout=600)
    return done.stdout, re.findall(r"CONSOLE.*?\] (.*(?:Uncaught|Error|error|Failed).*)", done.stderr)


def faults(pages, scratch):
    """Overflow, clipping, weak contrast, missing images, anything fetched, and errors on the console."""
    visits = json.dumps([[page.as_uri(), width] for page in pages for width in (PHONE, LAPTOP)])
    script = Path(__file__).with_name("browser.js").read_text()
    (scratch / "frames.html").write_text(f"<body><script>{script}\nvisit({visits})</script></body>")
    page, errors = _open(scratch / "frames.html", scratch)
    return json.loads(html.unescape(re.search("<body>(.*)</body>", page)[1])) + errors


def search(site, words, scratch):
    """The page of results, from the book at the address `site`."""
    return _open(f"{site}/search.html?q={words}", scratch)[0]


def open_folds(address, scratch):
    """The tables that are unfolded at `address`, those that are when it is printed, and how many fold."""
    script = """const view = this.contentWindow;
        const folds = [...view.document.querySelectorAll('figure details')];
        const open = () => folds.filter((fold) => fold.open).map((fold) => fold.parentElement.id);
        const linked = open();
        view.dispatchEvent(new Event('beforeprint'));
        document.body.textContent = JSON.stringify([linked, open(), folds.length]);"""
    (scratch / "frame.html").write_text(f'<body><iframe src="{address}" onload="{script}"></iframe></body>')
    return json.loads(re.search("<body>(.*)</body>", _open(scratch / "frame.html", scratch)[0], re.S)[1])
