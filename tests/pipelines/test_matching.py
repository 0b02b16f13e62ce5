import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from cluster import Pool
from data import InputError, read_settings
from matching import Outcomes
from pipelines.matching.answer import details
from pipelines.matching.evaluation import Evaluation
from pipelines.matching.experiment import columns_of
from pipelines.matching.generation import generate_dataset, read_sources
from pipelines.matching.settings import MatchingSettings
from pipelines.numbers import json_ready
from pipelines.results import Results
from pipelines.run_folder import RunFolder

SMALL = MatchingSettings.checked(
    {
        "instances": {"train": 5_000, "validation": 200, "test": 200, "shard": 2_000},
        "training": {"steps": 120, "batch_size": 96, "depth": 3, "learning_rate": 0.01},
        "paper_training": {"steps": 2, "batch_size": 16},
    }
)


@pytest.mark.slow
@pytest.mark.parametrize("city", ["synthetic", "real"])
def test_the_stage_trains_a_pgn_that_is_cheaper_than_greedy(city, request, study, tmp_path):
    settings = SMALL
    if city == "real":
        trips = request.getfixturevalue("public_data") / "nyc_taxi/lonlat/yellow_2015-06.csv"
        settings = SMALL.override(trips=trips)
    folder = RunFolder(tmp_path, seed=0)
    section = study("matching", settings, tmp_path)
    summary = json.loads(json.dumps(folder.finish({"matching": section}), allow_nan=False))
    results = {result["method"]: result for result in summary["matching"]["results"]}
    assert summary["matching"]["pgn_against_greedy"]["cost"]["gain"]["low"] > 0
    assert not any(result["infeasible"] for result in results.values())
    for exact in ("hungarian", "jvc", "cbc"):
        assert (results[exact]["gap_pct"], results[exact]["short_pct"]) == pytest.approx((0, 0))
    assert results["jvc"]["optimal_pct"] == 100 > results["greedy"]["optimal_pct"]
    assert results["greedy"]["errors"]["rmse"] > results["greedy"]["errors"]["mae"] > 0
    curve = pd.read_parquet(tmp_path / "metrics" / "pgn.parquet").set_index("step")
    best_step = summary["matching"]["trained"]["pgn"]["best_step"]
    assert best_step == (curve.gap_pct + curve.short_pct).idxmin()
    assert ("synthetic" in section.answer) == (city == "synthetic")


def test_a_data_set_is_the_same_on_ray_and_without(pool, tmp_path):
    prepared = read_sources(SMALL, seed=3)
    here = generate_dataset(prepared, Pool(), tmp_path / "here")
    on_ray = generate_dataset(prepared, pool, tmp_path / "ray")
    assert len(here.shards()) == 5
    for shard in here.shards():
        assert here.path_of(shard).read_bytes() == on_ray.path_of(shard).read_bytes()


@pytest.mark.slow
def test_generate_train_and_evaluate_from_the_command_line(heuray, tmp_path):
    made = heuray("matching", "generate", "--count", 300, "--out", "set", "--workers", 1, "--json")
    assert (made.json["instances"], made.json["synthetic"]) == (300, True)
    paper = ("matching", "evaluate", "set", "--methods", "pgn-paper")
    assert "no shipped weights" in heuray(*paper, expect=2).stderr
    trained = heuray("matching", "train", "set", "--steps", 2, "--json")
    assert (tmp_path / "set/training/pgn/pgn.safetensors").samefile(trained.json["model"])
    assert {row["method"] for row in trained.json["results"]} == {"pgn", "greedy", "jvc"}
    assert "already exists" in heuray("matching", "train", "set", expect=2).stderr
    scored = heuray("matching", "evaluate", "set", "--methods", "pgn,jvc", "--json")
    assert [result["method"] for result in scored.json["results"]] == ["jvc", "pgn"]
    assert scored.json["test_instances"] == 30
    assert scored.json["models"] == {"pgn": "set/training/pgn/pgn.safetensors"}


def test_bad_trips_exit_with_2_and_write_nothing(heuray, tmp_path):
    (tmp_path / "empty.csv").touch()
    done = heuray("matching", "generate", "--trips", "empty.csv", "--out", "set", expect=2)
    assert "empty.csv: the file is empty" in done.stderr
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"training": {"step": 5}}, "did you mean 'steps'"),
        ({"methods": ["gredy"]}, "did you mean 'greedy'"),
        ({"methods": []}, "choose from"),
        ({"fleet": {"vehicles": [6, 3]}}, "fleet.vehicles: give the least value first"),
        ({"fleet": {"vehicles": [0, 3]}}, "fleet.vehicles"),
    ],
)
def test_bad_settings_are_named(table, message):
    with pytest.raises(InputError, match=message):
        MatchingSettings.checked(table)


def test_a_config_needs_a_matching_table_and_may_have_others(tmp_path):
    config = tmp_path / "run.toml"
    config.write_text("[ray]\nworkers = 1\n[matching.training]\nsteps = 7")
    assert read_settings(config, MatchingSettings, "matching").training.steps == 7
    config.write_text("[matchng.training]\nsteps = 7")
    with pytest.raises(InputError, match=r"no \[matching\] table"):
        read_settings(config, MatchingSettings, "matching")


def test_preparing_loads_neither_torch_nor_ray():
    code = "import sys, pipelines.matching.description; print({'torch', 'ray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("pgn_cost", "pgn_short", "verdict"),
    [
        (11, 0, "The PGN beats greedy"),
        (13, 0, "Greedy beats the PGN"),
        (12, 0, "cannot be told apart"),
        (11, 20, "falls short more often"),
        (11, 50, "Too few instances"),
    ],
)
def test_the_answer_follows_the_evidence(pgn_cost, pgn_short, verdict):
    def outcomes(cost, short=0):
        costs, served = cost * np.linspace(1, 2, 50), np.where(np.arange(50) < short, 2, 3)
        return Outcomes([[]] * 50, served, np.zeros(50, int), costs, costs)

    instances = SimpleNamespace(vehicle_count=np.full(50, 3))
    test = SimpleNamespace(optimum=outcomes(10), instances=instances)
    labels = {"dataset": "matching", "seed": 0, "instance": np.arange(50)}
    rows = (
        Results.of(
            method="pgn", **labels, **columns_of(test, outcomes(pgn_cost, pgn_short), 50, [1])
        ),
        Results.of(method="greedy", **labels, **columns_of(test, outcomes(12), 1, [1])),
    )
    evaluation = Evaluation(Results.joined(rows))
    assert verdict in details(evaluation)
    assert json.dumps(json_ready(evaluation.summary()), allow_nan=False)
