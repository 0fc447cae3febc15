"""The one rule for replacing a file."""

import pytest
from damage import no_room

from stylelib import StylelibError
from stylelib.files import atomic, make_room, require_room, write_files


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_a_writer_replaces_its_own_files_and_leaves_its_others(tmp_path):
    write_files(tmp_path, {"a.csv": b"1", "b.csv": b"1"}, "attribution")
    assert write_files(tmp_path, {"a.csv": b"2"}, "attribution") == tmp_path / "a.csv"
    assert contents(tmp_path) == {"a.csv": b"2", "b.csv": b"1"}


@pytest.mark.parametrize(
    ("writer", "edit"), [("attribution", b",mine"), ("report card", b""), (None, b"mine")]
)
def test_an_edited_or_foreign_file_stops_all_writing(tmp_path, writer, edit):
    if writer:
        write_files(tmp_path, {"a.csv": b"text,words,author,margin,"}, writer)
    with (tmp_path / "a.csv").open("ab") as file:
        file.write(edit)
    before = contents(tmp_path)
    for attempt in (require_room, write_files):
        with pytest.raises(StylelibError, match=r"would be lost.* is no attribution of stylelib's"):
            attempt(tmp_path, {"new.csv": b"2", "a.csv": b"2"}, "attribution")
    assert contents(tmp_path) == before


def test_making_room_moves_only_what_is_in_the_way(tmp_path):
    write_files(site := tmp_path / "site", dict.fromkeys(["index", "pages/edited"], b"1"), "book")
    for name in ("CNAME", "pages/edited"):
        (site / name).write_bytes(b"mine")
    make_room(site, ["index", "pages/edited", "new"], "book")
    [aside] = tmp_path.glob("site-earlier-*")
    assert (contents(site), contents(aside)) == ({"index": b"1", "CNAME": b"mine"}, {"edited": b"mine"})


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(RuntimeError), atomic(tmp_path / "out") as scratch:
        scratch.write_text("new")
        raise RuntimeError
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_whole_set_removes_only_the_writers_unedited_files(tmp_path):
    write_files(tmp_path, dict.fromkeys(["index", "pages/old", "pages/edited"], b"1"), "book")
    write_files(tmp_path, {"card": b"1"}, "report card")
    for name in ("CNAME", "pages/edited"):
        (tmp_path / name).write_bytes(b"mine")
    write_files(tmp_path, {"index": b"2"}, "book", whole=True)
    write_files(tmp_path, {"card": b"2"}, "report card")
    assert contents(tmp_path) == {"index": b"2", "card": b"2", "CNAME": b"mine", "edited": b"mine"}


def test_a_full_disk_leaves_every_file_as_it_was(tmp_path):
    write_files(tmp_path, {"a": b"1", "b": b"1"}, "book")
    with no_room(1000), pytest.raises(StylelibError, match="Cannot write to"):
        write_files(tmp_path, {"a": b"2", "b": bytes(10**4)}, "book")
    assert contents(tmp_path) == {"a": b"1", "b": b"1"}


def test_a_file_in_the_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(StylelibError, match=r"out \(a file"):
        require_room(tmp_path / "out" / "deeper", ["a"], "book")
