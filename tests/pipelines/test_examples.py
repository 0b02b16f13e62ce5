import tomllib
from pathlib import Path

import pytest

from data import read_settings
from data.snapshots import Snapshot
from pipelines.config import RunConfig
from pipelines.registry import PROBLEMS, description_of
from pipelines.terminal.learners import METHODS, learner
from pipelines.tune.subject import Subject
from pipelines.tune.sweep import Sweep
from sim.terminal import dataset

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_an_example_config_loads_and_uses_every_table_and_learner_that_it_has(path):
    config, written = read_settings(path, RunConfig), tomllib.loads(path.read_text())
    stages = [config.tune.stage] if config.tune else config.stages
    assert written.keys() & PROBLEMS.keys() == set(stages)
    for stage in stages:
        problem = description_of(stage)(config.table(stage), config.seed)
        trained = {training.name for training in problem.all_trainings()}
        assert written[stage].get("learners", {}).keys() <= trained
    if tune := config.tune:
        subject = Subject(problem, tune.learner)
        assert Sweep(tune, subject).trials[-1].values.keys() == written["tune"]["space"].keys()


@pytest.mark.parametrize("method", METHODS)
def test_a_presets_resolved_values_read_back_the_same(method):
    for preset in METHODS[method].PRESETS[method]:
        settings = learner(method, preset=preset)
        assert learner(**settings.model_dump(mode="json")) == settings


def test_a_method_of_ones_own_trains_on_ray(pool):
    settings = learner(str(EXAMPLES / "own_method.py"), rounds=8)
    selection = settings.train(dataset("small"), pool, 0, lambda *_: None, Snapshot())
    assert selection.best["idle_saved_pct"] > max(5, selection.history[0]["idle_saved_pct"])
