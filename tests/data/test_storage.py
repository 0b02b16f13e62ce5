import numpy as np
import pytest

from data import (
    InputError,
    atomic_write,
    read_document,
    read_tensors,
    write_document,
    write_tensors,
)


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_stored_files_know_their_kind_and_version(tmp_path):
    write_document(tmp_path / "a.json", "thing", 2, {"x": 1})
    write_tensors(tmp_path / "a.safetensors", "thing", 2, {"w": np.eye(2)}, {"x": 1})
    assert read_document(tmp_path / "a.json", "thing", 2) == {"x": 1}
    assert read_tensors(tmp_path / "a.safetensors", "thing", 2)[1] == {"x": 1}
    with pytest.raises(InputError, match="version 2; this release reads version 1"):
        read_document(tmp_path / "a.json", "thing", 1)
    with pytest.raises(InputError, match="not a other file"):
        read_tensors(tmp_path / "a.safetensors", "other", 2)
    with pytest.raises(InputError, match="cannot be read"):
        read_tensors(tmp_path / "a.json", "thing", 2)
