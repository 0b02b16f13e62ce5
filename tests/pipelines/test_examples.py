from pathlib import Path

import pytest

from data import read_settings
from data.snapshots import Snapshot
from pipelines.config import RunConfig
from pipelines.terminal.stage import prepare
from rl import METHODS, learner
from sim.terminal import dataset

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_every_example_config_is_accepted(path):
    assert prepare(read_settings(path, RunConfig).terminal, 0).catalogues


@pytest.mark.parametrize("method", METHODS)
def test_a_presets_resolved_values_read_back_the_same(method):
    settings = learner(method, preset="paper")
    assert learner(**settings.model_dump(mode="json")) == settings


def test_a_method_of_ones_own_trains_on_ray(pool):
    settings = learner(str(EXAMPLES / "own_method.py"), rounds=8)
    selection = settings.train(dataset("small"), pool, 0, lambda *_: None, Snapshot())
    assert selection.best["idle_saved_pct"] > max(5, selection.history[0]["idle_saved_pct"])
