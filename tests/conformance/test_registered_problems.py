"""What every registered problem does. A new one needs only a small case in `CASES`."""

import json
import pickle
import shutil
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from ray import cloudpickle
from typer.testing import CliRunner

from cluster import Pool
from data import InputError, read_settings
from data.snapshots import Snapshot
from data.storage.drafts import draft_name
from pipelines import RunConfig, compare_runs, run, run_pipeline
from pipelines.cli import app
from pipelines.registry import PROBLEMS, description_of
from pipelines.results import COLUMNS
from pipelines.run_folder import RunFolder
from pipelines.study.workspace import Workspace
from pipelines.tune.subject import Subject


class Case(NamedTuple):
    table: dict  # of a config that runs in seconds
    methods: set  # that it compares
    learner: str  # to tune
    change: dict  # to that learner's settings


EXAMPLES = Path(__file__).parents[2] / "examples"
GP = {"gp": {"population": 20, "generations": 2, "validation_instances": 10}}
CASES = {
    "terminal": Case(
        {"test_instances": 6, "policies": ["least-wait"], "learners": GP},
        {"mch", "least-wait", "gp"},
        "gp",
        {"population": 8},
    ),
    "matching": Case(
        {
            "methods": ["pgn", "greedy", "jvc"],
            "instances": {"train": 99, "validation": 9, "test": 20},
            "training": {"steps": 2},
        },
        {"pgn", "greedy", "jvc"},
        "pgn",
        {"width": 8},
    ),
    "rides": Case(
        {
            "vehicles": 20,
            "requests": 600,
            "batch_s": 120,
            "test_instances": 3,
            "tuning_trials": 2,
            "policies": [],
            "learners": {"gp": {"population": 3, "generations": 1, "validation_instances": 1}},
        },
        {"rebalance", "nearest", "gp"},
        "gp",
        {"tournament": 2},
    ),
    "tsp": Case(
        {
            "nodes": 8,
            "test_instances": 6,
            "methods": ["nearest-neighbour", "local-search", "dbpn"],
            "learners": {"dbpn": {"steps": 2, "validation_instances": 4}},
        },
        {"nearest-neighbour", "local-search", "dbpn"},
        "dbpn",
        {"activation": "relu"},
    ),
    "exams": Case(
        {"instances": ["school"], "methods": ["default", "sr-gd"], "trials": 3, "steps": 200_000},
        {"default", "sr-gd"},
        "default",
        {"heat": 2},
    ),
    "own": Case(
        {"file": EXAMPLES / "bin_packing.py", "test_instances": 6, "learners": GP},
        {"first-fit", "best-fit", "worst-fit", "gp"},
        "gp",
        {"tournament": 2},
    ),
    "search": Case(
        {
            "file": EXAMPLES / "quadratic_assignment.py",
            "methods": ["default", "sr+late"],
            "trials": 3,
            "steps": 2000,
        },
        {"default", "sr+late"},
        "default",
        {"heat": 2},
    ),
}
KEY = list(COLUMNS[:4])


@pytest.fixture(scope="module", autouse=True)
def without_ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "connect", lambda settings: nullcontext(Pool()))
        patch.setattr(run, "check_request", lambda device, processes: None)
        yield


