"""Fetching a corpus: from a server that the test starts, and from a local copy."""

import gzip
import hashlib
import io
import tarfile
import threading
import unicodedata
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
import yaml

from stylelib import downloads
from stylelib.corpora import study
from stylelib.corpora.study import fetch, listing, load
from stylelib.errors import StylelibError

COMMIT = "0123456789" * 4
FILES = {"formal.txt": b"Good morning.\nI remain, yours.\n", "négligé.txt": "hey  there 😀\n".encode()}
TEXTS = ["Good morning.", "I remain, yours.", "hey  there 😀"]
# The fingerprint's definition, worked by hand: column by column, each value's length and bytes.
STYLES = "6:formal6:formal9:négligé"
CELLS = f"{STYLES}13:Good morning.16:I remain, yours.15:hey  there 😀{'-1:' * 6}{STYLES}"
FINGERPRINT = hashlib.sha256(CELLS.encode()).hexdigest()[:16]


def archive(files=FILES, extra=()):
    """A tar.gz as GitHub lays it out. `extra` holds further (name, content or link target) members."""
    members = [*extra, *((f"styles-{COMMIT}/data/samples/{name}", data) for name, data in files.items())]
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", encoding="utf-8") as tar:
        for name, content in members:
            member = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
            else:
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
                tar.addfile(member)
    return buffer.getvalue()


