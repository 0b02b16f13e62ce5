"""Each benchmark runs, gives its figures, and works them out rightly.

No test here depends on how long anything takes, since that differs on a busy machine.
"""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from pipelines.bench import devices, run_benchmarks, sparse, sweep, tours


@pytest.mark.slow
def test_the_simulator_is_timed_beside_simpy(heuray):
    figures = heuray("bench", "simulator", "--json").json["simulator"]
    ours, theirs = figures["heuray_us_per_episode"], figures["simpy_us_per_episode"]
    assert figures["speedup"] == pytest.approx(theirs / ours)


@pytest.mark.slow
def test_the_ga_is_timed_at_both_sizes_and_on_ray(heuray):
    assert set(heuray("bench", "ga", "--json").json["ga"]) == {
        "default_call_ms",
        "default_surrogate_call_ms",
        "paper_call_ms",
        "paper_surrogate_call_ms",
        "generation_of_60_ms",
        "generation_on_ray_ms",
    }


@pytest.mark.slow
def test_the_tour_network_is_timed_beside_or_tools(monkeypatch):
    pytest.importorskip("ortools")
    monkeypatch.setattr(tours, "GRAPHS", 10)
    figures = run_benchmarks("tours", seed=0)["tours"]
    for kind in ("uniform", "biased"):
        ours, theirs = figures[f"{kind}_network_us"], figures[f"{kind}_or_tools_us"]
        assert figures[f"{kind}_speedup"] == pytest.approx(theirs / ours)


def test_an_unknown_benchmark_is_named(heuray):
    assert "did you mean 'simulator'" in heuray("bench", "simulater", expect=2).stderr


@pytest.mark.slow
def test_lists_are_timed_beside_scipy_and_any_or_tools(monkeypatch):
    monkeypatch.setattr(sparse, "SHAPES", ((200, 240), (200, 200)))
    monkeypatch.setattr(sparse, "VEHICLES", 800)
    monkeypatch.setattr(sparse, "FLEETS", {"even": (800, 10, 1.0)})
    figures = sparse.measure(0)  # which refuses a rival that finds another total
    assert {"ties_200x240_speedup_over_scipy", "ties_200x200_speedup_over_lapx"} < set(figures)
    assert "fleet_even_s" in figures


@pytest.mark.slow
def test_the_sweep_times_each_feature_through_each_interface():
    figures = sweep.measure(0, sizes=("small",))
    for name in sweep.FEATURES:
        other = "http" if name == "live" else "command"
        assert {f"{name}_small_python_s", f"{name}_small_{other}_s"} <= set(figures)
    assert "matrix_small_arrow_and_scipy_s" in figures


@pytest.mark.slow
def test_each_learner_is_timed_on_the_cpu(monkeypatch, pool):
    monkeypatch.setattr(devices, "connect", lambda _: nullcontext(pool))
    monkeypatch.setattr(devices, "LEAST_S", 1e-3)
    monkeypatch.setattr(devices, "BATCH_FACTORS", {"default": 1})
    figures = devices.measure(0)
    learners = "drl-hh", "policy-iteration", "td", "pgn", "pgn-paper", "tour-network", "dbpn"
    assert {f"{name}_default_cpu_ms" for name in learners} <= set(figures)


def test_a_steps_time_leaves_out_loading_and_the_training_is_stopped(monkeypatch):
    clock = SimpleNamespace(now_s=0.0)
    monkeypatch.setattr(devices, "time", SimpleNamespace(perf_counter=lambda: clock.now_s))

    def train(on_step):
        on_step(0)
        clock.now_s += 60  # compiling
        for step in range(10, 1000, 10):
            clock.now_s += 0.5
            on_step(step)
        pytest.fail("it was not stopped")

    assert devices._step_s(train) == pytest.approx(0.05)


@pytest.mark.slow
def test_stepping_is_timed_beside_a_bare_loop(monkeypatch):
    monkeypatch.setattr("pipelines.bench.stepping.DECISIONS", 100)
    monkeypatch.setattr("pipelines.bench.stepping.ENVIRONMENTS", {"taxi": "Taxi-v3"})
    assert set(run_benchmarks("stepping", seed=0)["stepping"]) == {
        "taxi_bare_loop_us",
        "taxi_added_with_formula_us",
        "taxi_added_with_network_us",
    }
