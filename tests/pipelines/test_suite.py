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
@pytest.mark.skipif("HEURAY_DATA" not in os.environ, reason="needs the public data")
@pytest.mark.parametrize(
    ("trace", "rule", "published"),
    [
        ("default", "best-fit", 93.08),
        ("gpushare100", "best-fit", 85.01),
        ("gpushare100", "fgd", 86.9),
    ],
)
def test_the_rules_allocate_the_gpus_that_were_published(trace, rule, published):
    folder = Path(os.environ["HEURAY_DATA"], "gpu_cluster")
    setup = Setup({"folder": folder, "trace": trace, "share": 1})
    problem = read_problem(SUITE / "gpu_cluster.py", setup)
    unallocated = problem.rule(rule).run(problem.draw("test", 4))["cost"].mean()
    assert 100 - unallocated == pytest.approx(published, abs=0.4)


@pytest.mark.parametrize(
    ("demand", "penalty", "lead_time", "zipkins"),
    [("poisson", 9, 3, 6.53), ("poisson", 39, 1, 7.84), ("geometric", 4, 2, 10.24)],
)
def test_the_lost_sales_optimum_and_gap_agree_with_zipkin_and_with_play(
    demand, penalty, lead_time, zipkins, monkeypatch
):
    monkeypatch.syspath_prepend(SUITE)
    from scoring import benchmarks, lost_sales_optimum

    name = f"lost sales {demand} {penalty} {lead_time}"
    problem = benchmarks.problem_of(name, None)
    optimum = lost_sales_optimum.solve(problem).cost
    assert optimum == pytest.approx(zipkins, abs=0.006)
    played = problem.baseline.run(problem.draw("test", 400))["cost"].mean()
    gap = benchmarks.public_scores(name, None, problem.baseline)["gap"]
    assert optimum * (1 + gap / 100) == pytest.approx(played, rel=0.015)


@pytest.mark.slow
def test_a_job_shop_costs_its_makespan_in_its_own_unit(tmp_path):
    (tmp_path / "two.txt").write_text("2 2\n0 300 1 200\n1 400 0 100\n")
    problem = read_problem(SUITE.parent / "job_shop.py")
    [outcome] = problem.baseline.run(problem.given([problem.read(tmp_path / "two.txt")]))
    assert outcome["cost"] == pytest.approx(600)


@pytest.mark.slow
def test_a_flexible_shop_uses_the_second_machine(tmp_path):
    (tmp_path / "two.fjs").write_text("2 2\n2 1 1 4 1 2 3\n1 2 1 3 2 4\n")
    problem = read_problem(SUITE / "flexible_job_shop.py")
    [outcome] = problem.baseline.run(problem.given([problem.read(tmp_path / "two.fjs")]))
    assert outcome["makespan"] == 7
