"""Every learner on a real GPU. Without one, all of these skip."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch

from cluster import Pool
from data.snapshots import Snapshot
from matching import MatrixTraining, PaperTraining, SplitSizes
from matching.networks import FleetTask
from pipelines.matching.generation import generate_dataset, read_sources
from pipelines.matching.settings import MatchingSettings
from pipelines.rides import learners as rides
from pipelines.study.network_training import NetworkRecord, NetworkTraining
from pipelines.terminal.learners import learner
from rl.trainer import checkpoints
from sim.rides.files import load
from sim.rides.policies import Rebalance
from sim.terminal import dataset
from sim.tours.networks.task import TourTask
from sim.tours.settings import CoordinateTraining, DistanceTraining, LinkTraining

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU"),
]

STEPS = {"steps": 60, "validate_every": 30, "device": "cuda"}
ROUNDS = {"rounds": 3, "validate_every": 1, "validation_instances": 2}
NETWORKS = [MatrixTraining, PaperTraining, LinkTraining, CoordinateTraining, DistanceTraining]


@dataclass
class First:
    """A store that keeps the first snapshot, as if the job had been killed after it."""

    content: bytes | None = None

    def read(self, _):
        return self.content

    def write(self, _, content):
        self.content = self.content or content


def task_of(kind, folder):
    if kind not in (MatrixTraining, PaperTraining):
        return TourTask(kind(**STEPS, validation_instances=50))
    settings = MatchingSettings(instances=SplitSizes(train=4000, validation=200, test=10))
    return FleetTask([generate_dataset(read_sources(settings, 0), Pool(), folder)], kind(**STEPS))


def history(method, pool, device, store=None, **changes):
    values = ROUNDS | changes | {"device": device}
    if method == "td":
        problem = rides.RecordedValueTask(load(vehicles=30, requests=3000), Rebalance())
        settings = rides.RidesLearners.learner(method, **values)
    else:
        problem, settings = dataset("small"), learner(method, **values)
    rows = settings.train(problem, pool, 0, lambda *_: None, Snapshot(store, "job")).history
    return [row | {"seconds": 0} for row in rows]


def allocations():
    return torch.cuda.memory_stats(0).get("allocation.all.allocated", 0)


@pytest.mark.parametrize("kind", NETWORKS)
def test_a_network_learns_and_resumes_on_either_device(kind, tmp_path):
    task, before = task_of(kind, tmp_path), allocations()
    first, middle, last = checkpoints(task, 0, device="cuda")
    assert allocations() > before + 1000
    start, end = (NetworkRecord({}, [each.metrics]).cost for each in (first, last))
    assert end < start / 2

    [moved] = checkpoints(task, 0, middle.state, "cpu")
    assert NetworkRecord({}, [moved.metrics]).cost < start / 2
    [again] = checkpoints(task, 0, middle.state, "cuda")
    np.testing.assert_equal(again.state, last.state)


@pytest.mark.parametrize("method", ["drl", "drl-hh", "td"])
def test_the_first_updates_are_those_of_the_cpu(method, pool):
    """Later ones drift apart, since play magnifies rounding."""
    [on_gpu], [on_cpu] = (
        history(method, pool, device, rounds=1, updates_per_round=3) for device in ("cuda", "cpu")
    )
    assert on_gpu["loss"] == pytest.approx(on_cpu["loss"], rel=1e-3)


@pytest.mark.parametrize("method", ["drl", "drl-hh", "policy-iteration", "td"])
def test_a_policy_resumes_on_either_device(method, pool):
    before, from_gpu, from_cpu = allocations(), First(), First()
    on_gpu = history(method, pool, "cuda", from_gpu)
    assert allocations() > before + 1000
    history(method, pool, "cpu", from_cpu)
    assert len(history(method, pool, "cpu", from_gpu)) == len(on_gpu)
    assert len(history(method, pool, "cuda", from_cpu)) == len(on_gpu)
    np.testing.assert_equal(history(method, pool, "cuda", from_gpu), on_gpu)


@pytest.mark.parametrize("method", ["drl-hh", "td"])
def test_a_learner_goes_to_the_gpu_of_another_process(method, pool, monkeypatch):
    here = history(method, pool, "cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    before = allocations()
    np.testing.assert_equal(history(method, pool, "cuda"), here)
    assert allocations() == before


def test_a_network_goes_to_the_gpu_of_another_process(pool, tmp_path, monkeypatch):
    task = task_of(MatrixTraining, tmp_path / "data")
    *_, here = checkpoints(task, 0, device="cuda")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    training = NetworkTraining("pgn", task.settings, lambda _: task, 0)
    there = training.run(pool, lambda *_: None, Snapshot())
    assert there.history[-1] == {"step": 60, **here.metrics}


def test_trials_share_a_gpu(heuray, tmp_path):
    (tmp_path / "sweep.toml").write_text("""
        terminal.learners.drl-hh = { rounds = 4, validate_every = 1, validation_instances = 4 }
        [tune]
        stage = "terminal"
        learner = "drl-hh"
        trials = 2
        gpus_per_trial = 0.5
        space.discount = { uniform = [0.9, 0.999] }
    """)
    result = heuray("tune", "sweep.toml", "--out", "out", "--workers", 2, "--json").json["tune"]
    assert [trial["ended"] for trial in result["trials"]] == [True, True]
    assert heuray("terminal", "evaluate", "--count", 4, "--policy", result["policy"]).stdout
