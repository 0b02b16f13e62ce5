"""Version 0.1.0 stored no table of results, so `compare` rebuilds one from its other files."""

import numpy as np
import pytest

from data import InputError
from pipelines import RunConfig, compare_runs
from pipelines.run_folder import RunFolder
from pipelines.study.searches.trials import CURVE

TABLES = {
    "terminal": {"test_instances": 6, "policies": ["least-wait"], "learners": {}},
    "matching": {
        "methods": ["greedy", "jvc"],
        "instances": {"train": 1, "validation": 1, "test": 9},
    },
    "exams": {
        "instances": ["school"],
        "methods": ["default", "sr-gd"],
        "trials": 2,
        "steps": 200_000,
    },
    "tsp": {"nodes": 8, "test_instances": 2, "methods": ["local-search"], "learners": {}},
}


def store_as_first_release(stage, results, folder):
    if stage == "matching":
        records = []
        for rows in results.methods.values():
            outcomes = {name: rows[name] for name in ("served", "charging", "cost", "empty_km")}
            records.append(({"faults": [[]] * len(rows), **outcomes}, 1.0, np.ones(3)))
        folder.snapshot("matching_test").save(records)
    if stage == "exams":
        curves = np.column_stack([results[name] for name in CURVE]).tolist()
        trials = zip(results["cost"], results["feasible"], curves, strict=True)
        folder.snapshot("exams_0").save(list(trials))
        folder.snapshot("stage_exams").save({"summary": {"objective": "proximity"}})


def old_run(stage, study, path):
    config = RunConfig.checked({"stages": [stage], stage: TABLES[stage]})
    with RunFolder.open(path, config) as folder:
        results = study(stage, config.table(stage), path).results
        store_as_first_release(stage, results, folder)
    return results


@pytest.mark.parametrize("stage", ["terminal", "matching", "exams"])
def test_its_results_are_rebuilt(stage, study, tmp_path):
    results = old_run(stage, study, tmp_path)
    costs = compare_runs(tmp_path).to_frame().set_index("method").cost.to_dict()
    assert costs == pytest.approx(
        {name: results.mean(name) for name in results.methods}, nan_ok=True
    )


def test_its_tours_are_refused(study, tmp_path):
    old_run("tsp", study, tmp_path)
    with pytest.raises(InputError, match="holds no results by instance"):
        compare_runs(tmp_path)
