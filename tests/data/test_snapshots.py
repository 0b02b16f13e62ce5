import resource
from itertools import islice

import numpy as np
import pytest

from data import InputError
from pipelines.run_folder import RunFolder


@pytest.fixture
def snapshot(tmp_path):
    return RunFolder(tmp_path, 0, every_s=0).snapshot("job")


def test_values_and_arrays_come_back(snapshot):
    records = np.array([(1, 2.5)], [("a", "i8"), ("b", "f8")])
    assert snapshot.load() is None
    snapshot.save(
        {"records": records, "more": (2**100, np.float32(0.5), [np.eye(2)], float("inf"))}
    )
    loaded = snapshot.load()
    assert loaded["records"] == records
    assert loaded["more"][:2] == [2**100, 0.5]
    assert (loaded["more"][2][0] == np.eye(2)).all()


def test_saved_results_are_not_made_again(snapshot):
    assert list(islice(snapshot.results(lambda done: "abcd"), 2)) == ["a", "b"]
    assert list(snapshot.results(lambda done: "ABCD"[len(done) :])) == ["a", "b", "C", "D"]


def test_a_failed_write_is_named_and_keeps_the_last_snapshot(snapshot, tmp_path):
    snapshot.save("first")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1]))
    try:
        with pytest.raises(
            OSError, match=r"job\.npz could not be written: .* earlier file is kept"
        ):
            snapshot.save(np.zeros(2 * 10**6))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert snapshot.load() == "first"
    assert [path.name for path in (tmp_path / "snapshots").iterdir()] == ["job.npz"]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-40], lambda b: b[:900] + b"x" + b[901:], lambda b: b""]
)
def test_a_damaged_snapshot_is_never_taken_for_whole(snapshot, tmp_path, damage):
    snapshot.save(np.zeros(500))
    path = tmp_path / "snapshots/job.npz"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        snapshot.load()
