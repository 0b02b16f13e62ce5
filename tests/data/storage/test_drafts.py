import errno
import fcntl
import os
import stat
from pathlib import Path

import pytest

from data import InputError, atomic_write, check_new_folder, check_output_path, written_together


def write(path, text):
    with atomic_write(path) as draft:
        draft.write_text(text)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    return path


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert contents(old.parent) == {"a.txt": "old"}


@pytest.mark.parametrize("bits", [0o600, 0o640, 0o666])
def test_a_replaced_file_and_its_draft_keep_the_mode(old, bits):
    old.chmod(bits)
    with atomic_write(old) as draft:
        assert mode(draft) == bits
        draft.write_text("new")
    assert (mode(old), old.read_text()) == (bits, "new")


@pytest.mark.parametrize("name", ["a.txt", "not there yet.txt"])
def test_a_link_is_written_through(old, name):
    link = old.with_name("link.txt")
    link.symlink_to(name)
    write(link, "new")
    assert link.is_symlink()
    assert old.with_name(name).read_text() == "new"


def test_a_read_only_file_is_refused_early_and_late(old):
    old.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        check_output_path(old)
    with pytest.raises(OSError, match="read-only; the earlier file is kept"):
        write(old, "new")
    assert contents(old.parent) == {"a.txt": "old"}


def test_what_cannot_be_written_is_found_before_the_work(old, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    for path in (tmp_path, old / "b.txt", *(tmp_path / n for n in ("pipe", "loop", "x" * 300))):
        with pytest.raises(InputError, match="cannot be written"):
            check_output_path(path)
    with pytest.raises(InputError, match="cannot be written"):
        check_new_folder(old / "run")
    with pytest.raises(InputError, match="is an input"):
        check_output_path(old, None, old)
    check_output_path(tmp_path / "new" / "b.txt")
    assert len(list(tmp_path.iterdir())) == 3


def test_the_longest_name_can_be_written(tmp_path):
    write(tmp_path / ("x" * 255), "new")
    assert contents(tmp_path) == {"x" * 255: "new"}


def test_files_appear_together(old):
    with written_together():
        write(old, "new")
        write(old.with_name("b.txt"), "new")
        assert old.read_text() == "old"
    assert contents(old.parent) == {"a.txt": "new", "b.txt": "new"}


def test_no_file_appears_if_a_later_one_fails(old):
    with pytest.raises(OSError, match="is a folder"), written_together():
        write(old, "new")
        write(old.parent, "new")
    assert contents(old.parent) == {"a.txt": "old"}


def test_a_failed_rename_puts_the_earlier_files_back(old, monkeypatch):
    rename = Path.replace

    def failing(draft, target):
        if target.name == "c.txt":
            raise PermissionError("open in a spreadsheet")
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(OSError, match=r"c\.txt could not be written"), written_together():
        for name in ("a.txt", "b.txt", "c.txt"):
            write(old.with_name(name), "new")
    assert contents(old.parent) == {"a.txt": "old"}


def pretend_macos(monkeypatch, full_fsync):
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full_fsync)


def test_a_file_and_its_new_folders_leave_the_drives_cache_on_macos(tmp_path, monkeypatch):
    flushed = set()
    pretend_macos(monkeypatch, lambda file, request: flushed.add((os.fstat(file).st_ino, request)))
    path = tmp_path / "runs" / "today" / "a.txt"
    write(path, "new")
    assert flushed == {(each.stat().st_ino, 51) for each in (path, *path.parents[:3])}


def test_only_a_file_system_with_no_full_flush_gets_a_plain_one(old, monkeypatch):
    def fail(descriptor, request):
        raise OSError(cause, os.strerror(cause))

    synced, cause = [], errno.ENOTSUP
    pretend_macos(monkeypatch, fail)
    monkeypatch.setattr(os, "fsync", synced.append)
    write(old, "new")
    assert len(synced) == 2
    cause = errno.EIO
    with pytest.raises(OSError, match="the earlier file is kept"):
        write(old, "newer")
    assert old.read_text() == "new"
