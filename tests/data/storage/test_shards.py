import numpy as np
import pandas as pd
import pytest

from data import InputError
from data.storage.shards import read_shard, shard_bytes

ARRAYS = {"count": np.arange(400), "point": np.random.default_rng(0).random((400, 3, 2))}


@pytest.fixture
def shard(tmp_path):
    (tmp_path / "a.parquet").write_bytes(shard_bytes("sample", 1, ARRAYS))
    return tmp_path / "a.parquet"


def test_arrays_come_back_with_their_shapes_and_types(shard):
    for name, array in read_shard(shard, "sample", 1).items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)


def test_pandas_reads_one_row_per_entry(shard):
    assert pd.read_parquet(shard)["count"].tolist() == list(range(400))


@pytest.mark.parametrize(
    ("kind", "version", "message"), [("other", 1, "not a other file"), ("sample", 2, "version 1")]
)
def test_another_format_is_refused(shard, kind, version, message):
    with pytest.raises(InputError, match=message):
        read_shard(shard, kind, version)


@pytest.mark.parametrize("damage", [lambda b: b[:-20], lambda b: b[:9000] + bytes(8) + b[9008:]])
def test_a_damaged_shard_is_refused(shard, damage):
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(InputError, match=r"a\.parquet: cannot be read"):
        read_shard(shard, "sample", 1)
