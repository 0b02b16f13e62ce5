"""The benchmark problems in examples/suite must be the published ones."""

import os
from pathlib import Path

import pytest

from sim.decisions.own.reading import read_problem
from sim.decisions.own.setup import Setup

SUITE = Path(__file__).parents[2] / "examples" / "suite"


@pytest.mark.skipif("HEURAY_DATA" not in os.environ, reason="needs the public data")
@pytest.mark.parametrize(
    ("items", "folder", "excess_pct"), [("or3", "or3", 5.37), ("weibull", "weibull_5k", 3.98)]
)
def test_best_fit_wastes_what_was_published(items, folder, excess_pct):
    problem = read_problem(SUITE / "online_bins.py", Setup({"items": items}))
    files = Path(os.environ["HEURAY_DATA"], "bin_packing", folder).iterdir()
    packed = problem.baseline.run(problem.given([problem.read(file) for file in files]))
    excess = packed["bins"].sum() / packed["fewest_bins"].sum() - 1
    assert 100 * excess == pytest.approx(excess_pct, abs=0.005)


@pytest.mark.slow
def test_a_flexible_shop_uses_the_second_machine(tmp_path):
    (tmp_path / "two.fjs").write_text("2 2\n2 1 1 4 1 2 3\n1 2 1 3 2 4\n")
    problem = read_problem(SUITE / "flexible_job_shop.py")
    [outcome] = problem.baseline.run(problem.given([problem.read(tmp_path / "two.fjs")]))
    assert outcome["makespan"] == 7
