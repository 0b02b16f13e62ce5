"""Real processes are killed here, and the results must equal those of an undisturbed run."""

import os
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

from data import read_settings
from data.snapshots import Snapshot
from pipelines import RunConfig
from pipelines.run_folder import RunFolder
from pipelines.terminal.learners import learner
from sim.terminal import dataset

CONFIG = """
snapshot_every_s = 0
stages = ["exams", "terminal", "matching"]
ray = { workers = 1 }
exams = { instances = ["school"], methods = ["default"], trials = 24, steps = 500_000 }
[terminal]
test_instances = 10
policies = ["fewest-trucks"]
learners.gp = { population = 60, generations = 24, validation_instances = 20 }
learners.drl-hh = { rounds = 16, validate_every = 1, updates_per_round = 7, target_every = 10, decisions_per_round = 500, replay_size = 3000, validation_instances = 20 }
[matching]
methods = ["pgn", "greedy"]
instances = { train = 3000, validation = 20, test = 20, shard = 100 }
training = { steps = 60, validate_every = 5, imitation_share = 0.1, batch_size = 64 }
"""  # noqa: E501


def files_of(folder):
    stamps = {}
    for path in folder.glob("[sm]*/**/[!.]*.*"):
        with suppress(FileNotFoundError):
            stamps[path] = path.stat().st_mtime_ns
    return stamps


def test_ten_kills_of_the_driver_change_nothing(tmp_path, heuray, pool, study, survivors):
    (tmp_path / "config.toml").write_text(CONFIG)
    config, out = read_settings(tmp_path / "config.toml", RunConfig), tmp_path / "out"
    whole = RunFolder(tmp_path / "whole", config.seed)
    for name in config.stages:
        study(name, config.table(name), whole.path, pool)

    command = [
        Path(sys.executable).with_name("heuray"),
        "run",
        "config.toml",
        "--out",
        out,
        "--resume",
    ]
    chance, lengths, left_behind = random.Random(0), {}, []
    for _ in range(10):
        with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as run:
            seen, writes = files_of(out), chance.randint(3, 9)
            while writes and run.poll() is None:
                time.sleep(0.01)
                now = files_of(out)
                seen, writes = now, writes - (now != seen)
            time.sleep(chance.uniform(0, 0.05))
            left_behind += run.children(recursive=True)
            run.kill()
        assert run.returncode == -signal.SIGKILL
        for path in out.glob("snapshots/[!.]*.npz"):  # each is whole, and none has gone back
            state = RunFolder(out, 0).snapshot(path.stem).load()
            if path.stem.startswith("results_"):
                _, state = state
            length = len(state.get("history", ()) if isinstance(state, dict) else state)
            assert length >= lengths.get(path, 0)
            lengths[path] = length
    assert heuray("run", "--out", out, "--resume", "--json").json.keys() >= set(config.stages)

    assert not survivors(left_behind)
    assert not list(out.rglob(".*"))
    for path in (
        *whole.path.glob("policies/*"),
        *whole.path.glob("**/train/*"),
        whole.path / "pgn.safetensors",
    ):
        assert path.read_bytes() == (out / path.relative_to(whole.path)).read_bytes(), path
    for path in whole.path.glob("metrics/*"):
        one, other = (
            pd.read_parquet(p).drop(columns=["seconds", "us_per_instance"], errors="ignore")
            for p in (path, out / "metrics" / path.name)
        )
        pd.testing.assert_frame_equal(one, other, obj=path.name)


@pytest.mark.slow
def test_sigterm_ends_a_run_as_ctrl_c_does_and_it_resumes(tmp_path, heuray, survivors):
    (tmp_path / "config.toml").write_text(
        'snapshot_every_s = 0\nstages = ["terminal"]\nray = { workers = 1 }\n'
        '[terminal]\ntest_instances = 10\npolicies = ["fewest-trucks"]\n'
        "learners.gp = { population = 60, generations = 24, validation_instances = 20 }\n"
    )
    command = [Path(sys.executable).with_name("heuray"), "run", "config.toml", "--out", "out"]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not any(tmp_path.glob("out/snapshots/[!.]*")):
            time.sleep(0.01)
        started = run.children(recursive=True)
        run.terminate()
        said = run.communicate(timeout=60)[1]
    assert run.returncode == 130
    assert "SIGTERM" not in said
    assert "Traceback" not in said
    assert not survivors(started)
    assert "terminal" in heuray("run", "--out", "out", "--resume", "--json").json


@pytest.mark.parametrize(
    "settings",
    [
        learner("gp", population=60, generations=4),
        learner("drl-hh", rounds=4, validate_every=1, updates_per_round=3),
    ],
    ids=["fitness", "rollouts"],
)
def test_killed_actors_change_nothing(pool, settings):
    killed = []

    def kill_one(step, selection):
        if step == 2:
            killed.extend(pool.map(lambda _: os.getpid(), [0]))
            os.kill(killed[0], signal.SIGKILL)

    calm, disturbed = (
        settings.train(dataset("small"), pool, 0, progress, Snapshot()).history
        for progress in (lambda *_: None, kill_one)
    )
    assert killed
    assert [row | {"seconds": 0} for row in calm] == [row | {"seconds": 0} for row in disturbed]


def test_several_dqn_learners_learn_what_one_does_on_loopback(pool):
    def trained(learners):
        def watch(*_):
            ours = {process.pid for process in psutil.Process().children(recursive=True)}
            hosts.update(c.laddr.ip for c in psutil.net_connections() if c.pid in ours)

        settings = learner(
            "drl-hh", rounds=2, validate_every=1, updates_per_round=10, priority_exponent=0
        ).override(learners=learners, validation_instances=10)
        history = settings.train(dataset("small"), pool, 0, watch, Snapshot()).history
        return [row["loss"] for row in history]

    hosts = set()
    # The mean of the halves' gradients is the whole batch's, so only rounding differs.
    assert trained(2) == pytest.approx(trained(1), rel=1e-4)
    assert hosts
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