def write(folder, files=FILES):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def stored(tmp_path):
    return sorted(path.name for path in tmp_path.glob("cache/corpora/*"))


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A made-up source for `cds`, served on loopback. Each request gets the next (status, body, length)."""
    lines = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in FILES.items())
    repository = {"name": "example/styles", "commit": COMMIT, "folder": "data/samples", "patterns": ["*.txt"]}
    repository |= {"files": 2, "megabytes": 0.1, "sha256": hashlib.sha256(lines.encode()).hexdigest()}
    entry = {
        "title": "two styles",
        "creators": "This test",
        "terms": "Tests only.",
        "repositories": [repository],
    }
    counts = {"sentences": {"rows": 3}}
    (tmp_path / "sources.yml").write_text(yaml.safe_dump({"cds": entry}))
    (tmp_path / "records.yml").write_text(
        yaml.safe_dump({"cds": {"fingerprint": FINGERPRINT, "counts": counts}})
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http.asked.append(self.path)
            status, body, length = http.replies.pop(0)
            self.send_response(status)
            if length:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    http = HTTPServer(("127.0.0.1", 0), Handler)
    http.asked, http.replies = [], []
    monkeypatch.setenv("STYLELIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(study, "SOURCES", tmp_path / "sources.yml")
    monkeypatch.setattr(study, "RECORDS", tmp_path / "records.yml")
    monkeypatch.setattr(study, "ARCHIVE", f"http://127.0.0.1:{http.server_port}/{{name}}/{{commit}}")
    monkeypatch.setattr(downloads, "WAITS", (0, 0))
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
    yield http
    http.shutdown()
    http.server_close()


def test_first_use_shows_the_terms_and_downloads_once(server, tmp_path, capsys):
    server.replies = [(200, archive(), None)]
    assert "not fetched" in listing()
    assert load("cds")["text"].tolist() == TEXTS
    said = capsys.readouterr().err
    assert "This test" in said and "Tests only." in said

    assert all(part in fetch("cds") for part in ("sentences: 3 rows", FINGERPRINT))
    assert server.asked == [f"/example/styles/{COMMIT}"]
    assert stored(tmp_path) == [f"cds.{FINGERPRINT}.parquet"]
    assert all(part in listing() for part in ("3 rows", "0.1 MB", "Tests only.", "ready"))


def test_order_large_files_and_other_files_change_nothing(server):
    files = dict(reversed(FILES.items())) | {"big.txt": b"x" * 4 * 2**20, "a.md": b"x", "deep/a.txt": b"x"}
    server.replies = [(200, archive(files, [("styles/a.txt", b"x"), ("styles/data/a.txt", b"x")]), None)]
    assert "as recorded" in fetch("cds")


WHOLE = archive()
BROKEN = {
    "cut short of its length": (200, WHOLE[:100], len(WHOLE)),
    "cut with no length": (200, WHOLE[:100], None),
    "cut in the last bytes": (200, WHOLE[:-4], None),
    "not an archive": (200, b"<html>Sign in to this network</html>", None),
    "not a tar": (200, gzip.compress(b"text"), None),
    "server error": (503, b"", None),
    "too many requests": (429, b"", None),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_transfer_is_tried_again(server, fault):
    server.replies = [BROKEN[fault], (200, WHOLE, len(WHOLE))]
    assert load("cds")["text"].tolist() == TEXTS
    assert len(server.asked) == 2


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([BROKEN["cut with no length"]] * 3, "the archive arrived cut short"),
        ([(404, b"", None)], "answered 404"),
        ([(200, archive(FILES | {"formal.txt": b"Altered.\n"}), None)], "checksum of its files is wrong"),
        ([(200, archive({"formal.txt": FILES["formal.txt"]}), None)], "1 data files, not 2"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(server, tmp_path, replies, message):
    server.replies = list(replies)
    with pytest.raises(StylelibError, match=f"{message}.*--from DIR"):
        fetch("cds")
    assert len(server.asked) == len(replies)
    assert stored(tmp_path) == []


def test_a_server_that_hangs_up(server, monkeypatch):
    monkeypatch.setattr(server.RequestHandlerClass, "do_GET", lambda _: None)
    with pytest.raises(StylelibError, match="no connection to the server"):
        fetch("cds")


def test_an_archive_cannot_write_outside_its_folder(server, tmp_path):
    outside = write(tmp_path / "outside", {"kept.txt": b"mine"})
    hostile = [
        (str(outside / "absolute.txt"), b"x"),
        *((f"styles/data/samples/{'../' * depth}outside/climbed.txt", b"x") for depth in range(1, 9)),
        ("styles/data/samples/link", outside),
        ("styles/data/samples/link/through.txt", b"x"),
        ("styles/data/samples/formal.txt", outside / "kept.txt"),
    ]
    server.replies = [(200, archive(extra=hostile), None)]
    assert load("cds")["text"].tolist() == TEXTS
    assert {path.name: path.read_bytes() for path in outside.iterdir()} == {"kept.txt": b"mine"}
    assert list(tmp_path.rglob("*.txt")) == [outside / "kept.txt"]


@pytest.mark.parametrize("given", ["", "checkout", "checkout/data", "checkout/data/samples"])
def test_a_local_copy_needs_no_download(server, tmp_path, given):
    write(tmp_path / "copies/checkout/data/samples", FILES | {"big.txt": b"x" * 4 * 2**20})
    write(tmp_path / "copies/another/data/samples", {"a.txt": b"x", "b.txt": b"x"})
    assert "as recorded" in fetch("cds", tmp_path / "copies" / given)
    assert server.asked == []


def test_decomposed_file_names_give_the_same_corpus(server, tmp_path):
    copy = write(
        tmp_path / "copy", {unicodedata.normalize("NFD", name): data for name, data in FILES.items()}
    )
    assert "as recorded" in fetch("cds", copy)


def test_a_wrong_local_copy_is_refused_and_the_table_stays(server, tmp_path):
    fetch("cds", write(tmp_path / "good"))
    crlf = write(tmp_path / "crlf", {name: data.replace(b"\n", b"\r\n") for name, data in FILES.items()})
    for folder, message in [
        (crlf, f"not the pinned copy .*checksum.*check out commit {COMMIT}"),
        (write(tmp_path / "empty", {}), r"holds no data/samples/\*.txt"),
        (tmp_path / "absent", "absent holds no"),
    ]:
        with pytest.raises(StylelibError, match=message):
            fetch("cds", folder)
    assert load("cds")["text"].tolist() == TEXTS


def test_a_full_disk_is_explained(server, tmp_path, monkeypatch):
    def fail(_table, path, **_):
        path.write_bytes(b"PAR1")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", fail)
    with pytest.raises(StylelibError, match=r"No space left.*has room"):
        fetch("cds", write(tmp_path / "copy"))
    assert stored(tmp_path) == []


@pytest.mark.parametrize("again", [load, fetch])
def test_a_table_damaged_within_is_built_again(server, tmp_path, again):
    fetch("cds", write(tmp_path / "copy"))
    path = tmp_path / "cache/corpora" / stored(tmp_path)[0]
    whole = path.read_bytes()
    path.write_bytes(whole.replace(TEXTS[0].encode(), TEXTS[0].upper().encode(), 1))
    server.replies = [(200, WHOLE, None)]
    again("cds")
    assert len(server.asked) == 1 and path.read_bytes() == whole


def test_a_build_clears_only_earlier_builds(server, tmp_path):
    (folder := tmp_path / "cache/corpora").mkdir(parents=True)
    write(folder / ".cds.download" / COMMIT, {"0": b"left by a killed build"})
    for name in ("mine", "0" * 16):
        (folder / f"cds.{name}.parquet").touch()
    fetch("cds", write(tmp_path / "copy"))
    assert stored(tmp_path) == [f"cds.{FINGERPRINT}.parquet", "cds.mine.parquet"]


def test_a_build_that_differs_from_the_record_is_refused_until_it_is_recorded(server, tmp_path):
    copy = write(tmp_path / "copy")
    study.RECORDS.write_text(study.RECORDS.read_text().replace(FINGERPRINT, "f" * 16))
    with pytest.raises(StylelibError, match="not the recorded one") as refusal:
        fetch("cds", copy)
    assert "not fetched" in listing()
    study.RECORDS.write_text(str(refusal.value).partition("\n")[2])
    assert f"{FINGERPRINT}, as recorded" in fetch("cds", copy)


@pytest.mark.parametrize("call", [fetch, load])
def test_an_unknown_name_gets_the_nearest(server, call):
    with pytest.raises(StylelibError, match="did you mean 'cds'"):
        call("cdss")


def test_every_corpus_has_a_source_a_builder_and_a_record():
    sources, records = (yaml.safe_load(path.read_bytes()) for path in (study.SOURCES, study.RECORDS))
    assert list(sources) == list(study.BUILDERS) == list(records)
