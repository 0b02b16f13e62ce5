import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import ray
import torch
from ray import tune
from ray.tune.schedulers import PopulationBasedTraining

from cluster.waiting import waiting_at_most
from data import InputError, random_seed, read_settings
from data.snapshots import Snapshot
from pipelines import RunConfig, run_sweep, trainable
from pipelines.registry import description_of
from pipelines.run_folder import RunFolder
from pipelines.tune import running
from pipelines.tune.subject import Subject
from pipelines.tune.sweep import Sweep
from pipelines.tune.trainable import checkpointed_trial
from rl import load_policy
from rl.policy_files import read_policy
from sim.decisions import Formula
from sim.decisions.own.reading import read_problem

BIN_PACKING = Path(__file__).parents[2] / "examples/bin_packing.py"

SWEEP = """
snapshot_every_s = 0
exams = { instances = ["school"], trials = 8, steps = 600_000 }
[tune]
stage = "exams"
learner = "default"
trials = 8
searcher = "optuna"
space.heat = { log_uniform = [0.0001, 50] }
space.moves.swap = { uniform = [0, 500] }
"""


@pytest.mark.slow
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
    assert best["progress_pct"] == 100
    for trial in stopped:  # by one that reached the rung before it, which need not be the best
        rung = len(trial["curve"]) - 1
        went_on = [each["curve"][rung] for each in trials if len(each["curve"]) > rung + 1]
        assert trial["curve"][rung] > min(went_on)
    tuned = read_settings(Path(result["best_config"]), RunConfig).exams.methods["tuned"]
    assert tuned.heat == best["values"].get("heat", 0.15)


GP = {"population": 6, "generations": 4, "instances": 1, "validation_instances": 4}
DQN = {"rounds": 2, "validate_every": 1, "decisions_per_round": 100, "validation_instances": 2}
SMALL = {
    "terminal": {"learners": {
        "gp": GP, "drl-hh": DQN | {"updates_per_round": 2}, "drl-ga-hh": DQN | {"rounds": 1},
    }},
    "matching": {"instances": {"train": 99, "validation": 9, "test": 1}, "training": {"steps": 2}},
    "tsp": {"learners": {"dbpn": {"steps": 2, "validation_instances": 4}}},
    "exams": {"instances": ["school"], "trials": 2, "steps": 100},
    "own": {"file": BIN_PACKING, "learners": {"gp": GP}},
}  # fmt: skip


def subject_of(stage, name, config=SMALL):
    return Subject(description_of(stage)(RunConfig.checked(config).table(stage), 0), name)


def sweep_of(folder=None, stage="exams", learner="default", **settings):
    config = RunConfig.checked(SMALL | {"tune": {"stage": stage, "learner": learner} | settings})
    sweep = Sweep(config.tune, subject_of(stage, learner))
    if folder:
        sweep.keep_in(RunFolder(folder, 0))
    return sweep


def test_nested_dotted_and_numpy_values_change_a_learners_settings():
    values = {"network": {"ga.generations": np.int64(2)}, "optimiser": np.str_("rmsprop")}
    settings = subject_of("terminal", "drl-ga-hh").settings_with(values)
    assert (settings.network.ga.generations, settings.optimiser) == (2, "rmsprop")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"space": {"hat": {"uniform": [0, 1]}}}, "did you mean 'heat'"),
        ({"space": {"heat": {"uniform": [1, 0]}}}, "the lower end comes first"),
        ({"space": {"heat": {"choice": [-1]}}}, "greater than 0"),
        ({"space": {"validation_instances": {"choice": [1]}}}, "the same in all trials"),
        ({"scheduler": "pbt"}, "cannot go on with another heat"),
        ({"scheduler": "pbt", "searcher": "optuna"}, "nothing to learn from"),
    ],
)
def test_a_bad_sweep_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        sweep_of(**{"space": {"heat": {"uniform": [1, 2]}}} | settings)


def test_optuna_closes_in_on_the_best_value_even_if_resumed_before_each_trial(tmp_path):
    space = {"heat": {"uniform": [1, 100]}, "moves": {"choice": [{"swap": 1}, {"swap": 2}]}}

    def misses(searcher):
        for _ in range(30):
            sweep = sweep_of(tmp_path / searcher, space=space, trials=30, searcher=searcher)
            trial = sweep.start_next()
            sweep.record(trial.number, 100, abs(trial.values.get("heat", 0) - 70))
            sweep.stopped(trial.number)
        assert sweep.trials[0].values == {}
        return np.median([trial.cost for trial in sweep.trials[15:]])

    assert misses("optuna") < misses("random") / 2


def test_the_worst_of_a_population_goes_on_from_the_best(tmp_path):
    space = {"discount": {"uniform": [0.9, 1]}, "network.hidden": {"choice": [[4, 4], [8, 8]]}}
    sweep = sweep_of(tmp_path, "terminal", "drl-hh", space=space, trials=4, scheduler="pbt")
    for cost in (9, 5, 1, 3):
        number = sweep.start_next().number
        sweep.folder.snapshot(f"trial_{number}").save(f"weights of {number}")
        sweep.record(number, 25, cost)
        sweep.stopped(number)
    sweep = sweep_of(tmp_path, "terminal", "drl-hh", space=space, trials=4, scheduler="pbt")
    assert sweep.start_next().until_pct == 50
    states = [sweep.folder.snapshot(f"trial_{number}").load() for number in range(4)]
    assert states == [f"weights of {number}" for number in (0, 2, 2, 3)]
    base, heir, donor, _ = (trial.values for trial in sweep.trials)
    assert base == {}
    assert heir["network.hidden"] == donor["network.hidden"]
    assert 0.9 <= heir["discount"] <= 1
    assert heir["discount"] != donor["discount"]


