"""What every registered problem does. A new one needs a small table in `SMALL`."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from cluster import Pool
from data import InputError, read_settings
from data.drafts import draft_name
from pipelines import RunConfig, compare_runs, run, run_pipeline
from pipelines.cli import app
from pipelines.registry import PROBLEMS, registered
from pipelines.results import COLUMNS

EXAMPLES = Path(__file__).parents[2] / "examples"
GP = {"gp": {"population": 20, "generations": 2, "validation_instances": 10}}
SMALL = {
    "terminal": {"test_instances": 6, "policies": ["least-wait"], "learners": GP},
    "matching": {
        "methods": ["greedy", "jvc"],
        "instances": {"train": 1, "validation": 1, "test": 20},
    },
    "rides": {
        "vehicles": 20,
        "requests": 600,
        "batch_s": 120,
        "test_instances": 3,
        "tuning_trials": 2,
        "policies": [],
        "learners": {},
    },
    "tsp": {
        "nodes": 8,
        "test_instances": 6,
        "methods": ["nearest-neighbour", "local-search"],
        "learners": {},
    },
    "exams": {
        "instances": ["school"],
        "methods": ["default", "sr-gd"],
        "trials": 3,
        "steps": 200_000,
    },
    "own": {"file": EXAMPLES / "bin_packing.py", "test_instances": 6, "learners": GP},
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
    return RunConfig.checked({"stages": [name], name: SMALL[name]})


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
    problem = registered(name)
    assert RunConfig().table(name) == problem.settings()
    assert problem.settings().inputs == []
    assert problem.learners(problem.settings())
    with pytest.raises(InputError, match=f"{name}: unknown key 'nonsense'"):
        RunConfig.checked({name: {"nonsense": 1}})


def test_its_commands_take_a_seed_and_json(name):
    group = [name] if PROBLEMS[name] else []
    commands = {"own": ["train", "evaluate"], "exams": ["compare", "study", "train"]}.get(
        name, ["train", "evaluate"]
    )
    for command in commands:
        shown = CliRunner().invoke(app, [*group, command, "--help"]).output
        assert "--seed" in shown
        assert "--json" in shown


def test_a_run_keeps_its_config_summary_and_report(name, config, folder):
    assert read_settings(folder / "config.toml", RunConfig).model_dump() == config.model_dump()
    assert json.loads((folder / "summary.json").read_text())[name]
    assert "<table" in (folder / "report.html").read_text()


def test_every_method_meets_every_instance_once(name, config, folder):
    table, problem = table_of(folder), registered(name)
    assert tuple(table.columns[: len(COLUMNS)]) == COLUMNS
    assert set(table.method) == set(problem.methods(problem.load(config.table(name), 0)))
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


def test_a_run_that_stored_no_table_is_recovered_or_refused(name, folder, tmp_path):
    shutil.rmtree(shutil.copytree(folder, copy := tmp_path / "copy") / "results")
    if not registered(name).recover:
        with pytest.raises(InputError, match="holds no results by instance"):
            compare_runs(copy)
        return
    figures = (compare_runs(each).to_frame().drop(columns="seconds") for each in (folder, copy))
    pd.testing.assert_frame_equal(*figures)
    assert set(between(folder, copy).test.dropna()) == {"paired"}
