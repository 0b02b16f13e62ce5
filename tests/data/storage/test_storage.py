import numpy as np
import pytest

from data import (
    InputError,
    read_document,
    read_tensors,
    write_document,
    write_tensors,
)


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