@pytest.fixture(scope="module", params=PROBLEMS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def config(name):
    return RunConfig.checked({"stages": [name], name: CASES[name].table})


@pytest.fixture(scope="module")
def folder(config, tmp_path_factory):
    run_pipeline(config, out := tmp_path_factory.mktemp("runs") / "first")
    return out


def table_of(folder):
    [path] = folder.glob("results/*.parquet")
    return pd.read_parquet(path)


def between(folder, other):
    rows = compare_runs(folder, other).to_frame().dropna(subset="against")
    return rows[rows.method.str.partition(":")[0] != rows.against.str.partition(":")[0]]


def test_its_settings_have_defaults_and_refuse_unknown_keys(name):
    defaults = description_of(name).SETTINGS()
    assert (RunConfig().table(name), defaults.inputs) == (defaults, [])
    with pytest.raises(InputError, match=f"{name}: unknown key 'nonsense'"):
        RunConfig.checked({name: {"nonsense": 1}})


def test_its_commands_take_a_seed_and_json(name):
    group = [name] if PROBLEMS[name].summary else []
    assert {"train", "search"} & set(PROBLEMS[name].commands)
    for command in PROBLEMS[name].commands:
        shown = CliRunner().invoke(app, [*group, command, "--help"]).output
        assert "--seed" in shown
        assert "--json" in shown


def test_a_run_keeps_its_config_summary_and_report(name, config, folder):
    assert read_settings(folder / "config.toml", RunConfig).model_dump() == config.model_dump()
    assert json.loads((folder / "summary.json").read_text())[name]
    assert "<table" in (folder / "report.html").read_text()


def test_every_method_meets_every_instance_once(name, folder):
    table = table_of(folder)
    assert tuple(table.columns[: len(COLUMNS)]) == COLUMNS
    assert set(table.method) == CASES[name].methods
    assert not table.duplicated(KEY).any()
    assert table.groupby(["dataset", "seed", "instance"]).size().nunique() == 1
    assert (table.feasible.dtype, (table.seconds > 0).all()) == (bool, True)
    assert np.isfinite(table.cost).any()
    assert table.cost[~table.feasible].isna().all()


def test_a_seed_repeats_and_its_runs_are_paired(config, folder, tmp_path):
    run_pipeline(config, again := tmp_path / "again")
    pd.testing.assert_frame_equal(*(table_of(f)[[*KEY, "cost"]] for f in (folder, again)))
    assert set(between(folder, again).test.dropna()) == {"paired"}


def test_another_seed_gives_other_instances_and_is_not_paired(config, folder, tmp_path):
    run_pipeline(config.override(seed=1), other := tmp_path / "other")
    assert not table_of(folder).cost.equals(table_of(other).cost)
    assert set(between(folder, other).test.dropna()) == {"unpaired"}
    assert "did not meet the same instances" in compare_runs(folder, other).verdict()


def test_a_run_that_stopped_before_its_report_resumes_with_what_it_had(config, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    for path in (*copy.glob("snapshots/stage_*"), *copy.glob("results/*")):
        path.unlink()
    run_pipeline(config, copy, resume=True)
    pd.testing.assert_frame_equal(table_of(copy), table_of(folder))  # the seconds too


def test_a_half_written_table_of_a_killed_run_is_not_read(folder, tmp_path):
    [table] = shutil.copytree(folder, copy := tmp_path / "copy").glob("results/*")
    table.with_name(draft_name(table)).write_bytes(table.read_bytes()[:100])
    pd.testing.assert_frame_equal(*(compare_runs(each).to_frame() for each in (folder, copy)))


@pytest.mark.slow
def test_its_workers_give_what_the_driver_alone_does(config, folder, pool, monkeypatch, tmp_path):
    monkeypatch.setattr(run, "connect", lambda settings: nullcontext(pool))
    run_pipeline(config, shared := tmp_path / "shared")
    pd.testing.assert_frame_equal(*(table_of(f)[[*KEY, "cost"]] for f in (folder, shared)))


@pytest.mark.slow
def test_a_learner_can_be_tuned_on_another_node_and_then_run(name, config, tmp_path):
    problem, reports = description_of(name), []
    subject = Subject(problem(config.table(name), 0), CASES[name].learner)
    subject.prepare(Workspace(Pool(), RunFolder(tmp_path / "sweep", 0)))
    subject = pickle.loads(cloudpickle.dumps(subject))
    shutil.rmtree(tmp_path / "sweep", ignore_errors=True)  # which that node cannot see
    settings = subject.settings_with(CASES[name].change)
    assert settings != subject.base
    subject.train(settings, "cpu", Snapshot(), lambda *report: reports.append(report))
    assert [share for share, *_ in reports].index(1) == len(reports) - 1
    assert bool(reports[-1][2]) == subject.has_policy
    best = RunConfig.of(name, subject.table_with(settings), 0).model_dump_json()
    assert settings.model_dump_json() in RunConfig.checked(json.loads(best)).model_dump_json()