def test_a_population_of_a_users_problem_leaves_its_policy(pool, tmp_path, monkeypatch):
    pool.release()
    monkeypatch.chdir(tmp_path)  # a trial works in another folder, where these names mean nothing
    shutil.copy(BIN_PACKING, "bins.py")
    Formula.parse("room").save(Path("first.json"))
    gp = GP | {"start_from": "first.json", "from_rules": False}
    space = {"mutation": {"uniform": [0.1, 0.6]}}
    settings = {"stage": "own", "learner": "gp", "trials": 2, "space": space, "scheduler": "pbt"}
    config = RunConfig.checked(
        {"own": {"file": "bins.py", "learners": {"gp": gp}}, "tune": settings}
    )
    result = run_sweep(config, "out")[0]["tune"]
    assert [[x for x, _ in trial["curve"]] for trial in result["trials"]] == [[25, 50, 75, 100]] * 2
    problem, policy = read_problem("bins.py"), Path(result["policy"])
    instances = problem.draw("validation", 4, random_seed(0, "training", 0))
    own, first = (
        e.run(instances)["cost"] for e in (read_policy(policy), problem.rule("first-fit"))
    )
    cost = result["trials"][result["best_trial"]]["cost"]
    assert 100 * (own.mean() / first.mean() - 1) == pytest.approx(cost)

    # The first release's folders have no policies, and fewer facts about each trial.
    content, snapshot = policy.read_bytes(), RunFolder(Path("out"), 0).snapshot("sweep")
    keys = "values", "curve", "ended", "error"
    snapshot.save([{key: trial[key] for key in keys} for trial in snapshot.load()])
    for path in (policy, *Path("out/snapshots").glob("policy_*")):
        path.unlink()
    assert run_sweep(config, "out", resume=True)[0]["tune"]["policy"] == str(policy)
    assert result["best_trial"] or policy.read_bytes() == content


def test_a_sweep_with_no_node_left_gives_up(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "require_free", lambda *_: None)  # the GPU was there at the start
    sweep = sweep_of(tmp_path, space={"heat": {"uniform": [1, 2]}}, gpus_per_trial=1)
    assert "GPU" not in ray.cluster_resources()
    with waiting_at_most(1), pytest.raises(InputError, match="gave up after 1 s"):
        running.run_trials(sweep, lambda: 1)


def test_a_trial_goes_on_from_the_weights_of_its_checkpoint(pool, tmp_path, monkeypatch):
    subject, kept = subject_of("terminal", "drl-hh"), []

    def keep(metrics, checkpoint):
        kept.append(Path(checkpoint.to_directory(tmp_path / str(len(kept)))))

    def weights(folder):
        state = Snapshot(Folder(folder), "snapshot.npz").load()
        return state["algorithm"]["learner"]["rl_module"]["default_policy"]

    def draws():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    monkeypatch.setattr(tune, "report", keep)
    monkeypatch.setattr(tune, "get_checkpoint", lambda: kept and tune.Checkpoint(kept[0]))
    before = draws()
    checkpointed_trial({}, subject)
    assert draws() == before
    checkpointed_trial({"learning_rate": [1e-12, 1e-12], "priority_exponent": 0.5}, subject)
    donor, trained_on, frozen = map(weights, kept)
    assert all(np.allclose(donor[name], frozen[name]) for name in donor)
    assert not all(np.allclose(donor[name], trained_on[name]) for name in donor)
    with pytest.raises(InputError, match=r"with another network\.hidden"):
        checkpointed_trial({"network.hidden": [4, 4]}, subject)


def test_tunes_own_pbt_exploits_and_its_best_checkpoint_has_a_policy(pool, tmp_path):
    pool.release()
    scheduler = PopulationBasedTraining(
        "progress_pct",
        perturbation_interval=60,
        hyperparam_mutations={"tournament": [7]},
        synch=True,
    )
    gp = GP | {"from_rules": False}
    config = RunConfig.checked({"own": {"file": BIN_PACKING, "learners": {"gp": gp}}})
    results = tune.Tuner(
        trainable("own", "gp", config),
        param_space={"tournament": 2, "population": tune.grid_search([2, 20])},
        tune_config=tune.TuneConfig(
            metric="cost", mode="min", scheduler=scheduler, reuse_actors=True
        ),
        run_config=tune.RunConfig(storage_path=str(tmp_path), verbose=0),
    ).fit()
    assert not results.errors
    donor, heir = sorted(results, key=lambda result: result.config["tournament"])
    assert heir.config == donor.config | {"tournament": 7}
    theirs, ours = (
        Snapshot(Folder(each.checkpoint.path), "snapshot.npz").load() for each in (donor, heir)
    )
    assert ours["history"][:3] == theirs["history"][:3]  # with the very seconds that they took
    assert ours["population"] != theirs["population"]
    act = load_policy(Path(results.get_best_result().checkpoint.path, "policy.json"))
    assert act(np.ones((2, 6)), [False, True]) == 1


class Folder(str):
    def read(self, name):
        return Path(self, name).read_bytes()


def test_a_snapshot_without_its_best_network_keeps_its_cost(tmp_path):
    subject, snapshot, reports = (
        subject_of("tsp", "dbpn"),
        RunFolder(tmp_path, 0, 0).snapshot("a"),
        [],
    )
    subject.train(subject.base, "cpu", snapshot, lambda *_: None)
    snapshot.save([-1.0, snapshot.load()["state"]])  # as the first release wrote it
    subject.train(subject.base, "cpu", snapshot, lambda *report: reports.append(report))
    assert reports == [(1, -1.0, None)]
