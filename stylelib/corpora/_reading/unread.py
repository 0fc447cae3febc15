"""Formats that have no reader here. Each is named, with what to give in its place."""

import re

from stylelib.corpora._reading.files import File
from stylelib.errors import StylelibError

_EXPORT = "export the authors and their texts as a table, such as a CSV file with the columns author and text"
_BY_SUFFIX = {
    **dict.fromkeys((".docx", ".doc", ".odt", ".rtf"), "a document of Word or another word processor"),
    **dict.fromkeys((".mbox", ".eml", ".emlx", ".msg", ".pst"), "mail"),
}
_BY_START = {
    rb"\xd0\xcf\x11\xe0": "an old Office file or has a password: save it as xlsx or CSV",
    rb"%PDF": "a PDF: save its text as a .txt file",
    rb"version https://git-lfs": "only a pointer to a file in Git LFS: run `git lfs pull`",
    rb"(?s:.{257})ustar": "a tar archive: unpack it, and give the folder",
}
# An mbox's first line, or a block of headers with a sender's address.
_MAIL = re.compile(r"From \S+ +\w{3} \w{3} .*\n[\w-]+: |(?=.*\n[\w-]+: )(?:[\w-]+:.*\n|[ \t].*\n)*From: .*@")
# A time and a sender, as WhatsApp and IRC write them.
_MESSAGE = re.compile(
    r"^\[?(?:\d+[/.-]\d+[/.-]\d+,? |(?<=\[))\d\d?[:.]\d\d[\d:. APMapm]*(?:\] |- )(<[^>\n]+>|[^:\n]{1,40}:) ",
    re.M,
)


def refuse_unread(file: File) -> None:
    """Stop at a file whose name or first bytes show such a format."""
    if file.suffix in _BY_SUFFIX:
        raise StylelibError(f"{file.label} is {_BY_SUFFIX[file.suffix]}, which is not read: {_EXPORT}.")
    head = file.head(512)
    for start, problem in _BY_START.items():
        if re.match(start, head):
            raise StylelibError(f"{file.label} is {problem}.")


def refuse_messages(file: File, otherwise: str = "") -> None:
    """Stop at mail or a chat in plain text, whose headers and other voices would pass for one author's."""
    # These patterns are in ASCII, which reads alike in any encoding once UTF-16's zeros are gone.
    start = file.head(8192).replace(b"\0", b"").decode("ascii", "ignore").lstrip()
    senders = _MESSAGE.findall(start)
    if _MAIL.match(start):
        raise StylelibError(f"{file.label} is mail, which is not read: {_EXPORT}{otherwise}.")
    if len(set(senders)) > 1 and _MESSAGE.search("\n".join(start.split("\n")[:5])):
        raise StylelibError(f"{file.label} is a chat export, which is not read: {_EXPORT}{otherwise}.")
