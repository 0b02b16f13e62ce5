"""How a sweep meets nodes that join, and trials that fail."""

import ctypes
import sys
from glob import glob
from pathlib import Path

import pytest

from cluster import Pool, RaySettings, deaths
from cluster.deaths import MAX_DEATHS, WorkerLocation
from data import NoResultError
from pipelines.run_folder import RunFolder
from pipelines.tune import running, sweep_run
from pipelines.tune.failures import Failures
from pipelines.tune.report import sweep_section
from pipelines.tune.settings import TuneSettings
from pipelines.tune.sweep import Sweep


def sweep_over(fates, folder):
    """Its base trial ends well, and it has one more trial for each fate."""

    class Subject:  # a local class, so that workers need not import this file
        seed = 0
        cost_meaning = "made up"

        def fault_in(self, values):
            return None

        def settings_with(self, values):
            return values

        def train(self, settings, device, snapshot, report):
            if settings.get("fate") == "crashes":
                ctypes.string_at(0)
            if settings.get("fate") == "raises":
                raise ValueError("the yard is full,\nand no truck can move")
            if settings.get("fate") == "exits":
                sys.exit(0)
            report(1, 5.0, None)

    space = {"fate": {"choice": fates}}
    table = {"stage": "own", "learner": "gp", "trials": len(fates) + 1, "space": space}
    sweep = Sweep(TuneSettings.checked(table), Subject())
    sweep.keep_in(RunFolder(folder, 0))
    return sweep


@pytest.mark.parametrize(("workers", "at_once_after_growth"), [(None, 5), (2, 2)])
def test_a_sweep_uses_nodes_that_join_late_unless_its_workers_are_set(
    workers, at_once_after_growth, tmp_path, monkeypatch
):
    cluster = {"CPU": 3}  # another program holds one of them
    monkeypatch.setattr(sweep_run, "capacity", cluster.get)
    sweep = sweep_over(list(range(9)), tmp_path)
    most_at_once = sweep_run._most_trials_at_once(RaySettings(workers=workers), Pool(2))
    searcher = running._SweepSearcher(sweep, most_at_once)

    def trials_that_run():
        while searcher.suggest("an id"):
            pass
        return len(sweep.running)

    assert trials_that_run() == 2
    cluster["CPU"] += 3
    assert trials_that_run() == at_once_after_growth


def test_each_failed_trial_says_why_and_the_others_go_on(pool, tmp_path, monkeypatch):
    pool.release()
    monkeypatch.setattr(deaths, "MAX_DEATHS", 2)  # each attempt takes seconds to start a worker
    monkeypatch.setattr(running, "RETRIES", 1)
    sweep = sweep_over(["crashes", "raises", "exits"], tmp_path)
    running.run_trials(sweep, lambda: 2)

    errors = {trial.values["fate"]: trial.error for trial in sweep.trials[1:]}
    assert "killed its worker each time, in 2 tries" in errors["crashes"]
    [log] = glob(errors["crashes"].split("traceback in ")[1].split(" on ")[0])  # noqa: PTH207
    assert "Segmentation fault" in Path(log).read_text()
    assert errors["raises"].startswith("ValueError: the yard is full, and no truck can move")
    assert "called exit(0)" in errors["exits"]
    assert f"(raised in {__file__}, line " in errors["raises"]
    assert f"(raised in {__file__}, line " in errors["exits"]
    assert sweep.best().is_base
    section = sweep_section(sweep, {"best_config": "best.toml", "policy": None})
    assert "0 were stopped early. 3 failed" in section.answer


def test_a_sweep_whose_trials_all_run_out_of_memory_says_so(tmp_path):
    failures, log = Failures(), ""
    for attempt in range(1, MAX_DEATHS + 1):
        failures.worker = WorkerLocation("node", "127.0.0.1", "worker.err")
        log += f"Failure # {attempt} (occurred at noon)\n"
        log += "1 worker(s) were killed due to the node running low on memory.\nSee the manual.\n"
        failures.add(log)
    sweep = sweep_over(["grows"], tmp_path)
    for trial in sweep.trials:
        sweep.stopped(trial.number, failures.reason())
    with pytest.raises(NoResultError, match="its node was out of memory"):
        sweep.best()
