"""A cluster without an autoscaler, whose nodes come and go. The head has no CPU."""

import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
import ray
from ray.cluster_utils import Cluster

from cluster import Pool, RaySettings, connect
from cluster.deaths import MAX_DEATHS
from data import InputError
from data.snapshots import Snapshot
from pipelines.bench import sleeper
from rl import learner
from sim.decisions.own.reading import read_problem


def add_node(cpus):
    return cluster.add_node(num_cpus=cpus, object_store_memory=100_000_000)


def wait_until(condition):
    deadline_s = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline_s, "it did not happen in time"
        time.sleep(0.1)


def meet(_, folder, count):
    """A barrier: it returns once `count` workers run it at the same time."""
    (folder / f"{ray.get_runtime_context().get_node_id()}.{os.getpid()}").touch()
    wait_until(lambda: len(list(folder.iterdir())) >= count)


def nodes_of_meeting(pool, name, count):
    """The tasks' answers would not show these: a backup copy may answer for one that waited."""
    folder = Path(name).absolute()
    folder.mkdir()
    pool.map(meet, range(count), folder, count)
    return [each.stem for each in folder.iterdir()]


def losing_idle_workers():
    many = MAX_DEATHS + 1
    doomed = add_node(many)
    with connect() as pool:
        assert set(nodes_of_meeting(pool, "all", many)) == {doomed.node_id}
        cluster.remove_node(doomed, allow_graceful=False)
        wait_until(lambda: not ray.cluster_resources().get("CPU"))  # now each call fails at once
        add_node(1)
        assert pool.map(abs, [-1]) == [1]
        assert pool.map(abs, range(-20, 0)) == list(range(20, 0, -1))


def losing_busy_workers():
    def node_unless_doomed(_, doomed_id, folder):
        if ray.get_runtime_context().get_node_id() == doomed_id:
            (folder / str(os.getpid())).touch()
            time.sleep(600)
        return ray.get_runtime_context().get_node_id()

    doomed = add_node(2)
    folder = Path("busy").absolute()
    folder.mkdir()
    with connect() as pool, ThreadPoolExecutor(1) as thread:
        work = thread.submit(pool.map, node_unless_doomed, range(5), doomed.node_id, folder)
        wait_until(lambda: len(list(folder.iterdir())) == 2)
        cluster.remove_node(doomed, allow_graceful=False)
        spare = add_node(1)
        assert work.result() == [spare.node_id] * 5


def joining_late():
    with pytest.raises(InputError, match="gave up after 1 s of waiting for 1 CPU"):
        connect(RaySettings(wait_s=1)).__enter__()

    first = add_node(1)
    with connect() as pool, ThreadPoolExecutor(1) as thread:
        assert pool.workers == 1
        meeting = thread.submit(nodes_of_meeting, pool, "two", 2)
        wait_until(lambda: any(Path().glob("two/*")))
        second = add_node(1)  # while the pool waits for its only worker
        assert set(meeting.result()) == {first.node_id, second.node_id}
        assert pool.workers == 2

    def with_three_workers():
        with connect(RaySettings(workers=3)) as pool:
            return nodes_of_meeting(pool, "three", 3)

    def is_waiting():
        groups = ray.util.placement_group_table().values()
        return any(group["state"] == "PENDING" for group in groups)

    with ThreadPoolExecutor(1) as thread:
        meeting = thread.submit(with_three_workers)
        wait_until(lambda: meeting.done() or is_waiting())
        third = add_node(1)
        assert set(meeting.result()) == {first.node_id, second.node_id, third.node_id}


def failing_at_random():
    """At each of a training's first validations, the next episodes are already being played."""
    problem, rng = read_problem(sleeper.__file__), random.Random(0)
    nodes = [add_node(2), add_node(2)]

    def kill_a_worker():
        [node] = rng.choice(nodes).all_processes["raylet"]
        children = psutil.Process(node.process.pid).children(recursive=True)
        workers = [each for each in children if "ray::Worker" in "".join(each.cmdline())]
        if workers:
            rng.choice(workers).kill()
        return bool(workers)

    def replace_a_node():
        cluster.remove_node(nodes.pop(rng.randrange(2)), allow_graceful=False)
        nodes.append(add_node(2))
        return True

    def disturb(*_):
        time.sleep(rng.uniform(0, 0.2))
        if failures and failures[-1]():
            failures.pop()

    sizes = {"validate_every": 1, "validation_instances": 4, "survey_episodes": 2}
    sizes |= {"from_rules": False, "keeps_best_rule": False}
    for settings in (
        learner("es", generations=8, pairs=2, instances=1, **sizes),
        learner("drl", rounds=8, decisions_per_round=40, plays=2, n_step=1, **sizes),
    ):
        failures = rng.sample([kill_a_worker] * 3 + [replace_a_node], 4)
        with connect(RaySettings(workers=4)) as pool:
            disturbed = settings.train(problem, pool, 0, disturb, Snapshot())
            calm = settings.train(problem, Pool(), 0, lambda *_: None, Snapshot())
        assert not failures
        curves = [[row | {"seconds": 0} for row in each.history] for each in (disturbed, calm)]
        np.testing.assert_equal(*curves)
        assert len({row["cost_saved_pct"] for row in calm.history}) > 1
        np.testing.assert_equal(dict(disturbed.policy.weights), dict(calm.policy.weights))


head = {"num_cpus": 0, "include_dashboard": False, "object_store_memory": 100_000_000}
cluster = Cluster(initialize_head=True, head_node_args=head)
try:
    ray.init(cluster.address)
    globals()[sys.argv[1]]()  # the argument names one of the scenarios above
finally:
    ray.shutdown()
    cluster.shutdown()
