"""The fleet that is named keeps its promise on draws that played no part in choosing it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from cluster import Pool
from pipelines import terminal
from pipelines.cli import app
from pipelines.terminal.fleet import study_fleet
from pipelines.terminal.fleet_choice import RISK, FleetTrials, choose_fleet
from pipelines.terminal.targets import Target
from sim.terminal import dataset
from sim.terminal.engine.metrics import OUTCOME

FILES = Path(__file__).parents[2] / "examples" / "files"
SIZES = range(1, 13)


class KnownFleets:
    """Stands in for the simulator, with a known mean rate and chance of being on time."""

    problem = dataset("small")

    def __init__(self, truth, seed):
        self.truth, self.rng = truth, np.random.default_rng(seed)

    def play(self, trucks, split, first, end):
        rate, chance = self.truth(trucks)
        outcomes = np.zeros(end - first, OUTCOME)
        outcomes["moves_per_crane_hour"] = self.rng.normal(rate, 1, len(outcomes))
        outcomes["late_s"] = self.rng.random(len(outcomes)) > chance
        return outcomes


def named(truth, target, seeds):
    trials = (KnownFleets(truth, seed) for seed in range(seeds))
    return [choose_fleet(each, SIZES, target, 12).trucks for each in trials]


TARGETS = [Target("moves_per_crane_hour", rate=25), Target("moves_per_crane_hour", confidence=0.9)]


@pytest.mark.parametrize("target", TARGETS, ids=["rate", "deadline"])
def test_none_of_many_fleets_that_just_fall_short_is_named_by_luck(target):
    fleets = named(lambda trucks: (24.95, 0.89), target, seeds=60)
    assert np.mean([trucks is not None for trucks in fleets]) <= RISK


@pytest.mark.parametrize("target", TARGETS, ids=["rate", "deadline"])
def test_the_smallest_fleet_that_is_clearly_enough_is_named(target):
    fleets = named(lambda trucks: (26, 0.99) if trucks >= 7 else (24, 0.7), target, seeds=20)
    assert fleets == [7] * 20


def test_the_named_fleet_is_chosen_apart_from_the_report_and_is_on_time_on_fresh_draws(monkeypatch):
    def play(self, trucks, split, first, end, real=FleetTrials.play):
        splits.append(split)
        return real(self, trucks, split, first, end)

    splits = []
    monkeypatch.setattr(FleetTrials, "play", play)
    problem = terminal.load(FILES / "shift.csv", FILES / "nodes.csv", trucks=1, start="22:00")
    section = study_fleet(problem, "least-wait", (3, 9), Target(confidence=0.9), None, 0, Pool())
    assert splits == sorted(splits, key=["validation", "test"].index)
    assert splits.count("test") == len(section.summary["fleets"])
    assert "chosen on 200 draws, and on fresh ones they are on time" in section.answer
    trials = FleetTrials(problem, "least-wait", 1, Pool())
    assert trials.measure(section.summary["smallest_fleet"], "fresh", 500).on_time >= 450


def test_an_easy_target_is_followed_below_the_usual_range_of_fleets():
    arguments = ["terminal", "fleet", "--policy", "least-wait", "--rate", "1", "--count", "4"]
    assert CliRunner().invoke(app, arguments).stdout.startswith("A fleet of 1 can ")


def test_a_shift_with_every_time_given_is_promised_no_confidence():
    tasks = {"task": ["a", "b"], "source": "QC1", "destination": "A1"}
    tasks |= {"source_service_s": 100, "destination_service_s": 100}
    problem = terminal.load(pd.DataFrame(tasks), FILES / "nodes.csv", trucks=1)
    section = study_fleet(problem, "least-wait", (1, 3), Target(rate=1), None, 0, Pool())
    assert section.answer.startswith("A fleet of 1 is enough with the service times in TASKS")
    assert (section.summary["draws"], section.summary["choice_draws"]) == (0, 0)
