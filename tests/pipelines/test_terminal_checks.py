"""No result of the terminal is given unless its schedules pass the independent checker."""

from pathlib import Path

import numpy as np
import pytest

from data import NoResultError
from pipelines import terminal
from pipelines.cli import app
from pipelines.terminal import checks
from sim.terminal import dataset, episodes
from sim.terminal.policies.heuristics import Heuristic

FILES = Path(__file__).parents[2] / "examples" / "files"
OWN = FILES / "tasks.csv", "--layout", FILES / "nodes.csv", "--policy=least-wait"
POLICY = Heuristic("least-wait")


@pytest.fixture
def faulty_engine(monkeypatch):
    """Its schedules have one truck do everything at once."""

    def schedule(*arguments, sound=episodes._schedule):
        moves = sound(*arguments)
        moves["truck"] = 0
        return moves

    monkeypatch.setattr(episodes, "_schedule", schedule)


@pytest.mark.parametrize(
    "command",
    [
        ("dispatch", *OWN, "--trucks=8", "--out=schedule.csv"),
        ("fleet", *OWN, "--rate=60", "--out=fleet.html"),
        ("evaluate", *OWN, "--trucks=8", "--count=2"),
        ("generate", "--out=files"),
    ],
    ids=lambda command: command[0],
)
def test_a_faulty_schedule_gives_no_result(faulty_engine, command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NoResultError, match=r"failed the independent check: job \d+ is given"):
        app(["terminal", *map(str, command)], standalone_mode=False)
    assert not capsys.readouterr().out
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_solve_checks_its_schedules(faulty_engine):
    with pytest.raises(NoResultError, match="still busy"):
        terminal.solve(dataset("small"), POLICY)


def test_a_figure_that_the_checker_does_not_find_is_a_fault():
    instances = dataset("small").draw("test", 1)
    played = POLICY.played(instances, 0)
    played.outcome["crane_idle_s"] -= 1
    with pytest.raises(NoResultError, match="the simulator gives crane_idle_s as"):
        checks.checked_outcome(instances, 0, played)


def test_a_checked_run_has_the_outcomes_of_a_plain_one():
    instances = dataset("port").draw("test", 3)
    assert np.array_equal(checks.run_checked(POLICY, instances), POLICY.run(instances))
