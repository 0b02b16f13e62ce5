import os

from data.storage import drafts
from data.storage.mirror import Mirror


def test_a_copy_to_a_file_uri_is_flushed_before_it_appears(tmp_path, monkeypatch):
    local, stored = tmp_path / "local", tmp_path / "stored"
    (local / "snapshots").mkdir(parents=True)
    (local / "snapshots/state").write_text("whole")
    copy = stored / "snapshots/state"
    flushed = []  # each inode, and whether the copy had appeared by then

    def flush(descriptor):
        flushed.append((os.fstat(descriptor).st_ino, copy.exists()))

    monkeypatch.setattr(drafts, "flush_to_disk", flush)
    Mirror(stored.as_uri(), local).upload()
    assert copy.read_text() == "whole"
    assert (copy.stat().st_ino, False) in flushed
    assert (copy.parent.stat().st_ino, True) in flushed
