import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cluster import Pool
from data import InputError, read_settings
from data.snapshots import Snapshot
from pipelines import RunConfig
from pipelines.run_folder import RunFolder
from pipelines.tune.subjects import base_settings, changed, config_with, prepare_subject
from pipelines.tune.sweep import draw_trials

SWEEP = """
snapshot_every_s = 0
exams = { instances = ["school"], trials = 8, steps = 600_000 }
[tune]
stage = "exams"
learner = "default"
trials = 8
space.heat = { log_uniform = [0.0001, 50] }
space.moves.swap = { uniform = [0, 500] }
"""


def test_a_sweep_stops_poor_trials_and_survives_a_kill(tmp_path, heuray):
    (tmp_path / "sweep.toml").write_text(SWEEP)
    command = ["tune", "sweep.toml", "--out", "out", "--workers", "2"]
    snapshot, ended = RunFolder(tmp_path / "out", 0).snapshot("sweep"), []
    with subprocess.Popen(
        [Path(sys.executable).with_name("heuray"), *command], cwd=tmp_path
    ) as run:
        while len(ended) < 2 and run.poll() is None:
            time.sleep(0.05)
            ended = [trial for trial in snapshot.load() or () if trial["ended"]]
        run.kill()
    assert 2 <= len(ended) < 8
    result = heuray(*command, "--resume", "--json").json["tune"]
    trials, best = result["trials"], result["trials"][result["best_trial"]]
    assert [trial["ended"] for trial in trials] == [True] * 8
    assert all(trial["curve"] in [each["curve"] for each in trials] for trial in ended)
    stopped = [trial for trial in trials if trial["progress_pct"] < 100]
    assert stopped
    assert all(trial["curve"][-1] > best["curve"][len(trial["curve"]) - 1] for trial in stopped)
    tuned = read_settings(Path(result["best_config"]), RunConfig).exams.methods["tuned"]
    assert tuned.heat == best["values"].get("heat", 0.15)


SMALL = {
    "terminal": {"learners": {
        "gp": {"population": 20, "generations": 2},
        "drl-ga-hh": {"rounds": 1, "decisions_per_round": 100, "validation_instances": 2},
    }},
    "matching": {"instances": {"train": 99, "validation": 9, "test": 1}, "training": {"steps": 2}},
    "tsp": {"learners": {"dbpn": {"steps": 2, "validation_instances": 4}}},
}  # fmt: skip


@pytest.mark.parametrize(
    ("stage", "name", "key", "value"),
    [
        ("terminal", "gp", "population", 30),
        ("terminal", "drl-ga-hh", "network.ga.generations", 2),
        ("matching", "pgn", "width", 8),
        ("tsp", "dbpn", "activation", "relu"),
    ],
)
def test_every_kind_of_learner_can_be_tuned_and_then_run(pool, tmp_path, stage, name, key, value):
    config, reports = RunConfig.checked(SMALL), []
    subject = prepare_subject(config, stage, name)(Pool(), tmp_path)
    for shard in tmp_path.glob("*/*.parquet"):
        shard.unlink()  # a trial may be on a node that cannot see them
    settings = changed(subject.base, {key: value})
    subject.train(settings, "cpu", Snapshot(), lambda *report: reports.append(report))
    assert reports[-1][0] == 1
    ready = RunConfig.checked(
        json.loads(config_with(config, stage, name, settings).model_dump_json())
    )
    assert base_settings(ready, stage, name) == settings != subject.base


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"hat": {"uniform": [0, 1]}}, "did you mean 'heat'"),
        ({"heat": {"uniform": [1, 0]}}, "the lower end comes first"),
        ({"heat": {"choice": [-1]}}, "greater than 0"),
        ({"validation_instances": {"choice": [1]}}, "the same in all trials"),
    ],
)
def test_a_bad_space_is_refused(space, message):
    with pytest.raises(InputError, match=message):
        config = RunConfig.checked(
            {"tune": {"stage": "exams", "learner": "default", "space": space}}
        )
        draw_trials(config.tune, base_settings(config, "exams", "default"), 0)


def test_a_trainable_works_in_a_users_own_tuner(tmp_path):
    example = Path(__file__).parents[2] / "examples/own_tuner.py"
    output = subprocess.check_output([sys.executable, example], cwd=tmp_path, text=True)
    assert "The best: {'heat': 0.15}" in output
