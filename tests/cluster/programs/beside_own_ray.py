"""A user whose Ray counts a GPU that torch cannot use, and whose actor holds one of three CPUs."""

import json
import logging
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import ray
from ray import tune

from cluster import RaySettings, connect
from cluster.devices import check_request
from cluster.resources import require_free
from data import InputError
from pipelines import RunConfig, run_pipeline, run_sweep, trainable

RAYS_OWN = "_AutoscalingCoordinatorActor"  # one for all jobs that use Ray Train or Ray Data
DQN = {"rounds": 2, "decisions_per_round": 200, "updates_per_round": 4, "validation_instances": 2}
EXAMS = {"instances": ["school"], "trials": 2, "steps": 2000}
SWEEP = {"stage": "exams", "learner": "default", "space": {"heat": {"uniform": [0.1, 1]}}}


@ray.remote(num_cpus=1)
class Counter:
    count = 0

    def add(self):
        self.count += 1
        return self.count


@ray.remote
def own_data():
    import data

    return data.OWNER


def surroundings():
    actors = ray._private.state.actors().values()
    alive = [each["ActorClassName"] for each in actors if each["State"] != "DEAD"]
    groups = ray.util.placement_group_table().values()
    return {
        **os.environ,
        "folder": Path.cwd(),
        "handlers": [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)],
        "log levels": [logging.getLogger(name).level for name in ("ray", "ray.tune", "ray.rllib")],
        "actors": sorted(name for name in alive if name != RAYS_OWN),
        "groups": [each for each in groups if each["state"] != "REMOVED"],
        "free": [ray.available_resources().get(name) for name in ("CPU", "GPU")],
    }


def check_untouched():
    deadline = time.monotonic() + 20  # Ray ends actors in the background
    while (now := surroundings()) != before:
        changed = {key: now.get(key) for key in now | before if now.get(key) != before.get(key)}
        assert time.monotonic() < deadline, changed
        time.sleep(0.2)


def train(out, learners):
    learner = {"drl-hh": DQN | {"learners": learners}}
    terminal = {"learners": learner, "policies": [], "test_instances": 2}
    summary, _ = run_pipeline(
        RunConfig.checked({"stages": ["terminal"], "terminal": terminal}), out
    )
    assert Path(summary["terminal"]["small"]["trained"][0]["policy"]).exists()


def interrupt_once_trials_run():
    while not Path("stopped/snapshots/sweep.npz").exists():
        time.sleep(0.1)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def training():
    train("first", learners=1)
    check_untouched()
    with ThreadPoolExecutor(1) as thread:
        thread.submit(train, "second", learners=2).result()
    check_untouched()

    tours = {"learners": {"network": {"steps": 2, "workers": 2, "validation_instances": 4}}}
    tours |= {"methods": ["network"], "test_instances": 2}
    run_pipeline(RunConfig.checked({"stages": ["tsp"], "tsp": tours}), "together")
    check_untouched()


def sweeps():
    assert not any(each["error"] for each in run_sweep(config, "sweep")[0]["tune"]["trials"])
    check_untouched()

    long = config.override(exams=EXAMS | {"trials": 1000}, snapshot_every_s=0)
    threading.Thread(target=interrupt_once_trials_run).start()
    with pytest.raises(KeyboardInterrupt):
        run_sweep(long, "stopped")
    check_untouched()

    [result] = tune.Tuner(
        tune.with_resources(trainable("exams", "default", config), {"cpu": 1, "gpu": 1}),
        run_config=tune.RunConfig(storage_path=str(Path("own").absolute()), verbose=0),
    ).fit()
    assert result.metrics["progress_pct"] == 100


def scarcity():
    with connect() as pool:
        assert pool.workers == 2
        with pytest.raises(InputError, match=r"torch cannot use the GPU of 127\.0\.0\.1"):
            check_request("cuda", 1)
    with pytest.raises(InputError, match=r"not to 127\.0\.0\.1:1;"):
        run_pipeline(config.override(stages=["exams"], ray={"address": "127.0.0.1:1"}), "elsewhere")

    others = [Counter.remote() for _ in range(2)]
    ray.get([other.add.remote() for other in others])
    time.sleep(1)
    with connect() as pool:
        assert pool.map(lambda _: os.getpid(), [0]) == [os.getpid()]
    with connect(RaySettings(workers=1, wait_s=1)) as pool:
        with pytest.raises(InputError, match=r"gave up after 1 s .* has 3, and 0 free"):
            pool.map(abs, [0])
        with pytest.raises(InputError, match="gave up after 1 s"):
            require_free("CPU", 2, "two learners")


config = RunConfig.checked({"exams": EXAMS, "tune": SWEEP | {"trials": 2}})
signal.signal(signal.SIGINT, signal.default_int_handler)
ray.init(num_cpus=3, num_gpus=1, include_dashboard=False, object_store_memory=200_000_000)
counter = Counter.remote()
assert ray.get([counter.add.remote(), own_data.remote()]) == [1, "the user"]
time.sleep(1)
before = surroundings()

globals()[sys.argv[1]]()
print(json.dumps(ray.get([counter.add.remote(), own_data.remote()])))
