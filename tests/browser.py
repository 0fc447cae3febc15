"""Opening pages in headless Chromium, each in a frame as wide as a phone."""

import html
import json
import os
import re
import shutil
import subprocess

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

_INSPECT = """
addEventListener("load", () => {
  const faults = [];
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, name = frame.src.split("/").pop();
    if (page.documentElement.scrollWidth > frame.clientWidth) faults.push(`${name} overflows`);
    for (const image of page.images)
      if (!image.naturalWidth || !image.alt) faults.push(`${name}: no image or alt, ${image.src.slice(-60)}`);
    for (const part of page.querySelectorAll("[src], link[rel=stylesheet]"))
      if (/^http/.test(part.src || part.href)) faults.push(`${name} fetches ${part.src || part.href}`);
  }
  document.body.textContent = JSON.stringify(faults);
});
"""


def faults(pages, scratch):
    """Sideways overflow, missing images, anything fetched from the network, and errors on the console."""
    frames = "".join(f'<iframe width="375" height="700" src="{page.as_uri()}"></iframe>' for page in pages)
    (scratch / "frames.html").write_text(f"<script>{_INSPECT}</script><body>{frames}</body>")
    flags = """--headless --disable-gpu --no-first-run --disable-background-networking --disable-sync
        --disable-component-update --allow-file-access-from-files --hide-scrollbars
        --enable-logging=stderr --dump-dom"""
    command = [CHROMIUM, *flags.split(), f"--user-data-dir={scratch / 'profile'}"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    done = subprocess.run([*command, scratch / "frames.html"], capture_output=True, text=True, timeout=300)
    found = json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout)[1]))
    return found + re.findall(r"CONSOLE.*?\] (.*(?:Uncaught|Error|error|Failed).*)", done.stderr)
